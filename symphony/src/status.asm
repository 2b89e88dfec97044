; What a routine that can fail leaves in `flags`. Errors are odd, and bit 0 is the bit that
; `je` tests, so straight after the call `je` jumps on failure and `jne` on success.

pub const OK = 0
pub const INVALID = 1           ; an argument makes no sense
pub const OVERFLOW = 3          ; the result does not fit a register
pub const NOT_FOUND = 5
pub const NO_ROOM = 7           ; a buffer or the heap is full
