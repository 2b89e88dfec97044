//! What the comparison cannot learn from a description. It is read from `targets/NAME.txt`, where each line is
//! the name of a field below and a value for it. Places are C expressions, in which `context` is the `ucontext_t *`
//! of a signal, and `machine` its `mcontext_t *`.

use crate::{read, repository};

#[derive(Default)]
pub struct Target {
    pub name: &'static str,
    /// The file rather than the built-in copy, so that a change to it needs no new build.
    pub description: String,
    /// What the names of GNU's tools start with.
    pub tools: &'static str,
    pub assembler_flags: Vec<&'static str>,
    /// Lines that GNU's assembler reads first.
    pub preamble: Vec<&'static str>,
    pub compiler_flags: Vec<&'static str>,
    /// QEMU's command, for a host of another kind.
    pub emulator: Vec<&'static str>,
    /// The bytes of the shortest illegal instruction.
    pub illegal: Vec<u8>,
    pub pc: &'static str,
    /// `NAMES at PLACE`: a register file or some names, and the place of register `n` of those.
    pub registers: Vec<(&'static str, &'static str)>,
    /// `NAME BIT, … at PLACE`: registers that are part of a place, from that bit up.
    pub fields: Vec<(&'static str, u32, &'static str)>,
    /// `NAME START FREE`: a register that starts with a number, but for random bits where the other has ones.
    pub controls: Vec<(&'static str, u64, u64)>,
    /// How the lines start, between commas, that GNU's assembler lacks or rightly encodes in another way.
    pub assembled_otherwise: Vec<&'static str>,
    /// How the lines start that a process cannot run, or whose results depend on the machine.
    pub not_run: Vec<&'static str>,
}

fn hexadecimal(digits: &str) -> u64 {
    u64::from_str_radix(digits, 16).unwrap()
}

impl Target {
    pub fn read(name: &'static str) -> Target {
        let text = read(format!("tests/isacc/instructions/targets/{name}.txt"));
        let description = format!("{}/targets/{name}.cpu", repository().display());
        let mut target = Target { name, description, ..Target::default() };
        for line in text.leak().lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (key, value) = line.split_once(' ').unwrap();
            target.set(key, value.trim());
        }
        target
    }

    fn set(&mut self, key: &str, value: &'static str) {
        let words = Vec::from_iter(value.split(' '));
        match (key, value.split_once(" at ")) {
            ("tools", _) => self.tools = value,
            ("assembler_flags", _) => self.assembler_flags = words,
            ("preamble", _) => self.preamble.push(value),
            ("compiler_flags", _) => self.compiler_flags = words,
            ("emulator", _) => self.emulator = words,
            ("illegal", _) => self.illegal.extend(words.iter().map(|digits| hexadecimal(digits) as u8)),
            ("pc", _) => self.pc = value,
            ("registers", Some(pair)) => self.registers.push(pair),
            ("fields", Some((fields, place))) => self.fields.extend(fields.split(", ").map(|field| {
                let (name, bit) = field.split_once(' ').unwrap();
                (name, bit.parse().unwrap(), place)
            })),
            ("controls", _) => self.controls.push((words[0], hexadecimal(words[1]), hexadecimal(words[2]))),
            ("assembled_otherwise", _) => self.assembled_otherwise.extend(value.split(", ")),
            ("not_run", _) => self.not_run.extend(value.split(", ")),
            _ => panic!("cannot read `{key} {value}`"),
        }
    }
}
