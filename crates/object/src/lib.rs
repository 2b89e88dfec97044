//! Objects and linked programs for any described CPU, in memory and as ELF.

mod archive;
mod edit;
pub mod elf;
mod model;

pub use archive::{Archive, Member};
pub use model::*;
