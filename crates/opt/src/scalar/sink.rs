//! Moves instructions down to the paths that need them, and gives each branch and memory access
//! its own comparison or address, which the back end then folds into it.

use cranelift_entity::SecondaryMap;
use isacc_ir::analysis::filled;
use isacc_ir::{Block, Function, Operation, Value};

use crate::analysis::flow::Flow;
use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Outcome, phis_first, rewrite};
use crate::edit::edges::gather_edges;

/// How far up the dominator tree, from its uses, a place for an instruction is looked for.
const REACH: usize = 64;
const WIDEST_JOIN: usize = 64;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let opened = open_exits(function, &context.flow(function));
    let flow = context.flow(function);
    opened | localize(function, context, &flow) | sink(function, &flow)
}

/// Makes a place on each edge that carries values out of a loop.
fn open_exits(function: &mut Function, flow: &Flow) -> bool {
    let mut changed = false;
    for &from in flow.order() {
        let (Some(id), Some((_, then, otherwise))) = (flow.loops().innermost[from], function.branch(from)) else {
            continue;
        };
        for to in [then, otherwise] {
            if !flow.loops().contains(id, to)
                && (2..=WIDEST_JOIN).contains(&flow.predecessors(to).len())
                && function.phis(to).next().is_some()
            {
                gather_edges(function, &[from], to);
                changed = true;
            }
        }
    }
    changed
}

fn localize(function: &mut Function, context: &Context, flow: &Flow) -> bool {
    let (homes, other_uses) = (flow.homes(function), flow.uses_beyond_addressing(function));
    let mut changed = false;
    rewrite(function, flow.order(), |builder, block, value| {
        if let (Operation::Load(_) | Operation::Store(_), &[address, ..]) =
            (builder.operation(value), builder.operands(value))
            && homes[address] != Some(block)
            && other_uses[address] == 0
            && context.is_free_address(builder.function, address)
        {
            let copy = builder.function.values.push(builder.function.values[address].clone());
            builder.made.push(copy);
            builder.function.values[value].operands[0] = copy;
            changed = true;
        }
        Outcome::Keep
    });
    for &block in flow.order() {
        if let Some((condition, ..)) = function.branch(block)
            && let Node::Compare(_, left, _) = function.node(condition)
            && function.blocks[block].instructions.last() != Some(&condition)
            && context.words(function.width(left)) == 1
        {
            let copy = function.values.push(function.values[condition].clone());
            function.blocks[block].instructions.push(copy);
            function.blocks[block].terminator.operands_mut()[0] = copy;
            changed = true;
        }
    }
    changed
}

fn sink(function: &mut Function, flow: &Flow) -> bool {
    // The nearest block that dominates the uses seen so far.
    let mut needed: SecondaryMap<Value, Option<Block>> = filled(function.values.len());
    let note = |needed: &mut SecondaryMap<_, Option<Block>>, function: &Function, value: Value, block: Block| {
        if !function.operation(value).floats() {
            needed[value] = Some(needed[value].map_or(block, |other| flow.dominators().common(other, block)));
        }
    };
    for (from, operand) in
        flow.order().iter().flat_map(|&block| function.phis(block)).flat_map(|phi| function.entries(phi))
    {
        note(&mut needed, function, operand, from);
    }
    let mut arrivals: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    for &block in flow.order().iter().rev() {
        function.blocks[block]
            .terminator
            .operands()
            .iter()
            .for_each(|&operand| note(&mut needed, function, operand, block));
        let (mut kept, mut memory_changes) = (Vec::new(), false);
        for &value in function.blocks[block].instructions.iter().rev() {
            let operation = function.operation(value);
            memory_changes |= operation.has_effect();
            let place = match (operation, needed[value]) {
                (Operation::Load(_), Some(user)) if !memory_changes => {
                    places(flow, block, user).find(|&place| flow.predecessors(place) == [block])
                }
                (_, Some(user)) if operation.is_pure() => places(flow, block, user).next(),
                (_, None) if operation.is_pure() => continue,
                _ => None,
            };
            place.map_or(&mut kept, |place| &mut arrivals[place]).push(value);
            for &operand in function.operands(value).iter().filter(|_| !function.is_phi(value)) {
                note(&mut needed, function, operand, place.unwrap_or(block));
            }
        }
        kept.reverse();
        function.blocks[block].instructions = kept;
    }
    let mut changed = false;
    for (block, values) in arrivals.iter().filter(|(_, values)| !values.is_empty()) {
        function.blocks[block].instructions.splice(0..0, values.iter().rev().copied());
        phis_first(function, block);
        changed = true;
    }
    changed
}

/// The blocks between `home` and `user`, lowest first, that start a way out of a branch and are in no further loop.
fn places(flow: &Flow, home: Block, user: Block) -> impl Iterator<Item = Block> {
    let below = std::iter::successors(Some(user), |&block| flow.dominators().parent[block])
        .take_while(move |&block| block != home);
    below.take(REACH).filter(move |&block| {
        let is_conditional = matches!(flow.predecessors(block), &[from] if flow.successors(from).len() > 1);
        is_conditional && flow.loops().innermost[block].is_none_or(|id| flow.loops().contains(id, home))
    })
}
