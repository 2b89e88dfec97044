//! A bounded summary of what some blocks, usually those of a loop, do to memory.

use isacc_ir::{Block, Function, Operation};
use rustc_hash::FxHashSet;

use super::alias::{Aliases, Location, Object, Touch};
use super::facts::Footprint;
use super::node::Inspect;

/// Past this many places, only their objects are remembered.
const EXACT: usize = 32;

pub struct Writes {
    exact: Vec<Touch>,
    objects: FxHashSet<Object>,
    rest: Footprint,
    /// A volatile load may be waiting for a device or an interrupt to change any memory.
    pub polls: bool,
}

impl Writes {
    pub fn new(function: &Function, aliases: &Aliases, blocks: &[Block]) -> Writes {
        let mut writes =
            Writes { exact: Vec::new(), objects: FxHashSet::default(), rest: Footprint::NOTHING, polls: false };
        for &value in blocks.iter().flat_map(|&block| &function.blocks[block].instructions) {
            writes.polls |= matches!(function.operation(value), Operation::Load(access) if access.volatile);
            match aliases.writes(function, value) {
                touch @ Touch::At(_) if writes.exact.len() < EXACT => writes.exact.push(touch),
                Touch::At(location) => {
                    writes.objects.extend(location.object);
                    writes.rest |= location.footprint;
                }
                Touch::Within(footprint) => writes.rest |= footprint,
            }
        }
        writes
    }

    /// Whether the blocks themselves may write a location.
    pub fn include(&self, aliases: &Aliases, location: &Location) -> bool {
        aliases.may_change(&Touch::Within(self.rest), location)
            || location.object.is_some_and(|object| self.objects.contains(&object))
            || self.exact.iter().any(|touch| aliases.may_change(touch, location))
    }

    /// Whether a location may change while the blocks run.
    pub fn may_change(&self, aliases: &Aliases, location: &Location) -> bool {
        self.polls && aliases.may_change(&Touch::EVERYTHING, location) || self.include(aliases, location)
    }
}
