//! Conditions, calls, and the ways out of a block.

use isacc_bits::{Binary, Comparison};
use isacc_ir::{Access, Block, Operation as Source, Parameter, Signature, Symbol, Terminator, Value};

use super::{Lowering, float};
use crate::float::Relations;
use crate::graph::{Address, Argument, Callee, Exit, Integer, Node};
use crate::plan::Region;

impl Lowering<'_> {
    /// A one-bit value as something to branch on. A comparison that was not needed as a value is made here.
    pub(super) fn condition(&mut self, value: Value) -> Node {
        let instruction = &self.function.values[value];
        match instruction.operation {
            Source::Compare(comparison) if !self.uses[value].as_value => {
                let (left, right) = (self.value(instruction.operands[0]), self.value(instruction.operands[1]));
                self.builder.tested(comparison, &left, &right)
            }
            Source::FloatCompare(comparison) if self.is_tested_directly(value) => {
                let sides = [0, 1].map(|side| self.value(instruction.operands[side]).words[0]);
                let condition =
                    self.builder.float_tested(Relations::of(comparison), self.width(instruction.operands[0]), sides);
                condition.unwrap_or_else(|| self.builder.undefined())
            }
            Source::FloatCompare(comparison) if !self.uses[value].as_value => {
                let order = self.value(value);
                let zero = self.builder.integer(0, order.width);
                self.builder.tested(float::verdict(comparison), &order, &zero)
            }
            _ => {
                let (word, zero) = (self.value(value).words[0], self.builder.number(0));
                self.builder.test(Comparison::NotEqual, word, zero)
            }
        }
    }

    pub(super) fn call(&mut self, operands: &[Value], signature: &Signature, tail: bool) -> Vec<Integer> {
        let argument = |(parameter, &operand): (&Parameter, &Value)| match parameter {
            Parameter::Scalar(..) => Argument::Scalar(self.value(operand)),
            _ => Argument::Memory(self.address(operand)),
        };
        let arguments = signature.parameters.iter().zip(&operands[1..]).map(argument).collect();
        let callee = self.callee(operands[0]);
        self.builder.call(callee, signature, arguments, tail)
    }

    /// Lowers the last instruction of a block as a jump, if it is a call that may be one.
    pub(super) fn tail_call(&mut self, value: Value, terminator: &Terminator) -> bool {
        let (instruction, own) = (&self.function.values[value], &self.function.signature);
        let (Source::Call(call), Terminator::Return(results)) = (&instruction.operation, terminator) else {
            return false;
        };
        let passes_results = results.is_empty() || results[..] == [value] && own.results == call.signature.results;
        let callee = self.callee(instruction.operands[0]);
        let is_plain =
            self.results_at.is_none() && !self.function.attributes.interrupt && !self.builder.plan.forbids_tail_calls;
        let jumps = call.tail && passes_results && is_plain && self.builder.can_jump_to(&callee, &call.signature);
        if jumps {
            self.call(&instruction.operands, &call.signature, true);
        }
        jumps
    }

    pub(super) fn exit(&mut self, terminator: &Terminator) -> Exit {
        match *terminator {
            Terminator::Jump(target) => Exit::Jump(target),
            Terminator::Branch { then, otherwise, .. } if then == otherwise => Exit::Jump(then),
            Terminator::Branch { condition, then, otherwise, likelihood } => {
                Exit::Branch { condition: self.condition(condition), then, otherwise, likelihood }
            }
            Terminator::Table { index, ref targets } => self.table(index, targets),
            Terminator::Indirect { address, ref targets } => {
                let address = self.value(address);
                Exit::Indirect {
                    address: self.builder.jump_address(&address, "do a computed `goto`"),
                    targets: targets.clone(),
                    table: None,
                }
            }
            Terminator::Return(ref values) => self.leave(values),
            Terminator::Switch { .. } => {
                self.builder.fail("a switch reached the back end; the module must go through the optimizer first");
                Exit::Unreachable
            }
            Terminator::Unreachable => Exit::Unreachable,
        }
    }

    fn callee(&mut self, value: Value) -> Callee {
        let is_named = |symbol: &Symbol| {
            let is_own = symbol.function().is_some() && symbol.linkage != isacc_ir::Linkage::InlineOnly;
            symbol.is_code && (is_own || self.builder.reaches.calls_imports())
        };
        match self.function.values[value].operation {
            Source::Symbol(symbol) if is_named(&self.subject.module.symbols[symbol]) => {
                Callee::Named(self.subject.module.symbols[symbol].name.as_str().into())
            }
            _ => Callee::Computed(self.value(value)),
        }
    }

    fn table(&mut self, index: Value, targets: &[Block]) -> Exit {
        let (layout, name, index) = (&self.builder.target.layout, self.fresh_label("table"), self.value(index));
        let (size, alignment) =
            (layout.size_of(layout.code_pointer_type()), layout.alignment_of(layout.code_pointer_type()));
        let mut entry = self.builder.pointer(&Address::label(name.clone(), Region::Data, alignment), layout.pointer);
        for bit in (0..=size.ilog2()).filter(|bit| size >> bit & 1 == 1) {
            let scaled = self.builder.shift_by(Binary::ShiftLeft, &index, bit);
            entry = self.builder.wide(Binary::Add, &scaled, &entry);
        }
        let address = self.builder.load(&Address::at(entry), layout.code_pointer, Access::aligned(alignment), false);
        Exit::Indirect {
            address: self.builder.jump_address(&address, "use a jump table"),
            targets: targets.to_vec(),
            table: Some(name),
        }
    }
}
