//! Rules for sums, products and quotients.

use isacc_bits::Binary::{self, *};
use isacc_bits::{Unary, mask, signed};
use isacc_ir::Value;

use super::Simplifier;
use crate::analysis::node::{Inspect, Node};
use crate::edit::builder::Build;

impl Simplifier<'_> {
    pub(super) fn simplify_unary(&mut self, unary: Unary, operand: Value) -> Option<Value> {
        match (unary, self.node(operand)) {
            (Unary::Negate | Unary::Not | Unary::SwapBytes, Node::Unary(inner, input)) if inner == unary => Some(input),
            (Unary::Negate, Node::Binary(Subtract, left, right)) if self.is_spare(operand) => {
                Some(self.binary(Subtract, right, left))
            }
            (Unary::Not, Node::Compare(comparison, left, right)) => {
                Some(self.compare(comparison.inverted(), left, right))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_binary(&mut self, binary: Binary, left: Value, right: Value) -> Option<Value> {
        let width = self.width(left);
        if self.is_undefined(left) {
            let zero = self.constant(width, 0);
            return Some(self.binary(binary, zero, right));
        }
        if self.is_undefined(right) && !binary.is_division() {
            return Some(self.apply(binary, left, 0u8));
        }
        if binary.is_commutative() && self.bits(left).is_some() {
            return Some(self.binary(binary, right, left));
        }
        if let Some(bits) = self.bits(right) {
            if binary.is_associative()
                && let Some((inner, first)) = self.with_constant(left, binary)
            {
                return Some(self.apply(binary, inner, binary.apply(first, bits, width)?));
            }
            if let Some(chosen) = self.through_select(left, |this, arm| this.binary(binary, arm, right)) {
                return Some(chosen);
            }
        }
        match binary {
            Add => self.add(left, right).or_else(|| self.add(right, left)),
            Subtract => self.subtract(left, right),
            Multiply => self.multiply(left, self.bits(right)?),
            DivideSigned | DivideUnsigned | RemainderSigned | RemainderUnsigned => self.divide(binary, left, right),
            And | Or | Xor => self.logic(binary, left, right),
            ShiftLeft | ShiftRightUnsigned | ShiftRightSigned => self.shift(binary, left, right),
            MultiplyHighSigned | MultiplyHighUnsigned | RotateLeft => None,
        }
    }

    /// Tried with the operands in both orders.
    fn add(&mut self, left: Value, right: Value) -> Option<Value> {
        Some(match (self.node(left), self.bits(right)) {
            _ if left == right && self.width(left) > 1 => self.apply(ShiftLeft, left, 1u8),
            (Node::Binary(Subtract, first, second), _) if second == right => first,
            (Node::Binary(Subtract, first, second), Some(bits)) if self.bits(first).is_some() => {
                let sum = self.apply(Add, first, bits);
                self.binary(Subtract, sum, second)
            }
            (Node::Unary(Unary::Not, input), Some(1)) => self.unary(Unary::Negate, input),
            (Node::Unary(Unary::Negate, input), _) => self.binary(Subtract, right, input),
            (Node::Binary(Add, inner, constant), None) if self.bits(constant).is_some() && self.is_spare(left) => {
                let sum = self.binary(Add, inner, right);
                self.binary(Add, sum, constant)
            }
            _ => return None,
        })
    }

    /// Takes `a + b + constant` as `a + (b + constant)` where that sum exists already.
    pub(super) fn reuse_term(&mut self, value: Value) -> Option<Value> {
        let Node::Binary(Add, sum, constant) = self.node(value) else { return None };
        let Node::Binary(Add, left, right) = self.node(sum) else { return None };
        self.bits(constant).filter(|_| self.is_spare(sum) && self.uses_as_address[value] == 0)?;
        let shared = |(term, other)| {
            Some((self.existing(Node::Binary(Add, term, constant), self.function.type_of(value))?, other))
        };
        let (shared, other) =
            [(left, right), (right, left)].into_iter().filter_map(shared).find(|pair| self.uses[pair.0] > 0)?;
        self.uses[shared] += 1;
        Some(self.binary(Add, other, shared))
    }

    fn subtract(&mut self, left: Value, right: Value) -> Option<Value> {
        let ((first, added), (second, taken)) = (self.as_sum(left), self.as_sum(right));
        if first == second {
            return Some(self.constant(self.width(left), added.wrapping_sub(taken)));
        }
        if let Some((first, second)) = self.without_common_term(left, right) {
            return Some(self.binary(Subtract, first, second));
        }
        Some(match (self.node(left), self.node(right)) {
            (_, Node::Constant(bits)) => self.apply(Add, left, bits.wrapping_neg()),
            _ if added == taken && added != 0 => self.binary(Subtract, first, second),
            (Node::Constant(0), _) => self.unary(Unary::Negate, right),
            (_, Node::Unary(Unary::Negate, input)) => self.binary(Add, left, input),
            (Node::Binary(Subtract, minuend, subtrahend), _) if minuend == right => {
                self.unary(Unary::Negate, subtrahend)
            }
            (_, Node::Binary(Subtract, minuend, subtrahend)) if minuend == left => subtrahend,
            _ if added | taken != 0 && (added == 0 || self.is_spare(left)) && (taken == 0 || self.is_spare(right)) => {
                let difference = self.binary(Subtract, first, second);
                self.apply(Add, difference, added.wrapping_sub(taken))
            }
            _ => return None,
        })
    }

    /// Two sums with a term that they share taken out of both.
    pub(super) fn without_common_term(&mut self, left: Value, right: Value) -> Option<(Value, Value)> {
        let terms = |value| match self.node(value) {
            Node::Binary(Add, first, second) => [(value, None), (first, Some(second)), (second, Some(first))],
            _ => [(value, None); 3],
        };
        let mut pairs = terms(left).into_iter().flat_map(|first| terms(right).map(|second| (first, second)));
        let ((_, first), (_, second)) =
            pairs.find(|(first, second)| first.0 == second.0 && self.bits(first.0).is_none())?;
        let zero = self.constant(self.width(left), 0);
        Some((first.unwrap_or(zero), second.unwrap_or(zero)))
    }

    fn multiply(&mut self, left: Value, factor: u128) -> Option<Value> {
        let width = self.width(left);
        Some(match self.node(left) {
            _ if factor == mask(width) => self.unary(Unary::Negate, left),
            _ if factor.is_power_of_two() => self.apply(ShiftLeft, left, factor.trailing_zeros()),
            Node::Binary(ShiftLeft, input, count) if self.is_spare(left) => {
                self.apply(Multiply, input, ShiftLeft.apply(factor, self.bits(count)?, width)?)
            }
            _ => self.distribute(Multiply, left, factor)?,
        })
    }

    /// Moves a small constant term out of a product or left shift.
    pub(super) fn distribute(&mut self, binary: Binary, sum: Value, bits: u128) -> Option<Value> {
        let (inner, term) = self.with_constant(sum, Add).filter(|_| self.is_spare(sum))?;
        let scaled = binary.apply(term, bits, self.width(sum)).filter(|&scaled| self.is_offset(scaled, sum))?;
        let product = self.apply(binary, inner, bits);
        Some(self.apply(Add, product, scaled))
    }

    pub(super) fn is_offset(&self, bits: u128, like: Value) -> bool {
        i64::try_from(signed(bits, self.width(like))).is_ok_and(|offset| self.context.costs.offsets.contains(&offset))
    }

    fn divide(&mut self, binary: Binary, left: Value, right: Value) -> Option<Value> {
        let width = self.width(left);
        let both_non_negative = self.is_non_negative(left) && self.is_non_negative(right);
        let is_power = self.with_one_bit(right);
        Some(match (binary, self.bits(right)) {
            (DivideSigned, _) if both_non_negative => self.binary(DivideUnsigned, left, right),
            (RemainderSigned, _) if both_non_negative => self.binary(RemainderUnsigned, left, right),
            (DivideSigned, Some(bits)) if bits == mask(width) => self.unary(Unary::Negate, left),
            (RemainderSigned, Some(bits)) if bits == 1 || bits == mask(width) => self.constant(width, 0),
            (DivideUnsigned, _) if let Some(count) = is_power => self.binary(ShiftRightUnsigned, left, count),
            (RemainderUnsigned, _) if is_power.is_some() => {
                let low = self.apply(Add, right, u128::MAX);
                self.binary(And, left, low)
            }
            (RemainderSigned, None) => self.remainder_from_quotient(DivideSigned, left, right)?,
            (RemainderUnsigned, None) => self.remainder_from_quotient(DivideUnsigned, left, right)?,
            _ => return None,
        })
    }

    /// The position of the only set bit of a power of two.
    fn with_one_bit(&mut self, value: Value) -> Option<Value> {
        match self.node(value) {
            Node::Constant(bits) if bits.is_power_of_two() => {
                Some(self.constant(self.width(value), bits.ilog2().into()))
            }
            Node::Binary(ShiftLeft, one, count) if self.bits(one) == Some(1) => Some(count),
            _ => None,
        }
    }

    fn remainder_from_quotient(&mut self, divide: Binary, left: Value, right: Value) -> Option<Value> {
        let cost = |binary| self.context.binary_cost(binary, self.width(left), None);
        let quotient = self.existing(Node::Binary(divide, left, right), self.function.type_of(left))?;
        (cost(Multiply) + cost(Subtract) < cost(divide)).then(|| {
            let product = self.binary(Multiply, quotient, right);
            self.binary(Subtract, left, product)
        })
    }
}
