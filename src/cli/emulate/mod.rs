//! The emulating half of `isacc run`: its options, and a machine joined to this process's streams and files.

mod streams;
mod terminal;

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use isacc_emu::{Counts, Fault, Machine, Script, Stop};
use isacc_source::{Diagnostic, Span};

use super::debug::Loaded;
use super::files;
use super::session::Outcome;
pub use streams::Streams;

/// The status of a program that is stopped with Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "emulation")]
#[command(next_help_heading = "Emulation")]
pub struct Options {
    /// Stop after this many instructions, with status 124
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// Print each instruction and what it changed on standard error
    #[arg(long)]
    pub trace: bool,
    /// Print the counts of instructions and cycles on standard error
    #[arg(long)]
    pub stats: bool,
    /// Type this on the board's keyboard; escapes are \n \t \b \e \\ \{up} \{wait MILLISECONDS}
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub keys: Option<Script>,
    /// Save the final screen as a .txt or .png file
    #[arg(long, value_name = "FILE", value_parser = screen_path)]
    pub screen: Option<PathBuf>,
    /// Load this raw image at the board's reset address, and start there
    #[arg(long, value_name = "FILE")]
    pub rom: Option<PathBuf>,
    /// Keep the board's persistent memory in this file
    #[arg(long, value_name = "FILE")]
    pub storage: Option<PathBuf>,
}

impl Options {
    /// Whether any of them is given.
    pub fn need_emulator(&self) -> bool {
        let files = [&self.screen, &self.rom, &self.storage];
        self.max_steps.is_some()
            || self.trace
            || self.stats
            || self.keys.is_some()
            || files.iter().any(|file| file.is_some())
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn screen_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_known = |path: &PathBuf| has_extension(path, "txt") || has_extension(path, "png");
    Some(PathBuf::from(text)).filter(is_known).ok_or("the name must end in .txt or .png")
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Span::NONE, message)
}

fn unreadable(path: &Path, cause: io::Error) -> Diagnostic {
    error(format!("cannot read {}: {cause}", path.display()))
}

/// Runs a machine that has its program loaded, and gives the exit status.
pub fn emulate(machine: &mut Machine, loaded: Loaded) -> Outcome<u8> {
    let (options, mut streams) = (&loaded.arguments.emulation, loaded.streams());
    loaded.prepare(machine)?;
    let limit = options.max_steps.map_or(Counts::UNLIMITED, Counts::instructions);
    let is_scripted = options.keys.is_some() || options.trace;
    let has_devices = machine.has_keyboard() || machine.screen().is_some();
    let stop = loop {
        let stop = if has_devices && !is_scripted && io::stdin().is_terminal() && io::stdout().is_terminal() {
            terminal::play(machine, &mut streams, limit)
                .map_err(|cause| error(format!("the terminal failed: {cause}")))?
        } else {
            Some(streams.run(machine, limit))
        };
        if stop != Some(Stop::Fault(Fault::StackOverflow)) || loaded.is_overflow(machine) {
            break stop;
        }
    };
    conclude(machine, &mut streams, loaded, stop)
}

/// Says why a run ended, saves what it made, and gives the exit status. No `stop` means that the user ended it.
pub fn conclude(machine: &Machine, streams: &mut Streams, loaded: Loaded, stop: Option<Stop>) -> Outcome<u8> {
    let options = &loaded.arguments.emulation;
    let stop = if streams.flush().is_ok() { stop } else { Some(Stop::OutputFailed) };
    let mut report =
        stop.and_then(|stop| machine.explain(stop)).map_or_else(String::new, |why| format!("isacc: {why}\n"));
    if let Some(Stop::Fault(_)) = stop {
        report += &loaded.backtrace(machine);
    }
    if options.stats {
        let Counts { instructions, cycles } = machine.counts();
        report += &format!("instructions: {instructions}\ncycles: {cycles}\n");
    }
    streams.report(&report);
    save(machine, options)?;
    Ok(stop.map_or(INTERRUPTED, Stop::status))
}

pub fn prepare(machine: &mut Machine, options: &Options) -> Result<(), Diagnostic> {
    let board = &machine.board().name;
    let lacking = |device, option| error(format!("board `{board}` has no {device}, which {option} needs"));
    if options.keys.is_some() && !machine.has_keyboard() {
        return Err(lacking("keyboard", "--keys"));
    }
    if options.screen.is_some() && machine.screen().is_none() {
        return Err(lacking("display", "--screen"));
    }
    let loading = |path: &Path, error: Diagnostic| error.note(format!("{} is loaded there", path.display()));
    if let Some(path) = &options.rom {
        let bytes = fs::read(path).map_err(|cause| unreadable(path, cause))?;
        machine.load_rom(&bytes).map_err(|error| loading(path, error))?;
    }
    if let Some(path) = &options.storage {
        machine.storage().ok_or_else(|| lacking("persistent memory", "--storage"))?;
        match fs::read(path) {
            Ok(bytes) => machine.load_storage(&bytes).map_err(|error| loading(path, error))?,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => return Err(unreadable(path, cause)),
        }
    }
    machine.set_tracing(options.trace);
    Ok(())
}

pub fn save(machine: &Machine, options: &Options) -> Outcome {
    if let Some(path) = &options.storage {
        files::write(path, machine.storage().unwrap_or_default())?;
    }
    if let Some((path, screen)) = options.screen.as_ref().zip(machine.screen()) {
        files::write(path, if has_extension(path, "png") { screen.png() } else { screen.text().into_bytes() })?;
    }
    Ok(())
}
