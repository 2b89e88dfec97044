//! What the checker knows of each declaration, before and after it is resolved.

use cranelift_entity::entity_impl;
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::Checked;
use crate::syntax::Declaration;
use crate::tree::{GlobalId, LocalId, Node};
use crate::types::Type;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntityId(u32);
entity_impl!(EntityId);

/// A declaration, or one value of an enum.
pub struct Entity<'a> {
    pub declaration: &'a Declaration<'a>,
    pub file: usize,
    pub state: State,
    pub part: Part,
    /// Those of an enum.
    pub values: FxHashMap<&'a str, EntityId>,
}

/// What is known of an entity before it is resolved.
#[derive(Clone, Copy)]
pub enum Part {
    Type(Type),
    /// With the `-D` that overrides it.
    Constant(Option<EntityId>),
    Global(GlobalId),
    /// The enum's entity, and a position in it.
    Value(EntityId, usize),
}

pub enum State {
    Waiting,
    Resolving,
    Resolved(Checked<Meaning>),
}

#[derive(Clone)]
pub enum Meaning {
    Type(Type),
    /// In normal form.
    Constant(Node),
    Global(GlobalId),
    Local(LocalId, Type),
}

impl Entity<'_> {
    pub fn span(&self) -> Span {
        self.declaration.name.span
    }

    pub fn is_type(&self) -> bool {
        matches!(self.part, Part::Type(_))
    }
}
