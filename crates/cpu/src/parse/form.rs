//! Forms: operands with several spellings, each with its own bits and value.

use isacc_bits::{WIDEST, Width};
use isacc_source::{Diagnostic, Span};

use super::bits::Bits;
use super::names::Meaning;
use super::rule::{FormShape, Head};
use super::width::{Value, bits};
use super::{Parser, Result, error, limit};
use crate::{Effect, Form, FormId, Prefix, Rule, RuleId, Spelling};

/// A form while it is read.
struct FormDraft {
    /// Its alternatives are those of every dialect, and their further spellings.
    form: Form,
    shape: FormShape,
    values: Vec<(RuleId, Option<Value>)>,
}

impl Parser<'_> {
    pub fn form(&mut self) -> Result<()> {
        let name = self.name("the name of the form")?;
        let declared = self.eat(":").then(|| self.number("a width", 1..=WIDEST)).transpose()?;
        let (parts, widths, alternatives) = Default::default();
        let form = Form { name: name.text.to_string(), parts, widths, alternatives, span: name.span };
        let mut draft = FormDraft { form, shape: FormShape::default(), values: Vec::new() };
        self.block(|parser| parser.form_entry(&mut draft))?;
        let FormDraft { mut form, mut shape, values } = draft;
        let all = form.alternatives.clone();
        form.alternatives.retain(|&rule| self.cpu.dialects.is_original(Spelling::Instruction(rule)));
        form.widths = shape.widths.iter().map(|widths| widths.first().copied().filter(|_| widths.len() == 1)).collect();
        if form.alternatives.is_empty() {
            return error(name.span, "a form needs at least one alternative");
        } else if form.alternatives.iter().all(|&rule| self.cpu.rules[rule].is_variant) {
            return error(name.span, "a form needs an alternative that is not a `variant`");
        }
        let given = || values.iter().filter_map(|(_, value)| value.as_ref());
        if given().next().is_some() {
            let plain = if given().all(|value| matches!(value.as_number(), Some(0 | 1))) { 1 } else { self.cpu.word };
            let width = declared.or(given().find_map(Value::width)).unwrap_or(plain);
            shape.value = Some(width);
            values.into_iter().try_for_each(|(rule, value)| self.set_value(rule, value, width))?;
        } else if declared.is_some() {
            return error(name.span, "this form has a width, but no alternative has a `value`");
        }
        all.iter().try_for_each(|&rule| self.check_masks(&self.cpu.rules[rule]))?;
        self.shapes.push(shape);
        self.cpu.dialects.vocabulary.alternatives.push(all);
        let id = self.cpu.forms.push(form);
        self.declare(&name, Meaning::Form(id))
    }

    fn form_entry(&mut self, draft: &mut FormDraft) -> Result<()> {
        if self.eat("in") {
            return self.in_dialect(&mut |parser| parser.form_entry(draft));
        } else if self.eat("also") {
            return self.further_spellings().map(|rules| draft.form.alternatives.extend(rules));
        }
        let (rule, value) = self.alternative(&mut draft.form, &mut draft.shape)?;
        self.spelt(Spelling::Instruction(rule));
        draft.form.alternatives.push(rule);
        draft.values.push((rule, value));
        Ok(())
    }

    fn set_value(&mut self, rule: RuleId, value: Option<Value>, width: Width) -> Result<()> {
        let rule = &mut self.cpu.rules[rule];
        let Some(value) = value else {
            return error(rule.span, "this alternative needs a `value`, as the others have one");
        };
        let value = value
            .fit(width)
            .map_err(|problem| problem.note(format!("the values of this form have {}", bits(width))))?;
        let effect = rule.effect.get_or_insert_default();
        effect.store.take_if(|store| effect.locals[store.value] != width);
        effect.value = Some(value);
        Ok(())
    }

    fn alternative(&mut self, form: &mut Form, shape: &mut FormShape) -> Result<(RuleId, Option<Value>)> {
        let head = Head { is_variant: self.eat("variant"), ..self.head(false)? };
        let written = self.parts(form, head.span)?;
        let layout = self.lay_out(&written, &head.operands, &head.scope, false)?;
        if layout.prefix != Prefix::None {
            return error(head.span, "only a word of an instruction can have a `default`");
        } else if layout.encoding.words.len() != form.parts.len() {
            return error(head.span, "a part is one word; give each word a name, as in `{ mode: …, extra: … }`");
        }
        self.check_operands(&layout, &head.spans)?;
        shape.widths.resize(form.parts.len(), Vec::new());
        for (known, widths) in shape.widths.iter_mut().zip(self.widths(&layout)?) {
            known.extend(widths);
            known.sort_unstable();
            known.dedup();
        }
        let encoding = layout.encoding;
        let (mut term, mut cycles, mut meaning, mut given) = (None, 0, String::new(), Vec::new());
        loop {
            if self.continues_with("value") && self.eat_once("value", &mut given)? {
                let position = self.stream.position;
                (term, meaning) = (Some(self.term()?), self.text_since(position));
            } else if self.continues_with("cycles") && self.eat_once("cycles", &mut given)? {
                cycles = self.cycles()?;
            } else {
                break;
            }
        }
        let (mut effect, scope) = match self.continues_with("{") {
            true => {
                let position = self.stream.position;
                let effect = self.effect(&head.scope)?;
                meaning += &format!("{}after {}", if term.is_some() { ", " } else { "" }, self.text_since(position));
                effect
            }
            false => (Effect::default(), head.scope.clone()),
        };
        let value = term.as_ref().map(|term| self.unmarked_value(term, &scope)).transpose()?;
        effect.store = term.and_then(|term| self.target(&term, &scope).ok()).map(|target| target.store(&mut effect));
        (shape.work, shape.operands) = (shape.work.max(self.rule_work), shape.operands.max(head.size));
        Ok((self.cpu.rules.push(Rule { meaning, ..head.into_rule(encoding, Some(effect), cycles, 0) }), value))
    }

    /// The bits of an alternative, one word for each of the form's parts. The first alternative names them all.
    fn parts(&mut self, form: &mut Form, span: Span) -> Result<Bits> {
        let mut parts = Vec::new();
        if !self.eat_continued("=") {
            parts.push((form.parts.first().cloned().unwrap_or_default(), Vec::new(), span));
        } else if self.eat("{") {
            while !self.eat_continued("}") {
                let name = self.name("the name of a part")?;
                self.expect(":")?;
                if parts.len() == limit::OPERANDS || parts.iter().any(|(known, ..)| *known == *name.text) {
                    return error(name.span, format!("a form has at most {} parts, each named once", limit::OPERANDS));
                }
                parts.push((name.text.to_string(), self.pieces(true)?, name.span));
                if !self.continues_with("}") {
                    self.expect(",")?;
                }
            }
        } else {
            parts.push((String::new(), self.pieces(true)?, span));
        }
        if form.alternatives.is_empty() {
            form.parts = parts.iter().map(|(name, ..)| name.clone()).collect();
            form.parts.extend(parts.is_empty().then(String::new));
        }
        let mut words: Vec<_> = form.parts.iter().map(|_| Vec::new()).collect();
        for (name, pieces, span) in parts {
            let Some(index) = form.parts.iter().position(|part| *part == name) else {
                let problem = Diagnostic::error(span, "this alternative's parts are not those of the first");
                return Err(problem.note_at(
                    self.cpu.rules[form.alternatives[0]].span,
                    "the first must name every part, even an empty one",
                ));
            };
            words[index] = pieces;
        }
        Ok(Bits { words, default: None, named: self.named_formulas()? })
    }

    /// The width of a form's value, for a rule that uses it here.
    pub fn form_width(&mut self, form: FormId, span: Span) -> Result<Width> {
        self.spend_on_rule(self.shapes[form].work, span)?;
        self.shapes[form].value.ok_or_else(|| {
            let form = &self.cpu.forms[form];
            Diagnostic::error(span, format!("form `{}` has no value", form.name))
                .note_at(form.span, "give its alternatives a `value`")
        })
    }
}
