//! Where a function's caller is to be found, at each of its instructions.
//!
//! Nothing is known about prologues. The function is run along each of its edges once, in a few *worlds* that
//! start with different random registers. A value that is the same distance from the first stack pointer in every
//! world is taken to be so always, and one that equals a register's first value in every world is a copy of it.
//! That holds however a description spells its effects, and for code from any compiler or from none.

mod convention;
mod explore;
mod probe;
mod world;

use std::ops::Range;

use isacc_bits::mask_u64;
use isacc_cpu::{Cpu, Decoder, MemoryId, RegisterId};

pub use convention::Convention;

/// Code to look at.
#[derive(Clone)]
pub struct Code<'a> {
    pub entry: u64,
    /// Jumps are followed within these addresses.
    pub range: Range<u64>,
    /// The range is one function, so what no jump is seen to reach belongs to its body.
    pub is_whole: bool,
    pub unit: &'a dyn Fn(u64) -> Option<u64>,
}

/// Where a function finds its return address as it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Register(RegisterId),
    /// Its offset is from the stack pointer.
    Stack(Stored),
    /// On a stack that only calls and returns use. A call adds `step` to its pointer.
    Hidden {
        stored: Stored,
        pointer: RegisterId,
        step: i64,
    },
}

/// An address in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored {
    pub memory: MemoryId,
    pub offset: i64,
    pub units: u64,
    /// The units are not in the CPU's order.
    pub is_reversed: bool,
}

impl Stored {
    pub fn read(&self, cpu: &Cpu, base: u64, unit: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        let memory = &cpu.memories[self.memory];
        let start = base.wrapping_add_signed(self.offset);
        let address = |index| (u128::from(start.wrapping_add(index) & mask_u64(memory.address)) % memory.size) as u64;
        let mut units = (0..self.units).map(|index| unit(address(index))).collect::<Option<Vec<_>>>()?;
        if self.is_reversed {
            units.reverse();
        }
        Some(cpu.join_units(self.memory, &units) as u64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Stack,
    Frame,
}

/// Where the value is that a register had as the function started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// At this offset from the first stack pointer.
    Stack(i64),
    Register(RegisterId),
    Lost,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    /// A pointer, and how far it is from the first stack pointer.
    pub base: Option<(Base, i64)>,
    /// Of the preserved registers and the return address. Those that are not listed still have their value.
    pub homes: Vec<(RegisterId, Home)>,
}

#[derive(Clone, Debug)]
pub struct Frames {
    /// The rule from each address on.
    pub rules: Vec<(u64, Rule)>,
    pub origin: Option<Origin>,
    /// What a return adds to the first stack pointer. The sum is DWARF's canonical frame address.
    pub popped: i64,
    /// How far the stack pointer and the frame pointer are from the first stack pointer once the frame is made.
    pub body: [Option<i64>; 2],
}

impl Frames {
    pub fn of(convention: &Convention, decoder: &Decoder, code: &Code) -> Frames {
        let (usual, other) = explore::explore(convention, decoder, code, convention.origin);
        // Handlers and assembly have ways of their own, which their returns give away.
        other.map_or(usual, |origin| explore::explore(convention, decoder, code, Some(origin)).0)
    }

    pub fn at(&self, address: u64) -> Option<&Rule> {
        self.rules[..self.rules.partition_point(|entry| entry.0 <= address)].last().map(|entry| &entry.1)
    }
}

/// A number that looks random, and is the same each time.
fn noise(seed: u64, key: u64) -> u64 {
    let mix = |value: u64| (value ^ value >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mix(mix(mix(seed.wrapping_add(1)) ^ key.wrapping_add(1))) >> 7 ^ mix(mix(key ^ !seed))
}
