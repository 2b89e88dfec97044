//! RAM and ROM, as banks of bytes laid out like an image. The host hands out their pages only when
//! they are touched, so a large memory costs nothing at start-up.

use std::ops::Range;

use isacc_bits::{Endian, Width, mask_u64};
use isacc_cpu::{Board, Cpu, MemoryId, Region};
use isacc_source::Diagnostic;

/// What the start of blank RAM holds, so that a program that counts on zeros fails here too.
const GARBAGE: u8 = 0x05;
const GARBAGE_BYTES: usize = 1 << 20;

/// The most bytes that a [`Window`] reaches at once.
const WIDEST_ACCESS: usize = 8;

/// A load or a store of translated code.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub memory: MemoryId,
    pub units: u64,
}

/// Consecutive addresses that behave alike.
pub struct Bank {
    memory: MemoryId,
    start: u64,
    unit: Width,
    bytes_per_unit: usize,
    endian: Endian,
    aligned: bool,
    is_writable: bool,
    bytes: Vec<u8>,
    /// Nonzero for each byte of an instruction that is kept decoded, or that is watched. It ends a little after the last.
    marks: Vec<u8>,
}

impl Bank {
    fn empty(cpu: &Cpu, memory: MemoryId) -> Bank {
        let description = &cpu.memories[memory];
        Bank {
            memory,
            start: 0,
            unit: description.unit,
            bytes_per_unit: description.bytes_per_unit(),
            endian: cpu.endian,
            aligned: description.aligned,
            is_writable: true,
            bytes: Vec::new(),
            marks: Vec::new(),
        }
    }

    fn new(cpu: &Cpu, region: &Region, addresses: Range<u128>) -> Option<Bank> {
        let empty = Bank::empty(cpu, region.range.memory);
        let length = usize::try_from(addresses.end - addresses.start).ok()?.checked_mul(empty.bytes_per_unit)?;
        let mut bytes = bytemuck::allocation::try_zeroed_vec(length).ok()?;
        if region.blank {
            let mut unit = Vec::new();
            cpu.units_to_bytes(empty.memory, &[u64::from(GARBAGE) & mask_u64(empty.unit)], &mut unit);
            bytes.iter_mut().take(GARBAGE_BYTES).zip(unit.iter().cycle()).for_each(|(byte, &garbage)| *byte = garbage);
        }
        Some(Bank { start: addresses.start as u64, is_writable: region.writable, bytes, ..empty })
    }

    /// The bytes of some units, if they all lie in this bank.
    #[inline]
    fn locate(&self, memory: MemoryId, address: u64, units: u64) -> Option<Range<usize>> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?.checked_mul(self.bytes_per_unit)?;
        let end = offset.checked_add(units as usize * self.bytes_per_unit)?;
        (memory == self.memory && end <= self.bytes.len()).then_some(offset..end)
    }

    fn locate_access(&self, access: Access, address: u64) -> Option<Range<usize>> {
        self.locate(access.memory, address, access.units)
            .filter(|_| !self.aligned || address.is_multiple_of(access.units))
    }

    /// The place of the lowest bit of each of `count` bytes within the value that they hold.
    fn shifts(&self, count: usize) -> impl Iterator<Item = u32> + use<> {
        let (endian, each, unit) = (self.endian, self.bytes_per_unit as u32, self.unit);
        (0..count).map(move |at| endian.significance(at, count) as u32).map(move |at| at / each * unit + at % each * 8)
    }

    fn read(&self, place: Range<usize>) -> u64 {
        let parts = self.shifts(place.len()).zip(&self.bytes[place]);
        parts.fold(0, |value, (shift, &byte)| value | u64::from(byte) << shift)
    }

    fn write(&mut self, place: Range<usize>, value: u64) {
        for (shift, byte) in self.shifts(place.len()).zip(&mut self.bytes[place]) {
            let bits_left_in_unit = self.unit - shift % self.unit;
            *byte = (value >> shift) as u8 & u8::MAX >> 8_u32.saturating_sub(bits_left_in_unit);
        }
    }

    fn is_marked(&self, place: Range<usize>) -> bool {
        self.marks.iter().take(place.end).skip(place.start).any(|&mark| mark != 0)
    }

    pub fn load(&self, access: Access, address: u64) -> Option<u64> {
        self.locate_access(access, address).map(|place| self.read(place))
    }

    /// Does nothing, and says so, unless the store has no other consequence.
    pub fn store(&mut self, access: Access, address: u64, value: u64) -> bool {
        let is_plain = |place: &Range<usize>| self.is_writable && !self.is_marked(place.clone());
        self.locate_access(access, address).filter(is_plain).map(|place| self.write(place, value)).is_some()
    }

    pub fn window(&mut self) -> Window<'_> {
        let Shape { start, scale, .. } = self.shape();
        Window { bytes: &mut self.bytes, marks: &self.marks, start, scale }
    }

    pub fn shape(&self) -> Shape {
        Shape { start: self.start, scale: self.bytes_per_unit.trailing_zeros(), length: self.bytes.len() as u64 }
    }

    /// For machine code: the bytes, the marks, and the offset of the last marks, which are zero for the widest access.
    pub fn parts(&mut self) -> (*mut u8, *const u8, u64) {
        let marks: &[u8] = if self.marks.is_empty() { &[0; WIDEST_ACCESS] } else { &self.marks };
        (self.bytes.as_mut_ptr(), marks.as_ptr(), (marks.len() - WIDEST_ACCESS) as u64)
    }
}

/// How addresses lead to the bytes of a bank.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub start: u64,
    /// The shift from units to bytes.
    pub scale: u32,
    pub length: u64,
}

/// The quick way into a writable bank whose units take a power of two of bytes.
pub struct Window<'a> {
    bytes: &'a mut [u8],
    marks: &'a [u8],
    start: u64,
    scale: u32,
}

impl Window<'_> {
    #[inline(always)]
    fn place<const N: usize>(&self, address: u64) -> Range<usize> {
        let offset = usize::try_from(address.wrapping_sub(self.start) << self.scale).unwrap_or(usize::MAX);
        offset..offset.wrapping_add(N)
    }

    #[inline(always)]
    pub fn read<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        self.bytes.get(self.place::<N>(address))?.try_into().ok()
    }

    /// Refuses to change what is marked.
    #[inline(always)]
    pub fn write<const N: usize>(&mut self, address: u64, value: [u8; N]) -> bool {
        let place = self.place::<N>(address);
        self.marks.get(place.clone()).is_none_or(|marks| marks == [0; N])
            && self.bytes.get_mut(place).map(|bytes| bytes.copy_from_slice(&value)).is_some()
    }
}

/// What became of a store of one unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Plainly,
    OverMark,
    NotInRom,
    Nowhere,
}

/// The banks of all memories. The first, which may be empty, is the largest RAM in data memory.
pub struct Memories(Vec<Bank>);

impl Memories {
    /// `holes` are addresses that devices take, even within a region.
    pub fn new(
        cpu: &Cpu,
        board: &Board,
        regions: &[Region],
        holes: &[isacc_cpu::Range],
    ) -> Result<Memories, Diagnostic> {
        let mut banks = vec![Bank::empty(cpu, cpu.data)];
        let mut covered = holes.to_vec();
        for region in regions {
            for addresses in uncovered(cpu, region.range, &covered) {
                banks.push(Bank::new(cpu, region, addresses).ok_or_else(|| {
                    let size = region.range.size;
                    Diagnostic::error(board.span, format!("this computer has no room for a memory of {size} units"))
                })?);
            }
            covered.push(region.range);
        }
        let is_data_ram = |bank: &Bank| bank.memory == cpu.data && bank.is_writable;
        banks.sort_by_key(|bank| std::cmp::Reverse((is_data_ram(bank), bank.bytes.len())));
        Ok(Memories(banks))
    }

    pub fn split_main(&mut self) -> (&mut Bank, &mut [Bank]) {
        self.0.split_first_mut().expect("there is always a first bank")
    }

    pub fn banks(&mut self) -> &mut [Bank] {
        &mut self.0
    }

    fn find(&self, memory: MemoryId, address: u64) -> Option<(usize, Range<usize>)> {
        self.0.iter().enumerate().find_map(|(index, bank)| Some((index, bank.locate(memory, address, 1)?)))
    }

    pub fn unit(&self, memory: MemoryId, address: u64) -> Option<u64> {
        self.find(memory, address).map(|(index, place)| self.0[index].read(place))
    }

    pub fn set_unit(&mut self, memory: MemoryId, address: u64, unit: u64) -> Stored {
        let Some((index, place)) = self.find(memory, address) else { return Stored::Nowhere };
        let bank = &mut self.0[index];
        if !bank.is_writable {
            return Stored::NotInRom;
        }
        let hits_mark = bank.is_marked(place.clone()) && bank.read(place.clone()) != unit;
        bank.write(place, unit);
        if hits_mark { Stored::OverMark } else { Stored::Plainly }
    }

    /// Copies whole units into RAM or ROM. Zeros that fall on neither are an image's padding; anything
    /// else there fails, with its address.
    pub fn fill(&mut self, cpu: &Cpu, memory: MemoryId, mut address: u64, mut bytes: &[u8]) -> Result<(), u64> {
        while !bytes.is_empty() {
            let Some((index, place)) = self.find(memory, address) else {
                let (unit, later) = bytes.split_at(cpu.memories[memory].bytes_per_unit());
                if unit.iter().any(|&byte| byte != 0) {
                    return Err(address);
                }
                (address, bytes) = (address.wrapping_add(1), later);
                continue;
            };
            let bank = &mut self.0[index];
            let (now, later) = bytes.split_at(bytes.len().min(bank.bytes.len() - place.start));
            bank.bytes[place.start..][..now.len()].copy_from_slice(now);
            (address, bytes) = (address.wrapping_add((now.len() / bank.bytes_per_unit) as u64), later);
        }
        Ok(())
    }

    /// The bytes from an address to the end of its bank.
    pub fn bytes_from(&self, memory: MemoryId, address: u64) -> &[u8] {
        self.find(memory, address).map_or(&[], |(index, place)| &self.0[index].bytes[place.start..])
    }

    /// Some units of RAM, and whether any of them is marked.
    pub fn bytes_mut(&mut self, memory: MemoryId, address: u64, units: u64) -> Option<(&mut [u8], bool)> {
        let (index, _) = self.find(memory, address)?;
        let bank = Some(&mut self.0[index]).filter(|bank| bank.is_writable)?;
        let place = bank.locate(memory, address, units)?;
        let is_marked = bank.is_marked(place.clone());
        Some((&mut bank.bytes[place], is_marked))
    }

    /// Adds RAM where there is none, as an operating system would for a program's sections.
    pub fn provide(&mut self, cpu: &Cpu, range: isacc_cpu::Range) {
        let size = |bank: &Bank| (bank.bytes.len() / bank.bytes_per_unit) as u64;
        let banks =
            self.0.iter().map(|bank| isacc_cpu::Range { memory: bank.memory, start: bank.start, size: size(bank) });
        let region = Region { range, writable: true, blank: false };
        let missing = uncovered(cpu, range, &Vec::from_iter(banks));
        self.0.extend(missing.into_iter().filter_map(|addresses| Bank::new(cpu, &region, addresses)));
    }

    pub fn mark(&mut self, memory: MemoryId, address: u64) {
        if let Some((index, place)) = self.find(memory, address)
            && let Bank { is_writable: true, marks, .. } = &mut self.0[index]
        {
            if marks.len() < place.end + WIDEST_ACCESS {
                // Fresh zeros, unlike those of `resize`, take no pages until they are written.
                let mut longer = vec![0; (place.end + WIDEST_ACCESS).max(marks.len() + marks.len() / 4)];
                longer[..marks.len()].copy_from_slice(marks);
                *marks = longer;
            }
            marks[place].fill(1);
        }
    }

    pub fn clear_marks(&mut self) {
        self.0.iter_mut().for_each(|bank| bank.marks = Vec::new());
    }
}

pub fn addresses_of(range: isacc_cpu::Range) -> Range<u128> {
    range.start.into()..u128::from(range.start) + u128::from(range.size)
}

/// The parts of a range that exist in its memory and lie in none of `covered`.
fn uncovered(cpu: &Cpu, range: isacc_cpu::Range, covered: &[isacc_cpu::Range]) -> Vec<Range<u128>> {
    let whole = addresses_of(range);
    let mut parts = Vec::from_iter(Some(whole.start..whole.end.min(cpu.memories[range.memory].size)));
    for hole in covered.iter().filter(|hole| hole.memory == range.memory).map(|&hole| addresses_of(hole)) {
        let around = |part: Range<u128>| [part.start..part.end.min(hole.start), part.start.max(hole.end)..part.end];
        parts = parts.into_iter().flat_map(around).filter(|part| !part.is_empty()).collect();
    }
    parts.retain(|part| !part.is_empty());
    parts
}
