//! What the optimizer is told about a target's speed.

/// How hard, and toward what, to optimize.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// `-O0`: only what keeps frames small.
    None,
    /// `-O1`
    Basic,
    /// `-O2`
    #[default]
    Speed,
    /// `-Os`
    Size,
}

/// The cost of operations on one word, in cycles, or in code size at [`Level::Size`].
/// Operations that the CPU lacks have the cost of their replacement. Only ratios matter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Costs {
    pub add: u32,
    /// The cost of shifting left by each constant count below the word width.
    pub shift_left: Vec<u32>,
    /// The same for an unsigned shift to the right.
    pub shift_right: Vec<u32>,
    pub multiply: u32,
    /// `None` where the upper half of a product takes a runtime call.
    pub multiply_high: Option<u32>,
    pub divide: u32,
    pub load: u32,
    /// A comparison with its conditional branch.
    pub branch: u32,
    /// What a branch costs besides when it was predicted wrongly.
    pub misprediction: u32,
    /// A call with its return.
    pub call: u32,
    /// Turning a comparison into 0 or 1; `None` where that takes a branch.
    pub condition_value: Option<u32>,
    /// Choosing between two values; `None` where that takes a branch.
    pub select: Option<u32>,
    /// `None` where the CPU cannot jump to a computed address.
    pub indirect_jump: Option<u32>,
    /// The constant offsets that loads and stores add to a base register for free.
    pub offsets: std::ops::RangeInclusive<i64>,
    /// Whether loads and stores add two registers for free.
    pub indexed_addressing: bool,
    /// How many registers can hold values.
    pub registers: u32,
}

impl Costs {
    /// A plain RISC with a multiplier, on which most things take one cycle.
    pub fn uniform(word: u32) -> Costs {
        Costs {
            add: 1,
            shift_left: vec![1; word as usize],
            shift_right: vec![1; word as usize],
            multiply: 3,
            multiply_high: Some(3),
            divide: 20,
            load: 1,
            branch: 1,
            call: 2,
            condition_value: Some(1),
            select: None,
            indirect_jump: Some(1),
            offsets: -2048..=2047,
            indexed_addressing: false,
            misprediction: 0,
            registers: 27,
        }
    }
}
