//! Goes back to text: from a compiler's items, from objects and from programs.

pub mod disassemble;
pub mod listing;
pub mod pieces;
pub mod print;
pub mod source;
pub mod spell;
