//! Arrays, slices and strings: their elements, bounds checks and bulk moves.

use isacc_bits::{Binary, Comparison};
use isacc_ir::{self as ir, Access, BuildBlocks, Likelihood, Operation, Terminator, Value};

use super::builder::{Builder, Place};
use super::call::parameter;
use crate::tree::{Form, Node, Reason};
use crate::types::{Length, Type};

/// The three fields of a slice or a string, in their order.
#[derive(Clone, Copy)]
pub struct View {
    pub data: Place,
    pub length: Value,
    pub capacity: Value,
}

pub const LENGTH: u64 = 1;
pub const CAPACITY: u64 = 2;

/// The items of an expanding array, evaluated.
pub struct Pattern {
    leading: Vec<Place>,
    /// `None` if it is zero.
    repeated: Option<Place>,
    element: Type,
}

impl Builder<'_, '_> {
    pub fn element_type(&self, sequence: Type) -> Type {
        self.types.element(sequence).unwrap_or(Type::U8)
    }

    pub fn field(&mut self, slice: Place, index: u64) -> Place {
        self.offset(slice, index * self.types.units(Type::SIZE))
    }

    fn load_field(&mut self, slice: Place, index: u64) -> Value {
        let field = self.field(slice, index);
        self.load(field, self.pointer_type())
    }

    pub fn load_data(&mut self, slice: Place, of: Type) -> Place {
        Place { address: self.load_field(slice, 0), alignment: self.types.certain_alignment(self.element_type(of)) }
    }

    pub fn load_view(&mut self, slice: Place, of: Type) -> View {
        View {
            data: self.load_data(slice, of),
            length: self.load_field(slice, LENGTH),
            capacity: self.load_field(slice, CAPACITY),
        }
    }

    pub fn store_view(&mut self, slice: Place, view: View) {
        for (index, value) in (0..).zip([view.data.address, view.length, view.capacity]) {
            let field = self.field(slice, index);
            self.store(field, value);
        }
    }

    /// An array, slice or string as a slice. An array without bounds has the greatest length there is.
    pub fn view(&mut self, node: &Node, only_reads: bool) -> View {
        let (data, count) = match (&node.form, self.types.length(node.of)) {
            (Form::Slice { object, low, high }, _) => {
                return self.at(node, |builder| builder.slice(object, low, high, only_reads));
            }
            (Form::Text(text), _) => {
                let symbol = (!text.is_empty()).then(|| self.output.text(text, node.span));
                let null = self.size(0);
                let address = symbol.map_or(null, |symbol| self.address_of(symbol, self.pointer_type()));
                (Place { address, alignment: 1 }, text.len() as u64)
            }
            (_, Some(length)) => {
                let place = if only_reads { self.source(node) } else { self.place(node) };
                (place, if let Length::Known(count) = length { count } else { u64::MAX })
            }
            (_, None) => {
                let slice = self.source(node);
                return self.load_view(slice, node.of);
            }
        };
        let length = self.size(count);
        View { data, length, capacity: length }
    }

    pub fn length(&mut self, object: &Node) -> Value {
        if matches!(object.form, Form::Slice { .. } | Form::Text(_)) {
            return self.view(object, true).length;
        }
        let slice = self.source(object);
        self.load_field(slice, LENGTH)
    }

    /// An integer of any type as a `size`. One that is too wide for that fails its bounds check here.
    pub fn index(&mut self, index: &Node) -> Value {
        let (value, is_signed) = (self.value(index), self.types.is_signed(index.of));
        let narrow = self.resize(value, self.pointer_type(), is_signed);
        if self.function.type_of(value).width() > self.types.target.pointer {
            let again = self.resize(narrow, self.function.type_of(value), is_signed);
            let fits = self.compare(Comparison::Equal, again, value);
            self.check(&[fits], Reason::Bounds);
        }
        narrow
    }

    pub fn scaled(&mut self, count: Value, element: Type) -> Value {
        self.apply(Binary::Multiply, count, self.types.units(element))
    }

    pub fn advance(&mut self, data: Place, count: Value, element: Type) -> Place {
        let distance = self.scaled(count, element);
        let alignment = data.alignment.min(self.types.certain_alignment(element));
        Place { address: self.compute(Binary::Add, data.address, distance), alignment }
    }

    pub fn element(&mut self, object: &Node, index: &Node, only_reads: bool) -> Place {
        let (data, length) = if object.is_place() && self.types.is_slice(object.of) {
            let slice = self.source(object);
            (self.load_data(slice, object.of), self.load_field(slice, LENGTH))
        } else {
            let view = self.view(object, only_reads);
            (view.data, view.length)
        };
        let index = self.index(index);
        if self.types.length(object.of) != Some(Length::Unbounded) {
            let is_inside = self.compare(Comparison::LessUnsigned, index, length);
            self.check(&[is_inside], Reason::Bounds);
        }
        self.advance(data, index, self.element_type(object.of))
    }

    pub fn bounds(&mut self, low: &Option<Node>, high: &Option<Node>) -> [Option<Value>; 2] {
        [low, high].map(|bound| bound.as_ref().map(|bound| self.index(bound)))
    }

    /// The bounds of a range, checked against each other and against `length`.
    pub fn range(&mut self, [low, high]: [Option<Value>; 2], length: Value) -> (Value, Value) {
        let zero = self.size(0);
        let (low, high) = (low.unwrap_or(zero), high.unwrap_or(length));
        let endless = self.size(u64::MAX);
        let open = [(low, high), (high, length)]
            .into_iter()
            .filter(|&(less, more)| less != more && less != zero && more != endless);
        let conditions =
            Vec::from_iter(open.map(|(less, more)| self.compare(Comparison::LessOrEqualUnsigned, less, more)));
        self.check(&conditions, Reason::Bounds);
        (low, high)
    }

    fn slice(&mut self, object: &Node, low: &Option<Node>, high: &Option<Node>, only_reads: bool) -> View {
        let (whole, bounds) = (self.view(object, only_reads), self.bounds(low, high));
        let (low, high) = self.range(bounds, whole.length);
        let end = if self.types.length(object.of) == Some(Length::Unbounded) { high } else { whole.capacity };
        View {
            data: self.advance(whole.data, low, self.element_type(object.of)),
            length: self.compute(Binary::Subtract, high, low),
            capacity: self.compute(Binary::Subtract, end, low),
        }
    }

    /// Most strings that differ do so in length, which needs no call.
    pub fn equal_texts(&mut self, left: &Node, right: &Node) -> Value {
        let views = [self.view(left, true), self.view(right, true)];
        let (result, is_as_long) =
            (self.temporary(Type::BOOL), self.compare(Comparison::Equal, views[0].length, views[1].length));
        self.store(result, is_as_long);
        if views.iter().all(|view| self.function.as_constant(view.length) != Some(0)) {
            self.when(is_as_long, |builder| {
                let arguments = views.map(|view| {
                    let text = builder.temporary(Type::STR);
                    builder.store_view(text, view);
                    (parameter(builder.types, Type::STR), text.address)
                });
                let symbol = builder.output.named(builder.tree, "rt.strcmp", None, true, builder.span);
                let are_equal = builder.call_symbol(symbol, arguments.into(), ir::Type::BOOL);
                builder.store(result, are_equal);
            });
        }
        self.load(result, ir::Type::BOOL)
    }

    /// The two ranges may overlap.
    pub fn move_elements(&mut self, to: Place, from: Place, count: Value, element: Type) {
        let size = self.scaled(count, element);
        if self.function.as_constant(count) == Some(1) {
            self.copy_value(to, from, element);
        } else {
            self.call_runtime("memmove", &[to.address, from.address, size], self.pointer_type());
        }
    }

    pub fn assign_elements(&mut self, target: &Node, value: &Node) {
        let to = self.view(target, false);
        if let Some(pattern) = self.pattern(value) {
            return self.expand(&pattern, to.data, to.length, Reason::Bounds);
        }
        let from = self.view(value, true);
        let is_as_long = self.compare(Comparison::Equal, to.length, from.length);
        self.check(&[is_as_long], Reason::Bounds);
        self.move_elements(to.data, from.data, from.length, self.element_type(target.of));
    }

    pub fn array(&mut self, items: &[Node], of: Type, to: Option<Place>) {
        let Some(to) = to else { return items.iter().for_each(|item| self.put(item, None)) };
        let element = self.element_type(of);
        let (stride, count) = (self.types.units(element), self.types.units(of) / self.types.units(element));
        let given = if count == items.len() as u64 { items.len() } else { items.len() - 1 };
        for (index, item) in (0..).zip(&items[..given]) {
            let place = self.offset(to, index * stride);
            self.put(item, Some(place));
        }
        if let Some(last) = items.get(given).filter(|last| !matches!(last.form, Form::Nothing)) {
            let (repeated, rest) = ((!last.is_zero()).then(|| self.held(last)), self.offset(to, given as u64 * stride));
            let count = self.size(count - given as u64);
            self.repeat(repeated, rest, count, element);
        }
    }

    /// `None` for anything but an array that expands to a length that it is told.
    pub fn pattern(&mut self, array: &Node) -> Option<Pattern> {
        let (Form::Array(items), Some(Length::Expanding(_))) = (&array.form, self.types.length(array.of)) else {
            return None;
        };
        let (last, leading) = items.split_last()?;
        let leading = leading.iter().map(|item| self.held(item)).collect();
        Some(Pattern { leading, repeated: (!last.is_zero()).then(|| self.held(last)), element: last.of })
    }

    /// Aborts if `count` has no room for the items that do not repeat.
    pub fn expand(&mut self, pattern: &Pattern, to: Place, count: Value, reason: Reason) {
        let (stride, given) = (self.types.units(pattern.element), self.size(pattern.leading.len() as u64));
        if !pattern.leading.is_empty() {
            let has_room = self.compare(Comparison::LessOrEqualUnsigned, given, count);
            self.check(&[has_room], reason);
        }
        for (index, &item) in (0..).zip(&pattern.leading) {
            let place = self.offset(to, index * stride);
            self.copy_value(place, item, pattern.element);
        }
        let (rest, count) = (self.advance(to, given, pattern.element), self.compute(Binary::Subtract, count, given));
        self.repeat(pattern.repeated, rest, count, pattern.element);
    }

    /// Sets `count` elements to the one at `item`, or to zero.
    fn repeat(&mut self, item: Option<Place>, to: Place, count: Value, element: Type) {
        let (size, unit) = (self.scaled(count, element), ir::Type::Int(self.types.target.unit));
        let Some(item) = item else { return self.clear(to, size) };
        if self.types.lowered(element) == unit {
            let value = self.load(item, unit);
            self.emit(Operation::Fill(Access::aligned(to.alignment)), &[to.address, value, size], ir::Type::Void);
            return;
        }
        let ([test, body, done], cursor) = ([(); 3].map(|()| self.function.add_block()), self.temporary(Type::SIZE));
        let end = self.compute(Binary::Add, to.address, size);
        self.store(cursor, to.address);
        self.fall_into(test);
        let address = self.load(cursor, self.pointer_type());
        let goes_on = self.compare(Comparison::NotEqual, address, end);
        self.branch(goes_on, body, done, Likelihood::Unknown);
        let alignment = to.alignment.min(self.types.certain_alignment(element));
        self.copy_value(Place { address, alignment }, item, element);
        let next = self.apply(Binary::Add, address, self.types.units(element));
        self.store(cursor, next);
        self.end_block(Terminator::Jump(test), done);
    }
}
