//! Multiplication by a constant as a chain of shifts and additions.
//!
//! The search follows Bernstein: an odd factor is an even one plus or minus one, or a smaller
//! one times a power of two plus or minus one.

use isacc_bits::{Binary, Unary, Width, mask, sign_bit};
use isacc_ir::Value;
use rustc_hash::FxHashMap;

use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::builder::{Build, Builder};

/// Larger factors are not searched for divisors, and only this many are searched at all.
const LARGEST_FACTORED: u128 = u32::MAX as u128;
const MOST_FACTORED: usize = 256;

/// The last step toward an odd factor: shift the product for `smaller`, then add or subtract.
#[derive(Clone, Copy)]
struct Step {
    smaller: u128,
    shift: Width,
    combine: Binary,
    /// What is added is that product, and not the multiplicand.
    reuses_product: bool,
    total: u32,
}

struct Search<'a> {
    context: &'a Context<'a>,
    width: Width,
    best: FxHashMap<u128, Step>,
}

impl Search<'_> {
    fn shift_cost(&self, count: Width) -> u32 {
        if count == 0 { 0 } else { self.context.binary_cost(Binary::ShiftLeft, self.width, Some(count.into())) }
    }

    fn cost(&mut self, factor: u128) -> u32 {
        self.shift_cost(factor.trailing_zeros()) + self.odd_cost(factor >> factor.trailing_zeros())
    }

    fn odd_cost(&mut self, factor: u128) -> u32 {
        if factor == 1 {
            return 0;
        }
        if let Some(step) = self.best.get(&factor) {
            return step.total;
        }
        let mut options = Vec::new();
        for (even, combine) in [(factor - 1, Binary::Add), (factor + 1, Binary::Subtract)] {
            options.push((even >> even.trailing_zeros(), even.trailing_zeros(), combine, false));
        }
        if factor <= LARGEST_FACTORED && self.best.len() < MOST_FACTORED {
            for shift in 1..factor.ilog2() {
                for (divisor, combine) in [((1u32 << shift) + 1, Binary::Add), ((1 << shift) - 1, Binary::Subtract)] {
                    if divisor > 1 && (factor as u32).is_multiple_of(divisor) {
                        options.push((factor / u128::from(divisor), shift, combine, true));
                    }
                }
            }
        }
        let steps = options.into_iter().map(|(smaller, shift, combine, reuses_product)| {
            let total =
                self.odd_cost(smaller) + self.shift_cost(shift) + self.context.binary_cost(combine, self.width, None);
            Step { smaller, shift, combine, reuses_product, total }
        });
        let step = steps.min_by_key(|step| step.total).expect("every odd factor has even neighbours");
        self.best.insert(factor, step);
        step.total
    }

    fn build(&self, builder: &mut Builder, value: Value, factor: u128) -> Value {
        let odd = match self.best.get(&(factor >> factor.trailing_zeros())) {
            None => value,
            Some(step) => {
                let product = self.build(builder, value, step.smaller);
                let shifted = builder.apply(Binary::ShiftLeft, product, step.shift);
                builder.binary(step.combine, shifted, if step.reuses_product { product } else { value })
            }
        };
        builder.apply(Binary::ShiftLeft, odd, factor.trailing_zeros())
    }
}

/// The product by shifts and additions, if that is cheaper than multiplying.
pub fn by_shifts(builder: &mut Builder, context: &Context, value: Value, factor: u128) -> Option<Value> {
    let width = builder.width(value);
    if factor == 0 || factor.is_power_of_two() {
        return Some(if factor == 0 {
            builder.constant(width, 0)
        } else {
            builder.apply(Binary::ShiftLeft, value, factor.ilog2())
        });
    }
    let is_negative = factor & sign_bit(width) != 0;
    let magnitude = if is_negative { factor.wrapping_neg() & mask(width) } else { factor };
    let mut search = Search { context, width, best: FxHashMap::default() };
    let cost =
        search.cost(magnitude) + if is_negative { context.binary_cost(Binary::Subtract, width, None) } else { 0 };
    (cost <= context.binary_cost(Binary::Multiply, width, None)).then(|| {
        let product = search.build(builder, value, magnitude);
        if is_negative { builder.unary(Unary::Negate, product) } else { product }
    })
}

/// The product in the cheapest way.
pub fn multiply(builder: &mut Builder, context: &Context, value: Value, factor: u128) -> Value {
    by_shifts(builder, context, value, factor).unwrap_or_else(|| builder.apply(Binary::Multiply, value, factor))
}
