//! Orders the blocks so that the fewest jumps are run.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_ir::Block;
use itertools::Itertools;

use crate::machine::{BlockData, Function, Instruction, Kind, Role};
use crate::pattern::Goal;
use crate::registers::RegisterSet;

/// A block of at most this many instructions is copied to save a jump to it.
const COPIED_FOR_SPEED: usize = 6;

/// Blocks that run less often than this go to the end.
const COLD: f32 = 0.05;

pub fn arrange(function: &mut Function, goal: Goal, allocatable: RegisterSet) -> Vec<Block> {
    bypass_empty(function);
    hoist_copies(function, goal, allocatable);
    if goal == Goal::Speed {
        copy_small(function);
    } else {
        merge_endings(function);
    }
    chain(function)
}

fn is_jump(function: &Function, block: Block) -> bool {
    function.blocks[block].instructions.last().is_some_and(|last| matches!(last.kind, Kind::Jump))
}

/// Points each edge past the blocks that only jump on.
fn bypass_empty(function: &mut Function) {
    function
        .blocks
        .values_mut()
        .for_each(|block| block.instructions.retain(|instruction| !matches!(instruction.kind, Kind::Nothing)));
    let onward = |&block: &Block| {
        (function.blocks[block].instructions.len() == 1 && is_jump(function, block))
            .then(|| function.blocks[block].successors[0])
    };
    // An empty loop never ends, so the walk is cut short.
    let destination = |block: Block| std::iter::successors(Some(block), onward).take(64).last().unwrap_or(block);
    let destinations: PrimaryMap<Block, Block> = function.blocks.keys().map(destination).collect();
    function.labels.iter_mut().for_each(|label| label.1 = destinations[label.1]);
    for block in function.blocks.values_mut() {
        block.successors.iter_mut().for_each(|successor| *successor = destinations[*successor]);
        if let Some(last) = block.instructions.last_mut().filter(|last| matches!(last.kind, Kind::Branch(_)))
            && block.successors[0] == block.successors[1]
        {
            *last = Instruction::new(Kind::Jump, last.span);
            block.successors.truncate(1);
        }
    }
}

/// Where one side of a branch is a single copy that the other side would not notice, does it before the branch.
fn hoist_copies(function: &mut Function, goal: Goal, allocatable: RegisterSet) {
    let (graph, live_in) = (function.graph(), function.live_in());
    for &block in &graph.order {
        let data = &function.blocks[block];
        let Some(branch) = data.instructions.last().filter(|last| matches!(last.kind, Kind::Branch(_))) else {
            continue;
        };
        let can_hoist = |&side: &usize| {
            let (arm, other) = (&function.blocks[data.successors[side]], data.successors[1 - side]);
            let [copy, _] = &arm.instructions[..] else { return false };
            let is_likely = goal == Goal::Size || [data.taken, 1.0 - data.taken][side] >= 0.5;
            let is_unnoticed = copy.written().meets(allocatable)
                && !copy.written().meets(live_in[other] | branch.physical(Role::reads))
                && !copy.physical(Role::reads).meets(branch.written());
            // Only a copy that stands in the way of falling through is worth it.
            let saves_jump = is_jump(function, data.successors[side])
                && arm.successors[0] != other
                && graph.predecessors[arm.successors[0]].len() > 1;
            copy.copied().is_some()
                && is_likely
                && is_unnoticed
                && saves_jump
                && !copy.written().meets(branch.written())
        };
        if let Some(side) = (0..2).find(can_hoist) {
            let arm = &function.blocks[data.successors[side]];
            let (copy, onward) = (arm.instructions[0].clone(), arm.successors[0]);
            function.blocks[block].insert_before_end([copy]);
            function.blocks[block].successors[side] = onward;
        }
    }
}

/// Replaces a jump to a short block that ends the function, or in a computed `goto`, with that block, except for the busiest way in.
fn copy_small(function: &mut Function) {
    let graph = function.graph();
    for &block in graph.order.iter().rev() {
        let data = &function.blocks[block];
        let is_plain = data.instructions.iter().all(|instruction| {
            matches!(
                instruction.kind,
                Kind::Copy | Kind::Pattern(_) | Kind::Listed(_) | Kind::Stop | Kind::Indirect(_, None)
            )
        });
        if data.instructions.len() > COPIED_FOR_SPEED + 1 || !is_plain {
            continue;
        }
        let (code, successors) = (data.instructions.clone(), data.successors.clone());
        // Each of an interpreter's many cases looks cold, but together they are all that it does.
        let least = if successors.is_empty() { COLD } else { 0.0 };
        let jumpers = graph.predecessors[block]
            .iter()
            .copied()
            .filter(|&from| is_jump(function, from) && function.blocks[from].frequency > least);
        let jumpers = jumpers.sorted_by(|&first, &second| {
            function.blocks[second].frequency.total_cmp(&function.blocks[first].frequency)
        });
        for from in jumpers.skip(1) {
            let from = &mut function.blocks[from];
            from.instructions.pop();
            from.instructions.extend(code.iter().cloned());
            from.successors = successors.clone();
        }
    }
}

/// Lets blocks that end alike, and go to the same place, share their endings.
fn merge_endings(function: &mut Function) {
    let order = function.graph().order;
    let enders =
        order.iter().copied().filter(|&block| is_jump(function, block) || function.blocks[block].successors.is_empty());
    let groups = enders.map(|block| (function.blocks[block].successors.first().copied(), block)).sorted().collect_vec();
    for group in groups.chunk_by(|first, second| first.0 == second.0) {
        let mut blocks = group.iter().map(|entry| entry.1).collect_vec();
        while let Some(block) = blocks.pop() {
            let shared = |other: Block| {
                let [own, others] = [block, other].map(|block| function.blocks[block].instructions.iter().rev());
                own.zip(others).take_while(|(own, other)| own.is_same_as(other)).count()
            };
            // Sharing costs a jump, unless both end in one already.
            let least = if group[0].0.is_some() { 2 } else { 3 };
            let best = blocks.iter().enumerate().rev().take(24).map(|(index, &other)| (shared(other), index)).max();
            if let Some((count, index)) = best.filter(|&(count, _)| count >= least) {
                let ending = split_ending(function, blocks[index], count);
                let data = &mut function.blocks[block];
                let span = data.instructions[data.instructions.len() - count].span;
                data.instructions.truncate(data.instructions.len() - count);
                data.instructions.push(Instruction::new(Kind::Jump, span));
                data.successors = [ending].into_iter().collect();
                blocks[index] = ending;
            }
        }
    }
    bypass_empty(function);
}

/// A block that holds just the last `count` instructions of one.
fn split_ending(function: &mut Function, block: Block, count: usize) -> Block {
    let (ending, data) = (function.blocks.next_key(), &mut function.blocks[block]);
    let instructions = data.instructions.split_off(data.instructions.len() - count);
    data.instructions.push(Instruction::new(Kind::Jump, instructions[0].span));
    let successors = std::mem::replace(&mut data.successors, [ending].into_iter().collect());
    let frequency = data.frequency;
    function.blocks.push(BlockData { instructions, successors, frequency, taken: 0.0 })
}

/// Joins blocks into chains along the edges that save the most, as Pettis and Hansen do.
fn chain(function: &Function) -> Vec<Block> {
    let graph = function.graph();
    let mut edges = Vec::new();
    for &block in &graph.order {
        let data = &function.blocks[block];
        match data.instructions.last().map(|last| &last.kind) {
            Some(Kind::Jump) => edges.push((1.25 * data.frequency, block, data.successors[0])),
            // If neither side follows, the rarer one takes the extra jump.
            Some(Kind::Branch(_)) => {
                let weight = |share: f32| data.frequency * (data.taken.min(1.0 - data.taken) + 0.2 * share);
                edges.extend([
                    (weight(1.0 - data.taken), block, data.successors[1]),
                    (weight(data.taken), block, data.successors[0]),
                ]);
            }
            _ => {}
        }
    }
    edges.sort_by(|first, second| second.0.total_cmp(&first.0));
    let mut next: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut is_follower: SecondaryMap<Block, bool> = SecondaryMap::new();
    // For the two ends of a chain, the other one.
    let mut far_end: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    for (_, from, to) in edges {
        let (head, tail) = (far_end[from].unwrap_or(from), far_end[to].unwrap_or(to));
        if next[from].is_none() && !is_follower[to] && to != Function::ENTRY && head != to {
            (next[from], is_follower[to]) = (Some(to), true);
            (far_end[head], far_end[tail]) = (Some(tail), Some(head));
        }
    }
    let heads = graph.order.iter().copied().filter(|&block| !is_follower[block]);
    let heads = heads.sorted_by_key(|&block| function.blocks[block].frequency < COLD);
    heads.flat_map(|head| std::iter::successors(Some(head), |&block| next[block])).collect()
}
