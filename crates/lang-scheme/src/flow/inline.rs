//! Inlines functions that construct data into functions that take data apart, so that the blocks which
//! one frees can be reused by the other. All other inlining is left to the optimizer.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::{Atom, Block, BlockId, Callee, Flow, Function, FunctionId, Local, Operation, Transfer};
use crate::graph;

/// Sizes count statements and blocks. A tiny function is also inlined where nothing is taken apart.
const TINY: usize = 24;
const SMALL: usize = 240;
const MOST_GROWTH: usize = 600;

fn size(function: &Function) -> usize {
    function.blocks.len() + function.statements().count()
}

fn known_callees(block: &Block) -> impl Iterator<Item = FunctionId> {
    let calls = block.statements.iter().filter_map(|statement| statement.operation.callee());
    calls.chain(block.transfer.callee()).filter_map(Callee::known)
}

pub fn run(flow: &mut Flow) {
    let callees =
        |function: &Function| function.blocks.values().flat_map(known_callees).map(FunctionId::index).collect();
    let edges: Vec<Vec<usize>> = flow.functions.values().map(callees).collect();
    // The size of each function that may be inlined.
    let mut sizes = SecondaryMap::<FunctionId, Option<usize>>::new();
    for component in graph::components(&edges) {
        for id in component.iter().map(|&index| FunctionId::new(index)).filter(|&id| id != Flow::MAIN) {
            let mut function = std::mem::take(&mut flow.functions[id]);
            if function.entry_of.is_none() {
                expand(&mut function, flow, &sizes);
            }
            let is_recursive = component.len() > 1 || edges[id.index()].contains(&id.index());
            sizes[id] = (!is_recursive && is_worth_inlining(&function, flow)).then(|| size(&function));
            flow.functions[id] = function;
        }
    }
}

/// It constructs data, and is not the worker of a closure.
fn is_worth_inlining(function: &Function, flow: &Flow) -> bool {
    let operations = || function.statements().map(|statement| &statement.operation);
    operations().any(|operation| matches!(operation, Operation::Construct { can_be_in_frame: false, .. }))
        && !operations()
            .any(|operation| matches!(*operation, Operation::Unpack(kind) if flow.kinds[kind].worker.is_some()))
}

fn expand(function: &mut Function, flow: &Flow, sizes: &SecondaryMap<FunctionId, Option<usize>>) {
    let unpacks = function.statements().any(|statement| matches!(statement.operation, Operation::Unpack(_)));
    let (largest, mut room) = (if unpacks { SMALL } else { TINY }, MOST_GROWTH);
    let mut choose = |callee: Option<Callee>| {
        let callee = callee?.known()?;
        room -= sizes[callee].filter(|&size| size <= largest.min(room))?;
        Some(&flow.functions[callee])
    };
    for id in function.blocks.keys() {
        let block = &mut function.blocks[id];
        if let Some(callee) = choose(block.transfer.callee()) {
            let arguments = std::mem::take(&mut block.operands);
            function.blocks[id].transfer = Transfer::Jump(copy(callee, function, &arguments, None));
        }
        for index in (0..function.blocks[id].statements.len()).rev() {
            let block = &mut function.blocks[id];
            let Some(callee) = choose(block.statements[index].operation.callee()) else { continue };
            let (statements, call) = (block.statements.split_off(index + 1), block.statements.remove(index));
            let (transfer, operands) = (std::mem::take(&mut block.transfer), std::mem::take(&mut block.operands));
            let span = std::mem::replace(&mut block.span, call.span);
            let rest = function.blocks.push(Block { parameters: call.results, statements, transfer, operands, span });
            function.blocks[id].transfer = Transfer::Jump(copy(callee, function, &call.operands, Some(rest)));
        }
    }
    function.sort_blocks();
}

/// Copies a body into a function, and gives its start. It returns to `rest`, or else from that function.
fn copy(body: &Function, function: &mut Function, arguments: &[Atom], rest: Option<BlockId>) -> BlockId {
    let (first_local, first_block) = (function.locals.len(), function.blocks.len());
    let moved = |local: Local| Local::new(first_local + local.index());
    let mut meanings: PrimaryMap<Local, Atom> = body.locals.keys().map(|local| Atom::Local(moved(local))).collect();
    body.parameters().iter().zip(arguments).for_each(|(&parameter, &argument)| meanings[parameter] = argument);
    body.locals.values().for_each(|&local| _ = function.locals.push(local));
    let rename = |defined: &mut [Local], used: &mut [Atom]| {
        defined.iter_mut().for_each(|local| *local = moved(*local));
        used.iter_mut().for_each(|atom| *atom = atom.local().map_or(*atom, |local| meanings[local]));
    };
    for mut block in body.blocks.values().cloned() {
        rename(&mut block.parameters, &mut block.operands);
        block.statements.iter_mut().for_each(|statement| rename(&mut statement.results, &mut statement.operands));
        for target in block.transfer.targets_mut() {
            *target = BlockId::new(first_block + target.index());
        }
        let id = function.blocks.push(block);
        let Some(rest) = rest else { continue };
        function.call_and_return(id, &body.results);
        if let transfer @ Transfer::Return = &mut function.blocks[id].transfer {
            *transfer = Transfer::Jump(rest);
        }
    }
    function.blocks[BlockId::new(first_block)].parameters.clear();
    BlockId::new(first_block)
}
