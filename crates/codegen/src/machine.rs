//! Machine code before and after register allocation: patterns applied to registers, in blocks.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use isacc_asm::{Argument, Name, Reference};
use isacc_cpu::Formula;
use isacc_ir::Block;
use isacc_ir::analysis::Graph;
use isacc_source::Span;
use smallvec::{SmallVec, smallvec};

use crate::assembly::Assembly;
use crate::pattern::{Cost, PatternId, Step};
use crate::registers::{Physical, RegisterSet};

/// A register of the CPU, or a virtual one that is still to be given one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(u32);

/// As an index, a register is virtual.
impl EntityRef for Register {
    fn new(index: usize) -> Register {
        Register((index + Physical::COUNT) as u32)
    }

    fn index(self) -> usize {
        self.0 as usize - Physical::COUNT
    }
}

impl From<Physical> for Register {
    fn from(register: Physical) -> Register {
        Register(register.0.into())
    }
}

impl Register {
    pub fn physical(self) -> Option<Physical> {
        ((self.0 as usize) < Physical::COUNT).then_some(Physical(self.0 as u8))
    }

    pub fn is_virtual(self) -> bool {
        self.physical().is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    /// Read after something is written, so it shares a register with nothing that is.
    Late,
    Define,
    Modify,
}

impl Role {
    pub fn reads(self) -> bool {
        self != Role::Define
    }

    pub fn writes(self) -> bool {
        matches!(self, Role::Define | Role::Modify)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub register: Register,
    pub role: Role,
}

/// The argument for one of a pattern's immediates.
#[derive(Clone, Debug)]
pub enum Value {
    Direct(Argument),
    /// A formula of the address of a literal-pool word with these contents.
    Pooled(Argument, Arc<Formula>),
}

/// A formula of a label's address.
pub fn labelled(symbol: Name, formula: Option<Arc<Formula>>) -> Argument {
    Argument::Reference(Reference { symbol, addend: 0, formula })
}

pub fn same_argument(first: &Argument, second: &Argument) -> bool {
    match (first, second) {
        (Argument::Number(first), Argument::Number(second)) => first == second,
        (Argument::Reference(first), Argument::Reference(second)) => {
            (&first.symbol, first.addend, &first.formula) == (&second.symbol, second.addend, &second.formula)
        }
        _ => false,
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// `[to, from]`
    Copy,
    /// Defines or uses its operands and is no code.
    Nothing,
    /// The pattern's operands come first; any others are read or written by a callee.
    Pattern(PatternId),
    /// A call to a jump through a register, on a CPU that calls only labels.
    Thunk {
        call: PatternId,
        jump: PatternId,
    },
    /// A push or a pop of several registers, which may also return.
    Listed(Box<Step>),
    Label(Name),
    Assembly(Box<Assembly>),

    /// This and the rest end a block.
    Jump,
    /// Taken, it goes to the first successor. The pattern's target is left open until layout.
    Branch(PatternId),
    /// With a table, the successors are its entries.
    Indirect(PatternId, Option<Name>),
    /// These two still lack the epilogue.
    Return,
    TailCall(PatternId),
    /// Nothing runs after this.
    Stop,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub kind: Kind,
    pub operands: SmallVec<[Operand; 4]>,
    pub values: SmallVec<[Value; 1]>,
    pub clobbers: RegisterSet,
    pub span: Span,
    /// The instruction only helps to move this register from or to its home, and goes if it is spilled.
    pub serves: Option<Register>,
}

impl Instruction {
    pub fn new(kind: Kind, span: Span) -> Instruction {
        Instruction {
            kind,
            operands: SmallVec::new(),
            values: SmallVec::new(),
            clobbers: RegisterSet::EMPTY,
            span,
            serves: None,
        }
    }

    pub fn copy(to: Register, from: Register, span: Span) -> Instruction {
        let operands =
            smallvec![Operand { register: to, role: Role::Define }, Operand { register: from, role: Role::Use }];
        Instruction { operands, ..Instruction::new(Kind::Copy, span) }
    }

    pub fn with(mut self, registers: RegisterSet, role: Role) -> Instruction {
        self.operands.extend(registers.iter().map(|register| Operand { register: register.into(), role }));
        self
    }

    /// The destination and source of a copy.
    pub fn copied(&self) -> Option<(Register, Register)> {
        matches!(self.kind, Kind::Copy).then(|| (self.operands[0].register, self.operands[1].register))
    }

    pub fn physical(&self, wanted: fn(Role) -> bool) -> RegisterSet {
        self.operands
            .iter()
            .filter(|operand| wanted(operand.role))
            .filter_map(|operand| operand.register.physical())
            .collect()
    }

    pub fn written(&self) -> RegisterSet {
        self.physical(Role::writes) | self.clobbers
    }

    /// Whether one instruction can stand for another, once registers are allocated.
    pub fn is_same_as(&self, other: &Instruction) -> bool {
        let same_kind = match (&self.kind, &other.kind) {
            (Kind::Pattern(own), Kind::Pattern(other)) => own == other,
            (Kind::Listed(own), Kind::Listed(other)) => {
                Arc::ptr_eq(&own.rule, &other.rule) && own.sources == other.sources
            }
            (Kind::Copy, Kind::Copy) | (Kind::Jump, Kind::Jump) | (Kind::Stop, Kind::Stop) => true,
            _ => false,
        };
        let same_value = |pair: (&Value, &Value)| match pair {
            (Value::Direct(own), Value::Direct(other)) | (Value::Pooled(own, _), Value::Pooled(other, _)) => {
                same_argument(own, other)
            }
            _ => false,
        };
        same_kind
            && self.operands == other.operands
            && self.clobbers == other.clobbers
            && self.values.iter().zip(&other.values).all(same_value)
    }

    pub fn live_before(&self, after: RegisterSet) -> RegisterSet {
        (after - self.written()) | self.physical(Role::reads)
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// The last one ends the block.
    pub instructions: Vec<Instruction>,
    pub successors: SmallVec<[Block; 2]>,
    /// How often it runs for each entry to the function.
    pub frequency: f32,
    /// For a branch, the share of those times that it is taken.
    pub taken: f32,
}

impl BlockData {
    pub fn insert_before_end(&mut self, instructions: impl IntoIterator<Item = Instruction>) {
        let end = self.instructions.len() - 1;
        self.instructions.splice(end..end, instructions);
    }
}

/// Instructions with virtual registers of their own, of which the first stands for one of the user's.
#[derive(Debug)]
pub struct Snippet {
    pub instructions: Vec<Instruction>,
    pub classes: Vec<RegisterSet>,
    pub cost: Cost,
}

/// Where a value is when it is not in a register.
#[derive(Clone, Debug, Default)]
pub enum Home {
    #[default]
    Unassigned,
    /// At this distance from the top of the stack.
    Slot(u64),
    /// Nowhere: it is made again.
    Remade(Arc<Snippet>),
}

/// How far a virtual register has been cut up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It may still be split around loops nested deeper than this.
    Region(u32),
    /// It serves a few instructions of one block.
    Local,
    /// It cannot be made any shorter.
    Pinned,
}

#[derive(Clone, Debug)]
pub struct Virtual {
    pub class: RegisterSet,
    pub stage: Stage,
    pub home: Home,
    /// It is used only before the prologue.
    pub is_early: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The first is the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub virtuals: PrimaryMap<Register, Virtual>,
    /// Blocks whose address is taken.
    pub labels: Vec<(Name, Block)>,
    /// `longjmp` may come back into it, at a time that its control flow does not show.
    pub has_landing: bool,
    pub makes_calls: bool,
}

impl Function {
    pub const ENTRY: Block = isacc_ir::Function::ENTRY;

    pub fn graph(&self) -> Graph {
        Graph::new(self.blocks.len(), |block| self.blocks[block].successors.iter().copied())
    }

    pub fn fresh(&mut self, class: RegisterSet, stage: Stage) -> Register {
        self.virtuals.push(Virtual { class, stage, home: Home::Unassigned, is_early: false })
    }

    pub fn class(&self, register: Register) -> RegisterSet {
        register.physical().map_or_else(|| self.virtuals[register].class, RegisterSet::from)
    }

    /// Narrows a register's class to what an operand allows, if that leaves it room. A class
    /// that is too small would make a long-lived value hard to place, so the caller then copies.
    pub fn constrain(&mut self, register: Register, allowed: RegisterSet) -> bool {
        let class = self.class(register);
        if (class - allowed).is_empty() {
            return true;
        }
        let is_roomy = (class & allowed).len() >= ROOMY;
        if is_roomy {
            self.virtuals[register].class = class & allowed;
        }
        is_roomy
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.values().flat_map(|block| &block.instructions)
    }

    /// The registers that are live on entry to each block, once all are physical.
    pub fn live_in(&self) -> SecondaryMap<Block, RegisterSet> {
        let order = self.graph().order;
        let summary = |&block: &Block| {
            let instructions = self.blocks[block].instructions.iter().rev();
            let start = (RegisterSet::EMPTY, RegisterSet::EMPTY);
            instructions.fold(start, |(read, written), instruction| {
                (instruction.live_before(read), written | instruction.written())
            })
        };
        let summaries: Vec<_> = order.iter().map(summary).collect();
        let (mut live, mut changed) = (SecondaryMap::<Block, RegisterSet>::new(), true);
        while std::mem::take(&mut changed) {
            for (&block, &(read, written)) in order.iter().zip(&summaries).rev() {
                let after =
                    self.blocks[block].successors.iter().fold(RegisterSet::EMPTY, |all, &next| all | live[next]);
                changed |= std::mem::replace(&mut live[block], (after - written) | read) != live[block];
            }
        }
        live
    }

    /// Appends a snippet in which `register` is what it loads, stores or makes.
    pub fn instantiate(
        &mut self,
        snippet: &Snippet,
        register: Register,
        serves: Option<Register>,
        span: Span,
        code: &mut Vec<Instruction>,
    ) {
        let stand_in = if self.constrain(register, snippet.classes[0]) {
            register
        } else {
            self.fresh(snippet.classes[0], Stage::Pinned)
        };
        let own = snippet.classes[1..].iter().map(|&class| self.fresh(class, Stage::Pinned));
        let registers: SmallVec<[Register; 4]> = [stand_in].into_iter().chain(own).collect();
        let mentions = snippet.instructions.iter().flat_map(|instruction| &instruction.operands);
        let is_read =
            mentions.filter(|operand| operand.register == Register::new(0)).all(|operand| !operand.role.writes());
        let start = code.len();
        code.extend((stand_in != register && is_read).then(|| Instruction::copy(stand_in, register, span)));
        for instruction in &snippet.instructions {
            let mut instruction = Instruction { span, ..instruction.clone() };
            for operand in instruction.operands.iter_mut().filter(|operand| operand.register.is_virtual()) {
                operand.register = registers[operand.register.index()];
            }
            code.push(instruction);
        }
        code.extend((stand_in != register && !is_read).then(|| Instruction::copy(register, stand_in, span)));
        code[start..].iter_mut().for_each(|instruction| instruction.serves = serves);
    }

    /// Lifts instructions out as a snippet about `subject`.
    pub fn snippet(&self, instructions: &[Instruction], subject: Register, cost: Cost) -> Snippet {
        let (mut instructions, mut registers) = (instructions.to_vec(), vec![subject]);
        for operand in instructions
            .iter_mut()
            .flat_map(|instruction| &mut instruction.operands)
            .filter(|operand| operand.register.is_virtual())
        {
            if !registers.contains(&operand.register) {
                registers.push(operand.register);
            }
            operand.register =
                Register::new(registers.iter().position(|&known| known == operand.register).unwrap_or(0));
        }
        Snippet { instructions, classes: registers.iter().map(|&register| self.class(register)).collect(), cost }
    }
}

/// The fewest registers to which a value's class may be narrowed.
pub const ROOMY: usize = 4;
