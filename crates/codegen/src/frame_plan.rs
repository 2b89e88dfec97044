//! What is assumed of a frame before its function is compiled, and what lowering finds.
//!
//! Instructions are selected for actual offsets, since on many CPUs the offset decides which can
//! be used. Those beyond the spills come from a [`FramePlan`], which is a guess. When allocation
//! proves it wrong, the function is compiled again with a better one.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FramePlan {
    pub outgoing: u64,
    pub large_start: u64,
    pub size: u64,
    /// The stack pointer moves, so the frame is reached through a frame pointer.
    pub is_dynamic: bool,
    pub forbids_tail_calls: bool,
    /// The prologue must come first, as the code before it would lack registers.
    pub forbids_shrinking: bool,
    /// The registers for far jumps also hold values that stay within a block.
    pub lends_scratch: bool,
    /// How many registers are kept free for jumps that must go through one.
    pub scratch: usize,
}

/// What lowering put in the frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameUse {
    pub outgoing: u64,
    pub small_end: u64,
    pub large_size: u64,
    pub unnamed: u64,
    /// Something depends on the plan's `size`.
    pub reads_arguments: bool,
}
