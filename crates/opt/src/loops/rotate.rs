//! Moves a loop's test from its top to its bottom, with a copy before the loop as a guard.
//! That saves a jump in every round, and makes the body certain to run, so more can be hoisted.

use isacc_ir::{Block, Function, Level, Terminator, Value};

use super::{Shape, canonicalize, shapes};
use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::duplicate::{Duplicator, can_copy};

const LARGEST_TEST: usize = 16;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(flow) = canonicalize(function, context) else { return false };
    let mut duplicator = Duplicator::default();
    for shape in shapes(function, &flow) {
        let exits = |block| flow.successors(block).iter().any(|&to| !shape.contains(to));
        let counts = |block| tests_counter(function, &shape, block);
        let largest =
            if context.level == Level::Speed { LARGEST_TEST } else { usize::from(guard_will_fold(function, &shape)) };
        if function.branch(shape.header).is_some()
            && exits(shape.header)
            && (!exits(shape.latch) || counts(shape.header) && !counts(shape.latch))
            && function.block_size(shape.header) <= largest
            && can_copy(function, shape.header)
        {
            function.blocks[shape.preheader].terminator =
                Terminator::Jump(duplicator.copy_block(function, shape.header));
        }
    }
    duplicator.finish(function, context)
}

/// Whether a block branches on a variable that steps by, or to, a constant.
fn tests_counter(function: &Function, shape: &Shape, block: Block) -> bool {
    let counts = |&value: &Value| {
        let phi = function.base_and_offset(value).0;
        function
            .incoming(phi, shape.latch)
            .is_some_and(|next| function.base_and_offset(next).0 == phi || function.bits(next).is_some())
    };
    function.branch(block).is_some_and(|(condition, ..)| function.operands(condition).iter().any(counts))
}

fn guard_will_fold(function: &Function, shape: &Shape) -> bool {
    let Some((condition, ..)) = function.branch(shape.header) else { return false };
    let is_known = |value| function.bits(function.incoming(value, shape.preheader).unwrap_or(value)).is_some();
    matches!(function.node(condition), Node::Compare(_, left, right) if is_known(left) && is_known(right))
}
