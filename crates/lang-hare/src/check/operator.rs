//! Unary and binary operators, and assignment.

use isacc_source::Span;

use super::{Checked, Checker, sequence};
use crate::syntax::{self, Expression};
use crate::tree::{Binary, Form, Node, Unary, node};
use crate::types::{Flexible, Kind, Length, Type};

impl<'a> Checker<'a> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &'a Expression<'a>, span: Span) -> Checked {
        let operand = self.expression(operand, None)?;
        let (types, mut of) = (self.types(), operand.of);
        match operator {
            Unary::Not if types.bare(of) != Type::BOOL => return self.refuse(span, "`!` takes a `bool`", of),
            Unary::Complement if !types.is_integer(of) => return self.refuse(span, "`~` takes an integer", of),
            Unary::Negate if !types.is_integer(of) && !types.is_float(of) => {
                return self.refuse(span, "`-` takes a number", of);
            }
            Unary::Negate if types.is_integer(of) => {
                if let Some((least, greatest)) = types.flexible(of).map(Flexible::bounds) {
                    of = self.tree.types.intern(Kind::Flexible(Flexible::Integer(-greatest, -least)));
                }
            }
            _ => {}
        }
        Ok(self.folded(Form::Unary(operator, operand), of, span))
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        left: &'a Expression<'a>,
        right: &'a Expression<'a>,
        span: Span,
    ) -> Checked {
        let (left, right) = (self.expression(left, None)?, self.expression(right, None)?);
        let (left, right) = (self.beside_literal(left.clone(), right.of), self.beside_literal(right, left.of));
        let Some(mut of) = self.tree.types.promote(left.of, right.of) else {
            let (text, left, right) = (operator.text(), self.show(left.of), self.show(right.of));
            return self.fail(span, format!("`{text}` cannot combine {left} with {right}"));
        };
        if operator.is_comparison() || left.of == Type::NEVER || right.of == Type::NEVER {
            of = self.types().default_of(of);
        }
        self.operate(operator, left, right, of, span)
    }

    /// Beside a literal, a tagged union is cast to the member that the literal would become.
    fn beside_literal(&mut self, operand: Node, other: Type) -> Node {
        let member = self.types().flexible(other).and_then(|_| self.types().member_for(operand.of, other));
        member.and_then(|member| self.cast_to(operand.clone(), member)).unwrap_or(operand)
    }

    /// Applies an operator in the type `of`, to which both operands can be brought.
    fn operate(&mut self, operator: Binary, left: Node, right: Node, of: Type, span: Span) -> Checked {
        use Binary::*;
        let types = self.types();
        let (is_allowed, takes) = match operator {
            Either | Differ | Both => (types.bare(of) == Type::BOOL, "`bool`s"),
            Equal | NotEqual => {
                (types.is_scalar(of) || types.bare(of) == Type::STR, "numbers, runes, `bool`s, pointers or strings")
            }
            _ if operator.is_comparison() => {
                (types.is_scalar(of) && types.bare(of) != Type::BOOL, "numbers, runes or pointers")
            }
            Add | Subtract | Multiply | Divide => (types.is_integer(of) || types.is_float(of), "numbers"),
            _ => (types.is_integer(of), "integers"),
        };
        if !is_allowed {
            return self.refuse(span, &format!("`{}` takes {takes}", operator.text()), of);
        } else if types.flexible(of).is_some() {
            return Ok(node(Form::Binary(operator, left, right), of, span));
        }
        let form = Form::Binary(operator, self.coerce(left, of), self.coerce(right, of));
        Ok(self.folded(form, if operator.is_comparison() { Type::BOOL } else { of }, span))
    }

    pub(super) fn assign(
        &mut self,
        operator: Option<Binary>,
        target: &'a Expression<'a>,
        value: &'a Expression<'a>,
        span: Span,
    ) -> Checked {
        let (is_slicing, place) = (matches!(*target.form, syntax::Form::Slice(..)), self.expression(target, None)?);
        if is_slicing && operator.is_none() && self.holds_elements(&place) {
            return self.assign_elements(place, value, span);
        } else if !self.is_held(&place) {
            return self.fail(target.span, "this is a value, not a place that can be assigned to");
        }
        self.storable(&place)?;
        let of = place.of;
        let Some(operator) = operator else {
            return Ok(node(Form::Assign(place, self.converted(value, of)?), Type::VOID, span));
        };
        let (refer, place) = self.refer(place);
        let operand = self.converted(value, of)?;
        let result = self.operate(operator, place.clone(), operand, of, span)?;
        Ok(sequence(refer, node(Form::Assign(place, result), Type::VOID, span), span))
    }

    /// Whether a change to it lasts. A part of a constant or of a result is only a part of a copy.
    pub(super) fn is_held(&self, place: &Node) -> bool {
        place.is_place() && self.lies_in_object(place)
    }

    fn lies_in_object(&self, place: &Node) -> bool {
        match &place.form {
            Form::Part(whole, _) => self.lies_in_object(whole),
            // A cast of an aggregate sees the same memory.
            Form::Convert(whole) if !self.types().is_scalar(place.of) => self.lies_in_object(whole),
            Form::Element(sequence, _) => self.holds_elements(sequence),
            Form::Dereference(pointer) if let Form::Address(target) = &pointer.form => self.lies_in_object(target),
            _ => place.is_place(),
        }
    }

    fn holds_elements(&self, sequence: &Node) -> bool {
        match &sequence.form {
            Form::Slice { object, .. } => self.holds_elements(object),
            _ => self.types().is_slice(sequence.of) || self.lies_in_object(sequence),
        }
    }

    fn assign_elements(&mut self, slice: Node, value: &'a Expression<'a>, span: Span) -> Checked {
        let value = self.expression(value, Some(slice.of))?;
        let element = self.types().element(slice.of);
        let expands = matches!(self.types().length(value.of), Some(Length::Expanding(_)));
        let value =
            if expands && self.types().element(value.of) == element { value } else { self.convert(value, slice.of)? };
        Ok(node(Form::AssignElements(slice, value), Type::VOID, span))
    }

    /// A name for a value that may be used many times, and the step that evaluates it once.
    pub(super) fn refer(&mut self, value: Node) -> (Option<Node>, Node) {
        if matches!(value.form, Form::Local(_) | Form::Global(_)) {
            return (None, value);
        }
        let (local, of, span) = (self.new_local(), value.of, value.span);
        (Some(node(Form::Refer(local, value), Type::VOID, span)), node(Form::Local(local), of, span))
    }
}
