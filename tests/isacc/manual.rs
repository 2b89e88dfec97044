//! Follows the manual as a reader would.
//!
//! A fenced block whose first line is `// FILE` is added to that file. In a `console` block, each
//! `$ isacc` line is run, and the lines under it must appear, in order, in what it prints.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Folder, repository};

pub fn run_console(folder: &Folder, block: &str) -> usize {
    let commands = Vec::from_iter(block.split("$ isacc ").skip(1));
    for command in &commands {
        let (line, shown) = command.split_once('\n').unwrap();
        let finished = folder.run(line);
        let printed = finished.output + &finished.errors;
        let mut lines = printed.lines().map(str::trim);
        for expected in shown.lines().map(str::trim).filter(|&expected| expected != "...") {
            assert!(lines.any(|line| line == expected), "isacc {line} does not print `{expected}`:\n{printed}");
        }
        assert_eq!(finished.status != 0, shown.contains("error:"), "isacc {line}:\n{printed}");
    }
    commands.len()
}

/// The fenced blocks of a page, each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

#[test]
fn the_tutorial_works_as_written() {
    let (folder, page) = (Folder::with(&[]), fs::read_to_string(repository().join("docs/tutorial.md")).unwrap());
    let mut commands = 0;
    for (language, block) in blocks(&page) {
        if language == "console" {
            commands += run_console(&folder, block);
        } else if let Some((name, text)) = block.strip_prefix("// ").and_then(|block| block.split_once('\n')) {
            fs::write(folder.path(name), fs::read_to_string(folder.path(name)).unwrap_or_default() + text).unwrap();
        }
    }
    assert!(commands >= 6);
}

#[test]
fn the_main_job_draws_the_same_picture_on_every_target() {
    let folder =
        Folder::with(&[("mandelbrot.c", &fs::read_to_string(repository().join("examples/mandelbrot.c")).unwrap())]);
    let pictures = Vec::from_iter(
        isacc::built_in_targets().map(|target| folder.succeed(&format!("run --target {target} mandelbrot.c"))),
    );
    assert!(pictures[0].contains("@@@@@@@@") && pictures.iter().all(|picture| *picture == pictures[0]));
}

/// What the pages take for granted: the examples, and a reader's own project and CPU.
const READER: &str = r#"
    cp -r "$ROOT/examples" "$ROOT"/tests/binutils/project/* "$ROOT/examples/hello.c" .
    isacc new my
"#;

fn run_shell(block: &str) {
    let (folder, binary) = (Folder::with(&[]), Path::new(env!("CARGO_BIN_EXE_isacc")));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-e", "-c", &format!("{READER}{block}")]).current_dir(&folder.0).stdin(Stdio::null());
    let finished = shell.env("PATH", path).env("ROOT", repository()).env("HOME", folder.path("home")).output().unwrap();
    assert!(finished.status.success(), "{block}{}", String::from_utf8_lossy(&finished.stderr));
}

/// Blocks that start with Cargo build isacc itself, its benchmarks or its fuzzers.
#[test]
#[ignore = "needs GCC, make, CMake and iverilog"]
fn the_commands_on_every_page_succeed() {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.chain([repository().join("README.md")]).map(|path| fs::read_to_string(path).unwrap()) {
        for (_, block) in blocks(&page).filter(|&(language, block)| language == "sh" && !block.starts_with("cargo ")) {
            run_shell(block);
            count += 1;
        }
    }
    assert!(count >= 9);
}
