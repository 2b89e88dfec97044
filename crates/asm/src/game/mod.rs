//! The game Turing Complete: its assembly dialect, read and written, and its `spec.isa` files.

mod export;
mod import;
mod output;
mod read;
mod spec;

pub use export::export_spec;
pub use import::import_spec;
pub use output::program_for_game;
pub use read::read;
