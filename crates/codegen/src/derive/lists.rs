//! Instructions that push and pop a list of registers.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_cpu::{Cpu, OperandId, OperandKind, Rule};
use itertools::Itertools;

use super::Deriver;
use super::compose::Run;
use super::sequence::Sequence;
use super::term::{Kind, Location, Term};
use crate::pattern::{Source, Step};
use crate::registers::{Physical, RegisterSet, Registers};

/// Both keep a register with a lower number nearer to the top of the stack.
#[derive(Clone, Debug)]
pub struct Lists {
    pub push: Arc<Rule>,
    pub pop: Arc<Rule>,
    /// With the program counter in its list, the pop jumps.
    pub returns: bool,
}

pub fn takes_list(rule: &Rule) -> bool {
    rule.operands.values().any(|operand| matches!(operand.kind, OperandKind::List(_)))
}

/// The instruction for a list of registers, which must be in the order of their numbers.
pub fn listing(cpu: &Cpu, registers: &Registers, rule: &Arc<Rule>, members: &[Physical]) -> Option<Step> {
    let OperandKind::List(list) = rule.operands.values().exactly_one().ok()?.kind else { return None };
    let numbers = members
        .iter()
        .map(|&member| cpu.files[list.file].number_of(registers.id(member)))
        .collect::<Option<Vec<_>>>()?;
    let argument = list.argument(cpu, numbers.iter().copied()).filter(|_| numbers.is_sorted())?;
    cpu.fits(rule, OperandId::new(0), argument, 0).ok()?;
    Some(Step { rule: rule.clone(), sources: [Source::Number(argument)].into_iter().collect() })
}

impl Deriver<'_> {
    pub fn lists(&mut self, rules: &[Arc<Rule>]) -> Option<Lists> {
        let (first, second) =
            self.registers.allocatable.iter().step_by(2).next_tuple().filter(|_| !self.abi.stack.grows_up)?;
        let rules = rules.iter().sorted_by_key(|rule| rule.cycles).collect_vec();
        let push = rules.iter().find(|rule| self.pushes(rule, [first, second]))?;
        let pop = rules.iter().find(|rule| self.pops(rule, [first, second]))?;
        let returns = self.registers.counter().is_some_and(|counter| self.pops(pop, [first, counter]));
        Some(Lists { push: Arc::clone(push), pop: Arc::clone(pop), returns })
    }

    /// The run for two registers, if it moves the stack by so many words.
    fn listed_run(&mut self, rule: &Arc<Rule>, pair: [Physical; 2], words: i128) -> Option<Run> {
        let run =
            self.run(Sequence { steps: vec![listing(self.cpu, self.registers, rule, &pair)?], ..Sequence::default() })?;
        let expected = self.registers.stack_set() | pair.into_iter().filter(|_| words > 0).collect::<RegisterSet>();
        let is_tidy = run
            .outcome
            .writes
            .iter()
            .all(|&(location, _)| matches!(location, Location::Fixed(register) if expected.contains(register)));
        (is_tidy && self.stack_change(&run.outcome) == Some(words * self.stride())).then_some(run)
    }

    fn stride(&self) -> i128 {
        (self.cpu.word / self.cpu.data_memory().unit).into()
    }

    fn is_at(&self, address: Term, word: i128) -> bool {
        self.above_stack(&[address]) == Some(word * self.stride() + i128::from(self.abi.stack.bias))
    }

    fn pushes(&mut self, rule: &Arc<Rule>, pair: [Physical; 2]) -> bool {
        let Some(Run { outcome, .. }) = self.listed_run(rule, pair, -2) else { return false };
        let is_stored = |(register, word): (Physical, i128)| {
            outcome.stores.iter().any(|store| {
                self.terms.kind(store.value) == Kind::Input(Location::Fixed(register))
                    && self.is_at(store.address, word)
            })
        };
        outcome.stores.len() == 2 && pair.into_iter().zip(-2..).all(is_stored)
    }

    fn pops(&mut self, rule: &Arc<Rule>, pair: [Physical; 2]) -> bool {
        let Some(Run { outcome, .. }) = self.listed_run(rule, pair, 2) else { return false };
        let is_loaded = |(register, word): (Physical, i128)| {
            let value = outcome.value(Location::Fixed(register)).or(outcome.jump.map(|jump| jump.target));
            value.is_some_and(
                |value| matches!(self.terms.kind(value), Kind::Load(_, address) if self.is_at(address, word)),
            )
        };
        outcome.stores.is_empty() && pair.into_iter().zip(0..).all(is_loaded)
    }
}
