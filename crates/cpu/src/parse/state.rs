//! The CPU itself, its memories and its interrupts.

use isacc_bits::Endian;
use isacc_source::Span;

use super::names::{Meaning, Scope};
use super::{Parser, Result, error};
use crate::{ExpressionKind, Interrupts, Memory, MemoryId, Place, Role};

impl Parser<'_> {
    pub fn cpu_block(&mut self) -> Result<()> {
        let name = self.name("the name of the CPU")?;
        (self.cpu.name, self.cpu.span) = (name.text.to_string(), name.span);
        if !self.documentation.is_empty() {
            self.cpu.documentation = std::mem::take(&mut self.documentation);
        }
        let earlier_word = self.cpu.word;
        self.settings(
            |_| false,
            |parser| {
                match parser.keyword(&["word", "endian", "misprediction"])? {
                    "word" => parser.cpu.word = parser.number("the width of a word", 1..=64)?,
                    "misprediction" => parser.cpu.misprediction = parser.number("a number of cycles", 0..=1000)?,
                    _ => parser.cpu.endian = parser.choice(&[("little", Endian::Little), ("big", Endian::Big)])?,
                }
                Ok(())
            },
        )?;
        if self.cpu.word != earlier_word && !self.cpu.rules.is_empty() {
            return error(name.span, format!("the instructions so far were read with a word of {earlier_word} bits"));
        }
        if self.cpu.word == 0 { error(name.span, "say how wide a register is, as in `word 16`") } else { Ok(()) }
    }

    pub fn require_machine(&self, span: Span) -> Result<()> {
        if self.cpu.word == 0 {
            error(span, "a description starts by naming its CPU, as in `cpu tiny { word 16 }`")
        } else if self.cpu.memories.is_empty() {
            error(span, "declare a memory first, as in `memory ram { unit 8; address 16 }`")
        } else {
            Ok(())
        }
    }

    pub fn memory(&mut self) -> Result<()> {
        let (name, id) = (self.name("the name of the memory")?, self.cpu.memories.next_key());
        let mut memory =
            Memory { name: name.text.to_string(), unit: 0, address: 0, size: 0, aligned: false, span: name.span };
        self.settings(
            |word| word == "holds",
            |parser| {
                match parser.keyword(&["unit", "address", "size", "aligned", "holds"])? {
                    "unit" => memory.unit = parser.number("the width of a unit", 1..=64)?,
                    "address" => memory.address = parser.number("the width of an address", 1..=64)?,
                    "size" => memory.size = parser.number("the size", 1..=1 << 64)?,
                    "aligned" => memory.aligned = true,
                    _ => drop(parser.list(|parser| parser.claim(id))?),
                }
                Ok(())
            },
        )?;
        if memory.unit == 0 || memory.address == 0 {
            return error(
                name.span,
                "a memory needs the bits in a `unit` and in an `address`, as in `{ unit 8; address 16 }`",
            );
        } else if memory.size > 1 << memory.address {
            return error(name.span, format!("{}-bit addresses cannot reach {} units", memory.address, memory.size));
        } else if memory.size == 0 {
            memory.size = 1 << memory.address;
        }
        self.cpu.memories.push(memory);
        self.declare(&name, Meaning::Memory(id))
    }

    fn claim(&mut self, memory: MemoryId) -> Result<()> {
        let span = self.peek().span;
        let what = self.keyword(&["code", "data"])?;
        let in_memory = self.cpu.registers.values().any(|register| matches!(register.role, Role::InMemory(_)));
        if self.claims.contains(&what) {
            return error(span, format!("another memory already holds {what}"));
        } else if in_memory
            || !self.cpu.rules.is_empty()
            || !self.cpu.boards.is_empty()
            || !self.cpu.elf.relocations.is_empty()
            || self.cpu.interrupts.is_some()
        {
            return error(
                span,
                format!("the memory that holds {what} must be declared before anything that uses a memory"),
            );
        }
        self.claims.push(what);
        *(if what == "code" { &mut self.cpu.code } else { &mut self.cpu.data }) = memory;
        Ok(())
    }

    pub fn memory_name(&mut self) -> Result<MemoryId> {
        let name = self.name("the name of a memory")?;
        match self.look_up(&name.text, name.span, &Scope::default())? {
            Meaning::Memory(memory) => Ok(memory),
            other => other.is_not(&name.text, name.span, "a memory"),
        }
    }

    pub fn interrupts(&mut self, span: Span) -> Result<()> {
        self.require_machine(span)?;
        let (mut entry, mut sampled_early, mut destroys, mut finish, mut critical) =
            (None, false, Vec::new(), None, None);
        self.settings(
            |_| false,
            |parser| {
                match parser.keyword(&["when", "sampled", "destroys", "return", "critical"])? {
                    "when" => {
                        let term = parser.term()?;
                        let enabled = parser.value(&term, &Scope::default())?.fit(1)?;
                        if enabled.any(&mut |part| matches!(part.kind, ExpressionKind::Read(Place::Memory(..)))) {
                            return error(term.span, "this condition may read only registers");
                        }
                        let cycles = if parser.eat("cycles") { parser.cycles()? } else { 0 };
                        entry = Some((enabled, cycles, parser.effect(&Scope::default())?.0));
                    }
                    "sampled" => sampled_early = parser.choice(&[("early", true), ("late", false)])?,
                    "destroys" => destroys = parser.registers()?,
                    "return" => finish = Some(parser.string()?),
                    _ => critical = Some([parser.string()?, parser.expect(",").and_then(|()| parser.string())?]),
                }
                Ok(())
            },
        )?;
        let Some((enabled, cycles, entry)) = entry else {
            return error(span, "say when an interrupt is taken and what it does: `when CONDITION { … }`");
        };
        self.cpu.interrupts = Some(Interrupts { enabled, sampled_early, entry, cycles, destroys, finish, critical });
        Ok(())
    }
}
