; Random numbers for games, from Marsaglia's xorshift generator. Needs `start`.
; A seed always gives the same sequence; seed with `time_0` for a new one on each run.

include globals
include status

const FIRST_STATE = 0xACE1      ; stands in for 0, which the generator would never leave

; Starts a sequence. Without this, it is that of seed 0.
; in:  r1 = the seed
pub seed:
    store_32 [globals.RANDOM_STATE], r1
    jmp r13

; The next number.
; out: r1 = any word but 0
pub next:                       ; `below` relies on this to change only r1, r2 and `flags`
    load_32 r1, [globals.RANDOM_STATE]
    cmp r1, 0
    jne scramble
    mov r1, FIRST_STATE
scramble:
    lsl r2, r1, 13
    xor r1, r1, r2
    lsr r2, r1, 17
    xor r1, r1, r2
    lsl r2, r1, 5
    xor r1, r1, r2
    store_32 [globals.RANDOM_STATE], r1
    jmp r13

; A number below a limit, all equally likely. It draws just enough bits, until they are in range.
; in:    r1 = the unsigned limit
; out:   r1 = a number from 0 to the limit less one
; fails: INVALID if the limit is 0; r1 is then 0
pub below:
    cmp r1, 0
    je no_choice
    sub r3, r1, 1               ; the greatest allowed
    mov r4, 0                   ; a mask that covers it
    mov r5, r13
    jmp widen_test
widen:
    lsl r4, r4, 1
    or r4, r4, 1
widen_test:
    cmp r4, r3
    jb widen
draw:
    or r13, zr, .8
    jmp next
    and r1, r1, r4
    cmp r1, r3
    ja draw
    mov flags, status.OK
    jmp r5
no_choice:
    mov flags, status.INVALID
    jmp r13
