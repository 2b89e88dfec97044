//! Turns a function of the IR into a [`Graph`]. A float becomes the integer of its bits, unless the CPU has registers for floats.

mod address;
mod assembly;
mod control;
mod entry;
mod float;
mod stack;
mod uses;
mod variables;
mod variadic;

use cranelift_entity::SecondaryMap;
use isacc_asm::Name;
use isacc_bits::{Binary, Resize};
use isacc_ir::{Block, Function, Operation as Source, SlotId, SymbolId, Type, Value};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use uses::{Uses, uses};

use crate::convention::Convention;
use crate::flow::Flow;
use crate::frame_plan::FramePlan;
use crate::graph::{Address, Builder, Exit, Graph, Integer, Node, Operation};
use crate::operator::Operator;
use crate::plan::Reaches;
use crate::subject::Subject;

struct Lowering<'a> {
    subject: Subject<'a>,
    function: &'a Function,
    builder: Builder<'a>,
    values: SecondaryMap<Value, Option<Integer>>,
    uses: SecondaryMap<Value, Uses>,
    /// The results of calls that have several, and of assembly.
    results: FxHashMap<Value, Vec<Integer>>,
    slots: SecondaryMap<SlotId, Option<Address>>,
    /// Aggregate parameters, by index.
    aggregates: FxHashMap<u32, Address>,
    parameters: Vec<Integer>,
    convention: Convention,
    /// Where results go that are not returned in registers, or where an aggregate one waits.
    results_at: Option<Address>,
    /// The address passed for the results that are left over.
    extra_results_at: Option<Address>,
    /// Where a variadic function has saved its argument registers, if that is not next to the stacked arguments.
    saved_arguments: Option<Address>,
    labels: usize,
}

pub fn lower(reaches: &Reaches, subject: Subject, flow: &Flow, plan: FramePlan) -> Result<Graph, Diagnostic> {
    let function = subject.function;
    let mut lowering = Lowering {
        subject,
        function,
        builder: Builder::new(reaches, flow, subject.name(), plan),
        values: SecondaryMap::new(),
        uses: uses(reaches.planner, function, flow),
        results: FxHashMap::default(),
        slots: SecondaryMap::new(),
        aggregates: FxHashMap::default(),
        parameters: Vec::new(),
        convention: reaches.planner.target.convention(&function.signature),
        results_at: None,
        extra_results_at: None,
        saved_arguments: None,
        labels: 0,
    };
    lowering.builder.span = subject.symbol().span;
    lowering.enter(flow);
    for &block in &flow.graph.order {
        function.phis(block).for_each(|phi| lowering.declare_phi(block, phi));
    }
    for &block in &flow.graph.order {
        lowering.block(block, flow);
    }
    let name = |&(symbol, block): &(SymbolId, Block)| (subject.module.symbols[symbol].name.as_str().into(), block);
    lowering.builder.graph.labels = function.labels.iter().map(name).collect();
    lowering.builder.graph.variables = lowering.variables();
    lowering.builder.finish()
}

impl Lowering<'_> {
    fn fresh_label(&mut self, kind: &str) -> Name {
        self.labels += 1;
        self.subject.label(kind, self.labels)
    }

    fn width(&self, value: Value) -> u32 {
        self.function.type_of(value).width()
    }

    /// The extension that a narrow phi keeps, if its uses want one.
    fn kept_extension(&self, phi: Value) -> Option<bool> {
        let uses = self.uses[phi];
        if self.width(phi) == 1 {
            Some(false)
        } else {
            (uses.signed + uses.unsigned > 0).then_some(uses.signed > uses.unsigned)
        }
    }

    fn declare_phi(&mut self, block: Block, phi: Value) {
        let width = self.width(phi);
        let is_float = self.is_in_float_register(phi);
        let count = if is_float { 1 } else { self.builder.target.words(width) };
        let value = Integer { words: (0..count).map(|_| self.builder.phi(block, is_float)).collect(), width };
        if let Some(is_signed) = self.kept_extension(phi) {
            self.builder.assume_extended(value.top(), self.builder.top_bits(&value), is_signed);
        }
        self.values[phi] = Some(value);
    }

    fn is_in_float_register(&self, value: Value) -> bool {
        matches!(self.function.type_of(value), Type::Float(width) if self.builder.target.has_floats(width))
    }

    /// A value in the kind of register that its type belongs in.
    fn in_own_register(&mut self, value: Value, lowered: Integer) -> Integer {
        if self.is_in_float_register(value) { self.builder.floated(&lowered) } else { self.builder.bits(&lowered) }
    }

    fn value(&mut self, value: Value) -> Integer {
        if let Some(known) = &self.values[value] {
            return known.clone();
        }
        let lowered = self.floating(value);
        self.in_own_register(value, lowered)
    }

    fn floating(&mut self, value: Value) -> Integer {
        let width = self.width(value);
        match self.function.values[value].operation {
            Source::Constant(bits) => self.builder.integer(bits, width),
            Source::Parameter(index) if !self.aggregates.contains_key(&index) => {
                self.parameters[index as usize].clone()
            }
            Source::Parameter(_) | Source::Symbol(_) | Source::Slot(_) => {
                let address = self.address(value);
                self.builder.pointer(&address, width)
            }
            _ => Integer { words: vec![self.builder.undefined(); self.builder.target.words(width)].into(), width },
        }
    }

    fn block(&mut self, block: Block, flow: &Flow) {
        let data = &self.function.blocks[block];
        self.builder.block = block;
        for (position, &value) in data.instructions.iter().enumerate() {
            self.set_span(self.function.values[value].span);
            if position + 1 == data.instructions.len() && self.tail_call(value, &data.terminator) {
                self.builder.graph.blocks[block].exit = Exit::Gone;
                return;
            }
            if let Some(mut result) = self.instruction(value) {
                // Conditions are tested whole, so a one-bit value never has garbage above it.
                if result.width == 1 {
                    result.words[0] = self.builder.extend(result.words[0], 1, false);
                }
                self.values[value] = Some(self.in_own_register(value, result));
            }
        }
        self.set_span(data.span);
        for &successor in &flow.graph.successors[block] {
            self.function.phis(successor).for_each(|phi| self.feed(block, successor, phi));
        }
        let exit = self.exit(&data.terminator);
        let lowered = &mut self.builder.graph.blocks[block];
        (lowered.exit, lowered.span) = (exit, self.builder.span);
    }

    fn set_span(&mut self, span: Span) {
        if span != Span::NONE {
            self.builder.span = span;
        }
    }

    fn feed(&mut self, block: Block, successor: Block, phi: Value) {
        let Some(incoming) = self.function.incoming(phi, block) else { return };
        let mut value = self.value(incoming);
        let is_undefined = self.function.values[incoming].operation == Source::Undefined;
        if let Some(is_signed) = self.kept_extension(phi).filter(|_| !is_undefined) {
            value = self.builder.filled(&value, is_signed);
        }
        for (to, from) in self.value(phi).words.into_iter().zip(value.words) {
            self.builder.graph.nodes[to].operands.push(from);
            self.builder.graph.blocks[block].moves.push((successor, to, from));
        }
    }

    fn instruction(&mut self, value: Value) -> Option<Integer> {
        let instruction = &self.function.values[value];
        let (operands, width) = (&instruction.operands[..], instruction.result.width());
        let operand = |lowering: &mut Self, index: usize| lowering.value(operands[index]);
        Some(match &instruction.operation {
            Source::Phi(_) => return None,
            Source::Compare(_) if !self.uses[value].as_value => return None,
            Source::FloatCompare(_) if self.is_tested_directly(value) => return None,
            Source::Binary(Binary::Add) if self.offset_from(value).is_some_and(|(base, _)| self.is_address(base)) => {
                let address = self.address(value);
                self.builder.pointer(&address, width)
            }
            Source::Unary(operation) => {
                let value = operand(self, 0);
                self.builder.wide_unary(*operation, &value)
            }
            Source::Binary(operation) => {
                let (left, right) = (operand(self, 0), operand(self, 1));
                self.builder.wide(*operation, &left, &right)
            }
            Source::Compare(comparison) => {
                let (left, right) = (operand(self, 0), operand(self, 1));
                Integer::word(self.builder.compared(*comparison, &left, &right), 1)
            }
            Source::Resize(resize) => {
                let value = operand(self, 0);
                self.builder.resize(&value, width, *resize == Resize::SignExtend)
            }
            Source::Select => {
                let (then, otherwise, condition) = (operand(self, 1), operand(self, 2), self.condition(operands[0]));
                let pairs = then.words.into_iter().zip(otherwise.words);
                Integer {
                    words: pairs
                        .map(|(then, otherwise)| self.builder.choose(Operator::Select, condition, then, otherwise))
                        .collect(),
                    width,
                }
            }
            Source::FloatUnary(_) | Source::FloatBinary(_) | Source::FloatCompare(_) | Source::FloatConvert(_) => {
                self.float(value)
            }
            Source::Load(access) => {
                let address = self.address(operands[0]);
                let Uses { signed, unsigned, .. } = self.uses[value];
                if self.is_in_float_register(value) {
                    self.builder.load_float(&address, width, *access)
                } else {
                    self.builder.load(
                        &address,
                        width,
                        *access,
                        signed + u32::from(self.builder.is_signed_half(width)) > unsigned,
                    )
                }
            }
            Source::Call(call) => {
                let mut results = self.call(operands, &call.signature, false);
                if instruction.result == Type::Void {
                    self.results.insert(value, results);
                    return None;
                }
                results.pop()?
            }
            Source::Result(index) => self.results.get(&operands[0])?.get(*index as usize)?.clone(),
            Source::Store(_) | Source::Copy(_) | Source::Fill(_) => return self.write_memory(value),
            Source::Assembly(_)
            | Source::EnterCritical
            | Source::LeaveCritical
            | Source::ReadRegister(_)
            | Source::WriteRegister(_) => {
                return self.machine_level(value);
            }
            _ => return self.stack_operation(value),
        })
    }

    fn write_memory(&mut self, value: Value) -> Option<Integer> {
        let instruction = &self.function.values[value];
        let (to, source) = (self.address(instruction.operands[0]), instruction.operands[1]);
        let size = instruction.operands.get(2).map(|&size| self.value(size));
        match (&instruction.operation, size) {
            (Source::Copy(access), Some(size)) => {
                let from = self.address(source);
                self.builder.copy(&to, &from, &size, *access);
            }
            (Source::Fill(access), Some(size)) => {
                let unit = self.value(source);
                self.builder.fill(&to, &unit, &size, *access);
            }
            (Source::Store(access), _) => {
                let stored = self.value(source);
                self.builder.store(&to, &stored, *access);
            }
            _ => {}
        }
        None
    }

    fn append(&mut self, operation: Operation, operands: &[Node]) -> Node {
        self.builder.append(operation, operands)
    }
}
