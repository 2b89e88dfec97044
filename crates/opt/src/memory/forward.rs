//! Replaces a load by the value that its location is known to hold.
//!
//! One pass in reverse postorder carries a short list of known locations. Where paths meet, a phi
//! is promised and only made if a load wants it. A loop forgets whatever it may write. A load that
//! is known on all ways into its block but one moves to that one.

use cranelift_entity::SecondaryMap;
use isacc_bits::Binary;
use isacc_ir::{Block, Function, Level, Operation, Type, Value};

use crate::analysis::alias::{Aliases, Location, Touch};
use crate::analysis::facts::Footprint;
use crate::analysis::flow::{Flow, Homes};
use crate::analysis::node::Inspect;
use crate::analysis::writes::Writes;
use crate::context::Context;
use crate::edit::builder::{Build, Builder, Outcome, Replacements, phis_first, rewrite};
use crate::edit::edges::{make_phi, set_entries};

/// How many locations are remembered, and across how wide a meeting of paths.
const REMEMBERED: usize = 24;
const WIDEST_MEETING: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Value(Value),
    /// The index of a promised phi.
    Promise(usize),
    /// Every unit holds this constant.
    Filled(Value),
}

#[derive(Clone, Copy)]
struct Entry {
    location: Location,
    result: Type,
    content: Content,
}

struct Promise {
    block: Block,
    result: Type,
    /// One for each predecessor.
    contents: Vec<Content>,
    phi: Option<Value>,
}

struct Forwarder<'a> {
    context: &'a Context<'a>,
    flow: &'a Flow,
    aliases: Aliases<'a>,
    homes: Homes,
    known: Vec<Entry>,
    at_end: SecondaryMap<Block, Vec<Entry>>,
    /// Nothing in the current block has had an effect yet.
    is_at_start: bool,
    promises: Vec<Promise>,
    /// Instructions that join the ends of other blocks afterwards.
    additions: Vec<(Block, Value)>,
    replaced: Replacements,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let mut forwarder = Forwarder {
        context,
        flow: &flow,
        aliases: context.aliases(function, &flow),
        homes: flow.homes(function),
        known: Vec::new(),
        at_end: SecondaryMap::new(),
        is_at_start: true,
        promises: Vec::new(),
        additions: Vec::new(),
        replaced: Replacements::default(),
    };
    let mut changed = false;
    for &block in flow.order() {
        forwarder.enter(function, block);
        changed |= rewrite(function, &[block], |builder, block, value| forwarder.visit(builder, block, value));
        forwarder.at_end[block] = std::mem::take(&mut forwarder.known);
    }
    forwarder.additions.iter().for_each(|&(block, value)| function.blocks[block].instructions.push(value));
    flow.order().iter().for_each(|&block| phis_first(function, block));
    forwarder.replaced.apply(function);
    changed
}

fn find(known: &[Entry], location: &Location, result: Type) -> Option<Content> {
    let matches = |entry: &&Entry| entry.result == result && entry.location.position_of(location) == Some(0);
    known.iter().find(matches).map(|entry| entry.content)
}

impl Forwarder<'_> {
    fn enter(&mut self, function: &Function, block: Block) {
        let (flow, sources) = (self.flow, self.flow.predecessors(block));
        self.is_at_start = !flow.starts_cycle(block) && (2..=WIDEST_MEETING).contains(&sources.len());
        let forward: Vec<Block> = sources.iter().copied().filter(|&from| !flow.retreats(from, block)).collect();
        let Some(&first) = forward.first().filter(|_| forward.len() <= WIDEST_MEETING) else { return };
        self.known.clone_from(&self.at_end[first]);
        if forward.len() > 1 {
            self.known.retain_mut(|entry| {
                let contents = forward.iter().map(|&from| find(&self.at_end[from], &entry.location, entry.result));
                let Some(contents) = contents.collect::<Option<Vec<Content>>>() else { return false };
                let is_same = contents.iter().all(|&content| content == entry.content);
                if !is_same {
                    entry.content = Content::Promise(self.promises.len());
                    self.promises.push(Promise { block, result: entry.result, contents, phi: None });
                }
                entry.result != Type::Void && (is_same || forward.len() == sources.len())
            });
        }
        if forward.len() < sources.len() && !self.known.is_empty() {
            let is_natural = sources.iter().all(|&from| !flow.retreats(from, block) || flow.dominates(block, from));
            let own = flow.loops().innermost[block].filter(|_| is_natural);
            let writes = own.map(|id| Writes::new(function, &self.aliases, &flow.loops().all[id].blocks));
            self.known.retain(|entry| {
                writes.as_ref().is_some_and(|writes| !writes.may_change(&self.aliases, &entry.location))
            });
        }
    }

    fn visit(&mut self, builder: &mut Builder, block: Block, value: Value) -> Outcome {
        let operation = builder.operation(value);
        if operation.is_pure() || builder.is_phi(value) {
            return Outcome::Keep;
        }
        let mut location = self.aliases.accessed(builder.function, value).filter(|_| !operation.is_volatile());
        location.iter_mut().for_each(|location| location.base = self.replaced.resolve(location.base));
        let entry = match (operation, location) {
            (Operation::Load(_), Some(location)) => return self.load(builder, block, value, location),
            (Operation::Store(_), Some(location)) => {
                let stored = self.replaced.resolve(builder.operands(value)[1]);
                let (result, content) = (builder.function.type_of(stored), Content::Value(stored));
                if find(&self.known, &location, result) == Some(content) {
                    return Outcome::Remove;
                }
                Some(Entry { location, result, content })
            }
            (Operation::Fill(_), Some(location)) if builder.bits(builder.operands(value)[1]).is_some() => {
                Some(Entry { location, result: Type::Void, content: Content::Filled(builder.operands(value)[1]) })
            }
            _ => None,
        };
        self.is_at_start = false;
        let write = location.map_or_else(|| self.aliases.writes(builder.function, value), Touch::At);
        self.known.retain(|entry| !self.aliases.may_change(&write, &entry.location));
        entry.into_iter().for_each(|entry| self.remember(entry));
        Outcome::Keep
    }

    fn remember(&mut self, entry: Entry) {
        if self.known.len() == REMEMBERED {
            self.known.remove(0);
        }
        self.known.push(entry);
    }

    fn load(&mut self, builder: &mut Builder, block: Block, load: Value, location: Location) -> Outcome {
        let result = builder.function.type_of(load);
        if let Some(value) = self.recall(builder, &location, result) {
            self.replaced.insert(load, value);
            return Outcome::Remove;
        }
        let moved = self.move_to_predecessor(builder, block, load, &location);
        self.remember(Entry { location, result, content: Content::Value(moved.unwrap_or(load)) });
        moved.map_or(Outcome::Keep, |phi| {
            self.replaced.insert(load, phi);
            Outcome::Remove
        })
    }

    fn recall(&mut self, builder: &mut Builder, location: &Location, result: Type) -> Option<Value> {
        let layout = self.context.layout;
        let (entry, start) =
            self.known.iter().rev().find_map(|entry| Some((*entry, entry.location.position_of(location)?)))?;
        match entry.content {
            Content::Filled(unit) => {
                let size = location.size.filter(|&size| size as u32 * layout.unit <= u128::BITS)?;
                let filled = builder.repeat_unit(layout, unit, size);
                Some(builder.extract(layout, filled, 0, result))
            }
            // Taking a part out of a register can cost more than loading it.
            Content::Value(whole)
                if start == 0 || builder.bits(whole).is_some() || location.footprint == Footprint::NOTHING =>
            {
                let is_exact = entry.result.width() % layout.unit == 0 || entry.result == result;
                is_exact.then(|| builder.extract(layout, whole, start, result))
            }
            content => (entry.result == result).then(|| self.redeem(builder.function, content)),
        }
    }

    /// Makes the phis that a content stands for.
    fn redeem(&mut self, function: &mut Function, content: Content) -> Value {
        let mut pending = Vec::new();
        let value = self.phi_or_value(function, content, &mut pending);
        while let Some((index, phi)) = pending.pop() {
            let (block, contents) = (self.promises[index].block, std::mem::take(&mut self.promises[index].contents));
            let values = contents.into_iter().map(|content| self.phi_or_value(function, content, &mut pending));
            let values: Vec<Value> = values.collect();
            set_entries(function, phi, self.flow.predecessors(block).iter().copied().zip(values));
            self.additions.push((block, phi));
            self.homes[phi] = Some(block);
        }
        value
    }

    fn phi_or_value(&mut self, function: &mut Function, content: Content, pending: &mut Vec<(usize, Value)>) -> Value {
        match content {
            Content::Value(value) | Content::Filled(value) => value,
            Content::Promise(index) => {
                let Promise { result, phi, .. } = &mut self.promises[index];
                *phi.get_or_insert_with(|| pending.push_mut((index, make_phi(function, *result, []))).1)
            }
        }
    }

    fn move_to_predecessor(
        &mut self,
        builder: &mut Builder,
        block: Block,
        load: Value,
        location: &Location,
    ) -> Option<Value> {
        let comes_before =
            builder.operation(location.base).floats() || self.homes[location.base].is_some_and(|home| home != block);
        if !self.is_at_start || !comes_before || self.context.level != Level::Speed {
            return None;
        }
        let (sources, result) = (self.flow.predecessors(block), builder.function.type_of(load));
        let contents: Vec<Option<Content>> =
            sources.iter().map(|&from| find(&self.at_end[from], location, result)).collect();
        let mut lacking = sources.iter().zip(&contents).filter(|(_, content)| content.is_none());
        let (Some((&from, _)), None) = (lacking.next(), lacking.next()) else { return None };
        if self.flow.successors(from).len() > 1 {
            return None;
        }
        let start = builder.made.len();
        let address = builder.apply(Binary::Add, location.base, location.offset as u128);
        let moved = builder.emit(builder.operation(load).clone(), &[address], result);
        self.additions.extend(builder.made.drain(start..).map(|value| (from, value)));
        let contents = contents.into_iter().map(|content| content.unwrap_or(Content::Value(moved))).collect();
        self.promises.push(Promise { block, result, contents, phi: None });
        Some(self.redeem(builder.function, Content::Promise(self.promises.len() - 1)))
    }
}
