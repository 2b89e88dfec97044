//! Chooses which instructions are looked at, and in which forms.
//!
//! A small CPU is looked at in every way. The forms of a large one multiply to tens of thousands
//! of instructions, most of which only repeat others, so there the odd ones are left out.

use std::sync::Arc;

use isacc_bits::Binary;
use isacc_cpu::{Cpu, FormId, Rule, RuleId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::compose::Run;
use super::sequence::Sequence;
use super::term::{Kind, Term};
use super::{Deriver, lists, specialize};
use crate::pattern::{Source, Step};
use crate::registers::Registers;

/// The most flat rules of one instruction that are looked at.
const MOST_FLAT_RULES: usize = 512;

/// A CPU with more flat rules than this is large.
const SMALL: usize = 320;

/// The alternatives of a form that differ in more than their spelling.
#[derive(Default)]
struct Alternatives {
    plain: Vec<RuleId>,
    /// For a condition that has one that always holds, which is then the only plain one: the others.
    guards: Vec<RuleId>,
}

pub struct Survey {
    forms: FxHashMap<FormId, Alternatives>,
    /// Each instruction with each list of plain choices.
    pub plain: Vec<(RuleId, Vec<RuleId>)>,
    most_for_small: usize,
}

fn alternatives(cpu: &Cpu, form: FormId) -> Alternatives {
    let same = |first: &Rule, second: &Rule| {
        let kinds = |rule: &Rule| rule.operands.values().map(|operand| operand.kind).collect_vec();
        first.encoding == second.encoding && first.effect == second.effect && kinds(first) == kinds(second)
    };
    let mut plain: Vec<RuleId> = Vec::new();
    for &id in cpu.forms[form].alternatives.iter().filter(|&&id| !cpu.rules[id].is_variant) {
        if !plain.iter().any(|&known| same(&cpu.rules[known], &cpu.rules[id])) {
            plain.push(id);
        }
    }
    let condition = |id: RuleId| {
        let rule = &cpu.rules[id];
        rule.effect.as_ref()?.value.as_ref().filter(|value| value.width == 1 && rule.operands.is_empty())
    };
    let varies = |&id: &RuleId| condition(id).is_some_and(|value| value.as_constant().is_none());
    let always = plain.iter().copied().find(|&id| condition(id).and_then(|value| value.as_constant()) == Some(1));
    match always.filter(|_| plain.iter().any(varies)) {
        Some(always) => Alternatives { plain: vec![always], guards: plain.into_iter().filter(varies).collect() },
        None => Alternatives { plain, guards: Vec::new() },
    }
}

impl Survey {
    pub fn new(cpu: &Cpu, registers: &Registers) -> Survey {
        // Registers in memory are reached through an accumulator, which is not looked for in a large CPU.
        let is_in_memory = registers.allocatable.iter().any(|register| registers.address(register).is_some());
        let most_for_small = if is_in_memory { 4 * SMALL } else { SMALL };
        let mut survey = Survey {
            forms: cpu.forms.keys().map(|form| (form, alternatives(cpu, form))).collect(),
            plain: Vec::new(),
            most_for_small,
        };
        let instructions =
            cpu.instructions().filter(|&rule| cpu.rules[rule].effect.is_some() && !cpu.rules[rule].is_variant);
        survey.plain = instructions
            .flat_map(|rule| survey.choices(cpu, rule).into_iter().map(move |choices| (rule, choices)))
            .collect();
        survey
    }

    pub fn is_large(&self) -> bool {
        self.plain.len() > self.most_for_small
    }

    fn choices(&self, cpu: &Cpu, rule: RuleId) -> Vec<Vec<RuleId>> {
        cpu.rules[rule].forms().fold(vec![Vec::new()], |starts, (_, form)| {
            let with_own = |&id: &RuleId| self.choices(cpu, id).into_iter().map(move |own| [&[id], &own[..]].concat());
            let ends = self.forms[&form].plain.iter().flat_map(with_own).collect_vec();
            starts
                .iter()
                .cartesian_product(&ends)
                .map(|(start, end)| [&start[..], end].concat())
                .take(MOST_FLAT_RULES)
                .collect()
        })
    }

    /// The same choices under each other condition.
    fn guarded(&self, choices: &[RuleId]) -> Vec<Vec<RuleId>> {
        let guard =
            |choice: &RuleId| self.forms.values().find(|form| !form.guards.is_empty() && form.plain[0] == *choice);
        let Some((position, form)) =
            choices.iter().enumerate().find_map(|(position, choice)| Some((position, guard(choice)?)))
        else {
            return Vec::new();
        };
        form.guards.iter().map(|&guard| [&choices[..position], &[guard], &choices[position + 1..]].concat()).collect()
    }
}

impl Deriver<'_> {
    fn flatten(&mut self, rule: RuleId, choices: &[RuleId]) -> Arc<Rule> {
        let flat = self.cpu.flatten(rule, choices);
        self.origins.insert(Arc::as_ptr(&flat).addr(), [&[rule], choices].concat());
        flat
    }

    /// Every useful specialization of every instruction.
    pub fn surveyed(&mut self, survey: &Survey) -> Vec<Run> {
        let (cpu, most_odd) = (self.cpu, if self.is_large { 2 } else { usize::MAX });
        let flats = survey.plain.iter().map(|(rule, choices)| self.flatten(*rule, choices)).collect_vec();
        let effects = flats.iter().filter(|_| !self.is_large).filter_map(|flat| flat.effect.as_ref());
        let favourites = specialize::Favourites::new(self.registers, effects);
        let mut runs = Vec::new();
        for ((rule, choices), flat) in survey.plain.iter().zip(flats) {
            if lists::takes_list(&flat) {
                self.listing.push(flat);
                continue;
            }
            let sequences = specialize::specializations(cpu, self.registers, &favourites, &flat, most_odd);
            let mut own = sequences.into_iter().filter_map(|sequence| self.run(sequence)).collect_vec();
            own.retain(|run| !self.is_large || self.is_worthwhile(run));
            let guarded = own.iter().filter(|run| !self.is_large || self.is_worth_guarding(run)).collect_vec();
            let guards = if guarded.is_empty() { Vec::new() } else { survey.guarded(choices) };
            let guards: Vec<Arc<Rule>> = guards.iter().map(|choices| self.flatten(*rule, choices)).collect();
            for (run, rule) in guarded.into_iter().cartesian_product(guards) {
                let steps = vec![Step { rule, sources: run.sequence.steps[0].sources.clone() }];
                runs.extend(self.run(Sequence { steps, ..run.sequence.clone() }));
            }
            runs.extend(own);
        }
        runs
    }

    /// Where ordinary loads work at any address, the accesses that may trap are special ones, such as atomics.
    pub fn drop_strict_accesses(&self, runs: &mut Vec<Run>) {
        let is_tolerant = |run: &Run| {
            run.outcome.trap.is_none() && run.outcome.loads.iter().any(|&load| self.terms.width(load) == self.cpu.word)
        };
        if runs.iter().any(is_tolerant) {
            let is_float = |run: &Run| run.sequence.holes.iter().any(|hole| hole.meets(self.registers.floats));
            runs.retain(|run| {
                run.outcome.trap.is_none()
                    || run.outcome.loads.is_empty() && run.outcome.stores.is_empty()
                    || is_float(run)
            });
        }
    }

    /// Where a plain instruction jumps to a register, arithmetic on the program counter is not the way to jump.
    pub fn drop_odd_jumps(&self, runs: &mut Vec<Run>) {
        let is_plain = |run: &Run| {
            run.outcome.writes.is_empty() && run.outcome.jump.is_some_and(|jump| self.operands([jump.target]) == (1, 0))
        };
        if runs.iter().any(|run| is_plain(run) && run.outcome.loads.is_empty() && !self.is_odd(run)) {
            let names_counter = |run: &Run| {
                self.registers
                    .counter()
                    .is_some_and(|counter| run.sequence.steps[0].sources.contains(&Source::Fixed(counter)))
            };
            runs.retain(|run| run.outcome.jump.is_none() || !names_counter(run));
        }
    }

    /// Whether a run repeats a register, or uses one that cannot be allocated.
    pub fn is_odd(&self, run: &Run) -> bool {
        let sources = &run.sequence.steps[0].sources;
        sources.iter().enumerate().any(|(index, source)| match source {
            Source::Fixed(_) => true,
            Source::Operand(_) => sources[..index].contains(source),
            _ => false,
        })
    }

    /// What a run writes to registers that are not carriers.
    fn results<'r>(&self, run: &'r Run) -> impl Iterator<Item = Term> + use<'r, '_> {
        run.outcome.writes.iter().filter(|&&(location, _)| !self.is_carrier(location)).map(|&(_, value)| value)
    }

    /// The registers and immediates on which terms depend.
    fn operands(&self, terms: impl IntoIterator<Item = Term>) -> (usize, usize) {
        let kinds = self
            .terms
            .deep_atoms(terms)
            .into_iter()
            .filter(|&atom| self.carrier(atom).is_none())
            .map(|atom| self.terms.kind(atom));
        kinds.fold((0, 0), |(registers, immediates), kind| match kind {
            Kind::Input(_) | Kind::FloatInput(_) => (registers + 1, immediates),
            Kind::Argument(_) => (registers, immediates + 1),
            _ => (registers, immediates),
        })
    }

    fn is_worthwhile(&self, run: &Run) -> bool {
        let outcome = &run.outcome;
        let stored = outcome.stores.iter().flat_map(|store| [store.address, store.value]);
        let (registers, immediates) =
            self.operands(self.results(run).chain(stored).chain(outcome.loads.iter().copied()));
        let is_indexed = outcome.loads.iter().any(|&load| self.operands([load]).0 > 1);
        let is_plain_load = || {
            let mut results = self.results(run).peekable();
            outcome.stores.is_empty()
                && results.peek().is_some()
                && results.all(|value| self.terms.low_atoms(value, 32).len() == 1)
        };
        let moves_stack = self.writes_stack(run);
        (!is_indexed || is_plain_load())
            && (!self.is_odd(run)
                || moves_stack
                || registers + immediates <= 2 && !is_indexed && outcome.stores.is_empty())
    }

    /// Whether a value that flags decide is plain enough to pair with every comparison.
    pub fn is_worth_pairing(&self, run: &Run, value: Term) -> bool {
        let Kind::Select(_, then, otherwise) = self.terms.kind(value) else { return true };
        let is_register = |arm: Term| matches!(self.terms.kind(arm), Kind::Input(_));
        let sides = [then, otherwise].map(|arm| self.terms.atoms(arm));
        let updates = sides[0].iter().any(|atom| sides[1].contains(atom))
            || sides.iter().any(|side| self.operands(side.clone()) == (0, 1));
        sides.iter().all(|side| side.is_empty())
            || run.outcome.loads.is_empty() && (is_register(then) && is_register(otherwise) || updates)
    }

    /// Whether a run is a direct jump, a move or a simple sum, which are the ones that gain from a condition.
    fn is_worth_guarding(&self, run: &Run) -> bool {
        let outcome = &run.outcome;
        let is_leaf = |term: Term| match self.terms.kind(term) {
            Kind::Resize(_, inner) => matches!(self.terms.kind(inner), Kind::Argument(_)),
            kind => matches!(kind, Kind::Input(_) | Kind::Constant(_)),
        };
        let is_simple = |term: Term| match self.terms.kind(term) {
            Kind::Binary(Binary::Add | Binary::Subtract, left, right) => {
                let updates =
                    run.outcome.writes.iter().any(|&(location, _)| self.terms.kind(left) == Kind::Input(location));
                updates && is_leaf(right) && left != right
            }
            _ => {
                (is_leaf(term) || self.operands([term]) == (0, 1))
                    && !self.is_odd(run)
                    && run.sequence.steps[0].sources.len() <= 2
            }
        };
        outcome.loads.is_empty()
            && outcome.stores.is_empty()
            && match (outcome.jump, &outcome.writes[..]) {
                (Some(jump), []) => self.operands([jump.target]) == (0, 1) && !self.is_odd(run),
                (None, &[(location, value)]) => !self.is_carrier(location) && is_simple(value),
                _ => false,
            }
    }
}
