//! Intervals of integers, kept for both the signed and the unsigned reading of the same bits.

use isacc_bits::{Binary, Comparison, Resize, Unary, Width, mask, signed, wrap};

use super::known_bits::length;

/// Wider integers are not tracked, which keeps all arithmetic here within `i128`.
pub const WIDEST_TRACKED: Width = 64;

/// The least and the greatest value.
pub type Bounds = (i128, i128);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub signed: Bounds,
    pub unsigned: Bounds,
}

fn overlap(first: Bounds, second: Bounds) -> Bounds {
    (first.0.max(second.0), first.1.min(second.1))
}

impl Interval {
    pub fn full(width: Width) -> Interval {
        let top = mask(width.min(WIDEST_TRACKED + 2)) as i128;
        Interval { signed: (!(top >> 1), top >> 1), unsigned: (0, top) }
    }

    pub fn exactly(bits: u128, width: Width) -> Interval {
        Interval::wrapping((bits as i128, bits as i128), width)
    }

    /// The values that a run of whole numbers leaves in `width` bits.
    pub fn wrapping((low, high): Bounds, width: Width) -> Interval {
        let full = Interval::full(width);
        let Some(span) = high.checked_sub(low).filter(|&span| width <= WIDEST_TRACKED && span <= full.unsigned.1)
        else {
            return full;
        };
        let fit = |start: i128, all: Bounds| if start + span <= all.1 { (start, start + span) } else { all };
        Interval {
            signed: fit(signed(low as u128, width), full.signed),
            unsigned: fit(wrap(low, width) as i128, full.unsigned),
        }
    }

    pub fn bounds(self, is_signed: bool) -> Bounds {
        if is_signed { self.signed } else { self.unsigned }
    }

    pub fn constant(self) -> Option<u128> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0 as u128)
    }

    pub fn is_non_negative(self) -> bool {
        self.signed.0 >= 0
    }

    /// Whether every value is the given extension of its low `width` bits.
    pub fn fits(self, is_signed: bool, width: Width) -> bool {
        let bounds = self.bounds(is_signed);
        width <= WIDEST_TRACKED && overlap(bounds, Interval::full(width).bounds(is_signed)) == bounds
    }

    pub fn union(self, other: Interval) -> Interval {
        let hull = |first: Bounds, second: Bounds| (first.0.min(second.0), first.1.max(second.1));
        Interval { signed: hull(self.signed, other.signed), unsigned: hull(self.unsigned, other.unsigned) }
    }

    /// An empty result can only describe code that never runs, so `self` does as well there.
    pub fn intersect(self, other: Interval, width: Width) -> Interval {
        let both = |a: Interval, b: Interval| {
            let result = Interval { signed: overlap(a.signed, b.signed), unsigned: overlap(a.unsigned, b.unsigned) };
            if result.signed.0 <= result.signed.1 && result.unsigned.0 <= result.unsigned.1 { result } else { a }
        };
        let plain = both(self, other);
        both(both(plain, Interval::wrapping(plain.signed, width)), Interval::wrapping(plain.unsigned, width))
    }

    /// What remains of `self` where it stands in a comparison to something in `other`.
    pub fn constrain(self, comparison: Comparison, other: Interval, width: Width) -> Interval {
        use Comparison::*;
        let is_signed = comparison.is_signed();
        let (all, bound) = (Interval::full(width).bounds(is_signed), other.bounds(is_signed));
        let allowed = match comparison.unsigned() {
            Equal => return self.intersect(other, width),
            NotEqual if other.constant().is_some() => {
                let trim =
                    |(low, high): Bounds, hole: i128| (low + i128::from(low == hole), high - i128::from(high == hole));
                let rest =
                    Interval { signed: trim(self.signed, other.signed.0), unsigned: trim(self.unsigned, bound.0) };
                return self.intersect(rest, width);
            }
            LessUnsigned => (all.0, bound.1 - 1),
            LessOrEqualUnsigned => (all.0, bound.1),
            GreaterUnsigned => (bound.0 + 1, all.1),
            GreaterOrEqualUnsigned => (bound.0, all.1),
            _ => return self,
        };
        self.intersect(Interval::wrapping(allowed, width), width)
    }

    /// The orders, as a set of [`orders`], in which a value from here can stand to one from `other`.
    pub fn orders(self, other: Interval, is_signed: bool) -> u8 {
        let (left, right) = (self.bounds(is_signed), other.bounds(is_signed));
        let meet = [overlap(self.signed, other.signed), overlap(self.unsigned, other.unsigned)];
        order_set(left.0 < right.1, meet.iter().all(|(low, high)| low <= high), left.1 > right.0)
    }

    pub fn unary(self, unary: Unary, width: Width) -> Interval {
        match unary {
            Unary::Negate => Interval::exactly(0, width).binary(Binary::Subtract, self, width),
            Unary::Not => Interval::exactly(mask(width), width).binary(Binary::Subtract, self, width),
            Unary::SwapBytes => Interval::full(width),
            _ => Interval::wrapping((0, width.into()), width),
        }
    }

    pub fn resize(self, resize: Resize, width: Width) -> Interval {
        match resize {
            Resize::ZeroExtend => Interval::wrapping(self.unsigned, width),
            Resize::SignExtend => Interval::wrapping(self.signed, width),
            Resize::Truncate => {
                Interval::wrapping(self.unsigned, width).intersect(Interval::wrapping(self.signed, width), width)
            }
        }
    }

    pub fn binary(self, binary: Binary, other: Interval, width: Width) -> Interval {
        let read = |is_signed| {
            let bounds = whole_result(binary, is_signed, self.bounds(is_signed), other.bounds(is_signed), width);
            bounds.map_or(Interval::full(width), |bounds| Interval::wrapping(bounds, width))
        };
        read(false).intersect(read(true), width)
    }
}

/// The bounds of a result before it wraps, from one reading of the operands.
fn whole_result(binary: Binary, is_signed: bool, left: Bounds, right: Bounds, width: Width) -> Option<Bounds> {
    use Binary::*;
    let corners = |apply: fn(i128, i128) -> Option<i128>| {
        let all = [apply(left.0, right.0)?, apply(left.0, right.1)?, apply(left.1, right.0)?, apply(left.1, right.1)?];
        Some((all.into_iter().min()?, all.into_iter().max()?))
    };
    let is_count = right.0 >= 0 && right.1 < width.into();
    match (binary, is_signed) {
        (Add, _) => Some((left.0 + right.0, left.1 + right.1)),
        (Subtract, _) => Some((left.0 - right.1, left.1 - right.0)),
        (Multiply, _) => corners(i128::checked_mul),
        (ShiftLeft, _) if is_count => corners(|value, count| value.checked_mul(1 << count)),
        (ShiftRightUnsigned, false) | (ShiftRightSigned, true) if is_count => {
            corners(|value, count| Some(value >> count))
        }
        (DivideUnsigned, false) | (DivideSigned, true) if right.0 > 0 => corners(i128::checked_div),
        (RemainderUnsigned, false) | (RemainderSigned, true) if right.0 > 0 => {
            Some((left.0.clamp(1 - right.1, 0), left.1.clamp(0, right.1 - 1)))
        }
        (And, false) => Some((0, left.1.min(right.1))),
        (Or | Xor, false) => Some((0, mask(length((left.1 | right.1) as u128)) as i128)),
        (And | Or | Xor, true) => {
            let top = mask(length((!left.0).max(left.1).max(!right.0).max(right.1) as u128)) as i128;
            Some((!top, top))
        }
        _ => None,
    }
}

pub const EQUAL: u8 = order_set(false, true, false);

const fn order_set(less: bool, equal: bool, greater: bool) -> u8 {
    less as u8 | (equal as u8) << 1 | (greater as u8) << 2
}

/// The set of orders in which a comparison holds.
pub fn orders(comparison: Comparison) -> u8 {
    order_set(comparison.apply(0, 1, 8), comparison.apply(0, 0, 8), comparison.apply(1, 0, 8))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(interval: Interval, bits: u128) -> bool {
        Interval::exactly(bits, 3).union(interval) == interval
    }

    #[test]
    fn intervals_hold_every_result() {
        let runs = || {
            (0..8i128).flat_map(|low| (low..low + 8).flat_map(move |high| (low..=high).map(move |at| (low, high, at))))
        };
        let all = || runs().map(|(low, high, at)| (wrap(at, 3), Interval::wrapping((low, high), 3)));
        for ((a, left), (b, right)) in all().flat_map(|left| all().map(move |right| (left, right))) {
            for &binary in Binary::ALL {
                let result = left.binary(binary, right, 3);
                assert!(binary.apply(a, b, 3).is_none_or(|bits| holds(result, bits)), "{binary:?} {left:?} {right:?}");
            }
            for &comparison in Comparison::ALL.iter().filter(|comparison| comparison.apply(a, b, 3)) {
                assert!(holds(left.constrain(comparison, right, 3), a));
                assert_ne!(left.orders(right, comparison.is_signed()) & orders(comparison), 0);
            }
        }
    }
}
