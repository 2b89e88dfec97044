; Include this before anything else. It leaves room for the library's globals, sets up the
; stack, and runs on into whatever follows the `include`.

    jmp 0x100

@0x100                          ; 0x10 to 0xFF hold the globals, all zero at first

    mov sp, 0xFE                ; an immediate has 16 bits, so 0xFE0000 takes two steps
    lsl sp, sp, 16
