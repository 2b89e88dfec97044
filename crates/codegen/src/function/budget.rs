//! Which registers one function may use, and which of them it must give back.

use isacc_source::Diagnostic;
use itertools::Itertools;

use super::Shared;
use crate::frame_plan::FramePlan;
use crate::machine::{Function, Kind};
use crate::operator::Operator;
use crate::registers::{Physical, RegisterSet};
use crate::subject::Subject;

/// An address of two words, and two more to make it with.
const MOST_SCRATCH: usize = 4;

pub struct Budget {
    /// For far jumps.
    pub scratch: Vec<Physical>,
    /// Those and the frame pointer, which allocation does not hand out.
    pub set_aside: RegisterSet,
    pub available: RegisterSet,
    /// Those that must be saved if they are changed.
    pub kept: RegisterSet,
}

pub fn too_long(subject: Subject) -> Diagnostic {
    subject.error("is too long for the CPU's jumps, and no register is free for a longer one")
}

impl Shared<'_> {
    pub(super) fn budget(&self, subject: Subject, function: &Function, plan: FramePlan) -> Result<Budget, Diagnostic> {
        let (target, attributes) = (self.target(), &subject.function.attributes);
        let scratch = self.scratch(plan).ok_or_else(|| too_long(subject))?;
        let set_aside: RegisterSet =
            scratch.iter().chain(target.registers.frame.iter().filter(|_| plan.is_dynamic)).copied().collect();
        let kept = if must_save(function) && !attributes.naked {
            target.kept_by(attributes) - self.reserved
        } else if !attributes.naked && subject.name() != "__start" {
            // A backtrace needs the return address, above all that of a failed assertion.
            target.link() - self.reserved
        } else {
            RegisterSet::EMPTY
        };
        let usable = target.registers.usable() - self.reserved - set_aside - RegisterSet::from_iter(self.chain);
        let is_start_up = subject.symbol().section.as_ref().is_some_and(|name| name.starts_with(".init"));
        let available = if attributes.naked && !is_start_up { usable - target.kept_by(attributes) } else { usable };
        Ok(Budget { scratch, set_aside, available, kept })
    }

    /// Registers for far jumps: first any that the jump insists on, and then none that carry arguments or results.
    fn scratch(&self, plan: FramePlan) -> Option<Vec<Physical>> {
        let (registers, count) = (&self.target().registers, plan.scratch);
        let busy = registers
            .arguments
            .iter()
            .chain(&registers.results)
            .chain(registers.frame.iter().filter(|_| plan.is_dynamic));
        let result_address = self.target().abi.result_address.and_then(|id| registers.number(id));
        let idle = registers.allocatable - self.reserved - busy.copied().chain(result_address).collect::<RegisterSet>();
        let ranked = idle.iter().sorted_by_key(|&register| {
            (registers.preserved.contains(register), self.target().link().contains(register))
        });
        let planner = self.snippets.planner();
        let jump = planner.indirect(Operator::Jump).map(|id| planner.pattern(id));
        let words = jump
            .into_iter()
            .flat_map(|jump| jump.target_operands().into_iter().map(|word| jump.operands[usize::from(word)].allowed));
        let insisted = words.filter_map(|allowed| allowed.iter().exactly_one().ok());
        Some(insisted.chain(ranked).unique().take(count).collect_vec())
            .filter(|chosen| chosen.len() == count && count <= MOST_SCRATCH)
    }
}

/// A function that never comes back has no one to keep registers for. Assembly may come back unseen.
fn must_save(function: &Function) -> bool {
    function
        .instructions()
        .any(|instruction| matches!(instruction.kind, Kind::Return | Kind::TailCall(_) | Kind::Assembly(_)))
}
