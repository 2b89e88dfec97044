//! Rules for logic and shifts.

use isacc_bits::Binary::{self, *};
use isacc_bits::{Resize, Unary, Width, mask};
use isacc_ir::Value;

use super::Simplifier;
use crate::analysis::known_bits::length;
use crate::analysis::node::{Inspect, Node};
use crate::edit::builder::Build;

/// How many operations `strip` looks through.
const STRIP_DEPTH: usize = 8;

impl Simplifier<'_> {
    pub(super) fn logic(&mut self, binary: Binary, left: Value, right: Value) -> Option<Value> {
        self.logic_in_order(binary, left, right)
            .or_else(|| self.logic_in_order(binary, right, left))
            .or_else(|| self.logic_with_constant(binary, left, self.bits(right)?))
    }

    fn logic_in_order(&mut self, binary: Binary, left: Value, right: Value) -> Option<Value> {
        let width = self.width(left);
        Some(match (binary, self.node(left), self.node(right)) {
            (Xor, ..) if left == right => self.constant(width, 0),
            _ if left == right => left,
            (And, ..) if self.possible(left) & !self.known(right).ones == 0 => left,
            (Or, ..) if self.possible(right) & !self.known(left).ones == 0 => left,
            (_, Node::Unary(Unary::Not, input), _) if input == right => {
                self.constant(width, if binary == And { 0 } else { u128::MAX })
            }
            (_, Node::Binary(inner, first, second), _) if first == right || second == right => match (binary, inner) {
                (And, And) | (Or, Or) => left,
                (And, Or) | (Or, And) => right,
                (Xor, Xor) if first == right => second,
                (Xor, Xor) => first,
                _ => return None,
            },
            (_, Node::Resize(Resize::ZeroExtend, first), Node::Resize(Resize::ZeroExtend, second))
                if self.width(first) == 1 && self.width(second) == 1 =>
            {
                let combined = self.binary(binary, first, second);
                self.resize_unsigned(combined, width)
            }
            (_, Node::Binary(inner, first, shared), Node::Binary(other, second, same))
                if (inner, shared) == (other, same)
                    && (inner == And || inner.is_shift())
                    && self.is_spare(left)
                    && self.is_spare(right) =>
            {
                let combined = self.binary(binary, first, second);
                self.binary(inner, combined, shared)
            }
            (Or | Xor, Node::Binary(ShiftLeft, input, up), Node::Binary(ShiftRightUnsigned, other, down))
                if input == other
                    && (width == self.context.layout.word || (width, self.context.layout.word) == (32, 64))
                    && self.bits(up)?.checked_add(self.bits(down)?) == Some(width.into()) =>
            {
                self.binary(RotateLeft, input, up)
            }
            _ => return None,
        })
    }

    fn logic_with_constant(&mut self, binary: Binary, left: Value, bits: u128) -> Option<Value> {
        let width = self.width(left);
        let stripped = match binary {
            And => self.strip(left, bits),
            Or => self.strip(left, !bits & mask(width)),
            _ => left,
        };
        Some(match (binary, self.node(left)) {
            _ if stripped != left => self.apply(binary, stripped, bits),
            (Xor, _) if bits == mask(width) => self.unary(Unary::Not, left),
            (Xor, Node::Resize(Resize::ZeroExtend, input)) if bits == 1 && self.width(input) == 1 => {
                let inverse = self.unary(Unary::Not, input);
                self.resize_unsigned(inverse, width)
            }
            (And, Node::Resize(Resize::SignExtend, input))
                if length(bits) <= self.width(input) && self.is_spare(left) =>
            {
                let extended = self.resize_unsigned(input, width);
                self.apply(And, extended, bits)
            }
            (And, Node::Binary(ShiftRightSigned, input, count))
                if self.bits(count)? <= (width - length(bits)).into() && self.is_spare(left) =>
            {
                let shifted = self.binary(ShiftRightUnsigned, input, count);
                self.apply(And, shifted, bits)
            }
            _ => return None,
        })
    }

    /// An existing value that agrees with `value` in the demanded bits.
    pub(super) fn strip(&self, mut value: Value, demanded: u128) -> Value {
        for _ in 0..STRIP_DEPTH {
            let Node::Binary(binary, left, right) = self.node(value) else { break };
            let is_idle = |operand| match binary {
                And => demanded & !self.known(operand).ones == 0,
                Or | Xor => demanded & self.possible(operand) == 0,
                Add => mask(length(demanded)) & self.possible(operand) == 0,
                _ => false,
            };
            match (is_idle(left), is_idle(right)) {
                (_, true) => value = left,
                (true, _) => value = right,
                _ => break,
            }
        }
        value
    }

    pub(super) fn shift(&mut self, binary: Binary, left: Value, right: Value) -> Option<Value> {
        let width = self.width(left);
        if binary == ShiftRightSigned && self.is_non_negative(left) {
            return Some(self.binary(ShiftRightUnsigned, left, right));
        }
        let count = self.bits(right)?;
        if count >= width.into() {
            return Some(if binary == ShiftRightSigned {
                self.apply(binary, left, width - 1)
            } else {
                self.constant(width, 0)
            });
        }
        let count = count as Width;
        let stripped =
            self.strip(left, if binary == ShiftLeft { mask(width - count) } else { mask(width) & !mask(count) });
        if stripped != left {
            return Some(self.binary(binary, stripped, right));
        }
        match self.node(left) {
            Node::Binary(inner, input, first) if inner.is_shift() => {
                let first = self.bits(first).filter(|&first| first < width.into())?;
                self.shift_of_shift(binary, count, left, (inner, input, first as Width))
            }
            Node::Binary(Multiply, input, factor) if binary == ShiftLeft && self.is_spare(left) => {
                Some(self.apply(Multiply, input, self.bits(factor)? << count))
            }
            _ if binary == ShiftLeft => self.distribute(binary, left, count.into()),
            _ => None,
        }
    }

    fn shift_of_shift(
        &mut self,
        outer: Binary,
        count: Width,
        left: Value,
        inner: (Binary, Value, Width),
    ) -> Option<Value> {
        let (width, (inner, input, first)) = (self.width(left), inner);
        Some(match (inner, outer) {
            _ if inner == outer => self.apply(outer, input, first + count),
            (ShiftRightSigned, ShiftRightUnsigned) if count == width - 1 => self.apply(outer, input, count),
            (ShiftLeft, ShiftRightUnsigned) if length(self.possible(input)) + first <= width => {
                self.apply(if first > count { inner } else { outer }, input, first.abs_diff(count))
            }
            _ if first != count => return None,
            (ShiftLeft, ShiftRightUnsigned) => self.apply(And, input, mask(width - count)),
            (ShiftLeft, ShiftRightSigned) if (width - count).is_multiple_of(self.context.layout.unit) => {
                let low = self.resize_unsigned(input, width - count);
                self.resize(Resize::SignExtend, low, width)
            }
            (_, ShiftLeft) => self.apply(And, input, !mask(count)),
            _ => return None,
        })
    }
}
