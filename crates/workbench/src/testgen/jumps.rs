//! Jumps, and the guards that catch a CPU which goes the wrong way.
//!
//! A guard is a jump toward the report of a failure, or to itself where there is none in reach.

use isacc_cpu::Instruction;
use itertools::Itertools;

use super::aim::Draft;
use super::jumper::{Jumper, directed, is_direct, slots_length};
use super::model::Trial;
use super::values::pick;
use super::writer::Writer;
use crate::facts::Variant;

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
        slots_length(self.cpu, variant, self.jumper.idler.as_ref())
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
            let call = pick(&mut self.random, &calls)?;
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
