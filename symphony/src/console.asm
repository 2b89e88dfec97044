; A scrolling console of 96 by 40 characters, with line input. Needs `start`.
; The characters lie at 0xFF0000, above the stack. Call `open` before anything else.

include format
include globals
include key
include keyboard
include status

const COLUMNS = 96
const ROWS = 40
const LAST_COLUMN = 95
const CELLS = 3840
const CELLS_ABOVE_LAST_ROW = 3744
const PAGE = 0xFF               ; the upper half of the characters' address

const BACKSPACE = 8
const TAB = 9
const NEWLINE = 10
const RETURN = 13
const SPACE = 32
const TILDE = 126

; Shows the console on the screen, white on black. Its text and cursor stay as they are,
; so this also brings it back after graphics.
pub open:
    screen zr, 0                ; setting 0 is the mode: one byte for each character
    mov r1, 1                   ; setting 1 is the address
    mov r2, PAGE
    lsl r2, r2, 16
    screen r1, r2
    or r1, r2, 0xFFFF           ; 0xFFFFFF
    mov r2, 0                   ; runs on into `set_colours`

; Colours the whole console.
; in:  r1 = the text's colour, r2 = the background's, as 0xRRGGBB
pub set_colours:
    mov r3, 2
    screen r3, r1
    mov r3, 3
    screen r3, r2
    jmp r13

; Blanks the console, and puts the cursor at the top left.
pub clear:
    store_32 [globals.CONSOLE_COLUMN], zr
    store_32 [globals.CONSOLE_ROW], zr
    mov r1, PAGE
    lsl r1, r1, 16
    add r2, r1, CELLS
    jmp blank

; Moves the text up by one row, and blanks the last. The cursor stays where it is.
pub scroll:
    mov r1, PAGE
    lsl r1, r1, 16
    add r2, r1, CELLS_ABOVE_LAST_ROW
scroll_word:
    add r3, r1, COLUMNS
    load_32 r3, [r3]
    store_32 [r1], r3
    add r1, r1, 4
    cmp r1, r2
    jne scroll_word
    add r2, r2, COLUMNS
blank:                          ; from r1 up to r2
    mov r3, 0x2020
    lsl r3, r3, 16
    or r3, r3, 0x2020
blank_word:
    store_32 [r1], r3
    add r1, r1, 4
    cmp r1, r2
    jne blank_word
    jmp r13

; Puts the cursor somewhere.
; in:    r1 = the column, 0 to 95, r2 = the row, 0 to 39
; fails: INVALID if that is off the screen; the cursor then stays
pub move:
    cmp r1, COLUMNS
    jae off_screen
    cmp r2, ROWS
    jae off_screen
    store_32 [globals.CONSOLE_COLUMN], r1
    store_32 [globals.CONSOLE_ROW], r2
    mov flags, status.OK
    jmp r13
off_screen:
    mov flags, status.INVALID
    jmp r13

; Says where the cursor is.
; out: r1 = the column, r2 = the row
pub cursor:
    load_32 r1, [globals.CONSOLE_COLUMN]
    load_32 r2, [globals.CONSOLE_ROW]
    jmp r13

; Writes a character and moves on, wrapping at the right edge and scrolling at the bottom.
; Four codes only move the cursor: 8 back by one, 9 to the next multiple of eight columns,
; 10 to the start of the next row, and 13 to the start of this one.
; in:  r1 = the character in its low byte
pub put:
    and r1, r1, 0xFF
    load_32 r2, [globals.CONSOLE_COLUMN]
    load_32 r3, [globals.CONSOLE_ROW]
    cmp r1, NEWLINE
    je next_row
    cmp r1, RETURN
    je first_column
    cmp r1, BACKSPACE
    je back
    cmp r1, TAB
    je tab
    lsl r4, r3, 1               ; row * 96 = (row * 2 + row) * 32
    add r4, r4, r3
    lsl r4, r4, 5
    add r4, r4, r2
    mov r5, PAGE
    lsl r5, r5, 16
    add r4, r4, r5
    store_8 [r4], r1
    jmp next_column
back:
    sub r2, r2, 1
    cmp r2, 0
    jge place
    cmp r3, 0
    je first_column
    mov r2, LAST_COLUMN
    sub r3, r3, 1
    jmp place
tab:
    or r2, r2, 7
next_column:
    add r2, r2, 1
    cmp r2, COLUMNS
    jb place
next_row:
    add r3, r3, 1
first_column:
    mov r2, 0
place:
    store_32 [globals.CONSOLE_COLUMN], r2
    cmp r3, ROWS
    je scroll                   ; which returns to our caller
    store_32 [globals.CONSOLE_ROW], r3
    jmp r13

; Writes a string.
; in:  r1 = the string
pub print:
    push r13
    push r8
    mov r8, r1
    or r13, zr, print_next      ; `put` returns straight to the top of the loop
print_next:
    load_8 r1, [r8]
    add r8, r8, 1
    cmp r1, 0
    jne put                     ; which leaves r13 alone
    pop r8
    pop r13
    jmp r13

; Writes a string, and starts a new row.
; in:  r1 = the string
pub print_line:
    push r13
    or r13, zr, .8
    jmp print
    pop r13
    mov r1, NEWLINE
    jmp put

; Writes a signed number in decimal.
; in:  r1 = the number
pub print_signed:
    or r4, zr, format.signed
    jmp print_number

; Writes an unsigned number in decimal.
; in:  r1 = the number
pub print_unsigned:
    or r4, zr, format.unsigned
    jmp print_number

; Writes the low bits of a number in hexadecimal.
; in:  r1 = the number, r2 = how many digits, 1 to 8
pub print_hex:
    mov r3, r2
    or r4, zr, format.hex
print_number:                   ; r4 = the routine that makes the string
    push r13
    sub sp, sp, 12
    mov r2, r1
    mov r1, sp
    or r13, zr, .8
    jmp r4
    mov r1, sp
    or r13, zr, .8
    jmp print
    add sp, sp, 12
    pop r13
    jmp r13

; Reads a line from the keyboard, showing it as it is typed. Backspace takes a character back,
; and Enter ends the line and starts a new row. Characters that do not fit are ignored.
; in:  r1 = a buffer, r2 = its capacity with the zero, at least 1
; out: r1 = the length of the string in the buffer
pub read_line:
    push r13
    push r8
    push r9
    push r10
    mov r8, r1                  ; the buffer
    mov r9, r1                  ; where the next character goes
    add r10, r1, r2
    sub r10, r10, 1             ; the last place for the zero
read_key:
    or r13, zr, .8
    jmp keyboard.wait
    or r13, zr, read_key        ; `put` and `print` return there
    cmp r1, key.ENTER
    je read_end
    cmp r1, key.BACKSPACE
    je read_back
    cmp r1, SPACE
    jb read_key
    cmp r1, TILDE
    ja read_key
    cmp r9, r10
    jae read_key
    store_8 [r9], r1
    add r9, r9, 1
    jmp put
read_back:
    cmp r9, r8
    je read_key
    sub r9, r9, 1
    or r1, zr, rub_out
    jmp print
read_end:
    store_8 [r9], zr
    mov r1, NEWLINE
    or r13, zr, .8
    jmp put
    sub r1, r9, r8
    pop r10
    pop r9
    pop r8
    pop r13
    jmp r13

rub_out:
    "\b \b" U8 0
