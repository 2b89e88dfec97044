//! Expressions, in the three ways that one can be wanted: as a scalar, as a place, or put somewhere.

use isacc_bits::{self as bits, Comparison, FloatUnary};
use isacc_ir::{self as ir, Operation, Value};

use super::builder::{Builder, Place};
use crate::operation::{self, float_bits, shift_width};
use crate::tree::{Binary, Form, Node, Unary};
use crate::types::{Kind, Type};

/// A constant of more pointers' worth than this is copied from an image, and not built in place.
const LARGEST_BUILT: u64 = 8;

impl Builder<'_, '_> {
    /// Gives the instructions that `work` adds the place of a node.
    pub fn at<T>(&mut self, node: &Node, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, node.span);
        let result = work(self);
        self.span = outer;
        result
    }

    /// The value of a scalar.
    pub fn value(&mut self, node: &Node) -> Value {
        let (types, of) = (self.types, self.types.lowered(node.of));
        self.at(node, |builder| match &node.form {
            Form::Nothing => builder.function.floating(Operation::Undefined, of),
            &Form::Integer(number) => builder.function.integer(of, number),
            &Form::Float(number) => builder.function.constant(of, float_bits(number, of.width())),
            Form::Address(target) => builder.address(target, of),
            Form::Length(object) => builder.length(object),
            Form::Unary(operator, operand) => {
                let operation = match operator {
                    Unary::Negate if types.is_float(node.of) => Operation::FloatUnary(FloatUnary::Negate),
                    Unary::Negate => Operation::Unary(bits::Unary::Negate),
                    Unary::Complement | Unary::Not => Operation::Unary(bits::Unary::Not),
                };
                let operand = builder.value(operand);
                builder.emit(operation, &[operand], of)
            }
            Form::Binary(operator, left, right) if !matches!(operator, Binary::Both | Binary::Either) => {
                builder.binary(*operator, left, right, of)
            }
            Form::Convert(operand) if types.is_scalar(operand.of) => {
                let value = builder.value(operand);
                let operation = operation::conversion(
                    types.lowered(operand.of),
                    of,
                    types.is_signed(operand.of),
                    types.is_signed(node.of),
                );
                operation.map_or(value, |operation| builder.emit(operation, &[value], of))
            }
            Form::Holds(union, members) => builder.holds(union, members),
            Form::Call(callee, arguments) => builder.call(callee, arguments, node.of, None),
            Form::VariadicArgument(list) => builder.variadic_argument(list, node.of),
            Form::Sequence(steps) => {
                let last = builder.all_but_last(steps);
                builder.value(last)
            }
            _ => {
                let place = builder.source(node);
                builder.load(place, of)
            }
        })
    }

    fn address(&mut self, target: &Node, of: ir::Type) -> Value {
        match &target.form {
            &Form::Global(global) => {
                let (symbol, offset) = self.output.location(self.tree, global);
                let start = self.address_of(symbol, of);
                self.apply(bits::Binary::Add, start, offset)
            }
            _ => self.place(target).address,
        }
    }

    fn binary(&mut self, operator: Binary, left: &Node, right: &Node, result: ir::Type) -> Value {
        if matches!(self.types.underlying(left.of), Kind::Str) {
            let are_equal = self.equal_texts(left, right);
            return self.apply(bits::Binary::Xor, are_equal, u64::from(operator == Binary::NotEqual));
        }
        let (operation, one, other) =
            (operation::binary(self.types, operator, left.of), self.value(left), self.value(right));
        if !operator.is_shift() {
            return self.emit(operation, &[one, other], result);
        }
        let width = shift_width(result.width());
        let count = self.apply(bits::Binary::And, other, u64::from(width - 1));
        if self.function.as_constant(count).is_some_and(|count| count < result.width().into()) {
            return self.emit(operation, &[one, count], result);
        }
        let wide = ir::Type::Int(width);
        let operands = [self.resize(one, wide, self.types.is_signed(left.of)), self.resize(count, wide, false)];
        let shifted = self.emit(operation, &operands, wide);
        self.resize(shifted, result, false)
    }

    fn holds(&mut self, union: &Node, members: &[Type]) -> Value {
        let place = self.source(union);
        let (tag, mut any) = (self.load(place, ir::Type::Int(32)), self.function.constant(ir::Type::BOOL, 0));
        for wanted in self.tags(members) {
            let wanted = self.function.constant(ir::Type::Int(32), wanted);
            let is_it = self.compare(Comparison::Equal, tag, wanted);
            any = self.compute(bits::Binary::Or, is_it, any);
        }
        any
    }

    /// In an order that does not depend on when the types were first met.
    pub fn tags(&self, members: &[Type]) -> Vec<u128> {
        let mut tags = Vec::from_iter(members.iter().map(|&member| u128::from(self.types.tag(member))));
        tags.sort_unstable();
        tags
    }

    /// Runs the steps of a sequence up to its last, which it gives.
    pub fn all_but_last<'n>(&mut self, steps: &'n [Node]) -> &'n Node {
        steps[..steps.len() - 1].iter().for_each(|step| self.put(step, None));
        &steps[steps.len() - 1]
    }

    /// The memory that a node names, or else a temporary of its own that holds its value.
    pub fn place(&mut self, node: &Node) -> Place {
        self.locate(node, false)
    }

    /// Memory from which a node's value can be read, until something else is evaluated.
    pub fn source(&mut self, node: &Node) -> Place {
        self.locate(node, true)
    }

    fn is_image(&self, node: &Node) -> bool {
        let is_dense =
            |items: &[Node]| self.types.units(node.of) <= 4 * items.len() as u64 * self.types.units(items[0].of);
        self.types.units(node.of) > LARGEST_BUILT * self.types.units(Type::SIZE)
            && matches!(&node.form, Form::Array(items) if is_dense(items))
            && node.is_plain_data()
            && !node.is_zero()
    }

    fn locate(&mut self, node: &Node, only_reads: bool) -> Place {
        let (types, pointer) = (self.types, self.pointer_type());
        self.at(node, |builder| match &node.form {
            Form::Local(local) => builder.locals[local],
            Form::Global(_) => {
                Place { address: builder.address(node, pointer), alignment: types.certain_alignment(node.of) }
            }
            Form::Dereference(pointer) => {
                Place { address: builder.value(pointer), alignment: types.certain_alignment(node.of) }
            }
            Form::Part(whole, offset) => {
                let whole = builder.locate(whole, only_reads);
                builder.offset(whole, *offset)
            }
            Form::Element(object, index) => builder.element(object, index, only_reads),
            Form::Convert(operand) if !types.is_scalar(node.of) && operand.of != Type::NEVER => {
                builder.locate(operand, only_reads)
            }
            Form::Regroup(operand) if only_reads && types.units(node.of) <= types.units(operand.of) => {
                builder.source(operand)
            }
            Form::Sequence(steps) if only_reads => {
                let last = builder.all_but_last(steps);
                builder.source(last)
            }
            _ if only_reads && builder.is_image(node) => {
                let symbol = builder.output.shared(builder.tree, node);
                Place { address: builder.address_of(symbol, pointer), alignment: types.alignment(node.of) }
            }
            _ => builder.held(node),
        })
    }

    /// A new temporary that holds a node's value.
    pub fn held(&mut self, node: &Node) -> Place {
        let place = self.temporary(node.of);
        self.put(node, Some(place));
        place
    }

    /// Evaluates a node and leaves its value at `to`, which the node does not read.
    pub fn put(&mut self, node: &Node, to: Option<Place>) {
        let to = to.filter(|_| self.types.units(node.of) > 0);
        if !self.is_too_large() {
            self.at(node, |builder| builder.put_here(node, to));
        }
    }

    fn put_here(&mut self, node: &Node, to: Option<Place>) {
        let (types, is_scalar) = (self.types, self.types.is_scalar(node.of));
        match &node.form {
            Form::Nothing => {}
            Form::Array(items) if !self.is_image(node) => self.array(items, node.of, to),
            Form::Record { parts, zeroed } => {
                if let Some(to) = to.filter(|_| *zeroed) {
                    let size = self.size(types.units(node.of));
                    self.clear(to, size);
                }
                for (offset, part) in parts {
                    let to = to.map(|to| self.offset(to, *offset));
                    self.put(part, to);
                }
            }
            Form::Wrap(member) => self.wrap(member.of, to, |builder, payload| builder.put(member, payload)),
            Form::Text(_) | Form::Slice { .. } => {
                let view = self.view(node, false);
                to.inspect(|&to| self.store_view(to, view));
            }
            Form::Convert(operand) if !types.is_scalar(operand.of) => self.put(operand, to),
            Form::Regroup(operand) if types.units(operand.of) < types.units(node.of) => self.put(operand, to),
            Form::Call(callee, arguments) if !is_scalar => _ = self.call(callee, arguments, node.of, to),
            Form::Binary(Binary::Both | Binary::Either, ..) => self.truth(node, to),

            Form::Bind(local, value) => {
                let place = self.held(value);
                self.locals.insert(*local, place);
            }
            Form::Refer(local, value) => {
                let place = if value.is_place() { self.place(value) } else { self.source(value) };
                self.locals.insert(*local, place);
            }
            Form::Assign(target, value) => self.assign(target, value),
            Form::AssignElements(target, value) => self.assign_elements(target, value),

            Form::Sequence(steps) => {
                let last = self.all_but_last(steps);
                self.put(last, to);
            }
            Form::Block(label, body) => self.block(*label, body, to),
            Form::Defer(action) => self.defer(action),
            Form::Leave(label, exit) => self.leave_block(*label, &self.tree.exits[*exit]),
            Form::Choose(arms, otherwise) => self.choose(arms, otherwise, to),
            Form::Switch { value, cases, otherwise } => self.switch(value, cases, otherwise, to),
            Form::Forever(body) => self.forever(body),
            Form::Abort(reason) => self.abort(*reason),
            Form::AbortWith(message) => self.abort_with(message),

            Form::Allocate(value) => self.allocate(value, node.of, to),
            Form::AllocateSlice { items, capacity } => self.allocate_slice(items, capacity.as_ref(), node.of, to),
            Form::Insert { slice, index, items, count, is_static } => {
                self.insert(slice, index.as_ref(), (items, count.as_ref()), *is_static, to)
            }
            Form::Delete { slice, range, is_static } => self.delete(slice, range, *is_static),
            Form::Free(pointer) => {
                let pointer = self.value(pointer);
                self.call_runtime("rt.free", &[pointer], ir::Type::Void);
            }
            Form::VariadicStart => _ = to.map(|to| self.emit(Operation::VariadicStart, &[to.address], ir::Type::Void)),
            Form::VariadicArgument(_) if types.units(node.of) == 0 => {}
            Form::VariadicArgument(list) if !is_scalar => {
                let from = Place { address: self.variadic_argument(list, node.of), alignment: 1 };
                to.inspect(|&to| self.copy_value(to, from, node.of));
            }

            _ if is_scalar => {
                let value = self.value(node);
                to.inspect(|&to| self.store(to, value));
            }
            _ => {
                let from = self.source(node);
                to.inspect(|&to| self.copy_value(to, from, node.of));
            }
        }
    }

    /// Makes a tagged union hold a member, whose value `payload` puts in the place that it is given.
    pub fn wrap(&mut self, member: Type, to: Option<Place>, payload: impl FnOnce(&mut Self, Option<Place>)) {
        let place =
            to.filter(|_| self.types.units(member) > 0).map(|to| self.offset(to, self.types.payload_offset(member)));
        payload(self, place);
        let tag = self.function.constant(ir::Type::Int(32), self.types.tag(member).into());
        to.inspect(|&to| self.store(to, tag));
    }

    fn assign(&mut self, target: &Node, value: &Node) {
        let to = self.place(target);
        // These are worked out in full before any of them is stored.
        let is_whole = |node: &Node| {
            self.types.is_scalar(node.of) && node.is_inert()
                || matches!(node.form, Form::Slice { .. })
                || node.is_plain_data()
        };
        if self.types.is_scalar(value.of) {
            let value = self.value(value);
            self.store(to, value);
        } else if value.is_place() || is_whole(value) || matches!(&value.form, Form::Wrap(member) if is_whole(member)) {
            self.put(value, Some(to));
        } else {
            let from = self.held(value);
            if self.types.units(value.of) > 0 {
                self.copy_value(to, from, value.of);
            }
        }
    }
}
