//! The program as functions of blocks, on single words. Types are gone, and all that is left of them is
//! which words are counted references. No block reaches itself: the only loops are tail calls.

pub mod borrow;
pub mod calls;
pub mod count;
pub mod inline;

use std::rc::Rc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use isacc_bits::{Binary, Comparison};
use isacc_source::Span;

use crate::builtin::Routine;
use crate::graph;
use crate::tree::ExternId;
use crate::types::TypeId;

macro_rules! indices {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name);
    )+};
}

indices!(FunctionId, BlockId, Local, KindId, GlobalId);

/// What a word holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Class {
    #[default]
    Plain,
    Object,
    Closure,
    /// An object, a closure or zero.
    Optional,
}

/// What the header of an object says that it is.
#[derive(Clone, Default)]
pub struct ObjectKind {
    /// The words that it does not own are plain, whatever they point to.
    pub fields: Vec<Class>,
    /// For a closure, the function that does its work.
    pub worker: Option<FunctionId>,
    /// It is one of several closures that capture one another. They have one size, the last word of each
    /// leads to the next, and they die together, each as the kind after its own.
    pub is_in_ring: bool,
}

impl ObjectKind {
    /// The two kinds that the runtime makes, which come first.
    pub const STRING: KindId = KindId(0);
    pub const LITERAL: KindId = KindId(1);

    /// The words of its block. A free block needs two, for its links.
    pub fn size(&self) -> usize {
        self.fields.len().max(2)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Atom {
    Local(Local),
    Number(i128),
    Code(FunctionId),
}

impl Atom {
    pub const ZERO: Atom = Atom::Number(0);

    pub fn local(self) -> Option<Local> {
        if let Atom::Local(local) = self { Some(local) } else { None }
    }
}

/// An object that the program itself holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Constant {
    Text(Rc<[u8]>),
    /// With its code, if it is a closure.
    Empty(KindId, Option<FunctionId>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Known(FunctionId),
    /// The first operand is a closure of this type.
    Unknown(TypeId),
}

impl Callee {
    pub fn known(self) -> Option<FunctionId> {
        if let Callee::Known(function) = self { Some(function) } else { None }
    }
}

/// A block that is kept for reuse, or zero; with the kind and the fields that it still has.
#[derive(Clone, PartialEq)]
pub struct Spare {
    pub block: Local,
    pub kind: KindId,
    pub fields: Vec<Atom>,
}

/// Operands are listed in brackets.
#[derive(Clone)]
pub enum Operation {
    Arithmetic(Binary),
    Compare(Comparison),
    /// `[word]`. Ends the program with this message if the word is zero.
    Require(Rc<str>),
    /// A result that is owned is an object of its own, and the statement runs at most once.
    Constant(Constant),
    Load(GlobalId),
    Store(GlobalId),
    Call(Callee),
    Runtime(&'static Routine),
    Foreign(ExternId),
    /// `[fields...]`. A result that is not owned lives in the frame, and borrows its fields.
    Construct {
        kind: KindId,
        can_be_in_frame: bool,
        reuses: Option<Spare>,
    },
    /// `[closures...]`. For each `(from, field, to)`, makes a field of one point to another, uncounted.
    Tie(Vec<(usize, usize, usize)>),
    /// `[object]`
    KindOf,
    /// `[object]`. Gives all the fields, which are borrowed from it for as long as it lives.
    Unpack(KindId),

    /// `[reference]`. This and the rest are added by [`count`].
    Retain,
    Release,
    /// `[object]`. Releases it, but retains the fields that are `kept`. With a result, a block that has
    /// no other owner is not freed but given, to be reused; otherwise the result is zero.
    Dismantle {
        kind: KindId,
        kept: Vec<bool>,
    },
    /// `[block or zero]`. Frees a block of this size that was not reused after all.
    Discard(usize),
}

impl Operation {
    pub fn callee(&self) -> Option<Callee> {
        if let Operation::Call(callee) = *self { Some(callee) } else { None }
    }
}

#[derive(Clone)]
pub struct Statement {
    pub operation: Operation,
    pub operands: Vec<Atom>,
    pub results: Vec<Local>,
    pub span: Span,
}

#[derive(Clone, Default)]
pub enum Transfer {
    /// The operands are the block's parameters.
    Jump(BlockId),
    /// `[word]`. Each target has no other predecessor.
    Switch(Vec<(i128, BlockId)>, BlockId),
    Return,
    /// After [`calls`], the callee is known and in the same group. With a `hole`, the last operand is no
    /// argument but the result: an object whose field of that index the call will give.
    Tail {
        callee: Callee,
        hole: Option<usize>,
    },
    /// `[status]`
    #[default]
    Exit,
}

impl Transfer {
    pub fn callee(&self) -> Option<Callee> {
        if let Transfer::Tail { callee, .. } = *self { Some(callee) } else { None }
    }

    fn targets_mut(&mut self) -> Vec<&mut BlockId> {
        match self {
            Transfer::Jump(target) => vec![target],
            Transfer::Switch(cases, otherwise) => {
                cases.iter_mut().map(|(_, target)| target).chain([otherwise]).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Block {
    pub parameters: Vec<Local>,
    pub statements: Vec<Statement>,
    pub transfer: Transfer,
    pub operands: Vec<Atom>,
    pub span: Span,
}

impl Block {
    pub fn successors(&self) -> Vec<BlockId> {
        match &self.transfer {
            Transfer::Jump(target) => vec![*target],
            Transfer::Switch(cases, otherwise) => cases.iter().map(|&(_, target)| target).chain([*otherwise]).collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct LocalData {
    pub class: Class,
    /// This function must release it, or the object that it is a field of. [`borrow`] decides.
    pub is_owned: bool,
    /// It is stored, returned or given away.
    pub escapes: bool,
}

#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// The code of closures of this type, which keeps to the C convention. Its first parameter is the closure.
    pub entry_of: Option<TypeId>,
    pub results: Vec<Class>,
    pub locals: PrimaryMap<Local, LocalData>,
    /// The parameters of the first are the function's.
    pub blocks: PrimaryMap<BlockId, Block>,
}

impl Function {
    pub const START: BlockId = BlockId(0);

    pub fn local(&mut self, class: Class) -> Local {
        self.locals.push(LocalData { class, ..LocalData::default() })
    }

    pub fn locals(&mut self, classes: &[Class]) -> Vec<Local> {
        classes.iter().map(|&class| self.local(class)).collect()
    }

    pub fn parameters(&self) -> &[Local] {
        &self.blocks[Function::START].parameters
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.blocks.values().flat_map(|block| &block.statements)
    }

    /// Drops the blocks that cannot be reached, and numbers the others so that each comes before its successors.
    /// A choice by a known number is made here, so the zero of an empty list is never unpacked.
    pub fn sort_blocks(&mut self) {
        for block in self.blocks.values_mut() {
            if let (Transfer::Switch(cases, otherwise), &[Atom::Number(known)]) = (&block.transfer, &block.operands[..])
            {
                let chosen =
                    cases.iter().find(|&&(number, _)| number == known).map_or(*otherwise, |&(_, target)| target);
                (block.transfer, block.operands) = (Transfer::Jump(chosen), Vec::new());
            }
        }
        let successors = |block: &Block| block.successors().into_iter().map(BlockId::index).collect();
        let mut edges = Vec::from_iter(self.blocks.values().map(successors));
        edges.iter_mut().for_each(|targets: &mut Vec<usize>| targets.reverse());
        let mut order = graph::components(&edges).concat();
        order.truncate(order.iter().position(|&block| block == 0).map_or(0, |start| start + 1));
        let mut numbers = vec![Function::START; edges.len()];
        order.iter().rev().enumerate().for_each(|(number, &block)| numbers[block] = BlockId::new(number));
        self.blocks = order.iter().rev().map(|&block| std::mem::take(&mut self.blocks[BlockId::new(block)])).collect();
        let targets = self.blocks.values_mut().flat_map(|block| block.transfer.targets_mut());
        targets.for_each(|target| *target = numbers[target.index()]);
    }

    /// Makes a block's tail call, if it has one, an ordinary call with results of these classes.
    pub fn call_and_return(&mut self, block: BlockId, classes: &[Class]) {
        let Some(callee) = self.blocks[block].transfer.callee() else { return };
        let (results, block) = (self.locals(classes), &mut self.blocks[block]);
        let operands = std::mem::replace(&mut block.operands, atoms(&results));
        block.statements.push(Statement { operation: Operation::Call(callee), operands, results, span: block.span });
        block.transfer = Transfer::Return;
    }
}

/// A lambda that is used as a value.
pub struct Closure {
    pub type_id: TypeId,
    pub kind: KindId,
    pub entry: FunctionId,
    pub worker: FunctionId,
    /// The worker's first parameter is the closure.
    pub has_captives: bool,
}

pub struct Flow {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub kinds: PrimaryMap<KindId, ObjectKind>,
    pub closures: Vec<Closure>,
    pub globals: PrimaryMap<GlobalId, (Rc<str>, Class)>,
}

impl Flow {
    pub const MAIN: FunctionId = FunctionId(0);
}

pub fn atoms(locals: &[Local]) -> Vec<Atom> {
    locals.iter().copied().map(Atom::Local).collect()
}
