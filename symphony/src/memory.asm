; Blocks of bytes. Symphony loads and stores words at any address, so `copy` and `fill` work
; four bytes at a time whatever the alignment.

include status

; Copies bytes. The two blocks may overlap.
; in:  r1 = the destination, r2 = the source, r3 = the number of bytes
pub copy:
    and r4, r3, 3               ; the bytes that make no whole word
    add r5, r2, r3              ; the end of the source
    sub r6, r1, r2
    cmp r6, r3
    jb backward                 ; the destination starts inside the source
    sub r4, r5, r4
    jmp forward_word_test
forward_word:
    load_32 r6, [r2]
    store_32 [r1], r6
    add r1, r1, 4
    add r2, r2, 4
forward_word_test:
    cmp r2, r4
    jne forward_word
forward_byte:
    cmp r2, r5
    je done
    load_8 r6, [r2]
    store_8 [r1], r6
    add r1, r1, 1
    add r2, r2, 1
    jmp forward_byte
backward:
    add r1, r1, r3
    add r4, r2, r4
    jmp backward_word_test
backward_word:
    sub r1, r1, 4
    sub r5, r5, 4
    load_32 r6, [r5]
    store_32 [r1], r6
backward_word_test:
    cmp r5, r4
    jne backward_word
backward_byte:
    cmp r5, r2
    je done
    sub r1, r1, 1
    sub r5, r5, 1
    load_8 r6, [r5]
    store_8 [r1], r6
    jmp backward_byte

; Sets every byte of a block.
; in:  r1 = the block, r2 = the value in its low byte, r3 = the number of bytes
pub fill:
    and r2, r2, 0xFF            ; repeat the byte across the word
    lsl r4, r2, 8
    or r2, r2, r4
    lsl r4, r2, 16
    or r2, r2, r4
    and r4, r3, 3
    add r3, r1, r3              ; the end
    sub r4, r3, r4              ; the end of the whole words
    jmp fill_word_test
fill_word:
    store_32 [r1], r2
    add r1, r1, 4
fill_word_test:
    cmp r1, r4
    jne fill_word
fill_byte:
    cmp r1, r3
    je done
    store_8 [r1], r2
    add r1, r1, 1
    jmp fill_byte

; Compares two blocks.
; in:  r1, r2 = the blocks, r3 = the number of bytes
; out: r1 = the first byte of r1 that differs, less that of r2; 0 if none does
pub compare:
    mov r4, r1
    add r3, r1, r3
    mov r1, 0
compare_byte:
    cmp r4, r3
    je done
    load_8 r5, [r4]
    load_8 r6, [r2]
    add r4, r4, 1
    add r2, r2, 1
    sub r1, r5, r6
    cmp r1, 0
    je compare_byte
done:
    jmp r13

; Finds the first occurrence of a byte.
; in:    r1 = the block, r2 = the value in its low byte, r3 = the number of bytes
; out:   r1 = its address
; fails: NOT_FOUND; r1 is then the end of the block
pub find:
    and r2, r2, 0xFF
    add r3, r1, r3
    jmp find_test
find_byte:
    load_8 r4, [r1]
    cmp r4, r2
    je found
    add r1, r1, 1
find_test:
    cmp r1, r3
    jne find_byte
    mov flags, status.NOT_FOUND
    jmp r13
found:
    mov flags, status.OK
    jmp r13
