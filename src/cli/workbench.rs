//! `isacc doc`, `testgen`, `compare` and `advise`; `docs/workbench.md` is their manual.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use isacc::{Diagnostics, Input, Options, Toolchain};
use isacc_emu::{Buffers, Counts, Machine, Stop};
use isacc_object::SectionKind;
use isacc_workbench::{Candidate, Measure, TestOptions, Usage};

use super::build::{Packaging, Shared};
use super::session::{Failure, Outcome, Session, tell};
use super::{TargetChoice, files, run};

#[derive(Args)]
pub struct Doc {
    #[command(flatten)]
    choice: TargetChoice,
    /// Where the page goes; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn doc(session: &mut Session, Doc { choice, output }: &Doc) -> Outcome {
    files::check_distinct(output, choice.target.iter().map(Path::new))?;
    files::write(output, isacc_workbench::manual(session.toolchain(choice.target.as_deref())?.cpu()))
}

#[derive(Args)]
pub struct Testgen {
    #[command(flatten)]
    choice: TargetChoice,
    /// The board of the description that the hardware is
    #[arg(long, default_value = "sim", value_name = "NAME")]
    board: String,
    /// Each seed gives other tests
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// The tests of each instruction alone; half as many again have others before it
    #[arg(long, default_value_t = 16, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    cases: u32,
    /// Tests just these; others still serve to set and check
    #[arg(long, value_delimiter = ',', value_name = "MNEMONIC")]
    only: Vec<String>,
    /// Keeps these out of the program, for hardware that lacks them
    #[arg(long, value_delimiter = ',', value_name = "MNEMONIC")]
    skip: Vec<String>,
    /// Also loads and stores at misaligned addresses, unless the memory is `aligned`
    #[arg(long)]
    misaligned: bool,
    /// Where the program goes; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    packaging: Packaging,
    /// Writes each instruction beside its address, under the name of its test
    #[arg(long, value_name = "FILE")]
    listing: Option<PathBuf>,
}

pub fn testgen(session: &mut Session, arguments: &Testgen) -> Outcome {
    let Testgen { choice, board, seed, cases, only, skip, misaligned, output, packaging, listing } = arguments;
    packaging.check()?;
    listing
        .iter()
        .chain([output])
        .try_for_each(|path| files::check_distinct(path, choice.target.iter().map(Path::new)))?;
    let toolchain = session.toolchain(choice.target.as_deref())?;
    let board = session.attempt(|diagnostics| toolchain.board(board, diagnostics))?;
    let options =
        TestOptions { seed: *seed, cases: *cases, only: only.clone(), skip: skip.clone(), misaligned: *misaligned };
    let tests = isacc_workbench::generate_tests(toolchain.cpu(), board, &options)?;
    let mut outputs = packaging.outputs(toolchain.cpu(), session.sources, &board.name, &tests.program, output)?;
    listing.iter().try_for_each(|path| outputs.add(path, &tests.listing))?;
    outputs.commit()?;
    if listing.iter().chain([output]).any(|path| files::is_standard_stream(path)) {
        tell(&tests.summary);
        return Ok(());
    }
    files::print(tests.summary)
}

#[derive(Args)]
#[command(mut_arg("board", |board| board.default_value("sim").help("The board of the description that the hardware is")))]
pub struct Compare {
    #[command(flatten)]
    shared: Shared,
    /// What the test bench printed; - is standard input
    trace: PathBuf,
    /// Accepts a trace that ends before the program does
    #[arg(long)]
    partial: bool,
}

pub fn compare(session: &mut Session, Compare { shared, trace, partial }: &Compare) -> Outcome {
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let mut machine = session.attempt(|diagnostics| toolchain.machine(&shared.board, diagnostics))?;
    run::load(session, &toolchain, &mut machine, shared, false, isacc::Debugging::Off)?;
    let trace = session.sources.load(trace).map_err(files::unreadable(trace))?;
    files::print(isacc_workbench::compare_trace(toolchain.cpu(), &mut machine, &trace, *partial)?)
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Ranking {
    Cycles,
    Bytes,
}

#[derive(Args)]
pub struct Advise {
    #[command(flatten)]
    shared: Shared,
    /// What to rank by
    #[arg(long, default_value = "cycles")]
    by: Ranking,
    /// Also measures the description lines in this file
    #[arg(long = "try", value_name = "FILE")]
    own: Vec<PathBuf>,
    /// Gives up on a program that runs more instructions than this
    #[arg(long, default_value_t = 100_000_000, value_name = "N")]
    max_steps: u64,
}

/// A line on standard error, which on a terminal takes the place of the last.
fn show_progress(text: &str) {
    if std::io::stderr().is_terminal() {
        tell(&format!("\r\x1b[K{}", String::from_iter(text.chars().take(72))));
    } else if !text.is_empty() {
        tell(&format!("{text}\n"));
    }
}

/// A machine that is ready to run a program, and the bytes that its images take.
fn prepare<'a>(
    toolchain: &'a Toolchain,
    inputs: &[Input],
    options: &Options,
    said: &mut Diagnostics,
) -> Option<(Machine<'a>, u64)> {
    let program = toolchain.build(inputs, options, said)?.program;
    let mut machine = toolchain.machine(&options.board, said)?;
    machine.load(&program).map_err(|error| said.push(error)).ok()?;
    let filled = program.loaded().filter(|section| section.kind != SectionKind::Zeroed);
    Some((machine, filled.map(|section| section.bytes.len() as u64).sum()))
}

pub fn advise(session: &mut Session, Advise { shared, by, own, max_steps }: &Advise) -> Outcome {
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let options = shared.options(session)?;
    let inputs = shared.read(session, &toolchain, &options)?;
    let mut candidates = Vec::new();
    for path in own {
        let lines = session.sources.load(path).map_err(files::unreadable(path))?.text.clone();
        // Included, and not pasted, so that a mistake is shown in its own file.
        let whole = std::path::absolute(path).map_err(files::unreadable(path))?.display().to_string();
        let quoted = whole.replace('\\', r"\\").replace('"', r#"\""#).replace('{', "{{").replace('}', "}}");
        session.attempt(|said| toolchain.extended(&format!("include \"{quoted}\""), said))?;
        candidates.push(Candidate { title: path.display().to_string(), lines: Some(lines) });
    }
    let (mut machine, bytes) = session.attempt(|said| prepare(&toolchain, &inputs, &options, said))?;
    session.flush();
    show_progress("running the program as it is");
    let mut host = Buffers::default();
    let (usage, stop) = Usage::record(toolchain.cpu(), &mut machine, &mut host, *max_steps);
    if let Some(why) = machine.explain(stop) {
        show_progress("");
        let hint = if stop == Stop::Limit { "; it must end by itself, within --max-steps" } else { "" };
        return Err(Failure::input(format!("the program did not finish: {why}{hint}")));
    }
    let before = Measure { cycles: machine.counts().cycles, bytes };
    let limit = Counts::instructions(machine.counts().instructions.saturating_mul(4).max(1 << 20));
    let measure = |lines: Option<&str>| -> Result<Measure, &str> {
        let said = &mut Diagnostics::default();
        let extended = toolchain
            .extended(lines.ok_or("no encoding is free")?, said)
            .ok_or("the description does not take the lines")?;
        let (mut machine, bytes) = prepare(&extended, &inputs, &options, said).ok_or("the program no longer builds")?;
        let mut own = Buffers::default();
        let is_same = machine.run(&mut own, limit) == stop && own.output == host.output;
        is_same.then(|| Measure { cycles: machine.counts().cycles, bytes }).ok_or("the program's result changes")
    };
    candidates.extend(usage.candidates(toolchain.cpu()));
    let (total, mut trials) = (candidates.len(), Vec::new());
    for candidate in candidates {
        show_progress(&format!("[{}/{total}] {}", trials.len() + 1, candidate.title));
        let outcome = measure(candidate.lines.as_deref()).map_err(str::to_owned);
        trials.push((candidate, outcome));
    }
    show_progress("");
    files::print(isacc_workbench::advice(toolchain.cpu(), &usage, before, &trials, *by == Ranking::Bytes))
}
