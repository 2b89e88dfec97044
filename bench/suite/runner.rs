//! Builds and runs every C file of a folder. A program passes if it exits with 0, and prints
//! the `NAME.expected` or `NAME.c.expected` beside it, if there is one.

use std::fs;
use std::path::{Path, PathBuf};

use isacc::{Diagnostics, Level, Options, Sources, Toolchain};
use isacc_emu::{Buffers, Counts, Stop};
use rayon::prelude::*;

pub const LEVELS: [(&str, Level); 4] =
    [("0", Level::None), ("1", Level::Basic), ("2", Level::Speed), ("s", Level::Size)];

const STEP_LIMIT: u64 = 400_000_000;

/// The C files of a folder, in order.
pub fn programs(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    paths.sort();
    Ok(paths)
}

/// What each program took, or why it failed.
pub fn run_all(target: &str, options: &Options, programs: &[PathBuf]) -> Result<Vec<Result<Counts, String>>, String> {
    let (sources, mut diagnostics) = (isacc::sources(|path: &Path| fs::read(path)), Diagnostics::default());
    let toolchain =
        Toolchain::new(&sources, target, &mut diagnostics).ok_or_else(|| diagnostics.render(&sources, false))?;
    // The first program derives the back end, which the others would only wait for.
    let (first, rest) = programs.split_at(programs.len().min(1));
    let run_each =
        |paths: &[PathBuf]| paths.par_iter().map(|path| run(&toolchain, &sources, options, path)).collect::<Vec<_>>();
    Ok([run_each(first), run_each(rest)].concat())
}

fn run(toolchain: &Toolchain, sources: &Sources, options: &Options, path: &Path) -> Result<Counts, String> {
    let mut diagnostics = Diagnostics::default();
    let mut prepare = || {
        let input = toolchain.read(path, None, &mut diagnostics)?;
        Some((
            toolchain.build(&[input], options, &mut diagnostics)?,
            toolchain.machine(&options.board, &mut diagnostics)?,
        ))
    };
    let (built, mut machine) = prepare().ok_or_else(|| diagnostics.render(sources, false))?;
    machine.load(&built.program).map_err(|error| error.message)?;
    let scratch = tempfile::tempdir().map_err(|cause| cause.to_string())?;
    let mut host = Buffers::default();
    (host.arguments, host.folder) = (vec!["program".into()], Some(scratch.path().into()));
    match machine.run(&mut host, Counts::instructions(STEP_LIMIT)) {
        Stop::Exit(0) | Stop::Halt => compare(path, &String::from_utf8_lossy(&host.output)).map(|()| machine.counts()),
        stop => Err(machine.explain(stop).unwrap_or_else(|| format!("it ended with {stop:?}"))),
    }
}

fn compare(path: &Path, printed: &str) -> Result<(), String> {
    let expected =
        ["expected", "c.expected"].iter().find_map(|extension| fs::read(path.with_extension(extension)).ok());
    let Some(expected) = expected.map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n")) else {
        return Ok(());
    };
    let (mut printed, mut expected) = (printed.split('\n'), expected.split('\n'));
    for number in 1.. {
        match (printed.next(), expected.next()) {
            (None, None) => break,
            (printed, expected) if printed != expected => {
                return Err(format!("line {number} is {printed:?}, not {expected:?}"));
            }
            _ => {}
        }
    }
    Ok(())
}
