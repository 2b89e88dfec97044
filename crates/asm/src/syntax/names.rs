//! Operands in the game's dialect, which has names and numbers but no expressions.

use std::cell::RefCell;

use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::parse;
use super::registers::RegisterNames;
use crate::Outcome;
use crate::cursor::{Cursor, is_word};
use crate::model::expression::{Expression, NameId};
use crate::model::symbols::Symbols;

#[derive(Clone)]
pub enum Constant {
    Number(i128),
    Register(String),
}

/// The names that one file can see.
#[derive(Default)]
pub struct Names {
    /// What goes before a label's name to make its symbol, such as `outer.inner.`.
    pub prefix: String,
    /// Each with whether it is public.
    pub constants: FxHashMap<String, (Constant, bool)>,
    /// The labels that operands have named.
    pub uses: RefCell<Vec<(NameId, Span)>>,
}

impl Names {
    /// Reads a constant that stands for a register.
    pub fn register(&self, cursor: &mut Cursor) -> Option<&str> {
        let mut ahead = *cursor;
        let (Constant::Register(register), _) = self.constants.get(name(&mut ahead)?)? else { return None };
        *cursor = ahead;
        Some(register)
    }

    /// Reads a number, a constant, a label or a relative address; `None` if none starts here.
    pub fn value(
        &self,
        cursor: &mut Cursor,
        symbols: &mut Symbols,
        registers: Option<&RegisterNames>,
    ) -> Option<Outcome<Expression>> {
        let start = cursor.start();
        if cursor.eat(".") {
            return Some(signed_number(cursor).map(|distance| Expression::Here.plus(distance)));
        }
        if is_number_start(cursor.peek()) {
            return Some(signed_number(cursor).map(Expression::Number));
        }
        let name = name(cursor).filter(|name| registers.is_none_or(|registers| !registers.contains(name)))?;
        match self.constants.get(name) {
            Some((Constant::Number(value), _)) => Some(Ok(Expression::Number(*value))),
            Some((Constant::Register(_), _)) => None,
            None => {
                let label = self.label(name, symbols);
                self.uses.borrow_mut().push((label, cursor.span_from(start)));
                Some(Ok(Expression::Symbol(label, 0)))
            }
        }
    }

    pub fn label(&self, name: &str, symbols: &mut Symbols) -> NameId {
        symbols.named(&format!("{}{name}", self.prefix))
    }
}

pub fn is_name_part(byte: u8) -> bool {
    byte.is_ascii() && is_word(byte)
}

pub fn name<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    matches!(cursor.peek(), b'a'..=b'z' | b'A'..=b'Z' | b'_').then(|| cursor.take_while(is_name_part))
}

pub fn is_number_start(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'#' | b'-' | b'+')
}

pub fn number(cursor: &mut Cursor) -> Outcome<u64> {
    let (before, is_hexadecimal) = (*cursor, cursor.eat("#x"));
    let digits = cursor.word();
    let value = parse::number(&if is_hexadecimal { format!("0x{digits}") } else { digits.to_owned() }, false);
    value.and_then(|value| value.try_into().ok()).ok_or_else(|| before.expected("a number of at most 64 bits"))
}

pub fn signed_number(cursor: &mut Cursor) -> Outcome<i128> {
    let sign = if cursor.eat("-") { -1 } else { 1 };
    cursor.position += usize::from(sign == 1 && cursor.peek() == b'+');
    Ok(sign * i128::from(number(cursor)?))
}

/// Any text as letters, digits and `_`.
pub fn plain_name(name: &str) -> String {
    name.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect()
}
