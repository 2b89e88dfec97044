//! What a front end tells a debugger beyond the spans of instructions: names, types and variables.
//!
//! All of it is optional, and none of it has a text form. Without it, a function still has lines and a frame.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::Width;
use isacc_source::{FileId, Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

pub type Types = PrimaryMap<TypeId, Type>;

/// A type as the source has it. Sizes and offsets count address units.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Scalar {
        name: String,
        kind: Scalar,
        size: u64,
    },
    Pointer {
        target: TypeId,
        size: u64,
    },
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    /// One without a size is incomplete.
    Record {
        name: Option<String>,
        is_union: bool,
        size: Option<u64>,
        members: Vec<Member>,
    },
    Enumeration {
        name: Option<String>,
        underlying: TypeId,
        values: Vec<(String, i128)>,
    },
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
        is_variadic: bool,
    },
    Named {
        name: String,
        of: TypeId,
    },
    Constant(TypeId),
    Volatile(TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Boolean,
    Integer { is_signed: bool },
    Character { is_signed: bool },
    Float,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: Option<String>,
    pub of: TypeId,
    /// In bits, counted in the order of memory.
    pub position: u64,
    /// That of a bit-field.
    pub width: Option<Width>,
}

/// What the symbols of one source file share.
#[derive(Debug)]
pub struct Unit {
    pub file: FileId,
    pub types: Types,
}

/// A function or a variable that has a symbol.
#[derive(Debug)]
pub struct Entity {
    pub unit: Arc<Unit>,
    pub name: String,
    pub of: TypeId,
    pub is_external: bool,
    /// The block that declares it; [`Span::NONE`] outside any function.
    pub scope: Span,
    /// Of a function: its text from its name on, and its variables, with the parameters first.
    pub extent: Span,
    pub locals: Vec<Local>,
}

#[derive(Debug)]
pub struct Local {
    pub name: String,
    pub of: TypeId,
    pub span: Span,
    /// The block that declares it; [`Span::NONE`] for the outermost one.
    pub scope: Span,
    pub is_parameter: bool,
    /// Its slot holds its address instead of its value.
    pub is_indirect: bool,
}

/// A call that was replaced by a copy of the callee.
#[derive(Clone, Debug)]
pub struct Inlined {
    pub name: Arc<str>,
    pub definition: Span,
    pub call: Span,
}
