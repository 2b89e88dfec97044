//! What an instruction does, with every width explicit.
//!
//! Slices, concatenation, `carry` and the like are spelt with shifts and resizes, so that
//! readers of effects meet only the operations of `isacc_bits`.

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::{
    Binary, Comparison, Exceptions, FloatBinary, FloatComparison, FloatConversion, FloatOperation, FloatRules,
    FloatUnary, Resize, Unary, Width,
};

use crate::{MemoryId, OperandId, RegisterFileId, RegisterId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(u32);
entity_impl!(LocalId, "local");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub locals: PrimaryMap<LocalId, Width>,
    pub statements: Vec<Statement>,
    /// What an alternative of a form stands for.
    pub value: Option<Expression>,
    /// How to assign to an alternative of a form, when its value is a place.
    pub store: Option<Store>,
}

/// Statements that write a local to a place. If there is only one, it reads the local once.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    pub value: LocalId,
    pub statements: Vec<Statement>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// The value is as wide as the place.
    Assign(Place, Expression),
    If {
        condition: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Skip,
    /// Adds to the instruction's cycles.
    Cycles(Expression),
    Halt,
    Trap(Trap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    Illegal,
    Arithmetic,
    Memory,
    Breakpoint,
    System,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Local(LocalId),
    Register(RegisterId),
    /// The register that an operand names; in a rule that is not flat, also a form's value.
    Operand(OperandId),
    /// The register of a file that has this number.
    Element(RegisterFileId, Box<Expression>),
    /// A whole number of units, in the CPU's order. The address has the memory's address width.
    Memory(MemoryId, Box<Expression>),
    /// As wide as a code address. A read gives the address of this instruction.
    Pc,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub width: Width,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExpressionKind {
    Constant(u128),
    Read(Place),
    /// An [`Instruction`](crate::Instruction)'s argument, in two's complement, cut to this width.
    Argument(OperandId),
    /// The address after this instruction, as wide as a code address.
    Next,
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<[Expression; 2]>),
    Compare(Comparison, Box<[Expression; 2]>),
    Resize(Resize, Box<Expression>),
    /// The condition, then the two values. Only the chosen one is evaluated.
    Select(Box<[Expression; 3]>),
    FloatUnary(FloatUnary, Box<Expression>),
    FloatBinary(FloatBinary, Box<[Expression; 2]>),
    FloatCompare(FloatComparison, Box<[Expression; 2]>),
    FloatConvert(FloatConversion, Box<Expression>),
    /// A float operation that the four kinds above lack, or one in another than its usual rounding
    /// mode: the operands, then the mode's number.
    Float(FloatOperation, Box<[Expression]>),
    Undefined,
    Counter(Counter),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Cycles,
    Instructions,
}

/// How float operations behave, beyond what an effect says. Compiled code takes no notice of it.
#[derive(Clone, Debug, Default)]
pub struct Floats {
    pub rules: FloatRules,
    /// The number of the current rounding mode. It reads only registers.
    pub rounding: Option<Expression>,
    /// The register that gathers exceptions, and the bit that each sets in it.
    pub exceptions: Option<(RegisterId, [u64; Exceptions::NAMES.len()])>,
}

impl Floats {
    /// The register in which these exceptions set bits, and those bits.
    pub fn raised(&self, raised: Exceptions) -> Option<(RegisterId, u64)> {
        let (register, masks) = self.exceptions.as_ref()?;
        let set = masks.iter().enumerate().filter(|(index, _)| raised.0 >> index & 1 == 1);
        Some((*register, set.fold(0, |bits, (_, mask)| bits | mask)))
    }
}

#[derive(Clone, Debug)]
pub struct Interrupts {
    /// When a request is taken. It reads only registers.
    pub enabled: Expression,
    /// The condition is read before the instruction that just ended.
    pub sampled_early: bool,
    /// `pc` reads as the instruction that has not run yet.
    pub entry: Effect,
    pub cycles: u32,
    pub destroys: Vec<RegisterId>,
    /// Assembly that ends a handler.
    pub finish: Option<String>,
    /// Assembly that begins and ends a span without interrupts.
    pub critical: Option<[String; 2]>,
}
