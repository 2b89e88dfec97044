//! Calls the library's routines in the emulator, and holds every call to the ABI.
//!
//! A property draws arguments, says in [`Rig::memory`] what the routine should do to memory, and
//! calls it. Each property runs on its module alone and on the whole library.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use isacc::{Diagnostics, Input, Language, Options};
use isacc_cpu::{Cpu, RegisterId};
use isacc_emu::{Buffers, Counts, Machine, Stop};

use crate::{files_in, read, repository, sources, toolchain};

pub const OK: u32 = 0;
pub const INVALID: u32 = 1;
pub const OVERFLOW: u32 = 3;
pub const NOT_FOUND: u32 = 5;
pub const NO_ROOM: u32 = 7;

/// Where routines are given memory to work on.
pub const ARENA: u32 = 0x12_3400;
pub const ARENA_SIZE: u32 = 2048;

const STACK: u32 = 0xFD_FF00;
const CALLER_FRAME: &[u8] = b"the caller's own stack";

/// The trials of each property, in each of the two programs.
fn cases() -> u64 {
    std::env::var("ISACC_CASES").map_or(40, |count| count.parse().unwrap())
}

/// A routine's name, and one random trial of it.
pub type Property = (&'static str, fn(&mut Rig));

const MODULES: [(&str, &[Property]); 15] = [
    ("array", super::blocks::ARRAY),
    ("bits", super::numbers::BITS),
    ("console", super::devices::CONSOLE),
    ("divide", super::numbers::DIVIDE),
    ("format", super::text::FORMAT),
    ("graphics", super::devices::GRAPHICS),
    ("heap", super::blocks::HEAP),
    ("keyboard", super::devices::KEYBOARD),
    ("math", super::numbers::MATH),
    ("memory", super::blocks::MEMORY),
    ("multiply", super::numbers::MULTIPLY),
    ("parse", super::text::PARSE),
    ("random", super::numbers::RANDOM),
    ("string", super::text::STRING),
    ("time", super::devices::TIME),
];

pub struct Rig<'a> {
    pub machine: Machine<'a>,
    pub host: Buffers,
    pub random: Rng,
    /// What the arena should hold.
    pub memory: Vec<u8>,
    /// The routine under test.
    pub routine: &'static str,
    cpu: &'a Cpu,
    labels: BTreeMap<String, u64>,
    /// What goes before a routine's name to make its label.
    prefix: String,
    was_called: bool,
}

/// What a routine left in r1 to r3, and in `flags`.
pub struct Returned {
    pub results: [u32; 3],
    pub status: u32,
}

impl Rig<'_> {
    /// A word, often at an edge of the signed or unsigned range, and of any length.
    pub fn word(&mut self) -> u32 {
        let magnitude = match self.random.u8(..4) {
            0 => [0, 1 << 31, 1 << self.random.u32(..32)][self.random.usize(..3)] - self.random.i64(-1..=1),
            1 => self.random.u32(..).into(),
            _ => (self.random.u32(..) >> self.random.u32(..32)).into(),
        };
        (if self.random.u8(..4) == 0 { -magnitude } else { magnitude }) as u32
    }

    pub fn words<const N: usize>(&mut self) -> [u32; N] {
        std::array::from_fn(|_| self.word())
    }

    /// An address of any alignment in one of the arena's four quarters, with 400 bytes after it.
    pub fn place(&mut self, quarter: u32) -> u32 {
        ARENA + quarter * ARENA_SIZE / 4 + self.random.u32(16..64)
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        self.machine.load_image(self.cpu.data, address.into(), bytes).unwrap();
    }

    pub fn read(&self, address: u32, length: usize) -> Vec<u8> {
        self.machine.read_units(self.cpu.data, address.into(), length as u64).iter().map(|&unit| unit as u8).collect()
    }

    /// Says that the arena should come to hold these bytes.
    pub fn expect(&mut self, address: u32, bytes: &[u8]) {
        self.memory[(address - ARENA) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Puts bytes in a quarter of the arena, and gives their address.
    pub fn put(&mut self, quarter: u32, bytes: &[u8]) -> u32 {
        let address = self.place(quarter);
        self.write(address, bytes);
        self.expect(address, bytes);
        address
    }

    pub fn put_string(&mut self, quarter: u32, text: &[u8]) -> u32 {
        self.put(quarter, &[text, b"\0"].concat())
    }

    fn register(&self, name: &str) -> RegisterId {
        self.cpu.registers.iter().find(|(_, register)| register.name == name).unwrap().0
    }

    /// Calls any routine of the module, with rubbish in the registers that hold no argument.
    pub fn call_other(&mut self, routine: &str, arguments: &[u32]) -> Returned {
        let back = self.labels["back"];
        let mut values = Vec::from_iter((1..=12).map(|number| (format!("r{number}"), self.random.u32(..))));
        values.iter_mut().zip(arguments).for_each(|(value, &argument)| value.1 = argument);
        values.extend([("sp".into(), STACK), ("r13".into(), back as u32), ("flags".into(), self.random.u32(..))]);
        for (name, value) in &values {
            self.machine.set_register(self.register(name), (*value).into());
        }
        self.machine.set_pc(self.labels[&format!("{}{routine}", self.prefix)]);
        self.was_called |= routine == self.routine;

        let limit = Counts::instructions(self.machine.counts().instructions + 10_000_000);
        assert_eq!((self.machine.run(&mut self.host, limit), self.machine.pc()), (Stop::Spin, back), "{arguments:x?}");
        let value = |name: &str| self.machine.register(self.register(name)) as u32;
        for (name, before) in &values[7..13] {
            assert_eq!(value(name), *before, "{name} is preserved; arguments {arguments:x?}");
        }
        assert_eq!(self.read(STACK, CALLER_FRAME.len()), CALLER_FRAME);
        Returned { results: ["r1", "r2", "r3"].map(value), status: value("flags") }
    }

    pub fn call(&mut self, arguments: &[u32]) -> Returned {
        self.call_other(self.routine, arguments)
    }

    /// Calls the routine, checks its results and the arena, and gives `flags`.
    #[track_caller]
    pub fn check(&mut self, arguments: &[u32], results: &[u32]) -> u32 {
        let returned = self.call(arguments);
        assert_eq!(&returned.results[..results.len()], results, "results for {arguments:x?}");
        assert_eq!(self.read(ARENA, self.memory.len()), self.memory, "memory for {arguments:x?}");
        returned.status
    }

    #[track_caller]
    pub fn check_fallible(&mut self, arguments: &[u32], results: &[u32], status: u32) {
        assert_eq!(self.check(arguments, results), status, "status for {arguments:x?}");
    }

    /// For a routine that looks for something: what it should find, and what it gives otherwise.
    #[track_caller]
    pub fn check_found(&mut self, arguments: &[u32], found: Option<u32>, otherwise: u32) {
        self.check_fallible(arguments, &[found.unwrap_or(otherwise)], found.map_or(NOT_FOUND, |_| OK));
    }

    fn try_out(&mut self, (routine, trial): Property, seeds: std::ops::Range<u64>) {
        (self.routine, self.was_called) = (routine, false);
        for seed in seeds {
            println!("{}{routine}, seed {seed}", self.prefix);
            (self.random, self.host) = (Rng::with_seed(seed), Buffers::default());
            self.random.fill(&mut self.memory);
            self.write(ARENA, &self.memory.clone());
            trial(self);
        }
        assert!(self.was_called, "the property of `{routine}` never calls it");
    }
}

/// Tests a module in a program that includes this file of the library.
fn test(file: &str, prefix: String, properties: &[Property], first_seed: u64) {
    let (sources, options) = (sources(), Options::default());
    let diagnostics = &mut Diagnostics::default();
    let toolchain = toolchain(&sources, "symphony");
    let text = format!("include start\nback: jmp back\ninclude {file} as library");
    let program = sources.add(repository().join("symphony/src/test.asm"), text);
    let built = toolchain.build(&[Input::Source(program, Language::Assembly)], &options, diagnostics);
    assert_eq!(diagnostics.render(&sources, false), "");

    let (program, mut machine) = (built.unwrap().program, toolchain.machine("sim", diagnostics).unwrap());
    machine.load(&program).unwrap();
    let labels = program.symbols.iter().map(|symbol| (symbol.name.clone(), symbol.address)).collect();
    let (host, random, memory) = (Buffers::default(), Rng::with_seed(0), vec![0; ARENA_SIZE as usize]);
    let mut rig =
        Rig { machine, host, random, memory, routine: "", cpu: toolchain.cpu(), labels, prefix, was_called: false };
    rig.write(STACK, CALLER_FRAME);
    let code = |rig: &Rig| rig.read(0x100, program.loaded().map(|section| section.size as usize).sum());
    let before = code(&rig);
    properties.iter().for_each(|&property| rig.try_out(property, first_seed..first_seed + cases()));
    assert!(code(&rig) == before, "{file} wrote over the code");
}

#[test]
fn each_module_keeps_its_contracts_alone() {
    MODULES.iter().for_each(|&(module, properties)| test(module, "library.".into(), properties, 0));
}

#[test]
fn each_module_keeps_its_contracts_in_the_whole_library() {
    MODULES.iter().for_each(|&(module, properties)| test("stdlib", format!("library.{module}_"), properties, cases()));
}

#[test]
fn every_routine_has_a_property_an_entry_point_and_a_c_declaration() {
    let folder = repository().join("symphony");
    let public = |path: &std::path::Path| -> Vec<String> {
        let text = read(path);
        let lines = text.lines().filter_map(|line| line.trim_start().strip_prefix("pub "));
        lines.filter(|line| !line.starts_with("const ")).map(|line| line.split(':').next().unwrap().into()).collect()
    };
    let mut routines = BTreeSet::new();
    for path in files_in(folder.join("src"), "asm") {
        let module = path.file_stem().unwrap().to_string_lossy();
        routines.extend(public(&path).iter().filter(|_| module != "stdlib").map(|name| format!("{module}.{name}")));
    }
    let tested = MODULES.iter().flat_map(|(module, all)| all.iter().map(move |(name, _)| format!("{module}.{name}")));
    assert_eq!(BTreeSet::from_iter(tested), routines);

    let entries = public(&folder.join("src/stdlib.asm"));
    assert_eq!(BTreeSet::from_iter(entries.iter().map(|name| name.replacen('_', ".", 1))), routines);

    let header = read(folder.join("include/symphony.h"));
    for routine in routines {
        let declaration = header.split(';').find(|part| part.ends_with(&format!("__asm__(\"{routine}\")")));
        assert!(declaration.is_some_and(|text| text.contains(&(routine.replace('.', "_") + "("))), "{routine}");
    }
}
