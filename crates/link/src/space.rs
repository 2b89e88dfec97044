//! The free parts of a board's memories.

use std::ops::Range;

use isacc_cpu::{Cpu, MemoryId, Region};

use crate::Options;

/// A run of free addresses. It fills from below, so `start` rises; past `end`, if the program does not fit.
#[derive(Clone, Debug)]
pub struct Gap {
    pub region: Region,
    pub start: u64,
    pub end: u64,
}

impl Gap {
    pub fn memory(&self) -> MemoryId {
        self.region.range.memory
    }

    pub fn room(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Space {
    pub gaps: Vec<Gap>,
}

impl Space {
    pub fn new(regions: impl IntoIterator<Item = Region>) -> Space {
        let gap = |region: Region| Gap { region, start: region.range.start, end: region.range.addresses().end };
        Space { gaps: regions.into_iter().map(gap).collect() }
    }

    /// The board's memory, less its reserved ranges and its devices.
    pub fn of_board(cpu: &Cpu, options: &Options) -> Space {
        let board = options.board;
        let mut space = Space::new(board.regions.iter().copied());
        for &range in board.reserved.iter().chain(&options.devices) {
            space.remove(range.memory, range.addresses());
        }
        for device in &board.devices {
            if let Some(address) = device.address {
                space.remove(device.memory, address..address.saturating_add(1));
            }
        }
        if let Some(boundary) = board.stack {
            space.remove(cpu.data, boundary..boundary);
        }
        space
    }

    /// Takes out all of a gap that lies below an address in it.
    pub fn remove_below(&mut self, memory: MemoryId, address: u64) {
        for gap in self.gaps.iter_mut().filter(|gap| gap.memory() == memory && (gap.start..=gap.end).contains(&address))
        {
            gap.start = address;
        }
    }

    /// Takes out some addresses. An empty range only divides the gap that it lies in.
    pub fn remove(&mut self, memory: MemoryId, taken: Range<u64>) {
        let mut upper_parts = Vec::new();
        for gap in &mut self.gaps {
            if gap.memory() == memory && taken.start < gap.end && gap.start < taken.end {
                upper_parts.push(Gap { start: taken.end, ..*gap });
                gap.end = taken.start;
            }
        }
        self.gaps.append(&mut upper_parts);
        self.gaps.retain(|gap| gap.room() > 0);
    }
}
