//! The emulating half of `isacc run`: its options, and a machine joined to this process's streams and files.

mod streams;
mod terminal;

use std::path::{Path, PathBuf};

use isacc_emu::{Machine, Script};
use isacc_source::Diagnostic;

use super::files;
use super::session::Outcome;
pub use streams::Streams;
pub use terminal::play;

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

pub fn prepare(machine: &mut Machine, options: &Options) -> Outcome {
    let board = &machine.board().name;
    let lacking =
        |device, option| Diagnostic::unplaced(format!("board `{board}` has no {device}, which {option} needs"));
    if options.keys.is_some() && !machine.has_keyboard() {
        return Err(lacking("keyboard", "--keys").into());
    }
    if options.screen.is_some() && machine.screen().is_none() {
        return Err(lacking("display", "--screen").into());
    }
    let loading = |path: &Path, error: Diagnostic| error.note(format!("{} is loaded there", path.display()));
    if let Some(path) = &options.rom {
        let bytes = files::read(path)?;
        machine.load_rom(&bytes).map_err(|error| loading(path, error))?;
    }
    if let Some(path) = &options.storage {
        machine.storage().ok_or_else(|| lacking("persistent memory", "--storage"))?;
        if path.exists() {
            machine.load_storage(&files::read(path)?).map_err(|error| loading(path, error))?;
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
