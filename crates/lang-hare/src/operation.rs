//! The operation on bits that each operator and conversion stands for. Constants and code both come from here.

use isacc_bits::{self as bits, Comparison, FloatBinary, FloatComparison, FloatConversion, Resize, Width};
use isacc_ir::{self as ir, Operation};

use crate::tree::Binary;
use crate::types::{Type, Types};

/// For operands of type `of`, which is a scalar. `&&` and `||` here evaluate both.
pub fn binary(types: &Types, operator: Binary, of: Type) -> Operation {
    let by_sign = |signed, unsigned| if types.is_signed(of) { signed } else { unsigned };
    let arithmetic =
        |integer, float| if types.is_float(of) { Operation::FloatBinary(float) } else { Operation::Binary(integer) };
    let compare = |integer: Comparison, float| match () {
        () if types.is_float(of) => Operation::FloatCompare(float),
        () if types.is_signed(of) => Operation::Compare(integer),
        () => Operation::Compare(integer.unsigned()),
    };
    match operator {
        Binary::Add => arithmetic(bits::Binary::Add, FloatBinary::Add),
        Binary::Subtract => arithmetic(bits::Binary::Subtract, FloatBinary::Subtract),
        Binary::Multiply => arithmetic(bits::Binary::Multiply, FloatBinary::Multiply),
        Binary::Divide => {
            arithmetic(by_sign(bits::Binary::DivideSigned, bits::Binary::DivideUnsigned), FloatBinary::Divide)
        }
        Binary::Remainder => Operation::Binary(by_sign(bits::Binary::RemainderSigned, bits::Binary::RemainderUnsigned)),
        Binary::ShiftLeft => Operation::Binary(bits::Binary::ShiftLeft),
        Binary::ShiftRight => {
            Operation::Binary(by_sign(bits::Binary::ShiftRightSigned, bits::Binary::ShiftRightUnsigned))
        }
        Binary::And | Binary::Both => Operation::Binary(bits::Binary::And),
        Binary::Or | Binary::Either => Operation::Binary(bits::Binary::Or),
        Binary::Xor | Binary::Differ => Operation::Binary(bits::Binary::Xor),
        Binary::Equal => compare(Comparison::Equal, FloatComparison::Equal),
        Binary::NotEqual => compare(Comparison::NotEqual, FloatComparison::NotEqual),
        Binary::Less => compare(Comparison::LessSigned, FloatComparison::Less),
        Binary::LessOrEqual => compare(Comparison::LessOrEqualSigned, FloatComparison::LessOrEqual),
        Binary::Greater => compare(Comparison::GreaterSigned, FloatComparison::Greater),
        Binary::GreaterOrEqual => compare(Comparison::GreaterOrEqualSigned, FloatComparison::GreaterOrEqual),
    }
}

/// A shift of this many bits is done in 32 or 64, and its count is taken modulo that.
pub fn shift_width(width: Width) -> Width {
    if width <= 32 { 32 } else { 64 }
}

/// Between scalars; `None` where the bits stay as they are.
pub fn conversion(from: ir::Type, to: ir::Type, from_signed: bool, to_signed: bool) -> Option<Operation> {
    use ir::Type::Float;
    Some(match (from, to) {
        _ if from == to => return None,
        (Float(_), Float(_)) => Operation::FloatConvert(FloatConversion::Resize),
        (Float(_), _) if to_signed => Operation::FloatConvert(FloatConversion::ToSigned),
        (Float(_), _) => Operation::FloatConvert(FloatConversion::ToUnsigned),
        (_, Float(_)) if from_signed => Operation::FloatConvert(FloatConversion::FromSigned),
        (_, Float(_)) => Operation::FloatConvert(FloatConversion::FromUnsigned),
        _ if to.width() < from.width() => Operation::Resize(Resize::Truncate),
        _ if from_signed => Operation::Resize(Resize::SignExtend),
        _ => Operation::Resize(Resize::ZeroExtend),
    })
}

pub fn float_bits(value: f64, width: Width) -> u128 {
    if width == 32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}
