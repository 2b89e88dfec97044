//! Breakpoints, watched memory and the guard on the stack. None of them slows the code that it does not concern.
//!
//! An instruction at a breakpoint is never kept, so no trace holds it. Watched units are marked like decoded
//! code, so a store to them goes to the evaluator. A trace retreats when it would move the stack out of bounds.

use std::ops::RangeInclusive;

use isacc_bits::{Width, mask_u64};
use isacc_cpu::{Range, RegisterId, Role};

use super::Machine;
use crate::translate::StackGuard;
use crate::{Change, Fault, Stop};

#[derive(Default)]
pub struct Watch {
    ranges: Vec<Range>,
    /// A watched unit has changed since `run` last returned.
    pub is_touched: bool,
    pub interrupted: Option<u64>,
    /// The values that the stack pointer may have.
    stack: Option<RangeInclusive<u64>>,
}

impl Watch {
    /// For a write that hit marks, and does not say which.
    pub fn suspect_change(&mut self) {
        self.is_touched |= !self.ranges.is_empty();
    }
}

impl Machine<'_> {
    /// [`Machine::run`] gives [`Stop::Limit`] before an instruction at one of these, even before its first.
    pub fn set_breakpoints(&mut self, addresses: impl IntoIterator<Item = u64>) {
        let addresses = addresses.into_iter().collect();
        if self.fetcher.breakpoints != addresses {
            self.fetcher.breakpoints = addresses;
            self.forget_code();
        }
    }

    /// [`Machine::run`] gives [`Stop::Limit`] after an instruction that changes RAM in one of these, and after a
    /// system call that may have.
    pub fn set_watched(&mut self, ranges: &[Range]) {
        if self.watch.ranges != ranges {
            self.watch.ranges = ranges.into();
            self.forget_code();
        }
    }

    /// Once the stack pointer has had its first value, at one end of `allowed`, growing past the other is
    /// [`Fault::StackOverflow`]. That ends the guard, and the machine can be run further.
    pub fn guard_stack(&mut self, allowed: RangeInclusive<u64>) {
        self.watch.stack = Some(allowed);
    }

    /// If the last [`Machine::step`] ended by entering an interrupt, the instruction that has yet to run.
    pub fn interrupted(&self) -> Option<u64> {
        self.watch.interrupted
    }

    /// Whether the program has reached past its host, so that running it again could do something else.
    pub fn has_used_files(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.has_used_files())
    }

    /// That of the ABI; 0 if there is none.
    pub fn stack_pointer(&self) -> u64 {
        let words = self.cpu.abi.iter().flat_map(|abi| abi.stack.pointer.iter().rev());
        words.fold(0, |high, &word| high.unbounded_shl(self.cpu.registers[word].width) | self.register(word))
    }

    pub(super) fn mark_watched(&mut self) {
        for range in &self.watch.ranges {
            (0..range.size).for_each(|index| self.memories.mark(range.memory, range.start.wrapping_add(index)));
        }
    }

    /// Takes the stores to watched units out of those that hit marks.
    pub(super) fn notice_watched(&mut self) {
        let (ranges, fetcher) = (&self.watch.ranges, &self.fetcher);
        let is_watched = |address: u64| ranges.iter().any(|range| address.wrapping_sub(range.start) < range.size);
        self.watch.is_touched |= self.journal.patched.iter().any(|&address| is_watched(address));
        self.journal.patched.retain(|&address| !is_watched(address) || fetcher.may_hold(address));
    }

    fn has_written(&self, register: RegisterId) -> bool {
        self.journal.changes.iter().any(|change| match (*change, self.cpu.registers[register].role) {
            (Change::Register { register: written, .. }, _) => written == register,
            (Change::Store { memory, address, .. }, Role::InMemory(cell)) => (memory, address) == (self.cpu.data, cell),
            _ => false,
        })
    }

    /// A pointer in several registers is judged when its top one is written, as it is whole only then.
    pub(super) fn check_stack(&mut self) -> Result<(), Stop> {
        let (Some(allowed), Some(abi)) = (self.watch.stack.clone(), &self.cpu.abi) else { return Ok(()) };
        let Some((&top, lower)) = abi.stack.pointer.split_last() else { return Ok(()) };
        let below: Width = lower.iter().map(|&word| self.cpu.registers[word].width).sum();
        let (low, high) = (*allowed.start(), *allowed.end());
        if self.translator.stack.is_none() {
            if self.stack_pointer() == if abi.stack.grows_up { low } else { high } {
                let margin = u64::from(below > 0);
                let (first, last) = match abi.stack.grows_up {
                    true => (low >> below, (high >> below).saturating_sub(margin)),
                    false => ((low >> below) + margin, high >> below),
                };
                let count = last.checked_sub(first).map_or(0, |others| others.saturating_add(1));
                self.translator.stack = Some(StackGuard { top, first, count });
                self.forget_code();
            }
            return Ok(());
        }
        if !self.has_written(top) || allowed.contains(&self.stack_pointer()) {
            return Ok(());
        }
        (self.watch.stack, self.translator.stack) = (None, None);
        self.forget_code();
        let (pointer, all) = (self.stack_pointer(), mask_u64(below + self.cpu.registers[top].width));
        let is_below = low.wrapping_sub(pointer) & all < pointer.wrapping_sub(high) & all;
        if is_below != abi.stack.grows_up { Err(Stop::Fault(Fault::StackOverflow)) } else { Ok(()) }
    }
}
