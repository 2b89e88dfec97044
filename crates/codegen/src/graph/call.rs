//! Calls, with the calling convention applied.

use isacc_asm::Name;
use isacc_bits::{Binary, Endian, Width};
use isacc_cpu::Narrow;
use isacc_ir::{Access, Extension, Parameter, Shape, Signature, Type};

use super::{Address, Builder, Call, Integer, Node, Operation, Words};
use crate::convention::{Convention, Piece, Placement};
use crate::operator::Operator;
use crate::plan::Region;
use crate::registers::Physical;

pub enum Callee {
    Named(Name),
    Computed(Integer),
}

pub enum Argument {
    Scalar(Integer),
    /// An aggregate, or the place for an aggregate result.
    Memory(Address),
}

/// The words that a call still has to hand over.
#[derive(Default)]
struct Outgoing {
    registers: Vec<(Physical, Node)>,
    pieces: Vec<(Piece, Integer)>,
    stack: Vec<(Address, Node)>,
}

impl Builder<'_> {
    /// Puts words that are least significant first in memory order, or the reverse.
    pub fn reordered(&self, mut words: Words) -> Words {
        if self.target.cpu.endian == Endian::Big {
            words.reverse();
        }
        words
    }

    /// Whether the ABI extends a scalar by its sign, if it extends it at all.
    fn extension_of(&self, width: Width, extension: Extension) -> Option<bool> {
        match self.target.abi.narrow {
            Narrow::Garbage => None,
            Narrow::Promoted if width >= self.target.layout.int => None,
            Narrow::Signed if width == self.target.layout.int => Some(true),
            _ => Some(extension == Extension::Sign),
        }
    }

    /// A scalar as the ABI passes it in general registers or on the stack, in memory order.
    pub fn passed(&mut self, value: &Integer, extension: Extension) -> Words {
        let value = self.bits(value);
        let words = match self.extension_of(value.width, extension) {
            Some(is_signed) => self.filled(&value, is_signed).words,
            None => value.words,
        };
        self.reordered(words)
    }

    /// The scalar that arrived as these words.
    pub fn received(&mut self, words: Words, width: Width, extension: Extension) -> Integer {
        let value = Integer { words: self.reordered(words), width };
        let is_certain = self.target.abi.narrow != Narrow::Promoted && !self.is_float(value.top());
        if let Some(is_signed) = self.extension_of(width, extension).filter(|_| is_certain) {
            self.assume_extended(value.top(), self.top_bits(&value), is_signed);
        }
        value
    }

    /// The offset, width and spare low bits of each word of an aggregate. A short last word keeps its place in memory.
    fn image(&self, shape: &Shape) -> Vec<(u64, Width, Width)> {
        let stride = self.target.word_size();
        let word = |offset: u64| {
            let width = stride.min(shape.size - offset) as Width * self.target.layout.unit;
            (offset, width, if self.target.cpu.endian == Endian::Big { self.word - width } else { 0 })
        };
        (0..shape.size).step_by(stride as usize).map(word).collect()
    }

    pub fn load_aggregate(&mut self, address: &Address, shape: &Shape) -> Words {
        let access = Access::aligned(shape.alignment.min(self.target.word_alignment()));
        let image = self.image(shape);
        let load = |(offset, width, spare): (u64, Width, Width)| {
            let word = self.load(&address.plus(offset), width, access, false).words[0];
            self.with(Binary::ShiftLeft, word, spare.into())
        };
        image.into_iter().map(load).collect()
    }

    pub fn store_aggregate(&mut self, address: &Address, shape: &Shape, words: &[Node]) {
        let access = Access::aligned(shape.alignment.min(self.target.word_alignment()));
        for ((offset, width, spare), &word) in self.image(shape).into_iter().zip(words) {
            let word = self.with(Binary::ShiftRightUnsigned, word, spare.into());
            self.store(&address.plus(offset), &Integer::word(word, width), access);
        }
    }

    pub fn word_access(&self) -> Access {
        Access::aligned(self.target.word_alignment())
    }

    pub fn read_all(&mut self, registers: &[Physical]) -> Words {
        registers.iter().map(|&register| self.append(Operation::Read(register), &[])).collect()
    }

    /// Calls a helper of the runtime.
    pub fn runtime_call(&mut self, name: &str, arguments: &[Integer], result: (Type, Extension)) -> Integer {
        let kind =
            |argument: &Integer| if self.is_float(argument.words[0]) { Type::Float } else { Type::Int }(argument.width);
        let parameters = arguments.iter().map(|argument| Parameter::Scalar(kind(argument), Extension::Zero)).collect();
        let signature = Signature {
            parameters,
            results: [result].into_iter().filter(|result| result.0 != Type::Void).collect(),
            named: None,
        };
        let callee = match self.helper(name) {
            name if self.reaches.calls_imports() => Callee::Named(name),
            name => {
                let address = Address::label(name, Region::Anywhere, self.target.code_alignment);
                Callee::Computed(self.pointer(&address, self.target.layout.code_pointer))
            }
        };
        self.call(callee, &signature, arguments.iter().cloned().map(Argument::Scalar).collect(), false)
            .pop()
            .unwrap_or_default()
    }

    /// Whether a call can be a jump: it needs nothing from this frame and has a direct way there.
    pub fn can_jump_to(&self, callee: &Callee, signature: &Signature) -> bool {
        let convention = self.target.convention(signature);
        let is_plain = signature.parameters.iter().all(|parameter| matches!(parameter, Parameter::Scalar(..)));
        let is_direct = matches!(callee, Callee::Named(_)) && self.reaches.direct(Operator::Jump).is_some();
        // The epilogue needs a register of its own, as the prologue of the callee will.
        is_plain
            && is_direct
            && convention.stack_size == 0
            && convention.result_address.is_none()
            && !self.plan.is_dynamic
    }

    pub fn call(
        &mut self,
        callee: Callee,
        signature: &Signature,
        arguments: Vec<Argument>,
        tail: bool,
    ) -> Vec<Integer> {
        let convention = self.target.convention(signature);
        self.graph.frame.outgoing = self.graph.frame.outgoing.max(convention.stack_size);
        let mut outgoing = Outgoing::default();
        let mut results_at = None;
        // Copies to the stack come last, because anything else may call a helper, which would overwrite them.
        let mut copies = Vec::new();
        for ((parameter, placement), argument) in signature.parameters.iter().zip(&convention.parameters).zip(arguments)
        {
            let words = match (parameter, argument) {
                (_, Argument::Scalar(value)) if let Some(&piece) = placement.pieces.first() => {
                    outgoing.pieces.push((piece, value));
                    continue;
                }
                (Parameter::Aggregate(shape), Argument::Memory(address)) if !placement.pieces.is_empty() => {
                    outgoing.pieces.extend(self.load_pieces(&address, shape, &placement.pieces));
                    continue;
                }
                (Parameter::Scalar(_, extension), Argument::Scalar(value)) => self.passed(&value, *extension),
                (Parameter::Aggregate(shape), Argument::Memory(address)) if placement.indirect => {
                    self.passed_copy(&address, shape)
                }
                (Parameter::Aggregate(shape), Argument::Memory(address)) if self.is_bulky(placement) => {
                    copies.push((address, shape, placement));
                    continue;
                }
                (Parameter::Aggregate(shape), Argument::Memory(address)) => self.load_aggregate(&address, shape),
                (_, argument) => {
                    results_at = if let Argument::Memory(address) = argument { Some(address) } else { None };
                    continue;
                }
            };
            self.hand_over(&mut outgoing, placement, words);
        }
        let extra_size = convention.extra_results * self.target.word_size();
        let extra = (extra_size > 0).then(|| {
            self.temporary(extra_size, self.target.word_alignment()).plus(extra_size - self.target.word_size())
        });
        if let Some(placement) = &convention.result_address {
            let size = signature
                .results
                .iter()
                .map(|(value, _)| self.target.words(value.width()) as u64 * self.target.word_size())
                .sum();
            let address = results_at.get_or_insert_with(|| self.temporary(size, self.target.word_alignment()));
            let pointer = self.pointer(extra.as_ref().unwrap_or(address), self.target.layout.pointer);
            let words = self.passed(&pointer, Extension::Zero);
            self.hand_over(&mut outgoing, placement, words);
        }
        outgoing.registers.extend(self.packed(outgoing.pieces));
        let counter = self.target.abi.floats.as_ref().and_then(|floats| self.target.registers.number(floats.count?));
        if let Some(counter) = counter.filter(|_| signature.named.is_some()) {
            outgoing.registers.push((counter, self.number(convention.supply.next_float() as i128)));
        }
        let (name, address) = self.callee(callee, tail);
        for (from, shape, placement) in copies {
            let (to, size) =
                (self.outgoing_address(placement), self.integer(shape.size.into(), self.target.layout.pointer));
            self.copy(&to, &from, &size, Access::aligned(shape.alignment.min(self.target.word_alignment())));
        }
        for (address, word) in outgoing.stack {
            self.store(&address, &Integer::word(word, self.word), self.word_access());
        }
        // Constants come last, since they need no register until then.
        outgoing.registers.sort_by_key(|&(_, word)| self.graph.floats(word));
        outgoing.registers.iter().for_each(|&(register, word)| self.write(register, word));
        let arguments = outgoing.registers.iter().map(|&(register, _)| register).collect();
        let results = convention.result_set();
        self.append(Operation::Call(Box::new(Call { callee: name, arguments, results, tail })), &address);
        if tail {
            return Vec::new();
        }
        self.results(signature, &convention, results_at, extra)
    }

    fn results(
        &mut self,
        signature: &Signature,
        convention: &Convention,
        results_at: Option<Address>,
        extra: Option<Address>,
    ) -> Vec<Integer> {
        match (signature.parameters.first(), results_at) {
            (Some(Parameter::ResultAddress(shape)), Some(address)) => {
                if convention.has_results_in_registers() {
                    self.receive_aggregate(convention, shape, &address, extra.as_ref());
                }
                Vec::new()
            }
            (_, Some(mut address)) => {
                let load = |&(value, _): &(Type, Extension)| {
                    let whole =
                        self.load(&address, value.width().next_multiple_of(self.word), self.word_access(), false);
                    let result = Integer { width: value.width(), ..whole };
                    address = address.plus(result.words.len() as u64 * self.target.word_size());
                    result
                };
                signature.results.iter().map(load).collect()
            }
            _ => {
                let returned: Vec<Words> =
                    convention.results.iter().map(|registers| self.read_all(registers)).collect();
                returned
                    .into_iter()
                    .zip(&signature.results)
                    .map(|(words, &(value, extension))| self.received(words, value.width(), extension))
                    .collect()
            }
        }
    }

    fn passed_copy(&mut self, address: &Address, shape: &Shape) -> Words {
        let width = self.target.layout.pointer;
        let (copy, size) = (self.temporary(shape.size, shape.alignment), self.integer(shape.size.into(), width));
        self.copy(&copy, address, &size, Access::aligned(shape.alignment.min(self.target.stack_alignment())));
        let pointer = self.pointer(&copy, width);
        self.passed(&pointer, Extension::Zero)
    }

    /// Whether an aggregate is better copied as memory. That takes a `memcpy` whose own arguments fit in registers.
    fn is_bulky(&self, placement: &Placement) -> bool {
        let needed = 3 * self.target.words(self.target.layout.pointer);
        placement.registers.is_empty() && placement.stack_words > 2 && self.target.registers.arguments.len() >= needed
    }

    fn outgoing_address(&mut self, placement: &Placement) -> Address {
        let top = self.stack_pointer();
        self.on_stack(top, placement.distance, placement.stack_words * self.target.word_size())
    }

    fn hand_over(&mut self, outgoing: &mut Outgoing, placement: &Placement, words: Words) {
        let (in_registers, on_stack) = words.split_at(placement.registers.len());
        outgoing.registers.extend(placement.registers.iter().copied().zip(in_registers.iter().copied()));
        if !on_stack.is_empty() {
            let (start, stride) = (self.outgoing_address(placement), self.target.word_size());
            outgoing
                .stack
                .extend(on_stack.iter().enumerate().map(|(index, &word)| (start.plus(index as u64 * stride), word)));
        }
    }

    /// The callee's name, and its address if no direct call reaches it.
    fn callee(&mut self, callee: Callee, tail: bool) -> (Option<Name>, Words) {
        let (name, address) = match callee {
            Callee::Named(name) if tail || self.reaches.direct_call().is_some() => return (Some(name), Words::new()),
            Callee::Named(name) => {
                let address = Address::label(name.clone(), Region::Code, self.target.code_alignment);
                (Some(name), self.pointer(&address, self.target.layout.code_pointer))
            }
            Callee::Computed(address) => (None, address),
        };
        (name, self.jump_address(&address, "call through a pointer"))
    }

    /// The words that an indirect jump takes.
    pub fn jump_address(&mut self, address: &Integer, purpose: &str) -> Words {
        if self.planner.indirect(Operator::Jump).is_none() {
            self.fail(format!(
                "`{}` cannot {purpose}: it has no jump to an address in a register",
                self.target.cpu.name
            ));
        }
        self.resize(address, self.target.cpu.code_memory().address, false).words
    }
}
