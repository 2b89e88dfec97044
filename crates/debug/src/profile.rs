//! Exact profiles. Every instruction is stepped, and charged to the chain of calls that led to it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use isacc_emu::{Counts, Fault, Host, Machine, Stop};
use rustc_hash::FxHashMap;

use crate::overflow::stack_room;
use crate::stack::{Activation, Depth};
use crate::{Atlas, is_overflow};

/// Past this many chains of calls, a new one counts as part of its caller's.
const MOST_CHAINS: usize = 1 << 18;
const LISTED_FUNCTIONS: usize = 30;
const LISTED_INSTRUCTIONS: usize = 20;

/// A chain of calls: the index of the one before it, and an address within its last call. The first is empty.
type Chain = (usize, u64);

/// A call that has not returned.
struct Call {
    chain: usize,
    resumed: u64,
    top: Depth,
}

pub struct Profiler<'a> {
    atlas: &'a Atlas<'a>,
    chains: Vec<Chain>,
    known: FxHashMap<Chain, usize>,
    calls: Vec<Call>,
    /// By the chain and the address.
    counts: FxHashMap<Chain, Counts>,
    /// For each instruction that has run, the address after it.
    afters: FxHashMap<u64, u64>,
    /// How often each function was entered, by its address.
    entries: FxHashMap<u64, u64>,
    room: Option<RangeInclusive<u64>>,
    /// The stack pointer at its start, and how far it has grown at most, with where that was.
    first_pointer: Option<u64>,
    deepest: (i64, Chain),
}

/// What a run took.
pub struct Profile {
    /// The tables, as text.
    pub report: String,
    /// The cycles of each stack of functions, outermost first.
    pub(crate) stacks: BTreeMap<Vec<String>, u64>,
}

impl<'a> Profiler<'a> {
    pub fn new(atlas: &'a Atlas<'a>, machine: &Machine) -> Profiler<'a> {
        let (known, calls, counts, afters, entries) = Default::default();
        let room = stack_room(atlas.cpu, machine.board(), atlas.program);
        Profiler {
            atlas,
            chains: vec![(0, 0)],
            known,
            calls,
            counts,
            afters,
            entries,
            room,
            first_pointer: None,
            deepest: (0, (0, 0)),
        }
    }

    fn chain(&self) -> usize {
        self.calls.last().map_or(0, |call| call.chain)
    }

    fn outwards(&self, chain: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(chain), |&chain| Some(self.chains[chain].0)).take_while(|&chain| chain != 0)
    }

    /// A call that is already in the chain leads back to it, so recursion makes no more chains.
    fn enter(&mut self, site: u64, resumed: u64, top: Depth) {
        let key = (self.chain(), site);
        let chain = self.known.get(&key).copied().unwrap_or_else(|| {
            let earlier = self.outwards(key.0).find(|&chain| self.chains[chain].1 == site);
            let chain = earlier.or((self.chains.len() >= MOST_CHAINS).then_some(key.0)).unwrap_or_else(|| {
                self.chains.push(key);
                self.chains.len() - 1
            });
            *self.known.entry(key).or_insert(chain)
        });
        self.calls.push(Call { chain, resumed, top });
    }

    /// Follows the calls and returns of a step that did not go on to the address `after`.
    fn follow(&mut self, machine: &Machine, from: u64, after: u64) {
        let (atlas, interrupted) = (self.atlas, machine.interrupted());
        let (pc, top) = (interrupted.unwrap_or(machine.pc()), Activation::innermost(machine).top(atlas, machine));
        // A stack pointer above a call's shows a long jump past it.
        let has_ended = |call: &mut Call| {
            top.compare(call.top, atlas).is_lt() || call.resumed == pc && top.compare(call.top, atlas).is_le()
        };
        let mut has_returned = false;
        while !has_returned && let Some(call) = self.calls.pop_if(has_ended) {
            has_returned = call.resumed == pc && top == call.top;
        }
        if let Some(function) = atlas.symbols.find(pc).filter(|function| function.start == pc && !has_returned) {
            let caller = Activation::at(pc).caller(atlas, machine).filter(|caller| caller.pc == after);
            let is_entry = caller.is_some() || function.is_sized && !(function.start..function.end).contains(&from);
            *self.entries.entry(pc).or_default() += u64::from(is_entry);
            if let Some(caller) = caller {
                self.first_pointer.get_or_insert(caller.top(atlas, machine).pointer);
                self.enter(from, after, caller.top(atlas, machine));
            }
        }
        if interrupted.is_some() {
            self.enter(pc, pc, top);
        }
    }

    fn measure_stack(&mut self, machine: &Machine) {
        let (Some(convention), pointer) = (&self.atlas.convention, machine.stack_pointer()) else { return };
        let start =
            self.room.as_ref().map(|room| if convention.abi.stack.grows_up { *room.start() } else { *room.end() });
        let Some(first) = self.first_pointer else {
            self.first_pointer = (start == Some(pointer)).then_some(pointer);
            return;
        };
        let is_own = start != Some(first) || self.room.as_ref().is_some_and(|room| room.contains(&pointer));
        let (low, high) = if convention.abi.stack.grows_up { (first, pointer) } else { (pointer, first) };
        let depth = high
            .checked_sub(low)
            .filter(|_| is_own)
            .map_or(convention.growth(convention.distance(first, pointer)), |depth| depth as i64);
        // A pointer that is half moved, or was set to another stack, belongs to no frame.
        if depth > self.deepest.0 && is_own && Activation::innermost(machine).address(self.atlas, machine).is_some() {
            self.deepest = (depth, (self.chain(), machine.pc()));
        }
    }

    /// Like [`Machine::run`], with a limit on instructions.
    pub fn run(&mut self, machine: &mut Machine, host: &mut dyn Host, limit: u64) -> Stop {
        while machine.counts().instructions < limit {
            let (pc, before) = (machine.pc(), machine.counts());
            let after = *self.afters.entry(pc).or_insert_with(|| self.atlas.after(machine, pc).unwrap_or(pc));
            let stop = machine.step(host);
            let (now, chain) = (machine.counts(), self.chain());
            *self.counts.entry((chain, pc)).or_default() +=
                Counts { instructions: now.instructions - before.instructions, cycles: now.cycles - before.cycles };
            match stop {
                Some(Stop::Fault(Fault::StackOverflow)) if !is_overflow(self.atlas, machine) => {}
                Some(stop) => return stop,
                None if machine.pc() != after || machine.interrupted().is_some() => self.follow(machine, pc, after),
                None => {}
            }
            self.measure_stack(machine);
        }
        Stop::Limit
    }

    /// Outermost first, with the calls that were inlined. What runs before `main` is left out of its stacks.
    fn names(&self, (chain, address): Chain) -> Vec<String> {
        let addresses = [address].into_iter().chain(self.outwards(chain).map(|chain| self.chains[chain].1));
        let frames = addresses.flat_map(|address| Activation::at(address).frames(self.atlas, None));
        let mut names = Vec::from_iter(frames.map(|frame| frame.name(self.atlas).to_owned()));
        names.truncate(names.iter().rposition(|name| name == "main").map_or(names.len(), |main| main + 1));
        names.reverse();
        names.dedup();
        names
    }

    fn function_table(&self, stacks: &BTreeMap<Vec<String>, u64>, whole: u64) -> String {
        let mut table = format!("{:>19} {:>19} {:>10}  function\n", "own cycles", "with callees", "calls");
        for (name, own, total) in by_function(stacks).into_iter().take(LISTED_FUNCTIONS) {
            let calls = self.atlas.symbol(name).and_then(|symbol| self.entries.get(&symbol.address));
            let calls = calls.filter(|&&calls| calls > 0).map_or("-".into(), u64::to_string);
            table += &format!("{} {} {calls:>10}  {name}\n", share(own, whole), share(total, whole));
        }
        table
    }

    fn instruction_table(&self, machine: &Machine) -> String {
        let mut by_address = BTreeMap::<u64, Counts>::new();
        for (&(_, address), &counts) in &self.counts {
            *by_address.entry(address).or_default() += counts;
        }
        let mut by_address = Vec::from_iter(by_address);
        by_address.sort_by_key(|(_, counts)| Reverse(counts.cycles));
        let mut table = format!("{:>19} {:>10}  instruction\n", "cycles", "runs");
        for (address, Counts { instructions: runs, cycles }) in by_address.into_iter().take(LISTED_INSTRUCTIONS) {
            let (cycles, name) = (share(cycles, machine.counts().cycles), self.atlas.code_text(address));
            let text = machine.instruction_at(address).map(|found| machine.disassemble(&found)).unwrap_or_default();
            let place = self.atlas.place(address).map(|place| self.atlas.place_text(place)).unwrap_or_default();
            table += format!("{cycles} {runs:>10}  {name:<28} {text:<28} {place}").trim_end();
            table += "\n";
        }
        table
    }

    pub fn finish(&self, machine: &Machine) -> Profile {
        let mut stacks = BTreeMap::new();
        for (&key, counts) in &self.counts {
            *stacks.entry(self.names(key)).or_default() += counts.cycles;
        }
        let mut report =
            self.function_table(&stacks, machine.counts().cycles) + "\n" + &self.instruction_table(machine);
        if let (depth @ 1.., place) = self.deepest {
            let unit = if self.atlas.cpu.data_memory().unit == u8::BITS { "bytes" } else { "units" };
            report += &format!("\ndeepest stack: {depth} {unit}, in {}\n", self.names(place).join(" > "));
        }
        Profile { report, stacks }
    }
}

fn share(cycles: u64, whole: u64) -> String {
    format!("{cycles:>12} {:>5.1}%", 100.0 * cycles as f64 / whole.max(1) as f64)
}

/// Each function's own cycles and those with its callees, the busiest first.
fn by_function(stacks: &BTreeMap<Vec<String>, u64>) -> Vec<(&str, u64, u64)> {
    let mut functions = BTreeMap::<&str, (u64, u64)>::new();
    for (stack, cycles) in stacks {
        stack.last().inspect(|name| functions.entry(name).or_default().0 += cycles);
        BTreeSet::from_iter(stack).into_iter().for_each(|name| functions.entry(name).or_default().1 += cycles);
    }
    let mut functions = Vec::from_iter(functions.into_iter().map(|(name, (own, total))| (name, own, total)));
    functions.sort_by_key(|&(_, own, total)| Reverse((own, total)));
    functions
}
