pub const SIZE = 0x10
pub const RESULT = r1
const HIDDEN = 3
pub double: add RESULT, RESULT, RESULT
loop: jmp r13
include inner
