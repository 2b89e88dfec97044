//! The program as it grows. Each instruction is run on the model as it is written, so its address
//! and its results are always known, and whatever does not work out is taken back.

use fastrand::Rng;
use isacc_cpu::{Cpu, Decoder, Instruction, MemoryId, OperandId, RegisterId, Role};

use super::jumper::Jumper;
use super::layout::Layout;
use super::model::{Access, Cells, Class, Location, Model, Premises, Trial};
use super::tools::Tools;
use super::values::plain_number;
use crate::facts::Variant;

pub struct Writer<'a> {
    pub cpu: &'a Cpu,
    decoder: Decoder<'a>,
    /// The simplest first.
    pub variants: &'a [&'a Variant],
    pub layout: &'a Layout,
    pub jumper: &'a Jumper<'a>,
    pub tools: Tools<'a>,
    /// The memories in which accesses are kept aligned.
    pub aligned: &'a [MemoryId],
    pub random: Rng,
    pub model: Model,
    /// From the reset address.
    pub code: Vec<u64>,
    pub lines: Vec<(u64, Instruction)>,
    /// Tests may load from the code below this address.
    pub settled: u64,
    /// No code may reach beyond this.
    pub end: u64,
    pub is_full: bool,
    /// The nearest place that leads to the report of a failure.
    pub failure: Option<u64>,
    /// A device that may be stored to.
    pub port: Option<Cells>,
    /// What must not be used for temporary values.
    pub kept: Vec<Location>,
}

impl<'a> Writer<'a> {
    /// It stands at the start of the body, and knows no tools yet.
    pub fn new(
        cpu: &'a Cpu,
        variants: &'a [&'a Variant],
        layout: &'a Layout,
        jumper: &'a Jumper<'a>,
        aligned: &'a [MemoryId],
    ) -> Writer<'a> {
        Writer {
            cpu,
            decoder: Decoder::new(cpu),
            variants,
            layout,
            jumper,
            tools: Tools::default(),
            aligned,
            random: Rng::with_seed(0),
            model: Model::at_reset(cpu),
            code: vec![0; (layout.body.start - layout.reset) as usize],
            lines: Vec::new(),
            settled: 0,
            end: jumper.limit(cpu, layout.body.start, layout.body.end),
            is_full: false,
            failure: None,
            port: None,
            kept: Vec::new(),
        }
    }

    pub fn here(&self) -> u64 {
        self.layout.reset + self.code.len() as u64
    }

    pub fn value(&self, location: Location) -> Option<u128> {
        self.model.get(self.cpu, location)
    }

    fn premises<'b>(&'b self, assumed: &'b [(Location, u128)]) -> Premises<'b> {
        Premises { cpu: self.cpu, model: &self.model, assumed, code: (&self.code, self.layout.reset), noise: 0 }
    }

    /// What instructions would do if they came next.
    pub fn trial(&self, instructions: &[Instruction], assumed: &[(Location, u128)]) -> Trial {
        self.premises(assumed).run(instructions, self.here())
    }

    pub fn allows(&self, Access { cells, is_store }: Access) -> bool {
        let within = |start: u64, end: u64| start <= cells.address && cells.address.saturating_add(cells.count) <= end;
        let window = &self.layout.windows[cells.memory];
        let is_code = !is_store && cells.memory == self.cpu.code && within(self.layout.body.start, self.settled);
        let is_aligned = cells.address.is_multiple_of(cells.count) || !self.aligned.contains(&cells.memory);
        is_aligned && (within(window.start, window.end) || is_code) || is_store && self.port == Some(cells)
    }

    pub fn is_sound(&self, trial: &Trial) -> bool {
        !trial.is_spoilt && trial.accesses.iter().all(|&access| self.allows(access))
    }

    /// Does some work, and takes it back if it fails.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (model, code, lines, kept) = (self.model.clone(), self.code.len(), self.lines.len(), self.kept.len());
        let result = work(self);
        self.kept.truncate(kept);
        if result.is_none() {
            self.model = model;
            self.code.truncate(code);
            self.lines.truncate(lines);
        }
        result
    }

    /// Finds what some work would give, and takes it back.
    pub fn rehearse<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut result = None;
        self.attempt(|writer| {
            result = work(writer);
            None::<()>
        });
        result
    }

    /// Appends units that do not run.
    pub fn pad(&mut self, count: u64) -> Option<()> {
        self.is_full |= self.here() + count > self.end;
        (self.here() + count <= self.end).then(|| self.code.resize(self.code.len() + count as usize, 0))
    }

    /// Puts an instruction into room that was padded.
    pub fn place(&mut self, instruction: &Instruction, address: u64) -> Option<()> {
        let units = self.cpu.encode(instruction, address).ok()?;
        self.code[(address - self.layout.reset) as usize..][..units.len()].copy_from_slice(&units);
        self.lines.push((address, instruction.clone()));
        Some(())
    }

    /// Appends an instruction and runs it, as the hardware will decode it.
    pub fn run(&mut self, instruction: &Instruction) -> Option<Trial> {
        let (address, length) = (self.here(), self.cpu.length(&instruction.rule));
        let decoded = [self.decoder.decode(&self.cpu.encode(instruction, address).ok()?, address)?];
        let trial = self.trial(&decoded, &[]);
        let other = trial.is_noisy.then(|| Premises { noise: !0, ..self.premises(&[]) }.run(&decoded, address));
        let other = other.as_ref().unwrap_or(&trial);
        let same_places = trial.writes.iter().map(|write| write.0).eq(other.writes.iter().map(|write| write.0));
        let is_foreseeable = same_places && (other.outcome, &other.accesses) == (trial.outcome, &trial.accesses);
        if !self.is_sound(&trial) || !is_foreseeable || self.cpu.length(&decoded[0].rule) != length {
            return None;
        }
        self.pad(length)?;
        self.place(instruction, address)?;
        for (&(location, value), &(_, rival)) in trial.writes.iter().zip(&other.writes) {
            if self.port.is_none_or(|port| location != Location::Memory(port)) {
                self.model.put(self.cpu, location, (value == rival).then_some(value));
            }
        }
        Some(trial)
    }

    /// The same for an instruction that must go on to the next.
    pub fn run_straight(&mut self, instruction: &Instruction) -> Option<Trial> {
        self.run(instruction).filter(|trial| !trial.is_taken() && !trial.outcome.halt)
    }

    pub fn is_plain(&self, register: RegisterId) -> bool {
        self.cpu.registers[register].role == Role::Plain
    }

    pub fn is_flag(&self, location: Location) -> bool {
        location.width(self.cpu) == 1
    }

    pub fn is_kept(&self, location: Location) -> bool {
        self.kept.iter().any(|kept| kept.overlaps(location))
    }

    /// The registers that take any constant directly, the free ones first.
    pub fn temporaries(&self) -> impl Iterator<Item = RegisterId> + '_ {
        let direct = || self.cpu.registers.keys().filter(|register| self.tools.steps.contains_key(register));
        let is_kept = |register: &RegisterId| self.is_kept(Location::Register(*register));
        direct().filter(move |register| !is_kept(register)).chain(direct().filter(is_kept))
    }

    /// An instruction with plain numbers and with distinct registers that are free, but for one that may be given.
    pub fn instance(&self, variant: &Variant, given: Option<(OperandId, RegisterId)>) -> Option<Instruction> {
        let mut used = Vec::from_iter(given.map(|given| given.1));
        let argument = |operand| {
            let Some(file) = variant.file(operand).map(|file| &self.cpu.files[file]) else {
                return plain_number(self.cpu, &variant.rule, operand, self.here());
            };
            if let Some((_, register)) = given.filter(|given| given.0 == operand) {
                return file.number_of(register).map(i128::from);
            }
            let burden = |register: RegisterId| {
                let rank = self.tools.setters.get(&Class::Register(register)).map_or(u8::MAX, |way| way.rank);
                (!self.is_plain(register), used.contains(&register), self.is_kept(Location::Register(register)), rank)
            };
            let member = file.members.iter().min_by_key(|member| burden(member.register))?;
            used.push(member.register);
            Some(member.number.into())
        };
        let arguments = variant.rule.operands.keys().map(argument).collect::<Option<_>>()?;
        Some(Instruction { rule: variant.rule.clone(), arguments })
    }

    /// The whole chunks that a location lies in; a register is its own.
    pub fn chunks(&self, location: Location) -> Vec<Location> {
        let Location::Memory(Cells { memory, address, count }) = location else { return vec![location] };
        let size = self.tools.chunks.get(&memory).copied().unwrap_or(1);
        let indices = address / size..=address.saturating_add(count - 1) / size;
        indices.map(|index| Location::Memory(Cells { memory, address: index * size, count: size })).collect()
    }

    /// The chunks of a memory's window.
    pub fn window(&self, memory: MemoryId) -> Vec<Location> {
        let window = &self.layout.windows[memory];
        let whole = Cells { memory, address: window.start, count: window.end - window.start };
        if window.is_empty() { Vec::new() } else { self.chunks(Location::Memory(whole)) }
    }

    /// One location for each register and memory that tests could use.
    pub fn representatives(&self) -> Vec<Location> {
        let registers = self.cpu.registers.keys().filter(|&register| self.is_plain(register)).map(Location::Register);
        registers.chain(self.cpu.memories.keys().filter_map(|memory| self.window(memory).first().copied())).collect()
    }
}
