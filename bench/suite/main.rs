//! Runs folders of C programs: `cargo run --release --example suite -- --target amo -O0 -O2 tests/programs`.

mod runner;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use isacc::Options;

use runner::LEVELS;

/// Builds and runs C programs, and compares what they print with the .expected files beside them
#[derive(Parser)]
struct Arguments {
    /// C files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// May be repeated [default: every built-in target]
    #[arg(long = "target")]
    targets: Vec<String>,
    /// May be repeated [default: every level]
    #[arg(short = 'O', value_parser = LEVELS.map(|(name, _)| name))]
    levels: Vec<String>,
    /// Prints the instructions and cycles of each program that passes
    #[arg(long)]
    counts: bool,
    /// Checks the IR after every pass
    #[arg(long)]
    verify: bool,
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let Arguments { paths, mut targets, levels, counts, verify } = Arguments::parse();
    let mut programs = Vec::new();
    for path in paths {
        programs.extend(if path.is_dir() { runner::programs(&path)? } else { vec![path] });
    }
    if targets.is_empty() {
        targets.extend(isacc::built_in_targets().map(String::from));
    }
    let mut options = Options::default();
    options.verify = verify;
    options.compile.warnings.apply("-w");
    let mut all_passed = true;
    for target in &targets {
        for (name, level) in
            LEVELS.into_iter().filter(|(name, _)| levels.is_empty() || levels.iter().any(|level| level == name))
        {
            options.level = level;
            let outcomes = runner::run_all(target, &options, &programs)?;
            for (path, outcome) in programs.iter().map(|path| path.display()).zip(&outcomes) {
                match outcome {
                    Ok(took) if counts => println!("{path}\t{}\t{}", took.instructions, took.cycles),
                    Ok(_) => {}
                    Err(why) => println!("FAILED {path}: {}", why.trim_end()),
                }
            }
            let passed = outcomes.iter().flatten().count();
            println!("{target} -O{name}: {passed} of {} passed", programs.len());
            all_passed &= passed == programs.len();
        }
    }
    Ok(if all_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
