; Lesson 2: the stack.
;
;     isacc run --target symphony 2_stack.asm
;
; There is only one r13, so a routine that calls another must keep its own return address
; somewhere. `push` puts a register on the stack, and `pop` takes the latest one back.

include ../src/start            ; points `sp` at the stack

    mov r1, 10
    or r13, zr, .8
    jmp fibonacci
    out r1                      ; 55

; Seven arguments fit in registers. More go on the stack, the last one first.
    mov r1, 900
    push r1                     ; the ninth
    mov r1, 80
    push r1                     ; the eighth, at the lowest address
    mov r1, 1
    mov r2, 1
    mov r3, 1
    mov r4, 1
    mov r5, 1
    mov r6, 1
    mov r7, 1
    or r13, zr, .8
    jmp sum_of_nine
    add sp, sp, 8               ; the caller takes them off again
    out r1                      ; 987

halt:
    jmp halt

; Each call has its own stretch of the stack, so a routine can even call itself.
; in:  r1 = n
; out: r1 = the nth number of 0, 1, 1, 2, 3, 5, ...
fibonacci:
    cmp r1, 2
    jb fibonacci_done
    push r13
    push r8                     ; we want r8, so we save the caller's
    mov r8, r1
    sub r1, r8, 1
    or r13, zr, .8
    jmp fibonacci
    sub r2, r8, 2
    mov r8, r1                  ; keep the first result through the second call
    mov r1, r2
    or r13, zr, .8
    jmp fibonacci
    add r1, r1, r8
    pop r8                      ; in the opposite order
    pop r13
fibonacci_done:
    jmp r13

; in:  r1 to r7 and two words on the stack = the numbers
; out: r1 = their sum
sum_of_nine:
    add r1, r1, r2
    add r1, r1, r3
    add r1, r1, r4
    add r1, r1, r5
    add r1, r1, r6
    add r1, r1, r7
    load_32 r2, [sp]
    add r1, r1, r2
    add r2, sp, 4
    load_32 r2, [r2]
    add r1, r1, r2
    jmp r13

; Try: swap the two `pop`s, and run with `--max-steps 200 --trace` to see where it goes.
