//! Instructions, and the table of what each may do.

use isacc_bits::{Binary, Comparison, FloatBinary, FloatComparison, FloatConversion, FloatUnary, Resize, Unary};
use isacc_source::Span;
use smallvec::SmallVec;

use crate::{Block, Parameter, Signature, SlotId, SymbolId, Type, Value};

pub type Operands = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub operation: Operation,
    pub operands: Operands,
    pub result: Type,
    pub span: Span,
}

/// What an instruction does. Operands are listed in brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Floats. The bits of an integer or of a float.
    Constant(u128),
    /// Floats. Some value; each use may see another.
    Undefined,
    /// Floats.
    Parameter(u32),
    /// Floats. The address of a function, a label or data.
    Symbol(SymbolId),
    /// Floats. The address of a stack slot.
    Slot(SlotId),

    /// One operand for each distinct predecessor, which stands at the same index here.
    /// Phis come first in their block.
    Phi(Vec<Block>),
    Unary(Unary),
    /// Overflow wraps. A shift by the width or more gives some value; a division by zero may trap.
    Binary(Binary),
    /// Gives a [`Type::BOOL`].
    Compare(Comparison),
    /// The width really changes.
    Resize(Resize),
    FloatUnary(FloatUnary),
    FloatBinary(FloatBinary),
    FloatCompare(FloatComparison),
    FloatConvert(FloatConversion),
    /// `[condition, if true, if false]`
    Select,

    /// `[address]`
    Load(Access),
    /// `[address, value]`
    Store(Access),
    /// `[destination, source, size]`. The two ranges are disjoint or the same.
    Copy(Access),
    /// `[destination, unit, size]`
    Fill(Access),
    /// `[]`. Begins and ends a span in which no interrupt runs, for atomic operations.
    /// No memory access moves across either.
    EnterCritical,
    LeaveCritical,

    /// `[callee, arguments...]`. With exactly one result the call is that value. With more
    /// it is void, and [`Operation::Result`] reads them.
    Call(Box<Call>),
    /// `[inputs...]`. Void; [`Operation::Result`] reads its outputs.
    Assembly(Box<Assembly>),
    /// `[call or assembly]`. Stands in the same block, after its operand.
    Result(u32),

    /// `[size]`. Takes stack space, with this alignment, until the function returns or sets
    /// the stack pointer back.
    Allocate(u64),
    /// `[]`
    StackPointer,
    /// `[address]`
    SetStackPointer,
    /// `[]`. The value of a named machine register.
    ReadRegister(Box<String>),
    /// `[value]`
    WriteRegister(Box<String>),
    /// `[address of a va_list]`. A `va_list` is copied as plain memory.
    VariadicStart,
    /// `[address of a va_list]`. Gives a scalar, or the address of an aggregate.
    VariadicArgument(Box<Parameter>),
    /// `[buffer]`. Gives the `int` 0, and later whatever a [`Operation::LongJump`] passes.
    /// The buffer has room for [`JUMP_BUFFER_CELLS`] of the widest of `int` and the two
    /// kinds of pointer. A function that holds this is never inlined.
    SetJump,
    /// `[buffer, int]`. Does not return.
    LongJump,
}

pub const JUMP_BUFFER_CELLS: u64 = 4;

/// An address space: 0 is data memory, and any other number is a memory of the description.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Space(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// A power of two that divides the address, or both addresses of a copy.
    pub alignment: u32,
    pub volatile: bool,
    pub space: Space,
}

impl Access {
    /// An ordinary access to data memory.
    pub fn aligned(alignment: u64) -> Access {
        Access { alignment: alignment.min(1 << 16) as u32, volatile: false, space: Space::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub signature: Signature,
    /// The next thing is a return of this call's results, and the callee cannot reach the
    /// caller's frame, so the back end may jump instead.
    pub tail: bool,
}

/// Inline assembly. Operands are numbered outputs first, then inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    pub template: Vec<TemplatePiece>,
    pub outputs: Vec<AssemblyOutput>,
    pub inputs: Vec<Constraint>,
    /// Register names as the user wrote them, without `memory` and `cc`.
    pub clobbers: Vec<String>,
    pub clobbers_memory: bool,
    pub volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TemplatePiece {
    Text(String),
    Operand {
        index: usize,
        modifier: Option<char>,
    },
    /// A number that is different for each copy of the statement.
    Unique,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AssemblyOutput {
    pub value: Type,
    /// A register that the user named; otherwise any.
    pub register: Option<String>,
    /// Written before the last input is read.
    pub early: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    Register,
    Named(String),
    /// The register of the output with this index.
    Tied(usize),
    /// A constant, or a symbol plus a constant.
    Immediate,
    /// An immediate if the operand is one, and otherwise a register.
    Either,
    /// The operand is an address, printed as a memory operand. Memory outputs are these too.
    Memory,
}

impl Operation {
    /// Whether the instruction is in no block.
    pub fn floats(&self) -> bool {
        use Operation::*;
        matches!(self, Constant(_) | Undefined | Parameter(_) | Symbol(_) | Slot(_))
    }

    /// Whether the result depends on the operands alone. Division is pure but may trap.
    pub fn is_pure(&self) -> bool {
        use Operation::*;
        self.floats()
            || matches!(
                self,
                Unary(_)
                    | Binary(_)
                    | Compare(_)
                    | Resize(_)
                    | Select
                    | FloatUnary(_)
                    | FloatBinary(_)
                    | FloatCompare(_)
                    | FloatConvert(_)
            )
    }

    /// Whether the instruction must run even when its result is unused.
    pub fn has_effect(&self) -> bool {
        match self {
            Operation::Phi(_) | Operation::Result(_) | Operation::StackPointer | Operation::ReadRegister(_) => false,
            Operation::Load(access) => access.volatile,
            Operation::Assembly(assembly) => {
                assembly.volatile || assembly.clobbers_memory || assembly.inputs.contains(&Constraint::Memory)
            }
            other => !other.is_pure(),
        }
    }

    /// How a load, store, copy or fill reaches memory.
    pub fn access(&self) -> Option<Access> {
        use Operation::*;
        if let Load(access) | Store(access) | Copy(access) | Fill(access) = *self { Some(access) } else { None }
    }

    pub fn is_volatile(&self) -> bool {
        self.access().is_some_and(|access| access.volatile)
    }
}
