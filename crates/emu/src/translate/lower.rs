//! Runs effects symbolically along one path, giving a [`Trace`].
//!
//! Branches within an effect become conditions on what they contain, so the result is straight-line.
//! The path follows constant jumps and falls through conditional ones. Whatever is rare or awkward is
//! left to the evaluator: a trace ends before an instruction that cannot be lowered (`None` below),
//! and retreats from one that traps, halts or changes whether interrupts are taken.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, Comparison, FloatFunction, FloatUnary, Rounding, Width, mask_u64};
use isacc_cpu::{
    Cpu, Expression, ExpressionKind, Instruction, LocalId, OperandKind, Place, RegisterId, Role, Statement,
};

use super::flags::Flags;
use super::graph::{Graph, Value};
use super::trace::{Action, Attempt, Exit, Group, Trace};
use crate::Counts;
use crate::fetch::Fetched;
use crate::function::{Function, Operation};
use crate::memory::Access;
use crate::slots::NARROW;

/// The most cycles that a trace may take.
const MOST_CYCLES: u64 = u16::MAX as u64;

/// What stays the same from one trace to the next.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub cpu: &'a Cpu,
    pub flags: &'a Flags,
    /// When interrupts are taken, if any can be requested.
    pub enabled: Option<&'a Expression>,
    pub stack: Option<StackGuard>,
}

/// The values that translated code may give to the stack pointer, or to its most significant register.
#[derive(Clone, Copy)]
pub struct StackGuard {
    pub top: RegisterId,
    pub first: u64,
    pub count: u64,
}

/// Gives the instruction at an address, if it may be kept in translated form.
pub type Fetch<'a> = dyn FnMut(u64) -> Option<Fetched> + 'a;

/// Lowers up to `length` groups; `None` if not even the first can be.
pub fn lower(context: Context, fetch: &mut Fetch, start: u64, length: usize) -> Option<Trace> {
    let mut graph = Graph::default();
    let always = graph.constant(1);
    let mut lowering = Lowering {
        context,
        graph,
        always,
        condition: always,
        registers: SecondaryMap::new(),
        locals: SecondaryMap::new(),
        current: None,
        group: Group::default(),
        jump: None,
        skip: None,
        taken: Counts::default(),
        charged: 0,
        nearest: None,
        reads_mode: false,
    };
    let (mut groups, mut longest) = (Vec::<Group>::new(), Counts::default());
    let mut target = lowering.graph.constant(start);
    let mut taken = Counts::default();
    while let Some(address) = lowering.graph.as_constant(target)
        && groups.len() < length
        && groups.iter().all(|group| group.address != address)
        && let Some(next) = lowering.group(fetch, address)
    {
        groups.push(std::mem::take(&mut lowering.group));
        (target, taken) = (next, lowering.taken);
        longest = Counts { cycles: taken.cycles + lowering.charged, ..taken };
    }
    groups.last_mut()?.exits.push(Exit { condition: always, target, taken });
    Some(Trace { graph: lowering.graph, groups, longest })
}

struct Lowering<'a> {
    context: Context<'a>,
    graph: Graph,
    always: Value,
    /// Whether the statement or value being lowered is reached.
    condition: Value,
    registers: SecondaryMap<RegisterId, Option<Value>>,
    locals: SecondaryMap<LocalId, Option<Value>>,
    current: Option<Fetched>,
    group: Group,
    /// Whether the current instruction jumps, and where.
    jump: Option<(Value, Value)>,
    /// Whether it skips.
    skip: Option<Value>,
    taken: Counts,
    /// A bound on the sum of all charges.
    charged: u64,
    /// A rounding mode that is known to be "nearest".
    nearest: Option<Value>,
    reads_mode: bool,
}

impl Lowering<'_> {
    /// Lowers the group at an address, and gives the address at which the path goes on.
    fn group(&mut self, fetch: &mut Fetch, address: u64) -> Option<Value> {
        self.group = Group { address, before: self.taken, ..Group::default() };
        let enabled = self.enabled()?;
        let first = fetch(address)?;
        let (delay, mut next) = (first.instruction.rule.delay, first.next);
        self.instruction(first)?;
        let jump = match (self.jump.take(), self.skip.take()) {
            (jump, None) => jump,
            (None, Some(skips)) => Some((skips, self.graph.constant(fetch(next)?.next))),
            (Some(_), Some(_)) => return None,
        };
        for _ in 0..delay {
            let slot = fetch(next).filter(|slot| slot.instruction.rule.delay == 0)?;
            next = slot.next;
            self.instruction(slot)?;
            if self.jump.is_some() || self.skip.is_some() {
                return None;
            }
        }
        let now_enabled = self.enabled()?;
        let toggles = self.graph.compare(Comparison::NotEqual, enabled, now_enabled, 1);
        self.retreat_if(toggles);
        let next = self.graph.constant(next);
        let onward = match jump {
            Some((jumps, target)) => self.branch(jumps, target, next),
            None => next,
        };
        (self.taken.cycles + self.charged <= MOST_CYCLES && self.can_be_given_up()).then_some(onward)
    }

    fn branch(&mut self, jumps: Value, target: Value, next: Value) -> Value {
        // Only the evaluator can tell whether a jump to itself is the end of the program.
        let own = self.graph.constant(self.group.address);
        let to_itself = self.graph.compare(Comparison::Equal, target, own, NARROW);
        let spins = self.graph.binary(Binary::And, jumps, to_itself, 1);
        self.retreat_if(spins);
        if jumps == self.always {
            return target;
        }
        self.group.exits.push(Exit { condition: jumps, target, taken: self.taken });
        next
    }

    /// The evaluator starts a group again from the top, which is harmless unless a store has
    /// by then changed what a load sees. A group that always retreats is not worth lowering.
    fn can_be_given_up(&self) -> bool {
        let attempts = &self.group.attempts;
        let loads = attempts.iter().any(|attempt| matches!(attempt.action, Action::Load { .. }));
        let stores_early = attempts.iter().rev().skip(1).any(|attempt| matches!(attempt.action, Action::Store { .. }));
        let retreats =
            |attempt: &Attempt| matches!(attempt.action, Action::Retreat) && attempt.condition == self.always;
        !(loads && stores_early || attempts.iter().any(retreats))
    }

    fn enabled(&mut self) -> Option<Value> {
        self.context.enabled.map_or(Some(self.always), |enabled| self.expression(enabled))
    }

    fn instruction(&mut self, fetched: Fetched) -> Option<()> {
        let rule = fetched.instruction.rule.clone();
        self.current = Some(fetched);
        self.locals.clear();
        self.statements(&rule.effect.as_ref()?.statements)?;
        self.taken += Counts { instructions: 1, cycles: rule.cycles.into() };
        Some(())
    }

    fn statements(&mut self, statements: &[Statement]) -> Option<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Option<()> {
        match statement {
            Statement::Assign(place, value) => {
                let lowered = self.expression(value)?;
                self.assign(place, lowered, value.width)?;
            }
            Statement::If { condition, then, otherwise } => {
                let holds = self.expression(condition)?;
                let fails = self.graph.not(holds, 1);
                self.provided(holds, |lowering| lowering.statements(then))?;
                self.provided(fails, |lowering| lowering.statements(otherwise))?;
            }
            Statement::Skip => self.skip = Some(self.or_reached(self.skip)),
            Statement::Cycles(extra) => {
                let (extra, none) = (self.expression(extra)?, self.graph.constant(0));
                let extra = self.graph.select(self.condition, extra, none)?;
                let most = u64::from(u16::try_from(self.graph.possible(extra)).ok()?);
                if self.graph.as_constant(extra).is_some() {
                    self.taken.cycles += most;
                } else {
                    self.charged += most;
                    self.group.charges.push(extra);
                }
            }
            Statement::Halt | Statement::Trap(_) => self.retreat_if(self.always),
        }
        Some(())
    }

    /// Lowers something under a further condition. The inner `None` means that it is never reached.
    fn provided<T>(&mut self, holds: Value, lower: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        let outer = self.condition;
        self.condition = self.graph.binary(Binary::And, outer, holds, 1);
        let result = if self.graph.as_constant(self.condition) == Some(0) { None } else { Some(lower(self)?) };
        self.condition = outer;
        Some(result)
    }

    fn or_reached(&mut self, earlier: Option<Value>) -> Value {
        earlier.map_or(self.condition, |earlier| self.graph.binary(Binary::Or, earlier, self.condition, 1))
    }

    fn retreat_if(&mut self, holds: Value) {
        self.provided(holds, |lowering| {
            lowering.attempt(Action::Retreat);
            Some(())
        });
    }

    fn attempt(&mut self, action: Action) {
        self.group.attempts.push(Attempt { condition: self.condition, action });
    }

    fn assign(&mut self, place: &Place, value: Value, width: Width) -> Option<()> {
        match place {
            Place::Local(local) => self.locals[*local] = Some(self.merge(value, self.locals[*local])?),
            Place::Memory(memory, address) => {
                if *memory == self.context.cpu.code {
                    // It may turn a later instruction into one that reads a flag.
                    self.group.flags_read |= self.context.flags.readable;
                }
                let address = self.expression(address)?;
                if let Some(cell) = self.graph.as_constant(address).filter(|_| *memory == self.context.cpu.data) {
                    let cpu = self.context.cpu;
                    self.guard_stack(|top| cpu.registers[top].role == Role::InMemory(cell), value);
                }
                self.attempt(Action::Store { access: self.access(*memory, width)?, address, value });
            }
            Place::Pc => self.jump_to(value)?,
            _ => {
                let register = self.register(place)?;
                self.guard_stack(|top| top == register, value);
                match self.context.cpu.registers[register].role {
                    Role::Constant(_) => {}
                    Role::Counter { .. } => self.jump_to(value)?,
                    Role::Plain | Role::InMemory(_) => self.write(register, value)?,
                }
                if let Some(other) = self.context.cpu.registers[register].clears {
                    let zero = self.graph.constant(0);
                    self.write(other, zero)?;
                }
            }
        }
        Some(())
    }

    fn guard_stack(&mut self, is_written: impl FnOnce(RegisterId) -> bool, value: Value) {
        if let Some(StackGuard { first, count, .. }) = self.context.stack.filter(|guard| is_written(guard.top)) {
            let [first, count] = [first, count].map(|number| self.graph.constant(number));
            let distance = self.graph.binary(Binary::Subtract, value, first, NARROW);
            let is_outside = self.graph.compare(Comparison::LessOrEqualUnsigned, count, distance, NARROW);
            self.retreat_if(is_outside);
        }
    }

    /// The value of something assigned under the current condition.
    fn merge(&mut self, new: Value, old: Option<Value>) -> Option<Value> {
        self.graph.select(self.condition, new, old.unwrap_or(new))
    }

    fn jump_to(&mut self, target: Value) -> Option<()> {
        let address_mask = self.graph.constant(mask_u64(self.context.cpu.code_memory().address));
        let target = self.graph.binary(Binary::And, target, address_mask, NARROW);
        let (jumped, earlier) = self.jump.unzip();
        self.jump = Some((self.or_reached(jumped), self.merge(target, earlier)?));
        Some(())
    }

    fn write(&mut self, register: RegisterId, value: Value) -> Option<()> {
        let old = (self.condition != self.always).then(|| self.read_plain(register));
        let value = self.merge(value, old)?;
        self.registers[register] = Some(value);
        self.group.writes.retain(|&(written, _)| written != register);
        self.group.writes.push((register, value));
        Some(())
    }

    fn read_plain(&mut self, register: RegisterId) -> Value {
        if self.group.writes.iter().all(|&(written, _)| written != register) {
            self.group.flags_read |= self.context.flags.bit(register);
        }
        let width = self.context.cpu.registers[register].width;
        self.registers[register].unwrap_or_else(|| self.graph.entry(register, width))
    }

    /// Float operations set their exceptions behind the trace's back, so no other use of that register is lowered.
    fn register(&mut self, place: &Place) -> Option<RegisterId> {
        let exceptions = self.context.cpu.floats.exceptions.filter(|_| !self.reads_mode);
        self.any_register(place).filter(|&register| exceptions.is_none_or(|(gatherer, _)| gatherer != register))
    }

    fn any_register(&mut self, place: &Place) -> Option<RegisterId> {
        let (file, number) = match place {
            Place::Register(register) => return Some(*register),
            Place::Operand(operand) => {
                let Instruction { rule, arguments } = &self.current.as_ref()?.instruction;
                let OperandKind::Register(file) = rule.operands[*operand].kind else { return None };
                (file, arguments[operand.as_u32() as usize].try_into().ok()?)
            }
            Place::Element(file, number) => {
                let number = self.expression(number)?;
                (*file, self.graph.as_constant(number)?.try_into().ok()?)
            }
            _ => return None,
        };
        Some(self.context.cpu.files[file].numbered(number)?.register)
    }

    fn access(&self, memory: isacc_cpu::MemoryId, width: Width) -> Option<Access> {
        (width <= NARROW).then(|| Access { memory, units: (width / self.context.cpu.memories[memory].unit).into() })
    }

    fn read(&mut self, place: &Place, width: Width) -> Option<Value> {
        let number = match place {
            Place::Local(local) => return self.locals[*local],
            Place::Memory(memory, address) => {
                let (address, result) = (self.expression(address)?, self.graph.loaded(width));
                self.attempt(Action::Load { access: self.access(*memory, width)?, address, result });
                return Some(result);
            }
            Place::Pc => self.current.as_ref()?.address,
            _ => {
                let register = self.register(place)?;
                match self.context.cpu.registers[register].role {
                    Role::Plain | Role::InMemory(_) => return Some(self.read_plain(register)),
                    Role::Constant(number) => number as u64,
                    Role::Counter { from_next, offset } => {
                        let current = self.current.as_ref()?;
                        if from_next { current.next } else { current.address }.wrapping_add_signed(offset)
                    }
                }
            }
        };
        Some(self.graph.constant(number & mask_u64(width)))
    }

    fn expression(&mut self, expression: &Expression) -> Option<Value> {
        let width = expression.width;
        let number = match &expression.kind {
            ExpressionKind::Constant(number) => *number,
            ExpressionKind::Argument(operand) => {
                isacc_bits::wrap(self.current.as_ref()?.instruction.arguments[operand.as_u32() as usize], width)
            }
            ExpressionKind::Next => self.current.as_ref()?.next.into(),
            ExpressionKind::Undefined => 0,
            ExpressionKind::Counter(_) => return None,
            ExpressionKind::Read(place) => return self.read(place, width),
            ExpressionKind::Select(parts) => return self.select(parts),
            ExpressionKind::Unary(kind, value) => return self.unary(Operation::Unary(*kind), value, width),
            ExpressionKind::Resize(kind, value) => return self.unary(Operation::Resize(*kind), value, width),
            ExpressionKind::Binary(kind, sides) => return self.binary(Operation::Binary(*kind), sides, width),
            ExpressionKind::Compare(kind, sides) => return self.binary(Operation::Compare(*kind), sides, width),
            ExpressionKind::FloatUnary(FloatUnary::Negate, value) => {
                return self.masked(Binary::Xor, value, 1 << (width - 1));
            }
            ExpressionKind::FloatUnary(FloatUnary::Absolute, value) => {
                return self.masked(Binary::And, value, mask_u64(width - 1));
            }
            ExpressionKind::FloatUnary(..)
            | ExpressionKind::FloatBinary(..)
            | ExpressionKind::FloatCompare(..)
            | ExpressionKind::FloatConvert(..)
            | ExpressionKind::Float(..) => return self.float(expression),
        };
        Some(self.graph.constant(number.try_into().ok()?))
    }

    fn masked(&mut self, operation: Binary, operand: &Expression, bits: u64) -> Option<Value> {
        let (value, bits) = (self.expression(operand)?, self.graph.constant(bits));
        Some(self.graph.binary(operation, value, bits, operand.width))
    }

    fn float(&mut self, expression: &Expression) -> Option<Value> {
        let (operation, parts, mode) = expression.as_float()?;
        let (from, to, floats) = (parts[0].width, expression.width, &self.context.cpu.floats);
        let mut operands = [self.always; 3];
        for (operand, part) in operands.iter_mut().zip(parts) {
            *operand = self.expression(part)?;
        }
        let mode = match mode {
            Some(mode) => self.expression(mode).and_then(|mode| self.graph.as_constant(mode))?.into(),
            None => operation.usual_mode().unwrap_or(0),
        };
        let named = Rounding::numbered(mode);
        if let (None, Some(current)) = (named, &floats.rounding) {
            self.expect_nearest(current)?;
        }
        let rounding = named.unwrap_or(Rounding::Nearest);
        let (function, result) =
            (FloatFunction { operation, from, to, rounding, rules: floats.rules }, self.graph.loaded(to));
        self.attempt(Action::Float { function, operands, result });
        (from.max(to) <= NARROW).then_some(result)
    }

    /// Leaves the other rounding modes, which are rare, to the evaluator.
    fn expect_nearest(&mut self, current: &Expression) -> Option<()> {
        self.reads_mode = true;
        let mode = self.expression(current);
        self.reads_mode = false;
        let (mode, nearest) = (mode?, self.graph.constant(Rounding::Nearest as u64));
        if self.nearest != Some(mode) {
            let differs = self.graph.compare(Comparison::NotEqual, mode, nearest, Rounding::WIDTH);
            self.retreat_if(differs);
            self.nearest = self.nearest.or((self.condition == self.always).then_some(mode));
        }
        Some(())
    }

    fn select(&mut self, [condition, then, otherwise]: &[Expression; 3]) -> Option<Value> {
        let holds = self.expression(condition)?;
        let fails = self.graph.not(holds, 1);
        let then = self.provided(holds, |lowering| lowering.expression(then))?;
        let otherwise = self.provided(fails, |lowering| lowering.expression(otherwise))?;
        self.graph.select(holds, then.or(otherwise)?, otherwise.or(then)?)
    }

    fn unary(&mut self, operation: Operation, operand: &Expression, to: Width) -> Option<Value> {
        let value = self.expression(operand)?;
        Some(self.graph.apply(Function { operation, from: operand.width, to }, [value; 2]))
    }

    fn binary(&mut self, operation: Operation, [left, right]: &[Expression; 2], to: Width) -> Option<Value> {
        let (from, operands) = (left.width, [self.expression(left)?, self.expression(right)?]);
        if matches!(operation, Operation::Binary(binary) if binary.is_division()) {
            let zero = self.graph.constant(0);
            let by_zero = self.graph.compare(Comparison::Equal, operands[1], zero, from);
            self.retreat_if(by_zero);
        }
        Some(self.graph.apply(Function { operation, from, to }, operands))
    }
}
