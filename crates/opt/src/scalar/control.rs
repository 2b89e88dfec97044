//! Simplifies control flow: decides terminators, joins straight lines and skips empty blocks.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Block, Function, Terminator, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::flow::Flow;
use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::builder::Replacements;
use crate::edit::edges::{align_phis, phis, rename_predecessors, set_entries, target_for};

/// Each step can open the way for the others, but rarely more often than this.
const ROUNDS: usize = 6;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let mut labelled = SecondaryMap::new();
    function.labels.iter().for_each(|&(_, block)| labelled[block] = true);
    let mut changed = false;
    for round in 0..=ROUNDS {
        changed |= decide_terminators(function, context);
        let flow = context.flow(function);
        align_phis(function, &flow);
        if round == ROUNDS || !(join_lines(function, &flow, &labelled) || skip_empty_blocks(function, &flow, &labelled))
        {
            break;
        }
        changed = true;
    }
    changed
}

fn decide_terminators(function: &mut Function, context: &Context) -> bool {
    let mut changed = false;
    for block in function.blocks.keys() {
        let instructions = &function.blocks[block].instructions;
        let never_returns = |&value: &Value| !context.facts.effects_of(function, value).may_return;
        if function.blocks[block].terminator != Terminator::Unreachable && instructions.iter().any(never_returns) {
            function.blocks[block].terminator = Terminator::Unreachable;
            changed = true;
        }
        if let Terminator::Switch { cases, otherwise, .. } = &mut function.blocks[block].terminator {
            cases.retain(|(_, target)| target != otherwise);
        }
        if let Some(target) = only_target(function, &function.blocks[block].terminator) {
            function.blocks[block].terminator = Terminator::Jump(target);
            changed = true;
        }
    }
    changed
}

fn only_target(function: &Function, terminator: &Terminator) -> Option<Block> {
    let (&[operand], Some(first)) = (terminator.operands(), terminator.successors().next()) else { return None };
    if let Some(bits) = function.bits(operand) {
        return target_for(terminator, bits);
    }
    let mut live = terminator.successors().filter(|&target| !function.is_dead_end(target));
    let target = live.next().unwrap_or(first);
    live.all(|other| other == target).then_some(target)
}

/// Appends each block to its only predecessor, if that leads nowhere else.
fn join_lines(function: &mut Function, flow: &Flow, labelled: &SecondaryMap<Block, bool>) -> bool {
    let mut joined_to: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut replacements = Replacements::default();
    let mut changed = false;
    for &block in flow.order() {
        while let Terminator::Jump(next) = function.blocks[block].terminator
            && flow.predecessors(next).len() == 1
            && !labelled[next]
        {
            function.phis(next).for_each(|phi| replacements.insert(phi, function.operands(phi)[0]));
            let taken = std::mem::take(&mut function.blocks[next]);
            let data = &mut function.blocks[block];
            data.instructions.extend(taken.instructions);
            (data.terminator, data.span) = (taken.terminator, taken.span);
            joined_to[next] = Some(block);
            changed = true;
        }
    }
    if changed {
        replacements.apply(function);
        rename_predecessors(function, |from| joined_to[from].unwrap_or(from));
    }
    changed
}

/// The values that the phis of a block take from one predecessor.
type Row = SmallVec<[Value; 4]>;

/// Relies on phis being aligned with their predecessors.
fn row(function: &Function, block: Block, index: usize) -> Row {
    function.phis(block).map(|phi| function.operands(phi)[index]).collect()
}

/// The blocks that only jump, and whose phis only feed those of their target. Loop headers
/// stay, or nested loops would fuse.
fn find_empty_blocks(
    function: &Function,
    flow: &Flow,
    labelled: &SecondaryMap<Block, bool>,
) -> SecondaryMap<Block, bool> {
    let mut empty = SecondaryMap::new();
    let mut has_phis = false;
    for &block in &flow.order()[1..] {
        let data = &function.blocks[block];
        empty[block] = matches!(data.terminator, Terminator::Jump(_))
            && data.instructions.last().is_none_or(|&last| function.is_phi(last))
            && !labelled[block]
            && !flow.starts_cycle(block);
        has_phis |= empty[block] && !data.instructions.is_empty();
    }
    if has_phis {
        let (homes, mut other_uses) = (flow.homes(function), flow.use_counts(function));
        for (from, operand) in
            flow.order().iter().flat_map(|&block| function.phis(block)).flat_map(|phi| function.entries(phi))
        {
            other_uses[operand] -= u32::from(homes[operand] == Some(from));
        }
        for &block in flow.order() {
            empty[block] &= function.phis(block).all(|phi| other_uses[phi] == 0);
        }
    }
    empty
}

fn skip_empty_blocks(function: &mut Function, flow: &Flow, labelled: &SecondaryMap<Block, bool>) -> bool {
    let empty = find_empty_blocks(function, flow, labelled);
    let mut shortcuts = FxHashMap::default();
    for &block in flow.order() {
        if !empty[block] && flow.predecessors(block).iter().any(|&from| empty[from]) {
            take_shortcuts(function, flow, &empty, block, &mut shortcuts);
        }
    }
    if !shortcuts.is_empty() {
        for &block in flow.order() {
            for target in function.blocks[block].terminator.successors_mut() {
                *target = shortcuts.get(&(block, *target)).copied().unwrap_or(*target);
            }
        }
    }
    !shortcuts.is_empty()
}

/// Finds the edges that can lead straight to `block`, and adds their entries to its phis. A
/// predecessor that would need two different rows keeps its empty block.
fn take_shortcuts(
    function: &mut Function,
    flow: &Flow,
    empty: &SecondaryMap<Block, bool>,
    block: Block,
    shortcuts: &mut FxHashMap<(Block, Block), Block>,
) {
    let sources = flow.predecessors(block).iter().enumerate();
    let mut rows: Vec<(Block, Row)> = sources.map(|(index, &from)| (from, row(function, block, index))).collect();
    let mut position: FxHashMap<Block, usize> = rows.iter().enumerate().map(|(index, row)| (row.0, index)).collect();
    let mut next = 0;
    while let Some((skipped, values)) = rows.get(next).cloned() {
        next += 1;
        let sources = if empty[skipped] { flow.predecessors(skipped) } else { &[] };
        for (index, &from) in sources.iter().enumerate().filter(|&(_, &from)| function.can_redirect(from)) {
            let is_local = |value| function.is_phi(value) && function.blocks[skipped].instructions.contains(&value);
            let translated: Row = values
                .iter()
                .map(|&value| if is_local(value) { function.operands(value)[index] } else { value })
                .collect();
            let at = *position.entry(from).or_insert_with(|| {
                rows.push((from, translated.clone()));
                rows.len() - 1
            });
            if rows[at].1 == translated {
                shortcuts.insert((from, skipped), block);
            }
        }
    }
    for (column, phi) in phis(function, block).into_iter().enumerate() {
        set_entries(function, phi, rows.iter().map(|(from, values)| (*from, values[column])));
    }
}
