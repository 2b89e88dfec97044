//! The world outside the board. All input and output goes through a [`Host`].

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use crate::{Script, Typing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

pub trait Host {
    /// A failure stops the machine.
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()>;

    /// The next byte of input; `None` at its end.
    fn read(&mut self) -> Option<u8>;

    /// The program's `argv`, starting with its name.
    fn arguments(&self) -> &[String];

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
pub struct Buffers {
    pub input: VecDeque<u8>,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub arguments: Vec<String>,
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

    fn key(&mut self, elapsed: Duration) -> Typing {
        self.keys.next(elapsed)
    }

    fn epoch(&self) -> Duration {
        self.epoch
    }
}
