//! The assembler's tests. A new regression test is one source file in `cases/CPU/`; see `cases.rs`.

mod cases;
mod game;
mod items;
mod overlaps;
mod round_trip;
mod vectors;

use std::path::{Path, PathBuf};

use isacc_asm::Options;
use isacc_cpu::Cpu;
use isacc_link::Input;
use isacc_object::{Object, Program};
use isacc_source::{Diagnostics, Sources};

const CPUS: [&str; 9] =
    ["amo", "riscv32", "symphony", "accumulator", "delayed", "orthogonal", "pairs", "predicated", "two-registers"];

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Runs a step that must succeed.
fn succeed<T>(sources: &Sources, step: impl FnOnce(&mut Diagnostics) -> Option<T>) -> T {
    let mut diagnostics = Diagnostics::default();
    step(&mut diagnostics).unwrap_or_else(|| panic!("{}", diagnostics.render(sources, false)))
}

fn describe(text: &str) -> Cpu {
    let sources = Sources::default();
    succeed(&sources, |diagnostics| isacc_cpu::parse(&sources, &sources.add("test.cpu", text), &|_| None, diagnostics))
}

fn cpu(name: &str) -> Cpu {
    let read = |folder| std::fs::read_to_string(repository(&format!("{folder}/{name}.cpu")));
    describe(&read("targets").or_else(|_| read("tests/cpus")).unwrap())
}

/// The file's name chooses the dialect.
fn assemble(cpu: &Cpu, sources: &Sources, name: &str, text: &str) -> Object {
    let files = [sources.add(name, text)];
    succeed(sources, |diagnostics| isacc_asm::assemble(cpu, sources, &files, &Options::default(), diagnostics))
}

fn try_link(cpu: &Cpu, object: &Object, diagnostics: &mut Diagnostics) -> Option<Program> {
    let options = isacc_link::Options { drops_unused: false, ..isacc_link::Options::new(cpu.board("sim").unwrap()) };
    isacc_link::link(cpu, &[Input::Object(object)], &options, diagnostics).ok().map(|linked| linked.program)
}

fn build(cpu: &Cpu, sources: &Sources, name: &str, text: &str) -> Program {
    succeed(sources, |diagnostics| try_link(cpu, &assemble(cpu, sources, name, text), diagnostics))
}

/// The bytes of code memory, from the lowest address.
fn image(cpu: &Cpu, program: &Program) -> Vec<u8> {
    let options = isacc_link::ImageOptions::new(isacc_link::Format::Binary);
    isacc_link::images(cpu, program, &options).unwrap().swap_remove(0).bytes
}

fn bytes(cpu: &Cpu, name: &str, text: &str) -> Vec<u8> {
    image(cpu, &build(cpu, &Sources::default(), name, text))
}

/// The image that GNU's assembler and linker make of RISC-V text, at address 0.
fn gnu_bytes(name: &str, text: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("test.s"), text).unwrap();
    for line in [
        "as -march=rv32im_zicsr_zifencei -mno-relax test.s -o test.o",
        "ld -m elf32lriscv -Ttext=0 -e 0 test.o -o test.elf",
        "objcopy -O binary -j .text test.elf test.bin",
    ] {
        let (tool, flags) = line.split_once(' ').unwrap();
        let mut command = std::process::Command::new(format!("riscv64-linux-gnu-{tool}"));
        let output = command.args(flags.split(' ')).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    std::fs::read(folder.join("test.bin")).unwrap()
}
