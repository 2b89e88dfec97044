//! The bits of instructions, forms, formats and relocations, as they are written.

use super::lexer::{Kind, Token};
use super::stream::check_distinct;
use super::tree::Term;
use super::{Parser, Result, error, limit};
use crate::{Signedness, Size};

#[derive(Default)]
pub struct Bits {
    pub words: Vec<Vec<Written>>,
    /// A word's index, and the value at which it is left out.
    pub default: Option<(usize, Term)>,
    pub named: Vec<(Token, Type, Term)>,
}

pub struct Written {
    pub term: Term,
    pub size: Option<Type>,
}

/// `s12`, `u(N)`, or after a colon a plain width.
pub enum Type {
    Known(Size),
    Computed(Option<Signedness>, Term),
}

pub const ONE_DEFAULT: &str = "only one word of an instruction can have a `default`";

fn signedness(letter: &str) -> Option<Signedness> {
    match letter {
        "s" => Some(Signedness::Signed),
        "u" => Some(Signedness::Unsigned),
        "i" => Some(Signedness::Either),
        _ => None,
    }
}

impl Parser<'_> {
    /// Words, and the formulas that they name.
    pub fn bits(&mut self) -> Result<Bits> {
        let (mut words, mut default) = (Vec::new(), None);
        while words.is_empty() || self.eat(",") {
            let pieces = self.pieces(false)?;
            if pieces.is_empty() {
                return self.expected("bits");
            }
            if self.eat("default")
                && let Some((_, first)) = default.replace((words.len(), self.term()?))
            {
                return error(first.span, ONE_DEFAULT);
            }
            words.push(pieces);
        }
        Ok(Bits { words, default, named: self.named_formulas()? })
    }

    pub fn named_formulas(&mut self) -> Result<Vec<(Token, Type, Term)>> {
        let mut named = Vec::new();
        while named.len() < limit::OPERANDS && self.eat_continued("where") {
            let name = self.name("a name")?;
            self.expect(":")?;
            let size = self.size_or_width()?;
            self.expect("=")?;
            named.push((name, size, self.term()?));
        }
        check_distinct(named.iter().map(|(name, ..)| name)).map(|()| named)
    }

    pub fn pieces(&mut self, in_form: bool) -> Result<Vec<Written>> {
        let mut pieces = Vec::new();
        loop {
            let next = self.peek();
            let is_keyword =
                ["cycles", "delay", "where", "default"].iter().any(|word| next.is(word)) || in_form && next.is("value");
            if is_keyword || !matches!(next.kind, Kind::Name | Kind::Number) && !next.is("(") {
                return Ok(pieces);
            }
            let term = self.prefixed()?;
            pieces.push(Written { term, size: self.eat(":").then(|| self.size_or_width()).transpose()? });
        }
    }

    /// A type such as `s12` or `u(N)`, if one comes next.
    pub fn size(&mut self) -> Result<Option<Type>> {
        let next = self.peek().clone();
        let Some((letter, digits)) = next.text.split_at_checked(1).filter(|_| next.kind == Kind::Name) else {
            return Ok(None);
        };
        let Some(signedness) = signedness(letter) else { return Ok(None) };
        if digits.is_empty() && self.ahead(1).is("(") && !self.ahead(1).spaced {
            self.advance();
            return Ok(Some(Type::Computed(Some(signedness), self.prefixed()?)));
        }
        match digits.parse() {
            Ok(width @ 1..=64) => {
                self.advance();
                Ok(Some(Type::Known(Size { signedness, width })))
            }
            Ok(_) => error(next.span, "a number operand has from 1 to 64 bits"),
            Err(_) => Ok(None),
        }
    }

    fn size_or_width(&mut self) -> Result<Type> {
        self.size()?.map_or_else(|| Ok(Type::Computed(None, self.prefixed()?)), Ok)
    }
}
