//! Register allocation, by rounds of assigning and splitting.
//!
//! The allocator is our own because homebrew CPUs need what general ones leave out: operands
//! limited to any subset of registers, constants that are remade rather than spilled, and spill
//! code that needs registers itself, as it does without base-plus-offset addressing. Here spill
//! code is ordinary code on fresh virtual registers, which the next round allocates.

mod assign;
mod coalesce;
mod liveness;
mod reload;
mod split;

use assign::Assignment;
use isacc_source::{Diagnostic, Span};

pub use liveness::Liveness;
pub use split::{Spills, Transfer};

use crate::flow::Flow;
use crate::machine::{Function, Stage};
use crate::operator::Operator;
use crate::pattern::{Cost, Goal};
use crate::plan::Planner;
use crate::registers::{IN_MEMORY, Physical, RegisterSet};

/// Every round cuts something shorter, so this many mean that something is wrong.
const MOST_ROUNDS: usize = 200;

pub struct Request<'a> {
    available: RegisterSet,
    /// The order in which to try them.
    order: &'a [Physical],
    /// Those that must be saved if they are used.
    costly: RegisterSet,
    counts_size: bool,
    reload_cost: Cost,
}

/// Replaces every virtual register with one of `available`. Without `spills`, nothing may be spilled.
pub fn allocate(
    planner: Planner,
    function: &mut Function,
    available: RegisterSet,
    costly: RegisterSet,
    mut spills: Option<&mut Spills>,
) -> Result<(), Diagnostic> {
    let registers = &planner.target.registers;
    // Argument registers come last, and the first of them very last, so they are free for those who want just them.
    let rank = |register: &Physical| {
        (
            costly.contains(*register),
            registers.arguments.iter().rev().position(|argument| argument == register),
            registers.results.contains(register),
        )
    };
    let mut order: Vec<Physical> = available.iter().collect();
    order.sort_by_key(rank);
    let load = planner.general_patterns(Operator::Load(planner.target.word_cell())).next();
    let reload_cost = load.map_or(planner.copy_cost(), |(_, load)| load.cost(planner.goal()));
    let request = Request { available, order: &order, costly, counts_size: planner.goal() == Goal::Size, reload_cost };
    let flow = Flow::new(function.graph());
    for (block, data) in function.blocks.iter_mut() {
        if !flow.graph.reaches(block) {
            *data = Default::default();
        }
    }
    for round in 0..MOST_ROUNDS {
        let mut liveness = Liveness::new(function, &flow.graph);
        if round == 0 && !function.has_landing {
            coalesce::coalesce(function, &flow.graph.order, &mut liveness);
        }
        let mut assignment = assign::assign(function, &flow.graph.order, &liveness, &request);
        if assignment.failed.is_empty() {
            apply(function, &assignment);
            return Ok(());
        }
        let stuck = assignment.failed[0];
        assignment.failed.retain(|&register| function.virtuals[register].stage != Stage::Pinned);
        match spills.as_deref_mut().filter(|_| !assignment.failed.is_empty()) {
            Some(spills) => split::split(function, &flow, &liveness, &assignment.failed, spills)?,
            None => {
                let user = function
                    .instructions()
                    .find(|instruction| instruction.operands.iter().any(|operand| operand.register == stuck));
                return Err(shortage(planner, user.map_or(Span::NONE, |instruction| instruction.span)));
            }
        }
    }
    Err(shortage(planner, Span::NONE))
}

/// Puts the physical registers in, and drops the copies that they make idle.
fn apply(function: &mut Function, assignment: &Assignment) {
    for block in function.blocks.values_mut() {
        let operands = block.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands);
        for operand in operands.filter(|operand| operand.register.is_virtual()) {
            operand.register = assignment.registers[operand.register].map_or(operand.register, Into::into);
        }
        block.instructions.retain(|instruction| instruction.copied().is_none_or(|(to, from)| to != from));
    }
}

fn shortage(planner: Planner, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this needs more registers at once than `{}` has free", planner.target.cpu.name))
        .note(IN_MEMORY)
}
