//! A description after it has been checked. Loops, formats, functions and includes are gone;
//! forms remain as grammar rules.

mod abi;
mod board;
mod debugger;
mod dialect;
mod effect;
mod formula;
mod linux;
mod rule;
mod state;
mod table;
mod toolchain;

pub use abi::*;
pub use board::*;
pub use debugger::*;
pub use dialect::*;
pub use effect::*;
pub use formula::*;
pub use linux::*;
pub use rule::*;
pub use state::*;
pub use table::*;
pub use toolchain::*;

use cranelift_entity::PrimaryMap;
use isacc_bits::{Endian, Width};
use isacc_source::Span;

use crate::FlatRules;

#[derive(Clone, Debug)]
pub struct Cpu {
    pub name: String,
    pub documentation: String,
    pub span: Span,
    pub word: Width,
    pub endian: Endian,
    /// The cycles lost when a branch was predicted wrongly. Only the compiler counts them.
    pub misprediction: u32,
    pub memories: PrimaryMap<MemoryId, Memory>,
    pub code: MemoryId,
    pub data: MemoryId,
    /// All state but memory and the program counter; flags too.
    pub registers: PrimaryMap<RegisterId, Register>,
    pub files: PrimaryMap<RegisterFileId, RegisterFile>,
    /// Instructions, and the alternatives of forms.
    pub rules: PrimaryMap<RuleId, Rule>,
    pub forms: PrimaryMap<FormId, Form>,
    pub pseudos: PrimaryMap<PseudoId, Pseudo>,
    /// What a line of assembly can be, in the order in which the assembler tries them.
    pub spellings: Vec<Spelling>,
    pub floats: Floats,
    pub syntax: Syntax,
    pub dialects: Dialects,
    pub elf: Elf,
    pub abi: Option<Abi>,
    pub library: Library,
    pub debugger: Debugger,
    pub linux: Option<Linux>,
    pub interrupts: Option<Interrupts>,
    /// One of them is named `sim`.
    pub boards: Vec<Board>,
    /// It is a built-in description as it stands, which has passed [`lint`](crate::lint()).
    pub is_built_in: bool,
    pub flattened: FlatRules,
    pub(crate) equivalences: crate::patch::Equivalences,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spelling {
    Instruction(RuleId),
    Pseudo(PseudoId),
}

impl Cpu {
    pub fn instructions(&self) -> impl Iterator<Item = RuleId> + '_ {
        self.spellings.iter().filter_map(|spelling| match *spelling {
            Spelling::Instruction(rule) => Some(rule),
            Spelling::Pseudo(_) => None,
        })
    }

    pub fn syntax_of(&self, spelling: Spelling) -> (&[SyntaxPiece], &PrimaryMap<OperandId, Operand>) {
        match spelling {
            Spelling::Instruction(rule) => (&self.rules[rule].syntax, &self.rules[rule].operands),
            Spelling::Pseudo(pseudo) => (&self.pseudos[pseudo].syntax, &self.pseudos[pseudo].operands),
        }
    }

    pub fn code_memory(&self) -> &Memory {
        &self.memories[self.code]
    }

    pub fn data_memory(&self) -> &Memory {
        &self.memories[self.data]
    }

    /// An empty name stands for the default: `linux` where the description has a `linux` block, and otherwise `sim`.
    pub fn board(&self, name: &str) -> Option<&Board> {
        let default = if self.linux.is_some() { "linux" } else { "sim" };
        self.boards.iter().find(|board| board.name == if name.is_empty() { default } else { name })
    }

    /// Finds a register by any of its names.
    pub fn register(&self, name: &str) -> Option<RegisterId> {
        let mut members = self.files.values().flat_map(|file| &file.members);
        let member = members.find(|member| member.names.iter().any(|known| known == name));
        let single = || self.registers.iter().find(|(_, register)| register.name == name).map(|(id, _)| id);
        member.map(|member| member.register).or_else(single)
    }
}
