//! A back end: what was derived for one CPU, and what has been worked out from that so far.

use std::sync::{Arc, OnceLock};

use isacc_cpu::{Board, Cpu};
use isacc_ir::{Costs, DataLayout, Level};
use isacc_source::{Diagnostic, Diagnostics};

use crate::derive::derive;
use crate::options::Extents;
use crate::pattern::Goal;
use crate::plan::{Planner, Planners};
use crate::registers::Registers;
use crate::snippet::{Made, Snippets};
use crate::target::Target;
use crate::{costs, requirements, saved};

/// The code generator of one CPU. Threads may share it.
pub struct BackEnd {
    pub(crate) target: Target,
    planners: Planners,
    /// For each goal, the snippets that all separate objects share.
    separate: [Arc<Made>; 2],
    costs: [OnceLock<Costs>; 2],
}

fn goal(level: Level) -> Goal {
    if level == Level::Size { Goal::Size } else { Goal::Speed }
}

impl BackEnd {
    /// The errors say what the CPU or its ABI lacks. For a CPU that takes long, there are also bytes for [`BackEnd::restore`].
    pub fn derive(cpu: &Arc<Cpu>) -> Result<(BackEnd, Option<Vec<u8>>), Diagnostics> {
        let (back_end, saved) = BackEnd::attempt(cpu)?;
        let missing = back_end.missing();
        if missing.0.is_empty() { Ok((back_end, saved)) } else { Err(missing) }
    }

    /// The back end that this build derived before from the same description.
    pub fn restore(cpu: &Arc<Cpu>, saved: &[u8]) -> Option<BackEnd> {
        let abi = cpu.abi.clone()?;
        Some(BackEnd::new(Target::new(cpu, Registers::new(cpu, &abi), abi, saved::restore(cpu, saved)?)))
    }

    /// Derives whatever patterns there are, whether or not they are enough for C.
    pub(crate) fn attempt(cpu: &Arc<Cpu>) -> Result<(BackEnd, Option<Vec<u8>>), Diagnostics> {
        let abi = cpu.abi.clone().ok_or_else(|| {
            Diagnostic::error(cpu.span, format!("`{}` has no `abi` block, so nothing can be compiled for it", cpu.name))
        })?;
        let registers = Registers::new(cpu, &abi);
        requirements::check_shape(cpu, &abi, &registers)?;
        let (derived, origins) = derive(cpu, &abi, &registers);
        let saved = origins.and_then(|origins| saved::save(&derived, &origins));
        Ok((BackEnd::new(Target::new(cpu, registers, abi, derived)), saved))
    }

    fn new(target: Target) -> BackEnd {
        BackEnd { target, planners: Planners::default(), separate: Default::default(), costs: Default::default() }
    }

    pub(crate) fn missing(&self) -> Diagnostics {
        requirements::missing(&self.snippets(Level::Speed, Extents::anywhere(&self.target.cpu)))
    }

    pub(crate) fn planner(&self, level: Level) -> Planner<'_> {
        self.planners.of(&self.target, goal(level))
    }

    pub(crate) fn snippets(&self, level: Level, extents: Extents) -> Snippets<'_> {
        let is_shared = extents.are_anywhere(&self.target.cpu);
        let made = if is_shared { self.separate[goal(level) as usize].clone() } else { Arc::default() };
        Snippets::new(&self.target, &self.planners, goal(level), extents, made)
    }

    /// What is amiss with a board, for a program that [`start_up`](crate::start_up) starts.
    pub fn check_board(&self, board: &Board) -> Option<Diagnostic> {
        requirements::room_for_returns(&self.target, board)
    }

    /// What a front end needs to know.
    pub fn layout(&self) -> &DataLayout {
        &self.target.layout
    }

    /// What the optimizer needs to know.
    pub fn costs(&self, level: Level) -> Costs {
        self.costs[goal(level) as usize].get_or_init(|| costs::costs(self.planner(level))).clone()
    }

    /// The macros, each to be defined as 1, that tell the runtime what the CPU can do.
    pub fn abilities(&self) -> Vec<&'static str> {
        costs::abilities(self.planner(Level::Speed))
    }
}
