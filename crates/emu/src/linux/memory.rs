//! A process's memory. The board's RAM is all there from the start: the heap grows up from the program, the stack
//! down from the end, and mappings down from a gap below the stack. What is not in use is kept zero.

use std::collections::BTreeMap;
use std::ops::Range;

use isacc_cpu::{Board, Cpu};
use isacc_object::Program;

use super::{Answer, Errno};
use crate::memory::Memories;

pub const PAGE: u64 = 4096;
const LONGEST_PATH: usize = 4096;

/// The stack, and the gap in which an overflow is caught, take these parts of RAM: 8 and 128 MiB of 1 GiB.
const STACK_PARTS: [u64; 2] = [128, 8];

/// Memory as system calls read and write it.
pub struct Guest<'a> {
    pub cpu: &'a Cpu,
    memories: &'a mut Memories,
    /// A decoded instruction or a watched unit was written over.
    pub has_hit_marks: bool,
}

impl<'a> Guest<'a> {
    pub fn new(cpu: &'a Cpu, memories: &'a mut Memories) -> Guest<'a> {
        Guest { cpu, memories, has_hit_marks: false }
    }

    pub(super) fn word_size(&self) -> u64 {
        (self.cpu.word / 8).into()
    }

    pub(super) fn signed(&self, word: u64) -> i64 {
        isacc_bits::signed(word.into(), self.cpu.word) as i64
    }

    pub(super) fn bytes(&self, address: u64, length: u64) -> Answer<&[u8]> {
        let length = usize::try_from(length).map_err(|_| Errno::BadAddress)?;
        self.memories.bytes_from(self.cpu.data, address).get(..length).ok_or(Errno::BadAddress)
    }

    pub(super) fn bytes_mut(&mut self, address: u64, length: u64) -> Answer<&mut [u8]> {
        if length == 0 {
            return Ok(&mut []);
        }
        let (bytes, is_marked) = self.memories.bytes_mut(self.cpu.data, address, length).ok_or(Errno::BadAddress)?;
        self.has_hit_marks |= is_marked;
        Ok(bytes)
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) -> Answer<()> {
        self.bytes_mut(address, bytes.len() as u64).map(|room| room.copy_from_slice(bytes))
    }

    /// A word of the array at an address.
    pub(super) fn word(&self, address: u64, index: u64) -> Answer {
        self.integer(address.wrapping_add(index * self.word_size()), self.word_size())
    }

    pub(super) fn integer(&self, address: u64, size: u64) -> Answer {
        let units = Vec::from_iter(self.cpu.units_from_bytes(self.cpu.data, self.bytes(address, size)?));
        Ok(self.cpu.join_units(self.cpu.data, &units) as u64)
    }

    /// The bytes of a structure, from the size and value of each member.
    pub(super) fn pack(&self, members: impl IntoIterator<Item = (u64, u64)>) -> Vec<u8> {
        let split = |(size, value): (u64, u64)| self.cpu.split_units(self.cpu.data, value.into(), size as u32 * 8);
        members.into_iter().flat_map(split).map(|unit| unit as u8).collect()
    }

    pub(super) fn write_words(&mut self, address: u64, words: &[u64]) -> Answer<()> {
        self.write(address, &self.pack(words.iter().map(|&word| (self.word_size(), word))))
    }

    pub(super) fn string(&self, address: u64) -> Answer<&str> {
        let bytes = self.memories.bytes_from(self.cpu.data, address);
        match bytes.iter().take(LONGEST_PATH).position(|&byte| byte == 0) {
            Some(length) => str::from_utf8(&bytes[..length]).map_err(|_| Errno::Invalid),
            None if bytes.len() >= LONGEST_PATH => Err(Errno::NameTooLong),
            None => Err(Errno::BadAddress),
        }
    }

    /// Pages that were never written are left alone, so that the host need not supply them.
    fn clear(&mut self, range: Range<u64>) {
        let bytes = self.bytes_mut(range.start, range.end.saturating_sub(range.start)).unwrap_or_default();
        for page in bytes.chunks_mut(PAGE as usize).filter(|page| **page != [0; PAGE as usize][..page.len()]) {
            page.fill(0);
        }
    }
}

pub struct AddressSpace {
    heap: Range<u64>,
    /// The start of each, and its end.
    mappings: BTreeMap<u64, u64>,
    gap: Range<u64>,
    stack_top: u64,
}

fn pages(address: u64, length: u64) -> Answer<Range<u64>> {
    let end = length.checked_next_multiple_of(PAGE).and_then(|length| address.checked_add(length));
    let is_valid = length > 0 && address.is_multiple_of(PAGE);
    if is_valid { Ok(address..end.ok_or(Errno::NoMemory)?) } else { Err(Errno::Invalid) }
}

impl AddressSpace {
    pub fn new(board: &Board, program: &Program) -> AddressSpace {
        let ram = board.regions.iter().filter(|region| region.writable).map(|region| region.range);
        let (start, size) = ram.max_by_key(|range| range.size).map_or((0, 0), |range| (range.start, range.size));
        let stack_top = start.saturating_add(size);
        let [stack, gap] = STACK_PARTS.map(|parts| (stack_top - size / parts) / PAGE * PAGE);
        let ends = program.loaded().map(|section| section.address + section.size).filter(|&end| end <= gap);
        let heap = ends.fold(start, u64::max).next_multiple_of(PAGE);
        AddressSpace { heap: heap..heap, mappings: BTreeMap::new(), gap: gap..stack, stack_top }
    }

    pub fn stack_top(&self) -> u64 {
        self.stack_top
    }

    pub fn is_past_stack(&self, pointer: u64) -> bool {
        self.gap.contains(&pointer)
    }

    pub(super) fn move_break(&mut self, guest: &mut Guest, wanted: u64) -> u64 {
        let limit = self.mappings.keys().next().copied().unwrap_or(self.gap.start);
        if (self.heap.start..=limit).contains(&wanted) {
            guest.clear(wanted..self.heap.end);
            self.heap.end = wanted;
        }
        self.heap.end
    }

    /// The start of the highest free range of a length.
    fn find_room(&self, length: u64) -> Option<u64> {
        let mut top = self.gap.start;
        for (&start, &end) in self.mappings.iter().rev() {
            if top - end >= length {
                break;
            }
            top = start;
        }
        top.checked_sub(length).filter(|&start| start >= self.heap.end)
    }

    pub(super) fn map(&mut self, guest: &mut Guest, address: u64, length: u64, flags: u64) -> Answer {
        const FIXED: u64 = 0x10;
        let size = pages(0, length)?.end;
        let start = if flags & FIXED == 0 { self.find_room(size).ok_or(Errno::NoMemory)? } else { address };
        let range = pages(start, length)?;
        if range.start < self.heap.end || range.end > self.gap.start {
            return Err(Errno::NoMemory);
        }
        self.unmap(guest, start, length)?;
        // Neighbours are joined, so that the search for room stays short.
        let end = self.mappings.remove(&range.end).unwrap_or(range.end);
        match self.mappings.range_mut(..start).next_back() {
            Some((_, before)) if *before == start => *before = end,
            _ => _ = self.mappings.insert(start, end),
        }
        Ok(start)
    }

    pub(super) fn unmap(&mut self, guest: &mut Guest, address: u64, length: u64) -> Answer {
        let range = pages(address, length)?;
        while let Some((&start, &end)) = self.mappings.range(..range.end).next_back().filter(|(_, end)| **end > address)
        {
            self.mappings.remove(&start);
            self.mappings
                .extend([(start, range.start), (range.end, end)].into_iter().filter(|(start, end)| start < end));
            guest.clear(start.max(range.start)..end.min(range.end));
        }
        Ok(0)
    }

    pub(super) fn remap(&mut self, guest: &mut Guest, address: u64, old: u64, new: u64, flags: u64) -> Answer {
        const MAY_MOVE: u64 = 1;
        let (before, after) = (pages(address, old)?, pages(address, new)?);
        if after.end < before.end {
            self.unmap(guest, after.end, before.end - after.end)?;
        }
        if after.end <= before.end {
            return Ok(address);
        }
        if flags & MAY_MOVE == 0 {
            return Err(Errno::NoMemory);
        }
        let contents = guest.bytes(address, old)?.to_vec();
        let moved = self.map(guest, 0, new, 0)?;
        guest.write(moved, &contents)?;
        self.unmap(guest, address, old).map(|_| moved)
    }
}
