//! Compiles C for several imaginary CPUs, and compares what it does before and after optimization.

use std::path::Path;

use isacc_bits::Endian;
use isacc_ir::interpreter::{Host, Interpreter, Limits, Memory, Stop};
use isacc_ir::{Costs, DataLayout, Level, Linkage, Module, Signature, Terminator};
use isacc_opt::{Options, optimize};
use isacc_source::{Diagnostics, Sources};

pub const LEVELS: [Level; 4] = [Level::None, Level::Basic, Level::Speed, Level::Size];

pub struct Machine {
    pub name: &'static str,
    pub layout: DataLayout,
    pub costs: Costs,
}

/// No multiplier, no conditional values, and shifts by one bit at a time.
fn frugal(word: u32) -> Costs {
    Costs {
        shift_left: (0..word).collect(),
        shift_right: (0..word).collect(),
        multiply: 4 * word,
        multiply_high: None,
        divide: 12 * word,
        branch: 2,
        condition_value: None,
        offsets: 0..=15,
        registers: 7,
        ..Costs::uniform(word)
    }
}

pub fn machines() -> Vec<Machine> {
    let base = DataLayout::ILP32;
    let small = DataLayout { int: 16, pointer: 16, code_pointer: 16, wchar: 16, va_list_size: 2, ..base };
    let odd = DataLayout {
        word: 24,
        short: 24,
        int: 24,
        long: 48,
        long_long: 72,
        pointer: 24,
        code_pointer: 24,
        wchar: 24,
        largest_alignment: 1,
        va_list_size: 3,
        ..base
    };
    let machine = |name, layout, costs| Machine { name, layout, costs };
    vec![
        machine("risc", base.clone(), Costs::uniform(32)),
        machine(
            "wide",
            DataLayout {
                word: 64,
                long: 64,
                pointer: 64,
                code_pointer: 64,
                va_list_size: 8,
                char_is_signed: false,
                ..base
            },
            Costs { select: Some(1), branch: 4, indexed_addressing: true, ..Costs::uniform(64) },
        ),
        machine(
            "big-endian without a multiplier",
            DataLayout { endian: Endian::Big, ..base },
            Costs { multiply: 100, multiply_high: None, divide: 300, branch: 3, ..Costs::uniform(32) },
        ),
        machine(
            "8-bit",
            DataLayout { word: 8, largest_alignment: 1, ..small },
            Costs { indirect_jump: None, ..frugal(8) },
        ),
        machine("word-addressed", DataLayout { unit: 16, word: 16, largest_alignment: 1, ..small }, frugal(16)),
        machine("24-bit", odd, Costs::uniform(24)),
    ]
}

pub fn sources() -> Sources {
    Sources::new(|path: &Path| std::fs::read(path))
}

pub fn compile(path: &Path, text: &str, layout: &DataLayout) -> Module {
    let (sources, mut diagnostics) = (sources(), Diagnostics::default());
    let module = isacc_lang_c::compile(
        &sources,
        &sources.add(path, text),
        &isacc_lang_c::Options::new(layout.clone()),
        &mut diagnostics,
    );
    module.unwrap_or_else(|| panic!("{}", diagnostics.render(&sources, false)))
}

/// Records the arguments of every call to `emit`.
#[derive(Default)]
struct Trace(Vec<u128>);

impl Host for Trace {
    fn call(&mut self, name: &str, _: &Signature, arguments: &[u128], _: &mut Memory) -> Result<Vec<u128>, Stop> {
        self.0.extend(arguments);
        if name == "emit" { Ok(Vec::new()) } else { Err(Stop::Undefined(name.into())) }
    }
}

/// What `main` emits and returns.
pub fn observe(module: &Module) -> Result<Vec<u128>, Stop> {
    let limits = Limits { steps: 50_000_000, ..Limits::new(&module.layout) };
    let mut interpreter = Interpreter::new(module, Trace::default(), limits)?;
    let results = interpreter.call("main", &[])?;
    Ok([interpreter.host.0, results].concat())
}

pub fn optimized(module: &Module, level: Level, costs: &Costs) -> Module {
    let mut module = module.clone();
    optimize(&mut module, &Options { verify: true, ..Options::new(level, costs.clone()) });
    isacc_ir::verify(&module).unwrap();
    for block in
        module.symbols.values().filter_map(|symbol| symbol.function()).flat_map(|function| function.blocks.values())
    {
        assert!(!matches!(block.terminator, Terminator::Switch { .. }));
        assert!(costs.indirect_jump.is_some() || !matches!(block.terminator, Terminator::Table { .. }));
    }
    module
}

/// Leaves only `main` visible, as in a whole program.
pub fn internalize(module: &mut Module) {
    let defined =
        module.symbols.values_mut().filter(|symbol| !matches!(symbol.definition, isacc_ir::Definition::Declared));
    defined.filter(|symbol| symbol.name != "main").for_each(|symbol| symbol.linkage = Linkage::Internal);
}

/// Checks that a program behaves the same at each level. Returns how it behaves.
pub fn check(module: &Module, machine: &Machine, levels: &[Level], name: &str) -> Vec<u128> {
    let expected = observe(module).unwrap_or_else(|stop| panic!("{name} on {}: {stop}", machine.name));
    for &level in levels {
        let found = observe(&optimized(module, level, &machine.costs));
        assert!(found.as_ref() == Ok(&expected), "{name} on {} at {level:?}: {:?}", machine.name, found.err());
    }
    expected
}
