//! Float operations as a CPU does them: in any rounding mode, with its NaNs and its exceptions.

use super::environment::{Exceptions, FloatRules, NanChoice, Rounding};
use super::exact::{Exact, Format};
use super::{FloatBinary, FloatComparison, FloatConversion, FloatUnary, decode};
use crate::{Width, mask, sign_bit, signed, wrap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOperation {
    Unary(FloatUnary),
    Binary(FloatBinary),
    Compare(FloatComparison),
    Convert(FloatConversion),
    /// `a * b + c`, rounded once.
    MultiplyAdd,
    /// These two give a NaN if either operand is one, and take -0 for less than 0.
    Minimum,
    Maximum,
    /// To a float that is a whole number. It is never inexact.
    Round,
}

impl FloatOperation {
    pub fn named(name: &str) -> Option<FloatOperation> {
        Some(match name {
            "fma" => FloatOperation::MultiplyAdd,
            "fmin" => FloatOperation::Minimum,
            "fmax" => FloatOperation::Maximum,
            "fround" => FloatOperation::Round,
            _ if let Some(unary) = FloatUnary::named(name) => FloatOperation::Unary(unary),
            _ if let Some(binary) = FloatBinary::named(name) => FloatOperation::Binary(binary),
            _ if let Some(comparison) = FloatComparison::named(name) => FloatOperation::Compare(comparison),
            _ => FloatOperation::Convert(
                FloatConversion::named(name).filter(|&named| named != FloatConversion::Reinterpret)?,
            ),
        })
    }

    pub fn operand_count(self) -> usize {
        match self {
            FloatOperation::Unary(_) | FloatOperation::Convert(_) | FloatOperation::Round => 1,
            FloatOperation::MultiplyAdd => 3,
            _ => 2,
        }
    }

    /// The number of the mode that it uses when none is named; `None` if it never rounds.
    pub fn usual_mode(self) -> Option<u128> {
        match self {
            FloatOperation::Unary(FloatUnary::Negate | FloatUnary::Absolute) | FloatOperation::Compare(_) => None,
            FloatOperation::Minimum | FloatOperation::Maximum => None,
            FloatOperation::Convert(FloatConversion::ToSigned | FloatConversion::ToUnsigned) => {
                Some(Rounding::TowardZero as u128)
            }
            _ => Some(Rounding::CURRENT),
        }
    }
}

/// An operation with all that decides its result, but the operands.
#[derive(Clone, Copy, Debug)]
pub struct FloatFunction {
    pub operation: FloatOperation,
    pub from: Width,
    pub to: Width,
    pub rounding: Rounding,
    pub rules: FloatRules,
}

type Answer = (u128, Exceptions);

impl FloatFunction {
    /// Operands beyond the operation's count are ignored.
    pub fn apply(&self, operands: [u128; 3]) -> Answer {
        let (format, [first, second, third]) = (Format(self.from), operands);
        let given = &operands[..self.operation.operand_count()];
        match self.operation {
            FloatOperation::Unary(sign @ (FloatUnary::Negate | FloatUnary::Absolute)) => {
                (sign.apply(first, self.from), Exceptions::NONE)
            }
            FloatOperation::Compare(comparison) => self.compare(comparison, first, second),
            FloatOperation::Convert(conversion) => self.convert(conversion, first),
            FloatOperation::MultiplyAdd => self.multiply_add(first, second, third),
            _ if let Some(nan) = self.propagated(given) => nan,
            FloatOperation::Unary(FloatUnary::SquareRoot) => self.square_root(first),
            FloatOperation::Binary(FloatBinary::Add) => self.add(first, second),
            FloatOperation::Binary(FloatBinary::Subtract) => self.add(first, second ^ sign_bit(self.from)),
            FloatOperation::Binary(FloatBinary::Multiply) => self.multiply(first, second),
            FloatOperation::Binary(FloatBinary::Divide) => self.divide(first, second),
            FloatOperation::Minimum | FloatOperation::Maximum => {
                let is_less = decode(first, self.from).total_cmp(&decode(second, self.from)).is_lt();
                (if is_less == (self.operation == FloatOperation::Minimum) { first } else { second }, Exceptions::NONE)
            }
            FloatOperation::Round if format.unpack(first).exponent >= 0 => (first, Exceptions::NONE),
            FloatOperation::Round => {
                let value = format.unpack(first);
                self.pack(Exact { digits: value.in_units_of(0, self.rounding).0, exponent: 0, ..value })
            }
        }
    }

    /// The result by the host's own arithmetic, where that is sure to be right and to raise nothing but inexact.
    #[inline]
    pub fn apply_quickly(&self, first: u64, second: u64) -> Option<u64> {
        let [left, right] = [first, second].map(|bits| decode(bits.into(), self.from));
        let result = match self.operation {
            FloatOperation::Compare(comparison) if !left.is_nan() && !right.is_nan() => {
                return Some(comparison.apply(first.into(), second.into(), self.from).into());
            }
            _ if self.rounding != Rounding::Nearest => return None,
            FloatOperation::Binary(FloatBinary::Add) => left + right,
            FloatOperation::Binary(FloatBinary::Subtract) => left - right,
            FloatOperation::Binary(FloatBinary::Multiply) => left * right,
            FloatOperation::Binary(FloatBinary::Divide) => left / right,
            FloatOperation::Unary(FloatUnary::SquareRoot) => left.sqrt(),
            _ => return None,
        };
        // The least normal number may have been tiny before it was rounded.
        match (self.from, result as f32) {
            (32, narrow) => (narrow.is_finite() && narrow.abs() > f32::MIN_POSITIVE).then(|| narrow.to_bits().into()),
            _ => (result.is_finite() && result.abs() > f64::MIN_POSITIVE).then(|| result.to_bits()),
        }
    }

    fn pack(&self, value: Exact) -> Answer {
        Format(self.to).pack(value, self.rounding, self.rules.tiny_before_rounding)
    }

    fn infinity(&self, negative: bool) -> Answer {
        (Format(self.to).with_sign(negative, Format(self.to).infinity()), Exceptions::NONE)
    }

    fn invalid(&self) -> Answer {
        (self.infinity(self.rules.default_nan_is_negative).0 | Format(self.to).quiet_bit(), Exceptions::INVALID)
    }

    /// The result, if an operand is a NaN.
    fn propagated(&self, operands: &[u128]) -> Option<Answer> {
        let (from, to) = (Format(self.from), Format(self.to));
        let first = operands.iter().find(|&&operand| from.is_nan(operand))?;
        let signaling = operands.iter().find(|&&operand| from.is_signaling(operand));
        let raised = Exceptions::INVALID.when(signaling.is_some());
        let chosen = *match self.rules.nan {
            NanChoice::Default => return Some((self.invalid().0, raised)),
            NanChoice::First => first,
            NanChoice::SignalingFirst => signaling.unwrap_or(first),
        };
        let payload = (chosen & mask(from.fraction())) << to.fraction() >> from.fraction();
        Some((self.infinity(from.is_negative(chosen)).0 | to.quiet_bit() | payload, raised))
    }

    fn add(&self, left: u128, right: u128) -> Answer {
        let format = Format(self.from);
        match [left, right].map(|side| format.is_infinite(side)) {
            [true, true] if left != right => self.invalid(),
            [true, _] => (left, Exceptions::NONE),
            [_, true] => (right, Exceptions::NONE),
            _ => self.pack(format.unpack(left).sum(format.unpack(right), self.rounding)),
        }
    }

    /// The product, if a factor is infinite.
    fn infinite_product(&self, left: u128, right: u128) -> Option<Answer> {
        let format = Format(self.from);
        let has_zero = format.magnitude(left) == 0 || format.magnitude(right) == 0;
        (format.is_infinite(left) || format.is_infinite(right))
            .then(|| if has_zero { self.invalid() } else { self.infinity(format.is_negative(left ^ right)) })
    }

    fn multiply(&self, left: u128, right: u128) -> Answer {
        let format = Format(self.from);
        self.infinite_product(left, right)
            .unwrap_or_else(|| self.pack(format.unpack(left).product(format.unpack(right))))
    }

    fn multiply_add(&self, left: u128, right: u128, addend: u128) -> Answer {
        let format = Format(self.from);
        let order = match self.rules.nan {
            NanChoice::SignalingFirst => [addend, left, right],
            _ => [left, right, addend],
        };
        match self.infinite_product(left, right) {
            Some(invalid @ (_, Exceptions::INVALID)) if !format.is_signaling(addend) => invalid,
            _ if let Some(nan) = self.propagated(&order) => nan,
            Some((infinity, _)) => self.add(infinity, addend),
            None if format.is_infinite(addend) => (addend, Exceptions::NONE),
            None => {
                let product = format.unpack(left).product(format.unpack(right));
                self.pack(product.sum(format.unpack(addend), self.rounding))
            }
        }
    }

    fn divide(&self, left: u128, right: u128) -> Answer {
        let format = Format(self.from);
        let negative = format.is_negative(left ^ right);
        match [left, right].map(|side| format.magnitude(side)) {
            [first, second] if first == second && (first == 0 || format.is_infinite(first)) => self.invalid(),
            _ if format.is_infinite(left) => self.infinity(negative),
            _ if format.is_infinite(right) => (format.with_sign(negative, 0), Exceptions::NONE),
            [_, 0] => (self.infinity(negative).0, Exceptions::DIVISION),
            _ => self.pack(format.unpack(left).quotient(format.unpack(right))),
        }
    }

    fn square_root(&self, value: u128) -> Answer {
        let format = Format(self.from);
        match value {
            _ if format.magnitude(value) == 0 || value == format.infinity() => (value, Exceptions::NONE),
            _ if format.is_negative(value) => self.invalid(),
            _ => self.pack(format.unpack(value).square_root()),
        }
    }

    fn compare(&self, comparison: FloatComparison, left: u128, right: u128) -> Answer {
        let format = Format(self.from);
        let is_invalid = |side| match comparison {
            FloatComparison::Equal | FloatComparison::NotEqual | FloatComparison::Unordered => {
                format.is_signaling(side)
            }
            _ => format.is_nan(side),
        };
        (
            comparison.apply(left, right, self.from).into(),
            Exceptions::INVALID.when(is_invalid(left) || is_invalid(right)),
        )
    }

    fn convert(&self, conversion: FloatConversion, value: u128) -> Answer {
        let format = Format(self.from);
        match conversion {
            FloatConversion::FromSigned => {
                let value = signed(value, self.from);
                self.pack(Exact { negative: value < 0, digits: value.unsigned_abs(), exponent: 0 })
            }
            FloatConversion::FromUnsigned => self.pack(Exact { negative: false, digits: value, exponent: 0 }),
            FloatConversion::ToSigned => self.integer(value, sign_bit(self.to), mask(self.to - 1)),
            FloatConversion::ToUnsigned => self.integer(value, 0, mask(self.to)),
            FloatConversion::Resize if let Some(nan) = self.propagated(&[value]) => nan,
            FloatConversion::Resize if format.is_infinite(value) => self.infinity(format.is_negative(value)),
            FloatConversion::Resize => self.pack(format.unpack(value)),
            FloatConversion::Reinterpret => (value, Exceptions::NONE),
        }
    }

    /// Converts to an integer whose magnitude is at most `below` when negative, and otherwise `above`.
    fn integer(&self, bits: u128, below: u128, above: u128) -> Answer {
        let format = Format(self.from);
        let value = format.unpack(bits);
        let most = if value.negative { below } else { above };
        let (magnitude, raised) = match value.in_units_of(0, self.rounding) {
            _ if format.is_nan(bits) => (0, Exceptions::INVALID),
            (magnitude, _) if magnitude > most || magnitude == u128::MAX => (most, Exceptions::INVALID),
            (magnitude, is_inexact) => (magnitude, Exceptions::INEXACT.when(is_inexact)),
        };
        (wrap(if value.negative { magnitude.wrapping_neg() } else { magnitude } as i128, self.to), raised)
    }
}
