//! Reads one line against a description's syntax. Nothing here knows where the line will be placed.

pub mod expansion;
pub mod grammar;
pub mod line;
pub mod matcher;
pub mod mismatch;
mod mnemonic;
pub mod names;
pub mod parse;
pub mod registers;
pub mod respelling;
pub mod shapes;
