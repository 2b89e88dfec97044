/* The two names that most standard headers define, and which names beyond ISO C they declare. */
#ifndef _ISACC_SIZE_H
#define _ISACC_SIZE_H

typedef __SIZE_TYPE__ size_t;

#undef NULL
#define NULL ((void *)0)

/* Programs often define the rarer names for themselves, so those wait for a feature macro. */
#if defined _GNU_SOURCE || defined _DEFAULT_SOURCE || defined _BSD_SOURCE
#define __ISACC_ALL_EXTENSIONS
#endif
#if defined __ISACC_ALL_EXTENSIONS || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE
#define __ISACC_POSIX
#endif
#if defined __ISACC_POSIX || !defined __STRICT_ANSI__
#define __ISACC_COMMON_EXTENSIONS
#endif

#endif
