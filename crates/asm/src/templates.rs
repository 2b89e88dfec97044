//! Reuses what was chosen for a line on later lines that differ from it only in one symbol.
//!
//! Branches and calls are a third of a compiler's output, and the dearest lines to select. A template is chosen
//! for a symbol that is never defined, so it holds every candidate that some address could need.

use std::borrow::Cow;
use std::rc::Rc;

use isacc_source::Span;
use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, Origin, is_word};
use crate::expression::Expression;
use crate::grammar::Line;
use crate::parse::Splice;
use crate::select::Candidates;
use crate::shapes::{Class, Key, Outline};
use crate::step::{Operand, Step};
use crate::symbols::{Definition, NameId};
use crate::unit::Unit;

/// By the text before and after the symbol. `None` where the line has to be selected each time.
pub type Templates = FxHashMap<Box<[u8]>, Option<Rc<Template>>>;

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
    line: Span,
    /// Where the symbol lies in the line's text, if that is the source's own.
    hole: Option<(u32, u32)>,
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

/// A line without its one symbol.
struct Hole<'a> {
    before: &'a str,
    after: &'a str,
}

/// Passes `+8`, where nothing around it binds more tightly.
fn addend(before: &str, cursor: &mut Cursor) -> Option<i64> {
    let previous = before.trim_ascii_end().bytes().last()?;
    let mut after = cursor.at(cursor.position + 1);
    if cursor.ahead(0) != b'+' || after.ahead(0) == b'0' || !(is_word(previous) || b",(".contains(&previous)) {
        return None;
    }
    let addend = after.take_while(is_word).parse().ok().filter(|_| b"\0,()]".contains(&after.ahead(0)))?;
    *cursor = after;
    Some(addend)
}

impl Unit<'_> {
    /// What a line may become, if it has one symbol and a template serves.
    pub fn select_by_template(&mut self, line: Line, outline: &Outline, span: Span) -> Option<Selection> {
        let Line { cursor, splices, .. } = line;
        let (template, filling) = match *splices {
            [] => self.written_symbol(cursor, outline, span)?,
            [Splice { position, operand: Operand { value: Expression::Symbol(name, addend), span: line } }] => {
                let hole =
                    Hole { before: &cursor.text[cursor.position..position], after: &cursor.text[position + 1..] };
                (self.template(hole)?, Filling { name, addend, line, hole: None })
            }
            _ => return None,
        };
        matches!(self.symbols[filling.name].definition, Definition::Undefined | Definition::Label(_))
            .then_some(Selection { template, filling: Some(filling) })
    }

    fn written_symbol(&mut self, line: Cursor, outline: &Outline, span: Span) -> Option<(Rc<Template>, Filling)> {
        let mut symbols = outline.tokens.iter().filter(|token| token.class == Class::SYMBOL);
        let place = symbols.next().filter(|_| symbols.next().is_none())?.place.clone();
        let (before, mut cursor) = (&line.text[line.position..place.start], line.at(place.end));
        let addend = addend(before, &mut cursor).unwrap_or(0);
        let template = self.template(Hole { before, after: cursor.rest() })?;
        // Making the template has shown which words the syntax allows in the hole.
        let name = Some(&line.text[place]).filter(|name| !self.grammar.shapes.is_keyword(name))?;
        let hole = matches!(line.origin, Origin::File(_))
            .then_some((before.len() as u32, (cursor.position - line.position) as u32));
        Some((template, Filling { name: self.symbols.named(name), addend, line: span, hole }))
    }

    fn template(&mut self, Hole { before, after }: Hole) -> Option<Rc<Template>> {
        let mut key = Key::EMPTY;
        [before, Splice::MARK, after].iter().try_for_each(|part| key.push(part.as_bytes()))?;
        if let Some(known) = self.grammar.templates.get(key.bytes()) {
            return known.clone();
        }
        let (text, placeholder) = ([before, Splice::MARK, after].concat(), self.symbols.unlisted("", true));
        let (cursor, position) = (Cursor::new(&text, Origin::File(Span::NONE.file)), before.len());
        let span = cursor.at(position + 1).span_from(position);
        let splices = &[Splice { position, operand: Operand { value: Expression::Symbol(placeholder, 0), span } }];
        let earlier = (self.symbols.uses, self.symbols.entries.len());
        let chosen = self.select(Line { cursor, splices, names: None });
        // Another name may change its value, and a literal or a stand-in belongs to one line.
        let is_alone = earlier == (self.symbols.uses, self.symbols.entries.len());
        let template = |candidates| Rc::new(Template { placeholder: Some(placeholder), candidates });
        let template = chosen.ok().filter(|_| is_alone).map(template);
        self.grammar.templates.insert(key.bytes().into(), template.clone());
        template
    }
}
