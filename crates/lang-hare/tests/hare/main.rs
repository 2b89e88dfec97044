//! File tests of the Hare front end, run in the IR interpreter with `rt.ha` as their runtime.
//!
//! - `run/`: the `main` of each program must return, under every layout.
//! - `aborts.ha`: each function must abort on its own line, for the reason that its comment gives.
//! - `mistakes.txt`: each line is a program, which must get exactly the error that its comment starts.

use std::path::{Path, PathBuf};

use isacc_bits::Endian;
use isacc_ir::interpreter::{Host, Interpreter, Limits, Memory, Stop};
use isacc_ir::{DataLayout, Module, Signature};
use isacc_lang_hare::{Options, Unit, compile};
use isacc_source::{Diagnostics, Sources};

const ILP32: DataLayout = DataLayout::ILP32;
const LP64: DataLayout = DataLayout { word: 64, long: 64, pointer: 64, code_pointer: 64, va_list_size: 24, ..ILP32 };
const SMALL: DataLayout =
    DataLayout { word: 16, int: 16, pointer: 16, code_pointer: 16, largest_alignment: 2, va_list_size: 2, ..ILP32 };
const LAYOUTS: [(&str, DataLayout); 5] = [
    ("lp64", LP64),
    ("big-endian", DataLayout { endian: Endian::Big, largest_alignment: 4, ..ILP32 }),
    ("16-bit", SMALL),
    ("16-bit units", DataLayout { unit: 16, largest_alignment: 1, va_list_size: 1, ..SMALL }),
    (
        "24-bit units",
        DataLayout { unit: 24, word: 24, int: 24, pointer: 24, code_pointer: 24, largest_alignment: 1, ..SMALL },
    ),
];

/// Allocates, and turns an abort into its line and reason.
struct System;

impl Host for System {
    fn call(&mut self, name: &str, _: &Signature, arguments: &[u128], memory: &mut Memory) -> Result<Vec<u128>, Stop> {
        match (name, &Vec::from_iter(arguments.iter().map(|&argument| argument as u64))[..]) {
            ("rt.malloc", &[size]) => Ok(vec![if size > 4000 { 0 } else { memory.allocate(size, 8)?.into() }]),
            ("rt.free", _) => Ok(Vec::new()),
            ("memmove", &[to, _, 0]) => Ok(vec![to.into()]),
            ("memmove", &[to, from, size]) => {
                let units = memory.read(from, size)?.to_vec();
                memory.write(to, size)?.copy_from_slice(&units);
                Ok(vec![to.into()])
            }
            ("rt.abort_fixed", [_, line, _, reason]) => Err(Stop::Invalid(format!("line {line}: reason {reason}"))),
            ("rt.abort", [_, line, ..]) => Err(Stop::Invalid(format!("line {line}: a message"))),
            _ => Err(Stop::Undefined(name.into())),
        }
    }
}

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hare").join(name)
}

fn read(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

/// The module with `wanted` in it, or the diagnostics.
fn build(text: &str, layout: &DataLayout, wanted: &str) -> Result<Module, String> {
    let (sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let unit = |namespace: &str, text: &str| Unit {
        namespace: namespace.into(),
        files: vec![sources.add("a.ha", text)],
        ..Unit::default()
    };
    let units = [unit("rt", include_str!("rt.ha")), unit("", text)];
    let options =
        Options { layout: layout.clone(), main: Some("main".into()), wanted: [wanted.into()].into_iter().collect() };
    let module = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20);
        thread.spawn_scoped(scope, || compile(&sources, &units, &options, &mut diagnostics)).unwrap().join().unwrap()
    });
    if let Some(Err(fault)) = module.as_ref().map(isacc_ir::verify) {
        panic!("{}\n{text}", fault.render(&sources, false));
    }
    module.ok_or_else(|| diagnostics.render(&sources, false))
}

fn run(text: &str, layout: &DataLayout, function: &str) -> Result<(), String> {
    let module = build(text, layout, function)?;
    let outcome =
        Interpreter::new(&module, System, Limits::new(layout)).and_then(|mut program| program.call(function, &[]));
    outcome.map(drop).map_err(|stop| stop.to_string())
}

fn programs() -> Vec<(String, String)> {
    let names =
        std::fs::read_dir(path("run")).unwrap().map(|entry| format!("run/{}", entry.unwrap().file_name().display()));
    let mut programs = Vec::from_iter(names.map(|name| (name.clone(), read(&name))));
    programs.sort();
    assert!(!programs.is_empty());
    programs
}

fn assert_none(failures: impl Iterator<Item = String>) {
    let failures = Vec::from_iter(failures);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn programs_run_under_every_layout() {
    assert_none(programs().iter().flat_map(|(name, text)| {
        LAYOUTS.into_iter().filter_map(move |(label, layout)| {
            run(text, &layout, "main").err().map(|why| format!("{name} under {label}: {why}"))
        })
    }));
}

#[test]
fn layouts_and_tags_are_those_of_the_abi() {
    assert_eq!(run(&read("abi.ha"), &LP64, "main"), Ok(()));
}

#[test]
fn a_pointer_to_a_later_function_type_is_a_code_pointer() {
    assert_eq!(run(&read("pointers.ha"), &DataLayout { code_pointer: 32, ..SMALL }, "main"), Ok(()));
}

#[test]
fn shared_unions_are_searched_once() {
    let level = |depth: usize| {
        format!("type a{0} = (a{depth} | b{depth}); type b{0} = (a{depth} | b{depth} | void);", depth + 1)
    };
    let types = "type a0 = (u8 | bool); type b0 = (i8 | bool);".to_owned() + &String::from_iter((0..60).map(level));
    for value in ["\"text\"", "[1, 2]"] {
        let said = build(&format!("{types} fn f() a60 = {value};"), &LP64, "f").unwrap_err();
        assert!(said.contains("expected `a60`"), "{said}");
    }
}

#[test]
fn checks_abort_with_their_line() {
    let text = read("aborts.ha");
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| line.starts_with("export")) {
        let (name, reason) = (line.split([' ', '(']).nth(2).unwrap(), line.split_once("// ").unwrap().1);
        for (_, layout) in &LAYOUTS[..3] {
            assert_eq!(run(&text, layout, name), Err(format!("line {number}: {reason}")), "{name}");
        }
    }
}

#[test]
fn mistakes_get_one_error_each() {
    assert_none(read("mistakes.txt").lines().filter(|line| !line.is_empty()).filter_map(|line| {
        let (program, wanted) = line.rsplit_once(" // ").unwrap();
        let said = build(program, &LP64, "main").err().unwrap_or_default();
        let errors =
            Vec::from_iter(said.lines().filter_map(|line| line.strip_prefix("a.ha:1:")?.split_once(": error: ")));
        (!matches!(errors[..], [(_, message)] if message.starts_with(wanted))).then(|| format!("{line}\n{said}"))
    }));
}

#[test]
fn a_block_shows_all_its_mistakes_but_not_their_echoes() {
    let said = build("fn f() void = { let a: u8 = 300; a += 1; nope(); let b = \"\" + 1; };", &LP64, "f").unwrap_err();
    assert_eq!(said.matches("error:").count(), 3, "{said}");
}

#[test]
fn floats_are_read_to_the_last_bit() {
    let pairs = [
        ("0x1p-1074", 1),
        ("0x1.8p-1074", 2),
        ("0x1p-1075", 0),
        ("0x1.00000000000008000001p0", 1f64.to_bits() + 1),
        ("0x1.fffffffffffffp1023", f64::MAX.to_bits()),
    ];
    for (literal, bits) in pairs {
        assert_eq!(
            run(&format!("export fn main() void = assert(*(&{literal}: *u64) == {bits});"), &LP64, "main"),
            Ok(()),
            "{literal}"
        );
    }
}

#[test]
fn depth_has_a_limit_and_below_it_all_works() {
    let shapes = [
        ("(", "1", ")"),
        ("-", "1", ""),
        ("", "x", " + x"),
        ("{ yield ", "1", "; }"),
        ("if (x > 0) 1 else ", "2", ""),
        ("", "x", ": int"),
    ];
    for (before, middle, after) in shapes {
        let program = |depth: usize| {
            format!("export fn f(x: int) int = {}{middle}{};", before.repeat(depth), after.repeat(depth))
        };
        assert!(build(&program(900), &LP64, "f").is_ok(), "{before}{after}");
        assert!(build(&program(100_000), &LP64, "f").unwrap_err().contains("nested more than"), "{before}{after}");
    }
    let chain =
        String::from_iter((0..20_000).map(|index| format!("def A{index} = A{};", index + 1))) + "def A20000 = 1;";
    assert!(build(&chain, &LP64, "f").unwrap_err().contains("depend on each other"));
    let defers = format!(
        "export fn f(x: bool) void = {{ {} void; {} }};",
        "for (x) { defer { ".repeat(40),
        "}; if (x) break; if (x) continue; };".repeat(40)
    );
    assert!(build(&defers, &LP64, "f").unwrap_err().contains("operations"));
}

/// Whatever is made of a good program, the result is an error or valid IR, and never a panic.
#[test]
fn damaged_programs_are_refused_or_compiled() {
    let (mut random, mut compiled) = (fastrand::Rng::with_seed(8), 0);
    for (_, text) in programs() {
        let words = Vec::from_iter(text.split_inclusive(|letter: char| !letter.is_alphanumeric()).flat_map(|word| {
            let (name, mark) = word.split_at(word.trim_end_matches(|letter: char| !letter.is_alphanumeric()).len());
            [name, mark].into_iter().filter(|part| !part.is_empty())
        }));
        let is_name = |word: &str| word.starts_with(char::is_alphanumeric);
        for _ in 0..std::env::var("HARE_MUTANTS").map_or(200, |count| count.parse().unwrap()) {
            let (mut damaged, at) = (words.clone(), random.usize(..words.len()));
            damaged[at] = std::iter::repeat_with(|| words[random.usize(..words.len())])
                .find(|word| is_name(word) == is_name(words[at]))
                .unwrap();
            compiled += usize::from(build(&damaged.concat(), &LP64, "main").is_ok());
        }
    }
    assert!(compiled > 0);
}
