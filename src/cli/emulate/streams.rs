//! This process's standard streams, as the host of a machine.

use std::io::{self, Read, Write};
use std::time::{Duration, SystemTime};

use isacc_emu::{Counts, Host, Machine, Script, Stop, Stream, Typing};

/// Output is passed on at least this often, in instructions, and when there is this much of it.
const FLUSH_INTERVAL: u64 = 1 << 22;
const BUFFER_SIZE: usize = 1 << 16;

pub struct Streams {
    arguments: Vec<String>,
    pub keys: Script,
    started: SystemTime,
    /// One buffer serves both streams, which keeps them in order.
    pending: (Stream, Vec<u8>),
}

impl Streams {
    pub fn new(arguments: Vec<String>, keys: Script) -> Streams {
        Streams { arguments, keys, started: SystemTime::now(), pending: (Stream::Output, Vec::new()) }
    }

    pub fn run(&mut self, machine: &mut Machine, limit: Counts) -> Stop {
        loop {
            let pause = machine.counts().instructions.saturating_add(FLUSH_INTERVAL);
            match machine.run(self, Counts::instructions(pause.min(limit.instructions))) {
                Stop::Limit if machine.counts().instructions < limit.instructions => {}
                stop => return stop,
            }
            if self.flush().is_err() {
                return Stop::OutputFailed;
            }
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        match (self.pending.0, std::mem::take(&mut self.pending.1)) {
            (Stream::Output, bytes) => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()),
            (Stream::Error, bytes) => io::stderr().write_all(&bytes),
        }
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    pub fn report(&mut self, text: &str) {
        let _ = self.write(Stream::Error, text.as_bytes()).and_then(|()| self.flush());
    }
}

impl Host for Streams {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream != self.pending.0 || self.pending.1.len() >= BUFFER_SIZE {
            self.flush()?;
        }
        self.pending.0 = stream;
        self.pending.1.extend(bytes);
        Ok(())
    }

    fn read(&mut self) -> Option<u8> {
        // A prompt must be seen before its answer is awaited.
        if !self.pending.1.is_empty() {
            self.flush().ok()?;
        }
        io::stdin().lock().bytes().next()?.ok()
    }

    fn arguments(&self) -> &[String] {
        &self.arguments
    }

    fn key(&mut self, elapsed: Duration) -> Typing {
        self.keys.next(elapsed)
    }

    fn epoch(&self) -> Duration {
        self.started.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}
