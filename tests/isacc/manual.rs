//! Follows the manual as a reader would.
//!
//! A fenced block whose first line is `// FILE` is added to that file. In a `console` block, each
//! `$ isacc` line is run, and the lines under it must appear, in order, in what it prints; `...` stands for any text.
//! A line after the debugger's prompt is typed. A `sh` block must succeed.

use std::fs;
use std::path::PathBuf;

use crate::{Finished, Folder, files_in, read, repository};

const PROMPT: &str = "(isacc) ";

fn is_shown_as(line: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return line == shown };
    line.strip_prefix(start)
        .is_some_and(|end| (0..=end.len()).any(|skipped| end.get(skipped..).is_some_and(|end| is_shown_as(end, rest))))
}

fn run_console(folder: &Folder, block: &str) -> usize {
    let commands = Vec::from_iter(block.split("$ isacc ").skip(1));
    for command in &commands {
        let (line, shown) = command.split_once('\n').unwrap();
        let typed = shown.lines().filter_map(|line| line.strip_prefix(PROMPT));
        let finished = Finished::of(folder.command(line).args(typed.flat_map(|command| ["-e", command])));
        let printed = finished.output + &finished.errors;
        let mut lines = printed.lines().map(str::trim);
        for expected in shown.lines().map(str::trim).filter(|line| *line != "..." && !line.starts_with(PROMPT)) {
            let is_found = lines.any(|line| is_shown_as(line, expected));
            assert!(is_found, "isacc {line} does not print `{expected}`:\n{printed}");
        }
        assert_eq!(finished.status != 0, shown.contains("error:"), "isacc {line}:\n{printed}");
    }
    commands.len()
}

/// Adds a block that starts with `// FILE` to that file.
fn save(folder: &Folder, block: &str) {
    if let Some((name, text)) = block.strip_prefix("// ").and_then(|block| block.split_once('\n')) {
        fs::write(folder.path(name), fs::read_to_string(folder.path(name)).unwrap_or_default() + text).unwrap();
    }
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
        } else {
            save(&folder, block);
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
    let folder = Folder::copy_of("tests/debug");
    fs::create_dir_all(folder.path("bench/programs")).unwrap();
    for name in ["bench/programs/matrix.c", "bench/programs/harness.h"] {
        fs::write(folder.path(name), read(name)).unwrap();
    }
    assert!(transcripts.map(|(_, block)| run_console(&folder, block)).sum::<usize>() >= 4);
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
    cp -r "$ROOT/examples" "$ROOT"/tests/binutils/project/* "$ROOT/examples/hello.c" "$ROOT/tests/debug/shapes.c" .
    printf '.global _start\n_start: jmp _start\n' >boot.s
    printf '.global _start\n_start: j _start\n' >start.s
    printf 'end: jmp end\n' >program.asm
    ln -s "$ROOT/bench" "$ROOT/tests" .
    isacc new my
    chmod +x tools/cargo
"#;

/// Runs the `sh` blocks of a page, and counts them.
fn run_shell(page: &str) -> usize {
    let scripts = Vec::from_iter(blocks(page).filter(|&(language, _)| language == "sh"));
    for (_, script) in &scripts {
        let folder = Folder::with(&[("tools/cargo", include_str!("cargo.sh"))]);
        blocks(page).filter(|&(language, _)| language == "c").for_each(|(_, block)| save(&folder, block));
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
#[ignore = "needs GCC, GDB, make, CMake, iverilog and `cargo build --examples`"]
fn the_commands_on_every_page_succeed() {
    assert!(pages().iter().map(|path| run_shell(&read(path))).sum::<usize>() >= 18);
}

#[test]
fn no_command_hides_in_a_block_that_is_not_run() {
    for path in pages().into_iter().chain(["README.md".into()]) {
        for (_, block) in blocks(&read(&path)).filter(|(language, _)| !matches!(*language, "sh" | "console")) {
            let is_command = |line: &str| line.trim_start_matches("$ ").starts_with("isacc ") && line.contains(" --");
            assert!(!block.lines().any(is_command), "{}:\n{block}", path.display());
        }
    }
}
