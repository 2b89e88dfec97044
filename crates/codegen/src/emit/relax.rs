//! Gives each jump the cheapest form that reaches its label.
//!
//! A branch that falls short tries longer patterns, then hops over a jump. A jump that falls short
//! goes through a scratch register. Where branches hold absolute addresses that not even their own
//! neighbours fit, a branch goes to a stub at the start of the program, which jumps to that register.

use std::sync::Arc;

use isacc_asm::{Argument, Name};
use isacc_bits::wrap;
use isacc_cpu::Formula;
use isacc_source::{Diagnostic, Span};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Chosen, Emitter, Line};
use crate::machine::{Instruction, labelled};
use crate::operator::Operator;
use crate::pattern::{Pattern, PatternId, Source};
use crate::plan::Planner;
use crate::registers::{Physical, RegisterSet};
use crate::snippet::Task;

pub enum Failure {
    /// One more register must be kept free.
    Scratch,
    Error(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Failure {
        Failure::Error(error)
    }
}

pub fn stub_name(register: Physical) -> Name {
    format!(".Lthrough_{}", register.0).into()
}

/// A guess, on the high side, at the length of one line of inline assembly.
const UNITS_IN_LINE: u64 = 16;

type Family = SmallVec<[PatternId; 4]>;

#[derive(Clone)]
pub struct Site {
    /// The patterns that make this jump, and those that jump in the opposite case; cheapest first.
    same: Family,
    opposite: Family,
    /// How many of `same` have been found to fall short.
    tried: usize,
    is_conditional: bool,
    registers: Chosen,
    values: SmallVec<[Argument; 2]>,
    label: Name,
    /// It only hops over another jump.
    is_hop: bool,
    is_within_block: bool,
    span: Span,
}

/// The instructions of a pattern that hold one of its immediates.
fn holders(pattern: &Pattern, index: usize) -> impl Iterator<Item = *const isacc_cpu::Rule> {
    let holds = move |source: &Source| matches!(*source, Source::Immediate(held, _) if usize::from(held) == index);
    pattern.steps.iter().filter(move |step| step.sources.iter().any(holds)).map(|step| Arc::as_ptr(&step.rule))
}

impl Site {
    pub fn jump(planner: Planner, span: Span) -> Site {
        let same = planner.patterns(Operator::Jump).map(|(id, _)| id).collect();
        Site {
            same,
            opposite: Family::new(),
            tried: 0,
            is_conditional: false,
            registers: Chosen::new(),
            values: SmallVec::new(),
            label: "".into(),
            is_hop: false,
            is_within_block: false,
            span,
        }
    }

    pub fn branch(
        planner: Planner,
        id: PatternId,
        registers: Chosen,
        values: SmallVec<[Argument; 2]>,
        span: Span,
    ) -> Site {
        let own = planner.pattern(id);
        let stands_in = |other: &Pattern| {
            let suits =
                |((other, own), &register): ((&crate::pattern::Operand, &crate::pattern::Operand), &Physical)| {
                    other.allowed.contains(register) && (own.written || !other.written) && (own.late || !other.late)
                };
            let holds = |(index, value): (usize, &Argument)| match value {
                Argument::Number(number) => other.accepts(&planner.target.cpu, index as u8, (*number).into(), 0),
                Argument::Reference(_) => holders(own, index).eq(holders(other, index)),
            };
            other.tree.children() == own.tree.children()
                && other.operands.len() <= registers.len() + other.target_operands().len()
                && other
                    .operands
                    .iter()
                    .take(other.operands.len() - other.target_operands().len())
                    .zip(&own.operands)
                    .zip(&registers)
                    .all(suits)
                && values.iter().enumerate().all(holds)
        };
        let family = |operator: Option<Operator>| {
            operator
                .into_iter()
                .flat_map(|operator| planner.patterns(operator))
                .filter(|(_, other)| stands_in(other))
                .map(|(id, _)| id)
                .collect()
        };
        let opposite = own.tree.operator().and_then(Operator::opposite);
        let (same, opposite) = (family(own.tree.operator()), family(opposite));
        Site {
            same,
            opposite,
            tried: 0,
            is_conditional: true,
            registers,
            values,
            label: "".into(),
            is_hop: false,
            is_within_block: false,
            span,
        }
    }

    pub fn has_inverse(&self) -> bool {
        !self.opposite.is_empty()
    }

    pub fn inverted(self) -> Site {
        Site { same: self.opposite, opposite: self.same, tried: 0, ..self }
    }

    pub fn within_block(self) -> Site {
        Site { is_within_block: true, ..self }
    }

    pub fn to(self, label: Name) -> Site {
        Site { label, ..self }
    }
}

impl Emitter<'_> {
    pub(super) fn relax(&mut self) -> Result<(), Failure> {
        loop {
            let (offsets, labels) = self.measure();
            let size = offsets.last().copied().unwrap_or(0);
            let (mut formulas, mut changed) = (Vec::new(), false);
            for (line, offset) in std::mem::take(&mut self.lines).into_iter().zip(offsets) {
                let Line::Site(mut site) = line else {
                    self.lines.push(line);
                    continue;
                };
                let to = labels.get(&site.label).copied().unwrap_or(offset);
                let found = site
                    .same
                    .iter()
                    .enumerate()
                    .skip(site.tried)
                    .find_map(|(index, &id)| Some((index, self.reaching(&site, id, offset, to, size)?)));
                changed |= found.as_ref().is_none_or(|found| found.0 != site.tried);
                match found {
                    Some((index, formula)) => {
                        site.tried = index;
                        formulas.push(formula);
                        self.lines.push(Line::Site(site));
                    }
                    None => self.lengthen(site, size)?,
                }
            }
            if !changed {
                return self.settle(formulas);
            }
        }
    }

    /// The offset of each line and then of the end, and that of each label.
    fn measure(&self) -> (Vec<u64>, FxHashMap<Name, u64>) {
        let (mut offsets, mut labels) = (vec![0], FxHashMap::default());
        for line in &self.lines {
            let offset = offsets[offsets.len() - 1];
            if let Line::Label(name) = line {
                labels.insert(name.clone(), offset);
            }
            offsets.push(offset + self.length(line));
        }
        (offsets, labels)
    }

    pub(super) fn length(&self, line: &Line) -> u64 {
        let target = self.planner.target;
        match line {
            Line::Step { step, .. } => target.cpu.length(&step.rule),
            Line::Text(text, _) => {
                text.split(['\n', ';']).filter(|line| !line.trim().is_empty()).count() as u64 * UNITS_IN_LINE
            }
            Line::Site(site) => site.same.get(site.tried).map_or(0, |&id| self.planner.pattern(id).length),
            Line::Word(_) => target.word_size(),
            Line::Label(_) | Line::Passage { .. } => 0,
        }
    }

    /// The argument with which a pattern gets from one offset to another, wherever the function ends up.
    fn reaching(&self, site: &Site, id: PatternId, from: u64, to: u64, size: u64) -> Option<Formula> {
        let (pattern, target, code) =
            (self.planner.pattern(id), self.planner.target, &self.snippets.reaches.extents.code);
        let mut registers = site.registers.iter().chain(self.scratch.iter().filter(|_| self.may_use_scratch(site)));
        let has_registers = pattern
            .operands
            .iter()
            .all(|operand| registers.next().is_some_and(|&register| operand.allowed.contains(register)));
        let immediate = pattern.direct_target().filter(|_| has_registers)?;
        let last = code.end.saturating_sub(size).max(code.start);
        let starts = [code.start, last].map(|start| start & target.code_alignment.wrapping_neg());
        immediate.arguments(&Formula::VARIABLE).find(|formula| {
            starts.into_iter().all(|start| {
                // A function that is too big for the memory is for the linker to report.
                let [place, address] =
                    [from, to].map(|offset| ((start + offset) as u128 % target.cpu.code_memory().size) as u64);
                formula.at(address.into(), place.into()).is_some_and(|argument| {
                    immediate.value(argument, place.into()) == wrap(address.into(), immediate.width)
                        && pattern.accepts(&target.cpu, immediate.index, argument, place)
                })
            })
        })
    }

    fn may_use_scratch(&self, site: &Site) -> bool {
        !(self.is_scratch_lent && site.is_within_block)
    }

    /// Replaces a site that no pattern serves with something longer.
    fn lengthen(&mut self, site: Site, size: u64) -> Result<(), Failure> {
        let can_hop = |family: &Family| family.iter().any(|&id| self.reaching(&site, id, size, size, size).is_some());
        let (label, span) = (site.label.clone(), site.span);
        if !site.is_conditional {
            return self.with_own_pool(|emitter| emitter.through_register(site));
        }
        if site.is_hop || !can_hop(&site.same) {
            return self.through_register(site);
        }
        let (past, jump) = (self.fresh_label("past"), Site::jump(self.planner, span));
        let hop = Site { is_hop: true, tried: 0, ..site };
        if hop.has_inverse() {
            self.lines.push(Line::Site(hop.inverted().to(past.clone())));
        } else {
            let near = self.fresh_label("near");
            self.lines.extend([
                Line::Site(hop.to(near.clone())),
                Line::Site(jump.clone().to(past.clone())),
                Line::Label(near),
            ]);
        }
        self.lines.extend([Line::Site(jump.to(label)), Line::Label(past)]);
        Ok(())
    }

    fn through_register(&mut self, site: Site) -> Result<(), Failure> {
        let (target, span) = (self.planner.target, site.span);
        if self.planner.indirect(Operator::Jump).is_none() {
            let message = format!(
                "this function is too long for the jumps of `{}`, none of which goes through a register",
                target.cpu.name
            );
            return Err(Diagnostic::error(span, message).into());
        }
        let words = self.scratch.get(..target.words(target.cpu.code_memory().address));
        let words = words.filter(|_| self.may_use_scratch(&site)).ok_or(Failure::Scratch)?;
        self.snippet(
            Task::Address(site.label.clone(), words.to_vec()),
            self.scratch[words.len()..].iter().copied().collect(),
            span,
        )?;
        let takes_words = |&id: &PatternId| {
            let (pattern, places) = (self.planner.pattern(id), self.planner.pattern(id).target_operands());
            let mut registers: Chosen = site
                .registers
                .iter()
                .chain(self.scratch.iter().rev())
                .copied()
                .cycle()
                .take(pattern.operands.len())
                .collect();
            places.iter().zip(words).for_each(|(&place, &word)| registers[usize::from(place)] = word);
            let is_enough = pattern.operands.len() <= site.registers.len() + self.scratch.len();
            (!places.is_empty()
                && is_enough
                && registers
                    .iter()
                    .zip(&pattern.operands)
                    .all(|(&register, operand)| operand.allowed.contains(register)))
            .then_some((id, registers))
        };
        if let Some((id, registers)) = site.same.iter().find_map(takes_words) {
            self.pattern(id, &registers, &site.values, span);
            return Ok(());
        }
        let direct = site
            .same
            .iter()
            .rev()
            .filter(|&&id| self.planner.pattern(id).operands.len() <= site.registers.len())
            .find_map(|&id| {
                Some((id, self.planner.pattern(id).direct_target()?.arguments(&Formula::VARIABLE).next()?))
            });
        let (Some((id, formula)), &[word]) = (direct.filter(|_| site.is_conditional), words) else {
            return Err(Failure::Scratch);
        };
        self.stubs |= word;
        self.write(site.to(stub_name(word)), id, formula);
        Ok(())
    }

    pub(super) fn snippet(&mut self, task: Task, free: RegisterSet, span: Span) -> Result<(), Failure> {
        for instruction in &self.snippets.closed(task, free).ok_or(Failure::Scratch)?.instructions {
            self.instruction(&Instruction { span, ..instruction.clone() }, RegisterSet::EMPTY)?;
        }
        Ok(())
    }

    fn write(&mut self, mut site: Site, id: PatternId, formula: Formula) {
        site.values.push(labelled(site.label, Some(Arc::new(formula))));
        self.pattern(id, &site.registers.iter().chain(self.scratch).copied().collect_vec(), &site.values, site.span);
    }

    fn settle(&mut self, formulas: Vec<Formula>) -> Result<(), Failure> {
        let mut formulas = formulas.into_iter();
        for line in std::mem::take(&mut self.lines) {
            match line {
                Line::Site(site) => formulas
                    .next()
                    .into_iter()
                    .for_each(|formula| self.write(site.clone(), site.same[site.tried], formula)),
                other => self.lines.push(other),
            }
        }
        Ok(())
    }
}
