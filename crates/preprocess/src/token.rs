//! What the preprocessor hands to a parser.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_source::Span;
use rustc_hash::FxHashMap;

/// An interned spelling.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);
entity_impl!(Name, "name");

#[derive(Clone, Debug, Default)]
pub struct Names {
    texts: PrimaryMap<Name, Arc<str>>,
    numbers: FxHashMap<Arc<str>, Name>,
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            let name = self.texts.push(text.clone());
            self.numbers.insert(text, name);
            name
        })
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.numbers.get(text).copied()
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Keywords too.
    Identifier,
    /// A preprocessing number, not yet checked.
    Number,
    /// Spelt with its prefix, quotes and escapes.
    Character,
    String,
    /// A digraph has the spelling of what it stands for.
    Punctuator,
    /// A pragma that the preprocessor does not handle itself; spelt as the text after `pragma`.
    Pragma,
    /// A character that belongs to no token.
    Other,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub spelling: Name,
    /// Where the user wrote it: in a macro's argument, or else at the outermost macro's name.
    pub span: Span,
    pub starts_line: bool,
    pub follows_space: bool,
    /// Came from a macro's body or a system header, where warnings about style are noise.
    pub quiet: bool,
}
