//! Float arithmetic in whole numbers, for any rounding mode and with its exceptions.

use super::environment::{Exceptions, Rounding};
use crate::{WIDEST, Width, mask, sign_bit};

/// The layout of a float of 32 or 64 bits.
#[derive(Clone, Copy)]
pub struct Format(pub Width);

impl Format {
    pub fn fraction(self) -> Width {
        if self.0 == 32 { 23 } else { 52 }
    }

    /// The exponent of the lowest bit of the smallest number.
    fn least_exponent(self) -> i32 {
        if self.0 == 32 { -149 } else { -1074 }
    }

    pub fn infinity(self) -> u128 {
        mask(self.0 - 1) & !mask(self.fraction())
    }

    pub fn quiet_bit(self) -> u128 {
        1 << (self.fraction() - 1)
    }

    pub fn magnitude(self, bits: u128) -> u128 {
        bits & mask(self.0 - 1)
    }

    pub fn is_negative(self, bits: u128) -> bool {
        bits & sign_bit(self.0) != 0
    }

    pub fn is_infinite(self, bits: u128) -> bool {
        self.magnitude(bits) == self.infinity()
    }

    pub fn is_nan(self, bits: u128) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub fn is_signaling(self, bits: u128) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub fn with_sign(self, negative: bool, magnitude: u128) -> u128 {
        u128::from(negative) << (self.0 - 1) | magnitude
    }

    /// The value of a finite float.
    pub fn unpack(self, bits: u128) -> Exact {
        let (biased, fraction) = (self.magnitude(bits) >> self.fraction(), bits & mask(self.fraction()));
        Exact {
            negative: self.is_negative(bits),
            digits: fraction | u128::from(biased != 0) << self.fraction(),
            exponent: self.least_exponent() + (biased as i32 - 1).max(0),
        }
    }

    pub fn pack(self, value: Exact, rounding: Rounding, tiny_before_rounding: bool) -> (u128, Exceptions) {
        if value.digits == 0 {
            return (self.with_sign(value.negative, 0), Exceptions::NONE);
        }
        // The exponent of the last bit that is kept, were there no least one.
        let unbounded = value.exponent + value.digits.ilog2() as i32 - self.fraction() as i32;
        let last = unbounded.max(self.least_exponent());
        let (digits, is_inexact) = value.in_units_of(last, rounding);
        // The leading bit, and any carry from the rounding, add to the exponent.
        let magnitude = (((last - self.least_exponent()) as u128) << self.fraction()) + digits;
        if magnitude >= self.infinity() {
            let grows = rounding.goes_away_from_zero(value.negative, true, std::cmp::Ordering::Greater);
            let largest = self.infinity() - u128::from(!grows);
            return (self.with_sign(value.negative, largest), Exceptions::OVERFLOW | Exceptions::INEXACT);
        }
        let reaches_normal =
            || unbounded + 1 == last && value.in_units_of(unbounded, rounding).0 >> (self.fraction() + 1) != 0;
        let is_tiny = unbounded < last && (tiny_before_rounding || !reaches_normal());
        let raised = (Exceptions::INEXACT | Exceptions::UNDERFLOW.when(is_tiny)).when(is_inexact);
        (self.with_sign(value.negative, magnitude), raised)
    }
}

/// `digits` times two to the `exponent`. Where a result has more digits than fit, the lowest is
/// set to stand for the rest, far enough below those of a float not to change how it rounds.
#[derive(Clone, Copy)]
pub struct Exact {
    pub negative: bool,
    pub digits: u128,
    pub exponent: i32,
}

impl Exact {
    /// The same value with its leading digit at this bit.
    fn led_by(self, bit: Width) -> Exact {
        let shift = self.digits.checked_ilog2().map_or(0, |leading| bit - leading);
        Exact { digits: self.digits << shift, exponent: self.exponent - shift as i32, ..self }
    }

    /// The magnitude as a whole number of units of two to the `exponent`, and whether it had to be
    /// rounded. One that is too large saturates.
    pub fn in_units_of(self, exponent: i32, rounding: Rounding) -> (u128, bool) {
        let shift = exponent.abs_diff(self.exponent);
        if exponent <= self.exponent {
            let fits = self.digits == 0 || shift <= self.digits.leading_zeros();
            return (if fits { self.digits.unbounded_shl(shift) } else { u128::MAX }, false);
        }
        let (kept, lost) = (self.digits.unbounded_shr(shift), self.digits & mask(shift));
        let against_half = if shift > WIDEST { std::cmp::Ordering::Less } else { lost.cmp(&sign_bit(shift)) };
        let grows = lost != 0 && rounding.goes_away_from_zero(self.negative, kept & 1 == 1, against_half);
        (kept + u128::from(grows), lost != 0)
    }

    pub fn sum(self, other: Exact, rounding: Rounding) -> Exact {
        let [mut large, mut small] = [self, other].map(|value| value.led_by(WIDEST - 3));
        let size = |value: Exact| (value.digits != 0, value.exponent, value.digits);
        if size(large) < size(small) {
            std::mem::swap(&mut large, &mut small);
        }
        let shift = large.exponent.abs_diff(small.exponent);
        let aligned = small.digits.unbounded_shr(shift) | u128::from(small.digits & mask(shift) != 0);
        match large.negative == small.negative {
            true => Exact { digits: large.digits + aligned, ..large },
            false if large.digits == aligned => Exact { negative: rounding == Rounding::Down, digits: 0, exponent: 0 },
            false => Exact { digits: large.digits - aligned, ..large },
        }
    }

    pub fn product(self, other: Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            digits: self.digits * other.digits,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The divisor is not zero.
    pub fn quotient(self, divisor: Exact) -> Exact {
        let dividend = self.led_by(WIDEST - 1);
        let digits = dividend.digits / divisor.digits;
        Exact {
            negative: self.negative != divisor.negative,
            digits: digits | u128::from(digits * divisor.digits != dividend.digits),
            exponent: dividend.exponent - divisor.exponent,
        }
    }

    pub fn square_root(self) -> Exact {
        let square = self.led_by(WIDEST - 2);
        let digits = square.digits << (square.exponent & 1);
        let root = digits.isqrt();
        Exact { digits: root | u128::from(root * root != digits), exponent: square.exponent >> 1, ..self }
    }
}
