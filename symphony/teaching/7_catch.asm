; Lesson 7: a game. Catch the falling ball with the left and right keys; one miss ends it.
;
;     isacc run --target symphony 7_catch.asm
;
; Every game is the same loop: read the keys, move the world, draw it, and wait.
; This one's whole world fits in the preserved registers, which constants can name.

include ../src/start
include ../src/colour
include ../src/key

const BALL_X = r8
const BALL_Y = r9
const BAT_X = r10
const SCORE = r11

const SCALE = 6                 ; 24 by 18 pixels
const WIDTH = 24
const BAT_Y = 17
const BAT_WIDTH = 4
const BAT_LAST_X = 20
const FRAME_MILLISECONDS = 100

    mov r1, 0x8000
    mov r2, SCALE
    or r13, zr, .8
    jmp std.graphics_open
    mov BAT_X, 10
    mov SCORE, 0

new_ball:
    mov r1, WIDTH
    or r13, zr, .8
    jmp std.random_below
    mov BALL_X, r1
    mov BALL_Y, 0

frame:
    or r13, zr, .8
    jmp draw
    mov r1, FRAME_MILLISECONDS
    or r13, zr, .8
    jmp std.time_sleep

steer:                          ; obey every key that was pressed meanwhile
    or r13, zr, .8
    jmp std.keyboard_poll
    je fall
    cmp r1, key.LEFT
    jne not_left
    sub BAT_X, BAT_X, 2
not_left:
    cmp r1, key.RIGHT
    jne not_right
    add BAT_X, BAT_X, 2
not_right:
    mov r1, BAT_X
    mov r2, 0
    mov r3, BAT_LAST_X
    or r13, zr, .8
    jmp std.math_clamp
    mov BAT_X, r1
    jmp steer

fall:
    add BALL_Y, BALL_Y, 1
    cmp BALL_Y, BAT_Y
    jne frame
    sub r1, BALL_X, BAT_X       ; left of the bat, this wraps round to a huge number
    cmp r1, BAT_WIDTH
    jae game_over
    add SCORE, SCORE, 1
    jmp new_ball

game_over:
    or r13, zr, .8
    jmp std.console_open
    or r1, zr, caught
    or r13, zr, .8
    jmp std.console_print
    mov r1, SCORE
    or r13, zr, .8
    jmp std.console_print_unsigned
halt:
    jmp halt

draw:
    push r13
    mov r1, colour.BLACK
    or r13, zr, .8
    jmp std.graphics_clear
    mov r1, BALL_X
    mov r2, BALL_Y
    mov r3, colour.YELLOW
    or r13, zr, .8
    jmp std.graphics_plot
    mov r1, BAT_X
    mov r2, BAT_Y
    mov r3, BAT_WIDTH
    mov r4, 1
    mov r5, colour.CYAN
    pop r13
    jmp std.graphics_rectangle  ; a last call can return straight to our caller

caught: "Balls caught: " U16 0  ; two zeros, to make a multiple of four

include ../src/stdlib as std

; Try: shorten the frame as the score rises.
