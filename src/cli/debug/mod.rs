//! `isacc debug`.

mod prompt;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Args;
use isacc::Debugging;
use isacc_debug::{Debugger, Flow};

use super::emulate::{self};
use super::loaded::Loaded;
use super::session::{Failure, Outcome, Session, tell};
use super::{files, launch};

#[derive(Args)]
#[group(id = "debugging")]
#[command(mut_arg("level", |level| level.default_value("0")))]
pub struct Arguments {
    /// Runs the commands in a file first
    #[arg(short = 'x', long, value_name = "FILE")]
    command: Vec<PathBuf>,
    /// Runs a command first, after those of any file
    #[arg(short, long, visible_alias = "ex", value_name = "COMMAND")]
    eval_command: Vec<String>,
    /// Ends after those commands, with status 1 if one of them fails
    #[arg(long)]
    batch: bool,
    /// The program's standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    run: launch::Arguments,
}

pub fn run(session: &mut Session, arguments: &Arguments) -> Outcome {
    let (shared, sources) = (&arguments.run.shared, session.sources);
    let mut commands = Vec::new();
    for path in &arguments.command {
        let file = session.load(path)?;
        commands.extend(
            file.text
                .lines()
                .zip(1..)
                .map(|(line, number)| (format!("{}:{number}: ", path.display()), line.to_owned())),
        );
    }
    commands.extend(arguments.eval_command.iter().map(|line| (String::new(), line.clone())));
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let mut machine = session.attempt(|diagnostics| toolchain.machine(&shared.board, diagnostics))?;
    let program = launch::load(
        session,
        &toolchain,
        &mut machine,
        &arguments.run.shared,
        arguments.run.has_rom(),
        Debugging::Full,
    )?;
    session.flush();
    let loaded = Loaded { sources, toolchain: &toolchain, arguments: &arguments.run, program: program.as_ref() };
    let (mut streams, is_interrupted) = (loaded.streams(), Arc::new(AtomicBool::new(false)));
    if let Some(path) = &arguments.input {
        streams.input = Some(std::io::Cursor::new(files::read(path)?));
    }
    if !arguments.batch {
        // Where that cannot be had, Ctrl-C ends the debugger as it does any program.
        _ = signal_hook::flag::register(signal_hook::consts::SIGINT, is_interrupted.clone());
    }
    loaded.debug(&mut streams, &is_interrupted, |debugger| {
        let flow = run_commands(debugger, &commands);
        if !arguments.batch && flow != Some(Flow::Quit) {
            prompt::converse(debugger).map_err(|cause| Failure::input(format!("cannot read commands: {cause}")))?;
        }
        emulate::save(debugger.machine(), &arguments.run.emulation)?;
        if arguments.batch && flow.is_none() { Err(Failure::Reported) } else { Ok(()) }
    })
}

/// Each command comes with its place. The first that fails ends them, and gives `None`.
fn run_commands(debugger: &mut Debugger, commands: &[(String, String)]) -> Option<Flow> {
    for (place, line) in commands.iter().filter(|(_, line)| !line.trim().is_empty()) {
        if debugger.execute(line).map_err(|why| tell(&format!("{place}{why}\n"))).ok()? == Flow::Quit {
            return Some(Flow::Quit);
        }
    }
    Some(Flow::Continue)
}
