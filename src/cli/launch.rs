//! Puts a program into a machine: one that is built now, a finished one, or a bare image.

use std::path::Path;

use clap::Args;
use isacc::{Debugging, Input, Language, Toolchain};
use isacc_emu::Machine;
use isacc_object::{Program, elf};

use super::packaging::with_suffix;
use super::request::Shared;
use super::session::{Outcome, Session};
use super::{emulate, files};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub shared: Shared,
    /// Emulates a program that the host could run itself, as each of the options below does
    #[arg(long)]
    emulate: bool,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGUMENT")]
    pub arguments: Vec<String>,
    #[command(flatten)]
    pub emulation: emulate::Options,
}

impl Arguments {
    pub fn need_emulator(&self) -> bool {
        self.emulate || self.emulation.need_emulator()
    }

    pub fn has_rom(&self) -> bool {
        self.emulation.rom.is_some()
    }

    /// All of the program's `argv`.
    pub fn words(&self) -> Vec<String> {
        let name = self.shared.inputs.iter().take(1).map(|path| path.to_string_lossy().into_owned());
        name.chain(self.arguments.clone()).collect()
    }
}

/// Gives the program, unless it is a bare image.
pub fn load(
    session: &mut Session,
    toolchain: &Toolchain,
    machine: &mut Machine,
    shared: &Shared,
    has_rom: bool,
    debugging: Debugging,
) -> Outcome<Option<Program>> {
    if let [path] = &shared.inputs[..]
        && Language::of(path).is_none()
        && !super::hare::is_root(path, shared.test)
    {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin")) {
            let load = if has_rom { load_into_ram } else { load_image };
            return load(toolchain, machine, path).map(|()| None);
        }
        let bytes = files::read(path)?;
        if elf::is_elf(&bytes)
            && let elf::File::Program(program) = elf::read(toolchain.cpu(), &path.to_string_lossy(), &bytes)?
        {
            return Ok(machine.load(&program).map(|()| Some(program))?);
        }
    }
    let mut options = shared.options(session)?;
    if options.compile.debugging == Debugging::Off {
        options.compile.debugging = debugging;
    }
    let inputs = shared.read(session, toolchain, &options)?;
    let program = if inputs.iter().all(|input| matches!(input, Input::Hare(_) | Input::Source(_, Language::C))) {
        // It may be in the cache.
        let executable = session.attempt(|diagnostics| toolchain.build_executable(&inputs, &options, diagnostics))?;
        elf::read_program(toolchain.cpu(), "the program", &executable)?
    } else {
        session.attempt(|diagnostics| toolchain.build(&inputs, &options, diagnostics))?.program
    };
    Ok(machine.load(&program).map(|()| Some(program))?)
}

/// Loads an image that a ROM will start.
fn load_into_ram(toolchain: &Toolchain, machine: &mut Machine, path: &Path) -> Outcome {
    let (code, board) = (toolchain.cpu().code, machine.board());
    let ram = board.regions.iter().filter(|region| region.range.memory == code && region.writable);
    let start = ram.map(|region| region.range.start).min().unwrap_or(board.reset);
    Ok(machine.load_image(code, start, &files::read(path)?)?)
}

/// Loads what `isacc build --format bin -o path` wrote.
fn load_image(toolchain: &Toolchain, machine: &mut Machine, path: &Path) -> Outcome {
    let cpu = toolchain.cpu();
    let [code, data] =
        [cpu.code_memory(), cpu.data_memory()].map(|memory| with_suffix(path, &format!(".{}", memory.name)));
    if cpu.code == cpu.data || path.exists() {
        return Ok(machine.load_rom(&files::read(path)?)?);
    }
    machine.load_rom(&files::read(&code)?)?;
    let filled = machine.board().regions.iter().filter(|region| region.range.memory == cpu.data && !region.blank);
    match filled.map(|region| region.range.start).min() {
        Some(start) => Ok(machine.load_image(cpu.data, start, &files::read(&data)?)?),
        None => Ok(()),
    }
}
