//! Turns a branch on `a & b` or `a | b` into two branches, where those are no dearer than making
//! both truth values. The other passes then see each comparison on its own.

use isacc_bits::Binary;
use isacc_ir::{BlockData, Function, Terminator};

use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::edges::map_entries;

/// Longer blocks and wider joins are not searched.
const REACH: usize = 256;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let is_compound = |function: &Function, block| {
        function.branch(block).is_some_and(|(condition, ..)| {
            matches!(function.node(condition), Node::Binary(Binary::And | Binary::Or, ..))
        })
    };
    let mut pending: Vec<_> = flow.order().iter().copied().filter(|&block| is_compound(function, block)).collect();
    if pending.is_empty() || context.costs.condition_value.is_some_and(|cost| context.costs.branch > 2 * cost) {
        return false;
    }
    let (uses, mut changed) = (flow.use_counts(function), false);
    while let Some(block) = pending.pop() {
        let Some((condition, then, otherwise)) = function.branch(block) else { continue };
        let Node::Binary(binary @ (Binary::And | Binary::Or), first, second) = function.node(condition) else {
            continue;
        };
        if uses[condition] > 1 || [then, otherwise].iter().any(|&to| flow.predecessors(to).len() > REACH) {
            continue;
        }
        // The second branch does not always run, so only a pure computation may move to it.
        let can_move = function.operation(second).is_pure();
        let data = &mut function.blocks[block];
        let mut take = |value| {
            let from_end =
                data.instructions.iter().rev().take(REACH).position(|&other| other == value && uses[value] == 1)?;
            Some(data.instructions.remove(data.instructions.len() - 1 - from_end))
        };
        let instructions = take(condition).filter(|_| can_move).and_then(|_| take(second)).into_iter().collect();
        let mut rest = BlockData { instructions, terminator: data.terminator.clone(), span: data.span };
        rest.terminator.operands_mut()[0] = second;
        let rest = function.blocks.push(rest);
        let (shared, onward) = if binary == Binary::And { (otherwise, then) } else { (then, otherwise) };
        if let Terminator::Branch { condition, then, otherwise, .. } = &mut function.blocks[block].terminator {
            *condition = first;
            *if binary == Binary::And { then } else { otherwise } = rest;
        }
        map_entries(function, onward, |from, value| [(if from == block { rest } else { from }, value)]);
        map_entries(function, shared, |from, value| {
            [(from, value), (rest, value)].into_iter().take(1 + usize::from(from == block))
        });
        pending.extend([block, rest]);
        changed = true;
    }
    changed
}
