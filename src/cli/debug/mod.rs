//! `isacc debug`, and what `isacc run` has of the debugger: backtraces, profiles and the server for GDB.

mod prompt;
mod watching;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Args;
use isacc::{Debugging, Diagnostics, Sources, Toolchain};
use isacc_debug::{Atlas, Debugger, Flow, Setting};
use isacc_emu::Machine;
use isacc_object::Program;

use super::emulate::{self, Streams};
use super::session::{Failure, Outcome, Session, tell};
use super::{files, run};
pub use watching::Run;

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
    run: run::Arguments,
}

/// A program that is ready to run, with how it was asked for.
#[derive(Clone, Copy)]
pub struct Loaded<'a> {
    pub sources: &'a Sources,
    pub toolchain: &'a Toolchain<'a>,
    pub arguments: &'a run::Arguments,
    /// `None` for a bare image.
    pub program: Option<&'a Program>,
}

impl<'a> Loaded<'a> {
    pub fn streams(self) -> Streams {
        Streams::new(self.arguments.words(), self.arguments.emulation.keys.clone().unwrap_or_default())
    }

    pub fn prepare(self, machine: &mut Machine) -> Outcome {
        self.program.inspect(|program| isacc_debug::guard_stack(self.toolchain.cpu(), machine, program));
        Ok(emulate::prepare(machine, &self.arguments.emulation)?)
    }

    /// Another machine, loaded in the same way.
    fn load(self, debugging: Option<Debugging>) -> Outcome<(Machine<'a>, Option<Program>)> {
        let session = &mut Session::new(self.sources);
        let mut machine = session.attempt(|said| self.toolchain.machine(&self.arguments.shared.board, said))?;
        let program = match (self.program, debugging) {
            (Some(program), None) => machine.load(program).map(|()| None)?,
            _ => run::load(
                session,
                self.toolchain,
                &mut machine,
                &self.arguments.shared,
                self.arguments.has_rom(),
                debugging.unwrap_or_default(),
            )?,
        };
        self.prepare(&mut machine).map(|()| (machine, program))
    }

    pub fn is_overflow(self, machine: &Machine) -> bool {
        self.program
            .is_some_and(|program| isacc_debug::is_overflow(&Atlas::new(self.toolchain.cpu(), program), machine))
    }

    /// A program that was built here without lines is built again with them, which gives the same code.
    pub fn backtrace(self, machine: &Machine) -> String {
        let Some(program) = self.program else { return String::new() };
        let contents =
            |program: &Program| Vec::from_iter(program.loaded().map(|section| (section.address, section.size)));
        let has_lines = program.sections.iter().any(|section| section.name == ".debug_line");
        let described = (!has_lines).then(|| self.load(Some(Debugging::Lines)).ok()?.1).flatten();
        let described = described.filter(|described| contents(described) == contents(program));
        isacc_debug::backtrace(&Atlas::new(self.toolchain.cpu(), described.as_ref().unwrap_or(program)), machine)
    }

    /// Lets `work` drive a session on the program.
    fn debug<T>(
        self,
        streams: &mut Streams,
        is_interrupted: &AtomicBool,
        work: impl FnOnce(&mut Debugger) -> Outcome<T>,
    ) -> Outcome<T> {
        let nothing = Program::default();
        let atlas = Atlas::new(self.toolchain.cpu(), self.program.unwrap_or(&nothing));
        let start = || match self.load(None) {
            Ok((machine, _)) => Ok(machine),
            Err(Failure::Input(Diagnostics(errors))) => {
                Err(String::from_iter(errors.into_iter().take(1).map(|error| error.message)))
            }
            Err(_) => Err("the program cannot be loaded again".into()),
        };
        let limit = self.arguments.emulation.max_steps.unwrap_or(u64::MAX);
        streams.is_unbuffered = true;
        let (sources, is_library) = (self.sources, isacc::is_built_in);
        let setting =
            Setting { atlas: &atlas, sources, start: &start, host: streams, is_library, is_interrupted, limit };
        work(&mut Debugger::new(setting).map_err(Failure::input)?)
    }
}

pub fn run(session: &mut Session, arguments: &Arguments) -> Outcome {
    let (shared, sources) = (&arguments.run.shared, session.sources);
    let mut commands = Vec::new();
    for path in &arguments.command {
        let file = sources.load(path).map_err(files::unreadable(path))?;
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
    let program =
        run::load(session, &toolchain, &mut machine, &arguments.run.shared, arguments.run.has_rom(), Debugging::Full)?;
    session.flush();
    let loaded = Loaded { sources, toolchain: &toolchain, arguments: &arguments.run, program: program.as_ref() };
    let (mut streams, is_interrupted) = (loaded.streams(), Arc::new(AtomicBool::new(false)));
    if let Some(path) = &arguments.input {
        streams.input = Some(std::io::Cursor::new(files::read(path).map_err(files::unreadable(path))?));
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
