//! The emulator's tests.

mod devices;
mod differential;
mod stops;

use std::path::PathBuf;

use isacc_cpu::Cpu;
use isacc_emu::Machine;
use isacc_link::Input;
use isacc_source::{Diagnostics, Sources};

/// Runs a stage that must succeed.
fn expect<T>(stage: impl FnOnce(&Sources, &mut Diagnostics) -> Option<T>) -> T {
    let (sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    stage(&sources, &mut diagnostics).unwrap_or_else(|| panic!("{}", diagnostics.render(&sources, false)))
}

fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn describe(text: &str) -> Cpu {
    expect(|sources, diagnostics| {
        let built_in =
            |name: &str| Some(sources.add(name, std::fs::read(repository().join(format!("targets/{name}.cpu"))).ok()?));
        isacc_cpu::parse(sources, &sources.add("test.cpu", text), &built_in, diagnostics)
    })
}

/// The small CPU, with a board named `test`.
fn computer(board: &str) -> Cpu {
    describe(&format!("{}\nboard test {{ {board} }}", include_str!("cpus/computer.cpu")))
}

/// Assembles a program for the start of the small CPU's RAM.
fn with_machine<T>(board: &str, source: &str, test: impl FnOnce(&mut Machine) -> T) -> T {
    let (cpu, linked_for) = (computer(board), computer("ram 0 size 256"));
    let linked = expect(|sources, diagnostics| {
        let file = sources.add("test.s", format!(".global _start\n_start: {source}"));
        let object = isacc_asm::assemble(&cpu, sources, &[file], &Default::default(), diagnostics)?;
        let options = isacc_link::Options::new(linked_for.board("test")?);
        isacc_link::link(&cpu, &[Input::Object(&object)], &options, diagnostics).ok()
    });
    let mut machine = Machine::new(&cpu, cpu.board("test").unwrap()).unwrap();
    machine.load(&linked.program).unwrap();
    test(&mut machine)
}
