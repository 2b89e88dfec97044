//! `isacc shims`: small scripts under the names of a GNU cross toolchain, for builds that expect one.

use std::fs;
use std::path::{self, PathBuf};

use clap::Args;

use crate::cli::TargetChoice;
use crate::cli::files::Outputs;
use crate::cli::session::{Failure, Outcome, Session};

/// Each is named after its command, and `cc` is also `gcc`.
const COMMANDS: [&str; 10] = ["cc", "as", "ld", "ar", "ranlib", "objcopy", "strip", "objdump", "nm", "size"];

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: TargetChoice,
    /// What the names start with [default: the target's triple and a dash]
    #[arg(long)]
    prefix: Option<String>,
    /// Where they go; it is made if need be
    folder: PathBuf,
}

/// One word of the shell, whatever it holds.
fn quoted(path: PathBuf) -> Outcome<String> {
    let text = path.to_str().ok_or_else(|| Failure::input(format!("the path `{}` is not UTF-8", path.display())))?;
    Ok(format!("'{}'", text.replace('\'', r"'\''")))
}

pub fn run(session: &mut Session, arguments: &Arguments) -> Outcome {
    let Arguments { choice, prefix, folder } = arguments;
    let toolchain = session.toolchain(choice.target.as_deref())?;
    let cpu = toolchain.cpu();
    let failed = |cause| Failure::input(format!("cannot make shims in `{}`: {cause}", folder.display()));
    let target = match choice.target.as_deref().filter(|name| !name.is_empty()).unwrap_or(std::env::consts::ARCH) {
        name if isacc::built_in_description(name).is_some() => name.into(),
        path => path::absolute(path).map_err(failed)?,
    };
    let (program, target) = (quoted(std::env::current_exe().map_err(failed)?)?, quoted(target)?);
    let usual_prefix = format!("{}-", cpu.abi.as_ref().map_or(&cpu.name, |abi| &abi.triple));
    fs::create_dir_all(folder).map_err(failed)?;
    let mut outputs = Outputs::default();
    for (name, command) in COMMANDS.map(|command| (command, command)).into_iter().chain([("gcc", "cc")]) {
        let path = folder.join(format!("{}{name}", prefix.as_ref().unwrap_or(&usual_prefix)));
        outputs.add_executable(&path, format!("#!/bin/sh\nexec {program} {command} --target {target} \"$@\"\n"))?;
    }
    outputs.commit()
}
