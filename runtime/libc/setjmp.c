/* The back end knows how to save and restore a frame; this adds C's rule that a jump never returns zero. */
#include <setjmp.h>

#ifndef __ISACC_LINUX__
_Noreturn void longjmp(jmp_buf buffer, int value)
{
    __builtin_longjmp(buffer, value ? value : 1);
}
#endif
