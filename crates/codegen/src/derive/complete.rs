//! Completes instructions that do only part of an operation.

use isacc_bits::{Binary, mask};
use isacc_cpu::{Signedness, Size};
use itertools::Itertools;
use smallvec::smallvec;

use super::Deriver;
use super::compose::Run;
use super::sequence::Sequence;
use super::term::{Kind, Location, Term};
use crate::operator::Operator;
use crate::pattern::{Slice, Source, Step, Tree};
use crate::registers::RegisterSet;

/// The bits of a register that an instruction may write alone.
const PART: u32 = 8;
/// How many branches are tried after each comparison into a register.
const MOST_BRANCHES: usize = 32;

impl Deriver<'_> {
    /// The cheapest run without immediates that writes a hole and is recognized as wanted.
    fn cheapest<'r>(
        &mut self,
        runs: &'r [Run],
        holes: usize,
        is_wanted: impl Fn(&Tree<Location>) -> bool,
    ) -> Option<(&'r Run, u8)> {
        let is_short = |run: &&Run| {
            run.sequence.holes.len() == holes
                && run.sequence.immediates.is_empty()
                && run.is_computation()
                && run.sequence.holes.iter().all(|&hole| (self.registers.allocatable - hole).is_empty())
        };
        let short = runs.iter().filter(is_short).sorted_by_key(|run| self.effort(&run.sequence));
        short.into_iter().find_map(|run| {
            let (hole, value) = run.outcome.writes.iter().find_map(|&(location, value)| {
                if let Location::Hole(hole) = location { Some((hole, value)) } else { None }
            })?;
            self.recognize(&run.sequence, value, Some(self.cpu.word)).iter().any(&is_wanted).then_some((run, hole))
        })
    }

    /// Instructions that read two fixed registers, as a division of a double word does, each after one that fills either.
    pub fn prepared(&mut self, runs: &[Run]) -> Vec<Run> {
        let fixed_inputs = |run: &Run| {
            let atoms = self.terms.deep_atoms(run.outcome.writes.iter().map(|&(_, value)| value)).into_iter();
            let fixed = atoms.filter_map(|atom| {
                if let Kind::Input(Location::Fixed(register)) = self.terms.kind(atom) { Some(register) } else { None }
            });
            fixed.collect::<RegisterSet>() & self.registers.allocatable
        };
        let (fillers, others): (Vec<&Run>, Vec<&Run>) =
            runs.iter().filter(|run| run.is_computation()).partition(|run| run.sequence.holes.is_empty());
        let needy = others
            .into_iter()
            .map(|run| (run, fixed_inputs(run)))
            .filter(|(_, inputs)| inputs.len() == 2)
            .collect_vec();
        let zeroing = if needy.is_empty() { None } else { self.cheapest(runs, 1, |tree| *tree == Tree::Constant(0)) };
        let mut sequences = Vec::new();
        for (run, register) in
            needy.into_iter().flat_map(|(run, inputs)| inputs.iter().map(move |register| (run, register)))
        {
            let fills = |filler: &&&Run| {
                filler.sequence.immediates.is_empty()
                    && matches!(filler.outcome.writes[..], [(only, _)] if only == Location::Fixed(register))
            };
            sequences.extend(fillers.iter().filter(fills).map(|filler| run.sequence.after(&filler.sequence)));
            sequences.extend(zeroing.map(|(zeroing, hole)| {
                run.sequence.after(&zeroing.sequence.clone().filling(hole, Source::Fixed(register)))
            }));
        }
        sequences.into_iter().filter_map(|sequence| self.run(sequence)).collect()
    }

    /// Instructions that put a flag in the low part of a register, each before one that clears the rest.
    pub fn widened(&mut self, runs: &[Run]) -> Vec<Run> {
        let is_partial = |run: &&Run| {
            let [(Location::Hole(0), value)] = run.outcome.writes[..] else { return false };
            let low = self.terms.low_atoms(value, PART);
            !low.is_empty()
                && low.iter().all(|&atom| self.carrier(atom).is_some())
                && self.terms.atoms(value).len() > low.len()
                && run.sequence.holes.len() == 1
        };
        let partial = runs.iter().filter(is_partial).collect_vec();
        let is_widening = |tree: &Tree<Location>| {
            tree.operator() == Some(Operator::Binary(Binary::And))
                && tree.children()[1] == Tree::Constant((1 << PART) - 1)
        };
        let Some((widening, _)) = partial.first().and_then(|_| self.cheapest(runs, 2, is_widening)) else {
            return Vec::new();
        };
        let joined = |run: &Run| {
            run.sequence.before(&widening.sequence).filling(1, Source::Operand(0)).filling(2, Source::Operand(0))
        };
        partial.into_iter().filter_map(|run| self.run(joined(run))).collect()
    }

    /// The first bit of a register that a run replaces with its immediate, while it keeps the rest.
    fn inserted_at(&self, run: &Run) -> Option<Slice> {
        let (&[Some(size)], [_]) = (&run.sequence.immediates[..], &run.sequence.holes[..]) else { return None };
        let value = run.outcome.value(Location::Hole(0)).filter(|_| run.is_computation())?;
        let at = |old: u128, new: u128| {
            self.terms
                .evaluate(value, &|atom| if matches!(self.terms.kind(atom), Kind::Argument(_)) { new } else { old })
        };
        let low = at(0, 1).filter(|bit| bit.is_power_of_two())?.trailing_zeros();
        (at(u128::MAX, 0)? == mask(self.cpu.word) & !(mask(size.width) << low)).then_some(Slice { low, size })
    }

    /// Instructions that each replace a part of a register, as one that loads all of it, where no other loads a number.
    pub fn filled_in(&mut self, runs: &[Run]) -> Option<Run> {
        let is_number = |&(_, value): &(Location, Term)| matches!(self.terms.atoms(value)[..], [only] if matches!(self.terms.kind(only), Kind::Argument(_)));
        if runs.iter().any(|run| run.outcome.jump.is_none() && run.outcome.writes.iter().any(is_number)) {
            return None;
        }
        let (mut whole, mut filled) = (Sequence::default(), 0);
        while filled < self.cpu.word {
            let parts =
                runs.iter().filter_map(|run| Some((run, self.inserted_at(run).filter(|slice| slice.low == filled)?)));
            let (part, slice) = parts.min_by_key(|(run, _)| self.effort(&run.sequence))?;
            let sliced = |source: &Source| {
                if let Source::Immediate(..) = source { Source::Immediate(0, Some(slice)) } else { *source }
            };
            let steps = part.sequence.steps.iter();
            whole.steps.extend(
                steps.map(|step| Step { rule: step.rule.clone(), sources: step.sources.iter().map(sliced).collect() }),
            );
            whole.holes = smallvec![whole.holes.iter().fold(part.sequence.holes[0], |all, &earlier| all & earlier)];
            filled += slice.size.width;
        }
        whole.immediates = smallvec![Some(Size { signedness: Signedness::Unsigned, width: self.cpu.word })];
        self.run(whole)
    }

    /// Where no instruction copies a register: those that combine two, each after one that zeroes its result.
    pub fn cleared(&mut self, runs: &[Run]) -> Vec<Run> {
        let is_copy = |run: &Run| {
            run.outcome
                .writes
                .iter()
                .any(|&(_, value)| matches!(self.terms.kind(value), Kind::Input(Location::Hole(_))))
        };
        if runs.iter().any(is_copy) {
            return Vec::new();
        }
        let Some((zeroing, zeroed)) = self.cheapest(runs, 1, |tree| *tree == Tree::Constant(0)) else {
            return Vec::new();
        };
        let joined = |run: &Run| {
            let result = (0..2).find(|&hole| run.outcome.value(Location::Hole(hole)).is_some())?;
            let is_pair = run.sequence.holes.len() == 2 && run.sequence.immediates.is_empty() && run.is_computation();
            is_pair.then(|| run.sequence.after(&zeroing.sequence).filling(2 + zeroed, Source::Operand(result)))
        };
        runs.iter().filter_map(joined).filter_map(|sequence| self.run(sequence)).collect()
    }

    /// Comparisons that leave something other than 0 or 1 in a register, each before the branches that test one.
    pub fn judged(&mut self, runs: &[Run]) -> Vec<Run> {
        let mut verdicts = Vec::new();
        for run in runs.iter().filter(|run| run.is_computation() && !self.is_large && !self.is_odd(run)).collect_vec() {
            let [(Location::Hole(hole), value)] = run.outcome.writes[..] else { continue };
            let atoms = self.terms.atoms(value);
            let is_comparison = self.terms.compares(value) && atoms.len() == 2;
            if is_comparison && self.recognize(&run.sequence, value, Some(self.cpu.word)).is_empty() {
                verdicts.push((run, hole));
            }
        }
        let tested = |run: &Run| match self.terms.atoms(run.outcome.jump?.condition)[..] {
            [only] if let Kind::Input(Location::Hole(hole)) = self.terms.kind(only) => Some(hole),
            _ => None,
        };
        let branches = runs.iter().filter_map(|run| Some((run, tested(run)?))).take(MOST_BRANCHES).collect_vec();
        let joined = |((verdict, result), (branch, tested)): ((&Run, u8), (&Run, u8))| {
            let mut sequence = verdict.sequence.before(&branch.sequence);
            sequence.holes[usize::from(result)] =
                verdict.sequence.holes[usize::from(result)] & branch.sequence.holes[usize::from(tested)];
            sequence.filling(verdict.sequence.holes.len() as u8 + tested, Source::Operand(result))
        };
        verdicts.into_iter().cartesian_product(branches).map(joined).filter_map(|sequence| self.run(sequence)).collect()
    }
}
