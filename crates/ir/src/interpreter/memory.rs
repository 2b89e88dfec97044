//! The interpreter's data memory. Objects are laid out with gaps between them, and every unit
//! knows whether it is in one.
//!
//! Lasting objects grow up from the lowest address and the stack grows down from the highest.
//! Each part takes host memory only as far as it has grown.

use std::ops::Range;

use isacc_bits::{Width, mask};

use super::{Stop, invalid};
use crate::DataLayout;

/// What memory and values hold before they are set; zero would hide the mistake.
pub(super) const UNSET: u128 = u128::MAX / 0xff * 0xa5;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Permission {
    None,
    Read,
    Write,
}

/// The units from one address on.
struct Part {
    start: u64,
    units: Vec<u32>,
    permissions: Vec<Permission>,
}

impl Part {
    fn at(start: u64) -> Part {
        Part { start, units: Vec::new(), permissions: Vec::new() }
    }

    fn end(&self) -> u64 {
        self.start + self.units.len() as u64
    }

    fn indices(&self, address: u64, size: u64) -> Range<usize> {
        (address - self.start) as usize..(address - self.start + size) as usize
    }

    fn extend_to(&mut self, end: u64) {
        self.units.resize((end - self.start) as usize, 0);
        self.permissions.resize(self.units.len(), Permission::None);
    }

    fn extend_down_to(&mut self, start: u64) {
        let added = (self.start - start) as usize;
        self.units.splice(..0, std::iter::repeat_n(0, added));
        self.permissions.splice(..0, std::iter::repeat_n(Permission::None, added));
        self.start = start;
    }

    fn permit(&mut self, address: u64, size: u64, permission: Permission) {
        let indices = self.indices(address, size);
        self.permissions[indices].fill(permission);
    }
}

pub struct Memory {
    lasting: Part,
    stack: Part,
    stack_pointer: u64,
    gap: u64,
    layout: DataLayout,
}

impl Memory {
    pub(super) fn new(layout: &DataLayout, range: Range<u64>) -> Memory {
        Memory {
            lasting: Part::at(range.start),
            stack: Part::at(range.end),
            stack_pointer: range.end,
            gap: if layout.pointer > 16 { 16 } else { 1 },
            layout: layout.clone(),
        }
    }

    pub(super) fn contains(&self, address: u64) -> bool {
        (self.lasting.start..self.stack.end()).contains(&address)
    }

    /// Makes an object that lasts to the end of the program.
    pub fn allocate(&mut self, size: u64, alignment: u64) -> Result<u64, Stop> {
        let address = (self.lasting.end() + self.gap).next_multiple_of(alignment);
        self.lasting
            .extend_to(address.checked_add(size).filter(|&end| end < self.stack.start).ok_or(Stop::OutOfMemory)?);
        self.lasting.permit(address, size, Permission::Write);
        self.unset(address, size)
    }

    pub(super) fn push(&mut self, size: u64, alignment: u64) -> Result<u64, Stop> {
        let address = self.stack_pointer.saturating_sub(size).saturating_sub(self.gap) / alignment * alignment;
        if address <= self.lasting.end() {
            return Err(Stop::OutOfMemory);
        }
        if address < self.stack.start {
            // Doubling keeps the cost of moving the stack linear; half the free room is left alone.
            let spare = (self.stack.units.len() as u64).min((address - self.lasting.end()) / 2);
            self.stack.extend_down_to(address - spare);
        }
        self.stack_pointer = address;
        self.stack.permit(address, size, Permission::Write);
        self.unset(address, size)
    }

    fn unset(&mut self, address: u64, size: u64) -> Result<u64, Stop> {
        let pattern = (UNSET & mask(self.layout.unit)) as u32;
        self.write(address, size)?.fill(pattern);
        Ok(address)
    }

    pub(super) fn stack(&self) -> u64 {
        self.stack_pointer
    }

    /// Frees all that was pushed since the stack was at `address`.
    pub(super) fn release(&mut self, address: u64) -> Result<(), Stop> {
        if !(self.stack_pointer..=self.stack.end()).contains(&address) {
            return invalid("the stack pointer is set to a place that is not in use");
        }
        self.stack.permit(self.stack_pointer, address - self.stack_pointer, Permission::None);
        self.stack_pointer = address;
        Ok(())
    }

    pub(super) fn protect(&mut self, address: u64, size: u64) {
        self.lasting.permit(address, size, Permission::Read);
    }

    /// The indices of units within their part, if all of them allow what is `needed`.
    fn check(&self, address: u64, size: u64, needed: Permission) -> Result<Range<usize>, Stop> {
        let part = if address >= self.stack.start { &self.stack } else { &self.lasting };
        if size == 0 {
            return Ok(0..0);
        }
        if address < part.start || address.saturating_add(size) > part.end() {
            return Err(Stop::BadAddress(address));
        }
        let indices = part.indices(address, size);
        match part.permissions[indices.clone()].iter().enumerate().find(|&(_, &permission)| permission < needed) {
            None => Ok(indices),
            Some((_, Permission::Read)) => invalid("a constant is written"),
            Some((offset, _)) => Err(Stop::BadAddress(address + offset as u64)),
        }
    }

    pub fn read(&self, address: u64, size: u64) -> Result<&[u32], Stop> {
        let indices = self.check(address, size, Permission::Read)?;
        Ok(&if address >= self.stack.start { &self.stack } else { &self.lasting }.units[indices])
    }

    pub fn write(&mut self, address: u64, size: u64) -> Result<&mut [u32], Stop> {
        let indices = self.check(address, size, Permission::Write)?;
        Ok(&mut if address >= self.stack.start { &mut self.stack } else { &mut self.lasting }.units[indices])
    }

    /// The ranges may overlap.
    pub fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Stop> {
        let units = self.read(source, size)?.to_vec();
        self.write(destination, size).map(|written| written.copy_from_slice(&units))
    }

    pub fn load(&self, address: u64, width: Width) -> Result<u128, Stop> {
        let units = self.read(address, width.div_ceil(self.layout.unit).into())?;
        Ok(self.layout.join(units.iter().copied()) & mask(width))
    }

    pub fn store(&mut self, address: u64, width: Width, value: u128) -> Result<(), Stop> {
        let count = width.div_ceil(self.layout.unit);
        let parts = self.layout.split(value & mask(width), count as usize);
        self.write(address, count.into())?.iter_mut().zip(parts).for_each(|(written, part)| *written = part);
        Ok(())
    }

    /// The low bytes of the units from `address` up to a zero.
    pub fn string(&self, address: u64) -> Result<Vec<u8>, Stop> {
        let units = (address..).map(|address| self.load(address, self.layout.unit));
        units.take_while(|unit| *unit != Ok(0)).map(|unit| unit.map(|unit| unit as u8)).collect()
    }
}
