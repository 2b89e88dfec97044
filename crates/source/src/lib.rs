//! Source files, spans and diagnostics: the vocabulary in which every stage reports a mistake.

mod diagnostic;
mod files;

pub use diagnostic::{Diagnostic, Diagnostics, Note, Severity, closest, printable};
pub use files::{File, FileId, Loader, MemoryLoader, Position, Sources, Span};
