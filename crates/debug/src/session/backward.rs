//! Running backwards: the past is run again to find the moment that is wanted, and once more to stop there.

use std::cmp::Ordering;

use isacc_emu::{Fault, Stop};

use super::forward::{Pace, Position};
use super::{Debugger, Event, Pass, count};
use crate::Outcome;

/// How many instructions are searched at first. Each further search takes more.
const FIRST_WINDOW: u64 = 1 << 12;
const GROWTH: u64 = 8;

impl Debugger<'_> {
    fn arrive(&mut self, time: u64, event: Event) -> Outcome<Event> {
        self.timeline.go_to(time)?;
        self.refresh_watches();
        Ok(event)
    }

    /// Goes to the start of the last run of moments that have one key. Those without a key are passed over.
    fn rewind<Key: PartialEq>(&mut self, key: impl Fn(&Self) -> Option<Key>) -> Outcome<Event> {
        let (now, mut window) = (self.timeline.now(), FIRST_WINDOW);
        loop {
            let (first, mut last, mut runs) = (now.saturating_sub(window), None, 0);
            self.timeline.go_to(first)?;
            for time in first..now {
                if let Some(key) = key(self).filter(|key| last.as_ref().is_none_or(|(_, last)| last != key)) {
                    (last, runs) = (Some((time, key)), runs + 1);
                }
                self.timeline.step();
                if let Err(event) = self.check_patience() {
                    return self.arrive(now, event);
                }
            }
            // The first run may have begun before the window did.
            match last {
                Some((time, _)) if runs > 1 || first == 0 => return self.arrive(time, Event::Arrived),
                None if first == 0 => return self.arrive(0, Event::Beginning),
                _ => window = window.saturating_mul(GROWTH),
            }
        }
    }

    /// Where a frame cannot be told, the stack is taken not to have moved.
    fn relative(&self, here: Position, from: Position) -> Option<Ordering> {
        match (here.depth, from.depth) {
            (Some(here), Some(from)) => Some(here.compare(from, self.atlas)),
            (None, None) => Some(Ordering::Equal),
            (None, Some(_)) => here.function.is_none().then_some(Ordering::Less),
            (Some(_), None) => Some(if here.function.is_some() && here.function == from.function {
                Ordering::Equal
            } else {
                Ordering::Greater
            }),
        }
    }

    pub(crate) fn instructions_back(&mut self, times: u64) -> Outcome<Event> {
        let time = self.timeline.now().checked_sub(times);
        self.arrive(time.unwrap_or(0), if time.is_some() { Event::Arrived } else { Event::Beginning })
    }

    fn back(&mut self, pace: Pace) -> Outcome<Event> {
        let from = self.position();
        self.rewind(|own| {
            let here = own.position();
            let order = own.relative(here, from).filter(|order| order.is_le() || !pace.is_over_calls)?;
            match (pace.is_by_line, pace.is_over_calls) {
                (false, _) => Some((None, order, own.timeline.now())),
                (true, false) => Some((Some(here.place?), order, here.depth.map_or(0, |depth| depth.pointer))),
                (true, true) => Some((Some(own.seen_from(from, here)?), order, 0)),
            }
        })
    }

    pub(super) fn step_back(&mut self, times: &str, pace: Pace) -> Outcome {
        self.require_lines(pace)?;
        let (from, times, mut event) = (self.position(), count(times, 1)?, Event::Arrived);
        if !pace.is_by_line && !pace.is_over_calls {
            event = self.instructions_back(times)?;
        } else {
            for _ in 0..times {
                let Event::Arrived = event else { break };
                event = self.back(pace)?;
            }
        }
        self.report(event, Some(from), !pace.is_by_line)
    }

    pub(super) fn finish_back(&mut self) -> Outcome {
        let from = self.position();
        let is_outside = |own: &Self| own.relative(own.position(), from) == Some(Ordering::Less);
        let event = self.rewind(|own| is_outside(own).then(|| own.timeline.now()))?;
        self.report(event, None, false)
    }

    /// A change is undone: the program stops before the instruction that made it.
    pub(crate) fn resume_back(&mut self) -> Outcome<Event> {
        let now = self.timeline.now();
        let mut last = (0, self.arrive(0, Event::Beginning)?);
        while self.timeline.now() < now {
            let (moved, time) = (self.slice(&[], now, Pass::Again), self.timeline.now());
            match moved {
                Err(Event::Change { number, text, old, new }) => {
                    last = (time - 1, Event::Change { number, text, old: new, new: old })
                }
                Err(event @ Event::Break { .. }) if time < now => last = (time, event),
                Err(Event::Interrupted) => return self.arrive(now, Event::Interrupted),
                Err(Event::Stopped(stop)) if stop != Stop::Fault(Fault::StackOverflow) => break,
                _ => {}
            }
        }
        self.arrive(last.0, last.1)
    }
}
