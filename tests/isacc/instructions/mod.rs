//! Random instances of every described instruction, against GNU's assembler and against the host or QEMU.
//!
//! A target takes part by having a file in `targets/`. `ISACC_DRAWS` sets the number of instances of each
//! instruction, for a longer search.

mod draw;
mod encodings;
mod model;
mod results;
mod target;

use std::collections::BTreeMap;
use std::process::Command;

use isacc_cpu::{Cpu, RuleId};

use crate::{Folder, sources, toolchain};
use target::Target;

#[test]
#[ignore = "needs GCC and binutils for x86-64"]
fn x86_64() {
    check("x86_64");
}

#[test]
#[ignore = "needs GCC, binutils and QEMU for ARM"]
fn arm() {
    check("arm");
}

#[test]
#[ignore = "needs GCC, binutils and QEMU for AArch64"]
fn aarch64() {
    check("aarch64");
}

#[test]
#[ignore = "needs GCC, binutils and QEMU for RISC-V"]
fn riscv64() {
    check("riscv64");
}

fn check(name: &'static str) {
    let (target, sources) = (&Target::read(name), sources());
    let toolchain = toolchain(&sources, &target.description);
    let draws = std::env::var("ISACC_DRAWS").map_or(24, |count| count.parse().unwrap());
    let mut trial = Trial { target, cpu: toolchain.cpu(), folder: Folder::with(&[]), failures: BTreeMap::new() };
    let instances = draw::instances(trial.cpu, draws);
    let accepted = trial.compare_encodings(&instances);
    let run = trial.compare_results(&accepted);
    println!("{name}: {} instances, {} that GNU takes, {run} run", instances.len(), accepted.len());
    let failures = Vec::from_iter(trial.failures.into_values());
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

struct Trial<'a> {
    target: &'a Target,
    cpu: &'a Cpu,
    folder: Folder,
    /// The first of each kind for each instruction.
    failures: BTreeMap<(&'static str, RuleId), String>,
}

impl Trial<'_> {
    fn fail(&mut self, kind: &'static str, instance: &draw::Instance, detail: String) {
        self.failures.entry((kind, instance.id)).or_insert_with(|| format!("{kind}: `{}` {detail}", instance.text));
    }

    fn gnu(&self, tool: &str) -> Command {
        self.folder.outside(&format!("{}{tool}", self.target.tools))
    }
}

fn is_listed(starts: &[&str], instance: &draw::Instance) -> bool {
    starts.iter().any(|start| instance.text.starts_with(start))
}
