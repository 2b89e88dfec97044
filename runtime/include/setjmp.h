#ifndef _SETJMP_H
#define _SETJMP_H

typedef __ISACC_JUMP_CELL_TYPE__ jmp_buf[4];

#define setjmp(buffer) __builtin_setjmp(buffer)
_Noreturn void longjmp(jmp_buf, int);

#endif
