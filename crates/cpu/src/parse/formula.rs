//! Terms as arithmetic on whole numbers: constants, and the formulas of fields and pseudo-instructions.

use std::fmt::Display;
use std::ops::RangeInclusive;

use isacc_bits::{WIDEST, Width, mask, signed};

use super::names::{Meaning, Scope, check_count};
use super::tree::{Infix, Prefix, Shape, Term};
use super::{Parser, Result, error};
use crate::{Arithmetic, Formula, OperandKind};

/// Where a formula stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Constant,
    /// `/` leaves no remainder.
    Field,
    Operator,
    Pseudo,
}

fn is_zero(value: Formula) -> Formula {
    value.with(Arithmetic::Equal, 0)
}

pub fn infix(operator: Infix, left: Formula, right: Formula, purpose: Use) -> Formula {
    let operation = match operator {
        Infix::Multiply => Arithmetic::Multiply,
        Infix::Divide if purpose == Use::Field => Arithmetic::DivideExactly,
        Infix::Divide => Arithmetic::Divide,
        Infix::Remainder => Arithmetic::Remainder,
        Infix::Add => Arithmetic::Add,
        Infix::Subtract => Arithmetic::Subtract,
        Infix::ShiftLeft => Arithmetic::ShiftLeft,
        Infix::ShiftRight => Arithmetic::ShiftRight,
        Infix::And => Arithmetic::And,
        Infix::Xor => Arithmetic::Xor,
        Infix::Or => Arithmetic::Or,
        Infix::Equal => Arithmetic::Equal,
        Infix::Less => Arithmetic::Less,
        Infix::NotEqual => return is_zero(infix(Infix::Equal, left, right, purpose)),
        Infix::Greater => return infix(Infix::Less, right, left, purpose),
        Infix::LessOrEqual => return is_zero(infix(Infix::Less, right, left, purpose)),
        Infix::GreaterOrEqual => return is_zero(infix(Infix::Less, left, right, purpose)),
        Infix::Both => return is_zero(infix(Infix::Or, is_zero(left), is_zero(right), purpose)),
        Infix::Either => return is_zero(is_zero(infix(Infix::Or, left, right, purpose))),
    };
    Formula::binary(operation, left, right)
}

pub fn prefix(operator: Prefix, value: Formula) -> Formula {
    match operator {
        Prefix::Negate => Formula::binary(Arithmetic::Subtract, Formula::Constant(0), value),
        Prefix::Complement => value.with(Arithmetic::Xor, -1),
        Prefix::Not => is_zero(value),
    }
}

impl Parser<'_> {
    pub fn constant(&mut self) -> Result<i128> {
        let term = self.term()?;
        self.rule_work = 0;
        self.constant_of(&term, &Scope::default())
    }

    /// Reads a constant that must lie in a range.
    pub fn number<T: TryFrom<i128> + PartialOrd + Display>(
        &mut self,
        what: &str,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let term = self.term()?;
        self.rule_work = 0;
        self.number_of(&term, &Scope::default(), what, range)
    }

    pub fn constant_of(&mut self, term: &Term, scope: &Scope) -> Result<i128> {
        match self.formula(term, scope, Use::Constant)? {
            Formula::Constant(value) => Ok(value),
            _ => error(term.span, "this has no value: it divides by zero or shifts by a negative count"),
        }
    }

    pub fn number_of<T>(
        &mut self,
        term: &Term,
        scope: &Scope,
        what: impl Display,
        range: RangeInclusive<T>,
    ) -> Result<T>
    where
        T: TryFrom<i128> + PartialOrd + Display,
    {
        let value = self.constant_of(term, scope)?;
        match T::try_from(value) {
            Ok(value) if range.contains(&value) => Ok(value),
            _ => error(term.span, format!("{what} must be from {} to {}, not {value}", range.start(), range.end())),
        }
    }

    /// The lowest bit and the width of `x[high:low]` or `x[bit]`, where `x` has `width` bits.
    pub fn bit_range(&mut self, term: &Term, scope: &Scope, width: Width) -> Result<(Width, Width)> {
        if matches!(term.shape, Shape::Index) && term.children.len() == 3 {
            return error(term.span, "only a memory takes a width after a comma; a slice is written `[high:low]`");
        }
        let what = format_args!("a bit of this {width}-bit value");
        let high = self.number_of(&term.children[1], scope, what, 0..=width.saturating_sub(1))?;
        let low = self.number_of(&term.children[term.children.len() - 1], scope, what, 0..=width.saturating_sub(1))?;
        if low > high {
            return error(term.span, format!("the higher bit comes first: write `[{low}:{high}]`"));
        }
        Ok((low, high - low + 1))
    }

    pub fn formula(&mut self, term: &Term, scope: &Scope, purpose: Use) -> Result<Formula> {
        self.expand(term, scope, &mut |parser, term, scope| {
            let mut child = |index: usize| parser.formula(&term.children[index], scope, purpose);
            Ok(match &term.shape {
                Shape::Number(value, _) => Formula::Constant(*value),
                Shape::Name(name) => parser.named_formula(name, term, scope, purpose)?,
                Shape::Call(name) => parser.called_formula(name, term, scope, purpose)?,
                Shape::Prefix(operator) => prefix(*operator, child(0)?),
                Shape::Infix(operator) => infix(*operator, child(0)?, child(1)?, purpose),
                Shape::Choice => match child(0)? {
                    Formula::Constant(condition) => child(if condition != 0 { 1 } else { 2 })?,
                    condition => {
                        let then = infix(Infix::Multiply, is_zero(is_zero(condition)), child(1)?, purpose);
                        infix(Infix::Add, then, infix(Infix::Multiply, is_zero(child(0)?), child(2)?, purpose), purpose)
                    }
                },
                Shape::Index | Shape::Slice => {
                    let value = child(0)?;
                    let (low, width) = parser.bit_range(term, scope, WIDEST - 1)?;
                    value.with(Arithmetic::ShiftRight, low.into()).with(Arithmetic::And, mask(width) as i128)
                }
                Shape::Part(_) => return error(term.span, "a part of a form can only stand among the bits"),
            })
        })
    }

    fn named_formula(&mut self, name: &str, term: &Term, scope: &Scope, purpose: Use) -> Result<Formula> {
        match self.look_up(name, term.span, scope)? {
            Meaning::Constant(value) => Ok(Formula::Constant(value)),
            Meaning::Value(value) if let Some(number) = value.as_number() => Ok(Formula::Constant(number)),
            other if purpose == Use::Constant => other.is_not(name, term.span, "a constant"),
            Meaning::Operand(_, OperandKind::Register(_)) if purpose == Use::Field => error(
                term.span,
                format!(
                    "`{name}` is a register, so no formula applies; number it differently with `registers FILE = …`"
                ),
            ),
            Meaning::Operand(operand, kind) if !matches!(kind, OperandKind::Form(_)) => Ok(Formula::Operand(operand)),
            Meaning::Option(index) if purpose == Use::Pseudo => Ok(Formula::Option(index)),
            Meaning::Pc => Ok(Formula::Pc),
            Meaning::Next if purpose == Use::Field => Ok(Formula::Next),
            Meaning::Next => error(term.span, "`next` is known only in an instruction; use `pc` and a length"),
            other => other.is_not(name, term.span, "a number"),
        }
    }

    fn called_formula(&mut self, name: &str, call: &Term, scope: &Scope, purpose: Use) -> Result<Formula> {
        match name {
            "sext" | "zext" => {
                check_count(call, 2..=2)?;
                let value = self.formula(&call.children[0], scope, purpose)?;
                let width = self.number_of(&call.children[1], scope, "a width", 1..=WIDEST - 1)?;
                Ok(match value {
                    _ if name == "zext" => value.with(Arithmetic::And, mask(width) as i128),
                    Formula::Constant(value) => Formula::Constant(signed(value as u128, width)),
                    _ => Formula::SignExtend(Box::new(value), width),
                })
            }
            "magnitude" if purpose == Use::Field => {
                check_count(call, 2..=2)?;
                let width: Width = self.number_of(&call.children[1], scope, "a width", 1..=63)?;
                Ok(self.formula(&call.children[0], scope, purpose)?.with(Arithmetic::Magnitude, width.into()))
            }
            "literal" | "number" if purpose == Use::Pseudo => {
                check_count(call, 1..=1)?;
                let value = self.formula(&call.children[0], scope, purpose)?;
                Ok(if name == "literal" { Formula::Literal(Box::new(value)) } else { value })
            }
            "literal" => error(call.span, "`literal` can only stand in the lines of a pseudo-instruction"),
            _ => match self.find(name, scope) {
                Some(meaning) => meaning.is_not(name, call.span, "a function that has a value"),
                None => Err(self.unknown("function", name, call.span, scope, &["sext", "zext", "literal"])),
            },
        }
    }
}
