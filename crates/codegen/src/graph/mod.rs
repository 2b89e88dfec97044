//! A function as operations on single words, each of which the CPU has a pattern for.
//!
//! The [`Builder`] makes that so as it goes: it splits wide integers, synthesizes missing
//! accesses, applies the calling convention and fills gaps as the planner says. It also folds
//! and shares nodes, so that what those steps leave behind costs nothing.

mod build;
mod call;
mod compare;
mod float;
mod half;
mod integer;
mod known;
mod memory;
mod pieces;
mod ports;
mod results;
mod shift;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use isacc_asm::{Item, Name};
use isacc_bits::Width;
use isacc_ir::{Block, Likelihood};
use isacc_source::Span;
use smallvec::{SmallVec, smallvec};

pub use build::Builder;
pub use call::{Argument, Callee};

pub use memory::{Address, Base};

use crate::assembly::Assembly;
use crate::frame_plan::FrameUse;
use crate::machine::Register;
use crate::operator::{Cell, Operator};
use crate::plan::Reach;
use crate::registers::{Physical, RegisterSet};
use known::Known;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "n");

/// The words of a value, least significant first.
pub type Words = SmallVec<[Node; 4]>;

/// A value of any width. The bits of its top word above that width are garbage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Integer {
    pub words: Words,
    pub width: Width,
}

impl Integer {
    pub fn word(node: Node, width: Width) -> Integer {
        Integer { words: smallvec![node], width }
    }

    pub fn top(&self) -> Node {
        self.words[self.words.len() - 1]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub name: Name,
    pub addend: i64,
    pub reach: Reach,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Constant(u64),
    Reference(Box<Reference>),
    /// A register that keeps its value throughout, such as the stack pointer.
    Register(Register),
    Undefined,
    Apply(Operator),
    VolatileLoad(Cell),
    /// One result of a carry chain or of assembly.
    Result(u8),
    /// Its operands are what the [`BlockData::moves`] of other blocks give it.
    Phi,
    /// What a register holds at this point.
    Read(Physical),
    Write(Register),
    /// The operands are the words of the address, unless the call is direct.
    Call(Box<Call>),
    Assembly(Box<Assembly>),
    /// A label that `longjmp` arrives at, with nothing in any register.
    Landing(Name),
    /// Sets these registers to the first operands and jumps to the address in the rest.
    Leave(Vec<Physical>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Known also when the address has to go through a register.
    pub callee: Option<Name>,
    pub arguments: RegisterSet,
    pub results: RegisterSet,
    pub tail: bool,
}

#[derive(Clone, Debug)]
pub struct NodeData {
    pub operation: Operation,
    pub operands: Words,
    /// `None` for a node that floats: one made only of constants, symbols and the stack pointer.
    pub block: Option<Block>,
    pub span: Span,
    /// Its register is one for floats.
    pub is_float: bool,
    known: Known,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Block),
    Branch {
        condition: Node,
        then: Block,
        otherwise: Block,
        likelihood: Likelihood,
    },
    /// With a table, the address came from it and `targets` are its entries.
    Indirect {
        address: Words,
        targets: Vec<Block>,
        table: Option<Name>,
    },
    /// These registers hold the results.
    Return(RegisterSet),
    /// The last node was a tail call.
    Gone,
    #[default]
    Unreachable,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub nodes: Vec<Node>,
    /// A successor, one of its phis, and the value that this block gives it.
    pub moves: Vec<(Block, Node, Node)>,
    pub exit: Exit,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Node, NodeData>,
    pub blocks: SecondaryMap<Block, BlockData>,
    /// Blocks whose address is taken.
    pub labels: Vec<(Name, Block)>,
    /// The runtime functions that it calls and the IR did not mention.
    pub helpers: Vec<Name>,
    /// Where it keeps variables for a debugger.
    pub variables: Option<Item>,
    pub frame: FrameUse,
    /// The virtual register that a snippet is about holds a float.
    pub is_about_float: bool,
}

impl Operation {
    /// Whether the node must stay where it is, used or not.
    pub fn has_effect(&self) -> bool {
        use Operation::*;
        matches!(
            self,
            Apply(Operator::Store(_) | Operator::Push)
                | VolatileLoad(_)
                | Write(_)
                | Call(_)
                | Assembly(_)
                | Landing(_)
                | Leave(_)
        )
    }
}

impl Graph {
    pub fn constant(&self, node: Node) -> Option<u64> {
        if let Operation::Constant(value) = self.nodes[node].operation { Some(value) } else { None }
    }

    pub fn operator(&self, node: Node) -> Option<Operator> {
        match self.nodes[node].operation {
            Operation::Apply(operator) => Some(operator),
            Operation::VolatileLoad(cell) => Some(Operator::Load(cell)),
            _ => None,
        }
    }

    pub fn floats(&self, node: Node) -> bool {
        self.nodes[node].block.is_none()
    }
}
