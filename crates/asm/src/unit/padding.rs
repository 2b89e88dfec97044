//! Moves on within a section: to an alignment, or to an offset.

use isacc_object::{SectionId, SectionKind};
use isacc_source::{Diagnostic, Span};

use super::Unit;
use crate::Outcome;
use crate::cursor::{Cursor, Origin};
use crate::model::expression::Operand;
use crate::model::section::GapKind;
use crate::model::value::Base;
use crate::syntax::line::Line;

/// Longer padding only repeats the shortest filler.
const MOST_FITTED: u64 = 256;

impl Unit<'_> {
    /// `alignment` is a power of two.
    pub fn align(&mut self, alignment: u64, fill: Option<u64>, most: u64, span: Span) -> Outcome {
        let here = self.here();
        match self.draft().code.last() {
            Some(last) if last.1 == here && fill.is_none() => {
                self.as_code(|unit| unit.pad(alignment, fill, most, span))
            }
            _ => self.pad(alignment, fill, most, span),
        }
    }

    fn pad(&mut self, alignment: u64, fill: Option<u64>, most: u64, span: Span) -> Outcome {
        let section = self.draft();
        section.alignment = section.alignment.max(alignment);
        if !section.gaps.is_empty() && alignment > 1 {
            return self.gap(GapKind::Align { alignment, fill, most }, span);
        }
        // While no gap comes before, the padding is known, and distances across it stay known too.
        let count = padding(section.size, alignment, most);
        let units = self.padding_units(self.current, count, fill, span)?;
        self.repeat(&[0], count % units.len() as u64, span)?;
        self.repeat(&units, count / units.len() as u64, span)
    }

    /// Fills up to an offset in the current section.
    pub fn origin(&mut self, target: Operand, fill: u64) -> Outcome {
        let (here, span) = (self.here(), target.span);
        let offset = self.scope(here).value(&target.value).ok().and_then(|value| {
            let is_known =
                value.base() == Some(Base::Run(here.section, here.gaps)) || value.terms.is_empty() && here.gaps == 0;
            is_known.then_some(value.constant)
        });
        match offset.and_then(|offset| u64::try_from(offset).ok()?.checked_sub(here.offset)) {
            Some(count) => self.repeat(&[fill], count, span),
            None => self.gap(GapKind::Origin { target, fill }, span),
        }
    }

    /// The units that are repeated to pad a section.
    pub(super) fn padding_units(
        &mut self,
        section: SectionId,
        count: u64,
        fill: Option<u64>,
        span: Span,
    ) -> Outcome<Vec<u64>> {
        let is_code = self.sections[section].kind == SectionKind::Code;
        if !is_code || count == 0 || fill.is_some() || self.cpu.syntax.fill.is_empty() {
            return Ok(vec![fill.unwrap_or(0)]);
        }
        if self.fillers.is_empty() {
            self.fillers = self.cpu.syntax.fill.iter().map(|text| self.filler(text, span)).collect::<Outcome<_>>()?;
            self.fillers.sort_by_key(Vec::len);
        }
        let mut units = Vec::new();
        while count <= MOST_FITTED
            && let Some(filler) = self.fillers.iter().rfind(|filler| (units.len() + filler.len()) as u64 <= count)
        {
            units.extend(filler);
        }
        Ok(if units.is_empty() { self.fillers[0].clone() } else { units })
    }

    fn filler(&mut self, text: &str, span: Span) -> Outcome<Vec<u64>> {
        let cursor = Cursor::new(text, Origin::Made(span));
        let candidates = self.select(Line::plain(cursor))?;
        let steps = candidates[0].steps.iter().map(|step| step.constant_units(self.cpu));
        let units = steps.collect::<Option<Vec<_>>>().map(|steps| steps.concat());
        let unusable =
            || Diagnostic::error(span, format!("the description's fill, `{text}`, must be the same at any address"));
        units.filter(|units| !units.is_empty()).ok_or_else(unusable)
    }
}

/// The units from an offset to the next multiple of `alignment`, unless they are more than `most`.
pub fn padding(offset: u64, alignment: u64, most: u64) -> u64 {
    Some(offset.next_multiple_of(alignment) - offset).filter(|&count| count <= most).unwrap_or(0)
}
