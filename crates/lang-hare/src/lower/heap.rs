//! `alloc`, `append`, `insert` and `delete`, on the runtime's `malloc`, `ensure` and `unensure`.

use isacc_bits::{Binary, Comparison, mask};
use isacc_ir::{self as ir, Block, Terminator, Value};

use super::builder::{Builder, Place};
use super::slice::{CAPACITY, LENGTH, Pattern, View};
use crate::tree::{Node, Range, Reason};
use crate::types::Type;

/// A value of more units than this is built in its allocation, because the stack may have no room for it.
const LARGEST_TEMPORARY: u64 = 256;

/// New elements, evaluated.
enum Items {
    Listed(View),
    Expanding(Pattern),
}

impl Builder<'_, '_> {
    /// Gives `work` the block to go to for `nomem`, and the place for a result of type `success`.
    fn fallible(&mut self, success: Type, to: Option<Place>, work: impl FnOnce(&mut Self, Block, Option<Place>)) {
        let [failure, end] = [(); 2].map(|()| self.function.add_block());
        self.wrap(success, to, |builder, payload| work(builder, failure, payload));
        self.end_block(Terminator::Jump(end), failure);
        self.wrap(Type::NOMEM, to, |_, _| {});
        self.fall_into(end);
    }

    fn success_type(&self, result: Type) -> Type {
        let members = self.types.members(result).into_iter().flat_map(|members| members.iter().copied());
        members.fold(Type::VOID, |found, member| if member == Type::NOMEM { found } else { member })
    }

    fn reserve(&mut self, size: Value, of: Type, failure: Block) -> Place {
        let (address, null) = (self.call_runtime("rt.malloc", &[size], self.pointer_type()), self.size(0));
        // No memory is needed for no elements, and the runtime may give none.
        let (has_memory, needs_none) =
            (self.compare(Comparison::NotEqual, address, null), self.compare(Comparison::Equal, size, null));
        let is_fine = self.compute(Binary::Or, has_memory, needs_none);
        self.expect(is_fine, failure);
        Place { address, alignment: self.types.certain_alignment(of) }
    }

    /// The most elements whose size a `size` can hold.
    fn most_elements(&mut self, element: Type) -> Value {
        self.size(mask(self.types.target.pointer) as u64 / self.types.units(element).max(1))
    }

    pub fn allocate(&mut self, value: &Node, result: Type, to: Option<Place>) {
        let units = self.types.units(value.of);
        // A value that leaves early must not leak its allocation.
        let held = (units <= LARGEST_TEMPORARY && !value.is_inert()).then(|| self.held(value));
        self.fallible(self.success_type(result), to, |builder, failure, payload| {
            let size = builder.size(units);
            let memory = builder.reserve(size, value.of, failure);
            match held {
                Some(held) => builder.copy_value(memory, held, value.of),
                None => builder.put(value, Some(memory)),
            }
            payload.inspect(|&payload| builder.store(payload, memory.address));
        });
    }

    fn items(&mut self, items: &Node) -> Items {
        self.pattern(items).map_or_else(|| Items::Listed(self.view(items, true)), Items::Expanding)
    }

    fn write_items(&mut self, items: &Items, to: Place, count: Value, element: Type) {
        match items {
            Items::Listed(view) => self.move_elements(to, view.data, count, element),
            Items::Expanding(pattern) => self.expand(pattern, to, count, Reason::Capacity),
        }
    }

    pub fn allocate_slice(&mut self, items: &Node, capacity: Option<&Node>, result: Type, to: Option<Place>) {
        let (element, items) = (self.element_type(items.of), self.items(items));
        let (length, capacity) = match (&items, capacity.map(|capacity| self.value(capacity))) {
            (Items::Listed(view), capacity) => (view.length, capacity.unwrap_or(view.length)),
            (_, Some(capacity)) => (capacity, capacity),
            (_, None) => unreachable!("an expanding array comes with a capacity"),
        };
        if length != capacity {
            let has_room = self.compare(Comparison::LessOrEqualUnsigned, length, capacity);
            self.check(&[has_room], Reason::Capacity);
        }
        self.fallible(self.success_type(result), to, |builder, failure, payload| {
            let most = builder.most_elements(element);
            let fits = builder.compare(Comparison::LessOrEqualUnsigned, capacity, most);
            builder.expect(fits, failure);
            let size = builder.scaled(capacity, element);
            let data = builder.reserve(size, element, failure);
            builder.write_items(&items, data, length, element);
            payload.inspect(|&payload| builder.store_view(payload, View { data, length, capacity }));
        });
    }

    pub fn insert(
        &mut self,
        slice: &Node,
        index: Option<&Node>,
        (items, count): (&Node, Option<&Node>),
        is_static: bool,
        to: Option<Place>,
    ) {
        let (element, place) = (self.element_type(slice.of), self.place(slice));
        let (index, items) = (index.map(|index| self.index(index)), self.items(items));
        let count = match (&items, count) {
            (Items::Listed(view), _) => view.length,
            (_, Some(count)) => self.value(count),
            (_, None) => unreachable!("an expanding array comes with a count"),
        };
        let old = self.load_view(place, slice.of);
        let is_inside = index.map(|index| self.compare(Comparison::LessOrEqualUnsigned, index, old.length));
        self.check(is_inside.as_slice(), Reason::Bounds);
        self.fallible(Type::VOID, to, |builder, failure, _| {
            let room = builder.compute(Binary::Subtract, old.capacity, old.length);
            let length = builder.compute(Binary::Add, old.length, count);
            if is_static {
                let has_room = builder.compare(Comparison::LessOrEqualUnsigned, count, room);
                builder.expect(has_room, failure);
            } else {
                let is_full = builder.compare(Comparison::GreaterUnsigned, count, room);
                builder.when(is_full, |builder| builder.grow(place, old, count, element, failure));
            }
            let (data, field) = (builder.load_data(place, slice.of), builder.field(place, LENGTH));
            builder.store(field, length);
            let gap = builder.advance(data, index.unwrap_or(old.length), element);
            if let Some(index) = index {
                let (after, moved) =
                    (builder.advance(gap, count, element), builder.compute(Binary::Subtract, old.length, index));
                builder.move_elements(after, gap, moved, element);
            }
            builder.write_items(&items, gap, count, element);
        });
    }

    /// The runtime works on a copy, so the slice stays as it was if there is no memory, and may live in registers.
    fn grow(&mut self, slice: Place, old: View, count: Value, element: Type, failure: Block) {
        let most = self.most_elements(element);
        let most = self.compute(Binary::Subtract, most, old.length);
        let fits = self.compare(Comparison::LessOrEqualUnsigned, count, most);
        self.expect(fits, failure);
        let length = self.compute(Binary::Add, old.length, count);
        let (copy, succeeded) = self.resize_copy("rt.ensure", View { length, ..old }, element, ir::Type::BOOL);
        self.expect(succeeded, failure);
        self.take_memory(slice, copy);
    }

    fn resize_copy(&mut self, function: &str, view: View, element: Type, result: ir::Type) -> (Place, Value) {
        let (copy, size) = (self.temporary(Type::STR), self.size(self.types.units(element)));
        self.store_view(copy, view);
        (copy, self.call_runtime(function, &[copy.address, size], result))
    }

    fn take_memory(&mut self, slice: Place, copy: Place) {
        for index in [0, CAPACITY] {
            let (to, from) = (self.field(slice, index), self.field(copy, index));
            self.copy_value(to, from, Type::SIZE);
        }
    }

    pub fn delete(&mut self, slice: &Node, range: &Range, is_static: bool) {
        let (element, place) = (self.element_type(slice.of), self.place(slice));
        let old = self.load_view(place, slice.of);
        let (low, high) = match range {
            Range::Between(low, high) => self.range(low, high, old.length),
            Range::One(index) => {
                let index = self.index(index);
                let is_inside = self.compare(Comparison::LessUnsigned, index, old.length);
                self.check(&[is_inside], Reason::Bounds);
                (index, self.apply(Binary::Add, index, 1))
            }
        };
        let (gap, rest) = (self.advance(old.data, low, element), self.advance(old.data, high, element));
        let moved = self.compute(Binary::Subtract, old.length, high);
        self.move_elements(gap, rest, moved, element);
        let (length, field) = (self.compute(Binary::Add, low, moved), self.field(place, LENGTH));
        self.store(field, length);
        if !is_static {
            let (copy, _) = self.resize_copy("rt.unensure", View { length, ..old }, element, ir::Type::Void);
            self.take_memory(place, copy);
        }
    }
}
