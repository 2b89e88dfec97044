//! Reads a file's tokens, or skips its lines.
//!
//! Line splices and trigraphs are removed from a copy of the text before anything else, so no
//! other code knows of them. A table leads from offsets in the copy back to the file.

use std::cell::Cell;
use std::sync::Arc;

use isacc_source::{File, Span};

use crate::scan::{self, DIGRAPHS, Dialect};
use crate::{Name, Names, Options, Token, TokenKind};

/// A token on its way through the preprocessor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub token: Token,
    /// Named a macro that was being expanded when it was read, so it is never expanded.
    pub painted: bool,
    pub digraph: bool,
}

impl Item {
    pub fn new(kind: TokenKind, spelling: Name, span: Span) -> Item {
        let token = Token { kind, spelling, span, starts_line: false, follows_space: false, quiet: false };
        Item { token, painted: false, digraph: false }
    }

    /// The token that is spelt `text`.
    pub fn spelt(kind: TokenKind, text: &str, span: Span, names: &mut Names) -> Item {
        let meaning = match kind {
            TokenKind::Identifier => return Item::new(kind, names.intern(&scan::canonical_identifier(text)), span),
            TokenKind::Punctuator if text.len() > 1 => DIGRAPHS.iter().find(|(digraph, _)| *digraph == text),
            _ => None,
        };
        let spelling = names.intern(meaning.map_or(text, |(_, meaning)| meaning));
        Item { digraph: meaning.is_some(), ..Item::new(kind, spelling, span) }
    }

    /// The spelling as it was written.
    pub fn text(self, names: &Names) -> &str {
        let text = names.text(self.token.spelling);
        DIGRAPHS.iter().find(|(_, meaning)| self.digraph && *meaning == text).map_or(text, |(digraph, _)| digraph)
    }

    pub fn is(self, spelling: Name) -> bool {
        self.token.spelling == spelling
    }

    pub fn is_end(self) -> bool {
        self.token.kind == TokenKind::End
    }
}

/// Tokens as text, with one space wherever there was white space between two.
pub(crate) fn join(items: impl IntoIterator<Item = Item>, names: &Names) -> String {
    let mut text = String::new();
    for item in items {
        if item.token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text += item.text(names);
    }
    text
}

/// A text without its splices and trigraphs.
struct Spliced {
    text: String,
    /// From each offset on, how many bytes have been removed before it.
    removed: Vec<(usize, usize)>,
    /// How many of those lay before the last offset that was asked about, which is seldom far from the next.
    passed: Cell<usize>,
}

impl Spliced {
    /// `None` when there is nothing to remove.
    fn new(original: &str, trigraphs: bool) -> Option<Spliced> {
        let mut spliced = Spliced { text: String::new(), removed: Vec::new(), passed: Cell::new(0) };
        let mut copied = 0;
        let mut consider = |start: usize| {
            let Some((replacement, length)) = replacement(&original[start..]) else { return };
            spliced.text += &original[copied..start];
            spliced.text.extend(replacement);
            copied = start + length;
            spliced.removed.push((spliced.text.len(), copied - spliced.text.len()));
        };
        if trigraphs {
            original.match_indices(['\\', '?']).for_each(|(start, _)| consider(start));
        } else {
            original.match_indices('\\').for_each(|(start, _)| consider(start));
        }
        (copied > 0).then(|| Spliced { text: spliced.text + &original[copied..], ..spliced })
    }

    fn original_offset(&self, offset: usize) -> usize {
        let mut passed = self.passed.get();
        let is_passed = |&(from, _): &(usize, usize)| from <= offset;
        if self.removed.get(passed).is_some_and(is_passed) || !self.removed[..passed].last().is_none_or(is_passed) {
            passed = self.removed.partition_point(is_passed);
            self.passed.set(passed);
        }
        offset + self.removed[..passed].last().map_or(0, |&(_, removed)| removed)
    }
}

/// What replaces the splice or trigraph that starts `text`, and its length.
fn replacement(text: &str) -> Option<(Option<char>, usize)> {
    let (character, length) = match *text.as_bytes() {
        [b'?', b'?', third, ..] => (b"#[\\]^{|}~"["=(/)'<!>-".bytes().position(|known| known == third)?], 3),
        [b'\\', ..] => (b'\\', 1),
        _ => return None,
    };
    // Nobody can see the spaces after a backslash, so they do not stop a splice.
    match text[length..].trim_start_matches([' ', '\t']).strip_prefix('\n') {
        Some(rest) if character == b'\\' => Some((None, text.len() - rest.len())),
        _ => (length > 1).then_some((Some(character.into()), length)),
    }
}

pub(crate) struct Lexer {
    pub file: Arc<File>,
    spliced: Option<Spliced>,
    position: usize,
    starts_line: bool,
    follows_space: bool,
    dialect: Dialect,
    pub system: bool,
    /// The start of a comment that the file ended in.
    pub open_comment: Option<Span>,
}

impl Lexer {
    pub fn new(file: Arc<File>, options: &Options) -> Lexer {
        Lexer {
            spliced: Spliced::new(&file.text, options.trigraphs),
            file,
            position: 0,
            starts_line: true,
            follows_space: false,
            dialect: options.dialect(),
            system: false,
            open_comment: None,
        }
    }

    fn rest(&self) -> &str {
        &self.spliced.as_ref().map_or(&self.file.text, |spliced| &spliced.text)[self.position..]
    }

    /// The place of the next `length` bytes.
    fn span(&self, length: usize) -> Span {
        let original = |offset| self.spliced.as_ref().map_or(offset, |spliced| spliced.original_offset(offset));
        let end = if length == 0 { original(self.position) } else { original(self.position + length - 1) + 1 };
        Span::new(self.file.id, original(self.position), end)
    }

    /// The number of the first line that has not been begun; a directive's own has.
    pub fn next_line(&self) -> u32 {
        self.file.line_number(self.span(0).start) + u32::from(!self.starts_line)
    }

    /// Passes white space and comments, up to a token or the end of the line.
    fn skip_space(&mut self) {
        loop {
            let rest = self.rest();
            self.position += match rest.as_bytes() {
                [b' ' | b'\t' | 0 | 0x0b | 0x0c, ..] => 1,
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => self.block_comment_length(),
                _ => return,
            };
            self.follows_space = true;
        }
    }

    fn block_comment_length(&mut self) -> usize {
        let rest = self.rest();
        if let Some(inside) = rest[2..].find("*/") {
            return inside + 4;
        }
        self.open_comment = Some(self.span(2));
        self.rest().len()
    }

    fn skip_blank_lines(&mut self) {
        self.skip_space();
        while self.rest().starts_with('\n') {
            self.position += 1;
            (self.starts_line, self.follows_space) = (true, false);
            self.skip_space();
        }
    }

    fn take(&mut self, kind: TokenKind, length: usize, names: &mut Names) -> Item {
        let mut item = Item::spelt(kind, &self.rest()[..length], self.span(length), names);
        item.token.starts_line = std::mem::take(&mut self.starts_line);
        item.token.follows_space = std::mem::take(&mut self.follows_space);
        item.token.quiet = self.system;
        self.position += length;
        item
    }

    pub fn next(&mut self, names: &mut Names) -> Item {
        self.skip_blank_lines();
        let (kind, length) = scan::token(self.rest(), self.dialect);
        self.take(kind, length, names)
    }

    pub fn next_in_line(&mut self, names: &mut Names) -> Option<Item> {
        self.skip_space();
        (!matches!(self.rest().as_bytes(), [] | [b'\n', ..])).then(|| self.next(names))
    }

    pub fn is_at_parenthesis(&mut self) -> bool {
        self.skip_blank_lines();
        self.rest().starts_with('(')
    }

    /// Reads `<name>` or `"name"`, in which backslashes and `//` mean nothing, as a string.
    pub fn header_name(&mut self, names: &mut Names) -> Option<Item> {
        const LONGEST: usize = 4096;
        self.skip_space();
        let bytes = self.rest().as_bytes();
        let close = match bytes.first()? {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let inside = bytes[1..].iter().take(LONGEST).take_while(|&&byte| byte != b'\n').position(|&byte| byte == close);
        Some(self.take(TokenKind::String, inside? + 2, names))
    }

    /// Goes to the end of the line without making tokens.
    pub fn skip_line(&mut self) {
        loop {
            let rest = self.rest();
            let Some(plain) = rest.bytes().position(|byte| matches!(byte, b'\n' | b'/' | b'"' | b'\'')) else {
                return self.position += rest.len();
            };
            let follows_digit = rest.as_bytes()[..plain].last().is_some_and(u8::is_ascii_hexdigit);
            self.position += plain;
            match self.rest().as_bytes() {
                [b'\n', ..] => return,
                [b'/', b'/' | b'*', ..] => self.skip_space(),
                [b'/', ..] => self.position += 1,
                [b'\'', next, after @ ..]
                    if self.dialect == Dialect::C23
                        && follows_digit
                        && next.is_ascii_hexdigit()
                        && after.first() != Some(&b'\'') =>
                {
                    self.position += 1
                }
                _ => self.position += scan::literal(self.rest(), 0, self.dialect == Dialect::Assembly).1,
            }
        }
    }

    /// Goes past the `#` of the next directive; false at the end of the file.
    pub fn skip_to_directive(&mut self, names: &mut Names) -> bool {
        loop {
            self.skip_line();
            self.skip_blank_lines();
            match self.rest().as_bytes() {
                [] => return false,
                [b'#' | b'%', ..] => {
                    let spelling = self.next(names).token.spelling;
                    if names.text(spelling) == "#" {
                        return true;
                    }
                }
                _ => {}
            }
        }
    }
}
