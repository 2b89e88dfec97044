//! The patterns that compute, load and store values.

use isacc_bits::Resize;
use itertools::Itertools;

use super::Deriver;
use super::compose::{Aim, Run};
use super::execute::Outcome;
use super::term::{Kind, Location, Term};
use crate::operator::{Cell, Operator};
use crate::pattern::Tree;
use crate::registers::RegisterSet;

impl Deriver<'_> {
    /// Adds the patterns for each result of a run.
    pub fn values(&mut self, run: &Run, setters: &[Run]) {
        for &(location, value) in &run.outcome.writes {
            if run.sequence.allowed(location).meets(self.registers.floats) {
                self.float_value(run, location, value);
                continue;
            }
            if self.terms.width(value) != self.cpu.word {
                continue;
            }
            let aim = Aim::Write(location);
            let mut closed = self.close(run, aim, RegisterSet::EMPTY);
            if let Some(condition) = self
                .deciding(value)
                .filter(|_| !self.is_large || !self.is_carrier(location) && self.is_worth_pairing(run, value))
            {
                closed.extend(self.with_setters(run, aim, condition, setters));
            }
            for closed in closed {
                for (exported, result) in self.exported(closed, location) {
                    self.value(&exported, result);
                }
            }
        }
    }

    fn float_value(&mut self, run: &Run, result: Location, value: Term) {
        let is_closed = self.open(run, Aim::Write(result)).is_some_and(RegisterSet::is_empty);
        if is_closed && self.is_harmless(&run.outcome, &[value], RegisterSet::EMPTY) {
            for tree in self.recognizer(&run.sequence).float_values(value, true) {
                self.add(run, tree, &[result], None);
            }
        }
    }

    fn value(&mut self, run: &Run, result: Location) {
        let Some(mut value) = run.outcome.value(result) else { return };
        self.pop(run, result, value);
        if !self.is_harmless(&run.outcome, &[value], self.as_result(result)) {
            return;
        }
        if let Some(trap) = run.outcome.trap.filter(|_| run.outcome.loads.is_empty()) {
            let unknown = self.terms.make(Kind::Unknown, self.cpu.word);
            value = self.terms.select(trap, unknown, value);
        }
        for tree in self.recognize(&run.sequence, value, Some(self.cpu.word)) {
            if let Tree::Node(Operator::SignExtend, sides) = &tree
                && let [Tree::Node(Operator::Load(cell), address), Tree::Constant(bits)] = &sides[..]
                && u64::from(cell.width) == *bits
            {
                self.add(
                    run,
                    Tree::Node(Operator::Load(Cell { signed: true, ..*cell }), address.clone()),
                    &[result],
                    None,
                );
            }
            self.add(run, tree, &[result], None);
        }
        for &load in &run.outcome.loads {
            if let Kind::Load(memory, address) = self.terms.kind(load) {
                self.note_alignment(run, Cell::plain(memory, self.terms.width(load)), address);
            }
        }
    }

    pub fn stores(&mut self, run: &Run) {
        for run in self.close(run, Aim::Store, RegisterSet::EMPTY) {
            let [store] = run.outcome.stores[..] else { continue };
            let (recognizer, width) = (self.recognizer(&run.sequence), self.terms.width(store.value));
            let float = recognizer.unchanged_float(store.value, width.min(64)).filter(|_| [32, 64].contains(&width));
            let float = float.and_then(|atom| {
                if let Kind::FloatInput(location) = self.terms.kind(atom) { Some(location) } else { None }
            });
            let cell = Cell { float: float.is_some(), ..Cell::plain(store.memory, width) };
            if cell.width > self.cpu.word && !cell.float {
                continue;
            }
            self.push(&run, store);
            let quiet = Outcome { stores: Default::default(), ..run.outcome.clone() };
            if !self.is_harmless(&quiet, &[store.address, store.value], RegisterSet::EMPTY) {
                continue;
            }
            let recognizer = self.recognizer(&run.sequence);
            let addresses = recognizer.addresses(store.address, recognizer.access_alignment(cell));
            let whole = match self.terms.kind(store.value) {
                Kind::Resize(Resize::Truncate, inner) if self.terms.width(inner) == self.cpu.word => inner,
                _ => store.value,
            };
            let values = float.map_or_else(
                || self.recognize(&run.sequence, whole, Some(cell.width)),
                |float| vec![Tree::Register(float)],
            );
            for (address, value) in addresses.into_iter().cartesian_product(values) {
                self.add(&run, Tree::Node(Operator::Store(cell), vec![address, value]), &[], None);
            }
            self.note_alignment(&run, cell, store.address);
        }
    }

    /// Notices an access that traps on, or rounds down, an address that is not aligned.
    fn note_alignment(&mut self, run: &Run, cell: Cell, address: Term) {
        let recognizer = self.recognizer(&run.sequence);
        let alignment = recognizer.access_alignment(cell);
        if self.tolerates_misalignment && alignment > 1 && !cell.float && cell.memory == self.cpu.data {
            let rounds =
                recognizer.addresses(address, 1).is_empty() && !recognizer.addresses(address, alignment).is_empty();
            self.tolerates_misalignment = !rounds && run.outcome.trap.is_none();
        }
    }
}
