//! Adds instructions to a unit: as bits where these are known, and otherwise for layout and linking to finish.

use isacc_cpu::{Cpu, Instruction};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::grammar::Line;
use crate::section::{Fixup, GapKind};
use crate::step::{Candidate, Problem, Step, Verdict};
use crate::symbols::Definition;
use crate::templates::Selection;
use crate::unit::{Outcome, Unit};

/// The lines so far that name no symbol and have the same bits at any address.
#[derive(Default)]
pub struct Encodings {
    by_text: FxHashMap<SmallVec<[u8; 32]>, Encoded>,
    units: Vec<u64>,
}

/// Where a line's units are among the [`Encodings`].
#[derive(Clone, Copy)]
pub struct Encoded {
    start: u32,
    end: u32,
    /// The lengths of its instructions, joined by `|`.
    lengths: u32,
}

impl Encodings {
    pub fn find(&self, text: &str) -> Option<Encoded> {
        self.by_text.get(text.as_bytes()).copied()
    }

    fn add(&mut self, cpu: &Cpu, text: &str, candidate: &Candidate) -> Option<Encoded> {
        let is_whole = candidate.guards.is_empty() && candidate.literals.is_empty() && !candidate.steps.is_empty();
        let (start, mut lengths) = (self.units.len().try_into().ok().filter(|_| is_whole)?, 0);
        for step in &candidate.steps {
            let instruction = Instruction { arguments: step.constant_arguments()?, rule: step.rule.clone() };
            let units = cpu.encode(&instruction, 0).ok()?;
            lengths |= units.len() as u32;
            self.units.extend_from_slice(&units);
        }
        let encoded = Encoded { start, end: self.units.len().try_into().ok()?, lengths };
        self.by_text.insert(SmallVec::from_slice(text.as_bytes()), encoded);
        Some(encoded)
    }
}

impl Unit<'_> {
    /// Reads and adds an instruction or a pseudo-instruction.
    pub fn instruction(&mut self, line: Line, span: Span) -> Outcome {
        let (text, is_plain) = (line.cursor.rest(), line.splices.is_empty() && line.names.is_none());
        if is_plain && let Some(known) = self.grammar.encodings.find(text) {
            return self.encoded(known, span);
        }
        let outline = self.grammar.shapes.outline(line, &self.symbols);
        if let Some(selection) = outline.as_ref().and_then(|outline| self.select_by_template(line, outline, span))
            && let Some((first, is_settled)) = self.first_possible(&selection)
        {
            return self.selected(selection, first, is_settled, span);
        }
        let uses = self.symbols.uses;
        let mut candidates = self.select_outlined(line, outline.as_ref())?;
        if let [only] = &candidates[..]
            && is_plain
            && self.symbols.uses == uses
            && let Some(known) = self.grammar.encodings.add(self.cpu, text, only)
        {
            return self.encoded(known, span);
        }
        candidates.iter_mut().for_each(|candidate| self.literals.append(&mut candidate.literals));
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
        if is_alone
            || !matches!(self.symbols[selection.filling?.name].definition, Definition::Label(place)
            if place.section == self.current && place.gaps == self.here().gaps)
        {
            return Some((0, is_alone));
        }
        let mut possible = SmallVec::<[usize; 4]>::new();
        for (index, candidate) in candidates.iter().enumerate() {
            let guards =
                candidate.guards.iter().try_fold(true, |all, guard| Ok::<_, Problem>(guard.holds(&scope)? && all));
            match (guards, candidate.verdict(self.cpu, &scope)) {
                (Err(_), _) | (_, Verdict::Misfit(_)) => {}
                (Ok(true), Verdict::Fits) if possible.is_empty() => return Some((index, true)),
                _ => possible.push(index),
            }
        }
        possible.first().map(|&first| (first, false))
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
        let units = std::mem::take(&mut self.grammar.encodings.units);
        let outcome = self.as_code(|unit| unit.repeat(&units[start as usize..end as usize], 1, span));
        self.grammar.encodings.units = units;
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
        let units = self.cpu.encode(&Instruction { rule: step.rule, arguments }, 0);
        self.repeat(&units.map_err(|misfit| Problem::Range(misfit, span).diagnostic())?, 1, span)
    }
}
