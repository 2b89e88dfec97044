//! `.macro`, `.rept`, `.irp` and `.irpc`: text that is read again, with substitutions.

use std::rc::Rc;

use isacc_source::{Diagnostic, Span};

use super::directives::{self, Directive};
use super::{Leaving, Reader, label, lower_case};
use crate::Outcome;
use crate::cursor::{Cursor, Origin, Statements, is_name};

pub struct Macro {
    parameters: Vec<Parameter>,
    body: String,
    span: Span,
}

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

impl Reader<'_> {
    pub(super) fn define_macro(&mut self, cursor: &mut Cursor, following: &mut Statements, span: Span) -> Outcome {
        let body = block(following, Directive::Macro, ".endm", span)?.0.rest().to_owned();
        let name = cursor.expect_name()?;
        let mut parameters = Vec::new();
        cursor.eat(",");
        while !cursor.at_end() {
            let name = cursor.expect_name()?.to_owned();
            let qualifier = if cursor.eat(":") { Some((*cursor, cursor.word())) } else { None };
            let (is_required, takes_rest) = match qualifier {
                None => (false, false),
                Some((_, "req")) => (true, false),
                Some((_, "vararg")) => (false, true),
                Some((before, _)) => return Err(before.expected("`req` or `vararg`")),
            };
            let default = if cursor.eat("=") { argument(cursor).to_owned() } else { String::new() };
            parameters.push(Parameter { name, default, is_required, takes_rest });
            cursor.eat(",");
        }
        if !self.unit.grammar.spellings(name).is_empty() {
            self.unit.forget_lines();
        }
        match self.macros.insert(name.to_ascii_lowercase(), Rc::new(Macro { parameters, body, span })) {
            Some(old) => Err(Diagnostic::error(span, format!("macro `{name}` is already defined"))
                .note_at(old.span, "first defined here")),
            None => Ok(()),
        }
    }

    pub(super) fn invoke(&mut self, invoked: &Macro, mut cursor: Cursor, span: Span) -> Outcome {
        let parameters = &invoked.parameters;
        let mut values: Vec<(&str, &str)> = parameters.iter().map(|each| (&each.name[..], &each.default[..])).collect();
        let mut next = 0;
        while !cursor.at_end() {
            let mut named = cursor;
            let name = named.name().filter(|_| named.eat("=") && named.ahead(0) != b'=');
            if let Some(index) = parameters.iter().position(|parameter| Some(&parameter.name[..]) == name) {
                (cursor, next) = (named, index);
            }
            let value = match parameters.get(next) {
                Some(parameter) if parameter.takes_rest => cursor.take_rest(),
                Some(_) => argument(&mut cursor),
                None => {
                    return Err(cursor
                        .expected("no more arguments")
                        .note_at(invoked.span, "the macro is defined here"));
                }
            };
            if !value.is_empty() {
                values[next].1 = value;
            }
            next += 1;
            cursor.eat(",");
        }
        if let Some((missing, _)) =
            parameters.iter().zip(&values).find(|(each, value)| each.is_required && value.1.is_empty())
        {
            return Err(Diagnostic::error(span, format!("this needs a value for `{}`", missing.name)));
        }
        self.expand(&invoked.body, &values, span)?;
        self.leaving.take_if(|leaving| *leaving == Leaving::Expansion);
        Ok(())
    }

    fn expand(&mut self, body: &str, values: &[(&str, &str)], span: Span) -> Outcome {
        let (mut text, mut rest) = (String::with_capacity(body.len()), body);
        let serial = self.invocations.to_string();
        self.invocations += 1;
        while let Some((before, after)) = rest.split_once('\\') {
            let name = &after[..after.bytes().take_while(|&byte| is_name(byte)).count()];
            let (value, length) = match values.iter().find(|value| value.0 == name) {
                Some(value) => (value.1, name.len()),
                None if after.starts_with("()") => ("", 2),
                None if after.starts_with('@') => (&serial[..], 1),
                None if after.starts_with('\\') => ("\\\\", 1),
                None => ("\\", 0),
            };
            self.check_expansion(text.len() + value.len(), span)?;
            text.extend([before, value]);
            rest = &after[length..];
        }
        text += rest;
        self.nested(&text, span, |reader| reader.run(Statements(Cursor::new(&text, Origin::Made(span)))))
    }

    pub(super) fn repeat(&mut self, cursor: &mut Cursor, following: &mut Statements, span: Span) -> Outcome {
        let body = block(following, Directive::Repeat, ".endr", span)?;
        let count = self.count(cursor)?;
        self.foresee(body.0.rest(), count, span)?;
        for _ in 0..count {
            self.nested(body.0.rest(), span, |reader| reader.run(body))?;
            if self.is_stopped() {
                break;
            }
        }
        self.leaving.take_if(|leaving| *leaving == Leaving::Expansion);
        Ok(())
    }

    pub(super) fn iterate(
        &mut self,
        by_character: bool,
        cursor: &mut Cursor,
        following: &mut Statements,
        span: Span,
    ) -> Outcome {
        let body = block(following, Directive::Repeat, ".endr", span)?.0.rest();
        let name = cursor.expect_name()?;
        let mut values = Vec::new();
        cursor.eat(",");
        while values.is_empty() || !cursor.at_end() {
            match argument(cursor) {
                value if by_character && !value.is_empty() => values.extend(value.split_inclusive(|_| true)),
                value => values.push(value),
            }
            cursor.eat(",");
        }
        for value in values {
            if !self.is_stopped() {
                self.expand(body, &[(name, value)], span)?;
            }
        }
        self.leaving.take_if(|leaving| *leaving == Leaving::Expansion);
        Ok(())
    }
}

/// Takes the statements up to the one that closes a block.
fn block<'a>(following: &mut Statements<'a>, opener: Directive, closer: &str, span: Span) -> Outcome<Statements<'a>> {
    let (start, mut depth) = (following.0, 0usize);
    for mut cursor in following {
        while label(&mut cursor).is_some() {}
        let (end, word) = (cursor.position, lower_case(cursor.word()));
        match directives::find(&word) {
            Some(Directive::Iterate { .. }) if opener == Directive::Repeat => depth += 1,
            Some(found) if found == opener => depth += 1,
            _ if word != closer => {}
            _ if depth == 0 => return Ok(Statements(Cursor { text: &start.text[..end], ..start })),
            _ => depth -= 1,
        }
    }
    Err(Diagnostic::error(span, format!("this has no `{closer}`")))
}

/// One argument, without the quotes around it. It ends at a comma, or at a blank between two values.
fn argument<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let (start, mut depth) = (cursor.start(), 0usize);
    while !cursor.rest().is_empty() {
        match cursor.ahead(0) {
            b',' if depth == 0 => break,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b'\'' if cursor.ahead(2) == b'\'' => cursor.position += 2,
            b'"' => {
                let (opening, mut is_escaped) = (cursor.position, false);
                let closing = cursor.rest().bytes().skip(1).position(|byte| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = byte == b'\\';
                        byte == b'"'
                    }
                });
                cursor.position += closing.map_or(0, |length| length + 1);
                if opening == start && closing.is_some() {
                    cursor.position += 1;
                    return &cursor.text[start + 1..cursor.position - 1];
                }
            }
            b' ' | b'\t' if depth == 0 => {
                let is_operator = |byte: u8| b"+-*/&|^<>=~!".contains(&byte);
                let before = cursor.text.as_bytes()[cursor.position - 1];
                if is_operator(cursor.peek()) || is_operator(before) {
                    continue;
                }
                break;
            }
            _ => {}
        }
        cursor.position = cursor.text.ceil_char_boundary(cursor.position + 1);
    }
    cursor.text[start..cursor.position].trim_end()
}
