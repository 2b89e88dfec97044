//! Operations on two's-complement integers.

use crate::{WIDEST, Width, mask, operations, signed, wrap};

operations! {
    /// An operation whose operand and result have one width.
    Unary {
        Negate = "neg",
        Not = "not",
        /// Gives the width for zero.
        LeadingZeros = "clz",
        /// Gives the width for zero.
        TrailingZeros = "ctz",
        CountOnes = "popcount",
        /// Reverses the 8-bit bytes; the width is a multiple of 8.
        SwapBytes = "bswap",
    }
}

impl Unary {
    pub fn apply(self, value: u128, width: Width) -> u128 {
        let result = match self {
            Unary::Negate => value.wrapping_neg(),
            Unary::Not => !value,
            Unary::LeadingZeros => u128::from(value.leading_zeros() - (WIDEST - width)),
            Unary::TrailingZeros => u128::from(value.trailing_zeros().min(width)),
            Unary::CountOnes => u128::from(value.count_ones()),
            Unary::SwapBytes => value.swap_bytes() >> (WIDEST - width),
        };
        result & mask(width)
    }
}

operations! {
    /// An operation whose operands and result all have one width. Results wrap, and a shift
    /// by the width or more shifts everything out.
    Binary {
        Add = "add",
        Subtract = "sub",
        Multiply = "mul",
        /// The upper half of the double-width product.
        MultiplyHighSigned = "smulh",
        MultiplyHighUnsigned = "umulh",
        /// Truncates; the lowest value divided by -1 is itself.
        DivideSigned = "sdiv",
        DivideUnsigned = "udiv",
        RemainderSigned = "srem",
        RemainderUnsigned = "urem",
        And = "and",
        Or = "or",
        Xor = "xor",
        ShiftLeft = "shl",
        ShiftRightUnsigned = "lshr",
        ShiftRightSigned = "ashr",
        /// The count is taken modulo the width.
        RotateLeft = "rotl",
    }
}

impl Binary {
    /// `None` for a division by zero.
    pub fn apply(self, left: u128, right: u128, width: Width) -> Option<u128> {
        let count = right.min(u128::from(WIDEST)) as u32;
        let result = match self {
            _ if self.is_division() && right == 0 => return None,
            Binary::Add => left.wrapping_add(right),
            Binary::Subtract => left.wrapping_sub(right),
            Binary::Multiply => left.wrapping_mul(right),
            Binary::MultiplyHighUnsigned => high_product(left, right, width),
            Binary::MultiplyHighSigned => {
                let correction = |sign: u128, other: u128| if signed(sign, width) < 0 { other } else { 0 };
                high_product(left, right, width)
                    .wrapping_sub(correction(left, right))
                    .wrapping_sub(correction(right, left))
            }
            Binary::DivideSigned => signed(left, width).wrapping_div(signed(right, width)) as u128,
            Binary::DivideUnsigned => left / right,
            Binary::RemainderSigned => signed(left, width).wrapping_rem(signed(right, width)) as u128,
            Binary::RemainderUnsigned => left % right,
            Binary::And => left & right,
            Binary::Or => left | right,
            Binary::Xor => left ^ right,
            Binary::ShiftLeft => left.unbounded_shl(count),
            Binary::ShiftRightUnsigned => left.unbounded_shr(count),
            Binary::ShiftRightSigned => signed(left, width).unbounded_shr(count) as u128,
            Binary::RotateLeft => {
                let count = (right % u128::from(width)) as u32;
                left << count | left.unbounded_shr(width - count)
            }
        };
        Some(result & mask(width))
    }

    pub fn is_commutative(self) -> bool {
        self.is_associative() || matches!(self, Binary::MultiplyHighSigned | Binary::MultiplyHighUnsigned)
    }

    pub fn is_associative(self) -> bool {
        matches!(self, Binary::Add | Binary::Multiply | Binary::And | Binary::Or | Binary::Xor)
    }

    pub fn is_division(self) -> bool {
        use Binary::*;
        matches!(self, DivideSigned | DivideUnsigned | RemainderSigned | RemainderUnsigned)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Binary::ShiftLeft | Binary::ShiftRightUnsigned | Binary::ShiftRightSigned)
    }

    /// The right operand that leaves the left one unchanged.
    pub fn identity(self, width: Width) -> Option<u128> {
        use Binary::*;
        match self {
            Add | Subtract | Or | Xor | ShiftLeft | ShiftRightUnsigned | ShiftRightSigned | RotateLeft => Some(0),
            Multiply | DivideSigned | DivideUnsigned => Some(1),
            And => Some(mask(width)),
            MultiplyHighSigned | MultiplyHighUnsigned | RemainderSigned | RemainderUnsigned => None,
        }
    }
}

fn high_product(left: u128, right: u128, width: Width) -> u128 {
    let (low, high) = left.carrying_mul(right, 0);
    low.unbounded_shr(width) | high << (WIDEST - width)
}

operations! {
    /// A comparison of two integers of one width.
    Comparison {
        Equal = "eq",
        NotEqual = "ne",
        LessSigned = "slt",
        LessOrEqualSigned = "sle",
        GreaterSigned = "sgt",
        GreaterOrEqualSigned = "sge",
        LessUnsigned = "ult",
        LessOrEqualUnsigned = "ule",
        GreaterUnsigned = "ugt",
        GreaterOrEqualUnsigned = "uge",
    }
}

impl Comparison {
    pub fn apply(self, left: u128, right: u128, width: Width) -> bool {
        use Comparison::*;
        let order = if self.is_signed() { signed(left, width).cmp(&signed(right, width)) } else { left.cmp(&right) };
        match self {
            Equal => order.is_eq(),
            NotEqual => order.is_ne(),
            LessSigned | LessUnsigned => order.is_lt(),
            LessOrEqualSigned | LessOrEqualUnsigned => order.is_le(),
            GreaterSigned | GreaterUnsigned => order.is_gt(),
            GreaterOrEqualSigned | GreaterOrEqualUnsigned => order.is_ge(),
        }
    }

    pub fn is_signed(self) -> bool {
        self.unsigned() != self
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Comparison::Equal | Comparison::NotEqual)
    }

    /// The same order, on unsigned numbers.
    pub fn unsigned(self) -> Comparison {
        use Comparison::*;
        match self {
            LessSigned => LessUnsigned,
            LessOrEqualSigned => LessOrEqualUnsigned,
            GreaterSigned => GreaterUnsigned,
            GreaterOrEqualSigned => GreaterOrEqualUnsigned,
            other => other,
        }
    }

    /// The same order, on signed numbers.
    pub fn signed(self) -> Comparison {
        use Comparison::*;
        match self {
            LessUnsigned => LessSigned,
            LessOrEqualUnsigned => LessOrEqualSigned,
            GreaterUnsigned => GreaterSigned,
            GreaterOrEqualUnsigned => GreaterOrEqualSigned,
            other => other,
        }
    }

    /// The comparison that holds exactly when this one does not.
    pub fn inverted(self) -> Comparison {
        use Comparison::*;
        match self {
            Equal => NotEqual,
            NotEqual => Equal,
            LessSigned => GreaterOrEqualSigned,
            LessOrEqualSigned => GreaterSigned,
            GreaterSigned => LessOrEqualSigned,
            GreaterOrEqualSigned => LessSigned,
            LessUnsigned => GreaterOrEqualUnsigned,
            LessOrEqualUnsigned => GreaterUnsigned,
            GreaterUnsigned => LessOrEqualUnsigned,
            GreaterOrEqualUnsigned => LessUnsigned,
        }
    }

    /// The comparison that gives the same answer with its operands exchanged.
    pub fn swapped(self) -> Comparison {
        use Comparison::*;
        match self {
            Equal | NotEqual => self,
            LessSigned => GreaterSigned,
            LessOrEqualSigned => GreaterOrEqualSigned,
            GreaterSigned => LessSigned,
            GreaterOrEqualSigned => LessOrEqualSigned,
            LessUnsigned => GreaterUnsigned,
            LessOrEqualUnsigned => GreaterOrEqualUnsigned,
            GreaterUnsigned => LessUnsigned,
            GreaterOrEqualUnsigned => LessOrEqualUnsigned,
        }
    }
}

operations! {
    /// A change of width.
    Resize {
        Truncate = "trunc",
        ZeroExtend = "zext",
        SignExtend = "sext",
    }
}

impl Resize {
    pub fn apply(self, value: u128, from: Width, to: Width) -> u128 {
        match self {
            Resize::Truncate | Resize::ZeroExtend => value & mask(to),
            Resize::SignExtend => wrap(signed(value, from), to),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_agree_with_native_bytes() {
        for (left, right) in (0..=255u8).flat_map(|left| (0..=255u8).map(move |right| (left, right))) {
            let apply = |operation: Binary| operation.apply(left.into(), right.into(), 8).map(|value| value as u8);
            let (a, b) = (i32::from(left as i8), i32::from(right as i8));
            assert_eq!(apply(Binary::MultiplyHighSigned), Some(((a * b) >> 8) as u8));
            assert_eq!(apply(Binary::DivideSigned), a.checked_div(b).map(|value| value as u8));
            assert_eq!(apply(Binary::ShiftRightSigned), Some((a >> right.min(31)) as u8));
            assert_eq!(apply(Binary::RotateLeft), Some(left.rotate_left(right.into())));
            for &comparison in Comparison::ALL {
                let holds = comparison.apply(left.into(), right.into(), 8);
                assert_eq!(comparison.inverted().apply(left.into(), right.into(), 8), !holds);
                assert_eq!(comparison.swapped().apply(right.into(), left.into(), 8), holds);
            }
        }
    }
}
