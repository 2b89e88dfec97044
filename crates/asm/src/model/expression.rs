//! Expressions whose value may have to wait for layout or for the linker.

use std::rc::Rc;

use cranelift_entity::entity_impl;
use isacc_bits::{Width, signed};
use isacc_cpu::{Arithmetic, Formula, OperandId};
use isacc_source::Span;

/// A symbol of the unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NameId(u32);
entity_impl!(NameId, "name");

/// A register's number, or a value.
#[derive(Clone, Debug)]
pub struct Operand {
    pub value: Expression,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Number(i128),
    /// A symbol and its addend. They stay together, apart from the constants of any formula
    /// applied to them, because a relocation holds the two.
    Symbol(NameId, i64),
    /// The address of the instruction or datum that holds the expression.
    Here,
    Compound(Rc<Compound>),
}

#[derive(Debug)]
pub struct Compound {
    pub operation: Operation,
    /// The number of nodes, counting shared ones each time.
    size: u32,
}

#[derive(Debug)]
pub enum Operation {
    Binary(Arithmetic, Expression, Expression),
    SignExtend(Expression, Width),
    /// The description's paired operator with this index, applied to an instruction's address.
    Paired(usize, Expression),
}

impl Expression {
    /// Whoever builds expressions from input checks this, so that walking one needs little stack.
    pub const LARGEST: u32 = 400;

    pub fn number(&self) -> Option<i128> {
        match *self {
            Expression::Number(value) => Some(value),
            _ => None,
        }
    }

    pub fn size(&self) -> u32 {
        match self {
            Expression::Compound(compound) => compound.size,
            _ => 1,
        }
    }

    pub fn compound(operation: Operation) -> Expression {
        let size = match &operation {
            Operation::Binary(_, left, right) => left.size().saturating_add(right.size()),
            Operation::SignExtend(inner, _) | Operation::Paired(_, inner) => inner.size(),
        };
        Expression::Compound(Rc::new(Compound { operation, size: size.saturating_add(1) }))
    }

    pub fn binary(operation: Arithmetic, left: Expression, right: Expression) -> Expression {
        match left.number().zip(right.number()).and_then(|(left, right)| operation.apply(left, right)) {
            Some(value) => Expression::Number(value),
            None => Expression::compound(Operation::Binary(operation, left, right)),
        }
    }

    /// Adds a constant, which joins the addend of a symbol.
    pub fn plus(self, constant: i128) -> Expression {
        match self {
            _ if constant == 0 => self,
            Expression::Symbol(name, addend) => Expression::Symbol(name, addend.wrapping_add(constant as i64)),
            _ => Expression::binary(Arithmetic::Add, self, Expression::Number(constant)),
        }
    }

    /// A description's formula with `operand` for its operands. `other` gives `pc`, `next`, options and
    /// the address of a literal, whose value it is handed.
    pub fn instantiate(
        formula: &Formula,
        operand: &impl Fn(OperandId) -> Expression,
        other: &mut impl FnMut(&Formula, Option<Expression>) -> Expression,
    ) -> Expression {
        let mut inner = |formula| Expression::instantiate(formula, operand, other);
        match formula {
            Formula::Constant(value) => Expression::Number(*value),
            Formula::Operand(id) => operand(*id),
            Formula::Binary(operation, sides) => Expression::binary(*operation, inner(&sides[0]), inner(&sides[1])),
            Formula::SignExtend(value, width) => match inner(value) {
                Expression::Number(value) => Expression::Number(signed(value as u128, *width)),
                value => Expression::compound(Operation::SignExtend(value, *width)),
            },
            Formula::Literal(value) => {
                let value = inner(value);
                other(formula, Some(value))
            }
            Formula::Pc | Formula::Next | Formula::Option(_) => other(formula, None),
        }
    }

    /// A formula of one variable and `pc`, applied to this expression.
    pub fn under(&self, formula: &Formula) -> Expression {
        Expression::instantiate(formula, &|_| self.clone(), &mut |_, _| Expression::Here)
    }

    /// The inverse of [`Expression::under`], where there is only one symbol with one addend.
    pub fn as_formula(&self, symbol: &mut Option<(NameId, i64)>) -> Option<Formula> {
        match self {
            Expression::Number(value) => Some(Formula::Constant(*value)),
            Expression::Here => Some(Formula::Pc),
            &Expression::Symbol(name, addend) => {
                (*symbol.get_or_insert((name, addend)) == (name, addend)).then_some(Formula::VARIABLE)
            }
            Expression::Compound(compound) => match &compound.operation {
                Operation::Binary(operation, left, right) => {
                    Some(Formula::binary(*operation, left.as_formula(symbol)?, right.as_formula(symbol)?))
                }
                Operation::SignExtend(value, width) => {
                    Some(Formula::SignExtend(Box::new(value.as_formula(symbol)?), *width))
                }
                Operation::Paired(..) => None,
            },
        }
    }

    /// The same value for use at another address, from which `here` gives the old one.
    pub fn moved(&self, here: &Expression) -> Expression {
        self.replaced(&|part| matches!(part, Expression::Here).then(|| here.clone())).unwrap_or_else(|| self.clone())
    }

    /// This with each leaf for which `replace` gives something replaced; `None` if there is none.
    pub fn replaced(&self, replace: &impl Fn(&Expression) -> Option<Expression>) -> Option<Expression> {
        let Expression::Compound(compound) = self else { return replace(self) };
        Some(Expression::compound(match &compound.operation {
            Operation::Binary(operation, left, right) => match (left.replaced(replace), right.replaced(replace)) {
                (None, None) => return None,
                (new_left, new_right) => Operation::Binary(
                    *operation,
                    new_left.unwrap_or_else(|| left.clone()),
                    new_right.unwrap_or_else(|| right.clone()),
                ),
            },
            Operation::SignExtend(inner, width) => Operation::SignExtend(inner.replaced(replace)?, *width),
            Operation::Paired(operator, inner) => Operation::Paired(*operator, inner.replaced(replace)?),
        }))
    }

    /// Whether this expression or any part of it passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Expression) -> bool) -> bool {
        if test(self) {
            return true;
        }
        let Expression::Compound(compound) = self else { return false };
        match &compound.operation {
            Operation::Binary(_, left, right) => left.any(test) || right.any(test),
            Operation::SignExtend(inner, _) | Operation::Paired(_, inner) => inner.any(test),
        }
    }

    pub fn uses_here(&self) -> bool {
        self.any(&mut |part| matches!(part, Expression::Here))
    }

    /// The operator and its argument, if this is a use of a paired operator.
    pub fn paired(&self) -> Option<(usize, &Expression)> {
        match self {
            Expression::Compound(compound) => match &compound.operation {
                Operation::Paired(operator, argument) => Some((*operator, argument)),
                _ => None,
            },
            _ => None,
        }
    }
}
