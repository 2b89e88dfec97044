//! Which results of an instruction the description cannot foretell. It is run beside the machine several times,
//! each with other noise in place of whatever is unknown, and the results that vary are those.

use std::collections::BTreeMap;

use isacc_bits::mask;
use isacc_cpu::{Counter, Cpu, Instruction, MemoryId, Range, RegisterId, State, Trap, execute};
use isacc_emu::Machine;
use rustc_hash::FxHashSet;

use super::trace::Cell;

/// Where the emulator's value need not be the hardware's.
#[derive(Default)]
pub struct Unknowns {
    pub registers: FxHashSet<RegisterId>,
    pub cells: FxHashSet<Cell>,
    pub devices: Vec<Range>,
}

/// What an instruction will read, and what it will leave unknown.
#[derive(Default)]
pub struct Foresight {
    pub reads: BTreeMap<RegisterId, u64>,
    pub loads: Vec<(Cell, u64)>,
    pub unknown_registers: Vec<RegisterId>,
    pub unknown_cells: Vec<Cell>,
}

/// Of the instruction that the machine is about to run.
pub fn foresee(cpu: &Cpu, machine: &Machine, unknown: &Unknowns, instruction: &Instruction) -> Foresight {
    let [usual, others @ ..] = [0, 1, !0].map(|noise| {
        let (reads, loads, writes, stores) = Default::default();
        let mut shadow = Shadow { cpu, machine, unknown, noise, reads, loads, writes, stores };
        execute(cpu, instruction, machine.pc(), &mut shadow);
        shadow
    });
    Foresight {
        unknown_registers: varying(&usual.writes, others.each_ref().map(|other| &other.writes)),
        unknown_cells: varying(&usual.stores, others.each_ref().map(|other| &other.stores)),
        reads: usual.reads,
        loads: usual.loads,
    }
}

fn varying<Key: Copy + Ord, T: PartialEq>(usual: &BTreeMap<Key, T>, others: [&BTreeMap<Key, T>; 2]) -> Vec<Key> {
    usual.keys().copied().filter(|key| others.iter().any(|other| other.get(key) != usual.get(key))).collect()
}

struct Shadow<'a> {
    cpu: &'a Cpu,
    machine: &'a Machine<'a>,
    unknown: &'a Unknowns,
    noise: u128,
    reads: BTreeMap<RegisterId, u64>,
    loads: Vec<(Cell, u64)>,
    writes: BTreeMap<RegisterId, u128>,
    stores: BTreeMap<Cell, u64>,
}

impl State for Shadow<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.writes.get(&register).copied().unwrap_or_else(|| {
            let value = self.machine.register(register);
            self.reads.insert(register, value);
            let noise = if self.unknown.registers.contains(&register) { self.noise } else { 0 };
            u128::from(value) ^ noise & mask(self.cpu.registers[register].width)
        })
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.writes.insert(register, value);
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        let holds = |range: &Range| range.contains(memory, address);
        let is_unknown = self.unknown.devices.iter().any(holds) || self.unknown.cells.contains(&(memory, address));
        let unit = self.machine.read_units(memory, address, 1).first().copied().filter(|_| !is_unknown);
        self.loads.extend(unit.map(|unit| ((memory, address), unit)));
        let noise = (self.noise & mask(self.cpu.memories[memory].unit)) as u64;
        Ok(self.stores.get(&(memory, address)).copied().or(unit).unwrap_or(noise))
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
