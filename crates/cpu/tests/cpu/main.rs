//! Tests of the description language, on the project's own descriptions and on small ones.

mod effects;
mod encodings;
mod mistakes;

use std::fs;
use std::path::{Path, PathBuf};

use isacc_cpu::{Cpu, lint, parse};
use isacc_source::{Diagnostics, Sources};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The descriptions in a folder of the project, in order.
fn descriptions_in(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "cpu")).collect();
    paths.sort();
    paths
}

fn sound_descriptions() -> Vec<PathBuf> {
    ["targets", "examples/cpus", "tests/cpus", "crates/cpu/tests/cpus"].into_iter().flat_map(descriptions_in).collect()
}

/// Parses and lints a text, which may include files beside the tests of mistakes.
fn check(name: &str, text: &str) -> (Option<Cpu>, String) {
    let sources = Sources::new(|path: &Path| fs::read(root().join("crates/cpu/tests/errors").join(path)));
    let built_in = |name: &str| sources.load(&root().join(format!("targets/{name}.cpu"))).ok();
    let mut diagnostics = Diagnostics::default();
    let cpu = parse(&sources, &sources.add(name, text), &built_in, &mut diagnostics);
    assert_eq!(cpu.is_none(), diagnostics.has_errors());
    diagnostics.append(cpu.as_ref().map(lint).unwrap_or_default());
    (cpu, diagnostics.render(&sources, false))
}

fn sound(text: &str) -> Cpu {
    let (cpu, report) = check("a.cpu", text);
    assert_eq!(report, "");
    cpu.unwrap()
}

fn load(path: impl AsRef<Path>) -> Cpu {
    sound(&fs::read_to_string(root().join(path)).unwrap())
}
