//! Removes writes that are overwritten, or outlived by their object, before anything reads them.
//!
//! One backward pass carries a short list of dead locations. It does not follow back edges, so a
//! store before a loop stays for whoever watches while the loop runs.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Block, Function, Operation, Terminator, Value};
use rustc_hash::FxHashSet;

use crate::analysis::alias::{Aliases, Location, Object, Touch};
use crate::analysis::node::Inspect;
use crate::context::Context;

const REMEMBERED: usize = 16;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let aliases = context.aliases(function, &flow);
    let mut watched: FxHashSet<Object> = aliases.escaped.clone();
    for (_, value) in flow.instructions(function) {
        if let Touch::At(location) = aliases.reads(function, value) {
            watched.extend(location.object);
        }
    }
    let is_never_read = |location: &Location| match location.object {
        Some(Object::Symbol(symbol)) => context.facts.unread[symbol],
        Some(object @ Object::Slot(_)) => !watched.contains(&object),
        _ => false,
    };
    let frame: Vec<Location> =
        function.values.keys().filter_map(|value| aliases.whole_slot(function, value)).take(REMEMBERED / 2).collect();
    let mut at_start: SecondaryMap<Block, Vec<Location>> = SecondaryMap::new();
    let mut changed = false;
    for &block in flow.order().iter().rev() {
        let mut dead = match (&function.blocks[block].terminator, flow.successors(block)) {
            (Terminator::Return(_), _) => frame.clone(),
            (_, [first, others @ ..]) => {
                let everywhere = |location: &&Location| others.iter().all(|&other| covers(&at_start[other], location));
                at_start[*first].iter().filter(everywhere).copied().collect()
            }
            _ => Vec::new(),
        };
        let mut instructions = std::mem::take(&mut function.blocks[block].instructions);
        instructions.reverse();
        instructions.retain(|&value| {
            let written = plain_write(function, &aliases, value);
            if written.is_some_and(|location| is_never_read(&location) || covers(&dead, &location)) {
                changed = true;
                return false;
            }
            dead.extend(written);
            if dead.len() > REMEMBERED {
                dead.remove(0);
            }
            if !dead.is_empty() {
                let read = observed(function, context, &aliases, value);
                dead.retain(|location| read.iter().all(|touch| !aliases.may_touch(touch, location)));
            }
            true
        });
        instructions.reverse();
        function.blocks[block].instructions = instructions;
        at_start[block] = dead;
    }
    changed
}

fn covers(dead: &[Location], location: &Location) -> bool {
    dead.iter().any(|dead| dead.position_of(location).is_some())
}

fn plain_write(function: &Function, aliases: &Aliases, value: Value) -> Option<Location> {
    let operation = function.operation(value);
    (!operation.is_volatile() && !matches!(operation, Operation::Load(_))).then(|| aliases.accessed(function, value))?
}

/// What an instruction reads, and what others may read because of it or while it takes its time.
fn observed(function: &Function, context: &Context, aliases: &Aliases, value: Value) -> [Touch; 2] {
    let is_visible = match function.operation(value) {
        Operation::Call(_) => !context.facts.effects_of(function, value).removable,
        operation => operation.is_volatile(),
    };
    [aliases.reads(function, value), if is_visible { Touch::EVERYTHING } else { Touch::NOTHING }]
}
