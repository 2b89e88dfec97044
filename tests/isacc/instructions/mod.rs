//! Random instances of every described instruction, against GNU's assembler and against the host or QEMU.
//!
//! A target takes part by having an entry in `targets`. `ISACC_DRAWS` sets the number of instances of each
//! instruction, for a longer search.

mod draw;
mod encodings;
mod model;
mod results;
mod targets;

use std::collections::BTreeMap;
use std::process::{Command, Output};

use isacc::cpu::{Cpu, RuleId};
use isacc::{Diagnostics, Toolchain};

use crate::{Folder, repository};

/// What cannot be learnt from a description. Places are C expressions, in which `context` is the `ucontext_t *` of a
/// signal, and `machine` its `mcontext_t *`.
struct Target {
    name: &'static str,
    /// What the names of GNU's tools start with.
    tools: &'static str,
    assembler_flags: &'static [&'static str],
    /// Lines that GNU's assembler reads first.
    preamble: &'static str,
    compiler_flags: &'static [&'static str],
    /// QEMU's command, for a host of another kind.
    emulator: &'static [&'static str],
    /// The shortest illegal instruction.
    illegal: &'static [u8],
    pc: &'static str,
    /// A register file or a list of names, and the place of register `n` of those.
    registers: &'static [(&'static str, &'static str)],
    /// Registers that are part of a place, from this bit up.
    fields: &'static [(&'static str, &'static str, u32)],
    /// Registers that start with the first number, but for random bits where the second has ones.
    controls: &'static [(&'static str, u64, u64)],
    /// How the lines start that GNU's assembler lacks, or rightly encodes in another way.
    assembled_otherwise: &'static [&'static str],
    /// How the lines start that a process cannot run, or whose results depend on the machine.
    not_run: &'static [&'static str],
}

impl Target {
    /// The file rather than the built-in copy, so that a change to it needs no new build.
    fn description(&self) -> String {
        format!("{}/targets/{}.cpu", repository().display(), self.name)
    }

    fn check(&self) {
        let (sources, mut diagnostics) =
            (isacc::sources(|path: &std::path::Path| std::fs::read(path)), Diagnostics::default());
        let toolchain = Toolchain::new(&sources, &self.description(), &mut diagnostics);
        let toolchain = toolchain.unwrap_or_else(|| panic!("{}", diagnostics.render(&sources, false)));
        let draws = std::env::var("ISACC_DRAWS").map_or(24, |count| count.parse().unwrap());
        let mut trial =
            Trial { target: self, cpu: toolchain.cpu(), folder: Folder::with(&[]), failures: BTreeMap::new() };
        let instances = draw::instances(trial.cpu, draws);
        let accepted = trial.compare_encodings(&instances);
        let run = trial.compare_results(&accepted);
        println!("{}: {} instances, {} that GNU takes, {run} run", self.name, instances.len(), accepted.len());
        let failures = Vec::from_iter(trial.failures.into_values());
        assert!(failures.is_empty(), "{} kinds of failure:\n{}", failures.len(), failures.join("\n"));
    }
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

    fn gnu(&self, tool: &str, arguments: &[&str]) -> Output {
        let name = format!("{}{tool}", self.target.tools);
        let output = Command::new(&name).args(arguments).env("LC_ALL", "C").current_dir(&self.folder.0).output();
        output.unwrap_or_else(|cause| panic!("cannot run {name}: {cause}"))
    }

    fn gnu_succeeds(&self, tool: &str, arguments: &[&str]) {
        let output = self.gnu(tool, arguments);
        assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

fn is_listed(starts: &[&str], instance: &draw::Instance) -> bool {
    starts.iter().any(|start| instance.text.starts_with(start))
}
