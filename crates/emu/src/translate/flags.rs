//! Drops the register writes of a trace that nothing can see.
//!
//! Ordinary registers are exact wherever a trace can be left. A flag is written only if the program
//! may read it before writing it again, which is found by looking a little way past each exit.

use cranelift_entity::SecondaryMap;
use isacc_cpu::{Cpu, Effect, Expression, ExpressionKind, Place, RegisterId};
use rustc_hash::FxHashSet;

use super::trace::{FlagSet, Trace};

/// The registers of one bit that are in no file.
pub struct Flags {
    bits: SecondaryMap<RegisterId, FlagSet>,
    /// Those that some effect reads.
    pub readable: FlagSet,
    /// Those that decide whether an interrupt is taken, and so are read at any moment.
    watched: FlagSet,
}

impl Flags {
    pub fn of(cpu: &Cpu) -> Flags {
        let in_files: FxHashSet<_> =
            cpu.files.values().flat_map(|file| &file.members).map(|one| one.register).collect();
        let candidates = cpu.registers.iter().filter(|(id, register)| register.width == 1 && !in_files.contains(id));
        let mut flags = Flags { bits: SecondaryMap::new(), readable: 0, watched: 0 };
        for (bit, (register, _)) in (0..FlagSet::BITS).zip(candidates) {
            flags.bits[register] = 1 << bit;
        }
        if let Some(interrupts) = &cpu.interrupts {
            flags.watched = flags.read_in(|mut see| interrupts.enabled.any(&mut see));
            flags.readable = flags.watched | flags.read_by(&interrupts.entry);
        }
        for effect in cpu.rules.values().filter_map(|rule| rule.effect.as_ref()) {
            flags.readable |= flags.read_by(effect);
        }
        flags
    }

    /// Empty for a register that is not a flag.
    pub fn bit(&self, register: RegisterId) -> FlagSet {
        self.bits[register]
    }

    /// The flags that are read in what `walk` shows to its argument.
    fn read_in(&self, walk: impl FnOnce(&mut dyn FnMut(&Expression) -> bool) -> bool) -> FlagSet {
        let mut read = 0;
        walk(&mut |expression| {
            if let ExpressionKind::Read(Place::Register(register)) = expression.kind {
                read |= self.bit(register);
            }
            false
        });
        read
    }

    fn read_by(&self, effect: &Effect) -> FlagSet {
        self.read_in(|mut see| effect.any(&mut see) || effect.value.iter().any(|value| value.any(&mut see)))
    }

    pub fn are_written_by(&self, trace: &Trace) -> bool {
        let mut writes = trace.groups.iter().flat_map(|group| &group.writes);
        writes.any(|&(register, _)| self.bit(register) & self.readable & !self.watched != 0)
    }

    /// Prunes the trace, given the flags that may be read from an address on, and gives those of its start.
    pub fn prune(&self, trace: &mut Trace, mut live_at: impl FnMut(u64) -> FlagSet) -> FlagSet {
        // A flag is `live` if the program reads it later, and `needed` if it does so outside this trace.
        let (mut live, mut needed) = (0, 0);
        let mut overwritten = FxHashSet::default();
        for group in trace.groups.iter_mut().rev() {
            for exit in &group.exits {
                let beyond = trace.graph.as_constant(exit.target).map_or(self.readable, &mut live_at) | self.watched;
                live |= beyond;
                needed |= beyond;
                overwritten.clear();
            }
            group.writes.retain(|&(register, _)| {
                let bit = self.bit(register);
                let is_seen = if bit == 0 { overwritten.insert(register) } else { needed & bit != 0 };
                live &= !bit;
                needed &= !bit;
                is_seen
            });
            live |= group.flags_read;
            if !group.attempts.is_empty() {
                needed |= live | self.watched;
                overwritten.clear();
            }
        }
        live
    }
}
