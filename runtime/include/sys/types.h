#ifndef _SYS_TYPES_H
#define _SYS_TYPES_H

#include <isacc/size.h>

typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t;
#ifdef __ISACC_LINUX__
typedef int pid_t;
typedef unsigned mode_t;
#endif

#endif
