//! Unrolls innermost loops that count: completely where the result is small, and otherwise
//! by a factor that divides the count, so that only the last copy needs a test.

use isacc_ir::{Block, Function, Level, Likelihood, Operation, Terminator};

use super::counting::Count;
use super::{Shape, canonicalize, shapes};
use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::builder::Builder;
use crate::edit::duplicate::{Duplicator, can_copy};
use crate::edit::edges::retarget;

/// The step and the test, which copies do without.
const OVERHEAD: usize = 2;
const MOST_ROUNDS: u128 = 16;
/// The largest size of all copies together.
const LARGEST_COMPLETE: usize = 56;
const LARGEST_PARTIAL: usize = 24;
/// The largest size of one copy, where the count is not known.
const LARGEST_PAIRED: usize = 7;

pub fn completely(function: &mut Function, context: &Context) -> bool {
    unroll(function, context, |rounds, body| {
        let largest = if context.level == Level::Speed { LARGEST_COMPLETE } else { 0 }.max(body + OVERHEAD + 1);
        (rounds <= MOST_ROUNDS && rounds as usize * body <= largest).then_some(rounds)
    })
}

pub fn partly(function: &mut Function, context: &Context) -> bool {
    let fits = |rounds: u128, body, factor| rounds.is_multiple_of(factor) && factor as usize * body <= LARGEST_PARTIAL;
    context.level == Level::Speed
        && unroll(function, context, |rounds, body| {
            [4, 3, 2].into_iter().find(|&factor| rounds >= 4 * factor && fits(rounds, body, factor))
        })
}

/// Doubles a tiny loop whose count is not known, with one more copy before it for when that is odd.
pub fn in_pairs(function: &mut Function, context: &Context) -> bool {
    let Some(flow) = canonicalize(function, context).filter(|_| context.level == Level::Speed) else { return false };
    let homes = flow.homes(function);
    let mut duplicator = Duplicator::default();
    for shape in shapes(function, &flow) {
        let is_tiny = shape.blocks.len() == 1
            && body_size(function, &shape) <= LARGEST_PAIRED
            && can_copy(function, shape.header);
        let Some(count) =
            Count::of(function, &shape, &homes).filter(|count| is_tiny && count.rounds(function).is_none())
        else {
            continue;
        };
        let Some(condition) = Builder::append(function, shape.preheader, |builder| count.is_odd(builder)) else {
            continue;
        };
        let single = duplicator.copy_block(function, shape.header);
        let pair = repeat(function, &mut duplicator, &shape, 2, None);
        retarget(function, single, shape.header, pair);
        let choice = Terminator::Branch { condition, then: single, otherwise: pair, likelihood: Likelihood::Unknown };
        function.blocks[shape.preheader].terminator = choice;
    }
    duplicator.finish(function, context)
}

/// The size of one copy. Beside a call the overhead of a round is nothing, so a call counts as large.
fn body_size(function: &Function, shape: &Shape) -> usize {
    let calls =
        shape.instructions(function).filter(|&(_, value)| matches!(function.operation(value), Operation::Call(_)));
    (shape.size(function) + calls.count() * LARGEST_PARTIAL).saturating_sub(OVERHEAD).max(1)
}

/// `factor` is given the number of rounds and the size of one copy.
fn unroll(function: &mut Function, context: &Context, factor: impl Fn(u128, usize) -> Option<u128>) -> bool {
    let Some(flow) = canonicalize(function, context) else { return false };
    let homes = flow.homes(function);
    let mut duplicator = Duplicator::default();
    for shape in shapes(function, &flow) {
        let Some(count) = Count::of(function, &shape, &homes) else { continue };
        let Some(rounds) = count.rounds(function).filter(|_| shape.is_innermost()) else { continue };
        let body = body_size(function, &shape);
        if let Some(factor) =
            factor(rounds, body).filter(|_| shape.blocks.iter().all(|&block| can_copy(function, block)))
        {
            repeat(function, &mut duplicator, &shape, factor, (factor == rounds).then_some(count));
        }
    }
    duplicator.finish(function, context)
}

/// Chains copies of the body; the last one leaves if `finished`, and otherwise tests. Returns the first.
fn repeat(
    function: &mut Function,
    duplicator: &mut Duplicator,
    shape: &Shape,
    factor: u128,
    finished: Option<Count>,
) -> Block {
    let copies: Vec<_> = (0..factor).map(|_| duplicator.copy_region(function, shape.blocks)).collect();
    let (first, last) = (&copies[0], &copies[copies.len() - 1]);
    function.blocks[shape.preheader].terminator = Terminator::Jump(first[&shape.header]);
    for pair in copies.windows(2) {
        function.blocks[pair[0][&shape.latch]].terminator = Terminator::Jump(pair[1][&shape.header]);
    }
    match finished {
        Some(count) => function.blocks[last[&shape.latch]].terminator = Terminator::Jump(count.exit),
        None => retarget(function, last[&shape.latch], last[&shape.header], first[&shape.header]),
    }
    first[&shape.header]
}
