//! Decides the sizes of gaps, then fills them.
//!
//! Every choice starts at its first candidate and only ever moves to later ones, so the rounds
//! end. In each round, operands are judged against the complete layout of the round before.

use isacc_object::{SectionId, SectionKind};
use isacc_source::{Diagnostic, Span};

use super::padding::padding;
use super::{LONGEST_SECTION, Unit};
use crate::Outcome;
use crate::model::expression::Operand;
use crate::model::fit::{Problem, Verdict};
use crate::model::section::{Fixup, Gap, GapKind};
use crate::model::step::Candidate;
use crate::model::symbols::Place;
use crate::model::value::{Obstacle, Scope};

/// A chain of branches, each pushed out of reach by the next, would need a round for each. After
/// this many, the remaining choices take their longest candidates.
const PATIENCE: u32 = 32;
const MOST_ROUNDS: u32 = 2 * PATIENCE;

impl Unit<'_> {
    pub(super) fn lay_out(&mut self) -> Outcome {
        let ids: Vec<SectionId> = self.sections.keys().collect();
        self.sections.values_mut().for_each(|section| section.shifts = vec![0; section.gaps.len() + 1]);
        let mut restless = None;
        for round in 0..MOST_ROUNDS {
            restless = None;
            for &id in &ids {
                // The first round only gives every gap its smallest size.
                let moved = if round > 0 { self.choose(id, round > PATIENCE) } else { None };
                restless = self.measure(id).or(moved).or(restless);
            }
            if restless.is_none() && round > 0 {
                break;
            }
        }
        match restless {
            Some(span) => Err(Diagnostic::error(span, "the size of this depends on itself, and never settles")),
            None => ids.into_iter().try_for_each(|id| self.fill_gaps(id)),
        }
    }

    /// Moves choices on from candidates that do not fit, and gives the source of one that moved.
    fn choose(&mut self, id: SectionId, is_impatient: bool) -> Option<Span> {
        let mut moved = None;
        for index in 0..self.sections[id].gaps.len() {
            let gap = &self.sections[id].gaps[index];
            let GapKind::Choice { selection, chosen } = &gap.kind else { continue };
            let candidates @ [_, _, ..] = &selection.template.candidates[*chosen..] else { continue };
            let best = self.best(candidates, &self.scope(gap.place).within(selection), is_impatient);
            let gap = &mut self.sections[id].gaps[index];
            if let (GapKind::Choice { chosen, .. }, Some(further @ 1..)) = (&mut gap.kind, best) {
                *chosen += further;
                moved = Some(gap.span);
            }
        }
        moved
    }

    /// The first candidate that fits. If only the linker can tell, the last, which reaches
    /// furthest; if none fits, the last too, so that the message gives the widest range.
    fn best(&self, candidates: &[Candidate], scope: &Scope, is_impatient: bool) -> Option<usize> {
        let (mut possible, mut applicable) = (None, None);
        for (index, candidate) in candidates.iter().enumerate() {
            if check_guards(candidate, scope).is_ok() {
                applicable = Some(index);
                match candidate.verdict(self.cpu, scope) {
                    Verdict::Fits if !is_impatient => return applicable,
                    Verdict::Fits | Verdict::Unknown => possible = applicable,
                    Verdict::Misfit(_) => {}
                }
            }
        }
        possible.or(applicable)
    }

    /// Recomputes a section's shifts, and gives the source of a gap whose size changed.
    fn measure(&mut self, id: SectionId) -> Option<Span> {
        let section = &self.sections[id];
        let (mut shifts, mut shift, mut changed) = (vec![0], 0, None);
        for (gap, before) in section.gaps.iter().zip(section.shifts.windows(2)) {
            let before = before[1] - before[0];
            let size = self.gap_size(gap, gap.place.offset + shift, before).unwrap_or(0);
            changed = changed.or((size != before).then_some(gap.span));
            shift = (shift + size).min(LONGEST_SECTION + 1);
            shifts.push(shift);
        }
        self.sections[id].shifts = shifts;
        changed
    }

    fn gap_size(&self, gap: &Gap, offset: u64, before: u64) -> Outcome<u64> {
        let size = match &gap.kind {
            GapKind::Align { alignment, most, .. } => padding(offset, *alignment, *most).into(),
            GapKind::Choice { selection, chosen } => selection.template.candidates[*chosen].length.into(),
            GapKind::Leb { value, is_signed } => {
                (leb(self.known(value, gap.place)?, *is_signed, before).len() as u64).into()
            }
            GapKind::Space { count, .. } => self.known(count, gap.place)?,
            GapKind::Origin { target, .. } => match self.scope(gap.place).location(&target.value) {
                Some((section, target)) if section == gap.place.section => target,
                _ => self.known(target, gap.place)?,
            }
            .saturating_sub(offset.into()),
        };
        match (u64::try_from(size.min((LONGEST_SECTION + 1).into())), &gap.kind) {
            (Ok(size), _) => Ok(size),
            (_, GapKind::Origin { .. }) => {
                Err(Diagnostic::error(gap.span, format!("cannot move backwards from {offset:#x}")))
            }
            _ => Err(Diagnostic::error(gap.span, format!("the size {size} is negative"))),
        }
    }

    /// The value of an operand that needs no linking.
    pub fn known(&self, operand: &Operand, place: Place) -> Outcome<i128> {
        let value = self.scope(place).trusting_weak().number(&operand.value);
        value.map_err(|obstacle| Problem::Obstacle(obstacle, operand.span).diagnostic())
    }

    /// Makes a section's bytes whole, and its chosen candidates into fixups.
    fn fill_gaps(&mut self, id: SectionId) -> Outcome {
        let section = &mut self.sections[id];
        let (gaps, memory) = (std::mem::take(&mut section.gaps), section.memory);
        if gaps.is_empty() {
            return Ok(());
        }
        let width = if section.kind == SectionKind::Zeroed { 0 } else { self.cpu.memories[memory].bytes_per_unit() };
        let (fixed, mut copied) = (std::mem::take(&mut section.bytes), 0);
        let mut bytes = Vec::with_capacity(fixed.len());
        for gap in gaps {
            let section = &self.sections[id];
            let offset = section.offset(gap.place);
            let size = section.offset(Place { gaps: gap.place.gaps + 1, ..gap.place }) - offset;
            let length = self.claim(id, size, gap.span)?;
            let end = gap.place.offset as usize * width;
            bytes.extend(&fixed[std::mem::replace(&mut copied, end)..end]);
            let units = self.gap_size(&gap, offset, size).and_then(|_| self.gap_content(gap, size));
            let units = units.unwrap_or_else(|error| {
                self.report(error);
                vec![0]
            });
            if units.is_empty() {
                bytes.resize(bytes.len() + length, 0);
                continue;
            }
            let mut pattern = Vec::new();
            self.cpu.units_to_bytes(memory, &units, &mut pattern);
            let odd = length % pattern.len();
            bytes.extend(std::iter::repeat_n(0, odd).chain(pattern.iter().copied().cycle()).take(length));
        }
        bytes.extend(&fixed[copied..]);
        let section = &mut self.sections[id];
        section.size += section.shifts.last().unwrap_or(&0);
        section.bytes = bytes;
        Ok(())
    }

    /// The units that are repeated through a gap; none where fixups will fill it.
    fn gap_content(&mut self, Gap { mut place, kind, span }: Gap, size: u64) -> Outcome<Vec<u64>> {
        match kind {
            GapKind::Align { fill, .. } => self.padding_units(place.section, size, fill, span),
            GapKind::Origin { fill, .. } | GapKind::Space { fill, .. } => Ok(vec![fill]),
            GapKind::Leb { value, is_signed } => Ok(leb(self.known(&value, place)?, is_signed, size)),
            GapKind::Choice { selection, chosen } => {
                let candidate = &selection.template.candidates[chosen];
                check_guards(candidate, &self.scope(place).within(&selection)).map_err(|problem| {
                    let error = problem.diagnostic();
                    Diagnostic { span: selection.place(error.span), ..error }
                })?;
                for (index, step) in candidate.steps.iter().enumerate() {
                    let fixup = Fixup::Selected(selection.clone(), chosen as u32, index as u32);
                    self.sections[place.section].fixups.push((place, fixup));
                    place = place.after(self.cpu.length(&step.rule));
                }
                Ok(Vec::new())
            }
        }
    }
}

fn check_guards(candidate: &Candidate, scope: &Scope) -> Result<(), Problem> {
    candidate.guards.iter().try_for_each(|guard| {
        guard.holds(scope)?.then_some(()).ok_or(Problem::Obstacle(Obstacle::NotLinear, guard.operand.span))
    })
}

/// A number in groups of seven bits, least significant first, in at least `shortest` of them.
pub fn leb(value: i128, is_signed: bool, shortest: u64) -> Vec<u64> {
    let mut value = if is_signed { value } else { (value as u64).into() };
    let mut groups = Vec::new();
    loop {
        let group = value as u64 & 0x7F;
        value >>= 7;
        let remainder = if is_signed && group & 0x40 != 0 { -1 } else { 0 };
        let is_last = value == remainder && groups.len() as u64 + 1 >= shortest;
        groups.push(if is_last { group } else { group | 0x80 });
        if is_last {
            return groups;
        }
    }
}
