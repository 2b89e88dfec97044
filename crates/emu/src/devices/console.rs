//! Devices that reach the host's standard streams.

use isacc_bits::Width;
use isacc_source::Diagnostic;

use super::{Contents, Device, PortKind, Settings, Wiring};
use crate::{Fault, Stop, Stream};

/// The ports of `host`, in order. An eighth is spare, and `uart` has the first two.
const PORTS: [PortKind; 7] = {
    use PortKind::*;
    [Output, Input, Exit, Error, Abort, Clock, Arguments]
};

struct Console {
    port_count: usize,
    word: Width,
    /// The words of the cycle count that are still to be read.
    latch: u64,
    /// The argument being read, and the place in it.
    argument: (usize, usize),
}

pub fn host(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    Ok(Console::boxed(settings, 8))
}

pub fn uart(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    Ok(Console::boxed(settings, 2))
}

fn write(wiring: &mut Wiring, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
    wiring.host.write(stream, bytes).map_err(|_| Stop::OutputFailed)
}

impl Console {
    fn boxed(settings: &Settings, port_count: usize) -> Box<Console> {
        Box::new(Console { port_count, word: settings.cpu.word, latch: 0, argument: (0, 0) })
    }

    fn argument_byte(&mut self, arguments: &[String]) -> Option<u8> {
        let (index, place) = self.argument;
        let byte = arguments.get(index)?.as_bytes().get(place).copied();
        self.argument = if byte.is_some() { (index, place + 1) } else { (index + 1, 0) };
        byte.or(Some(0))
    }
}

impl Device for Console {
    fn contents(&self) -> Contents {
        Contents::Ports(self.port_count as u64)
    }

    fn library_ports(&self) -> &'static [PortKind] {
        &PORTS[..self.port_count.min(PORTS.len())]
    }

    fn load(&mut self, port: u64, wiring: &mut Wiring) -> u64 {
        match PORTS.get(port as usize) {
            Some(PortKind::Input) => wiring.host.read().map_or(u64::MAX, u64::from),
            Some(PortKind::Arguments) => self.argument_byte(wiring.host.arguments()).map_or(u64::MAX, u64::from),
            Some(PortKind::Clock) => {
                let rest = self.latch.unbounded_shr(self.word);
                std::mem::replace(&mut self.latch, rest)
            }
            _ => 0,
        }
    }

    fn store(&mut self, port: u64, word: u64, wiring: &mut Wiring) -> Result<(), Stop> {
        match PORTS.get(port as usize) {
            Some(PortKind::Output) => write(wiring, Stream::Output, &[word as u8]),
            Some(PortKind::Error) => write(wiring, Stream::Error, &[word as u8]),
            Some(PortKind::Exit) => Err(Stop::Exit(word as u8)),
            Some(PortKind::Abort) => Err(Stop::Fault(Fault::Abort)),
            Some(PortKind::Clock) => {
                self.latch = wiring.cycles;
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// Whole words in and out, written in decimal on the host's side.
struct Numbers;

pub fn numbers(_: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    Ok(Box::new(Numbers))
}

impl Device for Numbers {
    fn contents(&self) -> Contents {
        Contents::Ports(2)
    }

    /// Whatever is not part of a number separates numbers.
    fn load(&mut self, port: u64, wiring: &mut Wiring) -> u64 {
        let (mut number, mut is_negative) = (None::<u64>, false);
        while port == 1
            && let Some(byte) = wiring.host.read()
        {
            match char::from(byte).to_digit(10) {
                Some(digit) => number = Some(number.unwrap_or(0).wrapping_mul(10).wrapping_add(digit.into())),
                None if number.is_some() => break,
                None => is_negative = byte == b'-',
            }
        }
        number.map_or(0, |number| if is_negative { number.wrapping_neg() } else { number })
    }

    fn store(&mut self, port: u64, word: u64, wiring: &mut Wiring) -> Result<(), Stop> {
        if port == 0 { write(wiring, Stream::Output, format!("{word}\n").as_bytes()) } else { Ok(()) }
    }
}
