//! Calls, their signatures, and the built-in functions that are operations of the IR.

use isacc_bits::Comparison;
use isacc_ir::{
    self as ir, Access, BuildBlocks, Extension, MOST_SCALARS, Operands, Operation, Parameter, Shape, Signature,
    Terminator, Value,
};

use super::builder::Builder;
use super::place::Place;
use crate::tree::{Expression, Flag, Form, Intrinsic};
use crate::types::{Kind, Type, Types};

/// Lists the scalars inside a type; `None` once there are too many. A pointer, and the first scalar of a union, are
/// listed twice: conventions that take a structure apart into floats and integers stop at what overlaps.
fn list_scalars(types: &Types, of: Type, offset: u64, scalars: &mut Vec<(u64, ir::Type)>) -> Option<()> {
    let size = types.size(of).unwrap_or(0);
    match types.kind(of) {
        _ if size == 0 => {}
        Kind::Array(element, _) => {
            let mut starts = (offset..offset + size).step_by(types.size(element)? as usize);
            starts.try_for_each(|start| list_scalars(types, element, start, scalars))?;
        }
        Kind::Record(id) => {
            let start = scalars.len();
            for field in types.records[id].fields.iter().map(|&field| types.fields[field]) {
                match field.bits.map(|bits| (offset + field.offset, ir::Type::Int(bits.container))) {
                    Some(container) if scalars.last() == Some(&container) => {}
                    Some(container) => scalars.push(container),
                    None => list_scalars(types, field.of, offset + field.offset, scalars)?,
                }
            }
            if types.records[id].is_union && scalars.len() > start {
                scalars.push(scalars[start]);
            }
        }
        Kind::Pointer(_) => scalars.extend([(offset, types.lowered(of)); 2]),
        _ => scalars.push((offset, types.lowered(of))),
    }
    (scalars.len() <= MOST_SCALARS).then_some(())
}

fn shape(types: &Types, of: Type) -> Shape {
    let mut scalars = Vec::new();
    if list_scalars(types, of, 0, &mut scalars).is_none() {
        scalars.clear();
    }
    let returned = types.record(of).map(|record| record.returned).unwrap_or_default();
    // Each of these scalars is a result of its own, so a pointer must count once.
    if returned != ir::Returned::Whole {
        scalars.dedup();
    }
    Shape { size: types.size(of).unwrap_or(0), alignment: types.alignment(of), scalars, returned }
}

fn extension(types: &Types, of: Type) -> Extension {
    if types.is_signed(of) { Extension::Sign } else { Extension::Zero }
}

fn parameter(types: &Types, of: Type) -> Parameter {
    if types.is_aggregate(of) {
        Parameter::Aggregate(shape(types, of))
    } else {
        Parameter::Scalar(types.lowered(of), extension(types, of))
    }
}

pub fn signature(
    types: &Types,
    result: Type,
    parameters: impl Iterator<Item = Type>,
    named: Option<usize>,
) -> Signature {
    let address = types.is_aggregate(result).then(|| Parameter::ResultAddress(shape(types, result)));
    Signature {
        named: named.map(|count| count + usize::from(address.is_some())),
        results: types
            .is_scalar(result)
            .then(|| (types.lowered(result), extension(types, result)))
            .into_iter()
            .collect(),
        parameters: address.into_iter().chain(parameters.map(|of| parameter(types, of))).collect(),
    }
}

impl Builder<'_, '_> {
    /// An aggregate result goes to `destination`.
    pub fn call(&mut self, call: Expression, destination: Option<Value>) -> Value {
        let (node, tree, types) = (&self.tree[call], self.tree, self.types);
        let Form::Call(callee, arguments) = node.form else { unreachable!("only calls come here") };
        let mut operands = Operands::from_iter([self.value(callee)].into_iter().chain(destination));
        operands.extend(tree[arguments].iter().map(|&argument| self.argument(argument)));
        let prototype = types.target(tree[callee].of).and_then(|function| types.prototype(function));
        let named = prototype.filter(|prototype| prototype.variadic).map(|prototype| prototype.parameters.len());
        let signature = signature(types, node.of, tree[arguments].iter().map(|&argument| tree[argument].of), named);
        let passed = tree[arguments].iter().map(|&argument| tree[argument].of).chain([node.of]);
        self.unit.check_call(tree.callee(callee), passed, node.span);
        self.span = node.span;
        let result = self.emit(
            Operation::Call(Box::new(ir::Call { signature, tail: false })),
            &operands,
            types.lowered(node.of),
        );
        if tree.callee(callee).is_some_and(|function| tree[function].attributes.has(Flag::NoReturn)) {
            self.leave(Terminator::Unreachable);
        }
        result
    }

    fn argument(&mut self, argument: Expression) -> Value {
        let of = self.tree[argument].of;
        if self.types.is_scalar(of) {
            return self.value(argument);
        }
        let source = self.place(argument);
        if source.alignment >= self.types.alignment(of) {
            return source.address;
        }
        let aligned = self.temporary(of);
        self.copy(aligned, source);
        aligned.address
    }

    /// The alignment of a pointer's target, where that does not rest on a promise by a cast.
    fn certain_alignment(&self, pointer: Expression) -> u64 {
        self.tree
            .addressed(pointer)
            .filter(|&place| self.tree.root(place).is_some())
            .map_or(1, |place| self.alignment(place))
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Expression], of: Type) -> Value {
        let operands: Operands = arguments.iter().map(|&argument| self.value(argument)).collect();
        let result = self.types.lowered(of);
        match intrinsic {
            Intrinsic::Allocate => {
                let alignment = self.tree.as_constant(arguments[1]).unwrap_or(1);
                self.emit(Operation::Allocate(alignment as u64), &operands[..1], result)
            }
            Intrinsic::Copy => {
                let alignment = self.certain_alignment(arguments[0]).min(self.certain_alignment(arguments[1]));
                self.perform(Operation::Copy(Access::aligned(alignment)), &operands);
                operands[0]
            }
            Intrinsic::Fill => {
                self.perform(Operation::Fill(Access::aligned(self.certain_alignment(arguments[0]))), &operands);
                operands[0]
            }
            Intrinsic::StackPointer => self.emit(Operation::StackPointer, &operands, result),
            Intrinsic::SetStackPointer => self.perform(Operation::SetStackPointer, &operands),
            Intrinsic::SetJump => self.emit(Operation::SetJump, &operands, result),
            Intrinsic::VariadicStart => self.perform(Operation::VariadicStart, &operands),
            Intrinsic::VariadicArgument => {
                let result = if self.types.is_aggregate(of) { self.pointer_type() } else { result };
                self.emit(Operation::VariadicArgument(Box::new(parameter(self.types, of))), &operands, result)
            }
            Intrinsic::CompareAndSwap => {
                let object = self.types.target(self.tree[arguments[0]].of).unwrap_or(of);
                let place = Place::new(operands[0], object, self.types.alignment(object));
                self.critical(true, |builder| builder.compare_and_swap(place, operands[1], operands[2]))
            }
            Intrinsic::Fence => {
                self.fence();
                self.size(0)
            }
            Intrinsic::LongJump | Intrinsic::Unreachable => {
                if intrinsic == Intrinsic::LongJump {
                    self.perform(Operation::LongJump, &operands);
                }
                self.leave(Terminator::Unreachable);
                self.size(0)
            }
        }
    }

    /// Always stores, so that the critical section stays within one block.
    fn compare_and_swap(&mut self, place: Place, expected: Value, desired: Value) -> Value {
        let old = self.load_unordered(place);
        let matches = self.emit(Operation::Compare(Comparison::Equal), &[old, expected], ir::Type::BOOL);
        let new = self.emit(Operation::Select, &[matches, desired, old], self.function.type_of(old));
        self.store_unordered(place, new);
        old
    }
}
