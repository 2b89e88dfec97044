; Numbers from text. Each routine reads as many digits as there are, and says where it stopped.
; None skips blanks.

include status

const PLUS = 43
const MINUS = 45
const DIGIT_0 = 48
const LOWER_A = 97
const CASE_BIT = 32

; Reads a decimal number, which may start with + or -.
; in:    r1 = the text
; out:   r1 = the number, r2 = the address after its last digit
; fails: INVALID if there is no digit, or OVERFLOW; r1 is then 0 and r2 the text
pub signed:
    mov r2, r1
    not r5, 0
    lsr r5, r5, 1               ; r5 = the greatest magnitude allowed
    mov r6, 0                   ; r6 = the sign, as 0 or -1
    load_8 r4, [r2]
    cmp r4, PLUS
    je after_sign
    cmp r4, MINUS
    jne decimal
    add r5, r5, 1
    not r6, 0
after_sign:
    add r2, r2, 1
    jmp decimal

; Reads a decimal number.
; in:    r1 = the text
; out:   r1 = the number, r2 = the address after its last digit
; fails: INVALID if there is no digit, or OVERFLOW; r1 is then 0 and r2 the text
pub unsigned:
    mov r2, r1
    not r5, 0
    mov r6, 0
decimal:
    mov r7, r1
    mov r1, 0
    load_8 r4, [r2]
    sub r4, r4, DIGIT_0
    cmp r4, 9
    ja no_digits
decimal_digit:
    lsr r3, r1, 29              ; 10n + digit = 8n + (2n + digit); watch both steps for lost bits
    cmp r3, 0
    jne overflow
    lsl r3, r1, 3
    lsl r1, r1, 1
    add r1, r1, r4
    add r1, r1, r3
    cmp r1, r3
    jb overflow
    cmp r1, r5
    ja overflow
    add r2, r2, 1
    load_8 r4, [r2]
    sub r4, r4, DIGIT_0
    cmp r4, 9
    jbe decimal_digit
    xor r1, r1, r6
    sub r1, r1, r6
    mov flags, status.OK
    jmp r13

; Reads a hexadecimal number, in either case and without 0x.
; in:    r1 = the text
; out:   r1 = the number, r2 = the address after its last digit
; fails: INVALID if there is no digit, or OVERFLOW; r1 is then 0 and r2 the text
pub hex:
    mov r7, r1
    mov r2, r1
    mov r1, 0
hex_next:
    load_8 r3, [r2]
    sub r4, r3, DIGIT_0
    cmp r4, 9
    jbe hex_digit
    or r4, r3, CASE_BIT
    sub r4, r4, LOWER_A
    cmp r4, 5
    ja hex_end
    add r4, r4, 10
hex_digit:
    lsr r3, r1, 28
    cmp r3, 0
    jne overflow
    lsl r1, r1, 4
    or r1, r1, r4
    add r2, r2, 1
    jmp hex_next
hex_end:
    cmp r2, r7
    je no_digits
    mov flags, status.OK
    jmp r13

no_digits:
    mov flags, status.INVALID
    jmp failed
overflow:
    mov flags, status.OVERFLOW
failed:
    mov r1, 0
    mov r2, r7
    jmp r13
