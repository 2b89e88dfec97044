//! Pairs the instructions that read flags with those that set them.

use isacc_bits::Comparison;
use isacc_cpu::{Field, Place, Statement};
use itertools::Itertools;

use super::Deriver;
use super::compose::{Aim, Run};
use super::recognize::Found;
use super::term::{Kind, Location, Term};
use crate::pattern::Tree;
use crate::registers::RegisterSet;

/// A setter that makes some condition a comparison.
#[derive(Clone, Copy)]
pub struct Partner {
    setter: usize,
    /// It compares registers or numbers, and does nothing more.
    is_plain: bool,
}

impl Deriver<'_> {
    /// The cheapest runs that give carriers each distinct set of values.
    pub fn setters(&mut self, runs: &[Run]) -> Vec<Run> {
        let effect = |run: &Run| {
            let writes = run
                .outcome
                .writes
                .iter()
                .map(|&(location, value)| (location, self.is_carrier(location).then_some(value)));
            (writes.collect_vec(), run.sequence.holes.clone(), run.sequence.immediates.clone())
        };
        let varies = |&(location, value): &(Location, Term)| {
            self.is_carrier(location) && self.terms.as_constant(value).is_none()
        };
        let is_quiet = |run: &&Run| {
            let loaded = if self.is_large { &run.outcome.loads[..] } else { &[] };
            run.outcome.jump.is_none() && self.is_harmless(&run.outcome, loaded, RegisterSet::EMPTY)
        };
        let setters = runs.iter().filter(is_quiet).filter(|run| run.outcome.writes.iter().any(varies));
        let mut setters = setters
            .sorted_by_key(|run| (self.effort(&run.sequence), self.is_large && assigns_operand(run)))
            .unique_by(|run| effect(run))
            .cloned()
            .collect_vec();
        setters.extend(self.relayed(&setters));
        setters
    }

    /// Comparisons of floats, each followed by an instruction that passes its flags on to those that branches read.
    fn relayed(&mut self, setters: &[Run]) -> Vec<Run> {
        let only_carriers =
            setters.iter().filter(|run| run.outcome.writes.iter().all(|&(location, _)| self.is_carrier(location)));
        let (relays, others): (Vec<&Run>, Vec<&Run>) =
            only_carriers.partition(|run| run.sequence.holes.is_empty() && run.sequence.immediates.is_empty());
        let comparisons = others
            .into_iter()
            .filter(|run| run.sequence.holes.iter().any(|hole| hole.meets(self.registers.floats)))
            .collect_vec();
        let pairs = comparisons.into_iter().cartesian_product(relays);
        pairs.filter_map(|(comparison, relay)| self.run(comparison.sequence.before(&relay.sequence))).collect()
    }

    /// The part of a value that flags alone decide, if it is decided or chosen by them.
    pub fn deciding(&self, value: Term) -> Option<Term> {
        let deciding = if let Kind::Select(condition, ..) = self.terms.kind(value) { condition } else { value };
        let atoms = self.terms.atoms(deciding);
        let is_flag =
            |&atom: &Term| self.carrier(atom).is_some_and(|carrier| self.is_large || !self.holds_data(carrier));
        (!atoms.is_empty() && atoms.iter().all(is_flag)).then_some(deciding)
    }

    /// Closes a run whose aim depends on `condition` by putting instructions that set flags before it.
    pub fn with_setters(&mut self, run: &Run, aim: Aim, condition: Term, setters: &[Run]) -> Vec<Run> {
        let chosen = if self.is_large {
            let partners = self.partners(condition, setters).into_iter();
            partners
                .filter(|partner| partner.is_plain || matches!(aim, Aim::Jump))
                .map(|partner| &setters[partner.setter])
                .collect_vec()
        } else {
            let open = self.open(run, aim).unwrap_or_default();
            let sets =
                |setter: &&Run| open.iter().any(|carrier| setter.outcome.value(Location::Fixed(carrier)).is_some());
            setters.iter().filter(sets).collect()
        };
        let mut closed = Vec::new();
        for setter in chosen {
            if let Some(pair) = self.run(run.sequence.after(&setter.sequence)) {
                closed.extend(self.close(&pair, aim, RegisterSet::EMPTY));
            }
        }
        closed
    }

    /// The cheapest setter for each comparison that a condition can stand for. Those that change
    /// a register besides are asked only if no other serves.
    fn partners(&mut self, condition: Term, setters: &[Run]) -> Vec<Partner> {
        if !self.partners.contains_key(&condition) && self.deciding(condition).is_some() {
            let zero = self.terms.constant(0, self.terms.width(condition));
            let holds = self.terms.compare(Comparison::NotEqual, condition, zero);
            let mut found = self.comparisons(holds, setters, true);
            if found.is_empty() {
                found = self.comparisons(holds, setters, false);
            }
            self.partners.insert(condition, found);
        }
        self.partners.get(&condition).cloned().unwrap_or_default()
    }

    fn comparisons(&mut self, condition: Term, setters: &[Run], only_flags: bool) -> Vec<Partner> {
        let mut found = Vec::new();
        for (index, setter) in setters.iter().enumerate() {
            let writes = &setter.outcome.writes;
            if only_flags != writes.iter().all(|&(location, _)| self.is_carrier(location)) {
                continue;
            }
            let term = self.terms.substituted(condition, writes);
            if self.terms.atoms(term).iter().all(|&atom| self.carrier(atom).is_none()) {
                let tests = self.recognize(&setter.sequence, term, None);
                let is_plain = tests.iter().any(is_plain_test);
                let key = (tests, &setter.sequence.holes, &setter.sequence.immediates, fields(setter));
                found.extend((!key.0.is_empty()).then_some((key, Partner { setter: index, is_plain })));
            }
        }
        found.into_iter().unique_by(|entry| entry.0.clone()).map(|entry| entry.1).collect()
    }
}

/// Hardware does more for an instruction that writes a register back unchanged than for one that only compares.
fn assigns_operand(run: &Run) -> bool {
    let statements = run.sequence.steps.iter().flat_map(|step| &step.rule.effect).flat_map(|effect| &effect.statements);
    statements.into_iter().any(|statement| matches!(statement, Statement::Assign(Place::Operand(_), _)))
}

/// Two instructions with the same operand types may still differ in which numbers they can encode.
fn fields(run: &Run) -> Vec<&Field> {
    run.sequence
        .steps
        .iter()
        .flat_map(|step| &step.rule.encoding.fields)
        .filter(|_| !run.sequence.immediates.is_empty())
        .collect()
}

fn is_plain_test(test: &Found) -> bool {
    test.children().iter().all(|side| side.children().is_empty()) && !matches!(test.children()[0], Tree::Immediate(_))
}
