//! Builds runs that stand alone from instructions that depend on carriers.

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::Deriver;
use super::execute::Outcome;
use super::recognize::Found;
use super::sequence::Sequence;
use super::term::{Kind, Location, Term};
use crate::operator::Operator;
use crate::pattern::Tree;
use crate::registers::{Physical, RegisterSet};

#[derive(Clone, Debug)]
pub struct Run {
    pub sequence: Sequence,
    pub outcome: Outcome,
}

impl Run {
    /// It only writes registers.
    pub fn is_computation(&self) -> bool {
        self.outcome.jump.is_none() && self.outcome.loads.is_empty() && self.outcome.stores.is_empty()
    }
}

/// The part of a run's outcome that is wanted.
#[derive(Clone, Copy)]
pub enum Aim {
    Write(Location),
    Store,
    Jump,
}

impl Aim {
    fn terms(self, outcome: &Outcome) -> Option<SmallVec<[Term; 2]>> {
        match self {
            Aim::Write(location) => outcome.value(location).map(|value| smallvec![value]),
            Aim::Store => outcome.stores.last().map(|store| smallvec![store.address, store.value]),
            Aim::Jump => outcome.jump.map(|jump| smallvec![jump.condition, jump.target]),
        }
    }
}

/// The most carriers that are filled for one instruction.
const MOST_IMPORTS: usize = 4;

/// The most carriers through which a value passes on its way from or to a register.
const LONGEST_TRANSFER: usize = 3;

/// How many ways of doing the same transfer are kept: a slower one may disturb less.
const WAYS: usize = 2;

impl Deriver<'_> {
    pub fn carrier(&self, atom: Term) -> Option<Physical> {
        match self.terms.kind(atom) {
            Kind::Input(Location::Fixed(register)) if self.registers.carriers.contains(register) => Some(register),
            _ => None,
        }
    }

    pub fn is_carrier(&self, location: Location) -> bool {
        matches!(location, Location::Fixed(register) if self.registers.carriers.contains(register))
    }

    /// The register, such as the stack pointer, that a run may write only because its result goes there.
    pub fn as_result(&self, result: Location) -> RegisterSet {
        match result {
            Location::Fixed(register) => self.registers.visible() & register.into(),
            Location::Hole(_) => RegisterSet::EMPTY,
        }
    }

    pub fn always_jumps(&self, run: &Run) -> bool {
        run.outcome.jump.is_some_and(|jump| self.terms.as_constant(jump.condition).is_some())
    }

    /// Whether a carrier can be given a register's value, as an accumulator can and a flag cannot.
    pub fn holds_data(&self, carrier: Physical) -> bool {
        self.imports.get(&carrier).into_iter().flatten().any(|(what, _)| !matches!(what, Tree::Constant(_)))
    }

    /// The carriers whose earlier value the aim depends on.
    pub fn open(&self, run: &Run, aim: Aim) -> Option<RegisterSet> {
        Some(
            self.terms.deep_atoms(aim.terms(&run.outcome)?).into_iter().filter_map(|atom| self.carrier(atom)).collect(),
        )
    }

    /// The carriers that the addresses of a run's loads and stores depend on.
    pub fn addressing(&self, run: &Run) -> RegisterSet {
        let loaded =
            run.outcome.loads.iter().filter_map(|&load| {
                if let Kind::Load(_, address) = self.terms.kind(load) { Some(address) } else { None }
            });
        let addresses = loaded.chain(run.outcome.stores.iter().map(|store| store.address));
        self.terms.deep_atoms(addresses).into_iter().filter_map(|atom| self.carrier(atom)).collect()
    }

    /// Every way to put imports before a run so that its aim depends on no carrier but those left `open`.
    pub fn close(&mut self, run: &Run, aim: Aim, open: RegisterSet) -> Vec<Run> {
        let mut closed = Vec::new();
        let mut pending = vec![(run.clone(), MOST_IMPORTS)];
        while let Some((run, budget)) = pending.pop() {
            let Some(needed) = self.open(&run, aim).map(|needed| needed - open) else { continue };
            if needed.is_empty() {
                closed.push(run);
            } else if needed.len() <= budget && needed.iter().all(|carrier| self.imports.contains_key(&carrier)) {
                let imports = needed.iter().flat_map(|carrier| &self.imports[&carrier]);
                let sequences = imports.map(|(_, import)| run.sequence.after(import)).collect_vec();
                pending.extend(sequences.into_iter().filter_map(|sequence| Some((self.run(sequence)?, budget - 1))));
            }
        }
        closed
    }

    pub fn effort(&self, sequence: &Sequence) -> (u32, u64) {
        (sequence.cycles(), sequence.length(self.cpu))
    }

    /// A run with its result in a register: as it is, or followed by each export of the carrier that it wrote.
    pub fn exported(&mut self, run: Run, result: Location) -> Vec<(Run, Location)> {
        let Location::Fixed(carrier) = result else { return vec![(run, result)] };
        if !self.registers.carriers.contains(carrier) {
            return vec![(run, result)];
        }
        let exports = self.exports.get(&carrier).cloned().unwrap_or_default();
        let follow = |(to, export): (Location, Sequence)| {
            Some((self.run(run.sequence.before(&export))?, run.sequence.shifted(to)))
        };
        exports.into_iter().filter_map(follow).collect()
    }

    /// Finds the imports and exports of every carrier. Each round may use those of the one before.
    pub fn find_transfers(&mut self, runs: &[Run]) {
        // A large CPU has registers enough, and what it keeps beside them is for control, not for data.
        let quiet = runs.iter().filter(|run| run.outcome.jump.is_none() && !self.is_large).collect_vec();
        for _ in 0..LONGEST_TRANSFER {
            let count = |deriver: &Self| {
                deriver.imports.values().map(Vec::len).sum::<usize>()
                    + deriver.exports.values().map(Vec::len).sum::<usize>()
            };
            let before = count(self);
            for carrier in self.registers.carriers.iter() {
                self.find_imports(&quiet, carrier);
            }
            for run in &quiet {
                self.find_exports(run);
            }
            if count(self) == before {
                break;
            }
        }
    }

    fn find_imports(&mut self, runs: &[&Run], carrier: Physical) {
        let location = Location::Fixed(carrier);
        let width = self.registers.width(carrier);
        let is_useful = |run: &&&Run| {
            let value = run.outcome.value(location);
            run.outcome.loads.is_empty()
                && value.is_some_and(|value| width > 1 || self.terms.as_constant(value).is_some())
        };
        let mut writers = runs.iter().filter(is_useful).map(|&run| run.clone()).collect_vec();
        if width > self.cpu.word {
            let halves =
                writers.iter().flat_map(|run| self.close(run, Aim::Write(location), carrier.into())).collect_vec();
            let pairs = halves.iter().cartesian_product(&halves).take(1024);
            writers.extend(pairs.filter_map(|(first, second)| self.run(first.sequence.before(&second.sequence))));
        }
        let mut found = self.imports.get(&carrier).cloned().unwrap_or_default();
        for writer in &writers {
            for run in self.close(writer, Aim::Write(location), RegisterSet::EMPTY) {
                found.extend(self.imported(&run, location).map(|what| (what, run.sequence)));
            }
        }
        let class = |(what, sequence): &(Found, Sequence)| {
            let kind = what.parts().into_iter().map(|part| match part {
                Tree::Register(location) => (0, Some(sequence.allowed(*location)), None, 0),
                Tree::Immediate(immediate) => {
                    (1, None, sequence.immediates[immediate.index as usize], immediate.scale as u64)
                }
                Tree::Constant(value) => (2, None, None, *value),
                Tree::Node(..) => (3, None, None, 0),
            });
            kind.collect_vec()
        };
        found.sort_by_key(|(_, sequence)| (self.effort(sequence), sequence.holes.len()));
        let ways = if width > 1 && self.registers.carriers.len() > 1 { WAYS } else { 1 };
        let mut kept: Vec<(Found, Sequence, RegisterSet)> = Vec::new();
        for import in found {
            let disturbed =
                self.run(import.1.clone()).map_or(RegisterSet::EMPTY, |run| self.written_carriers(&run.outcome));
            let rivals =
                kept.iter().filter(|kept| class(&(kept.0.clone(), kept.1.clone())) == class(&import)).collect_vec();
            if rivals.len() < ways && rivals.iter().all(|rival| !(rival.2 - disturbed).is_empty()) {
                kept.push((import.0, import.1, disturbed));
            }
        }
        // A constant adds nothing where an immediate of any value can be imported as cheaply, except that an
        // index of zero leaves the plain address.
        let is_index = runs.iter().any(|run| self.addressing(run).contains(carrier));
        let cheapest =
            kept.iter().filter(|kept| matches!(kept.0, Tree::Immediate(_))).map(|kept| self.effort(&kept.1)).min();
        kept.retain(|kept| {
            !matches!(kept.0, Tree::Constant(_))
                || is_index
                || cheapest.is_none_or(|cheapest| self.effort(&kept.1) < cheapest)
        });
        if !kept.is_empty() {
            self.imports.insert(carrier, kept.into_iter().map(|(what, sequence, _)| (what, sequence)).collect());
        }
    }

    /// What a closed run puts in a carrier, if that is a plain register, immediate or small constant.
    fn imported(&mut self, run: &Run, carrier: Location) -> Option<Found> {
        let value = run.outcome.value(carrier)?;
        let only_carriers = run.outcome.writes.iter().all(|&(location, _)| self.is_carrier(location));
        let width = self.terms.width(value);
        let atoms = self.terms.atoms(value).len() as u32;
        if !only_carriers
            || atoms > width.div_ceil(self.cpu.word)
            || !self.is_harmless(&run.outcome, &[], RegisterSet::EMPTY)
        {
            return None;
        }
        let found = if width > self.cpu.word {
            self.recognizer(&run.sequence).addresses(value, 1)
        } else {
            self.recognize(&run.sequence, value, Some(width))
        };
        found.into_iter().find(|tree| match tree {
            Tree::Constant(value) => *value <= u64::from(width == 1),
            Tree::Immediate(immediate) => immediate.scale == 1 && immediate.offset == 0,
            Tree::Register(_) => true,
            Tree::Node(operator, _) => *operator == Operator::Pair,
        })
    }

    fn find_exports(&mut self, run: &Run) {
        for &(location, value) in &run.outcome.writes {
            let Some(carrier) = self.carrier(value).filter(|_| self.terms.width(value) == self.cpu.word) else {
                continue;
            };
            for (run, to) in self.exported(run.clone(), location) {
                let permitted = self.as_result(to);
                if !self.is_harmless(&run.outcome, &[], permitted) || run.outcome.value(to) != Some(value) {
                    continue;
                }
                let effort = self.effort(&run.sequence);
                let mut known = self.exports.remove(&carrier).unwrap_or_default();
                let is_rival =
                    |(other, sequence): &(Location, Sequence)| sequence.allowed(*other) == run.sequence.allowed(to);
                known.retain(|export| !is_rival(export) || self.effort(&export.1) <= effort);
                if !known.iter().any(is_rival) {
                    known.push((to, run.sequence));
                }
                self.exports.insert(carrier, known);
            }
        }
    }

    pub fn written_carriers(&self, outcome: &Outcome) -> RegisterSet {
        let is_written = |&carrier: &Physical| outcome.value(Location::Fixed(carrier)).is_some();
        self.registers.carriers.iter().filter(is_written).collect()
    }
}
