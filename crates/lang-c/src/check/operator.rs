//! The operators that compute a value from values.

use isacc_bits::{Binary, Comparison, FloatBinary, FloatComparison, FloatUnary, Unary, Width};
use isacc_source::Span;

use super::{Checked, Checker};
use crate::tree::{BinaryOperation, Expression, Form, UnaryOperation};
use crate::types::Type;
use crate::warnings::Warning;

/// With pointers this narrow, an ordinary array can fill more than half the address space.
const WIDEST_CROWDED_POINTER: Width = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

impl Operator {
    pub fn text(self) -> &'static str {
        ["*", "/", "%", "+", "-", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "^", "|", "&&", "||"]
            [self as usize]
    }

    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        use Operator::*;
        match self {
            Multiply | Divide | Remainder => 10,
            Add | Subtract => 9,
            ShiftLeft | ShiftRight => 8,
            Less | Greater | LessOrEqual | GreaterOrEqual => 7,
            Equal | NotEqual => 6,
            BitAnd => 5,
            BitXor => 4,
            BitOr => 3,
            And => 2,
            Or => 1,
        }
    }

    /// The comparison of signed integers, and that of floats.
    pub(super) fn comparison(self) -> Option<(Comparison, FloatComparison)> {
        Some(match self {
            Operator::Less => (Comparison::LessSigned, FloatComparison::Less),
            Operator::Greater => (Comparison::GreaterSigned, FloatComparison::Greater),
            Operator::LessOrEqual => (Comparison::LessOrEqualSigned, FloatComparison::LessOrEqual),
            Operator::GreaterOrEqual => (Comparison::GreaterOrEqualSigned, FloatComparison::GreaterOrEqual),
            Operator::Equal => (Comparison::Equal, FloatComparison::Equal),
            Operator::NotEqual => (Comparison::NotEqual, FloatComparison::NotEqual),
            _ => return None,
        })
    }

    fn on_floats(self) -> Option<BinaryOperation> {
        Some(BinaryOperation::Float(match self {
            Operator::Multiply => FloatBinary::Multiply,
            Operator::Divide => FloatBinary::Divide,
            Operator::Add => FloatBinary::Add,
            Operator::Subtract => FloatBinary::Subtract,
            _ => return Some(BinaryOperation::FloatCompare(self.comparison()?.1)),
        }))
    }

    fn on_integers(self, signed: bool) -> Option<BinaryOperation> {
        Some(BinaryOperation::Integer(match (self, signed) {
            (Operator::Multiply, _) => Binary::Multiply,
            (Operator::Divide, true) => Binary::DivideSigned,
            (Operator::Divide, false) => Binary::DivideUnsigned,
            (Operator::Remainder, true) => Binary::RemainderSigned,
            (Operator::Remainder, false) => Binary::RemainderUnsigned,
            (Operator::Add, _) => Binary::Add,
            (Operator::Subtract, _) => Binary::Subtract,
            (Operator::ShiftLeft, _) => Binary::ShiftLeft,
            (Operator::ShiftRight, true) => Binary::ShiftRightSigned,
            (Operator::ShiftRight, false) => Binary::ShiftRightUnsigned,
            (Operator::BitAnd, _) => Binary::And,
            (Operator::BitXor, _) => Binary::Xor,
            (Operator::BitOr, _) => Binary::Or,
            (_, true) => return Some(BinaryOperation::Compare(self.comparison()?.0)),
            (_, false) => return Some(BinaryOperation::Compare(self.comparison()?.0.unsigned())),
        }))
    }
}

impl Checker<'_> {
    /// Unary `+`, or with `negates`, `-`.
    pub fn sign(&mut self, negates: bool, operand: Expression, span: Span) -> Checked<Expression> {
        let value = self.value(operand)?;
        if !self.types.is_arithmetic(self.type_of(value)) {
            return self.wrong_type(value, "a sign needs a number");
        }
        let value = self.promote(value);
        let of = self.type_of(value);
        let form = match (negates, self.types.is_float(of)) {
            (false, _) => Form::Convert(value),
            (true, true) => Form::Unary(UnaryOperation::Float(FloatUnary::Negate), value),
            (true, false) => Form::Unary(UnaryOperation::Integer(Unary::Negate), value),
        };
        Ok(self.add(form, of, span))
    }

    pub fn complement(&mut self, operand: Expression, span: Span) -> Checked<Expression> {
        let value = self.integer_value(operand, "the operand of `~`")?;
        Ok(self.add(Form::Unary(UnaryOperation::Integer(Unary::Not), value), self.type_of(value), span))
    }

    pub fn not(&mut self, operand: Expression, span: Span) -> Checked<Expression> {
        let value = self.condition(operand)?;
        Ok(self.add(Form::Not(value), Type::INT, span))
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Checked<Expression> {
        if !matches!(operator, Operator::And | Operator::Or) {
            let (left, right) = (self.value(left)?, self.value(right)?);
            return self.arithmetic(operator, left, right, span);
        }
        let (left, right) = (self.condition(left)?, self.condition(right)?);
        let form = if operator == Operator::And { Form::And(left, right) } else { Form::Or(left, right) };
        Ok(self.add(form, Type::INT, self.span_of(left).to(self.span_of(right))))
    }

    /// Any binary operator but `&&` and `||`, on values. The span is that of the operator.
    pub(super) fn arithmetic(
        &mut self,
        operator: Operator,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Checked<Expression> {
        let (first, second) = (self.type_of(left), self.type_of(right));
        let whole = self.span_of(left).to(self.span_of(right));
        let class = |of| (self.types.is_pointer(of), self.types.is_integer(of));
        const POINTER: (bool, bool) = (true, false);
        const INTEGER: (bool, bool) = (false, true);
        let operands = match (operator, class(first), class(second)) {
            (Operator::Add, POINTER, INTEGER) => return self.offset_pointer(Binary::Add, left, right, whole),
            (Operator::Add, INTEGER, POINTER) => return self.offset_pointer(Binary::Add, right, left, whole),
            (Operator::Subtract, POINTER, INTEGER) => return self.offset_pointer(Binary::Subtract, left, right, whole),
            (Operator::Subtract, POINTER, POINTER) => return self.pointer_difference(left, right, whole),
            (Operator::ShiftLeft | Operator::ShiftRight, INTEGER, INTEGER) => {
                let left = self.promote(left);
                self.lint_shift(left, right);
                Some((left, self.convert(right, self.type_of(left)), self.type_of(left)))
            }
            (_, POINTER, POINTER | INTEGER) | (_, INTEGER, POINTER) if operator.comparison().is_some() => {
                Some(self.balance_pointers(left, right, span))
            }
            _ if self.types.is_arithmetic(first) && self.types.is_arithmetic(second) => {
                self.lint_comparison(operator, left, right, span);
                Some(self.balance(left, right))
            }
            _ => None,
        };
        let operation = operands.and_then(|(_, _, of)| {
            if self.types.is_float(of) { operator.on_floats() } else { operator.on_integers(self.types.is_signed(of)) }
        });
        let (Some((left, right, of)), Some(operation)) = (operands, operation) else {
            let (first, second) = (self.show(first), self.show(second));
            return self.fail(span, format!("`{}` cannot be applied to `{first}` and `{second}`", operator.text()));
        };
        self.lint_constant_operands(operation, left, right, span);
        let result = if operator.comparison().is_some() { Type::INT } else { of };
        Ok(self.add(Form::Binary(operation, left, right), result, whole))
    }

    /// An integer operation in the type of its left operand, without promotion.
    pub(super) fn operation(
        &mut self,
        operation: Binary,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Expression {
        self.add(Form::Binary(BinaryOperation::Integer(operation), left, right), self.type_of(left), span)
    }

    /// The size of what a pointer points to, as a signed integer of the pointer's width.
    fn stride(&mut self, pointer: Expression, span: Span) -> Checked<Expression> {
        let of = self.type_of(pointer);
        let size = self.size_of(self.types.target(of).unwrap_or(Type::VOID), span)?;
        let integer = self.types.integer_of_width(self.types.width(of), true);
        Ok(self.convert(size, integer))
    }

    pub(super) fn offset_pointer(
        &mut self,
        operation: Binary,
        pointer: Expression,
        index: Expression,
        span: Span,
    ) -> Checked<Expression> {
        let stride = self.stride(pointer, span)?;
        let mut offset = self.convert(index, self.type_of(stride));
        if self.tree.as_constant(stride) != Some(1) {
            offset = self.operation(Binary::Multiply, offset, stride, span);
        }
        Ok(self.operation(operation, pointer, offset, span))
    }

    fn pointer_difference(&mut self, left: Expression, right: Expression, span: Span) -> Checked<Expression> {
        let (first, second) = (self.type_of(left), self.type_of(right));
        let targets = self.types.target(first).zip(self.types.target(second));
        if !targets.is_some_and(|(first, second)| self.types.compatible_unqualified(first, second)) {
            return self.fail(span, format!("cannot subtract `{}` from `{}`", self.show(second), self.show(first)));
        }
        let stride = self.stride(left, span)?;
        let size = self.tree.as_constant(stride);
        let count = if size == Some(0) {
            return self.fail(span, "cannot subtract pointers to a type of size zero");
        } else if size != Some(1) && self.types.width(first) <= WIDEST_CROWDED_POINTER {
            self.long_distance(left, right, stride, span)
        } else {
            let (left, right) = (self.convert(left, self.type_of(stride)), self.convert(right, self.type_of(stride)));
            let units = self.operation(Binary::Subtract, left, right, span);
            self.divide_by_stride(units, stride, span)
        };
        Ok(self.convert(count, self.types.difference_type))
    }

    /// The elements between two pointers that may be more than half the address space apart, so that only a comparison
    /// gives the sign. A negative distance is complemented before the division and after it.
    fn long_distance(&mut self, left: Expression, right: Expression, stride: Expression, span: Span) -> Expression {
        let unsigned = self.types.integer_of_width(self.types.width(self.type_of(left)), false);
        let [(left, left_again), (right, right_again)] = [left, right].map(|pointer| {
            let address = self.convert(pointer, unsigned);
            if self.evaluator(true).value(address).is_some() { (address, address) } else { self.temporary(address) }
        });
        let units = self.operation(Binary::Subtract, left, right, span);
        let is_less = Form::Binary(BinaryOperation::Compare(Comparison::LessUnsigned), left_again, right_again);
        let is_less = self.add(is_less, unsigned, span);
        let sign = self.add(Form::Unary(UnaryOperation::Integer(Unary::Negate), is_less), unsigned, span);
        let magnitude = self.operation(Binary::Xor, units, sign, span);
        let count = self.divide_by_stride(magnitude, stride, span);
        let count = self.operation(Binary::Xor, count, sign, span);
        self.convert(count, self.type_of(stride))
    }

    /// A signed number of `units` is a multiple of the stride, so a shift needs no correction if it is negative.
    fn divide_by_stride(&mut self, units: Expression, stride: Expression, span: Span) -> Expression {
        let (shift, divide) = if self.types.is_signed(self.type_of(units)) {
            (Binary::ShiftRightSigned, Binary::DivideSigned)
        } else {
            (Binary::ShiftRightUnsigned, Binary::DivideUnsigned)
        };
        match self.tree.as_constant(stride) {
            Some(1) => units,
            Some(size) if size.is_power_of_two() => {
                let count = self.constant(self.type_of(stride), size.trailing_zeros().into(), span);
                self.operation(shift, units, count, span)
            }
            _ => self.operation(divide, units, stride, span),
        }
    }

    /// Brings a pointer, and a pointer or an integer, to the type that `?:` gives them.
    fn balance_pointers(&mut self, left: Expression, right: Expression, span: Span) -> (Expression, Expression, Type) {
        let (first, second) = (self.type_of(left), self.type_of(right));
        let describe = |checker: &Self| format!("`{}` and `{}`", checker.show(first), checker.show(second));
        let common = match (self.types.target(first), self.types.target(second)) {
            (Some(_), _) if self.is_null(right) => first,
            (_, Some(_)) if self.is_null(left) => second,
            (Some(one), Some(other)) => {
                let target = if self.types.compatible_unqualified(one, other) {
                    self.types.composite(one, other)
                } else {
                    if !one.is_void() && !other.is_void() {
                        self.warn(
                            Warning::IncompatiblePointers,
                            span,
                            format!("{} point to different types", describe(self)),
                        );
                    }
                    Type::VOID
                };
                self.types.pointer(target.qualified(one.qualifiers).qualified(other.qualifiers))
            }
            (one, _) => {
                self.warn(Warning::IntConversion, span, format!("{} mix a pointer with an integer", describe(self)));
                if one.is_some() { first } else { second }
            }
        };
        (self.convert(left, common), self.convert(right, common), common)
    }

    /// `?:`. Without `then`, the condition is its own value.
    pub fn conditional(
        &mut self,
        condition: Expression,
        then: Option<Expression>,
        otherwise: Expression,
        span: Span,
    ) -> Checked<Expression> {
        let whole = self.span_of(condition).to(self.span_of(otherwise));
        let (condition, then) = match then {
            Some(then) => (condition, self.value(then)?),
            None => self.temporary(condition),
        };
        let otherwise = self.value(otherwise)?;
        let (first, second) = (self.type_of(then), self.type_of(otherwise));
        let holds_address = |of| self.types.is_pointer(of) || self.types.is_integer(of);
        let (then, otherwise, of) = if self.types.is_arithmetic(first) && self.types.is_arithmetic(second) {
            self.balance(then, otherwise)
        } else if first.is_void() || second.is_void() {
            (then, otherwise, Type::VOID)
        } else if holds_address(first) && holds_address(second) {
            self.balance_pointers(then, otherwise, span)
        } else if first == second {
            (then, otherwise, first)
        } else {
            return self
                .fail(span, format!("`?:` cannot choose between `{}` and `{}`", self.show(first), self.show(second)));
        };
        Ok(self.add(Form::Conditional(condition, then, otherwise), of, whole))
    }

    pub fn comma(&mut self, left: Expression, right: Expression) -> Checked<Expression> {
        let (left, right) = (self.discard(left)?, self.value(right)?);
        Ok(self.add(Form::Comma(left, right), self.type_of(right), self.span_of(left).to(self.span_of(right))))
    }

    /// An expression that is evaluated for its effects alone.
    pub fn discard(&mut self, expression: Expression) -> Checked<Expression> {
        let value = self.value(expression)?;
        self.lint_discarded(value);
        Ok(value)
    }
}
