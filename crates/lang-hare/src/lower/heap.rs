//! `alloc`, `append`, `insert` and `delete`, on the runtime's `malloc`, `ensure` and `unensure`.

use isacc_bits::{Binary, Comparison, mask_u64};
use isacc_ir::{self as ir, Block, BuildBlocks, Terminator, Value};

use super::builder::{Builder, Place};
use super::slice::{CAPACITY, LENGTH, Pattern, View};
use crate::tree::{Form, Node, Range, Reason};
use crate::types::Type;

/// A value of more units than this is built in its allocation, because the stack may have no room for it.
const LARGEST_TEMPORARY: u64 = 256;

/// New elements, evaluated.
enum Items {
    Listed(View),
    Expanding(Pattern),
}

/// An `append` or `insert` whose operands are evaluated.
#[derive(Clone, Copy)]
struct Insertion {
    slice: Place,
    old: View,
    count: Value,
    element: Type,
    /// Where the address of the new elements is kept, if they may be the slice's own and so move with it.
    own: Option<Place>,
}

fn is_literal(items: &Node) -> bool {
    match &items.form {
        Form::Slice { object, .. } => is_literal(object),
        form => matches!(form, Form::Array(_)),
    }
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
        self.size(mask_u64(self.types.target.pointer) / self.types.units(element).max(1))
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
        let (index, may_be_own) = (index.map(|index| self.index(index)), !is_literal(items));
        let mut items = self.items(items);
        let (count, own) = match (&items, count) {
            (Items::Listed(view), _) => (view.length, may_be_own.then(|| self.track(view.data))),
            (_, Some(count)) => (self.value(count), None),
            (_, None) => unreachable!("an expanding array comes with a count"),
        };
        let old = self.load_view(place, slice.of);
        let is_inside = index.map(|index| self.compare(Comparison::LessOrEqualUnsigned, index, old.length));
        self.check(is_inside.as_slice(), Reason::Bounds);
        let insertion = Insertion { slice: place, old, count, element, own };
        self.fallible(Type::VOID, to, |builder, failure, _| {
            builder.lengthen(insertion, is_static, failure);
            let data = builder.load_data(place, slice.of);
            let gap = builder.advance(data, index.unwrap_or(old.length), element);
            index.inspect(|&index| builder.open_gap(insertion, gap, index));
            if let (Items::Listed(view), Some(own)) = (&mut items, own) {
                view.data.address = builder.load(own, builder.pointer_type());
            }
            builder.write_items(&items, gap, count, element);
        });
    }

    /// A variable that holds an address, for [`Builder::follow`] to change.
    fn track(&mut self, data: Place) -> Place {
        let variable = self.temporary(Type::SIZE);
        self.store(variable, data.address);
        variable
    }

    /// Keeps up with the new elements if they are among the `count` that have moved.
    fn follow(&mut self, insertion: Insertion, from: Place, to: Place, count: Value) {
        let Some(own) = insertion.own else { return };
        let (address, size) = (self.load(own, self.pointer_type()), self.scaled(count, insertion.element));
        let distance = self.compute(Binary::Subtract, address, from.address);
        let has_moved = self.compare(Comparison::LessUnsigned, distance, size);
        self.when(has_moved, |builder| {
            let address = builder.compute(Binary::Add, to.address, distance);
            builder.store(own, address);
        });
    }

    fn lengthen(&mut self, insertion: Insertion, is_static: bool, failure: Block) {
        let Insertion { slice, old, count, .. } = insertion;
        let room = self.compute(Binary::Subtract, old.capacity, old.length);
        let length = self.compute(Binary::Add, old.length, count);
        if is_static {
            let has_room = self.compare(Comparison::LessOrEqualUnsigned, count, room);
            self.expect(has_room, failure);
        } else {
            let is_full = self.compare(Comparison::GreaterUnsigned, count, room);
            self.when(is_full, |builder| builder.grow(insertion, failure));
        }
        let field = self.field(slice, LENGTH);
        self.store(field, length);
    }

    /// The gap keeps what it held, so new elements that reach into it from before are still whole.
    fn open_gap(&mut self, insertion: Insertion, gap: Place, index: Value) {
        let Insertion { old, count, element, .. } = insertion;
        let (after, moved) = (self.advance(gap, count, element), self.compute(Binary::Subtract, old.length, index));
        self.move_elements(after, gap, moved, element);
        self.follow(insertion, gap, after, moved);
    }

    /// The runtime works on a copy, so the slice stays as it was if there is no memory, and may live in registers.
    fn grow(&mut self, insertion: Insertion, failure: Block) {
        let Insertion { slice, old, count, element, .. } = insertion;
        let most = self.most_elements(element);
        let most = self.compute(Binary::Subtract, most, old.length);
        let fits = self.compare(Comparison::LessOrEqualUnsigned, count, most);
        self.expect(fits, failure);
        let length = self.compute(Binary::Add, old.length, count);
        let (copy, succeeded) = self.resize_copy("rt.ensure", View { length, ..old }, element, ir::Type::BOOL);
        self.expect(succeeded, failure);
        self.take_memory(slice, copy);
        let data = Place { address: self.load(copy, self.pointer_type()), ..old.data };
        self.follow(insertion, old.data, data, old.length);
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
        // The bounds come first, because working them out may change the slice.
        let (old, (low, high)) = match range {
            Range::Between(low, high) => {
                let (bounds, old) = (self.bounds(low, high), self.load_view(place, slice.of));
                (old, self.range(bounds, old.length))
            }
            Range::One(index) => {
                let (index, old) = (self.index(index), self.load_view(place, slice.of));
                let is_inside = self.compare(Comparison::LessUnsigned, index, old.length);
                self.check(&[is_inside], Reason::Bounds);
                (old, (index, self.apply(Binary::Add, index, 1)))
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
