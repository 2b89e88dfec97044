//! The linker of isacc, and its memory images.

mod options;

pub use options::*;
