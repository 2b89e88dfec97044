//! Timers, the time of day, and the register that tells interrupts apart.

use isacc_bits::Width;
use isacc_source::Diagnostic;

use super::{Contents, Device, Settings, Wiring};

/// Ticks at every multiple of its period.
struct Timer {
    period: u64,
    /// Ticks for each step of the count that its port gives, if it has one.
    divisor: Option<u64>,
    interrupt: Option<u64>,
    next_tick: Option<u64>,
}

pub fn timer(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    let period = settings.required("period", 1..=u64::MAX)?;
    let divisor = settings.number("divisor", 1..=u64::MAX)?.unwrap_or(1);
    let interrupt = settings.interrupt()?;
    let divisor = settings.device.address.map(|_| divisor);
    Ok(Box::new(Timer { period, divisor, interrupt, next_tick: interrupt.map(|_| period) }))
}

impl Device for Timer {
    fn contents(&self) -> Contents {
        Contents::Ports(self.divisor.is_some().into())
    }

    fn load(&mut self, _: u64, wiring: &mut Wiring) -> u64 {
        wiring.cycles / self.period / self.divisor.unwrap_or(1)
    }

    fn deadline(&self) -> Option<u64> {
        self.next_tick
    }

    fn act(&mut self, wiring: &mut Wiring) {
        wiring.line.raise(self.interrupt);
        self.next_tick = (wiring.cycles - wiring.cycles % self.period).checked_add(self.period);
    }

    fn interrupt(&self) -> Option<u64> {
        self.interrupt
    }
}

/// Nanoseconds since 1970, in as many words as 64 bits take. Reading the lowest latches the rest.
struct Time {
    word: Width,
    latch: u64,
}

pub fn time(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    Ok(Box::new(Time { word: settings.cpu.word, latch: 0 }))
}

impl Device for Time {
    fn contents(&self) -> Contents {
        Contents::Ports(u64::BITS.div_ceil(self.word).into())
    }

    fn load(&mut self, port: u64, wiring: &mut Wiring) -> u64 {
        if port == 0 {
            self.latch = wiring.host.epoch().saturating_add(wiring.elapsed()).as_nanos() as u64;
        }
        self.latch >> (port as Width * self.word)
    }
}

struct InterruptNumber;

pub fn interrupt_number(_: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    Ok(Box::new(InterruptNumber))
}

impl Device for InterruptNumber {
    fn contents(&self) -> Contents {
        Contents::Ports(1)
    }

    fn load(&mut self, _: u64, wiring: &mut Wiring) -> u64 {
        wiring.line.take_number().unwrap_or(u64::MAX)
    }
}
