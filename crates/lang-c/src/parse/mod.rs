//! The grammar of C, by recursive descent. Functions are named after what they read, and hand
//! each construct to the [`Checker`].
//!
//! An error gives up the statement or declaration around it; reading goes on after its end.

mod assembly;
mod attribute;
mod declaration;
mod declarator;
mod enumeration;
mod expression;
mod initializer;
mod literal;
mod placement;
mod pragma;
mod primary;
mod specifier;
mod statement;
mod tag;
mod word;

use isacc_preprocess::{Name, Token, TokenKind};
use isacc_source::Span;

pub use attribute::{is_known_attribute, is_standard_attribute};
pub use word::{is_reserved, reserved_names};

use crate::check::{Checked, Checker, Reported};
use pragma::Pragmas;
use word::Word;

/// How deeply parentheses, blocks, declarators and types may nest.
const DEEPEST_NESTING: u32 = 2000;
const MOST_ERRORS: usize = 50;

/// Reads a translation unit into `check`.
pub fn parse(mut tokens: Vec<Token>, check: &mut Checker) {
    let pragmas = Pragmas::extract(&mut tokens);
    let words = word::classify(&tokens, check.options.standard);
    let mut parser = Parser { tokens, words, position: 0, nesting: 0, stopped: false, pragmas, check };
    parser.obey_pragmas();
    while !parser.at(Word::End) {
        parser.recovering(Parser::external_declaration);
    }
    if !parser.stopped {
        parser.check.finish_file();
    }
}

struct Parser<'a, 'b> {
    /// Ends with one `End`, which is never passed.
    tokens: Vec<Token>,
    words: Vec<Word>,
    position: usize,
    nesting: u32,
    /// The rest of the file has been given up.
    stopped: bool,
    pragmas: Pragmas,
    check: &'a mut Checker<'b>,
}

impl Parser<'_, '_> {
    fn word(&self) -> Word {
        self.words[self.position]
    }

    fn word_ahead(&self, distance: usize) -> Word {
        self.words.get(self.position + distance).copied().unwrap_or(Word::End)
    }

    fn at(&self, word: Word) -> bool {
        self.word() == word
    }

    fn is_c23(&self) -> bool {
        self.check.options.standard.is_c23()
    }

    fn token(&self) -> Token {
        self.tokens[self.position]
    }

    fn span(&self) -> Span {
        self.token().span
    }

    /// From `start` to the last token that was read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        self.position += usize::from(token.kind != TokenKind::End);
        self.check.quiet = token.quiet;
        self.obey_pragmas();
        token
    }

    fn eat(&mut self, word: Word) -> bool {
        let found = self.at(word);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, word: Word) -> Checked<Span> {
        if self.at(word) {
            return Ok(self.advance().span);
        }
        // A missing `;` at the end of a line is reported there, and reading goes on as if it stood there.
        if word == Word::Semicolon && self.token().starts_line && !self.stopped {
            let last = self.tokens[self.position.saturating_sub(1)].span;
            self.check.error(Span { start: last.end, ..last }, "expected `;`");
            return Ok(last);
        }
        self.expected(&format!("`{}`", word.spelling()))
    }

    fn expected<T>(&mut self, what: &str) -> Checked<T> {
        let found = match self.word() {
            Word::End if std::mem::replace(&mut self.stopped, true) => return Err(Reported),
            Word::End => "the end of the file".into(),
            Word::String => "a string".into(),
            _ => format!("`{}`", self.check.text(self.token().spelling)),
        };
        self.check.fail(self.span(), format!("expected {what}, found {found}"))
    }

    fn identifier(&mut self) -> Checked<(Name, Span)> {
        if !self.at(Word::Identifier) {
            return self.expected("a name");
        }
        let token = self.advance();
        Ok((token.spelling, token.span))
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.expect(Word::OpenParenthesis)?;
        let result = self.nested(inside)?;
        self.expect(Word::CloseParenthesis)?;
        Ok(result)
    }

    /// Every recursion of the grammar passes through here.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.limit_nesting(self.nesting)?;
        self.nesting += 1;
        let result = inside(self);
        self.nesting -= 1;
        result
    }

    fn limit_nesting(&mut self, depth: u32) -> Checked<()> {
        if depth < DEEPEST_NESTING {
            Ok(())
        } else {
            Err(self.stop(&format!("this nests deeper than the limit of {DEEPEST_NESTING} levels")))
        }
    }

    fn stop(&mut self, reason: &str) -> Reported {
        if !std::mem::replace(&mut self.stopped, true) {
            self.check.error(self.span(), reason);
        }
        self.position = self.tokens.len() - 1;
        Reported
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.check.open_scope();
        let result = inside(self);
        self.check.close_scope();
        result
    }

    /// Reads an operand that, if `is_dead`, never runs.
    fn unevaluated<T>(&mut self, is_dead: bool, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.check.unevaluated += u32::from(is_dead);
        let result = inside(self);
        self.check.unevaluated -= u32::from(is_dead);
        result
    }

    /// Reads a statement or a declaration, or after an error in it, skips it.
    fn recovering(&mut self, item: impl FnOnce(&mut Self) -> Checked<()>) {
        let (start, lengths) = (self.position, self.check.lengths.len());
        if item(self).is_err() && !self.stopped {
            self.check.lengths.truncate(lengths);
            self.position = self.end_of_item(start).max(start + 1).min(self.tokens.len() - 1);
        }
        if self.check.errors >= MOST_ERRORS {
            self.stop(&format!("stopped after {MOST_ERRORS} errors"));
        }
    }

    /// The position after the item that began at `start` and reaches at least to here.
    fn end_of_item(&self, start: usize) -> usize {
        let (mut braces, mut parentheses, mut is_body) = (0usize, 0usize, false);
        for position in start..self.words.len() - 1 {
            let ends = match self.words[position] {
                Word::OpenParenthesis => {
                    parentheses += 1;
                    false
                }
                Word::CloseParenthesis => {
                    parentheses = parentheses.saturating_sub(1);
                    false
                }
                Word::OpenBrace => {
                    let follows_head = position == start
                        || matches!(self.words[position - 1], Word::CloseParenthesis | Word::Else | Word::Semicolon);
                    is_body = if braces == 0 { follows_head && parentheses == 0 } else { is_body };
                    braces += 1;
                    false
                }
                Word::CloseBrace if braces == 0 => return position,
                Word::CloseBrace => {
                    braces -= 1;
                    is_body
                }
                Word::Semicolon => parentheses == 0 || self.words[start] != Word::For,
                _ => false,
            };
            if ends && braces == 0 && position + 1 >= self.position && self.words[position + 1] != Word::Else {
                return position + 1;
            }
        }
        self.words.len() - 1
    }

    /// The position of the `)` that closes the `(` at `open`, if the statement has one.
    fn closing_parenthesis(&self, open: usize) -> Option<usize> {
        let mut depth = 0usize;
        let length = self.words[open..].iter().position(|word| {
            depth = match word {
                Word::OpenParenthesis => depth + 1,
                Word::CloseParenthesis => depth.saturating_sub(1),
                _ => depth,
            };
            depth == 0
        });
        length.filter(|&length| length > 0).map(|length| open + length)
    }
}
