; Lesson 5: arrays and the heap.
;
;     isacc run --target symphony 5_arrays.asm
;
; An array is passed in two registers: its address, and how many elements it has.
; This program borrows room for some dice, rolls them, sorts them and looks for the first six.

include ../src/start

const DICE = 10

    mov r1, 0x8000              ; the heap may be any memory that nothing else uses
    mov r2, 0x1000
    or r13, zr, .8
    jmp std.heap_open
    mov r1, DICE                ; one byte for each
    or r13, zr, .8
    jmp std.heap_allocate
    je halt
    mov r8, r1                  ; r8 = the array, r10 = its end
    add r10, r8, DICE

    mov r9, r8
roll:
    mov r1, 6
    or r13, zr, .8
    jmp std.random_below
    add r1, r1, 1
    store_8 [r9], r1
    add r9, r9, 1
    cmp r9, r10
    jne roll

    mov r1, r8
    mov r2, DICE
    or r13, zr, .8
    jmp std.array_sort_8

    mov r9, r8
show:
    load_8 r1, [r9]
    out r1
    add r9, r9, 1
    cmp r9, r10
    jne show

    mov r1, r8                  ; a sorted array can be searched by halving
    mov r2, DICE
    mov r3, 6
    or r13, zr, .8
    jmp std.array_search_8
    out r1                      ; how many dice show less than six, whether or not one was found

    mov r1, r8
    or r13, zr, .8
    jmp std.heap_free

halt:
    jmp halt

include ../src/stdlib as std

; Try: the dice are the same on every run. Start with `time_0 r1` and a call of `std.random_seed`.
