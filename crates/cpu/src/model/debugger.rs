//! What other debuggers need to know about the registers.

use isacc_bits::Width;

use crate::{Cpu, RegisterId};

#[derive(Clone, Debug, Default)]
pub struct Debugger {
    /// DWARF's numbers. A later entry for a register wins.
    pub numbers: Vec<(Shown, u16)>,
    pub gdb: Option<Gdb>,
}

#[derive(Clone, Debug)]
pub struct Gdb {
    pub architecture: String,
    /// GDB's registers in its order, each in pieces from the most significant.
    pub words: Vec<Vec<Shown>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    Register(RegisterId),
    Pc,
    Zeros(Width),
}

impl Cpu {
    /// The program counter is shown as a whole number of words.
    pub fn width_of(&self, shown: Shown) -> Width {
        match shown {
            Shown::Register(register) => self.registers[register].width,
            Shown::Pc => self.code_memory().address.next_multiple_of(self.word),
            Shown::Zeros(width) => width,
        }
    }

    /// Where the description gives no numbers, registers count from 0 as they are declared.
    pub fn dwarf_number(&self, shown: Shown) -> Option<u16> {
        match (&self.debugger.numbers[..], shown) {
            ([], Shown::Register(register)) => register.as_u32().try_into().ok(),
            (numbers, _) => numbers.iter().rev().find(|entry| entry.0 == shown).map(|entry| entry.1),
        }
    }
}
