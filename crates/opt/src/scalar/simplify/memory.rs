//! Rules for single memory accesses: constant data, idle writes, and offsets in addresses.

use isacc_bits::{Binary, Width, wrap};
use isacc_ir::{Operation, Type, Value};

use super::Simplifier;
use crate::analysis::node::{Inspect, Node};
use crate::edit::builder::{Build, Outcome};

/// How many operations deep a constant term of an address is looked for.
const ADDRESS_DEPTH: u32 = 4;

impl Simplifier<'_> {
    pub(super) fn access(&mut self, value: Value) -> Outcome {
        self.expose_offset(value);
        // A fixed address is a device, whether or not the program says so.
        if self.bits(self.operands(value)[0]).is_some()
            && let Operation::Load(access) | Operation::Store(access) = &mut self.function.values[value].operation
        {
            access.volatile = true;
        }
        let operands = self.operands(value);
        match *self.operation(value) {
            ref operation if operation.is_volatile() => Outcome::Keep,
            Operation::Load(_) => self.constant_load(operands[0], self.function.type_of(value)).into(),
            Operation::Store(_) if self.is_undefined(operands[1]) => Outcome::Remove,
            Operation::Copy(_) if operands[0] == operands[1] => Outcome::Remove,
            Operation::Copy(_) | Operation::Fill(_) if self.bits(operands[2]) == Some(0) => Outcome::Remove,
            Operation::Copy(access) if let Some(size) = self.bits(operands[2]) => {
                let layout = self.context.layout;
                if !size.is_power_of_two() || size > access.alignment.min(layout.word / layout.unit).into() {
                    return Outcome::Keep;
                }
                let (destination, source) = (operands[0], operands[1]);
                let loaded = self.add_other(Operation::Load(access), &[source], Type::Int(size as Width * layout.unit));
                self.add_other(Operation::Store(access), &[destination, loaded], Type::Void);
                Outcome::Remove
            }
            _ => Outcome::Keep,
        }
    }

    fn constant_load(&mut self, address: Value, result: Type) -> Option<Value> {
        let layout = self.context.layout;
        let (base, offset) = self.base_and_offset(address);
        let data = self.context.constant_data(self.as_symbol(base)?)?;
        let (start, size) = (u64::try_from(offset).ok()?, layout.size_of(result));
        if start + size > data.size {
            return None;
        }
        let first = data.addresses.partition_point(|at| at.offset + layout.size_of(Type::Int(at.width)) <= start);
        if let Some(stored) = data.addresses.get(first).filter(|stored| stored.offset < start + size) {
            let natural = layout.address_type(self.context.module.symbols[stored.symbol].is_code);
            return (stored.offset == start && result == Type::Int(stored.width) && result == natural).then(|| {
                let symbol = self.function.floating(Operation::Symbol(stored.symbol), result);
                self.apply(Binary::Add, symbol, wrap(stored.addend.into(), stored.width))
            });
        }
        let unit = |position: usize| data.units.get(start as usize + position).copied().unwrap_or(0);
        Some(self.function.constant(result, layout.join((0..size as usize).map(unit))))
    }

    /// Moves constant terms to the outside of an address, where they are free. Unlike other
    /// rules this also takes apart inner sums that have other uses.
    fn expose_offset(&mut self, access: Value) {
        let address = self.operands(access)[0];
        let (base, outer) = self.as_sum(address);
        if self.uses[address] > self.uses_as_address[address] {
            return;
        }
        let inner = self.constant_term(base, ADDRESS_DEPTH);
        if inner != 0 && self.is_offset(inner.wrapping_add(outer), address) {
            let rest = self.without_constant_term(base, ADDRESS_DEPTH);
            self.function.values[access].operands[0] = self.apply(Binary::Add, rest, inner.wrapping_add(outer));
            self.changed = true;
        }
    }

    fn constant_term(&self, value: Value, depth: u32) -> u128 {
        let term = match self.node(value) {
            Node::Constant(bits) if depth < ADDRESS_DEPTH => Some(bits),
            _ if depth == 0 => None,
            Node::Binary(Binary::Add, left, right) => Binary::Add.apply(
                self.constant_term(left, depth - 1),
                self.constant_term(right, depth - 1),
                self.width(value),
            ),
            Node::Binary(binary @ (Binary::ShiftLeft | Binary::Multiply), left, right) => self
                .bits(right)
                .and_then(|bits| binary.apply(self.constant_term(left, depth - 1), bits, self.width(value))),
            _ => None,
        };
        term.unwrap_or(0)
    }

    fn without_constant_term(&mut self, value: Value, depth: u32) -> Value {
        match self.node(value) {
            _ if self.constant_term(value, depth) == 0 => value,
            Node::Binary(binary, left, right) => {
                let left = self.without_constant_term(left, depth - 1);
                let right = if binary == Binary::Add { self.without_constant_term(right, depth - 1) } else { right };
                self.binary(binary, left, right)
            }
            _ => self.constant(self.width(value), 0),
        }
    }
}
