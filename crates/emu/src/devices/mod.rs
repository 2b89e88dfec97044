//! The kinds of device that a board can place, and the wiring between them and the CPU.
//!
//! A device has *ports*, each one word wide. An access that starts anywhere in a port reaches all of it.

mod console;
mod display;
mod keyboard;
mod settings;
mod timing;

use std::time::Duration;

use isacc_bits::mask_u64;
use isacc_cpu::{Board, Cpu, MemoryId, Range, Region};
use isacc_source::{Diagnostic, Diagnostics};

use crate::memory::{Memories, addresses_of};
use crate::{Host, Screen, Stop};
use settings::Settings;

type Constructor = fn(&mut Settings) -> Result<Box<dyn Device>, Diagnostic>;

const KINDS: [(&str, Constructor); 11] = [
    ("host", console::host),
    ("uart", console::uart),
    ("numbers", console::numbers),
    ("timer", timing::timer),
    ("time", timing::time),
    ("interrupt_number", timing::interrupt_number),
    ("keyboard", keyboard::events),
    ("ps2_keyboard", keyboard::ps2),
    ("text_display", display::text),
    ("screen", display::screen),
    ("storage", storage),
];

/// A port that the C library knows how to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub kind: PortKind,
    pub memory: MemoryId,
    pub address: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortKind {
    Output,
    Input,
    Exit,
    Error,
    Abort,
    Clock,
    Arguments,
}

impl PortKind {
    /// The macro through which the runtime learns the port's address.
    pub fn macro_name(self) -> &'static str {
        match self {
            PortKind::Output => "__ISACC_OUTPUT__",
            PortKind::Input => "__ISACC_INPUT__",
            PortKind::Exit => "__ISACC_EXIT__",
            PortKind::Error => "__ISACC_ERROR__",
            PortKind::Abort => "__ISACC_ABORT__",
            PortKind::Clock => "__ISACC_CLOCK__",
            PortKind::Arguments => "__ISACC_ARGUMENTS__",
        }
    }
}

/// The first port of each kind that a board has.
pub fn ports(cpu: &Cpu, board: &Board) -> Result<Vec<Port>, Diagnostics> {
    let mut ports = Vec::<Port>::new();
    for Placed { device, range, stride } in Devices::new(cpu, board)?.placed {
        for (index, &kind) in (0..).zip(device.library_ports()) {
            if ports.iter().all(|port| port.kind != kind) {
                ports.push(Port { kind, memory: range.memory, address: range.start + index * stride });
            }
        }
    }
    Ok(ports)
}

/// The addresses that a board's devices take, which a linker must keep clear of.
pub fn device_ranges(cpu: &Cpu, board: &Board) -> Result<Vec<Range>, Diagnostics> {
    Ok(Devices::new(cpu, board)?.placed.iter().map(|placed| placed.range).filter(|range| range.size > 0).collect())
}

/// The mistakes in a board's devices and its reset address.
pub fn check_board(cpu: &Cpu, board: &Board) -> Diagnostics {
    match Devices::new(cpu, board) {
        Ok(devices) => Diagnostics(check_reset(cpu, board, &devices).into_iter().collect()),
        Err(errors) => errors,
    }
}

fn check_reset(cpu: &Cpu, board: &Board, devices: &Devices) -> Option<Diagnostic> {
    let mut regions = devices.regions().chain(board.regions.iter().copied());
    let place = match regions.find(|region| region.range.contains(cpu.code, board.reset)) {
        // A process starts at its program's entry.
        _ if board.is_process => return None,
        _ if devices.port_at(cpu.code, board.reset).is_some() => "a device's port",
        Some(region) if region.blank => "`blank` RAM, which no image fills",
        Some(_) => return None,
        None => "no memory",
    };
    let message = format!("board `{}` starts at {:#x}, in {place}", board.name, board.reset);
    Some(Diagnostic::error(board.span, message).note("`reset ADDRESS` says where the first instruction is"))
}

/// What a device can reach.
struct Wiring<'a> {
    cycles: u64,
    cycles_per_second: u64,
    line: &'a mut InterruptLine,
    host: &'a mut dyn Host,
}

impl Wiring<'_> {
    fn elapsed(&self) -> Duration {
        let rate = self.cycles_per_second.max(1);
        Duration::new(self.cycles / rate, (u128::from(self.cycles % rate) * 1_000_000_000 / u128::from(rate)) as u32)
    }
}

#[derive(Default)]
struct InterruptLine {
    /// Set by an event, until the CPU takes it.
    is_requesting: bool,
    /// That of the latest event.
    number: Option<u64>,
    /// A request that is made again if a later one hides its number.
    insistent: Option<u64>,
}

impl InterruptLine {
    fn raise(&mut self, number: Option<u64>) {
        if number.is_some() {
            (self.is_requesting, self.number) = (true, number);
        }
    }

    fn take_number(&mut self) -> Option<u64> {
        let InterruptLine { number, insistent, .. } = std::mem::take(self);
        self.insistent = insistent.filter(|_| insistent != number);
        self.raise(self.insistent);
        number
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Ports(u64),
    /// This many units of RAM.
    Ram(u64),
    PersistentRam(u64),
}

trait Device {
    /// What lies at the device's address.
    fn contents(&self) -> Contents;

    fn library_ports(&self) -> &'static [PortKind] {
        &[]
    }

    /// The result is cut to a word.
    fn load(&mut self, _port: u64, _wiring: &mut Wiring) -> u64 {
        0
    }

    fn store(&mut self, _port: u64, _word: u64, _wiring: &mut Wiring) -> Result<(), Stop> {
        Ok(())
    }

    /// The cycle at which the device next acts by itself.
    fn deadline(&self) -> Option<u64> {
        None
    }

    /// Called at the first boundary between instructions that is not before the deadline.
    fn act(&mut self, _wiring: &mut Wiring) {}

    fn interrupt(&self) -> Option<u64> {
        None
    }

    fn is_keyboard(&self) -> bool {
        false
    }

    fn screen(&self, _memories: &Memories) -> Option<Screen> {
        None
    }

    /// Whether the program has made use of the screen.
    fn is_showing(&self, _memories: &Memories) -> bool {
        false
    }
}

/// RAM that the host may keep from one run to the next.
struct Storage(u64);

impl Device for Storage {
    fn contents(&self) -> Contents {
        Contents::PersistentRam(self.0)
    }
}

fn storage(settings: &mut Settings) -> Result<Box<dyn Device>, Diagnostic> {
    Ok(Box::new(Storage(settings.required("size", 1..=u64::MAX)?)))
}

struct Placed {
    device: Box<dyn Device>,
    /// Empty if it has no address.
    range: Range,
    /// The units of a port.
    stride: u64,
}

impl Placed {
    fn new(cpu: &Cpu, written: &isacc_cpu::Device) -> Result<Placed, Diagnostic> {
        let (kind, memory) = (&written.kind, &cpu.memories[written.memory]);
        let error = |message| Diagnostic::error(written.span, message);
        let names = KINDS.map(|(name, _)| name);
        let unknown = || {
            let known = format!("the kinds are {}", names.join(", "));
            error(format!("there is no kind of device named `{kind}`")).suggest(kind, names).note(known)
        };
        let (_, construct) = KINDS.iter().find(|(name, _)| name == kind).ok_or_else(unknown)?;
        let mut settings = Settings::new(cpu, written);
        let device = construct(&mut settings)?;
        settings.finish()?;
        let stride = u64::from(cpu.word.div_ceil(memory.unit));
        let size = match device.contents() {
            Contents::Ports(count) => count * stride,
            Contents::Ram(size) | Contents::PersistentRam(size) => size,
        };
        let start = written.address.or((size == 0).then_some(0));
        let start = start.ok_or_else(|| error(format!("`{kind}` needs an address: write `{kind} at ADDRESS`")))?;
        let range = Range { memory: written.memory, start, size };
        if addresses_of(range).end > memory.size {
            return Err(error(format!("`{kind}` takes {size} units, and runs past the end of `{}`", memory.name)));
        }
        Ok(Placed { device, range, stride })
    }

    fn overlaps(&self, other: &Placed) -> bool {
        let (first, second) = (addresses_of(self.range), addresses_of(other.range));
        self.range.memory == other.range.memory && first.start.max(second.start) < first.end.min(second.end)
    }
}

/// A device, and one of its ports.
#[derive(Clone, Copy)]
pub struct PortIndex(usize, u64);

/// The devices of a board.
pub struct Devices {
    placed: Vec<Placed>,
    /// Each device that has ports, with their addresses.
    with_ports: Vec<(usize, Range)>,
    word_mask: u64,
    cycles_per_second: u64,
    line: InterruptLine,
    deadline: u64,
}

impl Devices {
    pub fn new(cpu: &Cpu, board: &Board) -> Result<Devices, Diagnostics> {
        let (mut placed, mut spans, mut errors) = (Vec::<Placed>::new(), Vec::new(), Diagnostics::default());
        for written in &board.devices {
            match Placed::new(cpu, written) {
                Ok(new) if let Some(index) = placed.iter().position(|old| old.overlaps(&new)) => {
                    let message =
                        format!("`{}` takes {} units, and overlaps another device", written.kind, new.range.size);
                    errors.push(Diagnostic::error(written.span, message).note_at(spans[index], "the other is here"));
                }
                Ok(new) => {
                    placed.push(new);
                    spans.push(written.span);
                }
                Err(error) => errors.push(error),
            }
        }
        if errors.has_errors() {
            return Err(errors);
        }
        let with_ports =
            placed.iter().enumerate().filter(|(_, one)| matches!(one.device.contents(), Contents::Ports(1..)));
        let with_ports = with_ports.map(|(index, one)| (index, one.range)).collect();
        let (word_mask, line) = (mask_u64(cpu.word), InterruptLine::default());
        Ok(Devices { placed, with_ports, word_mask, cycles_per_second: board.clock, line, deadline: 0 })
    }

    fn each(&self) -> impl Iterator<Item = &dyn Device> {
        self.placed.iter().map(|placed| &*placed.device)
    }

    /// The RAM that devices bring.
    pub fn regions(&self) -> impl Iterator<Item = Region> {
        let with_ram = self.placed.iter().filter(|placed| !matches!(placed.device.contents(), Contents::Ports(_)));
        with_ram.map(|placed| Region { range: placed.range, writable: true, blank: false })
    }

    pub fn storage(&self) -> Option<Range> {
        let is_persistent = |placed: &&Placed| matches!(placed.device.contents(), Contents::PersistentRam(_));
        self.placed.iter().find(is_persistent).map(|placed| placed.range)
    }

    pub fn port_ranges(&self) -> Vec<Range> {
        self.with_ports.iter().map(|&(_, range)| range).collect()
    }

    pub fn port_at(&self, memory: MemoryId, address: u64) -> Option<PortIndex> {
        let &(index, range) = self.with_ports.iter().find(|&&(_, range)| range.contains(memory, address))?;
        Some(PortIndex(index, (address - range.start) / self.placed[index].stride))
    }

    /// Lets a device do something, which may move its deadline.
    fn operate<T>(
        &mut self,
        index: usize,
        cycles: u64,
        host: &mut dyn Host,
        operation: impl FnOnce(&mut dyn Device, &mut Wiring) -> T,
    ) -> T {
        let mut wiring = Wiring { cycles, cycles_per_second: self.cycles_per_second, line: &mut self.line, host };
        let device = &mut *self.placed[index].device;
        let result = operation(device, &mut wiring);
        self.deadline = self.deadline.min(device.deadline().unwrap_or(u64::MAX));
        result
    }

    pub fn load(&mut self, PortIndex(index, port): PortIndex, cycles: u64, host: &mut dyn Host) -> u64 {
        self.operate(index, cycles, host, |device, wiring| device.load(port, wiring)) & self.word_mask
    }

    pub fn store(&mut self, port: PortIndex, word: u64, cycles: u64, host: &mut dyn Host) -> Result<(), Stop> {
        let word = word & self.word_mask;
        self.operate(port.0, cycles, host, |device, wiring| device.store(port.1, word, wiring))
    }

    /// No device acts by itself before this cycle.
    pub fn deadline(&self) -> u64 {
        self.deadline
    }

    /// Lets the devices that are due act, earliest first. In a tie, the one placed first has the last word.
    pub fn catch_up(&mut self, cycles: u64, host: &mut dyn Host) {
        if cycles < self.deadline {
            return;
        }
        let due = |(index, device): (usize, &dyn Device)| Some((device.deadline().filter(|&at| at <= cycles)?, index));
        let mut due: Vec<_> = self.each().enumerate().filter_map(due).collect();
        due.sort_by_key(|&(deadline, index)| (deadline, std::cmp::Reverse(index)));
        for (_, index) in due {
            self.operate(index, cycles, host, |device, wiring| device.act(wiring));
        }
        self.deadline = self.each().filter_map(Device::deadline).min().unwrap_or(u64::MAX);
    }

    pub fn is_requesting(&self) -> bool {
        self.line.is_requesting
    }

    pub fn acknowledge(&mut self) {
        self.line.is_requesting = false;
    }

    pub fn have_interrupts(&self) -> bool {
        self.each().any(|device| device.interrupt().is_some())
    }

    /// Whether a request is pending, or will come without the program's help.
    pub fn may_interrupt(&self) -> bool {
        self.is_requesting() || self.each().any(|device| device.interrupt().and(device.deadline()).is_some())
    }

    pub fn have_keyboard(&self) -> bool {
        self.each().any(Device::is_keyboard)
    }

    pub fn screen(&self, memories: &Memories) -> Option<Screen> {
        self.each().find_map(|device| device.screen(memories))
    }

    pub fn are_showing(&self, memories: &Memories) -> bool {
        self.each().any(|device| device.is_showing(memories))
    }
}
