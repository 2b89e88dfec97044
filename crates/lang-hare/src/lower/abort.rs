//! Aborts, which tell the runtime the file, line and column.
//!
//! Checks are everywhere, and the runtime wants a pointer and three 64-bit numbers. So a check passes
//! one 32-bit code to a stub that its file shares, and the stub unpacks it.

use isacc_bits::Binary;
use isacc_ir::{
    self as ir, BuildBlocks, Extension, Inlining, Operation, Parameter, Signature, SymbolId, Terminator, Value,
};
use isacc_source::Position;

use super::builder::Builder;
use super::call::parameter;
use crate::tree::{Form, Node, Reason, node};
use crate::types::Type;

/// The bits of the code that hold the line, the column and the reason, from the top.
const FIELDS: [u32; 3] = [21, 8, 3];
const CODE: ir::Type = ir::Type::Int(32);
const NUMBER: ir::Type = ir::Type::Int(64);

impl Builder<'_, '_> {
    fn position(&self) -> [u32; 2] {
        let position = self.output.sources.file(self.span.file).map(|file| file.position(self.span.start));
        position.map_or([0, 0], |Position { line, column }| [line, column])
    }

    /// The address of a string that names the current file.
    fn path(&mut self) -> Value {
        let file = self.span.file;
        let symbol = self.output.paths.get(&file).copied().unwrap_or_else(|| {
            let text = self.output.sources.file(file).map_or("".into(), |file| file.path.to_string_lossy().into());
            self.output.shared(self.tree, &node(Form::Text(text), Type::STR, self.span))
        });
        self.output.paths.insert(file, symbol);
        self.address_of(symbol, self.pointer_type())
    }

    fn abort_fixed(&mut self, [line, column, reason]: [Value; 3]) {
        let path = self.path();
        self.call_runtime("rt.abort_fixed", &[path, line, column, reason], ir::Type::Void);
        self.leave(Terminator::Unreachable);
    }

    fn stub(&mut self) -> SymbolId {
        if let Some(&stub) = self.output.abort_stubs.get(&self.span.file) {
            return stub;
        }
        let signature =
            Signature { parameters: vec![Parameter::Scalar(CODE, Extension::Zero)], ..Signature::default() };
        let mut stub = Builder::new(self.output, self.tree, signature, self.span);
        let (code, mut below) = (stub.function.floating(Operation::Parameter(0), CODE), CODE.width());
        let fields = FIELDS.map(|width| {
            below -= width;
            let shifted = stub.apply(Binary::ShiftRightUnsigned, code, below.into());
            let field = stub.apply(Binary::And, shifted, (1 << width) - 1);
            stub.resize(field, NUMBER, false)
        });
        stub.abort_fixed(fields);
        let mut function = stub.finish();
        (function.attributes.inlining, function.attributes.cold) = (Inlining::Never, true);
        let symbol = self.output.hidden_symbol("abort", ir::Definition::Function(Box::new(function)), 1, self.span);
        *self.output.abort_stubs.entry(self.span.file).or_insert(symbol)
    }

    pub fn abort(&mut self, reason: Reason) {
        let [line, column] = self.position();
        let numbers = [line, column, reason as u32];
        let pack = |code: u32, (number, width): (u32, u32)| (number >> width == 0).then_some(code << width | number);
        let Some(code) = numbers.into_iter().zip(FIELDS).try_fold(0, pack) else {
            let numbers = numbers.map(|number| self.function.constant(NUMBER, number.into()));
            return self.abort_fixed(numbers);
        };
        let (stub, code) = (self.stub(), self.function.constant(CODE, code.into()));
        self.call_symbol(stub, vec![self.scalar_argument(code)], ir::Type::Void);
        self.leave(Terminator::Unreachable);
    }

    pub fn abort_with(&mut self, message: &Node) {
        let message = if message.is_plain_data() {
            let image = self.output.shared(self.tree, message);
            Some(self.address_of(image, self.pointer_type()))
        } else {
            self.argument(message, false)
        };
        let [line, column] = self.position().map(|number| self.function.constant(NUMBER, number.into()));
        let place = [self.path(), line, column].map(|value| self.scalar_argument(value));
        let arguments =
            place.into_iter().chain(message.map(|address| (parameter(self.types, Type::STR), address))).collect();
        let symbol = self.output.named(self.tree, "rt.abort", None, true, self.span);
        self.call_symbol(symbol, arguments, ir::Type::Void);
        self.leave(Terminator::Unreachable);
    }

    /// Aborts unless all the conditions hold.
    pub fn check(&mut self, conditions: &[Value], reason: Reason) {
        let open = Vec::from_iter(
            conditions.iter().copied().filter(|&condition| self.function.as_constant(condition) != Some(1)),
        );
        if !open.is_empty() {
            let failure = self.function.add_block();
            open.into_iter().for_each(|condition| self.expect(condition, failure));
            let next = std::mem::replace(&mut self.block, failure);
            self.abort(reason);
            self.block = next;
        }
    }
}
