//! What machine code and its caller agree on.

use crate::Counts;
use crate::memory::Memories;
use crate::micro::Code;

/// What machine code is given. It reads the fields by their offsets.
#[repr(C)]
pub struct Frame<'a> {
    pub values: *mut u64,
    pub bytes: *mut u8,
    pub marks: *const u8,
    /// An offset from which the marks are zero, for as long as any access is.
    pub last_mark: u64,
    pub budget: u64,
    /// Where to start, and afterwards where to go on.
    pub address: u64,
    pub code: &'a Code,
    pub memories: &'a mut Memories,
}

/// How machine code returns: one of these, plus [`WAYS`] times the index of a micro-operation.
pub const ARRIVED: u64 = 0;
pub const LEFT: u64 = 1;
pub const STOPPED: u64 = 2;
pub const WAYS: u64 = 4;

/// Both counts in one word, so that an edge charges them with one subtraction.
pub fn pack(counts: Counts) -> u64 {
    counts.instructions << 32 | counts.cycles
}

/// One of these bits is set when a count of a packed budget has fallen below zero.
pub const OVERDRAWN: u64 = 1 << 63 | 1 << 31;
