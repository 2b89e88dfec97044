//! The interval of each value at each place, from its definition and the branches that lead there.
//!
//! One walk of the dominator tree gives each definition an interval, and records the conditions
//! that hold from some block downward. A query narrows the one by the nearest few of the other.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, Comparison, Width, signed};
use isacc_ir::analysis::filled;
use isacc_ir::{Block, Function, Terminator, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow::Flow;
use super::interval::{EQUAL, Interval, WIDEST_TRACKED, orders};
use super::node::{Inspect, Node};

/// How many conditions on one value a query considers.
const CONDITIONS: usize = 6;

/// Inside a block, or on the edge from it to a successor.
#[derive(Clone, Copy)]
pub struct Place {
    pub block: Block,
    pub toward: Option<Block>,
}

impl From<Block> for Place {
    fn from(block: Block) -> Place {
        Place { block, toward: None }
    }
}

impl Place {
    pub fn edge(from: Block, to: Block) -> Place {
        Place { block: from, toward: Some(to) }
    }
}

/// Something that is known to hold of a value.
#[derive(Clone, Copy)]
enum Fact {
    Relation(Comparison, Value),
    Equals(u128),
}

struct Condition {
    block: Block,
    fact: Fact,
    /// The nearest earlier condition on the same value that also holds here.
    above: Option<usize>,
}

pub struct Ranges<'a> {
    flow: &'a Flow,
    position: SecondaryMap<Block, u32>,
    defined: SecondaryMap<Value, Option<Interval>>,
    /// In the preorder of their blocks.
    conditions: FxHashMap<Value, Vec<Condition>>,
    /// For the targets of switches that only one case leads to.
    cases: FxHashMap<(Block, Block), Option<u128>>,
}

impl<'a> Ranges<'a> {
    pub fn new(function: &Function, flow: &'a Flow) -> Ranges<'a> {
        let defined = filled(function.values.len());
        let (conditions, cases) = Default::default();
        let mut ranges = Ranges { flow, position: SecondaryMap::new(), defined, conditions, cases };
        let preorder = flow.preorder();
        for (index, &block) in preorder.iter().enumerate() {
            ranges.position[block] = index as u32;
            if let Terminator::Switch { cases, otherwise, .. } = &function.blocks[block].terminator {
                for &(bits, target) in cases.iter().filter(|case| case.1 != *otherwise) {
                    ranges.cases.entry((block, target)).and_modify(|only| *only = None).or_insert(Some(bits));
                }
            }
            // What held on the way into a loop still holds after a round.
            let mut ways_in = flow.predecessors(block).iter().filter(|&&from| !flow.dominates(block, from));
            if let (Some(&from), None) = (ways_in.next(), ways_in.next()) {
                for (value, fact) in ranges.edge_facts(function, from, block) {
                    let above = ranges.nearest(value, block);
                    ranges.conditions.entry(value).or_default().push(Condition { block, fact, above });
                }
            }
        }
        for block in preorder {
            for &value in &function.blocks[block].instructions {
                ranges.defined[value] = match function.is_phi(value) {
                    true => ranges.merge(function, value, block),
                    false => transfer(function, value, |operand| ranges.at(function, operand, block)),
                };
            }
        }
        ranges
    }

    fn edge_facts(&self, function: &Function, from: Block, to: Block) -> SmallVec<[(Value, Fact); 4]> {
        let mut facts = SmallVec::new();
        if let Terminator::Switch { value, .. } = function.blocks[from].terminator {
            facts.extend(self.cases.get(&(from, to)).copied().flatten().map(|bits| (value, Fact::Equals(bits))));
        }
        let mut pending: SmallVec<[Value; 4]> = SmallVec::new();
        let Some((condition, then, _)) = function.branch(from) else { return facts };
        let holds = to == then;
        pending.push(condition);
        while let Some(condition) = pending.pop().filter(|_| facts.len() < 2 * CONDITIONS) {
            facts.push((condition, Fact::Equals(holds.into())));
            match (function.node(condition), holds) {
                (Node::Compare(comparison, left, right), _) => {
                    let comparison = if holds { comparison } else { comparison.inverted() };
                    facts.push((left, Fact::Relation(comparison, right)));
                    if function.bits(right).is_none() {
                        facts.push((right, Fact::Relation(comparison.swapped(), left)));
                    }
                }
                (Node::Binary(Binary::And, left, right), true) | (Node::Binary(Binary::Or, left, right), false) => {
                    pending.extend([left, right]);
                }
                _ => {}
            }
        }
        facts
    }

    /// The last condition on a value whose block dominates the given one.
    fn nearest(&self, value: Value, block: Block) -> Option<usize> {
        let conditions = self.conditions.get(&value)?;
        let after = conditions.partition_point(|condition| self.position[condition.block] <= self.position[block]);
        std::iter::successors(after.checked_sub(1), |&index| conditions[index].above)
            .take(8 * CONDITIONS)
            .find(|&index| self.flow.dominates(conditions[index].block, block))
    }

    /// The facts about a value, oldest first.
    fn facts(&self, function: &Function, value: Value, place: Place) -> SmallVec<[Fact; CONDITIONS]> {
        let mut facts: SmallVec<[Fact; CONDITIONS]> = SmallVec::new();
        if let Some(to) = place.toward {
            let on_edge = self.edge_facts(function, place.block, to).into_iter();
            facts.extend(on_edge.filter(|&(about, _)| about == value).map(|(_, fact)| fact));
        }
        if let Some(nearest) = self.nearest(value, place.block) {
            let conditions = &self.conditions[&value];
            let chain = std::iter::successors(Some(nearest), |&index| conditions[index].above);
            facts.extend(chain.take(CONDITIONS).map(|index| conditions[index].fact));
        }
        facts.reverse();
        facts
    }

    /// The interval of a value wherever it is used.
    pub fn anywhere(&self, function: &Function, value: Value) -> Interval {
        let width = function.width(value);
        self.defined[value]
            .or_else(|| Some(Interval::exactly(function.bits(value)?, width)))
            .unwrap_or(Interval::full(width))
    }

    pub fn at(&self, function: &Function, value: Value, place: impl Into<Place>) -> Interval {
        self.narrowed(function, value, self.anywhere(function, value), place.into(), true)
    }

    fn narrowed(
        &self,
        function: &Function,
        value: Value,
        mut interval: Interval,
        place: Place,
        follow: bool,
    ) -> Interval {
        let width = function.width(value);
        if width > WIDEST_TRACKED || function.bits(value).is_some() || function.is_undefined(value) {
            return interval;
        }
        for fact in self.facts(function, value, place) {
            interval = match fact {
                Fact::Equals(bits) => Interval::exactly(bits, width),
                Fact::Relation(comparison, other) if follow => interval.constrain(
                    comparison,
                    self.narrowed(function, other, self.anywhere(function, other), place, false),
                    width,
                ),
                Fact::Relation(comparison, other) => {
                    interval.constrain(comparison, self.anywhere(function, other), width)
                }
            };
        }
        interval
    }

    /// The answer to a comparison, if it is certain.
    pub fn decide(
        &self,
        function: &Function,
        comparison: Comparison,
        (left, right): (Value, Value),
        place: Place,
    ) -> Option<bool> {
        let intervals = (self.at(function, left, place), self.at(function, right, place));
        let mut possible = if left == right { EQUAL } else { intervals.0.orders(intervals.1, comparison.is_signed()) };
        let signs_agree = intervals.0.is_non_negative() && intervals.1.is_non_negative();
        for fact in self.facts(function, left, place) {
            if let Fact::Relation(known, other) = fact
                && other == right
            {
                let same_order = known.is_signed() == comparison.is_signed() || known.is_equality() || signs_agree;
                possible &= if same_order { orders(known) } else { orders(known) | !EQUAL };
            }
        }
        verdict(possible, comparison)
    }

    /// The value of a condition, if it is certain.
    pub fn truth(&self, function: &Function, condition: Value, place: Place) -> Option<bool> {
        self.at(function, condition, place).constant().map(|bits| bits == 1).or_else(|| {
            match function.node(condition) {
                Node::Compare(comparison, left, right) => self.decide(function, comparison, (left, right), place),
                _ => None,
            }
        })
    }

    fn merge(&self, function: &Function, phi: Value, block: Block) -> Option<Interval> {
        let width = function.width(phi);
        let arrival = |(from, value): (Block, Value)| self.at(function, value, Place::edge(from, block));
        let (forward, back): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            function.entries(phi).partition(|&(from, _)| !self.flow.retreats(from, block));
        let start = forward.into_iter().map(arrival).reduce(Interval::union).filter(|_| width <= WIDEST_TRACKED)?;
        // What comes round the loop has no interval yet, but its last operation may bound it.
        let returning = |&(from, value): &(Block, Value)| {
            let shallow = transfer(function, value, |operand| self.anywhere(function, operand));
            self.narrowed(
                function,
                value,
                shallow.unwrap_or(self.anywhere(function, value)),
                Place::edge(from, block),
                true,
            )
        };
        let all = back.iter().map(returning).fold(start, Interval::union);
        let &[(latch, next)] = &back[..] else { return Some(all) };
        let (base, step) = function.as_sum(next);
        if base != phi || step == 0 {
            return Some(all);
        }
        let counter = Counter { phi, next, start, step: signed(step, width), width, place: Place::edge(latch, block) };
        let counted = [false, true].into_iter().filter_map(|is_signed| self.count(function, &counter, is_signed));
        Some(counted.fold(all, |interval, other| interval.intersect(other, width)))
    }

    /// A counter that is stopped before it wraps never goes back past its start.
    fn count(&self, function: &Function, counter: &Counter, is_signed: bool) -> Option<Interval> {
        let &Counter { phi, next, step, width, place, .. } = counter;
        // Seen in the direction of travel, so that the counter goes up.
        let forward = |interval: Interval| {
            let (low, high) = interval.bounds(is_signed);
            if step > 0 { (low, high) } else { (-high, -low) }
        };
        let ((low, high), (_, top), stride) = (forward(counter.start), forward(Interval::full(width)), step.abs());
        let by_counter = forward(self.at(function, phi, place)).1 + stride;
        let by_next = Some(forward(self.at(function, next, place)).1).filter(|&last| last.max(high) + stride <= top);
        let by_end = [(next, stride), (phi, 0)].into_iter().filter_map(|(tested, short)| {
            self.facts(function, tested, place).into_iter().find_map(|fact| {
                let Fact::Relation(Comparison::NotEqual, end) = fact else { return None };
                let (first, last) = forward(self.at(function, end, place));
                let is_hit = stride == 1 || low == high && first == last && (last - low) % stride == 0;
                // An end that changes from round to round could be stepped over.
                (is_hit && high + short <= first && function.operation(end).floats()).then_some(last - short)
            })
        });
        let last = by_end.chain(by_next).chain([by_counter]).min().filter(|&last| last <= top)?.max(high);
        Some(Interval::wrapping(if step > 0 { (low, last) } else { (-last, -low) }, width))
    }
}

/// A phi that grows by a constant on its only back edge.
struct Counter {
    phi: Value,
    next: Value,
    start: Interval,
    step: i128,
    width: Width,
    place: Place,
}

fn verdict(possible: u8, comparison: Comparison) -> Option<bool> {
    let (can_hold, can_fail) = (possible & orders(comparison) != 0, possible & !orders(comparison) != 0);
    (can_hold != can_fail).then_some(can_hold)
}

/// The interval of an instruction, from those of its operands.
pub fn transfer(function: &Function, value: Value, operand: impl Fn(Value) -> Interval) -> Option<Interval> {
    let (node, width) = (function.node(value), function.width(value));
    if node == Node::Other
        || width > WIDEST_TRACKED
        || function.operands(value).iter().any(|&input| function.width(input) > WIDEST_TRACKED)
    {
        return None;
    }
    Some(match node {
        Node::Unary(unary, input) => operand(input).unary(unary, width),
        Node::Binary(binary, left, right) => operand(left).binary(binary, operand(right), width),
        Node::Resize(resize, input) => operand(input).resize(resize, width),
        Node::Select(_, yes, no) => operand(yes).union(operand(no)),
        Node::Compare(comparison, left, right) => {
            let holds = verdict(operand(left).orders(operand(right), comparison.is_signed()), comparison)?;
            Interval::exactly(holds.into(), 1)
        }
        Node::Constant(_) | Node::Other => return None,
    })
}
