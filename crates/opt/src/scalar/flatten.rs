//! If-conversion: runs both arms of a small conditional and chooses the result without a branch,
//! where the costs make that no slower.

use isacc_bits::{Binary, Unary, mask};
use isacc_ir::{Block, Function, Likelihood, Terminator, Type, Value};

use crate::analysis::flow::Flow;
use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Build, Builder};
use crate::edit::edges::{align_phis, phis, set_entries};

const LONGEST_ARM: usize = 4;
const WIDEST_JOIN: usize = 16;

/// A branch whose two ways meet again after at most one block each.
struct Conditional {
    head: Block,
    condition: Value,
    /// The last block of each way, which is `head` for a way without one.
    arms: [Block; 2],
    join: Block,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let mut changed = false;
    for &head in flow.order().iter().rev() {
        changed |=
            Conditional::at(function, &flow, head).is_some_and(|conditional| conditional.flatten(function, context));
    }
    if changed {
        align_phis(function, &context.flow(function));
    }
    changed
}

impl Conditional {
    fn at(function: &Function, flow: &Flow, head: Block) -> Option<Conditional> {
        let Terminator::Branch { condition, then, otherwise, likelihood: Likelihood::Unknown } =
            function.blocks[head].terminator
        else {
            return None;
        };
        let follow = |block: Block| match (&function.blocks[block].terminator, &function.blocks[block].instructions) {
            (&Terminator::Jump(next), instructions)
                if flow.predecessors(block) == [head]
                    && instructions.len() <= LONGEST_ARM
                    && instructions.iter().all(|&value| function.can_speculate(value)) =>
            {
                (block, next)
            }
            _ => (head, block),
        };
        let ((yes, join), (no, other)) = (follow(then), follow(otherwise));
        (join == other && yes != no && flow.predecessors(join).len() <= WIDEST_JOIN).then_some(Conditional {
            head,
            condition,
            arms: [yes, no],
            join,
        })
    }

    fn flatten(&self, function: &mut Function, context: &Context) -> bool {
        let own = self.arms.iter().filter(|&&arm| arm != self.head);
        let speculated: Vec<Value> = own.flat_map(|&arm| function.blocks[arm].instructions.clone()).collect();
        let mut builder = Builder::new(function, function.blocks[self.head].span);
        let mut chosen = Vec::new();
        // Doubled, because each arm runs half of the time. Moves and one arm's jump count as additions.
        let mut with_branch =
            2 * context.costs.branch + if self.arms.contains(&self.head) { 0 } else { context.costs.add };
        // One such branch in four is taken to be predicted wrongly.
        with_branch += context.costs.misprediction / 2;
        for phi in phis(builder.function, self.join) {
            let [Some(yes), Some(no)] = self.arms.map(|arm| builder.function.incoming(phi, arm)) else { return false };
            let Some(value) = choose(&mut builder, context, self.condition, yes, no) else { return false };
            let moves = [yes, no].iter().filter(|&&value| yes != no && builder.operation(value).floats()).count();
            with_branch += moves as u32 * context.costs.add * context.words(builder.width(phi));
            chosen.push((phi, value));
        }
        let made = builder.made;
        let cost = |values: &[Value]| values.iter().map(|&value| context.cost(function, value)).sum::<u32>();
        // An arm that only feeds arithmetic on the condition is not needed any more.
        let is_needed = |value: &Value| {
            speculated.iter().chain(&made).any(|&user| function.operands(user).contains(value))
                || chosen.iter().any(|pair| pair.1 == *value)
        };
        let needed: Vec<Value> = speculated.iter().copied().filter(is_needed).collect();
        let uses_value = made.iter().any(|&value| !matches!(function.node(value), Node::Select(..)));
        let condition = if uses_value { context.costs.condition_value.unwrap_or(0) } else { 0 };
        let is_wide = matches!(function.node(self.condition), Node::Compare(_, left, _) if context.words(function.width(left)) > 1);
        if is_wide || 2 * (cost(&needed) + cost(&made) + condition) > with_branch + cost(&speculated) {
            return false;
        }
        for (phi, value) in chosen {
            let others = function.entries(phi).filter(|(from, _)| !self.arms.contains(from));
            let entries: Vec<_> = others.chain([(self.head, value)]).collect();
            set_entries(function, phi, entries);
        }
        let head = &mut function.blocks[self.head];
        head.instructions.extend(speculated.into_iter().chain(made));
        head.terminator = Terminator::Jump(self.join);
        true
    }
}

fn choose(builder: &mut Builder, context: &Context, condition: Value, yes: Value, no: Value) -> Option<Value> {
    if yes == no {
        return Some(yes);
    }
    let is_integer = matches!(builder.function.type_of(yes), Type::Int(_));
    let by_arithmetic = (is_integer && context.costs.condition_value.is_some()).then(|| {
        by_arithmetic(builder, condition, false, yes, no).or_else(|| by_arithmetic(builder, condition, true, no, yes))
    });
    by_arithmetic
        .flatten()
        .or_else(|| context.costs.select.filter(|_| is_integer).map(|_| builder.select(condition, yes, no)))
}

/// Where `taken` is `base` plus or minus a power of two, adds the shifted condition.
fn by_arithmetic(builder: &mut Builder, condition: Value, inverted: bool, taken: Value, base: Value) -> Option<Value> {
    let width = builder.width(base);
    let (binary, amount) = match (builder.node(taken), builder.bits(base)) {
        (Node::Constant(bits), Some(base)) => (Binary::Add, bits.checked_sub(base)?),
        (Node::Binary(binary @ (Binary::Add | Binary::Or | Binary::Xor), left, right), _) if left == base => {
            (binary, builder.bits(right)?)
        }
        _ => return None,
    };
    let (binary, amount) =
        if binary == Binary::Add && amount == mask(width) { (Binary::Subtract, 1) } else { (binary, amount) };
    amount.is_power_of_two().then(|| {
        let truth = if inverted { builder.unary(Unary::Not, condition) } else { condition };
        let one = builder.resize_unsigned(truth, width);
        let shifted = builder.apply(Binary::ShiftLeft, one, amount.ilog2());
        builder.binary(binary, base, shifted)
    })
}
