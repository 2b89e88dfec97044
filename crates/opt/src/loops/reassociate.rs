//! Regroups chains of one associative operation so that the terms from outside a loop are combined
//! first, where `hoist` can take them. The constant of an address stays outermost, where it is free.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Function, Value};
use smallvec::SmallVec;

use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Build, Outcome, rewrite};

const MOST_TERMS: usize = 8;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    if !flow.has_cycle() {
        return false;
    }
    let (loops, homes, uses) = (flow.loops(), flow.homes(function), flow.use_counts(function));
    let other_uses = flow.uses_beyond_addressing(function);
    let in_loops: Vec<_> = flow.order().iter().copied().filter(|&block| loops.depth(block) > 0).collect();
    // The depth of the innermost loop in which each value changes.
    let mut depths = SecondaryMap::<Value, u32>::with_capacity(function.values.len());
    for (block, value) in flow.instructions(function) {
        let by_operands = function
            .operands(value)
            .iter()
            .map(|&operand| depths[operand])
            .max()
            .filter(|_| function.can_speculate(value));
        depths[value] = by_operands.unwrap_or(u32::MAX).min(loops.depth(block));
    }
    rewrite(function, &in_loops, |builder, block, value| {
        let Node::Binary(binary, left, right) = builder.node(value) else { return Outcome::Keep };
        if !binary.is_associative() || other_uses[value] == 0 && context.is_free_address(builder.function, value) {
            return Outcome::Keep;
        }
        let mut terms: SmallVec<[Value; MOST_TERMS]> = SmallVec::from_slice(&[left, right]);
        let mut index = 0;
        while let Some(&term) = terms.get(index).filter(|_| terms.len() < MOST_TERMS) {
            match builder.node(term) {
                Node::Binary(inner, left, right)
                    if inner == binary
                        && uses[term] == 1
                        && homes[term] == Some(block)
                        && depths[term] == depths[value] =>
                {
                    terms[index] = left;
                    terms.push(right);
                }
                _ => index += 1,
            }
        }
        if terms.iter().filter(|&&term| depths[term] < depths[value]).count() < 2 {
            return Outcome::Keep;
        }
        terms.sort_by_key(|&term| depths[term]);
        terms.into_iter().reduce(|sum, term| builder.binary(binary, sum, term)).into()
    })
}
