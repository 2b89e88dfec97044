//! Completes instructions that do only part of an operation.

use isacc_bits::Binary;
use itertools::Itertools;

use super::Deriver;
use super::compose::Run;
use super::term::{Kind, Location};
use crate::operator::Operator;
use crate::pattern::{Source, Tree};
use crate::registers::RegisterSet;

/// The bits of a register that an instruction may write alone.
const PART: u32 = 8;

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
                && run.outcome.jump.is_none()
                && run.outcome.loads.is_empty()
                && run.outcome.stores.is_empty()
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
        let is_computation =
            |run: &&Run| run.outcome.jump.is_none() && run.outcome.stores.is_empty() && run.outcome.loads.is_empty();
        let (fillers, others): (Vec<&Run>, Vec<&Run>) =
            runs.iter().filter(is_computation).partition(|run| run.sequence.holes.is_empty());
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
}
