//! Values as addresses: a base, and the constant offsets that were added to it.

use isacc_bits::{Binary, signed};
use isacc_ir::{Definition, Operation as Source, SymbolId, Value};

use super::Lowering;
use crate::graph::{Address, Base};
use crate::plan::Region;

impl Lowering<'_> {
    /// The value and the constant that were added to make this one.
    pub(super) fn offset_from(&self, value: Value) -> Option<(Value, i64)> {
        let instruction = &self.function.values[value];
        let &[base, offset] = &instruction.operands[..] else { return None };
        let offset = signed(self.function.as_constant(offset)?, self.width(value)) as i64;
        (instruction.operation == Source::Binary(Binary::Add)).then_some((base, offset))
    }

    pub(super) fn is_address(&self, value: Value) -> bool {
        matches!(self.function.values[value].operation, Source::Symbol(_) | Source::Slot(_))
    }

    pub(super) fn address(&mut self, mut value: Value) -> Address {
        let mut offset = 0i64;
        // Looking past a loop's step would keep the old pointer alive beside the new one. Selection does it where that is harmless.
        while let Some((base, more)) =
            self.offset_from(value).filter(|&(base, _)| !self.uses[value].by_phi || self.is_address(base))
        {
            (value, offset) = (base, offset.wrapping_add(more));
        }
        let known = match self.function.values[value].operation {
            Source::Symbol(symbol) => Some(self.symbol(symbol)),
            Source::Slot(slot) => self.slots[slot].clone(),
            Source::Parameter(index) => self.aggregates.get(&index).cloned(),
            _ => None,
        };
        known.unwrap_or_else(|| Address::at(self.value(value))).plus(offset as u64)
    }

    fn symbol(&self, id: SymbolId) -> Address {
        /// How far past an undefined symbol a reference may point.
        const UNKNOWN_SIZE: u64 = 1 << 11;
        let symbol = &self.subject.module.symbols[id];
        let is_certain = symbol.linkage != isacc_ir::Linkage::Weak;
        let (region, alignment, size) = match &symbol.definition {
            _ if symbol.thread_local && !self.builder.target.abi.addresses.thread.is_empty() => (Region::Thread, 1, 0),
            Definition::Declared if self.builder.reaches.is_position_independent() => (Region::Anywhere, 1, 0),
            _ if symbol.linkage == isacc_ir::Linkage::InlineOnly && self.builder.reaches.is_position_independent() => {
                (Region::Anywhere, 1, 0)
            }
            _ if symbol.is_code => (Region::Code, self.builder.target.code_alignment, 0),
            // A section of the user's own may be anywhere on the board.
            Definition::Data(data) if is_certain && symbol.section.is_none() => {
                (Region::Data, symbol.alignment, data.size)
            }
            _ => (Region::Anywhere, 1, UNKNOWN_SIZE),
        };
        Address { base: Base::Symbol { name: symbol.name.as_str().into(), region, alignment, size }, offset: 0 }
    }
}
