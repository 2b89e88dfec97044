//! The ways to fill in an instruction's operands.
//!
//! Beside the plain hole, the zero register, a register used twice, the program counter and an
//! immediate of zero each turn an instruction into another: a move, a test, a jump.

use std::cmp::Reverse;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_cpu::{
    Cpu, Effect, Expression, ExpressionKind, OperandId, OperandKind, Place, RegisterFileId, Role, Rule, Statement,
};
use itertools::Itertools;

use super::sequence::Sequence;
use crate::pattern::{Source, Step, faithful};
use crate::registers::{Physical, RegisterSet, Registers};

/// The most specializations of one flat rule.
const MOST: usize = 256;

/// How many members stand for a file whose registers cannot be holes.
const SAMPLE_OF_FILE: usize = 4;

#[derive(Clone, Copy)]
enum Choice {
    Hole(RegisterSet),
    /// The address of a hole that is a register in memory.
    Cell(RegisterSet),
    /// The hole of an earlier operand.
    Same(OperandId),
    Immediate,
    Given(Source),
}

/// The carriers that are worth trying as an operand, judging by the effects that read them by name.
pub struct Favourites {
    /// The most read first.
    ranked: Vec<Physical>,
    /// Those that an instruction updates.
    accumulators: RegisterSet,
}

impl Favourites {
    pub fn new<'e>(registers: &Registers, effects: impl Iterator<Item = &'e Effect>) -> Favourites {
        let (mut reads, mut accumulators) = (Vec::new(), RegisterSet::EMPTY);
        for (effect, carrier) in effects.cartesian_product(registers.carriers.iter().collect_vec()) {
            let place = Place::Register(registers.id(carrier));
            if effect.any(&mut |part| matches!(&part.kind, ExpressionKind::Read(read) if *read == place)) {
                reads.push(carrier);
                if effect
                    .statements
                    .iter()
                    .any(|statement| matches!(statement, Statement::Assign(to, _) if *to == place))
                {
                    accumulators |= carrier;
                }
            }
        }
        let counts = reads.into_iter().counts();
        let ranked = registers.carriers.iter().sorted_by_key(|carrier| Reverse(counts.get(carrier))).collect();
        Favourites { ranked, accumulators }
    }
}

/// At most `most_odd` operands are given a constant register, the program counter or another operand's register.
pub fn specializations(
    cpu: &Cpu,
    registers: &Registers,
    favourites: &Favourites,
    rule: &Arc<Rule>,
    most_odd: usize,
) -> Vec<Sequence> {
    let Some(effect) = &rule.effect else { return Vec::new() };
    let specializer = Specializer { cpu, registers, favourites, rule, effect };
    let choices = rule.operands.iter().map(|(id, operand)| match operand.kind {
        OperandKind::Register(file) => specializer.for_register(id, file),
        _ => specializer.for_number(id),
    });
    let is_odd = |choice: &&Choice| matches!(choice, Choice::Same(_) | Choice::Given(Source::Fixed(_)));
    let combinations =
        choices.multi_cartesian_product().filter(|choices| choices.iter().filter(is_odd).count() <= most_odd);
    combinations.take(MOST).filter_map(|choices| specializer.sequence(&choices)).collect()
}

struct Specializer<'a> {
    cpu: &'a Cpu,
    registers: &'a Registers,
    favourites: &'a Favourites,
    rule: &'a Arc<Rule>,
    effect: &'a Effect,
}

impl Specializer<'_> {
    fn mentions(&self, kind: &ExpressionKind) -> bool {
        self.effect.any(&mut |part| part.kind == *kind)
    }

    fn for_register(&self, operand: OperandId, file: RegisterFileId) -> Vec<Choice> {
        let members = self.cpu.files[file].members.iter();
        let members: RegisterSet = members.filter_map(|member| self.registers.number(member.register)).collect();
        let fixed = |register| Choice::Given(Source::Fixed(register));
        if self.mentions(&ExpressionKind::Argument(operand)) && !members.meets(self.registers.floats) {
            return members.iter().take(2 * SAMPLE_OF_FILE).map(fixed).collect();
        }
        let is_special = |&register: &_| {
            let role = self.registers.role(register);
            matches!(role, Role::Counter { .. }) || self.registers.constant(register).is_some()
        };
        let mut choices = Vec::new();
        if members.meets(self.registers.usable()) {
            choices.push(Choice::Hole(members));
            choices.extend((members & self.favourites.accumulators).iter().map(fixed));
            if self.steps_through_memory(operand) {
                choices.extend((members & self.registers.stack_set()).iter().map(fixed));
            }
            let is_read =
                |&(id, _): &(OperandId, _)| id < operand && self.mentions(&ExpressionKind::Read(Place::Operand(id)));
            let earlier = self.rule.operands.iter().filter(|(_, other)| other.kind == OperandKind::Register(file));
            choices.extend(earlier.rev().find(is_read).map(|(id, _)| Choice::Same(id)));
        } else {
            let carriers = self
                .favourites
                .ranked
                .iter()
                .copied()
                .filter(|&carrier| members.contains(carrier))
                .take(SAMPLE_OF_FILE);
            choices.extend(carriers.chain((members & self.registers.visible()).iter()).map(fixed));
        }
        choices.extend(members.iter().filter(is_special).take(3).map(fixed));
        choices
    }

    /// Whether the instruction adds to an operand as it accesses memory, which with the stack pointer is a push or a pop.
    fn steps_through_memory(&self, operand: OperandId) -> bool {
        let assignments = || {
            self.effect.statements.iter().filter_map(|statement| {
                if let Statement::Assign(place, value) = statement { Some((place, value)) } else { None }
            })
        };
        let is_step = |value: &Expression| matches!(&value.kind, ExpressionKind::Binary(_, sides) if sides[1].as_constant().is_some());
        let loads = self.effect.any(&mut |part| matches!(part.kind, ExpressionKind::Read(Place::Memory(..))));
        assignments().any(|(place, value)| *place == Place::Operand(operand) && is_step(value))
            && (loads || assignments().any(|(place, _)| matches!(place, Place::Memory(..))))
    }

    fn for_number(&self, operand: OperandId) -> Vec<Choice> {
        let fits = |value: i128| self.cpu.takes(self.rule, operand, value, 0);
        let mut choices = vec![Choice::Immediate];
        let cells = self
            .registers
            .home
            .iter()
            .filter_map(|register| Some((register, self.registers.address(register)?.into())));
        let cells = cells.filter(|&(_, address)| fits(address)).collect_vec();
        let mut values = self.cases(operand);
        if !cells.is_empty() {
            choices.push(Choice::Cell(cells.iter().map(|&(register, _)| register).collect()));
        }
        if self.may_name_pair(operand) {
            // An address held in two cells needs them side by side, so that pair is a fixed one.
            let spare = self.registers.allocatable - self.registers.preserved;
            let pairs =
                cells.iter().tuple_windows().filter(|(low, high)| spare.contains(low.0) && spare.contains(high.0));
            values.extend(pairs.last().map(|(low, _)| low.1));
            if let [low, high] = self.registers.stack[..] {
                let words = self.registers.address(low).zip(self.registers.address(high));
                values.extend(words.map(|(low, high)| i128::from(low.min(high))));
            }
        }
        if let OperandKind::Sized(size) = self.rule.operands[operand].kind {
            values.extend(if size.width <= 2 { faithful(size).range() } else { 0..=0 });
        } else if self.rule.operands[operand].kind == OperandKind::Number {
            values.push(0);
        }
        let tiny = self.rule.encoding.fields.iter().filter(|field| field.operand == operand && field.size.width <= 2);
        values.extend(tiny.flat_map(|field| field.size.range().filter_map(|code| field.formula.solve(code, 0))));
        let values = values.into_iter().unique().filter(|&value| fits(value));
        choices.extend(values.map(|value| Choice::Given(Source::Number(value))));
        choices
    }

    /// Whether an immediate could be the address of two cells that hold a pointer: it is used twice, or to read more than a word.
    fn may_name_pair(&self, operand: OperandId) -> bool {
        let mut uses = 0;
        let is_wide = self.effect.any(&mut |part| {
            uses += usize::from(part.kind == ExpressionKind::Argument(operand));
            part.width > self.cpu.word && matches!(part.kind, ExpressionKind::Read(Place::Memory(..)))
        });
        self.cpu.data_memory().address > self.cpu.word && (is_wide || uses > 1)
    }

    /// The values with which the effect compares an immediate that selects what it does.
    fn cases(&self, operand: OperandId) -> Vec<i128> {
        let is_operand = |side: &Expression| side.any(&mut |part| part.kind == ExpressionKind::Argument(operand));
        let is_constant = |side: &Expression| !side.any(&mut |part| matches!(part.kind, ExpressionKind::Read(_)));
        let mut values = Vec::new();
        self.effect.any(&mut |part| {
            if let ExpressionKind::Compare(comparison, sides) = &part.kind
                && comparison.is_equality()
                && is_operand(&sides[0])
                && is_constant(&sides[0])
            {
                values.extend(sides[1].as_constant().map(|value| value as i128));
            }
            false
        });
        values
    }

    fn sequence(&self, choices: &[Choice]) -> Option<Sequence> {
        let mut sequence = Sequence::default();
        let mut step = Step { rule: self.rule.clone(), sources: Default::default() };
        for (choice, operand) in choices.iter().zip(self.rule.operands.values()) {
            let hole = sequence.holes.len() as u8;
            step.sources.push(match *choice {
                Choice::Hole(allowed) => {
                    sequence.holes.push(allowed);
                    Source::Operand(hole)
                }
                Choice::Cell(allowed) => {
                    sequence.holes.push(allowed);
                    Source::AddressOf(hole)
                }
                Choice::Same(earlier) => {
                    Some(step.sources[earlier.index()]).filter(|source| matches!(source, Source::Operand(_)))?
                }
                Choice::Immediate => {
                    let size = if let OperandKind::Sized(size) = operand.kind { Some(faithful(size)) } else { None };
                    sequence.immediates.push(size);
                    Source::Immediate(sequence.immediates.len() as u8 - 1, None)
                }
                Choice::Given(source) => source,
            });
        }
        sequence.steps.push(step);
        Some(sequence)
    }
}
