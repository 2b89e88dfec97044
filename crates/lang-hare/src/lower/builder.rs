//! One function in the making: the primitives that add instructions and blocks.
//!
//! Every variable and every result of a branch is a slot, for the optimizer to promote. There is
//! always a current block; after a jump it is one that nothing reaches, so dead code needs no care.

use isacc_bits::{Binary, Comparison};
use isacc_ir::analysis::Graph;
use isacc_ir::{
    self as ir, Access, Block, BuildBlocks, Function, Likelihood, Operation, Slot, SymbolId, Terminator, Value,
};
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::Output;
use crate::operation::conversion;
use crate::tree::{LabelId, LocalId, Node, Tree};
use crate::types::{Type, Types};

/// A `defer` is copied for each way out of its block, so nested ones multiply.
pub const MOST_INSTRUCTIONS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub alignment: u64,
}

/// What a jump may have to pass on its way out.
pub enum Scope {
    Block {
        label: LabelId,
        result: Option<Place>,
        end: Block,
    },
    /// For each block that has been left from here, the code that runs this and all else on the way.
    Deferred {
        action: Node,
        ways_out: Vec<(LabelId, Block)>,
    },
}

pub struct Builder<'o, 'a> {
    pub output: &'o mut Output<'a>,
    pub tree: &'o Tree,
    pub types: &'o Types,
    pub function: Function,
    pub block: Block,
    /// The place that new instructions are given.
    pub span: Span,
    pub locals: FxHashMap<LocalId, Place>,
    pub scopes: Vec<Scope>,
}

impl BuildBlocks for Builder<'_, '_> {
    fn insertion_point(&mut self) -> (&mut Function, &mut Block, Span) {
        (&mut self.function, &mut self.block, self.span)
    }
}

impl<'o, 'a> Builder<'o, 'a> {
    pub fn new(output: &'o mut Output<'a>, tree: &'o Tree, signature: ir::Signature, span: Span) -> Builder<'o, 'a> {
        let function = Function::new(signature);
        Builder {
            output,
            tree,
            types: &tree.types,
            function,
            block: Function::ENTRY,
            span,
            locals: FxHashMap::default(),
            scopes: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Function {
        let graph = Graph::of(&self.function);
        for (_, data) in self.function.blocks.iter_mut().filter(|(block, _)| !graph.reaches(*block)) {
            *data = ir::BlockData::default();
        }
        self.function
    }

    pub fn is_too_large(&self) -> bool {
        self.function.values.len() + self.function.blocks.len() > MOST_INSTRUCTIONS
    }

    pub fn pointer_type(&self) -> ir::Type {
        self.types.target.pointer_type()
    }

    pub fn size(&mut self, units: u64) -> Value {
        self.function.constant(self.pointer_type(), units.into())
    }

    pub fn address_of(&mut self, symbol: SymbolId, of: ir::Type) -> Value {
        self.function.floating(Operation::Symbol(symbol), of)
    }

    pub fn emit(&mut self, operation: Operation, operands: &[Value], result: ir::Type) -> Value {
        self.function.append(self.block, operation, operands, result, self.span)
    }

    /// Leaves out what is known to change nothing, and works out what is constant.
    pub fn compute(&mut self, operation: Binary, left: Value, right: Value) -> Value {
        let (of, known) = (self.function.type_of(left), self.function.as_constant(right));
        let both = self.function.as_constant(left).zip(known);
        match both.and_then(|(left, right)| operation.apply(left, right, of.width())) {
            Some(bits) => self.function.constant(of, bits),
            None if known.is_some() && known == operation.identity(of.width()) => left,
            None => self.emit(Operation::Binary(operation), &[left, right], of),
        }
    }

    pub fn apply(&mut self, operation: Binary, value: Value, number: u64) -> Value {
        let constant = self.function.constant(self.function.type_of(value), number.into());
        self.compute(operation, value, constant)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        match self.function.as_constant(left).zip(self.function.as_constant(right)) {
            Some((one, other)) => self
                .function
                .constant(ir::Type::BOOL, comparison.apply(one, other, self.function.type_of(left).width()).into()),
            None => self.emit(Operation::Compare(comparison), &[left, right], ir::Type::BOOL),
        }
    }

    pub fn resize(&mut self, value: Value, to: ir::Type, is_signed: bool) -> Value {
        conversion(self.function.type_of(value), to, is_signed, is_signed)
            .map_or(value, |operation| self.emit(operation, &[value], to))
    }

    pub fn temporary(&mut self, of: Type) -> Place {
        let (size, alignment) = (self.types.units(of), self.types.alignment(of));
        if size == 0 {
            return Place { address: self.size(0), alignment };
        }
        let slot = self.function.slots.push(Slot { size, alignment, home_of: None });
        Place { address: self.function.floating(Operation::Slot(slot), self.pointer_type()), alignment }
    }

    pub fn offset(&mut self, place: Place, offset: u64) -> Place {
        let alignment = place.alignment.min(1 << offset.trailing_zeros().min(32));
        Place { address: self.apply(Binary::Add, place.address, offset), alignment }
    }

    fn access(&self, place: Place, of: ir::Type) -> Access {
        Access::aligned(place.alignment.min(self.types.target.alignment_of(of)))
    }

    /// A scalar is accessed in whole units, since other types may share them, unless it has a slot to itself.
    fn stored_as(&self, place: Place, of: ir::Type) -> ir::Type {
        let size = self.types.target.size_of(of);
        match (of, &self.function.values[place.address].operation) {
            (_, &Operation::Slot(slot)) if self.function.slots[slot].size == size => of,
            (ir::Type::Int(_), _) => ir::Type::Int(size as u32 * self.types.target.unit),
            _ => of,
        }
    }

    pub fn load(&mut self, place: Place, of: ir::Type) -> Value {
        let value = self.emit(Operation::Load(self.access(place, of)), &[place.address], self.stored_as(place, of));
        self.resize(value, of, false)
    }

    pub fn store(&mut self, place: Place, value: Value) {
        let of = self.function.type_of(value);
        let value = self.resize(value, self.stored_as(place, of), false);
        self.emit(Operation::Store(self.access(place, of)), &[place.address, value], ir::Type::Void);
    }

    /// The two do not overlap, unless they are the same.
    pub fn copy(&mut self, to: Place, from: Place, size: Value) {
        let access = Access::aligned(to.alignment.min(from.alignment));
        self.emit(Operation::Copy(access), &[to.address, from.address, size], ir::Type::Void);
    }

    pub fn copy_value(&mut self, to: Place, from: Place, of: Type) {
        if self.types.is_scalar(of) {
            let value = self.load(from, self.types.lowered(of));
            self.store(to, value);
        } else {
            let size = self.size(self.types.units(of));
            self.copy(to, from, size);
        }
    }

    pub fn clear(&mut self, place: Place, size: Value) {
        let zero = self.function.constant(ir::Type::Int(self.types.target.unit), 0);
        self.emit(Operation::Fill(Access::aligned(place.alignment)), &[place.address, zero, size], ir::Type::Void);
    }

    /// Goes on in `then`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block, likelihood: Likelihood) {
        let terminator = match self.function.as_constant(condition) {
            Some(truth) => Terminator::Jump(if truth == 0 { otherwise } else { then }),
            None => Terminator::Branch { condition, then, otherwise, likelihood },
        };
        self.end_block(terminator, then);
    }

    /// Goes on if the condition holds, which it nearly always does.
    pub fn expect(&mut self, condition: Value, otherwise: Block) {
        let next = self.function.add_block();
        self.branch(condition, next, otherwise, Likelihood::Likely);
    }

    /// Does `action` only if the condition holds.
    pub fn when(&mut self, condition: Value, action: impl FnOnce(&mut Self)) {
        let (then, after) = (self.function.add_block(), self.function.add_block());
        self.branch(condition, then, after, Likelihood::Unknown);
        action(self);
        self.fall_into(after);
    }
}
