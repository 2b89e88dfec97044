//! This process's standard streams, as the host of a machine.

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use isacc_emu::{Counts, Host, Machine, Script, Stop, Stream, Typing};

/// Output is passed on at least this often, in instructions, and when there is this much of it.
const FLUSH_INTERVAL: u64 = 1 << 22;
const BUFFER_SIZE: usize = 1 << 16;

pub struct Streams {
    arguments: Vec<String>,
    pub keys: Script,
    /// Nothing waits in the buffer.
    pub is_unbuffered: bool,
    /// The input, instead of this process's.
    pub input: Option<io::Cursor<Vec<u8>>>,
    started: SystemTime,
    /// One buffer serves both streams, which keeps them in order.
    pending: (Stream, Vec<u8>),
}

impl Streams {
    pub fn new(arguments: Vec<String>, keys: Script) -> Streams {
        Streams {
            arguments,
            keys,
            is_unbuffered: false,
            input: None,
            started: SystemTime::now(),
            pending: (Stream::Output, Vec::new()),
        }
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
        if self.is_unbuffered { self.flush() } else { Ok(()) }
    }

    fn read(&mut self) -> Option<u8> {
        let mut byte = [0];
        (self.read_some(&mut byte) > 0).then_some(byte[0])
    }

    fn read_some(&mut self, room: &mut [u8]) -> usize {
        if let Some(input) = &mut self.input {
            return input.read(room).unwrap_or(0);
        }
        // A prompt must be seen before its answer is awaited.
        let shown = if self.pending.1.is_empty() { Ok(()) } else { self.flush() };
        shown.and_then(|()| io::stdin().read(room)).unwrap_or(0)
    }

    fn environment(&self) -> Vec<String> {
        std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display())).collect()
    }

    fn folder(&self) -> Option<PathBuf> {
        std::env::current_dir().ok()
    }

    fn is_terminal(&self, stream: Option<Stream>) -> bool {
        match stream {
            None => io::stdin().is_terminal(),
            Some(Stream::Output) => io::stdout().is_terminal(),
            Some(Stream::Error) => io::stderr().is_terminal(),
        }
    }

    fn sleep(&mut self, length: Duration) {
        // A failure shows again at the next write.
        let _ = self.flush();
        std::thread::sleep(length);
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
