//! The C preprocessor, for C and for assembly.

mod token;

pub use token::{Name, Names, Token, TokenKind};
