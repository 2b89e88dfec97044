//! `isacc build`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use isacc::{Input, Language, Linked, Toolchain};
use isacc_source::Sources;

use super::files::{self, Outputs};
use super::packaging::Packaging;
use super::request::Shared;
use super::session::{Failure, Outcome, Session, tell_times};

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// The optimized IR
    Ir,
    /// The compiled code as assembly
    Asm,
    /// A program in the closure language, after closure conversion
    Closures,
}

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    shared: Shared,
    /// Where the result goes; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    packaging: Packaging,
    /// Writes a stage of the compiler instead of a program
    #[arg(long, conflicts_with = "format")]
    emit: Option<Emit>,
    /// Writes a map of where everything went
    #[arg(long, value_name = "FILE", conflicts_with = "emit")]
    map: Option<PathBuf>,
    /// Writes each source line beside its address and contents
    #[arg(long, value_name = "FILE", conflicts_with = "emit")]
    listing: Option<PathBuf>,
}

pub fn run(session: &mut Session, arguments: &Arguments) -> Outcome {
    let Arguments { shared, output, packaging, emit, .. } = arguments;
    packaging.check()?;
    files::check_distinct(output, shared.inputs.iter().map(PathBuf::as_path))?;
    let toolchain = session.toolchain(shared.choice.target.as_deref())?;
    let mut options = shared.options(session)?;
    let inputs = shared.read(session, &toolchain, &options)?;
    options.link.makes_map = arguments.map.is_some();
    let is_assembly = |input: &Input| matches!(input, Input::Source(_, language) if language.is_assembly());
    options.link.no_start_up = !packaging.is_elf() && inputs.iter().all(is_assembly);
    match emit {
        Some(Emit::Ir) => {
            files::write(output, session.attempt(|said| toolchain.build_ir(&inputs, &options, said))?.to_string())?
        }
        Some(Emit::Asm) => {
            files::write(output, session.attempt(|said| toolchain.build_assembly(&inputs, &options, said))?)?
        }
        Some(Emit::Closures) => {
            let source = inputs.iter().find_map(|input| match input {
                Input::Source(file, Language::Scheme) => Some(file),
                _ => None,
            });
            let file = source.ok_or_else(|| Failure::usage("--emit closures needs a .scm file"))?;
            files::write(output, session.attempt(|said| toolchain.print_closures(file, said))?)?
        }
        None if packaging.is_elf() && arguments.map.is_none() && arguments.listing.is_none() => {
            let mut outputs = Outputs::default();
            outputs
                .add_executable(output, session.attempt(|said| toolchain.build_executable(&inputs, &options, said))?)?;
            outputs.commit()?
        }
        None => {
            let linked = session.attempt(|said| toolchain.build(&inputs, &options, said))?;
            write_program(&toolchain, session.sources, &linked, arguments)?
        }
    }
    if shared.time {
        tell_times(&toolchain.times());
    }
    Ok(())
}

fn write_program(toolchain: &Toolchain, sources: &Sources, linked: &Linked, arguments: &Arguments) -> Outcome {
    let (cpu, board) = (toolchain.cpu(), &arguments.shared.board);
    let mut outputs = arguments.packaging.outputs(cpu, sources, board, &linked.program, &arguments.output)?;
    if let (Some(path), Some(map)) = (&arguments.map, &linked.map) {
        outputs.add(path, map)?;
    }
    if let Some(path) = &arguments.listing {
        outputs.add(path, isacc_asm::program_listing(cpu, sources, &linked.program))?;
    }
    outputs.commit()
}
