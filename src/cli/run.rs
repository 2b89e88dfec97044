//! `isacc run`: builds a program or loads a finished one, and runs it on the host or in the emulator.

use std::time::Instant;

use clap::Args;
use isacc_object::elf;

use super::loaded::Loaded;
use super::session::{CANNOT_START, Outcome, Session, tell_times};
use super::watching::Watching;
use super::{launch, native};

#[derive(Args)]
#[group(id = "running")]
pub struct Arguments {
    #[command(flatten)]
    launch: launch::Arguments,
    #[command(flatten)]
    watching: Watching,
}

/// Gives the exit status.
pub fn run(session: &mut Session, arguments: &Arguments) -> u8 {
    build_and_run(session, arguments).unwrap_or_else(|failure| {
        session.finish(Err(failure));
        CANNOT_START
    })
}

/// `isacc test`. The status is 1 unless all went well.
pub fn test(session: &mut Session, mut run: Arguments) -> u8 {
    let arguments = &mut run.launch;
    arguments.shared.test = true;
    if arguments.shared.inputs.is_empty() {
        // The runner looks for the patterns of names after a name of its own.
        arguments.arguments.insert(0, "test".into());
    }
    build_and_run(session, &run).map_or_else(|failure| session.finish(Err(failure)), |status| status.min(1))
}

fn build_and_run(session: &mut Session, Arguments { launch: arguments, watching }: &Arguments) -> Outcome<u8> {
    let shared = &arguments.shared;
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let mut machine = session.attempt(|diagnostics| toolchain.machine(&shared.board, diagnostics))?;
    let program = launch::load(session, &toolchain, &mut machine, shared, arguments.has_rom(), watching.debugging())?;
    session.flush();
    let loaded = Loaded { sources: session.sources, toolchain: &toolchain, arguments, program: program.as_ref() };
    let is_emulated = arguments.need_emulator() || watching.needs_emulator();
    let (native, start) = (loaded.program.filter(|_| machine.board().is_process && !is_emulated), Instant::now());
    let executable = native.map(|program| elf::write_program(toolchain.cpu(), program));
    let status = match executable.transpose()?.and_then(|bytes| native::run(&bytes, &arguments.words())) {
        Some(status) => status,
        None => watching.emulate(loaded, &mut machine)?,
    };
    if shared.time {
        tell_times(&[toolchain.times(), vec![("run", start.elapsed())]].concat());
    }
    Ok(status)
}
