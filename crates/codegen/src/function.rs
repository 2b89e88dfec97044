//! The pipeline for one function: lower, select, allocate, make the frame, emit.

use isacc_cpu::{ExpressionKind, Place};
use isacc_ir::{Operation, analysis};
use isacc_source::Diagnostic;
use itertools::Itertools;

use crate::allocate::{Spills, allocate};
use crate::emit::{Emitted, Facts, Failure, emit};
use crate::frame::{Frame, FramePlan, FrameUse};
use crate::graph::{Flow, Graph};
use crate::lower::{Subject, lower};
use crate::machine::{Function, Kind, Role};
use crate::pattern::Goal;
use crate::registers::{Physical, RegisterSet};
use crate::select::{Context, select};
use crate::shrink::{self, Shrunk};
use crate::snippet::Snippets;
use crate::target::Target;

/// Each attempt learns something about the frame, so few are ever needed.
const MOST_ATTEMPTS: usize = 16;

/// What all the functions of a module share.
pub struct Shared<'a> {
    pub snippets: &'a Snippets<'a>,
    pub facts: Facts,
    /// Registers that the program names as global variables.
    pub reserved: RegisterSet,
    /// The register through which frames are chained, if they are.
    pub chain: Option<Physical>,
}

/// A function after lowering, which is as far as one can go before knowing about its callees.
pub struct Lowered {
    pub graph: Graph,
    flow: Flow,
    plan: FramePlan,
}

pub struct Compiled {
    pub emitted: Emitted,
    /// The registers that a call to it may change.
    pub clobbers: RegisterSet,
}

enum Outcome {
    Done(Compiled),
    Again(FramePlan),
}

impl Shared<'_> {
    fn target(&self) -> &Target {
        self.snippets.reaches.planner.target
    }

    pub fn lower(&self, subject: Subject) -> Result<Lowered, Diagnostic> {
        let (target, function) = (self.target(), subject.function);
        let flow = Flow::new(analysis::Graph::of(function));
        let mut plan = FramePlan::default();
        for instruction in flow
            .graph
            .order
            .iter()
            .flat_map(|&block| &function.blocks[block].instructions)
            .map(|&value| &function.values[value])
        {
            match &instruction.operation {
                Operation::Call(call) => {
                    plan.outgoing = plan.outgoing.max(target.convention(&call.signature).stack_size)
                }
                Operation::Allocate(_) if target.registers.frame.len() < target.registers.stack.len() => {
                    return Err(Diagnostic::error(
                        instruction.span,
                        "stack space of variable size needs a frame pointer, so the ABI must have `preserved` registers",
                    ));
                }
                Operation::Allocate(_) | Operation::SetStackPointer => plan.is_dynamic |= !function.attributes.naked,
                _ => {}
            }
        }
        plan.outgoing = plan.outgoing.next_multiple_of(if plan.is_dynamic { target.stack_alignment() } else { 1 });
        self.lower_for(subject, flow, plan)
    }

    /// Helpers may turn out to need room for their arguments, and large slots must clear the small ones.
    fn lower_for(&self, subject: Subject, flow: Flow, mut plan: FramePlan) -> Result<Lowered, Diagnostic> {
        let alignment = self.target().stack_alignment();
        loop {
            let graph = lower(self.snippets.reaches, subject, &flow, plan)?;
            if graph.frame.outgoing > plan.outgoing {
                plan.outgoing = graph.frame.outgoing.next_multiple_of(if plan.is_dynamic { alignment } else { 1 });
            } else if graph.frame.large_size > 0 && graph.frame.small_end > plan.large_start {
                plan.large_start = graph.frame.small_end.next_multiple_of(alignment);
            } else {
                return Ok(Lowered { graph, flow, plan });
            }
        }
    }

    pub fn compile(
        &self,
        subject: Subject,
        mut lowered: Lowered,
        clobbers: &dyn Fn(&str) -> Option<RegisterSet>,
    ) -> Result<Compiled, Diagnostic> {
        let span = subject.module.symbols[subject.id].span;
        let placed = |error: Diagnostic| {
            if error.span == isacc_source::Span::NONE { Diagnostic { span, ..error } } else { error }
        };
        for _ in 0..MOST_ATTEMPTS {
            match self.attempt(subject, &lowered, clobbers).map_err(placed)? {
                Outcome::Done(mut compiled) => {
                    compiled.emitted.code.extend(lowered.graph.variables);
                    return Ok(compiled);
                }
                Outcome::Again(plan) => lowered = self.lower_for(subject, lowered.flow, plan)?,
            }
        }
        Err(Diagnostic::error(span, format!("no frame could be settled on for `{}`", subject.name())))
    }

    /// Registers for far jumps: never ones that carry arguments or results.
    fn scratch(&self, count: usize, plan: FramePlan) -> Option<Vec<Physical>> {
        let registers = &self.target().registers;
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
        Some(ranked.take(count).collect_vec()).filter(|chosen| chosen.len() == count && count <= 4)
    }

    fn attempt(
        &self,
        subject: Subject,
        lowered: &Lowered,
        clobbers: &dyn Fn(&str) -> Option<RegisterSet>,
    ) -> Result<Outcome, Diagnostic> {
        let (target, reaches, plan) = (self.target(), self.snippets.reaches, lowered.plan);
        let (attributes, used) = (&subject.function.attributes, lowered.graph.frame);
        let failure =
            |message: &str| Diagnostic::error(isacc_source::Span::NONE, format!("`{}` {message}", subject.name()));
        let scratch = self
            .scratch(plan.scratch, plan)
            .ok_or_else(|| failure("is too long for the CPU's jumps, and no register is free for a longer one"))?;
        let set_aside: RegisterSet =
            scratch.iter().chain(target.registers.frame.iter().filter(|_| plan.is_dynamic)).copied().collect();
        let mut function = select(
            reaches,
            &lowered.graph,
            &lowered.flow,
            &Context { clobbers, label: &|number| subject.label("return", number) },
        )?;

        let kept = if must_save(&function) && !attributes.naked {
            target.kept_by(attributes) - self.reserved
        } else if !attributes.naked && subject.name() != "__start" {
            // A backtrace needs the return address, above all that of a failed assertion.
            target.link() - self.reserved
        } else {
            RegisterSet::EMPTY
        };
        let mut spills = Spills {
            snippets: self.snippets,
            is_dynamic: plan.is_dynamic,
            end: used.small_end.next_multiple_of(target.word_alignment()),
        };
        let available = target.registers.usable() - self.reserved - set_aside - RegisterSet::from_iter(self.chain);
        let is_start_up =
            subject.module.symbols[subject.id].section.as_ref().is_some_and(|name| name.starts_with(".init"));
        let available =
            if attributes.naked && !is_start_up { available - target.kept_by(attributes) } else { available };
        let may_shrink =
            reaches.planner.goal() == Goal::Speed && set_aside.is_empty() && !attributes.naked && !attributes.interrupt;
        let shrunk = (may_shrink && !plan.forbids_shrinking)
            .then(|| shrink::prepare(&mut function, target.registers.stack_set(), kept))
            .flatten();
        let lent: RegisterSet = scratch.iter().copied().filter(|_| plan.lends_scratch).collect();
        clobber_between_blocks(&mut function, lent);
        match allocate(reaches.planner, &mut function, available | lent, kept, Some(&mut spills)) {
            Err(_) if shrunk.is_some() => return Ok(Outcome::Again(FramePlan { forbids_shrinking: true, ..plan })),
            Err(_) if !scratch.is_empty() && !plan.lends_scratch => {
                return Ok(Outcome::Again(FramePlan { lends_scratch: true, ..plan }));
            }
            allocated => allocated?,
        }
        if !lent.is_empty()
            && function.live_in().iter().any(|(block, live)| block != Function::ENTRY && live.meets(lent))
        {
            return Err(failure("is too long for the CPU's jumps, and no register is free for a longer one"));
        }
        if used.large_size > 0 && spills.end > plan.large_start {
            return Ok(Outcome::Again(FramePlan {
                large_start: spills.end.next_multiple_of(target.stack_alignment()),
                ..plan
            }));
        }

        let locals = if used.large_size > 0 { plan.large_start + used.large_size } else { spills.end }
            .next_multiple_of(target.word_alignment());
        let saved = if attributes.naked {
            finish_naked(&mut function, locals).ok_or_else(|| failure("is naked, but needs a frame"))?
        } else {
            let changed = (written(&function) | set_aside) & kept;
            match self.make_frame(subject, &mut function, lowered, locals, changed, shrunk)? {
                Ok(saved) => saved,
                Err(plan) => return Ok(Outcome::Again(plan)),
            }
        };
        let clobbers = ((written(&function) | set_aside) & target.registers.usable()) - saved;
        match emit(self.snippets, &self.facts, subject, function, available, &scratch, plan.lends_scratch) {
            Ok(emitted) => Ok(Outcome::Done(Compiled { emitted, clobbers })),
            Err(Failure::Scratch) => Ok(Outcome::Again(FramePlan { scratch: plan.scratch + 1, ..plan })),
            Err(Failure::Error(error)) => Err(error),
        }
    }

    /// Installs the frame and gives the registers that it saves, or else a better plan.
    fn make_frame(
        &self,
        subject: Subject,
        function: &mut Function,
        lowered: &Lowered,
        locals: u64,
        mut saved: RegisterSet,
        shrunk: Option<Shrunk>,
    ) -> Result<Result<RegisterSet, FramePlan>, Diagnostic> {
        let (target, attributes, plan) = (self.target(), &subject.function.attributes, lowered.plan);
        let FrameUse { unnamed, reads_arguments, .. } = lowered.graph.frame;
        let error = |message: String| Diagnostic::error(isacc_source::Span::NONE, message);
        if attributes.interrupt {
            check_handler(target).map_err(error)?;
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
                return Err(error(format!(
                    "the frame of `{}` takes {needed} units, more than the whole memory",
                    subject.name()
                )));
            }
            if reads_arguments && needed > plan.size {
                return Ok(Err(FramePlan { size: needed, ..plan }));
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
                return Ok(Ok(saved));
            }
            if function.instructions().any(|instruction| matches!(instruction.kind, Kind::TailCall(_))) {
                return Ok(Err(FramePlan { forbids_tail_calls: true, ..plan }));
            }
            saved |= ((usable - spare) - saved)
                .first()
                .ok_or_else(|| error(format!("`{}` has too few free registers to make its frame", subject.name())))?;
        }
    }
}

/// Keeps the registers that a far jump may change from holding anything at the end of a block.
fn clobber_between_blocks(function: &mut Function, scratch: RegisterSet) {
    let ends = function.blocks.values_mut().filter_map(|block| block.instructions.last_mut());
    for end in
        ends.filter(|end| !scratch.is_empty() && matches!(end.kind, Kind::Jump | Kind::Branch(_) | Kind::Indirect(..)))
    {
        end.clobbers |= scratch;
        end.operands
            .iter_mut()
            .filter(|operand| operand.role == Role::Use)
            .for_each(|operand| operand.role = Role::Late);
    }
}

fn written(function: &Function) -> RegisterSet {
    function.instructions().fold(RegisterSet::EMPTY, |all, instruction| all | instruction.written())
}

/// A function that never comes back has no one to keep registers for. Assembly may come back unseen.
fn must_save(function: &Function) -> bool {
    function
        .instructions()
        .any(|instruction| matches!(instruction.kind, Kind::Return | Kind::TailCall(_) | Kind::Assembly(_)))
}

fn finish_naked(function: &mut Function, locals: u64) -> Option<RegisterSet> {
    for block in function.blocks.values_mut() {
        let Some(last) = block.instructions.last_mut() else { continue };
        match last.kind {
            Kind::Return => last.kind = Kind::Stop,
            Kind::TailCall(id) => {
                last.kind = Kind::Pattern(id);
                block.instructions.push(crate::machine::Instruction::new(Kind::Stop, isacc_source::Span::NONE));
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
