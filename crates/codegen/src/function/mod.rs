//! The pipeline for one function: lower, select, allocate, make the frame, emit.

mod budget;
mod framing;

use budget::{Budget, too_long};
use framing::finish_naked;
use isacc_ir::{Attributes, Operation, analysis};
use isacc_source::{Diagnostic, Span};

use crate::allocate::{Spills, allocate};
use crate::emit::{Emitted, Facts, Failure, emit};
use crate::flow::Flow;
use crate::frame_plan::FramePlan;
use crate::graph::Graph;
use crate::lower::lower;
use crate::machine::{Function, Kind, Role};
use crate::pattern::Goal;
use crate::registers::{Physical, RegisterSet};
use crate::select::{Context, select};
use crate::shrink::{self, Shrunk};
use crate::snippet::Snippets;
use crate::subject::Subject;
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

/// Why an attempt gave no code.
enum Setback {
    Retry(FramePlan),
    Error(Diagnostic),
}

impl From<Diagnostic> for Setback {
    fn from(error: Diagnostic) -> Setback {
        Setback::Error(error)
    }
}

impl Shared<'_> {
    fn target(&self) -> &Target {
        self.snippets.target()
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
            let graph = lower(&self.snippets.reaches, subject, &flow, plan)?;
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
        let span = subject.symbol().span;
        for _ in 0..MOST_ATTEMPTS {
            match self.attempt(subject, &lowered, clobbers) {
                Ok(mut compiled) => {
                    compiled.emitted.code.extend(lowered.graph.variables);
                    return Ok(compiled);
                }
                Err(Setback::Retry(plan)) => lowered = self.lower_for(subject, lowered.flow, plan)?,
                Err(Setback::Error(error)) if error.span == Span::NONE => return Err(Diagnostic { span, ..error }),
                Err(Setback::Error(error)) => return Err(error),
            }
        }
        Err(Diagnostic::error(span, format!("no frame could be settled on for `{}`", subject.name())))
    }

    fn attempt(
        &self,
        subject: Subject,
        lowered: &Lowered,
        clobbers: &dyn Fn(&str) -> Option<RegisterSet>,
    ) -> Result<Compiled, Setback> {
        let (target, plan) = (self.target(), lowered.plan);
        let context = Context { clobbers, label: &|number| subject.label("return", number) };
        let mut function = select(&self.snippets.reaches, &lowered.graph, &lowered.flow, &context)?;
        let budget = self.budget(subject, &function, plan)?;
        let (locals, shrunk) = self.allocate(subject, &mut function, lowered, &budget)?;
        let saved = if subject.function.attributes.naked {
            finish_naked(&mut function, locals).ok_or_else(|| subject.error("is naked, but needs a frame"))?
        } else {
            let changed = (written(&function) | budget.set_aside) & budget.kept;
            self.make_frame(subject, &mut function, lowered, locals, changed, shrunk)?
        };
        let clobbers = ((written(&function) | budget.set_aside) & target.registers.usable()) - saved;
        match emit(self.snippets, &self.facts, subject, function, budget.available, &budget.scratch, plan.lends_scratch)
        {
            Ok(emitted) => Ok(Compiled { emitted, clobbers }),
            Err(Failure::Scratch) => Err(Setback::Retry(FramePlan { scratch: plan.scratch + 1, ..plan })),
            Err(Failure::Error(error)) => Err(error.into()),
        }
    }

    /// Gives the distance at which slots and spills end, and the blocks that may come before the prologue.
    fn allocate(
        &self,
        subject: Subject,
        function: &mut Function,
        lowered: &Lowered,
        budget: &Budget,
    ) -> Result<(u64, Option<Shrunk>), Setback> {
        let (target, planner, plan, used) = (self.target(), self.snippets.planner(), lowered.plan, lowered.graph.frame);
        let Attributes { naked, interrupt, .. } = subject.function.attributes;
        let may_shrink = planner.goal() == Goal::Speed && budget.set_aside.is_empty() && !naked && !interrupt;
        let shrunk = (may_shrink && !plan.forbids_shrinking)
            .then(|| shrink::prepare(function, target.registers.stack_set(), budget.kept))
            .flatten();
        let lent: RegisterSet = budget.scratch.iter().copied().filter(|_| plan.lends_scratch).collect();
        clobber_between_blocks(function, lent);
        let code = |transfer| self.snippets.spill(transfer, plan.is_dynamic);
        let mut spills = Spills { target, code: &code, end: used.small_end.next_multiple_of(target.word_alignment()) };
        allocate(planner, function, budget.available | lent, budget.kept, Some(&mut spills)).map_err(|error| {
            if shrunk.is_some() {
                Setback::Retry(FramePlan { forbids_shrinking: true, ..plan })
            } else if !budget.scratch.is_empty() && !plan.lends_scratch {
                Setback::Retry(FramePlan { lends_scratch: true, ..plan })
            } else {
                error.into()
            }
        })?;
        if !lent.is_empty()
            && function.live_in().iter().any(|(block, live)| block != Function::ENTRY && live.meets(lent))
        {
            return Err(too_long(subject).into());
        }
        if used.large_size > 0 && spills.end > plan.large_start {
            let large_start = spills.end.next_multiple_of(target.stack_alignment());
            return Err(Setback::Retry(FramePlan { large_start, ..plan }));
        }
        let end = if used.large_size > 0 { plan.large_start + used.large_size } else { spills.end };
        Ok((end.next_multiple_of(target.word_alignment()), shrunk))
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
