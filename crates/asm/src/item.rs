//! Assembly as a compiler hands it over: instructions already chosen, and no text to parse.

use std::sync::Arc;

use isacc_bits::Width;
use isacc_cpu::{Formula, Rule};
use isacc_object::{Binding, SectionKind, SymbolKind};
use isacc_source::Span;
use smallvec::SmallVec;

/// A symbol's name. One that starts with `.L` is left out of the object where it can be.
pub type Name = Arc<str>;

/// Sizes and alignments count the units of the current section's memory.
#[derive(Clone, Debug)]
pub enum Item {
    Section {
        name: Name,
        kind: SectionKind,
    },
    Align(u64),
    /// Says what a symbol is, whether it is defined here or not.
    Declare {
        name: Name,
        binding: Binding,
        kind: SymbolKind,
    },
    Label(Name),
    /// Sets a symbol's size to the distance from its label.
    End(Name),
    Alias {
        name: Name,
        target: Name,
    },
    Common {
        name: Name,
        size: u64,
        alignment: u64,
    },
    /// A flat rule. `span` is the source that it came from.
    Instruction {
        rule: Arc<Rule>,
        arguments: SmallVec<[Argument; 3]>,
        span: Span,
    },
    Units(Vec<u32>),
    Zeros(u64),
    /// An integer of a whole number of units.
    Value {
        width: Width,
        value: Argument,
    },
    /// Says where a function keeps its variables, for a debugger. It is no code.
    Variables {
        function: Name,
        /// The offsets are from the frame pointer instead of the stack pointer.
        is_dynamic: bool,
        /// The number of each variable, and its offset.
        offsets: Vec<(u32, i64)>,
    },
    /// Inline assembly, in the description's own dialect. Its mistakes are reported at `span`.
    Text {
        text: String,
        span: Span,
    },
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// A number, or a register's number in its file.
    Number(i64),
    Reference(Reference),
}

/// An address that is known only after layout, or a part of one.
#[derive(Clone, Debug)]
pub struct Reference {
    pub symbol: Name,
    pub addend: i64,
    /// A formula of the symbol plus the addend, and of the instruction's own address.
    pub formula: Option<Arc<Formula>>,
}
