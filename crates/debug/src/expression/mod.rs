//! C expressions on the state of a stopped program. They are evaluated as they are read.

mod names;
mod operators;
mod parse;
mod show;
mod types;

use isacc_bits::{Endian, Width, mask, signed};
use isacc_cpu::{MemoryId, Range, RegisterId};
use isacc_emu::Machine;
use isacc_ir::debug::{Member, Type, TypeId};

pub use types::Table;

use crate::stack::Frame;
use crate::timeline::Edit;
use crate::{Atlas, Outcome, inaccessible};

/// Members without a name are searched this deep.
const DEEPEST_MEMBER: u32 = 16;

#[derive(Clone, Copy)]
pub struct Value {
    pub of: TypeId,
    pub site: Site,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Known(u128),
    Memory(u64),
    /// Some bits, counted in the order of memory from an address.
    Bits {
        address: u64,
        position: Width,
        width: Width,
    },
    Register(RegisterId),
    Pc,
    Lost,
}

pub struct Evaluator<'a, 'b> {
    pub atlas: &'b Atlas<'a>,
    pub machine: &'b Machine<'a>,
    pub types: &'b mut Table<'a>,
    pub frame: &'b Frame,
    pub history: &'b [Value],
    /// What is evaluated now does not count, as after `0 &&`. It reads zeros and changes nothing.
    pub is_dead: bool,
    pub footprint: Footprint,
}

/// What an evaluation depended on, and what it asks for.
#[derive(Default)]
pub struct Footprint {
    pub memory: Vec<Range>,
    pub reads_registers: bool,
    pub reads_frame: bool,
    pub edits: Vec<Edit>,
}

impl Evaluator<'_, '_> {
    pub fn units(&mut self, memory: MemoryId, address: u64, count: u64) -> Outcome<Vec<u64>> {
        if self.is_dead {
            return Ok(vec![0; count as usize]);
        }
        self.footprint.memory.push(Range { memory, start: address, size: count });
        let units = self.machine.read_units(memory, address, count);
        match units.len() as u64 {
            read if read < count => Err(inaccessible(address.wrapping_add(read))),
            _ => Ok(units.to_vec()),
        }
    }

    fn load(&mut self, address: u64, width: Width) -> Outcome<u128> {
        let cpu = self.atlas.cpu;
        let count = width.div_ceil(cpu.data_memory().unit);
        if count * cpu.data_memory().unit > isacc_bits::WIDEST {
            return Err("The value is wider than 128 bits.".into());
        }
        Ok(cpu.join_units(cpu.data, &self.units(cpu.data, address, count.into())?))
    }

    /// The width of the units that hold a bit-field, and the significance of its lowest bit there.
    fn container(&self, position: Width, width: Width) -> (Width, Width) {
        let whole = (position + width).next_multiple_of(self.atlas.cpu.data_memory().unit);
        (whole, if self.atlas.cpu.endian == Endian::Little { position } else { whole - position - width })
    }

    /// Those of a scalar.
    pub fn bits(&mut self, value: Value) -> Outcome<u128> {
        if self.types.scalar(value.of).is_none() {
            return Err(format!("A value of type {} is not a number.", self.types.name(value.of)));
        }
        let own = self.types.width(value.of);
        self.footprint.reads_registers |= matches!(value.site, Site::Register(_) | Site::Pc);
        let bits = match value.site {
            Site::Known(bits) => bits,
            _ if self.is_dead => 0,
            Site::Memory(address) => self.load(address, own)?,
            Site::Bits { address, position, width } => {
                let (whole, shift) = self.container(position, width);
                let field = self.load(address, whole)? >> shift & mask(width);
                if self.types.is_signed(value.of) { signed(field, width) as u128 } else { field }
            }
            Site::Register(register) => {
                let value = self.frame.activation.register(self.atlas, self.machine, register);
                value.ok_or("The register was not saved.")?.into()
            }
            Site::Pc => self.frame.activation.pc.into(),
            Site::Lost => return Err("The value has been optimized out.".into()),
        };
        Ok(bits & mask(own))
    }

    /// Of an integer or a pointer.
    pub fn number(&mut self, value: Value) -> Outcome<i128> {
        let value = self.decayed(value)?;
        if self.types.is_float(value.of) {
            return Ok(self.float(value)? as i128);
        }
        let bits = self.bits(value)?;
        Ok(if self.types.is_signed(value.of) { signed(bits, self.types.width(value.of)) } else { bits as i128 })
    }

    fn float(&mut self, value: Value) -> Outcome<f64> {
        match (self.types.is_float(value.of), self.types.width(value.of)) {
            (false, _) => Ok(self.number(value)? as f64),
            (true, ..64) => Ok(f32::from_bits(self.bits(value)? as u32).into()),
            (true, 64..80) => Ok(f64::from_bits(self.bits(value)? as u64)),
            (true, _) => Err("Floats of more than 64 bits cannot be read.".into()),
        }
    }

    pub fn is_true(&mut self, value: Value) -> Outcome<bool> {
        Ok(if self.types.is_float(value.of) { self.float(value)? != 0.0 } else { self.number(value)? != 0 })
    }

    pub fn known(&self, of: TypeId, number: i128) -> Value {
        Value { of, site: Site::Known(number as u128 & mask(self.types.width(of))) }
    }

    fn known_float(&self, of: TypeId, number: f64) -> Value {
        let bits = if self.types.width(of) < 64 { (number as f32).to_bits().into() } else { number.to_bits() };
        self.known(of, bits.into())
    }

    fn address_of(&mut self, value: Value) -> Outcome<Value> {
        let address = match value.site {
            Site::Memory(address) => address,
            Site::Lost if self.is_dead => 0,
            Site::Lost => return Err("The value has been optimized out.".into()),
            _ => return Err("The value is not in memory, so it has no address.".into()),
        };
        Ok(Value { of: self.types.pointer(value.of), site: Site::Known(address.into()) })
    }

    /// An array or a function as a pointer.
    pub fn decayed(&mut self, value: Value) -> Outcome<Value> {
        match *self.types.plain(value.of) {
            Type::Array { element, .. } => self.address_of(Value { of: element, ..value }),
            Type::Function { .. } => self.address_of(value),
            _ => Ok(value),
        }
    }

    /// A scalar as it is now, so that it can be used later.
    pub fn settled(&mut self, value: Value) -> Outcome<Value> {
        let is_scalar = self.types.scalar(value.of).is_some() && value.site != Site::Lost;
        Ok(if is_scalar { Value { site: Site::Known(self.bits(value)?), ..value } } else { value })
    }

    fn store(&mut self, target: Value, value: Value) -> Outcome<Value> {
        let (cpu, value) = (self.atlas.cpu, self.converted(value, target.of)?);
        let memory = |address, bits, width| {
            let mut bytes = Vec::new();
            cpu.units_to_bytes(cpu.data, &Vec::from_iter(cpu.split_units(cpu.data, bits, width)), &mut bytes);
            Edit::Memory(cpu.data, address, bytes)
        };
        let bits = self.bits(value)?;
        let edit = match target.site {
            _ if self.is_dead => return Ok(value),
            Site::Memory(address) => memory(address, bits, self.types.width(target.of)),
            Site::Bits { address, position, width } => {
                let (whole, shift) = self.container(position, width);
                let others = self.load(address, whole)? & !(mask(width) << shift);
                memory(address, others | (bits & mask(width)) << shift, whole)
            }
            Site::Register(_) | Site::Pc if !self.frame.activation.is_innermost() => {
                return Err("Registers can be set only in the innermost frame.".into());
            }
            Site::Register(register) => Edit::Register(register, bits as u64),
            Site::Pc => Edit::Pc(bits as u64),
            Site::Known(_) | Site::Lost => return Err("This cannot be assigned to.".into()),
        };
        self.footprint.edits.push(edit);
        Ok(value)
    }

    /// What lies some units into an aggregate.
    fn part(&self, whole: Value, of: TypeId, offset: u64) -> Value {
        match whole.site {
            Site::Memory(address) => Value { of, site: Site::Memory(address.wrapping_add(offset)) },
            _ => Value { of, site: Site::Lost },
        }
    }

    fn member_of(&self, record: Value, member: &Member) -> Value {
        let unit = u64::from(self.atlas.cpu.data_memory().unit);
        match (self.part(record, member.of, member.position / unit), member.width) {
            (Value { of, site: Site::Memory(address) }, Some(width)) => {
                Value { of, site: Site::Bits { address, position: (member.position % unit) as Width, width } }
            }
            (value, _) => value,
        }
    }

    fn find_member(&self, record: Value, name: &str, depth: u32) -> Option<Value> {
        self.types.members(record.of)?.iter().find_map(|member| match &member.name {
            Some(own) => (own == name).then(|| self.member_of(record, member)),
            None if depth < DEEPEST_MEMBER => self.find_member(self.member_of(record, member), name, depth + 1),
            None => None,
        })
    }
}
