//! Fuses two branches that compare one value with constants, and share a target, into one
//! unsigned comparison: `c >= '0' && c <= '9'` becomes `c - '0' <= 9`.

use isacc_bits::{Binary, Comparison, mask, sign_bit};
use isacc_ir::{Block, Function, Likelihood, Terminator, Value};

use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Build, Builder};
use crate::edit::edges::{align_phis, map_entries};

/// The values from `first` to `last`, going round past the greatest if need be.
#[derive(Clone, Copy)]
struct Arc {
    first: u128,
    last: u128,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let uses = flow.use_counts(function);
    let mut changed = false;
    for &second in flow.order().iter().rev() {
        if let (&[first], &[test]) = (flow.predecessors(second), &function.blocks[second].instructions[..])
            && uses[test] == 1
            && function.blocks[second].terminator.operands() == [test]
        {
            changed |= fuse(function, context, first, second).is_some();
        }
    }
    if changed {
        align_phis(function, &context.flow(function));
    }
    changed
}

/// The value that a block tests, and the values for which it does not go to `shared`.
fn passing(function: &Function, block: Block, shared: Block) -> Option<(Value, Arc, Block)> {
    use Comparison::*;
    let (condition, then, otherwise) =
        function.branch(block).filter(|&(_, then, otherwise)| then == shared || otherwise == shared)?;
    let Node::Compare(comparison, value, bound) = function.node(condition) else { return None };
    let (comparison, onward) = if then == shared { (comparison.inverted(), otherwise) } else { (comparison, then) };
    let (bound, all) = (function.bits(bound)?, mask(function.width(value)));
    let lowest = if comparison.is_signed() { sign_bit(function.width(value)) } else { 0 };
    let (below, above, highest) =
        (bound.wrapping_sub(1) & all, bound.wrapping_add(1) & all, lowest.wrapping_sub(1) & all);
    let (first, last) = match comparison.unsigned() {
        Equal => (bound, bound),
        NotEqual => (above, below),
        LessUnsigned if bound != lowest => (lowest, below),
        LessOrEqualUnsigned => (lowest, bound),
        GreaterUnsigned if bound != highest => (above, highest),
        GreaterOrEqualUnsigned => (bound, highest),
        _ => return None,
    };
    Some((value, Arc { first, last }, onward))
}

fn fuse(function: &mut Function, context: &Context, first: Block, second: Block) -> Option<()> {
    let (_, then, otherwise) = function.branch(first)?;
    let shared = if then == second { otherwise } else { then };
    let ((value, outer, _), (other, inner, onward)) =
        (passing(function, first, shared)?, passing(function, second, shared)?);
    let phis_agree = function.phis(shared).all(|phi| function.incoming(phi, first) == function.incoming(phi, second));
    let (width, costs) = (function.width(value), context.costs);
    if value != other || !phis_agree || context.words(width) > 1 || costs.add > costs.branch {
        return None;
    }
    // Measured from the start of the outer arc, the common part must be in one piece.
    let from_start = |bits: u128| bits.wrapping_sub(outer.first) & mask(width);
    let (length, low, high) = (from_start(outer.last), from_start(inner.first), from_start(inner.last));
    let low = match (low <= high, low <= length) {
        (true, true) => low,
        (false, false) => 0,
        _ => return None,
    };
    let condition = Builder::append(function, first, |builder| {
        let offset = builder.apply(Binary::Add, value, outer.first.wrapping_add(low).wrapping_neg());
        builder.compare_with(Comparison::LessOrEqualUnsigned, offset, high.min(length) - low)
    });
    function.blocks[first].terminator =
        Terminator::Branch { condition, then: onward, otherwise: shared, likelihood: Likelihood::Unknown };
    map_entries(function, onward, |from, value| [(if from == second { first } else { from }, value)]);
    Some(())
}
