//! Boards, and the `sim` board that every description has.

use isacc_source::{Diagnostic, Span};

use super::lexer::Kind;
use super::names::{Meaning, Scope};
use super::{Parser, Result, error};
use crate::{Board, Device, Memory, MemoryId, Range, Region, Role, Setting, SettingValue};

/// The most bytes that a memory gets when no board says how much of it there is.
const DEFAULT_BYTES: u128 = 256 << 20;
const DEFAULT_CLOCK: u64 = 1_000_000;
const HOST_WORDS: u32 = 8;

fn default_size(memory: &Memory) -> u64 {
    memory.size.min(DEFAULT_BYTES / memory.bytes_per_unit() as u128) as u64
}

pub fn empty_board(name: &str, documentation: String, span: Span) -> Board {
    Board {
        name: name.into(),
        documentation,
        regions: Vec::new(),
        reserved: Vec::new(),
        devices: Vec::new(),
        runtime: Vec::new(),
        reset: 0,
        stack: None,
        clock: DEFAULT_CLOCK,
        unmapped_is_zero: false,
        is_process: false,
        span,
    }
}

impl Parser<'_> {
    pub fn board(&mut self) -> Result<()> {
        let name = self.name("the name of the board")?;
        self.require_machine(name.span)?;
        let (mut board, mut reset) =
            (empty_board(&name.text, std::mem::take(&mut self.documentation), name.span), None);
        let adds = |word: &str| !matches!(word, "reset" | "stack" | "clock" | "unmapped");
        self.settings(adds, |parser| {
            let word = parser.name("`rom`, `ram`, a setting or a device")?;
            let last_address = |memory: &Memory| (memory.size - 1) as u64;
            match &*word.text {
                "rom" | "ram" => parser.region(word.is("ram"), word.span, &mut board)?,
                "reserve" => board.reserved.push(parser.range(parser.cpu.data)?),
                "reset" => reset = Some(parser.number("the address", 0..=last_address(parser.cpu.code_memory()))?),
                "stack" => {
                    board.stack = Some(
                        parser.number("the address", 0..=last_address(parser.cpu.data_memory()).saturating_add(1))?,
                    )
                }
                "clock" => board.clock = parser.number("the clock rate", 1..=u64::MAX)?,
                "runtime" => board.runtime.extend(parser.list(Self::path)?),
                "unmapped" => board.unmapped_is_zero = parser.choice(&[("fault", false), ("zero", true)])?,
                kind => board.devices.push(parser.device(kind, word.span)?),
            }
            Ok(())
        })?;
        let in_code = board.regions.iter().filter(|region| region.range.memory == self.cpu.code);
        board.reset = reset.or(in_code.map(|region| region.range.start).min()).unwrap_or(0);
        self.spend(self.cpu.boards.len(), name.span)?;
        board.is_process = self.cpu.board(&board.name).is_some_and(|earlier| earlier.is_process);
        self.cpu.boards.retain(|earlier| earlier.name != board.name);
        self.cpu.boards.push(board);
        Ok(())
    }

    fn range(&mut self, default: MemoryId) -> Result<Range> {
        let first = self.peek().span;
        let start = self.number("the address", 0..=u64::MAX)?;
        self.expect("size")?;
        let size = self.number("the size", 1..=u64::MAX)?;
        let memory = if self.eat("in") { self.memory_name()? } else { default };
        self.check_within(memory, u128::from(start) + u128::from(size), self.since(first))?;
        Ok(Range { memory, start, size })
    }

    fn check_within(&self, memory: MemoryId, end: u128, span: Span) -> Result<()> {
        match &self.cpu.memories[memory] {
            Memory { name, size, .. } if end > *size => {
                error(span, format!("this reaches {:#x}, but the last address of `{name}` is {:#x}", end - 1, size - 1))
            }
            _ => Ok(()),
        }
    }

    fn region(&mut self, writable: bool, start: Span, board: &mut Board) -> Result<()> {
        let range = self.range(if writable { self.cpu.data } else { self.cpu.code })?;
        let last = |range: Range| range.start + (range.size - 1);
        self.spend(board.regions.len(), start)?;
        let mut earlier = board.regions.iter().map(|region| region.range);
        if let Some(other) = earlier
            .find(|&other| other.memory == range.memory && other.start <= last(range) && range.start <= last(other))
        {
            let problem = format!("this overlaps the memory from {:#x} to {:#x}", other.start, last(other));
            return Err(Diagnostic::error(self.since(start), problem));
        }
        board.regions.push(Region { range, writable, blank: writable && self.eat("blank") });
        Ok(())
    }

    fn device(&mut self, kind: &str, start: Span) -> Result<Device> {
        let address = self.eat("at").then(|| self.number("the address", 0..=u64::MAX)).transpose()?;
        let memory = if self.eat("in") { self.memory_name()? } else { self.cpu.data };
        let (span, mut settings) = (self.since(start), Vec::new());
        self.check_within(memory, u128::from(address.unwrap_or(0)) + 1, span)?;
        if self.continues_with("{") {
            self.block(|parser| parser.setting().map(|setting| settings.push(setting)))?;
        } else if !self.at_end_of_entry() {
            let problem = Diagnostic::error(
                start,
                format!("`{kind}` is not a setting of a board; a device is written `{kind} at ADDRESS`"),
            );
            return Err(
                problem.suggest(kind, ["rom", "ram", "reserve", "reset", "stack", "clock", "runtime", "unmapped"])
            );
        }
        Ok(Device { kind: kind.into(), memory, address, settings, span })
    }

    fn setting(&mut self) -> Result<Setting> {
        let (name, mut values) = (self.name("the name of a setting")?, Vec::new());
        while !self.at_end_of_entry() {
            let is_constant = matches!(self.find(&self.peek().text, &Scope::default()), Some(Meaning::Constant(_)));
            values.push(match self.peek().kind {
                Kind::Quote => SettingValue::Text(self.string()?),
                Kind::Name if !is_constant => SettingValue::Text(self.advance().text.to_string()),
                _ => SettingValue::Number(self.constant()?),
            });
            self.eat(",");
        }
        Ok(Setting { name: name.text.to_string(), values, span: self.since(name.span) })
    }

    pub fn finish_boards(&mut self) {
        if self.cpu.board("sim").is_none() {
            self.cpu.boards.insert(0, self.simulator());
        }
        let cpu = &mut self.cpu;
        let unit = cpu.memories[cpu.data].unit;
        for board in &mut cpu.boards {
            for register in cpu.registers.values() {
                let Role::InMemory(start) = register.role else { continue };
                let size = u64::from(register.width / unit);
                match board.reserved.last_mut() {
                    Some(last) if last.memory == cpu.data && last.start.checked_add(last.size) == Some(start) => {
                        last.size += size
                    }
                    _ => board.reserved.push(Range { memory: cpu.data, start, size }),
                }
            }
            // A memory that the board does not mention, such as a return stack, is all there.
            for (id, memory) in &cpu.memories {
                let mentioned = board.regions.iter().map(|region| region.range.memory);
                let mut mentioned =
                    mentioned.chain(board.devices.iter().map(|device| device.memory).filter(|&used| used != cpu.data));
                if !mentioned.any(|used| used == id) {
                    let range = Range { memory: id, start: 0, size: default_size(memory) };
                    board.regions.push(Region { range, writable: id != cpu.code || id == cpu.data, blank: false });
                }
            }
        }
    }

    fn simulator(&self) -> Board {
        let (data, memory) = (self.cpu.data, self.cpu.data_memory());
        let mut board = empty_board("sim", "All the memory that fits, and a port to the host.".into(), self.cpu.span);
        let port = u128::from(HOST_WORDS * self.cpu.word.div_ceil(memory.unit));
        if memory.size > port {
            let address = (memory.size - port) as u64;
            let range = Range { memory: data, start: 0, size: default_size(memory).min(address) };
            board.regions.push(Region { range, writable: true, blank: false });
            board.devices.push(Device {
                kind: "host".into(),
                memory: data,
                address: Some(address),
                settings: Vec::new(),
                span: self.cpu.span,
            });
        }
        board
    }
}
