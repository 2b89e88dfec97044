//! C expressions on the state of a stopped program. They are evaluated as they are read.

mod operators;
mod parse;
mod show;
mod types;

use isacc_bits::{Endian, Width, mask, signed};
use isacc_cpu::{MemoryId, Range, RegisterId};
use isacc_dwarf::{Location, ScopeKind, Variable};
use isacc_emu::Machine;
use isacc_ir::debug::{Member, Type, TypeId};

pub use types::Table;

use crate::stack::Frame;
use crate::timeline::Edit;
use crate::{Atlas, Outcome};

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
    pub traces: Traces,
}

/// What an evaluation depended on, and what it asks for.
#[derive(Default)]
pub struct Traces {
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
        self.traces.memory.push(Range { memory, start: address, size: count });
        let units = self.machine.read_units(memory, address, count);
        match units.len() as u64 {
            read if read < count => Err(format!("Cannot access memory at address {:#x}", address.wrapping_add(read))),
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
        self.types
            .scalar(value.of)
            .ok_or_else(|| format!("A value of type {} is not a number.", self.types.name(value.of)))?;
        let own = self.types.width(value.of);
        self.traces.reads_registers |= matches!(value.site, Site::Register(_) | Site::Pc);
        let bits = match value.site {
            Site::Known(bits) => bits,
            _ if self.is_dead => 0,
            Site::Memory(address) => self.load(address, own)?,
            Site::Bits { address, position, width } => {
                let (whole, shift) = self.container(position, width);
                let field = self.load(address, whole)? >> shift & mask(width);
                if self.types.is_signed(value.of) { signed(field, width) as u128 } else { field }
            }
            Site::Register(register) => self
                .frame
                .activation
                .register(self.atlas, self.machine, register)
                .ok_or("The register was not saved.")?
                .into(),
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

    fn known(&self, of: TypeId, number: i128) -> Value {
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
                memory(
                    address,
                    self.load(address, whole)? & !(mask(width) << shift) | (bits & mask(width)) << shift,
                    whole,
                )
            }
            Site::Register(_) | Site::Pc if !self.frame.activation.is_innermost() => {
                return Err("Registers can be set only in the innermost frame.".into());
            }
            Site::Register(register) => Edit::Register(register, bits as u64),
            Site::Pc => Edit::Pc(bits as u64),
            Site::Known(_) | Site::Lost => return Err("This cannot be assigned to.".into()),
        };
        self.traces.edits.push(edit);
        Ok(value)
    }

    /// What lies some units into an aggregate.
    fn part(&self, whole: Value, of: TypeId, offset: u64) -> Value {
        Value {
            of,
            site: if let Site::Memory(address) = whole.site {
                Site::Memory(address.wrapping_add(offset))
            } else {
                Site::Lost
            },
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

    /// Until the prologue has ended, a frame holds only what was there before.
    fn frame_address(&self) -> Option<u64> {
        let (atlas, at) = (self.atlas, self.frame.activation.at);
        self.frame.address.filter(|_| atlas.symbols.find(at).is_none_or(|function| at >= atlas.body(function.start)))
    }

    pub fn variable(&mut self, variable: &Variable) -> Outcome<Value> {
        let site = match (variable.location, self.frame_address()) {
            (Location::Address(address), _) => Site::Memory(address),
            (Location::Frame { offset, is_indirect }, Some(base)) => {
                self.traces.reads_frame = true;
                let site =
                    Site::Memory(base.wrapping_add_signed(offset) & mask(self.atlas.cpu.data_memory().address) as u64);
                let holder = Value { of: self.types.pointer(variable.of), site };
                if is_indirect { Site::Memory(self.bits(holder)? as u64) } else { site }
            }
            _ => Site::Lost,
        };
        Ok(Value { of: variable.of, site })
    }

    fn unit(&self) -> Option<usize> {
        self.frame.scope.map(|scope| self.atlas.info.scopes[scope].unit)
    }

    fn first_type(&self) -> usize {
        self.unit().map_or(0, |unit| self.atlas.info.first_types[unit].as_u32() as usize)
    }

    fn find_variable(&self, name: &str) -> Option<Variable> {
        let info = &self.atlas.info;
        let scopes = self.frame.scope.into_iter().flat_map(|scope| info.outwards(scope));
        let local = scopes.flat_map(|scope| &info.scopes[scope].variables).find(|variable| variable.name == name);
        let rank = |variable: &&Variable| {
            let is_own = Some(variable.unit) == self.unit() && !variable.is_external;
            (!is_own, !variable.is_external, variable.location == Location::Nowhere)
        };
        local.or_else(|| info.globals.iter().filter(|variable| variable.name == name).min_by_key(rank)).cloned()
    }

    fn named(&mut self, name: &str) -> Outcome<Value> {
        let atlas = self.atlas;
        if let Some(variable) = self.find_variable(name) {
            return self.variable(&variable);
        }
        if let Some(function) =
            atlas.info.scopes.values().find(|scope| scope.kind == ScopeKind::Function && scope.name == name)
        {
            let parameters = function
                .variables
                .iter()
                .filter(|variable| variable.is_parameter)
                .map(|variable| variable.of)
                .collect();
            let of = self.types.intern(Type::Function { result: function.result, parameters, is_variadic: false });
            return Ok(Value { of, site: Site::Memory(function.ranges[0].start) });
        }
        let enumerator =
            self.types.all.iter().skip(self.first_type()).chain(self.types.all.iter()).find_map(|(id, of)| match of {
                Type::Enumeration { values, .. } => {
                    values.iter().find(|value| value.0 == name).map(|value| self.known(id, value.1))
                }
                _ => None,
            });
        let symbol = |evaluator: &mut Self| {
            let symbol = atlas.symbol(name)?;
            let of = if atlas.is_code(symbol) {
                evaluator.types.code()
            } else {
                evaluator.types.bits(atlas.cpu.word, false)
            };
            Some(if symbol.section.is_some() {
                Value { of, site: Site::Memory(symbol.address) }
            } else {
                evaluator.known(of, symbol.address.into())
            })
        };
        enumerator.or_else(|| symbol(self)).ok_or_else(|| format!("No symbol \"{name}\" in current context."))
    }

    /// What follows a `$`: a register, or an earlier value.
    pub fn dollar(&mut self, name: &str) -> Outcome<Value> {
        let cpu = self.atlas.cpu;
        if let Some(number) = if name.is_empty() { Some(self.history.len()) } else { name.parse::<usize>().ok() } {
            return self
                .history
                .get(number.wrapping_sub(1))
                .copied()
                .ok_or_else(|| format!("History has no ${number}."));
        }
        let register = ["", "%", "$"].iter().find_map(|mark| cpu.register(&format!("{mark}{name}")));
        match (name, register, cpu.abi.as_ref().map(|abi| &abi.stack.pointer[..])) {
            ("pc", ..) => {
                let code = self.types.code();
                Ok(Value { of: self.types.pointer(code), site: Site::Pc })
            }
            ("sp", None, Some(&[only])) => {
                Ok(Value { of: self.types.pointer(isacc_dwarf::Info::void()), site: Site::Register(only) })
            }
            ("sp", None, Some(_)) => {
                let (of, top) = (
                    self.types.pointer(isacc_dwarf::Info::void()),
                    self.frame.activation.top(self.atlas, self.machine),
                );
                self.traces.reads_registers = true;
                Ok(self.known(of, top.pointer.into()))
            }
            (_, Some(register), pointer) => {
                let (width, is_pointer) = (cpu.registers[register].width, pointer == Some(&[register]));
                let of = if is_pointer {
                    self.types.pointer(isacc_dwarf::Info::void())
                } else {
                    self.types.bits(width, width >= 16)
                };
                Ok(Value { of, site: Site::Register(register) })
            }
            _ => Err(format!("`{}` has no register \"{name}\".", cpu.name)),
        }
    }
}
