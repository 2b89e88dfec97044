; Counting and moving bits. Bit 0 is the lowest. No shift here is by more than 31, because
; players' CPUs disagree on longer ones.

; Counts the zeros below the lowest set bit.
; in:  r1 = a word
; out: r1 = the count; 32 for 0
pub trailing_zeros:
    sub r2, r1, 1               ; subtracting 1 turns just those zeros into ones
    not r1, r1
    and r1, r1, r2              ; runs on into `count`

; Counts the set bits.
; in:  r1 = a word
; out: r1 = the count
pub count:
    mov r2, r1
    mov r1, 0
    jmp count_test
count_one:
    sub r3, r2, 1
    and r2, r2, r3              ; clears the lowest set bit
    add r1, r1, 1
count_test:
    cmp r2, 0
    jne count_one
    jmp r13

; Counts the zeros above the highest set bit.
; in:  r1 = a word
; out: r1 = the count; 32 for 0
pub leading_zeros:
    mov r2, 32
    mov r3, 16                  ; drop 16, 8, 4, 2 and 1 bits, each if something is left
leading_step:
    lsr r4, r1, r3
    cmp r4, 0
    je leading_next
    mov r1, r4
    sub r2, r2, r3
leading_next:
    lsr r3, r3, 1
    cmp r3, 0
    jne leading_step
    sub r1, r2, r1              ; r1 has come down to 1, or was 0
    jmp r13

; Puts the bits in the opposite order.
; in:  r1 = a word
; out: r1 = the word, mirrored
pub reverse:
    mov r2, r1
    mov r1, 1                   ; a marker, which falls off the top after 32 turns
reverse_bit:
    lsr flags, r1, 31
    lsl r1, r1, 1
    and r3, r2, 1
    or r1, r1, r3
    lsr r2, r2, 1
    jne reverse_bit             ; only `cmp` touches `flags` by itself
    jmp r13

; Puts the bytes in the opposite order.
; in:  r1 = a word
; out: r1 = the word in the other byte order
pub swap_bytes:
    lsl r2, r1, 24
    and r3, r1, 0xFF00
    lsl r3, r3, 8
    or r2, r2, r3
    lsr r3, r1, 8
    and r3, r3, 0xFF00
    or r2, r2, r3
    lsr r1, r1, 24
    or r1, r1, r2
    jmp r13

; Shifts right, bringing the bits that fall off back in at the top.
; in:  r1 = a word, r2 = the distance, modulo 32
; out: r1 = the rotated word
pub rotate_right:
    neg r2, r2                  ; runs on into `rotate_left`

; Shifts left, bringing the bits that fall off back in at the bottom.
; in:  r1 = a word, r2 = the distance, modulo 32
; out: r1 = the rotated word
pub rotate_left:
    and r3, r2, 31
    lsl r3, r1, r3
    neg r2, r2
    and r2, r2, 31
    lsr r1, r1, r2
    or r1, r1, r3
    jmp r13

; Reads a field.
; in:  r1 = a word, r2 = the field's lowest bit, 0 to 31, r3 = its width, 1 to 32
; out: r1 = the field, unsigned
pub extract:
    lsr r1, r1, r2
    neg r3, r3
    and r3, r3, 31              ; 32 - width
    lsl r1, r1, r3
    lsr r1, r1, r3
    jmp r13

; Widens a signed number, such as one from `load_8`.
; in:  r1 = the number in its low bits, r2 = how many bits it has, 1 to 32
; out: r1 = the number in 32 bits
pub sign_extend:
    neg r2, r2
    and r2, r2, 31
    lsl r1, r1, r2
    asr r1, r1, r2
    jmp r13
