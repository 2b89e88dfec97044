//! Statements. Each function appends to a list, so labels and `else if` chains nest nothing.

use isacc_source::Span;

use super::{Parser, Word};
use crate::check::{Checked, Function};
use crate::tree::{Expression, Flag, LabelId, Loop, Statement};
use crate::types::Type;
use crate::warnings::Warning;

type Statements = Vec<Statement>;

impl Parser<'_, '_> {
    /// `{ ... }` in the scope that is open. With `yields`, a final expression is given back
    /// instead of being appended.
    pub(super) fn block_items(&mut self, statements: &mut Statements, yields: bool) -> Checked<Option<Expression>> {
        self.expect(Word::OpenBrace)?;
        let mut last = None;
        while !self.at(Word::CloseBrace) && !self.at(Word::End) {
            self.recovering(|parser| {
                let is_labelled = parser.labels(statements)?;
                if parser.starts_declaration() {
                    parser.declaration(statements)
                } else if is_labelled && parser.at(Word::CloseBrace) {
                    Ok(())
                } else {
                    parser.unlabelled(statements, yields).map(|value| last = value)
                }
            });
        }
        self.expect(Word::CloseBrace)?;
        Ok(last)
    }

    /// Reads something in a scope of its own.
    fn block(
        &mut self,
        statements: &mut Statements,
        inside: impl FnOnce(&mut Self, &mut Statements) -> Checked<()>,
    ) -> Checked<()> {
        let mut inner = Vec::new();
        let start = self.span();
        self.scoped(|parser| {
            inside(parser, &mut inner)?;
            parser.check.lint_scope(&[]);
            let variables = parser.check.variables_here(parser.since(start));
            parser.check.function.iter_mut().for_each(|function| function.variables.extend(&variables));
            Ok(())
        })?;
        statements.push(Statement::Block(inner));
        Ok(())
    }

    /// The body of an `if`, a loop or a `switch`.
    fn body(&mut self) -> Checked<Statements> {
        let mut statements = Vec::new();
        self.nested(|parser| {
            parser.scoped(|parser| {
                parser.labels(&mut statements)?;
                parser.unlabelled(&mut statements, false)
            })
        })?;
        Ok(statements)
    }

    /// Gives whether there was any.
    fn labels(&mut self, statements: &mut Statements) -> Checked<bool> {
        let before = statements.len();
        loop {
            let start = self.span();
            statements.push(match self.word() {
                Word::Identifier if self.word_ahead(1) == Word::Colon => {
                    let (name, span) = self.identifier()?;
                    self.advance();
                    let may_be_unused = self.check.quiet | self.attributes()?.has(Flag::Unused);
                    self.check.define_label(name, may_be_unused, span)?
                }
                Word::Case => {
                    self.advance();
                    let first = self.conditional()?;
                    let last = if self.eat(Word::Ellipsis) { self.conditional()? } else { first };
                    let span = self.since(start);
                    self.expect(Word::Colon)?;
                    self.check.case(Some((first, last)), span)?
                }
                Word::Default => {
                    self.advance();
                    self.expect(Word::Colon)?;
                    self.check.case(None, start)?
                }
                _ => return Ok(statements.len() > before),
            });
        }
    }

    fn unlabelled(&mut self, statements: &mut Statements, yields: bool) -> Checked<Option<Expression>> {
        match self.word() {
            Word::OpenBrace => self.block(statements, |parser, inner| {
                parser.nested(|parser| parser.block_items(inner, false)).map(drop)
            })?,
            Word::If => statements.push(self.if_statement()?),
            Word::While | Word::Do => statements.push(self.repeated(Self::while_statement)?),
            Word::For => self.block(statements, Self::for_statement)?,
            Word::Switch => self.switch_statement(statements)?,
            Word::Goto | Word::Break | Word::Continue | Word::Return => statements.push(self.jump_statement()?),
            Word::Asm => statements.push(self.assembly_statement()?),
            Word::Label => self.local_labels()?,
            Word::Semicolon | Word::Attribute => {
                self.attributes()?;
                self.expect(Word::Semicolon)?;
            }
            _ => {
                let expression = self.expression()?;
                if yields && self.word_ahead(1) == Word::CloseBrace {
                    let value = self.check.value(expression)?;
                    return self.expect(Word::Semicolon).map(|_| Some(value));
                }
                statements.push(Statement::Expression(self.check.discard(expression)?));
                self.expect(Word::Semicolon)?;
            }
        }
        Ok(None)
    }

    fn local_labels(&mut self) -> Checked<()> {
        while self.eat(Word::Label) || self.eat(Word::Comma) {
            let (name, span) = self.identifier()?;
            self.check.declare_local_label(name, span)?;
        }
        self.expect(Word::Semicolon).map(drop)
    }

    fn test(&mut self) -> Checked<Expression> {
        let expression = self.expression()?;
        self.check.lint_tested_assignment(expression);
        self.check.condition(expression)
    }

    /// A test in parentheses. After an error in it, the statement's body is still read.
    fn head(&mut self) -> Checked<Expression> {
        let open = self.position;
        self.parenthesized(Self::test).or_else(|reported| {
            self.position = self.closing_parenthesis(open).filter(|_| !self.stopped).ok_or(reported)? + 1;
            Ok(self.check.constant(Type::INT, 1, self.span()))
        })
    }

    fn if_statement(&mut self) -> Checked<Statement> {
        let mut branches = Vec::new();
        while self.eat(Word::If) {
            let condition = self.head()?;
            if self.at(Word::Semicolon)
                && self.word_ahead(1) != Word::Else
                && self.words[self.position - 1] == Word::CloseParenthesis
                && !self.check.quiet
            {
                self.check.warn(Warning::EmptyBody, self.span(), "this `;` is the whole body of the `if`");
            }
            let is_dead = self.check.known_integer(condition) == Some(0);
            branches.push((condition, self.unevaluated(is_dead, Self::body)?));
            if !self.eat(Word::Else) {
                return Ok(Statement::If(branches, Vec::new()));
            }
        }
        let is_dead =
            branches.iter().any(|&(condition, _)| self.check.known_integer(condition).is_some_and(|value| value != 0));
        Ok(Statement::If(branches, self.unevaluated(is_dead, Self::body)?))
    }

    /// Reads a body from which `break` goes to `exit`, and in a loop, `continue` to `next`.
    fn breakable(&mut self, exit: LabelId, next: Option<LabelId>) -> Checked<Statements> {
        let span = self.span();
        let function = self.check.body(span)?;
        let outer = (function.breaks, function.continues);
        (function.breaks, function.continues) = (Some(exit), next.or(outer.1));
        let body = self.body();
        let function = self.check.body(span)?;
        (function.breaks, function.continues) = outer;
        body
    }

    fn repeated<T>(&mut self, inside: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.check.body(self.span())?.loops += 1;
        let result = inside(self);
        self.check.body(self.span())?.loops -= 1;
        result
    }

    fn loop_body(&mut self, condition: Option<Expression>, step: Option<Expression>) -> Checked<Box<Loop>> {
        let (next, exit) = (self.check.hidden_label(), self.check.hidden_label());
        Ok(Box::new(Loop { condition, tests_first: true, body: self.breakable(exit, Some(next))?, step, next, exit }))
    }

    fn while_statement(&mut self) -> Checked<Statement> {
        if self.eat(Word::While) {
            let condition = self.head()?;
            return Ok(Statement::Loop(self.loop_body(Some(condition), None)?));
        }
        self.advance();
        let mut repeated = self.loop_body(None, None)?;
        self.expect(Word::While)?;
        (repeated.condition, repeated.tests_first) = (Some(self.head()?), false);
        self.expect(Word::Semicolon)?;
        Ok(Statement::Loop(repeated))
    }

    fn discarded_before(&mut self, end: Word) -> Checked<Option<Expression>> {
        let expression = (!self.at(end))
            .then(|| self.expression().and_then(|expression| self.check.discard(expression)))
            .transpose()?;
        self.expect(end).map(|_| expression)
    }

    fn for_statement(&mut self, statements: &mut Statements) -> Checked<()> {
        self.advance();
        self.expect(Word::OpenParenthesis)?;
        if matches!(self.word(), Word::Static | Word::Extern | Word::Typedef) {
            return self.check.fail(self.span(), "a `for` may declare only automatic variables");
        } else if self.starts_declaration() {
            self.declaration(statements)?;
        } else {
            statements.extend(self.discarded_before(Word::Semicolon)?.map(Statement::Expression));
        }
        self.repeated(|parser| {
            let condition = (!parser.at(Word::Semicolon)).then(|| parser.test()).transpose()?;
            parser.expect(Word::Semicolon)?;
            let step = parser.discarded_before(Word::CloseParenthesis)?;
            parser.loop_body(condition, step).map(|repeated| statements.push(Statement::Loop(repeated)))
        })
    }

    fn switch_statement(&mut self, statements: &mut Statements) -> Checked<()> {
        let start = self.advance().span;
        let operand = self.parenthesized(Self::expression)?;
        let value = self.check.integer_value(operand, "the operand of `switch`")?;
        let exit = self.check.hidden_label();
        self.check.start_switch(value, start)?;
        let body = self.breakable(exit, None);
        let jump = self.check.finish_switch(self.check.type_of(operand), exit, start)?;
        statements.extend([jump, Statement::Block(body?), Statement::Label(exit)]);
        Ok(())
    }

    fn jump_statement(&mut self) -> Checked<Statement> {
        let (word, span) = (self.word(), self.advance().span);
        let statement = match word {
            Word::Goto if self.eat(Word::Star) => {
                self.expression().and_then(|target| self.check.computed_goto(target))?
            }
            Word::Goto => self.identifier().and_then(|(name, span)| self.check.goto(name, span))?,
            Word::Return => {
                let value = (!self.at(Word::Semicolon)).then(|| self.expression()).transpose()?;
                self.check.return_statement(value, span)?
            }
            Word::Break => {
                self.leave(|function| function.breaks, "`break` is not inside a loop or a `switch`", span)?
            }
            _ => self.leave(|function| function.continues, "`continue` is not inside a loop", span)?,
        };
        self.expect(Word::Semicolon).map(|_| statement)
    }

    fn leave(&mut self, target: fn(&Function) -> Option<LabelId>, problem: &str, span: Span) -> Checked<Statement> {
        match target(self.check.body(span)?) {
            Some(label) => Ok(Statement::Jump(label, span)),
            None => self.check.fail(span, problem),
        }
    }
}
