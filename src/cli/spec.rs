//! `isacc spec export` and `isacc spec import`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::session::{Outcome, Session};
use super::{TargetChoice, files};

#[derive(Subcommand)]
pub enum Command {
    /// Writes a description as the game's spec.isa
    Export {
        #[command(flatten)]
        choice: TargetChoice,
        #[command(flatten)]
        destination: Destination,
    },
    /// Turns a spec.isa into a description, with the effects left to fill in
    Import {
        input: PathBuf,
        #[command(flatten)]
        destination: Destination,
    },
}

#[derive(Args)]
pub struct Destination {
    /// Where the result goes; - is standard output
    #[arg(short, long, default_value = "-", value_name = "FILE")]
    output: PathBuf,
}

pub fn run(session: &mut Session, command: &Command) -> Outcome {
    match command {
        Command::Export { choice, destination } => {
            files::check_distinct(&destination.output, choice.target.iter().map(AsRef::as_ref))?;
            let toolchain = session.toolchain(choice.target.as_deref())?;
            files::write(&destination.output, isacc_asm::export_spec(toolchain.cpu(), &mut session.diagnostics))
        }
        Command::Import { input, destination } => {
            files::check_distinct(&destination.output, [input.as_path()])?;
            let file = session.load(input)?;
            files::write(
                &destination.output,
                session.attempt(|diagnostics| isacc_asm::import_spec(&file, diagnostics))?,
            )
        }
    }
}
