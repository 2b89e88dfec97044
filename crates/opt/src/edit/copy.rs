//! Copying the live part of one function into another, to inline it or to compact it.

use cranelift_entity::SecondaryMap;
use isacc_ir::analysis::{Graph, filled};
use isacc_ir::debug::Inlined;
use isacc_ir::{Block, BlockData, Function, Instruction, Operation, SlotId, Value};
use isacc_source::Span;

/// Inlined calls that are nested deeper than this are left out of backtraces.
const DEEPEST_INLINED: u32 = 32;

pub struct Copied {
    /// The new blocks, starting with the entry.
    pub blocks: Vec<Block>,
    pub renamed: SecondaryMap<Block, Option<Block>>,
}

/// Copies the reachable blocks of `source`, whose entry becomes `entry`. `parameter` and `slot`
/// say what stands for each of those, and are asked once for each that is used.
pub fn copy_body(
    source: &Function,
    target: &mut Function,
    entry: Block,
    mut parameter: impl FnMut(&mut Function, u32, &Instruction) -> Value,
    mut slot: impl FnMut(&mut Function, SlotId) -> SlotId,
) -> Copied {
    let order = Graph::of(source).order;
    let mut renamed = filled(source.blocks.len());
    let mut values: SecondaryMap<Value, Option<Value>> = filled(source.values.len());
    let mut blocks = Vec::with_capacity(order.len());
    target.blocks.reserve(order.len());
    target.values.reserve(order.iter().map(|&block| source.blocks[block].instructions.len()).sum::<usize>() * 5 / 4);
    for &block in &order {
        let new = if block == Function::ENTRY { entry } else { target.add_block() };
        let BlockData { instructions, terminator, span } = &source.blocks[block];
        let copy = |&old: &Value| *values[old].insert(target.values.push(source.values[old].clone()));
        let instructions = instructions.iter().map(copy).collect();
        target.blocks[new] = BlockData { instructions, terminator: terminator.clone(), span: *span };
        renamed[block] = Some(new);
        blocks.push(new);
    }
    let mut translate = |target: &mut Function, old: Value| {
        *values[old].get_or_insert_with(|| {
            let instruction = &source.values[old];
            match instruction.operation {
                Operation::Parameter(index) => parameter(target, index, instruction),
                Operation::Slot(id) => {
                    let id = slot(target, id);
                    target.floating(Operation::Slot(id), instruction.result)
                }
                _ => target.floating(instruction.operation.clone(), instruction.result),
            }
        })
    };
    for &block in &blocks {
        let mut data = std::mem::take(&mut target.blocks[block]);
        for &value in &data.instructions {
            let mut operands = std::mem::take(&mut target.values[value].operands);
            if let Operation::Phi(sources) = &mut target.values[value].operation {
                let live = sources.iter().zip(&operands).filter_map(|(&from, &old)| Some((renamed[from]?, old)));
                (*sources, operands) = live.unzip();
            }
            operands.iter_mut().for_each(|operand| *operand = translate(target, *operand));
            target.values[value].operands = operands;
        }
        data.terminator.operands_mut().iter_mut().for_each(|operand| *operand = translate(target, *operand));
        data.terminator.successors_mut().into_iter().for_each(|to| *to = renamed[*to].unwrap_or(entry));
        target.blocks[block] = data;
    }
    Copied { blocks, renamed }
}

/// The same function without unused blocks, values and slots, its blocks in reverse postorder.
pub fn compact(source: &Function) -> Function {
    let mut target = Function::new(source.signature.clone());
    target.attributes = source.attributes.clone();
    target.inlined = source.inlined.clone();
    let mut slots: SecondaryMap<SlotId, Option<SlotId>> = SecondaryMap::new();
    let copied = copy_body(
        source,
        &mut target,
        Function::ENTRY,
        |target, index, old| target.floating(Operation::Parameter(index), old.result),
        |target, slot| *slots[slot].insert(target.slots.push(source.slots[slot].clone())),
    );
    target.kept = source.kept.iter().filter_map(|&(slot, local)| Some((slots[slot]?, local))).collect();
    for &(symbol, block) in &source.labels {
        let block = copied.renamed[block].unwrap_or_else(|| target.add_block());
        target.labels.push((symbol, block));
    }
    target
}

/// Marks the spans of the blocks copied from `source` as those of an inlined call, so that a debugger can show it.
pub fn mark_inlined(source: &Function, target: &mut Function, blocks: &[Block], call: Inlined) {
    fn moved(span: Span, depth: u32, source: &Function, target: &mut Function, copies: &mut [u32]) -> Span {
        let index = span.copy as usize;
        if let Some(inner) = source.inlined_at(span).filter(|_| copies[index] == 0 && depth < DEEPEST_INLINED) {
            let call = moved(inner.call, depth + 1, source, target, copies);
            copies[index] = target.add_inlined(Inlined { call, ..inner.clone() });
        }
        let copy = copies.get(index).copied().filter(|&copy| copy > 0).unwrap_or(copies[0]);
        if span == Span::NONE { span } else { Span { copy, ..span } }
    }
    let mut copies = vec![0; source.inlined.len() + 1];
    copies[0] = target.add_inlined(call);
    for &block in blocks {
        target.blocks[block].span = moved(target.blocks[block].span, 0, source, target, &mut copies);
        for index in 0..target.blocks[block].instructions.len() {
            let value = target.blocks[block].instructions[index];
            target.values[value].span = moved(target.values[value].span, 0, source, target, &mut copies);
        }
    }
}
