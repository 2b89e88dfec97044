//! Passes over loops, and the canonical shape that they work on.

pub mod counting;
pub mod hoist;
pub mod increments;
pub mod induction;
pub mod keep_in_registers;
mod linear;
pub mod reassociate;
pub mod rotate;
pub mod unroll;

use std::rc::Rc;

use isacc_ir::analysis::{Loop, LoopId};
use isacc_ir::{Block, Function, Operation, Terminator, Value};
use rustc_hash::FxHashSet;

use crate::analysis::flow::{Flow, Homes};
use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::edges::gather_edges;

/// The registers that are left for a loop's short-lived values.
const TEMPORARIES: i64 = 3;

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub flow: &'a Flow,
    pub id: LoopId,
    /// Jumps to the header, and nowhere else.
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// In reverse postorder, with those of inner loops.
    pub blocks: &'a [Block],
}

/// Adds the preheaders and latches that loops lack. `None` if there are no loops.
pub fn canonicalize(function: &mut Function, context: &Context) -> Option<Rc<Flow>> {
    let flow = context.flow(function);
    if !flow.has_cycle() {
        return None;
    }
    for found in flow.loops().all.values() {
        let sources = flow.predecessors(found.header);
        if sources.iter().all(|&from| function.can_redirect(from)) {
            let outside: Vec<Block> =
                sources.iter().copied().filter(|&from| !flow.dominates(found.header, from)).collect();
            if !matches!(outside[..], [only] if matches!(function.blocks[only].terminator, Terminator::Jump(_))) {
                gather_edges(function, &outside, found.header);
            }
            if found.latches.len() > 1 {
                gather_edges(function, &found.latches, found.header);
            }
        }
    }
    Some(context.flow(function))
}

/// The loops that have the canonical shape, inner ones first.
pub fn shapes<'a>(function: &Function, flow: &'a Flow) -> Vec<Shape<'a>> {
    let shape = |(id, found): (LoopId, &'a Loop)| {
        let &[preheader, latch] = flow.predecessors(found.header) else { return None };
        let is_plain =
            flow.successors(preheader).len() == 1 && found.blocks.iter().all(|&block| function.can_redirect(block));
        (is_plain && function.can_redirect(preheader) && found.latches[..] == [latch]).then_some(Shape {
            flow,
            id,
            preheader,
            header: found.header,
            latch,
            blocks: &found.blocks,
        })
    };
    flow.loops().all.iter().filter_map(shape).collect()
}

impl Shape<'_> {
    pub fn contains(&self, block: Block) -> bool {
        self.flow.loops().contains(self.id, block)
    }

    /// Whether a value is computed before the loop, or floats.
    pub fn is_invariant(&self, homes: &Homes, value: Value) -> bool {
        homes[value].is_none_or(|home| !self.contains(home))
    }

    /// The blocks that are in no inner loop.
    pub fn own_blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(|&block| self.flow.loops().innermost[block] == Some(self.id))
    }

    pub fn is_innermost(&self) -> bool {
        self.blocks[1..].iter().all(|&block| !self.flow.starts_cycle(block))
    }

    /// The edges that leave the loop.
    pub fn exits(&self) -> impl Iterator<Item = (Block, Block)> {
        let edges = self.blocks.iter().flat_map(|&from| self.flow.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(to))
    }

    /// The last block that runs at least once whenever the loop is entered, as do those that dominate it.
    pub fn last_certain(&self) -> Block {
        self.exits().fold(self.latch, |block, (from, _)| self.flow.dominators().common(block, from))
    }

    pub fn runs_every_round(&self, block: Block) -> bool {
        self.flow.dominates(block, self.latch)
    }

    /// Roughly how many more values can stay in registers throughout a loop.
    pub fn spare_registers(&self, function: &Function, context: &Context, homes: &Homes) -> i64 {
        let mut held: FxHashSet<Value> = function.phis(self.header).collect();
        let mut calls = false;
        for (block, value) in self.instructions(function).filter(|&(_, value)| !function.is_phi(value)) {
            calls |= matches!(function.operation(value), Operation::Call(_)) && self.runs_every_round(block);
            let bases =
                function.operands(value).iter().map(|&operand| match context.is_free_address(function, operand) {
                    true => function.operands(operand)[0],
                    false => operand,
                });
            held.extend(bases.filter(|&base| match homes[base] {
                Some(home) => !self.contains(home),
                None => matches!(function.operation(base), Operation::Parameter(_)),
            }));
        }
        // About half of the registers survive a call.
        let registers = i64::from(context.costs.registers);
        let usable = if calls { registers / 2 } else { registers - TEMPORARIES };
        usable - held.iter().map(|&value| i64::from(context.words(function.width(value)))).sum::<i64>()
    }

    pub fn size(&self, function: &Function) -> usize {
        self.blocks.iter().map(|&block| function.block_size(block)).sum()
    }

    pub fn instructions(&self, function: &Function) -> impl Iterator<Item = (Block, Value)> {
        self.blocks
            .iter()
            .flat_map(|&block| function.blocks[block].instructions.iter().map(move |&value| (block, value)))
    }
}
