//! The assembler and disassembler, for any described CPU.

mod item;

pub use item::{Argument, Item, Name, Reference};
