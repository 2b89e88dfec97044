//! Rules for changes of width, and for floats. Only exact float rules are used.

use isacc_bits::Resize::{self, *};
use isacc_bits::{Binary, FloatBinary, FloatConversion, FloatUnary, Width, mask};
use isacc_ir::{Operation, Type, Value};

use super::Simplifier;
use crate::analysis::known_bits::length;
use crate::analysis::node::{Inspect, Node};
use crate::edit::builder::Build;

impl Simplifier<'_> {
    pub(super) fn simplify_resize(&mut self, resize: Resize, operand: Value, width: Width) -> Option<Value> {
        let (from, word) = (self.width(operand), self.context.layout.word);
        let stripped = if resize == Truncate { self.strip(operand, mask(width)) } else { operand };
        Some(match (resize, self.node(operand)) {
            _ if self.is_undefined(operand) => self.constant(width, 0),
            _ if stripped != operand => self.resize(resize, stripped, width),
            (_, Node::Resize(inner, input)) if resize == Truncate || inner == ZeroExtend || inner == resize => {
                self.resize(inner, input, width)
            }
            (SignExtend, _) if self.is_non_negative(operand) && (from < self.context.layout.int || width > word) => {
                self.resize(ZeroExtend, operand, width)
            }
            (ZeroExtend, Node::Resize(Truncate, input)) if length(self.possible(input)) <= from => {
                self.resize_unsigned(input, width)
            }
            (ZeroExtend, Node::Resize(Truncate, input)) if width <= word && width <= self.width(input) => {
                let resized = self.resize_unsigned(input, width);
                self.apply(Binary::And, resized, mask(from))
            }
            (SignExtend, Node::Resize(Truncate, input)) if self.significant_bits(input) <= from => {
                self.resize(SignExtend, input, width)
            }
            _ => self.through_select(operand, |this, arm| this.resize(resize, arm, width))?,
        })
    }

    /// How many low bits a value is the sign extension of.
    fn significant_bits(&self, value: Value) -> Width {
        let width = self.width(value);
        match self.node(value) {
            Node::Resize(SignExtend, input) => self.width(input),
            Node::Binary(Binary::ShiftRightSigned, _, count) if let Some(count) = self.bits(count) => {
                width - count.min((width - 1).into()) as Width
            }
            _ => width,
        }
    }

    pub(super) fn float(&mut self, value: Value) -> Option<Value> {
        let (result, operands) = (self.function.type_of(value), self.operands(value));
        let (first, from) = (operands[0], self.width(operands[0]));
        let constants = (self.bits(first), operands.get(1).and_then(|&second| self.bits(second)));
        let bits = match (self.operation(value), constants) {
            (Operation::FloatUnary(unary), (Some(bits), _)) => unary.apply(bits, from),
            (Operation::FloatBinary(binary), (Some(left), Some(right))) => binary.apply(left, right, from),
            (Operation::FloatCompare(test), (Some(left), Some(right))) => test.apply(left, right, from).into(),
            (Operation::FloatConvert(conversion), (Some(bits), _)) => conversion.apply(bits, from, result.width()),
            (Operation::FloatBinary(FloatBinary::Divide), (_, Some(divisor))) => {
                let reciprocal = self.function.constant(result, exact_reciprocal(divisor, from)?);
                return Some(self.add_other(
                    Operation::FloatBinary(FloatBinary::Multiply),
                    &[first, reciprocal],
                    result,
                ));
            }
            (Operation::FloatConvert(FloatConversion::Resize), _) if result.width() < from => {
                return self.shorten(first);
            }
            (Operation::FloatUnary(FloatUnary::Negate) | Operation::FloatConvert(FloatConversion::Reinterpret), _) => {
                return (self.operation(first) == self.operation(value)).then(|| self.operands(first)[0]);
            }
            _ => return None,
        };
        Some(self.function.constant(result, bits))
    }

    /// The 32-bit float that a 64-bit one rounds to, where it was computed from two 32-bit ones.
    /// Rounding twice is harmless there, because 53 bits is more than twice 24, plus 2.
    fn shorten(&mut self, long: Value) -> Option<Value> {
        let &Operation::FloatBinary(binary) = self.operation(long) else { return self.exactly_short(long) };
        let (left, right) = (self.operands(long)[0], self.operands(long)[1]);
        let operands = [self.exactly_short(left)?, self.exactly_short(right)?];
        self.is_spare(long).then(|| self.add_other(Operation::FloatBinary(binary), &operands, Type::Float(32)))
    }

    fn exactly_short(&mut self, long: Value) -> Option<Value> {
        match *self.operation(long) {
            Operation::FloatConvert(FloatConversion::Resize) => Some(self.operands(long)[0]),
            Operation::Constant(bits) => {
                let short = FloatConversion::Resize.apply(bits, 64, 32);
                (FloatConversion::Resize.apply(short, 32, 64) == bits)
                    .then(|| self.function.constant(Type::Float(32), short))
            }
            _ => None,
        }
    }
}

/// The reciprocal of a power of two, if both are normal numbers.
fn exact_reciprocal(bits: u128, width: Width) -> Option<u128> {
    let fraction = if width == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
    let is_normal_power = |bits: u128| {
        let exponents = mask(width - 1 - fraction);
        bits & mask(fraction) == 0 && (1..exponents).contains(&(bits >> fraction & exponents))
    };
    let reciprocal = FloatBinary::Divide.apply(FloatConversion::FromUnsigned.apply(1, 8, width), bits, width);
    (is_normal_power(bits) && is_normal_power(reciprocal)).then_some(reciprocal)
}
