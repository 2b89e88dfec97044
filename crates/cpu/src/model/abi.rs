//! The conventions that compiled code keeps, with every default filled in.

use isacc_bits::Width;
use isacc_source::Span;

use crate::{RegisterFileId, RegisterId};

#[derive(Clone, Debug)]
pub struct Abi {
    /// The file whose registers hold values.
    pub file: RegisterFileId,
    pub arguments: Vec<RegisterId>,
    pub results: Vec<RegisterId>,
    pub preserved: Vec<RegisterId>,
    pub reserved: Vec<RegisterId>,
    pub fixed: Vec<(RegisterId, u128)>,
    pub stack: Stack,
    pub link: Option<RegisterId>,
    pub frame: Option<RegisterId>,
    pub types: Types,
    /// Integers narrower than a word are passed and returned extended.
    pub extends_narrow: bool,
    pub overflow: Overflow,
    pub pairs: Pairs,
    /// Aggregates of up to this many words travel in registers.
    pub aggregate_words: u32,
    /// Larger aggregates are passed by the address of a copy, rather than on the stack.
    pub references_large_aggregates: bool,
    /// `None` when it is passed as a first argument.
    pub result_address: Option<RegisterId>,
    /// Holds the result that says whether a call failed, and nothing else.
    pub status: Option<RegisterId>,
    pub variadic_in_registers: bool,
    pub defines: Vec<(String, String)>,
    pub triple: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stack {
    /// Least significant first.
    pub pointer: Vec<RegisterId>,
    pub grows_up: bool,
    pub alignment: u64,
    /// The pointer plus this is the boundary between used and free memory: 0 for `down full`
    /// and `up empty`, and otherwise the units of a word.
    pub bias: u64,
}

/// The widths of C's types.
#[derive(Clone, Debug)]
pub struct Types {
    pub char_is_signed: bool,
    pub short: Width,
    pub int: Width,
    pub long: Width,
    pub long_long: Width,
    pub double: Width,
    pub pointer: Width,
    /// The same as `pointer` where code and data share a memory, and otherwise the fewest
    /// words that hold a code address.
    pub code_pointer: Width,
    pub wchar: Width,
    pub wchar_is_signed: bool,
    pub largest_alignment: u64,
}

/// What happens to an argument that needs more registers than are left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// It goes on the stack; later arguments may take the registers.
    Whole,
    /// It goes on the stack, and so do all later ones.
    Closed,
    /// It takes the registers that are left and continues on the stack.
    Split,
}

/// Which values aligned to two words start at an even argument register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairs {
    Any,
    Even,
    EvenVariadic,
}
