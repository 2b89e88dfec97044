//! What the names in an expression stand for.

use isacc_bits::mask_u64;
use isacc_dwarf::{Info, Location, ScopeKind, Variable};
use isacc_ir::debug::Type;

use super::{Evaluator, Site, Value};
use crate::Outcome;

impl Evaluator<'_, '_> {
    /// Until the prologue has ended, a frame holds only what was there before.
    fn frame_address(&self) -> Option<u64> {
        let (atlas, at) = (self.atlas, self.frame.activation.at);
        self.frame.address.filter(|_| atlas.symbols.find(at).is_none_or(|function| at >= atlas.body(function.start)))
    }

    pub fn variable(&mut self, variable: &Variable) -> Outcome<Value> {
        let site = match (variable.location, self.frame_address()) {
            (Location::Address(address), _) => Site::Memory(address),
            (Location::Frame { offset, is_indirect }, Some(base)) => {
                self.footprint.reads_frame = true;
                let site =
                    Site::Memory(base.wrapping_add_signed(offset) & mask_u64(self.atlas.cpu.data_memory().address));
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

    /// Where the types of the current file start, which are preferred to those of others.
    pub(super) fn first_type(&self) -> usize {
        self.unit().map_or(0, |unit| self.atlas.info.first_types[unit].as_u32() as usize)
    }

    pub(super) fn find_variable(&self, name: &str) -> Option<Variable> {
        let info = &self.atlas.info;
        let scopes = self.frame.scope.into_iter().flat_map(|scope| info.outwards(scope));
        let local = scopes.flat_map(|scope| &info.scopes[scope].variables).find(|variable| variable.name == name);
        let rank = |variable: &&Variable| {
            let is_own = Some(variable.unit) == self.unit() && !variable.is_external;
            (!is_own, !variable.is_external, variable.location == Location::Nowhere)
        };
        local.or_else(|| info.globals.iter().filter(|variable| variable.name == name).min_by_key(rank)).cloned()
    }

    fn function(&mut self, name: &str) -> Option<Value> {
        let mut scopes = self.atlas.info.scopes.values();
        let function = scopes.find(|scope| scope.kind == ScopeKind::Function && scope.name == name)?;
        let parameters = function.variables.iter().filter(|variable| variable.is_parameter);
        let parameters = parameters.map(|variable| variable.of).collect();
        let of = self.types.intern(Type::Function { result: function.result, parameters, is_variadic: false });
        Some(Value { of, site: Site::Memory(function.ranges[0].start) })
    }

    fn enumerator(&self, name: &str) -> Option<Value> {
        self.types.all.iter().skip(self.first_type()).chain(self.types.all.iter()).find_map(|(id, of)| {
            let Type::Enumeration { values, .. } = of else { return None };
            values.iter().find(|(own, _)| own == name).map(|&(_, number)| self.known(id, number))
        })
    }

    /// What has no debugging information is taken for code, or else for a word.
    fn symbol(&mut self, name: &str) -> Option<Value> {
        let (atlas, symbol) = (self.atlas, self.atlas.symbol(name)?);
        let of = if atlas.is_code(symbol) { self.types.code() } else { self.types.bits(atlas.cpu.word, false) };
        Some(match symbol.section {
            Some(_) => Value { of, site: Site::Memory(symbol.address) },
            None => self.known(of, symbol.address.into()),
        })
    }

    pub(super) fn named(&mut self, name: &str) -> Outcome<Value> {
        if let Some(variable) = self.find_variable(name) {
            return self.variable(&variable);
        }
        let found = self.function(name).or_else(|| self.enumerator(name)).or_else(|| self.symbol(name));
        found.ok_or_else(|| format!("No symbol \"{name}\" in current context."))
    }

    /// What follows a `$`: a register, or an earlier value.
    pub fn dollar(&mut self, name: &str) -> Outcome<Value> {
        let number = if name.is_empty() { Ok(self.history.len()) } else { name.parse() };
        let Ok(number) = number else { return self.register(name) };
        self.history.get(number.wrapping_sub(1)).copied().ok_or_else(|| format!("History has no ${number}."))
    }

    fn register(&mut self, name: &str) -> Outcome<Value> {
        let (cpu, code, address) = (self.atlas.cpu, self.types.code(), self.types.pointer(Info::void()));
        let register = ["", "%", "$"].iter().find_map(|mark| cpu.register(&format!("{mark}{name}")));
        Ok(match (name, register, cpu.abi.as_ref().map(|abi| &abi.stack.pointer[..])) {
            ("pc", ..) => Value { of: self.types.pointer(code), site: Site::Pc },
            ("sp", None, Some(&[only])) => Value { of: address, site: Site::Register(only) },
            ("sp", None, Some(_)) => {
                self.footprint.reads_registers = true;
                self.known(address, self.frame.activation.top(self.atlas, self.machine).pointer.into())
            }
            (_, Some(register), pointer) => {
                let width = cpu.registers[register].width;
                let of = if pointer == Some(&[register]) { address } else { self.types.bits(width, width >= 16) };
                Value { of, site: Site::Register(register) }
            }
            _ => return Err(format!("`{}` has no register \"{name}\".", cpu.name)),
        })
    }
}
