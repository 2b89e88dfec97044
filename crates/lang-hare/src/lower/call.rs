//! Calls and their signatures. Hare's aggregates are passed as C's would be, and what has no size is not passed.

use isacc_ir::{self as ir, BuildBlocks, Extension, Operands, Operation, Parameter, Signature, Terminator, Value};

use super::builder::{Builder, Place};
use crate::tree::Node;
use crate::types::{Type, Types, Variadic};

fn extension(types: &Types, of: Type) -> Extension {
    if types.is_signed(of) { Extension::Sign } else { Extension::Zero }
}

pub fn parameter(types: &Types, of: Type) -> Parameter {
    if types.is_scalar(of) {
        Parameter::Scalar(types.lowered(of), extension(types, of))
    } else {
        Parameter::Aggregate(types.shape(of))
    }
}

/// For a function with C's `...`, `named` is how many of the arguments come before it.
pub fn signature(types: &Types, result: Type, arguments: &[Type], named: Option<usize>) -> Signature {
    let is_passed = |of: &&Type| types.units(**of) > 0;
    let address =
        (types.units(result) > 0 && !types.is_scalar(result)).then(|| Parameter::ResultAddress(types.shape(result)));
    Signature {
        named: named.map(|count| arguments[..count].iter().filter(is_passed).count() + usize::from(address.is_some())),
        results: Vec::from_iter(types.is_scalar(result).then(|| (types.lowered(result), extension(types, result)))),
        parameters: address
            .into_iter()
            .chain(arguments.iter().filter(is_passed).map(|&of| parameter(types, of)))
            .collect(),
    }
}

impl Builder<'_, '_> {
    /// Gives a scalar result. An aggregate one goes to `to`.
    pub fn call(&mut self, callee: &Node, arguments: &[Node], result: Type, to: Option<Place>) -> Value {
        let types = self.types;
        let prototype = types.pointee(callee.of).and_then(|(function, _)| types.prototype(function));
        let named =
            prototype.filter(|prototype| prototype.variadic == Variadic::C).map(|prototype| prototype.parameters.len());
        let signature = signature(types, result, &Vec::from_iter(arguments.iter().map(|argument| argument.of)), named);
        let aligned = to.filter(|to| to.alignment >= types.alignment(result));
        let landing = matches!(signature.parameters.first(), Some(Parameter::ResultAddress(_)))
            .then(|| aligned.unwrap_or_else(|| self.temporary(result)));
        let mut operands =
            Operands::from_iter([self.value(callee)].into_iter().chain(landing.map(|place| place.address)));
        let last_effect = arguments.iter().rposition(|argument| !argument.is_inert());
        for (index, argument) in arguments.iter().enumerate() {
            operands.extend(self.argument(argument, Some(index) < last_effect));
        }
        let value =
            self.emit(Operation::Call(Box::new(ir::Call { signature, tail: false })), &operands, types.lowered(result));
        if let (Some(to), Some(landing), None) = (to, landing, aligned) {
            self.copy_value(to, landing, result);
        } else if result == Type::NEVER {
            self.leave(Terminator::Unreachable);
        }
        value
    }

    /// An aggregate is passed from where it lies, unless that `may_change` before the call.
    pub fn argument(&mut self, argument: &Node, may_change: bool) -> Option<Value> {
        if self.types.units(argument.of) == 0 {
            self.put(argument, None);
            return None;
        } else if self.types.is_scalar(argument.of) {
            return Some(self.value(argument));
        }
        let source = if may_change { self.held(argument) } else { self.source(argument) };
        if source.alignment >= self.types.alignment(argument.of) {
            return Some(source.address);
        }
        let aligned = self.temporary(argument.of);
        self.copy_value(aligned, source, argument.of);
        Some(aligned.address)
    }

    /// Gives a scalar, or the address of an aggregate.
    pub fn variadic_argument(&mut self, list: &Node, of: Type) -> Value {
        let (list, result) =
            (self.place(list), if self.types.is_scalar(of) { self.types.lowered(of) } else { self.pointer_type() });
        self.emit(Operation::VariadicArgument(Box::new(parameter(self.types, of))), &[list.address], result)
    }

    /// Calls a function of the runtime with unsigned scalars.
    pub fn call_runtime(&mut self, symbol: &str, arguments: &[Value], result: ir::Type) -> Value {
        let arguments = Vec::from_iter(arguments.iter().map(|&value| self.scalar_argument(value)));
        let symbol = self.output.named(self.tree, symbol, None, true, self.span);
        self.call_symbol(symbol, arguments, result)
    }

    pub fn scalar_argument(&self, value: Value) -> (Parameter, Value) {
        (Parameter::Scalar(self.function.type_of(value), Extension::Zero), value)
    }

    pub fn call_symbol(&mut self, symbol: ir::SymbolId, arguments: Vec<(Parameter, Value)>, result: ir::Type) -> Value {
        let mut operands = Operands::from_iter([self.address_of(symbol, self.types.target.code_pointer_type())]);
        operands.extend(arguments.iter().map(|&(_, value)| value));
        let signature = Signature {
            parameters: arguments.into_iter().map(|(parameter, _)| parameter).collect(),
            results: Vec::from_iter((result != ir::Type::Void).then_some((result, Extension::Zero))),
            named: None,
        };
        self.emit(Operation::Call(Box::new(ir::Call { signature, tail: false })), &operands, result)
    }
}
