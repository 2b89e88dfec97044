//! Debugging information for any described CPU.
//!
//! [`frames`] finds out what a function does to the stack by running its instructions' effects. [`describe`] adds
//! that, with lines and variables, to an object as DWARF, and [`Info`] reads lines and variables back from a program.
//!
//! Addresses, sizes and offsets count address units, as DWARF intends. Where a unit of code is wider than eight
//! bits, each byte of a debugging section takes one unit, so that the linker needs to know nothing special.

pub mod frames;
mod read;
mod write;

pub use read::{Info, Line, Location, Place, Scope, ScopeId, ScopeKind, SourceFile, Variable};
pub use write::{Compiled, describe};

fn byte_order(cpu: &isacc_cpu::Cpu) -> gimli::RunTimeEndian {
    match cpu.endian {
        isacc_bits::Endian::Little => gimli::RunTimeEndian::Little,
        isacc_bits::Endian::Big => gimli::RunTimeEndian::Big,
    }
}
