//! One function in the making: its entry and end, and the primitives that add instructions.
//!
//! There is always a current block. After a jump it is a fresh one that nothing reaches, so dead
//! code needs no special case; such blocks are emptied at the end.

use isacc_bits::{Binary, Resize};
use isacc_ir::analysis::Graph;
use isacc_ir::{self as ir, Block, BuildBlocks, Function, Inlining, Operation, Slot, Terminator, Value};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Unit;
use crate::tree::{Body, Entity, EntityId, Flag, GuardId, LabelId, Tree};
use crate::types::{Type, Types};
use crate::warnings::Warning;

/// In one function. Every way out of a block repeats its cleanups, so a short one can have many.
const MOST_OPERATIONS: usize = 1 << 22;

pub struct Builder<'u, 'a> {
    pub unit: &'u mut Unit<'a>,
    pub tree: &'a Tree,
    pub types: &'a Types,
    pub body: &'a Body,
    pub result: Type,
    is_main: bool,
    pub function: Function,
    pub block: Block,
    /// The place that new instructions are given.
    pub span: Span,
    pub guard: Option<GuardId>,
    /// The address of each local variable that has been met.
    pub locals: FxHashMap<EntityId, Value>,
    /// The slots that hold the addresses of arrays of variable size, for a debugger.
    pub holders: FxHashMap<EntityId, Value>,
    /// The old value and the operand of the update whose result is being computed.
    pub update: Option<(Value, Value)>,
    /// The blocks that end in a computed `goto`, and where each goes.
    pub computed_jumps: Vec<(Block, Value)>,
    labels: FxHashMap<LabelId, Block>,
}

impl BuildBlocks for Builder<'_, '_> {
    fn insertion_point(&mut self) -> (&mut Function, &mut Block, Span) {
        (&mut self.function, &mut self.block, self.span)
    }
}

pub fn function<'a>(unit: &mut Unit<'a>, id: EntityId, body: &'a Body) -> Function {
    let (tree, types) = (unit.tree, unit.types);
    let entity = &tree[id];
    let (result, variadic) =
        types.prototype(entity.of).map_or((Type::VOID, false), |prototype| (prototype.result, prototype.variadic));
    let passed = body.parameters.iter().map(|&(_, passed)| passed);
    // Start-up code takes an exit status even from a `void main`.
    let is_main = entity.name.is_some_and(|name| unit.names.text(name) == "main")
        && (result == Type::INT || (result.is_void() && !entity.attributes.has(Flag::Naked)));
    let returned = if is_main { Type::INT } else { result };
    let function =
        Function::new(super::call::signature(types, returned, passed, variadic.then_some(body.parameters.len())));
    let mut builder = Builder {
        unit,
        tree,
        types,
        body,
        result,
        is_main,
        function,
        block: Function::ENTRY,
        span: entity.span,
        guard: None,
        locals: FxHashMap::default(),
        holders: FxHashMap::default(),
        update: None,
        computed_jumps: Vec::new(),
        labels: FxHashMap::default(),
    };
    builder.function.attributes = attributes(entity);
    builder.receive_parameters(variadic);
    builder.scope(&body.statements);
    if builder.unit.options.keeps_variables && !builder.function.attributes.naked {
        builder.keep_variables();
    }
    if builder.is_too_large() {
        let message = format!("this function has more than {MOST_OPERATIONS} operations");
        builder.unit.diagnostics.push(Diagnostic::error(entity.span, message));
    }
    builder.finish(id)
}

fn attributes(entity: &Entity) -> ir::Attributes {
    let has = |flag| entity.attributes.has(flag);
    let inlinings = [
        (Flag::NoInline, Inlining::Never),
        (Flag::Naked, Inlining::Never),
        (Flag::AlwaysInline, Inlining::Always),
        (Flag::Inline, Inlining::Wanted),
    ];
    ir::Attributes {
        inlining: inlinings
            .into_iter()
            .find(|&(flag, _)| has(flag))
            .map_or(Inlining::Allowed, |(_, inlining)| inlining),
        naked: has(Flag::Naked),
        interrupt: has(Flag::Interrupt),
        cold: has(Flag::Cold),
    }
}

impl Builder<'_, '_> {
    pub fn is_too_large(&self) -> bool {
        self.function.values.len() > MOST_OPERATIONS
    }

    fn receive_parameters(&mut self, variadic: bool) {
        let first = u32::from(self.types.is_aggregate(self.result));
        for (index, &(id, passed)) in (first..).zip(&self.body.parameters) {
            let entity = &self.tree[id];
            if self.types.is_aggregate(passed) {
                let address = self.function.floating(Operation::Parameter(index), self.pointer_type());
                self.locate(id, address);
            } else if entity.usage.named || self.unit.options.keeps_variables && !self.function.attributes.naked {
                let value = self.function.floating(Operation::Parameter(index), self.types.lowered(passed));
                let value = self.convert(value, passed, entity.of);
                let place = self.variable(id);
                if let Operation::Slot(slot) = self.function.values[place.address].operation {
                    let keeps_home = variadic && entity.usage.addressed && passed == entity.of.plain();
                    self.function.slots[slot].home_of = keeps_home.then_some(index);
                }
                self.store(place, value);
            }
        }
    }

    fn finish(mut self, id: EntityId) -> Function {
        let (entity, end) = (&self.tree[id], self.block);
        let name = entity.name.map_or("", |name| self.unit.names.text(name));
        self.span = self.body.end;
        self.return_from(None);
        self.join_computed_jumps();
        let graph = Graph::of(&self.function);
        if graph.reaches(end) && !self.is_main && !self.result.is_void() && !entity.attributes.has(Flag::Naked) {
            let message = format!("`{name}` can reach its end without returning a value");
            self.unit.diagnostics.0.extend(self.body.warnings.diagnostic(Warning::ReturnType, self.body.end, &message));
        }
        remove_unreached(&mut self.function, &graph);
        self.function
    }

    /// Leads all computed `goto`s through one jump, and from there to each label through a block of its own. An
    /// interpreter then is an ordinary loop, with edges in proportion to its size and room for copies on each.
    fn join_computed_jumps(&mut self) {
        let (sources, addresses): (Vec<Block>, Vec<Value>) =
            std::mem::take(&mut self.computed_jumps).into_iter().unzip();
        for &label in &self.body.addressed_labels {
            let mut block = self.label(label);
            if !sources.is_empty() {
                let onward = std::mem::replace(&mut block, self.function.add_block());
                self.function.blocks[block].terminator = Terminator::Jump(onward);
            }
            self.function.labels.push((self.unit.labels[&label], block));
        }
        let Some(&first) = sources.first() else { return };
        (self.block, self.span) = (self.function.add_block(), self.function.blocks[first].span);
        sources.iter().for_each(|&source| self.function.blocks[source].terminator = Terminator::Jump(self.block));
        let address = self.emit(Operation::Phi(sources), &addresses, self.types.layout.code_pointer_type());
        let targets = self.function.labels.iter().map(|&(_, block)| block).collect();
        self.leave(Terminator::Indirect { address, targets });
    }

    /// Returns a scalar; without one, zero from `main`, and otherwise whatever happens to be there.
    pub fn return_from(&mut self, value: Option<Value>) {
        let value = value.or_else(|| self.is_main.then(|| self.function.constant(self.types.lowered(Type::INT), 0)));
        let wanted = self.function.signature.results.first().map(|&(result, _)| result);
        let value = wanted.map(|result| value.unwrap_or_else(|| self.function.floating(Operation::Undefined, result)));
        self.leave(Terminator::Return(value.into_iter().collect()));
    }

    pub fn pointer_type(&self) -> ir::Type {
        self.types.layout.pointer_type()
    }

    pub fn size(&mut self, units: u64) -> Value {
        self.function.constant(self.pointer_type(), units.into())
    }

    pub fn emit(&mut self, operation: Operation, operands: &[Value], result: ir::Type) -> Value {
        self.function.append(self.block, operation, operands, result, self.span)
    }

    pub fn perform(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.emit(operation, operands, ir::Type::Void)
    }

    /// An operation with a constant on the right, left out where it changes nothing.
    pub fn apply(&mut self, operation: Binary, value: Value, bits: u128) -> Value {
        let of = self.function.type_of(value);
        if operation.identity(of.width()) == Some(bits) {
            return value;
        }
        let constant = self.function.constant(of, bits);
        self.emit(Operation::Binary(operation), &[value, constant], of)
    }

    pub fn resize(&mut self, value: Value, to: ir::Type, signed: bool) -> Value {
        let resize = match self.function.type_of(value).width().cmp(&to.width()) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Resize::Truncate,
            std::cmp::Ordering::Less if signed => Resize::SignExtend,
            std::cmp::Ordering::Less => Resize::ZeroExtend,
        };
        self.emit(Operation::Resize(resize), &[value], to)
    }

    pub fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        self.types
            .conversion(from, to)
            .map_or(value, |operation| self.emit(operation, &[value], self.types.lowered(to)))
    }

    pub fn slot(&mut self, of: Type, alignment: u64) -> Value {
        let slot = self.function.slots.push(Slot { size: self.types.size(of).unwrap_or(0), alignment, home_of: None });
        self.function.floating(Operation::Slot(slot), self.pointer_type())
    }

    pub fn label(&mut self, label: LabelId) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.function.add_block())
    }
}

fn remove_unreached(function: &mut Function, graph: &Graph) {
    for (block, data) in &mut function.blocks {
        if !graph.reaches(block) {
            *data = ir::BlockData::default();
        }
        // A block here has at most one phi.
        if let Some(&first) = data.instructions.first()
            && let ir::Instruction { operation: Operation::Phi(sources), operands, .. } = &mut function.values[first]
        {
            let mut is_reached = sources.iter().map(|&source| graph.reaches(source));
            operands.retain(|_| is_reached.next() == Some(true));
            sources.retain(|&source| graph.reaches(source));
        }
    }
}
