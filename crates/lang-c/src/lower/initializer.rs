//! The initializers of automatic objects: stores, after a fill with zeros or a copy of constant data.

use isacc_bits::Binary;
use isacc_ir::{self as ir, Operation};

use super::builder::Builder;
use super::place::{Place, alignment_at};
use crate::tree::{Definition, EntityId, Form, Item};
use crate::types::{Qualifiers, Type};

/// An initializer with more constants than this is copied from read-only data.
const MOST_STORED_CONSTANTS: usize = 8;
/// It is not copied if it has more units than this for each constant, because most of the data would be zeros.
const MOST_UNITS_PER_CONSTANT: u64 = 32;

impl Builder<'_, '_> {
    fn part(&mut self, whole: Place, offset: u64, of: Type) -> Place {
        let qualifiers = if whole.of.is(Qualifiers::VOLATILE) { Qualifiers::VOLATILE } else { Qualifiers::NONE };
        Place::new(
            self.apply(Binary::Add, whole.address, offset.into()),
            of.plain().qualified(qualifiers),
            alignment_at(whole.alignment, offset),
        )
    }

    fn clear(&mut self, whole: Place, offset: u64, size: u64) {
        if size > 0 {
            let part = self.part(whole, offset, Type::CHAR);
            let operands = [part.address, self.function.constant(self.types.lowered(Type::CHAR), 0), self.size(size)];
            self.perform(Operation::Fill(part.access()), &operands);
        }
    }

    /// Runs the initializer of an automatic object.
    pub fn initialize(&mut self, id: EntityId) -> Place {
        let (whole, entity) = (self.variable(id), &self.tree[id]);
        let Definition::Initialized(initializer) = &entity.definition else { return whole };
        let (items, size) = (&initializer.items, self.types.size(entity.of).unwrap_or(0));
        let is_constant = |item: &Item| match item.value.map(|value| self.tree[value].form) {
            None | Some(Form::Constant(_) | Form::String(_)) => true,
            Some(Form::Address(_)) => item.value.and_then(|value| self.unit.constant(value)).is_some(),
            _ => false,
        };
        let is_zero = |item: &Item| item.value.is_none_or(|value| self.tree.as_constant(value) == Some(0));
        let (constants, mut others): (Vec<&Item>, Vec<&Item>) = if items.len() > MOST_STORED_CONSTANTS {
            items.iter().partition(|item| is_constant(item))
        } else {
            Default::default()
        };
        let significant = constants.iter().filter(|item| !is_zero(item)).count();
        let is_dense =
            significant > MOST_STORED_CONSTANTS && initializer.extent / (significant as u64) <= MOST_UNITS_PER_CONSTANT;
        if is_dense && (!initializer.overlaps || others.is_empty()) {
            let image = self.unit.image(constants.into_iter());
            let copied = image.size;
            let symbol = self.unit.hidden_symbol("initial", ir::Definition::Data(image), whole.alignment, entity.span);
            let source = self.function.floating(Operation::Symbol(symbol), self.pointer_type());
            self.copy_units(whole, Place::new(source, Type::CHAR, whole.alignment), copied);
            self.clear(whole, copied, size - copied);
        } else {
            let is_covered = !initializer.overlaps
                && items.iter().filter(|item| item.bits.is_none()).map(|item| item.size).sum::<u64>() == size;
            self.clear(whole, 0, if is_covered { 0 } else { size });
            others = items.iter().filter(|item| is_covered || initializer.overlaps || !is_zero(item)).collect();
        }
        for item in others {
            self.initialize_part(whole, item, !entity.usage.addressed);
        }
        whole
    }

    fn initialize_part(&mut self, whole: Place, item: &Item, is_private: bool) {
        let Some(value) = item.value else { return self.clear(whole, item.offset, item.size) };
        let of = self.tree[value].of;
        let scalar = self.types.is_scalar(of).then(|| self.value(value));
        let part = Place { bits: item.bits, ..self.part(whole, item.offset, of) };
        if let Some(scalar) = scalar {
            self.store(part, scalar);
        } else if is_private && self.types.record(of).is_some() && part.alignment >= self.types.alignment(of) {
            self.evaluate_into(part, value);
        } else {
            let source = self.place(value);
            self.copy_units(part, source, item.size);
        }
    }
}
