//! Turns a function of the IR into a [`Graph`]. A float becomes the integer of its bits, unless the CPU has registers for floats.

mod assembly;
mod entry;
mod float;
mod stack;
mod variables;
mod variadic;

use cranelift_entity::SecondaryMap;
use isacc_asm::Name;
use isacc_bits::{Binary, Comparison, Resize, signed};
use isacc_ir::{
    Block, Definition, Function, Module, Operation as Source, Parameter, SlotId, SymbolId, Terminator, Type, Value,
};
use isacc_source::Diagnostic;
use rustc_hash::FxHashMap;

use crate::float::Relations;
use crate::frame::FramePlan;
use crate::graph::{Address, Argument, Base, Builder, Callee, Exit, Flow, Graph, Integer, Node, Operation};
use crate::operator::{HALF, Operator};
use crate::plan::{Planner, Reaches, Region};

/// A function, and where it stands.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub module: &'a Module,
    pub id: SymbolId,
    pub function: &'a Function,
}

impl<'a> Subject<'a> {
    pub fn name(&self) -> &'a str {
        &self.module.symbols[self.id].name
    }

    /// A local label that no other function has.
    pub fn label(&self, kind: &str, number: usize) -> Name {
        format!(".L{kind}{}_{number}", self.id.as_u32()).into()
    }
}

/// How a value is used, which decides the form in which it is best kept.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// Other than as the condition of a branch or a select.
    as_value: bool,
    signed: u32,
    unsigned: u32,
    /// A phi takes it, so it is in a register of its own anyway.
    by_phi: bool,
}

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
    convention: crate::convention::Convention,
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
    lowering.builder.span = subject.module.symbols[subject.id].span;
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

/// Whether an instruction wants its operands extended, and if by their sign.
fn wanted_extension(planner: Planner, function: &Function, instruction: &isacc_ir::Instruction) -> Option<bool> {
    let is_half = instruction.operands.first().is_some_and(|&first| function.type_of(first).width() == HALF);
    match instruction.operation {
        Source::Binary(operation) if is_half && planner.has(Operator::Half(operation)) => None,
        Source::Compare(comparison) if is_half && planner.has(Operator::HalfTest(comparison)) => None,
        // Sign extension keeps every order.
        Source::Compare(_) if is_half && planner.target.half == Some(Resize::SignExtend) => Some(true),
        Source::Compare(comparison) => Some(comparison.is_signed()),
        Source::Resize(Resize::SignExtend)
        | Source::Binary(Binary::ShiftRightSigned | Binary::DivideSigned | Binary::RemainderSigned) => Some(true),
        Source::Resize(Resize::ZeroExtend)
        | Source::Binary(Binary::ShiftRightUnsigned | Binary::DivideUnsigned | Binary::RemainderUnsigned) => {
            Some(false)
        }
        _ => None,
    }
}

fn uses(planner: Planner, function: &Function, flow: &Flow) -> SecondaryMap<Value, Uses> {
    let mut uses: SecondaryMap<Value, Uses> = SecondaryMap::new();
    for block in flow.graph.order.iter().map(|&block| &function.blocks[block]) {
        for instruction in block.instructions.iter().map(|&value| &function.values[value]) {
            let is_signed = wanted_extension(planner, function, instruction);
            for (index, &operand) in instruction.operands.iter().enumerate() {
                let is_equality =
                    matches!(instruction.operation, Source::Compare(comparison) if comparison.is_equality());
                uses[operand].by_phi |= matches!(instruction.operation, Source::Phi(_));
                uses[operand].as_value |= (&instruction.operation, index) != (&Source::Select, 0);
                uses[operand].signed += 2 * u32::from(is_signed == Some(true));
                uses[operand].unsigned += u32::from(is_signed == Some(false)) * if is_equality { 1 } else { 2 };
            }
        }
        if !matches!(block.terminator, Terminator::Branch { .. }) {
            block.terminator.operands().iter().for_each(|&operand| uses[operand].as_value = true);
        }
    }
    uses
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

    /// The value and the constant that were added to make this one.
    fn offset_from(&self, value: Value) -> Option<(Value, i64)> {
        let instruction = &self.function.values[value];
        let &[base, offset] = &instruction.operands[..] else { return None };
        let offset = signed(self.function.as_constant(offset)?, self.width(value)) as i64;
        (instruction.operation == Source::Binary(Binary::Add)).then_some((base, offset))
    }

    fn address(&mut self, mut value: Value) -> Address {
        let mut offset = 0i64;
        // Looking past a loop's step would keep the old pointer alive beside the new one. Selection does it where that is harmless.
        while let Some((base, more)) =
            self.offset_from(value).filter(|&(base, _)| !self.uses[value].by_phi || self.is_address(base))
        {
            (value, offset) = (base, offset.wrapping_add(more));
        }
        let known = match self.function.values[value].operation {
            Source::Symbol(symbol) => Some(self.symbol(symbol)),
            Source::Slot(slot) => self.slots[slot].clone(),
            Source::Parameter(index) => self.aggregates.get(&index).cloned(),
            _ => None,
        };
        known.unwrap_or_else(|| Address::at(self.value(value))).plus(offset as u64)
    }

    fn symbol(&self, id: SymbolId) -> Address {
        /// How far past an undefined symbol a reference may point.
        const UNKNOWN_SIZE: u64 = 1 << 11;
        let symbol = &self.subject.module.symbols[id];
        let is_certain = symbol.linkage != isacc_ir::Linkage::Weak;
        let (region, alignment, size) = match &symbol.definition {
            _ if symbol.thread_local && !self.builder.target.abi.addresses.thread.is_empty() => (Region::Thread, 1, 0),
            Definition::Declared if self.builder.reaches.is_position_independent() => (Region::Anywhere, 1, 0),
            _ if symbol.linkage == isacc_ir::Linkage::InlineOnly && self.builder.reaches.is_position_independent() => {
                (Region::Anywhere, 1, 0)
            }
            _ if symbol.is_code => (Region::Code, self.builder.target.code_alignment, 0),
            // A section of the user's own may be anywhere on the board.
            Definition::Data(data) if is_certain && symbol.section.is_none() => {
                (Region::Data, symbol.alignment, data.size)
            }
            _ => (Region::Anywhere, 1, UNKNOWN_SIZE),
        };
        Address { base: Base::Symbol { name: symbol.name.as_str().into(), region, alignment, size }, offset: 0 }
    }

    /// A one-bit value as something to branch on. A comparison that was not needed as a value is made here.
    fn condition(&mut self, value: Value) -> Node {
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

    fn set_span(&mut self, span: isacc_source::Span) {
        if span != isacc_source::Span::NONE {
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

    fn is_address(&self, value: Value) -> bool {
        matches!(self.function.values[value].operation, Source::Symbol(_) | Source::Slot(_))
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

    fn callee(&mut self, value: Value) -> Callee {
        let is_named = |symbol: &isacc_ir::Symbol| {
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

    fn call(&mut self, operands: &[Value], signature: &isacc_ir::Signature, tail: bool) -> Vec<Integer> {
        let argument = |(parameter, &operand): (&Parameter, &Value)| match parameter {
            Parameter::Scalar(..) => Argument::Scalar(self.value(operand)),
            _ => Argument::Memory(self.address(operand)),
        };
        let arguments = signature.parameters.iter().zip(&operands[1..]).map(argument).collect();
        let callee = self.callee(operands[0]);
        self.builder.call(callee, signature, arguments, tail)
    }

    /// Lowers the last instruction of a block as a jump, if it is a call that may be one.
    fn tail_call(&mut self, value: Value, terminator: &Terminator) -> bool {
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

    fn exit(&mut self, terminator: &Terminator) -> Exit {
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

    fn table(&mut self, index: Value, targets: &[Block]) -> Exit {
        let (layout, name, index) = (&self.builder.target.layout, self.fresh_label("table"), self.value(index));
        let (size, alignment) =
            (layout.size_of(layout.code_pointer_type()), layout.alignment_of(layout.code_pointer_type()));
        let mut entry = self.builder.pointer(&Address::label(name.clone(), Region::Data, alignment), layout.pointer);
        for bit in (0..=size.ilog2()).filter(|bit| size >> bit & 1 == 1) {
            let scaled = self.builder.shift_by(Binary::ShiftLeft, &index, bit);
            entry = self.builder.wide(Binary::Add, &scaled, &entry);
        }
        let address =
            self.builder.load(&Address::at(entry), layout.code_pointer, isacc_ir::Access::aligned(alignment), false);
        Exit::Indirect {
            address: self.builder.jump_address(&address, "use a jump table"),
            targets: targets.to_vec(),
            table: Some(name),
        }
    }

    fn append(&mut self, operation: Operation, operands: &[Node]) -> Node {
        self.builder.append(operation, operands)
    }
}
