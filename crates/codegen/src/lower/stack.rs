//! Operations that deal with the stack itself: `alloca` and `setjmp`.

use isacc_bits::{Binary, Width};
use isacc_ir::{Access, Operation as Source, Type, Value};

use super::Lowering;
use crate::derive::Linkage;
use crate::graph::{Address, Integer, Operation};
use crate::plan::Region;

/// The cells of a jump buffer.
const VALUE: u64 = 0;
const STACK: u64 = 1;
const FRAME: u64 = 2;
const LANDING: u64 = 3;

impl Lowering<'_> {
    pub(super) fn stack_operation(&mut self, value: Value) -> Option<Integer> {
        let instruction = &self.function.values[value];
        let width = self.builder.target.layout.pointer;
        if instruction.operation == Source::StackPointer {
            let words = self.builder.read_all(&self.builder.target.registers.stack);
            return Some(Integer { words, width });
        }
        let first = self.address(*instruction.operands.first()?);
        match &instruction.operation {
            Source::Allocate(alignment) => return Some(self.allocate(instruction.operands[0], *alignment)),
            Source::VariadicArgument(parameter) => return Some(self.variadic_argument(&first, parameter)),
            Source::SetJump => return Some(self.set_jump(&first)),
            Source::SetStackPointer => self.builder.set_stack_pointer(&first),
            Source::LongJump => self.long_jump(&first, instruction.operands[1]),
            Source::VariadicStart => self.variadic_start(&first),
            _ => {}
        }
        None
    }

    pub(super) fn access(&self, width: Width) -> Access {
        Access::aligned(self.builder.target.layout.alignment_of(Type::Int(width)))
    }

    /// The new space goes between the frame and the outgoing arguments, which move along with the top of the stack.
    fn allocate(&mut self, size: Value, alignment: u64) -> Integer {
        let target = self.builder.target;
        let (width, step) = (target.layout.pointer, target.stack_alignment());
        let slack = alignment.saturating_sub(step);
        let size = Address::at(self.value(size));
        let size = self.rounded(&size.plus(step - 1 + slack), step);
        let old = Integer { words: self.builder.stack_pointer(), width };
        let new =
            self.builder.wide(if target.abi.stack.grows_up { Binary::Add } else { Binary::Subtract }, &old, &size);
        self.builder.set_stack_pointer(&Address::at(new.clone()));
        let lowest = if target.abi.stack.grows_up { old } else { new };
        let start = self.builder.on_stack(lowest.words, self.builder.plan.outgoing, 0);
        if slack == 0 { self.builder.pointer(&start, width) } else { self.rounded(&start.plus(slack), alignment) }
    }

    fn cell(&mut self, buffer: &Address, index: u64) -> (Address, Access) {
        let target = self.builder.target;
        if matches!(target.linkage, Some(Linkage::Hidden(_))) {
            self.builder.fail(format!(
                "`{}` cannot do `setjmp` and `longjmp`: code cannot set its stack of return addresses",
                target.cpu.name
            ));
        }
        let widest = target.layout.int.max(target.layout.pointer).max(target.layout.code_pointer);
        (
            buffer.plus(index * target.layout.size_of(Type::Int(widest))),
            Access { volatile: true, ..self.access(widest) },
        )
    }

    /// The landing clobbers every register, so whatever lives across it is in the frame.
    fn set_jump(&mut self, buffer: &Address) -> Integer {
        let (target, landing) = (self.builder.target, self.fresh_label("landing"));
        let (layout, registers) = (&target.layout, &target.registers);
        let frame = if self.builder.plan.is_dynamic { &registers.frame } else { &registers.stack };
        let saved = [
            (VALUE, self.builder.integer(0, layout.int)),
            (STACK, Integer { words: self.builder.stack_pointer(), width: layout.pointer }),
            (
                FRAME,
                Integer {
                    words: frame.iter().map(|&word| self.builder.register(word)).collect(),
                    width: layout.pointer,
                },
            ),
            (
                LANDING,
                self.builder.pointer(
                    &Address::label(landing.clone(), Region::Code, target.code_alignment),
                    layout.code_pointer,
                ),
            ),
        ];
        for (index, value) in saved {
            let (address, access) = self.cell(buffer, index);
            self.builder.store(&address, &value, access);
        }
        self.append(Operation::Landing(landing), &[]);
        let (address, access) = self.cell(buffer, VALUE);
        self.builder.load(&address, layout.int, access, false)
    }

    fn long_jump(&mut self, buffer: &Address, value: Value) {
        let (layout, registers) = (&self.builder.target.layout, &self.builder.target.registers);
        let ((address, access), value) = (self.cell(buffer, VALUE), self.value(value));
        self.builder.store(&address, &value, access);
        let [frame, stack, landing] =
            [(FRAME, layout.pointer), (STACK, layout.pointer), (LANDING, layout.code_pointer)].map(|(index, width)| {
                let (address, access) = self.cell(buffer, index);
                self.builder.load(&address, width, access, false)
            });
        let landing = self.builder.jump_address(&landing, "do `longjmp`");
        let operands = [&frame.words[..registers.frame.len()], &stack.words, &landing].concat();
        self.append(Operation::Leave([&registers.frame[..], &registers.stack].concat()), &operands);
    }
}
