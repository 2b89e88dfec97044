//! Following a trace from hardware with the emulator, up to the first difference.
//!
//! A line gives an instruction's address and values from after it. A bench may print only what was
//! written, or everything every time: each value is checked when it appears, and a register that
//! the trace names anywhere must appear whenever it changes.

mod shadow;
mod trace;

use std::collections::{BTreeMap, VecDeque};

use cranelift_entity::SecondaryMap;
use isacc_bits::mask_u64;
use isacc_cpu::{Cpu, Instruction, MemoryId, RegisterId};
use isacc_emu::{Buffers, Change, Machine, Stop};
use isacc_source::{Diagnostic, File, Span};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::facts::hexadecimal;
use shadow::{Unknowns, foresee};
use trace::{Cell, Line, Reader};

/// The instructions that are shown before the one that differs.
const CONTEXT: usize = 3;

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
    /// The hardware's last known value of each register that the trace reports.
    reported: SecondaryMap<RegisterId, Option<u64>>,
    reported_memories: FxHashSet<MemoryId>,
    reports_cycles: bool,
    unknown: Unknowns,
    unwritten: FxHashSet<RegisterId>,
    cycles: Option<u64>,
    recent: VecDeque<Ran>,
    count: u64,
}

/// What differs: its name, what was expected, and what was found.
type Difference = [String; 3];

fn table(differences: &[Difference]) -> String {
    let heads = ["", "expected", "actual"].map(String::from);
    let rows = || [&heads].into_iter().chain(differences);
    let [first, second] = [0, 1].map(|column| rows().map(|row| row[column].len()).max().unwrap_or(0));
    rows().map(|[name, expected, actual]| format!("\n    {name:first$}  {expected:second$}  {actual}")).collect()
}

impl<'a, 'b> Follower<'a, 'b> {
    /// Reads the whole trace once, to learn what it reports.
    fn new(cpu: &'a Cpu, machine: &'b mut Machine<'a>, reader: &Reader) -> Follower<'a, 'b> {
        let (mut named, mut reported_memories, mut reports_cycles) =
            (FxHashSet::default(), FxHashSet::default(), false);
        for line in reader.lines().map_while(Result::ok) {
            named.extend(line.registers.iter().map(|entry| entry.0));
            reported_memories.extend(line.stores.keys().map(|cell| cell.0));
            reports_cycles |= line.cycles.is_some();
        }
        let files =
            cpu.files.values().filter(|file| file.members.iter().any(|member| named.contains(&member.register)));
        let mut reported = SecondaryMap::new();
        for id in files.flat_map(|file| &file.members).map(|member| member.register).chain(named.iter().copied()) {
            reported[id] = Some(machine.register(id));
        }
        let devices = isacc_emu::device_ranges(cpu, machine.board()).unwrap_or_default();
        Follower {
            cpu,
            machine,
            reported,
            reported_memories,
            reports_cycles,
            unknown: Unknowns { devices, ..Unknowns::default() },
            unwritten: cpu.registers.keys().collect(),
            cycles: None,
            recent: VecDeque::new(),
            count: 0,
        }
    }

    /// What the trace reports besides addresses, each part after a comma.
    fn coverage(&self) -> String {
        let count = self.reported.values().flatten().count();
        let registers = (count > 0).then(|| format!("{count} of {} registers", self.cpu.registers.len()));
        let memories = self.cpu.memories.iter().filter(|(id, _)| self.reported_memories.contains(id));
        let stores = memories.map(|(_, memory)| format!("stores to {}", memory.name));
        let cycles = self.reports_cycles.then(|| "cycles".into());
        registers.into_iter().chain(stores).chain(cycles).map(|part| format!(", {part}")).collect()
    }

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
            return Diagnostic::unplaced(format!("the trace starts at {actual}, but the program at {expected}"));
        };
        let error = Diagnostic::error(last.span, format!("instruction {number} differs: {}", self.describe(last)));
        let mut error = error.note(format!("after it:{}", table(differences)));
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
    fn begin(&mut self, span: Span) -> (Vec<RegisterId>, Vec<Cell>) {
        let address = self.machine.pc();
        let instruction = self.machine.instruction_at(address);
        let sight = instruction.as_ref().map(|one| foresee(self.cpu, self.machine, &self.unknown, one));
        let sight = sight.unwrap_or_default();
        self.recent.drain(..self.recent.len().saturating_sub(CONTEXT));
        self.recent.push_back(Ran { address, instruction, span, reads: sight.reads, loads: sight.loads });
        (sight.unknown_registers, sight.unknown_cells)
    }

    fn compare_registers(&mut self, line: &Line, unforeseen: &[RegisterId]) -> Vec<Difference> {
        let written = self.machine.changes().iter().filter_map(|change| match *change {
            Change::Register { register, .. } => Some(register),
            Change::Store { .. } => None,
        });
        let written = written.collect_vec();
        for register in &written {
            self.unknown.registers.remove(register);
            self.unwritten.remove(register);
        }
        self.unknown.registers.extend(unforeseen);
        let mut differences = Vec::new();
        for id in line.registers.iter().map(|entry| entry.0).chain(written).unique() {
            let (register, expected) = (&self.cpu.registers[id], self.machine.register(id));
            let entry = line.registers.iter().rfind(|entry| entry.0 == id);
            let actual = entry.map_or(self.reported[id], |entry| entry.1);
            if let Some(actual) = actual.filter(|_| entry.is_some() && self.unknown.registers.remove(&id)) {
                self.machine.set_register(id, actual & mask_u64(register.width));
            } else if actual != Some(expected) && !self.unknown.registers.contains(&id) {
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

    /// The units that the emulator has just stored.
    fn stores(&self) -> BTreeMap<Cell, u64> {
        let mut stores = BTreeMap::new();
        for change in self.machine.changes() {
            if let Change::Store { memory, address, value, width } = *change {
                let cell = |offset| (memory, ((u128::from(address) + offset) % self.cpu.memories[memory].size) as u64);
                stores.extend((0..).map(cell).zip(self.cpu.split_units(memory, value, width)));
            }
        }
        stores
    }

    /// Takes the hardware's value for each store that could not be foreseen. Without one, the cell is unknown.
    fn adopt_stores(&mut self, line: &Line, unforeseen: &[Cell]) {
        for cell in self.stores().keys() {
            self.unknown.cells.remove(cell);
        }
        for &(memory, address) in unforeseen {
            let is_adopted = line.stores.get(&(memory, address)).copied().flatten().is_some_and(|unit| {
                let mut bytes = Vec::new();
                self.cpu.units_to_bytes(memory, &[unit], &mut bytes);
                self.machine.load_image(memory, address, &bytes).is_ok()
            });
            if !is_adopted {
                self.unknown.cells.insert((memory, address));
            }
        }
    }

    fn compare_stores(&self, line: &Line, unforeseen: &[Cell]) -> Vec<Difference> {
        let mut expected = self.stores();
        expected.retain(|(memory, _), _| self.reported_memories.contains(memory));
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
        let (registers, cells) = self.begin(line.span);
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
        self.adopt_stores(line, &cells);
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
    let mut follower = Follower::new(cpu, machine, &reader);
    let coverage = follower.coverage();
    let agreement = |count| Ok(format!("The trace agrees on all {count} instructions, in: pc{coverage}.\n"));
    for line in reader.lines() {
        if follower.follow(&line?)?.is_some() {
            return agreement(follower.count);
        }
    }
    let Some(span) = follower.recent.back().map(|last| last.span) else {
        let problem = Diagnostic::unplaced(format!("no line of `{}` starts with `pc=`", trace.path.display()));
        return Err(problem.note("a trace has a line for each instruction, such as `pc=0040 r1=0005 ram[8000]=2a`"));
    };
    follower.begin(span);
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
