//! Changing the edges between blocks while keeping phis in step.

use isacc_bits::{Resize, Width};
use isacc_ir::{Block, BlockData, Function, Instruction, Operation, Terminator, Type, Value};
use isacc_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::builder::{Build, Builder};
use crate::analysis::flow::Flow;
use crate::analysis::node::Inspect;

pub fn phis(function: &Function, block: Block) -> SmallVec<[Value; 8]> {
    function.phis(block).collect()
}

/// Makes a phi that is not yet in a block.
pub fn make_phi(function: &mut Function, result: Type, entries: impl IntoIterator<Item = (Block, Value)>) -> Value {
    let phi = function.create(Operation::Phi(Vec::new()), &[], result, Span::NONE);
    set_entries(function, phi, entries);
    phi
}

pub fn add_phi(function: &mut Function, block: Block, result: Type, entries: &[(Block, Value)]) -> Value {
    let phi = make_phi(function, result, entries.iter().copied());
    function.blocks[block].instructions.insert(0, phi);
    phi
}

pub fn set_entries(function: &mut Function, phi: Value, entries: impl IntoIterator<Item = (Block, Value)>) {
    let (blocks, operands) = entries.into_iter().unzip();
    function.values[phi].operation = Operation::Phi(blocks);
    function.values[phi].operands = operands;
}

/// A phi of another width with the same entries, which [`fit_entries`] must then convert.
pub fn copy_phi(builder: &mut Builder, phi: Value, width: Width) -> Value {
    let Instruction { operation, operands, .. } = builder.function.values[phi].clone();
    builder.emit(operation, &operands, Type::Int(width))
}

/// Converts each operand of a phi to its width, at the end of the block that it comes from.
pub fn fit_entries(function: &mut Function, phi: Value, extension: Resize) {
    let width = function.width(phi);
    for (index, (from, value)) in function.entries(phi).enumerate().collect::<Vec<_>>() {
        function.values[phi].operands[index] =
            Builder::append(function, from, |builder| builder.resize(extension, value, width));
    }
}

/// Replaces the entries of every phi in a block by what `change` makes of each.
pub fn map_entries<Entries: IntoIterator<Item = (Block, Value)>>(
    function: &mut Function,
    block: Block,
    mut change: impl FnMut(Block, Value) -> Entries,
) {
    for phi in phis(function, block) {
        let entries: Vec<_> = function.entries(phi).flat_map(|(from, value)| change(from, value)).collect();
        set_entries(function, phi, entries);
    }
}

/// Gives every phi the new name of each predecessor.
pub fn rename_predecessors(function: &mut Function, rename: impl Fn(Block) -> Block) {
    for block in function.blocks.values() {
        for &value in &block.instructions {
            let Operation::Phi(blocks) = &mut function.values[value].operation else { break };
            blocks.iter_mut().for_each(|from| *from = rename(*from));
        }
    }
}

/// Points the edges from `from` to `old` at `new`. Phis are left to the caller.
pub fn retarget(function: &mut Function, from: Block, old: Block, new: Block) {
    let targets = function.blocks[from].terminator.successors_mut();
    targets.into_iter().filter(|target| **target == old).for_each(|target| *target = new);
}

/// Leads the edges from `sources` to `block` through a new block.
pub fn gather_edges(function: &mut Function, sources: &[Block], block: Block) -> Block {
    let span = function.blocks[block].span;
    let between =
        function.blocks.push(BlockData { instructions: Vec::new(), terminator: Terminator::Jump(block), span });
    sources.iter().for_each(|&from| retarget(function, from, block, between));
    let sources: FxHashSet<Block> = sources.iter().copied().collect();
    for phi in phis(function, block) {
        let (moved, mut kept): (Vec<_>, Vec<_>) = function.entries(phi).partition(|(from, _)| sources.contains(from));
        let value = match moved[..] {
            [(_, first), ..] if moved.iter().all(|&(_, value)| value == first) => first,
            _ => add_phi(function, between, function.type_of(phi), &moved),
        };
        kept.push((between, value));
        set_entries(function, phi, kept);
    }
    between
}

/// Empties the blocks that cannot be reached, and gives each phi exactly the entries of its
/// block's predecessors, in their order. `source` names the entry that a predecessor takes.
pub fn align_phis_with(function: &mut Function, flow: &Flow, source: impl Fn(Block) -> Block) {
    for block in function.blocks.keys() {
        if !flow.graph.reaches(block) {
            function.blocks[block] = BlockData::default();
            continue;
        }
        let predecessors = flow.predecessors(block);
        for phi in phis(function, block) {
            if !function.entries(phi).map(|(from, _)| from).eq(predecessors.iter().copied()) {
                let old: FxHashMap<Block, Value> = function.entries(phi).collect();
                set_entries(function, phi, predecessors.iter().map(|&from| (from, old[&source(from)])));
            }
        }
    }
}

/// Brings phis up to date after edges were removed.
pub fn align_phis(function: &mut Function, flow: &Flow) {
    align_phis_with(function, flow, |block| block);
}

/// Where a terminator goes when its operand has these bits.
pub fn target_for(terminator: &Terminator, bits: u128) -> Option<Block> {
    match terminator {
        Terminator::Branch { then, otherwise, .. } => Some(if bits == 1 { *then } else { *otherwise }),
        Terminator::Switch { cases, otherwise, .. } => {
            Some(cases.iter().find(|&&(case, _)| case == bits).map_or(*otherwise, |&(_, target)| target))
        }
        Terminator::Table { targets, .. } => targets.get(usize::try_from(bits).ok()?).copied(),
        _ => None,
    }
}
