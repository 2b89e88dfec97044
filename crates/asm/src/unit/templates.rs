//! Reuses what was chosen for a line on later lines that differ from it only in one symbol.
//!
//! Branches and calls are a third of a compiler's output, and the dearest lines to select. A template is chosen
//! for a symbol that is never defined, so it holds every candidate that some address could need.

use std::rc::Rc;

use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::Unit;
use crate::cursor::{Cursor, Origin, is_word};
use crate::model::expression::{Expression, Operand};
use crate::model::selection::{Filling, Selection, Template};
use crate::model::symbols::Definition;
use crate::syntax::line::Line;
use crate::syntax::parse::Splice;
use crate::syntax::shapes::{Class, Key, Outline};

/// By the text before and after the symbol. `None` where the line has to be selected each time.
pub type Templates = FxHashMap<Box<[u8]>, Option<Rc<Template>>>;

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
    pub(super) fn select_by_template(&mut self, line: Line, outline: &Outline, span: Span) -> Option<Selection> {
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
        if let Some(known) = self.templates.get(key.bytes()) {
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
        self.templates.insert(key.bytes().into(), template.clone());
        template
    }
}
