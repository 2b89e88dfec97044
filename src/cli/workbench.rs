//! `isacc doc`, `testgen` and `compare`; `docs/workbench.md` is their manual.

use std::path::{Path, PathBuf};

use clap::Args;
use isacc_workbench::TestOptions;

use super::packaging::Packaging;
use super::request::Shared;
use super::session::{Outcome, Session, tell};
use super::{TargetChoice, files, launch};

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
    launch::load(session, &toolchain, &mut machine, shared, false, isacc::Debugging::Off)?;
    let trace = session.load(trace)?;
    files::print(isacc_workbench::compare_trace(toolchain.cpu(), &mut machine, &trace, *partial)?)
}
