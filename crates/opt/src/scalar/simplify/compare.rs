//! Rules for comparisons and selections.

use isacc_bits::Comparison::{self, *};
use isacc_bits::{Binary, Resize, Unary, mask, sign_bit, signed};
use isacc_ir::{Definition, Linkage, Operation, Type, Value};

use super::Simplifier;
use crate::analysis::node::{Inspect, Node};
use crate::edit::builder::Build;

impl Simplifier<'_> {
    pub(super) fn simplify_compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Option<Value> {
        if self.bits(left).is_some() {
            return Some(self.compare(comparison.swapped(), right, left));
        }
        if let Some(holds) = self.compare_addresses(comparison, left, right) {
            return Some(self.constant(1, holds.into()));
        }
        match self.bits(right) {
            Some(bits) => self
                .through_select(left, |this, arm| this.compare(comparison, arm, right))
                .or_else(|| self.compare_truth(comparison, left, bits))
                .or_else(|| match comparison.is_equality() {
                    true => self.equality(comparison, left, bits),
                    false => self.order(comparison, left, bits),
                }),
            None if comparison.is_equality() && self.is_spare(left) && self.is_spare(right) => {
                if let Some(((first, kept), (second, same))) =
                    self.with_constant(left, Binary::And).zip(self.with_constant(right, Binary::And))
                    && kept == same
                {
                    let difference = self.binary(Binary::Xor, first, second);
                    let masked = self.apply(Binary::And, difference, kept);
                    return Some(self.compare_with(comparison, masked, 0));
                }
                let (left, right) = self.without_common_term(left, right)?;
                Some(self.compare(comparison, left, right))
            }
            None => None,
        }
    }

    /// Decides comparisons of a value with itself plus a constant, and of objects with null.
    fn compare_addresses(&self, comparison: Comparison, left: Value, right: Value) -> Option<bool> {
        let ((base, first), (other, second)) = (self.as_sum(left), self.as_sum(right));
        let is_inside = |offset| self.extent(base).is_some_and(|size| offset < size.into());
        if base == other {
            let is_exact =
                comparison.is_equality() || first == second || !comparison.is_signed() && is_inside(first.max(second));
            return is_exact.then(|| comparison.apply(first, second, self.width(left)));
        }
        (comparison.is_equality() && self.bits(right) == Some(0) && is_inside(first)).then_some(comparison == NotEqual)
    }

    /// The size of the object that starts at an address. Firmware may place a section at zero.
    fn extent(&self, address: Value) -> Option<u64> {
        match *self.operation(address) {
            Operation::Slot(slot) => Some(self.function.slots[slot].size),
            Operation::Symbol(id) => match &self.context.module.symbols[id] {
                symbol if symbol.linkage == Linkage::Weak || symbol.section.is_some() => None,
                symbol if let Definition::Data(data) = &symbol.definition => Some(data.size),
                _ => None,
            },
            _ => None,
        }
    }

    /// A comparison of a truth value, or of its extension, is that value, its inverse or a constant.
    fn compare_truth(&mut self, comparison: Comparison, left: Value, bits: u128) -> Option<Value> {
        let width = self.width(left);
        let (truth, when_set) = match self.node(left) {
            _ if width == 1 => (left, 1),
            Node::Resize(resize, input) if self.width(input) == 1 => (input, resize.apply(1, 1, width)),
            _ => return None,
        };
        Some(match (comparison.apply(when_set, bits, width), comparison.apply(0, bits, width)) {
            (true, false) => truth,
            (false, true) => self.unary(Unary::Not, truth),
            (always, _) => self.constant(1, always.into()),
        })
    }

    fn equality(&mut self, comparison: Comparison, left: Value, bits: u128) -> Option<Value> {
        let width = self.width(left);
        if bits.is_power_of_two() && self.possible(left) == bits {
            return Some(self.compare_with(comparison.inverted(), left, 0));
        }
        let sign_test = if comparison == Equal { GreaterOrEqualSigned } else { LessSigned };
        let Node::Binary(binary, first, second) = self.node(left) else { return None };
        Some(match (binary, self.bits(second), bits) {
            _ if !self.is_spare(left) => return None,
            (Binary::Add, Some(term), _) => self.compare_with(comparison, first, bits.wrapping_sub(term)),
            (Binary::Xor, Some(term), _) => self.compare_with(comparison, first, bits ^ term),
            (Binary::Subtract | Binary::Xor, _, 0) => self.compare(comparison, first, second),
            (Binary::And, Some(kept), 0) if kept == sign_bit(width) => self.compare_with(sign_test, first, 0),
            (Binary::ShiftRightUnsigned | Binary::ShiftRightSigned, Some(count), 0) if count == (width - 1).into() => {
                self.compare_with(sign_test, first, 0)
            }
            (Binary::RemainderSigned, Some(divisor), 0) if divisor.is_power_of_two() => {
                let low = self.apply(Binary::And, first, divisor - 1);
                self.compare_with(comparison, low, 0)
            }
            _ => return None,
        })
    }

    /// Of the two ways to write a bound, prefers the one with zero, and then the strict one.
    fn order(&mut self, comparison: Comparison, left: Value, bits: u128) -> Option<Value> {
        let width = self.width(left);
        let (lowest, highest) =
            if comparison.is_signed() { (sign_bit(width), mask(width - 1)) } else { (0, mask(width)) };
        let (comparison_now, bound) = match (comparison, signed(bits, width)) {
            (LessUnsigned, 1) | (LessOrEqualUnsigned, 0) => (Equal, 0),
            (GreaterOrEqualUnsigned, 1) | (GreaterUnsigned, 0) => (NotEqual, 0),
            (LessSigned, 1) => (LessOrEqualSigned, 0),
            (GreaterSigned, -1) => (GreaterOrEqualSigned, 0),
            (_, 0) => return None,
            (LessOrEqualSigned, _) if bits != highest => (LessSigned, bits.wrapping_add(1)),
            (LessOrEqualUnsigned, _) if bits != highest => (LessUnsigned, bits + 1),
            (GreaterOrEqualSigned, _) if bits != lowest => (GreaterSigned, bits - 1),
            (GreaterOrEqualUnsigned, _) => (GreaterUnsigned, bits - 1),
            _ => return None,
        };
        Some(self.compare_with(comparison_now, left, bound))
    }

    /// Applies an operation to both arms of a selection between constants.
    pub(super) fn through_select(
        &mut self,
        value: Value,
        mut change: impl FnMut(&mut Self, Value) -> Value,
    ) -> Option<Value> {
        let Node::Select(condition, yes, no) = self.node(value) else { return None };
        self.bits(yes).and(self.bits(no)).filter(|_| self.is_spare(value))?;
        let (yes, no) = (change(self, yes), change(self, no));
        Some(self.select(condition, yes, no))
    }

    pub(super) fn simplify_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let width = self.width(yes);
        let is_integer = matches!(self.function.type_of(yes), Type::Int(_));
        Some(match (self.node(condition), self.bits(yes), self.bits(no)) {
            _ if yes == no || self.is_undefined(no) => yes,
            _ if self.is_undefined(yes) => no,
            (Node::Unary(Unary::Not, inverse), ..) => self.select(inverse, no, yes),
            (_, Some(1), Some(0)) if is_integer => self.resize(Resize::ZeroExtend, condition, width),
            (_, Some(0), Some(1)) if is_integer => {
                let inverse = self.unary(Unary::Not, condition);
                self.resize(Resize::ZeroExtend, inverse, width)
            }
            _ => return None,
        })
    }
}
