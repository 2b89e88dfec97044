//! ELF files, relocatable and executable.
//!
//! Addresses, offsets within sections, symbol sizes and alignments count address units, as they do in the
//! model. Only the sizes of sections and segments count bytes, because they describe the file. A section's
//! flags say which memory it is in. Whatever else ELF has no number for is in the [`notes`] section.

mod attributes;
mod container;
mod notes;
mod numbering;
mod read;
mod write_object;
mod write_program;

use isacc_bits::{Endian, Width};
use isacc_cpu::Cpu;
use object::Endianness;

pub use numbering::relocation_names;
pub(crate) use read::defined_names;
pub use read::{inspect, read, read_object, read_program, section_offsets};
pub use write_object::write_object;
pub use write_program::{header_size, write_program};

use crate::{Object, Program};

#[derive(Clone, Debug)]
pub enum File {
    Object(Object),
    Program(Program),
}

pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::elf::ELFMAG)
}

/// Whether this CPU's files are of the 64-bit class.
pub fn is_wide(cpu: &Cpu) -> bool {
    width(cpu) > 32
}

fn width(cpu: &Cpu) -> Width {
    cpu.word.max(cpu.code_memory().address).max(cpu.data_memory().address)
}

fn endianness(cpu: &Cpu) -> Endianness {
    match cpu.endian {
        Endian::Little => Endianness::Little,
        Endian::Big => Endianness::Big,
    }
}
