//! Recognizes loops that count: a variable moves by a constant until the latch finds it at a bound.
//! Such a loop is certain to end, so it is also removed here if it does nothing else.

use isacc_bits::{Binary, Comparison, Width, mask, signed};
use isacc_ir::{Block, Function, Terminator, Value};
use rustc_hash::FxHashMap;

use super::{Shape, canonicalize, shapes};
use crate::analysis::flow::Homes;
use crate::analysis::interval::{Interval, WIDEST_TRACKED};
use crate::analysis::node::{Inspect, Node};
use crate::analysis::ranges::Ranges;
use crate::context::Context;
use crate::edit::builder::{Build, Builder};
use crate::edit::edges::align_phis;

/// A phi of a loop's header that grows by the same amount in each round.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Value,
    pub start: Value,
    pub step: Value,
    pub next: Value,
}

impl Induction {
    pub fn all(function: &Function, shape: &Shape, homes: &Homes) -> Vec<Induction> {
        let recognize = |phi| {
            let (start, next) = (function.incoming(phi, shape.preheader)?, function.incoming(phi, shape.latch)?);
            let Node::Binary(Binary::Add, left, right) = function.node(next) else { return None };
            let step = [(left, right), (right, left)].into_iter().find(|pair| pair.0 == phi)?.1;
            shape.is_invariant(homes, step).then_some(Induction { phi, start, step, next })
        };
        function.phis(shape.header).filter_map(recognize).collect()
    }

    pub fn stride(&self, function: &Function) -> Option<i128> {
        function.bits(self.step).map(|bits| signed(bits, function.width(self.step))).filter(|&stride| stride != 0)
    }
}

/// The test at a loop's latch.
#[derive(Clone, Copy)]
pub struct Count {
    pub counter: Induction,
    pub stride: i128,
    pub width: Width,
    pub condition: Value,
    /// The loop goes on while the counter stands in this comparison to the bound.
    comparison: Comparison,
    bound: Value,
    /// The counter is tested before its step, not after.
    lags: bool,
    pub exit: Block,
}

impl Count {
    pub fn of(function: &Function, shape: &Shape, homes: &Homes) -> Option<Count> {
        let (condition, then, otherwise) = function.branch(shape.latch)?;
        let Node::Compare(comparison, left, right) = function.node(condition) else { return None };
        let (comparison, exit) =
            if then == shape.header { (comparison, otherwise) } else { (comparison.inverted(), then) };
        let sides = [(comparison, left, right), (comparison.swapped(), right, left)];
        let counters = Induction::all(function, shape, homes).into_iter();
        counters.flat_map(|counter| sides.map(|side| (counter, side))).find_map(
            |(counter, (comparison, tested, bound))| {
                let (stride, width) = (counter.stride(function)?, function.width(tested));
                let heads_for_bound = comparison == Comparison::NotEqual
                    || comparison.apply(u128::from(stride < 0), u128::from(stride > 0), 8);
                let is_fixed = shape.is_invariant(homes, bound);
                ([counter.phi, counter.next].contains(&tested)
                    && heads_for_bound
                    && is_fixed
                    && width <= WIDEST_TRACKED
                    && !shape.contains(exit))
                .then_some(Count {
                    counter,
                    stride,
                    width,
                    condition,
                    comparison,
                    bound,
                    lags: tested == counter.phi,
                    exit,
                })
            },
        )
    }

    fn is_inclusive(&self) -> bool {
        self.comparison.apply(0, 0, 8)
    }

    /// How often the body runs, if that is constant.
    pub fn rounds(&self, function: &Function) -> Option<u128> {
        let (start, bound) = (function.bits(self.counter.start), function.bits(self.bound));
        let (lag, size) = (u128::from(self.lags), self.stride.unsigned_abs());
        if self.comparison == Comparison::NotEqual {
            let ((first, from), (second, to)) = (function.as_sum(self.counter.start), function.as_sum(self.bound));
            let (from, to) = start.zip(bound).or((first == second).then_some((from, to)))?;
            let distance =
                if self.stride > 0 { to.wrapping_sub(from) } else { from.wrapping_sub(to) } & mask(self.width);
            return Some(distance / size + lag).filter(|&rounds| rounds > 0 && distance.is_multiple_of(size));
        }
        let read = |bits| Interval::exactly(bits, self.width).bounds(self.comparison.is_signed()).0;
        let (start, bound) = (read(start?), read(bound?));
        let distance = u128::try_from((bound - start) * self.stride.signum() + i128::from(self.is_inclusive())).ok()?;
        let steps = distance.div_ceil(size);
        let (lowest, highest) = Interval::full(self.width).bounds(self.comparison.is_signed());
        Some(steps + lag)
            .filter(|&rounds| rounds > 0 && (lowest..=highest).contains(&(start + steps as i128 * self.stride)))
    }

    /// Whether the counter starts short of the bound, so that [`Count::last`] is right if the loop ends.
    pub fn is_exact(&self, function: &Function, shape: &Shape, ranges: &Ranges) -> bool {
        let (size, sides) = (self.stride.unsigned_abs(), (self.counter.start, self.bound));
        self.rounds(function).is_some()
            || match self.comparison {
                Comparison::NotEqual => size == 1,
                comparison => {
                    size.is_power_of_two()
                        && ranges.decide(function, comparison, sides, shape.preheader.into()) == Some(true)
                }
            }
    }

    /// Whether the bound may be so near the end of the type that the counter wraps past it, for ever.
    pub fn may_overshoot(&self, function: &Function, shape: &Shape, ranges: &Ranges) -> bool {
        let is_signed = self.comparison.is_signed();
        let ((low, high), all) = (
            ranges.at(function, self.bound, shape.preheader).bounds(is_signed),
            Interval::full(self.width).bounds(is_signed),
        );
        let room = if self.stride > 0 { all.1 - high } else { low - all.0 };
        let is_ordered = self.rounds(function).is_none() && self.comparison != Comparison::NotEqual;
        is_ordered && room < self.stride.abs() - i128::from(!self.is_inclusive())
    }

    /// Whether the counter may go all the way round, so that the distance reads as zero.
    pub fn may_lap(&self, function: &Function) -> bool {
        self.rounds(function).map_or(self.lags || self.comparison == Comparison::NotEqual, |rounds| {
            rounds * self.stride.unsigned_abs() > mask(self.width)
        })
    }

    /// The value of the counter after the last step.
    pub fn last(&self, builder: &mut Builder) -> Value {
        let (start, stride) = (self.counter.start, self.stride);
        if let Some(rounds) = self.rounds(builder.function) {
            return builder.apply(Binary::Add, start, rounds.wrapping_mul(stride as u128));
        }
        let mut end =
            builder.apply(Binary::Add, self.bound, (stride.signum() * i128::from(self.is_inclusive())) as u128);
        if stride.abs() > 1 {
            let distance = builder.binary(Binary::Subtract, end, start);
            let rounded = builder.apply(Binary::Add, distance, (stride - 1).max(0) as u128);
            let whole = builder.apply(Binary::And, rounded, stride.unsigned_abs().wrapping_neg());
            end = builder.binary(Binary::Add, start, whole);
        }
        builder.apply(Binary::Add, end, if self.lags { stride as u128 } else { 0 })
    }

    /// Whether the number of rounds is odd, for a loop that tests for inequality after its step.
    pub fn is_odd(&self, builder: &mut Builder) -> Option<Value> {
        (self.comparison == Comparison::NotEqual && !self.lags).then(|| {
            let distance = builder.binary(Binary::Subtract, self.bound, self.counter.start);
            let bit = builder.apply(Binary::And, distance, 1u128 << self.stride.trailing_zeros());
            builder.compare_with(Comparison::NotEqual, bit, 0)
        })
    }

    /// The most rounds that the loop can run.
    pub fn most_rounds(&self, function: &Function, ranges: &Ranges) -> u128 {
        let Interval { signed, unsigned } = ranges.anywhere(function, self.counter.phi);
        let span = (signed.1 - signed.0).min(unsigned.1 - unsigned.0) as u128;
        self.rounds(function).unwrap_or(span / self.stride.unsigned_abs() + 1)
    }
}

/// Gives the code after a loop the bound in place of the counter, which may then go.
pub fn final_values(function: &mut Function, context: &Context) -> bool {
    let Some(flow) = canonicalize(function, context) else { return false };
    let homes = flow.homes(function);
    let counted = shapes(function, &flow).into_iter().filter(|shape| shape.exits().count() == 1);
    let counts: FxHashMap<Value, (Shape, Count)> = counted
        .filter_map(|shape| Count::of(function, &shape, &homes).map(|count| (count.counter.next, (shape, count))))
        .filter(|(_, (_, count))| {
            count.rounds(function).is_some() || count.stride.abs() == 1 && !count.lags && !count.is_inclusive()
        })
        .collect();
    let is_outside = |block, operand: &Value| counts.get(operand).is_some_and(|(shape, _)| !shape.contains(block));
    let users = flow
        .instructions(function)
        .filter(|&(block, user)| function.operands(user).iter().any(|operand| is_outside(block, operand)));
    let users: Vec<(Block, Value)> = users.collect();
    let Some(ranges) = users.first().map(|_| Ranges::new(function, &flow)) else { return false };
    let mut changed = false;
    for (block, user) in users {
        for index in 0..function.operands(user).len() {
            if let Some((shape, count)) = counts.get(&function.operands(user)[index])
                && !shape.contains(block)
                && count.is_exact(function, shape, &ranges)
            {
                function.values[user].operands[index] =
                    Builder::append(function, shape.preheader, |builder| count.last(builder));
                changed = true;
            }
        }
    }
    changed
}

/// Removes the counting loops that have no effect and leave no value behind.
pub fn remove_idle(function: &mut Function, context: &Context) -> bool {
    let Some(flow) = canonicalize(function, context) else { return false };
    let (homes, uses) = (flow.homes(function), flow.use_counts(function));
    let mut changed = false;
    for shape in shapes(function, &flow) {
        let Some(count) = Count::of(function, &shape, &homes).filter(|_| shape.blocks.len() == 1) else { continue };
        let Induction { phi, next, .. } = count.counter;
        let always_ends = count.rounds(function).is_some() || count.stride.abs() == 1 && !count.is_inclusive();
        if always_ends
            && function.blocks[shape.header].instructions.len() == 3
            && uses[phi] + uses[next] + uses[count.condition] == 4
        {
            function.blocks[shape.latch].terminator = Terminator::Jump(count.exit);
            changed = true;
        }
    }
    if changed {
        align_phis(function, &context.flow(function));
    }
    changed
}
