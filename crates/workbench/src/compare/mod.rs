//! Following a trace from hardware with the emulator, up to the first difference.
//!
//! A line gives an instruction's address and values from after it. A bench may print only what was
//! written, or everything every time: each value is checked when it appears, and a register that
//! the trace names anywhere must appear whenever it changes.

mod trace;

use std::collections::{BTreeMap, VecDeque};

use cranelift_entity::SecondaryMap;
use isacc_bits::mask;
use isacc_cpu::{Counter, Cpu, Instruction, MemoryId, RegisterId, State, Trap, execute};
use isacc_emu::{Buffers, Change, Machine, Stop};
use isacc_source::{Diagnostic, File, Span};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::facts::hexadecimal;
use trace::{Cell, Line, Reader};

/// The instructions that are shown before the one that differs.
const CONTEXT: usize = 3;

/// A run of one instruction beside the machine, with noise for whatever the description cannot foretell.
struct Shadow<'a> {
    machine: &'a Machine<'a>,
    unknown: &'a FxHashSet<RegisterId>,
    noise: u128,
    reads: BTreeMap<RegisterId, u64>,
    loads: Vec<(Cell, u64)>,
    writes: BTreeMap<RegisterId, u128>,
    stores: BTreeMap<Cell, u64>,
    devices: &'a [isacc_cpu::Range],
}

impl State for Shadow<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.writes.get(&register).copied().unwrap_or_else(|| {
            let value = self.machine.register(register);
            self.reads.insert(register, value);
            u128::from(value ^ u64::from(self.unknown.contains(&register) && self.noise != 0))
        })
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.writes.insert(register, value);
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        let is_device =
            self.devices.iter().any(|range| range.memory == memory && address.wrapping_sub(range.start) < range.size);
        let unit = self.machine.read_units(memory, address, 1).first().copied().filter(|_| !is_device);
        self.loads.extend(unit.map(|unit| ((memory, address), unit)));
        Ok(self.stores.get(&(memory, address)).copied().or(unit).unwrap_or(u64::from(self.noise != 0)))
    }

    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        self.stores.insert((memory, address), unit);
        Ok(())
    }

    fn has_float_environment(&self) -> bool {
        true
    }

    fn undefined(&mut self) -> u128 {
        self.noise
    }

    fn counter(&mut self, _: Counter) -> u64 {
        self.noise as u64
    }
}

/// An instruction that has run, and what it read.
struct Ran {
    address: u64,
    instruction: Option<Instruction>,
    span: Span,
    reads: BTreeMap<RegisterId, u64>,
    loads: Vec<(Cell, u64)>,
}

struct Follower<'a, 'b> {
    cpu: &'a Cpu,
    machine: &'b mut Machine<'a>,
    devices: Vec<isacc_cpu::Range>,
    /// The hardware's last known value of each register that the trace reports.
    reported: SecondaryMap<RegisterId, Option<u64>>,
    reported_memories: FxHashSet<MemoryId>,
    /// Registers that hold something undefined, or that nothing has written yet.
    unknown: FxHashSet<RegisterId>,
    unwritten: FxHashSet<RegisterId>,
    cycles: Option<u64>,
    recent: VecDeque<Ran>,
    count: u64,
}

/// What differs: its name, what was expected, and what was found.
type Difference = [String; 3];

impl Follower<'_, '_> {
    fn cell_name(&self, (memory, address): Cell) -> String {
        format!("{}[{address:x}]", self.cpu.memories[memory].name)
    }

    fn describe(&self, ran: &Ran) -> String {
        let text =
            ran.instruction.as_ref().map_or_else(|| "(no instruction)".into(), |one| self.machine.disassemble(one));
        let place = self.machine.symbol(ran.address).map_or_else(String::new, |name| format!(" in {name}"));
        format!("`{text}` at {:#x}{place}", ran.address)
    }

    /// The error for the instruction that ran last.
    fn blame(&self, differences: &[Difference]) -> Diagnostic {
        let (Some(last), number) = (self.recent.back(), self.count) else {
            let [_, expected, actual] = &differences[0];
            return Diagnostic::error(
                Span::NONE,
                format!("the trace starts at {actual}, but the program at {expected}"),
            );
        };
        let rows = [["".into(), "expected".into(), "actual".into()]]
            .into_iter()
            .chain(differences.iter().cloned())
            .collect_vec();
        let width = |column: usize| rows.iter().map(|row: &Difference| row[column].len()).max().unwrap_or(0);
        let table = rows
            .iter()
            .map(|[name, expected, actual]| format!("\n    {name:0$}  {expected:1$}  {actual}", width(0), width(1)))
            .join("");
        let mut error = Diagnostic::error(last.span, format!("instruction {number} differs: {}", self.describe(last)));
        error = error.note(format!("after it:{table}"));
        let registers = last
            .reads
            .iter()
            .map(|(&id, &value)| (self.cpu.registers[id].name.clone(), value, self.cpu.registers[id].width));
        let cells = last.loads.iter().map(|&(cell, unit)| (self.cell_name(cell), unit, self.cpu.memories[cell.0].unit));
        let inputs = registers
            .chain(cells)
            .map(|(name, value, width)| format!("{name}={}", hexadecimal(value, width)))
            .join(" ");
        if !inputs.is_empty() {
            error = error.note(format!("it read {inputs}"));
        }
        let earlier =
            self.recent.iter().rev().skip(1).rev().map(|ran| format!("\n    {}", self.describe(ran))).join("");
        if earlier.is_empty() { error } else { error.note(format!("before it ran:{earlier}")) }
    }

    /// Notes the next instruction, and gives the registers and cells that it will leave unforeseeable.
    fn foresee(&mut self, span: Span) -> (Vec<RegisterId>, Vec<Cell>) {
        let (machine, address) = (&*self.machine, self.machine.pc());
        let instruction = machine.instruction_at(address);
        let [usual, other] = [0, !0].map(|noise| {
            let (reads, loads, writes, stores) = Default::default();
            let mut shadow =
                Shadow { machine, unknown: &self.unknown, noise, reads, loads, writes, stores, devices: &self.devices };
            instruction.iter().for_each(|instruction| _ = execute(self.cpu, instruction, address, &mut shadow));
            shadow
        });
        let registers =
            usual.writes.keys().filter(|id| usual.writes.get(id) != other.writes.get(id)).copied().collect();
        let cells =
            usual.stores.keys().filter(|cell| usual.stores.get(cell) != other.stores.get(cell)).copied().collect();
        let ran = Ran { address, instruction, span, reads: usual.reads, loads: usual.loads };
        self.recent.drain(..self.recent.len().saturating_sub(CONTEXT));
        self.recent.push_back(ran);
        (registers, cells)
    }

    fn compare_registers(&mut self, line: &Line, unforeseen: &[RegisterId]) -> Vec<Difference> {
        let written = self.machine.changes().iter().filter_map(|change| match *change {
            Change::Register { register, .. } => Some(register),
            Change::Store { .. } => None,
        });
        let written = written.collect_vec();
        written.iter().for_each(|register| _ = (self.unknown.remove(register), self.unwritten.remove(register)));
        self.unknown.extend(unforeseen);
        let mut differences = Vec::new();
        for id in line.registers.iter().map(|entry| entry.0).chain(written).unique() {
            let (register, expected) = (&self.cpu.registers[id], self.machine.register(id));
            let entry = line.registers.iter().rfind(|entry| entry.0 == id);
            let actual = entry.map_or(self.reported[id], |entry| entry.1);
            if let Some(actual) = actual.filter(|_| entry.is_some() && self.unknown.remove(&id)) {
                self.machine.set_register(id, actual & mask(register.width) as u64);
            } else if actual != Some(expected) && !self.unknown.contains(&id) {
                let shown = match entry {
                    Some(&(_, None, _)) if self.unwritten.contains(&id) => continue,
                    Some(entry) => entry.2.to_owned(),
                    None if self.reported[id].is_none() => continue,
                    None => "not written".to_owned(),
                };
                differences.push([register.name.clone(), hexadecimal(expected, register.width), shown]);
            }
            self.reported[id] = actual.or(self.reported[id]);
        }
        differences
    }

    fn compare_stores(&self, line: &Line, unforeseen: &[Cell]) -> Vec<Difference> {
        let mut expected = BTreeMap::new();
        for change in self.machine.changes() {
            if let Change::Store { memory, address, value, width } = *change
                && self.reported_memories.contains(&memory)
            {
                let cell = |offset| (memory, ((u128::from(address) + offset) % self.cpu.memories[memory].size) as u64);
                expected.extend((0..).map(cell).zip(self.cpu.split_units(memory, value, width)));
            }
        }
        let cells = expected.keys().chain(line.stores.keys()).copied().sorted().dedup();
        let differ = |cell: Cell| {
            let show = |unit: u64| hexadecimal(unit, self.cpu.memories[cell.0].unit);
            // Hardware may write a whole word back to change a part of it.
            let wanted = expected.get(&cell).copied().or(self.machine.read_units(cell.0, cell.1, 1).first().copied());
            let actual = line.stores.get(&cell).copied();
            let found = actual.map_or("not written".into(), |unit| unit.map_or("x".into(), show));
            let meant = expected.get(&cell).map_or("not written".into(), |&unit| show(unit));
            (wanted.is_none() || actual != Some(wanted)).then(|| [self.cell_name(cell), meant, found])
        };
        cells.filter(|cell| !unforeseen.contains(cell)).filter_map(differ).collect()
    }

    fn follow(&mut self, line: &Line) -> Result<Option<Stop>, Diagnostic> {
        let (pc, before) = (self.machine.pc(), self.machine.counts().cycles);
        if line.pc.0 != Some(pc) {
            let expected = hexadecimal(pc, self.cpu.code_memory().address);
            return Err(self.blame(&[["next pc".into(), expected, line.pc.1.into()]]));
        }
        let (registers, cells) = self.foresee(line.span);
        let stop = self.machine.step(&mut Buffers::default());
        self.count += 1;
        if let Some(why) = stop.and_then(|stop| self.machine.explain(stop)) {
            return Err(Diagnostic::error(
                line.span,
                format!("the emulator cannot follow instruction {}: {why}", self.count),
            ));
        }
        let mut differences = [self.compare_registers(line, &registers), self.compare_stores(line, &cells)].concat();
        let (expected, actual) = (self.machine.counts().cycles - before, line.cycles.zip(self.cycles));
        if let Some(actual) = actual.map(|(now, then)| now.wrapping_sub(then)).filter(|&actual| actual != expected) {
            differences.push(["cycles taken".into(), expected.to_string(), actual.to_string()]);
        }
        self.cycles = line.cycles;
        if differences.is_empty() { Ok(stop) } else { Err(self.blame(&differences)) }
    }
}

/// Runs a loaded machine beside a trace, and says on what they agree.
/// Unless the trace `may_end_early`, it must reach the end of the program.
pub fn compare_trace<'a>(
    cpu: &'a Cpu,
    machine: &mut Machine<'a>,
    trace: &File,
    may_end_early: bool,
) -> Result<String, Diagnostic> {
    let reader = Reader::new(cpu, trace);

    let (mut named, mut reported_memories, mut has_cycles) = (FxHashSet::default(), FxHashSet::default(), false);
    for line in reader.lines().map_while(Result::ok) {
        named.extend(line.registers.iter().map(|entry| entry.0));
        reported_memories.extend(line.stores.keys().map(|cell| cell.0));
        has_cycles |= line.cycles.is_some();
    }
    let files = cpu.files.values().filter(|file| file.members.iter().any(|member| named.contains(&member.register)));
    let mut reported = SecondaryMap::new();
    for id in files.flat_map(|file| &file.members).map(|member| member.register).chain(named.iter().copied()) {
        reported[id] = Some(machine.register(id));
    }
    let registers = reported.values().flatten().count();
    let stores = cpu.memories.iter().filter(|memory| reported_memories.contains(&memory.0));
    let parts = (registers > 0).then(|| format!("{registers} of {} registers", cpu.registers.len())).into_iter();
    let parts = parts
        .chain(stores.map(|memory| format!("stores to {}", memory.1.name)))
        .chain(has_cycles.then(|| "cycles".into()));
    let parts = parts.map(|part| format!(", {part}")).join("");
    let agreement = |count| Ok(format!("The trace agrees on all {count} instructions, in: pc{parts}.\n"));
    let devices = isacc_emu::device_ranges(cpu, machine.board()).unwrap_or_default();
    let (unknown, recent, unwritten) = (FxHashSet::default(), VecDeque::new(), cpu.registers.keys().collect());
    let mut follower = Follower {
        cpu,
        machine,
        devices,
        reported,
        reported_memories,
        unknown,
        unwritten,
        cycles: None,
        recent,
        count: 0,
    };
    for line in reader.lines() {
        if follower.follow(&line?)?.is_some() {
            return agreement(follower.count);
        }
    }
    let Some(span) = follower.recent.back().map(|last| last.span) else {
        let problem = Diagnostic::error(Span::NONE, format!("no line of `{}` starts with `pc=`", trace.path.display()));
        return Err(problem.note("a trace has a line for each instruction, such as `pc=0040 r1=0005 ram[8000]=2a`"));
    };
    follower.foresee(span);
    // A bench may well stop at the instruction that ends the program, without printing it.
    let ends = matches!(follower.machine.step(&mut Buffers::default()), Some(Stop::Exit(_) | Stop::Halt | Stop::Spin));
    match follower.recent.back() {
        Some(next) if !ends && !may_end_early => {
            let message =
                format!("the trace ends with instruction {}, before {}", follower.count, follower.describe(next));
            Err(Diagnostic::error(span, message)
                .note("all agree so far; if the bench was stopped on purpose, add --partial"))
        }
        _ => agreement(follower.count),
    }
}
