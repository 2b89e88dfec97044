//! Instructions and forms: syntax, bits and effect together.
//!
//! A rule is *flat* when it has no form operands. Choosing an alternative for each form and
//! splicing it in gives a flat rule, and only flat rules are encoded, printed, run or selected.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::Width;
use isacc_source::Span;
use smallvec::SmallVec;

use crate::{Effect, Formula, List, RegisterFileId, Table};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleId(u32);
entity_impl!(RuleId, "rule");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FormId(u32);
entity_impl!(FormId, "form");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OperandId(u32);
entity_impl!(OperandId, "operand");

impl OperandId {
    pub const FIRST: OperandId = OperandId(0);
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub syntax: Vec<SyntaxPiece>,
    /// In the order of the syntax.
    pub operands: PrimaryMap<OperandId, Operand>,
    pub encoding: Encoding,
    /// `None` when the description leaves it out.
    pub effect: Option<Effect>,
    pub cycles: u32,
    /// How many more instructions run before a jump takes effect.
    pub delay: u32,
    /// Another encoding or spelling of what other rules do, which the compiler need not see.
    /// A flat rule is one if any of its choices is.
    pub is_variant: bool,
    pub prefix: Prefix,
    pub documentation: String,
    /// The effect, or an alternative's value and effect, as the description spells it. Empty in a flat rule.
    pub meaning: String,
    /// In a flat rule, the rule that it was made from and then its choices.
    pub origin: SmallVec<[RuleId; 6]>,
    pub span: Span,
}

impl Rule {
    pub(crate) fn empty(span: Span) -> Rule {
        Rule {
            syntax: Vec::new(),
            operands: PrimaryMap::new(),
            encoding: Encoding::default(),
            effect: None,
            cycles: 0,
            delay: 0,
            is_variant: false,
            prefix: Prefix::None,
            documentation: String::new(),
            meaning: String::new(),
            origin: SmallVec::new(),
            span,
        }
    }
}

/// The word of an instruction that is left out when it would have its default value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prefix {
    #[default]
    None,
    /// The word's index and its default. A flat rule that has this is encoded with the word.
    Optional(usize, u128),
    /// Only in a flat rule. Register numbers must do without the bits that the word had.
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Form {
    pub name: String,
    /// Each alternative's encoding has one word for each of these.
    pub parts: Vec<String>,
    /// The width of each part, where all alternatives agree on it.
    pub widths: Vec<Option<Width>>,
    pub alternatives: Vec<RuleId>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SyntaxPiece {
    Text(String),
    Operand(OperandId),
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub name: String,
    pub kind: OperandKind,
    /// It is written as a float, and its value is that float's bits.
    pub is_float: bool,
    /// It takes only the values of this table, and its field holds their codes.
    pub table: Option<Arc<Table>>,
}

impl Operand {
    pub fn plain(name: String, kind: OperandKind) -> Operand {
        Operand { name, kind, is_float: false, table: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Register(RegisterFileId),
    Sized(Size),
    /// An address in code memory.
    Address,
    Number,
    /// Only in pseudo-instructions: a number known without linking.
    Constant,
    /// Only in pseudo-instructions: an expression that names a symbol.
    Symbol,
    Form(FormId),
    List(List),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signed,
    Unsigned,
    /// Accepts both ranges, and decodes as unsigned.
    Either,
}

/// The type `s12`, `u12` or `i12`; at most 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    pub signedness: Signedness,
    pub width: Width,
}

impl Size {
    pub fn range(self) -> RangeInclusive<i128> {
        let half = 1 << (self.width - 1);
        match self.signedness {
            Signedness::Signed => -half..=half - 1,
            Signedness::Unsigned => 0..=2 * half - 1,
            Signedness::Either => -half..=2 * half - 1,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Encoding {
    /// Each word lists its pieces from the most significant, and has at most 128 bits.
    pub words: Vec<Vec<Piece>>,
    pub fields: Vec<Field>,
}

/// A number computed from one operand that is not a register.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub operand: OperandId,
    pub formula: Formula,
    /// The formula's value must fit, and low bits that no piece places must be zero.
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Fixed {
        value: u128,
        width: Width,
    },
    /// Written as zero, or left alone by a relocation; ignored when decoding.
    Ignored {
        width: Width,
    },
    /// Bits of a register operand's number, from `low` up.
    Register {
        operand: OperandId,
        low: Width,
        width: Width,
    },
    /// Bits of the field with this index, from `low` up.
    Field {
        field: usize,
        low: Width,
        width: Width,
    },
    /// A word of the chosen alternative of a form operand.
    Part {
        operand: OperandId,
        part: usize,
    },
}

/// A flat rule with a value for each operand: a register's number in its file, or the number
/// as written in assembly.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub rule: Arc<Rule>,
    pub arguments: SmallVec<[i128; 4]>,
}
