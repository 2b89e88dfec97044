//! Registers, temporaries and constants all live in one array of slots, so a micro-operation needs
//! no variants for its kinds of operand, and a 16-bit index needs no bounds check.

use std::ops::Range;

use isacc_bits::Width;
use isacc_cpu::RegisterId;
use rustc_hash::FxHashMap;

/// The widest value that fits one slot.
pub const NARROW: Width = u64::BITS;

pub type Slot = u16;

pub const SLOT_COUNT: usize = 1 << Slot::BITS;

/// Registers, then temporaries, then constants.
pub struct Slots {
    pub values: Box<[u64; SLOT_COUNT]>,
    registers: Slot,
    constants: FxHashMap<u64, Slot>,
}

impl Slots {
    pub const MOST_REGISTERS: usize = SLOT_COUNT / 2;
    const TEMPORARIES: Slot = 4096;

    pub fn new(registers: usize) -> Slots {
        Slots { values: bytemuck::zeroed_box(), registers: registers as Slot, constants: FxHashMap::default() }
    }

    pub fn of(register: RegisterId) -> Slot {
        register.as_u32() as Slot
    }

    pub fn register(&self, register: RegisterId) -> u64 {
        self.values[usize::from(Slots::of(register))]
    }

    pub fn set_register(&mut self, register: RegisterId, value: u64) {
        self.values[usize::from(Slots::of(register))] = value;
    }

    pub fn temporaries(&self) -> Range<Slot> {
        self.registers..self.registers + Slots::TEMPORARIES
    }

    /// `None` when the slots are used up.
    pub fn constant(&mut self, number: u64) -> Option<Slot> {
        let free = Slot::try_from(usize::from(self.temporaries().end) + self.constants.len()).ok()?;
        let slot = *self.constants.entry(number).or_insert(free);
        self.values[usize::from(slot)] = number;
        Some(slot)
    }

    pub fn as_constant(&self, slot: Slot) -> Option<u64> {
        (slot >= self.temporaries().end).then(|| self.values[usize::from(slot)])
    }

    /// Whether another trace might not find room for its constants.
    pub fn are_nearly_full(&self) -> bool {
        usize::from(self.temporaries().end + Slots::TEMPORARIES) + self.constants.len() > SLOT_COUNT
    }

    pub fn forget_constants(&mut self) {
        self.constants.clear();
    }
}
