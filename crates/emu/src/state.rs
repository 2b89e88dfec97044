//! The machine as the evaluator sees it: registers, and a bus that reaches memories and devices.

use isacc_bits::Width;
use isacc_cpu::{Counter, Cpu, MemoryId, RegisterId, State, Trap, Units};

use crate::devices::Devices;
use crate::memory::{Memories, Stored};
use crate::slots::Slots;
use crate::{BadAccess, Counts, Fault, Host, Stop};

/// Something that a step wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Register { register: RegisterId, old: u64, new: u64 },
    Store { memory: MemoryId, address: u64, value: u128, width: Width },
}

/// What a step did besides its effect's outcome.
#[derive(Default)]
pub struct Journal {
    pub changes: Vec<Change>,
    /// The registers that it read, with their values. In a delay slot, also those read since the jump.
    reads: Vec<(RegisterId, u64)>,
    /// It stored, or read a device or a counter; in a delay slot, at any time since the jump.
    reached_out: bool,
    /// Addresses of the marked units that it changed.
    pub patched: Vec<u64>,
    /// The reason for a trap that came from the bus.
    pub stop: Option<Stop>,
}

impl Journal {
    pub fn begin(&mut self, is_in_delay_slot: bool) {
        self.changes.clear();
        if !is_in_delay_slot {
            self.reads.clear();
            self.reached_out = false;
        }
    }

    /// Whether running the same code again would do just the same, and so change nothing.
    pub fn is_idle(&self, slots: &Slots) -> bool {
        !self.reached_out && self.reads.iter().all(|&(register, value)| slots.register(register) == value)
    }
}

pub struct Bus<'a> {
    pub cpu: &'a Cpu,
    pub unmapped_is_zero: bool,
    pub counts: Counts,
    pub slots: &'a mut Slots,
    pub memories: &'a mut Memories,
    pub devices: &'a mut Devices,
    pub journal: &'a mut Journal,
    pub host: &'a mut dyn Host,
}

impl Bus<'_> {
    fn stop(&mut self, stop: Stop) -> Trap {
        self.journal.stop = Some(stop);
        Trap::Memory
    }

    fn miss(&mut self, access: BadAccess, memory: MemoryId, address: u64) -> Result<(), Trap> {
        if self.unmapped_is_zero {
            return Ok(());
        }
        Err(self.stop(Stop::Fault(Fault::Memory(Some((access, memory, address))))))
    }

    fn width(&self, memory: MemoryId, addresses: &[u64]) -> Width {
        self.cpu.memories[memory].unit * addresses.len() as Width
    }
}

impl State for Bus<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        let value = self.slots.register(register);
        self.journal.reads.push((register, value));
        value.into()
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.journal.changes.push(Change::Register { register, old: self.slots.register(register), new: value as u64 });
        self.slots.set_register(register, value as u64);
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        self.memories.unit(memory, address).map_or_else(|| self.miss(BadAccess::Load, memory, address).map(|()| 0), Ok)
    }

    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        match self.memories.set_unit(memory, address, unit) {
            Stored::Plainly => {}
            Stored::OverMark => self.journal.patched.push(address),
            Stored::NotInRom => self.miss(BadAccess::StoreToRom, memory, address)?,
            Stored::Nowhere => self.miss(BadAccess::Store, memory, address)?,
        }
        Ok(())
    }

    fn load_units(&mut self, memory: MemoryId, addresses: &[u64]) -> Result<Units, Trap> {
        let Some(port) = self.devices.port_at(memory, addresses[0]) else {
            return addresses.iter().map(|&address| self.load(memory, address)).collect();
        };
        self.journal.reached_out = true;
        let word = self.devices.load(port, self.counts.cycles, self.host);
        Ok(self.cpu.split_units(memory, word.into(), self.width(memory, addresses)).collect())
    }

    fn store_units(&mut self, memory: MemoryId, addresses: &[u64], units: &[u64]) -> Result<(), Trap> {
        let (address, value) = (addresses[0], self.cpu.join_units(memory, units));
        self.journal.reached_out = true;
        self.journal.changes.push(Change::Store { memory, address, value, width: self.width(memory, addresses) });
        match self.devices.port_at(memory, address) {
            Some(port) => {
                self.devices.store(port, value as u64, self.counts.cycles, self.host).map_err(|stop| self.stop(stop))
            }
            None => addresses.iter().zip(units).try_for_each(|(&address, &unit)| self.store(memory, address, unit)),
        }
    }

    fn has_float_environment(&self) -> bool {
        true
    }

    fn counter(&mut self, counter: Counter) -> u64 {
        self.journal.reached_out = true;
        match counter {
            Counter::Cycles => self.counts.cycles,
            Counter::Instructions => self.counts.instructions,
        }
    }
}
