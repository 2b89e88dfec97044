//! The operations on single words into which programs are lowered, and as which instructions
//! are recognized.

use isacc_bits::{Binary, Comparison, Unary, Width, mask, signed, wrap};
use isacc_cpu::MemoryId;
use serde::{Deserialize, Serialize};

use crate::float::FloatOperator;
use crate::serial::{indexed, listed};

/// The width of the operations that a CPU with 64-bit words may have besides.
pub const HALF: Width = 32;

/// How a load or store meets memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cell {
    #[serde(with = "indexed")]
    pub memory: MemoryId,
    pub width: Width,
    /// A load extends the sign rather than zeros.
    pub signed: bool,
    /// The register is one for floats.
    pub float: bool,
}

impl Cell {
    pub fn plain(memory: MemoryId, width: Width) -> Cell {
        Cell { memory, width, signed: false, float: false }
    }
}

/// Arithmetic in which a carry passes between words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Chain {
    Add,
    Subtract,
    /// An unsigned shift to the right by one.
    Halve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    Unary(#[serde(with = "listed")] Unary),
    Binary(#[serde(with = "listed")] Binary),
    Nand,
    Nor,
    AndNot,
    /// `[value, bits]`, where `bits` is a constant.
    SignExtend,
    /// Gives 0 or 1.
    Compare(#[serde(with = "listed")] Comparison),
    /// A condition: something to branch or select on, which is never in a register.
    Test(#[serde(with = "listed")] Comparison),
    /// These four read only the low [`HALF`] of their operands. The CPU extends all their results in one way.
    Half(#[serde(with = "listed")] Binary),
    HalfUnary(#[serde(with = "listed")] Unary),
    HalfCompare(#[serde(with = "listed")] Comparison),
    HalfTest(#[serde(with = "listed")] Comparison),
    Float(FloatOperator),
    /// `[condition, condition if true, condition if false]`, itself a condition. The constants
    /// 1 and 0 stand for true and false.
    Decide,
    /// `[condition, if true, if false]`
    Select,
    /// `[low, high]`: an address of two words, which is never in one register.
    Pair,
    /// `[address]`
    Load(Cell),
    /// `[address, value]`
    Store(Cell),
    /// The words of the left value from the lowest, then those of the right one, if any.
    /// It has this many results.
    Chain(Chain, u8),
    /// `[value]`
    Push,
    Pop,
    Jump,
    Call,
    /// A return whose address is not in a register.
    Return,
}

impl Operator {
    pub const ADD: Operator = Operator::Binary(Binary::Add);

    /// The operators with two operands that rules may replace.
    pub fn binaries() -> impl Iterator<Item = Operator> {
        let plain = Binary::ALL.iter().map(|&operation| Operator::Binary(operation));
        let comparisons = Comparison::ALL.iter().map(|&comparison| Operator::Compare(comparison));
        plain.chain([Operator::Nand, Operator::Nor, Operator::AndNot]).chain(comparisons)
    }

    pub fn unaries() -> impl Iterator<Item = Operator> {
        Unary::ALL.iter().map(|&operation| Operator::Unary(operation))
    }

    pub fn tests() -> impl Iterator<Item = Operator> {
        Comparison::ALL.iter().map(|&comparison| Operator::Test(comparison))
    }

    /// The name in rules and reports.
    pub fn name(self) -> String {
        match self {
            Operator::Unary(operation) => operation.name().into(),
            Operator::Binary(operation) => operation.name().into(),
            Operator::Compare(comparison) => comparison.name().into(),
            Operator::Test(comparison) => format!("if_{}", comparison.name()),
            Operator::SignExtend => "sext".into(),
            Operator::Float(operator) => operator.name(),
            _ if let Some(whole) = self.whole() => format!("{}{HALF}", whole.name()),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    pub fn is_condition(self) -> bool {
        self == Operator::Decide || self.opposite().is_some()
    }

    /// For a test, the one that holds when it does not.
    pub fn opposite(self) -> Option<Operator> {
        match self {
            Operator::Test(comparison) => Some(Operator::Test(comparison.inverted())),
            Operator::HalfTest(comparison) => Some(Operator::HalfTest(comparison.inverted())),
            Operator::Float(FloatOperator::Test(relations, width)) => {
                Some(Operator::Float(FloatOperator::Test(relations.inverted(), width)))
            }
            _ => None,
        }
    }

    /// The same operation on the low half of a word.
    pub fn halved(self) -> Option<Operator> {
        match self {
            Operator::Binary(operation) => Some(Operator::Half(operation)),
            Operator::Unary(operation) => Some(Operator::HalfUnary(operation)),
            Operator::Compare(comparison) => Some(Operator::HalfCompare(comparison)),
            Operator::Test(comparison) => Some(Operator::HalfTest(comparison)),
            _ => None,
        }
    }

    /// The inverse of [`Operator::halved`].
    pub fn whole(self) -> Option<Operator> {
        match self {
            Operator::Half(operation) => Some(Operator::Binary(operation)),
            Operator::HalfUnary(operation) => Some(Operator::Unary(operation)),
            Operator::HalfCompare(comparison) => Some(Operator::Compare(comparison)),
            Operator::HalfTest(comparison) => Some(Operator::Test(comparison)),
            _ => None,
        }
    }

    pub fn gives_float(self) -> bool {
        match self {
            Operator::Float(operator) => operator.gives_float(),
            Operator::Load(cell) => cell.float,
            _ => false,
        }
    }

    pub fn is_commutative(self) -> bool {
        match self {
            Operator::Binary(operation) | Operator::Half(operation) => operation.is_commutative(),
            Operator::Compare(comparison) | Operator::Test(comparison) => comparison.is_equality(),
            other => matches!(other, Operator::Nand | Operator::Nor),
        }
    }

    /// The result for constant operands. `None` where programs may not rely on one: a long
    /// shift, a division by zero or one that overflows, and whatever is not arithmetic. A half is not extended.
    pub fn apply(self, operands: &[u64], word: Width) -> Option<u64> {
        let operand = |index: usize| operands.get(index).map_or(0, |&value| u128::from(value) & mask(word));
        let (left, right) = (operand(0), operand(1));
        let result = match self {
            Operator::Unary(Unary::SwapBytes) if !word.is_multiple_of(8) => return None,
            Operator::Unary(operation) => operation.apply(left, word),
            Operator::Binary(operation) if operation.is_shift() && right >= word.into() => return None,
            Operator::Binary(Binary::RotateLeft) if right >= word.into() => return None,
            Operator::Binary(Binary::DivideSigned | Binary::RemainderSigned)
                if left == 1 << (word - 1) && right == mask(word) =>
            {
                return None;
            }
            Operator::Binary(operation) => operation.apply(left, right, word)?,
            Operator::Nand => !(left & right),
            Operator::Nor => !(left | right),
            Operator::AndNot => left & !right,
            Operator::SignExtend if (1..=word.into()).contains(&right) => wrap(signed(left, right as Width), word),
            Operator::Compare(comparison) | Operator::Test(comparison) => comparison.apply(left, right, word).into(),
            Operator::Decide | Operator::Select => operand(if left != 0 { 1 } else { 2 }),
            Operator::Float(operator) => return operator.apply(operands, word),
            _ => return self.whole()?.apply(operands, HALF),
        };
        Some((result & mask(word)) as u64)
    }
}
