//! Text about a running program: why it stopped, and the lines of a trace.

use isacc_bits::Width;
use isacc_cpu::{Instruction, OperandKind};

use super::Machine;
use crate::{BadAccess, Change, Fault, Stop};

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
    pub(super) fn trace_line(&self, address: u64, instruction: Option<&Instruction>) -> String {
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
