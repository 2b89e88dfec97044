#ifndef _ALLOCA_H
#define _ALLOCA_H

#include <isacc/size.h>

#define alloca(size) __builtin_alloca(size)

#endif
