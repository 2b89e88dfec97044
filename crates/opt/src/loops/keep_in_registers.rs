//! Keeps a memory location that a loop writes in a register while the loop runs.
//!
//! The location is given a slot, loaded before the loop, which `promote` then removes. If no way out
//! comes before a store, the stores wait until the exits; otherwise they stay, and only the loads go.
//! So a variable that the loop leaves alone is never written: it may be constant, or an interrupt's.

use isacc_bits::Binary;
use isacc_ir::{Access, Block, Function, Operation, Slot, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Shape, canonicalize, shapes};
use crate::analysis::alias::{Aliases, Location, Object};
use crate::analysis::flow::Homes;
use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::builder::{Build, Builder, Outcome, rewrite};
use crate::edit::edges::gather_edges;

/// How many stores of a loop are considered.
const CANDIDATES: usize = 16;

#[derive(Clone, Copy)]
struct Variable {
    location: Location,
    access: Access,
    result: Type,
    /// The address of its slot.
    stand_in: Value,
    is_deferred: bool,
}

/// The loads and stores of exactly one location in a loop.
struct Members {
    accesses: Vec<(Block, Value)>,
    /// It claims no more alignment than any of them.
    access: Access,
    /// The stores can wait until the exits.
    is_deferred: bool,
}

struct Planner<'a> {
    context: &'a Context<'a>,
    aliases: Aliases<'a>,
    homes: Homes,
    accesses: FxHashMap<Value, Variable>,
    loads: Vec<(Block, Variable)>,
    stores: Vec<((Block, Block), Variable)>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(flow) = canonicalize(function, context) else { return false };
    let (aliases, homes) = (context.aliases(function, &flow), flow.homes(function));
    let mut planner =
        Planner { context, aliases, homes, accesses: FxHashMap::default(), loads: Vec::new(), stores: Vec::new() };
    shapes(function, &flow).iter().rev().for_each(|shape| planner.plan(function, shape));
    if planner.accesses.is_empty() {
        return false;
    }
    rewrite(function, flow.order(), |builder, _, value| {
        match (planner.accesses.get(&value), builder.operands(value)) {
            (Some(variable), &[_, stored]) if !variable.is_deferred => {
                builder.emit(Operation::Store(Access::aligned(1)), &[variable.stand_in, stored], Type::Void);
            }
            (Some(variable), _) => builder.function.values[value].operands[0] = variable.stand_in,
            (None, _) => {}
        }
        Outcome::Keep
    });
    planner.loads.iter().for_each(|(block, variable)| variable.transfer(function, *block, true));
    planner.stores.sort_by_key(|&(edge, _)| edge);
    for stores in planner.stores.chunk_by(|first, second| first.0 == second.0) {
        let (from, to) = stores[0].0;
        let between = gather_edges(function, &[from], to);
        stores.iter().for_each(|(_, variable)| variable.transfer(function, between, false));
    }
    true
}

impl Variable {
    fn transfer(&self, function: &mut Function, block: Block, is_inward: bool) {
        Builder::append(function, block, |builder| {
            let address = builder.apply(Binary::Add, self.location.base, self.location.offset as u128);
            let (source, destination) = if is_inward { (address, self.stand_in) } else { (self.stand_in, address) };
            let value = builder.emit(Operation::Load(self.access), &[source], self.result);
            builder.emit(Operation::Store(self.access), &[destination, value], Type::Void);
        });
    }
}

/// The type that a plain load or store moves.
fn moved_type(function: &Function, value: Value) -> Option<(Access, Type)> {
    match *function.operation(value) {
        Operation::Load(access) => Some((access, function.type_of(value))),
        Operation::Store(access) => Some((access, function.type_of(function.operands(value)[1]))),
        _ => None,
    }
    .filter(|(access, _)| !access.volatile && access.space == Default::default())
}

impl Planner<'_> {
    fn plan(&mut self, function: &mut Function, shape: &Shape) {
        let touches_memory =
            |&(_, value): &(Block, Value)| !function.operation(value).is_pure() && !function.is_phi(value);
        let effects: Vec<(Block, Value)> = shape.instructions(function).filter(touches_memory).collect();
        // Someone else is watching a loop that never ends, or that talks to a device.
        if shape.exits().next().is_none() || effects.iter().any(|&(_, value)| function.operation(value).is_volatile()) {
            return;
        }
        let candidates = self.candidates(function, shape, &effects);
        let mut spare =
            if candidates.is_empty() { 0 } else { shape.spare_registers(function, self.context, &self.homes) };
        for (location, result) in candidates {
            let Some(Members { accesses, access, is_deferred }) =
                self.members(function, shape, &effects, &location, result).filter(|_| spare > 0)
            else {
                continue;
            };
            spare -= i64::from(self.context.words(result.width()));
            let layout = self.context.layout;
            let slot = Slot { size: layout.size_of(result), alignment: layout.alignment_of(result), home_of: None };
            let slot = function.slots.push(slot);
            let stand_in = function.floating(Operation::Slot(slot), layout.pointer_type());
            let variable = Variable { location, access, result, stand_in, is_deferred };
            self.accesses.extend(accesses.into_iter().map(|(_, value)| (value, variable)));
            self.loads.push((shape.preheader, variable));
            self.stores.extend(shape.exits().filter(|_| is_deferred).map(|edge| (edge, variable)));
        }
    }

    /// The fixed places that the loop stores to, unless a loop around it has taken them.
    fn candidates(&self, function: &Function, shape: &Shape, effects: &[(Block, Value)]) -> Vec<(Location, Type)> {
        let stores = effects.iter().map(|&(_, value)| value).filter(|value| {
            matches!(function.operation(*value), Operation::Store(_)) && !self.accesses.contains_key(value)
        });
        let places =
            stores.filter_map(|store| Some((self.aliases.accessed(function, store)?, moved_type(function, store)?.1)));
        let mut seen = FxHashSet::default();
        let is_new_and_fixed = |(location, _): &(Location, Type)| {
            shape.is_invariant(&self.homes, location.base) && seen.insert((location.base, location.offset))
        };
        places.filter(is_new_and_fixed).take(CANDIDATES).collect()
    }

    /// `None` if something else changes the location, or there is no gain.
    fn members(
        &self,
        function: &Function,
        shape: &Shape,
        effects: &[(Block, Value)],
        location: &Location,
        result: Type,
    ) -> Option<Members> {
        let last_certain = shape.last_certain();
        let is_certain = |block| shape.flow.dominates(block, last_certain);
        let (mut accesses, mut alignment) = (Vec::new(), u32::MAX);
        let (mut is_watched, mut may_stop, mut is_reached) = (false, false, false);
        for &(block, value) in effects {
            if let Some((access, _)) = moved_type(function, value).filter(|&(_, moved)| moved == result)
                && self.aliases.accessed(function, value).as_ref() == Some(location)
            {
                is_reached |= !may_stop && is_certain(block);
                alignment = alignment.min(access.alignment);
                accesses.push((block, value));
                continue;
            }
            let (reads, writes) = (self.aliases.reads(function, value), self.aliases.writes(function, value));
            if self.aliases.may_touch(&writes, location) {
                return None;
            }
            is_watched |= self.aliases.may_touch(&reads, location);
            may_stop |= function.operation(value).has_effect() && moved_type(function, value).is_none();
        }
        let is_store = |value| matches!(function.operation(value), Operation::Store(_));
        let is_in_frame = matches!(location.object, Some(Object::Slot(_)));
        let can_wait = |block| is_certain(block) || is_in_frame && shape.runs_every_round(block);
        let is_deferred = !is_watched && accesses.iter().any(|&(block, value)| is_store(value) && can_wait(block));
        let saves_loads = accesses.iter().any(|&(_, value)| !is_store(value)) && !self.context.for_size();
        let is_safe = is_reached || self.aliases.is_always_readable(function, location, alignment);
        let access = Access::aligned(alignment.into());
        (is_safe && (is_deferred || saves_loads)).then_some(Members { accesses, access, is_deferred })
    }
}
