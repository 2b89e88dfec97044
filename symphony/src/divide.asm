; Long division in base two.

include status

; Divides unsigned numbers.
; in:    r1 = the dividend, r2 = the divisor
; out:   r1 = the quotient, r2 = the remainder
; fails: INVALID if the divisor is 0; the quotient is then 0 and the remainder the dividend
pub unsigned:
    mov r3, r2                  ; r3 = the divisor times r4, which is a power of two
    mov r4, 1
    mov r2, r1
    mov r1, 0
    cmp r3, 0
    je by_zero
    lsr r5, r2, 1
    jmp scale_test
scale:
    lsl r3, r3, 1
    lsl r4, r4, 1
scale_test:
    cmp r3, r5                  ; double it for as long as it would still fit the dividend
    jbe scale
take:
    cmp r2, r3
    jb take_next
    sub r2, r2, r3
    or r1, r1, r4
take_next:
    lsr r3, r3, 1
    lsr r4, r4, 1
    cmp r4, 0
    jne take
    mov flags, status.OK
    jmp r13
by_zero:
    mov flags, status.INVALID
    jmp r13

; Divides signed numbers, rounding towards zero. The remainder has the dividend's sign.
; in:    r1 = the dividend, r2 = the divisor
; out:   r1 = the quotient, r2 = the remainder
; fails: INVALID as `unsigned` does; OVERFLOW for -2^31 / -1, which gives -2^31 and 0
pub signed:
    asr r6, r1, 31              ; a sign is 0 or -1, and (x xor sign) - sign negates x if it is -1
    xor r1, r1, r6
    sub r1, r1, r6
    asr r7, r2, 31
    xor r2, r2, r7
    sub r2, r2, r7
    xor r7, r7, r6              ; the quotient's sign
    push r13
    or r13, zr, .8
    jmp unsigned                ; leaves r6 and r7 alone
    pop r13
    not r3, r7                  ; a positive quotient must not reach bit 31
    and r3, r3, r1
    asr r3, r3, 31
    and r3, r3, status.OVERFLOW
    or flags, flags, r3
    xor r1, r1, r7
    sub r1, r1, r7
    xor r2, r2, r6
    sub r2, r2, r6
    jmp r13

; Divides an unsigned 64-bit number by a 32-bit one.
; in:    r1, r2 = the dividend's low and high halves, r3 = the divisor
; out:   r1, r2 = the quotient's low and high halves, r3 = the remainder
; fails: INVALID if the divisor is 0; r1 to r3 are then unchanged
pub wide:
    cmp r3, 0
    je by_zero
    mov r4, r3
    mov r3, 0
    mov r5, 64
wide_bit:
    lsr r6, r3, 31              ; shift r6:r3:r2:r1 left: the dividend moves out into the
    lsl r3, r3, 1               ; remainder, and the quotient comes in behind it
    lsr r7, r2, 31
    or r3, r3, r7
    lsl r2, r2, 1
    lsr r7, r1, 31
    or r2, r2, r7
    lsl r1, r1, 1
    cmp r6, 0
    jne wide_take
    cmp r3, r4
    jb wide_next
wide_take:
    sub r3, r3, r4
    or r1, r1, 1
wide_next:
    sub r5, r5, 1
    cmp r5, 0
    jne wide_bit
    mov flags, status.OK
    jmp r13
