//! The syntax of initializers: braces and designators.

use isacc_source::Span;
use smallvec::SmallVec;

use super::{Parser, Word};
use crate::check::{Checked, Cursor, Filling, Subobject};
use crate::tree::EntityId;
use crate::types::{Length, Type};
use crate::warnings::Warning;

/// A `[first ... last]`: how many elements lie below the last, and the size of each.
type Range = (u64, u64);

impl Parser<'_, '_> {
    /// Reads the initializer of an object, which may settle the length of an array.
    pub(super) fn initialize(&mut self, entity: EntityId, span: Span) -> Checked<()> {
        let mut of = self.check.tree[entity].of;
        let open_element =
            self.check.types.element(of).filter(|(_, length)| *length == Length::Unknown).map(|(element, _)| element);
        if self.check.types.size(open_element.unwrap_or(of)).is_none() {
            return self
                .check
                .fail(span, format!("`{}` has no fixed size, so it cannot be initialized", self.check.show(of)));
        }
        self.check.start_definition(entity, span)?;
        let (object, mut filling) = (Subobject { of, offset: 0, bits: None }, Filling::default());
        let length = if self.at(Word::OpenBrace) {
            self.braces(object, &mut filling)?
        } else {
            self.assignment().and_then(|value| self.check.fill(object, &mut filling, value)).map(|()| 0)?
        };
        if let Some(element) = open_element {
            let filled = filling.initializer.extent.checked_div(self.check.types.size(element).unwrap_or(0));
            of = self.array_of(element, Length::Fixed(if length == 0 { filled.unwrap_or(0) } else { length }), span)?;
        }
        self.check.define_initialized(entity, of, filling.initializer)
    }

    /// Gives how many elements were reached; 0 if one string filled them.
    fn braces(&mut self, object: Subobject, filling: &mut Filling) -> Checked<u64> {
        self.expect(Word::OpenBrace)?;
        let mut cursor = self.check.open_braces(object, filling);
        let (mut is_first, mut is_full, mut has_warned) = (true, false, false);
        while !self.at(Word::CloseBrace) {
            let (start, ranges) = (self.span(), self.designation(&mut cursor, filling)?);
            let first_item = filling.initializer.items.len();
            let is_placed = if self.at(Word::OpenBrace) {
                let part = self.check.next_part(&mut cursor, filling).filter(|_| !is_full);
                let (nowhere, discarded) =
                    (Subobject { of: Type::INT, offset: 0, bits: None }, &mut Filling::default());
                self.nested(|parser| {
                    parser.braces(part.unwrap_or(nowhere), if part.is_some() { filling } else { discarded })
                })?;
                part.is_some()
            } else {
                let is_undesignated = self.span() == start;
                let value = self.assignment()?;
                let is_array = self.check.types.element(object.of).is_some();
                if is_first && is_undesignated && is_array && self.check.initializes_whole(object.of, value) {
                    is_full = true;
                    self.check.fill(object, filling, value).map(|()| true)?
                } else {
                    !is_full && self.check.fill_next(&mut cursor, filling, value)?
                }
            };
            if is_placed && !is_full {
                cursor.advance(self.check);
            } else if !is_placed && !std::mem::replace(&mut has_warned, true) {
                self.check.warn(
                    Warning::Constraint,
                    start,
                    format!("too many initializers for `{}`", self.check.show(object.of)),
                );
            }
            for &(count, stride) in ranges.iter().rev() {
                self.check.repeat_items(filling, first_item, count, stride, start)?;
            }
            is_first = false;
            if !self.eat(Word::Comma) {
                break;
            }
        }
        self.expect(Word::CloseBrace).map(|_| cursor.length)
    }

    /// Reads the designators and their `=`, if there are any.
    fn designation(&mut self, cursor: &mut Cursor, filling: &mut Filling) -> Checked<SmallVec<[Range; 1]>> {
        let (mut ranges, mut is_designated) = (SmallVec::new(), false);
        // GNU C's old form is `name: value`.
        let is_old = self.at(Word::Identifier) && self.word_ahead(1) == Word::Colon;
        while self.at(Word::Dot) || self.at(Word::OpenBracket) || (is_old && !is_designated) {
            if std::mem::replace(&mut is_designated, true) {
                self.check.enter_part(cursor, filling)
            } else {
                cursor.rewind()
            }
            let start = self.span();
            if self.eat(Word::OpenBracket) {
                let first = self.constant("an index")?;
                let last = if self.eat(Word::Ellipsis) { self.constant("an index")? } else { first };
                let span = start.to(self.expect(Word::CloseBracket)?);
                self.check.designate_element(cursor, first, span)?;
                let stride = self.check.designate_element(cursor, last, span)?;
                let count = u64::try_from(last - first).map_err(|_| self.check.error(span, "this range is empty"))?;
                ranges.extend((count > 0).then_some((count, stride)));
            } else {
                self.eat(Word::Dot);
                let (name, span) = self.identifier()?;
                self.check.designate_member(cursor, filling, name, span)?;
            }
        }
        if is_old {
            self.advance();
        } else if is_designated && (self.at(Word::Assign) || self.words[self.position - 1] != Word::CloseBracket) {
            self.expect(Word::Assign)?;
        }
        Ok(ranges)
    }
}
