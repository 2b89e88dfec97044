; Lesson 6: pixels.
;
;     isacc run --target symphony 6_pixels.asm --screen sunset.png
;
; The screen shows a stretch of memory, one byte for each pixel, row after row. Drawing is
; storing bytes there; the library works out which.

include ../src/start
include ../src/colour

const SCALE = 20                ; 80 by 60 pixels
const WIDTH = 80
const HEIGHT = 60
const HORIZON = 40

    mov r1, 0x8000
    mov r2, SCALE
    or r13, zr, .8
    jmp graphics.open

    mov r8, 0                   ; the sky, a row at a time, redder towards the horizon
sky:
    lsl r1, r8, 2
    add r1, r1, 90
    lsl r2, r8, 1
    mov r3, 100
    or r13, zr, .8
    jmp graphics.mix
    mov r5, r1
    mov r1, 0
    mov r2, r8
    mov r3, WIDTH
    mov r4, r8
    or r13, zr, .8
    jmp graphics.line
    add r8, r8, 1
    cmp r8, HORIZON
    jne sky

    mov r1, 50                  ; the sun
    mov r2, HORIZON
    mov r3, 12
    mov r4, colour.YELLOW
    or r13, zr, .8
    jmp graphics.disc

    mov r1, 0                   ; the sea covers its lower half, and is cut off at the screen's edge
    mov r2, HORIZON
    mov r3, WIDTH
    mov r4, HEIGHT
    mov r5, colour.BLUE
    or r13, zr, .8
    jmp graphics.rectangle

    mov r1, 18
    mov r2, 42
    mov r3, 5
    mov r4, 4
    or r5, zr, boat
    mov r6, 0                   ; its zeros let the sea show through
    or r13, zr, .8
    jmp graphics.sprite

halt:
    jmp halt

boat:
    U8 0x00  U8 0x00  U8 0xFF  U8 0x00  U8 0x00
    U8 0x00  U8 0xFF  U8 0xFF  U8 0x00  U8 0x00
    U8 0xE0  U8 0xE0  U8 0xE0  U8 0xE0  U8 0xE0
    U8 0x00  U8 0xE0  U8 0xE0  U8 0xE0  U8 0x00

include ../src/graphics

; Try: sail the boat across, with `std.time_sleep` between the frames. The game takes only one file of code
; after its callers, so change the last `include` to `../src/stdlib as std`, and call `std.graphics_open` and so on.
