//! Objects and linked programs for any described CPU, in memory and as ELF.

mod model;

pub use model::*;
