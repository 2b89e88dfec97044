; Pictures with one byte for each pixel, as RRRGGGBB; `colour.asm` names some. Needs `start`.
; x runs right and y down from the top left. Coordinates and sizes are signed, within a million
; of zero, and whatever falls off the screen is left out. Call `open` before anything else.

include globals
include status

const LARGEST_SCALE = 256

; Shows a buffer on the screen, as it is. The picture is 4 * scale pixels wide and 3 * scale high.
; in:    r1 = a buffer of 12 * scale * scale bytes, r2 = the scale, 1 to 256
; fails: INVALID for any other scale; nothing then changes
pub open:
    sub r3, r2, 1
    cmp r3, LARGEST_SCALE
    jae invalid
    screen zr, 2                ; setting 0 is the mode, 1 the address and 2 the size
    mov r4, 1
    screen r4, r1
    mov r4, 2
    screen r4, r3
    store_32 [globals.GRAPHICS_BUFFER], r1
    lsl r3, r2, 2
    store_32 [globals.GRAPHICS_WIDTH], r3
    sub r3, r3, r2
    store_32 [globals.GRAPHICS_HEIGHT], r3
    mov flags, status.OK
    jmp r13

; The nearest colour below a mix of light.
; in:  r1, r2, r3 = red, green and blue, 0 to 255
; out: r1 = the colour
pub mix:
    and r1, r1, 0b111_000_00
    lsr r2, r2, 5
    lsl r2, r2, 2
    or r1, r1, r2
    lsr r3, r3, 6
    or r1, r1, r3
    jmp r13

; Turns r1, r2 = x, y into r1 = the pixel's address, or fails. Changes only r1, r2, r4 and `flags`.
locate:
    load_32 r4, [globals.GRAPHICS_HEIGHT]
    cmp r2, r4                  ; as unsigned numbers, negative ones are too large
    jae invalid
    load_32 r4, [globals.GRAPHICS_WIDTH]
    cmp r1, r4
    jae invalid
locate_bit:                     ; add y * width, by shifting and adding
    and flags, r2, 1
    jne locate_next
    add r1, r1, r4
locate_next:
    lsl r4, r4, 1
    lsr r2, r2, 1
    cmp r2, 0
    jne locate_bit
    load_32 r4, [globals.GRAPHICS_BUFFER]
    add r1, r1, r4
    mov flags, status.OK
    jmp r13
invalid:
    mov r1, 0
    mov flags, status.INVALID
    jmp r13

; Reads a pixel.
; in:    r1, r2 = x, y
; out:   r1 = its colour
; fails: INVALID if it is off the screen; r1 is then 0
pub pixel:
    mov r3, r13
    or r13, zr, .8
    jmp locate
    je pixel_done
    load_8 r1, [r1]
pixel_done:
    jmp r3

; Sets a pixel.
; in:  r1, r2 = x, y, r3 = the colour
pub plot:                       ; `line` and `sprite` rely on this to keep r3 and r5 to r7
    push r13
    or r13, zr, .8
    jmp locate
    pop r13
    je done
    store_8 [r1], r3
done:
    jmp r13

; Fills the screen.
; in:  r1 = the colour
pub clear:
    mov r5, r1
    mov r1, 0
    mov r2, 0
    load_32 r3, [globals.GRAPHICS_WIDTH]
    load_32 r4, [globals.GRAPHICS_HEIGHT]   ; runs on into `rectangle`

; Fills a rectangle.
; in:  r1, r2 = x, y of its top left, r3 = its width, r4 = its height, r5 = the colour
pub rectangle:
    add r3, r1, r3              ; trim each of the four edges to the screen
    add r4, r2, r4
    load_32 r6, [globals.GRAPHICS_WIDTH]
    load_32 r7, [globals.GRAPHICS_HEIGHT]
    cmp r1, 0
    jge .8
    mov r1, 0
    cmp r2, 0
    jge .8
    mov r2, 0
    cmp r3, r6
    jle .8
    mov r3, r6
    cmp r4, r7
    jle .8
    mov r4, r7
    sub r3, r3, r1              ; the columns and rows that remain
    sub r7, r4, r2
    cmp r3, 0
    jle done
    cmp r7, 0
    jle done
    push r13
    or r13, zr, .8
    jmp locate
    pop r13
fill_row:
    add r2, r1, r3
fill_pixel:
    sub r2, r2, 1
    store_8 [r2], r5
    cmp r2, r1
    jne fill_pixel
    add r1, r1, r6
    sub r7, r7, 1
    cmp r7, 0
    jne fill_row
    jmp r13

; Draws a line, with both its ends, by Bresenham's method.
; in:  r1, r2 = x, y of one end, r3, r4 = x, y of the other, r5 = the colour
pub line:
    or r7, zr, line_saved
    jmp save
line_saved:
    mov r8, r1                  ; r8, r9 = the pixel to draw
    mov r9, r2
    sub r10, r3, r1
    sub r11, r4, r2
    mov r3, r5
    asr r6, r10, 31             ; r10, r11 = the distances across and down, without their signs
    xor r10, r10, r6
    sub r10, r10, r6
    asr r7, r11, 31
    xor r11, r11, r7
    sub r11, r11, r7
    or r6, r6, 1                ; r6, r7 = the steps across and down: 1 or -1
    or r7, r7, 1
    sub r12, r10, r11           ; how far a diagonal step would land from the true line
    mov r5, r10                 ; the steps left: the longer distance
    cmp r10, r11
    jae line_pixel
    mov r5, r11
line_pixel:
    mov r1, r8
    mov r2, r9
    or r13, zr, .8
    jmp plot
    lsl r1, r12, 1
    add r2, r1, r11
    cmp r2, 0
    jl line_down
    sub r12, r12, r11
    add r8, r8, r6
line_down:
    cmp r1, r10
    jg line_next
    add r12, r12, r10
    add r9, r9, r7
line_next:
    sub r5, r5, 1
    cmp r5, 0
    jge line_pixel
    jmp restore

; Fills a circle: every pixel that is no further from the centre than the radius.
; in:  r1, r2 = x, y of the centre, r3 = the radius, at least 0, r4 = the colour
pub disc:
    or r7, zr, disc_saved
    jmp save
disc_saved:
    push r4
    sub r8, r1, r3              ; r8, r10 = the left end and the width of a row
    lsl r10, r3, 1
    add r10, r10, 1
    mov r9, r2
    mov r11, 0                  ; the row's distance from the centre
    mov r12, 0                  ; the radius squared, less the squared distance to the row's end
disc_rows:
    sub r2, r9, r11
    or r13, zr, .8
    jmp disc_row
    add r2, r9, r11
    or r13, zr, .8
    jmp disc_row
    sub r12, r12, r11           ; (n + 1)^2 is n^2 + n + (n + 1)
    add r11, r11, 1
    sub r12, r12, r11
disc_narrow:
    cmp r12, 0
    jge disc_rows
    add r8, r8, 1
    sub r10, r10, 2
    add r12, r12, r10
    cmp r10, 0
    jg disc_narrow
    add sp, sp, 4
    jmp restore
disc_row:
    mov r1, r8
    mov r3, r10
    mov r4, 1
    load_32 r5, [sp]
    jmp rectangle

; Draws a small picture.
; in:  r1, r2 = x, y of its top left, r3 = its width, r4 = its height, r5 = its pixels, in rows,
;      r6 = the colour to leave out, or 256 to draw them all
pub sprite:
    or r7, zr, sprite_saved
    jmp save
sprite_saved:
    mov r8, r1                  ; r8, r10 = the left and right edges
    add r10, r1, r3
    mov r9, r2                  ; r7, r9 = the pixel to draw
    add r11, r2, r4
sprite_row:
    cmp r9, r11
    jge restore
    mov r7, r8
    jmp sprite_test
sprite_pixel:
    load_8 r3, [r5]
    add r5, r5, 1
    mov r1, r7
    mov r2, r9
    add r7, r7, 1
    cmp r3, r6
    or r13, zr, .8
    jne plot
sprite_test:
    cmp r7, r10
    jl sprite_pixel
    add r9, r9, 1
    jmp sprite_row

; Pushes the return address and the preserved registers, and goes on at r7.
save:
    push r13
    push r8
    push r9
    push r10
    push r11
    push r12
    jmp r7

; Undoes `save`, and returns.
restore:
    pop r12
    pop r11
    pop r10
    pop r9
    pop r8
    pop r13
    jmp r13
