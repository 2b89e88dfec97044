//! The built-in functions that classify and compare floats.

use isacc_bits::{Binary, FloatComparison, FloatUnary};
use isacc_source::Span;

use super::{Checked, Checker, Operator};
use crate::tree::{BinaryOperation, Expression, Form, UnaryOperation};
use crate::types::Type;

#[derive(Clone, Copy)]
pub enum Class {
    Nan,
    Infinite,
    SignedInfinite,
    Finite,
    Normal,
    Negative,
}

impl Checker<'_> {
    pub(super) fn float(&mut self, of: Type, value: f64, span: Span) -> Expression {
        let bits = isacc_bits::FloatConversion::Resize.apply(value.to_bits().into(), 64, self.types.width(of));
        self.constant(of, bits, span)
    }

    /// Evaluates a float once, for a computation that may mention it often.
    pub(super) fn with_float(
        &mut self,
        operand: Expression,
        compute: impl FnOnce(&mut Self, Expression) -> Checked<Expression>,
    ) -> Checked<Expression> {
        let value = self.value(operand)?;
        if !self.types.is_float(self.type_of(value)) {
            return self.wrong_type(value, "this argument must be a floating-point number");
        }
        let (assignment, read) = self.temporary(value);
        let result = compute(self, read)?;
        Ok(self.after(assignment, result))
    }

    /// Tests the bits, which is far cheaper than a comparison where floats are soft.
    pub(super) fn classify(&mut self, class: Class, value: Expression, span: Span) -> Checked<Expression> {
        let (of, width) = (self.type_of(value), self.types.width(self.type_of(value)));
        let integer = self.types.integer_of_width(width, true);
        let magnitude = self.add(Form::Unary(UnaryOperation::Float(FloatUnary::Absolute), value), of, span);
        let smallest = if width == 32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let mut compare = |value, operator, bound: f64| {
            let bound = self.float(of, bound, span);
            let [value, bound] =
                [value, bound].map(|float| self.add(Form::Unary(UnaryOperation::Reinterpret, float), integer, span));
            self.arithmetic(operator, value, bound, span)
        };
        let (left, operator, right) = match class {
            Class::Nan => return compare(magnitude, Operator::Greater, f64::INFINITY),
            Class::Infinite => return compare(magnitude, Operator::Equal, f64::INFINITY),
            Class::Finite => return compare(magnitude, Operator::Less, f64::INFINITY),
            Class::Negative => return compare(value, Operator::Less, 0.0),
            Class::SignedInfinite => (
                compare(value, Operator::Equal, f64::INFINITY)?,
                Binary::Subtract,
                compare(value, Operator::Equal, f64::NEG_INFINITY)?,
            ),
            Class::Normal => (
                compare(magnitude, Operator::Less, f64::INFINITY)?,
                Binary::And,
                compare(magnitude, Operator::GreaterOrEqual, smallest)?,
            ),
        };
        Ok(self.operation(operator, left, right, span))
    }

    /// `fpclassify`, which is given the result for each class.
    pub(super) fn choose_by_class(
        &mut self,
        operand: Expression,
        results: [Expression; 5],
        span: Span,
    ) -> Checked<Expression> {
        let [nan, infinite, normal, subnormal, zero] = results;
        self.with_float(operand, |checker, value| {
            let mut choice = checker.conditional(value, Some(subnormal), zero, span)?;
            for (class, result) in [(Class::Normal, normal), (Class::Infinite, infinite), (Class::Nan, nan)] {
                let holds = checker.classify(class, value, span)?;
                choice = checker.conditional(holds, Some(result), choice, span)?;
            }
            Ok(choice)
        })
    }

    /// Without a `comparison`, this is `islessgreater`.
    pub(super) fn compare_quietly(
        &mut self,
        comparison: Option<FloatComparison>,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Checked<Expression> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        if let Some(&wrong) = [left, right].iter().find(|&&value| !self.types.is_arithmetic(self.type_of(value))) {
            return self.wrong_type(wrong, "this argument must be a number");
        }
        let (left, right, _) = self.balance(left, right);
        self.with_float(left, |checker, left| {
            checker.with_float(right, |checker, right| {
                let mut compare = |comparison| {
                    checker.add(Form::Binary(BinaryOperation::FloatCompare(comparison), left, right), Type::INT, span)
                };
                let Some(comparison) = comparison else {
                    let (less, greater) = (compare(FloatComparison::Less), compare(FloatComparison::Greater));
                    return checker.binary(Operator::Or, less, greater, span);
                };
                Ok(compare(comparison))
            })
        })
    }
}
