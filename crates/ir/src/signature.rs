//! What a call passes, before any calling convention is applied.

use crate::Type;

/// The signedness of an integer, for conventions that widen narrow ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    Zero,
    Sign,
}

/// The most scalars that a [`Shape`] lists.
pub const MOST_SCALARS: usize = 16;

/// An aggregate, as far as calling conventions tell aggregates apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub size: u64,
    pub alignment: u64,
    /// The offset and type of each scalar inside; empty when there are too many. Some ABIs treat
    /// a union apart, and know it by scalars that overlap, so one that has a single scalar lists it twice.
    pub scalars: Vec<(u64, Type)>,
    pub returned: Returned,
}

/// How an aggregate comes back from a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Returned {
    /// As the ABI returns any aggregate.
    #[default]
    Whole,
    /// Each scalar is a result of its own.
    Apart,
    /// The same, and the last one is the status.
    WithStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Parameter {
    Scalar(Type, Extension),
    /// An aggregate by value. The operand is its address; the callee receives the address of
    /// a copy of its own.
    Aggregate(Shape),
    /// The address at which the callee leaves its aggregate result. It comes first, and the
    /// memory is the caller's own, reachable in no other way during the call.
    ResultAddress(Shape),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// At a call this lists every argument, the variadic ones too.
    pub parameters: Vec<Parameter>,
    pub results: Vec<(Type, Extension)>,
    /// For a variadic function, how many of `parameters` are named.
    pub named: Option<usize>,
}

impl Signature {
    /// Whether a call with this signature passes and expects what a definition takes and gives. Old C need not.
    pub fn agrees_with(&self, definition: &Signature) -> bool {
        let same = |pair: (&Parameter, &Parameter)| match pair {
            (Parameter::Scalar(first, _), Parameter::Scalar(second, _)) => first == second,
            (first, second) => first == second,
        };
        self.parameters.len() == definition.parameters.len()
            && self.parameters.iter().zip(&definition.parameters).all(same)
            && self.results.iter().map(|result| result.0).eq(definition.results.iter().map(|result| result.0))
    }
}
