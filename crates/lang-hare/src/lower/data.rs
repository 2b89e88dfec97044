//! Constants as address units, with addresses for the linker.

use std::rc::Rc;

use isacc_bits::wrap;
use isacc_ir::{self as ir, Data, DataAddress, SymbolId};
use isacc_source::{Diagnostic, Span};

use super::Output;
use crate::constant::bounds;
use crate::operation::float_bits;
use crate::tree::{Form, Node, Tree};
use crate::types::{Length, Type};

/// All that tells two read-only images apart: size, alignment, units and addresses.
pub type ImageKey = (u64, u64, Vec<u32>, Vec<(u64, SymbolId, i64)>);

/// How far into a constant, in units, there may be anything but zeros; and the same for all of them together.
const LARGEST_IMAGE: u64 = 1 << 26;
const MOST_INITIALIZED: usize = 1 << 27;

impl Output<'_> {
    pub(super) fn image(&mut self, tree: &Tree, value: &Node) -> Data {
        let mut data = Data { size: tree.types.units(value.of), ..Data::default() };
        if self.initialized > MOST_INITIALIZED {
            return data;
        }
        let written = self.write(tree, &mut data, 0, value);
        self.initialized += data.units.len();
        if written.is_none() {
            let message = format!("a constant that is not all zeros may take at most {LARGEST_IMAGE} address units");
            self.errors.push(Diagnostic::error(value.span, message));
        } else if self.initialized > MOST_INITIALIZED {
            let message = format!("the initialized data of a program may take at most {MOST_INITIALIZED} units");
            self.errors.push(Diagnostic::error(value.span, message));
        }
        data.addresses.sort_by_key(|address| address.offset);
        data
    }

    /// Memory that holds a constant at first, and that the program may change.
    pub(super) fn anonymous(&mut self, tree: &Tree, value: &Node) -> SymbolId {
        let data = ir::Definition::Data(self.image(tree, value));
        self.hidden_symbol("value", data, tree.types.alignment(value.of), value.span)
    }

    /// Memory that holds a constant, to be read only.
    pub(super) fn shared(&mut self, tree: &Tree, value: &Node) -> SymbolId {
        let (data, alignment) = (Data { read_only: true, ..self.image(tree, value) }, tree.types.alignment(value.of));
        let addresses = data.addresses.iter().map(|address| (address.offset, address.symbol, address.addend)).collect();
        let key = (data.size, alignment, data.units.clone(), addresses);
        if let Some(&symbol) = self.images.get(&key) {
            return symbol;
        }
        let symbol = self.hidden_symbol("constant", ir::Definition::Data(data), alignment, value.span);
        *self.images.entry(key).or_insert(symbol)
    }

    /// The bytes of a string, one to a unit. They can be written to, which programs count on.
    pub(super) fn text(&mut self, text: &Rc<str>, span: Span) -> SymbolId {
        if let Some(&(_, symbol)) = self.texts.get(&text.as_ptr()) {
            return symbol;
        }
        let data = Data { size: text.len() as u64, units: text.bytes().map(u32::from).collect(), ..Data::default() };
        let symbol = self.hidden_symbol("text", ir::Definition::Data(data), 1, span);
        self.texts.insert(text.as_ptr(), (text.clone(), symbol));
        symbol
    }

    /// `None` if it reaches too far.
    fn write(&mut self, tree: &Tree, data: &mut Data, at: u64, value: &Node) -> Option<()> {
        let (types, scalar) = (&tree.types, tree.types.lowered(value.of));
        let mut view = |symbol, addend, length: u64, capacity: u64| {
            data.addresses.push(DataAddress { offset: at, width: types.target.pointer, symbol, addend });
            for (field, number) in [(1, length), (2, capacity)] {
                write_bits(tree, data, at + field * types.units(Type::SIZE), Type::SIZE, number.into());
            }
        };
        match &value.form {
            _ if value.is_zero() => {}
            _ if at > LARGEST_IMAGE => return None,
            &Form::Integer(number) => write_bits(tree, data, at, value.of, wrap(number, scalar.width())),
            &Form::Float(number) => write_bits(tree, data, at, value.of, float_bits(number, scalar.width())),
            Form::Text(text) => view(self.text(text, value.span), 0, text.len() as u64, text.len() as u64),
            Form::Slice { object, low, high } => {
                let ((symbol, addend), (low, high)) = (self.static_place(tree, object), bounds(low, high));
                let end = if let Some(Length::Known(count)) = types.length(object.of) { count } else { high };
                view(symbol, addend + (low * types.units(types.element(object.of)?)) as i64, high - low, end - low);
            }
            Form::Address(place) => {
                let (symbol, addend) = self.static_place(tree, place);
                data.addresses.push(DataAddress { offset: at, width: scalar.width(), symbol, addend });
            }
            Form::Array(items) => {
                let (stride, last) = (types.units(types.element(value.of)?), items.last()?);
                let count = types.units(value.of).checked_div(stride).unwrap_or(0);
                let repeats = std::iter::repeat(last).take_while(|last| !last.is_zero());
                (0..count)
                    .zip(items.iter().chain(repeats))
                    .try_for_each(|(index, item)| self.write(tree, data, at + index * stride, item))?;
            }
            Form::Record { parts, .. } => {
                let first_address = data.addresses.len();
                for (offset, part) in parts {
                    self.erase(tree, data, first_address, at + offset, part);
                    self.write(tree, data, at + offset, part)?;
                }
            }
            Form::Wrap(member) => {
                write_bits(tree, data, at, Type::U32, types.tag(member.of).into());
                self.write(tree, data, at + types.payload_offset(member.of), member)?;
            }
            _ => unreachable!("a constant is in normal form"),
        }
        Some(())
    }

    /// Makes way for a field, which in a union may lie on those given before it.
    fn erase(&mut self, tree: &Tree, data: &mut Data, first_address: usize, start: u64, field: &Node) {
        let end = start + tree.types.units(field.of);
        let [first, last] = [start, end].map(|at| at.min(data.units.len() as u64) as usize);
        data.units[first..last].fill(0);
        let end_of = |address: &DataAddress| address.offset + tree.types.target.size_of(ir::Type::Int(address.width));
        let overlaps = |address: &mut DataAddress| address.offset.max(start) < end_of(address).min(end);
        for address in data.addresses.extract_if(first_address.., overlaps) {
            if address.offset < start || end < end_of(&address) {
                self.errors.push(Diagnostic::error(field.span, "a constant cannot overwrite part of an address"));
            }
        }
    }

    fn static_place(&mut self, tree: &Tree, place: &Node) -> (SymbolId, i64) {
        let (whole, offset) = match &place.form {
            &Form::Global(global) => {
                let (symbol, offset) = self.location(tree, global);
                return (symbol, offset as i64);
            }
            Form::Part(whole, offset) => (whole, *offset),
            Form::Element(array, index) => {
                (array, (index.as_integer().unwrap_or(0) as u64).wrapping_mul(tree.types.units(place.of)))
            }
            _ => return (self.anonymous(tree, place), 0),
        };
        let (symbol, addend) = self.static_place(tree, whole);
        (symbol, addend.wrapping_add(offset as i64))
    }
}

fn write_bits(tree: &Tree, data: &mut Data, at: u64, of: Type, bits: u128) {
    let (target, start, size) = (&tree.types.target, at as usize, tree.types.units(of) as usize);
    data.units.resize(data.units.len().max(start + size), 0);
    target.store(&mut data.units[start..start + size], bits);
}
