//! Running a machine: translated traces while nothing else is near, and otherwise single steps.
//!
//! Only single steps reach devices, take interrupts or stop, so those happen at exact counts.

use isacc_cpu::{Outcome, Trap, evaluate, execute, execute_effect};

use super::Machine;
use crate::fetch::Fetched;
use crate::interpret::Reason;
use crate::linux::{Call, Guest};
use crate::state::Bus;
use crate::{Counts, Fault, Host, Stop, Stream};

pub struct Jump {
    target: u64,
    slots_left: u32,
    /// The counts before the jump, if it goes to itself.
    idle_since: Option<Counts>,
}

impl Machine<'_> {
    /// Runs until the program stops, or either count since reset reaches its limit.
    pub fn run(&mut self, host: &mut dyn Host, limit: Counts) -> Stop {
        if let Err(stop) = self.prepare_process(host) {
            return stop;
        }
        self.watch.is_touched = false;
        while !self.watch.is_touched {
            if !self.is_tracing && self.jumps.is_empty() && !(self.devices.is_requesting() && self.is_enabled(host)) {
                self.run_traces(limit);
            }
            if self.counts.instructions >= limit.instructions
                || self.counts.cycles >= limit.cycles
                || self.fetcher.breakpoints.contains(&self.pc)
            {
                return Stop::Limit;
            }
            if let Err(stop) = self.advance(host, limit) {
                return stop;
            }
        }
        Stop::Limit
    }

    /// Runs one instruction, then enters an interrupt if one is due.
    pub fn step(&mut self, host: &mut dyn Host) -> Option<Stop> {
        self.watch.interrupted = None;
        self.prepare_process(host).and_then(|()| self.advance(host, self.counts)).err()
    }

    /// Gives a new process its stack, or sees whether a running one has outgrown it.
    fn prepare_process(&mut self, host: &dyn Host) -> Result<(), Stop> {
        let Some((process, abi)) = self.process.as_mut().zip(self.cpu.abi.as_ref()) else { return Ok(()) };
        let register = abi.stack.pointer[0];
        if !process.has_started() {
            let mut guest = Guest::new(self.cpu, &mut self.memories);
            self.slots.set_register(register, process.start(&mut guest, host)?);
        }
        process.check_stack(self.cpu, self.slots.register(register))
    }

    /// Answers a process's system call, so that it is no longer a trap.
    fn call_system(&mut self, host: &mut dyn Host, outcome: &mut Outcome) {
        let Some(process) = self.process.as_mut().filter(|_| outcome.trap == Some(Trap::System)) else { return };
        let guest = Guest::new(self.cpu, &mut self.memories);
        let mut call = Call { guest, slots: &mut self.slots, host, counts: self.counts };
        (outcome.trap, self.journal.stop) = (None, process.call(&mut call).err());
        if call.guest.has_hit_marks {
            self.watch.suspect_change();
            self.forget_code();
        }
    }

    /// What may be taken without reaching the limit or a device's deadline.
    fn room(&self, limit: Counts) -> Option<Counts> {
        Counts { cycles: limit.cycles.min(self.devices.deadline()), ..limit }.checked_sub(self.counts)
    }

    /// Returns when the next instruction is one for the evaluator.
    fn run_traces(&mut self, limit: Counts) {
        if self.translator.is_full(&self.slots) {
            self.forget_traces();
        }
        let mut came_by = Reason::Retreat;
        while !self.translator.is_full(&self.slots) {
            let mut fetch = |address| self.fetcher.fetch_stable(&mut self.memories, address);
            let Some(start) = self.translator.visit(self.pc, &mut fetch, &mut self.slots) else { return };
            match came_by {
                Reason::Edge(edge) => self.translator.code.link(edge, start),
                Reason::Indirect => self.translator.code.remember(self.pc, start),
                Reason::Retreat => {}
            }
            let Some(budget) = self.room(limit).and_then(|room| room.checked_sub(self.translator.margin())) else {
                return;
            };
            let code = &mut self.translator.code;
            let departure = self.native.run(code, &mut self.slots, &mut self.memories, (self.pc, start), budget);
            self.pc = departure.address;
            self.counts += departure.taken;
            came_by = departure.reason;
            if matches!(came_by, Reason::Retreat) {
                return;
            }
        }
    }

    fn bus<'b>(&'b mut self, host: &'b mut dyn Host) -> Bus<'b> {
        let Machine { cpu, board, counts, slots, memories, devices, journal, .. } = self;
        Bus { cpu, unmapped_is_zero: board.unmapped_is_zero, counts: *counts, slots, memories, devices, journal, host }
    }

    fn is_enabled(&mut self, host: &mut dyn Host) -> bool {
        let (cpu, pc) = (self.cpu, self.pc);
        self.interrupts.is_some_and(|interrupts| evaluate(cpu, &interrupts.enabled, pc, &mut self.bus(host)) == Ok(1))
    }

    /// One step. A program that idles until an interrupt is moved on as far as `limit` allows.
    fn advance(&mut self, host: &mut dyn Host, limit: Counts) -> Result<(), Stop> {
        if self.fetcher.is_full() {
            self.forget_code();
        }
        let was_enabled = self.is_enabled(host);
        let fetched = self.fetcher.fetch(&mut self.memories, self.pc).map_err(Stop::Fault)?;
        let (cpu, before) = (self.cpu, self.counts);
        self.journal.begin(!self.jumps.is_empty());
        let mut outcome = execute(cpu, &fetched.instruction, fetched.address, &mut self.bus(host));
        self.call_system(host, &mut outcome);
        let stop = self.conclude(outcome);
        if let Some(Stop::Fault(fault)) = stop {
            return Err(Stop::Fault(fault));
        }
        self.counts += Counts { instructions: 1, cycles: fetched.instruction.rule.cycles.into() };
        self.trace(host, |machine| machine.trace_line(fetched.address, Some(&fetched.instruction)))?;
        stop.map_or(Ok(()), Err)?;
        if let Some(idle_since) = self.move_on(&fetched, outcome, before)? {
            if !((was_enabled || self.is_enabled(host)) && self.devices.may_interrupt()) {
                return Err(Stop::Spin);
            }
            self.idle(idle_since, limit);
        }
        self.devices.catch_up(self.counts.cycles, host);
        self.check_stack()?;
        self.interrupt(host, was_enabled)
    }

    /// Does what follows any effect, and gives the reason to stop that it had, if any.
    fn conclude(&mut self, outcome: Outcome) -> Option<Stop> {
        self.notice_watched();
        if !self.journal.patched.is_empty() {
            self.forget_code();
        }
        self.counts += Counts { instructions: 0, cycles: outcome.extra_cycles };
        let fault = outcome.trap.map(|trap| match trap {
            Trap::Illegal => Fault::Illegal,
            Trap::Arithmetic => Fault::Arithmetic,
            Trap::Memory => Fault::Memory(None),
            Trap::Breakpoint => Fault::Breakpoint,
            Trap::System => Fault::SystemCall,
        });
        self.journal.stop.take().or(fault.map(Stop::Fault)).or(outcome.halt.then_some(Stop::Halt))
    }

    /// Finds the next instruction. If that completes an idle jump to itself, gives the counts from before it.
    fn move_on(&mut self, fetched: &Fetched, outcome: Outcome, before: Counts) -> Result<Option<Counts>, Stop> {
        self.pc = fetched.next;
        self.jumps.iter_mut().for_each(|jump| jump.slots_left -= 1);
        if let Some(target) = outcome.jump {
            let idle_since = (target == fetched.address && self.jumps.is_empty()).then_some(before);
            self.jumps.push(Jump { target, slots_left: fetched.instruction.rule.delay, idle_since });
        }
        let mut idle_since = None;
        self.jumps.retain_mut(|jump| {
            if jump.slots_left == 0 {
                (self.pc, idle_since) = (jump.target, jump.idle_since);
            }
            jump.slots_left > 0
        });
        if outcome.skip {
            self.pc = self.fetcher.fetch(&mut self.memories, self.pc).map_err(Stop::Fault)?.next;
        }
        Ok(idle_since.filter(|_| !outcome.skip && self.jumps.is_empty() && self.journal.is_idle(&self.slots)))
    }

    /// Repeats an idle loop, without running it, for as many whole turns as come before the next event.
    fn idle(&mut self, since: Counts, limit: Counts) {
        if let Some((room, turn)) = self.room(limit).zip(self.counts.checked_sub(since))
            && !self.is_tracing
            && !self.devices.is_requesting()
        {
            // Time must pass even where the loop is said to take none.
            let cycles = turn.cycles.max(1);
            let turns = (room.instructions / turn.instructions).min(room.cycles / cycles);
            self.counts += Counts { instructions: turns * turn.instructions, cycles: turns * cycles };
        }
    }

    fn interrupt(&mut self, host: &mut dyn Host, was_enabled: bool) -> Result<(), Stop> {
        let Some(interrupts) = self.interrupts.filter(|_| self.devices.is_requesting() && self.jumps.is_empty()) else {
            return Ok(());
        };
        if !if interrupts.sampled_early { was_enabled } else { self.is_enabled(host) } {
            return Ok(());
        }
        self.devices.acknowledge();
        let (cpu, pc) = (self.cpu, self.pc);
        if self.is_tracing {
            self.journal.begin(false);
        }
        let at_risk = cpu.registers.keys().filter(|_| !self.empty_roms.is_empty());
        let before: Vec<_> = at_risk.map(|id| (id, self.slots.register(id))).collect();
        let outcome = execute_effect(cpu, &interrupts.entry, pc, &mut self.bus(host));
        // The handler belongs to firmware that was not given, and all that stands in for it is a return.
        if outcome.jump.is_some_and(|to| self.empty_roms.iter().any(|rom| to.wrapping_sub(rom.start) < rom.size)) {
            before.into_iter().for_each(|(id, value)| self.slots.set_register(id, value));
            return Ok(());
        }
        self.conclude(outcome).map_or(Ok(()), Err)?;
        self.counts += Counts { instructions: 0, cycles: interrupts.cycles.into() };
        (self.pc, self.watch.interrupted) = (outcome.jump.unwrap_or(pc), Some(pc));
        self.devices.catch_up(self.counts.cycles, host);
        self.trace(host, |machine| machine.trace_line(pc, None))
    }

    fn trace(&self, host: &mut dyn Host, line: impl FnOnce(&Self) -> String) -> Result<(), Stop> {
        if self.is_tracing {
            host.write(Stream::Error, line(self).as_bytes()).map_err(|_| Stop::OutputFailed)?;
        }
        Ok(())
    }
}
