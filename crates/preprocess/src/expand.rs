//! Macro expansion.
//!
//! A replacement is pushed on a stack and read again from there. Its macro is disabled until a
//! read finds the replacement used up, and a name read while its macro is disabled is painted
//! for good. That gives the standard's rules without a set of names on every token. To expand a
//! list by itself, as for an argument, it is pushed with an end token that no read goes past.

use std::path::Path;

use cranelift_entity::SecondaryMap;
use isacc_source::{Diagnostic, Span};

use crate::definition::{BuiltIn, Macro};
use crate::lexer::Item;
use crate::scan::{quote, unquote};
use crate::substitute::Arguments;
use crate::{NESTING_LIMIT, Name, Preprocessor, Result, TokenKind};

/// What `__has_c_attribute` gives for a standard attribute.
const C23_DATE: u64 = 202_311;

#[derive(Default)]
pub(crate) struct Expansion {
    stack: Vec<Replacement>,
    disabled: SecondaryMap<Name, bool>,
    /// How many lists are being expanded by themselves.
    depth: usize,
    counter: u64,
}

struct Replacement {
    items: std::vec::IntoIter<Item>,
    of: Option<Name>,
}

impl Expansion {
    /// The next token, unless that is the file's.
    fn peek(&mut self) -> Option<Item> {
        loop {
            if let Some(&item) = self.stack.last()?.items.as_slice().first() {
                return Some(item);
            }
            self.pop();
        }
    }

    fn push(&mut self, items: Vec<Item>, of: Option<Name>) {
        if let Some(name) = of {
            self.disabled[name] = true;
        }
        self.stack.push(Replacement { items: items.into_iter(), of });
    }

    fn pop(&mut self) {
        if let Some(Replacement { of: Some(name), .. }) = self.stack.pop() {
            self.disabled[name] = false;
        }
    }

    /// Whether the last token came from a replacement.
    pub fn is_active(&self) -> bool {
        !self.stack.is_empty()
    }

    /// Has the tokens read before the rest of the file.
    pub fn give_back(&mut self, items: Vec<Item>) {
        self.push(items, None);
    }
}

impl Preprocessor<'_> {
    fn end(&self) -> Item {
        Item::new(TokenKind::End, self.words.empty, Span::NONE)
    }

    /// The next token as it stands. Directives on the way are obeyed.
    pub(crate) fn next_unexpanded(&mut self) -> Item {
        while !self.stopped {
            if let Some(mut item) = self.expansion.peek() {
                if let Some(top) = self.expansion.stack.last_mut().filter(|_| !item.is_end()) {
                    top.items.next();
                }
                item.painted |= self.expansion.disabled[item.token.spelling];
                return item;
            }
            let item = self.file.lexer.next(self.names);
            if !(item.token.starts_line && item.is(self.words.hash)) {
                if !item.is_end() {
                    self.file.guard.see_content();
                }
                return item;
            }
            self.directive(item);
        }
        self.end()
    }

    pub(crate) fn next_expanded(&mut self) -> Item {
        // A replaced name leaves its place in the line to whichever token comes next.
        let (mut starts_line, mut follows_space) = (false, false);
        loop {
            let mut item = self.next_unexpanded();
            starts_line |= item.token.starts_line;
            follows_space |= item.token.follows_space;
            if item.painted || self.macros[item.token.spelling].is_none() || !self.replace(item) {
                (item.token.starts_line, item.token.follows_space) = (starts_line, follows_space);
                return item;
            }
        }
    }

    /// Pushes the replacement of a macro's name; false if it needs arguments and has none.
    fn replace(&mut self, name: Item) -> bool {
        let Some(definition) = self.macros[name.token.spelling].clone() else { return false };
        if definition.parameters.is_some() && !self.is_at_parenthesis() {
            return false;
        }
        let replacement = match definition.built_in {
            Some(built_in) => self.built_in(built_in, name).map(|item| vec![item]),
            None => self.arguments(name, &definition).map(|arguments| self.substitute(&definition, arguments)),
        };
        if let Some(items) = self.recover(replacement) {
            self.expansion.push(items, Some(name.token.spelling));
        }
        true
    }

    fn is_at_parenthesis(&mut self) -> bool {
        match self.expansion.peek() {
            Some(item) => item.is(self.words.open),
            None => self.file.lexer.is_at_parenthesis(),
        }
    }

    /// Reads from a `(` to its `)`, splitting at commas into at most `most` lists.
    fn parenthesized(&mut self, name: Item, most: usize) -> Result<Vec<Vec<Item>>> {
        self.next_unexpanded();
        let (mut lists, mut list, mut depth) = (Vec::new(), Vec::new(), 0usize);
        loop {
            let mut item = self.next_unexpanded();
            if item.is_end() {
                let message = format!("the arguments of `{}` have no closing `)`", self.text(name));
                return Err(Diagnostic::error(name.token.span, message));
            }
            let closes = item.is(self.words.close);
            if depth == 0 && (closes || item.is(self.words.comma) && lists.len() + 1 < most) {
                self.charge(list.len() + 1, name.token.span);
                lists.push(std::mem::take(&mut list));
                if closes {
                    return Ok(lists);
                }
                continue;
            }
            depth = depth + usize::from(item.is(self.words.open)) - usize::from(closes);
            item.token.follows_space |= std::mem::take(&mut item.token.starts_line);
            list.push(item);
        }
    }

    fn arguments(&mut self, name: Item, definition: &Macro) -> Result<Arguments> {
        let Some(wanted) = definition.parameters.as_ref().map(Vec::len) else {
            return Ok(Arguments::new(name.token.span, Vec::new(), false));
        };
        let mut lists = self.parenthesized(name, if definition.variadic { wanted } else { usize::MAX })?;
        let required = wanted - usize::from(definition.variadic);
        if required == 0 && matches!(&lists[..], [only] if only.is_empty()) {
            lists.clear();
        }
        let given = lists.len();
        if given < required || given > wanted {
            let least = if definition.variadic { "at least " } else { "" };
            let plural = if required == 1 { "" } else { "s" };
            let message = format!("macro `{}` takes {least}{required} argument{plural}, not {given}", self.text(name));
            return Err(Diagnostic::error(name.token.span, message).note_at(definition.span, "it is defined here"));
        }
        lists.resize(wanted, Vec::new());
        Ok(Arguments::new(name.token.span, lists, given < wanted))
    }

    /// Runs `read` on `items` alone.
    pub(crate) fn isolate<T>(&mut self, mut items: Vec<Item>, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.expansion.depth >= NESTING_LIMIT {
            let span = items.first().map_or(Span::NONE, |item| item.token.span);
            self.stop(Diagnostic::error(
                span,
                format!("macro arguments nest deeper than the limit of {NESTING_LIMIT}"),
            ));
        }
        let height = self.expansion.stack.len();
        items.push(self.end());
        self.expansion.push(items, None);
        self.expansion.depth += 1;
        let result = read(self);
        self.expansion.depth -= 1;
        while self.expansion.stack.len() > height {
            self.expansion.pop();
        }
        result
    }

    pub(crate) fn expand_all(&mut self, items: Vec<Item>) -> Vec<Item> {
        if items.iter().all(|item| self.macros[item.token.spelling].is_none()) {
            return items;
        }
        self.isolate(items, |this| {
            std::iter::from_fn(|| Some(this.next_expanded()).filter(|item| !item.is_end())).collect()
        })
    }

    fn built_in(&mut self, built_in: BuiltIn, name: Item) -> Result<Item> {
        let string = |text: String| (TokenKind::String, text);
        let number = |value: u64| (TokenKind::Number, value.to_string());
        let (kind, text) = match built_in {
            BuiltIn::File => string(self.file.name.clone()),
            BuiltIn::FileName => {
                let path = unquote(&self.file.name).unwrap_or_default();
                string(quote(&Path::new(&path).file_name().unwrap_or_default().to_string_lossy()))
            }
            BuiltIn::BaseFile => {
                string(quote(&self.includers.first().unwrap_or(&self.file).lexer.file.path.to_string_lossy()))
            }
            BuiltIn::Line => {
                let line = self.file.lexer.file.line_number(name.token.span.start);
                number(u64::from(line).saturating_add_signed(self.file.shift))
            }
            BuiltIn::Counter => {
                self.expansion.counter += 1;
                number(self.expansion.counter - 1)
            }
            BuiltIn::IncludeLevel => number(self.includers.len() as u64),
            BuiltIn::Date => string(quote(&self.options.date)),
            BuiltIn::Time => string(quote(&self.options.time)),
            BuiltIn::Timestamp => string(quote("??? ??? ?? ??:??:?? ????")),
            BuiltIn::HasInclude
            | BuiltIn::HasIncludeNext
            | BuiltIn::HasAttribute
            | BuiltIn::HasCAttribute
            | BuiltIn::HasBuiltin => number(self.query(built_in, name)?),
        };
        self.charge(1 + text.len() / 16, name.token.span);
        Ok(Item::spelt(kind, &text, name.token.span, self.names))
    }

    /// Answers `__has_include (...)` and its like.
    fn query(&mut self, built_in: BuiltIn, name: Item) -> Result<u64> {
        let malformed =
            Diagnostic::error(name.token.span, format!("`{}` needs a name in parentheses", self.text(name)));
        if !self.is_at_parenthesis() {
            return Err(malformed);
        }
        let operand = self.parenthesized(name, 1)?.concat();
        let operand = self.expand_all(operand);
        if matches!(built_in, BuiltIn::HasInclude | BuiltIn::HasIncludeNext) {
            let header = self.header_name(&operand, name)?;
            return Ok(self.find_header(&header, built_in == BuiltIn::HasIncludeNext)?.is_some().into());
        }
        let words: Vec<&str> = operand.iter().map(|&item| self.text(item)).collect();
        let options = self.options;
        Ok(match (built_in, &words[..]) {
            (BuiltIn::HasBuiltin, [asked]) => (options.has_builtin)(asked).into(),
            (BuiltIn::HasCAttribute, [asked]) => u64::from((options.has_standard_attribute)(bare(asked))) * C23_DATE,
            (_, [asked]) => (options.has_attribute)(bare(asked)).into(),
            (_, [prefix, ":", ":", asked]) => (bare(prefix) == "gnu" && (options.has_attribute)(bare(asked))).into(),
            _ => return Err(malformed),
        })
    }
}

/// The name of an attribute without the `__` that may surround it.
fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|inner| inner.strip_suffix("__")).unwrap_or(name)
}
