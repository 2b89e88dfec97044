//! Finding a CPU's plain jump, and pointing any direct jump at an address.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_bits::signed;
use isacc_cpu::{Cpu, Effect, ExpressionKind, Instruction, OperandKind, Place, Role, Rule, Statement};

use super::model::{Location, Model, Premises, Trial};
use super::values::plain_number;
use crate::facts::{Spot, Variant};

/// A jump that reaches this far is as good as any.
const AMPLE_REACH: u64 = 1 << 11;

/// How to jump to a known address and change nothing else.
pub struct Jumper<'a> {
    pub variant: &'a Variant,
    pub model: Instruction,
    /// Fills delay slots.
    pub idler: Option<Instruction>,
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

/// Of an instruction's delay slots; `None` if it has some, and nothing to fill them with.
pub fn slots_length(cpu: &Cpu, variant: &Variant, idler: Option<&Instruction>) -> Option<u64> {
    let slot = if variant.rule.delay == 0 { 0 } else { cpu.length(&idler?.rule) };
    Some(u64::from(variant.rule.delay) * slot)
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
                && variant.register_operands().all(|(operand, _)| variant.reads.contains(&Spot::Operand(operand)));
            let length = cpu.length(&variant.rule) + slots_length(cpu, variant, idler.as_ref())?;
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
