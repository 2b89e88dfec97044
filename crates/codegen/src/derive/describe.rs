//! What single instructions do to the registers that were chosen for them.

use isacc_cpu::Cpu;

use super::execute::Executor;
use super::sequence::Sequence;
use super::term::{Kind, Location, Terms};
use crate::pattern::Step;
use crate::registers::{Physical, RegisterSet, Registers};

/// What one instruction of a pattern does, once its registers are known.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepFacts {
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    /// It gives the first register the value of the second.
    pub moves: Option<(Physical, Physical)>,
    /// It does nothing but write registers.
    pub pure: bool,
    /// It may jump, skip or trap.
    pub controls: bool,
    pub skips: bool,
}

/// Describes an instruction whose registers are all [`Source::Fixed`](crate::pattern::Source::Fixed).
pub fn describe(cpu: &Cpu, registers: &Registers, step: Step) -> Option<StepFacts> {
    let sequence = Sequence { steps: vec![step], ..Sequence::default() };
    let mut terms = Terms::default();
    let outcome = Executor::run(cpu, registers, &mut terms, &sequence, None)?;
    let fixed = |location| if let Location::Fixed(register) = location { Some(register) } else { None };
    let input = |term| {
        if let Kind::Input(location) | Kind::FloatInput(location) = terms.kind(term) { fixed(location) } else { None }
    };
    let stored = outcome.stores.iter().flat_map(|store| [store.address, store.value]);
    let jumped = outcome.jump.iter().flat_map(|jump| [jump.condition, jump.target]);
    let used = outcome
        .writes
        .iter()
        .map(|&(_, value)| value)
        .chain(stored)
        .chain(jumped)
        .chain(outcome.skip)
        .chain(outcome.trap);
    let controls = outcome.jump.is_some() || outcome.skip.is_some() || outcome.trap.is_some();
    Some(StepFacts {
        reads: terms.deep_atoms(used.chain(outcome.loads.iter().copied())).into_iter().filter_map(input).collect(),
        writes: outcome.writes.iter().filter_map(|&(location, _)| fixed(location)).collect(),
        moves: outcome.writes.iter().find_map(|&(location, value)| fixed(location).zip(input(value))),
        pure: !controls && outcome.stores.is_empty() && outcome.loads.is_empty(),
        controls,
        skips: outcome.skip.is_some(),
    })
}
