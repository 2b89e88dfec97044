//! What is certain about a word's upper bits, which lets most extensions of narrow integers vanish.

use isacc_bits::{Binary, Width, mask};
use smallvec::SmallVec;

use crate::float::FloatOperator;
use crate::operator::{HALF, Operator};

#[derive(Clone, Copy, Debug)]
pub struct Known {
    /// The bits that may be set.
    pub possible: u64,
    /// The value is a signed number of this many bits.
    pub signed_bits: Width,
}

impl Known {
    pub fn nothing(word: Width) -> Known {
        Known::within(u64::MAX, word)
    }

    pub fn within(possible: u64, word: Width) -> Known {
        let possible = possible & mask(word) as u64;
        Known { possible, signed_bits: (65 - possible.leading_zeros()).min(word) }
    }

    pub fn extended(bits: Width, is_signed: bool, word: Width) -> Known {
        if is_signed {
            Known { signed_bits: bits, ..Known::nothing(word) }
        } else {
            Known::within(mask(bits) as u64, word)
        }
    }

    pub fn constant(value: u64, word: Width) -> Known {
        let inverted = Known::within(!value, word);
        Known::within(value, word).signed_in(inverted.signed_bits)
    }

    fn signed_in(self, bits: Width) -> Known {
        Known { signed_bits: self.signed_bits.min(bits.max(1)), ..self }
    }

    fn unsigned_bits(self) -> Width {
        64 - self.possible.leading_zeros()
    }

    /// `constant` is the value of the second operand.
    pub fn of(operator: Operator, operands: &[Known], constant: Option<u64>, word: Width) -> Known {
        let up_to = |bits: Width| Known::within(mask(bits) as u64, word);
        let count = constant.map(|count| count.min(63) as Width);
        match (operator, operands, count) {
            (Operator::Compare(_) | Operator::Float(FloatOperator::Compare(..)), ..) => up_to(1),
            (Operator::Load(cell), ..) if !cell.float => Known::extended(cell.width, cell.signed, word),
            (Operator::SignExtend, _, Some(bits)) => Known::extended(bits, true, word),
            (Operator::Select, &[_, left, right], _)
            | (Operator::Binary(Binary::Or | Binary::Xor), &[left, right], _) => {
                Known::within(left.possible | right.possible, word).signed_in(left.signed_bits.max(right.signed_bits))
            }
            (Operator::Binary(operation), &[left, right], count) => {
                let widest = left.signed_bits.max(right.signed_bits);
                match (operation, count) {
                    (Binary::And, _) => Known::within(left.possible & right.possible, word).signed_in(widest),
                    (Binary::Add, _) => {
                        up_to(left.unsigned_bits().max(right.unsigned_bits()) + 1).signed_in(widest + 1)
                    }
                    (Binary::Subtract, _) => Known::nothing(word).signed_in(widest + 1),
                    (Binary::Multiply, _) => up_to(left.unsigned_bits() + right.unsigned_bits())
                        .signed_in(left.signed_bits + right.signed_bits),
                    (Binary::ShiftLeft, Some(count)) => {
                        Known::within(left.possible << count, word).signed_in(left.signed_bits + count)
                    }
                    (Binary::ShiftRightUnsigned, Some(count)) => Known::within(left.possible >> count, word),
                    (Binary::ShiftRightSigned, Some(count)) if left.unsigned_bits() < word => {
                        Known::within(left.possible >> count, word)
                    }
                    (Binary::ShiftRightSigned, count) => {
                        Known::nothing(word).signed_in(left.signed_bits.saturating_sub(count.unwrap_or(0)))
                    }
                    (Binary::ShiftRightUnsigned | Binary::DivideUnsigned | Binary::RemainderUnsigned, _) => {
                        up_to(left.unsigned_bits())
                    }
                    _ => Known::nothing(word),
                }
            }
            _ => Known::nothing(word),
        }
    }

    /// The same for an operation on the low halves of words, whose result is extended.
    pub fn of_half(operator: Operator, operands: &[Known], constant: Option<u64>, is_signed: bool) -> Known {
        let halves: SmallVec<[Known; 2]> =
            operands.iter().map(|operand| Known::within(operand.possible, HALF)).collect();
        let low = Known::of(operator, &halves, constant.map(|constant| constant & mask(HALF) as u64), HALF);
        if is_signed && low.unsigned_bits() == HALF {
            Known::extended(HALF, true, 2 * HALF)
        } else {
            Known::within(low.possible, 2 * HALF)
        }
    }

    /// Both facts at once.
    pub fn and(self, other: Known, word: Width) -> Known {
        Known::within(self.possible & other.possible, word).signed_in(self.signed_bits.min(other.signed_bits))
    }
}
