//! Moves invariant instructions out of loops, for as long as there are registers to hold them.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Function, Operation, Value};

use super::{Shape, canonicalize, shapes};
use crate::analysis::alias::Aliases;
use crate::analysis::flow::Homes;
use crate::analysis::node::Inspect;
use crate::analysis::writes::Writes;
use crate::context::Context;

/// In a loop with more blocks than this, one that not every round runs is taken to be rare.
const FEW_BLOCKS: usize = 12;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(flow) = canonicalize(function, context) else { return false };
    let (aliases, uses) = (context.aliases(function, &flow), flow.use_counts(function));
    let mut hoister = Hoister { context, aliases, uses, homes: flow.homes(function) };
    shapes(function, &flow).iter().fold(false, |changed, shape| hoister.hoist(function, shape) | changed)
}

struct Hoister<'a> {
    context: &'a Context<'a>,
    aliases: Aliases<'a>,
    uses: SecondaryMap<Value, u32>,
    homes: Homes,
}

impl Hoister<'_> {
    fn hoist(&mut self, function: &mut Function, shape: &Shape) -> bool {
        let writes = Writes::new(function, &self.aliases, shape.blocks);
        let mut spare = shape.spare_registers(function, self.context, &self.homes);
        let (last_certain, mut may_have_stopped) = (shape.last_certain(), false);
        let mut hoisted = Vec::new();
        for &block in shape.blocks {
            let is_own = shape.flow.loops().innermost[block] == Some(shape.id);
            let is_frequent = shape.blocks.len() <= FEW_BLOCKS || shape.runs_every_round(block);
            may_have_stopped |= !is_own;
            for &value in &function.blocks[block].instructions {
                let operation = function.operation(value);
                may_have_stopped |= operation.has_effect() && !matches!(operation, Operation::Store(_));
                let is_invariant = |operand: &Value| shape.is_invariant(&self.homes, *operand);
                if !is_own || !is_frequent || !function.operands(value).iter().all(is_invariant) {
                    continue;
                }
                let is_certain = !may_have_stopped && shape.flow.dominates(block, last_certain);
                let needed = self.registers_needed(function, value);
                let is_worth_a_reload =
                    operation.is_pure() && self.context.cost(function, value) > 2 * self.context.costs.load;
                if (needed == 0 || needed <= spare || is_worth_a_reload)
                    && self.can_move(function, &writes, value, is_certain)
                {
                    spare -= needed;
                    self.homes[value] = Some(shape.preheader);
                    hoisted.push(value);
                }
            }
            function.blocks[block].instructions.retain(|&value| self.homes[value] == Some(block));
        }
        function.blocks[shape.preheader].instructions.extend(&hoisted);
        !hoisted.is_empty()
    }

    fn can_move(&self, function: &Function, writes: &Writes, value: Value, is_certain: bool) -> bool {
        match function.operation(value) {
            Operation::Load(access) if !access.volatile => {
                self.aliases.accessed(function, value).is_some_and(|location| {
                    (is_certain || self.aliases.is_always_readable(function, &location, access.alignment))
                        && !writes.may_change(&self.aliases, &location)
                })
            }
            operation => function.can_speculate(value) || operation.is_pure() && is_certain,
        }
    }

    /// None for what `sink` will put back, or what takes over the register of its operand.
    fn registers_needed(&self, function: &Function, value: Value) -> i64 {
        let frees_one = function.operands(value).iter().any(|&operand| {
            self.homes[operand].is_some() && self.uses[operand] == 1 && !self.context.is_free_address(function, operand)
        });
        let returns =
            matches!(function.operation(value), Operation::Compare(_)) || self.context.is_free_address(function, value);
        if frees_one || returns { 0 } else { self.context.words(function.width(value)).into() }
    }
}
