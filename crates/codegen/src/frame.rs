//! The frame: its layout, and the code that makes it and takes it down.
//!
//! From the top of the stack toward the caller lie: outgoing arguments, small slots, spills, large
//! slots, saved float registers, saved general registers, unnamed argument registers, a return address if calls push one, and
//! incoming arguments. Places are *distances* from the top, whichever way the stack grows.

use isacc_source::{Diagnostic, Span};
use itertools::Itertools;

use crate::assembly::Assembly;
use crate::machine::{Function, Instruction, Kind, Role};
use crate::operator::Operator;
use crate::registers::{Physical, RegisterSet};
use crate::shrink::Shrunk;
use crate::snippet::{Held, Snippets, Task, cost_of};
use crate::target::Target;

pub struct Frame<'a> {
    pub snippets: &'a Snippets<'a>,
    /// General registers, from the caller's end.
    pub saved: Vec<Physical>,
    /// Float registers, each with its distance.
    pub floats: Vec<(Physical, u64)>,
    /// The register that is pointed at its own saved value, which the return address follows.
    pub chain: Option<Physical>,
    pub size: u64,
    pub unnamed: u64,
    pub is_dynamic: bool,
    /// The registers that this code may use when they hold no argument or result.
    pub spare: RegisterSet,
}

/// The ways to make a frame. All put each register in the same place.
#[derive(Clone, Copy)]
enum Style {
    AtOnce,
    /// The saves first, so that their offsets are small.
    InTwoSteps,
    /// With one instruction that takes a list.
    Listing,
    Pushing,
    /// Pushing, with no instruction for it.
    Stepping,
}

impl Frame<'_> {
    fn target(&self) -> &Target {
        self.snippets.target()
    }

    /// The size of a frame whose slots and spills end at `locals`.
    pub fn size_for(target: &Target, locals: u64, saved: usize, unnamed: u64, makes_calls: bool) -> u64 {
        let (needed, pushed) = (locals + saved as u64 * target.word_size() + unnamed, target.pushed_by_call());
        if needed == 0 && !makes_calls {
            0
        } else {
            (needed + pushed).next_multiple_of(target.stack_alignment()) - pushed
        }
    }

    /// The tasks of a prologue, each with the registers that are saved by then.
    fn tasks(&self, style: Style) -> Vec<(Task, RegisterSet)> {
        let stride = self.target().word_size();
        let top = self.unnamed + self.saved.len() as u64 * stride;
        let first = match style {
            Style::AtOnce => self.size,
            Style::InTwoSteps if self.target().abi.stack.is_always_aligned => {
                top.next_multiple_of(self.target().stack_alignment())
            }
            Style::InTwoSteps => top,
            Style::Listing | Style::Pushing | Style::Stepping => self.unnamed,
        };
        let (mut tasks, mut saved) = (vec![(Task::Grow(first as i64), RegisterSet::EMPTY)], RegisterSet::EMPTY);
        for (index, &register) in self.saved.iter().enumerate() {
            let steps = match style {
                Style::Listing => {
                    Vec::from_iter((index == 0).then(|| Task::PushAll(self.saved.iter().rev().copied().collect())))
                }
                Style::Pushing => vec![Task::Push(register)],
                Style::Stepping => vec![Task::Grow(stride as i64), Task::Store(Held::In(register), 0)],
                _ => vec![Task::Store(Held::In(register), first - self.unnamed - (index as u64 + 1) * stride)],
            };
            tasks.extend(steps.into_iter().map(|task| (task, saved)));
            saved |= register;
        }
        tasks.push((Task::Grow((self.size - first.max(top)) as i64), saved));
        tasks
            .extend(self.floats.iter().map(|&(register, distance)| (Task::Store(Held::In(register), distance), saved)));
        let record =
            self.chain.and_then(|chain| Some((chain, self.saved.iter().position(|&saved| saved == chain)? as u64 + 1)));
        tasks.extend(
            record.map(|(chain, place)| (Task::Point(chain, self.size - self.unnamed - place * stride), saved)),
        );
        if self.is_dynamic {
            let registers = &self.target().registers;
            tasks.extend(
                registers
                    .frame
                    .iter()
                    .zip(&registers.stack)
                    .map(|(&to, &from)| (Task::Copy { to, from }, RegisterSet::EMPTY)),
            );
        }
        tasks.retain(|(task, _)| *task != Task::Grow(0));
        tasks
    }

    /// The cheapest code for the tasks of some style, with `live` left alone.
    fn cheapest(
        &self,
        live: RegisterSet,
        arrange: impl Fn(Vec<(Task, RegisterSet)>) -> Vec<(Task, RegisterSet)>,
    ) -> Option<Vec<Instruction>> {
        let allocatable = self.target().registers.allocatable;
        let code = |style: Style| {
            let snippets = arrange(self.tasks(style))
                .into_iter()
                .map(|(task, saved)| self.snippets.closed(task, ((self.spare | saved) & allocatable) - live));
            Some(
                snippets
                    .collect::<Option<Vec<_>>>()?
                    .iter()
                    .flat_map(|snippet| snippet.instructions.clone())
                    .collect_vec(),
            )
        };
        let styles = [Style::AtOnce, Style::InTwoSteps, Style::Listing, Style::Pushing, Style::Stepping];
        let usable = if self.target().abi.stack.is_always_aligned { 2 } else { styles.len() };
        let styles = styles.into_iter().take(if self.saved.is_empty() { 1 } else { usable });
        styles.filter_map(code).min_by_key(|code| cost_of(self.snippets.planner(), code))
    }

    pub fn prologue(&self, live: RegisterSet) -> Option<Vec<Instruction>> {
        self.cheapest(live, |tasks| tasks)
    }

    /// The prologue undone, in reverse.
    pub fn epilogue(&self, live: RegisterSet) -> Option<Vec<Instruction>> {
        let undo = |(task, saved): (Task, RegisterSet)| match task {
            Task::Grow(distance) => (Task::Grow(-distance), saved),
            Task::Store(Held::In(register), distance) => (Task::Load(Held::In(register), distance), saved | register),
            Task::PushAll(registers) => (Task::PopAll(registers), saved),
            Task::Push(register) => (Task::Pop(register), saved),
            Task::Copy { to, from } => (Task::Copy { to: from, from: to }, saved),
            other => (other, saved),
        };
        self.cheapest(live, |tasks| {
            tasks.into_iter().rev().filter(|(task, _)| !matches!(task, Task::Point(..))).map(undo).collect()
        })
    }

    /// The jump back to the caller.
    fn finish(&self, results: RegisterSet, is_interrupt: bool) -> Option<Vec<Instruction>> {
        let (target, planner) = (self.target(), self.snippets.planner());
        let kind = if is_interrupt {
            Kind::Assembly(Assembly::text(target.cpu.interrupts.as_ref()?.finish.clone()?))
        } else if let Some(link) = target.link().first() {
            return Some(self.snippets.closed(Task::Jump(link), self.spare - results)?.instructions.clone());
        } else {
            Kind::Pattern(planner.patterns(Operator::Return).find(|(_, pattern)| pattern.operands.is_empty())?.0)
        };
        Some(vec![Instruction::new(kind, Span::NONE)])
    }

    /// A pop of the saved registers that gives the return address to the program counter.
    fn returning_pop(&self) -> Option<Instruction> {
        let (target, (&link, others)) = (self.target(), self.saved.split_first()?);
        let counter = target
            .registers
            .counter()
            .filter(|_| target.link().contains(link) && target.lists.as_ref().is_some_and(|lists| lists.returns))?;
        self.snippets.listed(&others.iter().rev().copied().chain([counter]).collect_vec(), false)
    }

    /// Adds the prologue and the epilogues. `None`, with the function unchanged, if they lack a free register.
    pub fn install(&self, function: &mut Function, is_interrupt: bool, shrunk: Option<&Shrunk>) -> Option<()> {
        let mut endings = Vec::new();
        let kept =
            self.saved.iter().copied().collect::<RegisterSet>() | (self.target().registers.visible() - self.spare);
        for (block, end) in function.blocks.iter().filter_map(|(block, data)| Some((block, data.instructions.last()?)))
        {
            let live = end.physical(Role::reads);
            // The registers that go back to the caller count as read, so that restoring them is not dead.
            let leaving = Instruction::new(Kind::Nothing, end.span).with(live | kept, Role::Use);
            let last = match end.kind {
                Kind::Return => self.finish(live, is_interrupt)?,
                Kind::TailCall(id) => vec![Instruction { kind: Kind::Pattern(id), ..end.clone() }],
                _ => continue,
            };
            let mut ending =
                if shrunk.is_some_and(|shrunk| shrunk.early[block]) { Vec::new() } else { self.epilogue(live)? };
            match (
                self.returning_pop().filter(|_| matches!(end.kind, Kind::Return) && !is_interrupt),
                ending.last_mut(),
            ) {
                (Some(pop), Some(last @ Instruction { kind: Kind::Listed(_), .. })) => last.kind = pop.kind,
                _ => ending.extend(last),
            }
            ending.push(Instruction { kind: Kind::Stop, ..leaving });
            endings.push((block, ending));
        }
        let (live, starts) = (function.live_in(), shrunk.map_or(&[Function::ENTRY][..], |shrunk| &shrunk.gates));
        let prologues =
            starts.iter().map(|&start| self.prologue(live[start] & self.spare)).collect::<Option<Vec<_>>>()?;
        for (&start, prologue) in starts.iter().zip(prologues) {
            function.blocks[start].instructions.splice(..0, prologue);
        }
        for (block, ending) in endings {
            let instructions = &mut function.blocks[block].instructions;
            instructions.pop();
            instructions.extend(ending);
        }
        Some(())
    }
}

/// Tries the frame code that ordinary functions need, so that a CPU that cannot have it is told once and early.
pub fn rehearse(snippets: &Snippets) -> Result<(), Diagnostic> {
    let target = snippets.target();
    let registers = &target.registers;
    let placed = |error: Diagnostic| Diagnostic { span: target.abi.span, ..error };
    for task in [
        Task::Load(Held::General, 4 * target.word_size()),
        Task::Store(Held::General, 4 * target.word_size()),
        Task::Grow(target.stack_alignment() as i64),
    ] {
        snippets.open(task, false).map_err(placed)?;
    }
    let saved = target.link().iter().chain((registers.preserved - registers.floats).iter().take(2)).collect_vec();
    let size = Frame::size_for(target, 24 * target.word_size(), saved.len(), 0, true);
    let frame = Frame {
        snippets,
        saved,
        floats: Vec::new(),
        chain: None,
        size,
        unnamed: 0,
        is_dynamic: false,
        spare: registers.allocatable - registers.preserved - target.link(),
    };
    let [arguments, results] = [&registers.arguments, &registers.results].map(|list| list.iter().copied().collect());
    match frame.prologue(arguments).and(frame.epilogue(results)).and(frame.finish(results, false)) {
        Some(_) => Ok(()),
        None => Err(placed(Diagnostic::unplaced("a function has too few free registers to make its frame"))
            .note("the ABI must leave a register or two that are neither `arguments`, `results` nor `preserved`")),
    }
}
