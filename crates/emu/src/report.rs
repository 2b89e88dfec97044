//! Text about a running program: why it stopped, and the lines of a trace.

use isacc_bits::Width;
use isacc_cpu::{Cpu, Instruction, OperandKind};
use isacc_object::{Binding, Program, SectionKind, SymbolKind};

use crate::{BadAccess, Change, Fault, Machine, Stop};

/// Names for addresses in code.
#[derive(Default)]
pub struct Symbols(Vec<Named>);

pub struct Named {
    pub start: u64,
    /// That of its section, for a label that has no size.
    pub end: u64,
    pub name: String,
    pub is_sized: bool,
}

impl Symbols {
    /// A label within a function of known size is left out, so that the function is named.
    pub fn of(cpu: &Cpu, program: &Program) -> Symbols {
        let mut candidates = Vec::new();
        for symbol in
            program.symbols.iter().filter(|one| matches!(one.kind, SymbolKind::Function | SymbolKind::Unknown))
        {
            if let Some(section) = symbol.section.and_then(|index| program.sections.get(index))
                && section.memory == cpu.code
                && section.kind != SectionKind::Unloaded
                && !symbol.name.starts_with(".L")
                && !isacc_cpu::Elf::is_mark(&symbol.name)
            {
                candidates.push((symbol, section.address.saturating_add(section.size)));
            }
        }
        candidates.sort_by_key(|(symbol, _)| (symbol.address, symbol.size == 0, symbol.binding == Binding::Local));
        let (mut symbols, mut free) = (Vec::new(), 0);
        for (symbol, section_end) in candidates {
            let start = symbol.address;
            if start >= free {
                free = start.saturating_add(symbol.size.max(1));
                symbols.push(Named {
                    start,
                    end: if symbol.size > 0 { free } else { section_end },
                    name: symbol.name.clone(),
                    is_sized: symbol.size > 0,
                });
            }
        }
        Symbols(symbols)
    }

    /// The function that holds an address, or else the label before it.
    pub fn find(&self, address: u64) -> Option<&Named> {
        self.0[..self.0.partition_point(|named| named.start <= address)].last().filter(|named| address < named.end)
    }

    /// Such as `main+0x1c`.
    pub fn name(&self, address: u64) -> Option<String> {
        self.find(address).map(|named| match address - named.start {
            0 => named.name.clone(),
            offset => format!("{}+{offset:#x}", named.name),
        })
    }
}

fn hexadecimal(value: impl Into<u128>, width: Width) -> String {
    format!("{:01$x}", value.into(), width.div_ceil(4) as usize)
}

impl Machine<'_> {
    /// What to tell the user about a stop; `None` if the program simply ended.
    pub fn explain(&self, stop: Stop) -> Option<String> {
        let reason = match stop {
            Stop::Exit(_) | Stop::Halt | Stop::Spin | Stop::OutputFailed => return None,
            Stop::Limit => format!("step limit reached after {} instructions", self.counts().instructions),
            Stop::Fault(fault) => self.explain_fault(fault),
        };
        let pc = self.pc();
        let place = self.symbols.name(pc).map_or_else(String::new, |name| format!(" in {name}"));
        let shown = self.instruction_at(pc).map(|instruction| self.disassemble(&instruction)).unwrap_or_else(|| {
            let unit = self.cpu.code_memory().unit;
            let units = self.read_units(self.cpu.code, pc, self.cpu.word.div_ceil(unit).into());
            Vec::from_iter(units.iter().map(|&value| hexadecimal(value, unit))).join(" ")
        });
        Some(format!("{reason}, at {pc:#x}{place}{}{shown}", if shown.is_empty() { "" } else { ": " }))
    }

    fn explain_fault(&self, fault: Fault) -> String {
        let instruction = self.instruction_at(self.pc());
        let reason = match fault {
            Fault::Illegal if instruction.is_some_and(|instruction| instruction.rule.effect.is_none()) => {
                "illegal instruction: the description gives it no effect"
            }
            Fault::Illegal => "illegal instruction",
            Fault::Breakpoint => "breakpoint",
            Fault::SystemCall => "system call on a board with no operating system",
            Fault::StackOverflow => "stack overflow",
            Fault::Abort => "aborted",
            Fault::Arithmetic => "arithmetic trap",
            Fault::Memory(None) => "bad memory access: misaligned or refused by the CPU",
            Fault::Memory(Some((access, memory, address))) => {
                let (action, problem) = match access {
                    BadAccess::Fetch => ("fetch from", "has nothing"),
                    BadAccess::Load => ("load from", "has nothing"),
                    BadAccess::Store => ("store to", "has nothing"),
                    BadAccess::StoreToRom => ("store to", "has ROM"),
                };
                let (memory, board) = (&self.cpu.memories[memory].name, &self.board().name);
                return format!("bad memory access: {action} {memory}[{address:#x}], where board `{board}` {problem}");
            }
        };
        reason.to_owned()
    }

    pub fn disassemble(&self, instruction: &Instruction) -> String {
        self.cpu.print(instruction, |operand, value| {
            let is_address = instruction.rule.operands[operand].kind == OperandKind::Address;
            self.symbols.name(value.try_into().ok().filter(|_| is_address)?)
        })
    }

    /// The name of a place in code, such as `main+0x1c`.
    pub fn symbol(&self, address: u64) -> Option<String> {
        self.symbols.name(address)
    }

    /// The cycle count, address, instruction and changes. No instruction means the entry to an interrupt.
    pub(crate) fn trace_line(&self, address: u64, instruction: Option<&Instruction>) -> String {
        let changes = self.changes().iter().map(|change| match *change {
            Change::Register { register, new, .. } => {
                let register = &self.cpu.registers[register];
                format!(" {}={}", register.name, hexadecimal(new, register.width))
            }
            Change::Store { memory, address, value, width } => {
                format!(" {}[{address:x}]={}", self.cpu.memories[memory].name, hexadecimal(value, width))
            }
        });
        let line = format!(
            "{:>8} {} {:<20} {:<28}{}",
            self.counts().cycles,
            hexadecimal(address, self.cpu.code_memory().address),
            self.symbols.name(address).unwrap_or_default(),
            instruction.map_or_else(|| "(interrupt)".to_owned(), |instruction| self.disassemble(instruction)),
            String::from_iter(changes),
        );
        format!("{}\n", line.trim_end())
    }
}
