//! Jumps, and the guards that catch a CPU which goes the wrong way.
//!
//! A guard is a jump toward the report of a failure, or to itself where there is none in reach.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_bits::signed;
use isacc_cpu::{Cpu, Effect, ExpressionKind, Instruction, OperandKind, Place, Role, Rule, Statement};
use itertools::Itertools;

use super::aim::Draft;
use super::model::{Location, Model, Premises, Trial};
use super::values::plain_number;
use super::writer::Writer;
use crate::facts::Variant;

/// A jump that reaches this far is as good as any.
const AMPLE_REACH: u64 = 1 << 11;

/// How to jump to a known address and change nothing else.
pub struct Jumper<'a> {
    variant: &'a Variant,
    model: Instruction,
    /// Fills delay slots.
    idler: Option<Instruction>,
    /// With its delay slots.
    pub length: u64,
    pub reach: u64,
}

/// Whether an instruction's operands alone say where it jumps.
pub fn is_direct(variant: &Variant) -> bool {
    let is_state = |kind: &ExpressionKind| matches!(kind, ExpressionKind::Read(place) if *place != Place::Pc);
    variant.target.as_ref().is_some_and(|target| {
        variant.rule.operands.values().any(|operand| operand.kind == OperandKind::Address)
            || variant.number_operands().next().is_some() && !target.any(&mut |part| is_state(&part.kind))
    })
}

fn bare_trial(cpu: &Cpu, model: &Model, instruction: &Instruction, address: u64) -> Trial {
    Premises { cpu, model, assumed: &[], code: (&[], 0), noise: 0 }.run(std::slice::from_ref(instruction), address)
}

/// A direct jump at `from`, changed to go to `to` if it is taken.
pub fn directed(cpu: &Cpu, variant: &Variant, model: &Instruction, from: u64, to: u64) -> Option<Instruction> {
    let mut instruction = model.clone();
    let label = variant.rule.operands.iter().find(|(_, operand)| operand.kind == OperandKind::Address);
    if let Some((operand, _)) = label {
        instruction.arguments[operand.index()] = to.into();
    } else {
        let (operand, target) = (variant.number_operands().last()?, variant.target.clone()?);
        let effect = Effect { statements: vec![Statement::Assign(Place::Pc, target)], ..Effect::default() };
        let rule = Arc::new(Rule { effect: Some(effect), ..Rule::clone(&variant.rule) });
        let reached = |number: i128| {
            let mut always = Instruction { rule: rule.clone(), arguments: model.arguments.clone() };
            always.arguments[operand.index()] = number;
            bare_trial(cpu, &Model::default(), &always, from).outcome.jump
        };
        let distance = |a: u64, b: u64| signed(b.wrapping_sub(a).into(), cpu.code_memory().address);
        let number = distance(reached(0)?, to).checked_div(distance(reached(0)?, reached(1)?))?;
        instruction.arguments[operand.index()] = Some(number).filter(|&number| reached(number) == Some(to))?;
    }
    cpu.encode(&instruction, from).is_ok().then_some(instruction)
}

/// An instruction whose registers are all constants where the file has one, and otherwise all the same.
fn inert(cpu: &Cpu, variant: &Variant, address: u64) -> Option<Instruction> {
    let argument = |operand| match variant.file(operand) {
        None => plain_number(cpu, &variant.rule, operand, address),
        Some(file) => {
            let order = |role| (!matches!(role, Role::Constant(_)), role != Role::Plain);
            let members = cpu.files[file].members.iter();
            members.min_by_key(|member| order(cpu.registers[member.register].role)).map(|member| member.number.into())
        }
    };
    let arguments = variant.rule.operands.keys().map(argument).collect::<Option<_>>()?;
    Some(Instruction { rule: variant.rule.clone(), arguments })
}

impl<'a> Jumper<'a> {
    pub fn find(cpu: &Cpu, variants: &[&'a Variant], reset: u64) -> Option<Jumper<'a>> {
        // Whatever is read from this model spoils a trial.
        let unknown = Model::default();
        let is_pure = |trial: &Trial| !trial.is_spoilt && trial.writes.is_empty();
        let idlers = variants.iter().filter(|one| one.is_straight()).filter_map(|one| inert(cpu, one, reset));
        let idler = idlers.into_iter().find(|idler| is_pure(&bare_trial(cpu, &unknown, idler, reset)));
        let candidate = |variant: &'a Variant| {
            let model = directed(cpu, variant, &inert(cpu, variant, reset)?, reset, reset)?;
            let trial = bare_trial(cpu, &unknown, &model, reset);
            let compares_equals = variant.register_operands().count() == 2
                && trial.inputs.len() == 1
                && variant
                    .register_operands()
                    .all(|(operand, _)| variant.reads.contains(&crate::facts::Spot::Operand(operand)));
            let slot = if variant.rule.delay == 0 { 0 } else { cpu.length(&idler.as_ref()?.rule) };
            let length = cpu.length(&variant.rule) + u64::from(variant.rule.delay) * slot;
            let distances = (0..16).map(|power| cpu.length(&variant.rule) << power);
            let reach =
                distances.take_while(|far| directed(cpu, variant, &model, reset, reset + far).is_some()).last()?;
            let always = trial.outcome.jump == Some(reset) && (!trial.is_spoilt || compares_equals);
            let links_only = trial.writes.iter().all(|write| matches!(write.0, Location::Register(_)));
            let order = (trial.writes.len(), trial.is_spoilt, AMPLE_REACH.saturating_sub(reach), length);
            (always && links_only).then(|| (order, Jumper { variant, model, idler: idler.clone(), length, reach }))
        };
        let candidates = variants.iter().filter(|variant| is_direct(variant)).filter_map(|variant| candidate(variant));
        candidates.min_by_key(|(order, _)| *order).map(|(_, jumper)| jumper)
    }

    /// The address below which it works; an absolute jump may reach only part of the memory.
    pub fn limit(&self, cpu: &Cpu, start: u64, end: u64) -> u64 {
        let works = |address: u64| directed(cpu, self.variant, &self.model, address, address).is_some();
        let (unit, mut address) = (cpu.length(&self.variant.rule), start);
        for step in (0..32).rev().map(|power| unit << power) {
            address = address.checked_add(step).filter(|&further| further < end && works(further)).unwrap_or(address);
        }
        address
    }
}

impl Writer<'_> {
    /// Puts a jump into room that was padded.
    pub fn place_jump(&mut self, from: u64, to: u64) -> Option<()> {
        let Jumper { variant, model, idler, length, .. } = self.jumper;
        let jump = directed(self.cpu, variant, model, from, to)?;
        self.place(&jump, from)?;
        let mut address = from + self.cpu.length(&jump.rule);
        while let Some(idler) = idler.as_ref().filter(|_| address < from + length) {
            self.place(idler, address)?;
            address += self.cpu.length(&idler.rule);
        }
        Some(())
    }

    /// Notes that a jump runs here. On a CPU whose every jump links, the link is lost.
    pub fn pass_jump(&mut self) {
        for (location, _) in self.trial(std::slice::from_ref(&self.jumper.model), &[]).writes {
            self.model.put(self.cpu, location, None);
        }
    }

    /// Pads room for a jump, and gives its address.
    pub fn reserve_jump(&mut self) -> Option<u64> {
        let address = self.here();
        self.pad(self.jumper.length).map(|()| address)
    }

    /// Jumps over as many jumps as are placed next.
    pub fn hop(&mut self, jumps: u64) -> Option<()> {
        let from = self.reserve_jump()?;
        self.pass_jump();
        self.place_jump(from, self.here() + jumps * self.jumper.length)
    }

    pub fn spin(&mut self) -> Option<()> {
        let address = self.reserve_jump()?;
        self.place_jump(address, address)
    }

    pub fn place_guard(&mut self, address: u64) -> Option<()> {
        self.failure.and_then(|failure| self.place_jump(address, failure)).or_else(|| self.place_jump(address, address))
    }

    pub fn guard(&mut self) -> Option<()> {
        let address = self.reserve_jump()?;
        self.place_guard(address)
    }

    /// Keeps the report of a failure within reach, by a guard that other guards jump to.
    pub fn relay(&mut self) {
        let Jumper { variant, model, reach, .. } = self.jumper;
        let soon = self.here() + reach * 3 / 4 / self.jumper.length * self.jumper.length;
        if self.failure.is_some_and(|failure| directed(self.cpu, variant, model, soon, failure).is_none())
            && self.attempt(|writer| writer.hop(1).and_then(|()| writer.guard())).is_some()
        {
            self.failure = Some(self.here() - self.jumper.length);
        }
    }

    fn slots_length(&self, variant: &Variant) -> Option<u64> {
        let slot = if variant.rule.delay == 0 { 0 } else { self.cpu.length(&self.jumper.idler.as_ref()?.rule) };
        Some(u64::from(variant.rule.delay) * slot)
    }

    /// Runs an instruction that goes to `to` if it jumps, and its delay slots, which load constants if they can.
    pub fn branch(&mut self, variant: &Variant, instruction: &Instruction, to: u64) -> Option<Trial> {
        let mut draft = Draft::of(instruction.clone());
        if is_direct(variant) {
            draft = Draft::of(directed(self.cpu, variant, instruction, self.here(), to)?);
        } else if self.try_draft(&draft).outcome.jump.is_some() {
            self.aim_jump(&mut draft, to)?;
        }
        let mut trial = self.run(&draft.instructions[0])?;
        for _ in 0..variant.rule.delay {
            let idler = self.jumper.idler.as_ref()?;
            let value = self.random.u8(..16).into();
            let filler =
                self.free_load(value).filter(|load| self.cpu.length(&load.rule) == self.cpu.length(&idler.rule));
            trial.writes.extend(self.run_straight(filler.as_ref().unwrap_or(idler))?.writes);
        }
        (!trial.outcome.halt && trial.outcome.jump.is_none_or(|reached| reached == to)).then_some(trial)
    }

    /// Runs a branch or a skip that leads forward, `gap` units further than it must, and guards the way not taken.
    pub fn fork(&mut self, variant: &Variant, instruction: &Instruction, gap: u64) -> Option<Trial> {
        let is_taken = self.trial(std::slice::from_ref(instruction), &[]).outcome.jump.is_some();
        let gap = if is_taken && gap > self.jumper.length { gap } else { 0 };
        let after = self.here() + self.cpu.length(&variant.rule) + self.slots_length(variant)?;
        let trial = self.branch(variant, instruction, after + self.jumper.length + gap)?;
        if !trial.is_taken() {
            self.hop(1)?;
        } else if gap > 0 {
            self.guard()?;
            self.pad(gap - self.jumper.length)?;
        }
        self.guard().map(|()| trial)
    }

    /// Leaves room for a jump behind the instructions to come, which can branch back to it. Going over it with a
    /// call lets a return find its address on a stack that nothing else can write.
    pub fn landing(&mut self, by_call: bool) -> Option<u64> {
        if by_call {
            let calls =
                self.variants.iter().filter(|variant| is_direct(variant) && variant.uses_memory()).collect_vec();
            let call = super::values::pick(&mut self.random, &calls)?;
            let after = self.here() + self.cpu.length(&call.rule) + self.slots_length(call)?;
            self.branch(call, &self.instance(call, None)?, after + self.jumper.length)?.outcome.jump?;
        } else {
            self.hop(1)?;
        }
        self.reserve_jump()
    }

    /// Runs a branch back to a landing, and guards the way not taken.
    pub fn fork_back(&mut self, variant: &Variant, instruction: &Instruction, landing: u64) -> Option<Trial> {
        let trial = self.branch(variant, instruction, landing).filter(|trial| !trial.outcome.skip)?;
        if trial.is_taken() {
            self.guard()?;
            self.pass_jump();
            self.place_jump(landing, self.here())?;
        } else {
            self.place_guard(landing)?;
        }
        Some(trial)
    }
}
