//! Guesses how often each block runs, from loops and from what branches look like.

use cranelift_entity::SecondaryMap;
use isacc_bits::Comparison;
use isacc_ir::analysis::LoopId;
use isacc_ir::{Block, Function, Likelihood};

use crate::flow::Flow;
use crate::graph::{Exit, Graph};
use crate::operator::Operator;

/// How many times a loop is taken to go round.
const ROUNDS: f32 = 8.0;
const RARE: f32 = 0.02;

pub struct Frequencies {
    pub blocks: SecondaryMap<Block, f32>,
    /// For a block that ends in a branch, the share of runs in which it is taken.
    pub taken: SecondaryMap<Block, f32>,
}

pub fn estimate(graph: &Graph, flow: &Flow) -> Frequencies {
    let loops = &flow.loops;
    let is_dead_end = |block: Block| matches!(graph.blocks[block].exit, Exit::Unreachable);
    let left = |from: Block, to: Block| {
        loops.around(from).take_while(|&around| !loops.contains(around, to)).last().filter(|_| !is_dead_end(to))
    };
    let mut exits: SecondaryMap<LoopId, f32> = SecondaryMap::new();
    for &block in &flow.graph.order {
        flow.graph.successors[block].iter().filter_map(|&to| left(block, to)).for_each(|id| exits[id] += 1.0);
    }
    let mut found = Frequencies { blocks: SecondaryMap::new(), taken: SecondaryMap::new() };
    found.blocks[Function::ENTRY] = 1.0;
    for &block in &flow.graph.order {
        let is_header = loops.innermost[block].is_some_and(|id| loops.all[id].header == block);
        found.blocks[block] = (found.blocks[block] * if is_header { ROUNDS } else { 1.0 }).clamp(1e-4, 1e9);
        let (own, successors) = (found.blocks[block], &flow.graph.successors[block]);
        // As much leaves a loop as entered it, shared among its exits.
        let leaving = |to: Block| {
            left(block, to).map(|id| (found.blocks[loops.all[id].header] / ROUNDS / exits[id] / own).min(0.5))
        };
        let mut shares = vec![1.0 / successors.len() as f32; successors.len()];
        if let Exit::Branch { condition, then, otherwise, likelihood } = graph.blocks[block].exit {
            let taken = match (likelihood, leaving(then), leaving(otherwise)) {
                (Likelihood::Likely, ..) => 1.0 - 2.0 * RARE,
                (Likelihood::Unlikely, ..) => 2.0 * RARE,
                _ if is_dead_end(then) != is_dead_end(otherwise) => {
                    if is_dead_end(then) {
                        RARE
                    } else {
                        1.0 - RARE
                    }
                }
                (_, Some(share), None) => share,
                (_, None, Some(share)) => 1.0 - share,
                _ => match graph.operator(condition) {
                    Some(Operator::Test(Comparison::Equal)) => 0.4,
                    Some(Operator::Test(Comparison::NotEqual)) => 0.6,
                    _ => 0.5,
                },
            };
            found.taken[block] = taken;
            shares = vec![taken, 1.0 - taken];
        }
        for (&to, share) in
            successors.iter().zip(shares).filter(|&(&to, _)| flow.graph.rank(to) > flow.graph.rank(block))
        {
            found.blocks[to] += own * share;
        }
    }
    found
}
