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
    pub narrow: Narrow,
    pub overflow: Overflow,
    pub pairs: Pairs,
    /// Aggregates of up to this many words travel in registers.
    pub aggregate_words: u32,
    /// Aggregates of up to this many words are returned in registers.
    pub returned_words: u32,
    /// A function that is given the address for its result also returns that address.
    pub returns_address: bool,
    /// Larger aggregates are passed by the address of a copy, rather than on the stack.
    pub references_large_aggregates: bool,
    /// `None` when it is passed as a first argument.
    pub result_address: Option<RegisterId>,
    /// Holds the result that says whether a call failed, and nothing else.
    pub status: Option<RegisterId>,
    pub variadic: Variadic,
    pub floats: Option<FloatAbi>,
    pub addresses: Addresses,
    /// Other compilers' `long double` is wider than `double`, which ours is not.
    pub has_wider_long_double: bool,
    /// An unnamed bit-field raises the alignment of its structure, as a named one does.
    pub unnamed_bit_fields_align: bool,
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
    /// The alignment must hold at every access through the pointer, not only at calls.
    pub is_always_aligned: bool,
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

/// The upper bits of an argument or result that is narrower than a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrow {
    Garbage,
    /// The sender extends it to an `int`. Nobody relies on that.
    Promoted,
    Extended,
    /// Extended, but one as wide as an `int` always by its sign.
    Signed,
}

/// Where unnamed arguments go, and so what a `va_list` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variadic {
    /// All arguments are on the stack, and the list is a pointer.
    Stack,
    /// The callee saves the registers next to the stacked arguments, and the list is a pointer.
    Registers,
    /// The list is two offsets up into an area of saved registers, a pointer to the stack, and one to that area.
    Offsets,
    /// The list is a pointer to the stack, one to the top of each area of saved registers, and two offsets down from those.
    Tops,
}

/// The registers for floats, and how calls use them.
#[derive(Clone, Debug)]
pub struct FloatAbi {
    pub file: RegisterFileId,
    pub arguments: Vec<RegisterId>,
    pub results: Vec<RegisterId>,
    pub preserved: Vec<RegisterId>,
    pub aggregates: FloatAggregates,
    pub overflow: FloatOverflow,
    pub variadic: FloatVariadic,
    /// Tells a variadic function how many float registers were used.
    pub count: Option<RegisterId>,
    /// A float narrower than its register has ones above it.
    pub is_boxed: bool,
    /// Arguments of half a register's width share one.
    pub is_packed: bool,
}

/// Which aggregates travel in float registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatAggregates {
    None,
    /// Each word of a small one that holds only floats.
    Words,
    /// Up to four floats of one type.
    Homogeneous,
    /// One or two floats, or a float and an integer.
    Flattened,
}

/// What happens to an argument for which too few float registers are left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOverflow {
    /// It goes on the stack; later arguments may take the registers.
    Whole,
    /// It goes on the stack, and so do all later floats.
    Closed,
    /// It is passed as if there were no float registers.
    General,
}

/// Which arguments of a variadic function may use float registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatVariadic {
    All,
    Named,
    /// None, nor its result.
    None,
}

/// Lines of assembly that put a symbol's address in a register. Each list may be empty.
#[derive(Clone, Debug, Default)]
pub struct Addresses {
    /// Relative to the code, which makes separate objects position-independent.
    pub local: Vec<String>,
    /// Of a symbol that may be in a shared library.
    pub imported: Vec<String>,
    pub thread: Vec<String>,
}
