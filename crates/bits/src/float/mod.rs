//! IEEE 754 operations on the bit patterns of 32- and 64-bit floats, rounding to nearest.
//!
//! A 32-bit operation is done in 64 bits and rounded again. That is exact for the four
//! arithmetic operations and the square root, because 53 bits is more than twice 24, plus 2.

mod environment;
mod exact;
mod hardware;

pub use environment::{Exceptions, FloatRules, NanChoice, Rounding};
pub use hardware::{FloatFunction, FloatOperation};

use crate::{Width, mask, operations, sign_bit, signed, wrap};

fn decode(bits: u128, width: Width) -> f64 {
    if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// Every NaN becomes the positive quiet one, so that results do not depend on the host.
fn encode(value: f64, width: Width) -> u128 {
    match (width, value.is_nan()) {
        (32, true) => 0x7fc0_0000,
        (32, false) => (value as f32).to_bits().into(),
        (_, true) => 0x7ff8_0000_0000_0000,
        (_, false) => value.to_bits().into(),
    }
}

operations! {
    FloatUnary {
        Negate = "fneg",
        Absolute = "fabs",
        SquareRoot = "fsqrt",
    }
}

impl FloatUnary {
    pub fn apply(self, value: u128, width: Width) -> u128 {
        match self {
            FloatUnary::Negate => value ^ sign_bit(width),
            FloatUnary::Absolute => value & !sign_bit(width),
            FloatUnary::SquareRoot => encode(decode(value, width).sqrt(), width),
        }
    }
}

operations! {
    FloatBinary {
        Add = "fadd",
        Subtract = "fsub",
        Multiply = "fmul",
        Divide = "fdiv",
    }
}

impl FloatBinary {
    pub fn apply(self, left: u128, right: u128, width: Width) -> u128 {
        let (left, right) = (decode(left, width), decode(right, width));
        let result = match self {
            FloatBinary::Add => left + right,
            FloatBinary::Subtract => left - right,
            FloatBinary::Multiply => left * right,
            FloatBinary::Divide => left / right,
        };
        encode(result, width)
    }
}

operations! {
    /// With a NaN on either side, only `NotEqual` and `Unordered` hold.
    FloatComparison {
        Equal = "feq",
        NotEqual = "fne",
        Less = "flt",
        LessOrEqual = "fle",
        Greater = "fgt",
        GreaterOrEqual = "fge",
        Unordered = "funordered",
    }
}

impl FloatComparison {
    pub fn apply(self, left: u128, right: u128, width: Width) -> bool {
        let (left, right) = (decode(left, width), decode(right, width));
        match self {
            FloatComparison::Equal => left == right,
            FloatComparison::NotEqual => left != right,
            FloatComparison::Less => left < right,
            FloatComparison::LessOrEqual => left <= right,
            FloatComparison::Greater => left > right,
            FloatComparison::GreaterOrEqual => left >= right,
            FloatComparison::Unordered => left.is_nan() || right.is_nan(),
        }
    }
}

operations! {
    /// Conversions to an integer truncate and saturate, and give 0 for a NaN.
    FloatConversion {
        FromSigned = "sitof",
        FromUnsigned = "uitof",
        ToSigned = "ftosi",
        ToUnsigned = "ftoui",
        /// From one float width to the other.
        Resize = "fresize",
        /// Between a float and the integer of the same width and bits.
        Reinterpret = "bitcast",
    }
}

impl FloatConversion {
    pub fn apply(self, value: u128, from: Width, to: Width) -> u128 {
        match self {
            // Wide integers would be rounded twice on a way through 64 bits.
            FloatConversion::FromSigned if to == 32 => (signed(value, from) as f32).to_bits().into(),
            FloatConversion::FromUnsigned if to == 32 => (value as f32).to_bits().into(),
            FloatConversion::FromSigned => encode(signed(value, from) as f64, to),
            FloatConversion::FromUnsigned => encode(value as f64, to),
            FloatConversion::ToSigned => {
                let highest = mask(to - 1) as i128;
                wrap((decode(value, from) as i128).clamp(!highest, highest), to)
            }
            FloatConversion::ToUnsigned => (decode(value, from) as u128).min(mask(to)),
            FloatConversion::Resize => encode(decode(value, from), to),
            FloatConversion::Reinterpret => value,
        }
    }
}
