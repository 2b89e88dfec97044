//! How far a program has run.

use std::ops::AddAssign;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: u64,
    pub cycles: u64,
}

impl Counts {
    pub const UNLIMITED: Counts = Counts { instructions: u64::MAX, cycles: u64::MAX };

    /// A limit on instructions alone.
    pub fn instructions(instructions: u64) -> Counts {
        Counts { instructions, ..Counts::UNLIMITED }
    }

    pub(crate) fn checked_sub(self, other: Counts) -> Option<Counts> {
        let instructions = self.instructions.checked_sub(other.instructions)?;
        Some(Counts { instructions, cycles: self.cycles.checked_sub(other.cycles)? })
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.instructions = self.instructions.saturating_add(other.instructions);
        self.cycles = self.cycles.saturating_add(other.cycles);
    }
}
