//! The plain meaning of effects: a tree walk with no shortcuts, against which the emulator and
//! the compiler's derived patterns are checked.

use cranelift_entity::EntityRef;
use isacc_bits::{FloatFunction, Rounding, Width, mask, wrap};
use smallvec::{SmallVec, smallvec};

use crate::{
    Counter, Cpu, Effect, Expression, ExpressionKind, Instruction, MemoryId, OperandKind, Place, RegisterFileId,
    RegisterId, Role, Statement, Trap, Units,
};

/// What effects run on. Only registers whose role is plain are asked for, and memory is reached
/// one unit at a time, at addresses that have already wrapped.
pub trait State {
    fn register(&mut self, register: RegisterId) -> u128;
    fn set_register(&mut self, register: RegisterId, value: u128);
    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap>;
    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap>;

    /// A whole access, for a state whose devices must see it as one.
    fn load_units(&mut self, memory: MemoryId, addresses: &[u64]) -> Result<Units, Trap> {
        addresses.iter().map(|&address| self.load(memory, address)).collect()
    }

    fn store_units(&mut self, memory: MemoryId, addresses: &[u64], units: &[u64]) -> Result<(), Trap> {
        addresses.iter().zip(units).try_for_each(|(&address, &unit)| self.store(memory, address, unit))
    }

    /// Whether float operations heed the rounding mode and gather their exceptions. If not, they
    /// round to nearest and change nothing, as compiled code assumes.
    fn has_float_environment(&self) -> bool {
        false
    }

    /// The bits that stand for `undefined`.
    fn undefined(&mut self) -> u128 {
        0
    }

    fn counter(&mut self, _counter: Counter) -> u64 {
        0
    }
}

/// What an effect did, besides changing the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub jump: Option<u64>,
    pub skip: bool,
    pub halt: bool,
    /// The statements after a trap do not run.
    pub trap: Option<Trap>,
    /// Cycles beyond the rule's own.
    pub extra_cycles: u64,
}

/// Runs an instruction that lies at `address`. One without an effect traps as illegal.
pub fn execute(cpu: &Cpu, instruction: &Instruction, address: u64, state: &mut impl State) -> Outcome {
    let Some(effect) = &instruction.rule.effect else {
        return Outcome { trap: Some(Trap::Illegal), ..Outcome::default() };
    };
    Run::new(cpu, Some(instruction), address, state).effect(effect)
}

/// Runs an effect that has no operands, such as the entry to an interrupt.
pub fn execute_effect(cpu: &Cpu, effect: &Effect, pc: u64, state: &mut impl State) -> Outcome {
    Run::new(cpu, None, pc, state).effect(effect)
}

/// The value of an expression that has no operands or locals.
pub fn evaluate(cpu: &Cpu, expression: &Expression, pc: u64, state: &mut impl State) -> Result<u128, Trap> {
    Run::new(cpu, None, pc, state).value(expression)
}

struct Run<'a, S> {
    cpu: &'a Cpu,
    instruction: Option<&'a Instruction>,
    pc: u128,
    next: u128,
    locals: SmallVec<[u128; 8]>,
    state: &'a mut S,
    outcome: Outcome,
}

/// A place whose operand, number or address has been worked out.
enum Location {
    Local(usize),
    Register(RegisterId),
    Memory(MemoryId, u128),
    Pc,
}

impl<'a, S: State> Run<'a, S> {
    fn new(cpu: &'a Cpu, instruction: Option<&'a Instruction>, pc: u64, state: &'a mut S) -> Self {
        let length = instruction.map_or(0, |instruction| cpu.length(&instruction.rule));
        let next = u128::from(pc.wrapping_add(length)) & mask(cpu.code_memory().address);
        Run { cpu, instruction, pc: pc.into(), next, locals: SmallVec::new(), state, outcome: Outcome::default() }
    }

    fn effect(mut self, effect: &Effect) -> Outcome {
        self.locals = smallvec![0; effect.locals.len()];
        let trap = self.statements(&effect.statements).err();
        Outcome { trap, ..self.outcome }
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<(), Trap> {
        for statement in statements {
            match statement {
                Statement::Assign(place, value) => {
                    let bits = self.value(value)?;
                    self.write(place, bits, value.width)?;
                }
                Statement::If { condition, then, otherwise } => {
                    let taken = if self.value(condition)? != 0 { then } else { otherwise };
                    self.statements(taken)?;
                }
                Statement::Skip => self.outcome.skip = true,
                Statement::Cycles(value) => {
                    self.outcome.extra_cycles = (self.value(value)? as u64).saturating_add(self.outcome.extra_cycles);
                }
                Statement::Halt => self.outcome.halt = true,
                Statement::Trap(trap) => return Err(*trap),
            }
        }
        Ok(())
    }

    fn member(&self, file: RegisterFileId, number: u128) -> Result<Location, Trap> {
        let member = u32::try_from(number).ok().and_then(|number| self.cpu.files[file].numbered(number));
        member.map(|member| Location::Register(member.register)).ok_or(Trap::Illegal)
    }

    fn locate(&mut self, place: &Place) -> Result<Location, Trap> {
        Ok(match place {
            Place::Local(local) => Location::Local(local.index()),
            Place::Register(register) => Location::Register(*register),
            Place::Operand(operand) => {
                let instruction = self.instruction.ok_or(Trap::Illegal)?;
                let OperandKind::Register(file) = instruction.rule.operands[*operand].kind else {
                    return Err(Trap::Illegal);
                };
                self.member(file, instruction.arguments[operand.index()] as u128)?
            }
            Place::Element(file, number) => {
                let number = self.value(number)?;
                self.member(*file, number)?
            }
            Place::Memory(memory, address) => Location::Memory(*memory, self.value(address)?),
            Place::Pc => Location::Pc,
        })
    }

    /// The address of each unit of an access.
    fn addresses(&self, memory: MemoryId, start: u128, width: Width) -> Result<Units, Trap> {
        let memory = &self.cpu.memories[memory];
        let count = u128::from(width / memory.unit);
        if memory.aligned && !start.is_multiple_of(count) {
            return Err(Trap::Memory);
        }
        Ok((start..start + count).map(|address| (address % memory.size) as u64).collect())
    }

    fn load(&mut self, memory: MemoryId, address: u128, width: Width) -> Result<u128, Trap> {
        let addresses = self.addresses(memory, address, width)?;
        Ok(self.cpu.join_units(memory, &self.state.load_units(memory, &addresses)?))
    }

    fn store(&mut self, memory: MemoryId, address: u128, value: u128, width: Width) -> Result<(), Trap> {
        let units: Units = self.cpu.split_units(memory, value, width).collect();
        self.state.store_units(memory, &self.addresses(memory, address, width)?, &units)
    }

    fn read(&mut self, place: &Place, width: Width) -> Result<u128, Trap> {
        match self.locate(place)? {
            Location::Local(local) => Ok(self.locals[local]),
            Location::Register(register) => match self.cpu.registers[register].role {
                Role::Plain => Ok(self.state.register(register)),
                Role::Constant(value) => Ok(value),
                Role::Counter { from_next, offset } => {
                    Ok(wrap(if from_next { self.next } else { self.pc } as i128 + i128::from(offset), width))
                }
                Role::InMemory(address) => self.load(self.cpu.data, address.into(), width),
            },
            Location::Memory(memory, address) => self.load(memory, address, width),
            Location::Pc => Ok(self.pc),
        }
    }

    fn write(&mut self, place: &Place, value: u128, width: Width) -> Result<(), Trap> {
        let target = Some((value & mask(self.cpu.code_memory().address)) as u64);
        match self.locate(place)? {
            Location::Local(local) => self.locals[local] = value,
            Location::Register(register) => match self.cpu.registers[register].role {
                Role::Plain => {
                    self.state.set_register(register, value);
                    if let Some(other) = self.cpu.registers[register].clears
                        && self.state.register(other) != 0
                    {
                        self.state.set_register(other, 0);
                    }
                }
                Role::Constant(_) => {}
                Role::Counter { .. } => self.outcome.jump = target,
                Role::InMemory(address) => self.store(self.cpu.data, address.into(), value, width)?,
            },
            Location::Memory(memory, address) => self.store(memory, address, value, width)?,
            Location::Pc => self.outcome.jump = target,
        }
        Ok(())
    }

    fn float(&mut self, expression: &Expression) -> Result<u128, Trap> {
        let (operation, operands, mode) = expression.as_float().ok_or(Trap::Illegal)?;
        let (floats, mut values) = (&self.cpu.floats, [0; 3]);
        for (value, operand) in values.iter_mut().zip(operands) {
            *value = self.value(operand)?;
        }
        let mut mode = mode.map_or(Ok(operation.usual_mode().unwrap_or(0)), |mode| self.value(mode))?;
        if let Some(current) = &floats.rounding
            && Rounding::numbered(mode).is_none()
            && self.state.has_float_environment()
        {
            mode = self.value(current)?;
        }
        let (from, to) = (operands[0].width, expression.width);
        let rounding = Rounding::numbered(mode).unwrap_or(Rounding::Nearest);
        let (result, raised) = FloatFunction { operation, from, to, rounding, rules: floats.rules }.apply(values);
        if let Some((register, bits @ 1..)) = floats.raised(raised)
            && self.state.has_float_environment()
        {
            let gathered = self.state.register(register) | u128::from(bits);
            self.state.set_register(register, gathered);
        }
        Ok(result)
    }

    fn value(&mut self, expression: &Expression) -> Result<u128, Trap> {
        let width = expression.width;
        Ok(match &expression.kind {
            ExpressionKind::Constant(value) => *value,
            ExpressionKind::Read(place) => self.read(place, width)?,
            ExpressionKind::Argument(operand) => {
                wrap(self.instruction.ok_or(Trap::Illegal)?.arguments[operand.index()], width)
            }
            ExpressionKind::Next => self.next,
            ExpressionKind::Unary(operation, value) => operation.apply(self.value(value)?, width),
            ExpressionKind::Binary(operation, sides) => {
                operation.apply(self.value(&sides[0])?, self.value(&sides[1])?, width).ok_or(Trap::Arithmetic)?
            }
            ExpressionKind::Compare(comparison, sides) => {
                comparison.apply(self.value(&sides[0])?, self.value(&sides[1])?, sides[0].width).into()
            }
            ExpressionKind::Resize(resize, value) => resize.apply(self.value(value)?, value.width, width),
            ExpressionKind::Select(parts) => {
                let chosen = if self.value(&parts[0])? != 0 { &parts[1] } else { &parts[2] };
                self.value(chosen)?
            }
            ExpressionKind::FloatUnary(..)
            | ExpressionKind::FloatBinary(..)
            | ExpressionKind::FloatCompare(..)
            | ExpressionKind::FloatConvert(..)
            | ExpressionKind::Float(..) => self.float(expression)?,
            ExpressionKind::Undefined => self.state.undefined() & mask(width),
            ExpressionKind::Counter(counter) => u128::from(self.state.counter(*counter)) & mask(width),
        })
    }
}
