//! Copying the live part of one function into another, to inline it or to compact it.

use cranelift_entity::SecondaryMap;
use isacc_ir::analysis::Graph;
use isacc_ir::{Block, BlockData, Function, Instruction, Operation, Slot, SlotId, Value};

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
    mut slot: impl FnMut(&mut Function, &Slot) -> SlotId,
) -> Copied {
    let order = Graph::of(source).order;
    let mut renamed = SecondaryMap::with_capacity(source.blocks.len());
    let mut values: SecondaryMap<Value, Option<Value>> = SecondaryMap::with_capacity(source.values.len());
    let mut blocks = Vec::with_capacity(order.len());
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
                    let id = slot(target, &source.slots[id]);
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
    let copied = copy_body(
        source,
        &mut target,
        Function::ENTRY,
        |target, index, old| target.floating(Operation::Parameter(index), old.result),
        |target, slot| target.slots.push(slot.clone()),
    );
    for &(symbol, block) in &source.labels {
        let block = copied.renamed[block].unwrap_or_else(|| target.add_block());
        target.labels.push((symbol, block));
    }
    target
}
