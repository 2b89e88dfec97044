/* The two names that most standard headers define. */
#ifndef _ISACC_SIZE_H
#define _ISACC_SIZE_H

typedef __SIZE_TYPE__ size_t;

#undef NULL
#define NULL ((void *)0)

#endif
