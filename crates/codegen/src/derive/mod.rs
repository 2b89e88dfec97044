//! Finds out what a CPU's instructions can do, from their effects alone.
//!
//! 1. [`survey`] chooses among each instruction's forms, and [`specialize`] fills in its operands in every useful way.
//! 2. [`execute`] runs a [`sequence`] of such instructions on [`term`]s.
//! 3. [`compose`] makes runs that stand alone. Whatever one reads from a *carrier* (flags, an
//!    accumulator, an address latch) is supplied by instructions put before it, and a result left
//!    in a carrier is moved out after it.
//! 4. [`recognize`] says by testing which operation a run performs.
//! 5. [`collect`] keeps the best run for each, with the constraints on its registers.
//!
//! Composition only proposes. A run becomes a pattern because of what it computes as a whole.

mod chains;
mod collect;
mod complete;
mod compose;
mod conditions;
mod control;
mod describe;
mod execute;
mod floats;
mod halves;
mod lists;
mod neighbours;
mod recognize;
mod sample;
mod sequence;
mod specialize;
mod survey;
mod term;
mod values;

use std::sync::Arc;

use isacc_bits::{Resize, Width};
use isacc_cpu::{Abi, Cpu, Rule, RuleId, Size};
use rustc_hash::FxHashMap;

pub use control::Linkage;
pub use describe::{StepFacts, describe};
pub use lists::{Lists, listing};

use crate::operator::Operator;
use crate::pattern::Pattern;
use crate::registers::{Physical, RegisterSet, Registers};
use collect::Collection;
use compose::Run;
use execute::{Executor, Outcome};
use recognize::{Found, Recognizer};
use sequence::Sequence;
use survey::Survey;
use term::{Location, Term, Terms};

pub struct Derived {
    pub patterns: Vec<Pattern>,
    /// `None` when nothing was found that returns from a call.
    pub linkage: Option<Linkage>,
    /// Where the first call after reset stores its return address, if that is in data memory but not on the ABI's stack.
    pub first_return_slot: Option<u64>,
    pub lists: Option<Lists>,
    /// Loads and stores work at any address.
    pub tolerates_misalignment: bool,
    pub repeats_moves: bool,
    pub code_alignment: u64,
    /// How operations on half a word extend their results, if there are any.
    pub half: Option<Resize>,
}

/// The greatest power of two that divides the length of every instruction word.
fn code_alignment(cpu: &Cpu) -> u64 {
    let flat =
        cpu.instructions().flat_map(|rule| cpu.choices(rule).take(4).map(move |choices| cpu.flatten(rule, &choices)));
    1 << flat.fold(8, |all, rule| all | cpu.length(&rule)).trailing_zeros()
}

fn loads_through_any_register(pattern: &Pattern) -> bool {
    matches!(pattern.tree.operator(), Some(Operator::Load(_)))
        && pattern.operands.iter().any(|operand| operand.read && operand.allowed.len() > 1)
}

/// The instruction and choices that each flat rule came from, by the rule's address.
pub type Origins = FxHashMap<usize, Vec<RuleId>>;

/// The origins come only with a large CPU, for which the result is worth saving.
pub fn derive(cpu: &Cpu, abi: &Abi, registers: &Registers) -> (Derived, Option<Origins>) {
    let survey = Survey::new(cpu, registers);
    let mut deriver = Deriver::new(cpu, abi, registers, survey.is_large());
    let runs = deriver.single_runs(&survey);
    deriver.find_transfers(&runs);
    let setters = deriver.setters(&runs);
    for run in &runs {
        if run.outcome.jump.is_some() {
            deriver.jumps(run, &setters);
        } else if !run.outcome.stores.is_empty() {
            deriver.stores(run);
        } else {
            deriver.values(run, &setters);
        }
    }
    deriver.chains(&runs);
    let linkage = deriver.linkage(&runs);
    let has_accumulator = registers.carriers.iter().any(|carrier| deriver.holds_data(carrier));
    let listing = std::mem::take(&mut deriver.listing);
    let lists = deriver.lists(&listing);
    let Deriver { first_return_slot, origins, collection, tolerates_misalignment, code_alignment, half, .. } = deriver;
    let patterns = collection.finish();
    let repeats_moves = has_accumulator || !patterns.iter().any(loads_through_any_register);
    let derived = Derived {
        patterns,
        linkage,
        first_return_slot,
        lists,
        tolerates_misalignment,
        repeats_moves,
        code_alignment,
        half,
    };
    (derived, survey.is_large().then_some(origins))
}

/// A question that was put to the recognizer: a term, its width or 0 for a condition, and its immediates.
type Question = (Term, Width, Vec<Option<Size>>);

struct Deriver<'a> {
    cpu: &'a Cpu,
    abi: &'a Abi,
    registers: &'a Registers,
    terms: Terms,
    /// Ways to give each carrier a register's value or a constant.
    imports: FxHashMap<Physical, Vec<(Found, Sequence)>>,
    /// Ways to move each carrier's value to a register.
    exports: FxHashMap<Physical, Vec<(Location, Sequence)>>,
    answers: FxHashMap<Question, Vec<Found>>,
    /// The setters that suit each condition.
    partners: FxHashMap<Term, Vec<conditions::Partner>>,
    /// The instructions that take a list of registers.
    listing: Vec<Arc<Rule>>,
    first_return_slot: Option<u64>,
    origins: Origins,
    collection: Collection,
    is_large: bool,
    half: Option<Resize>,
    code_alignment: u64,
    tolerates_misalignment: bool,
}

impl<'a> Deriver<'a> {
    fn new(cpu: &'a Cpu, abi: &'a Abi, registers: &'a Registers, is_large: bool) -> Deriver<'a> {
        Deriver {
            cpu,
            abi,
            registers,
            terms: Terms::default(),
            imports: FxHashMap::default(),
            exports: FxHashMap::default(),
            answers: FxHashMap::default(),
            partners: FxHashMap::default(),
            listing: Vec::new(),
            first_return_slot: None,
            origins: Origins::default(),
            collection: Collection::default(),
            is_large,
            half: None,
            code_alignment: code_alignment(cpu),
            tolerates_misalignment: !cpu.data_memory().aligned,
        }
    }

    fn run(&mut self, sequence: Sequence) -> Option<Run> {
        let outcome = Executor::run(self.cpu, self.registers, &mut self.terms, &sequence, None)?;
        Some(Run { sequence, outcome })
    }

    fn recognizer<'b>(&'b self, sequence: &'b Sequence) -> Recognizer<'b> {
        Recognizer {
            cpu: self.cpu,
            terms: &self.terms,
            immediates: &sequence.immediates,
            word: self.cpu.word,
            half: self.half,
            is_boxed: self.abi.floats.as_ref().is_some_and(|floats| floats.is_boxed),
        }
    }

    /// Recognizes a value in its low `width` bits, or a condition when that is `None`.
    fn recognize(&mut self, sequence: &Sequence, term: Term, width: Option<Width>) -> Vec<Found> {
        let question = (term, width.unwrap_or(0), sequence.immediates.to_vec());
        if !self.answers.contains_key(&question) {
            let recognizer = self.recognizer(sequence);
            let found = width.map_or_else(|| recognizer.tests(term), |width| recognizer.values(term, width));
            self.answers.insert(question.clone(), found);
        }
        self.answers[&question].clone()
    }

    /// Every specialization of every instruction, with the prefixes, skips and delay slots that belong to it.
    fn single_runs(&mut self, survey: &Survey) -> Vec<Run> {
        let mut runs = self.surveyed(survey);
        if self.is_large {
            self.drop_strict_accesses(&mut runs);
            self.drop_odd_jumps(&mut runs);
        }
        self.spare_return_stack(&mut runs);
        self.half = halves::usual_extension(&self.terms, &runs, self.cpu.word);
        let completed = [self.prepared(&runs), self.widened(&runs), self.cleared(&runs), self.judged(&runs)].concat();
        let loader = self.filled_in(&runs);
        runs.extend(completed.into_iter().chain(loader));
        let paired = [self.prefixed(&runs), self.latched(&runs)].concat();
        runs.extend(paired);
        let runs = self.with_delay_slots(runs);
        let skipped = self.skipped_jumps(&runs);
        runs.into_iter().filter(|run| run.outcome.skip.is_none()).chain(skipped).collect()
    }

    /// Whether a run does nothing beyond computing `wanted` and writing registers that it may.
    fn is_harmless(&self, outcome: &Outcome, wanted: &[Term], permitted: RegisterSet) -> bool {
        let writable = self.registers.usable() | self.registers.carriers | permitted;
        let needed = |load: &Term| self.terms.deep_atoms(wanted.iter().copied()).contains(load);
        outcome.stores.is_empty()
            && outcome.skip.is_none()
            && !outcome.fragile
            && outcome.loads.iter().all(needed)
            && outcome.writes.iter().all(|&(location, _)| match location {
                Location::Hole(_) => true,
                Location::Fixed(register) => writable.contains(register),
            })
    }
}
