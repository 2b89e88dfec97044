//! Frames are derived from the code, so they are checked at every instruction that runs.

use isacc::{Debugging, Diagnostics, Input, Language, Level, Options, Toolchain};
use isacc_debug::{Atlas, backtrace};
use isacc_emu::{Buffers, Stop};
use isacc_object::Program;

use super::{SHAPES, target};
use crate::{sources, toolchain};

fn with_program(name: &str, source: &str, level: Level, check: impl FnOnce(&Toolchain, Program)) {
    let sources = sources();
    let (mut options, mut diagnostics) = (Options::default(), Diagnostics::default());
    (options.level, options.board, options.compile.debugging) = (level, "sim".into(), Debugging::Full);
    let toolchain = toolchain(&sources, &target(name));
    let built =
        toolchain.build(&[Input::Source(sources.add("own.c", source), Language::C)], &options, &mut diagnostics);
    check(&toolchain, built.unwrap_or_else(|| panic!("{name}: {diagnostics:?}")).program);
}

#[test]
fn every_instruction_has_a_backtrace_to_main() {
    let odd = ["examples/cpus/digital.cpu", "examples/cpus/etca.cpu", "examples/cpus/leros.cpu"].into_iter().chain([
        "tests/cpus/accumulator.cpu",
        "tests/cpus/delayed.cpu",
        "tests/cpus/orthogonal.cpu",
        "tests/cpus/pairs.cpu",
        "tests/cpus/predicated.cpu",
    ]);
    let mut failures = Vec::new();
    for (name, level) in
        isacc::built_in_targets().chain(odd).flat_map(|name| [(name, Level::None), (name, Level::Speed)])
    {
        with_program(name, include_str!("../../debug/frames.c"), level, |toolchain, program| {
            let (atlas, mut machine) =
                (Atlas::new(toolchain.cpu(), &program), toolchain.machine("sim", &mut Diagnostics::default()).unwrap());
            // A pointer in two registers tells nothing between the instructions that move its halves.
            let longest_gap = if toolchain.cpu().abi.as_ref().unwrap().stack.pointer.len() > 1 { 4 } else { 0 };
            let (mut gap, mut checked) = (0, 0);
            machine.load(&program).unwrap();
            let stop = loop {
                let text = backtrace(&atlas, &machine);
                let is_own = text.lines().next().is_some_and(|line| line.contains("own.c"));
                let is_whole = text.lines().last().is_some_and(|line| line.contains("main () at own.c"))
                    && (text.contains("relay ()") || !text.contains("early ()") && !text.contains("table ()"));
                (gap, checked) = (if is_own && !is_whole { gap + 1 } else { 0 }, checked + u32::from(is_own));
                if gap > longest_gap {
                    return failures.push(format!("{name} at {level:?}:\n{text}"));
                }
                if let Some(stop) = machine
                    .step(&mut Buffers::default())
                    .or((machine.counts().instructions > 100_000).then_some(Stop::Limit))
                {
                    break stop;
                }
            };
            assert!(stop.status() == 0 && checked > 200, "{name}: {stop:?} after {checked}");
        });
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn damaged_information_still_gives_a_backtrace() {
    with_program("riscv32", SHAPES, Level::None, |toolchain, program| {
        let mut machine = toolchain.machine("sim", &mut Diagnostics::default()).unwrap();
        machine.load(&program).unwrap();
        machine.set_breakpoints(
            program.symbols.iter().filter(|symbol| symbol.name == "area").map(|symbol| symbol.address),
        );
        machine.run(&mut Buffers::default(), isacc_emu::Counts::instructions(100_000));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let mut damaged = program.clone();
            for section in damaged.sections.iter_mut().filter(|section| section.name.starts_with(".debug")) {
                let index = random.usize(..section.bytes.len());
                section.bytes[index] = random.u8(..);
            }
            assert!(backtrace(&Atlas::new(toolchain.cpu(), &damaged), &machine).lines().count() >= 3);
        }
    });
}
