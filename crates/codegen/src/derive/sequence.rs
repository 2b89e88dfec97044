//! Runs of instructions with holes for their operands.

use isacc_cpu::{Cpu, Size};
use smallvec::SmallVec;

use super::term::Location;
use crate::pattern::{Source, Step};
use crate::registers::RegisterSet;

#[derive(Clone, Debug, Default)]
pub struct Sequence {
    pub steps: Vec<Step>,
    /// The registers that each hole may be. [`Source::Operand`] names a hole.
    pub holes: SmallVec<[RegisterSet; 4]>,
    /// The range of each immediate; `None` when its type does not say.
    pub immediates: SmallVec<[Option<Size>; 2]>,
}

impl Sequence {
    /// This sequence with another before it. Its own holes keep their numbers.
    pub fn after(&self, earlier: &Sequence) -> Sequence {
        let mut joined = self.before(earlier);
        joined.steps.rotate_right(earlier.steps.len());
        joined
    }

    /// This sequence with another after it. Its own holes keep their numbers.
    pub fn before(&self, later: &Sequence) -> Sequence {
        let (holes, immediates) = (self.holes.len() as u8, self.immediates.len() as u8);
        let renumber = |source: &Source| match *source {
            Source::Operand(hole) => Source::Operand(hole + holes),
            Source::AddressOf(hole) => Source::AddressOf(hole + holes),
            Source::Immediate(index, slice) => Source::Immediate(index + immediates, slice),
            other => other,
        };
        let mut joined = self.clone();
        let steps = later.steps.iter();
        joined.steps.extend(
            steps.map(|step| Step { rule: step.rule.clone(), sources: step.sources.iter().map(renumber).collect() }),
        );
        joined.holes.extend_from_slice(&later.holes);
        joined.immediates.extend_from_slice(&later.immediates);
        joined
    }

    /// Where a location of `later` is in `self.before(later)` or `self.after(later)`.
    pub fn shifted(&self, location: Location) -> Location {
        match location {
            Location::Hole(hole) => Location::Hole(hole + self.holes.len() as u8),
            fixed => fixed,
        }
    }

    /// This sequence with something else wherever it has a hole.
    pub fn filling(mut self, hole: u8, source: Source) -> Sequence {
        let sources = self.steps.iter_mut().flat_map(|step| &mut step.sources);
        sources.filter(|place| **place == Source::Operand(hole)).for_each(|place| *place = source);
        self
    }

    /// The registers that a location may be.
    pub fn allowed(&self, location: Location) -> RegisterSet {
        match location {
            Location::Hole(hole) => self.holes[usize::from(hole)],
            Location::Fixed(register) => register.into(),
        }
    }

    pub fn cycles(&self) -> u32 {
        self.steps.iter().map(|step| step.rule.cycles).sum()
    }

    pub fn length(&self, cpu: &Cpu) -> u64 {
        self.steps.iter().map(|step| cpu.length(&step.rule)).sum()
    }
}
