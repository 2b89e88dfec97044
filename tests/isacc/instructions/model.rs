//! What the description says that an instruction does, in the small world that `harness.c` sets up.

use std::collections::{BTreeMap, BTreeSet};

use isacc_cpu::{Counter, Cpu, Instruction, MemoryId, RegisterId, State, Trap, execute};

/// A page of illegal instructions, in the middle of which lies the one under test.
pub const CODE: u64 = 0x1000_0000;
pub const START: u64 = CODE + 0x800;
pub const LONGEST: u64 = 16;
pub const DATA: u64 = CODE + 0x1000;
pub const DATA_SIZE: u64 = 512;
/// Of an instruction that repeats by jumping to itself.
const MOST_TURNS: usize = 8;

#[derive(Clone)]
pub struct Snapshot {
    pub pc: u64,
    pub registers: BTreeMap<RegisterId, u64>,
    pub data: Vec<u8>,
}

/// Why a run cannot be compared.
pub enum Obstacle {
    /// It reached the first address, and would have to reach one like the second.
    Stray(u64, u64),
    /// It does not end, or breaks a rule of alignment.
    Unlucky,
    /// It involves the operating system, or state that the harness does not hold.
    Foreign,
}

pub struct Model<'a> {
    cpu: &'a Cpu,
    pub now: Snapshot,
    /// Stands for whatever is undefined or cannot be known.
    unknown: u128,
    pub read: BTreeSet<RegisterId>,
    obstacle: Option<Obstacle>,
}

impl<'a> Model<'a> {
    pub fn new(cpu: &'a Cpu, start: &Snapshot, unknown: u128) -> Model<'a> {
        Model { cpu, now: start.clone(), unknown, read: BTreeSet::new(), obstacle: None }
    }

    /// `step` is the length of an illegal instruction. A fault of arithmetic leaves `pc` where it is.
    pub fn run(&mut self, instruction: &Instruction, step: u64) -> Result<(), Obstacle> {
        let next = START + self.cpu.length(&instruction.rule);
        for _ in 0..MOST_TURNS {
            let outcome = execute(self.cpu, instruction, START, self);
            self.obstacle.take().map_or(Ok(()), Err)?;
            self.now.pc = match (outcome.trap, outcome.jump.unwrap_or(next)) {
                (Some(Trap::Arithmetic), _) => START,
                (Some(Trap::Memory), _) => return Err(Obstacle::Unlucky),
                (trap, _) if trap.is_some() || outcome.halt => return Err(Obstacle::Foreign),
                (_, START) => continue,
                (_, to) if (CODE..DATA).contains(&to) && to % step == 0 && !(START..next).contains(&to) => to,
                (_, to) => return Err(Obstacle::Stray(to, START + 128)),
            };
            return Ok(());
        }
        Err(Obstacle::Unlucky)
    }

    fn byte(&mut self, address: u64) -> Result<&mut u8, Trap> {
        let offset = address.wrapping_sub(DATA);
        if offset >= DATA_SIZE {
            self.obstacle.get_or_insert(Obstacle::Stray(address, DATA + DATA_SIZE / 2));
            return Err(Trap::Memory);
        }
        Ok(&mut self.now.data[offset as usize])
    }
}

impl State for Model<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.read.insert(register);
        let value = self.now.registers.get(&register).copied();
        self.obstacle = self.obstacle.take().or(value.is_none().then_some(Obstacle::Foreign));
        value.unwrap_or(0).into()
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        match self.now.registers.get_mut(&register) {
            Some(place) => *place = value as u64,
            None => self.obstacle = Some(Obstacle::Foreign),
        }
    }

    fn load(&mut self, _: MemoryId, address: u64) -> Result<u64, Trap> {
        self.byte(address).map(|byte| (*byte).into())
    }

    fn store(&mut self, _: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        self.byte(address).map(|byte| *byte = unit as u8)
    }

    fn has_float_environment(&self) -> bool {
        true
    }

    fn undefined(&mut self) -> u128 {
        self.unknown
    }

    fn counter(&mut self, _: Counter) -> u64 {
        self.obstacle = Some(Obstacle::Foreign);
        0
    }
}
