//! A function's parameters, body and result.

use isacc_ir::{BuildBlocks, Function, Inlining, Operation, Parameter, Terminator};
use isacc_source::{Diagnostic, Span};

use super::builder::{Builder, MOST_INSTRUCTIONS, Place};
use super::{Output, call};
use crate::tree::{Global, LocalId, Node, Tree};
use crate::types::{Type, Variadic};

pub fn lower(output: &mut Output, tree: &Tree, global: &Global, parameters: &[LocalId], body: &Node) -> Function {
    let types = &tree.types;
    let Some(prototype) = types.prototype(global.of) else { unreachable!("only a function has a body") };
    let named = (prototype.variadic == Variadic::C).then_some(parameters.len());
    let signature = call::signature(types, prototype.result, &prototype.parameters, named);
    let mut builder = Builder::new(output, tree, signature, global.span);
    let result = builder.enter(parameters, &prototype.parameters, body.of);
    builder.put(body, Some(result));
    builder.span = Span { start: body.span.end - 1, ..body.span };
    let value = types.is_scalar(body.of).then(|| builder.load(result, types.lowered(body.of)));
    if body.of == Type::NEVER {
        builder.leave(Terminator::Unreachable);
        // What never returns runs once, and walks of the stack expect to find its frame.
        builder.function.attributes.inlining = Inlining::Never;
    } else {
        builder.leave(Terminator::Return(value.into_iter().collect()));
    }
    if builder.is_too_large() {
        let message = format!("this function has more than {MOST_INSTRUCTIONS} operations");
        builder.output.errors.push(Diagnostic::error(global.span, message));
    }
    builder.finish()
}

impl Builder<'_, '_> {
    /// Binds the parameters, and gives the place for the result.
    fn enter(&mut self, locals: &[LocalId], parameters: &[Type], result: Type) -> Place {
        let has_result_address =
            matches!(self.function.signature.parameters.first(), Some(Parameter::ResultAddress(_)));
        let result = if has_result_address { self.parameter(0, result) } else { self.temporary(result) };
        let mut index = u32::from(has_result_address);
        for (&local, &of) in locals.iter().zip(parameters) {
            let is_passed = self.types.units(of) > 0;
            let place = if is_passed { self.parameter(index, of) } else { self.temporary(of) };
            index += u32::from(is_passed);
            self.locals.insert(local, place);
        }
        result
    }

    fn parameter(&mut self, index: u32, of: Type) -> Place {
        if !self.types.is_scalar(of) {
            let address = self.function.floating(Operation::Parameter(index), self.pointer_type());
            return Place { address, alignment: self.types.certain_alignment(of) };
        }
        let place = self.temporary(of);
        let value = self.function.floating(Operation::Parameter(index), self.types.lowered(of));
        self.store(place, value);
        place
    }
}
