//! Which bits of a value are certain, and how operations carry that knowledge along.

use isacc_bits::{Binary, Comparison, Resize, Unary, WIDEST, Width, mask, sign_bit};
use isacc_ir::{Function, Value};

use super::node::{Inspect, Node};

/// The bits that are certainly clear and certainly set. The default knows nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Known {
    pub zeros: u128,
    pub ones: u128,
}

/// The number of bits up to and including the highest set one.
pub fn length(bits: u128) -> Width {
    WIDEST - bits.leading_zeros()
}

impl Known {
    pub fn exactly(bits: u128, width: Width) -> Known {
        Known { zeros: !bits & mask(width), ones: bits }
    }

    fn at_most(limit: u128, width: Width) -> Known {
        Known { zeros: mask(width) & !mask(length(limit)), ones: 0 }
    }

    pub fn constant(self, width: Width) -> Option<u128> {
        (self.zeros | self.ones == mask(width)).then_some(self.ones)
    }

    /// The bits that may be set, which is also the greatest unsigned value.
    pub fn possible(self, width: Width) -> u128 {
        !self.zeros & mask(width)
    }

    pub fn is_non_negative(self, width: Width) -> bool {
        self.zeros & sign_bit(width) != 0
    }

    /// What holds of a value that is one of two.
    pub fn either(self, other: Known) -> Known {
        Known { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    fn inverted(self) -> Known {
        Known { zeros: self.ones, ones: self.zeros }
    }

    fn map(self, change: impl Fn(u128) -> u128) -> Known {
        Known { zeros: change(self.zeros), ones: change(self.ones) }
    }

    /// What follows for an instruction from what is known of its operands.
    pub fn of(function: &Function, value: Value, operand: impl Fn(Value) -> Known) -> Known {
        let width = function.width(value);
        match function.node(value) {
            Node::Constant(bits) => Known::exactly(bits, width),
            Node::Unary(unary, input) => Known::unary(unary, operand(input), width),
            Node::Binary(binary, left, right) => Known::binary(binary, operand(left), operand(right), width),
            Node::Compare(comparison, left, right) => {
                Known::compare(comparison, operand(left), operand(right), function.width(left))
                    .map_or(Known::default(), |holds| Known::exactly(holds.into(), 1))
            }
            Node::Resize(resize, input) => {
                let from = function.width(input);
                let mut known = operand(input).map(|bits| resize.apply(bits, from, width));
                if resize == Resize::ZeroExtend {
                    known.zeros |= mask(width) & !mask(from);
                }
                known
            }
            Node::Select(condition, yes, no) => match operand(condition).constant(1) {
                Some(holds) => operand(if holds == 1 { yes } else { no }),
                None => operand(yes).either(operand(no)),
            },
            Node::Other => Known::default(),
        }
    }

    fn unary(unary: Unary, input: Known, width: Width) -> Known {
        match unary {
            _ if let Some(bits) = input.constant(width) => Known::exactly(unary.apply(bits, width), width),
            Unary::Not => input.inverted(),
            Unary::Negate => Known::sum(Known::exactly(0, width), input.inverted(), 1, width),
            Unary::SwapBytes => input.map(|bits| unary.apply(bits, width)),
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes => Known::at_most(width.into(), width),
        }
    }

    fn binary(binary: Binary, left: Known, right: Known, width: Width) -> Known {
        use Binary::*;
        if let (Some(left), Some(right)) = (left.constant(width), right.constant(width)) {
            return binary.apply(left, right, width).map_or(Known::default(), |bits| Known::exactly(bits, width));
        }
        let (most_left, most_right) = (left.possible(width), right.possible(width));
        let count = right.constant(width).filter(|&count| count < width.into());
        match binary {
            And => Known { zeros: left.zeros | right.zeros, ones: left.ones & right.ones },
            Or => Known { zeros: left.zeros & right.zeros, ones: left.ones | right.ones },
            Xor => Known {
                zeros: left.zeros & right.zeros | left.ones & right.ones,
                ones: left.zeros & right.ones | left.ones & right.zeros,
            },
            Add => Known::sum(left, right, 0, width),
            Subtract => Known::sum(left, right.inverted(), 1, width),
            Multiply => {
                let low = mask((left.zeros.trailing_ones() + right.zeros.trailing_ones()).min(width));
                Known { zeros: low | Known::at_most(most_left.saturating_mul(most_right), width).zeros, ones: 0 }
            }
            ShiftLeft | ShiftRightUnsigned | ShiftRightSigned | RotateLeft if let Some(count) = count => {
                let shift = |bits| binary.apply(bits, count, width).unwrap_or(0);
                Known { zeros: !shift(most_left) & mask(width), ones: shift(left.ones) }
            }
            ShiftLeft => Known { zeros: mask(left.zeros.trailing_ones()), ones: 0 },
            ShiftRightUnsigned => Known::at_most(most_left, width),
            ShiftRightSigned if left.is_non_negative(width) => Known::at_most(most_left, width),
            DivideUnsigned if right.ones != 0 => Known::at_most(most_left / right.ones, width),
            RemainderUnsigned if right.ones != 0 => Known::at_most(most_left.min(most_right - 1), width),
            MultiplyHighUnsigned => Known::at_most(binary.apply(most_left, most_right, width).unwrap_or(0), width),
            _ => Known::default(),
        }
    }

    /// A bit of the sum is known where both inputs are, and the least and greatest sums carry alike.
    fn sum(left: Known, right: Known, carry: u128, width: Width) -> Known {
        let greatest = (!left.zeros).wrapping_add(!right.zeros).wrapping_add(carry);
        let least = left.ones.wrapping_add(right.ones).wrapping_add(carry);
        let certain = (left.zeros | left.ones) & (right.zeros | right.ones) & !(greatest ^ least) & mask(width);
        Known { zeros: !least & certain, ones: least & certain }
    }

    pub fn compare(comparison: Comparison, left: Known, right: Known, width: Width) -> Option<bool> {
        if comparison.is_equality() {
            let differ = left.zeros & right.ones | left.ones & right.zeros != 0;
            let decided = differ || left.constant(width).and(right.constant(width)).is_some();
            return decided.then_some(differ == (comparison == Comparison::NotEqual));
        }
        let extremes = |known: Known| {
            let open_sign = if comparison.is_signed() { sign_bit(width) & !(known.zeros | known.ones) } else { 0 };
            (known.ones | open_sign, known.possible(width) & !open_sign)
        };
        let ((left_low, left_high), (right_low, right_high)) = (extremes(left), extremes(right));
        let holds = comparison.apply(left_low, right_high, width);
        (holds == comparison.apply(left_high, right_low, width)).then_some(holds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knowledge_is_never_contradicted() {
        let width = 3;
        let all = || (0..8).flat_map(|bits| (0..8).map(move |seen| (bits, Known::exactly(bits, 3).map(|b| b & seen))));
        for ((a, left), (b, right)) in all().flat_map(|left| all().map(move |right| (left, right))) {
            for &binary in Binary::ALL {
                let known = Known::binary(binary, left, right, width);
                let agrees = |result: u128| known.zeros & result == 0 && known.ones & !result == 0;
                assert!(binary.apply(a, b, width).is_none_or(agrees), "{binary:?} {left:?} {right:?}");
            }
            for &comparison in Comparison::ALL {
                assert_ne!(Known::compare(comparison, left, right, width), Some(!comparison.apply(a, b, width)));
            }
        }
    }
}
