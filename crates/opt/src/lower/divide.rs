//! Division by a constant, without dividing.
//!
//! Each method builds its whole sequence, and the cheapest is kept: a product with the
//! reciprocal (Granlund and Montgomery), in the low half where the dividend is small or in
//! the high half; or, with no multiplier, a sum of shifted copies of the dividend that falls
//! a little short and is then corrected from the remainder.

use isacc_bits::Binary::{self, *};
use isacc_bits::{Comparison, Resize, Unary, Width, mask, signed};
use isacc_ir::Value;

use super::multiply::multiply;
use crate::analysis::interval::{Interval, WIDEST_TRACKED};
use crate::analysis::known_bits::length;
use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::builder::{Build, Builder};

/// An estimate is corrected by at most this many comparisons.
const MOST_COMPARISONS: u128 = 4;

#[derive(Clone, Copy)]
struct Division<'a> {
    context: &'a Context<'a>,
    dividend: Value,
    divisor: u128,
    width: Width,
    /// The dividend, or its magnitude, is below two to this power.
    bits: Width,
}

type Method<'a> = fn(Division<'a>, &mut Builder) -> Option<Value>;

/// The quotient or remainder by a constant, if there is a cheaper way than dividing.
pub fn by_constant(
    builder: &mut Builder,
    context: &Context,
    binary: Binary,
    dividend: Value,
    divisor: u128,
    interval: Interval,
) -> Option<Value> {
    let width = builder.width(dividend);
    let is_signed = matches!(binary, DivideSigned | RemainderSigned);
    let start = builder.made.len();
    // Narrow integers are divided as words, which have room for the products.
    let wide = width.max(context.layout.word);
    let extension = if is_signed { Resize::SignExtend } else { Resize::ZeroExtend };
    let (dividend, divisor) = (builder.resize(extension, dividend, wide), extension.apply(divisor, width, wide));
    let (low, high) = interval.bounds(is_signed);
    let bits = if width > WIDEST_TRACKED { width } else { length(low.unsigned_abs().max(high.unsigned_abs())) };
    let magnitude = if is_signed { signed(divisor, wide).unsigned_abs() } else { divisor };
    let division = Division { context, dividend, divisor: magnitude, width: wide, bits };
    let quotient = if low < 0 { division.signed(builder) } else { division.unsigned(builder) };
    let result = quotient.map(|quotient| match binary {
        RemainderUnsigned if magnitude.is_power_of_two() => builder.apply(And, dividend, magnitude - 1),
        RemainderSigned | RemainderUnsigned => division.remainder(builder, quotient),
        _ if is_signed && signed(divisor, wide) < 0 => builder.unary(Unary::Negate, quotient),
        _ => quotient,
    });
    // Dividing needs the divisor in a register too.
    let limit = context.binary_cost(binary, width, None) + context.costs.add;
    let result = result.filter(|_| {
        magnitude.is_power_of_two() && !(low < 0 && context.for_size()) || cost(builder, context, start) <= limit
    });
    if result.is_none() {
        builder.made.truncate(start);
    }
    Some(builder.resize_unsigned(result?, width))
}

fn cost(builder: &Builder, context: &Context, start: usize) -> u32 {
    // A multiplier is a wide constant. That takes room, but usually no time inside a loop.
    let multiplier = context.costs.add * if context.for_size() { 2 } else { 1 };
    let constant =
        |value| builder.with_constant(value, MultiplyHighUnsigned).or(builder.with_constant(value, MultiplyHighSigned));
    let each = |&value: &Value| context.cost(builder.function, value) + constant(value).map_or(0, |_| multiplier);
    builder.made[start..].iter().map(each).sum()
}

/// The least shift from `lowest` up, with its multiplier, such that multiplying and shifting
/// divides every number below `2^bits` exactly.
fn reciprocal(divisor: u128, bits: Width, lowest: Width) -> Option<(u128, Width)> {
    (lowest..u128::BITS).find_map(|shift| {
        let multiplier = (1u128 << shift).div_ceil(divisor);
        let excess = multiplier.checked_mul(divisor)? - (1 << shift);
        (shift >= bits && excess <= 1 << (shift - bits)).then_some((multiplier, shift))
    })
}

impl<'a> Division<'a> {
    fn cheapest(self, builder: &mut Builder, methods: &[Method<'a>]) -> Option<Value> {
        let start = builder.made.len();
        let attempts = methods.iter().filter_map(|method| {
            let result = method(self, builder);
            let attempt = (cost(builder, self.context, start), builder.made.split_off(start));
            Some((attempt, result?))
        });
        let ((_, made), result) = attempts.min_by_key(|((cost, _), _)| *cost)?;
        builder.made.extend(made);
        Some(result)
    }

    fn remainder(self, builder: &mut Builder, quotient: Value) -> Value {
        let product = multiply(builder, self.context, quotient, self.divisor);
        builder.binary(Subtract, self.dividend, product)
    }

    fn unsigned(self, builder: &mut Builder) -> Option<Value> {
        if self.divisor.is_power_of_two() {
            return Some(builder.apply(ShiftRightUnsigned, self.dividend, self.divisor.ilog2()));
        }
        self.cheapest(builder, &[Self::by_comparisons, Self::by_low_product, Self::by_high_product, Self::by_shifts])
    }

    fn signed(self, builder: &mut Builder) -> Option<Value> {
        self.cheapest(builder, &[Self::by_signed_shift, Self::by_signed_product, Self::by_magnitude])
    }

    fn by_comparisons(self, builder: &mut Builder) -> Option<Value> {
        self.count_multiples(builder, mask(self.bits) / self.divisor)
    }

    fn count_multiples(self, builder: &mut Builder, most: u128) -> Option<Value> {
        let zero = builder.constant(self.width, 0);
        (most <= MOST_COMPARISONS).then(|| {
            (1..=most).fold(zero, |sum, multiple| {
                let reached =
                    builder.compare_with(Comparison::GreaterUnsigned, self.dividend, multiple * self.divisor - 1);
                let one = builder.resize_unsigned(reached, self.width);
                builder.binary(Add, sum, one)
            })
        })
    }

    fn by_low_product(self, builder: &mut Builder) -> Option<Value> {
        let (multiplier, shift) = reciprocal(self.divisor, self.bits, 0)?;
        (length(multiplier) + self.bits <= self.width && shift < self.width).then(|| {
            let product = multiply(builder, self.context, self.dividend, multiplier);
            builder.apply(ShiftRightUnsigned, product, shift)
        })
    }

    fn by_high_product(self, builder: &mut Builder) -> Option<Value> {
        let (multiplier, shift) = reciprocal(self.divisor, self.bits, self.width)?;
        if length(multiplier) <= self.width {
            let high = self.high_product(builder, multiplier)?;
            return Some(builder.apply(ShiftRightUnsigned, high, shift - self.width));
        }
        if let even @ 1.. = self.divisor.trailing_zeros() {
            let dividend = builder.apply(ShiftRightUnsigned, self.dividend, even);
            return Division { dividend, divisor: self.divisor >> even, bits: self.bits - even, ..self }
                .by_high_product(builder);
        }
        // The multiplier's top bit is added separately, halved so that the sum cannot overflow.
        let high = self.high_product(builder, multiplier & mask(self.width))?;
        let rest = builder.binary(Subtract, self.dividend, high);
        let half = builder.apply(ShiftRightUnsigned, rest, 1u8);
        let sum = builder.binary(Add, half, high);
        Some(builder.apply(ShiftRightUnsigned, sum, shift - self.width - 1))
    }

    fn high_product(self, builder: &mut Builder, multiplier: u128) -> Option<Value> {
        let word = self.context.layout.word;
        self.context.costs.multiply_high.filter(|_| self.width == word || self.width == 2 * word)?;
        if self.width == word {
            return Some(builder.apply(MultiplyHighUnsigned, self.dividend, multiplier));
        }
        let upper = builder.apply(ShiftRightUnsigned, self.dividend, word);
        let halves = [builder.resize_unsigned(self.dividend, word), builder.resize_unsigned(upper, word)];
        // Sums one column of partial products at a time, in words that are extended to hold the carries.
        let mut columns = [builder.constant(self.width, 0); 4];
        for (row, column) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            for (binary, position) in [(Multiply, row + column), (MultiplyHighUnsigned, row + column + 1)] {
                if position > 0 {
                    let part = builder.apply(binary, halves[row], multiplier >> (column as Width * word));
                    let part = builder.resize_unsigned(part, self.width);
                    columns[position] = builder.binary(Add, columns[position], part);
                }
            }
        }
        let carried = builder.apply(ShiftRightUnsigned, columns[1], word);
        let top = builder.apply(ShiftLeft, columns[3], word);
        let sum = builder.binary(Add, carried, columns[2]);
        Some(builder.binary(Add, sum, top))
    }

    /// Sums the copies for one period of the reciprocal, then doubles the period until it is long enough.
    fn by_shifts(self, builder: &mut Builder) -> Option<Value> {
        let scale = self.divisor.ilog2();
        if self.context.for_size() || scale >= self.bits.min(WIDEST_TRACKED) {
            return None;
        }
        // The digits are those of 2^scale / divisor, which lies between a half and one.
        let (mut estimate, mut copy, mut copied_at) = (builder.constant(self.width, 0), self.dividend, 0);
        let (mut rest, mut digits, mut truncations) = (1u128 << scale, 0, 0u128);
        let wanted = self.bits - scale;
        while digits < wanted && (digits == 0 || rest != 1 << scale) {
            (rest, digits) = (rest << 1, digits + 1);
            if rest >= self.divisor {
                (copy, copied_at) = (builder.apply(ShiftRightUnsigned, copy, digits - copied_at), digits);
                estimate = builder.binary(Add, estimate, copy);
                (rest, truncations) = (rest - self.divisor, truncations + 1);
            }
        }
        while digits < wanted {
            let repeated = builder.apply(ShiftRightUnsigned, estimate, digits);
            estimate = builder.binary(Add, estimate, repeated);
            (digits, truncations) = (2 * digits, truncations + 1);
        }
        let estimate = builder.apply(ShiftRightUnsigned, estimate, scale);
        // Each truncation loses under one, which doubling magnifies by under a third; the digits left out lose the rest.
        let lost = (4 * truncations).div_ceil(3) + (1 << self.bits.saturating_sub(digits));
        let short_by = lost.div_ceil(1 << scale).min(mask(self.bits) / self.divisor);
        let bits = length((short_by + 1) * self.divisor - 1).min(self.bits);
        let remainder = Division { dividend: self.remainder(builder, estimate), bits, ..self };
        let start = builder.made.len();
        let by_product = remainder.by_low_product(builder).map(|value| (value, cost(builder, self.context, start)));
        let made = builder.made.split_off(start);
        let correction = match (remainder.count_multiples(builder, short_by), by_product) {
            (Some(value), other) if other.is_none_or(|(_, other)| cost(builder, self.context, start) <= other) => value,
            (_, other) => {
                builder.made.splice(start.., made);
                other?.0
            }
        };
        Some(builder.binary(Add, estimate, correction))
    }

    fn by_signed_shift(self, builder: &mut Builder) -> Option<Value> {
        let count = self.divisor.is_power_of_two().then(|| self.divisor.ilog2())?;
        if count == 0 {
            return Some(self.dividend);
        }
        let signs = builder.apply(ShiftRightSigned, self.dividend, if count == 1 { 0 } else { self.width - 1 });
        let rounding = builder.apply(ShiftRightUnsigned, signs, self.width - count);
        let rounded = builder.binary(Add, self.dividend, rounding);
        Some(builder.apply(ShiftRightSigned, rounded, count))
    }

    /// Shifting rounds down, so a negative dividend gets one added.
    fn by_signed_product(self, builder: &mut Builder) -> Option<Value> {
        if self.divisor.is_power_of_two() {
            return None;
        }
        let (multiplier, shift) = reciprocal(self.divisor, self.bits, 0)?;
        let floor = if length(multiplier) + self.bits < self.width && shift < self.width {
            let product = multiply(builder, self.context, self.dividend, multiplier);
            builder.apply(ShiftRightSigned, product, shift)
        } else {
            self.context.costs.multiply_high.filter(|_| self.width == self.context.layout.word)?;
            let (multiplier, shift) = reciprocal(self.divisor, self.bits.min(self.width - 1), self.width)?;
            let mut high = builder.apply(MultiplyHighSigned, self.dividend, multiplier);
            if length(multiplier) == self.width {
                high = builder.binary(Add, high, self.dividend);
            }
            builder.apply(ShiftRightSigned, high, shift - self.width)
        };
        let signs = builder.apply(ShiftRightSigned, self.dividend, self.width - 1);
        Some(builder.binary(Subtract, floor, signs))
    }

    fn by_magnitude(self, builder: &mut Builder) -> Option<Value> {
        let signs = builder.apply(ShiftRightSigned, self.dividend, self.width - 1);
        let with_sign = |builder: &mut Builder, value| {
            let flipped = builder.binary(Xor, value, signs);
            builder.binary(Subtract, flipped, signs)
        };
        let quotient = Division { dividend: with_sign(builder, self.dividend), ..self }.unsigned(builder)?;
        Some(with_sign(builder, quotient))
    }
}
