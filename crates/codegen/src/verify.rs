//! Tests a derived pattern independently of how it was derived: real registers and numbers are
//! put in, its instructions are run by the reference evaluator, and the outcome is compared with
//! what its tree promises.

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_bits::{Binary, mask, sign_bit, signed, wrap};
use isacc_cpu::{Formula, Instruction, MemoryId, OperandId, OperandKind, RegisterId, Role, State, Trap, execute};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::float::encoded;
use crate::operator::{Cell, Chain, HALF, Operator};
use crate::pattern::{Pattern, Source, Tree};
use crate::registers::{Physical, RegisterSet};
use crate::target::Target;

const TRIALS: u64 = 48;

#[derive(Clone)]
struct Machine<'a> {
    target: &'a Target,
    registers: SecondaryMap<RegisterId, u128>,
    /// What has been stored. Everything else holds a hash of its address.
    memory: FxHashMap<(MemoryId, u64), u64>,
}

impl State for Machine<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.registers[register]
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.registers[register] = value;
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        let unwritten =
            || fastrand::Rng::with_seed(address).u64(..) & mask(self.target.cpu.memories[memory].unit) as u64;
        Ok(self.memory.get(&(memory, address)).copied().unwrap_or_else(unwritten))
    }

    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        self.memory.insert((memory, address), unit);
        Ok(())
    }
}

impl Machine<'_> {
    fn addresses(&self, cell: Cell, address: u64) -> Vec<u64> {
        let memory = &self.target.cpu.memories[cell.memory];
        (0..cell.width / memory.unit)
            .map(|index| ((u128::from(address) + u128::from(index)) % memory.size) as u64)
            .collect()
    }

    fn read(&mut self, cell: Cell, address: u64) -> u64 {
        let units = self
            .addresses(cell, address)
            .into_iter()
            .filter_map(|address| self.load(cell.memory, address).ok())
            .collect_vec();
        self.target.cpu.join_units(cell.memory, &units) as u64
    }

    fn get(&mut self, register: Physical) -> u64 {
        let id = self.target.registers.id(register);
        match self.target.cpu.registers[id].role {
            Role::InMemory(address) => self.read(self.target.word_cell(), address),
            _ => self.registers[id] as u64,
        }
    }

    fn set(&mut self, register: Physical, value: u64) {
        let (id, cell) = (self.target.registers.id(register), self.target.word_cell());
        self.registers[id] = u128::from(value) & mask(self.target.cpu.registers[id].width);
        if let Role::InMemory(address) = self.target.cpu.registers[id].role {
            let units = self.target.cpu.split_units(cell.memory, self.registers[id], cell.width);
            self.memory
                .extend(self.addresses(cell, address).into_iter().map(|address| (cell.memory, address)).zip(units));
        }
    }
}

/// One run of a pattern.
struct Trial<'a> {
    pattern: &'a Pattern,
    registers: Vec<Physical>,
    arguments: Vec<i128>,
    start: u64,
    before: Machine<'a>,
}

/// `None` for the patterns that only make sense beside another, such as calls; they were tested in pairs as they were derived.
pub fn agrees(target: &Target, pattern: &Pattern) -> Option<bool> {
    if matches!(pattern.tree.operator(), Some(Operator::Call | Operator::Return | Operator::Push | Operator::Pop)) {
        return None;
    }
    let verdicts =
        (0..TRIALS).filter_map(|seed| Trial::new(target, pattern, &mut fastrand::Rng::with_seed(seed))?.verdict());
    verdicts.reduce(|first, second| first && second)
}

/// The width of the floats that a pattern computes with.
fn float_operands(target: &Target, pattern: &Pattern) -> Option<u32> {
    pattern.tree.parts().into_iter().find_map(|part| match part.operator()? {
        Operator::Float(operator) if operator.takes_floats() => Some(operator.operand_width(target.cpu.word)),
        _ => None,
    })
}

/// Whether a result register holds what a tree gives. A float may have anything above it.
fn holds(tree: &Tree, actual: u64, expected: u64, word: u32) -> bool {
    match tree.operator() {
        Some(Operator::Float(operator)) => operator.agrees(actual, expected, word),
        Some(Operator::Load(cell)) if cell.float => u128::from(actual ^ expected) & mask(cell.width) == 0,
        _ => actual == expected,
    }
}

impl<'a> Trial<'a> {
    fn new(target: &'a Target, pattern: &'a Pattern, random: &mut fastrand::Rng) -> Option<Trial<'a>> {
        let (cpu, word) = (&target.cpu, target.cpu.word);
        let mut before = Machine { target, registers: SecondaryMap::new(), memory: FxHashMap::default() };
        let common = random.u64(..) & !7;
        let edges = [0, 1, u64::MAX, sign_bit(word) as u64, sign_bit(word) as u64 - 1, common, common + 1];
        for register in (target.registers.visible() | target.registers.carriers).iter() {
            let value = [
                random.u64(..),
                random.u64(..) & !7,
                random.u64(..u64::from(word)),
                edges[random.usize(..edges.len())],
            ][random.usize(..4)];
            before.set(register, value);
        }
        if let Some(width) = float_operands(target, pattern) {
            for register in target.registers.floats.iter() {
                let value = [random.f64() * 2e9, f64::from(random.i8(-2..3)), f64::NAN][random.usize(..9) / 4];
                let above = if target.abi.floats.as_ref().is_some_and(|floats| floats.is_boxed) {
                    u64::MAX
                } else {
                    random.u64(..)
                };
                before.set(register, encoded(value, width) | above.unbounded_shl(width));
            }
        }
        target.registers.constants.iter().for_each(|&(register, value)| before.set(register, value));
        // A result takes an input's register whenever the constraints allow it.
        let (mut registers, mut taken) = (Vec::new(), RegisterSet::EMPTY);
        for operand in &pattern.operands {
            let ending = registers
                .iter()
                .zip(&pattern.operands)
                .filter(|(_, other)| !other.late && !other.written && !operand.read && random.bool());
            let written: RegisterSet = registers
                .iter()
                .zip(&pattern.operands)
                .filter(|(_, other)| other.written)
                .map(|(&register, _)| register)
                .collect();
            let shared = (ending.map(|(&register, _)| register).collect::<RegisterSet>() & operand.allowed) - written;
            let single = pattern
                .operands
                .iter()
                .filter(|other| other.allowed.len() == 1 && operand.allowed.len() > 1)
                .fold(taken, |all, other| all | other.allowed);
            let register = shared.first().or_else(|| {
                random.choice(((operand.allowed & target.registers.visible()) - single).iter().collect_vec())
            })?;
            taken |= register;
            registers.push(register);
        }
        let start = (cpu.code_memory().size.min(1 << 12) as u64 / 4) & target.code_alignment.wrapping_neg();
        let trees = pattern.tree.parts().into_iter().chain(pattern.target.iter().flat_map(Tree::parts));
        let immediates = trees
            .filter_map(|tree| if let Tree::Immediate(immediate) = tree { Some(immediate.index) } else { None })
            .unique();
        let argument = |index: u8| {
            let mut guesses = (0..64).map(|_| {
                signed(random.u128(..), random.u32(1..=word + 1)) + i128::from(start) * i128::from(random.bool())
            });
            guesses.find(|&argument| pattern.accepts(cpu, index, argument, start))
        };
        Some(Trial { pattern, registers, arguments: immediates.map(argument).collect::<Option<_>>()?, start, before })
    }

    /// The state afterwards, and where it jumped. `None` if it trapped.
    fn run(&self) -> Option<(Machine<'a>, Option<u64>)> {
        let (target, mut machine) = (self.before.target, self.before.clone());
        let (mut pc, mut jump, mut skips) = (self.start, None, false);
        for step in &self.pattern.steps {
            let argument = |(position, source): (usize, &Source)| match (
                *source,
                step.rule.operands[OperandId::new(position)].kind,
            ) {
                (Source::Operand(index), OperandKind::Register(file)) => target.cpu.files[file]
                    .number_of(target.registers.id(self.registers[usize::from(index)]))
                    .map(i128::from),
                (Source::Fixed(register), OperandKind::Register(file)) => {
                    target.cpu.files[file].number_of(target.registers.id(register)).map(i128::from)
                }
                (Source::AddressOf(index), _) => {
                    target.registers.address(self.registers[usize::from(index)]).map(i128::from)
                }
                (Source::Immediate(index, None), _) => Some(self.arguments[usize::from(index)]),
                (Source::Immediate(index, Some(slice)), _) => {
                    slice.of(Formula::Constant(self.arguments[usize::from(index)])).at(0, 0)
                }
                (Source::Number(value), _) => Some(value),
                _ => None,
            };
            let instruction = Instruction {
                rule: step.rule.clone(),
                arguments: step.sources.iter().enumerate().map(argument).collect::<Option<_>>()?,
            };
            if !std::mem::take(&mut skips) {
                let outcome = Some(execute(&target.cpu, &instruction, pc, &mut machine))
                    .filter(|outcome| outcome.trap.is_none())?;
                (jump, skips) = (outcome.jump.or(jump), outcome.skip);
            }
            pc += target.cpu.length(&step.rule);
        }
        Some((machine, jump))
    }

    /// An address that compiled code might use for a cell.
    fn address(&mut self, cell: Cell, tree: &Tree) -> Option<u64> {
        let (target, memory) = (self.before.target, &self.before.target.cpu.memories[cell.memory]);
        let address = (u128::from(self.value(tree)?) & mask(memory.address)) as u64;
        let is_near = |cell: u64| cell.abs_diff(address % memory.size as u64) < 8;
        let is_register = |register| target.registers.address(register).is_some_and(is_near);
        let is_aligned = address.is_multiple_of(1 << (cell.width / memory.unit).trailing_zeros());
        (is_aligned && !target.registers.home.iter().any(is_register)).then_some(address)
    }

    /// `None` where the tree promises nothing.
    fn value(&mut self, tree: &Tree) -> Option<u64> {
        let word = self.before.target.cpu.word;
        match tree {
            Tree::Register(index) => Some(self.before.get(self.registers[usize::from(*index)])),
            Tree::Immediate(immediate) => {
                Some(immediate.value(self.arguments[usize::from(immediate.index)], self.start.into()) as u64)
            }
            Tree::Constant(value) => Some(*value),
            Tree::Node(Operator::Load(cell), address) => {
                let address = self.address(*cell, &address[0])?;
                let value = self.before.read(*cell, address);
                Some(if cell.signed { wrap(signed(value.into(), cell.width), word) as u64 } else { value })
            }
            Tree::Node(Operator::Jump, _) => Some(1),
            Tree::Node(Operator::Pair, words) => Some(self.value(&words[0])? | self.value(&words[1])? << word),
            Tree::Node(Operator::ADD, sides) if sides[0].operator() == Some(Operator::Pair) => {
                Some(self.value(&sides[0])?.wrapping_add(self.value(&sides[1])?))
            }
            Tree::Node(operator, operands) => {
                let value = operator
                    .apply(&operands.iter().map(|operand| self.value(operand)).collect::<Option<Vec<_>>>()?, word)?;
                let extension = operator.whole().and(self.before.target.half);
                Some(extension.map_or(value, |extension| extension.apply(value.into(), HALF, word) as u64))
            }
        }
    }

    fn results(&mut self) -> Option<Vec<u64>> {
        let (tree, word) = (&self.pattern.tree, self.before.target.cpu.word);
        let Some(Operator::Chain(chain, count)) = tree.operator() else { return Some(vec![self.value(tree)?]) };
        let whole = |side: &[Tree]| {
            side.iter().rev().try_fold(0u128, |high, leaf| Some(high << word | u128::from(self.value(leaf)?)))
        };
        let sides = tree.children().chunks(count.into()).map(whole).collect::<Option<Vec<_>>>()?;
        let whole = match chain {
            Chain::Add => Binary::Add.apply(sides[0], sides[1], 128)?,
            Chain::Subtract => Binary::Subtract.apply(sides[0], sides[1], 128)?,
            Chain::Halve => sides[0] >> 1,
        };
        Some((0..u32::from(count)).map(|index| (whole >> (index * word) & mask(word)) as u64).collect())
    }

    fn verdict(mut self) -> Option<bool> {
        let (target, pattern) = (self.before.target, self.pattern);
        let does_its_job = match (&pattern.tree, &pattern.target) {
            (Tree::Node(Operator::Store(cell), sides), _) => {
                let (address, value) = (self.address(*cell, &sides[0])?, self.value(&sides[1])?);
                self.run().is_some_and(|(mut after, _)| after.read(*cell, address) == value & mask(cell.width) as u64)
            }
            (condition, Some(destination)) => {
                let address = Some(self.value(destination)? & mask(target.cpu.code_memory().address) as u64)
                    .filter(|address| address.is_multiple_of(target.code_alignment))?;
                let (onward, size) = (self.start + pattern.length, target.cpu.code_memory().size);
                let expected = if self.value(condition)? != 0 { address } else { onward };
                self.run()
                    .is_some_and(|(_, jump)| u128::from(jump.unwrap_or(onward)) % size == u128::from(expected) % size)
            }
            _ => {
                let expected = self.results()?;
                self.run().is_some_and(|(mut after, _)| {
                    let actual = pattern.results.iter().map(|&result| after.get(self.registers[usize::from(result)]));
                    actual
                        .zip(expected)
                        .all(|(actual, expected)| holds(&pattern.tree, actual, expected, target.cpu.word))
                })
            }
        };
        let (mut after, _) = self.run().filter(|_| does_its_job).unwrap_or((self.before.clone(), None));
        let written: RegisterSet = self
            .registers
            .iter()
            .zip(&pattern.operands)
            .filter(|(_, operand)| operand.written)
            .map(|(&register, _)| register)
            .collect();
        Some(
            does_its_job
                && (target.registers.visible() - written)
                    .iter()
                    .all(|register| after.get(register) == self.before.get(register)),
        )
    }
}
