//! Several machines that run a function side by side, and what can be told by comparing them.

use isacc_bits::mask_u64;
use isacc_cpu::{Instruction, MemoryId, RegisterId, State, Trap, execute};
use rustc_hash::FxHashMap;

use super::{Base, Code, Convention, Home, Stored, noise};

const COUNT: usize = 4;

/// Memory this near the first stack pointer is the stack, even if the function lies there too.
const NEAR: u64 = 64;

#[derive(Clone)]
struct World {
    seed: u64,
    first_pointer: u64,
    registers: Vec<u64>,
    /// Only stores to known places on the stack are kept. Any other might hit those by chance.
    stack: FxHashMap<u64, u64>,
}

impl World {
    fn register(&self, register: RegisterId) -> u64 {
        self.registers[register.as_u32() as usize]
    }

    fn set(&mut self, register: RegisterId, value: u64) {
        self.registers[register.as_u32() as usize] = value;
    }

    fn unit(&self, convention: &Convention, memory: MemoryId, address: u64) -> u64 {
        let stored = self.stack.get(&address).filter(|_| memory == convention.cpu.data);
        stored.copied().unwrap_or_else(|| noise(!self.seed, address) & mask_u64(convention.cpu.memories[memory].unit))
    }
}

/// A world during one instruction.
struct Running<'a> {
    convention: &'a Convention<'a>,
    code: &'a Code<'a>,
    world: &'a mut World,
    stores: Vec<(MemoryId, u64, u64)>,
}

impl Running<'_> {
    fn cell(&self, memory: MemoryId, address: u64) -> Option<(RegisterId, u32)> {
        self.convention.cells.get(&address).copied().filter(|_| memory == self.convention.cpu.data)
    }
}

impl State for Running<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.world.register(register).into()
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.world.set(register, value as u64);
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        let (cpu, world) = (self.convention.cpu, &*self.world);
        if let Some((register, shift)) = self.cell(memory, address) {
            return Ok(world.register(register) >> shift & mask_u64(cpu.data_memory().unit));
        }
        let is_stack =
            memory == cpu.data && (world.stack.contains_key(&address) || address.abs_diff(world.first_pointer) < NEAR);
        let is_literal = memory == cpu.code && self.code.range.contains(&address) && !is_stack;
        let literal = is_literal.then(|| (self.code.unit)(address)).flatten();
        Ok(literal.unwrap_or_else(|| world.unit(self.convention, memory, address)))
    }

    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        match self.cell(memory, address) {
            Some((register, shift)) => {
                let others =
                    self.world.register(register) & !(mask_u64(self.convention.cpu.data_memory().unit) << shift);
                self.world.set(register, others | unit << shift);
            }
            None => self.stores.push((memory, address, unit)),
        }
        Ok(())
    }
}

/// A value in each world.
pub type Values = [u64; COUNT];

pub fn common<T: Copy + PartialEq>(values: [T; COUNT]) -> Option<T> {
    values.iter().all(|value| *value == values[0]).then_some(values[0])
}

#[derive(Clone)]
pub struct Worlds<'a> {
    convention: &'a Convention<'a>,
    worlds: [World; COUNT],
    /// Each register that matters to the caller, with its first value and the offset at which that was first stored.
    tracked: Vec<(RegisterId, Values, Option<i64>)>,
    /// The last instruction stored something, other than to a register in memory.
    pub has_stored: bool,
}

impl<'a> Worlds<'a> {
    pub fn new(convention: &'a Convention<'a>, tracked: impl Iterator<Item = RegisterId>) -> Worlds<'a> {
        let cpu = convention.cpu;
        let top =
            mask_u64(cpu.data_memory().address).min((cpu.data_memory().size - 1) as u64) & convention.moved(0, -1);
        let worlds = std::array::from_fn(|index| {
            let seed = index as u64;
            // One pointer borrows at once and one as late as can be, so that half of an addition is not taken for all.
            let low = [0, 0xF0, 0x50, 0xB0][index];
            let random = if top > 0xFF { (noise(seed, u64::MAX) & !0xFF) | low } else { (low / 2) & !0xF };
            let first_pointer = (random % (top / 2 + 1) + top / 2 + 1) & top & !0xF;
            let registers = cpu.registers.values().map(|register| register.reset as u64).collect();
            let mut world = World { seed, first_pointer, registers, stack: FxHashMap::default() };
            for &register in &convention.unknown {
                world.set(register, noise(seed, register.as_u32().into()) & mask_u64(cpu.registers[register].width));
            }
            convention.abi.fixed.iter().for_each(|&(register, value)| world.set(register, value as u64));
            convention.split(first_pointer).for_each(|(register, value)| world.set(register, value));
            world
        });
        let mut all = Worlds { convention, worlds, tracked: Vec::new(), has_stored: false };
        all.tracked = tracked.map(|register| (register, all.register(register), None)).collect();
        all
    }

    pub fn register(&self, register: RegisterId) -> Values {
        self.worlds.each_ref().map(|world| world.register(register))
    }

    fn read(&self, stored: Stored, base: impl Fn(&World) -> u64) -> Values {
        let (convention, cpu) = (self.convention, self.convention.cpu);
        let read = |world: &World| {
            stored.read(cpu, base(world), |address| Some(world.unit(convention, stored.memory, address)))
        };
        self.worlds.each_ref().map(|world| read(world).unwrap_or(0))
    }

    /// The value at an offset from the first stack pointer.
    pub fn stored(&self, stored: Stored) -> Values {
        self.read(stored, |world| world.first_pointer)
    }

    /// The value at an offset from a register.
    pub fn hidden(&self, stored: Stored, pointer: RegisterId) -> Values {
        self.read(stored, |world| world.register(pointer))
    }

    fn saved(&self, register: RegisterId, offset: i64) -> Values {
        self.stored(self.convention.save_of(register, offset))
    }

    /// How far a pointer is from the first stack pointer.
    pub fn offset(&self, base: Base) -> Option<i64> {
        let offset = |world: &World| {
            let pointer = self.convention.pointer(base, |word| Some(world.register(word)))?;
            Some(self.convention.distance(world.first_pointer, pointer))
        };
        common(self.worlds.each_ref().map(offset))?
    }

    /// Runs an instruction, and gives where it jumps to if it does in every world.
    pub fn run(&mut self, code: &Code, instruction: &Instruction, address: u64) -> Option<Values> {
        let convention = self.convention;
        let outcomes = self.worlds.each_mut().map(|world| {
            let mut running = Running { convention, code, world, stores: Vec::new() };
            (execute(convention.cpu, instruction, address, &mut running).jump, running.stores)
        });
        self.has_stored = !outcomes[0].1.is_empty();
        let mut offsets = Vec::new();
        for index in 0..outcomes.iter().map(|outcome| outcome.1.len()).min().unwrap_or(0) {
            let stores = outcomes.each_ref().map(|outcome| outcome.1[index]);
            let offset = |at: usize| convention.distance(self.worlds[at].first_pointer, stores[at].1);
            if let Some(offset) = common(std::array::from_fn(offset)).filter(|_| stores[0].0 == convention.cpu.data) {
                offsets.push(offset);
                self.worlds.iter_mut().zip(stores).for_each(|(world, store)| _ = world.stack.insert(store.1, store.2));
            }
        }
        self.notice_saves(&offsets);
        let jumps = outcomes.map(|outcome| outcome.0);
        jumps.iter().all(Option::is_some).then(|| jumps.map(Option::unwrap_or_default))
    }

    fn notice_saves(&mut self, offsets: &[i64]) {
        for index in 0..self.tracked.len() {
            let (register, first, None) = self.tracked[index] else { continue };
            let units = self.convention.save_of(register, 0).units as i64;
            let mut starts = offsets.iter().flat_map(|&offset| [offset, offset.wrapping_sub(units - 1)]);
            self.tracked[index].2 = starts.find(|&offset| self.saved(register, offset) == first);
        }
    }

    /// Does what any callee may, and puts the stack pointer at an offset.
    pub fn call(&mut self, address: u64, offset: Option<i64>) {
        let convention = self.convention;
        for world in &mut self.worlds {
            for &register in convention.unknown.iter().filter(|&&register| !convention.survives(register)) {
                let value = noise(noise(world.seed, address), register.as_u32().into());
                world.set(register, value & mask_u64(convention.cpu.registers[register].width));
            }
            if let Some(offset) = offset {
                let words = convention.split(convention.moved(world.first_pointer, offset));
                words.for_each(|(register, value)| world.set(register, value));
            }
        }
    }

    /// A copy on the stack is preferred, because another path may have changed the register.
    pub fn homes(&self) -> Vec<(RegisterId, Home)> {
        let (convention, top) = (self.convention, self.offset(Base::Stack));
        let home = |&(register, first, saved): &(RegisterId, Values, Option<i64>)| {
            let saved = saved.filter(|&offset| self.saved(register, offset) == first);
            let is_released = |offset: i64| {
                let boundary = top.map(|top| top + convention.abi.stack.bias as i64);
                boundary.is_some_and(|boundary| (offset < boundary) != convention.abi.stack.grows_up)
            };
            let home = match saved {
                _ if self.register(register) == first && saved.is_none_or(is_released) => return None,
                Some(offset) => Home::Stack(offset),
                None => {
                    let copy = convention.unknown.iter().find(|&&other| self.register(other) == first);
                    copy.map_or(Home::Lost, |&other| Home::Register(other))
                }
            };
            Some((register, home))
        };
        self.tracked.iter().filter_map(home).collect()
    }
}
