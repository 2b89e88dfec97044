//! The runtime apart from any back end: in the IR interpreter on data models that are far apart, and against the host.

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use isacc_bits::{Endian, Width, mask};
use isacc_ir::interpreter::{Host, Interpreter, Limits, Memory, Stop};
use isacc_ir::{DataLayout, Linker, Module};
use isacc_lang_c::Options;
use isacc_source::{Diagnostics, Sources};

use crate::{files_in, read, repository};

const OUTPUT_PORT: u64 = 8;
const EXIT_PORT: u64 = 16;

const BYTES_8: DataLayout = DataLayout {
    word: 8,
    pointer: 24,
    va_list_size: 3,
    char_is_signed: false,
    largest_alignment: 1,
    double: 32,
    ..BYTES_16
};
const BYTES_16: DataLayout = DataLayout {
    word: 16,
    int: 16,
    pointer: 16,
    code_pointer: 16,
    wchar: 16,
    largest_alignment: 2,
    va_list_size: 2,
    endian: Endian::Big,
    ..DataLayout::ILP32
};
const WORDS_16: DataLayout =
    DataLayout { unit: 16, largest_alignment: 1, va_list_size: 1, endian: Endian::Little, ..BYTES_16 };
const WORDS_24: DataLayout = DataLayout {
    unit: 24,
    word: 24,
    short: 24,
    int: 24,
    long: 48,
    long_long: 72,
    pointer: 24,
    wchar: 24,
    endian: Endian::Big,
    ..WORDS_16
};
const WORDS_32: DataLayout = DataLayout { unit: 32, word: 32, short: 32, int: 32, pointer: 32, wchar: 32, ..WORDS_16 };
const BYTES_64: DataLayout =
    DataLayout { word: 64, long: 64, pointer: 64, code_pointer: 64, va_list_size: 8, ..DataLayout::ILP32 };

/// Any warning fails the test.
fn compile(sources: &Sources, path: &Path, options: &Options) -> Module {
    let mut diagnostics = Diagnostics::default();
    let module = isacc_lang_c::compile(sources, &sources.load(path).unwrap(), options, &mut diagnostics);
    assert!(diagnostics.0.is_empty(), "{}", diagnostics.render(sources, false));
    module.unwrap()
}

#[derive(Default)]
struct Board {
    output: Vec<u8>,
    heap: Option<u64>,
}

impl Host for Board {
    fn address_of(&mut self, name: &str, memory: &mut Memory) -> Option<u64> {
        const HEAP_SIZE: u64 = 40_000;
        let start = *self.heap.get_or_insert_with(|| memory.allocate(HEAP_SIZE, 1).unwrap());
        Some(if name == "__heap_end" { start + HEAP_SIZE } else { start })
    }

    fn store(&mut self, address: u64, _: Width, value: u128) -> Result<(), Stop> {
        match address {
            OUTPUT_PORT => self.output.push(value as u8),
            EXIT_PORT => return Err(Stop::Exit(value as i64)),
            _ => return Err(Stop::BadAddress(address)),
        }
        Ok(())
    }
}

fn check_program(sources: &Sources, path: &Path, options: &Options, runtime: &Module) -> Result<(), String> {
    let mut linker = Linker::new(options.layout.clone());
    linker.add(compile(sources, path, options));
    linker.add_library(runtime.clone());
    let module = linker.finish().unwrap();
    let mut interpreter = Interpreter::new(&module, Board::default(), Limits::new(&module.layout)).unwrap();
    let stop = interpreter.call("__start", &[]).unwrap_err();
    let output = String::from_utf8_lossy(&interpreter.host.output);
    if stop == Stop::Exit(0) && output == read(path.with_extension("expected")) {
        return Ok(());
    }
    Err(format!("{} printed:\n{output}{}", path.display(), interpreter.explain(&stop).render(sources, false)))
}

fn check_helpers(runtime: &Module) {
    let (word, mut random) = (runtime.layout.word, fastrand::Rng::with_seed(1));

    let modes = [("qi", 8), ("hi", 16), ("psi", 24), ("si", 32), ("pdi", 48), ("di", 64), ("ti", 128 - 128 % word)];
    let modes =
        modes.map(|(mode, width)| (mode, if word.is_power_of_two() { width } else { width.next_multiple_of(word) }));
    let mut interpreter = Interpreter::new(runtime, Board::default(), Limits::new(&runtime.layout)).unwrap();
    for (mode, width) in modes.into_iter().filter(|(_, width)| width % word == 0).flat_map(|mode| [mode; 60]) {
        let mut operand = || ((random.i128(..) >> (128 - random.u32(1..=width))) as u128) & mask(width);
        let (a, b, count) = (operand(), operand().max(1), random.u32(..width));
        let signed = |value: u128| ((value << (128 - width)) as i128) >> (128 - width);
        let cases: [(&str, &[u128], u128); 11] = [
            ("mul", &[a, b], a.wrapping_mul(b)),
            ("udiv", &[a, b], a / b),
            ("umod", &[a, b], a % b),
            ("div", &[a, b], signed(a).wrapping_div(signed(b)) as u128),
            ("mod", &[a, b], signed(a).wrapping_rem(signed(b)) as u128),
            ("ashl", &[a, count.into()], a << count),
            ("lshr", &[a, count.into()], a >> count),
            ("ashr", &[a, count.into()], (signed(a) >> count) as u128),
            ("clz", &[a], (a.leading_zeros() - (128 - width)).into()),
            ("ctz", &[a], a.trailing_zeros().min(width).into()),
            ("popcount", &[a], a.count_ones().into()),
        ];
        for (operation, operands, expected) in cases {
            let name = format!("__{operation}{mode}{}", operands.len() + 1);
            assert_eq!(interpreter.call(&name, operands), Ok(vec![expected & mask(width)]), "{name}{operands:x?}");
        }
    }
}

fn check_model(layout: DataLayout, macros: &[&str]) {
    let sources = Sources::new(|path: &Path| fs::read(path));
    let mut options = Options::new(layout.clone());
    options.preprocess.user_folders.push(repository().join("runtime/include"));
    let mut inside = Options { builtins: false, common: false, ..options.clone() };
    let ports = [format!("__ISACC_OUTPUT__ {OUTPUT_PORT}"), format!("__ISACC_EXIT__ {EXIT_PORT}")];
    for definition in ports.iter().map(String::as_str).chain(macros.iter().copied()).chain(["__ISACC_EXIT_HANDLERS__"])
    {
        inside.preprocess.prelude += &format!("#define {definition}\n");
    }
    let portable = ["arithmetic", "float", "libc", "start"].map(|folder| files_in(format!("runtime/{folder}"), "c"));
    let modules = portable.iter().flatten().map(|path| compile(&sources, path, &inside));
    let runtime = Module::link(layout.clone(), modules).unwrap();
    check_helpers(&runtime);

    let mut programs = files_in("tests/programs", "c");
    programs.retain(|path| layout.double == 64 || !path.file_name().unwrap().to_string_lossy().starts_with("large_"));
    let failures = programs.iter().filter_map(|path| check_program(&sources, path, &options, &runtime).err());
    let report = failures.collect::<Vec<_>>().join("\n");
    assert!(report.is_empty(), "{report}");
}

macro_rules! data_models {
    ($($name:ident: $layout:expr, $macros:expr;)*) => {$(
        #[test]
        fn $name() {
            let builder = thread::Builder::new().stack_size(isacc_lang_c::STACK_SIZE);
            builder.spawn(|| check_model($layout, &$macros)).unwrap().join().unwrap();
        }
    )*};
}

data_models! {
    eight_bits_with_short_double_and_odd_pointers: BYTES_8, ["__OPTIMIZE_SIZE__"];
    sixteen_bits_big_endian: BYTES_16, ["__ISACC_STACK_GROWS_UP__"];
    sixteen_bit_char: WORDS_16, ["__ISACC_HAS_BARREL_SHIFT__", "__ISACC_HAS_MULTIPLY__"];
    twenty_four_bit_char: WORDS_24, ["__ISACC_HAS_BARREL_SHIFT__"];
    thirty_two_bit_char: WORDS_32, ["__ISACC_HAS_BARREL_SHIFT__"];
    sixty_four_bits: BYTES_64, ["__ISACC_HAS_BARREL_SHIFT__", "__ISACC_HAS_MULTIPLY__"];
}

#[test]
#[ignore = "needs GCC, binutils and glibc"]
fn agrees_with_the_host() {
    assert!(Command::new(repository().join("tests/runtime/run")).status().unwrap().success());
}
