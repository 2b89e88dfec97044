//! `isacc advise`: builds a program again for each instruction that might help it, and measures the gain.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use isacc::{Diagnostic, Diagnostics, Input, Options, Toolchain};
use isacc_emu::{Buffers, Counts, Machine, Stop};
use isacc_object::SectionKind;
use isacc_workbench::{Candidate, Measure, Usage};

use super::files;
use super::request::Shared;
use super::session::{Failure, Outcome, Session, tell};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Ranking {
    Cycles,
    Bytes,
}

#[derive(Args)]
pub struct Arguments {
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

fn own_candidate(session: &mut Session, toolchain: &Toolchain, path: &Path) -> Outcome<Candidate> {
    let lines = session.load(path)?.text.clone();
    // Included, and not pasted, so that a mistake is shown in its own file.
    let whole = std::path::absolute(path).map_err(|cause| Diagnostic::unreadable(path, &cause))?.display().to_string();
    let quoted = whole.replace('\\', r"\\").replace('"', r#"\""#).replace('{', "{{").replace('}', "}}");
    session.attempt(|said| toolchain.extended(&format!("include \"{quoted}\""), said))?;
    Ok(Candidate { title: path.display().to_string(), lines: Some(lines) })
}

pub fn run(session: &mut Session, Arguments { shared, by, own, max_steps }: &Arguments) -> Outcome {
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let options = shared.options(session)?;
    let inputs = shared.read(session, &toolchain, &options)?;
    let mut candidates =
        own.iter().map(|path| own_candidate(session, &toolchain, path)).collect::<Outcome<Vec<_>>>()?;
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
