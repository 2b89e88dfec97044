//! What a line may become. Lines that differ only in one symbol share their candidates, as a template.

use std::borrow::Cow;
use std::rc::Rc;

use isacc_source::Span;

use super::expression::{Expression, NameId, Operand};
use super::step::{Candidates, Step};

pub struct Template {
    pub placeholder: Option<NameId>,
    pub candidates: Candidates,
}

/// What a line may become.
#[derive(Clone)]
pub struct Selection {
    pub template: Rc<Template>,
    pub filling: Option<Filling>,
}

/// What a template's placeholder stands for in one line.
#[derive(Clone, Copy)]
pub struct Filling {
    pub name: NameId,
    pub addend: i64,
    pub line: Span,
    /// Where the symbol lies in the line's text, if that is the source's own.
    pub hole: Option<(u32, u32)>,
}

impl Selection {
    pub fn alone(candidates: Candidates) -> Selection {
        Selection { template: Rc::new(Template { placeholder: None, candidates }), filling: None }
    }

    /// Where a part of a candidate comes from. The places in a template are offsets in its own text.
    pub fn place(&self, span: Span) -> Span {
        let Some(Filling { line, hole, .. }) = self.filling else { return span };
        let Some((start, end)) = hole else { return line };
        let moved = |offset| line.start + if offset > start { offset - start - 1 + end } else { offset };
        Span { start: moved(span.start), end: moved(span.end), ..line }
    }

    /// A step of one of the candidates, with this line's symbol.
    pub fn step(&self, candidate: usize, step: usize) -> Cow<'_, Step> {
        let step = &self.template.candidates[candidate].steps[step];
        let Some(filling) = self.filling else { return Cow::Borrowed(step) };
        let fill = |part: &Expression| match *part {
            Expression::Symbol(name, addend) if Some(name) == self.template.placeholder => {
                Some(Expression::Symbol(filling.name, addend.wrapping_add(filling.addend)))
            }
            _ => None,
        };
        let filled = |Operand { value, span }: &Operand| Operand {
            value: value.replaced(&fill).unwrap_or_else(|| value.clone()),
            span: self.place(*span),
        };
        Cow::Owned(Step { rule: step.rule.clone(), operands: step.operands.iter().map(filled).collect() })
    }
}
