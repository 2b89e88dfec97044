//! Lines that start with `#`: which is which, conditional groups, and `#line`.

use isacc_source::Diagnostic;

use crate::file::{Conditional, Guard};
use crate::lexer::{Item, join};
use crate::{MarkerKind, Name, Preprocessor, Result, TokenKind};

impl Preprocessor<'_> {
    pub(crate) fn next_in_line(&mut self) -> Option<Item> {
        self.file.lexer.next_in_line(self.names)
    }

    pub(crate) fn rest_of_line(&mut self) -> Vec<Item> {
        std::iter::from_fn(|| self.next_in_line()).collect()
    }

    pub(crate) fn end_directive(&mut self, directive: Item) {
        if let Some(extra) = self.next_in_line().filter(|extra| !extra.token.quiet) {
            let message = format!("extra tokens at the end of `#{}`", self.text(directive));
            self.report(Diagnostic::warning(extra.token.span, message));
        }
        self.file.lexer.skip_line();
    }

    /// Obeys the line that `hash` starts.
    pub(crate) fn directive(&mut self, hash: Item) {
        let Some(directive) = self.next_in_line() else { return };
        let could_open_guard = self.file.guard == Guard::Possible;
        self.file.guard.see_content();
        let outcome = match self.text(directive) {
            "define" => self.define(directive),
            "undef" => self.undefine(directive),
            "include" => self.include(directive, false),
            "include_next" => self.include(directive, true),
            "if" | "ifdef" | "ifndef" => self.open_conditional(directive, could_open_guard),
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => self.leave_group(directive),
            "line" => {
                let items = self.rest_of_line();
                let items = self.expand_all(items);
                self.set_line(&items, directive)
            }
            "error" => Err(Diagnostic::error(directive.token.span, self.message(directive))),
            "warning" => Err(Diagnostic::warning(directive.token.span, self.message(directive))),
            "pragma" => {
                let text = join(self.rest_of_line(), self.names);
                self.pragma(&text, hash.token)
            }
            "embed" if !self.options.assembly => {
                Err(Diagnostic::error(directive.token.span, "`#embed` is not supported"))
            }
            "ident" | "sccs" => {
                self.file.lexer.skip_line();
                Ok(())
            }
            _ => self.other_directive(hash, directive),
        };
        if self.recover(outcome).is_none() {
            self.file.lexer.skip_line();
        }
    }

    fn message(&mut self, directive: Item) -> String {
        let items = self.rest_of_line();
        format!("#{}", join([directive].into_iter().chain(items), self.names))
    }

    fn other_directive(&mut self, hash: Item, first: Item) -> Result<()> {
        let mut items = [vec![first], self.rest_of_line()].concat();
        if self.options.assembly {
            // A comment. Were its words expanded, a macro's name at its end could take the next line.
            items.insert(0, hash);
            items.iter_mut().for_each(|item| item.painted = true);
            self.expansion.give_back(items);
            return Ok(());
        }
        if first.token.kind == TokenKind::Number {
            return self.set_line(&items, first);
        }
        let name = self.text(first);
        let known = "define undef include if ifdef ifndef elif else endif line error warning pragma".split(' ');
        Err(Diagnostic::error(first.token.span, format!("unknown directive `#{name}`")).suggest(name, known))
    }

    /// Takes the operands of `#line`, or of a marker that [`print`](crate::print) wrote.
    fn set_line(&mut self, items: &[Item], directive: Item) -> Result<()> {
        let span = items.first().unwrap_or(&directive).token.span;
        let number = items.first().and_then(|&item| self.text(item).parse::<i32>().ok());
        let number = number.ok_or_else(|| Diagnostic::error(span, "expected a line number of at most 2147483647"))?;
        if let Some(&name) = items.get(1) {
            if name.token.kind != TokenKind::String || !self.text(name).starts_with('"') {
                return Err(Diagnostic::error(name.token.span, "expected a file name in quotes"));
            }
            self.file.name = self.text(name).to_owned();
        }
        if directive.token.kind == TokenKind::Number && items.len() > 1 {
            self.file.lexer.system = items[2..].iter().any(|&flag| self.text(flag) == "3");
        }
        self.file.shift = i64::from(number) - i64::from(self.file.lexer.next_line());
        self.mark(MarkerKind::Line);
        Ok(())
    }

    fn open_conditional(&mut self, directive: Item, could_open_guard: bool) -> Result<()> {
        let (taken, undefined) = self.test(directive);
        if let Some(name) = undefined.filter(|_| could_open_guard) {
            self.file.guard = Guard::Open(name);
        }
        self.file.conditionals.push(Conditional { span: directive.token.span, taken, after_else: false });
        if taken { Ok(()) } else { self.skip_groups() }
    }

    fn leave_group(&mut self, directive: Item) -> Result<()> {
        if self.next_group(directive)? { Ok(()) } else { self.skip_groups() }
    }

    /// Whether a conditional directive holds, and the macro whose absence is all it asks about.
    fn test(&mut self, directive: Item) -> (bool, Option<Name>) {
        let text = self.text(directive);
        let negated = text.ends_with("ndef");
        let outcome = if text.ends_with("def") {
            self.macro_name(directive).map(|name| {
                self.end_directive(directive);
                let name = name.token.spelling;
                (self.macros[name].is_some() != negated, negated.then_some(name))
            })
        } else {
            self.condition(directive)
        };
        self.recover(outcome).unwrap_or((false, None))
    }

    /// Obeys `#elif`, `#else` or `#endif`, and says whether the lines after it are read.
    fn next_group(&mut self, directive: Item) -> Result<bool> {
        let (span, text) = (directive.token.span, self.text(directive));
        let Some(&Conditional { taken, after_else, span: opened }) = self.file.conditionals.last() else {
            return Err(Diagnostic::error(span, format!("`#{text}` without `#if`")));
        };
        let (is_else, is_end) = (text == "else", text == "endif");
        if after_else && !is_end {
            self.report(
                Diagnostic::error(span, format!("`#{text}` after `#else`")).note_at(opened, "the `#if` is here"),
            );
        }
        if is_else || is_end {
            self.end_directive(directive);
        }
        self.file.conditionals.pop();
        if let (Guard::Open(name), []) = (self.file.guard, &self.file.conditionals[..]) {
            self.file.guard = if is_end { Guard::Closed(name) } else { Guard::Absent };
        }
        if is_end {
            return Ok(true);
        }
        let read = !taken && (is_else || self.test(directive).0);
        self.file.conditionals.push(Conditional {
            span: opened,
            taken: taken || read,
            after_else: after_else || is_else,
        });
        Ok(read)
    }

    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0usize;
        while self.file.lexer.skip_to_directive(self.names) {
            let Some(directive) = self.next_in_line() else { continue };
            let text = self.text(directive);
            let ends_group = depth == 0 && matches!(text, "elif" | "elifdef" | "elifndef" | "else" | "endif");
            match text {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                _ => {}
            }
            if ends_group && self.next_group(directive)? {
                break;
            }
        }
        Ok(())
    }
}
