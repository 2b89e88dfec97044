//! Turns a recognized run into a pattern, and keeps those that no other beats.

use cranelift_entity::EntityRef;
use isacc_cpu::{OperandId, Size};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Deriver;
use super::compose::Run;
use super::execute::{Executor, Sharing};
use super::recognize::Found;
use super::term::Location;
use crate::operator::Operator;
use crate::pattern::{Cost, Goal, Immediate, Operand, Pattern, Source, Step, Tree};
use crate::registers::{RegisterSet, Registers};

/// Patterns with the same key can stand in for one another.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    tree: Tree,
    target: Option<Tree>,
    /// The registers allowed for the inputs and results, and whether each is overwritten.
    operands: Vec<(RegisterSet, bool)>,
    results: Vec<u8>,
    /// The fields that hold the immediates, which decide their reach.
    fields: Vec<(u8, Size, u128)>,
}

#[derive(Default)]
pub struct Collection {
    rivals: Vec<Vec<Pattern>>,
    positions: FxHashMap<Key, usize>,
}

fn beats(first: &Pattern, second: &Pattern) -> bool {
    // Of two that cost the same, the one with fewer operands says more plainly what it does.
    let rank = |pattern: &Pattern, goal| {
        (pattern.cost(goal), pattern.steps.iter().map(|step| step.sources.len()).sum::<usize>())
    };
    [Goal::Speed, Goal::Size].into_iter().all(|goal| rank(first, goal) <= rank(second, goal))
}

fn oddity(pattern: &Pattern, registers: &Registers) -> Cost {
    // Of several register pairs, the best is one that calls have no use for.
    let demands = |operand: &Operand| match operand.allowed.iter().exactly_one() {
        Ok(only) if registers.arguments.contains(&only) || registers.results.contains(&only) => 2,
        Ok(only) => usize::from(registers.preserved.contains(only)),
        Err(_) => 0,
    };
    let temporaries = pattern.operands.iter().filter(|operand| operand.written).count() - pattern.results.len();
    let is_operand = |register| pattern.operands.iter().any(|operand| operand.allowed == RegisterSet::from(register));
    let odd_sources = |step: &Step| {
        let is_odd = |(index, source): &(usize, &Source)| match source {
            Source::Fixed(register) => !registers.carriers.contains(*register) && !is_operand(*register),
            Source::Operand(_) => step.sources[..*index].contains(source),
            _ => false,
        };
        step.sources.iter().enumerate().filter(is_odd).count()
    };
    (2 * temporaries
        + pattern.operands.iter().map(demands).sum::<usize>()
        + pattern.steps.iter().map(odd_sources).sum::<usize>()) as Cost
}

/// Whether a large CPU is sure to have a plainer pattern that serves wherever this one would.
fn is_redundant(tree: &Found) -> bool {
    let parts = tree.parts();
    let repeats = !parts.iter().filter(|part| matches!(part, Tree::Register(_))).all_unique();
    let has_tied_place = matches!(tree.operator(), Some(Operator::Store(_) | Operator::Select));
    let is_backward = |part: &&Found| {
        part.operator().is_some_and(|operator| operator.is_commutative() || operator.opposite().is_some())
            && matches!(part.children()[0], Tree::Immediate(_) | Tree::Constant(_))
    };
    let is_odd_choice = tree.operator() == Some(Operator::Select) && !is_plain_choice(tree.children());
    repeats && !has_tied_place || is_odd_choice || parts.iter().any(is_backward)
}

/// Whether a choice is on a plain comparison, and between two registers or in the first operand's place.
fn is_plain_choice(parts: &[Found]) -> bool {
    let is_register = |tree: &Found| matches!(tree, Tree::Register(_));
    let [test, then, otherwise] = parts else { return false };
    let updates = |changed: &Found, kept: &Found| {
        is_register(kept) && (matches!(changed, Tree::Immediate(_)) || changed.children().first() == Some(kept))
    };
    let is_flag = [then, otherwise].iter().all(|arm| matches!(arm, Tree::Constant(_)));
    test.children().iter().all(|side| side.children().is_empty())
        && (is_register(then) && is_register(otherwise)
            || is_flag
            || updates(then, otherwise)
            || updates(otherwise, then))
}

impl Collection {
    pub fn finish(self) -> Vec<Pattern> {
        self.rivals.concat()
    }
}

/// The numbers that a pattern gives to a run's locations and immediates, in order of appearance.
#[derive(Default)]
struct Numbering {
    locations: Vec<Location>,
    immediates: Vec<u8>,
}

fn number<Item: PartialEq>(known: &mut Vec<Item>, item: Item) -> u8 {
    let position = known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    });
    position as u8
}

impl Numbering {
    fn tree(&mut self, tree: &Found) -> Tree {
        match tree {
            Tree::Register(location) => Tree::Register(number(&mut self.locations, *location)),
            Tree::Immediate(immediate) => {
                Tree::Immediate(Immediate { index: number(&mut self.immediates, immediate.index), ..*immediate })
            }
            Tree::Constant(value) => Tree::Constant(*value),
            Tree::Node(operator, children) => {
                Tree::Node(*operator, children.iter().map(|child| self.tree(child)).collect())
            }
        }
    }
}

impl Deriver<'_> {
    pub fn add(&mut self, run: &Run, tree: Found, results: &[Location], target: Option<Found>) {
        if self.is_large && is_redundant(&tree) {
            return;
        }
        let Some((mut pattern, locations)) = self.pattern(run, &tree, results, target.as_ref()) else { return };
        let key = self.key(&pattern);
        let count = self.collection.positions.len();
        let position = *self.collection.positions.entry(key).or_insert(count);
        self.collection.rivals.resize_with(self.collection.positions.len(), Vec::new);
        let is_beaten = |deriver: &Self, pattern: &Pattern| {
            deriver.collection.rivals[position].iter().any(|rival| beats(rival, pattern))
        };
        if !is_beaten(self, &pattern) {
            self.mark_late(run, &mut pattern, &locations);
            if !is_beaten(self, &pattern) {
                self.collection.rivals[position].retain(|rival| !beats(&pattern, rival));
                self.collection.rivals[position].push(pattern);
            }
        }
    }

    fn pattern(
        &self,
        run: &Run,
        tree: &Found,
        results: &[Location],
        target: Option<&Found>,
    ) -> Option<(Pattern, Vec<Location>)> {
        let mut numbering = Numbering::default();
        let numbered = numbering.tree(tree);
        let result_numbers = results.iter().map(|&result| number(&mut numbering.locations, result)).collect();
        // What these do to the stack pointer is their very meaning, so it is not an operand.
        let moves_stack = matches!(
            tree.operator(),
            Some(Operator::Push | Operator::Pop | Operator::Call | Operator::Return | Operator::Jump)
        );
        let tracked =
            self.registers.visible() - if moves_stack { self.registers.stack_set() } else { RegisterSet::EMPTY };
        for &(location, _) in &run.outcome.writes {
            if !matches!(location, Location::Fixed(register) if !tracked.contains(register)) {
                number(&mut numbering.locations, location);
            }
        }
        let numbered_target = target.map(|target| numbering.tree(target));
        let inputs = tree.parts().into_iter().chain(target.into_iter().flat_map(Tree::parts)).collect_vec();
        let operand = |&location: &Location| {
            let allowed = match location {
                Location::Hole(hole) => run.sequence.holes[usize::from(hole)],
                Location::Fixed(register) => {
                    Some(register).filter(|&register| !self.registers.carriers.contains(register))?.into()
                }
            };
            let (read, written) = (inputs.contains(&&Tree::Register(location)), run.outcome.value(location).is_some());
            Some(Operand { allowed, read, written, late: false })
        };
        let length = run.sequence.length(self.cpu);
        let mut pattern = Pattern {
            oddity: 0,
            steps: run.sequence.steps.iter().map(|step| self.step(run, step, &numbering)).collect::<Option<_>>()?,
            operands: numbering.locations.iter().map(operand).collect::<Option<_>>()?,
            results: result_numbers,
            tree: numbered,
            target: numbered_target,
            carriers: self.written_carriers(&run.outcome),
            cycles: run.sequence.cycles(),
            length,
            bytes: (length as u32 * self.cpu.code_memory().unit).div_ceil(8),
        };
        pattern.oddity = oddity(&pattern, self.registers);
        Some((pattern, numbering.locations))
    }

    /// Renumbers a step, and settles the operands that the pattern does not care about.
    fn step(&self, run: &Run, step: &Step, numbering: &Numbering) -> Option<Step> {
        let operand = |hole: u8| {
            numbering.locations.iter().position(|&location| location == Location::Hole(hole)).map(|index| index as u8)
        };
        let any_register = |hole: u8| {
            let allowed = run.sequence.holes[usize::from(hole)];
            (allowed & self.registers.stack_set()).first().or((allowed & self.registers.usable()).first())
        };
        let source = |(position, &source): (usize, &Source)| match source {
            Source::Operand(hole) => {
                operand(hole).map(Source::Operand).or_else(|| any_register(hole).map(Source::Fixed))
            }
            Source::AddressOf(hole) => operand(hole)
                .map(Source::AddressOf)
                .or_else(|| Some(Source::Number(self.registers.address(any_register(hole)?)?.into()))),
            Source::Immediate(index, slice) => match numbering.immediates.iter().position(|&used| used == index) {
                Some(index) => Some(Source::Immediate(index as u8, slice)),
                None => self.any_number(&step.rule, position).map(Source::Number),
            },
            other => Some(other),
        };
        Some(Step {
            rule: step.rule.clone(),
            sources: step.sources.iter().enumerate().map(source).collect::<Option<_>>()?,
        })
    }

    /// A value that an operand accepts, for one whose value does not matter.
    fn any_number(&self, rule: &isacc_cpu::Rule, position: usize) -> Option<i128> {
        [0, 1].into_iter().find(|&value| self.cpu.takes(rule, OperandId::new(position), value, 0))
    }

    fn key(&self, pattern: &Pattern) -> Key {
        let mut fields = Vec::new();
        for step in &pattern.steps {
            for (index, field) in step.rule.encoding.fields.iter().enumerate() {
                if let Source::Immediate(immediate, _) = step.sources[OperandId::index(field.operand)] {
                    fields.push((immediate, field.size, step.rule.encoding.placed_bits(index)));
                }
            }
        }
        let matters = |&(index, operand): &(usize, &Operand)| operand.read || pattern.results.contains(&(index as u8));
        Key {
            tree: pattern.tree.clone(),
            target: pattern.target.clone(),
            operands: pattern
                .operands
                .iter()
                .enumerate()
                .filter(matters)
                .map(|(_, operand)| (operand.allowed, operand.written))
                .collect(),
            results: pattern.results.to_vec(),
            fields,
        }
    }

    /// Finds the inputs that cannot share a register with something written, by running the
    /// sequence both ways and comparing what it computes.
    fn mark_late(&mut self, run: &Run, pattern: &mut Pattern, locations: &[Location]) {
        let operands = pattern.operands.clone();
        for (input, output) in (0..operands.len()).cartesian_product(0..operands.len()) {
            if operands[input].written
                || !operands[output].written
                || !operands[input].allowed.meets(operands[output].allowed)
            {
                continue;
            }
            let [apart, together] = [false, true].map(|merged| {
                let sharing = Sharing { written: locations[output], read: locations[input], merged };
                let outcome = Executor::run(self.cpu, self.registers, &mut self.terms, &run.sequence, Some(sharing))?;
                let results =
                    pattern.results.iter().map(|&result| outcome.value(locations[usize::from(result)])).collect_vec();
                let link = (pattern.tree.operator() == Some(Operator::Call)).then(|| outcome.value(locations[output]));
                Some((results, link, outcome.stores, outcome.jump))
            });
            pattern.operands[input].late |= apart != together;
        }
    }
}
