//! Operators, by precedence climbing. A chain of operators of one level is a loop, not a recursion.

use isacc_source::Span;
use smallvec::SmallVec;

use super::{Parser, Word};
use crate::check::{Checked, Operator};
use crate::tree::Expression;
use crate::types::Type;

fn binary_operator(word: Word) -> Option<Operator> {
    Some(match word {
        Word::Star => Operator::Multiply,
        Word::Slash => Operator::Divide,
        Word::Percent => Operator::Remainder,
        Word::Plus => Operator::Add,
        Word::Minus => Operator::Subtract,
        Word::ShiftLeft => Operator::ShiftLeft,
        Word::ShiftRight => Operator::ShiftRight,
        Word::Less => Operator::Less,
        Word::Greater => Operator::Greater,
        Word::LessOrEqual => Operator::LessOrEqual,
        Word::GreaterOrEqual => Operator::GreaterOrEqual,
        Word::Equal => Operator::Equal,
        Word::NotEqual => Operator::NotEqual,
        Word::Ampersand => Operator::BitAnd,
        Word::Caret => Operator::BitXor,
        Word::Bar => Operator::BitOr,
        Word::And => Operator::And,
        Word::Or => Operator::Or,
        _ => return None,
    })
}

fn compound_operator(word: Word) -> Option<Operator> {
    Some(match word {
        Word::StarAssign => Operator::Multiply,
        Word::SlashAssign => Operator::Divide,
        Word::PercentAssign => Operator::Remainder,
        Word::PlusAssign => Operator::Add,
        Word::MinusAssign => Operator::Subtract,
        Word::ShiftLeftAssign => Operator::ShiftLeft,
        Word::ShiftRightAssign => Operator::ShiftRight,
        Word::AmpersandAssign => Operator::BitAnd,
        Word::CaretAssign => Operator::BitXor,
        Word::BarAssign => Operator::BitOr,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Checked<Expression> {
        let mut left = self.assignment()?;
        while self.eat(Word::Comma) {
            let right = self.assignment()?;
            left = self.check.comma(left, right)?;
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Checked<Expression> {
        let target = self.conditional()?;
        let operator = compound_operator(self.word());
        if operator.is_none() && !self.at(Word::Assign) {
            return Ok(target);
        }
        let span = self.advance().span;
        let operand = self.nested(Self::assignment)?;
        match operator {
            Some(operator) => self.check.compound(operator, target, operand, false, span),
            None => self.check.assign(target, operand),
        }
    }

    pub(super) fn constant(&mut self, what: &str) -> Checked<i128> {
        let expression = self.conditional()?;
        self.check.require_constant(expression, what)
    }

    /// What a condition is known to be, if it has been folded.
    fn known_truth(&self, condition: Expression) -> Option<bool> {
        self.check.known_integer(condition).map(|value| value != 0)
    }

    pub(super) fn conditional(&mut self) -> Checked<Expression> {
        let (first, _) = self.binary(0)?;
        if !self.at(Word::Question) {
            return Ok(first);
        }
        let (condition, span) = (self.check.condition(first)?, self.advance().span);
        let truth = self.known_truth(condition);
        self.nested(|parser| {
            let is_omitted = parser.at(Word::Colon);
            let then = (!is_omitted).then(|| parser.unevaluated(truth == Some(false), Self::expression)).transpose()?;
            parser.expect(Word::Colon)?;
            let otherwise = parser.unevaluated(truth == Some(true), Self::conditional)?;
            parser.check.conditional(condition, then, otherwise, span)
        })
    }

    /// Operators that bind tighter than `above`. Also gives the outermost of them.
    fn binary(&mut self, above: u8) -> Checked<(Expression, Option<Operator>)> {
        let (mut left, mut last) = (self.unary()?, None);
        while let Some(operator) = binary_operator(self.word()).filter(|operator| operator.precedence() > above) {
            let token = self.advance();
            let is_dead =
                matches!((operator, self.known_truth(left)), (Operator::And, Some(false)) | (Operator::Or, Some(true)));
            let (right, inner) = self.unevaluated(is_dead, |parser| parser.binary(operator.precedence()))?;
            self.check.quiet |= token.quiet;
            for (operand, inner) in [(left, last), (right, inner)] {
                inner.inspect(|&inner| self.check.lint_precedence(operator, inner, self.check.span_of(operand)));
            }
            (left, last) = (self.check.binary(operator, left, right, token.span)?, Some(operator));
        }
        Ok((left, last))
    }

    /// A cast expression or a unary one.
    fn unary(&mut self) -> Checked<Expression> {
        let (word, start) = (self.word(), self.span());
        match word {
            Word::OpenParenthesis if self.starts_type(1) => return self.cast(),
            Word::Sizeof | Word::AlignOf => return self.nested(Self::measure),
            Word::And => {
                self.advance();
                let (name, span) = self.identifier()?;
                return self.check.label_address(name, start.to(span));
            }
            Word::ComplexPart => return self.check.fail(start, "complex numbers are not supported"),
            Word::Increment
            | Word::Decrement
            | Word::Ampersand
            | Word::Star
            | Word::Plus
            | Word::Minus
            | Word::Tilde
            | Word::Exclamation
            | Word::Extension => self.advance(),
            _ => return self.primary().and_then(|primary| self.postfix(primary)),
        };
        let operand = self.nested(Self::unary)?;
        let span = self.since(start);
        match word {
            Word::Increment | Word::Decrement => self.step(word, operand, false, span),
            Word::Ampersand => self.check.address(operand, span),
            Word::Star => self.check.dereference(operand, span),
            Word::Plus | Word::Minus => self.check.sign(word == Word::Minus, operand, span),
            Word::Tilde => self.check.complement(operand, span),
            Word::Exclamation => self.check.not(operand, span),
            _ => Ok(operand),
        }
    }

    fn step(&mut self, word: Word, target: Expression, yields_old: bool, span: Span) -> Checked<Expression> {
        let operator = if word == Word::Increment { Operator::Add } else { Operator::Subtract };
        let one = self.check.constant(Type::INT, 1, span);
        self.check.compound(operator, target, one, yields_old, span)
    }

    /// A cast, or a compound literal.
    fn cast(&mut self) -> Checked<Expression> {
        let (start, lengths) = (self.span(), self.check.lengths.len());
        let to = self.parenthesized(Self::type_name)?;
        if self.at(Word::OpenBrace) {
            let mut literal = self.compound_literal(to, start)?;
            if self.check.lengths.len() > lengths {
                let address = self.check.address(literal, start)?;
                let address = self.check.after_lengths(lengths, address);
                literal = self.check.dereference(address, start)?;
            }
            return self.postfix(literal);
        }
        let operand = self.nested(Self::unary)?;
        let value = self.check.cast(operand, to, self.since(start))?;
        Ok(self.check.after_lengths(lengths, value))
    }

    /// `sizeof` or `_Alignof`.
    fn measure(&mut self) -> Checked<Expression> {
        let (is_size, lengths) = (self.at(Word::Sizeof), self.check.lengths.len());
        let start = self.advance().span;
        let (of, operand) = self.unevaluated(true, |parser| {
            let operand = if parser.at(Word::OpenParenthesis) && parser.starts_type(1) {
                let of = parser.parenthesized(Self::type_name)?;
                if !parser.at(Word::OpenBrace) {
                    return Ok((of, None));
                }
                parser.compound_literal(of, start).and_then(|literal| parser.postfix(literal))?
            } else {
                parser.unary()?
            };
            Ok((parser.check.type_of(operand), Some(operand)))
        })?;
        let (span, check) = (self.since(start), &mut *self.check);
        let size = match operand {
            Some(operand) if is_size => check.size_of_expression(operand, span)?,
            Some(_) => return Ok(check.alignment_of(of, operand, span)),
            None => check.size_of(of, span)?,
        };
        if !is_size || !check.types.is_variable_array(of) {
            check.lengths.truncate(lengths);
        }
        Ok(if is_size { check.after_lengths(lengths, size) } else { check.alignment_of(of, None, span) })
    }

    pub(super) fn postfix(&mut self, mut operand: Expression) -> Checked<Expression> {
        loop {
            let (word, start) = (self.word(), self.check.span_of(operand));
            operand = match word {
                Word::OpenBracket => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    let end = self.expect(Word::CloseBracket)?;
                    self.check.subscript(operand, index, start.to(end))?
                }
                Word::OpenParenthesis => {
                    let arguments = self.arguments()?;
                    self.check.call(operand, &arguments, self.since(start))?
                }
                Word::Dot | Word::Arrow => {
                    self.advance();
                    let (name, span) = self.identifier()?;
                    if word == Word::Dot {
                        self.check.member(operand, name, span)?
                    } else {
                        self.check.arrow(operand, name, span)?
                    }
                }
                Word::Increment | Word::Decrement => {
                    let span = self.advance().span;
                    self.step(word, operand, true, span)?
                }
                _ => return Ok(operand),
            };
        }
    }

    pub(super) fn arguments(&mut self) -> Checked<SmallVec<[Expression; 4]>> {
        self.parenthesized(|parser| {
            let mut arguments = SmallVec::new();
            let mut more = !parser.at(Word::CloseParenthesis);
            while more {
                arguments.push(parser.assignment()?);
                more = parser.eat(Word::Comma);
            }
            Ok(arguments)
        })
    }
}
