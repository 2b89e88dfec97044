//! Removes the instructions that no effect or terminator depends on, cycles of phis included.

use cranelift_entity::SecondaryMap;
use isacc_ir::analysis::filled;
use isacc_ir::{Function, Value};

use crate::analysis::node::Inspect;
use crate::context::Context;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let is_root =
        |&value: &Value| function.operation(value).has_effect() && !context.facts.effects_of(function, value).removable;
    let mut pending: Vec<Value> = flow.instructions(function).map(|(_, value)| value).filter(is_root).collect();
    pending.extend(flow.order().iter().flat_map(|&block| function.blocks[block].terminator.operands()));
    let mut live: SecondaryMap<Value, bool> = filled(function.values.len());
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            pending.extend(function.operands(value));
        }
    }
    let mut changed = false;
    for &block in flow.order() {
        let instructions = &mut function.blocks[block].instructions;
        let before = instructions.len();
        instructions.retain(|&value| live[value]);
        changed |= instructions.len() < before;
    }
    changed
}
