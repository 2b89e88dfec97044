//! Which instruction to add to a CPU.
//!
//! A run gives a [`Usage`], which gives [`Candidate`]s: lines for the description. Whoever can build
//! the program measures it with each, and [`advice`] ranks the results. Nothing is estimated but
//! the cycles that a new instruction takes, and those stand in its line.

mod catalogue;
mod encode;
mod pairs;
mod report;

use std::cmp::Reverse;

use isacc_cpu::{Cpu, Instruction, RuleId};
use isacc_emu::{Host, Machine, Stop};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts;
use crate::opcodes::Opcodes;
use catalogue::Style;
use encode::{Encoder, Hole, Sketch};
pub use report::{Measure, advice};

/// The pairs that are tried, and the places in the program that they are taken from.
const MOST_PAIRS: usize = 4;
const MOST_SITES: usize = 400;

/// The instructions of a run.
#[derive(Default)]
pub struct Usage {
    /// By address: the instruction, and how often the one after it in memory ran next.
    sites: FxHashMap<u64, (Instruction, u64)>,
}

pub struct Candidate {
    pub title: String,
    /// `None` if the CPU has no free encoding for it.
    pub lines: Option<String>,
}

impl Usage {
    /// Runs a machine to its end, or for `limit` instructions.
    pub fn record(cpu: &Cpu, machine: &mut Machine, host: &mut dyn Host, limit: u64) -> (Usage, Stop) {
        let mut usage = Usage::default();
        for _ in 0..limit {
            let address = machine.pc();
            if !usage.sites.contains_key(&address) {
                usage.sites.extend(machine.instruction_at(address).map(|instruction| (address, (instruction, 0))));
            }
            if let Some(stop) = machine.step(host) {
                return (usage, stop);
            }
            if let Some((instruction, followed)) = usage.sites.get_mut(&address) {
                *followed += u64::from(machine.pc() == address.wrapping_add(cpu.length(&instruction.rule)));
            }
        }
        (usage, Stop::Limit)
    }

    /// The pairs that would save the most time, if each could always be used.
    fn pairs(&self, cpu: &Cpu, style: &Style) -> Vec<Sketch> {
        let mut found = Vec::<(Sketch, u64)>::new();
        let hottest = self.sites.iter().sorted_by_key(|&(&address, site)| (Reverse(site.1), address)).take(MOST_SITES);
        for (address, (first, count)) in hottest {
            let Some((second, _)) = self.sites.get(&address.wrapping_add(cpu.length(&first.rule))) else { continue };
            let Some(sketch) = pairs::fuse(cpu, style, [first, second]) else { continue };
            let saved = count * u64::from(first.rule.cycles + second.rule.cycles - sketch.cycles);
            match found.iter_mut().find(|known| known.0.effect == sketch.effect) {
                Some((known, total)) => {
                    *total += saved;
                    for (wide, other) in known.holes.iter_mut().zip(&sketch.holes) {
                        if let (Hole::Number { most, .. }, Hole::Number { most: wanted, .. }) = (&mut wide.1, other.1) {
                            *most = wanted.max(*most);
                        }
                    }
                }
                None => found.push((sketch, saved)),
            }
        }
        let best = found.into_iter().filter(|pair| pair.1 > 0).sorted_by_key(|pair| Reverse(pair.1));
        // Fewer pairs that end in a branch turn out to be of use, so those must not crowd out the others.
        let (branches, others): (Vec<_>, Vec<_>) =
            best.map(|pair| pair.0).partition(|sketch| sketch.effect.starts_with("if "));
        others.into_iter().take(MOST_PAIRS).chain(branches.into_iter().take(MOST_PAIRS / 2)).collect()
    }

    pub fn candidates(&self, cpu: &Cpu) -> Vec<Candidate> {
        let variants = facts::variants(cpu, &mut fastrand::Rng::with_seed(0));
        let style = Style::new(cpu, &variants);
        let spaces = [false, true].map(|fixes_ignored| Opcodes::new(cpu, fixes_ignored));
        let encoder = Encoder { cpu, alignment: facts::code_alignment(cpu, &variants), spaces };
        let usual = style.candidates().map(|(title, sketches)| (title.to_owned(), sketches));
        let pairs =
            self.pairs(cpu, &style).into_iter().map(|sketch| (format!("pair: {}", sketch.effect), vec![sketch]));
        usual.chain(pairs).map(|(title, sketches)| Candidate { title, lines: encoder.lines(&sketches) }).collect()
    }

    /// The instructions that did not run: by mnemonic, or by syntax where another with that mnemonic did.
    fn never_run(&self, cpu: &Cpu) -> Vec<String> {
        let run: FxHashSet<RuleId> =
            self.sites.values().filter_map(|site| site.0.rule.origin.first().copied()).collect();
        let names: FxHashSet<String> = run.iter().map(|&rule| facts::name(cpu, rule)).collect();
        let spell = |rule| {
            Some(facts::name(cpu, rule))
                .filter(|name| !names.contains(name))
                .unwrap_or_else(|| format!("`{}`", facts::syntax(cpu, rule)))
        };
        cpu.instructions().filter(|rule| !run.contains(rule)).map(spell).unique().collect()
    }
}
