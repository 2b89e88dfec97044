//! What a caller tells the back end.

use std::ops::Range;

use isacc_cpu::{Board, Cpu, MemoryId};
use isacc_ir::{Definition, Level, Module};
use isacc_source::Diagnostics;

#[derive(Clone, Debug)]
pub struct Options {
    pub level: Level,
    pub extents: Extents,
    /// Gives each function a section of its own, so that the linker can drop it.
    pub function_sections: bool,
    pub data_sections: bool,
    /// In each function that makes calls and has a frame of fixed size, the ABI's frame register points at its
    /// own earlier value, which the return address follows.
    pub frame_chain: bool,
}

/// The addresses within which functions and defined data will lie. Code is correct wherever
/// they end up, but the link fails if an address outside these is out of reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extents {
    pub code: Range<u64>,
    pub data: Range<u64>,
    /// Only jumps and calls count on `code`. A function's address as a value may be any, so that the object
    /// needs no relocation that another toolchain lacks.
    pub is_separate: bool,
}

impl Extents {
    /// The reach that a direct call needs for a separate object to use it.
    const SEPARATE_CODE: u64 = 1 << 20;

    /// For a separate object: data anywhere, and code anywhere in a program of up to a million units.
    pub fn anywhere(cpu: &Cpu) -> Extents {
        let size = |memory: MemoryId| cpu.memories[memory].size.min(u64::MAX.into()) as u64;
        Extents { code: 0..size(cpu.code).min(Self::SEPARATE_CODE - 16), data: 0..size(cpu.data), is_separate: true }
    }

    pub(crate) fn are_anywhere(&self, cpu: &Cpu) -> bool {
        *self == Extents::anywhere(cpu)
    }

    /// A guess for a whole program on a board.
    pub fn estimate(cpu: &Cpu, board: &Board, module: &Module) -> Extents {
        let instruction = u64::from(cpu.word.max(16).div_ceil(cpu.code_memory().unit));
        let (mut code, mut data) = (64 * instruction, 64);
        for symbol in module.symbols.values() {
            match &symbol.definition {
                Definition::Function(function) => {
                    let count: usize = function.blocks.values().map(|block| block.instructions.len() + 1).sum();
                    code += 2 * instruction * (count as u64 + 16);
                }
                Definition::Data(contents) => data = (contents.size + symbol.alignment).saturating_add(data),
                _ => {}
            }
        }
        // Guessing high spares a small program a second attempt, but would cost a large one its short jumps.
        code = code.min(code / 2 + (1 << 12));
        let within = |memory: MemoryId, size: u64| {
            let ranges = || board.regions.iter().map(|region| region.range).filter(move |range| range.memory == memory);
            let start = ranges().map(|range| range.start).min().unwrap_or(0);
            let last = ranges().map(|range| range.start.saturating_add(size.min(range.size))).max();
            start..last.unwrap_or(size)
        };
        if cpu.code == cpu.data {
            (code, data) = (code, code.saturating_add(data));
        }
        Extents { code: within(cpu.code, code), data: within(cpu.data, data), is_separate: false }
    }
}

/// Supplies the helpers that generated code turns out to call.
pub trait Library {
    /// Defines the named functions, and whatever they need, in `module`, optimized. Existing
    /// symbols keep their identity. A name that the library lacks is left to the linker.
    fn supply(&mut self, module: &mut Module, names: &[String], diagnostics: &mut Diagnostics);
}

/// Leaves every helper to the linker.
impl Library for () {
    fn supply(&mut self, _: &mut Module, _: &[String], _: &mut Diagnostics) {}
}
