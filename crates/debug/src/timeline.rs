//! A run that can go back. The emulator is deterministic, so an earlier moment is reached by starting again with
//! the same input and the same changes by the user. Going forward therefore records next to nothing.

use std::io;
use std::time::Duration;

use isacc_cpu::{MemoryId, RegisterId};
use isacc_emu::{Counts, Fault, Host, Machine, Stop, Stream, Typing};

use crate::{Atlas, Outcome, inaccessible, is_overflow};

#[derive(Clone)]
pub enum Edit {
    Pc(u64),
    Register(RegisterId, u64),
    /// The bytes are those of an image.
    Memory(MemoryId, u64, Vec<u8>),
}

/// Answers that are given again in the same order. A program that polls gets one answer over and over, which
/// takes no room.
struct Tape<T> {
    /// Each answer, with the position after its last repetition.
    runs: Vec<(T, u64)>,
    position: u64,
}

impl<T: Clone + PartialEq> Tape<T> {
    fn new() -> Tape<T> {
        Tape { runs: Vec::new(), position: 0 }
    }

    fn next(&mut self, ask: impl FnOnce() -> T) -> T {
        self.position += 1;
        if self.runs.last().is_none_or(|&(_, end)| end < self.position) {
            let answer = ask();
            self.runs.pop_if(|(last, _)| *last == answer);
            self.runs.push((answer, self.position));
        }
        self.runs[self.runs.partition_point(|&(_, end)| end < self.position)].0.clone()
    }
}

struct Recorder<'a> {
    real: &'a mut dyn Host,
    input: Tape<Vec<u8>>,
    keys: Tape<Typing>,
    /// How many writes the program has made, and how many of them the user has seen.
    writes: u64,
    shown: u64,
}

impl Host for Recorder<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.writes += 1;
        if self.writes <= self.shown {
            return Ok(());
        }
        self.shown = self.writes;
        self.real.write(stream, bytes)
    }

    fn read(&mut self) -> Option<u8> {
        self.input.next(|| self.real.read().into_iter().collect()).first().copied()
    }

    fn read_some(&mut self, room: &mut [u8]) -> usize {
        let bytes = self.input.next(|| {
            let length = self.real.read_some(room);
            room[..length].to_vec()
        });
        room.iter_mut().zip(bytes).map(|(place, byte)| *place = byte).count()
    }

    fn environment(&self) -> Vec<String> {
        self.real.environment()
    }

    fn folder(&self) -> Option<std::path::PathBuf> {
        self.real.folder()
    }

    fn is_terminal(&self, stream: Option<Stream>) -> bool {
        self.real.is_terminal(stream)
    }

    fn arguments(&self) -> &[String] {
        self.real.arguments()
    }

    fn key(&mut self, elapsed: Duration) -> Typing {
        self.keys.next(|| self.real.key(elapsed))
    }

    fn epoch(&self) -> Duration {
        self.real.epoch()
    }
}

/// Gives the machine at reset, with the program loaded.
pub type Start<'a> = &'a dyn Fn() -> Outcome<Machine<'a>>;

pub struct Timeline<'a> {
    pub machine: Machine<'a>,
    /// Why the program cannot go on, if it has ended.
    pub ending: Option<Stop>,
    atlas: &'a Atlas<'a>,
    start: Start<'a>,
    host: Recorder<'a>,
    /// Each with the count of instructions at which it was made, and how many have been applied.
    edits: Vec<(u64, Edit)>,
    applied: usize,
}

impl<'a> Timeline<'a> {
    pub fn new(atlas: &'a Atlas<'a>, start: Start<'a>, real: &'a mut dyn Host) -> Outcome<Timeline<'a>> {
        let host = Recorder { real, input: Tape::new(), keys: Tape::new(), writes: 0, shown: 0 };
        let mut timeline =
            Timeline { machine: start()?, ending: None, atlas, start, host, edits: Vec::new(), applied: 0 };
        // A process gets its stack when it is first run.
        timeline.run(0);
        Ok(timeline)
    }

    pub fn now(&self) -> u64 {
        self.machine.counts().instructions
    }

    /// Writes among the program's own output. If that fails, so will the program's next write.
    pub fn say(&mut self, text: &str) {
        _ = self.host.real.write(Stream::Output, text.as_bytes());
    }

    fn reset(&mut self) -> Outcome {
        (self.machine, self.ending, self.applied) = ((self.start)()?, None, 0);
        (self.host.input.position, self.host.keys.position, self.host.writes) = (0, 0, 0);
        self.run(0);
        Ok(())
    }

    /// Begins a new run, which gets the input of the last one first.
    pub fn restart(&mut self) -> Outcome {
        if self.now() > 0 {
            self.edits.clear();
        }
        self.host.shown = 0;
        self.reset()
    }

    fn apply_edits(&mut self) -> Outcome {
        while let Some((_, edit)) =
            self.edits.get(self.applied).filter(|(time, _)| *time <= self.machine.counts().instructions)
        {
            match *edit {
                Edit::Pc(address) => self.machine.set_pc(address),
                Edit::Register(register, value) => self.machine.set_register(register, value),
                Edit::Memory(memory, address, ref bytes) => {
                    self.machine.load_image(memory, address, bytes).map_err(|error| error.message)?
                }
            }
            self.applied += 1;
        }
        Ok(())
    }

    /// What lay ahead is forgotten, as it may now turn out otherwise.
    pub fn edit(&mut self, edit: Edit) -> Outcome {
        if let Edit::Memory(memory, address, ref bytes) = edit {
            let count = bytes.len() / self.atlas.cpu.memories[memory].bytes_per_unit();
            let present = self.machine.read_units(memory, address, count as u64).len();
            if present < count {
                return Err(inaccessible(address.wrapping_add(present as u64)));
            }
        }
        self.edits.truncate(self.applied);
        self.edits.push((self.now(), edit));
        self.host.shown = self.host.writes;
        self.apply_edits().inspect_err(|_| self.edits.truncate(self.applied))
    }

    fn conclude(&mut self, stop: Stop) -> Option<Stop> {
        // Each of these was applied without fault before.
        _ = self.apply_edits();
        match stop {
            Stop::Limit => None,
            Stop::Fault(Fault::StackOverflow) if !is_overflow(self.atlas, &self.machine) => None,
            Stop::Fault(_) => Some(stop),
            _ => Some(*self.ending.insert(stop)),
        }
    }

    pub fn step(&mut self) -> Option<Stop> {
        self.ending.or_else(|| {
            let stop = self.machine.step(&mut self.host);
            self.conclude(stop.unwrap_or(Stop::Limit))
        })
    }

    /// Runs up to a count of instructions; less far if the machine has something to watch for.
    pub fn run(&mut self, limit: u64) -> Option<Stop> {
        self.ending.or_else(|| {
            let limit = self.edits.get(self.applied).map_or(limit, |edit| edit.0.min(limit));
            let stop = self.machine.run(&mut self.host, Counts::instructions(limit));
            self.conclude(stop)
        })
    }

    /// Goes to a moment that has been reached before. The machine is left with nothing to watch for.
    pub fn go_to(&mut self, time: u64) -> Outcome {
        if time < self.now() && self.machine.has_used_files() {
            return Err("The program has used files, so it cannot be run again to go backwards.".into());
        } else if time < self.now() {
            self.reset()?;
        }
        self.machine.set_breakpoints([]);
        self.machine.set_watched(&[]);
        while self.now() < time {
            let before = self.now();
            if self.run(time).is_some() && self.now() == before {
                return Err("The program did not do the same again.".into());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Tape;

    #[test]
    fn a_tape_repeats_its_answers_and_keeps_a_run_once() {
        let (mut tape, answers) = (Tape::new(), [1, 0, 0, 0, 2, 0, 0]);
        assert_eq!(answers.map(|answer| tape.next(|| answer)), answers);
        tape.position = 0;
        assert_eq!(answers.map(|_| tape.next(|| 9)), answers);
        assert_eq!((tape.next(|| 0), tape.runs.len()), (0, 4));
    }
}
