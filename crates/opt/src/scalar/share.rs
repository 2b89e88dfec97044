//! Shares code between paths: what both ways out of a branch begin with goes before it, and, for
//! size, what several ways into a block end with goes after their meeting.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Block, Function, Operation, Terminator, Value};
use rustc_hash::FxHashMap;

use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::builder::Replacements;
use crate::edit::edges::{add_phi, gather_edges, map_entries, phis};

/// How far into a block a common instruction is looked for.
const REACH: usize = 12;

pub fn heads(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let mut replacements = Replacements::default();
    for &block in flow.order().iter().rev() {
        let Some((_, then, otherwise)) = function.branch(block) else { continue };
        if flow.predecessors(then).len() > 1 || flow.predecessors(otherwise).len() > 1 {
            continue;
        }
        let mut index = 0;
        while let Some(&value) = function.blocks[then].instructions.get(index).filter(|_| index < REACH) {
            let Some(twin) = twin(function, &mut replacements, (then, index), otherwise) else {
                index += 1;
                continue;
            };
            replacements.insert(function.blocks[otherwise].instructions.remove(twin), value);
            function.blocks[then].instructions.remove(index);
            function.blocks[block].instructions.push(value);
        }
    }
    replacements.apply(function)
}

/// Whether the instruction at an index can move to the start of its block.
fn can_lead(function: &Function, block: Block, index: usize) -> bool {
    let (earlier, value) = (&function.blocks[block].instructions[..index], function.blocks[block].instructions[index]);
    let operation = function.operation(value);
    let is_movable = match operation {
        // A comparison is cheapest beside its branch.
        Operation::Compare(_) => false,
        Operation::Load(access) => {
            !access.volatile && !earlier.iter().any(|&other| function.operation(other).has_effect())
        }
        _ => function.can_speculate(value),
    };
    is_movable && function.operands(value).iter().all(|operand| !earlier.contains(operand))
}

fn twin(
    function: &mut Function,
    replacements: &mut Replacements,
    (block, index): (Block, usize),
    other: Block,
) -> Option<usize> {
    let value = function.blocks[block].instructions[index];
    replacements.resolve_operands(function, value);
    if !can_lead(function, block, index) {
        return None;
    }
    (0..function.blocks[other].instructions.len().min(REACH)).find(|&index| {
        let candidate = function.blocks[other].instructions[index];
        replacements.resolve_operands(function, candidate);
        is_like(function, value, candidate)
            && function.operands(value) == function.operands(candidate)
            && can_lead(function, other, index)
    })
}

fn is_like(function: &Function, first: Value, second: Value) -> bool {
    function.operation(first) == function.operation(second) && function.type_of(first) == function.type_of(second)
}

/// Merges the last instruction of paths into a block. Operands that differ become phis.
pub fn tails(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let mut uses = flow.use_counts(function);
    let mut changed = false;
    for &join in flow.order().iter().filter(|&&join| flow.predecessors(join).len() > 1 && !flow.starts_cycle(join)) {
        let mut pending = vec![(join, flow.predecessors(join).to_vec())];
        while let Some((join, sources)) = pending.pop() {
            for group in like_endings(function, &uses, join, &sources) {
                let merged = gather_edges(function, &group, join);
                sink_last(function, &mut uses, &group, merged, join);
                pending.push((merged, group));
                changed = true;
            }
        }
    }
    changed
}

/// Groups of predecessors whose last instructions are alike and feed the same phi.
fn like_endings(
    function: &Function,
    uses: &SecondaryMap<Value, u32>,
    join: Block,
    sources: &[Block],
) -> Vec<Vec<Block>> {
    let mut groups: Vec<Vec<Block>> = Vec::new();
    let mut index_of = FxHashMap::default();
    for &from in sources.iter().filter(|&&from| function.blocks[from].terminator == Terminator::Jump(join)) {
        let Some(&last) = function.blocks[from].instructions.last() else { continue };
        let (operation, operands) = (function.operation(last), function.operands(last));
        let fed: Vec<Value> = function.phis(join).filter(|&phi| function.incoming(phi, from) == Some(last)).collect();
        let fixed = match operation {
            Operation::Call(_) | Operation::Store(_) => operands[..1].to_vec(),
            Operation::Load(_) => operands.to_vec(),
            _ if operation.is_pure() => operands[1..].to_vec(),
            _ => continue,
        };
        if fed.len() == uses[last] as usize {
            let types: Vec<_> = operands.iter().chain([&last]).map(|&value| function.type_of(value)).collect();
            let index = *index_of.entry((operation, types, fixed, fed)).or_insert(groups.len());
            groups.resize(groups.len().max(index + 1), Vec::new());
            groups[index].push(from);
        }
    }
    groups.retain(|group| group.len() > 1);
    groups
}

fn sink_last(
    function: &mut Function,
    uses: &mut SecondaryMap<Value, u32>,
    group: &[Block],
    merged: Block,
    join: Block,
) {
    let lasts: Vec<Value> = group.iter().filter_map(|&from| function.blocks[from].instructions.pop()).collect();
    let kept = lasts[0];
    for phi in
        phis(function, merged).into_iter().filter(|&phi| function.operands(phi).contains(&kept)).collect::<Vec<_>>()
    {
        map_entries(function, join, |from, value| [(from, if value == phi { kept } else { value })]);
        function.blocks[merged].instructions.retain(|&value| value != phi);
    }
    for index in 0..function.operands(kept).len() {
        let entries: Vec<_> =
            group.iter().zip(&lasts).map(|(&from, &last)| (from, function.operands(last)[index])).collect();
        if entries.iter().any(|entry| entry.1 != entries[0].1) {
            let phi = add_phi(function, merged, function.type_of(entries[0].1), &entries);
            uses[phi] = 1;
            function.values[kept].operands[index] = phi;
        }
    }
    function.blocks[merged].instructions.push(kept);
}
