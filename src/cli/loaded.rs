//! A program that is ready to run: running it, saying how it ended, and debugging it.

use std::io::{self, IsTerminal};
use std::sync::atomic::AtomicBool;

use isacc::{Debugging, Diagnostic, Diagnostics, Sources, Toolchain};
use isacc_debug::{Atlas, Debugger, Setting};
use isacc_emu::{Counts, Fault, Machine, Stop};
use isacc_object::Program;

use super::emulate::{self, Streams};
use super::launch;
use super::session::{Failure, Outcome, Session};
/// The status of a program that is stopped with Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(Clone, Copy)]
pub struct Loaded<'a> {
    pub sources: &'a Sources,
    pub toolchain: &'a Toolchain<'a>,
    pub arguments: &'a launch::Arguments,
    /// `None` for a bare image.
    pub program: Option<&'a Program>,
}

impl<'a> Loaded<'a> {
    pub fn streams(self) -> Streams {
        Streams::new(self.arguments.words(), self.arguments.emulation.keys.clone().unwrap_or_default())
    }

    pub fn prepare(self, machine: &mut Machine) -> Outcome {
        self.program.inspect(|program| isacc_debug::guard_stack(self.toolchain.cpu(), machine, program));
        emulate::prepare(machine, &self.arguments.emulation)
    }

    /// Another machine, loaded in the same way.
    fn load(self, debugging: Option<Debugging>) -> Outcome<(Machine<'a>, Option<Program>)> {
        let session = &mut Session::new(self.sources);
        let mut machine = session.attempt(|said| self.toolchain.machine(&self.arguments.shared.board, said))?;
        let program = match (self.program, debugging) {
            (Some(program), None) => machine.load(program).map(|()| None)?,
            _ => launch::load(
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

    fn is_overflow(self, machine: &Machine) -> bool {
        self.program
            .is_some_and(|program| isacc_debug::is_overflow(&Atlas::new(self.toolchain.cpu(), program), machine))
    }

    /// A program that was built here without lines is built again with them, which gives the same code.
    fn backtrace(self, machine: &Machine) -> String {
        let Some(program) = self.program else { return String::new() };
        let contents =
            |program: &Program| Vec::from_iter(program.loaded().map(|section| (section.address, section.size)));
        let has_lines = program.sections.iter().any(|section| section.name == ".debug_line");
        let described = (!has_lines).then(|| self.load(Some(Debugging::Lines)).ok()?.1).flatten();
        let described = described.filter(|described| contents(described) == contents(program));
        isacc_debug::backtrace(&Atlas::new(self.toolchain.cpu(), described.as_ref().unwrap_or(program)), machine)
    }

    /// Lets `work` drive a session on the program.
    pub fn debug<T>(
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

    /// Runs a machine that has its program loaded, and gives the exit status.
    pub fn emulate(self, machine: &mut Machine) -> Outcome<u8> {
        let (options, mut streams) = (&self.arguments.emulation, self.streams());
        self.prepare(machine)?;
        let limit = options.max_steps.map_or(Counts::UNLIMITED, Counts::instructions);
        let is_scripted = options.keys.is_some() || options.trace;
        let has_devices = machine.has_keyboard() || machine.screen().is_some();
        let stop = loop {
            let stop = if has_devices && !is_scripted && io::stdin().is_terminal() && io::stdout().is_terminal() {
                emulate::play(machine, &mut streams, limit)
                    .map_err(|cause| Diagnostic::unplaced(format!("the terminal failed: {cause}")))?
            } else {
                Some(streams.run(machine, limit))
            };
            if stop != Some(Stop::Fault(Fault::StackOverflow)) || self.is_overflow(machine) {
                break stop;
            }
        };
        self.conclude(machine, &mut streams, stop)
    }

    /// Says why a run ended, saves what it made, and gives the exit status. No `stop` means that the user ended it.
    pub fn conclude(self, machine: &Machine, streams: &mut Streams, stop: Option<Stop>) -> Outcome<u8> {
        let options = &self.arguments.emulation;
        let stop = if streams.flush().is_ok() { stop } else { Some(Stop::OutputFailed) };
        let mut report =
            stop.and_then(|stop| machine.explain(stop)).map_or_else(String::new, |why| format!("isacc: {why}\n"));
        if let Some(Stop::Fault(_)) = stop {
            report += &self.backtrace(machine);
        }
        if options.stats {
            let Counts { instructions, cycles } = machine.counts();
            report += &format!("instructions: {instructions}\ncycles: {cycles}\n");
        }
        streams.report(&report);
        emulate::save(machine, options)?;
        Ok(stop.map_or(INTERRUPTED, Stop::status))
    }
}
