//! Instructions that count only together with a neighbour: prefixes, address latches, jumps with delay slots, and skips.

use isacc_cpu::{ExpressionKind, Place, Signedness, Size};
use itertools::Itertools;
use smallvec::smallvec;

use super::Deriver;
use super::compose::Run;
use super::term::Kind;
use super::term::Location;
use crate::pattern::{Slice, Source};
use crate::registers::RegisterSet;

impl Deriver<'_> {
    /// Pairs each prefix with the instructions that it extends, as one immediate of a whole word.
    /// A prefix is known by disturbing a register that the ABI calls fixed.
    pub fn prefixed(&mut self, runs: &[Run]) -> Vec<Run> {
        let word = self.cpu.word;
        let mut pairs = Vec::new();
        for prefix in runs.iter().filter(|run| run.sequence.holes.is_empty() && run.outcome.jump.is_none()) {
            let [Some(high)] = prefix.sequence.immediates[..] else { continue };
            let mut fixed = self.registers.constants.iter().map(|&(register, _)| register);
            let Some(pending) = fixed.find(|&register| prefix.outcome.value(Location::Fixed(register)).is_some())
            else {
                continue;
            };
            let reads_it = ExpressionKind::Read(Place::Register(self.registers.id(pending)));
            for run in runs {
                let [Some(low)] = run.sequence.immediates[..] else { continue };
                let effect = run.sequence.steps[0].rule.effect.as_ref();
                if low.width + high.width < word
                    || !effect.is_some_and(|effect| effect.any(&mut |part| part.kind == reads_it))
                {
                    continue;
                }
                let mut pair = run.sequence.after(&prefix.sequence);
                let slices = [Slice { low: 0, size: low }, Slice { low: word.saturating_sub(high.width), size: high }];
                for source in pair.steps.iter_mut().flat_map(|step| &mut step.sources) {
                    if let Source::Immediate(index, _) = *source {
                        *source = Source::Immediate(0, Some(slices[usize::from(index)]));
                    }
                }
                pair.immediates = smallvec![Some(Size { signedness: Signedness::Unsigned, width: word })];
                pairs.push(pair);
            }
        }
        pairs.into_iter().filter_map(|pair| self.run(pair)).collect()
    }

    /// Pairs each instruction that points a carrier at a register in memory with those that reach memory through it.
    pub fn latched(&mut self, runs: &[Run]) -> Vec<Run> {
        let latch = |run: &Run| match run.outcome.writes[..] {
            [(Location::Fixed(carrier), value)]
                if self.registers.carriers.contains(carrier) && run.outcome.jump.is_none() =>
            {
                matches!(self.terms.atoms(value)[..], [only] if matches!(self.terms.kind(only), Kind::AddressOf(_)))
                    .then_some(carrier)
            }
            _ => None,
        };
        let latches = runs.iter().filter_map(|run| Some((latch(run)?, run)));
        let pairs = latches.flat_map(|latch| runs.iter().map(move |user| (latch, user)));
        let pairs = pairs.filter(|&((carrier, _), user)| self.addressing(user) == carrier.into());
        let sequences = pairs.map(|((_, latch), user)| user.sequence.after(&latch.sequence)).collect_vec();
        let joined = sequences.into_iter().filter_map(|sequence| self.run(sequence));
        joined.filter(|run| run.outcome.loads.is_empty() && run.outcome.stores.is_empty()).collect()
    }

    /// Fills the delay slots of each jump with an instruction that does nothing.
    pub fn with_delay_slots(&mut self, runs: Vec<Run>) -> Vec<Run> {
        let delay = |run: &Run| run.sequence.steps.last().map_or(0, |step| step.rule.delay);
        if runs.iter().all(|run| delay(run) == 0) {
            return runs;
        }
        let is_idle = |run: &&Run| {
            let only_flags = run.outcome.writes.iter().all(|&(_, value)| self.terms.width(value) == 1);
            only_flags
                && delay(run) == 0
                && run.outcome.jump.is_none()
                && self.is_harmless(&run.outcome, &[], RegisterSet::EMPTY)
        };
        let idle = runs
            .iter()
            .filter(is_idle)
            .min_by_key(|run| (self.effort(&run.sequence), run.outcome.writes.len(), run.sequence.holes.len()));
        let idle = idle.map(|run| run.sequence.clone());
        let fill = |run: Run| match delay(&run) {
            0 => Some(run),
            slots => self.run((0..slots).try_fold(run.sequence, |filled, _| Some(filled.before(idle.as_ref()?)))?),
        };
        runs.into_iter().filter_map(fill).collect()
    }

    /// Makes conditional jumps from instructions that skip the next one.
    pub fn skipped_jumps(&mut self, runs: &[Run]) -> Vec<Run> {
        let is_plain_jump = |run: &&Run| {
            self.always_jumps(run)
                && run.outcome.writes.is_empty()
                && self.is_harmless(&run.outcome, &[], RegisterSet::EMPTY)
        };
        let jumps = runs.iter().filter(is_plain_jump).collect_vec();
        let skips = runs.iter().filter(|run| run.outcome.skip.is_some());
        skips
            .cartesian_product(jumps)
            .filter_map(|(skip, jump)| self.run(skip.sequence.before(&jump.sequence)))
            .collect()
    }
}
