//! What the assembler and linker need beyond the instructions.

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::Width;
use isacc_source::Span;

use crate::{Encoding, Formula, Operand, OperandId, Piece, SyntaxPiece};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PseudoId(u32);
entity_impl!(PseudoId, "pseudo");

#[derive(Clone, Debug)]
pub struct Pseudo {
    pub syntax: Vec<SyntaxPiece>,
    pub operands: PrimaryMap<OperandId, Operand>,
    /// The pseudo-instruction fits only when this is known and not zero.
    pub condition: Option<Formula>,
    pub lines: Vec<Vec<LinePiece>>,
    pub documentation: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum LinePiece {
    Text(String),
    Operand(OperandId),
    Value(Formula),
}

#[derive(Clone, Debug)]
pub struct Syntax {
    pub comments: Vec<String>,
    pub separator: Option<String>,
    /// A mark that may be left out wherever a syntax has it.
    pub optional: Option<u8>,
    pub align_is_exponent: bool,
    /// The width of `.word`.
    pub word: Width,
    pub leading_zero_is_octal: bool,
    pub pads_sections: bool,
    pub aligns_literals: bool,
    pub has_pool_per_section: bool,
    /// The instructions that pad code.
    pub fill: Vec<String>,
    /// The words that start directives which change nothing here.
    pub ignored: Vec<String>,
    /// The lines that another assembler needs before the text that we write.
    pub preamble: Vec<String>,
    pub dialect: String,
    pub operators: Vec<Operator>,
    /// What `.option` turns on and off, and whether each starts on.
    pub options: Vec<(String, bool)>,
}

/// A function for assembly expressions, such as `%hi`.
#[derive(Clone, Debug)]
pub struct Operator {
    pub name: String,
    /// A formula of one variable.
    pub formula: Formula,
    /// The argument labels an instruction; the variable and `pc` are that instruction's.
    pub paired: bool,
    /// The argument is all the rest of the expression.
    pub greedy: bool,
    /// What stands for the symbol in the argument.
    pub kind: RelocationKind,
    /// It follows a symbol.
    pub is_suffix: bool,
}

/// What a relocation takes for its symbol, before it adds the addend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RelocationKind {
    #[default]
    Address,
    /// The address, for a jump or a call; another linker may go through a stub.
    Jump,
    /// The address of a word of the linker's table that holds the address.
    Table,
    /// That word's offset within the table.
    TableOffset,
    /// The distance from the thread register.
    Thread,
    /// The address of a word of the table that holds that distance.
    ThreadTable,
    /// The address, which is added to what the field holds.
    Added,
    Subtracted,
}

impl RelocationKind {
    pub fn is_thread_local(self) -> bool {
        matches!(self, RelocationKind::Thread | RelocationKind::ThreadTable)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Elf {
    pub machine: u16,
    pub flags: u32,
    pub attributes: Option<Attributes>,
    /// The symbol that marks where instructions start, as [`Elf::DATA_MARK`] does for data among them.
    pub code_mark: Option<String>,
    /// The format's name in linker scripts and listings.
    pub name: String,
    /// Objects keep addends in the fields that they patch: REL, and not RELA.
    pub addends_in_place: bool,
    pub relocations: Vec<NamedRelocation>,
}

impl Elf {
    pub const DATA_MARK: &str = "$d";

    /// Whether a symbol only says what kind of content starts at it.
    pub fn is_mark(name: &str) -> bool {
        name.starts_with('$')
    }
}

/// A section of build attributes.
#[derive(Clone, Debug)]
pub struct Attributes {
    pub section: String,
    /// The section's type.
    pub kind: u32,
    pub vendor: String,
    pub values: Vec<(u32, Attribute)>,
}

#[derive(Clone, Debug)]
pub enum Attribute {
    Number(u32),
    Text(String),
}

/// How an address goes into code or data: an encoding whose one operand is a symbol plus an
/// addend, and in which everything else is [`Piece::Ignored`](crate::Piece::Ignored).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Patch(pub Encoding);

#[derive(Clone, Debug)]
pub struct NamedRelocation {
    pub name: String,
    pub number: u32,
    pub kind: RelocationKind,
    /// What other toolchains add to the addend.
    pub addend: i64,
    /// The number of the relocation that the symbol marks.
    pub paired: Option<u32>,
    /// `None` for a hint.
    pub patch: Option<Patch>,
    /// The patch's words with the bits that an instruction must have for the relocation to be chosen.
    pub required: Vec<Vec<Piece>>,
    pub span: Span,
}

/// Routines that come with a CPU, for compiled programs to call.
#[derive(Clone, Debug, Default)]
pub struct Library {
    /// Folders that `#include <...>` searches after the standard one.
    pub headers: Vec<NamedPath>,
    /// Each file is linked into a program that lacks a symbol which it defines.
    pub assembly: Vec<NamedPath>,
}

/// A file or folder that a description names, joined to the description's own folder.
#[derive(Clone, Debug)]
pub struct NamedPath {
    pub path: std::path::PathBuf,
    pub span: Span,
}
