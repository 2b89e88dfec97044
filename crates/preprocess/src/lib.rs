//! The C preprocessor, for C and for assembly.
//!
//! `preprocess(sources: &Sources, file: &Arc<File>, options: &Options, names: &mut Names,
//! diagnostics: &mut Diagnostics) -> Output` is the entry point.

mod options;
mod token;

pub use options::{Dependency, Marker, MarkerKind, Options, Output};
pub use token::{Name, Names, Token, TokenKind};
