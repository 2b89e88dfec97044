//! Operators, from assignment down to the postfix ones.

use isacc_source::Span;

use super::{Parsed, Parser};
use crate::lex::Kind;
use crate::syntax::{Expression, Form};
use crate::tree::{Binary, Unary};

impl<'a> Parser<'a> {
    pub(super) fn finish(&self, start: Span, form: Form<'a>) -> Expression<'a> {
        Expression { form: Box::new(form), span: self.since(start) }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression<'a>> {
        self.nested(|parser| {
            let start = parser.next().span;
            let form = match parser.next().text {
                "if" => parser.if_expression()?,
                "for" => parser.for_expression()?,
                "break" | "continue" | "yield" | "return" => parser.jump()?,
                "_" => {
                    parser.at += 1;
                    parser.expect("=")?;
                    Form::Discard(parser.expression()?)
                }
                _ => return parser.assignment(),
            };
            Ok(parser.finish(start, form))
        })
    }

    fn assignment(&mut self) -> Parsed<Expression<'a>> {
        let target = self.binary(0)?;
        let operator = match self.next().text.strip_suffix('=') {
            Some("") => None,
            Some(operator) if Binary::spelt(operator).is_some() => Binary::spelt(operator),
            _ => return Ok(target),
        };
        self.at += 1;
        let value = self.expression()?;
        Ok(self.finish(target.span, Form::Assign(operator, target, value)))
    }

    fn binary(&mut self, weakest: u8) -> Parsed<Expression<'a>> {
        let (depth, mut left) = (self.depth, self.cast()?);
        while let Some(operator) = Binary::spelt(self.next().text).filter(|operator| operator.strength() >= weakest) {
            self.at += 1;
            self.deepen()?;
            let right = self.binary(operator.strength() + 1)?;
            left = self.finish(left.span, Form::Binary(operator, left, right));
        }
        self.depth = depth;
        Ok(left)
    }

    fn cast(&mut self) -> Parsed<Expression<'a>> {
        let mut value = self.unary()?;
        while matches!(self.next().text, ":" | "as" | "is") {
            self.deepen()?;
            let start = value.span;
            let form = match self.take().text {
                ":" => Form::Cast(value, self.any_type()?),
                "as" => Form::As(value, self.type_or_null()?),
                _ => Form::Is(value, self.type_or_null()?),
            };
            value = self.finish(start, form);
        }
        Ok(value)
    }

    fn unary(&mut self) -> Parsed<Expression<'a>> {
        let start = self.next().span;
        let operand = |parser: &mut Self| {
            parser.at += 1;
            parser.nested(Self::unary)
        };
        let form = match self.next().text {
            "-" => Form::Unary(Unary::Negate, operand(self)?),
            "~" => Form::Unary(Unary::Complement, operand(self)?),
            "!" => Form::Unary(Unary::Not, operand(self)?),
            "&" => Form::Address(operand(self)?),
            "*" => Form::Dereference(operand(self)?),
            "{" | ":" => self.block()?,
            "switch" => self.switch()?,
            "match" => self.match_expression()?,
            _ => return self.postfix(),
        };
        Ok(self.finish(start, form))
    }

    fn postfix(&mut self) -> Parsed<Expression<'a>> {
        let start = self.next().span;
        let mut value = self.primary()?;
        while matches!(self.next().text, "(" | "[" | "." | "?" | "!") {
            self.deepen()?;
            let form = match self.take().text {
                "(" => {
                    let (arguments, spreads) = self.values_until(")")?;
                    Form::Call { callee: value, arguments, spreads }
                }
                "[" => self.subscript(value)?,
                "." => match self.next().kind {
                    Kind::Integer(index, _) => {
                        self.at += 1;
                        Form::TupleField(value, index)
                    }
                    _ => Form::Field(value, self.name()?),
                },
                operator => Form::Propagate { value, aborts: operator == "!" },
            };
            value = self.finish(start, form);
        }
        Ok(value)
    }

    /// Expressions up to and including `closer`, and whether `...` follows the last.
    pub(super) fn values_until(&mut self, closer: &str) -> Parsed<(Vec<Expression<'a>>, bool)> {
        let mut spreads = false;
        let values = self.list(",", closer, |parser| {
            if spreads {
                return parser.expected(&format!("`{closer}` after `...`"));
            }
            let value = parser.expression()?;
            spreads = parser.eat("...");
            Ok(value)
        })?;
        Ok((values, spreads))
    }

    fn subscript(&mut self, object: Expression<'a>) -> Parsed<Form<'a>> {
        let low = (!self.sees("..")).then(|| self.expression()).transpose()?;
        let form = match (low, self.eat("..")) {
            (Some(index), false) => Form::Index(object, index),
            (low, _) => Form::Slice(object, low, (!self.sees("]")).then(|| self.expression()).transpose()?),
        };
        self.expect("]").map(|()| form)
    }
}
