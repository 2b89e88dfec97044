//! The registers that compiled code deals with, numbered densely so that a set is one integer.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use cranelift_entity::SecondaryMap;
use isacc_bits::Width;
use isacc_cpu::{Abi, Cpu, ExpressionKind, FloatAbi, Place, RegisterId, Role};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Physical(pub u8);

impl Physical {
    pub const COUNT: usize = 128;

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RegisterSet(u128);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);

    pub fn contains(self, register: Physical) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: RegisterSet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<Physical> {
        self.iter().next()
    }

    pub fn iter(mut self) -> impl Iterator<Item = Physical> + Clone {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| Physical(self.0.trailing_zeros() as u8));
            self.0 &= self.0.wrapping_sub(1);
            lowest
        })
    }
}

impl From<Physical> for RegisterSet {
    fn from(register: Physical) -> RegisterSet {
        RegisterSet(1 << register.0)
    }
}

impl FromIterator<Physical> for RegisterSet {
    fn from_iter<Members: IntoIterator<Item = Physical>>(members: Members) -> RegisterSet {
        members.into_iter().fold(RegisterSet::EMPTY, |set, member| set | member)
    }
}

impl<Other: Into<RegisterSet>> BitOr<Other> for RegisterSet {
    type Output = RegisterSet;
    fn bitor(self, other: Other) -> RegisterSet {
        RegisterSet(self.0 | other.into().0)
    }
}

impl<Other: Into<RegisterSet>> BitOrAssign<Other> for RegisterSet {
    fn bitor_assign(&mut self, other: Other) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;
    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl<Other: Into<RegisterSet>> Sub<Other> for RegisterSet {
    type Output = RegisterSet;
    fn sub(self, other: Other) -> RegisterSet {
        RegisterSet(self.0 & !other.into().0)
    }
}

/// The way out for a CPU whose own registers are too few or too particular.
pub const IN_MEMORY: &str = "`registers NAME: WIDTH = z0..z15 at ADDRESS` makes registers of memory; an `abi` that names only those, also for `stack`, leaves the CPU's own to serve them";

/// The most registers of one file that are tracked, beyond those that the ABI names.
const LARGEST_FILE: usize = 64;

/// The ABI's registers, and the part that each other one plays.
#[derive(Clone, Debug)]
pub struct Registers {
    ids: Vec<RegisterId>,
    kinds: Vec<(Role, Width)>,
    numbers: SecondaryMap<RegisterId, Option<Physical>>,
    /// The ABI's file.
    pub home: RegisterSet,
    /// The general registers that may hold any value.
    pub allocatable: RegisterSet,
    /// Those that hold floats, and their width.
    pub floats: RegisterSet,
    pub float_width: Width,
    pub float_arguments: Vec<Physical>,
    pub float_results: Vec<Physical>,
    /// Of both kinds.
    pub preserved: RegisterSet,
    /// State that holds a value only within a pattern: flags, accumulators, address latches.
    pub carriers: RegisterSet,
    /// Carriers that an interrupt may change between any two instructions.
    pub unreliable: RegisterSet,
    /// Registers that always read the same, by hardware or by convention.
    pub constants: Vec<(Physical, u64)>,
    pub arguments: Vec<Physical>,
    pub results: Vec<Physical>,
    /// Least significant first.
    pub stack: Vec<Physical>,
    /// As long as `stack`, unless the ABI has too few registers for a frame pointer.
    pub frame: Vec<Physical>,
    pub link: Option<Physical>,
}

impl Registers {
    pub fn new(cpu: &Cpu, abi: &Abi) -> Registers {
        let ids = tracked(cpu, abi);
        let mut numbers = SecondaryMap::new();
        for (index, &id) in ids.iter().enumerate() {
            numbers[id] = Some(Physical(index as u8));
        }
        let list = |ids: &[RegisterId]| ids.iter().filter_map(|&id| numbers[id]).collect_vec();
        let set = |ids: &[RegisterId]| RegisterSet::from_iter(list(ids));
        let wired = ids.iter().filter_map(|&id| match cpu.registers[id].role {
            Role::Constant(value) => Some((id, value)),
            _ => None,
        });
        let constants = wired.chain(abi.fixed.iter().copied());
        let constants = constants.filter_map(|(id, value)| Some((numbers[id]?, value as u64))).collect_vec();
        let stores = |id: &RegisterId| matches!(cpu.registers[*id].role, Role::Plain | Role::InMemory(_));
        let variable = set(&ids.iter().copied().filter(stores).collect_vec())
            - RegisterSet::from_iter(constants.iter().map(|&(register, _)| register))
            - set(&abi.stack.pointer);
        let home = set(&cpu.files[abi.file].members.iter().map(|member| member.register).collect_vec());
        let allocatable = (home & variable) - set(&abi.reserved) - set(abi.status.as_slice());
        let link = abi.link.and_then(|id| numbers[id]);
        let preserved = (set(&abi.preserved) & allocatable) - RegisterSet::from_iter(link);
        let of_floats = |part: fn(&FloatAbi) -> &[RegisterId]| {
            abi.floats.as_ref().map_or_else(Vec::new, |floats| list(part(floats)))
        };
        let floats = (set(&float_file(cpu, abi).collect_vec()) & variable) - home - set(&abi.reserved);
        let frame = abi.frame.and_then(|id| numbers[id]).into_iter().chain(list(&abi.preserved).into_iter().rev());
        let frame = frame.unique().filter(|&register| preserved.contains(register)).take(abi.stack.pointer.len());
        Registers {
            home,
            allocatable,
            floats,
            float_width: floats.first().map_or(0, |first| cpu.registers[ids[first.index()]].width),
            float_arguments: of_floats(|floats| &floats.arguments),
            float_results: of_floats(|floats| &floats.results),
            preserved: preserved | RegisterSet::from_iter(of_floats(|floats| &floats.preserved)) & floats,
            carriers: variable - allocatable - floats - RegisterSet::from_iter(link) - set(&interrupt_state(cpu)),
            unreliable: cpu.interrupts.as_ref().map_or(RegisterSet::EMPTY, |interrupts| set(&interrupts.destroys)),
            constants,
            arguments: list(&abi.arguments),
            results: list(&abi.results),
            stack: list(&abi.stack.pointer),
            frame: frame
                .sorted_by_key(|register| if abi.stack.pointer.is_sorted() { register.0 } else { !register.0 })
                .collect(),
            link,
            kinds: ids.iter().map(|&id| (cpu.registers[id].role, cpu.registers[id].width)).collect(),
            ids,
            numbers,
        }
    }

    pub fn id(&self, register: Physical) -> RegisterId {
        self.ids[register.index()]
    }

    pub fn role(&self, register: Physical) -> Role {
        self.kinds[register.index()].0
    }

    pub fn width(&self, register: Physical) -> Width {
        self.kinds[register.index()].1
    }

    /// Where a register is, if it is kept in memory.
    pub fn address(&self, register: Physical) -> Option<u64> {
        if let Role::InMemory(address) = self.role(register) { Some(address) } else { None }
    }

    /// The program counter, where it is one of the general registers.
    pub fn counter(&self) -> Option<Physical> {
        self.home.iter().find(|&register| matches!(self.role(register), Role::Counter { .. }))
    }

    pub fn number(&self, id: RegisterId) -> Option<Physical> {
        self.numbers[id]
    }

    /// Whether registers in memory would be a help.
    pub fn are_few(&self) -> bool {
        self.allocatable.len() < 8
    }

    pub fn stack_set(&self) -> RegisterSet {
        self.stack.iter().copied().collect()
    }

    /// The registers that hold values of either kind.
    pub fn usable(&self) -> RegisterSet {
        self.allocatable | self.floats
    }

    /// The registers whose values pass from one pattern to the next.
    pub fn visible(&self) -> RegisterSet {
        self.usable() | self.stack_set() | RegisterSet::from_iter(self.link)
    }

    /// The registers that a call which keeps to the ABI may change.
    pub fn call_clobbered(&self) -> RegisterSet {
        (self.usable() - self.preserved) | RegisterSet::from_iter(self.link)
    }

    pub fn constant(&self, register: Physical) -> Option<u64> {
        self.constants.iter().find(|&&(known, _)| known == register).map(|&(_, value)| value)
    }

    /// A register among `allowed` that always holds `value`.
    pub fn holding(&self, value: u64, allowed: RegisterSet) -> Option<Physical> {
        let found = self.constants.iter().find(|&&(register, held)| held == value && allowed.contains(register));
        found.map(|&(register, _)| register)
    }
}

fn float_file(cpu: &Cpu, abi: &Abi) -> impl Iterator<Item = RegisterId> {
    abi.floats
        .iter()
        .flat_map(|floats| cpu.files[floats.file].members.iter().take(LARGEST_FILE / 2))
        .map(|member| member.register)
}

/// Chooses which registers get numbers, in the order of the description.
fn tracked(cpu: &Cpu, abi: &Abi) -> Vec<RegisterId> {
    let in_files = || cpu.files.values().flat_map(|file| &file.members).map(|member| member.register);
    let special = |&id: &RegisterId| matches!(cpu.registers[id].role, Role::Constant(_) | Role::Counter { .. });
    let fixed = abi.fixed.iter().map(|(id, _)| id);
    let named = abi.stack.pointer.iter().chain(&abi.link).chain(&abi.frame).chain(fixed);
    let named = named.chain(&abi.arguments).chain(&abi.results).chain(abi.preserved.iter().take(LARGEST_FILE / 2));
    let single = cpu.registers.keys().filter(|id| special(id) || !in_files().contains(id));
    let home = cpu.files[abi.file].members.iter().take(LARGEST_FILE).map(|member| member.register);
    let others = cpu.files.values().flat_map(|file| file.members.iter().take(8)).map(|member| member.register);
    named
        .copied()
        .chain(single)
        .chain(home)
        .chain(float_file(cpu, abi))
        .chain(others)
        .unique()
        .take(Physical::COUNT)
        .sorted()
        .collect()
}

/// The registers that decide whether interrupts are taken, which no pattern may disturb.
fn interrupt_state(cpu: &Cpu) -> Vec<RegisterId> {
    let mut state = Vec::new();
    if let Some(interrupts) = &cpu.interrupts {
        interrupts.enabled.any(&mut |part| {
            if let ExpressionKind::Read(Place::Register(id)) = part.kind {
                state.push(id);
            }
            false
        });
    }
    state
}
