//! GDB's remote protocol, on top of a session. The description says how GDB lays the registers out.

use std::collections::BTreeMap;
use std::io;
use std::marker::PhantomData;

use gdbstub::arch::{Arch, Registers};
use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{self, BlockingEventLoop, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, SingleThreadStopReason};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::reverse_exec::{
    ReplayLogPosition, ReverseCont, ReverseContOps, ReverseStep, ReverseStepOps,
};
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadResume, SingleThreadResumeOps, SingleThreadSingleStep, SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, BreakpointsOps, HwWatchpoint, HwWatchpointOps, SwBreakpoint, SwBreakpointOps, WatchKind,
};
use gdbstub::target::ext::target_description_xml_override::{
    TargetDescriptionXmlOverride, TargetDescriptionXmlOverrideOps,
};
use gdbstub::target::{Target, TargetError, TargetResult};
use isacc_bits::{Endian, mask_u64};
use isacc_cpu::{Gdb, Shown};
use isacc_emu::{Fault, Stop};

use crate::flame::escaped;
use crate::session::Event;
use crate::timeline::Edit;
use crate::{Debugger, Outcome};

/// How GDB left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// The program has stopped by itself, or has run on after GDB detached until it did.
    Stopped(Stop),
    Killed,
}

enum Described {}

impl Arch for Described {
    type Usize = u64;
    type Registers = Bytes;
    type BreakpointKind = usize;
    type RegId = ();
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Bytes {
    pc: u64,
    bytes: Vec<u8>,
}

impl Registers for Bytes {
    type ProgramCounter = u64;

    fn pc(&self) -> u64 {
        self.pc
    }

    fn gdb_serialize(&self, write: impl FnMut(Option<u8>)) {
        self.bytes.iter().copied().map(Some).for_each(write);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.bytes = bytes.into();
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Motion {
    Step,
    Run,
    StepBack,
    RunBack,
}

struct Stub<'a, 'b> {
    debugger: &'b mut Debugger<'a>,
    layout: &'a Gdb,
    motion: Motion,
    /// The number of each point, by its address and its length; a breakpoint has none.
    points: BTreeMap<(u64, u64), u32>,
    /// The fault that the program is at. As with a signal, going on from one ends the program.
    fault: Option<Stop>,
}

/// Serves one GDB until it leaves.
pub fn serve<Link: ConnectionExt<Error = io::Error>>(debugger: &mut Debugger, link: Link) -> Outcome<Departure> {
    let layout =
        debugger.atlas.cpu.debugger.gdb.as_ref().ok_or("the description has no `gdb` in a `debugger` block")?;
    let mut stub = Stub { debugger, layout, motion: Motion::Run, points: BTreeMap::new(), fault: None };
    let reason = GdbStub::new(link)
        .run_blocking::<Loop<Link>>(&mut stub)
        .map_err(|error| format!("the link to GDB failed: {error}"))?;
    let stop = stub.fault.or(debugger.ending());
    if reason != DisconnectReason::Disconnect {
        return Ok(stop.map_or(Departure::Killed, Departure::Stopped));
    }
    debugger.delete("")?;
    loop {
        if let Err(Event::Stopped(stop)) = debugger.run_slice() {
            return Ok(Departure::Stopped(stop));
        }
    }
}

fn signal(stop: Stop) -> Signal {
    match stop {
        Stop::Fault(Fault::Illegal | Fault::SystemCall) => Signal::SIGILL,
        Stop::Fault(Fault::Breakpoint) => Signal::SIGTRAP,
        Stop::Fault(Fault::Abort) => Signal::SIGABRT,
        Stop::Fault(Fault::Arithmetic) => Signal::SIGFPE,
        Stop::Fault(_) => Signal::SIGSEGV,
        _ => Signal::SIGXCPU,
    }
}

impl Stub<'_, '_> {
    /// For each bit that GDB sees, from the first byte's lowest on: its piece, and its place there.
    fn bits(&self) -> Vec<(Shown, u32)> {
        let cpu = self.debugger.atlas.cpu;
        let word = |pieces: &Vec<Shown>| {
            let bits = Vec::from_iter(
                pieces.iter().rev().flat_map(|&piece| (0..cpu.width_of(piece)).map(move |bit| (piece, bit))),
            );
            if cpu.endian == Endian::Little { bits } else { bits.rchunks(8).flatten().copied().collect() }
        };
        self.layout.words.iter().flat_map(word).collect()
    }

    fn value(&self, piece: Shown) -> u64 {
        match piece {
            Shown::Register(register) => self.debugger.machine().register(register),
            Shown::Pc => self.debugger.machine().pc(),
            Shown::Zeros(_) => 0,
        }
    }

    /// `None` if the program is still running.
    fn proceed(&mut self) -> Outcome<Option<SingleThreadStopReason<u64>>> {
        let event = match (self.motion, self.fault) {
            (Motion::Step | Motion::Run, Some(fault)) => {
                return Ok(Some(SingleThreadStopReason::Terminated(signal(fault))));
            }
            (Motion::Step, None) => self.debugger.single().err().unwrap_or(Event::Arrived),
            (Motion::Run, None) => match self.debugger.run_slice() {
                Ok(()) => return Ok(None),
                Err(event) => event,
            },
            (Motion::StepBack, _) => self.debugger.instructions_back(1)?,
            (Motion::RunBack, _) => self.debugger.resume_back()?,
        };
        self.fault = None;
        Ok(Some(match event {
            Event::Break { .. } => SingleThreadStopReason::SwBreak(()),
            Event::Change { number, .. } => {
                let addr = self.points.iter().find(|entry| *entry.1 == number).map_or(0, |entry| entry.0.0);
                SingleThreadStopReason::Watch { tid: (), kind: WatchKind::Write, addr }
            }
            Event::Stopped(stop @ (Stop::Fault(_) | Stop::Limit)) => {
                SingleThreadStopReason::Signal(signal(*self.fault.insert(stop)))
            }
            Event::Stopped(stop) => SingleThreadStopReason::Exited(stop.status()),
            Event::Beginning => SingleThreadStopReason::ReplayLog { tid: None, pos: ReplayLogPosition::Begin },
            Event::Interrupted => SingleThreadStopReason::Signal(Signal::SIGINT),
            Event::Arrived | Event::Left(_) => SingleThreadStopReason::DoneStep,
        }))
    }

    fn start(&mut self, motion: Motion) -> Outcome {
        self.motion = motion;
        Ok(())
    }

    fn add(&mut self, key: (u64, u64), add: impl FnOnce(&mut Debugger) -> Outcome<u32>) -> TargetResult<bool, Self> {
        Ok(self.points.contains_key(&key)
            || add(self.debugger).is_ok_and(|number| self.points.insert(key, number).is_none()))
    }

    fn remove(&mut self, key: (u64, u64)) -> TargetResult<bool, Self> {
        Ok(self.points.remove(&key).is_some_and(|number| self.debugger.delete(&number.to_string()).is_ok()))
    }
}

struct Loop<'a, 'b, Link>(PhantomData<(Stub<'a, 'b>, Link)>);

impl<'a, 'b, Link: ConnectionExt<Error = io::Error>> BlockingEventLoop for Loop<'a, 'b, Link> {
    type Target = Stub<'a, 'b>;
    type Connection = Link;
    type StopReason = SingleThreadStopReason<u64>;

    fn wait_for_stop_reason(
        stub: &mut Stub<'a, 'b>,
        link: &mut Link,
    ) -> Result<run_blocking::Event<Self::StopReason>, WaitForStopReasonError<String, io::Error>> {
        loop {
            if let Some(reason) = stub.proceed().map_err(WaitForStopReasonError::Target)? {
                return Ok(run_blocking::Event::TargetStopped(reason));
            }
            if link.peek().map_err(WaitForStopReasonError::Connection)?.is_some() {
                return link.read().map(run_blocking::Event::IncomingData).map_err(WaitForStopReasonError::Connection);
            }
        }
    }

    fn on_interrupt(_: &mut Stub<'a, 'b>) -> Outcome<Option<Self::StopReason>> {
        Ok(Some(SingleThreadStopReason::Signal(Signal::SIGINT)))
    }
}

impl Target for Stub<'_, '_> {
    type Arch = Described;
    type Error = String;

    fn base_ops(&mut self) -> BaseOps<'_, Described, String> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(&mut self) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }
}

impl TargetDescriptionXmlOverride for Stub<'_, '_> {
    fn target_description_xml(
        &self,
        _: &[u8],
        offset: u64,
        length: usize,
        room: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let text = format!("<target><architecture>{}</architecture></target>", escaped(&self.layout.architecture));
        let wanted = text.bytes().skip(offset as usize).take(length);
        Ok(room.iter_mut().zip(wanted).map(|(place, byte)| *place = byte).count())
    }
}

impl SingleThreadBase for Stub<'_, '_> {
    fn read_registers(&mut self, registers: &mut Bytes) -> TargetResult<(), Self> {
        let byte = |bits: &[(Shown, u32)]| {
            bits.iter().rfold(0, |byte, &(piece, bit)| byte << 1 | self.value(piece).unbounded_shr(bit) as u8 & 1)
        };
        *registers = Bytes { pc: self.value(Shown::Pc), bytes: self.bits().chunks(8).map(byte).collect() };
        Ok(())
    }

    fn write_registers(&mut self, registers: &Bytes) -> TargetResult<(), Self> {
        let given = registers.bytes.iter().flat_map(|&byte| (0..8).map(move |bit| u64::from(byte >> bit & 1)));
        let bits = Vec::from_iter(self.bits().into_iter().zip(given));
        for &piece in self.layout.words.iter().flatten() {
            let own = bits.iter().filter(|((owner, _), _)| *owner == piece);
            let old = self.value(piece);
            let new =
                own.fold(old, |value, &((_, bit), given)| value & !1_u64.unbounded_shl(bit) | given.unbounded_shl(bit));
            let edit = match piece {
                Shown::Register(register) if new != old => Edit::Register(register, new),
                Shown::Pc if new != old => Edit::Pc(new),
                _ => continue,
            };
            self.fault = None;
            self.debugger.timeline.edit(edit).map_err(|_| TargetError::NonFatal)?;
        }
        Ok(())
    }

    fn read_addrs(&mut self, address: u64, room: &mut [u8]) -> TargetResult<usize, Self> {
        let cpu = self.debugger.atlas.cpu;
        let address = address & mask_u64(cpu.data_memory().address);
        let units = self.debugger.machine().read_units(cpu.data, address, room.len() as u64);
        room.iter_mut().zip(&units).for_each(|(byte, &unit)| *byte = unit as u8);
        if units.is_empty() { Err(TargetError::NonFatal) } else { Ok(units.len()) }
    }

    fn write_addrs(&mut self, address: u64, bytes: &[u8]) -> TargetResult<(), Self> {
        let edit = Edit::Memory(self.debugger.atlas.cpu.data, address, bytes.into());
        self.debugger.timeline.edit(edit).map_err(|_| TargetError::NonFatal)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadResume for Stub<'_, '_> {
    fn resume(&mut self, _: Option<Signal>) -> Outcome {
        self.start(Motion::Run)
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_reverse_step(&mut self) -> Option<ReverseStepOps<'_, (), Self>> {
        Some(self)
    }

    fn support_reverse_cont(&mut self) -> Option<ReverseContOps<'_, (), Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Stub<'_, '_> {
    fn step(&mut self, _: Option<Signal>) -> Outcome {
        self.start(Motion::Step)
    }
}

impl ReverseStep<()> for Stub<'_, '_> {
    fn reverse_step(&mut self, (): ()) -> Outcome {
        self.start(Motion::StepBack)
    }
}

impl ReverseCont<()> for Stub<'_, '_> {
    fn reverse_cont(&mut self) -> Outcome {
        self.start(Motion::RunBack)
    }
}

impl Breakpoints for Stub<'_, '_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Stub<'_, '_> {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.add((address, 0), |debugger| debugger.break_at(address))
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.remove((address, 0))
    }
}

impl HwWatchpoint for Stub<'_, '_> {
    fn add_hw_watchpoint(&mut self, address: u64, length: u64, kind: WatchKind) -> TargetResult<bool, Self> {
        let watch = |debugger: &mut Debugger| debugger.watch_units(address, length);
        if kind == WatchKind::Write { self.add((address, length), watch) } else { Ok(false) }
    }

    fn remove_hw_watchpoint(&mut self, address: u64, length: u64, _: WatchKind) -> TargetResult<bool, Self> {
        self.remove((address, length))
    }
}
