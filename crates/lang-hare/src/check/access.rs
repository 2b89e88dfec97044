//! Addresses, and what is reached through them: fields, elements and slices.

use isacc_source::{Diagnostic, Span};

use super::{Checked, Checker, size_literal};
use crate::DEEPEST_NESTING;
use crate::constant::in_bounds;
use crate::syntax::{Expression, Name};
use crate::tree::{Form, Node, node};
use crate::types::{Field, Kind, Length, Type};

impl<'a> Checker<'a> {
    pub(super) fn address(&mut self, operand: &'a Expression<'a>, hint: Option<Type>, span: Span) -> Checked {
        let hint = self.hinted(hint, &|kind| matches!(kind, Kind::Pointer { .. } | Kind::Slice(_)));
        let hint = hint.map(|hint| self.types().pointee(hint).map_or(hint, |(target, _)| target));
        let operand = self.expression(operand, hint)?;
        let (operand, target) = self.as_target(operand, hint);
        if matches!(self.types().length(target), Some(Length::Expanding(_))) || target == Type::UNDEFINED {
            self.storable(&operand)?;
        }
        Ok(node(Form::Address(operand), self.valid_type(Kind::Pointer { target, nullable: false }, span)?, span))
    }

    /// A value that is to be pointed to, and the type by which: the hint, if that is only another name.
    pub(super) fn as_target(&self, value: Node, hint: Option<Type>) -> (Node, Type) {
        let types = self.types();
        match hint {
            Some(hint)
                if types.flexible(value.of).is_some()
                    && types.is_scalar(hint)
                    && types.is_assignable(hint, value.of) =>
            {
                (self.settle(&value, hint), hint)
            }
            Some(hint) if types.bare(hint) == types.bare(value.of) => (value, hint),
            _ => (self.settle_by_default(value.clone()), types.default_of(value.of)),
        }
    }

    pub(super) fn dereference(&mut self, pointer: Node, span: Span) -> Checked {
        match self.types().pointee(pointer.of) {
            Some((target, false)) => {
                self.complete(target, span).map(|()| node(Form::Dereference(pointer), target, span))
            }
            Some(_) => {
                let error = Diagnostic::error(span, format!("this {} may be null", self.show(pointer.of)));
                Err(self.report(error.note("test it with `match`, or assert with `as` that it is not")))
            }
            None => self.refuse(span, "`*` takes a pointer", pointer.of),
        }
    }

    /// An expression, after following every pointer that it gives.
    pub(super) fn object(&mut self, expression: &'a Expression<'a>, hint: Option<Type>) -> Checked {
        let mut object = self.settled(expression, hint)?;
        for _ in 0..DEEPEST_NESTING {
            if self.types().pointee(object.of).is_none() {
                return Ok(object);
            }
            object = self.dereference(object, expression.span)?;
        }
        self.fail(expression.span, "this points to nothing but pointers")
    }

    pub(super) fn find_field(&mut self, record: Type, name: Name) -> Checked<Field> {
        let fields = &self.types().layout(record).fields;
        match fields.iter().find(|field| *field.name == *name.text) {
            Some(field) => Ok(field.clone()),
            None => {
                let error = Diagnostic::error(name.span, format!("{} has no field `{}`", self.show(record), name.text));
                Err(self.report(error.suggest(name.text, fields.iter().map(|field| &*field.name))))
            }
        }
    }

    pub(super) fn field(&mut self, object: &'a Expression<'a>, name: Name, span: Span) -> Checked {
        let object = self.object(object, None)?;
        let field = self.find_field(object.of, name)?;
        Ok(node(Form::Part(object, field.offset), field.of, span))
    }

    pub(super) fn tuple_field(&mut self, object: &'a Expression<'a>, index: u64, span: Span) -> Checked {
        let object = self.object(object, None)?;
        let is_tuple = matches!(self.types().underlying(object.of), Kind::Tuple(_));
        match self.types().parts(object.of).get(index as usize).filter(|_| is_tuple) {
            Some(&(offset, of)) => Ok(node(Form::Part(object, offset), of, span)),
            None => self.fail(span, format!("{} has no part {index}", self.show(object.of))),
        }
    }

    /// An integer of any type.
    pub(super) fn index(&mut self, expression: &'a Expression<'a>) -> Checked {
        let index = self.expression(expression, Some(Type::SIZE))?;
        let types = self.types();
        let is_natural = types.flexible(index.of).is_some_and(|literal| literal.bounds().0 >= 0);
        if (is_natural || index.of == Type::NEVER) && types.is_assignable(Type::SIZE, index.of) {
            Ok(self.coerce(index, Type::SIZE))
        } else if types.is_integer(index.of) {
            Ok(self.settle_by_default(index))
        } else {
            self.refuse(index.span, "expected an integer", index.of)
        }
    }

    /// An array or a slice, and the type of its elements.
    fn any_sequence(&mut self, expression: &'a Expression<'a>, hint: Option<Type>) -> Checked<(Node, Type)> {
        let object = self.object(expression, hint)?;
        let Some(element) = self.types().element(object.of) else {
            let error =
                Diagnostic::error(object.span, format!("expected an array or a slice, found {}", self.show(object.of)));
            let is_text = self.types().bare(object.of) == Type::STR;
            return Err(self.report(if is_text {
                error.note("`strings::toutf8` gives the bytes of a string")
            } else {
                error
            }));
        };
        self.complete(element, object.span)?;
        if matches!(self.types().length(object.of), Some(Length::Expanding(_))) {
            self.storable(&object)?;
        }
        Ok((object, element))
    }

    /// The same, with elements that have a size.
    pub(super) fn sequence_object(
        &mut self,
        expression: &'a Expression<'a>,
        hint: Option<Type>,
    ) -> Checked<(Node, Type)> {
        let (object, element) = self.any_sequence(expression, hint)?;
        if self.types().size(element).is_none() {
            return self.fail(object.span, format!("the elements of {} have no size", self.show(object.of)));
        }
        Ok((object, element))
    }

    /// Refuses a constant index that is negative, or whose sum with `extent` is past the end of an array.
    fn check_bound(&mut self, object: &Node, index: &Node, extent: i128) -> Checked<()> {
        let (Some(position), Some(Length::Known(count))) = (index.as_integer(), self.types().length(object.of)) else {
            return Ok(());
        };
        let inside = in_bounds(position, count, index).and(in_bounds(position + extent, count, index));
        inside.map_err(|error| self.report(error.note(format!("the length of the array is {count}"))))
    }

    pub(super) fn element(&mut self, object: &'a Expression<'a>, index: &'a Expression<'a>, span: Span) -> Checked {
        let ((object, element), index) = (self.sequence_object(object, None)?, self.index(index)?);
        self.check_bound(&object, &index, 1)?;
        Ok(node(Form::Element(object, index), element, span))
    }

    pub(super) fn slice(
        &mut self,
        object: &'a Expression<'a>,
        low: &'a Option<Expression<'a>>,
        high: &'a Option<Expression<'a>>,
        span: Span,
    ) -> Checked {
        // From the start, the size of an element does not matter.
        let (object, element) =
            if low.is_some() { self.sequence_object(object, None) } else { self.any_sequence(object, None) }?;
        let mut bound = |bound: &'a Option<_>| {
            let index = bound.as_ref().map(|bound| self.index(bound)).transpose()?;
            index.iter().try_for_each(|index| self.check_bound(&object, index, 0)).map(|()| index)
        };
        let (low, high) = (bound(low)?, bound(high)?);
        let number = |bound: &Option<Node>| bound.as_ref().and_then(|bound| bound.as_integer());
        if number(&low).zip(number(&high)).is_some_and(|(low, high)| low > high) {
            return self.fail(span, "this slice ends before it starts");
        } else if high.is_none() && self.types().length(object.of) == Some(Length::Unbounded) {
            return self.fail(span, "a slice of an array without bounds needs an end");
        }
        let of =
            if self.types().is_slice(object.of) { object.of } else { self.valid_type(Kind::Slice(element), span)? };
        Ok(node(Form::Slice { object, low, high }, of, span))
    }

    pub(super) fn length(&mut self, object: &'a Expression<'a>, span: Span) -> Checked {
        let object = self.object(object, None)?;
        match *self.types().underlying(object.of) {
            Kind::Array(_, Length::Known(count)) => Ok(size_literal(count, span)),
            Kind::Slice(_) | Kind::Str => Ok(node(Form::Length(object), Type::SIZE, span)),
            _ => self.refuse(span, "`len` takes a string, a slice or an array of known length", object.of),
        }
    }
}
