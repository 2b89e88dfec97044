//! Small pieces of code that are needed after selection: spills, prologues and far jumps.
//!
//! Each goes through the same builder and selector as a function, so it works on any CPU on
//! which a function does, however many instructions and registers it takes there.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_asm::Name;
use isacc_ir::{Type, analysis};
use isacc_source::{Diagnostic, Span};

use crate::allocate::{Transfer, allocate};
use crate::derive::listing;
use crate::flow::Flow;
use crate::frame_plan::FramePlan;
use crate::graph::{Address, Builder, Integer, Operation};
use crate::machine::{Function, Instruction, Kind, Register, Role, Snippet};
use crate::memo::Memo;
use crate::operator::Operator;
use crate::options::Extents;
use crate::pattern::{Cost, Goal};
use crate::plan::{Planner, Planners, Reaches, Region};
use crate::registers::{Physical, RegisterSet};
use crate::select::{Context, select};
use crate::target::Target;

/// A register of the CPU, or the snippet's first virtual one, which is of either kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Held {
    In(Physical),
    General,
    Float,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    /// A register's contents at this distance from the top of the stack.
    Load(Held, u64),
    Store(Held, u64),
    /// Points a register at this distance from the top of the stack.
    Point(Physical, u64),
    /// Makes the stack this much deeper, or shallower.
    Grow(i64),
    Push(Physical),
    Pop(Physical),
    /// Pushes these registers with one instruction, the last of them first.
    PushAll(Vec<Physical>),
    PopAll(Vec<Physical>),
    Copy {
        to: Physical,
        from: Physical,
    },
    /// Jumps to the address in a register.
    Jump(Physical),
    /// Puts the words of a label's address in registers.
    Address(Name, Vec<Physical>),
}

pub struct Snippets<'a> {
    pub reaches: Reaches<'a>,
    planners: &'a Planners,
    made: Arc<Made>,
}

/// The snippets so far, for one goal and one choice of extents.
#[derive(Default)]
pub struct Made {
    open: Memo<(Task, bool), Result<Arc<Snippet>, Diagnostic>>,
    closed: Memo<(Task, RegisterSet), Option<Arc<Snippet>>>,
}

pub fn cost_of(planner: Planner, instructions: &[Instruction]) -> Cost {
    let cost = |instruction: &Instruction| match instruction.kind {
        Kind::Pattern(id) | Kind::Branch(id) | Kind::Indirect(id, _) | Kind::TailCall(id) => {
            planner.pattern(id).cost(planner.goal())
        }
        Kind::Nothing | Kind::Stop => 0,
        _ => planner.copy_cost(),
    };
    instructions.iter().map(cost).sum()
}

impl<'a> Snippets<'a> {
    pub fn new(
        target: &'a Target,
        planners: &'a Planners,
        goal: Goal,
        extents: Extents,
        made: Arc<Made>,
    ) -> Snippets<'a> {
        Snippets { reaches: Reaches::new(planners.of(target, goal), extents), planners, made }
    }

    pub fn planner(&self) -> Planner<'a> {
        self.reaches.planner
    }

    pub fn target(&self) -> &'a Target {
        self.reaches.planner.target
    }

    /// Code whose temporaries are still virtual. In a dynamic frame, distances are from the frame pointer.
    pub fn open(&self, task: Task, is_dynamic: bool) -> Result<Arc<Snippet>, Diagnostic> {
        self.made.open.get((task.clone(), is_dynamic), || Ok(Arc::new(self.lifted(self.selected(&task, is_dynamic)?))))
    }

    pub fn spill(
        &self,
        Transfer { is_store, is_float, distance }: Transfer,
        is_dynamic: bool,
    ) -> Result<Arc<Snippet>, Diagnostic> {
        let held = if is_float { Held::Float } else { Held::General };
        self.open(if is_store { Task::Store(held, distance) } else { Task::Load(held, distance) }, is_dynamic)
    }

    /// Finished code that changes no register but its own and those that are `free`.
    pub fn closed(&self, task: Task, free: RegisterSet) -> Option<Arc<Snippet>> {
        self.made.closed.get((task.clone(), free), || {
            if let Task::PushAll(members) | Task::PopAll(members) = &task {
                let instructions = vec![self.listed(members, matches!(task, Task::PushAll(_)))?];
                return Some(Arc::new(Snippet {
                    cost: cost_of(self.planner(), &instructions),
                    instructions,
                    classes: Vec::new(),
                }));
            }
            // The shortest code tends to need the fewest registers.
            let shortest = || {
                let extents = self.reaches.extents.clone();
                Snippets::new(self.target(), self.planners, Goal::Size, extents, Arc::default()).allocated(&task, free)
            };
            let may_shorten = matches!(task, Task::Grow(_)) && self.planner().goal() != Goal::Size;
            let function = self.allocated(&task, free).or_else(|| may_shorten.then(shortest)?)?;
            Some(Arc::new(self.lifted(function)))
        })
    }

    fn allocated(&self, task: &Task, free: RegisterSet) -> Option<Function> {
        let mut function = self.selected(task, false).ok()?;
        allocate(self.planner(), &mut function, free, RegisterSet::EMPTY, None).ok().map(|()| function)
    }

    pub fn listed(&self, members: &[Physical], pushes: bool) -> Option<Instruction> {
        let target = self.target();
        let lists = target.lists.as_ref()?;
        let step = listing(&target.cpu, &target.registers, if pushes { &lists.push } else { &lists.pop }, members)?;
        let instruction =
            Instruction::new(Kind::Listed(Box::new(step)), Span::NONE).with(target.registers.stack_set(), Role::Modify);
        Some(instruction.with(members.iter().copied().collect(), if pushes { Role::Use } else { Role::Define }))
    }

    fn lifted(&self, function: Function) -> Snippet {
        let code = function.blocks[Function::ENTRY].instructions.split_last().map_or(&[][..], |(_, code)| code);
        function.snippet(code, Register::new(0), cost_of(self.planner(), code))
    }

    fn selected(&self, task: &Task, is_dynamic: bool) -> Result<Function, Diagnostic> {
        let flow = Flow::new(analysis::Graph::new(1, |_| []));
        let mut builder = Builder::new(&self.reaches, &flow, "", FramePlan { is_dynamic, ..FramePlan::default() });
        build(&mut builder, task);
        let context = Context { clobbers: &|_| None, label: &|_| "".into() };
        let function = select(&self.reaches, &builder.finish()?, &flow, &context)?;
        if function.blocks.len() > 1 || function.makes_calls {
            let name = &self.target().cpu.name;
            let error = Diagnostic::unplaced(format!("`{name}` cannot reach a word on its stack without branching"));
            return Err(error.note(
                "it needs a load and a store of a whole word, and an add with carry if the stack pointer is a pair",
            ));
        }
        Ok(function)
    }
}

fn build(builder: &mut Builder, task: &Task) {
    let target = builder.target;
    match *task {
        Task::Load(held, distance) | Task::Store(held, distance) => {
            builder.graph.is_about_float = held == Held::Float;
            let register = if let Held::In(register) = held { register.into() } else { Register::new(0) };
            let contents = builder.pure(Operation::Register(register), &[]);
            let value = if builder.is_float(contents) {
                Type::Float(target.registers.float_width)
            } else {
                Type::Int(builder.word)
            };
            let address = builder.in_frame(distance, target.layout.size_of(value));
            if matches!(task, Task::Store(..)) {
                return builder.store(&address, &Integer::word(contents, value.width()), builder.word_access());
            }
            let loaded = builder.load_typed(&address, value, builder.word_access());
            builder.append(Operation::Write(register), &loaded.words);
        }
        Task::Point(register, distance) => {
            let address = builder.in_frame(distance, 0);
            let pointer = builder.pointer(&address, target.layout.pointer);
            builder.write(register, pointer.words[0]);
        }
        Task::Grow(distance) => {
            let top = Address::at(Integer { words: builder.stack_pointer(), width: target.layout.pointer });
            builder.set_stack_pointer(&Address {
                offset: if target.abi.stack.grows_up { distance } else { -distance },
                ..top
            });
        }
        Task::Push(from) => {
            let value = builder.register(from);
            builder.append(Operation::Apply(Operator::Push), &[value]);
        }
        Task::Pop(to) => {
            let value = builder.append(Operation::Apply(Operator::Pop), &[]);
            builder.write(to, value);
        }
        Task::PushAll(_) | Task::PopAll(_) => drop(builder.fail("a list of registers needs no selecting")),
        Task::Copy { to, from } => {
            let value = builder.register(from);
            builder.write(to, value);
        }
        Task::Jump(through) => {
            let address = builder.register(through);
            builder.append(Operation::Leave(Vec::new()), &[address]);
        }
        Task::Address(ref name, ref registers) => {
            let address = builder.pointer(
                &Address::label(name.clone(), Region::Code, target.code_alignment),
                target.layout.code_pointer,
            );
            registers.iter().zip(address.words).for_each(|(&register, word)| builder.write(register, word));
        }
    }
}
