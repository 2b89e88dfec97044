//! `isacc run`: builds a program or loads a finished one, and runs it on the host or in the emulator.

use std::path::Path;
use std::time::Instant;

use clap::Args;
use isacc::{Debugging, Input, Language, Toolchain};
use isacc_emu::Machine;
use isacc_object::{Program, elf};

use super::build::{Shared, with_suffix};
use super::debug::{self, Loaded};
use super::session::{Outcome, Session, tell_times};
use super::{emulate, files, native};

/// The exit status when the program never ran. A program's own is unlikely to be this.
pub const CANNOT_START: u8 = 125;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub shared: Shared,
    /// Emulates a program that the host could run itself, as each of the options below does
    #[arg(long)]
    emulate: bool,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    pub emulation: emulate::Options,
}

impl Arguments {
    pub fn has_rom(&self) -> bool {
        self.emulation.rom.is_some()
    }

    /// All of the program's `argv`.
    pub fn words(&self) -> Vec<String> {
        let name = self.shared.inputs.iter().take(1).map(|path| path.to_string_lossy().into_owned());
        name.chain(self.arguments.clone()).collect()
    }
}

/// Gives the exit status.
pub fn run(session: &mut Session, arguments: &debug::Run) -> u8 {
    build_and_run(session, arguments).unwrap_or_else(|failure| {
        session.finish(Err(failure));
        CANNOT_START
    })
}

/// `isacc test`. The status is 1 unless all went well.
pub fn test(session: &mut Session, mut run: debug::Run) -> u8 {
    let arguments = &mut run.arguments;
    arguments.shared.test = true;
    if arguments.shared.inputs.is_empty() {
        // The runner looks for the patterns of names after a name of its own.
        arguments.arguments.insert(0, "test".into());
    }
    build_and_run(session, &run).map_or_else(|failure| session.finish(Err(failure)), |status| status.min(1))
}

fn build_and_run(session: &mut Session, debug::Run { arguments, watching }: &debug::Run) -> Outcome<u8> {
    let shared = &arguments.shared;
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let mut machine = session.attempt(|diagnostics| toolchain.machine(&shared.board, diagnostics))?;
    let program = load(session, &toolchain, &mut machine, shared, arguments.has_rom(), watching.debugging())?;
    session.flush();
    let loaded = Loaded { sources: session.sources, toolchain: &toolchain, arguments, program: program.as_ref() };
    let is_emulated = arguments.emulate || arguments.emulation.need_emulator() || watching.needs_emulator();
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

fn read(path: &Path) -> Outcome<Vec<u8>> {
    files::read(path).map_err(files::unreadable(path))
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
        let bytes = read(path)?;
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
    Ok(machine.load_image(code, start, &read(path)?)?)
}

/// Loads what `isacc build --format bin -o path` wrote.
fn load_image(toolchain: &Toolchain, machine: &mut Machine, path: &Path) -> Outcome {
    let cpu = toolchain.cpu();
    let [code, data] =
        [cpu.code_memory(), cpu.data_memory()].map(|memory| with_suffix(path, &format!(".{}", memory.name)));
    if cpu.code == cpu.data || path.exists() {
        return Ok(machine.load_rom(&read(path)?)?);
    }
    machine.load_rom(&read(&code)?)?;
    let filled = machine.board().regions.iter().filter(|region| region.range.memory == cpu.data && !region.blank);
    match filled.map(|region| region.range.start).min() {
        Some(start) => Ok(machine.load_image(cpu.data, start, &read(&data)?)?),
        None => Ok(()),
    }
}
