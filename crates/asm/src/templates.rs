//! Reuses what was chosen for a line on later lines that differ from it only in one symbol.
//!
//! Branches and calls are a third of a compiler's output, and the dearest lines to match. A template is chosen
//! for a symbol that is never defined, so it holds every candidate that some address could need.

use std::rc::Rc;

use isacc_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cursor::{Cursor, Origin, is_name, is_name_start};
use crate::expression::Expression;
use crate::grammar::Line;
use crate::parse::{PLAIN_CALL, Splice};
use crate::select::Candidates;
use crate::step::Operand;
use crate::symbols::{Definition, NameId};
use crate::unit::Unit;

#[derive(Default)]
pub struct Templates {
    /// By the text before and after the symbol. `None` where the line has to be matched each time.
    known: FxHashMap<String, Option<Rc<Template>>>,
    /// The names that a line has been seen to take as symbols, which therefore are no words of the syntax.
    plain: FxHashSet<NameId>,
}

struct Template {
    placeholder: NameId,
    candidates: Candidates,
}

/// The one symbol of a line.
struct Hole<'a> {
    before: &'a str,
    after: &'a str,
    name: NameId,
    addend: i64,
    span: Span,
}

/// The text before the name that is a line's last operand, and that name.
fn last_name(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_end();
    let text = text.strip_suffix(PLAIN_CALL).unwrap_or(text);
    let (before, name) = text.split_at(text.bytes().rposition(|byte| !is_name(byte))? + 1);
    (before.ends_with([' ', '\t', ',']) && name.bytes().next().is_some_and(is_name_start)).then_some((before, name))
}

impl Unit<'_> {
    /// Gives what [`Unit::select`] does.
    pub fn select_quickly(&mut self, line: Line, span: Span) -> Result<Candidates, Diagnostic> {
        if let Some(candidates) = self.hole(line).and_then(|hole| self.fill(&hole, span)) {
            return Ok(candidates);
        }
        let candidates = self.select(line)?;
        if let Some(id) = last_name(line.cursor.rest()).and_then(|(_, name)| self.symbols.find(name)) {
            let mut operands = candidates[0].steps.iter().flat_map(|step| &step.operands);
            let is_it = &mut |part: &Expression| matches!(*part, Expression::Symbol(name, _) if name == id);
            self.grammar.templates.plain.extend(operands.any(|operand| operand.value.any(is_it)).then_some(id));
        }
        Ok(candidates)
    }

    fn hole<'t>(&mut self, Line { cursor, splices, names }: Line<'t>) -> Option<Hole<'t>> {
        match splices {
            _ if names.is_some() => None,
            [] => {
                let (before, text) = last_name(cursor.rest())?;
                let name = match text.starts_with(".L") {
                    true => self.symbols.named(text),
                    false => self.symbols.find(text).filter(|name| self.grammar.templates.plain.contains(name))?,
                };
                let start = cursor.position + before.len();
                Some(Hole { before, after: "", name, addend: 0, span: cursor.at(start + text.len()).span_from(start) })
            }
            &[Splice { position, operand: Operand { value: Expression::Symbol(name, addend), span } }] => {
                let (before, after) = (&cursor.text[cursor.position..position], &cursor.text[position + 1..]);
                Some(Hole { before, after, name, addend, span })
            }
            _ => None,
        }
    }

    fn fill(&mut self, hole: &Hole, span: Span) -> Option<Candidates> {
        let is_label = match self.symbols[hole.name].definition {
            Definition::Undefined => false,
            Definition::Label(_) => true,
            _ => return None,
        };
        let template = self.template(hole, span)?;
        // A label that is behind may settle the line's size at once, which later directives can count on.
        if is_label && !matches!(&template.candidates[..], [only] if only.guards.is_empty()) {
            return None;
        }
        self.symbols.uses += 1;
        let mut candidates = template.candidates.clone();
        for candidate in &mut candidates {
            let guards = candidate.guards.iter_mut().map(|guard| &mut guard.operand);
            for operand in candidate.steps.iter_mut().flat_map(|step| &mut step.operands).chain(guards) {
                let filled = operand.value.replaced(&|part| match *part {
                    Expression::Symbol(name, addend) if name == template.placeholder => {
                        Some(Expression::Symbol(hole.name, addend.wrapping_add(hole.addend)))
                    }
                    _ => None,
                });
                operand.span = if filled.is_some() { hole.span } else { span };
                filled.into_iter().for_each(|value| operand.value = value);
            }
        }
        Some(candidates)
    }

    fn template(&mut self, hole: &Hole, span: Span) -> Option<Rc<Template>> {
        let (mut text, mut splices) = (String::with_capacity(hole.before.len() + hole.after.len() + 1), Vec::new());
        text += hole.before;
        Splice::append(Operand { value: Expression::Here, span }, &mut text, &mut splices);
        text += hole.after;
        if let Some(known) = self.grammar.templates.known.get(&text) {
            return known.clone();
        }
        let placeholder = self.symbols.unlisted("", true);
        splices[0].operand.value = Expression::Symbol(placeholder, 0);
        let before = (self.symbols.uses, self.symbols.entries.len());
        let chosen =
            self.select(Line { cursor: Cursor::new(&text, Origin::Made(span)), splices: &splices, names: None });
        // Another name may change its value, and a literal or a stand-in belongs to one line.
        let is_alone = before == (self.symbols.uses, self.symbols.entries.len());
        let template = chosen.ok().filter(|_| is_alone).map(|candidates| Rc::new(Template { placeholder, candidates }));
        self.grammar.templates.known.insert(text, template.clone());
        template
    }
}
