; Lesson 4: strings, the console and the keyboard.
;
;     isacc run --target symphony 4_text.asm
;
; A string is its characters and then a zero byte. Routines take its address.
; This program asks for a number, and asks again until it gets one.

include ../src/start

const CAPACITY = 16

    or r13, zr, .8
    jmp std.console_open
    sub sp, sp, CAPACITY        ; room for the typed line, on the stack

ask:
    or r1, zr, question
    or r13, zr, .8
    jmp std.console_print
    mov r1, sp
    mov r2, CAPACITY
    or r13, zr, .8
    jmp std.console_read_line

    mov r1, sp
    or r13, zr, .8
    jmp std.parse_unsigned
    je complain
    load_8 r2, [r2]             ; r2 points after the digits, where the string should end
    cmp r2, 0
    jne complain

    or r13, zr, .8
    jmp std.math_square_root
    mov r8, r1
    or r1, zr, answer
    or r13, zr, .8
    jmp std.console_print
    mov r1, r8
    or r13, zr, .8
    jmp std.console_print_unsigned

halt:
    jmp halt

complain:
    or r1, zr, complaint
    or r13, zr, ask             ; a routine returns to wherever r13 says
    jmp std.console_print_line

question:  "A number, please: " U8 0
complaint: "That is not one." U8 0
answer:    "Its square root is about " U8 0
           U16 0                ; 64 bytes in all, so the library's code starts at a multiple of four

include ../src/stdlib as std

; Try: read the number in hexadecimal, with `std.parse_hex`.
