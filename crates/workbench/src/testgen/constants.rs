//! Putting any constant in a register: a load, then steps that shift it left or put more bits in.
//!
//! Trials find the steps among the instructions. A search then works back from the constant, to
//! ever simpler values, until a load gives one.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use isacc_bits::{Width, mask, signed};
use isacc_cpu::{ExpressionKind, Instruction, Place, RegisterId};
use itertools::Itertools;

use super::model::{Location, Trial};
use super::tools::{Action, Binding, Step};
use super::values::{MIXED_BITS, plain_number, takes};
use super::writer::Writer;
use crate::facts::{Spot, Variant, zero_register};

/// The values that one search may look at.
const BUDGET: u32 = 300;

/// The register that is being filled, and another that is free.
#[derive(Clone, Copy)]
struct Pair {
    own: RegisterId,
    helper: Option<RegisterId>,
}

impl Pair {
    fn alone(own: RegisterId) -> Pair {
        Pair { own, helper: None }
    }
}

impl<'a> Writer<'a> {
    fn step_instruction(&self, step: &Step, Pair { own, helper }: Pair, number: i128) -> Option<Instruction> {
        let (rule, mut bindings) = (&step.variant.rule, step.bindings.iter());
        let argument = |operand| {
            let Some(file) = step.variant.file(operand).map(|file| &self.cpu.files[file]) else {
                return match step.number == Some(operand) {
                    true => takes(self.cpu, rule, operand, number, self.here()).then_some(number),
                    false => plain_number(self.cpu, rule, operand, self.here()),
                };
            };
            let register = match bindings.next()? {
                Binding::Own => own,
                Binding::Helper => helper?,
                Binding::Zero => zero_register(self.cpu, file)?,
            };
            file.number_of(register).map(i128::from)
        };
        Some(Instruction { rule: rule.clone(), arguments: rule.operands.keys().map(argument).collect::<Option<_>>()? })
    }

    fn try_step(&self, step: &Step, pair: Pair, before: u128, number: i128) -> Option<Trial> {
        let mut assumed = vec![(Location::Register(pair.own), before)];
        if step.has_helper() {
            let number = u128::try_from(number).ok().filter(|number| number & !step.bits == 0)?;
            assumed.push((Location::Register(pair.helper?), number));
        }
        let trial = self.trial(&[self.step_instruction(step, pair, number)?], &assumed);
        let is_own = |location: Location| self.is_flag(location) || assumed.iter().any(|known| known.0 == location);
        let spares_others = trial.inputs.iter().chain(&trial.writes).all(|used| is_own(used.0));
        (!trial.is_spoilt && spares_others).then_some(trial)
    }

    fn step_result(&self, step: &Step, pair: Pair, before: u128, number: i128) -> Option<u128> {
        self.try_step(step, pair, before, number)?.written(Location::Register(pair.own))
    }

    /// Says what a step does, if that is of use. Its `bits` are those of a helper, should it have one.
    fn classify(&self, mut step: Step<'a>, pair: Pair) -> Option<Step<'a>> {
        let width = self.cpu.registers[pair.own].width;
        let zero =
            self.try_step(&step, pair, 0, 0).filter(|zero| zero.written(Location::Register(pair.own)) == Some(0))?;
        let reads_own = zero.inputs.iter().any(|input| input.0 == Location::Register(pair.own));
        let result = |before, number| self.step_result(&step, pair, before, number);
        let shift = result(1, 0).filter(|moved| moved.is_power_of_two()).map_or(0, u128::trailing_zeros);
        let (action, bits) = if step.number.is_none() && !step.has_helper() {
            (shift > 0 && result(3, 0) == Some(3 << shift & mask(width)))
                .then_some((Action::Insert { offset: 0, shift }, 0))?
        } else if reads_own && result(0, 1) == Some(0) {
            (1..4).all(|count| result(1, count) == Some(1 << count)).then_some((Action::Shift, step.bits))?
        } else {
            let (low, moved) = (0..width).find_map(|low| Some((low, result(0, 1 << low)?)))?;
            let offset = moved.trailing_zeros().checked_sub(low).filter(|_| moved.is_power_of_two())?;
            let masks = (1..=width - offset - low).map(|count| mask(count) << low);
            let bits = masks.take_while(|&bits| result(0, bits as i128) == Some(bits << offset)).last()?;
            (if reads_own { Action::Insert { offset, shift } } else { Action::Load { offset } }, bits)
        };
        (step.action, step.bits) = (action, bits);
        Some(step)
    }

    fn find_steps(&self, pair: Pair, helper_bits: u128) -> Vec<Step<'a>> {
        let choices = &[Binding::Own, Binding::Zero, Binding::Helper][..if helper_bits == 0 { 2 } else { 3 }];
        let depends_on_place = |kind: &ExpressionKind| {
            matches!(kind, ExpressionKind::Read(Place::Pc) | ExpressionKind::Next | ExpressionKind::Counter(_))
        };
        let may_write = |variant: &Variant, spot: &Spot| match *spot {
            Spot::Operand(operand) => {
                variant.file(operand).is_some_and(|file| self.cpu.files[file].number_of(pair.own).is_some())
            }
            _ => *spot == Spot::Register(pair.own),
        };
        let mut steps = Vec::new();
        for &variant in self.variants.iter().filter(|variant| variant.is_straight() && !variant.uses_memory()) {
            let count = variant.register_operands().count();
            if count > 3 || !variant.writes.iter().any(|spot| may_write(variant, spot)) || variant.has(depends_on_place)
            {
                continue;
            }
            let room = |operand| {
                variant.rule.encoding.fields.iter().find(|field| field.operand == operand).map(|field| field.size.width)
            };
            let number = variant.number_operands().max_by_key(|&operand| room(operand));
            let all = (0..count).map(|_| choices.iter().copied()).multi_cartesian_product();
            for bindings in all.filter(|bindings| number.is_none() || !bindings.contains(&Binding::Helper)) {
                let step = Step { variant, bindings, number, action: Action::Shift, bits: helper_bits };
                steps.extend(self.classify(step, pair));
            }
        }
        // Steps that read a flag come last, since what they do changes with it.
        steps.sort_by_key(|step| {
            (
                step.has_helper(),
                step.variant.reads.iter().any(|&spot| matches!(spot, Spot::Register(other) if other != pair.own)),
            )
        });
        let behaviour = |step: &Step| {
            let samples = [(0x35, 0x13), (0x35, -1), (mask(self.cpu.registers[pair.own].width), 1)];
            (step.action, step.bits, samples.map(|(before, number)| self.step_result(step, pair, before, number)))
        };
        steps.into_iter().unique_by(behaviour).collect()
    }

    /// Each step with its number, in the order in which they run.
    fn search<'s>(
        &self,
        steps: &'s [Step<'a>],
        pair: Pair,
        value: u128,
        weight: &impl Fn(u128) -> u32,
        budget: &mut u32,
    ) -> Option<Vec<(&'s Step<'a>, i128)>> {
        *budget = budget.checked_sub(1)?;
        let width = self.cpu.registers[pair.own].width;
        let with_numbers =
            |step: &'s Step<'a>| step.numbers(value, width).into_iter().map(move |number| (step, number));
        let mut loads = steps.iter().filter(|step| step.is_load()).flat_map(with_numbers);
        if let Some(load) = loads.find(|&(step, number)| self.step_result(step, pair, 0, number) == Some(value)) {
            return Some(vec![load]);
        }
        let mut options = Vec::new();
        for (step, number) in steps.iter().filter(|step| !step.is_load()).flat_map(with_numbers) {
            let Some(added) = self.step_result(step, pair, 0, number) else { continue };
            let rest = value.wrapping_sub(added) & mask(width);
            let (offset, shift) =
                if let Action::Insert { offset, shift } = step.action { (offset, shift) } else { (0, number as Width) };
            let kept = if offset > 0 { signed(value, offset) as u128 } else { value ^ added };
            let befores = [rest >> shift, (signed(rest, width) >> shift) as u128, kept].map(|bits| bits & mask(width));
            let works = |&before: &u128| {
                weight(before) < weight(value) && self.step_result(step, pair, before, number) == Some(value)
            };
            options.extend(befores.into_iter().filter(works).map(|before| (before, step, number)));
        }
        options.sort_by_key(|&(before, step, _)| (weight(before), step.has_helper()));
        options.into_iter().unique_by(|option| option.0).find_map(|(before, step, number)| {
            Some([self.search(steps, pair, before, weight, budget)?, vec![(step, number)]].concat())
        })
    }

    fn pair(&self, own: RegisterId, steps: &[Step]) -> Pair {
        let others =
            self.cpu.files.values().filter(|file| file.number_of(own).is_some()).flat_map(|file| &file.members);
        let mut others = others.map(|member| member.register).filter(|&other| other != own && self.is_plain(other));
        let is_needed = steps.iter().any(Step::has_helper);
        let helper = is_needed.then(|| others.find(|&other| !self.is_kept(Location::Register(other)))).flatten();
        Pair { own, helper }
    }

    fn build(&mut self, steps: &[Step<'a>], register: RegisterId, value: u128) -> Option<()> {
        let (pair, width) = (self.pair(register, steps), self.cpu.registers[register].width);
        let plan = |is_signed: bool| {
            let weight = |value: u128| {
                let magnitude = if is_signed && signed(value, width) < 0 { !value & mask(width) } else { value };
                let length = u128::BITS - magnitude.leading_zeros() + 1;
                if value == 0 { 0 } else { 2 * length - value.trailing_zeros() }
            };
            self.search(steps, pair, value, &weight, &mut { BUDGET })
        };
        let loads_negatives =
            steps.iter().any(|step| step.is_load() && self.step_result(step, pair, 0, -1) == Some(mask(width)));
        for (step, number) in plan(loads_negatives).or_else(|| plan(!loads_negatives))? {
            if step.has_helper() {
                self.run_straight(&self.load(steps, pair.helper?, number as u128)?)?;
            }
            self.run_straight(&self.step_instruction(step, pair, number)?)?;
        }
        (self.value(Location::Register(register)) == Some(value)).then_some(())
    }

    fn load(&self, steps: &[Step], register: RegisterId, value: u128) -> Option<Instruction> {
        let (pair, number) = (Pair::alone(register), value as i128);
        let load =
            steps.iter().find(|step| step.is_load() && self.step_result(step, pair, 0, number) == Some(value))?;
        self.step_instruction(load, pair, number)
    }

    /// One instruction that gives a small value to a register which is free.
    pub fn free_load(&self, value: u128) -> Option<Instruction> {
        let register = self
            .temporaries()
            .last()
            .filter(|&last| !self.is_kept(Location::Register(last)))
            .or(self.temporaries().next())?;
        self.load(&self.tools.steps[&register], register, value)
    }

    /// An instruction that takes up a pending prefix, if there is one that would spoil the next constant.
    pub fn prefix_taker(&self) -> Option<Instruction> {
        let register = self.temporaries().next()?;
        let (load, pair) = (self.tools.steps[&register].iter().find(|step| step.is_load())?, Pair::alone(register));
        self.try_step(load, pair, 0, 0).is_none().then(|| self.step_instruction(load, pair, 0))?
    }

    pub fn constant(&mut self, register: RegisterId, value: u128) -> Option<()> {
        let steps = self.tools.steps.get(&register)?.clone();
        self.build(&steps, register, value)
    }

    /// The steps that give a register any value, which are often those of the register before it.
    pub fn constant_steps(&mut self, register: RegisterId) -> Option<Rc<[Step<'a>]>> {
        let width = self.cpu.registers[register].width;
        let samples = [MIXED_BITS, 0x6A09_E667_3BCC_C9A8, !0].map(|sample| sample & mask(width));
        let works = |writer: &mut Self, steps: &[Step<'a>]| {
            let build = |writer: &mut Self, sample| {
                writer.build(steps, register, sample).filter(|()| writer.prefix_taker().is_none())
            };
            samples.iter().all(|&sample| writer.rehearse(|writer| build(writer, sample)).is_some())
        };
        let previous = register.index().checked_sub(1).and_then(|index| self.tools.steps.get(&RegisterId::new(index)));
        if let Some(steps) = previous.cloned().filter(|steps| works(self, steps)) {
            return Some(steps);
        }
        let alone = self.find_steps(Pair::alone(register), 0);
        let loads = alone.iter().filter(|step| step.action == Action::Load { offset: 0 });
        let helper_bits = loads.map(|step| step.bits).max()?;
        if works(self, &alone) {
            return Some(alone.into());
        }
        let helper = [Step { bindings: vec![Binding::Helper], ..alone[0].clone() }];
        let helped = self.find_steps(self.pair(register, &helper), helper_bits);
        works(self, &helped).then(|| helped.into())
    }
}
