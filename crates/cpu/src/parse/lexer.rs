//! Text to tokens. Brackets are matched here, so later stages can skip a block by counting.
//!
//! A string is not one token: its text and the holes in braces are lexed like everything else.
//! Loops therefore substitute inside strings, and mistakes there have exact places.

use std::rc::Rc;

use isacc_source::{Diagnostic, File, Span};

use super::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Symbol,
    /// A line break or `;`.
    Break,
    Documentation,
    Quote,
    Text,
    Hole,
    EndHole,
    EndQuote,
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Rc<str>,
    pub span: Span,
    /// White space comes before it. `f(x)` is a call, but `f (x)` is two pieces of an encoding.
    pub spaced: bool,
}

impl Token {
    /// Whether this is the given keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Name | Kind::Symbol)
            && self.text.as_bytes().first() == text.as_bytes().first()
            && *self.text == *text
    }

    pub fn describe(&self) -> String {
        match self.kind {
            Kind::Break if &*self.text == "\n" => "the end of the line".into(),
            Kind::Quote => "a string".into(),
            Kind::EndQuote => "the end of the string".into(),
            Kind::Documentation => "a `///` comment".into(),
            Kind::End if self.text.is_empty() => "the end of the file".into(),
            _ => format!("`{}`", self.text),
        }
    }

    /// A number's value, and the bits that its digits spell unless it is decimal.
    pub fn number(&self) -> Result<(i128, Option<u32>)> {
        let (digits, bits) = match self.text.get(..2) {
            Some("0x") => (&self.text[2..], Some(4)),
            Some("0o") => (&self.text[2..], Some(3)),
            Some("0b") => (&self.text[2..], Some(1)),
            _ => (&self.text[..], None),
        };
        let scale = ["K", "M", "G"].iter().position(|suffix| digits.ends_with(suffix));
        let digits = digits[..digits.len() - usize::from(scale.is_some())].replace('_', "");
        let value = i128::from_str_radix(&digits, bits.map_or(10, |bits| 1 << bits));
        match value.map(|value| value.checked_mul(1 << scale.map_or(0, |index| 10 * (index + 1)))) {
            Ok(Some(value)) => {
                Ok((value, bits.filter(|_| scale.is_none()).map(|bits| bits * digits.len().min(999) as u32)))
            }
            Err(problem) if *problem.kind() != std::num::IntErrorKind::PosOverflow => {
                error(self.span, format!("`{}` is not a number", self.text))
            }
            _ => error(self.span, "this number has more than 127 bits"),
        }
    }
}

const PAIRS: [&str; 14] = ["..", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "&=", "|=", "^="];
const SINGLES: &str = "(){}[],.:=+-*/%&|^~!<>?`";

pub fn lex(file: &File) -> Result<Vec<Token>> {
    let mut lexer = Lexer { file, at: 0, spaced: false, tokens: Vec::new(), open: Vec::new() };
    while let Some(character) = lexer.rest().chars().next() {
        match lexer.open.last() {
            Some(token) if token.kind == Kind::Quote => lexer.inside_string()?,
            _ => lexer.token(character)?,
        }
    }
    if let Some(token) = lexer.open.last() {
        return error(token.span, format!("this `{}` is never closed", token.text));
    }
    lexer.push(Kind::End, 0);
    Ok(lexer.tokens)
}

struct Lexer<'a> {
    file: &'a File,
    at: usize,
    spaced: bool,
    tokens: Vec<Token>,
    /// The brackets, strings and holes that are not closed yet.
    open: Vec<Token>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.at..]
    }

    fn span(&self, length: usize) -> Span {
        Span::new(self.file.id, self.at, self.at + length)
    }

    fn push(&mut self, kind: Kind, length: usize) {
        self.push_text(kind, length, &self.rest()[..length]);
    }

    fn push_text(&mut self, kind: Kind, length: usize, text: &str) {
        let spaced = std::mem::take(&mut self.spaced);
        self.tokens.push(Token { kind, text: text.into(), span: self.span(length), spaced });
        self.at += length;
    }

    fn open(&mut self, kind: Kind) {
        self.push(kind, 1);
        self.open.extend(self.tokens.last().cloned());
    }

    fn skip(&mut self, length: usize) {
        self.at += length;
        self.spaced = true;
    }

    fn token(&mut self, first: char) -> Result<()> {
        let rest = self.rest();
        match first {
            '\n' => self.line_break()?,
            ';' => self.push(Kind::Break, 1),
            '"' => self.open(Kind::Quote),
            '(' | '[' | '{' => self.open(Kind::Symbol),
            ')' | ']' | '}' => self.close(first)?,
            '/' if rest.starts_with("//") => self.line_comment(),
            '/' if let Some(comment) = rest.strip_prefix("/*") => match comment.find("*/") {
                Some(end) => self.skip(end + 4),
                None => return error(self.span(2), "this comment is never closed"),
            },
            _ if first.is_whitespace() => self.skip(first.len_utf8()),
            _ if first.is_ascii_alphanumeric() || first == '_' => {
                let length = rest.find(|next: char| !next.is_ascii_alphanumeric() && next != '_');
                self.push(if first.is_ascii_digit() { Kind::Number } else { Kind::Name }, length.unwrap_or(rest.len()));
            }
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => self.push(Kind::Symbol, 2),
            _ if SINGLES.contains(first) => self.push(Kind::Symbol, 1),
            _ => {
                let problem = format!("unexpected character `{}`", first.escape_debug());
                let problem = Diagnostic::error(self.span(first.len_utf8()), problem);
                return Err(match first {
                    '#' => problem.note("a comment starts with `//`"),
                    '\'' | '“' | '”' => problem.note("a string is written between plain `\"` marks"),
                    _ => problem,
                });
            }
        }
        Ok(())
    }

    fn line_break(&mut self) -> Result<()> {
        let continues = |last: &Token| match last.kind {
            Kind::Symbol => !matches!(&*last.text, ")" | "]" | "}" | "`"),
            kind => matches!(kind, Kind::Break | Kind::Documentation),
        };
        match self.open.last() {
            Some(hole) if hole.kind == Kind::Hole => return Err(unclosed_hole(hole)),
            Some(bracket) if !bracket.is("{") => self.skip(1),
            _ if self.tokens.last().is_none_or(continues) => self.skip(1),
            _ => self.push(Kind::Break, 1),
        }
        Ok(())
    }

    fn line_comment(&mut self) {
        let line = self.rest().lines().next().unwrap_or("");
        let starts_item = |last: &Token| matches!(last.kind, Kind::Break | Kind::Documentation) || last.is("{");
        match line.strip_prefix("///") {
            Some(text) if !text.starts_with('/') && self.tokens.last().is_none_or(starts_item) => {
                self.push_text(Kind::Documentation, line.len(), text.trim());
            }
            _ => self.skip(line.len()),
        }
    }

    fn close(&mut self, closer: char) -> Result<()> {
        let Some(opener) = self.open.pop() else {
            return error(self.span(1), format!("this `{closer}` closes nothing"));
        };
        if !matches!((&*opener.text, closer), ("(", ')') | ("[", ']') | ("{", '}')) {
            let problem = Diagnostic::error(self.span(1), format!("this `{closer}` does not match `{}`", opener.text));
            return Err(problem.note_at(opener.span, "that is opened here"));
        }
        self.push(if opener.kind == Kind::Hole { Kind::EndHole } else { Kind::Symbol }, 1);
        Ok(())
    }

    fn inside_string(&mut self) -> Result<()> {
        let rest = self.rest();
        match rest.as_bytes() {
            [b'"', ..] => {
                self.open.pop();
                self.push(Kind::EndQuote, 1);
            }
            [b'{', b'{', ..] | [b'}', b'}', ..] | [b'\\', b'"' | b'\\', ..] => {
                self.push_text(Kind::Text, 2, &rest[1..2])
            }
            [b'\\', b'n', ..] => self.push_text(Kind::Text, 2, "\n"),
            [b'\\', ..] => return error(self.span(1), r#"a backslash must start `\\`, `\"` or `\n`"#),
            [b'}', ..] => return error(self.span(1), "this `}` closes nothing; write `}}` for a literal brace"),
            [b'{', inside @ ..] => {
                self.open(Kind::Hole);
                if inside.iter().find(|byte| b"}\"\n".contains(byte)) != Some(&b'}') {
                    return Err(unclosed_hole(&self.tokens[self.tokens.len() - 1]));
                }
            }
            [b'\n', ..] => return error(self.open[self.open.len() - 1].span, "this string is never closed"),
            _ => {
                let length = rest.find(['"', '{', '}', '\\', '\n']).unwrap_or(rest.len());
                if self.file.lossy && rest[..length].contains('\u{fffd}') {
                    return error(self.span(length), "this text is not valid UTF-8");
                }
                self.push(Kind::Text, length);
            }
        }
        Ok(())
    }
}

fn unclosed_hole(hole: &Token) -> Diagnostic {
    Diagnostic::error(hole.span, "this `{` is never closed; write `{{` for a literal brace")
}
