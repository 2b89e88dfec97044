//! Single instructions, tried on made-up states.

use isacc_bits::mask_u64;
use isacc_cpu::{Cpu, Instruction, MemoryId, RegisterId, State, Statement, Trap, execute};

use super::noise;

/// Enough that a condition on four flags is seen both ways.
const TRIALS: u64 = 48;

pub struct Probe<'a> {
    cpu: &'a Cpu,
    /// `None` to have each register far from wrapping.
    seed: Option<u64>,
    pub writes: Vec<(RegisterId, u64)>,
    pub stores: Vec<(MemoryId, u64, u64)>,
}

impl<'a> Probe<'a> {
    pub fn roomy(cpu: &'a Cpu) -> Probe<'a> {
        Probe { cpu, seed: None, writes: Vec::new(), stores: Vec::new() }
    }

    /// Values are often equal, zero or one, since conditions look for those.
    fn made_up(&self, key: u64, width: u32) -> u64 {
        let Some(seed) = self.seed else { return 1 << width.min(12) >> 2 };
        let random = noise(seed, key);
        let value = match random >> 60 {
            _ if seed < 2 => seed,
            top @ 0..4 => top & 1,
            _ => noise(random, key),
        };
        value & mask_u64(width)
    }

    pub fn value(&self, register: RegisterId) -> u64 {
        let written = self.writes.iter().rev().find(|write| write.0 == register);
        written
            .map_or_else(|| self.made_up(register.as_u32().into(), self.cpu.registers[register].width), |write| write.1)
    }

    pub fn stored(&self, memory: MemoryId, address: u64) -> Option<u64> {
        self.stores.iter().rev().find(|store| (store.0, store.1) == (memory, address)).map(|store| store.2)
    }
}

impl State for Probe<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.value(register).into()
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.writes.push((register, value as u64));
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        Ok(self.stored(memory, address).unwrap_or_else(|| self.made_up(!address, self.cpu.memories[memory].unit)))
    }

    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        self.stores.push((memory, address, unit));
        Ok(())
    }
}

/// The ways on from an instruction that has more than one.
#[derive(Default)]
pub struct Choice {
    pub goes_on: bool,
    pub skips: bool,
    /// Empty if the target is computed.
    pub targets: Vec<u64>,
}

/// `None` unless what runs next depends on a condition. `jumps` says whether the instruction was seen to jump.
pub fn choice(cpu: &Cpu, instruction: &Instruction, address: u64, jumps: bool) -> Option<Choice> {
    let statements = &instruction.rule.effect.as_ref()?.statements;
    if !jumps && !statements.iter().any(|statement| matches!(statement, Statement::If { .. })) {
        return None;
    }
    let mut choice = Choice::default();
    for seed in 0..TRIALS {
        let outcome = execute(cpu, instruction, address, &mut Probe { seed: Some(seed), ..Probe::roomy(cpu) });
        choice.goes_on |= outcome.jump.is_none() && !outcome.skip && outcome.trap.is_none();
        choice.skips |= outcome.skip;
        choice.targets.extend(outcome.jump.filter(|target| !choice.targets.contains(target)));
    }
    let is_conditional = choice.skips || choice.targets.len() == 2 || choice.goes_on && !choice.targets.is_empty();
    if choice.targets.len() > 2 {
        choice.targets.clear();
    }
    is_conditional.then_some(choice)
}
