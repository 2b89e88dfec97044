//! Compiles the hottest traces to the host's machine code with Cranelift.
//!
//! All of them form one *region*: a single function, in which a link between traces is a plain jump. It is made from
//! the micro-operations, so it serves any description, and the interpreter can take over at any of them.
//! Compiling costs thousands of times what interpreting does, so a region is made, or made again with more
//! traces, only once the interpreter has spent about as long as that will take.

mod access;
mod arithmetic;
mod emit;
mod frame;
mod region;

use rustc_hash::FxHashSet;

use crate::Counts;
use crate::interpret::{Departure, Reason, interpret};
use crate::memory::Memories;
use crate::micro::{Code, Span};
use crate::slots::Slots;
use region::{Outcome, Region};

/// The instructions that are interpreted in the time that it takes to compile a micro-operation.
const COST: u64 = 4000;
/// What leaving the region and coming back costs, in instructions interpreted.
const TRANSITION: u64 = 20;
/// Any region costs as much as this many micro-operations besides its own.
const OVERHEAD: u64 = 200;
const MOST_MICROS: usize = 40_000;
/// The instructions between two looks at whether compiling pays.
const SLICE: u64 = 1 << 19;

pub struct Native {
    /// [`COST`] unless it was set; `None` if nothing is to be compiled.
    pub cost: Option<u64>,
    region: Option<Region>,
    traces: Vec<Span>,
    /// The accesses that have missed the main bank of memory.
    strays: FxHashSet<u32>,
    /// What was interpreted since the region was made, and at how much the next look is due.
    interpreted: u64,
    due: u64,
}

impl Default for Native {
    fn default() -> Native {
        Native {
            cost: Some(COST),
            region: None,
            traces: Vec::new(),
            strays: FxHashSet::default(),
            interpreted: 0,
            due: 0,
        }
    }
}

impl Native {
    /// For when the micro-operations are gone.
    pub fn forget(&mut self) {
        *self = Native { cost: self.cost, ..Native::default() };
    }

    /// Runs as [`interpret`] does, from the trace of `address`, which begins at `start`.
    pub fn run(
        &mut self,
        code: &mut Code,
        slots: &mut Slots,
        memories: &mut Memories,
        (address, start): (u64, u32),
        budget: Counts,
    ) -> Departure {
        if let Some(cost) = self.cost.filter(|_| self.interpreted >= self.due) {
            self.reconsider(cost, code, slots, memories);
        }
        let (mut resume, mut taken) = (start, Counts::default());
        if let Some(region) = self.region.as_ref().filter(|_| code.heat[start as usize] == Code::NATIVE) {
            let outcome;
            (outcome, taken) = region.run(code, slots, memories, address, budget);
            match outcome {
                Outcome::Arrived(address) => return Departure { address, taken, reason: Reason::Indirect },
                Outcome::Left(edge) => {
                    self.interpreted += TRANSITION;
                    return Departure { address: code.sites[edge].address, taken, reason: Reason::Edge(edge) };
                }
                Outcome::Stopped(micro) => {
                    self.strays.insert(micro);
                    resume = micro;
                }
            }
        } else {
            code.heat[start as usize] += 1;
        }
        let rest = budget.checked_sub(taken).unwrap_or_default();
        let slice = Counts { instructions: rest.instructions.min(SLICE), ..rest };
        let mut departure = interpret(code, slots, memories, resume, slice);
        self.interpreted += departure.taken.instructions + TRANSITION;
        departure.taken += taken;
        departure
    }

    fn reconsider(&mut self, cost: u64, code: &mut Code, slots: &Slots, memories: &mut Memories) {
        // A trace that is entered less often than this would not repay its share, even if the program ran on for long.
        let is_hot = |trace: &&Span| (cost / 16..Code::NATIVE).contains(&code.heat[trace.start as usize]);
        let mut fresh = Vec::from_iter(code.traces.iter().filter(is_hot).copied());
        fresh.sort_by_key(|trace| std::cmp::Reverse(code.heat[trace.start as usize]));
        let mut size = 0;
        let chosen = Vec::from_iter(fresh.iter().chain(&self.traces).copied().take_while(|trace| {
            size += trace.micros().len();
            size <= MOST_MICROS
        }));
        let price = cost.saturating_mul(size.min(MOST_MICROS) as u64 + OVERHEAD);
        if self.interpreted < price || chosen.is_empty() {
            self.due = price.max(self.interpreted + SLICE.min(cost * OVERHEAD));
            return;
        }
        self.traces = chosen;
        self.traces.sort_by_key(|trace| trace.start);
        self.region = Region::compile(code, slots, memories, &self.traces, &self.strays);
        code.traces.iter().for_each(|trace| code.heat[trace.start as usize] = 0);
        if self.region.is_some() {
            self.traces.iter().for_each(|trace| code.heat[trace.start as usize] = Code::NATIVE);
        } else {
            self.cost = None;
        }
        (self.interpreted, self.due) = (0, price.max(1));
    }
}
