//! Building and walking effects. The constructors fold constants, so that choosing an
//! alternative such as "always" leaves no trace of the choice.

use isacc_bits::{Binary, Comparison, FloatOperation, Resize, Unary, Width, mask};

use crate::{Effect, Expression, ExpressionKind as Kind, Place, Statement};

impl Expression {
    pub fn constant(value: u128, width: Width) -> Expression {
        Expression { kind: Kind::Constant(value & mask(width)), width }
    }

    pub fn read(place: Place, width: Width) -> Expression {
        Expression { kind: Kind::Read(place), width }
    }

    pub fn as_constant(&self) -> Option<u128> {
        if let Kind::Constant(value) = self.kind { Some(value) } else { None }
    }

    pub fn unary(operation: Unary, value: Expression) -> Expression {
        let width = value.width;
        match value.kind {
            Kind::Constant(known) => Expression::constant(operation.apply(known, width), width),
            Kind::Compare(comparison, sides) if operation == Unary::Not => {
                Expression { kind: Kind::Compare(comparison.inverted(), sides), width }
            }
            _ => Expression { kind: Kind::Unary(operation, Box::new(value)), width },
        }
    }

    pub fn binary(operation: Binary, left: Expression, right: Expression) -> Expression {
        let width = left.width;
        let identity = operation.identity(width);
        match (left.as_constant(), right.as_constant()) {
            (Some(a), Some(b)) if let Some(value) = operation.apply(a, b, width) => Expression::constant(value, width),
            (_, known @ Some(_)) if known == identity => left,
            (known @ Some(_), _) if known == identity && operation.is_commutative() => right,
            (Some(0), _) if operation == Binary::And && right.is_pure() => left,
            (_, Some(0)) if operation == Binary::And && left.is_pure() => right,
            _ => Expression { kind: Kind::Binary(operation, Box::new([left, right])), width },
        }
    }

    /// This value combined with a constant on the right.
    pub fn with(self, operation: Binary, constant: u128) -> Expression {
        let constant = Expression::constant(constant, self.width);
        Expression::binary(operation, self, constant)
    }

    pub fn compare(comparison: Comparison, left: Expression, right: Expression) -> Expression {
        match (left.as_constant(), right.as_constant()) {
            (Some(a), Some(b)) => Expression::constant(comparison.apply(a, b, left.width).into(), 1),
            _ => Expression { kind: Kind::Compare(comparison, Box::new([left, right])), width: 1 },
        }
    }

    pub fn select(condition: Expression, then: Expression, otherwise: Expression) -> Expression {
        match condition.as_constant() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Expression { width: then.width, kind: Kind::Select(Box::new([condition, then, otherwise])) },
        }
    }

    /// `parts` are the operands, then the rounding mode.
    pub fn float(operation: FloatOperation, mut parts: Vec<Expression>, width: Width) -> Expression {
        let mode = parts.last().and_then(Expression::as_constant);
        let is_usual = operation.usual_mode().is_none_or(|usual| mode == Some(usual));
        let mut next = || parts.remove(0);
        let kind = match operation {
            FloatOperation::Unary(unary) if is_usual => Kind::FloatUnary(unary, Box::new(next())),
            FloatOperation::Binary(binary) if is_usual => Kind::FloatBinary(binary, Box::new([next(), next()])),
            FloatOperation::Compare(comparison) => Kind::FloatCompare(comparison, Box::new([next(), next()])),
            FloatOperation::Convert(conversion) if is_usual => Kind::FloatConvert(conversion, Box::new(next())),
            _ => Kind::Float(operation, parts.into()),
        };
        Expression { kind, width }
    }

    /// A float operation of any kind, its operands, and its rounding mode if it names one.
    pub fn as_float(&self) -> Option<(FloatOperation, &[Expression], Option<&Expression>)> {
        let operation = match self.kind {
            Kind::FloatUnary(unary, _) => FloatOperation::Unary(unary),
            Kind::FloatBinary(binary, _) => FloatOperation::Binary(binary),
            Kind::FloatCompare(comparison, _) => FloatOperation::Compare(comparison),
            Kind::FloatConvert(conversion, _) => FloatOperation::Convert(conversion),
            Kind::Float(operation, _) => operation,
            _ => return None,
        };
        let (operands, mode) = self.children().split_at(operation.operand_count());
        Some((operation, operands, mode.first()))
    }

    /// This value cut to `width`, or widened by `extension`.
    pub fn resize(self, extension: Resize, width: Width) -> Expression {
        let resize = if width < self.width { Resize::Truncate } else { extension };
        match self.kind {
            _ if width == self.width => self,
            Kind::Constant(value) => Expression::constant(resize.apply(value, self.width, width), width),
            Kind::Argument(_) | Kind::Undefined if resize == Resize::Truncate => Expression { width, ..self },
            Kind::Resize(inner, value) if inner == resize || resize == Resize::Truncate => value.resize(inner, width),
            // The low part of a concatenation.
            Kind::Binary(Binary::Or, sides) if resize == Resize::Truncate && sides[0].is_clear_below(width) => {
                let [_, low] = *sides;
                low.resize(resize, width)
            }
            _ => Expression { kind: Kind::Resize(resize, Box::new(self)), width },
        }
    }

    /// Whether this can be left out of an `or` of which only the low `width` bits are wanted.
    fn is_clear_below(&self, width: Width) -> bool {
        match &self.kind {
            Kind::Constant(value) => value & mask(width) == 0,
            Kind::Binary(Binary::ShiftLeft, sides) => sides[1].as_constant() >= Some(width.into()) && self.is_pure(),
            _ => false,
        }
    }

    /// `width` bits of this value, from `low` up.
    pub fn slice(self, low: Width, width: Width) -> Expression {
        self.with(Binary::ShiftRightUnsigned, low.into()).resize(Resize::Truncate, width)
    }

    /// Whether leaving this unevaluated changes nothing: it reads no memory and cannot trap.
    pub fn is_pure(&self) -> bool {
        !self.any(&mut |part| match part.kind {
            Kind::Read(Place::Memory(..)) => true,
            Kind::Binary(operation, _) => operation.is_division(),
            _ => false,
        })
    }

    pub fn children(&self) -> &[Expression] {
        match &self.kind {
            Kind::Read(place) => place.index().map_or(&[], std::slice::from_ref),
            Kind::Unary(_, value) | Kind::Resize(_, value) => std::slice::from_ref(value),
            Kind::FloatUnary(_, value) | Kind::FloatConvert(_, value) => std::slice::from_ref(value),
            Kind::Binary(_, sides) | Kind::Compare(_, sides) => &sides[..],
            Kind::FloatBinary(_, sides) | Kind::FloatCompare(_, sides) => &sides[..],
            Kind::Select(parts) => &parts[..],
            Kind::Float(_, parts) => parts,
            Kind::Constant(_) | Kind::Argument(_) | Kind::Next | Kind::Undefined | Kind::Counter(_) => &[],
        }
    }

    /// Whether this expression or any part of it passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Expression) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }

    /// Replaces each part for which `replace` gives an expression, from the top down, and folds again.
    pub fn rewrite(&self, replace: &mut dyn FnMut(&Expression) -> Option<Expression>) -> Expression {
        if let Some(replaced) = replace(self) {
            return replaced;
        }
        let mut new = |part: &Expression| part.rewrite(replace);
        let kind = match &self.kind {
            Kind::Unary(operation, value) => return Expression::unary(*operation, new(value)),
            Kind::Binary(operation, sides) => return Expression::binary(*operation, new(&sides[0]), new(&sides[1])),
            Kind::Compare(test, sides) => return Expression::compare(*test, new(&sides[0]), new(&sides[1])),
            Kind::Resize(resize, value) => return new(value).resize(*resize, self.width),
            Kind::Select(parts) => return Expression::select(new(&parts[0]), new(&parts[1]), new(&parts[2])),
            Kind::Float(operation, parts) => {
                return Expression::float(*operation, parts.iter().map(new).collect(), self.width);
            }
            Kind::Read(place) => Kind::Read(place.with_index(new)),
            Kind::FloatUnary(operation, value) => Kind::FloatUnary(*operation, Box::new(new(value))),
            Kind::FloatBinary(operation, sides) => Kind::FloatBinary(*operation, Box::new(sides.each_ref().map(new))),
            Kind::FloatCompare(test, sides) => Kind::FloatCompare(*test, Box::new(sides.each_ref().map(new))),
            Kind::FloatConvert(conversion, value) => Kind::FloatConvert(*conversion, Box::new(new(value))),
            leaf => leaf.clone(),
        };
        Expression { kind, width: self.width }
    }
}

impl Place {
    /// The address or register number that is computed to find this place.
    pub fn index(&self) -> Option<&Expression> {
        match self {
            Place::Element(_, index) | Place::Memory(_, index) => Some(index),
            _ => None,
        }
    }

    pub fn with_index(&self, change: impl FnOnce(&Expression) -> Expression) -> Place {
        match self {
            Place::Element(file, index) => Place::Element(*file, Box::new(change(index))),
            Place::Memory(memory, address) => Place::Memory(*memory, Box::new(change(address))),
            other => other.clone(),
        }
    }
}

impl Statement {
    /// Appends an `if`, or only the branch that a constant condition takes.
    pub(crate) fn push_if(
        list: &mut Vec<Statement>,
        condition: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    ) {
        match condition.as_constant() {
            Some(0) => list.extend(otherwise),
            Some(_) => list.extend(then),
            None => list.push(Statement::If { condition, then, otherwise }),
        }
    }

    /// Whether any expression in this statement, or any part of one, passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Expression) -> bool) -> bool {
        match self {
            Statement::Assign(place, value) => place.index().is_some_and(|index| index.any(test)) || value.any(test),
            Statement::If { condition, then, otherwise } => {
                condition.any(test) || then.iter().chain(otherwise).any(|statement| statement.any(test))
            }
            Statement::Cycles(value) => value.any(test),
            Statement::Skip | Statement::Halt | Statement::Trap(_) => false,
        }
    }
}

impl Effect {
    /// Whether any expression in the statements passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Expression) -> bool) -> bool {
        self.statements.iter().any(|statement| statement.any(test))
    }
}
