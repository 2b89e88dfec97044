//! `#pragma` and `_Pragma`. Those that are not about preprocessing go on to the parser.

use isacc_source::Diagnostic;

use crate::lexer::Item;
use crate::scan::unquote;
use crate::{Preprocessor, Result, Token, TokenKind};

/// Splits off the word that starts `text`.
fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    (word, rest.trim())
}

/// The string that a pragma takes, with or without parentheses.
fn string_operand(text: &str, place: Token) -> Result<String> {
    let inside = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text);
    unquote(inside.trim()).ok_or_else(|| Diagnostic::error(place.span, "this pragma needs a string"))
}

impl Preprocessor<'_> {
    pub(crate) fn pragma_operator(&mut self, name: Token) -> Result<()> {
        let [open, string, close] = std::array::from_fn(|_| self.next_expanded());
        let well_formed =
            open.is(self.words.open) && string.token.kind == TokenKind::String && close.is(self.words.close);
        match unquote(self.text(string)).filter(|_| well_formed) {
            Some(text) => self.pragma(text.trim(), name),
            None => Err(Diagnostic::error(name.span, "`_Pragma` needs a string in parentheses")),
        }
    }

    pub(crate) fn pragma(&mut self, text: &str, place: Token) -> Result<()> {
        let (word, operand) = first_word(text);
        match (word, first_word(operand)) {
            ("once", _) => self.headers.include_once(self.file.lexer.file.clone()),
            ("push_macro", _) => {
                let name = self.names.intern(&string_operand(operand, place)?);
                self.pushed_macros.entry(name).or_default().push(self.macros[name].clone());
            }
            ("pop_macro", _) => {
                let name = self.names.intern(&string_operand(operand, place)?);
                if let Some(definition) = self.pushed_macros.get_mut(&name).and_then(Vec::pop) {
                    self.macros[name] = definition;
                }
            }
            ("GCC", ("system_header", _)) => self.file.lexer.system |= !self.includers.is_empty(),
            ("GCC", ("warning", text)) => self.report(Diagnostic::warning(place.span, string_operand(text, place)?)),
            ("GCC", ("error", text)) => return Err(Diagnostic::error(place.span, string_operand(text, place)?)),
            _ => {
                let pragma = Item::spelt(TokenKind::Pragma, text, place.span, self.names).token;
                self.output.tokens.push(Token { starts_line: true, quiet: place.quiet, ..pragma });
            }
        }
        Ok(())
    }
}
