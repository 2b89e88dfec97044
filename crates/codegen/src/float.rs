//! The operations on floats in registers of their own.

use isacc_bits::{FloatBinary, FloatComparison, FloatConversion, FloatUnary, Width, mask};
use serde::{Deserialize, Serialize};

use crate::serial::listed;

/// The ways that two floats may be ordered for which a comparison holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Relations(pub u8);

impl Relations {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    const UNORDERED: u8 = 8;
    const ALL: u8 = 15;

    /// Those that neither always nor never hold.
    pub fn all() -> impl Iterator<Item = Relations> + Clone {
        (1..Self::ALL).map(Relations)
    }

    pub fn of(comparison: FloatComparison) -> Relations {
        Relations(match comparison {
            FloatComparison::Equal => Self::EQUAL,
            FloatComparison::NotEqual => Self::ALL ^ Self::EQUAL,
            FloatComparison::Less => Self::LESS,
            FloatComparison::LessOrEqual => Self::LESS | Self::EQUAL,
            FloatComparison::Greater => Self::GREATER,
            FloatComparison::GreaterOrEqual => Self::GREATER | Self::EQUAL,
            FloatComparison::Unordered => Self::UNORDERED,
        })
    }

    pub fn inverted(self) -> Relations {
        Relations(self.0 ^ Self::ALL)
    }

    /// The same comparison with its sides exchanged.
    pub fn swapped(self) -> Relations {
        Relations(self.0 & (Self::EQUAL | Self::UNORDERED) | (self.0 & Self::LESS) << 2 | (self.0 & Self::GREATER) >> 2)
    }

    fn holds(self, left: u128, right: u128, width: Width) -> bool {
        let cases =
            [FloatComparison::Less, FloatComparison::Equal, FloatComparison::Greater, FloatComparison::Unordered];
        cases.into_iter().any(|case| self.0 & Relations::of(case).0 != 0 && case.apply(left, right, width))
    }
}

/// Each has the width of its floats. A float or an integer lies in the low bits of its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatOperator {
    Unary(#[serde(with = "listed")] FloatUnary, Width),
    Binary(#[serde(with = "listed")] FloatBinary, Width),
    /// Gives a word that is 0 or 1.
    Compare(Relations, Width),
    /// A condition.
    Test(Relations, Width),
    /// From the first width to the second. It is never a reinterpretation.
    Convert(#[serde(with = "listed")] FloatConversion, Width, Width),
    /// The float whose bits are in these words, least significant first.
    FromBits(Width),
    /// One word of a float's bits.
    ToBits(Width, u8),
}

pub fn is_nan(bits: u64, width: Width) -> bool {
    let bits = u128::from(bits) & mask(width);
    FloatComparison::Unordered.apply(bits, bits, width)
}

/// The bits of a number as a float of some width.
pub fn encoded(value: f64, width: Width) -> u64 {
    if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

impl FloatOperator {
    pub fn name(self) -> String {
        match self {
            FloatOperator::Unary(operation, _) => operation.name(),
            FloatOperator::Binary(operation, _) => operation.name(),
            FloatOperator::Compare(..) | FloatOperator::Test(..) => "fcmp",
            FloatOperator::Convert(conversion, ..) => conversion.name(),
            FloatOperator::FromBits(_) | FloatOperator::ToBits(..) => FloatConversion::Reinterpret.name(),
        }
        .into()
    }

    pub fn takes_floats(self) -> bool {
        use FloatConversion::{FromSigned, FromUnsigned};
        !matches!(self, FloatOperator::FromBits(_) | FloatOperator::Convert(FromSigned | FromUnsigned, ..))
    }

    pub fn gives_float(self) -> bool {
        use FloatConversion::{ToSigned, ToUnsigned};
        use FloatOperator::{Compare, Convert, Test, ToBits};
        !matches!(self, Compare(..) | Test(..) | ToBits(..) | Convert(ToSigned | ToUnsigned, ..))
    }

    /// The bits of each operand that count.
    pub fn operand_width(self, word: Width) -> Width {
        use FloatOperator::{Binary, Compare, Convert, FromBits, Test, ToBits, Unary};
        match self {
            FromBits(width) => width.min(word),
            Unary(_, width)
            | Binary(_, width)
            | Compare(_, width)
            | Test(_, width)
            | Convert(_, width, _)
            | ToBits(width, _) => width,
        }
    }

    /// The bits of the result that count.
    pub fn result_width(self, word: Width) -> Width {
        use FloatOperator::{Binary, Compare, Convert, FromBits, Test, ToBits, Unary};
        match self {
            Compare(..) | Test(..) => word,
            ToBits(width, _) => width.min(word),
            Unary(_, width) | Binary(_, width) | Convert(_, _, width) | FromBits(width) => width,
        }
    }

    /// `None` for a conversion to an integer that cannot hold the value.
    pub fn apply(self, operands: &[u64], word: Width) -> Option<u64> {
        let operand =
            |index: usize| operands.get(index).map_or(0, |&bits| u128::from(bits) & mask(self.operand_width(word)));
        let (left, right) = (operand(0), operand(1));
        let result = match self {
            FloatOperator::Unary(operation, width) => operation.apply(left, width),
            FloatOperator::Binary(operation, width) => operation.apply(left, right, width),
            FloatOperator::Compare(relations, width) | FloatOperator::Test(relations, width) => {
                relations.holds(left, right, width).into()
            }
            FloatOperator::Convert(conversion, from, to) if self.gives_float() => conversion.apply(left, from, to),
            FloatOperator::Convert(conversion, from, to) => {
                let (exact, result) =
                    (FloatConversion::ToSigned.apply(left, from, 128), conversion.apply(left, from, to));
                let held = if conversion == FloatConversion::ToSigned {
                    isacc_bits::signed(result, to) as u128
                } else {
                    result
                };
                (held == exact && !is_nan(left as u64, from)).then_some(result)?
            }
            FloatOperator::FromBits(_) => left | right << word,
            FloatOperator::ToBits(_, index) => left >> (Width::from(index) * word),
        };
        Some((result & mask(self.result_width(word))) as u64)
    }

    /// Whether a register's contents are the expected result. One NaN is as good as another, unless bits are only moved.
    pub fn agrees(self, actual: u64, expected: u64, word: Width) -> bool {
        let width = self.result_width(word);
        let computes = self.gives_float() && !matches!(self, FloatOperator::FromBits(_));
        u128::from(actual ^ expected) & mask(width) == 0 || computes && is_nan(actual, width) && is_nan(expected, width)
    }
}
