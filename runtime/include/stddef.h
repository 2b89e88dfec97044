#ifndef _STDDEF_H
#define _STDDEF_H

#include <isacc/size.h>

typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef struct {
    long long __long_long;
    long __long;
    double __double;
    void *__pointer;
#if __ISACC_WORD_BITS__ == 64
    __int128 __widest;
#endif
} max_align_t;

#define offsetof(type, member) __builtin_offsetof(type, member)

#if __STDC_VERSION__ > 201710L
typedef typeof(nullptr) nullptr_t;
#define unreachable() __builtin_unreachable()
#endif

#endif
