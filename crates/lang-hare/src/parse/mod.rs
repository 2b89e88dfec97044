//! Recursive descent from tokens to [`syntax`](crate::syntax). A file's first mistake ends its parse.

mod control;
mod declaration;
mod expression;
mod primary;
mod types;

use isacc_source::{Diagnostic, File, Span};

use crate::DEEPEST_NESTING;
use crate::lex::{self, Kind, Token};
use crate::syntax::{self, Import, Name, Path};

type Parsed<T> = Result<T, Diagnostic>;

/// The longest name with its namespace, in characters, counting one for each `::`.
const LONGEST_PATH: usize = 255;

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

pub fn file(file: &File) -> Parsed<syntax::File<'_>> {
    Parser { tokens: lex::tokens(file)?, at: 0, depth: 0 }.file()
}

pub fn imports(file: &File) -> Parsed<Vec<Import<'_>>> {
    Parser { tokens: lex::import_tokens(file)?, at: 0, depth: 0 }.imports()
}

impl<'a> Parser<'a> {
    fn ahead(&self, count: usize) -> &Token<'a> {
        &self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    fn next(&self) -> &Token<'a> {
        self.ahead(0)
    }

    fn sees(&self, text: &str) -> bool {
        self.next().is(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let sees = self.sees(text);
        self.at += usize::from(sees);
        sees
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.next().kind {
            Kind::End => "the end of the file".into(),
            Kind::Text(_) => "a string".into(),
            _ => format!("`{}`", self.next().text),
        };
        Err(Diagnostic::error(self.next().span, format!("expected {what}, found {found}")))
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// A missing semicolon belongs to the line that lacks it.
    fn semicolon(&mut self) -> Parsed<()> {
        let last = self.since(self.tokens[self.at.saturating_sub(1)].span);
        self.expect(";").map_err(|error| Diagnostic { span: Span { start: last.end, ..last }, ..error })
    }

    /// Parses `item` if the next token is `text`.
    fn after<T>(&mut self, text: &str, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(text).then(|| item(self)).transpose()
    }

    fn parenthesized<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let item = item(self)?;
        self.expect(")").map(|()| item)
    }

    /// Items up to and including `closer`. A separator may follow the last.
    fn list<T>(
        &mut self,
        separator: &str,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.sees(closer) && !self.eat(separator) {
                return self.expected(&format!("`{separator}` or `{closer}`"));
            }
        }
        Ok(items)
    }

    /// Like [`Parser::list`] with commas, but not empty.
    fn some<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.sees(closer) {
            item(self)?;
        }
        self.list(",", closer, item)
    }

    /// Counts a level of the tree, until the enclosing [`Parser::nested`] ends.
    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(Diagnostic::error(
                self.next().span,
                format!("this is nested more than {DEEPEST_NESTING} deep"),
            ));
        }
        Ok(())
    }

    fn nested<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let item = item(self);
        self.depth = depth;
        item
    }

    /// The next token, whatever it is.
    fn take(&mut self) -> Name<'a> {
        let name = Name { text: self.next().text, span: self.next().span };
        self.at += 1;
        name
    }

    fn name(&mut self) -> Parsed<Name<'a>> {
        if self.next().kind == Kind::Name { Ok(self.take()) } else { self.expected("a name") }
    }

    fn name_or_blank(&mut self) -> Parsed<Name<'a>> {
        if self.sees("_") { Ok(self.take()) } else { self.name() }
    }

    /// Stops before a `::` that no name follows.
    fn path(&mut self) -> Parsed<Path<'a>> {
        let first = self.name()?;
        let mut parts = vec![first.text];
        while self.sees("::") && self.ahead(1).kind == Kind::Name {
            self.at += 1;
            parts.push(self.take().text);
        }
        let path = Path { parts, span: self.since(first.span) };
        if path.parts.iter().map(|part| part.len() + 1).sum::<usize>() > LONGEST_PATH + 1 {
            return Err(Diagnostic::error(path.span, format!("a name has at most {LONGEST_PATH} characters")));
        }
        Ok(path)
    }

    /// Adjacent string literals as one.
    fn text(&mut self) -> Parsed<String> {
        let (start, first, mut bytes) = (self.next().span, self.at, Vec::new());
        while let Kind::Text(piece) = &self.next().kind {
            bytes.extend(piece);
            self.at += 1;
        }
        if self.at == first {
            return self.expected("a string");
        }
        String::from_utf8(bytes).map_err(|_| Diagnostic::error(self.since(start), "this string is not valid UTF-8"))
    }
}
