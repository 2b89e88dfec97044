//! Accesses to memories other than that of data, such as a space of ports. Each is one instruction's.

use cranelift_entity::EntityRef;
use isacc_bits::Width;
use isacc_cpu::MemoryId;
use isacc_ir::Access;

use super::{Address, Builder, Integer};
use crate::operator::{Cell, Operator};

impl Builder<'_> {
    /// The widest access of up to `width` bits that the CPU has. A port takes a narrower one for the whole.
    fn port_cell(&mut self, operator: fn(Cell) -> Operator, width: Width, access: Access) -> Option<Cell> {
        let (cpu, memory) = (&self.target.cpu, MemoryId::new(usize::from(access.space.0) - 1));
        if !cpu.memories.is_valid(memory) || width > self.word {
            self.fail(format!("`{}` has no access of {width} bits in space {}", cpu.name, access.space.0));
            return None;
        }
        let mut cells = (1..=width).rev().map(|width| Cell::plain(memory, width));
        let found = cells.find(|&cell| self.planner.general_patterns(operator(cell)).next().is_some());
        if found.is_none() {
            let (kind, name) = (
                if matches!(operator(self.target.word_cell()), Operator::Load(_)) { "load from" } else { "store to" },
                &cpu.memories[memory].name,
            );
            self.fail(format!("`{}` has no way to {kind} the memory `{name}`", cpu.name));
        }
        found
    }

    pub(super) fn load_port(&mut self, address: &Address, width: Width, access: Access) -> Integer {
        match self.port_cell(Operator::Load, width, access) {
            Some(cell) => Integer::word(self.load_cell(cell, address, access), width),
            None => self.integer(0, width),
        }
    }

    pub(super) fn store_port(&mut self, address: &Address, value: &Integer, access: Access) {
        if let Some(cell) = self.port_cell(Operator::Store, value.width, access) {
            let bits = self.bits(value);
            self.store_cell(cell, address, bits.words[0]);
        }
    }
}
