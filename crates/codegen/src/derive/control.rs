//! Jumps, branches, calls and returns, and the pushes and pops that go with them.

use isacc_bits::{Binary, mask, signed};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Deriver;
use super::compose::{Aim, Run};
use super::execute::{Outcome, Store};
use super::recognize::Found;
use super::sample::Trial;
use super::term::{Kind, Location, Term};
use crate::operator::Operator;
use crate::pattern::Tree;
use crate::registers::{Physical, RegisterSet};

/// Where a call leaves its return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    Register(Physical),
    /// On the ABI's stack, where it takes this many units.
    Stack(u64),
    /// On a stack that only calls and returns use.
    /// It holds this many.
    Hidden(u64),
}

fn share_operand(first: &Found, second: &Found) -> bool {
    first.parts().into_iter().cartesian_product(second.parts()).any(|pair| match pair {
        (Tree::Register(one), Tree::Register(other)) => one == other,
        (Tree::Immediate(one), Tree::Immediate(other)) => one.index == other.index,
        _ => false,
    })
}

impl Deriver<'_> {
    /// The readings of a jump's target: a label, or an address in registers.
    fn targets(&self, run: &Run) -> Vec<Found> {
        let Some(jump) = run.outcome.jump else { return Vec::new() };
        let found = self.recognizer(&run.sequence).addresses(jump.target, self.code_alignment);
        let is_register = |tree: &Found| matches!(tree, Tree::Register(_));
        let is_plain = |tree: &Found| match tree {
            Tree::Node(Operator::Pair, words) => words.iter().all(is_register),
            other => is_register(other) || matches!(other, Tree::Immediate(_)),
        };
        found.into_iter().filter(is_plain).collect()
    }

    /// Adds the jumps and branches that a run makes.
    pub fn jumps(&mut self, run: &Run, setters: &[Run]) {
        let mut closed = self.close(run, Aim::Jump, RegisterSet::EMPTY);
        if let Some(jump) = run.outcome.jump.filter(|_| !self.always_jumps(run)) {
            closed.extend(self.with_setters(run, Aim::Jump, jump.condition, setters));
        }
        for run in closed {
            let Some(jump) = run.outcome.jump.filter(|_| self.is_harmless(&run.outcome, &[], RegisterSet::EMPTY))
            else {
                continue;
            };
            let trees = if !self.always_jumps(&run) {
                self.recognize(&run.sequence, jump.condition, None)
            } else {
                vec![Tree::Node(Operator::Jump, Vec::new())]
            };
            let targets = if trees.is_empty() { Vec::new() } else { self.targets(&run) };
            // Where a branch goes is chosen after what it tests, so one operand cannot be both.
            for (tree, target) in
                trees.into_iter().cartesian_product(targets).filter(|(tree, target)| !share_operand(tree, target))
            {
                self.add(&run, tree, &[], Some(target));
            }
        }
    }

    /// Drops what would disturb a stack that calls keep beside the ABI's.
    pub fn spare_return_stack(&self, runs: &mut Vec<Run>) {
        let calls = runs.iter().filter(|run| run.outcome.jump.is_some() && !run.outcome.stores.is_empty());
        let depth = calls
            .fold(RegisterSet::EMPTY, |all, call| all | self.addressing(call) & self.written_carriers(&call.outcome));
        runs.retain(|run| run.outcome.jump.is_some() || !self.written_carriers(&run.outcome).meets(depth));
    }

    /// A push and a return, which together jump to what was pushed.
    fn jumps_by_returning(&mut self, runs: &[Run], finish: &Run) {
        for push in runs.iter().filter(|run| run.outcome.jump.is_none() && self.writes_stack(run)).collect_vec() {
            let Some(both) = self.run(push.sequence.before(&finish.sequence)) else { continue };
            if push.outcome.stores.len() == 1 && self.restores_stack(&both) {
                for target in self.targets(&both) {
                    self.add(&both, Tree::Node(Operator::Jump, Vec::new()), &[], Some(target));
                }
            }
        }
    }

    /// Whether a run leaves the stack as deep as it was, and does nothing else but use what lies beyond it.
    fn restores_stack(&mut self, run: &Run) -> bool {
        let quiet = Outcome { stores: Default::default(), loads: Default::default(), ..run.outcome.clone() };
        self.is_harmless(&quiet, &[], self.registers.stack_set()) && self.stack_change(&run.outcome) == Some(0)
    }

    /// Finds the calls, and how they return.
    pub fn linkage(&mut self, runs: &[Run]) -> Option<Linkage> {
        let jumps = runs.iter().filter(|run| self.always_jumps(run)).collect_vec();
        let closed = jumps.iter().flat_map(|run| self.close(run, Aim::Jump, RegisterSet::EMPTY)).collect_vec();
        let link = self.registers.link;
        if link.is_some_and(|link| closed.iter().filter(|run| self.linking_call(run, link)).count() > 0) {
            return link.map(Linkage::Register);
        }
        let mut found = None;
        let is_indirect = |run: &Run| {
            run.outcome.stores.is_empty()
                && self.targets(run).iter().any(|target| !matches!(target, Tree::Immediate(_)))
        };
        let can_jump = closed.iter().any(is_indirect);
        let returns =
            jumps.iter().filter(|run| !run.outcome.loads.is_empty() && run.outcome.stores.is_empty()).collect_vec();
        for (call, &&finish) in closed.iter().filter(|run| !run.outcome.stores.is_empty()).cartesian_product(&returns) {
            let Some(linkage) =
                self.stacking_call(call, finish).filter(|&linkage| *found.get_or_insert(linkage) == linkage)
            else {
                continue;
            };
            found = Some(linkage);
            if !can_jump && matches!(linkage, Linkage::Stack(_)) {
                self.jumps_by_returning(runs, finish);
            }
            if call.outcome.stores[0].memory == self.cpu.data && matches!(linkage, Linkage::Hidden(_)) {
                self.first_return_slot = self.at_reset(call.outcome.stores[0].address);
            }
            for target in self.targets(call) {
                self.add(call, Tree::Node(Operator::Call, Vec::new()), &[], Some(target));
            }
            self.add(finish, Tree::Node(Operator::Return, Vec::new()), &[], None);
        }
        found.or(link.map(Linkage::Register))
    }

    fn at_reset(&self, term: Term) -> Option<u64> {
        let reset = |atom| self.carrier(atom).map_or(0, |carrier| self.cpu.registers[self.registers.id(carrier)].reset);
        Some((self.terms.evaluate(term, &reset)? % self.cpu.data_memory().size) as u64)
    }

    /// Adds a run as a call if it leaves the address after itself in the link register.
    fn linking_call(&mut self, run: &Run, link: Physical) -> bool {
        let length = run.sequence.length(self.cpu);
        let mut writes = run.outcome.writes.iter();
        let found = writes.find(|&&(location, value)| {
            run.sequence.allowed(location).contains(link) && self.is_past_start(run, value, length)
        });
        let Some(&(location, _)) = found.filter(|_| self.is_harmless(&run.outcome, &[], link.into())) else {
            return false;
        };
        let mut call = run.clone();
        if let Location::Hole(hole) = location {
            call.sequence.holes[usize::from(hole)] = link.into();
        }
        let targets = self.targets(&call);
        for target in &targets {
            self.add(&call, Tree::Node(Operator::Call, Vec::new()), &[], Some(target.clone()));
        }
        !targets.is_empty()
    }

    /// Whether a term is always the run's start address plus `distance`.
    fn is_past_start(&self, run: &Run, term: Term, distance: u64) -> bool {
        let atoms = self.terms.atoms(term);
        let Some(start) = atoms.iter().position(|&atom| self.terms.kind(atom) == Kind::Start) else { return false };
        let trial = Trial::new(&self.terms, term, atoms, &run.sequence.immediates, self.cpu.word);
        let size = self.cpu.code_memory().size;
        let expected = |sample: &[u128]| {
            Some(sample[start] + u128::from(distance))
                .filter(|&end| end < size || size < 1 << self.cpu.code_memory().address)
        };
        trial.confirms(self.cpu.code_memory().address, expected)
    }

    /// How a call that stores its return address keeps it, if `finish` undoes that call.
    fn stacking_call(&mut self, call: &Run, finish: &Run) -> Option<Linkage> {
        let both = self.run(call.sequence.before(&finish.sequence))?;
        let returns = self.is_past_start(&both, both.outcome.jump?.target, call.sequence.length(self.cpu));
        if !returns
            || !finish.sequence.immediates.is_empty()
            || !finish.sequence.holes.is_empty()
            || !self.restores_stack(&both)
        {
            return None;
        }
        Some(match self.stack_change(&call.outcome)? {
            0 => {
                let memory = &self.cpu.memories[call.outcome.stores[0].memory];
                let bits: u32 = call.outcome.stores.iter().map(|store| self.terms.width(store.value)).sum();
                let counted: u32 = self.addressing(call).iter().map(|carrier| self.registers.width(carrier)).sum();
                let size = memory.size.min(1 << counted.min(64));
                Linkage::Hidden((size / u128::from(bits / memory.unit)).min(u64::MAX.into()) as u64)
            }
            change if (change > 0) == self.abi.stack.grows_up => Linkage::Stack(change.unsigned_abs() as u64),
            _ => return None,
        })
    }

    /// The constant by which a term exceeds the stack pointer, whose words the term has one of each.
    pub fn above_stack(&self, words: &[Term]) -> Option<i128> {
        let width: u32 = words.iter().map(|&word| self.terms.width(word)).sum();
        let at = |pointer: u128| {
            let atom = |atom: Term| {
                let place = self
                    .registers
                    .stack
                    .iter()
                    .position(|&word| self.terms.kind(atom) == Kind::Input(Location::Fixed(word)));
                place.map_or(pointer.rotate_left(3), |place| pointer >> (place as u32 * self.cpu.word))
            };
            let value = words.iter().rev().try_fold(0u128, |high, &word| {
                Some(high << self.terms.width(word) | self.terms.evaluate(word, &atom)?)
            });
            Some(signed(value?.wrapping_sub(pointer), width))
        };
        let stack_width: u32 = self.registers.stack.iter().map(|&word| self.registers.width(word)).sum();
        [0x5a5a_5a5a_5a5a_5a40, 0x3131_3131_3131_3130]
            .map(|pointer| at(pointer & mask(stack_width)))
            .into_iter()
            .all_equal_value()
            .ok()?
    }

    pub fn stack_change(&mut self, outcome: &Outcome) -> Option<i128> {
        let words = self.registers.stack.iter().map(|&word| {
            let (location, width) = (Location::Fixed(word), self.registers.width(word));
            outcome.value(location).unwrap_or_else(|| self.terms.make(Kind::Input(location), width))
        });
        let words = words.collect_vec();
        self.above_stack(&words)
    }

    /// Whether a run moves the stack by a word and its access is to the word that this adds or drops.
    fn moves_one_word(&mut self, run: &Run, address: Term, pushes: bool) -> bool {
        let size = i128::from(self.cpu.word / self.cpu.data_memory().unit);
        let change = if pushes == self.abi.stack.grows_up { size } else { -size };
        let boundary = self.terms.with(Binary::Subtract, address, self.abi.stack.bias.into());
        self.stack_change(&run.outcome) == Some(change) && self.above_stack(&[boundary]) == Some(change.min(0))
    }

    pub fn writes_stack(&self, run: &Run) -> bool {
        self.registers.stack.iter().any(|&word| run.outcome.value(Location::Fixed(word)).is_some())
    }

    pub fn push(&mut self, run: &Run, store: Store) {
        let quiet = Outcome { stores: Default::default(), ..run.outcome.clone() };
        if let Kind::Input(value) = self.terms.kind(store.value)
            && self.writes_stack(run)
            && (store.memory, self.terms.width(store.value)) == (self.cpu.data, self.cpu.word)
            && self.is_harmless(&quiet, &[], self.registers.stack_set())
            && self.moves_one_word(run, store.address, true)
        {
            self.add(run, Tree::Node(Operator::Push, vec![Tree::Register(value)]), &[], None);
        }
    }

    pub fn pop(&mut self, run: &Run, result: Location, value: Term) {
        if let Kind::Load(memory, address) = self.terms.kind(value)
            && self.writes_stack(run)
            && memory == self.cpu.data
            && self.is_harmless(&run.outcome, &[value], self.registers.visible())
            && self.moves_one_word(run, address, false)
        {
            self.add(run, Tree::Node(Operator::Pop, Vec::new()), &[result], None);
        }
    }
}
