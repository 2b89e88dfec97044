//! Appends instructions to one function of the IR.

use std::cmp::Ordering;

use isacc_bits::{Binary, Comparison, Resize};
use isacc_ir::{
    Access, Block, Call, Extension, Function, Likelihood, Operation, Parameter, Signature, Slot, SymbolId, Terminator,
    Type, Value,
};
use isacc_source::Span;

use super::Unit;

pub struct Writer<'u, 'a> {
    pub unit: &'u mut Unit<'a>,
    pub function: Function,
    pub block: Block,
    pub span: Span,
    pub word: Type,
}

/// A signature of words alone.
pub fn words(word: Type, parameters: usize, results: usize) -> Signature {
    Signature {
        parameters: vec![Parameter::Scalar(word, Extension::Sign); parameters],
        results: vec![(word, Extension::Sign); results],
        named: None,
    }
}

impl<'u, 'a> Writer<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>, signature: Signature, span: Span) -> Writer<'u, 'a> {
        Writer { word: unit.word, unit, function: Function::new(signature), block: Function::ENTRY, span }
    }

    pub fn emit(&mut self, operation: Operation, operands: &[Value], result: Type) -> Value {
        self.function.append(self.block, operation, operands, result, self.span)
    }

    pub fn number(&mut self, number: impl TryInto<i128>) -> Value {
        self.function.integer(self.word, number.try_into().unwrap_or_default())
    }

    pub fn parameter(&mut self, index: usize, type_of: Type) -> Value {
        self.function.floating(Operation::Parameter(index as u32), type_of)
    }

    pub fn resize(&mut self, value: Value, to: Type, extension: Resize) -> Value {
        match self.function.type_of(value).width().cmp(&to.width()) {
            Ordering::Equal => value,
            Ordering::Less => self.emit(Operation::Resize(extension), &[value], to),
            Ordering::Greater => self.emit(Operation::Resize(Resize::Truncate), &[value], to),
        }
    }

    pub fn widen(&mut self, value: Value) -> Value {
        self.resize(value, self.word, Resize::ZeroExtend)
    }

    pub fn pointer(&mut self, word: Value) -> Value {
        self.resize(word, self.unit.layout().pointer_type(), Resize::ZeroExtend)
    }

    /// An address, as wide as its kind of pointer.
    pub fn symbol(&mut self, symbol: SymbolId) -> Value {
        let (layout, is_code) = (self.unit.layout(), self.unit.module.symbols[symbol].is_code);
        let type_of = if is_code { layout.code_pointer_type() } else { layout.pointer_type() };
        self.function.floating(Operation::Symbol(symbol), type_of)
    }

    pub fn address_of(&mut self, symbol: SymbolId) -> Value {
        let address = self.symbol(symbol);
        self.widen(address)
    }

    /// The address of some words in the frame.
    pub fn slot(&mut self, words: usize) -> Value {
        let (size, alignment) = (words as u64 * self.unit.word_size(), self.unit.layout().alignment_of(self.word));
        let slot = self.function.slots.push(Slot { size, alignment, home_of: None });
        let address = self.function.floating(Operation::Slot(slot), self.unit.layout().pointer_type());
        self.widen(address)
    }

    /// The address that is some words on from another.
    pub fn step(&mut self, base: Value, words: impl TryInto<i128>) -> Value {
        match words.try_into().unwrap_or_default() * i128::from(self.unit.word_size()) {
            0 => base,
            distance => {
                let distance = self.number(distance);
                self.emit(Operation::Binary(Binary::Add), &[base, distance], self.word)
            }
        }
    }

    fn word_at(&mut self, base: Value, index: usize) -> (Value, Access) {
        let address = self.step(base, index);
        (self.pointer(address), Access::aligned(self.unit.layout().alignment_of(self.word)))
    }

    pub fn load(&mut self, base: Value, index: usize) -> Value {
        let (address, access) = self.word_at(base, index);
        self.emit(Operation::Load(access), &[address], self.word)
    }

    pub fn store(&mut self, base: Value, index: usize, value: Value) {
        let (address, access) = self.word_at(base, index);
        self.emit(Operation::Store(access), &[address, value], Type::Void);
    }

    pub fn load_all(&mut self, base: Value, count: usize) -> Vec<Value> {
        (0..count).map(|index| self.load(base, index)).collect()
    }

    pub fn store_all(&mut self, base: Value, values: &[Value]) {
        values.iter().enumerate().for_each(|(index, &value)| self.store(base, index, value));
    }

    pub fn call(&mut self, callee: Value, signature: Signature, arguments: &[Value]) -> Vec<Value> {
        let results = Vec::from_iter(signature.results.iter().map(|&(result, _)| result));
        let (operation, operands) =
            (Operation::Call(Call { signature, tail: false }.into()), [&[callee], arguments].concat());
        if let [result] = results[..] {
            return vec![self.emit(operation, &operands, result)];
        }
        let call = self.emit(operation, &operands, Type::Void);
        (0..).zip(results).map(|(index, result)| self.emit(Operation::Result(index), &[call], result)).collect()
    }

    /// Calls a function of `runtime/closures/`, all of which take and give words.
    pub fn runtime(&mut self, name: &str, arguments: &[Value], results: usize) -> Vec<Value> {
        let symbol = self.unit.external(name, true, Span::NONE);
        let callee = self.symbol(symbol);
        self.call(callee, words(self.word, arguments.len(), results), arguments)
    }

    pub fn text(&mut self, text: &str) -> Value {
        let symbol = self.unit.text(text);
        self.address_of(symbol)
    }

    /// The line and column of what is being written, for a message at run time.
    pub fn place(&mut self) -> Value {
        let position = self.unit.file.position(self.span.start);
        self.text(&format!("{}:{}", position.line, position.column))
    }

    pub fn end(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        (block.terminator, block.span) = (terminator, self.span);
    }

    /// Gives the blocks in which a word is not zero and in which it is, and goes on in the first.
    pub fn branch(&mut self, word: Value, likelihood: Likelihood) -> [Block; 2] {
        let (zero, then, otherwise) = (self.number(0), self.function.add_block(), self.function.add_block());
        let condition = self.emit(Operation::Compare(Comparison::NotEqual), &[word, zero], Type::BOOL);
        self.end(Terminator::Branch { condition, then, otherwise, likelihood });
        self.block = then;
        [then, otherwise]
    }

    /// Early passes of the optimizer see through a branch, where they would not through a switch.
    pub fn switch(&mut self, value: Value, cases: Vec<(u128, Block)>, otherwise: Block) {
        let [(number, equal)] = cases[..] else { return self.end(Terminator::Switch { value, cases, otherwise }) };
        let number = self.function.constant(self.word, number);
        let condition = self.emit(Operation::Compare(Comparison::NotEqual), &[value, number], Type::BOOL);
        self.end(Terminator::Branch { condition, then: otherwise, otherwise: equal, likelihood: Likelihood::Unknown });
    }

    /// A block that starts with some phis, which `jump` fills.
    pub fn join(&mut self, phis: usize) -> Block {
        let block = self.function.add_block();
        (0..phis).for_each(|_| _ = self.function.append(block, Operation::Phi(Vec::new()), &[], self.word, self.span));
        block
    }

    /// Goes on in a block, and gives its phis.
    pub fn enter(&mut self, block: Block) -> Vec<Value> {
        self.block = block;
        self.function.phis(block).collect()
    }

    pub fn jump(&mut self, target: Block, values: &[Value]) {
        for (phi, &value) in Vec::from_iter(self.function.phis(target)).into_iter().zip(values) {
            let instruction = &mut self.function.values[phi];
            if let Operation::Phi(blocks) = &mut instruction.operation {
                blocks.push(self.block);
                instruction.operands.push(value);
            }
        }
        self.end(Terminator::Jump(target));
    }
}
