//! Makes the loads of waiting loops volatile.
//!
//! Firmware often spins on a plain variable that an interrupt sets. Such a loop is recognized by
//! having no exit that its own work can bring about.

use isacc_ir::analysis::{LoopId, Loops};
use isacc_ir::{Block, Function, Operation, Value};
use rustc_hash::FxHashMap;

use crate::analysis::alias::{Aliases, Touch};
use crate::analysis::node::Inspect;
use crate::analysis::writes::Writes;
use crate::context::Context;

/// A condition that is computed in more steps than this is taken to be real work.
const DEPTH: u32 = 16;

struct Inquiry<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    aliases: &'a Aliases<'a>,
    is_inside: &'a dyn Fn(Value) -> bool,
    writes: Writes,
    /// A round can start just as an earlier one did, so the counting of an inner loop leads nowhere.
    starts_over: bool,
    /// Whether each value visited can change by the loop's own doing.
    progresses: FxHashMap<Value, bool>,
    loads: Vec<Value>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    if !flow.has_cycle() {
        return false;
    }
    let (loops, homes, aliases) = (flow.loops(), flow.homes(function), context.aliases(function, &flow));
    let mut waiting = Vec::new();
    for (id, found) in loops.all.iter() {
        let is_inside = &|value: Value| homes[value].is_some_and(|home| loops.contains(id, home));
        let writes = Writes::new(function, &aliases, &found.blocks);
        let is_reset = |latch, phi| !function.incoming(phi, latch).is_some_and(is_inside);
        let starts_over =
            found.latches.iter().any(|&latch| function.phis(found.header).all(|phi| is_reset(latch, phi)));
        let (progresses, loads) = Default::default();
        let inquiry =
            Inquiry { function, context, aliases: &aliases, is_inside, writes, starts_over, progresses, loads };
        waiting.extend(inquiry.waiting_loads(loops, id));
    }
    for &load in &waiting {
        if let Operation::Load(access) = &mut function.values[load].operation {
            access.volatile = true;
        }
    }
    !waiting.is_empty()
}

impl Inquiry<'_> {
    fn waiting_loads(mut self, loops: &Loops, id: LoopId) -> Vec<Value> {
        let (function, blocks) = (self.function, &loops.all[id].blocks);
        let exits = |&block: &Block| function.blocks[block].terminator.successors().any(|to| !loops.contains(id, to));
        let mut progresses = |block: Block| {
            function.blocks[block].terminator.operands().iter().any(|&operand| self.progresses(operand, 0))
        };
        if blocks.iter().copied().filter(exits).any(&mut progresses) {
            return Vec::new();
        }
        // What decides whether an exit is reached at all is waited for too.
        blocks.iter().for_each(|&block| _ = progresses(block));
        self.loads
    }

    fn progresses(&mut self, value: Value, depth: u32) -> bool {
        if !(self.is_inside)(value) {
            return false;
        }
        if let Some(&known) = self.progresses.get(&value) {
            return known;
        }
        // A value that turns out to depend on itself changes from round to round.
        self.progresses.insert(value, !self.starts_over);
        let function = self.function;
        let mut by_operands = depth == DEPTH;
        for &operand in function.operands(value).iter().filter(|_| depth < DEPTH) {
            by_operands |= self.progresses(operand, depth + 1);
        }
        let progresses = by_operands
            || match function.operation(value) {
                Operation::Load(_) => {
                    let location = self.aliases.accessed(function, value);
                    let is_written = location.is_none_or(|location| self.writes.include(self.aliases, &location));
                    let is_shared =
                        location.is_some_and(|location| self.aliases.may_change(&Touch::EVERYTHING, &location));
                    self.loads.extend((is_shared && !is_written).then_some(value));
                    is_written
                }
                Operation::Call(_) => !self.context.facts.effects_of(function, value).removable,
                operation => operation.has_effect(),
            };
        self.progresses.insert(value, progresses);
        progresses
    }
}
