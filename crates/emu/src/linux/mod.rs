//! Linux, as far as one static program sees it: its start, and the system calls that it makes.
//!
//! Calls are known by name, and the description gives their numbers. Only calls whose structures are laid out alike
//! on every CPU are offered, so `statx` stands for the whole `stat` family.

mod files;
mod memory;
mod paths;
mod platform;

use std::time::Duration;

use isacc_bits::mask_u64;
use isacc_cpu::{Board, Cpu, Linux, ThreadSetter};
use isacc_object::Program;
use rustc_hash::FxHashSet;

use crate::slots::Slots;
use crate::{BadAccess, Counts, Fault, Host, Stop, Stream};
use files::Descriptors;
pub use memory::Guest;
use memory::{AddressSpace, PAGE};

/// Why a call fails, as the kernel numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Errno {
    NoEntry = 2,
    NoProcess = 3,
    InputOutput = 5,
    BadDescriptor = 9,
    Again = 11,
    NoMemory = 12,
    Access = 13,
    BadAddress = 14,
    Exists = 17,
    CrossDevice = 18,
    NotFolder = 20,
    IsFolder = 21,
    Invalid = 22,
    TooManyFiles = 24,
    NotTerminal = 25,
    NoSpace = 28,
    CannotSeek = 29,
    ReadOnly = 30,
    BrokenPipe = 32,
    Range = 34,
    NameTooLong = 36,
    Unknown = 38,
    NotEmpty = 39,
    Loop = 40,
}

type Answer<T = u64> = Result<T, Errno>;

/// The number of the process, its user and its group.
const IDENTITY: u64 = 1000;
const SIGNALS: u64 = 64;
const ABORT: u64 = 6;
/// By default these do nothing.
const HARMLESS_SIGNALS: [u64; 5] = [0, 17, 18, 23, 28];
const IGNORING_HANDLER: u64 = 1;
const BILLION: u64 = 1_000_000_000;

pub struct Process<'a> {
    linux: &'a Linux,
    board: &'a Board,
    space: AddressSpace,
    descriptors: Descriptors,
    /// Where the program starts, until it has.
    entry: Option<u64>,
    /// They are recorded, but never run.
    handlers: [u64; SIGNALS as usize + 1],
    slept: Duration,
    random: u64,
    /// The unknown calls that have been warned of.
    unknown: FxHashSet<u64>,
}

/// What a system call can reach.
pub struct Call<'a> {
    pub guest: Guest<'a>,
    pub slots: &'a mut Slots,
    pub host: &'a mut dyn Host,
    pub counts: Counts,
}

impl<'a> Process<'a> {
    /// `None` on a board without an operating system.
    pub fn new(cpu: &'a Cpu, board: &'a Board, program: &Program) -> Option<Process<'a>> {
        Some(Process {
            linux: cpu.linux.as_ref().filter(|_| board.is_process)?,
            board,
            space: AddressSpace::new(board, program),
            descriptors: Descriptors::default(),
            entry: Some(program.entry),
            handlers: [0; _],
            slept: Duration::ZERO,
            random: 1,
            unknown: FxHashSet::default(),
        })
    }

    pub fn has_started(&self) -> bool {
        self.entry.is_none()
    }

    /// Puts the arguments, the environment and the auxiliary vector on the stack, and gives the stack pointer.
    pub fn start(&mut self, guest: &mut Guest, host: &dyn Host) -> Result<u64, Stop> {
        const AT_PAGESZ: u64 = 6;
        const AT_ENTRY: u64 = 9;
        const AT_RANDOM: u64 = 25;
        const RANDOM_BYTES: u64 = 16;
        self.descriptors = Descriptors::standard(host.folder());
        let (entry, arguments) = (self.entry.take().unwrap_or(0), host.arguments());
        let lists = [arguments, &host.environment()];
        let length: u64 = lists.iter().copied().flatten().map(|string| string.len() as u64 + 1).sum();
        let top = self.space.stack_top().saturating_sub(length + RANDOM_BYTES);
        let (mut words, mut text) = (vec![arguments.len() as u64], Vec::new());
        for list in lists {
            for string in list {
                words.push(top + text.len() as u64);
                text.extend(string.bytes().chain([0]));
            }
            words.push(0);
        }
        words.extend([AT_PAGESZ, PAGE, AT_ENTRY, entry, AT_RANDOM, top + text.len() as u64, 0, 0]);
        text.extend((0..RANDOM_BYTES).map(|_| self.random_byte()));
        let pointer = top.saturating_sub(words.len() as u64 * guest.word_size()) & !15;
        let written = guest.write(top, &text).and_then(|()| guest.write_words(pointer, &words));
        written.map(|()| pointer).map_err(|_| overflow(guest.cpu, pointer))
    }

    pub fn check_stack(&self, cpu: &Cpu, pointer: u64) -> Result<(), Stop> {
        if self.space.is_past_stack(pointer) { Err(overflow(cpu, pointer)) } else { Ok(()) }
    }

    pub fn has_used_files(&self) -> bool {
        self.descriptors.has_used_files.get()
    }

    /// Does the call that the registers ask for.
    pub fn call(&mut self, call: &mut Call) -> Result<(), Stop> {
        let linux = self.linux;
        let number = call.slots.register(linux.number);
        let arguments: [u64; 6] = std::array::from_fn(|index| call.slots.register(linux.arguments[index]));
        let answer = match linux.call_name(number).unwrap_or_default() {
            _ if self.sets_thread(call, number, arguments) => Ok(0),
            "exit" | "exit_group" => return Err(Stop::Exit(arguments[0] as u8)),
            "kill" => self.signal(arguments[0], arguments[1])?,
            "tgkill" => self.signal(arguments[1], arguments[2])?,
            name => self.answer(call, name, arguments),
        };
        if self.descriptors.output_failed {
            return Err(Stop::OutputFailed);
        }
        if answer == Err(Errno::Unknown) && self.unknown.insert(number) {
            let name = linux.call_name(number).map_or_else(String::new, |name| format!(" ({name})"));
            let warning = format!("isacc: warning: system call {number}{name} is not emulated, and returns ENOSYS\n");
            call.host.write(Stream::Error, warning.as_bytes()).map_err(|_| Stop::OutputFailed)?;
        }
        let result = answer.unwrap_or_else(|errno| (errno as u64).wrapping_neg());
        call.slots.set_register(linux.result, result & mask_u64(call.guest.cpu.word));
        Ok(())
    }

    fn sets_thread(&self, call: &mut Call, number: u64, arguments: [u64; 6]) -> bool {
        if let Some(thread) = &self.linux.thread
            && let ThreadSetter::Call(numbers) = &thread.setter
            && let Some((&wanted, leading)) = numbers.split_first()
            && wanted == number
            && arguments.starts_with(leading)
        {
            call.slots.set_register(thread.register, arguments[leading.len()]);
            return true;
        }
        false
    }

    fn answer(&mut self, call: &mut Call, name: &str, arguments: [u64; 6]) -> Answer {
        let (guest, [first, second, third, fourth, fifth, sixth]) = (&mut call.guest, arguments);
        match name {
            "brk" => Ok(self.space.move_break(guest, first)),
            "mmap" | "mmap2" => {
                const ANONYMOUS: u64 = 0x20;
                let address = self.space.map(guest, first, second, fourth)?;
                if fourth & ANONYMOUS == 0 {
                    let offset = if name == "mmap" { sixth } else { sixth * PAGE };
                    let filled = self.descriptors.map(fifth, offset, third, fourth, guest.bytes_mut(address, second)?);
                    filled.inspect_err(|_| _ = self.space.unmap(guest, address, second))?;
                }
                Ok(address)
            }
            "munmap" => self.space.unmap(guest, first, second),
            "mremap" => self.space.remap(guest, first, second, third, fourth),
            "mprotect" | "madvise" | "sched_yield" | "sigaltstack" => Ok(0),
            "getpid" | "gettid" | "getuid" | "geteuid" | "getgid" | "getegid" => Ok(IDENTITY),
            "getppid" => Ok(1),
            "rt_sigprocmask" if third == 0 => Ok(0),
            "rt_sigprocmask" => guest.write(third, &[0; 8]).map(|()| 0),
            "rt_sigaction" => {
                let handler = self.handlers.get_mut(first as usize).filter(|_| first > 0).ok_or(Errno::Invalid)?;
                let old = *handler;
                if second != 0 {
                    *handler = guest.word(second, 0)?;
                }
                if third == 0 { Ok(0) } else { guest.write_words(third, &[old, 0, 0]).map(|()| 0) }
            }
            "clock_gettime" => {
                let now = self.time(call, first);
                call.guest.write_words(second, &[now.as_secs(), now.subsec_nanos().into()]).map(|()| 0)
            }
            "nanosleep" => self.sleep(call, first, Duration::ZERO),
            "clock_nanosleep" => {
                const TIMER_ABSTIME: u64 = 1;
                let origin = if second & TIMER_ABSTIME == 0 { Duration::ZERO } else { self.time(call, first) };
                self.sleep(call, third, origin)
            }
            "getrandom" => {
                guest.bytes_mut(first, second)?.fill_with(|| self.random_byte());
                Ok(second)
            }
            "uname" => {
                let fields = ["Linux", "isacc", "6.0.0", "emulated", &guest.cpu.name, ""];
                let padded = |text: &str| Vec::from_iter(text.bytes().take(64).chain([0; 65]).take(65));
                guest.write(first, &fields.map(padded).concat()).map(|()| 0)
            }
            _ => self.descriptors.answer(self.linux, call, name, arguments),
        }
    }

    fn signal(&self, process: u64, signal: u64) -> Result<Answer, Stop> {
        Ok(match self.handlers.get(signal as usize) {
            None => Err(Errno::Invalid),
            _ if ![0, IDENTITY].contains(&process) => Err(Errno::NoProcess),
            Some(&IGNORING_HANDLER) => Ok(0),
            Some(0) if HARMLESS_SIGNALS.contains(&signal) => Ok(0),
            Some(0) if signal == ABORT => return Err(Stop::Fault(Fault::Abort)),
            Some(0) => return Err(Stop::Exit(128 + signal as u8)),
            Some(_) => Err(Errno::Unknown),
        })
    }

    /// Time passes with the board's clock, so that a run can be repeated.
    fn time(&self, call: &Call, clock: u64) -> Duration {
        const REALTIME: u64 = 0;
        const PROCESS_CPUTIME: u64 = 2;
        const THREAD_CPUTIME: u64 = 3;
        const REALTIME_COARSE: u64 = 5;
        let nanoseconds = u128::from(call.counts.cycles) * u128::from(BILLION) / u128::from(self.board.clock);
        let busy = Duration::from_nanos(nanoseconds as u64);
        match clock {
            REALTIME | REALTIME_COARSE => call.host.epoch().saturating_add(busy).saturating_add(self.slept),
            PROCESS_CPUTIME | THREAD_CPUTIME => busy,
            _ => busy.saturating_add(self.slept),
        }
    }

    fn sleep(&mut self, call: &mut Call, request: u64, origin: Duration) -> Answer {
        let (seconds, nanoseconds) = (call.guest.word(request, 0)?, call.guest.word(request, 1)?);
        if call.guest.signed(seconds) < 0 || nanoseconds >= BILLION {
            return Err(Errno::Invalid);
        }
        let length = Duration::new(seconds, nanoseconds as u32).saturating_sub(origin);
        self.slept = self.slept.saturating_add(length);
        call.host.sleep(length);
        Ok(0)
    }

    /// The same bytes in every run.
    fn random_byte(&mut self) -> u8 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.random >> 56) as u8
    }
}

fn overflow(cpu: &Cpu, pointer: u64) -> Stop {
    Stop::Fault(Fault::Memory(Some((BadAccess::Store, cpu.data, pointer))))
}
