//! What the generator knows of the hardware's state, and trial runs of instructions on it.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Width, mask};
use isacc_cpu::{Counter, Cpu, Instruction, MemoryId, Outcome, RegisterId, State, Trap, Units, execute};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(RegisterId),
    Memory(Cells),
}

/// Consecutive units of a memory, taken as one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cells {
    pub memory: MemoryId,
    pub address: u64,
    pub count: u64,
}

/// All of a memory is set and checked in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Register(RegisterId),
    Memory(MemoryId),
}

impl Location {
    pub fn class(self) -> Class {
        match self {
            Location::Register(register) => Class::Register(register),
            Location::Memory(cells) => Class::Memory(cells.memory),
        }
    }

    pub fn width(self, cpu: &Cpu) -> Width {
        match self {
            Location::Register(register) => cpu.registers[register].width,
            Location::Memory(cells) => cpu.memories[cells.memory].unit * cells.count as Width,
        }
    }

    pub fn overlaps(self, other: Location) -> bool {
        match (self, other) {
            (Location::Memory(a), Location::Memory(b)) => a.holds(b.memory, b.address) || b.holds(a.memory, a.address),
            _ => self == other,
        }
    }
}

impl Cells {
    pub fn addresses(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |index| self.address.wrapping_add(index))
    }

    fn holds(self, memory: MemoryId, address: u64) -> bool {
        memory == self.memory && address.wrapping_sub(self.address) < self.count
    }

    /// The unit at an address, if these cells have it, given their value.
    pub fn unit(self, cpu: &Cpu, value: u128, memory: MemoryId, address: u64) -> Option<u64> {
        let index = self.holds(memory, address).then(|| address.wrapping_sub(self.address))?;
        cpu.split_units(memory, value, Location::Memory(self).width(cpu)).nth(index as usize)
    }
}

pub type Values = Vec<(Location, u128)>;

/// Whatever is absent is unknown: never written, or left undefined.
#[derive(Clone, Default)]
pub struct Model {
    pub registers: SecondaryMap<RegisterId, Option<u64>>,
    memory: FxHashMap<(MemoryId, u64), u64>,
}

impl Model {
    pub fn at_reset(cpu: &Cpu) -> Model {
        let mut model = Model::default();
        cpu.registers.iter().for_each(|(id, register)| model.registers[id] = Some(register.reset as u64));
        model
    }

    pub fn unit(&self, memory: MemoryId, address: u64) -> Option<u64> {
        self.memory.get(&(memory, address)).copied()
    }

    pub fn get(&self, cpu: &Cpu, location: Location) -> Option<u128> {
        match location {
            Location::Register(register) => self.registers[register].map(u128::from),
            Location::Memory(cells) => {
                let units: Option<Units> = cells.addresses().map(|address| self.unit(cells.memory, address)).collect();
                Some(cpu.join_units(cells.memory, &units?))
            }
        }
    }

    pub fn put(&mut self, cpu: &Cpu, location: Location, value: Option<u128>) {
        match location {
            Location::Register(register) => self.registers[register] = value.map(|value| value as u64),
            Location::Memory(cells) => {
                for address in cells.addresses() {
                    match value.and_then(|value| cells.unit(cpu, value, cells.memory, address)) {
                        Some(unit) => self.memory.insert((cells.memory, address), unit),
                        None => self.memory.remove(&(cells.memory, address)),
                    };
                }
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub cells: Cells,
    pub is_store: bool,
}

/// What some instructions in a row would do.
#[derive(Default)]
pub struct Trial {
    /// What they take from the state before them.
    pub inputs: Values,
    /// All that the last instruction reads.
    pub last_reads: Values,
    pub writes: Values,
    /// Where the writes of the last instruction start.
    pub last_writes: usize,
    pub accesses: Vec<Access>,
    /// That of the last instruction.
    pub outcome: Outcome,
    /// They read something unknown, trap, or leave the row before its end.
    pub is_spoilt: bool,
    /// They met `undefined` or a counter.
    pub is_noisy: bool,
}

impl Trial {
    pub fn is_taken(&self) -> bool {
        self.outcome.jump.is_some() || self.outcome.skip
    }

    pub fn written(&self, location: Location) -> Option<u128> {
        self.writes.iter().rfind(|write| write.0 == location).map(|write| write.1)
    }
}

/// The state before a trial.
#[derive(Clone, Copy)]
pub struct Premises<'a> {
    pub cpu: &'a Cpu,
    pub model: &'a Model,
    /// These take the place of the model's values.
    pub assumed: &'a [(Location, u128)],
    /// The program so far, and its address.
    pub code: (&'a [u64], u64),
    /// What stands for anything undefined.
    pub noise: u128,
}

impl Premises<'_> {
    pub fn run(self, instructions: &[Instruction], mut address: u64) -> Trial {
        let mut run = Run { premises: self, trial: Trial::default() };
        for instruction in instructions {
            run.trial.is_spoilt |= run.trial.is_taken() || run.trial.outcome.halt;
            run.trial.last_reads.clear();
            run.trial.last_writes = run.trial.writes.len();
            run.trial.outcome = execute(self.cpu, instruction, address, &mut run);
            run.trial.is_spoilt |= run.trial.outcome.trap.is_some();
            address += self.cpu.length(&instruction.rule);
        }
        run.trial
    }
}

struct Run<'a> {
    premises: Premises<'a>,
    trial: Trial,
}

impl Run<'_> {
    fn note_read(&mut self, location: Location, value: Option<u128>) -> u128 {
        let trial = &mut self.trial;
        trial.is_spoilt |= value.is_none();
        let read = (location, value.unwrap_or(0));
        if !trial.writes.iter().chain(&trial.inputs).any(|earlier| earlier.0.overlaps(location)) {
            trial.inputs.push(read);
        }
        if !trial.writes[trial.last_writes..].iter().chain(&trial.last_reads).any(|earlier| earlier.0 == location) {
            trial.last_reads.push(read);
        }
        read.1
    }

    fn unit(&self, memory: MemoryId, address: u64) -> Option<u64> {
        let Premises { cpu, model, assumed, code: (code, origin), .. } = self.premises;
        let within = |&(location, value): &(Location, u128)| match location {
            Location::Memory(cells) => cells.unit(cpu, value, memory, address),
            Location::Register(_) => None,
        };
        let in_code = || code.get(usize::try_from(address.checked_sub(origin)?).ok()?).filter(|_| memory == cpu.code);
        let newest = self.trial.writes.iter().rev().chain(assumed).find_map(within);
        newest.or_else(|| model.unit(memory, address)).or_else(|| in_code().copied())
    }
}

impl State for Run<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        let (location, Premises { cpu, model, assumed, .. }) = (Location::Register(register), self.premises);
        let newest = self.trial.writes.iter().rev().chain(assumed).find(|known| known.0 == location);
        self.note_read(location, newest.map(|known| known.1).or_else(|| model.get(cpu, location)))
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.trial.writes.push((Location::Register(register), value));
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        Ok(self.load_units(memory, &[address])?[0])
    }

    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        self.store_units(memory, &[address], &[unit])
    }

    fn load_units(&mut self, memory: MemoryId, addresses: &[u64]) -> Result<Units, Trap> {
        let (cpu, cells) = (self.premises.cpu, Cells { memory, address: addresses[0], count: addresses.len() as u64 });
        self.trial.accesses.push(Access { cells, is_store: false });
        let units: Option<Units> = addresses.iter().map(|&address| self.unit(memory, address)).collect();
        let value = self.note_read(Location::Memory(cells), units.map(|units| cpu.join_units(memory, &units)));
        Ok(cpu.split_units(memory, value, Location::Memory(cells).width(cpu)).collect())
    }

    fn store_units(&mut self, memory: MemoryId, addresses: &[u64], units: &[u64]) -> Result<(), Trap> {
        let cells = Cells { memory, address: addresses[0], count: addresses.len() as u64 };
        self.trial.accesses.push(Access { cells, is_store: true });
        self.trial.writes.push((Location::Memory(cells), self.premises.cpu.join_units(memory, units)));
        Ok(())
    }

    fn has_float_environment(&self) -> bool {
        true
    }

    fn undefined(&mut self) -> u128 {
        self.trial.is_noisy = true;
        self.premises.noise
    }

    fn counter(&mut self, _: Counter) -> u64 {
        (self.undefined() & mask(64)) as u64
    }
}
