//! What all the functions of a CPU have in common.

use isacc_bits::{Width, mask_u64, signed};
use isacc_cpu::{Abi, Cpu, Instruction, OperandKind, RegisterId, Role, Rule, execute};
use rustc_hash::FxHashMap;

use super::probe::Probe;
use super::{Base, Origin, Stored};

/// How many combinations of forms are tried for each instruction, in the search for a call.
const MOST_FORMS: usize = 8;

pub struct Convention<'a> {
    pub cpu: &'a Cpu,
    pub abi: &'a Abi,
    /// Where a call leaves its return address, and what the return adds to the stack pointer.
    pub origin: Option<Origin>,
    pub popped: i64,
    frame: Vec<RegisterId>,
    /// For each address that is part of a register in memory: the register, and the place of its bits there.
    pub(super) cells: FxHashMap<u64, (RegisterId, Width)>,
    /// The registers whose value is not known as a function starts.
    pub(super) unknown: Vec<RegisterId>,
}

impl<'a> Convention<'a> {
    /// `None` for a CPU without an ABI.
    pub fn of(cpu: &'a Cpu) -> Option<Convention<'a>> {
        let abi = cpu.abi.as_ref()?;
        // Narrow state outside the files, such as a pending prefix, is at rest between functions.
        let is_unknown = |&id: &RegisterId| {
            let is_in_file = cpu.files.values().any(|file| file.number_of(id).is_some());
            (is_in_file || cpu.registers[id].width >= cpu.word.min(cpu.code_memory().address))
                && matches!(cpu.registers[id].role, Role::Plain | Role::InMemory(_))
                && abi.fixed.iter().all(|fixed| fixed.0 != id)
        };
        let mut convention = Convention {
            cpu,
            abi,
            origin: abi.link.map(Origin::Register),
            popped: 0,
            frame: frame_pointer(cpu, abi),
            cells: cells(cpu),
            unknown: cpu.registers.keys().filter(is_unknown).collect(),
        };
        if abi.link.is_none() {
            let mut rules = cpu.instructions().flat_map(|rule| cpu.flat_rules(rule).take(MOST_FORMS));
            let found = rules.find_map(|rule| {
                convention.as_call(&Instruction { arguments: any_arguments(cpu, &rule).collect(), rule })
            });
            (convention.origin, convention.popped) = found.map_or((None, 0), |(origin, popped)| (Some(origin), popped));
        }
        Some(convention)
    }

    /// The registers of a pointer, least significant first.
    pub(crate) fn registers(&self, base: Base) -> &[RegisterId] {
        match base {
            Base::Stack => &self.abi.stack.pointer,
            Base::Frame => &self.frame,
        }
    }

    pub fn pointer(&self, base: Base, mut register: impl FnMut(RegisterId) -> Option<u64>) -> Option<u64> {
        let mut words = self.registers(base).iter().rev();
        words.try_fold(0_u64, |high, &word| Some(high.unbounded_shl(self.cpu.registers[word].width) | register(word)?))
    }

    /// The value of each register of the stack pointer.
    pub fn split(&self, pointer: u64) -> impl Iterator<Item = (RegisterId, u64)> + '_ {
        self.abi.stack.pointer.iter().scan(pointer, |rest, &word| {
            let width = self.cpu.registers[word].width;
            Some((word, std::mem::replace(rest, rest.unbounded_shr(width)) & mask_u64(width)))
        })
    }

    fn width(&self) -> Width {
        self.abi.stack.pointer.iter().map(|&word| self.cpu.registers[word].width).sum::<Width>().min(u64::BITS)
    }

    pub fn moved(&self, pointer: u64, offset: i64) -> u64 {
        pointer.wrapping_add_signed(offset) & mask_u64(self.width())
    }

    pub fn distance(&self, from: u64, to: u64) -> i64 {
        signed((to.wrapping_sub(from) & mask_u64(self.width())).into(), self.width()) as i64
    }

    /// How far the stack has grown when its pointer has moved by an offset.
    pub fn growth(&self, offset: i64) -> i64 {
        if self.abi.stack.grows_up { offset } else { offset.wrapping_neg() }
    }

    /// A register's value on the stack.
    pub fn save_of(&self, register: RegisterId, offset: i64) -> Stored {
        let units = self.cpu.registers[register].width.div_ceil(self.cpu.data_memory().unit).into();
        Stored { memory: self.cpu.data, offset, units, is_reversed: false }
    }

    /// Whether a register has the same value after a call as before.
    pub fn survives(&self, register: RegisterId) -> bool {
        let abi = self.abi;
        [&abi.preserved, &abi.stack.pointer, &abi.reserved].iter().any(|list| list.contains(&register))
            || abi.fixed.iter().any(|fixed| fixed.0 == register)
            || matches!(self.cpu.registers[register].role, Role::Constant(_))
    }

    /// Where an instruction leaves its return address, if it jumps and stores that, and what a return must undo.
    fn as_call(&self, instruction: &Instruction) -> Option<(Origin, i64)> {
        let cpu = self.cpu;
        let address = 0x1234_5678_9ABC_D6C0 & mask_u64(cpu.code_memory().address - 1);
        let mut probe = Probe::roomy(cpu);
        execute(cpu, instruction, address, &mut probe).jump?;
        let (memory, start) = probe.stores.iter().map(|&(memory, address, _)| (memory, address)).min()?;
        let length = cpu.length(&instruction.rule);
        let units = u64::from(cpu.code_memory().address.div_ceil(cpu.memories[memory].unit));
        let holds_next = |stored: &Stored| {
            let value = stored.read(cpu, start, |address| probe.stored(memory, address));
            value == Some(address + length * u64::from(1 + instruction.rule.delay))
        };
        let stored = [false, true].map(|is_reversed| Stored { memory, offset: 0, units, is_reversed });
        let stored =
            stored.into_iter().find(holds_next).filter(|_| probe.stores.len() as u64 <= units.next_power_of_two())?;
        let before = Probe::roomy(cpu);
        let [old, new] = [&before, &probe].map(|probe| self.pointer(Base::Stack, |word| Some(probe.value(word))));
        if old != new {
            let offset = self.distance(new?, start);
            return Some((Origin::Stack(Stored { offset, ..stored }), self.distance(new?, old?)));
        }
        let &(pointer, new) = probe.writes.last()?;
        let stored = Stored { offset: start.wrapping_sub(new) as i64, ..stored };
        Some((Origin::Hidden { stored, pointer, step: new.wrapping_sub(before.value(pointer)) as i64 }, 0))
    }
}

/// The register that the ABI names, or else the last preserved ones.
fn frame_pointer(cpu: &Cpu, abi: &Abi) -> Vec<RegisterId> {
    let general = abi.preserved.iter().rev().filter(|&&register| cpu.files[abi.file].number_of(register).is_some());
    let candidates = abi.frame.iter().chain(general.filter(|&&register| Some(register) != abi.frame));
    let mut words = Vec::from_iter(candidates.copied().take(abi.stack.pointer.len()));
    // As in the back end, the words of a frame pointer are in the order of the stack pointer's.
    words.sort_by_key(|word| if abi.stack.pointer.is_sorted() { word.as_u32() } else { !word.as_u32() });
    words
}

fn cells(cpu: &Cpu) -> FxHashMap<u64, (RegisterId, Width)> {
    let (mut cells, unit) = (FxHashMap::default(), cpu.data_memory().unit);
    for (id, register) in &cpu.registers {
        let Role::InMemory(address) = register.role else { continue };
        let count = register.width.div_ceil(unit) as usize;
        let shift = |index| cpu.endian.significance(index, count) as Width * unit;
        cells.extend((0..count).map(|index| (address + index as u64, (id, shift(index)))));
    }
    cells
}

fn any_arguments<'a>(cpu: &'a Cpu, rule: &'a Rule) -> impl Iterator<Item = i128> + 'a {
    rule.operands.values().map(|operand| match operand.kind {
        OperandKind::Register(file) => cpu.files[file].members[0].number.into(),
        _ => 0,
    })
}
