//! Prints the CPU time of isacc's assembler beside GNU's, for each Linux target:
//! `cargo build --release && cargo run --release --example assembler`.
//!
//! The input is 100,000 lines of what that target's GCC makes of `tests/programs` and `bench/programs`, or of the C
//! files that are given. Where that is too little it is repeated, under other labels. Bash measures the times.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Outcome<Value> = Result<Value, Box<dyn Error>>;

const LINES: usize = 100_000;
const RUNS: usize = 7;
/// Each target, how the names of GNU's tools for it start, and what GCC needs to be told.
const TARGETS: [(&str, &str, &[&str]); 4] = [
    ("x86_64", "x86_64-linux-gnu", &[]),
    ("aarch64", "aarch64-linux-gnu", &["-fno-tree-vectorize"]),
    // A variable with a register's name could not be told from it when labels are renamed.
    ("riscv64", "riscv64-linux-gnu", &["-Dzero=nought"]),
    ("arm", "arm-linux-gnueabihf", &["-marm", "-march=armv6+fp"]),
];

fn sources() -> Outcome<Vec<PathBuf>> {
    let mut paths = Vec::from_iter(env::args_os().skip(1).map(PathBuf::from));
    if paths.is_empty() {
        for folder in ["tests/programs", "bench/programs"] {
            for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))? {
                paths.extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|kind| kind == "c")));
            }
        }
        paths.sort();
    }
    Ok(paths)
}

/// Gives every label that a text defines an ending of its own, so that texts can be joined.
fn renamed(text: &str, number: usize) -> String {
    let is_break = |letter: char| !letter.is_ascii_alphanumeric() && !"_.".contains(letter);
    let defined = |line| {
        let line: &str = line;
        let directive = ["\t.set\t", "\t.comm\t"].iter().find_map(|start| line.strip_prefix(start)?.split(',').next());
        directive.or(line.strip_suffix(':')).filter(|name| !name.starts_with(|first: char| first.is_ascii_digit()))
    };
    let labels = BTreeSet::from_iter(text.lines().filter_map(defined));
    let mut result = String::new();
    // GNU's assembler takes attributes only before the first instruction.
    for line in text.split_inclusive('\n').filter(|line| number == 0 || !line.starts_with("\t.attribute")) {
        let operands = line.strip_prefix('\t').and_then(|rest| rest.find(is_break)).map_or(0, |length| length + 1);
        result += &line[..operands];
        for piece in line[operands..].split_inclusive(is_break) {
            let word = piece.trim_end_matches(is_break);
            result += word;
            if labels.contains(word) {
                result += &format!(".{number}");
            }
            result += &piece[word.len()..];
        }
    }
    result
}

/// The text, and how many of its lines came before it began to repeat.
fn input(tools: &str, flags: &[&str]) -> Outcome<(String, usize)> {
    let mut texts = Vec::new();
    for path in sources()? {
        let output =
            Command::new(format!("{tools}-gcc")).args(flags).args(["-O2", "-S", "-o", "-"]).arg(path).output()?;
        // Some of the programs use extensions that GCC lacks.
        texts.extend(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()));
    }
    let (mut all, mut lines) = (String::new(), 0);
    for (number, text) in texts.iter().cycle().enumerate() {
        all += &renamed(text, number);
        lines += text.lines().count();
        if lines >= LINES {
            return Ok((all, texts.iter().map(|text| text.lines().count()).sum()));
        }
    }
    Err("GCC compiled none of the files".into())
}

/// The least of several runs, in milliseconds of user and system time.
fn time(command: &[&str], folder: &Path) -> Outcome<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..RUNS {
        let script = r#"TIMEFORMAT='%3U %3S'; time "$@""#;
        let output = Command::new("bash")
            .args(["-c", script, "-"])
            .args(command)
            .env("LC_ALL", "C")
            .current_dir(folder)
            .output()?;
        let messages = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            return Err(messages.into());
        }
        let seconds =
            messages.lines().last().unwrap_or_default().split(' ').map(str::parse::<f64>).sum::<Result<f64, _>>()?;
        least = least.min(1000.0 * seconds);
    }
    Ok(least)
}

fn main() -> Outcome<()> {
    let (folder, isacc) = (tempfile::tempdir()?, env::current_exe()?.with_file_name("../isacc").display().to_string());
    let folder = folder.path();
    fs::write(folder.join("empty.s"), "")?;
    println!(
        "| Target | Lines before repeating | isacc, ms | of which start-up | GNU as, ms | Ratio |\n|---|--:|--:|--:|--:|--:|"
    );
    for (target, tools, flags) in TARGETS {
        let (text, distinct) = input(tools, flags)?;
        fs::write(folder.join("input.s"), text)?;
        let own = |file| time(&[&isacc, "as", "--target", target, file, "-o", "own.o"], folder);
        let (ours, start) = (own("input.s")?, own("empty.s")?);
        let theirs = time(&[&format!("{tools}-as"), "input.s", "-o", "gnu.o"], folder)?;
        println!(
            "| {target} | {} | {ours:.0} | {start:.0} | {theirs:.0} | {:.2} |",
            distinct.min(LINES),
            ours / theirs
        );
    }
    Ok(())
}
