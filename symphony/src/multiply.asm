; Long multiplication in base two: for each set bit of one factor, add the other, shifted to
; that bit's place.
;
; `and flags, x, 1` puts the low bit of x where `cmp` puts "equal", so `jne` then jumps if x is even.

; The low 32 bits of a product, which are the same for signed and unsigned factors.
; in:  r1, r2 = the factors
; out: r1 = the product
pub low:
    mov r3, r1
    cmp r2, r1                  ; the loop runs once for each bit of r2, so make that the smaller
    jbe low_ordered
    mov r3, r2
    mov r2, r1
low_ordered:
    mov r1, 0
low_bit:
    and flags, r2, 1
    jne low_next
    add r1, r1, r3
low_next:
    lsl r3, r3, 1
    lsr r2, r2, 1
    cmp r2, 0
    jne low_bit
    jmp r13

; The 64-bit product of signed factors.
; in:  r1, r2 = the factors
; out: r1 = the low half, r2 = the high half
pub signed:
    asr r3, r1, 31              ; read as unsigned, a negative factor is 2^32 too large, which
    and r3, r3, r2              ; adds the other factor to the high half; start that much lower
    asr r4, r2, 31
    and r4, r4, r1
    add r3, r3, r4
    mov r4, r2
    neg r2, r3
    jmp wide

; The 64-bit product of unsigned factors.
; in:  r1, r2 = the factors
; out: r1 = the low half, r2 = the high half
pub unsigned:
    mov r4, r2
    mov r2, 0
wide:
    mov r3, r1                  ; r5:r3 = the first factor, shifted; r4 = what is left of the second
    mov r5, 0
    mov r1, 0
wide_bit:
    and flags, r4, 1
    jne wide_next
    add r1, r1, r3
    add r2, r2, r5
    cmp r1, r3                  ; a sum that is below one of its terms has carried
    jae wide_next
    add r2, r2, 1
wide_next:
    lsr r6, r3, 31
    lsl r5, r5, 1
    or r5, r5, r6
    lsl r3, r3, 1
    lsr r4, r4, 1
    cmp r4, 0
    jne wide_bit
    jmp r13
