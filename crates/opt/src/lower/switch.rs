//! Turns every switch into a balanced tree of comparisons whose leaves are ranges, bit tests
//! and tables. A bound that the value is known to respect is not tested.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, Comparison, Width, mask, sign_bit, wrap};
use isacc_ir::{Block, Function, Level, Likelihood, Terminator, Value};

use crate::analysis::interval::WIDEST_TRACKED;
use crate::analysis::node::Inspect;
use crate::analysis::ranges::Ranges;
use crate::context::Context;
use crate::edit::builder::{Build, Builder};
use crate::edit::edges::align_phis_with;

/// So few clusters are tested one after another.
const LINEAR: usize = 3;

/// Consecutive keys with one target. A key is a case, offset so that signed order becomes unsigned.
#[derive(Clone, Copy)]
struct Run {
    low: u128,
    high: u128,
    target: Block,
}

/// The least and greatest key that can reach a place.
type Keys = (u128, u128);

struct Lowering<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    origins: &'a mut SecondaryMap<Block, Option<Block>>,
    origin: Block,
    value: Value,
    width: Width,
    /// What turns a case into its key and back, by exclusive or.
    bias: u128,
    otherwise: Block,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let is_switch = |&block: &Block| matches!(function.blocks[block].terminator, Terminator::Switch { .. });
    let switches: Vec<Block> = flow.order().iter().copied().filter(is_switch).collect();
    if switches.is_empty() {
        return false;
    }
    let ranges = (context.level != Level::None).then(|| Ranges::new(function, &flow));
    let mut origins = SecondaryMap::new();
    for block in switches {
        let Terminator::Switch { value, cases, otherwise } = function.blocks[block].terminator.clone() else {
            continue;
        };
        let width = function.width(value);
        let is_signed = cases.iter().any(|&(case, _)| case >= mask(width) - mask(width) / 4);
        let bias = if is_signed { sign_bit(width) } else { 0 };
        let keys = ranges.as_ref().filter(|_| width <= WIDEST_TRACKED).map_or((0, mask(width)), |ranges| {
            let (low, high) = ranges.at(function, value, block).bounds(is_signed);
            (wrap(low, width) ^ bias, wrap(high, width) ^ bias)
        });
        let runs = runs(cases.into_iter().map(|(case, target)| (case ^ bias, target)), keys);
        let mut lowering =
            Lowering { function, context, origins: &mut origins, origin: block, value, width, bias, otherwise };
        let clusters = lowering.cluster(&runs);
        lowering.tree(block, &clusters, keys);
    }
    align_phis_with(function, &context.flow(function), |block| origins[block].unwrap_or(block));
    true
}

fn runs(cases: impl Iterator<Item = (u128, Block)>, keys: Keys) -> Vec<Run> {
    let possible = cases.filter(|(key, _)| (keys.0..=keys.1).contains(key));
    let mut runs: Vec<Run> = possible.map(|(key, target)| Run { low: key, high: key, target }).collect();
    runs.sort_by_key(|run| run.low);
    runs.dedup_by(|next, last| {
        let continues = last.target == next.target && last.high + 1 == next.low;
        last.high += u128::from(continues);
        continues
    });
    runs
}

fn extent(runs: &[Run]) -> Keys {
    (runs[0].low, runs[runs.len() - 1].high)
}

impl Lowering<'_> {
    /// Groups the runs greedily. A cluster of several becomes a bit test or a table.
    fn cluster<'r>(&self, mut runs: &'r [Run]) -> Vec<&'r [Run]> {
        let costs = self.context.costs;
        let table_cost = costs.indirect_jump.map(|jump| jump + costs.branch + 3 * costs.add + costs.load);
        let fewest = table_cost.map(|cost| (2 * cost / (costs.branch + costs.add).max(1)).clamp(5, 17) as usize - 1);
        let entries_per_run = if self.context.for_size() { 3 } else { 10 };
        let is_dense = |runs: &[Run]| {
            let span = extent(runs).1 - extent(runs).0;
            span < entries_per_run * runs.len() as u128 && span < mask(self.context.layout.pointer - 2)
        };
        let mut clusters = Vec::new();
        while !runs.is_empty() {
            let longest =
                |fits: &dyn Fn(&[Run]) -> bool| (1..=runs.len()).take_while(|&count| fits(&runs[..count])).count();
            let dense = if is_dense(runs) { runs.len() } else { longest(&is_dense) };
            let table = Some(dense).filter(|&count| fewest.is_some_and(|fewest| count >= fewest));
            let bits = Some(longest(&|runs| self.is_bit_test(runs))).filter(|&count| count >= LINEAR);
            let (cluster, rest) = runs.split_at(table.max(bits).unwrap_or(1));
            clusters.push(cluster);
            runs = rest;
        }
        clusters
    }

    fn is_bit_test(&self, runs: &[Run]) -> bool {
        let word = self.context.layout.word;
        extent(runs).1 - extent(runs).0 < word.into()
            && runs.iter().all(|run| run.target == runs[0].target)
            && self.context.binary_cost(Binary::ShiftRightUnsigned, word, None) <= 2 * self.context.costs.add
    }

    fn new_block(&mut self) -> Block {
        let block = self.function.add_block();
        self.function.blocks[block].span = self.function.blocks[self.origin].span;
        self.origins[block] = Some(self.origin);
        block
    }

    fn branch(&mut self, block: Block, then: Block, otherwise: Block, test: impl FnOnce(&mut Builder) -> Value) {
        let condition = Builder::append(self.function, block, test);
        self.function.blocks[block].terminator =
            Terminator::Branch { condition, then, otherwise, likelihood: Likelihood::Unknown };
    }

    fn branch_on_key(&mut self, block: Block, comparison: Comparison, key: u128, then: Block, otherwise: Block) {
        let comparison = if self.bias == 0 { comparison } else { comparison.signed() };
        let (value, case) = (self.value, key ^ self.bias);
        self.branch(block, then, otherwise, |builder| builder.compare_with(comparison, value, case));
    }

    fn tree(&mut self, mut block: Block, clusters: &[&[Run]], mut keys: Keys) {
        if clusters.len() > LINEAR {
            let (lower, upper) = clusters.split_at(clusters.len() / 2);
            let (pivot, below, above) = (upper[0][0].low, self.new_block(), self.new_block());
            self.branch_on_key(block, Comparison::LessUnsigned, pivot, below, above);
            self.tree(below, lower, (keys.0, pivot - 1));
            return self.tree(above, upper, (pivot, keys.1));
        }
        self.function.blocks[block].terminator = Terminator::Jump(self.otherwise);
        for (index, &cluster) in clusters.iter().enumerate() {
            let is_last = index + 1 == clusters.len();
            let next = if is_last { self.otherwise } else { self.new_block() };
            let (low, high) = extent(cluster);
            self.leaf(
                block,
                cluster,
                if is_last && self.function.is_dead_end(next) { (low, high) } else { keys },
                next,
            );
            if low == keys.0 {
                keys.0 = high.saturating_add(1);
            }
            block = next;
        }
    }

    /// Goes to `next` if the key is outside the cluster.
    fn leaf(&mut self, block: Block, cluster: &[Run], keys: Keys, next: Block) {
        let (mut low, high) = extent(cluster);
        let is_table = cluster.len() > 1 && !self.is_bit_test(cluster);
        // A few more entries are cheaper than a subtraction, if nothing else claims their keys.
        if is_table && low ^ self.bias <= 2 && next == self.otherwise {
            low = self.bias.max(keys.0).min(low);
        }
        let (value, first) = (self.value, low ^ self.bias);
        let index =
            Builder::append(self.function, block, |builder| builder.apply(Binary::Add, value, first.wrapping_neg()));
        let inside = if let [run] = cluster { run.target } else { self.new_block() };
        match (low <= keys.0, high >= keys.1) {
            (true, true) => self.function.blocks[block].terminator = Terminator::Jump(inside),
            _ if low == high => self.branch_on_key(block, Comparison::Equal, low, inside, next),
            (true, false) => self.branch_on_key(block, Comparison::LessOrEqualUnsigned, high, inside, next),
            (false, true) => self.branch_on_key(block, Comparison::GreaterOrEqualUnsigned, low, inside, next),
            (false, false) => {
                self.branch(block, inside, next, |builder| {
                    builder.compare_with(Comparison::LessOrEqualUnsigned, index, high - low)
                });
            }
        }
        if cluster.len() > 1 {
            let mut targets = vec![self.otherwise; (high - low + 1) as usize];
            cluster
                .iter()
                .for_each(|run| targets[(run.low - low) as usize..=(run.high - low) as usize].fill(run.target));
            self.dispatch(inside, index, targets, (!is_table).then_some(cluster[0].target));
        }
    }

    fn dispatch(&mut self, block: Block, index: Value, targets: Vec<Block>, only: Option<Block>) {
        let layout = self.context.layout;
        let Some(target) = only else {
            debug_assert!(targets.len() as u128 - 1 <= mask(self.width));
            let index = Builder::append(self.function, block, |builder| builder.resize_unsigned(index, layout.pointer));
            self.function.blocks[block].terminator = Terminator::Table { index, targets };
            return;
        };
        let members = targets.iter().rev().fold(0, |bits, &other| bits << 1 | u128::from(other == target));
        self.branch(block, target, self.otherwise, |builder| {
            let (members, count) =
                (builder.constant(layout.word, members), builder.resize_unsigned(index, layout.word));
            let shifted = builder.binary(Binary::ShiftRightUnsigned, members, count);
            let bit = builder.apply(Binary::And, shifted, 1u8);
            builder.compare_with(Comparison::NotEqual, bit, 0)
        });
    }
}
