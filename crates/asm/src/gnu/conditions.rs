//! `.if` and its family.

use isacc_source::{Diagnostic, Span};

use super::Reader;
use crate::Outcome;
use crate::cursor::Cursor;

struct Open {
    span: Span,
    is_active: bool,
    /// No later branch may be taken.
    is_decided: bool,
    has_else: bool,
}

/// The conditionals that are open in one file or expansion.
#[derive(Default)]
pub struct Conditions(Vec<Open>);

impl Conditions {
    pub fn is_active(&self) -> bool {
        self.0.last().is_none_or(|open| open.is_active)
    }

    pub fn innermost(&self) -> Option<Span> {
        self.0.last().map(|open| open.span)
    }
}

#[derive(Clone, Copy)]
enum Test {
    Value(fn(i128) -> bool),
    Defined(bool),
    Blank(bool),
    SameText(bool),
}

fn test(directive: &str) -> Option<Test> {
    Some(match directive.strip_prefix(".if")? {
        "" | "ne" => Test::Value(|value| value != 0),
        "eq" => Test::Value(|value| value == 0),
        "lt" => Test::Value(|value| value < 0),
        "le" => Test::Value(|value| value <= 0),
        "gt" => Test::Value(|value| value > 0),
        "ge" => Test::Value(|value| value >= 0),
        "def" => Test::Defined(true),
        "ndef" | "notdef" => Test::Defined(false),
        "b" => Test::Blank(true),
        "nb" => Test::Blank(false),
        "c" | "eqs" => Test::SameText(true),
        "nc" | "nes" => Test::SameText(false),
        _ => return None,
    })
}

impl Reader<'_> {
    /// Says whether the directive was one of this family.
    pub(super) fn conditional(
        &mut self,
        directive: &str,
        mut cursor: Cursor,
        span: Span,
        conditions: &mut Conditions,
    ) -> Outcome<bool> {
        let test = match directive {
            ".elseif" => test(".if"),
            ".else" | ".endif" => None,
            _ if let Some(test) = test(directive) => {
                let is_decided = !conditions.is_active();
                conditions.0.push(Open { span, is_active: false, is_decided, has_else: false });
                Some(test)
            }
            _ => return Ok(false),
        };
        let unopened = || Diagnostic::error(span, format!("`{directive}` has no `.if`"));
        if directive == ".endif" {
            conditions.0.pop().ok_or_else(unopened)?;
            return cursor.expect_end().map(|()| true);
        }
        let open = conditions.0.last_mut().ok_or_else(unopened)?;
        if std::mem::replace(&mut open.has_else, test.is_none()) {
            return Err(Diagnostic::error(span, format!("`{directive}` comes after the `.else`")));
        }
        open.is_active = false;
        // After a mistake in the test, neither branch is read.
        if !std::mem::replace(&mut open.is_decided, true) {
            open.is_active = test.map_or(Ok(true), |test| self.holds(test, &mut cursor))?;
            open.is_decided = open.is_active;
            cursor.expect_end()?;
        }
        Ok(true)
    }

    fn holds(&mut self, test: Test, cursor: &mut Cursor) -> Outcome<bool> {
        Ok(match test {
            Test::Value(test) => test(self.constant(cursor)?),
            Test::Defined(wanted) => {
                let name = self.unit.symbols.find(cursor.expect_name()?);
                name.is_some_and(|name| self.unit.symbols[name].is_defined()) == wanted
            }
            Test::Blank(wanted) => cursor.take_rest().is_empty() == wanted,
            Test::SameText(wanted) => {
                let first = compared_text(cursor)?;
                cursor.expect(",")?;
                (first == compared_text(cursor)?) == wanted
            }
        })
    }
}

fn compared_text(cursor: &mut Cursor) -> Outcome<Vec<u8>> {
    match cursor.peek() {
        b'"' | b'\'' => cursor.quoted(),
        _ => Ok(cursor.take_while(|byte| byte != b',').trim().into()),
    }
}
