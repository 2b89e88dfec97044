//! A CPU on a board: how one is made and loaded, and what can be seen of it. `run` makes it go.

mod report;
mod run;
mod watch;

use isacc_bits::mask_u64;
use isacc_cpu::{Board, Cpu, Instruction, Interrupts, MemoryId, Range, RegisterId, Role, Units};
use isacc_object::{Program, SectionKind};
use isacc_source::{Diagnostic, Diagnostics};

use crate::devices::Devices;
use crate::fetch::Fetcher;
use crate::linux::Process;
use crate::memory::{Memories, Stored};
use crate::native::Native;
use crate::slots::Slots;
use crate::state::Journal;
use crate::translate::Translator;
use crate::{Change, Counts, Screen, Symbols};

pub struct Machine<'a> {
    cpu: &'a Cpu,
    board: &'a Board,
    /// `None` also when no device can request one.
    interrupts: Option<&'a Interrupts>,
    pc: u64,
    counts: Counts,
    slots: Slots,
    memories: Memories,
    devices: Devices,
    fetcher: Fetcher<'a>,
    translator: Translator<'a>,
    native: Native,
    journal: Journal,
    watch: watch::Watch,
    /// Jumps that wait for their delay slots.
    jumps: Vec<run::Jump>,
    is_tracing: bool,
    /// The ROMs in code memory that no image has been loaded into.
    empty_roms: Vec<Range>,
    /// On a board with an operating system.
    process: Option<Process<'a>>,
    symbols: Symbols,
}

impl<'a> Machine<'a> {
    /// The machine at reset, with nothing loaded.
    pub fn new(cpu: &'a Cpu, board: &'a Board) -> Result<Machine<'a>, Diagnostics> {
        if cpu.registers.len() > Slots::MOST_REGISTERS {
            let message = format!("the emulator takes at most {} registers", Slots::MOST_REGISTERS);
            return Err(Diagnostic::error(cpu.span, message).into());
        }
        let devices = Devices::new(cpu, board)?;
        let regions: Vec<_> = devices.regions().chain(board.regions.iter().copied()).collect();
        let memories = Memories::new(cpu, board, &regions, &devices.port_ranges())?;
        let interrupts = cpu.interrupts.as_ref().filter(|_| devices.have_interrupts());
        let roms = board.regions.iter().filter(|region| !region.writable && region.range.memory == cpu.code);
        let mut machine = Machine {
            cpu,
            board,
            interrupts,
            pc: board.reset,
            counts: Counts::default(),
            slots: Slots::new(cpu.registers.len()),
            memories,
            devices,
            fetcher: Fetcher::new(cpu, board),
            translator: Translator::new(cpu, interrupts.map(|interrupts| &interrupts.enabled)),
            native: Native::default(),
            journal: Journal::default(),
            watch: watch::Watch::default(),
            jumps: Vec::new(),
            is_tracing: false,
            empty_roms: roms.map(|region| region.range).collect(),
            process: Process::new(cpu, board, &Program::default()),
            symbols: Symbols::default(),
        };
        for (id, register) in cpu.registers.iter().filter(|(_, register)| register.role == Role::Plain) {
            machine.set_register(id, register.reset as u64);
        }
        Ok(machine)
    }

    /// Loads a program's sections, learns its symbols, and goes to its entry.
    pub fn load(&mut self, program: &Program) -> Result<(), Diagnostic> {
        self.process = Process::new(self.cpu, self.board, program);
        for section in program.loaded().filter(|_| self.process.is_some()) {
            let range = Range { memory: section.memory, start: section.address, size: section.size };
            self.memories.provide(self.cpu, range);
        }
        for section in program.sections.iter().filter(|section| section.kind != SectionKind::Unloaded) {
            self.load_image(section.memory, section.load_address, &section.bytes)
                .map_err(|error| error.note(format!("section `{}` is loaded there", section.name)))?;
        }
        self.symbols = Symbols::of(self.cpu, program);
        self.set_pc(program.entry);
        Ok(())
    }

    /// Loads an image at the board's reset address, and starts there.
    pub fn load_rom(&mut self, bytes: &[u8]) -> Result<(), Diagnostic> {
        self.set_pc(self.board.reset);
        self.load_image(self.cpu.code, self.board.reset, bytes)
    }

    /// Fills RAM or ROM with units, each padded to whole bytes.
    pub fn load_image(&mut self, memory: MemoryId, address: u64, bytes: &[u8]) -> Result<(), Diagnostic> {
        let description = &self.cpu.memories[memory];
        let (name, each) = (&description.name, description.bytes_per_unit());
        let error = Diagnostic::unplaced;
        if !bytes.len().is_multiple_of(each) {
            let length = bytes.len();
            return Err(error(format!("the image has {length} bytes, but each unit of `{name}` takes {each}")));
        }
        let mut trimmed = Vec::new();
        if !description.unit.is_multiple_of(8) {
            self.cpu.units_to_bytes(memory, &Vec::from_iter(self.cpu.units_from_bytes(memory, bytes)), &mut trimmed);
        }
        let filled = address..address.saturating_add((bytes.len() / each) as u64);
        let is_missed = |rom: &Range| filled.end <= rom.start || rom.start.saturating_add(rom.size) <= filled.start;
        self.empty_roms.retain(|rom| rom.memory != memory || is_missed(rom));
        self.forget_code();
        self.memories.fill(self.cpu, memory, address, if trimmed.is_empty() { bytes } else { &trimmed }).map_err(
            |address| error(format!("board `{}` has no RAM or ROM at {address:#x} in `{name}`", self.board.name)),
        )
    }

    fn forget_code(&mut self) {
        self.fetcher.forget(&mut self.memories, self.journal.patched.drain(..));
        self.forget_traces();
        self.mark_watched();
    }

    fn forget_traces(&mut self) {
        self.translator.forget(&mut self.slots);
        self.native.forget();
    }

    /// What persistent memory holds, without the zeros at its end; `None` if the board has none.
    pub fn storage(&self) -> Option<&[u8]> {
        let range = self.devices.storage()?;
        let each = self.cpu.memories[range.memory].bytes_per_unit();
        let bytes = self.memories.bytes_from(range.memory, range.start);
        Some(&bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| (last + 1).next_multiple_of(each))])
    }

    /// Fills persistent memory with what [`Machine::storage`] gave in an earlier run.
    pub fn load_storage(&mut self, bytes: &[u8]) -> Result<(), Diagnostic> {
        let (board, error) = (&self.board.name, Diagnostic::unplaced);
        let range = self.devices.storage().ok_or_else(|| error(format!("board `{board}` has no `storage`")))?;
        let room = u128::from(range.size) * self.cpu.memories[range.memory].bytes_per_unit() as u128;
        if bytes.len() as u128 > room {
            let length = bytes.len();
            return Err(error(format!("the image has {length} bytes, but the `storage` of `{board}` holds {room}")));
        }
        self.load_image(range.memory, range.start, bytes)
    }

    /// Writes a line to the host's error stream for each instruction.
    pub fn set_tracing(&mut self, is_tracing: bool) {
        self.is_tracing = is_tracing;
    }

    /// Sets how often code runs before it is translated. This changes only the speed.
    pub fn set_warm_up(&mut self, visits: u32) {
        self.translator.warm_up = visits;
    }

    /// Sets how many instructions are interpreted for each operation that is compiled to the host's machine code.
    /// `None` compiles nothing. This too changes only the speed.
    pub fn set_compile_cost(&mut self, instructions: Option<u32>) {
        self.native.cost = instructions.map(u64::from);
    }

    pub fn board(&self) -> &'a Board {
        self.board
    }

    /// Since reset.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    pub fn pc(&self) -> u64 {
        self.pc
    }

    pub fn set_pc(&mut self, address: u64) {
        self.pc = address & mask_u64(self.cpu.code_memory().address);
        self.jumps.clear();
    }

    /// After [`Machine::run`], a flag may be out of date if no instruction of the CPU reads it, or
    /// if the program stopped by itself and would have written it before reading it.
    pub fn register(&self, id: RegisterId) -> u64 {
        let register = &self.cpu.registers[id];
        let value = match register.role {
            Role::Plain => self.slots.register(id),
            Role::Constant(value) => value as u64,
            Role::Counter { .. } => self.pc,
            Role::InMemory(address) => {
                let count = register.width.div_ceil(self.cpu.data_memory().unit);
                self.cpu.join_units(self.cpu.data, &self.read_units(self.cpu.data, address, count.into())) as u64
            }
        };
        value & mask_u64(register.width)
    }

    pub fn set_register(&mut self, id: RegisterId, value: u64) {
        let register = &self.cpu.registers[id];
        match register.role {
            Role::Plain => self.slots.set_register(id, value & mask_u64(register.width)),
            Role::Constant(_) => {}
            Role::Counter { .. } => self.set_pc(value),
            Role::InMemory(address) => {
                for (address, unit) in
                    (address..).zip(self.cpu.split_units(self.cpu.data, value.into(), register.width))
                {
                    if self.memories.set_unit(self.cpu.data, address, unit) == Stored::OverMark {
                        self.forget_code();
                    }
                }
            }
        }
    }

    /// Up to `count` units of RAM or ROM; fewer where that ends. Devices are not disturbed.
    pub fn read_units(&self, memory: MemoryId, address: u64, count: u64) -> Units {
        (0..count).map_while(|index| self.memories.unit(memory, address.checked_add(index)?)).collect()
    }

    pub fn instruction_at(&self, address: u64) -> Option<Instruction> {
        self.fetcher.decode(&self.memories, address).ok().map(|fetched| fetched.instruction)
    }

    /// What the last [`Machine::step`] wrote, in order.
    pub fn changes(&self) -> &[Change] {
        &self.journal.changes
    }

    /// What the board's first display shows.
    pub fn screen(&self) -> Option<Screen> {
        self.devices.screen(&self.memories)
    }

    pub fn has_keyboard(&self) -> bool {
        self.devices.have_keyboard()
    }

    /// Whether the program has put anything on the display, or chosen a mode for it.
    pub fn uses_screen(&self) -> bool {
        self.devices.are_showing(&self.memories)
    }
}
