; Arrays of 8-, 16- or 32-bit elements, passed as r1 = the address and r2 = the number of elements.
;
; One piece of code serves all three sizes. Symphony is big-endian and loads words at any
; address, so `load_32` gives an element in its top bits, with its neighbours below. Throughout,
;     r6 = the number of bits below the element: 24, 16 or 0
;     r7 = the shift from an index to an offset: 0, 1 or 2
; Up to three bytes after an array may be read, and written back as they were.

include status

; Sets every element.
; in:  r1, r2 = the array, r3 = the value in its low bits
pub fill_8:
    and r3, r3, 0xFF            ; repeat the value across the word
    lsl r4, r3, 8
    or r3, r3, r4
    jmp fill_halves
pub fill_16:
    and r3, r3, 0xFFFF
    lsl r2, r2, 1
fill_halves:
    lsl r4, r3, 16
    or r3, r3, r4
    jmp fill_test
pub fill_32:
    lsl r2, r2, 2
    jmp fill_test
fill_word:
    store_32 [r1], r3
    add r1, r1, 4
    sub r2, r2, 4
fill_test:                      ; r2 = the bytes left
    cmp r2, 4
    jae fill_word
    cmp r2, 2
    jb fill_last
    store_16 [r1], r3
    add r1, r1, 2
fill_last:
    and flags, r2, 1            ; `jne` now jumps if r2 is even
    jne done
    store_8 [r1], r3
done:
    jmp r13

; Finds the first element that equals a value.
; in:    r1, r2 = the array, r3 = the value, unsigned
; out:   r1 = the element's index
; fails: NOT_FOUND; r1 is then the length
pub find_8:
    mov r6, 24
    mov r7, 0
    jmp find
pub find_16:
    mov r6, 16
    mov r7, 1
    jmp find
pub find_32:
    mov r6, 0
    mov r7, 2
find:
    mov r4, r1
    mov r1, 0
find_next:
    cmp r1, r2
    je missing
    lsl r5, r1, r7
    add r5, r4, r5
    load_32 r5, [r5]
    lsr r5, r5, r6
    cmp r5, r3
    je found
    add r1, r1, 1
    jmp find_next

; Finds a value in an array that is in rising unsigned order, by halving.
; in:    r1, r2 = the array, r3 = the value, unsigned
; out:   r1 = the index of the first element that equals it
; fails: NOT_FOUND; r1 is then the index at which it belongs
pub search_8:
    mov r6, 24
    mov r7, 0
    jmp search
pub search_16:
    mov r6, 16
    mov r7, 1
    jmp search
pub search_32:
    mov r6, 0
    mov r7, 2
search:
    push r8
    push r9
    mov r4, r1
    mov r1, 0                   ; the index is from r1 to r2
    not r9, r3                  ; the element at r2; at first, anything but the value
    jmp search_test
search_lower:
    mov r2, r5
    mov r9, r8
search_test:
    cmp r1, r2
    je searched
    add r5, r1, r2
    lsr r5, r5, 1
    lsl r8, r5, r7
    add r8, r4, r8
    load_32 r8, [r8]
    lsr r8, r8, r6
    cmp r8, r3
    jae search_lower
    add r1, r5, 1
    jmp search_test
searched:
    cmp r9, r3
    pop r9
    pop r8
    jne missing
found:
    mov flags, status.OK
    jmp r13
missing:
    mov flags, status.NOT_FOUND
    jmp r13

; Puts the elements in the opposite order.
; in:  r1, r2 = the array
pub reverse_8:
    mov r6, 24
    mov r7, 0
    jmp reverse
pub reverse_16:
    mov r6, 16
    mov r7, 1
    jmp reverse
pub reverse_32:
    mov r6, 0
    mov r7, 2
reverse:
    lsl r2, r2, r7
    add r5, r1, r2              ; r4 and r5 walk in from the two ends
    mov r4, r1
    mov r2, 1
    lsl r2, r2, r7
    mov r1, r13
reverse_next:
    sub r5, r5, r2
    cmp r4, r5
    jge reversed
    or r13, zr, .8
    jmp exchange
    add r4, r4, r2
    jmp reverse_next
reversed:
    jmp r1

; Sorts signed elements into rising order.
; in:  r1, r2 = the array
pub sort_signed_8:
    mov r3, 1
    jmp sort_bytes
pub sort_signed_16:
    mov r3, 1
    jmp sort_halves
pub sort_signed_32:
    mov r3, 1
    jmp sort_words

; Sorts unsigned elements into rising order. This is heapsort: it takes n log n steps and no extra memory.
; in:  r1, r2 = the array
pub sort_8:
    mov r3, 0
sort_bytes:
    mov r6, 24
    mov r7, 0
    jmp sort
pub sort_16:
    mov r3, 0
sort_halves:
    mov r6, 16
    mov r7, 1
    jmp sort
pub sort_32:
    mov r3, 0
sort_words:
    mov r6, 0
    mov r7, 2

; The first r2 elements form a heap: element i is no less than its children, 2i + 1 and 2i + 2.
; Whole words are compared, since the neighbours in their low bits can only break ties.
sort:
    push r13
    push r8
    push r9
    push r10
    push r11
    push r12
    mov r12, r3                 ; shifting `flags` by 1 puts signed "less" where `jb` looks
    lsr r8, r2, 1               ; the parents that are not yet in order
sort_next:
    cmp r8, 0
    je sort_take
    sub r8, r8, 1
    mov r9, r8
    jmp sift
sort_take:                      ; move the greatest from the front to just behind the heap
    cmp r2, 1
    jbe sorted
    sub r2, r2, 1
    mov r4, r1
    lsl r5, r2, r7
    add r5, r1, r5
    mov r9, 0
sift_exchange:
    or r13, zr, .8
    jmp exchange
sift:                           ; let element r9 sink to its place
    lsl r4, r9, r7
    add r4, r1, r4
    lsl r9, r9, 1
    add r9, r9, 1
    cmp r9, r2
    jae sort_next
    lsl r5, r9, r7
    add r5, r1, r5
    load_32 r10, [r5]           ; r9, r5, r10 = the greater child's index, address and value
    add r11, r9, 1
    cmp r11, r2
    jae sift_compare
    lsl r11, r11, r7
    add r11, r1, r11
    load_32 r3, [r11]
    cmp r10, r3
    lsr flags, flags, r12
    jae sift_compare
    add r9, r9, 1
    mov r5, r11
    mov r10, r3
sift_compare:
    load_32 r3, [r4]
    cmp r3, r10
    lsr flags, flags, r12
    jb sift_exchange
    jmp sort_next
sorted:
    pop r12
    pop r11
    pop r10
    pop r9
    pop r8
    pop r13
    jmp r13

; Swaps the elements at r4 and r5, by flipping the bits in which they differ. Changes only r3 and `flags`.
exchange:
    load_32 r3, [r4]
    load_32 flags, [r5]
    xor r3, r3, flags
    lsr r3, r3, r6
    lsl r3, r3, r6
    xor flags, flags, r3
    store_32 [r5], flags
    load_32 flags, [r4]         ; again, since the two words may overlap
    xor flags, flags, r3
    store_32 [r4], flags
    jmp r13
