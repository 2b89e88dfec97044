//! Inside loops, replaces a jump to a small block that ends in a branch by a copy of that block.
//! Each copy saves a jump: at the ends of `if` arms, and after the cases of an interpreter.

use isacc_ir::{Block, Function, Terminator};

use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::duplicate::{Duplicator, can_copy};

const LARGEST: usize = 4;
/// The most instructions that all copies of one block may add.
const GROWTH: usize = 64;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    if !flow.has_cycle() {
        return false;
    }
    let mut duplicator = Duplicator::default();
    for &block in flow.order() {
        let Some(id) = flow.loops().innermost[block].filter(|_| function.branch(block).is_some()) else { continue };
        let jumps = |&from: &Block| {
            function.blocks[from].terminator == Terminator::Jump(block) && flow.loops().innermost[from] == Some(id)
        };
        let mut sources: Vec<Block> = flow.predecessors(block).iter().copied().filter(jumps).collect();
        // One of them can fall into the block.
        sources.pop();
        let size = function.block_size(block);
        if size <= LARGEST && size * sources.len() <= GROWTH && can_copy(function, block) {
            for from in sources {
                function.blocks[from].terminator = Terminator::Jump(duplicator.copy_block(function, block));
            }
        }
    }
    duplicator.finish(function, context)
}
