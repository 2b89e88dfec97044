; Integer maths.

include divide
include multiply

; The distance from zero of a signed number.
; in:  r1 = the number
; out: r1 = its magnitude, unsigned
pub absolute:
    asr r2, r1, 31              ; 0, or -1 for a negative number
    xor r1, r1, r2
    sub r1, r1, r2
    jmp r13

; Brings a signed number within bounds.
; in:  r1 = the number, r2 = the lowest allowed, r3 = the highest allowed, at least r2
; out: r1 = the nearest number from r2 to r3
pub clamp:
    cmp r1, r3
    jle maximum
    mov r1, r3
    jmp r13

; The greater of two signed numbers.
; in:  r1, r2 = the numbers
; out: r1 = the greater
pub maximum:
    cmp r1, r2
    jl second
    jmp r13

; The lesser of two signed numbers.
; in:  r1, r2 = the numbers
; out: r1 = the lesser
pub minimum:
    cmp r1, r2
    jg second
    jmp r13

; The greater of two unsigned numbers.
; in:  r1, r2 = the numbers
; out: r1 = the greater
pub maximum_unsigned:
    cmp r1, r2
    jb second
    jmp r13

; The lesser of two unsigned numbers.
; in:  r1, r2 = the numbers
; out: r1 = the lesser
pub minimum_unsigned:
    cmp r1, r2
    ja second
    jmp r13

second:
    mov r1, r2
    jmp r13

; The greatest common divisor, by Euclid's algorithm.
; in:  r1, r2 = unsigned numbers
; out: r1 = the greatest number that divides both; 0 if both are 0
pub gcd:
    push r13
    push r8
    jmp gcd_test
gcd_step:
    mov r8, r2                  ; a, b = b, a mod b
    or r13, zr, .8
    jmp divide.unsigned
    mov r1, r8
gcd_test:
    cmp r2, 0
    jne gcd_step
    pop r8
    pop r13
    jmp r13

; A power, by repeated squaring.
; in:  r1 = the base, signed or not, r2 = the unsigned exponent
; out: r1 = the low 32 bits of the power; 1 if the exponent is 0
pub power:
    push r13
    push r8
    push r9
    push r10
    mov r8, r1                  ; the answer is always r10 times r8 to the r9
    mov r9, r2
    mov r10, 1
power_bit:
    and flags, r9, 1
    jne power_square            ; the exponent is even
    mov r1, r10
    mov r2, r8
    or r13, zr, .8
    jmp multiply.low
    mov r10, r1
power_square:
    lsr r9, r9, 1
    cmp r9, 0
    je power_done
    mov r1, r8
    mov r2, r8
    or r13, zr, .8
    jmp multiply.low
    mov r8, r1
    jmp power_bit
power_done:
    mov r1, r10
    pop r10
    pop r9
    pop r8
    pop r13
    jmp r13

; The square root, rounded down. It is found a bit at a time, as in long division.
; in:  r1 = an unsigned number
; out: r1 = the root
pub square_root:
    mov r2, r1                  ; the number, less the square of the root so far
    mov r1, 0                   ; twice the root so far, times the bit being tried
    mov r3, 1
    lsl r3, r3, 30              ; the square of that bit
root_bit:
    add r4, r1, r3              ; what the bit would add to the square
    lsr r1, r1, 1
    cmp r2, r4
    jb root_next
    sub r2, r2, r4
    add r1, r1, r3
root_next:
    lsr r3, r3, 2
    cmp r3, 0
    jne root_bit
    jmp r13

; The logarithm to base two, rounded down.
; in:    r1 = an unsigned number
; out:   r1 = the position of its highest set bit
; fails: INVALID for 0, which gives -1
pub log2:
    mov r2, r1
    not r1, 0
    jmp log2_test
log2_halve:
    lsr r2, r2, 1
    add r1, r1, 1
log2_test:
    cmp r2, 0
    jne log2_halve
    lsr flags, r1, 31           ; INVALID is 1
    jmp r13
