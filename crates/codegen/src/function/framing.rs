//! Chooses what a function's frame holds, once registers are allocated.

use isacc_cpu::{ExpressionKind, Place};
use isacc_source::{Diagnostic, Span};
use itertools::Itertools;

use super::{Lowered, Setback, Shared};
use crate::frame::Frame;
use crate::frame_plan::{FramePlan, FrameUse};
use crate::machine::{Function, Instruction, Kind};
use crate::registers::RegisterSet;
use crate::shrink::Shrunk;
use crate::subject::Subject;
use crate::target::Target;

impl Shared<'_> {
    /// Installs the frame, and gives the registers that it saves.
    pub(super) fn make_frame(
        &self,
        subject: Subject,
        function: &mut Function,
        lowered: &Lowered,
        locals: u64,
        mut saved: RegisterSet,
        shrunk: Option<Shrunk>,
    ) -> Result<RegisterSet, Setback> {
        let (target, attributes, plan) = (self.target(), &subject.function.attributes, lowered.plan);
        let FrameUse { unnamed, reads_arguments, .. } = lowered.graph.frame;

        if attributes.interrupt {
            check_handler(target).map_err(|message| Diagnostic::error(subject.symbol().span, message))?;
        }
        let usable = target.registers.allocatable - self.reserved;
        let chain = self.chain.filter(|_| function.makes_calls && !plan.is_dynamic);
        saved |= chain.map_or(RegisterSet::EMPTY, |chain| target.link() | chain);
        let (floats, size) = (saved & target.registers.floats, target.float_size());
        let floats = floats
            .iter()
            .zip(0..)
            .map(|(register, index)| (register, locals.next_multiple_of(size) + index * size))
            .collect_vec();
        let locals = floats.last().map_or(locals, |last| (last.1 + size).next_multiple_of(target.word_alignment()));
        loop {
            let general = saved - target.registers.floats;
            let needed = Frame::size_for(target, locals, general.len(), unnamed, function.makes_calls);
            if u128::from(needed) > target.cpu.data_memory().size {
                let message =
                    format!("the frame of `{}` takes {needed} units, more than the whole memory", subject.name());
                return Err(Diagnostic::error(subject.symbol().span, message).into());
            }
            if reads_arguments && needed > plan.size {
                return Err(Setback::Retry(FramePlan { size: needed, ..plan }));
            }
            // The link register goes first, since it then serves as a temporary.
            let order = general
                .iter()
                .sorted_by_key(|&register| {
                    let number = if target.lists.is_some() { !register.0 } else { register.0 };
                    (!target.link().contains(register), Some(register) != chain, number)
                })
                .collect();
            let (size, spare) = (if reads_arguments { plan.size } else { needed }, usable - target.kept_by(attributes));
            let frame = Frame {
                snippets: self.snippets,
                saved: order,
                floats: floats.clone(),
                chain,
                size,
                unnamed,
                is_dynamic: plan.is_dynamic,
                spare,
            };
            let shrunk = shrunk.as_ref().filter(|shrunk| shrunk.holds(function, target.registers.stack_set(), saved));
            if shrunk
                .into_iter()
                .map(Some)
                .chain([None])
                .any(|shrunk| frame.install(function, attributes.interrupt, shrunk).is_some())
            {
                return Ok(saved);
            }
            if function.instructions().any(|instruction| matches!(instruction.kind, Kind::TailCall(_))) {
                return Err(Setback::Retry(FramePlan { forbids_tail_calls: true, ..plan }));
            }
            saved |= ((usable - spare) - saved)
                .first()
                .ok_or_else(|| subject.error("has too few free registers to make its frame"))?;
        }
    }
}

pub fn finish_naked(function: &mut Function, locals: u64) -> Option<RegisterSet> {
    for block in function.blocks.values_mut() {
        let Some(last) = block.instructions.last_mut() else { continue };
        match last.kind {
            Kind::Return => last.kind = Kind::Stop,
            Kind::TailCall(id) => {
                last.kind = Kind::Pattern(id);
                block.instructions.push(Instruction::new(Kind::Stop, Span::NONE));
            }
            _ => {}
        }
    }
    (locals == 0).then_some(RegisterSet::EMPTY)
}

/// A handler saves registers, but flags and accumulators only the hardware can.
fn check_handler(target: &Target) -> Result<(), String> {
    let (cpu, registers) = (&target.cpu, &target.registers);
    let interrupts = cpu.interrupts.as_ref().filter(|interrupts| interrupts.finish.is_some());
    let interrupts = interrupts.ok_or_else(|| {
        format!("an interrupt handler needs an `interrupts` block with a `return` in the description of `{}`", cpu.name)
    })?;
    let used =
        target.patterns.values().fold(RegisterSet::EMPTY, |all, pattern| all | pattern.carriers) - registers.unreliable;
    let is_saved = |register| {
        interrupts.entry.any(&mut |part| part.kind == ExpressionKind::Read(Place::Register(registers.id(register))))
    };
    match used.iter().find(|&register| !is_saved(register)) {
        Some(lost) => Err(format!(
            "this handler may change `{}`, which taking an interrupt does not save; write its entry in assembly",
            target.name_of(lost)
        )),
        None => Ok(()),
    }
}
