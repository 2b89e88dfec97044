//! The facts about one CPU that every stage works from: its registers, its ABI and the patterns that were derived.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use isacc_bits::{Resize, WIDEST, Width};
use isacc_cpu::{Abi, Cpu, Variadic};
use isacc_ir::{Attributes, DataLayout};

use crate::derive::{Derived, Linkage, Lists};
use crate::operator::Cell;
use crate::pattern::{Pattern, PatternId};
use crate::registers::{Physical, RegisterSet, Registers};

pub struct Target {
    pub cpu: Arc<Cpu>,
    pub layout: DataLayout,
    pub abi: Abi,
    pub registers: Registers,
    pub patterns: PrimaryMap<PatternId, Pattern>,
    pub linkage: Option<Linkage>,
    pub first_return_slot: Option<u64>,
    pub lists: Option<Lists>,
    pub tolerates_misalignment: bool,
    pub code_alignment: u64,
    /// Values pass through an accumulator, or addresses through fixed registers, which often hold them already.
    pub repeats_moves: bool,
    /// How operations on half a word extend their results, if there are any.
    pub half: Option<Resize>,
}

impl Target {
    pub fn new(cpu: &Arc<Cpu>, registers: Registers, abi: Abi, derived: Derived) -> Target {
        let patterns: PrimaryMap<PatternId, Pattern> = derived.patterns.into_iter().collect();
        Target {
            cpu: cpu.clone(),
            layout: layout(cpu, &abi),
            abi,
            registers,
            half: derived.half,
            patterns,
            linkage: derived.linkage,
            first_return_slot: derived.first_return_slot,
            tolerates_misalignment: derived.tolerates_misalignment,
            code_alignment: derived.code_alignment,
            repeats_moves: derived.repeats_moves,
            lists: derived.lists,
        }
    }

    pub fn pushed_by_call(&self) -> u64 {
        if let Some(Linkage::Stack(size)) = self.linkage { size } else { 0 }
    }

    /// The link register, if calls use it.
    pub fn link(&self) -> RegisterSet {
        if let Some(Linkage::Register(link)) = self.linkage { link.into() } else { RegisterSet::EMPTY }
    }

    /// The registers that a function must give back as it found them.
    pub fn kept_by(&self, attributes: &Attributes) -> RegisterSet {
        self.link() | if attributes.interrupt { self.registers.usable() } else { self.registers.preserved }
    }

    pub fn register_named(&self, name: &str) -> Option<Physical> {
        let bare = name.trim_start_matches('%');
        self.registers.number(self.cpu.register(bare).or_else(|| self.cpu.register(&format!("%{bare}")))?)
    }

    pub fn name_of(&self, register: Physical) -> &str {
        &self.cpu.registers[self.registers.id(register)].name
    }

    /// The address units in a word.
    pub fn word_size(&self) -> u64 {
        (self.layout.word / self.layout.unit).into()
    }

    pub fn word_alignment(&self) -> u64 {
        1 << self.word_size().trailing_zeros()
    }

    pub fn stack_alignment(&self) -> u64 {
        self.abi.stack.alignment.max(self.word_alignment())
    }

    pub fn words(&self, width: Width) -> usize {
        width.div_ceil(self.layout.word) as usize
    }

    /// The width of the runtime's `ti` helpers.
    pub fn widest_helper(&self) -> Width {
        WIDEST - WIDEST % self.layout.word
    }

    pub fn word_cell(&self) -> Cell {
        Cell::plain(self.cpu.data, self.layout.word)
    }

    pub fn float_cell(&self, width: Width) -> Cell {
        Cell { float: true, ..Cell::plain(self.cpu.data, width) }
    }

    /// Whether floats of a width are kept in registers of their own.
    pub fn has_floats(&self, width: Width) -> bool {
        width <= self.registers.float_width
    }

    /// The address units in a register for floats.
    pub fn float_size(&self) -> u64 {
        self.registers.float_width.div_ceil(self.layout.unit).into()
    }
}

fn layout(cpu: &Cpu, abi: &Abi) -> DataLayout {
    let (types, unit) = (&abi.types, cpu.data_memory().unit);
    DataLayout {
        unit,
        word: cpu.word,
        endian: cpu.endian,
        char_is_signed: types.char_is_signed,
        short: types.short,
        int: types.int,
        long: types.long,
        long_long: types.long_long,
        double: types.double,
        pointer: types.pointer,
        code_pointer: types.code_pointer,
        wchar: types.wchar,
        wchar_is_signed: types.wchar_is_signed,
        largest_alignment: types.largest_alignment,
        va_list_size: u64::from(types.pointer.div_ceil(unit))
            * match abi.variadic {
                Variadic::Stack | Variadic::Registers => 1,
                Variadic::Offsets => 3,
                Variadic::Tops => 4,
            },
    }
}
