//! Turning a variable with several definitions into SSA values.
//!
//! A phi may be needed at the iterated dominance frontier of the definitions, and is made
//! only when a lookup arrives there. Definitions and possible phis are sorted by their place in
//! the dominator tree, so a lookup is a binary search, however far away the definition is.

use cranelift_entity::SecondaryMap;
use isacc_ir::analysis::Blocks;
use isacc_ir::{Block, Function, Operation, Type, Value};

use super::edges::{make_phi, set_entries};
use crate::analysis::flow::Flow;

pub struct Ssa<'a> {
    flow: &'a Flow,
    frontiers: SecondaryMap<Block, Blocks>,
    position: SecondaryMap<Block, u32>,
    /// For each block, the last variable that had a site there, and the index of that site.
    visited: SecondaryMap<Block, (u32, u32)>,
    variable: u32,
    result: Type,
    sites: Vec<Site>,
    incomplete: Vec<(Block, Value)>,
    new_phis: SecondaryMap<Block, Vec<Value>>,
}

/// A block in which the current variable may change.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    last_definition: Option<Value>,
    merges: bool,
    phi: Option<Value>,
    /// The nearest site that dominates this one.
    above: Option<usize>,
}

impl<'a> Ssa<'a> {
    pub fn new(flow: &'a Flow) -> Ssa<'a> {
        let parent = &flow.dominators().parent;
        let mut frontiers: SecondaryMap<Block, Blocks> = SecondaryMap::new();
        let mut position = SecondaryMap::new();
        for (index, block) in flow.preorder().into_iter().enumerate() {
            position[block] = index as u32;
            for &from in flow.predecessors(block) {
                let mut runner = Some(from);
                while let Some(at) =
                    runner.filter(|&at| runner != parent[block] && frontiers[at].last() != Some(&block))
                {
                    frontiers[at].push(block);
                    runner = parent[at];
                }
            }
        }
        Ssa {
            flow,
            frontiers,
            position,
            visited: SecondaryMap::new(),
            variable: 0,
            result: Type::Void,
            sites: Vec::new(),
            incomplete: Vec::new(),
            new_phis: SecondaryMap::new(),
        }
    }

    /// Starts on another variable. Of several definitions in one block, the last counts.
    pub fn define(&mut self, result: Type, definitions: impl IntoIterator<Item = (Block, Value)>) {
        self.variable += 1;
        self.result = result;
        self.sites.clear();
        for (block, value) in definitions {
            self.site(block).last_definition = Some(value);
        }
        let mut next = 0;
        while let Some(&Site { block, .. }) = self.sites.get(next) {
            for index in 0..self.frontiers[block].len() {
                self.site(self.frontiers[block][index]).merges = true;
            }
            next += 1;
        }
        self.sites.sort_unstable_by_key(|site| self.position[site.block]);
        for index in 1..self.sites.len() {
            self.sites[index].above = self.climb(Some(index - 1), self.sites[index].block);
        }
    }

    fn site(&mut self, block: Block) -> &mut Site {
        if self.visited[block].0 != self.variable {
            self.visited[block] = (self.variable, self.sites.len() as u32);
            self.sites.push(Site { block, last_definition: None, merges: false, phi: None, above: None });
        }
        &mut self.sites[self.visited[block].1 as usize]
    }

    /// The first site, from `start` upward, that dominates a block.
    fn climb(&self, start: Option<usize>, block: Block) -> Option<usize> {
        std::iter::successors(start, |&index| self.sites[index].above)
            .find(|&index| self.flow.dominates(self.sites[index].block, block))
    }

    fn look_up(&mut self, function: &mut Function, block: Block, at_end: bool) -> Value {
        let after = self.sites.partition_point(|site| self.position[site.block] <= self.position[block]);
        let mut found = self.climb(after.checked_sub(1), block);
        while let Some(index) = found {
            let site = &mut self.sites[index];
            if let Some(value) = site.last_definition.filter(|_| at_end || site.block != block) {
                return value;
            }
            if site.merges {
                return *site.phi.get_or_insert_with(|| {
                    let phi = make_phi(function, self.result, []);
                    self.incomplete.push((site.block, phi));
                    phi
                });
            }
            found = site.above;
        }
        function.floating(Operation::Undefined, self.result)
    }

    fn complete(&mut self, function: &mut Function, block: Block, at_end: bool) -> Value {
        let value = self.look_up(function, block, at_end);
        while let Some((block, phi)) = self.incomplete.pop() {
            let sources = self.flow.predecessors(block).iter();
            let entries: Vec<_> = sources.map(|&from| (from, self.look_up(function, from, true))).collect();
            set_entries(function, phi, entries);
            self.new_phis[block].push(phi);
        }
        value
    }

    pub fn at_start(&mut self, function: &mut Function, block: Block) -> Value {
        self.complete(function, block, false)
    }

    pub fn at_end(&mut self, function: &mut Function, block: Block) -> Value {
        self.complete(function, block, true)
    }

    /// Puts the new phis in their blocks.
    pub fn finish(self, function: &mut Function) {
        for (block, phis) in self.new_phis.iter().filter(|(_, phis)| !phis.is_empty()) {
            function.blocks[block].instructions.splice(0..0, phis.iter().copied());
        }
    }
}
