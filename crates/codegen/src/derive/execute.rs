//! Finds what a run of instructions does, by executing their effects on terms.

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_bits::{Binary, Comparison, Resize, Unary, WIDEST, Width};
use isacc_cpu::{
    Cpu, Expression, ExpressionKind, LocalId, MemoryId, OperandId, OperandKind, Place, RegisterFileId, Role,
    Signedness, Statement,
};
use smallvec::SmallVec;

use super::sequence::Sequence;
use super::term::{Kind, Location, Term, Terms};
use crate::pattern::{Source, Step};
use crate::registers::{RegisterSet, Registers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Store {
    pub memory: MemoryId,
    pub address: Term,
    pub value: Term,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jump {
    pub condition: Term,
    pub target: Term,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The locations that end up changed.
    pub writes: SmallVec<[(Location, Term); 6]>,
    pub stores: SmallVec<[Store; 1]>,
    pub loads: SmallVec<[Term; 2]>,
    pub jump: Option<Jump>,
    /// When the instruction after the sequence is passed over.
    pub skip: Option<Term>,
    pub trap: Option<Term>,
    /// A step read what an earlier one left in a register that interrupts destroy.
    pub fragile: bool,
}

impl Outcome {
    pub fn value(&self, location: Location) -> Option<Term> {
        self.writes.iter().find(|&&(written, _)| written == location).map(|&(_, value)| value)
    }
}

/// Two locations that are the same register.
#[derive(Clone, Copy)]
pub struct Sharing {
    pub written: Location,
    pub read: Location,
    /// With `false` they only start with the same value.
    pub merged: bool,
}

pub struct Executor<'a> {
    cpu: &'a Cpu,
    registers: &'a Registers,
    terms: &'a mut Terms,
    sequence: &'a Sequence,
    sharing: Option<Sharing>,
    outcome: Outcome,
    locals: SecondaryMap<LocalId, Option<Term>>,
    /// What earlier steps wrote.
    earlier: RegisterSet,
    pc: Term,
    next: Term,
}

impl<'a> Executor<'a> {
    /// `None` when the sequence does something that no pattern may.
    pub fn run(
        cpu: &'a Cpu,
        registers: &'a Registers,
        terms: &'a mut Terms,
        sequence: &'a Sequence,
        sharing: Option<Sharing>,
    ) -> Option<Outcome> {
        let start = terms.make(Kind::Start, cpu.code_memory().address);
        let always = terms.constant(1, 1);
        let (outcome, locals, earlier) = (Outcome::default(), SecondaryMap::new(), RegisterSet::EMPTY);
        let mut executor =
            Executor { cpu, registers, terms, sequence, sharing, outcome, locals, earlier, pc: start, next: start };
        let mut offset = 0;
        for step in &sequence.steps {
            offset += cpu.length(&step.rule);
            executor.pc = executor.next;
            executor.next = executor.terms.with(Binary::Add, start, offset.into());
            executor.locals.clear();
            let guard = executor.outcome.skip.take().map_or(always, |skip| executor.terms.unary(Unary::Not, skip));
            executor.statements(step, &step.rule.effect.as_ref()?.statements, guard)?;
            for &(location, _) in &executor.outcome.writes {
                if let Location::Fixed(register) = location {
                    executor.earlier |= register;
                }
            }
        }
        let mut outcome = std::mem::take(&mut executor.outcome);
        outcome.writes.retain(|&mut (location, value)| executor.initial(location) != value);
        Some(outcome)
    }

    fn statements(&mut self, step: &Step, statements: &[Statement], guard: Term) -> Option<()> {
        if self.terms.as_constant(guard) == Some(0) {
            return Some(());
        }
        for statement in statements {
            match statement {
                Statement::Assign(place, value) => {
                    let value = self.expression(step, value)?;
                    self.assign(step, place, value, guard)?;
                }
                Statement::If { condition, then, otherwise } => {
                    let holds = self.expression(step, condition)?;
                    let fails = self.terms.unary(Unary::Not, holds);
                    for (condition, branch) in [(holds, then), (fails, otherwise)] {
                        let guard = self.terms.binary(Binary::And, guard, condition);
                        self.statements(step, branch, guard)?;
                    }
                }
                Statement::Skip => self.outcome.skip = Some(self.either(self.outcome.skip, guard)),
                Statement::Trap(_) if self.terms.as_constant(guard).is_none() => {
                    self.outcome.trap = Some(self.either(self.outcome.trap, guard));
                }
                Statement::Cycles(_) => {}
                Statement::Halt | Statement::Trap(_) => return None,
            }
        }
        Some(())
    }

    fn either(&mut self, first: Option<Term>, second: Term) -> Term {
        first.map_or(second, |first| self.terms.binary(Binary::Or, first, second))
    }

    fn assign(&mut self, step: &Step, place: &Place, value: Term, guard: Term) -> Option<()> {
        match place {
            Place::Local(local) => {
                let earlier = self.locals[*local].unwrap_or(value);
                self.locals[*local] = Some(self.terms.select(guard, value, earlier));
            }
            Place::Pc => self.jump(value, guard),
            Place::Memory(memory, address) => {
                let address = self.expression(step, address)?;
                let word = self.cpu.word;
                match self.registers_at(*memory, address, self.terms.width(value)) {
                    Some(cells) => {
                        for (significance, location) in cells.into_iter().enumerate() {
                            let part = self.terms.with(
                                Binary::ShiftRightUnsigned,
                                value,
                                significance as u128 * u128::from(word),
                            );
                            let part = self.terms.resize(Resize::Truncate, part, word);
                            self.write(location, part, guard);
                        }
                    }
                    None if self.terms.as_constant(guard).is_some() => {
                        self.outcome.stores.push(Store { memory: *memory, address, value });
                    }
                    None => return None,
                }
            }
            Place::Element(file, _) if self.is_foreign(*file) => {}
            register => {
                let location = self.location(step, register)?;
                self.write(location, value, guard);
            }
        }
        Some(())
    }

    fn jump(&mut self, target: Term, guard: Term) {
        if let Kind::Select(condition, then, otherwise) = self.terms.kind(target) {
            let fails = self.terms.unary(Unary::Not, condition);
            for (condition, target) in [(condition, then), (fails, otherwise)] {
                let guard = self.terms.binary(Binary::And, guard, condition);
                self.jump(target, guard);
            }
        } else if target != self.next {
            let earlier = self.outcome.jump;
            let condition = self.either(earlier.map(|jump| jump.condition), guard);
            let target = self.terms.select(guard, target, earlier.map_or(target, |jump| jump.target));
            self.outcome.jump = Some(Jump { condition, target });
        }
    }

    /// Whether a file runs beside that of the floats, as the upper halves of vector registers do. Compiled code keeps nothing there.
    fn is_foreign(&self, file: RegisterFileId) -> bool {
        let members = self.cpu.files[file].members.iter().filter_map(|member| self.registers.number(member.register));
        !self.registers.floats.is_empty() && !members.collect::<RegisterSet>().meets(self.registers.visible())
    }

    fn location(&mut self, step: &Step, place: &Place) -> Option<Location> {
        let id = match place {
            Place::Register(id) => *id,
            Place::Operand(operand) => {
                return match step.sources[operand.index()] {
                    Source::Operand(hole) => Some(Location::Hole(hole)),
                    Source::Fixed(register) => Some(Location::Fixed(register)),
                    _ => None,
                };
            }
            Place::Element(file, number) => {
                let number = self.expression(step, number)?;
                self.cpu.files[*file].numbered(self.terms.as_constant(number)?.try_into().ok()?)?.register
            }
            _ => return None,
        };
        self.registers.number(id).map(Location::Fixed)
    }

    /// The registers kept in memory that an access covers exactly, least significant first.
    fn registers_at(&self, memory: MemoryId, mut address: Term, width: Width) -> Option<SmallVec<[Location; 2]>> {
        if memory != self.cpu.data || !width.is_multiple_of(self.cpu.word) {
            return None;
        }
        while let Kind::Resize(_, inner) = self.terms.kind(address) {
            address = inner;
        }
        let (count, stride) =
            ((width / self.cpu.word) as usize, u128::from(self.cpu.word / self.cpu.data_memory().unit));
        match self.terms.kind(address) {
            Kind::AddressOf(hole) if count == 1 => Some([Location::Hole(hole)].into_iter().collect()),
            Kind::Constant(first) => (0..count)
                .map(|significance| {
                    let address = first + self.cpu.endian.significance(significance, count) as u128 * stride;
                    let role = Role::InMemory(address as u64);
                    self.registers.home.iter().map(Location::Fixed).find(|&cell| self.role(cell) == role)
                })
                .collect(),
            _ => None,
        }
    }

    fn role(&self, location: Location) -> Role {
        match location {
            Location::Hole(_) => Role::Plain,
            Location::Fixed(register) => self.registers.role(register),
        }
    }

    fn initial(&mut self, location: Location) -> Term {
        match (location, self.sharing) {
            (_, Some(sharing)) if sharing.written == location => self.initial(sharing.read),
            _ if self.sequence.allowed(location).meets(self.registers.floats) => {
                self.terms.make(Kind::FloatInput(location), self.registers.float_width)
            }
            (Location::Hole(_), _) => self.terms.make(Kind::Input(location), self.cpu.word),
            (Location::Fixed(register), _) => {
                let width = self.registers.width(register);
                let constant = self.registers.constant(register).map(|value| Kind::Constant(value.into()));
                self.terms.make(constant.unwrap_or(Kind::Input(location)), width)
            }
        }
    }

    fn storage(&self, location: Location) -> Location {
        match self.sharing {
            Some(Sharing { written, read, merged: true }) if read == location => written,
            _ => location,
        }
    }

    fn read(&mut self, location: Location) -> Term {
        match self.role(location) {
            Role::Counter { from_next, offset } => {
                let value = self.terms.with(Binary::Add, if from_next { self.next } else { self.pc }, offset as u128);
                self.terms.resize(Resize::ZeroExtend, value, self.cpu.word)
            }
            _ => self.outcome.value(self.storage(location)).unwrap_or_else(|| self.initial(location)),
        }
    }

    fn write(&mut self, location: Location, value: Term, guard: Term) {
        match self.role(location) {
            Role::Constant(_) => {}
            Role::Counter { .. } => {
                let target = self.terms.resize(Resize::ZeroExtend, value, self.cpu.code_memory().address);
                self.jump(target, guard);
            }
            _ => {
                let earlier = self.read(location);
                let (location, value) = (self.storage(location), self.terms.select(guard, value, earlier));
                match self.outcome.writes.iter_mut().find(|(written, _)| *written == location) {
                    Some(entry) => entry.1 = value,
                    None => self.outcome.writes.push((location, value)),
                }
            }
        }
    }

    fn load(&mut self, memory: MemoryId, address: Term, width: Width) -> Term {
        if let Some(cells) = self.registers_at(memory, address, width) {
            let mut value = self.terms.constant(0, width);
            for location in cells.into_iter().rev() {
                let part = self.read(location);
                let part = self.terms.resize(Resize::ZeroExtend, part, width);
                value = self.terms.with(Binary::ShiftLeft, value, self.cpu.word.into());
                value = self.terms.binary(Binary::Or, value, part);
            }
            return value;
        }
        let mut value = self.terms.make(Kind::Load(memory, address), width);
        self.outcome.loads.push(value);
        for store in self.outcome.stores.iter().filter(|store| store.memory == memory) {
            let same = self.terms.compare(Comparison::Equal, store.address, address);
            let stored = if self.terms.width(store.value) == width {
                store.value
            } else {
                self.terms.make(Kind::Unknown, width)
            };
            value = self.terms.select(same, stored, value);
        }
        value
    }

    fn argument(&mut self, step: &Step, operand: OperandId) -> Option<Term> {
        Some(match (step.sources[operand.index()], step.rule.operands[operand].kind) {
            (Source::Number(value), _) => self.terms.constant(value as u128, WIDEST),
            (Source::AddressOf(hole), _) => self.terms.make(Kind::AddressOf(hole), WIDEST),
            (Source::Immediate(index, None), _) => self.terms.make(Kind::Argument(index), WIDEST),
            (Source::Immediate(index, Some(slice)), _) => {
                let whole = self.terms.make(Kind::Argument(index), WIDEST);
                let shifted = self.terms.with(Binary::ShiftRightUnsigned, whole, slice.low.into());
                let part = self.terms.resize(Resize::Truncate, shifted, slice.size.width);
                let signed = slice.size.signedness == Signedness::Signed;
                self.terms.resize(if signed { Resize::SignExtend } else { Resize::ZeroExtend }, part, WIDEST)
            }
            (Source::Fixed(register), OperandKind::Register(file)) => {
                let number = self.cpu.files[file].number_of(self.registers.id(register))?;
                self.terms.constant(number.into(), WIDEST)
            }
            _ => self.terms.make(Kind::Unknown, WIDEST),
        })
    }

    fn expression(&mut self, step: &Step, expression: &Expression) -> Option<Term> {
        let width = expression.width;
        Some(match &expression.kind {
            ExpressionKind::Constant(value) => self.terms.constant(*value, width),
            ExpressionKind::Next => self.next,
            ExpressionKind::Read(Place::Pc) => self.pc,
            ExpressionKind::Read(Place::Local(local)) => self.locals[*local]?,
            ExpressionKind::Read(Place::Memory(memory, address)) => {
                let address = self.expression(step, address)?;
                self.load(*memory, address, width)
            }
            ExpressionKind::Read(Place::Element(file, _)) if self.is_foreign(*file) => {
                self.terms.make(Kind::Unknown, width)
            }
            ExpressionKind::Read(register) => {
                let location = self.location(step, register)?;
                let unreliable = self.earlier & self.registers.unreliable;
                self.outcome.fragile |= matches!(location, Location::Fixed(register) if unreliable.contains(register));
                self.read(location)
            }
            ExpressionKind::Argument(operand) => {
                let value = self.argument(step, *operand)?;
                self.terms.resize(Resize::Truncate, value, width)
            }
            ExpressionKind::Unary(operation, value) => {
                let value = self.expression(step, value)?;
                self.terms.unary(*operation, value)
            }
            ExpressionKind::Binary(operation, sides) => {
                let (left, right) = (self.expression(step, &sides[0])?, self.expression(step, &sides[1])?);
                self.terms.binary(*operation, left, right)
            }
            ExpressionKind::Compare(comparison, sides) => {
                let (left, right) = (self.expression(step, &sides[0])?, self.expression(step, &sides[1])?);
                self.terms.compare(*comparison, left, right)
            }
            ExpressionKind::Resize(resize, value) => {
                let value = self.expression(step, value)?;
                self.terms.resize(*resize, value, width)
            }
            ExpressionKind::Select(parts) => {
                let condition = self.expression(step, &parts[0])?;
                if let Some(holds) = self.terms.as_constant(condition) {
                    return self.expression(step, &parts[if holds != 0 { 1 } else { 2 }]);
                }
                let (then, otherwise) = (self.expression(step, &parts[1])?, self.expression(step, &parts[2])?);
                self.terms.select(condition, then, otherwise)
            }
            _ => {
                let kind = self.float(step, &expression.kind)?;
                self.terms.make(kind, width)
            }
        })
    }

    fn float(&mut self, step: &Step, kind: &ExpressionKind) -> Option<Kind> {
        let mut value = |expression: &Expression| self.expression(step, expression);
        Some(match kind {
            ExpressionKind::FloatUnary(operation, inner) => Kind::FloatUnary(*operation, value(inner)?),
            ExpressionKind::FloatBinary(operation, sides) => {
                Kind::FloatBinary(*operation, value(&sides[0])?, value(&sides[1])?)
            }
            ExpressionKind::FloatCompare(comparison, sides) => {
                Kind::FloatCompare(*comparison, value(&sides[0])?, value(&sides[1])?)
            }
            ExpressionKind::FloatConvert(conversion, inner) => Kind::FloatConvert(*conversion, value(inner)?),
            _ => Kind::Unknown,
        })
    }
}
