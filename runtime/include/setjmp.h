#ifndef _SETJMP_H
#define _SETJMP_H

typedef __ISACC_JUMP_CELL_TYPE__ jmp_buf[4];

#define setjmp(buffer) __builtin_setjmp(buffer)
#ifdef __ISACC_LINUX__
/* An object may be linked with another library, whose `longjmp` expects another buffer. */
static inline __attribute__((noinline)) _Noreturn void longjmp(jmp_buf __buffer, int __value)
{
    __builtin_longjmp(__buffer, __value ? __value : 1);
}
#else
_Noreturn void longjmp(jmp_buf, int);
#endif

#endif
