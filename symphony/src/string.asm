; Strings: ASCII bytes that end with a zero, passed by address. A buffer's capacity counts the zero.

include status

const UPPER_A = 65
const LOWER_A = 97
const CASE_BIT = 32

; Measures a string.
; in:  r1 = the string
; out: r1 = the number of characters before the zero
pub length:
    add r2, r1, 1
length_next:
    load_8 r3, [r1]
    add r1, r1, 1
    cmp r3, 0
    jne length_next
    sub r1, r1, r2
    jmp r13

; Adds a string to the end of the one in a buffer.
; in:    r1 = the buffer, r2 = its capacity, r3 = the string to add, from elsewhere
; out:   r1 = the length of the string now in the buffer
; fails: NO_ROOM; the buffer then holds as much as fits, and its zero
pub append:
    mov r4, r1
append_seek:
    load_8 r5, [r4]
    cmp r5, 0
    je write
    add r4, r4, 1
    jmp append_seek

; Copies a string into a buffer.
; in:    r1 = the buffer, r2 = its capacity, r3 = the string, from elsewhere
; out:   r1 = the length of the string now in the buffer
; fails: NO_ROOM; the buffer then holds as much as fits, and its zero unless the capacity is 0
pub copy:
    mov r4, r1
write:                          ; r4 = where the next character goes
    add r2, r1, r2
    cmp r4, r2
    jae no_room
write_next:
    load_8 r5, [r3]
    store_8 [r4], r5
    cmp r5, 0
    je written
    add r3, r3, 1
    add r4, r4, 1
    cmp r4, r2
    jne write_next
    sub r4, r4, 1               ; the last character makes way for the zero
    store_8 [r4], zr
no_room:
    sub r1, r4, r1
    mov flags, status.NO_ROOM
    jmp r13
written:
    sub r1, r4, r1
    mov flags, status.OK
    jmp r13

; Orders two strings by their character codes.
; in:  r1, r2 = the strings
; out: r1 = the first byte of r1 that differs, less that of r2; 0 if they are equal
pub compare:
    load_8 r3, [r1]
    load_8 r4, [r2]
    add r1, r1, 1
    add r2, r2, 1
    cmp r3, 0
    je compared
    cmp r3, r4
    je compare
compared:
    sub r1, r3, r4
    jmp r13

; Finds the first occurrence of a character.
; in:    r1 = the string, r2 = the character, 1 to 255
; out:   r1 = its address
; fails: NOT_FOUND; r1 is then the address of the string's zero
pub find_character:
    load_8 r3, [r1]
    cmp r3, 0
    je missing
    cmp r3, r2
    je found
    add r1, r1, 1
    jmp find_character

; Finds the first occurrence of one string in another. An empty string is found at once.
; in:    r1 = the string to search, r2 = the string to look for
; out:   r1 = the address at which it starts
; fails: NOT_FOUND; r1 is then the address of the searched string's zero
pub find:
    mov r3, r1
    mov r4, r2
find_match:
    load_8 r6, [r4]
    cmp r6, 0
    je found
    load_8 r5, [r3]
    add r3, r3, 1
    add r4, r4, 1
    cmp r5, r6
    je find_match
    load_8 r5, [r1]
    cmp r5, 0
    je missing
    add r1, r1, 1
    jmp find
found:
    mov flags, status.OK
    jmp r13
missing:
    mov flags, status.NOT_FOUND
    jmp r13

; Turns a to z into A to Z, in place.
; in:  r1 = the string
pub to_upper:
    mov r2, LOWER_A
    jmp change_case

; Turns A to Z into a to z, in place.
; in:  r1 = the string
pub to_lower:
    mov r2, UPPER_A
change_case:
    load_8 r3, [r1]
    sub r4, r3, r2              ; codes below the first letter wrap round, so one test covers both ends
    cmp r4, 26
    jae case_next
    xor r3, r3, CASE_BIT
    store_8 [r1], r3
case_next:
    add r1, r1, 1
    cmp r3, 0
    jne change_case
    jmp r13
