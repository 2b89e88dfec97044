//! Choosing operands so that an address or a result comes out as wanted.
//!
//! Nothing is solved symbolically. Each number operand and each input is a knob: a trial shows how
//! far a small turn moves the result, the knob is turned by the rest of the way, and a last trial
//! says whether that was right. Addresses are nearly always sums, for which this works.

use cranelift_entity::EntityRef;
use isacc_bits::{Width, mask, signed, wrap};
use isacc_cpu::{Instruction, OperandId, OperandKind};
use itertools::Itertools;

use super::model::{Cells, Location, Trial, Values};
use super::values::takes;
use super::writer::Writer;

/// Instructions in a row, and the values to set before them.
#[derive(Clone)]
pub struct Draft {
    pub instructions: Vec<Instruction>,
    pub inputs: Values,
    /// A test keeps its random numbers where it can. Code that only sets or checks spares its inputs instead.
    pub spares_inputs: bool,
}

impl Draft {
    pub fn of(instruction: Instruction) -> Draft {
        Draft { instructions: vec![instruction], inputs: Vec::new(), spares_inputs: true }
    }
}

#[derive(Clone, Copy)]
enum Knob {
    Number(usize, OperandId),
    Input(usize),
}

/// A number that a trial shows, and what it should be.
pub struct Goal<'a> {
    pub probe: &'a dyn Fn(&Trial) -> Option<u128>,
    pub width: Width,
    pub wanted: u128,
}

impl Writer<'_> {
    pub fn try_draft(&self, draft: &Draft) -> Trial {
        self.trial(&draft.instructions, &draft.inputs)
    }

    /// How far a draft is from a goal.
    fn miss(&self, draft: &Draft, goal: &Goal) -> Option<i128> {
        Some(signed(goal.wanted.wrapping_sub((goal.probe)(&self.try_draft(draft))?) & mask(goal.width), goal.width))
    }

    fn turned(&self, draft: &Draft, knob: Knob, amount: i128) -> Option<Draft> {
        let mut draft = draft.clone();
        match knob {
            Knob::Input(index) => {
                let (location, value) = &mut draft.inputs[index];
                *value = wrap((*value as i128).wrapping_add(amount), location.width(self.cpu));
            }
            Knob::Number(index, operand) => {
                let before = draft.instructions[..index].iter().map(|earlier| self.cpu.length(&earlier.rule));
                let pc = self.here() + before.sum::<u64>();
                let Instruction { rule, arguments } = &mut draft.instructions[index];
                let value = arguments[operand.index()].wrapping_add(amount);
                let readings = [value, wrap(value, self.cpu.word) as i128, wrap(value, 64) as i128];
                arguments[operand.index()] =
                    readings.into_iter().find(|&one| takes(self.cpu, rule, operand, one, pc))?;
            }
        }
        Some(draft)
    }

    /// A turn of a knob that moves the result, and how far it does.
    fn response(&self, draft: &Draft, knob: Knob, goal: &Goal, miss: i128) -> Option<(i128, i128)> {
        let value = match knob {
            Knob::Input(index) => draft.inputs[index].1 as i128,
            Knob::Number(index, operand) => draft.instructions[index].arguments[operand.index()],
        };
        [1, 2, 4, 8, 16].into_iter().find_map(|bit| {
            // Flipping a bit cannot overflow the knob.
            let turn = if value & bit == 0 { bit } else { -bit };
            let moved = miss.wrapping_sub(self.miss(&self.turned(draft, knob, turn)?, goal)?);
            Some((turn, signed(wrap(moved, goal.width), goal.width))).filter(|response| response.1 != 0)
        })
    }

    pub fn aim(&self, draft: &mut Draft, goal: &Goal) -> Option<()> {
        let mut miss = self.miss(draft, goal)?;
        if miss == 0 {
            return Some(());
        }
        let numbers = draft.instructions.iter().enumerate().flat_map(|(index, instruction)| {
            let operands = instruction.rule.operands.iter();
            let numbers = operands.filter(|(_, operand)| !matches!(operand.kind, OperandKind::Register(_)));
            numbers.map(move |(operand, _)| Knob::Number(index, operand))
        });
        let mut knobs = numbers.chain((0..draft.inputs.len()).rev().map(Knob::Input)).collect_vec();
        if !draft.spares_inputs {
            knobs.reverse();
        }
        let responses = knobs.into_iter().filter_map(|knob| Some((knob, self.response(draft, knob, goal, miss)?)));
        let mut responses = responses.collect_vec();
        let turn = |draft: &Draft, &(knob, (turn, moved)): &(Knob, (i128, i128)), miss: i128| {
            let draft = self.turned(draft, knob, miss.checked_div_euclid(moved)?.wrapping_mul(turn))?;
            Some((self.miss(&draft, goal)?, draft))
        };
        if let Some((_, hit)) = responses.iter().filter_map(|one| turn(draft, one, miss)).find(|tried| tried.0 == 0) {
            *draft = hit;
            return Some(());
        }
        // An address in two registers needs the coarse knob and then the fine one, which may carry.
        responses.sort_by_key(|(_, (_, moved))| std::cmp::Reverse(moved.unsigned_abs()));
        let mut nearer = draft.clone();
        for response in responses.iter().cycle().take(3 * responses.len()) {
            (miss, nearer) = turn(&nearer, response, miss).unwrap_or((miss, nearer));
            if miss == 0 {
                *draft = nearer;
                return Some(());
            }
        }
        None
    }

    /// Makes the access with this index start at an address.
    pub fn aim_access(&self, draft: &mut Draft, index: usize, Cells { memory, address, .. }: Cells) -> Option<()> {
        let probe = |trial: &Trial| Some(trial.accesses.get(index)?.cells.address.into());
        self.aim(draft, &Goal { probe: &probe, width: self.cpu.memories[memory].address, wanted: address.into() })
    }

    pub fn aim_jump(&self, draft: &mut Draft, address: u64) -> Option<()> {
        let probe = |trial: &Trial| trial.outcome.jump.map(u128::from);
        self.aim(draft, &Goal { probe: &probe, width: self.cpu.code_memory().address, wanted: address.into() })
    }

    /// Makes inputs of the locations that a draft reads, for which `choose` gives a value.
    pub fn add_inputs(&mut self, draft: &mut Draft, mut choose: impl FnMut(&mut Self, Location) -> Option<u128>) {
        for (location, _) in self.try_draft(draft).inputs {
            if !draft.inputs.iter().any(|input| input.0.overlaps(location)) {
                draft.inputs.extend(choose(self, location).map(|value| (location, value)));
            }
        }
    }
}
