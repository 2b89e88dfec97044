; Numbers as strings. Decimal digits come from subtracting powers of ten, which is far quicker
; than dividing on a CPU with no divider.

const MINUS = 45
const DIGIT_0 = 48
const LETTER_OFFSET = 7         ; from the code after 9 to that of A

; Writes a signed number in decimal.
; in:  r1 = a buffer of at least 12 bytes, r2 = the number
; out: r1 = the length of the string
pub signed:
    cmp r2, 0
    jge unsigned
    mov r4, MINUS
    store_8 [r1], r4
    add r3, r1, 1
    neg r2, r2
    jmp decimal

; Writes an unsigned number in decimal.
; in:  r1 = a buffer of at least 11 bytes, r2 = the number
; out: r1 = the length of the string
pub unsigned:
    mov r3, r1
decimal:                        ; r3 = where the next character goes
    or r4, zr, powers
    or r6, r2, 1                ; 0 has one digit, as 1 does
leading_zero:
    load_32 r5, [r4]
    add r4, r4, 4
    cmp r5, r6
    ja leading_zero
digit:
    mov r6, DIGIT_0
    jmp digit_test
digit_count:
    sub r2, r2, r5
    add r6, r6, 1
digit_test:
    cmp r2, r5
    jae digit_count
    store_8 [r3], r6
    add r3, r3, 1
    cmp r5, 1
    je finish
    load_32 r5, [r4]
    add r4, r4, 4
    jmp digit

; Writes the low bits of a number in binary.
; in:  r1 = a buffer for the digits and a zero, r2 = the number, r3 = how many digits, 1 to 32
; out: r1 = the length of the string
pub binary:
    mov r4, r3
    mov r5, 1
    mov r6, 0b1
    jmp fields

; Writes the low bits of a number in hexadecimal, with capital letters.
; in:  r1 = a buffer for the digits and a zero, r2 = the number, r3 = how many digits, 1 to 8
; out: r1 = the length of the string
pub hex:
    lsl r4, r3, 2
    mov r5, 4
    mov r6, 0b1111
fields:                         ; r4 = the bits left to write, r5 = the bits in a digit, r6 = their mask
    mov r3, r1
field:
    sub r4, r4, r5
    lsr r7, r2, r4
    and r7, r7, r6
    cmp r7, 10
    jb field_store
    add r7, r7, LETTER_OFFSET
field_store:
    add r7, r7, DIGIT_0
    store_8 [r3], r7
    add r3, r3, 1
    cmp r4, 0
    jg field
finish:
    store_8 [r3], zr
    sub r1, r3, r1
    jmp r13

powers:
    U32 1_000_000_000  U32 100_000_000  U32 10_000_000  U32 1_000_000  U32 100_000
    U32 10_000  U32 1_000  U32 100  U32 10  U32 1
