//! The world outside the board. All input and output goes through a [`Host`].

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Script, Typing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// What a program reads and writes. By default its output is dropped, and it has no input.
pub trait Host {
    /// A failure stops the machine.
    fn write(&mut self, _stream: Stream, _bytes: &[u8]) -> io::Result<()> {
        Ok(())
    }

    /// The next byte of input; `None` at its end.
    fn read(&mut self) -> Option<u8> {
        None
    }

    /// The program's `argv`, starting with its name.
    fn arguments(&self) -> &[String] {
        &[]
    }

    /// Some input, for a process that asks for as much as this. It has ended when there is none.
    fn read_some(&mut self, room: &mut [u8]) -> usize {
        room.first_mut().and_then(|first| self.read().map(|byte| *first = byte)).map_or(0, |()| 1)
    }

    /// A process's environment, each as `NAME=VALUE`.
    fn environment(&self) -> Vec<String> {
        Vec::new()
    }

    /// The folder that a process starts in. With one, it can reach all the files that this program can.
    fn folder(&self) -> Option<PathBuf> {
        None
    }

    /// Whether an output stream, or else the input, is a terminal.
    fn is_terminal(&self, _stream: Option<Stream>) -> bool {
        false
    }

    /// A process has asked to wait. Its own clock moves on whether the host waits or not.
    fn sleep(&mut self, _length: Duration) {}

    /// What has been typed, when this much time has passed on the board's clock.
    fn key(&mut self, _elapsed: Duration) -> Typing {
        Typing::Finished
    }

    /// The time of reset, since the start of 1970.
    fn epoch(&self) -> Duration {
        Duration::ZERO
    }
}

/// A host that keeps everything in memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Buffers {
    pub input: VecDeque<u8>,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub arguments: Vec<String>,
    pub folder: Option<PathBuf>,
    pub keys: Script,
    pub epoch: Duration,
}

impl Host for Buffers {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Output => self.output.extend(bytes),
            Stream::Error => self.errors.extend(bytes),
        }
        Ok(())
    }

    fn read(&mut self) -> Option<u8> {
        self.input.pop_front()
    }

    fn arguments(&self) -> &[String] {
        &self.arguments
    }

    fn folder(&self) -> Option<PathBuf> {
        self.folder.clone()
    }

    fn key(&mut self, elapsed: Duration) -> Typing {
        self.keys.next(elapsed)
    }

    fn epoch(&self) -> Duration {
        self.epoch
    }
}
