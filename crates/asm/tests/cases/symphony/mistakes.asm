include parts/library
jmp library.loop
mov r1, -1
mov r1, 1 + 2
mov r1, 'a'
mov r1, LATE
const LATE = 1
const LATE = 2
const ADDRESS = somewhere
U32 label
U8 1, 2
include mistakes
include parts/absent
pub nop
