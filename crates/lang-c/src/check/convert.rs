//! Conversions: the implicit ones, casts, and those made as if by assignment.

use isacc_bits::{Comparison, FloatComparison};
use isacc_source::Span;

use super::{Checked, Checker};
use crate::tree::{BinaryOperation, Definition, Expression, Form, Initializer, Item, Node, Storage};
use crate::types::{Integer, Kind, Qualifiers, Rank, Type};
use crate::warnings::Warning;

/// Where a converted value goes, for messages.
#[derive(Clone, Copy)]
pub enum Destination {
    Assignment,
    Initializer,
    Return,
    Argument(usize),
}

impl std::fmt::Display for Destination {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Destination::Assignment => write!(formatter, "the assignment"),
            Destination::Initializer => write!(formatter, "the initializer"),
            Destination::Return => write!(formatter, "`return`"),
            Destination::Argument(index) => write!(formatter, "argument {}", index + 1),
        }
    }
}

impl Checker<'_> {
    /// Reads an object, or takes the address of an array or a function.
    pub fn value(&mut self, expression: Expression) -> Checked<Expression> {
        if self.types.element(self.type_of(expression)).is_some() {
            self.refuse_register(expression, self.span_of(expression))?;
        }
        self.decayed(expression)
    }

    /// Like [`Self::value`], but takes a `register` array too, which GCC lets a program index.
    pub(super) fn decayed(&mut self, expression: Expression) -> Checked<Expression> {
        let Node { form, of, span, .. } = self.tree[expression];
        if !form.is_place() {
            return Ok(expression);
        }
        if self.types.is_function(of) {
            return Ok(self.pointer_to(expression, of, span));
        }
        if let Some((element, _)) = self.types.element(of) {
            return Ok(self.pointer_to(expression, element, span));
        }
        if !of.is_void() && !self.types.is_complete(of) {
            return self.fail(span, format!("this has the incomplete type `{}`", self.show(of)));
        }
        self.note_read(expression);
        Ok(self.add(Form::Read(expression), of.plain(), span))
    }

    /// A value that is tested against zero.
    pub fn condition(&mut self, expression: Expression) -> Checked<Expression> {
        let value = self.value(expression)?;
        if !self.types.is_scalar(self.type_of(value)) {
            return self.wrong_type(value, "a condition must be a number or a pointer");
        }
        self.lint_tested_address(value);
        Ok(value)
    }

    /// A promoted value that must be an integer.
    pub fn integer_value(&mut self, expression: Expression, what: &str) -> Checked<Expression> {
        let value = self.value(expression)?;
        if !self.types.is_integer(self.type_of(value)) {
            return self.wrong_type(value, &format!("{what} must be an integer"));
        }
        Ok(self.promote(value))
    }

    /// As in GCC, a bit-field wider than `int` is computed with in exactly its own width.
    pub fn promoted_type(&mut self, value: Expression) -> Type {
        let (of, int) = (self.type_of(value), self.types.layout.int);
        match self.bit_field(value) {
            Some(bits) if bits.width <= int => Type::INT.with_sign(bits.width < int || self.types.is_signed(of)),
            Some(bits) if bits.width < self.types.width(of) => {
                self.types.intern_integer(Rank::Field, self.types.is_signed(of), bits.width)
            }
            _ => self.types.promoted(of),
        }
    }

    pub fn promote(&mut self, value: Expression) -> Expression {
        let promoted = self.promoted_type(value);
        self.convert(value, promoted)
    }

    /// Converts between scalars, or to `void`, without any check.
    pub fn convert(&mut self, value: Expression, to: Type) -> Expression {
        let (Node { of, span, .. }, to) = (self.tree[value], to.plain());
        if of == to {
            value
        } else if to == Type::BOOL {
            let test = if self.types.is_float(of) {
                BinaryOperation::FloatCompare(FloatComparison::NotEqual)
            } else {
                BinaryOperation::Compare(Comparison::NotEqual)
            };
            let zero = self.constant(of, 0, span);
            self.add(Form::Binary(test, value, zero), to, span)
        } else {
            self.add(Form::Convert(value), to, span)
        }
    }

    pub(super) fn common_type(&mut self, left: Expression, right: Expression) -> Type {
        let (first, second) = (self.promoted_type(left), self.promoted_type(right));
        self.types.common(first, second)
    }

    /// The usual arithmetic conversions.
    pub fn balance(&mut self, left: Expression, right: Expression) -> (Expression, Expression, Type) {
        let common = self.common_type(left, right);
        (self.convert(left, common), self.convert(right, common), common)
    }

    pub fn is_null(&self, value: Expression) -> bool {
        let of = self.type_of(value);
        let is_zero = self.tree.as_constant(value) == Some(0);
        of == Type::NULL_POINTER || (is_zero && (self.types.is_integer(of) || of == Type::VOID_POINTER))
    }

    pub fn cast(&mut self, operand: Expression, to: Type, span: Span) -> Checked<Expression> {
        // `(void) x` silences warnings about `x`, and must not cause one.
        self.unevaluated += u32::from(to.is_void());
        let value = self.value(operand);
        self.unevaluated -= u32::from(to.is_void());
        let (value, to) = (value?, to.plain());
        let from = self.type_of(value);
        let mixes = |pointer, float| self.types.is_pointer(pointer) && self.types.is_float(float);
        if to.is_void()
            || (self.types.is_scalar(from) && self.types.is_scalar(to) && !mixes(from, to) && !mixes(to, from))
        {
            self.lint_narrowed_address(value, to);
            // Always a new node: the result is no bit-field, and has the span of the whole cast.
            let value = if to == Type::BOOL { self.convert(value, to) } else { value };
            return Ok(self.add(Form::Convert(value), to, span));
        }
        if from == to {
            return Ok(value);
        }
        let members = self.types.record(to).filter(|record| record.is_union).map_or(&[][..], |record| &record.fields);
        let Some(field) = members.iter().map(|&id| self.types.fields[id]).find(|field| field.of.plain() == from) else {
            return self.fail(span, format!("cannot cast `{}` to `{}`", self.show(from), self.show(to)));
        };
        let size = self.types.size(from).unwrap_or(0);
        let items = vec![Item { offset: field.offset, size, bits: field.bits, value: Some(value) }];
        let entity = self.add_entity(None, to, Storage::Automatic, span);
        self.tree[entity].definition = Definition::Initialized(Initializer { items, overlaps: false, extent: size });
        let literal = self.add(Form::Literal(entity), to, span);
        self.value(literal)
    }

    /// Converts as if by assignment.
    pub fn coerce(&mut self, operand: Expression, to: Type, destination: Destination) -> Checked<Expression> {
        let value = self.value(operand)?;
        let (Node { of: from, span, .. }, to) = (self.tree[value], to.plain());
        let describe = |checker: &Self| format!("`{}` to `{}`", checker.show(from), checker.show(to));
        let complaint = match (self.types.kind(from), self.types.kind(to)) {
            _ if from == to && !to.is_void() => None,
            _ if self.types.is_arithmetic(from) && self.types.is_arithmetic(to) => {
                self.lint_narrowed_constant(value, to, self.types.width(to));
                None
            }
            (Kind::Pointer(_), _) if to == Type::BOOL => None,
            (_, Kind::Pointer(_)) if self.is_null(value) => None,
            (Kind::Pointer(source), Kind::Pointer(target)) => self.pointer_complaint(source, target),
            (Kind::Pointer(_), Kind::Integer(_) | Kind::Enum(_)) => {
                Some((Warning::IntConversion, "making an integer from a pointer"))
            }
            (Kind::Integer(_) | Kind::Enum(_), Kind::Pointer(_)) => {
                Some((Warning::IntConversion, "making a pointer from an integer"))
            }
            _ => return self.fail(span, format!("{destination} cannot convert {}", describe(self))),
        };
        if let Some((warning, reason)) = complaint {
            self.warn(warning, span, format!("{destination} converts {}, {reason}", describe(self)));
        } else {
            self.lint_narrowed_address(value, to);
        }
        Ok(self.convert(value, to))
    }

    fn pointer_complaint(&self, source: Type, target: Type) -> Option<(Warning, &'static str)> {
        if source.is_void() || target.is_void() || self.types.compatible_unqualified(source, target) {
            let lost = source.qualifiers.without(target.qualifiers).without(Qualifiers::ATOMIC);
            return (lost != Qualifiers::NONE).then_some((Warning::DiscardedQualifiers, "which discards a qualifier"));
        }
        let rank =
            |integer: Integer| (if integer.rank == Rank::PlainChar { Rank::Char } else { integer.rank }, integer.width);
        Some(match (self.types.integer(source), self.types.integer(target)) {
            (Some(source), Some(target)) if rank(source) == rank(target) => {
                (Warning::PointerSign, "which differs in signedness")
            }
            _ => (Warning::IncompatiblePointers, "an incompatible pointer type"),
        })
    }
}
