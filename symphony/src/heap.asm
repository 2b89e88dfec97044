; Memory that is borrowed and given back in any order. Needs `start`.
;
; A block starts with two words: the address of the next free block, and its own size with
; these eight bytes. Sizes are multiples of eight. Free blocks form a list in order of address,
; so that neighbours can merge. The list's head is a word too, and so serves as the first link.

include globals
include status

const SIZE = 4                  ; where in a block its size is
const HEADER = 8

; Makes a stretch of memory the heap, and forgets any earlier one.
; in:  r1 = its address, a multiple of 4 and above the globals, r2 = its size in bytes
pub open:
    store_32 [globals.HEAP_FIRST_FREE], zr
    cmp r2, HEADER
    jb done
    store_32 [globals.HEAP_FIRST_FREE], r1
    store_32 [r1], zr
    lsr r2, r2, 3
    lsl r2, r2, 3
    add r1, r1, SIZE
    store_32 [r1], r2
done:
    jmp r13

; Borrows memory, from the end of the first free block that is large enough. It is not cleared.
; in:    r1 = the number of bytes
; out:   r1 = their address, a multiple of 4
; fails: NO_ROOM; r1 is then 0
pub allocate:
    add r2, r1, 15              ; add the header and round up
    cmp r2, r1
    jb no_room
    lsr r2, r2, 3
    lsl r2, r2, 3
    mov r1, globals.HEAP_FIRST_FREE
allocate_next:
    mov r3, r1                  ; r3 = the link that leads to block r1
    load_32 r1, [r3]
    cmp r1, 0
    je no_room
    add r4, r1, SIZE
    load_32 r5, [r4]
    cmp r5, r2
    jb allocate_next
    je allocate_whole
    sub r5, r5, r2
    store_32 [r4], r5
    add r1, r1, r5
    add r4, r1, SIZE
    store_32 [r4], r2
    jmp allocated
allocate_whole:
    load_32 r4, [r1]
    store_32 [r3], r4
allocated:
    add r1, r1, HEADER
    mov flags, status.OK
    jmp r13
no_room:
    mov r1, 0
    mov flags, status.NO_ROOM
    jmp r13

; Gives memory back.
; in:  r1 = an address from `allocate` that has not been freed since, or 0 to do nothing
pub free:
    cmp r1, 0
    je done
    sub r1, r1, HEADER
    mov r3, globals.HEAP_FIRST_FREE
free_seek:
    mov r2, r3                  ; find the free blocks r2 and r3 that lie on either side
    load_32 r3, [r2]
    cmp r3, 0
    je free_link
    cmp r3, r1
    jb free_seek
free_link:
    store_32 [r2], r1
    store_32 [r1], r3
merge:                          ; join block r1 to the next if they touch; then the same for r2
    load_32 r3, [r1]
    add r4, r1, SIZE
    load_32 r5, [r4]
    add r6, r1, r5
    cmp r6, r3
    jne merged
    add r6, r3, SIZE
    load_32 r6, [r6]
    add r5, r5, r6
    store_32 [r4], r5
    load_32 r3, [r3]
    store_32 [r1], r3
merged:
    mov r1, r2
    mov r2, globals.HEAP_FIRST_FREE
    cmp r1, r2
    jne merge
    jmp r13

; Says how much can be borrowed in one piece.
; out: r1 = the most bytes for which `allocate` would succeed; 0 if the heap is full
pub largest:
    mov r1, HEADER
    mov r2, globals.HEAP_FIRST_FREE
largest_next:
    load_32 r2, [r2]
    cmp r2, 0
    je largest_done
    add r3, r2, SIZE
    load_32 r3, [r3]
    cmp r3, r1
    jbe largest_next
    mov r1, r3
    jmp largest_next
largest_done:
    sub r1, r1, HEADER
    jmp r13
