; Lesson 3: several results, and failure.
;
;     isacc run --target symphony 3_errors.asm
;
; A routine can give back up to seven results, in r1 to r7. One that can fail also sets `flags`:
; to 0 if all went well, or to an odd number that says what did not. `je` looks at the lowest
; bit of `flags`, so straight after the call it means "jump on error".

include ../src/start
include ../src/status           ; constants must be included before they are used

    mov r1, 100
    mov r2, 7
    or r13, zr, .8
    jmp share                   ; 14 and 2

    mov r1, 100
    mov r2, 0
    or r13, zr, .8
    jmp share                   ; 1, which is INVALID

    mov r1, 3
    mov r2, 7
    or r13, zr, .8
    jmp share                   ; 7, which is NO_ROOM

halt:
    jmp halt

; Sends out each person's share and what is left over, or else the error.
; in:  r1 = sweets, r2 = people
share:
    push r13
    or r13, zr, .8
    jmp portions
    pop r13                     ; `pop` leaves `flags` alone
    je share_failed
    out r1
    out r2
    jmp r13
share_failed:
    out flags
    jmp r13

; in:    r1 = sweets, r2 = people
; out:   r1 = sweets for each, r2 = sweets left over
; fails: INVALID if there is nobody; NO_ROOM if there are too few to go round
portions:
    push r13
    or r13, zr, .8
    jmp divide.unsigned
    pop r13
    je portions_done            ; pass its error on, as it is
    cmp r1, 0
    je too_few
    mov flags, status.OK        ; `cmp` has overwritten `flags`, so set it last of all
portions_done:
    jmp r13
too_few:
    mov flags, status.NO_ROOM
    jmp r13

include ../src/divide

; Try: the stock `ret` passes its return address through `flags`. What would that do to an error?
