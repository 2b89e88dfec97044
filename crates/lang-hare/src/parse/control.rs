//! Blocks, bindings, branches and loops.

use super::{Parsed, Parser};
use crate::syntax::{Binding, Case, Form, Header, Label, Loop, Pattern, Statement, Storage};

impl<'a> Parser<'a> {
    fn label(&mut self) -> Parsed<Label<'a>> {
        self.after(":", Self::name)
    }

    pub(super) fn block(&mut self) -> Parsed<Form<'a>> {
        let label = self.label()?;
        self.expect("{")?;
        let statements = self.statements()?;
        self.expect("}").map(|()| Form::Block(label, statements))
    }

    /// At least one, up to `}` or `case`.
    fn statements(&mut self) -> Parsed<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        while statements.is_empty() || !matches!(self.next().text, "}" | "case") {
            statements.push(self.statement()?);
            self.semicolon()?;
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Parsed<Statement<'a>> {
        let storage = match (self.next().text, self.ahead(1).text) {
            ("let" | "const", _) => Storage::Automatic,
            ("static", "let" | "const") => Storage::Static,
            ("def", _) => Storage::Constant,
            _ if self.eat("defer") => return self.expression().map(Statement::Defer),
            _ => return self.expression().map(Statement::Expression),
        };
        self.at += if storage == Storage::Static { 2 } else { 1 };
        self.bindings(storage).map(|bindings| Statement::Bindings(storage, bindings))
    }

    fn bindings(&mut self, storage: Storage) -> Parsed<Vec<Binding<'a>>> {
        let mut bindings = Vec::new();
        while bindings.is_empty() || self.eat(",") {
            let pattern = if storage == Storage::Constant { Pattern::One(self.name()?) } else { self.pattern()? };
            let of = self.after(":", Self::any_type)?;
            self.expect("=")?;
            bindings.push(Binding { pattern, of, value: self.expression()? });
        }
        Ok(bindings)
    }

    fn pattern(&mut self) -> Parsed<Pattern<'a>> {
        let start = self.next().span;
        if !self.eat("(") {
            return self.name_or_blank().map(Pattern::One);
        }
        Ok(Pattern::Tuple(self.some(")", Self::name_or_blank)?, self.since(start)))
    }

    pub(super) fn if_expression(&mut self) -> Parsed<Form<'a>> {
        self.at += 1;
        Ok(Form::If(self.parenthesized(Self::expression)?, self.expression()?, self.after("else", Self::expression)?))
    }

    pub(super) fn for_expression(&mut self) -> Parsed<Form<'a>> {
        self.at += 1;
        let (label, header) = (self.label()?, self.parenthesized(Self::header)?);
        let (body, otherwise) = (self.expression()?, self.after("else", Self::expression)?);
        Ok(Form::For(Box::new(Loop { label, header, body, otherwise })))
    }

    fn header(&mut self) -> Parsed<Header<'a>> {
        let mut bindings = Vec::new();
        if self.eat("let") || self.eat("const") {
            let (pattern, of) = (self.pattern()?, self.after(":", Self::any_type)?);
            let by_address = self.ahead(1).is("..") && self.eat("&");
            if !matches!(self.next().text, "=" | ".." | "=>") {
                return self.expected("`=`, `..`, `&..` or `=>`");
            }
            let operator = self.take().text;
            let binding = Binding { pattern, of, value: self.expression()? };
            match operator {
                ".." => return Ok(Header::Each { binding, by_address }),
                "=>" => return Ok(Header::Iterate(binding)),
                _ => bindings.push(binding),
            }
            bindings.extend(self.after(",", |parser| parser.bindings(Storage::Automatic))?.into_iter().flatten());
            self.semicolon()?;
        }
        Ok(Header::Counted {
            bindings,
            condition: self.expression()?,
            afterthought: self.after(";", Self::expression)?,
        })
    }

    pub(super) fn jump(&mut self) -> Parsed<Form<'a>> {
        let keyword = self.take().text;
        // In `yield :a { ... }` the label is that of the value.
        let label = if keyword == "return" || self.ahead(2).is("{") { None } else { self.label()? };
        if keyword == "continue" {
            return Ok(Form::Continue(label));
        }
        let has_value = match label {
            Some(_) => self.eat(","),
            None => !matches!(self.next().text, ";" | "," | ")" | "]" | "}" | "else"),
        };
        let value = has_value.then(|| self.expression()).transpose()?;
        Ok(match keyword {
            "break" => Form::Break(label, value),
            "yield" => Form::Yield(label, value),
            _ => Form::Return(value),
        })
    }

    /// `test` reads up to and including the `=>`.
    fn cases<Test>(&mut self, test: impl Fn(&mut Self) -> Parsed<Test>) -> Parsed<Vec<Case<'a, Test>>> {
        self.expect("{")?;
        let mut cases = Vec::new();
        while cases.is_empty() || !self.eat("}") {
            let start = self.next().span;
            self.expect("case")?;
            let test = (!self.eat("=>")).then(|| test(self)).transpose()?;
            cases.push(Case { test, span: self.since(start), body: self.statements()? });
        }
        Ok(cases)
    }

    pub(super) fn switch(&mut self) -> Parsed<Form<'a>> {
        self.at += 1;
        let (label, value) = (self.label()?, self.parenthesized(Self::expression)?);
        Ok(Form::Switch(label, value, self.cases(|parser| parser.some("=>", Self::expression))?))
    }

    pub(super) fn match_expression(&mut self) -> Parsed<Form<'a>> {
        self.at += 1;
        let (label, value) = (self.label()?, self.parenthesized(Self::expression)?);
        let cases = self.cases(|parser| {
            let pattern = parser.after("let", Self::pattern)?;
            if pattern.is_some() {
                parser.expect(":")?;
            }
            let of = parser.type_or_null()?;
            parser.expect("=>").map(|()| (pattern, of))
        })?;
        Ok(Form::Match(label, value, cases))
    }
}
