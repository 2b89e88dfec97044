//! Boards: where memory and devices are.

use isacc_source::Span;

use crate::{MemoryId, NamedPath};

#[derive(Clone, Debug)]
pub struct Board {
    pub name: String,
    pub documentation: String,
    pub regions: Vec<Region>,
    /// Where the linker puts nothing. Registers kept in memory are among these.
    pub reserved: Vec<Range>,
    pub devices: Vec<Device>,
    /// C files whose definitions take the place of the runtime's.
    pub runtime: Vec<NamedPath>,
    /// The code address of the first instruction; by default, the lowest one with memory.
    pub reset: u64,
    /// The boundary from which the stack grows, where the board fixes it.
    pub stack: Option<u64>,
    /// Cycles a second.
    pub clock: u64,
    /// An access to nothing reads zero and is ignored, rather than being a fault.
    pub unmapped_is_zero: bool,
    /// Programs run under Linux, as [`Cpu::linux`](crate::Cpu::linux) says.
    pub is_process: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub memory: MemoryId,
    pub start: u64,
    pub size: u64,
}

impl Range {
    #[inline]
    pub fn contains(self, memory: MemoryId, address: u64) -> bool {
        self.memory == memory && address.wrapping_sub(self.start) < self.size
    }

    /// The last address of a 64-bit memory is left out, since the end would not fit.
    pub fn addresses(self) -> std::ops::Range<u64> {
        self.start..self.start.saturating_add(self.size)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub range: Range,
    pub writable: bool,
    /// No image fills it, and it holds anything at reset.
    pub blank: bool,
}

/// A device as written. The emulator knows the kinds and checks the settings.
#[derive(Clone, Debug)]
pub struct Device {
    pub kind: String,
    pub memory: MemoryId,
    /// `None` for a device that has no address, such as a plain timer.
    pub address: Option<u64>,
    pub settings: Vec<Setting>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub values: Vec<SettingValue>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SettingValue {
    Number(i128),
    /// A bare name or a string.
    Text(String),
}
