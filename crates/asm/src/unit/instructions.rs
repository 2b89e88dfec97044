//! Adds instructions to a unit: as bits where these are known, and otherwise for layout and linking to finish.

use std::sync::Arc;

use isacc_cpu::{Instruction, OperandId, Rivals, Rule};
use isacc_source::{Diagnostic, Span};

use super::Unit;
use super::encodings::Encoded;
use crate::Outcome;
use crate::model::fit::{Problem, Verdict};
use crate::model::section::{Fixup, GapKind};
use crate::model::selection::Selection;
use crate::model::step::Step;
use crate::model::symbols::Definition;
use crate::syntax::expansion::Expansion;
use crate::syntax::line::Line;

impl Unit<'_> {
    /// Reads and adds an instruction or a pseudo-instruction.
    pub fn instruction(&mut self, line: Line, span: Span) -> Outcome {
        match line.is_plain().then(|| self.encoding(line.cursor.rest())).flatten() {
            Some(known) => self.encoded(known, span),
            None => self.new_instruction(line, span),
        }
    }

    /// Adds an instruction in the way that its text would be, which may be shorter.
    pub fn respell(&mut self, step: &Step, span: Span) -> Outcome {
        self.instruction(Expansion::of_step(self.cpu, step).line(span), span)
    }

    /// The bits of a line that has been seen before.
    pub fn encoding(&self, text: &str) -> Option<Encoded> {
        self.encodings.find(text)
    }

    /// Reads and adds a line that has no [`Unit::encoding`].
    pub fn new_instruction(&mut self, line: Line, span: Span) -> Outcome {
        let outline = self.grammar.shapes.outline(line, &self.symbols);
        if let Some(selection) = outline.as_ref().and_then(|outline| self.select_by_template(line, outline, span))
            && let Some((first, is_settled)) = self.first_possible(&selection)
        {
            return self.selected(selection, first, is_settled, span);
        }
        let uses = self.symbols.uses;
        let mut candidates = self.select_outlined(line, outline.as_ref())?;
        if let [only] = &candidates[..]
            && line.is_plain()
            && self.symbols.uses == uses
            && let Some(known) = self.encodings.add(self.cpu, line.cursor.rest(), only)
        {
            self.check_encoded(&only.steps, known, span);
            return self.encoded(known, span);
        }
        for candidate in candidates.iter_mut().filter(|candidate| !candidate.literals.is_empty()) {
            self.literals.extend(candidate.literals.drain(..).map(|(label, value)| (self.current, label, value)));
        }
        match &mut candidates[..] {
            [only] if only.guards.is_empty() => only.steps.drain(..).try_for_each(|step| self.step(step, span)),
            _ => self.selected(Selection::alone(candidates), 0, false, span),
        }
    }

    /// The first candidate that may fit here, and whether it is sure to be the one. A label that is behind may
    /// settle the line's size at once, which later directives can count on.
    fn first_possible(&self, selection: &Selection) -> Option<(usize, bool)> {
        let (candidates, scope) = (&selection.template.candidates, self.scope(self.here()).within(selection));
        let is_alone = matches!(&candidates[..], [only] if only.guards.is_empty());
        let here = self.here();
        let is_near = |name| {
            matches!(self.symbols[name].definition, Definition::Label(place)
                if (place.section, place.gaps) == (here.section, here.gaps))
        };
        if is_alone || !is_near(selection.filling?.name) {
            return Some((0, is_alone));
        }
        candidates.iter().enumerate().find_map(|(index, candidate)| {
            let holds = candidate.guards.iter().try_fold(true, |all, guard| Some(guard.holds(&scope).ok()? && all))?;
            match candidate.verdict(self.cpu, &scope) {
                Verdict::Fits => Some((index, holds)),
                Verdict::Unknown => Some((index, false)),
                Verdict::Misfit(_) => None,
            }
        })
    }

    fn selected(&mut self, selection: Selection, first: usize, is_settled: bool, span: Span) -> Outcome {
        let candidates = &selection.template.candidates;
        if !is_settled {
            let lengths = candidates[first..].iter().flat_map(|candidate| &candidate.steps);
            self.admit(lengths.fold(0, |all, step| all | self.cpu.length(&step.rule)), span)?;
            return self.as_code(|unit| unit.gap(GapKind::Choice { selection, chosen: first }, span));
        }
        candidates[first].steps.iter().enumerate().try_for_each(|(index, step)| {
            let (length, fixup) =
                (self.cpu.length(&step.rule), Fixup::Selected(selection.clone(), first as u32, index as u32));
            self.admit(length, span)?;
            self.as_code(|unit| unit.defer(fixup, length, span))
        })
    }

    pub fn encoded(&mut self, Encoded { start, end, lengths }: Encoded, span: Span) -> Outcome {
        self.admit(lengths.into(), span)?;
        let units = std::mem::take(&mut self.encodings.units);
        let outcome = self.as_code(|unit| unit.repeat(&units[start as usize..end as usize], 1, span));
        self.encodings.units = units;
        outcome
    }

    /// Prepares for instructions with these lengths, joined by `|`.
    fn admit(&mut self, lengths: u64, span: Span) -> Outcome {
        if self.unit_width() != self.cpu.code_memory().unit {
            let message = format!("section `{}` is in data memory, which cannot hold instructions", self.draft().name);
            return Err(Diagnostic::error(span, message));
        }
        // The largest power of two that divides every length keeps all instructions aligned.
        let divisor = 1 << lengths.max(1).trailing_zeros();
        let natural = &mut self.draft().natural_alignment;
        *natural = Some(natural.map_or(divisor, |known| known.min(divisor)));
        Ok(())
    }

    pub fn step(&mut self, step: Step, span: Span) -> Outcome {
        self.as_code(|unit| unit.encode(step, span))
    }

    fn encode(&mut self, step: Step, span: Span) -> Outcome {
        let length = self.cpu.length(&step.rule);
        self.admit(length, span)?;
        let Some(arguments) = step.constant_arguments() else {
            return self.defer(Fixup::Instruction(Box::new(step)), length, span);
        };
        let instruction = Instruction { rule: step.rule, arguments };
        let units = self.cpu.encode(&instruction, 0).map_err(|misfit| Problem::Range(misfit, span).diagnostic())?;
        self.check_rivals(&instruction.rule, &units, &[], 0, span);
        self.repeat(&units, 1, span)
    }

    fn check_encoded(&mut self, steps: &[Step], encoded: Encoded, span: Span) {
        let (units, mut start) = (std::mem::take(&mut self.encodings.units), encoded.start as usize);
        for Step { rule, .. } in steps {
            let length = self.cpu.length(rule) as usize;
            self.check_rivals(rule, &units[start..][..length], &[], 0, span);
            start += length;
        }
        self.encodings.units = units;
    }

    /// Reports bits that would run as another instruction. A built-in CPU is known to have none.
    pub(super) fn check_rivals(&mut self, rule: &Arc<Rule>, units: &[u64], open: &[OperandId], pc: u64, span: Span) {
        if !self.cpu.is_built_in
            && let Some(problem) =
                self.rivals.get_or_insert_with(|| Rivals::new(self.cpu)).check(rule, units, open, pc, span)
        {
            self.report(problem);
        }
    }
}
