//! Builds a macro's replacement from its body and arguments: `#`, `##` and `__VA_OPT__`.

use isacc_source::{Diagnostic, Span};

use crate::definition::{Macro, Part, Role};
use crate::lexer::Item;
use crate::scan::{self, Dialect};
use crate::{Preprocessor, TokenKind};

/// One use of a macro.
pub(crate) struct Arguments {
    /// The place of the macro's name, which every token of the body takes.
    span: Span,
    written: Vec<Vec<Item>>,
    /// Each is expanded once, and only if it is needed that way.
    expanded: Vec<Option<Vec<Item>>>,
    /// The variadic argument was left out, which is more than being empty.
    omitted: bool,
}

impl Arguments {
    pub fn new(span: Span, written: Vec<Vec<Item>>, omitted: bool) -> Arguments {
        Arguments { span, expanded: vec![None; written.len()], written, omitted }
    }
}

impl Preprocessor<'_> {
    pub(crate) fn substitute(&mut self, definition: &Macro, mut arguments: Arguments) -> Vec<Item> {
        let mut items = Vec::with_capacity(definition.body.len());
        self.charge(definition.body.len() + 1, arguments.span);
        self.substitute_parts(definition, &definition.body, &mut arguments, &mut items);
        items
    }

    fn substitute_parts(
        &mut self,
        definition: &Macro,
        mut parts: &[Part],
        arguments: &mut Arguments,
        items: &mut Vec<Item>,
    ) {
        // Where the operands of the current run of `##` begin, and a space that an empty one left.
        let (mut run, mut space) = (items.len(), false);
        while !parts.is_empty() && !self.stopped {
            let operators = parts.iter().take_while(|part| part.role == Role::Paste).count();
            let (pasted, first) = (operators > 0, parts[operators]);
            let stringized = first.role == Role::Stringize;
            parts = &parts[operators + usize::from(stringized)..];
            let operand;
            (operand, parts) = parts.split_at(if let Role::Optional(length) = parts[0].role { length + 1 } else { 1 });
            let as_written = pasted || stringized || parts.first().is_some_and(|next| next.role == Role::Paste);
            let start = items.len();
            self.operand(definition, operand, as_written, arguments, items);
            if stringized {
                let string = self.stringize(&items.split_off(start), arguments.span);
                items.push(string);
            }
            if !pasted {
                run = start;
                space |= first.item.token.follows_space;
            }
            let variadic = definition.variadic && first.role == Role::Parameter(arguments.written.len() - 1);
            if run < start && variadic && items[start - 1].is(self.words.comma) {
                // GNU's `, ## arguments` pastes nothing, and drops the comma when they are left out.
                items.truncate(items.len() - usize::from(arguments.omitted));
            } else if run < start && start < items.len() {
                self.paste(items, start);
            } else if let Some(item) = items.get_mut(start) {
                item.token.follows_space = std::mem::take(&mut space);
            }
        }
    }

    fn operand(
        &mut self,
        definition: &Macro,
        operand: &[Part],
        as_written: bool,
        arguments: &mut Arguments,
        items: &mut Vec<Item>,
    ) {
        let (Part { mut item, role }, span) = (operand[0], arguments.span);
        match role {
            Role::Parameter(index) => {
                let argument = if as_written { &arguments.written[index] } else { self.expanded(arguments, index) };
                self.charge(argument.len(), span);
                items.extend_from_slice(argument);
            }
            Role::Optional(length) => {
                if !self.expanded(arguments, arguments.written.len() - 1).is_empty() {
                    self.substitute_parts(definition, &operand[2..length], arguments, items);
                }
            }
            Role::Plain | Role::Stringize | Role::Paste => {
                item.token.span = span;
                items.push(item);
            }
        }
    }

    fn expanded<'list>(&mut self, arguments: &'list mut Arguments, index: usize) -> &'list [Item] {
        arguments.expanded[index].get_or_insert_with(|| {
            self.charge(arguments.written[index].len(), arguments.span);
            self.expand_all(arguments.written[index].clone())
        })
    }

    fn stringize(&mut self, items: &[Item], span: Span) -> Item {
        let mut text = String::from('"');
        for (index, &item) in items.iter().enumerate() {
            self.charge(self.text(item).len() / 8, span);
            if self.stopped {
                break;
            }
            if item.token.follows_space && index > 0 {
                text.push(' ');
            }
            let is_literal = matches!(item.token.kind, TokenKind::String | TokenKind::Character);
            for character in self.text(item).chars() {
                text.extend((character == '"' || is_literal && character == '\\').then_some('\\'));
                text.push(character);
            }
        }
        text.push('"');
        if scan::token(&text, Dialect::C17) != (TokenKind::String, text.len()) {
            self.report(Diagnostic::error(span, "`#` cannot make a string of an argument with a stray backslash"));
        }
        self.made(TokenKind::String, &text, span)
    }

    /// Joins the token at `index` to the one before it.
    fn paste(&mut self, items: &mut Vec<Item>, index: usize) {
        let (left, right) = (items[index - 1], items[index]);
        let text = [self.text(left), self.text(right)].concat();
        self.charge(text.len() / 8, left.token.span);
        let (kind, length) = scan::token(&text, self.options.dialect());
        if length == text.len() {
            items.remove(index);
            items[index - 1] = self.made(kind, &text, left.token.span);
            items[index - 1].token.follows_space = left.token.follows_space;
        } else if self.options.assembly {
            items[index].token.follows_space = false;
        } else {
            let message = format!("pasting `{}` and `{}` does not give one token", self.text(left), self.text(right));
            self.report(Diagnostic::error(left.token.span, message));
        }
    }

    fn made(&mut self, kind: TokenKind, text: &str, span: Span) -> Item {
        let mut item = Item::spelt(kind, text, span, self.names);
        item.token.quiet = true;
        item
    }
}
