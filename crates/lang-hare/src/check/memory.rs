//! `alloc`, `free`, `append`, `insert` and `delete`.

use isacc_source::Span;

use super::control::{Frame, Purpose};
use super::{Checked, Checker};
use crate::syntax::{self, Expression, Items};
use crate::tree::{Form, Node, Range, node};
use crate::types::{Kind, Length, Type};

impl<'a> Checker<'a> {
    fn or_no_memory(&mut self, form: Form, success: Type, span: Span) -> Node {
        node(form, self.tree.types.union_of([success, Type::NOMEM]), span)
    }

    fn expands(&self, value: &Node) -> bool {
        matches!((&value.form, self.types().length(value.of)), (Form::Array(_), Some(Length::Expanding(_))))
    }

    pub(super) fn allocate(&mut self, items: &'a Items<'a>, hint: Option<Type>, span: Span) -> Checked {
        let is_slice = items.spreads || items.count.is_some();
        let hint = self
            .hinted(hint, &|kind| matches!(kind, Kind::Slice(_)) || !is_slice && matches!(kind, Kind::Pointer { .. }));
        let target = hint
            .and_then(|hint| self.types().pointee(hint))
            .map(|(target, _)| target)
            .filter(|&target| target != Type::OPAQUE);
        let slice = hint.filter(|&hint| self.types().is_slice(hint));
        let value = self.expression(&items.value, target.or(slice))?;
        if is_slice || slice.is_some() && self.types().length(value.of).is_some() {
            return self.allocate_slice(value, &items.count, slice, span);
        }
        let value =
            match target.filter(|&to| self.types().size(to).is_some() && self.types().is_assignable(to, value.of)) {
                Some(to) => self.coerce(value, to),
                None => self.settle_by_default(value),
            };
        self.storable(&value)?;
        let pointer = self.valid_type(Kind::Pointer { target: value.of, nullable: false }, span)?;
        Ok(self.or_no_memory(Form::Allocate(value), pointer, span))
    }

    fn allocate_slice(
        &mut self,
        value: Node,
        capacity: &'a Option<Expression<'a>>,
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let Some(element) = self.types().element(value.of).filter(|&element| self.types().size(element).is_some())
        else {
            return self.refuse(value.span, "a slice is allocated from an array or a slice", value.of);
        };
        let slice =
            match hint.filter(|&hint| self.types().element(hint) == Some(element) && !self.types().is_error(hint)) {
                Some(hint) => hint,
                None => self.valid_type(Kind::Slice(element), span)?,
            };
        let capacity = capacity.as_ref().map(|capacity| self.converted(capacity, Type::SIZE)).transpose()?;
        let items = if self.expands(&value) && capacity.is_some() {
            value
        } else {
            self.storable(&value).and_then(|()| self.convert(value, slice))?
        };
        Ok(self.or_no_memory(Form::AllocateSlice { items, capacity }, slice, span))
    }

    /// A loop over a slice holds on to its memory.
    fn check_not_visited(&mut self, slice: &Node, span: Span) -> Checked<()> {
        let Form::Local(local) = slice.form else { return Ok(()) };
        let visits = |frame: &Frame| matches!(frame.purpose, Purpose::Loop { over, .. } if over == Some(local));
        if self.context.frames.iter().any(visits) {
            return self.fail(span, "a slice cannot be resized or freed inside a loop over it");
        }
        Ok(())
    }

    pub(super) fn free(&mut self, value: &'a Expression<'a>, span: Span) -> Checked {
        let value = self.settled(value, None)?;
        self.check_not_visited(&value, span)?;
        let address = self.tree.types.intern(Kind::Pointer { target: Type::OPAQUE, nullable: true });
        let pointer = match self.types().underlying(value.of) {
            Kind::Slice(_) | Kind::Str => node(Form::Part(value, 0), address, span),
            Kind::Pointer { .. } | Kind::Null => self.coerce(value, address),
            _ => return self.refuse(value.span, "`free` takes a pointer, a slice or a string", value.of),
        };
        Ok(node(Form::Free(pointer), Type::VOID, span))
    }

    /// A slice whose length is to change, and the type of its elements.
    fn resized(&mut self, written: &'a Expression<'a>, span: Span) -> Checked<(Node, Type)> {
        let (slice, element) = self.sequence_object(written, None)?;
        if !self.types().is_slice(slice.of) {
            return self.refuse(written.span, "only a slice can change its length", slice.of);
        } else if !self.is_held(&slice) {
            return self.fail(written.span, "this slice is a value that nothing holds, so it cannot be changed");
        }
        self.check_not_visited(&slice, span).map(|()| (slice, element))
    }

    pub(super) fn insert(
        &mut self,
        target: &'a Expression<'a>,
        items: &'a Items<'a>,
        appends: bool,
        is_static: bool,
        span: Span,
    ) -> Checked {
        let ((slice, element), index) = match &*target.form {
            _ if appends => (self.resized(target, span)?, None),
            syntax::Form::Index(slice, index) => (self.resized(slice, span)?, Some(self.index(index)?)),
            _ => return self.fail(target.span, "`insert` takes a place in a slice, such as `items[0]`"),
        };
        let value = match (items.spreads, &items.count) {
            (true, _) => self.converted(&items.value, slice.of)?,
            (_, Some(_)) => {
                let value = self.expression(&items.value, Some(slice.of))?;
                if !self.expands(&value) {
                    return self.fail(value.span, "a count goes with an array that ends in `...`");
                }
                value
            }
            (_, None) => {
                let item = self.converted(&items.value, element)?;
                node(
                    Form::Array(vec![item]),
                    self.tree.types.intern(Kind::Array(element, Length::Known(1))),
                    items.value.span,
                )
            }
        };
        let count = items.count.as_ref().map(|count| self.converted(count, Type::SIZE)).transpose()?;
        Ok(self.or_no_memory(Form::Insert { slice, index, items: value, count, is_static }, Type::VOID, span))
    }

    pub(super) fn delete(&mut self, target: &'a Expression<'a>, is_static: bool, span: Span) -> Checked {
        let (slice, range) = match &*target.form {
            syntax::Form::Index(slice, index) => (self.resized(slice, span)?.0, Range::One(self.index(index)?)),
            syntax::Form::Slice(slice, low, high) => {
                let slice = self.resized(slice, span)?.0;
                let mut bound = |bound: &'a Option<_>| bound.as_ref().map(|bound| self.index(bound)).transpose();
                (slice, Range::Between(bound(low)?, bound(high)?))
            }
            _ => return self.fail(target.span, "`delete` takes an element or a range of a slice"),
        };
        Ok(node(Form::Delete { slice, range, is_static }, Type::VOID, span))
    }
}
