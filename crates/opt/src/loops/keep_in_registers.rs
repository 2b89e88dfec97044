//! Keeps a memory location that a loop writes in a register while the loop runs.
//!
//! The location is given a slot, loaded before the loop, which `promote` then removes. If every round
//! stores, the stores wait until the exits; otherwise they stay, and only the loads go, so that a
//! variable which the loop leaves alone is never written.

use isacc_bits::Binary;
use isacc_ir::{Access, Block, Function, Operation, Slot, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Shape, canonicalize, shapes};
use crate::analysis::alias::{Aliases, Location};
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
        let mut seen = FxHashSet::default();
        let stores = effects.iter().filter(|&&(_, value)| {
            matches!(function.operation(value), Operation::Store(_)) && !self.accesses.contains_key(&value)
        });
        let candidates = stores
            .filter_map(|&(_, store)| Some((self.aliases.accessed(function, store)?, moved_type(function, store)?)));
        let invariant = candidates.filter(|(location, _)| shape.is_invariant(&self.homes, location.base));
        let candidates: Vec<_> =
            invariant.filter(|(location, _)| seen.insert((location.base, location.offset))).take(CANDIDATES).collect();
        let mut spare =
            if candidates.is_empty() { 0 } else { shape.spare_registers(function, self.context, &self.homes) };
        for (location, (access, result)) in candidates {
            let Some((members, is_deferred)) =
                self.members(function, shape, &effects, &location, result).filter(|_| spare > 0)
            else {
                continue;
            };
            spare -= i64::from(self.context.words(result.width()));
            let layout = self.context.layout;
            let slot = function.slots.push(Slot {
                size: layout.size_of(result),
                alignment: layout.alignment_of(result),
                home_of: None,
            });
            let stand_in = function.floating(Operation::Slot(slot), layout.pointer_type());
            let variable = Variable { location, access, result, stand_in, is_deferred };
            self.accesses.extend(members.into_iter().map(|(_, value)| (value, variable)));
            self.loads.push((shape.preheader, variable));
            self.stores.extend(shape.exits().filter(|_| is_deferred).map(|edge| (edge, variable)));
        }
    }

    /// The loads and stores of exactly this location, if nothing else changes it and there is a
    /// gain; and whether the stores can wait.
    fn members(
        &self,
        function: &Function,
        shape: &Shape,
        effects: &[(Block, Value)],
        location: &Location,
        result: Type,
    ) -> Option<(Vec<(Block, Value)>, bool)> {
        let (mut members, mut is_watched, mut may_stop) = (Vec::new(), false, false);
        let (last_certain, mut is_safe) = (shape.last_certain(), self.aliases.is_in_bounds(function, location));
        for &(block, value) in effects {
            let is_same_type = moved_type(function, value).is_some_and(|(_, moved)| moved == result);
            if is_same_type && self.aliases.accessed(function, value).as_ref() == Some(location) {
                is_safe |= !may_stop && shape.flow.dominates(block, last_certain);
                members.push((block, value));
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
        let is_deferred =
            !is_watched && members.iter().any(|&(block, value)| is_store(value) && shape.runs_every_round(block));
        let saves_loads = members.iter().any(|&(_, value)| !is_store(value)) && !self.context.for_size();
        (is_safe && (is_deferred || saves_loads)).then_some((members, is_deferred))
    }
}
