//! Follows the manual as a reader would.
//!
//! A fenced block whose first line is `// FILE` is added to that file. In a `console` block, each
//! `$ isacc` line is run, and the lines under it must appear, in order, in what it prints.
//! A `sh` block must succeed.

use std::fs;
use std::path::PathBuf;

use crate::{Finished, Folder, files_in, read, repository};

fn run_console(folder: &Folder, block: &str) -> usize {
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
    let (folder, page) = (Folder::with(&[]), read("docs/tutorial.md"));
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

/// All but the README.
fn pages() -> Vec<PathBuf> {
    [files_in("docs", "md"), files_in("symphony", "md")].concat()
}

#[test]
fn the_other_transcripts_show_what_is_printed() {
    let pages = pages().into_iter().filter(|path| !path.ends_with("tutorial.md")).chain(["README.md".into()]);
    let text = String::from_iter(pages.map(read));
    let transcripts = blocks(&text).filter(|&(language, _)| language == "console");
    assert!(transcripts.map(|(_, block)| run_console(&Folder::with(&[]), block)).sum::<usize>() >= 2);
}

#[test]
fn the_main_job_draws_the_same_picture_on_every_target() {
    let folder = Folder::with(&[("mandelbrot.c", &read("examples/mandelbrot.c"))]);
    let pictures = Vec::from_iter(
        isacc::built_in_targets().map(|target| folder.succeed(&format!("run --target {target} mandelbrot.c"))),
    );
    assert!(pictures[0].contains("@@@@@@@@") && pictures.iter().all(|picture| *picture == pictures[0]));
}

/// What the pages take for granted: the repository, a reader's own project and CPU, and Cargo.
const READER: &str = r#"
    set -e
    cp -r "$ROOT/examples" "$ROOT"/tests/binutils/project/* "$ROOT/examples/hello.c" .
    ln -s "$ROOT/bench" "$ROOT/tests" .
    isacc new my
    chmod +x tools/cargo
"#;

/// Runs the `sh` blocks of a page, and counts them.
fn run_shell(page: &str) -> usize {
    let scripts = Vec::from_iter(blocks(page).filter(|&(language, _)| language == "sh"));
    for (_, script) in &scripts {
        let folder = Folder::with(&[("tools/cargo", include_str!("cargo.sh"))]);
        let mut shell = folder.shell(&format!("{READER}{script}"));
        Finished::successful(shell.env("ROOT", repository()).env("HOME", folder.path("home")));
    }
    scripts.len()
}

#[test]
#[cfg(unix)]
fn the_commands_of_the_readme_succeed() {
    assert!(run_shell(&read("README.md")) >= 2);
}

#[test]
#[ignore = "needs GCC, make, CMake, iverilog and `cargo build --examples`"]
fn the_commands_on_every_page_succeed() {
    assert!(pages().iter().map(|path| run_shell(&read(path))).sum::<usize>() >= 12);
}
