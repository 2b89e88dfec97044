//! Turns code that runs often into micro-operations.
//!
//! `lower` makes a trace, `flags` prunes it, `select` and `place` make micro-operations of it.

mod flags;
mod graph;
mod lower;
mod place;
mod select;
mod trace;

pub use lower::StackGuard;

use isacc_cpu::{Cpu, Expression};
use rustc_hash::FxHashMap;

use crate::Counts;
use crate::micro::{Code, Span};
use crate::slots::Slots;
use flags::Flags;
use lower::{Context, Fetch, lower};
use trace::{FlagSet, Trace};

/// The most groups in a trace, and in a look past one of its exits.
const TRACE_LENGTH: usize = 48;
const LOOK_AHEAD: usize = 10;

/// Translation starts afresh beyond this many micro-operations, or addresses visited.
const MOST_MICROS: usize = 1 << 22;
const MOST_VISITED: usize = 1 << 22;

#[derive(Clone, Copy)]
enum Heat {
    Visited(u32),
    Translated(u32),
    Untranslatable,
}

pub struct Translator<'a> {
    cpu: &'a Cpu,
    flags: Flags,
    enabled: Option<&'a Expression>,
    pub stack: Option<StackGuard>,
    /// How often an address is reached before it is translated.
    pub warm_up: u32,
    heat: FxHashMap<u64, Heat>,
    live_flags: FxHashMap<u64, FlagSet>,
    longest: Counts,
    pub code: Code,
}

impl<'a> Translator<'a> {
    /// `enabled` says when interrupts are taken, if any can be requested.
    pub fn new(cpu: &'a Cpu, enabled: Option<&'a Expression>) -> Translator<'a> {
        Translator {
            cpu,
            flags: Flags::of(cpu),
            enabled,
            stack: None,
            warm_up: 24,
            heat: FxHashMap::default(),
            live_flags: FxHashMap::default(),
            longest: Counts::default(),
            code: Code::default(),
        }
    }

    /// How far from a limit or a deadline traces must stop: room for one more, and then for the
    /// instructions that rewrite the flags that it left out.
    pub fn margin(&self) -> Counts {
        Counts { instructions: 2 * self.longest.instructions + 1, cycles: 2 * self.longest.cycles + 1 }
    }

    pub fn is_full(&self, slots: &Slots) -> bool {
        self.code.micros.len() > MOST_MICROS || self.heat.len() > MOST_VISITED || slots.are_nearly_full()
    }

    pub fn forget(&mut self, slots: &mut Slots) {
        (self.heat, self.live_flags, self.code) = Default::default();
        slots.forget_constants();
    }

    /// Notes a visit to an address, and gives the start of its trace if it has earned one.
    pub fn visit(&mut self, address: u64, fetch: &mut Fetch, slots: &mut Slots) -> Option<u32> {
        match self.heat.entry(address).or_insert(Heat::Visited(0)) {
            Heat::Translated(start) => Some(*start),
            Heat::Untranslatable => None,
            Heat::Visited(count) if *count < self.warm_up => {
                *count += 1;
                None
            }
            Heat::Visited(_) => {
                let start = self.translate(address, fetch, slots);
                self.heat.insert(address, start.map_or(Heat::Untranslatable, Heat::Translated));
                start
            }
        }
    }

    fn translate(&mut self, address: u64, fetch: &mut Fetch, slots: &mut Slots) -> Option<u32> {
        let Translator { cpu, flags, enabled, stack, live_flags, longest, code, .. } = self;
        let mut trace_at = |address, length| -> Option<Trace> {
            let trace = lower(Context { cpu, flags, enabled: *enabled, stack: *stack }, fetch, address, length)?;
            longest.instructions = longest.instructions.max(trace.longest.instructions);
            longest.cycles = longest.cycles.max(trace.longest.cycles);
            Some(trace)
        };
        let mut trace = trace_at(address, TRACE_LENGTH)?;
        let looks_ahead = flags.are_written_by(&trace);
        flags.prune(&mut trace, |target| {
            if !looks_ahead {
                return flags.readable;
            }
            *live_flags.entry(target).or_insert_with(|| {
                let ahead = trace_at(target, LOOK_AHEAD);
                ahead.map_or(flags.readable, |mut ahead| flags.prune(&mut ahead, |_| flags.readable))
            })
        });
        let start = code.micros.len() as u32;
        let selected = select::select(cpu, &mut trace, code);
        place::place(&trace.graph, &selected, code, slots)?;
        code.traces.push(Span { address, start, end: code.micros.len() as u32 });
        Some(start)
    }
}
