//! Values as address units, and address units as bytes. Both are in the CPU's order.

use isacc_bits::{Endian, Width, mask};
use smallvec::SmallVec;

use crate::{Cpu, MemoryId};

/// The contents of consecutive addresses.
pub type Units = SmallVec<[u64; 8]>;

fn join(parts: impl ExactSizeIterator<Item = u64>, width: Width, endian: Endian) -> u128 {
    let count = parts.len();
    let placed = |(at, part): (usize, u64)| u128::from(part) << (endian.significance(at, count) as Width * width);
    parts.enumerate().map(placed).fold(0, |value, part| value | part)
}

fn split(value: u128, count: usize, width: Width, endian: Endian) -> impl Iterator<Item = u64> {
    (0..count)
        .map(move |at| (value.unbounded_shr(endian.significance(at, count) as Width * width) & mask(width)) as u64)
}

impl Cpu {
    /// The value that units hold together; at most 128 bits.
    pub fn join_units(&self, memory: MemoryId, units: &[u64]) -> u128 {
        join(units.iter().copied(), self.memories[memory].unit, self.endian)
    }

    /// The units that hold the low `width` bits of a value.
    pub fn split_units(&self, memory: MemoryId, value: u128, width: Width) -> impl Iterator<Item = u64> + use<> {
        let unit = self.memories[memory].unit;
        split(value, width.div_ceil(unit) as usize, unit, self.endian)
    }

    /// Appends units as objects and images hold them, each padded to whole bytes.
    pub fn units_to_bytes(&self, memory: MemoryId, units: &[u64], bytes: &mut Vec<u8>) {
        let count = self.memories[memory].bytes_per_unit();
        if count == 1 {
            return bytes.extend(units.iter().map(|&unit| unit as u8));
        }
        for &unit in units {
            bytes.extend(split(unit.into(), count, 8, self.endian).map(|byte| byte as u8));
        }
    }

    /// The whole units in some bytes.
    pub fn units_from_bytes<'a>(&self, memory: MemoryId, bytes: &'a [u8]) -> impl Iterator<Item = u64> + use<'a> {
        let (memory, endian) = (&self.memories[memory], self.endian);
        let used = mask(memory.unit);
        let unit = move |bytes: &[u8]| (join(bytes.iter().map(|&byte| byte.into()), 8, endian) & used) as u64;
        bytes.chunks_exact(memory.bytes_per_unit()).map(unit)
    }
}
