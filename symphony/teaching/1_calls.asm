; Lesson 1: calling a routine.
;
;     isacc run --target symphony 1_calls.asm
;
; Symphony has jumps but no real call. So the caller puts the address to come back to in r13,
; and the routine ends with `jmp r13`. Arguments go in r1, r2 and so on, and results come back there.

include ../src/start

    mov r1, 10
    mov r2, 20
    or r13, zr, back            ; r13 = the address of `back`
    jmp average
back:
    out r1                      ; 15

    mov r2, 5
    or r13, zr, .8              ; the same without a label: `.8` is 8 bytes on from this instruction
    jmp average
    out r1                      ; 10

; A routine may overwrite r1 to r7 and `flags`, but must leave r8 to r12 as it found them.
; So those are the place for anything that has to outlive a call.
    mov r8, r1
    mov r1, 6
    mov r2, 7
    or r13, zr, .8
    jmp multiply.low            ; the library's routines are called in the same way
    add r1, r1, r8
    out r1                      ; 52

halt:
    jmp halt                    ; there is no instruction that stops

; in:  r1, r2 = two small numbers
; out: r1 = their average
average:
    add r1, r1, r2
    lsr r1, r1, 1
    jmp r13

include ../src/multiply

; Try: write `triple`, and call it from `average`. Why does the program now never end? Lesson 2 has the cure.
