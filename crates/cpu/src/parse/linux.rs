//! The `linux` block, and the board that it brings.

use isacc_source::Span;

use super::board::empty_board;
use super::stream::Segment;
use super::{Parser, Result, error};
use crate::{Board, Linux, Range, Region, RegisterId, Thread, ThreadSetter};

/// The numbers that Linux gives its calls on every CPU without an older table of its own.
#[rustfmt::skip]
const GENERIC_CALLS: [(&str, u64); 57] = [
    ("getcwd", 17), ("dup", 23), ("dup3", 24), ("fcntl", 25), ("ioctl", 29), ("mkdirat", 34), ("unlinkat", 35),
    ("symlinkat", 36), ("ftruncate", 46), ("faccessat", 48), ("chdir", 49), ("fchdir", 50), ("openat", 56),
    ("close", 57), ("pipe2", 59), ("getdents64", 61), ("lseek", 62), ("read", 63), ("write", 64), ("readv", 65),
    ("writev", 66), ("readlinkat", 78), ("fsync", 82), ("exit", 93), ("exit_group", 94), ("nanosleep", 101),
    ("clock_gettime", 113), ("clock_nanosleep", 115), ("sched_yield", 124), ("kill", 129), ("tgkill", 131),
    ("sigaltstack", 132), ("rt_sigaction", 134), ("rt_sigprocmask", 135), ("rt_sigreturn", 139), ("uname", 160),
    ("getpid", 172), ("getppid", 173), ("getuid", 174), ("geteuid", 175), ("getgid", 176), ("getegid", 177),
    ("gettid", 178), ("brk", 214), ("munmap", 215), ("mremap", 216), ("clone", 220), ("execve", 221), ("mmap", 222),
    ("mprotect", 226), ("madvise", 233), ("wait4", 260), ("renameat2", 276), ("getrandom", 278), ("statx", 291),
    ("openat2", 437), ("faccessat2", 439),
];

const GENERIC_CONSTANTS: [(&str, u64); 2] = [("O_DIRECTORY", 0x10000), ("O_NOFOLLOW", 0x20000)];

/// Linux maps nothing lower.
const LOWEST_ADDRESS: u64 = 0x10000;
/// The file's own headers are loaded before its code.
const HEADER_ROOM: u64 = 0x200;
const PROCESS_BYTES: u64 = 1 << 30;
const CLOCK: u64 = 1_000_000_000;

fn owned(table: &[(&str, u64)]) -> Vec<(String, u64)> {
    table.iter().map(|&(name, number)| (name.into(), number)).collect()
}

impl Parser<'_> {
    pub fn linux_block(&mut self, span: Span) -> Result<()> {
        self.require_machine(span)?;
        let memory = self.cpu.data_memory();
        if self.cpu.code != self.cpu.data
            || memory.unit != 8
            || memory.size < 1 << 32
            || ![32, 64].contains(&self.cpu.word)
        {
            return error(span, "Linux needs a word of 32 or 64 bits, and one memory of at least 4G bytes");
        }
        let nothing = RegisterId::from_u32(0);
        let mut linux = Linux {
            instruction: String::new(),
            number: nothing,
            arguments: Vec::new(),
            result: nothing,
            clobbers: Vec::new(),
            calls: Vec::new(),
            constants: owned(&GENERIC_CONSTANTS),
            page: 4096,
            thread: None,
        };
        let mut missing = vec!["instruction", "number", "arguments", "result"];
        self.settings(
            |word| matches!(word, "calls" | "constants"),
            |parser| parser.linux_setting(&mut linux).map(|given| missing.retain(|&name| name != given)),
        )?;
        if let Some(setting) = missing.first() {
            return error(span, format!("this block has no `{setting}`"));
        }
        if linux.arguments.contains(&linux.number) {
            return error(span, "the register for the `number` of a call cannot also hold one of its `arguments`");
        }
        if linux.calls.is_empty() {
            linux.calls = owned(&GENERIC_CALLS);
        }
        self.cpu.linux = Some(linux);
        let board = self.process(span);
        self.cpu.boards.retain(|earlier| earlier.name != board.name);
        self.cpu.boards.push(board);
        Ok(())
    }

    fn linux_setting(&mut self, linux: &mut Linux) -> Result<&'static str> {
        let settings =
            ["instruction", "number", "arguments", "result", "clobbers", "calls", "constants", "page", "thread"];
        let (start, setting) = (self.peek().span, self.keyword(&settings)?);
        match setting {
            "instruction" => linux.instruction = self.string()?,
            "number" => linux.number = self.register()?,
            "arguments" => {
                linux.arguments = self.registers()?;
                if linux.arguments.len() != 6 {
                    return error(self.since(start), "a system call has six arguments");
                }
            }
            "result" => linux.result = self.register()?,
            "clobbers" => linux.clobbers = self.registers()?,
            "calls" => self.named_numbers(&mut linux.calls)?,
            "constants" => self.named_numbers(&mut linux.constants)?,
            "page" => {
                linux.page = self.number("the size of a page", 4096..=LOWEST_ADDRESS)?;
                if !linux.page.is_power_of_two() {
                    return error(self.since(start), "the size of a page is a power of two");
                }
            }
            _ => linux.thread = Some(self.thread()?),
        }
        Ok(setting)
    }

    fn named_numbers(&mut self, table: &mut Vec<(String, u64)>) -> Result<()> {
        let entry = |parser: &mut Self| {
            let name = parser.name("a name")?;
            parser.spend(table.len(), name.span)?;
            table.retain(|(known, _)| **known != *name.text);
            table.push((name.text.to_string(), parser.number("the number", 0..=u32::MAX.into())?));
            Ok(())
        };
        self.list(entry).map(drop)
    }

    fn thread(&mut self) -> Result<Thread> {
        let register = self.register()?;
        let is_above = self.choice(&[("above", true), ("below", false)])?;
        let gap = is_above.then(|| self.number("the gap", 0..=4096)).transpose()?;
        self.expect("set")?;
        let start = self.peek().span;
        if self.eat("call") {
            return match self.list(|parser| parser.number("the number", 0..=u64::from(u32::MAX)))? {
                numbers if numbers.len() > 6 => error(self.since(start), "a system call has six arguments"),
                numbers => Ok(Thread { register, gap, setter: ThreadSetter::Call(numbers) }),
            };
        }
        let (mut around, mut text) = (Vec::new(), String::new());
        for segment in self.template(|parser| parser.expect("s"))? {
            match segment {
                Segment::Text(more) => text += &more,
                Segment::Hole(()) => around.push(std::mem::take(&mut text)),
            }
        }
        around.push(text);
        Ok(Thread { register, gap, setter: ThreadSetter::Assembly(around) })
    }

    fn process(&self, span: Span) -> Board {
        let range = Range { memory: self.cpu.data, start: LOWEST_ADDRESS, size: PROCESS_BYTES };
        Board {
            regions: vec![Region { range, writable: true, blank: false }],
            reserved: vec![Range { size: HEADER_ROOM, ..range }],
            reset: LOWEST_ADDRESS + HEADER_ROOM,
            clock: CLOCK,
            is_process: true,
            ..empty_board("linux", "A static executable under Linux.".into(), span)
        }
    }
}
