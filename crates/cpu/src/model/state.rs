//! Memories and registers.

use cranelift_entity::entity_impl;
use isacc_bits::Width;
use isacc_source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryId(u32);
entity_impl!(MemoryId, "memory");

#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    /// Bits at each address, up to 64.
    pub unit: Width,
    /// Bits in an address, up to 64.
    pub address: Width,
    /// Addresses wrap at this many units; at most 2 to the power of `address`.
    pub size: u128,
    /// An access at an address that its size does not divide is a fault.
    pub aligned: bool,
    pub span: Span,
}

impl Memory {
    /// The bytes that one unit takes in objects and binary images, where it lies in the CPU's order.
    pub fn bytes_per_unit(&self) -> usize {
        self.unit.div_ceil(8) as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegisterId(u32);
entity_impl!(RegisterId, "register");

#[derive(Clone, Debug)]
pub struct Register {
    /// The name that is printed.
    pub name: String,
    /// Up to 64.
    pub width: Width,
    pub role: Role,
    pub reset: u128,
    /// A plain register that becomes zero whenever this one is written. Compiled code takes no notice of it.
    pub clears: Option<RegisterId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Reads give this and writes are dropped.
    Constant(u128),
    /// A read gives `pc`, or `next`, plus the offset. A write jumps.
    Counter {
        from_next: bool,
        offset: i64,
    },
    /// A cell of data memory at this address. No effect or operand names it.
    InMemory(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegisterFileId(u32);
entity_impl!(RegisterFileId, "file");

/// The registers that an operand can name. All have one width. A file that names parts of
/// registers lists the whole ones: effects hold the slicing.
#[derive(Clone, Debug)]
pub struct RegisterFile {
    pub name: String,
    /// Bits in a register's number.
    pub bits: Width,
    /// In order of number.
    pub members: Vec<Member>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub register: RegisterId,
    pub number: u32,
    /// The first is printed.
    pub names: Vec<String>,
    /// Whether an instruction that names it must have its optional word, or must not.
    pub prefixed: Option<bool>,
}

impl RegisterFile {
    pub fn numbered(&self, number: u32) -> Option<&Member> {
        let search = || self.members.binary_search_by_key(&number, |member| member.number).ok();
        // Most files are numbered from zero without gaps.
        let direct = self.members.get(number as usize).filter(|member| member.number == number);
        direct.or_else(|| Some(&self.members[search()?]))
    }

    pub fn number_of(&self, register: RegisterId) -> Option<u32> {
        self.members.iter().find(|member| member.register == register).map(|member| member.number)
    }
}
