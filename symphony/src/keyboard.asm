; Key presses. `key.asm` names the codes, and `console.read_line` reads a whole line.
; The `keyboard` instruction gives one event: a key in its low byte, plus PRESSED unless it was released.

include status

const PRESSED = 0x100

; Takes the next press, if there is one. Releases before it are dropped.
; out:   r1 = the key
; fails: NOT_FOUND if no press is waiting; r1 is then 0
pub poll:
    keyboard r1
    cmp r1, PRESSED
    jae pressed
    cmp r1, 0
    jne poll
    mov flags, status.NOT_FOUND
    jmp r13

; Waits for a press.
; out: r1 = the key
pub wait:
    keyboard r1
    cmp r1, PRESSED
    jb wait
pressed:
    and r1, r1, 0xFF
    mov flags, status.OK
    jmp r13

; Takes the next press or release, for programs that care how long a key is held.
; out:   r1 = the key, r2 = 1 for a press and 0 for a release
; fails: NOT_FOUND if nothing is waiting; r1 and r2 are then 0
pub event:
    keyboard r1
    lsr r2, r1, 8
    cmp r1, 0
    jne pressed
    mov flags, status.NOT_FOUND
    jmp r13
