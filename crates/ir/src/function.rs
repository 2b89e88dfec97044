//! Functions: blocks of instructions, each ended by a terminator.

use cranelift_entity::PrimaryMap;
use isacc_bits::{mask, wrap};
use isacc_source::Span;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::debug::Inlined;
use crate::{Block, Instruction, Operands, Operation, Signature, SlotId, SymbolId, Type, Value};

/// Memory in the function's frame. A slot that nothing mentions takes no space.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub size: u64,
    pub alignment: u64,
    /// The named parameter of a variadic function that lives here. The slot is then the place
    /// in which that argument arrived, because firmware walks on from its address.
    pub home_of: Option<u32>,
}

/// What the programmer said about a branch being taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Likelihood {
    #[default]
    Unknown,
    Likely,
    Unlikely,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Terminator {
    Jump(Block),
    Branch {
        condition: Value,
        then: Block,
        otherwise: Block,
        likelihood: Likelihood,
    },
    /// Cases are distinct. The optimizer turns every switch into branches and tables.
    Switch {
        value: Value,
        cases: Vec<(u128, Block)>,
        otherwise: Block,
    },
    /// The index has pointer width and is in range.
    Table {
        index: Value,
        targets: Vec<Block>,
    },
    /// Jumps to the address of one of [`Function::labels`].
    Indirect {
        address: Value,
        targets: Vec<Block>,
    },
    Return(Operands),
    #[default]
    Unreachable,
}

/// Both the shared and the mutable view of a terminator's targets.
macro_rules! targets {
    ($terminator:expr) => {
        match $terminator {
            Terminator::Jump(target) => smallvec![target],
            Terminator::Branch { then, otherwise, .. } => smallvec![then, otherwise],
            Terminator::Switch { cases, otherwise, .. } => {
                IntoIterator::into_iter(cases).map(|(_, target)| target).chain([otherwise]).collect()
            }
            Terminator::Table { targets, .. } | Terminator::Indirect { targets, .. } => SmallVec::from_iter(targets),
            Terminator::Return(_) | Terminator::Unreachable => SmallVec::new(),
        }
    };
}

impl Terminator {
    /// The blocks that may run next. One may appear several times.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        let targets: SmallVec<[&Block; 2]> = targets!(self);
        targets.into_iter().copied()
    }

    pub fn successors_mut(&mut self) -> SmallVec<[&mut Block; 2]> {
        targets!(self)
    }

    pub fn operands(&self) -> &[Value] {
        use Terminator::*;
        match self {
            Branch { condition: value, .. }
            | Switch { value, .. }
            | Table { index: value, .. }
            | Indirect { address: value, .. } => std::slice::from_ref(value),
            Return(values) => values,
            Jump(_) | Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        use Terminator::*;
        match self {
            Branch { condition: value, .. }
            | Switch { value, .. }
            | Table { index: value, .. }
            | Indirect { address: value, .. } => std::slice::from_mut(value),
            Return(values) => values,
            Jump(_) | Unreachable => &mut [],
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    pub instructions: Vec<Value>,
    pub terminator: Terminator,
    /// The place of the terminator.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    Never,
    #[default]
    Allowed,
    /// Declared `inline`.
    Wanted,
    Always,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes {
    pub inlining: Inlining,
    /// Has no prologue, and nothing is added at its end.
    pub naked: bool,
    /// Saves every register it touches, and returns as the description's interrupts do.
    pub interrupt: bool,
    pub cold: bool,
}

/// A function body. The first block is the entry and has no predecessor. Blocks that cannot
/// be reached, and instructions that are in no block, may linger and mean nothing.
#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    pub attributes: Attributes,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Instruction>,
    pub slots: PrimaryMap<SlotId, Slot>,
    /// Blocks whose address is taken, each with its symbol. Such a function is never inlined.
    pub labels: Vec<(SymbolId, Block)>,
    /// The slots that stay in memory for a debugger, each with the index of its [`Local`](crate::debug::Local).
    pub kept: Vec<(SlotId, u32)>,
    pub inlined: Vec<Inlined>,
    floating: FxHashMap<(Operation, Type), Value>,
}

impl Function {
    pub const ENTRY: Block = Block::FIRST;

    /// A function with an empty entry block.
    pub fn new(signature: Signature) -> Function {
        Function {
            signature,
            attributes: Attributes::default(),
            blocks: PrimaryMap::from_iter([BlockData::default()]),
            values: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            labels: Vec::new(),
            kept: Vec::new(),
            inlined: Vec::new(),
            floating: FxHashMap::default(),
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// The one value of this function for a floating operation.
    pub fn floating(&mut self, operation: Operation, result: Type) -> Value {
        debug_assert!(operation.floats());
        *self.floating.entry((operation.clone(), result)).or_insert_with(|| {
            self.values.push(Instruction { operation, operands: Operands::new(), result, span: Span::NONE })
        })
    }

    /// Replaces every symbol that the function mentions. Distinct symbols must stay distinct.
    pub fn remap_symbols(&mut self, remap: impl Fn(SymbolId) -> SymbolId) {
        let is_symbol = |(operation, _): &(Operation, Type), _: &mut Value| matches!(operation, Operation::Symbol(_));
        for ((_, result), value) in self.floating.extract_if(is_symbol).collect::<Vec<_>>() {
            let operation = &mut self.values[value].operation;
            if let Operation::Symbol(symbol) = operation {
                *symbol = remap(*symbol);
            }
            self.floating.insert((operation.clone(), result), value);
        }
        self.labels.iter_mut().for_each(|(label, _)| *label = remap(*label));
    }

    /// A constant from its bits; those above the width are dropped.
    pub fn constant(&mut self, result: Type, bits: u128) -> Value {
        self.floating(Operation::Constant(bits & mask(result.width())), result)
    }

    pub fn integer(&mut self, result: Type, value: i128) -> Value {
        self.constant(result, wrap(value, result.width()))
    }

    /// Makes an instruction that is not yet in a block.
    pub fn create(&mut self, operation: Operation, operands: &[Value], result: Type, span: Span) -> Value {
        debug_assert!(!operation.floats());
        self.values.push(Instruction { operation, operands: operands.into(), result, span })
    }

    pub fn append(
        &mut self,
        block: Block,
        operation: Operation,
        operands: &[Value],
        result: Type,
        span: Span,
    ) -> Value {
        let value = self.create(operation, operands, result, span);
        self.blocks[block].instructions.push(value);
        value
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.values[value].result
    }

    pub fn as_constant(&self, value: Value) -> Option<u128> {
        match self.values[value].operation {
            Operation::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The operand that a phi takes from one predecessor.
    pub fn incoming(&self, phi: Value, from: Block) -> Option<Value> {
        let Instruction { operation: Operation::Phi(blocks), operands, .. } = &self.values[phi] else {
            return None;
        };
        blocks.iter().position(|&block| block == from).map(|index| operands[index])
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        let is_phi = |&value: &Value| matches!(self.values[value].operation, Operation::Phi(_));
        self.blocks[block].instructions.iter().copied().take_while(is_phi)
    }

    /// The inlined call whose copy holds a span of this function.
    pub fn inlined_at(&self, span: Span) -> Option<&Inlined> {
        self.inlined.get(span.copy.checked_sub(1)? as usize)
    }

    /// Records an inlined call, and gives the [`Span::copy`] of what it brought.
    pub fn add_inlined(&mut self, inlined: Inlined) -> u32 {
        self.inlined.push(inlined);
        self.inlined.len() as u32
    }
}
