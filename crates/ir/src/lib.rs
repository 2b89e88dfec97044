//! The typed SSA form that front ends produce, the optimizer rewrites and the back end consumes.
//!
//! An instruction is the value it defines. Constants, parameters and addresses *float*: they
//! are in no block and are available everywhere. Pointers are integers of the width that the
//! [`DataLayout`] gives; each memory access names its address space. Sizes, offsets and
//! alignments count address units, which need not be 8 bits.

pub mod analysis;
mod build;
mod costs;
pub mod debug;
mod function;
mod ids;
mod instruction;
pub mod interpreter;
mod layout;
mod link;
mod mentions;
mod module;
mod signature;
mod text;
mod typing;
mod verify;

pub use build::BuildBlocks;
pub use costs::{Costs, Level};
pub use function::{Attributes, BlockData, Function, Inlining, Likelihood, Slot, Terminator};
pub use ids::{Block, SlotId, SymbolId, Value};
pub use instruction::*;
pub use layout::{DataLayout, Type};
pub use link::Linker;
pub use module::{Data, DataAddress, Definition, Linkage, Module, ModuleAssembly, Symbol};
pub use signature::{Extension, MOST_SCALARS, Parameter, Returned, Shape, Signature};
pub use text::parse;
pub use verify::{verify, verify_function};
