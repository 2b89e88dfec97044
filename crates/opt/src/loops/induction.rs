//! Strength reduction and replacement of the exit test.
//!
//! A family of linear values becomes a variable of its own where one addition a round is cheaper than
//! computing it. If the counter then serves only the exit test, the test moves to another variable,
//! as an inequality with its final value: a branch can compare two registers but not add first.
//!
//! The new variables hide which object an address belongs to, so this runs after the memory passes.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, Comparison, mask};
use isacc_ir::{Function, Operation, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::counting::{Count, Induction};
use super::linear::{Family, Linear, Linears};
use super::{Shape, canonicalize, shapes};
use crate::analysis::facts::Footprint;
use crate::analysis::flow::Homes;
use crate::analysis::node::{Inspect, Node};
use crate::analysis::ranges::Ranges;
use crate::context::Context;
use crate::edit::builder::{Build, Builder, Outcome, rewrite};
use crate::edit::edges::{add_phi, set_entries};

/// The values of one family that something other than linear arithmetic uses.
struct Group {
    family: Family,
    roots: Vec<(Value, u128)>,
    /// What computing them takes in two rounds, counting half for code that not every round runs.
    cost: u32,
    /// Every round accesses memory through one of them.
    is_dereferenced: bool,
}

struct Reducer<'a> {
    context: &'a Context<'a>,
    ranges: Ranges<'a>,
    homes: Homes,
    uses: SecondaryMap<Value, u32>,
    other_uses: SecondaryMap<Value, u32>,
    /// Each root, as a new variable plus a constant.
    reduced: FxHashMap<Value, (Value, u128)>,
}

/// Works on the loops with `height` levels of loops inside. Their setup may be linear in an outer
/// loop, so the caller cleans up and goes on outward.
pub fn at_height(function: &mut Function, context: &Context, height: u32) -> bool {
    let Some(flow) = canonicalize(function, context) else { return false };
    let mut heights = SecondaryMap::<_, u32>::new();
    for (id, found) in flow.loops().all.iter() {
        found.parent.into_iter().for_each(|parent| heights[parent] = heights[parent].max(heights[id] + 1));
    }
    let chosen: Vec<Shape> = shapes(function, &flow).into_iter().filter(|shape| heights[shape.id] == height).collect();
    if chosen.is_empty() {
        return false;
    }
    let mut reducer = Reducer {
        context,
        ranges: Ranges::new(function, &flow),
        homes: flow.homes(function),
        uses: flow.use_counts(function),
        other_uses: flow.uses_beyond_addressing(function),
        reduced: FxHashMap::default(),
    };
    let changed = chosen.iter().fold(false, |changed, shape| reducer.reduce(function, shape) | changed);
    rewrite(function, flow.order(), |builder, _, value| match reducer.reduced.get(&value) {
        Some(&(variable, offset)) => Outcome::Replace(builder.apply(Binary::Add, variable, offset)),
        None => Outcome::Keep,
    });
    changed
}

/// A variable that the exit test might move to.
struct Carrier<'a> {
    variable: Induction,
    is_dereferenced: bool,
    /// Its group, if it is linear in the counter.
    group: Option<&'a Group>,
}

impl Reducer<'_> {
    fn reduce(&mut self, function: &mut Function, shape: &Shape) -> bool {
        let variables = Induction::all(function, shape, &self.homes);
        if variables.is_empty() {
            return false;
        }
        let count = Count::of(function, shape, &self.homes)
            .filter(|count| self.uses[count.condition] == 1 && count.is_exact(function, shape, &self.ranges));
        let linears = Linears { function, shape, homes: &self.homes, ranges: &self.ranges, variables: &variables };
        let groups = self.groups(function, shape, &linears.find(), &variables, count);
        let mut spare = shape.spare_registers(function, self.context, &self.homes);
        let counts =
            |group: &Group| count.is_some_and(|count| count.counter.phi == variables[group.family.variable].phi);
        let freed = count.filter(|count| self.frees_counter(count, groups.iter().filter(|group| counts(group)), spare));
        let (mut carriers, mut changed) = (Vec::new(), false);
        for group in &groups {
            let mut variable = variables[group.family.variable];
            if !group.family.is_plain() {
                let pays = spare > 0 && group.cost > self.step_cost(group.family.width);
                if !(pays || freed.is_some() && counts(group)) {
                    continue;
                }
                variable = self.add_variable(function, shape, group, variable);
                (spare, changed) = (spare - 1, true);
            }
            carriers.push(Carrier {
                variable,
                is_dereferenced: group.is_dereferenced,
                group: counts(group).then_some(group),
            });
        }
        let Some(count) = freed else { return changed };
        match carriers.iter().find(|carrier| self.can_carry(function, shape, &count, carrier)) {
            Some(carrier) => move_test(function, shape, &count, carrier),
            None if count.may_overshoot(function, shape, &self.ranges) => return changed,
            None => return count_down(function, shape, &count) || changed,
        }
        true
    }

    /// Whether to give every group of the counter a variable, so that only the exit test needs it.
    fn frees_counter<'g>(&self, count: &Count, groups: impl Iterator<Item = &'g Group>, spare: i64) -> bool {
        // The counter's register comes free, and usually that of a base address.
        let (mut gain, mut registers) = (i64::from(self.step_cost(count.width)), spare.max(0) + 2);
        for group in groups {
            if group.family.is_plain() {
                return false;
            }
            registers -= 1;
            gain += i64::from(group.cost) - i64::from(self.step_cost(group.family.width));
        }
        gain > 0 && registers >= 0
    }

    /// What a variable costs in two rounds. For size, setting it up counts too.
    fn step_cost(&self, width: u32) -> u32 {
        self.context.binary_cost(Binary::Add, width, None) * if self.context.for_size() { 4 } else { 2 }
    }

    fn groups(
        &self,
        function: &Function,
        shape: &Shape,
        linears: &FxHashMap<Value, Linear>,
        variables: &[Induction],
        count: Option<Count>,
    ) -> Vec<Group> {
        // Uses by linear arithmetic, by the variables' own phis and by the exit test do not make a root.
        let mut absorbed: FxHashMap<Value, u32> = FxHashMap::default();
        let by_arithmetic = linears
            .keys()
            .filter(|&&value| !function.is_phi(value))
            .chain(count.as_ref().map(|count| &count.condition));
        let operands = by_arithmetic
            .flat_map(|&value| function.operands(value))
            .chain(variables.iter().map(|variable| &variable.next));
        operands.for_each(|&operand| *absorbed.entry(operand).or_default() += 1);
        let accesses = shape.instructions(function).filter(|&(block, value)| {
            shape.runs_every_round(block)
                && matches!(function.operation(value), Operation::Load(_) | Operation::Store(_))
        });
        let dereferenced: FxHashSet<Value> = accesses.map(|(_, access)| function.operands(access)[0]).collect();
        let (mut groups, mut index_of, mut counted) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
        for (_, value) in shape.instructions(function) {
            let Some(Linear { family, constant }) = linears.get(&value) else { continue };
            if self.uses[value] > absorbed.get(&value).copied().unwrap_or(0) {
                let index = *index_of.entry(family).or_insert_with(|| {
                    groups.push(Group { family: family.clone(), roots: Vec::new(), cost: 0, is_dereferenced: false });
                    groups.len() - 1
                });
                let group = &mut groups[index];
                group.roots.push((value, *constant));
                group.is_dereferenced |= dereferenced.contains(&value);
                let mut pending = vec![value];
                while let Some(part) = pending.pop() {
                    if linears.get(&part).is_some_and(|linear| !linear.family.is_plain())
                        && counted.insert((index, part))
                    {
                        group.cost += self.part_cost(function, shape, part);
                        pending.extend(function.operands(part));
                    }
                }
            }
        }
        groups
    }

    fn part_cost(&self, function: &Function, shape: &Shape, part: Value) -> u32 {
        let is_free = match function.node(part) {
            Node::Binary(Binary::Add, _, right) => {
                function.bits(right).is_some() || self.context.costs.indexed_addressing && self.other_uses[part] == 0
            }
            _ => false,
        };
        let is_frequent = self.context.for_size() || self.homes[part].is_some_and(|home| shape.runs_every_round(home));
        if is_free { 0 } else { self.context.cost(function, part) * (1 + u32::from(is_frequent)) }
    }

    fn add_variable(&mut self, function: &mut Function, shape: &Shape, group: &Group, base: Induction) -> Induction {
        let first = group.roots[0].1;
        let (start, step) = Builder::append(function, shape.preheader, |builder| {
            let start = group.family.at(builder, base.start);
            (builder.apply(Binary::Add, start, first), group.family.step(builder, base.step))
        });
        let variable = new_variable(function, shape, start, step);
        self.reduced
            .extend(group.roots.iter().map(|&(root, constant)| (root, (variable.phi, constant.wrapping_sub(first)))));
        variable
    }

    /// Whether a variable reaches its final value only in the last round. It would otherwise have to
    /// wrap, and a pointer that every round uses cannot pass through all of memory.
    fn can_carry(&self, function: &Function, shape: &Shape, count: &Count, carrier: &Carrier) -> bool {
        let &Carrier { variable, is_dereferenced, .. } = carrier;
        let (Some(stride), width) = (variable.stride(function), function.width(variable.phi)) else { return false };
        let most = count.most_rounds(function, &self.ranges);
        let cannot_wrap = most.checked_mul(1 << stride.trailing_zeros()).is_some_and(|span| span - 1 <= mask(width));
        let may_overshoot = count.may_overshoot(function, shape, &self.ranges);
        // A counter that wraps past its bound leaves the loop to be ended from within.
        let runs_to_its_end = shape.exits().count() == 1 && !(may_overshoot && self.may_stop(function, shape));
        (cannot_wrap && !may_overshoot || is_dereferenced && runs_to_its_end)
            && (count.rounds(function).is_some()
                || width <= count.width && stride % count.stride == 0
                || !count.may_lap(function))
            && self.context.words(width) <= self.context.words(count.width)
    }

    /// Whether something in the loop may end the program, or jump out of the function.
    fn may_stop(&self, function: &Function, shape: &Shape) -> bool {
        shape.instructions(function).any(|(_, value)| match function.operation(value) {
            Operation::Call(_) => self.context.facts.effects_of(function, value).writes == Footprint::EVERYTHING,
            operation => operation.access().map_or(operation.has_effect(), |access| access.volatile),
        })
    }
}

fn new_variable(function: &mut Function, shape: &Shape, start: Value, step: Value) -> Induction {
    let phi = add_phi(function, shape.header, function.type_of(start), &[]);
    let next = Builder::append(function, shape.latch, |builder| builder.binary(Binary::Add, phi, step));
    set_entries(function, phi, [(shape.preheader, start), (shape.latch, next)]);
    Induction { phi, start, step, next }
}

/// The number of rounds, modulo the counter's width.
fn rounds(builder: &mut Builder, count: &Count) -> Value {
    if let Some(rounds) = count.rounds(builder.function) {
        return builder.constant(count.width, rounds);
    }
    let (first, last) = (count.counter.start, count.last(builder));
    let distance = if count.stride > 0 {
        builder.binary(Binary::Subtract, last, first)
    } else {
        builder.binary(Binary::Subtract, first, last)
    };
    builder.apply(Binary::ShiftRightUnsigned, distance, count.stride.trailing_zeros())
}

fn move_test(function: &mut Function, shape: &Shape, count: &Count, &Carrier { variable, group, .. }: &Carrier) {
    let width = function.width(variable.phi);
    let end = Builder::append(function, shape.preheader, |builder| match (count.rounds(builder.function), group) {
        // The counter's last step may wrap, which an extension would not follow.
        (None, Some(group)) if width <= count.width => {
            let last = count.last(builder);
            let end = group.family.at(builder, last);
            builder.apply(Binary::Add, end, group.roots[0].1)
        }
        (known, _) => {
            let rounds = match known {
                Some(rounds) => builder.constant(width, rounds),
                None => {
                    let rounds = rounds(builder, count);
                    builder.resize_unsigned(rounds, width)
                }
            };
            let distance = builder.binary(Binary::Multiply, rounds, variable.step);
            builder.binary(Binary::Add, variable.start, distance)
        }
    });
    set_test(function, shape, variable.next, end);
}

/// Makes a counter that only counts run down to zero, which needs no register for the bound.
fn count_down(function: &mut Function, shape: &Shape, count: &Count) -> bool {
    let ends_at_zero = function.operands(count.condition).iter().any(|&operand| function.bits(operand) == Some(0));
    if ends_at_zero || count.stride.abs() > 1 && count.rounds(function).is_none() && count.may_lap(function) {
        return false;
    }
    let (start, step, zero) = Builder::append(function, shape.preheader, |builder| {
        (rounds(builder, count), builder.constant(count.width, u128::MAX), builder.constant(count.width, 0))
    });
    let variable = new_variable(function, shape, start, step);
    set_test(function, shape, variable.next, zero);
    true
}

fn set_test(function: &mut Function, shape: &Shape, next: Value, end: Value) {
    let continues_if_true =
        matches!(function.blocks[shape.latch].terminator, Terminator::Branch { then, .. } if then == shape.header);
    let comparison = if continues_if_true { Comparison::NotEqual } else { Comparison::Equal };
    let condition = Builder::append(function, shape.latch, |builder| builder.compare(comparison, next, end));
    function.blocks[shape.latch].terminator.operands_mut()[0] = condition;
}
