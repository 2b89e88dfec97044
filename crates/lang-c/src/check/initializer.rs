//! Initializers: which part of an object each value in a list of braces is for.
//!
//! A [`Cursor`] is the path from the object of one pair of braces down to the part that comes
//! next. Designators set the path, and omitted inner braces extend it.

use isacc_bits::Binary;
use isacc_preprocess::Name;
use isacc_source::Span;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Checked, Checker, Destination};
use crate::constant::{Base, Constant};
use crate::tree::{Definition, Expression, Flag, Form, Initializer, Item, Node};
use crate::types::{BitField, Kind, Length, Qualifiers, Type};
use crate::warnings::Warning;

/// The most values that ranges may expand an initializer to.
const MOST_ITEMS: u64 = 1 << 23;
/// How far into an object, in units, an initializer may put a value.
const FURTHEST_ITEM: u64 = 1 << 27;

#[derive(Clone, Copy)]
pub struct Subobject {
    pub of: Type,
    pub offset: u64,
    pub bits: Option<BitField>,
}

struct Step {
    aggregate: Subobject,
    position: u64,
}

pub struct Cursor {
    path: SmallVec<[Step; 3]>,
    /// How many elements of the outermost array have been reached.
    pub length: u64,
}

/// An initializer in the making.
#[derive(Default)]
pub struct Filling {
    pub initializer: Initializer,
    /// The member of each union that was set last.
    unions: FxHashMap<(u64, Type), u64>,
}

impl Filling {
    fn push(&mut self, item: Item) {
        let initializer = &mut self.initializer;
        initializer.overlaps |= item.offset < initializer.extent;
        initializer.extent = initializer.extent.max(item.offset + item.size);
        initializer.items.push(item);
    }

    /// Forgets what was said before about a part that is now given as a whole.
    fn clear(&mut self, offset: u64, size: Option<u64>) {
        if let Some(size) = size.filter(|_| offset < self.initializer.extent) {
            self.push(Item { offset, size, bits: None, value: None });
        }
    }
}

impl Cursor {
    pub fn advance(&mut self, checker: &Checker) {
        self.length = self.length.max(self.path[0].position + 1);
        if let Some(step) = self.path.last_mut() {
            let union = checker.types.record(step.aggregate.of).filter(|record| record.is_union);
            step.position = union.map_or(step.position + 1, |union| union.fields.len() as u64);
        }
    }

    /// Goes back to the braces' own object, as a designator does.
    pub fn rewind(&mut self) {
        self.path.truncate(1);
    }

    fn descend(&mut self, aggregate: Subobject) {
        self.path.push(Step { aggregate, position: 0 });
    }

    fn last(&mut self) -> &mut Step {
        let depth = self.path.len() - 1;
        &mut self.path[depth]
    }
}

impl Checker<'_> {
    pub fn open_braces(&self, object: Subobject, filling: &mut Filling) -> Cursor {
        filling.clear(object.offset, self.types.size(object.of).filter(|_| object.bits.is_none()));
        Cursor { path: smallvec![Step { aggregate: object, position: 0 }], length: 0 }
    }

    /// The part at a step, unless the step is past the end. A scalar in braces is its own part.
    fn part(&self, step: &Step, filling: &mut Filling) -> Option<Subobject> {
        let &Step { aggregate, position } = step;
        match self.types.kind(aggregate.of) {
            Kind::Array(_, Length::Fixed(length)) if position >= length => None,
            Kind::Array(of, _) => {
                Some(Subobject { of, offset: aggregate.offset + position * self.types.size(of)?, bits: None })
            }
            Kind::Record(id) => {
                let record = &self.types.records[id];
                let field = self.types.fields[*record.fields.get(position as usize)?];
                if record.is_union
                    && filling.unions.insert((aggregate.offset, aggregate.of.plain()), position) != Some(position)
                {
                    filling.clear(aggregate.offset, record.size);
                }
                Some(Subobject { of: field.of, offset: aggregate.offset + field.offset, bits: field.bits })
            }
            _ => (position == 0).then_some(aggregate),
        }
    }

    /// The part that comes next; `None` when the braces are full.
    pub fn next_part(&self, cursor: &mut Cursor, filling: &mut Filling) -> Option<Subobject> {
        loop {
            let part = self.part(cursor.last(), filling);
            if part.is_some() || cursor.path.len() == 1 {
                return part;
            }
            cursor.path.pop();
            cursor.advance(self);
        }
    }

    /// Enters the part that the last designator chose, for a further designator.
    pub fn enter_part(&self, cursor: &mut Cursor, filling: &mut Filling) {
        if let Some(part) = self.part(cursor.last(), filling) {
            cursor.descend(part);
        }
    }

    pub fn designate_member(
        &mut self,
        cursor: &mut Cursor,
        filling: &mut Filling,
        name: Name,
        span: Span,
    ) -> Checked<()> {
        loop {
            let (position, field) = self.find_member(cursor.last().aggregate.of, name, span)?;
            cursor.last().position = position as u64;
            if self.types.fields[field].name.is_some() {
                return Ok(());
            }
            self.enter_part(cursor, filling);
        }
    }

    /// Chooses an element, and gives the size of one.
    pub fn designate_element(&mut self, cursor: &mut Cursor, index: i128, span: Span) -> Checked<u64> {
        let of = cursor.last().aggregate.of;
        let Some((element, length)) = self.types.element(of) else {
            return self.fail(span, format!("`{}` is not an array, so it takes no index", self.show(of)));
        };
        let size = self.types.size(element).unwrap_or(0);
        let length = if let Length::Fixed(length) = length { length } else { self.types.largest_size() / size.max(1) };
        if !(0..length.into()).contains(&index) {
            return self.fail(span, format!("index {index} is outside `{}`", self.show(of)));
        }
        cursor.last().position = index as u64;
        Ok(size)
    }

    /// Whether an expression initializes a part as a whole, as opposed to its first scalar.
    pub fn initializes_whole(&self, of: Type, value: Expression) -> bool {
        match self.types.kind(of) {
            Kind::Array(element, _) => match self.tree[value].form {
                Form::String(_) => self.types.is_integer(element) && element.plain() != Type::BOOL,
                Form::Literal(_) | Form::Entity(_) => {
                    let is_literal = self.tree.root(value).is_some_and(|entity| self.tree[entity].name.is_none());
                    is_literal && self.types.compatible_unqualified(of, self.type_of(value))
                }
                _ => false,
            },
            Kind::Record(_) => of.plain() == self.type_of(value).plain(),
            _ => true,
        }
    }

    /// Puts a value without braces at the cursor. Gives `false` if there is no room left.
    pub fn fill_next(&mut self, cursor: &mut Cursor, filling: &mut Filling, value: Expression) -> Checked<bool> {
        while let Some(part) = self.next_part(cursor, filling) {
            if self.initializes_whole(part.of, value) {
                self.fill(part, filling, value)?;
                return Ok(true);
            }
            if self.types.size(part.of) == Some(0) {
                return self
                    .fail(self.span_of(value), format!("`{}` is empty, and takes no value", self.show(part.of)));
            }
            cursor.descend(part);
        }
        Ok(false)
    }

    /// Initializes a part from one expression.
    pub fn fill(&mut self, part: Subobject, filling: &mut Filling, value: Expression) -> Checked<()> {
        let Subobject { of, offset, bits } = part;
        let Node { form, of: given, span, .. } = self.tree[value];
        if offset > FURTHEST_ITEM {
            return self.fail(span, format!("an initializer may reach at most {FURTHEST_ITEM} units into an object"));
        }
        let (mut value, mut size) = (value, self.types.size(given).unwrap_or(0));
        if let Some((element, _)) = self.types.element(of) {
            let character = self.types.element(given).map_or(Type::VOID, |(character, _)| character);
            if !self.initializes_whole(of, value) || self.types.size(element) != self.types.size(character) {
                return self
                    .fail(span, format!("`{}` cannot be initialized from `{}`", self.show(of), self.show(given)));
            }
            let room = self.types.size(of);
            filling.clear(offset, room);
            if matches!(form, Form::String(_))
                && room.is_some_and(|room| size - self.types.size(element).unwrap_or(0) > room)
            {
                self.warn(Warning::Constraint, span, format!("this string is too long for `{}`", self.show(of)));
            }
            size = size.min(room.unwrap_or(size));
        } else {
            value = self.coerce(value, of, Destination::Initializer)?;
            bits.inspect(|bits| self.lint_narrowed_constant(value, of, bits.width));
            size =
                bits.map_or(self.types.size(of).unwrap_or(0), |bits| (bits.container / self.types.layout.unit).into());
        }
        filling.push(Item { offset, size, bits, value: Some(value) });
        Ok(())
    }

    /// Repeats the items from `first` on for the `count` elements below them. Each value is
    /// still evaluated once.
    pub fn repeat_items(
        &mut self,
        filling: &mut Filling,
        first: usize,
        count: u64,
        stride: u64,
        span: Span,
    ) -> Checked<()> {
        let items = &mut filling.initializer.items;
        if ((items.len() - first).max(1) as u64).saturating_mul(count).saturating_add(items.len() as u64) > MOST_ITEMS {
            return self.fail(span, format!("an initializer may expand to at most {MOST_ITEMS} values"));
        }
        let mut copies = items[first..].to_vec();
        for (original, copy) in items[first..].iter_mut().zip(&mut copies) {
            if let Some(value) = original.value.filter(|&value| self.tree[value].has_effect) {
                let (assignment, read) = self.temporary(value);
                (original.value, copy.value) = (Some(assignment), Some(read));
            }
        }
        for distance in (1..=count).map(|elements| elements * stride) {
            copies.iter().for_each(|copy| filling.push(Item { offset: copy.offset - distance, ..*copy }));
        }
        Ok(())
    }

    /// Checks the initializer of a static object. A compound literal is replaced by its own
    /// items, so that only scalars and strings remain.
    pub(super) fn require_constant_items(&mut self, initializer: &mut Initializer) -> Checked<()> {
        let mut pending = std::mem::take(&mut initializer.items);
        pending.reverse();
        while let Some(mut item) = pending.pop() {
            if let Some(value) = item.value.filter(|&value| !matches!(self.tree[value].form, Form::String(_))) {
                if let Some(inner) =
                    self.constant_aggregate(value).filter(|_| (initializer.items.len() as u64) < MOST_ITEMS)
                {
                    pending.extend(
                        inner.items.iter().rev().map(|inner| Item { offset: item.offset + inner.offset, ..*inner }),
                    );
                    initializer.overlaps |= inner.overlaps;
                    pending.extend(initializer.overlaps.then_some(Item { value: None, ..item }));
                    continue;
                }
                item.value = Some(self.constant_scalar(value, item.bits.is_some())?);
            }
            initializer.items.push(item);
        }
        Ok(())
    }

    /// A scalar of a static object, as a number or an address that no longer reads any `const` object.
    fn constant_scalar(&mut self, value: Expression, is_bit_field: bool) -> Checked<Expression> {
        let Node { form, of, span, .. } = self.tree[value];
        match self.evaluator(true).value(value) {
            Some(_) if matches!(form, Form::Constant(_)) => Ok(value),
            Some(Constant { base: None, bits }) => Ok(self.constant(of, bits, span)),
            Some(Constant { base: Some(Base::Entity(entity)), .. })
                if self.tree[entity].attributes.has(Flag::ThreadLocal) =>
            {
                self.fail(span, "the address of a `_Thread_local` variable is not constant")
            }
            Some(_) if !is_bit_field && self.evaluator(false).value(value).is_some() => Ok(value),
            Some(Constant { base: Some(base), bits }) if !is_bit_field => {
                let (start, offset) = (self.base_address(base, span), self.constant(of, bits, span));
                let start = self.convert(start, of);
                Ok(self.operation(Binary::Add, start, offset, span))
            }
            _ => self.fail(span, "the initializer of a static object must be constant"),
        }
    }

    fn base_address(&mut self, base: Base, span: Span) -> Expression {
        let (form, of) = match base {
            Base::Entity(entity) => (Form::Entity(entity), self.tree[entity].of),
            Base::String(string, literal) => (Form::String(string), literal),
            Base::Label(label) => return self.add(Form::LabelAddress(label), Type::VOID_POINTER, span),
        };
        let place = self.add(form, of, span);
        self.pointer_to(place, of, span)
    }

    /// The initializer of a compound literal or a `const` aggregate that is used as a value.
    fn constant_aggregate(&self, value: Expression) -> Option<&Initializer> {
        let place = if let Form::Read(place) = self.tree[value].form { place } else { value };
        let (Form::Entity(entity) | Form::Literal(entity)) = self.tree[place].form else { return None };
        let entity = &self.tree[entity];
        let is_fixed = entity.name.is_none() || entity.of.is(Qualifiers::CONST);
        match &entity.definition {
            Definition::Initialized(initializer) if is_fixed && self.types.is_aggregate(entity.of) => {
                let is_whole = self.types.size(entity.of) >= Some(initializer.extent);
                is_whole.then_some(initializer)
            }
            _ => None,
        }
    }
}
