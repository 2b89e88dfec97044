        .globl _start, counter, limit
        .weak optional, fallback
        .set limit, 100
        .type _start, @function
_start: lui a0, %hi(counter + 4)
        jal helper
fallback:
        ret
        .size _start, . - _start

        .section .rodata
message:
        .asciz "Hello from a ROM.\n"

        .data
        .balign 4
        .type counter, @object
counter:
        .word optional, helper - 8
        .size counter, 8
        .comm buffer, 32, 4
