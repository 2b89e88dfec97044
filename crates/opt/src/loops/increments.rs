//! Ends the life of each induction variable at its own step, so that the old and the new value can
//! share a register without a copy.
//!
//! The step moves down to its first use. Later uses of the old value are restated in terms of the
//! new one where that is free: in addresses, in tests for equality, and after the loop.

use cranelift_entity::SecondaryMap;
use isacc_bits::Binary;
use isacc_ir::{Block, Function, Operation, Value};
use rustc_hash::FxHashMap;

use crate::analysis::flow::Flow;
use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Build, Builder, Outcome, rewrite};

/// How many steps of one variable, or in one block, are considered.
const MOST_STEPS: usize = 16;

#[derive(Clone, Copy)]
struct Step {
    next: Value,
    amount: u128,
    header: Block,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    if !flow.has_cycle() {
        return false;
    }
    let homes = flow.homes(function);
    // By the phi that they advance; it has several where the end of the loop was duplicated.
    let mut steps: FxHashMap<Value, Vec<Step>> = FxHashMap::default();
    let mut is_step: SecondaryMap<Value, bool> = SecondaryMap::new();
    for &header in flow.order() {
        for (phi, (_, next)) in
            function.phis(header).flat_map(|phi| function.entries(phi).map(move |entry| (phi, entry)))
        {
            if let Some((base, amount)) = function.with_constant(next, Binary::Add).filter(|_| !is_step[next]) {
                is_step[next] = true;
                steps.entry(base).or_default().extend((base == phi).then_some(Step { next, amount, header }));
            }
        }
    }
    flow.order().iter().for_each(|&block| delay(function, block, &is_step));
    let mut passed: SecondaryMap<Value, bool> = SecondaryMap::new();
    rewrite(function, flow.order(), |builder, block, value| {
        passed[value] = true;
        let taken = |phi: Value| {
            let is_behind = |step: &&Step| {
                passed[step.next]
                    && step.next != value
                    && homes[step.next].is_some_and(|home| flow.dominates(home, block))
            };
            steps.get(&phi)?.iter().take(MOST_STEPS).find(is_behind).copied()
        };
        restate(builder, context, &flow, block, value, taken)
    });
    !steps.is_empty()
}

/// Moves the steps in a block down to just before their first use there.
fn delay(function: &mut Function, block: Block, is_step: &SecondaryMap<Value, bool>) {
    let mut waiting: Vec<Value> = Vec::new();
    let mut order = Vec::with_capacity(function.blocks[block].instructions.len());
    let last = function.blocks[block].terminator.operands().first().copied();
    for &value in &function.blocks[block].instructions {
        let is_wanted = |step: &mut Value| {
            function.operands(value).contains(step)
                || Some(value) == last && function.blocks[block].instructions.last() == Some(&value)
        };
        order.extend(waiting.extract_if(.., is_wanted));
        if is_step[value] && waiting.len() < MOST_STEPS { &mut waiting } else { &mut order }.push(value);
    }
    order.extend(waiting);
    function.blocks[block].instructions = order;
}

fn restate(
    builder: &mut Builder,
    context: &Context,
    flow: &Flow,
    block: Block,
    value: Value,
    taken: impl Fn(Value) -> Option<Step>,
) -> Outcome {
    match (builder.operation(value), builder.node(value)) {
        (Operation::Load(_) | Operation::Store(_), _) => {
            let (base, offset) = builder.as_sum(builder.operands(value)[0]);
            if let Some(step) = taken(base) {
                let address = builder.apply(Binary::Add, step.next, offset.wrapping_sub(step.amount));
                if address == step.next || context.is_free_address(builder.function, address) {
                    builder.function.values[value].operands[0] = address;
                }
            }
        }
        (_, Node::Binary(Binary::Add, base, right))
            if let Some((step, bits)) = taken(base).zip(builder.bits(right)) =>
        {
            return Outcome::Replace(builder.apply(Binary::Add, step.next, bits.wrapping_sub(step.amount)));
        }
        (_, Node::Compare(comparison, base, right))
            if comparison.is_equality()
                && let Some((step, bits)) = taken(base).zip(builder.bits(right)) =>
        {
            return Outcome::Replace(builder.compare_with(comparison, step.next, bits.wrapping_add(step.amount)));
        }
        (Operation::Phi(_), _) => {}
        _ => {
            for index in 0..builder.operands(value).len() {
                let is_after_loop = |step: &Step| {
                    flow.loops().innermost[step.header].is_some_and(|id| {
                        !flow.loops().contains(id, block) && flow.loops().depth(block) < flow.loops().depth(step.header)
                    })
                };
                if let Some(step) = taken(builder.operands(value)[index]).filter(is_after_loop) {
                    builder.function.values[value].operands[index] =
                        builder.apply(Binary::Add, step.next, step.amount.wrapping_neg());
                }
            }
        }
    }
    Outcome::Keep
}
