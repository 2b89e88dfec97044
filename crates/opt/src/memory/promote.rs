//! Promotes slots to SSA values, one variable for each piece.
//!
//! Where accesses of several widths overlap, as in a union, the piece is an integer that
//! covers them all, and each access shifts and masks its part.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Block, Function, Operation, Type, Value};

use crate::analysis::flow::Flow;
use crate::analysis::node::Inspect;
use crate::analysis::slots::Slots;
use crate::context::Context;
use crate::edit::builder::{Builder, Outcome, Replacements, rewrite};
use crate::edit::ssa::Ssa;

/// A piece of memory that is becoming SSA values.
struct Variable {
    result: Type,
    /// The last write of each block that has one.
    writes: Vec<(Block, Value)>,
    /// Stand-ins for the value on entry to a block.
    arrivals: Vec<(Block, Value)>,
}

impl Variable {
    fn new(result: Type) -> Variable {
        Variable { result, writes: Vec::new(), arrivals: Vec::new() }
    }

    /// Reads and writes must come block by block, each block's in their order.
    fn write(&mut self, block: Block, value: Value) {
        self.writes.pop_if(|last| last.0 == block);
        self.writes.push((block, value));
    }

    fn read(&mut self, builder: &mut Builder, block: Block) -> Value {
        let in_block = |list: &[(Block, Value)]| list.last().filter(|last| last.0 == block).map(|last| last.1);
        in_block(&self.writes).or(in_block(&self.arrivals)).unwrap_or_else(|| {
            let stand_in = builder.function.create(Operation::Phi(Vec::new()), &[], self.result, builder.span);
            self.arrivals.push((block, stand_in));
            stand_in
        })
    }
}

/// Finds the values that the stand-ins of some variables stand for.
fn connect(function: &mut Function, flow: &Flow, variables: Vec<Variable>, mut replacements: Replacements) {
    let mut ssa = Ssa::new(flow);
    for variable in variables.into_iter().filter(|variable| !variable.arrivals.is_empty()) {
        ssa.define(variable.result, variable.writes);
        for (block, stand_in) in variable.arrivals {
            replacements.insert(stand_in, ssa.at_start(function, block));
        }
    }
    ssa.finish(function);
    replacements.apply(function);
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let (flow, layout) = (context.flow(function), context.layout);
    let slots = Slots::new(function, &flow, layout);
    let mut variables = Vec::new();
    let mut first_variable = SecondaryMap::new();
    for (slot, uses) in slots.uses.iter().filter(|(_, uses)| !uses.pinned && !uses.in_bulk) {
        first_variable[slot] = Some(variables.len());
        variables.extend(uses.pieces.iter().map(|piece| Variable::new(piece.result)));
    }
    if variables.is_empty() {
        return false;
    }
    let mut replacements = Replacements::default();
    rewrite(function, flow.order(), |builder, block, value| {
        if !matches!(builder.operation(value), Operation::Load(_) | Operation::Store(_)) {
            return Outcome::Keep;
        }
        let Some((slot, offset)) = slots.addresses[builder.operands(value)[0]] else { return Outcome::Keep };
        let Some(first) = first_variable[slot] else { return Outcome::Keep };
        let index = slots.uses[slot].within(offset, offset + 1).start;
        let (variable, start) = (&mut variables[first + index], offset - slots.uses[slot].pieces[index].start);
        match builder.operands(value).get(1).copied() {
            Some(stored) if builder.function.type_of(stored) == variable.result => variable.write(block, stored),
            Some(stored) => {
                let whole = variable.read(builder, block);
                variable.write(block, builder.insert(layout, whole, start, stored));
            }
            None => {
                let whole = variable.read(builder, block);
                replacements.insert(value, builder.extract(layout, whole, start, builder.function.type_of(value)));
            }
        }
        Outcome::Remove
    });
    connect(function, &flow, variables, replacements);
    true
}
