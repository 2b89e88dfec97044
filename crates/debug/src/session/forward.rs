//! Running forward, and telling the user where that ended.

use std::sync::atomic::Ordering;

use isacc_dwarf::{Location, Place, ScopeId, ScopeKind};
use isacc_emu::Stop;

use super::{Debugger, Pass, count};
use crate::Outcome;
use crate::expression::{Site, Value};
use crate::stack::{Activation, Depth, Frame};

/// How many instructions run between two looks at whether the user has interrupted.
const SLICE: u64 = 1 << 20;

pub(crate) enum Event {
    /// The command has done what it was asked to.
    Arrived,
    Break {
        number: u32,
        title: &'static str,
    },
    Change {
        number: u32,
        text: String,
        old: String,
        new: String,
    },
    /// The frame of this watchpoint is gone.
    Left(u32),
    Stopped(Stop),
    Interrupted,
    /// There is nothing before this moment.
    Beginning,
}

/// `Err` is whatever cut a movement short.
pub(super) type Moved = Result<(), Event>;

#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub is_by_line: bool,
    pub is_over_calls: bool,
}

impl Pace {
    pub const LINE: Pace = Pace { is_by_line: true, is_over_calls: false };
    pub const INSTRUCTION: Pace = Pace { is_by_line: false, is_over_calls: false };

    pub const fn over(self) -> Pace {
        Pace { is_over_calls: true, ..self }
    }
}

/// Where the program is, as stepping sees it.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub depth: Option<Depth>,
    /// The function, or the inlined call.
    pub function: Option<ScopeId>,
    /// Only in the user's own source.
    pub place: Option<Place>,
}

impl Debugger<'_> {
    pub(super) fn position(&self) -> Position {
        let (info, pc) = (&self.atlas.info, self.machine().pc());
        Position {
            depth: Activation::at(pc).depth(self.atlas, self.machine()),
            function: info.scope_at(pc).map(|scope| info.function_of(scope)),
            place: self.atlas.place(pc).filter(|&place| !(self.is_library)(info.path(place))),
        }
    }

    /// The line of `from` that the program is at, which differs from its own line within a call inlined there.
    pub(super) fn seen_from(&self, from: Position, here: Position) -> Option<Place> {
        let info = &self.atlas.info;
        let caller = |&scope: &ScopeId| info.scopes[scope].parent.map(|parent| info.function_of(parent));
        let call = std::iter::successors(here.function, caller)
            .find(|scope| from.function.is_some() && caller(scope) == from.function);
        if let Some(&ScopeKind::Inlined(place)) = call.map(|call| &info.scopes[call].kind) { place } else { here.place }
    }

    pub(super) fn check_patience(&self) -> Moved {
        if self.is_interrupted.load(Ordering::Relaxed) { Err(Event::Interrupted) } else { Ok(()) }
    }

    fn settle(&mut self, stop: Option<Stop>, pass: Pass) -> Moved {
        stop.map(Event::Stopped).or_else(|| self.check_points(pass)).map_or(Ok(()), Err)?;
        self.check_patience()
    }

    pub(crate) fn single(&mut self) -> Moved {
        let stop = if self.timeline.now() < self.limit { self.timeline.step() } else { Some(Stop::Limit) };
        self.settle(stop, Pass::First)
    }

    /// Runs at least one instruction, and pauses at any point, at these addresses, and at a count.
    pub(super) fn slice(&mut self, addresses: &[u64], limit: u64, pass: Pass) -> Moved {
        let (is_free, before) = (self.arm(addresses), self.timeline.now());
        let mut stop = if is_free { self.timeline.run(limit.min(before.saturating_add(SLICE))) } else { None };
        if stop.is_none() && self.timeline.now() == before {
            stop = if before < limit { self.timeline.step() } else { Some(Stop::Limit) };
        }
        self.settle(stop, pass)
    }

    pub(crate) fn run_slice(&mut self) -> Moved {
        self.slice(&[], self.limit, Pass::First)
    }

    fn run_until(&mut self, addresses: &[u64], is_done: impl Fn(&Self) -> bool) -> Moved {
        while !is_done(self) {
            self.slice(addresses, self.limit, Pass::First)?;
        }
        Ok(())
    }

    fn is_back_at(&self, pc: u64, top: Depth) -> bool {
        self.machine().pc() == pc && Activation::at(pc).top(self.atlas, self.machine()).compare(top, self.atlas).is_le()
    }

    pub(super) fn has_returned_to(&self, caller: &Activation) -> bool {
        self.is_back_at(caller.pc, caller.top(self.atlas, self.machine()))
    }

    fn return_to(&mut self, caller: &Activation) -> Moved {
        self.run_until(&[caller.pc], |own| own.has_returned_to(caller))
    }

    /// Runs an instruction and any interrupt after it. If that enters a function, gives its caller.
    fn instruction(&mut self) -> Result<Option<Activation>, Event> {
        let (atlas, before) = (self.atlas, self.machine().pc());
        let after = atlas.after(self.machine(), before);
        self.single()?;
        if let Some(resumed) = self.machine().interrupted() {
            let top = Activation::innermost(self.machine()).top(atlas, self.machine());
            self.run_until(&[resumed], |own| own.is_back_at(resumed, top))?;
        }
        let pc = self.machine().pc();
        let is_tail_call = atlas
            .symbols
            .find(pc)
            .is_some_and(|to| to.is_sized && to.start == pc && !(to.start..to.end).contains(&before));
        if Some(pc) == after && !is_tail_call {
            return Ok(None);
        }
        Ok(Activation::at(pc).caller(atlas, self.machine()).filter(|caller| is_tail_call || Some(caller.pc) == after))
    }

    fn over_instruction(&mut self) -> Moved {
        self.instruction()?.map_or(Ok(()), |caller| self.return_to(&caller))
    }

    fn line(&mut self, is_over_calls: bool) -> Moved {
        let mut from = self.position();
        loop {
            if let Some(caller) = self.instruction()? {
                let body = self.atlas.body(self.machine().pc());
                if self.position().place.is_some() && (!is_over_calls || from.place.is_none()) {
                    return self.run_until(&[body], |own| own.machine().pc() == body);
                } else if from.place.is_some() {
                    self.return_to(&caller)?;
                }
            }
            let (here, pc) = (self.position(), self.machine().pc());
            let has_returned =
                here.depth.zip(from.depth).is_some_and(|(here, from)| here.compare(from, self.atlas).is_lt());
            let place = if is_over_calls && !has_returned { self.seen_from(from, here) } else { here.place };
            if here.place.is_none() || place == from.place && !has_returned {
                continue;
            }
            // A return lands in the middle of a line, which is finished first.
            if has_returned
                && here.function.is_some()
                && self.atlas.info.line_at(pc).is_some_and(|line| line.addresses.start != pc)
            {
                from = here;
                continue;
            }
            return Ok(());
        }
    }

    pub(super) fn require_lines(&self, pace: Pace) -> Outcome {
        match pace.is_by_line && self.atlas.info.lines.is_empty() {
            true => Err("The program has no line information. Build it with -g, or step by instructions.".into()),
            false => Ok(()),
        }
    }

    fn require_running(&self) -> Outcome {
        self.ending()
            .map_or(Ok(()), |_| Err("The program has ended. Start it again with \"run\", or go backwards.".into()))
    }

    pub(super) fn step(&mut self, times: &str, pace: Pace) -> Outcome {
        self.require_running().and(self.require_lines(pace))?;
        let from = self.position();
        let moved = (0..count(times, 1)?).try_for_each(|_| match (pace.is_by_line, pace.is_over_calls) {
            (true, is_over_calls) => self.line(is_over_calls),
            (false, true) => self.over_instruction(),
            (false, false) => self.single(),
        });
        self.report(moved.err().unwrap_or(Event::Arrived), Some(from), !pace.is_by_line)
    }

    pub(super) fn restart(&mut self, arguments: &str) -> Outcome {
        if !arguments.is_empty() {
            return Err("The program's arguments go after `--` on the command line, and its input in --input.".into());
        }
        self.timeline.restart()?;
        self.forget_frames();
        Ok(())
    }

    pub(super) fn resume(&mut self, times: &str) -> Outcome {
        self.require_running()?;
        let mut left = count(times, 1)?;
        loop {
            match self.run_slice() {
                Ok(()) => {}
                Err(Event::Break { .. } | Event::Change { .. }) if left > 1 => left -= 1,
                Err(event) => return self.report(event, None, false),
            }
        }
    }

    pub(super) fn advance_to(&mut self, location: &str) -> Outcome {
        self.require_running()?;
        if location.is_empty() {
            return Err("Name a location to run to.".into());
        }
        let (addresses, now) = (self.locate(location)?, self.timeline.now());
        let moved =
            self.run_until(&addresses, |own| own.timeline.now() > now && addresses.contains(&own.machine().pc()));
        self.report(moved.err().unwrap_or(Event::Arrived), None, false)
    }

    fn leave_inlined(&mut self, frame: &Frame, call: ScopeId) -> Moved {
        let (ranges, own) = (&self.atlas.info.scopes[call].ranges, &frame.activation);
        if !own.is_innermost() {
            self.return_to(own)?;
        }
        while ranges.iter().any(|range| range.contains(&self.machine().pc())) {
            self.over_instruction()?;
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Outcome {
        self.require_running()?;
        let frame = self.frame(self.selected)?;
        self.frame(self.selected + 1).map_err(|_| "\"finish\" not meaningful in the outermost frame.")?;
        let function = frame.function(self.atlas);
        let call = function.filter(|&function| self.atlas.info.scopes[function].kind != ScopeKind::Function);
        let moved = match (call, frame.activation.caller(self.atlas, self.machine())) {
            (Some(call), _) => self.leave_inlined(&frame, call),
            (None, caller) => caller.map_or(Ok(()), |caller| self.return_to(&caller)),
        };
        let result = function.filter(|_| moved.is_ok() && call.is_none()).and_then(|function| self.result(function));
        self.report(moved.err().unwrap_or(Event::Arrived), None, false)?;
        result.map_or(Ok(()), |value| self.record("Value returned is ", value, None))
    }

    /// What a function has just returned, if that is one word. An optimized function need not have kept its result.
    fn result(&self, function: ScopeId) -> Option<Value> {
        let (info, cpu) = (&self.atlas.info, self.atlas.cpu);
        let (of, unit) = (info.scopes[function].result, info.scopes[function].unit);
        let mut variables = info.scopes.values().filter(|scope| scope.unit == unit).flat_map(|scope| &scope.variables);
        let is_plain = variables.any(|variable| matches!(variable.location, Location::Frame { .. }));
        let is_word = self.types.scalar(of).is_some() && !self.types.is_float(of) && self.types.width(of) <= cpu.word;
        (is_plain && is_word).then_some(Value { of, site: Site::Register(*cpu.abi.as_ref()?.results.first()?) })
    }

    /// A step from a position within the same frame shows only its line.
    pub(super) fn report(&mut self, event: Event, from: Option<Position>, shows_instruction: bool) -> Outcome {
        (self.selected, self.listed) = (0, None);
        let (frame, here) = (self.frame(0)?, self.position());
        let is_same =
            |from: Position| (from.function, from.depth) == (here.function, here.depth) || here.function.is_none();
        let is_quiet = matches!(event, Event::Arrived) && from.is_some_and(is_same);
        let heading = match event {
            Event::Arrived => String::new(),
            Event::Break { number, title } => format!("\n{title} {number}, "),
            Event::Change { number, text, old, new } => {
                format!("\nWatchpoint {number}: {text}\nOld value = {old}\nNew value = {new}\n")
            }
            Event::Left(number) => format!("\nWatchpoint {number} deleted, because its function has returned.\n"),
            Event::Interrupted => "\nInterrupted.\n".into(),
            Event::Beginning => "\nNo more reverse-execution history.\n".into(),
            Event::Stopped(stop) => match self.machine().explain(stop) {
                Some(reason) => format!("\nThe program stopped: {reason}\n"),
                None => {
                    self.say(format!("[The program ended with status {}]", stop.status()));
                    return Ok(());
                }
            },
        };
        if !is_quiet {
            let text = self.frame_text(&frame);
            self.say(heading + &text);
        }
        self.show_source(frame.place);
        if shows_instruction || frame.place.is_none() {
            self.say(self.instruction_line(frame.activation.pc).0);
        }
        self.show_displays(0);
        Ok(())
    }
}
