//! `isacc explain`.

use clap::Args;
use isacc_source::Span;

use super::session::{Outcome, Session};
use super::{TargetChoice, files};

#[derive(Args)]
pub struct Arguments {
    /// A mnemonic with its suffixes, a line of assembly, or code in hexadecimal
    #[arg(required = true, allow_negative_numbers = true)]
    what: Vec<String>,
    #[command(flatten)]
    choice: TargetChoice,
    /// The syntax in which to read and write instructions
    #[arg(long, value_name = "NAME")]
    dialect: Option<String>,
}

pub fn run(session: &mut Session, arguments: &Arguments) -> Outcome {
    let toolchain = session.toolchain(arguments.choice.target.as_deref())?;
    let cpu = toolchain.cpu();
    // The game's dialect has the description's own instructions.
    let name = arguments.dialect.as_deref().filter(|name| !isacc_asm::is_game_dialect(name));
    let dialect = name.map(|name| isacc_asm::dialect_named(cpu, name, Span::NONE)).transpose()?.flatten();
    let question = session.sources.add("<argument>", arguments.what.join(" "));
    files::print(isacc_asm::explain(cpu, &question, dialect)?)
}
