//! On a CPU invented at random, compiled programs agree with the IR interpreter, or `check` says what is missing.

mod design;

use std::path::Path;

use isacc::{Diagnostics, Input, Options, Toolchain};
use isacc_emu::{Buffers, Counts, Stop};
use isacc_ir::interpreter::{self, Host, Interpreter, Limits, Memory};
use rayon::prelude::*;

use crate::runner::LEVELS;

const CORE: [&str; 14] = [
    "bit_fields",
    "comparisons",
    "conversions",
    "function_pointers",
    "long_arithmetic",
    "many_arguments",
    "memory_blocks",
    "recursion",
    "register_pressure",
    "shifts",
    "structs_by_value",
    "switches",
    "tiny_sort",
    "varargs",
];

/// CPUs with a word of three units and no narrower load; that add only by subtracting; and with hardly a register to spare.
const AWKWARD: [u64; 7] = [95, 323, 402, 760, 383, 799, 883];

/// How many of those each CPU runs.
const SHARE: usize = 4;

/// The host device as the interpreter sees it.
struct Ports {
    output: u64,
    printed: Vec<u8>,
}

impl Host for Ports {
    fn address_of(&mut self, _: &str, memory: &mut Memory) -> Option<u64> {
        memory.allocate(1, 1).ok()
    }

    fn store(&mut self, address: u64, _: u32, value: u128) -> Result<(), interpreter::Stop> {
        if address != self.output {
            return Err(interpreter::Stop::Exit(value as i64));
        }
        self.printed.push(value as u8);
        Ok(())
    }
}

fn interpreted(toolchain: &Toolchain, input: Input, diagnostics: &mut Diagnostics) -> Option<Vec<u8>> {
    let mut options = Options::default();
    options.level = isacc::Level::None;
    let module = toolchain.build_ir(&[input], &options, diagnostics)?;
    let ports = Ports { output: toolchain.cpu().board("sim")?.devices[0].address?, printed: Vec::new() };
    let mut interpreter = Interpreter::new(&module, ports, Limits::new(&module.layout)).ok()?;
    (interpreter.call("__start", &[]) == Err(interpreter::Stop::Exit(0))).then_some(interpreter.host.printed)
}

fn compare(
    toolchain: &Toolchain,
    name: &str,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Result<(), String>> {
    let path = crate::repository().join(format!("tests/programs/{name}.c"));
    let expected = interpreted(toolchain, toolchain.read(&path, None, diagnostics)?, diagnostics)?;
    let built = toolchain.build(&[toolchain.read(&path, None, diagnostics)?], options, diagnostics)?;
    let (mut machine, mut host) = (toolchain.machine("sim", diagnostics)?, Buffers::default());
    machine.load(&built.program).ok()?;
    Some(match machine.run(&mut host, Counts::instructions(300_000_000)) {
        Stop::Exit(0) if host.output == expected => Ok(()),
        stop => Err(format!("{stop:?} after printing\n{}", String::from_utf8_lossy(&host.output))),
    })
}

/// Whether the CPU can run C.
fn try_cpu(seed: u64) -> Result<bool, String> {
    let text = design::description(seed);
    let description = text.clone().into_bytes();
    let sources =
        isacc::sources(
            move |path: &Path| {
                if path.ends_with("invented.cpu") { Ok(description.clone()) } else { std::fs::read(path) }
            },
        );
    let mut diagnostics = Diagnostics::default();
    let failure = |what: &str, diagnostics: &Diagnostics| {
        format!("CPU {seed}: {what}\n{}{text}", diagnostics.render(&sources, false))
    };
    let toolchain = Toolchain::new(&sources, "invented.cpu", &mut diagnostics)
        .ok_or_else(|| failure("it does not load", &diagnostics))?;
    toolchain.check(&mut diagnostics);
    if diagnostics.has_errors() {
        let names_a_lack = |error: &isacc::Diagnostic| {
            error
                .notes
                .iter()
                .any(|note| note.message.starts_with("it needs") || note.message.starts_with("the ABI must"))
        };
        let is_explained =
            diagnostics.0.iter().filter(|said| said.severity == isacc_source::Severity::Error).all(names_a_lack);
        return if is_explained { Ok(false) } else { Err(failure("`check` fails", &diagnostics)) };
    }
    let (mut random, mut options) = (fastrand::Rng::with_seed(seed), Options::default());
    for name in random.choose_multiple(CORE, SHARE) {
        let (level, mut diagnostics) = (LEVELS[random.usize(..LEVELS.len())], Diagnostics::default());
        options.level = level.1;
        let outcome = compare(&toolchain, name, &options, &mut diagnostics)
            .unwrap_or(Err("it does not build or interpret".into()));
        outcome.map_err(|why| failure(&format!("{name} at -O{}: {why}", level.0), &diagnostics))?;
    }
    Ok(true)
}

#[test]
fn invented_cpus_run_c_or_say_what_they_lack() {
    let outcomes: Vec<_> = crate::seeds(0..25).into_par_iter().chain(AWKWARD).map(try_cpu).collect();
    let failures = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()));
    let capable = outcomes.iter().filter(|outcome| outcome == &&Ok(true)).count();
    println!("{capable} of {} CPUs ran C, and {} failed", outcomes.len(), failures.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(2 * capable >= outcomes.len(), "most CPUs should be able to run C");
}
