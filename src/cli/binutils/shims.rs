//! `isacc shims`: small scripts under the names of a GNU cross toolchain, for builds that expect one.

use std::fs;
use std::path::{self, Path, PathBuf};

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

fn text(path: &Path) -> Outcome<&str> {
    path.to_str().ok_or_else(|| Failure::input(format!("the path `{}` is not UTF-8", path.display())))
}

fn shell_script(program: &str, command: &str, target: &str) -> String {
    let [program, target] = [program, target].map(|word| word.replace('\'', r"'\''"));
    format!("#!/bin/sh\nexec '{program}' {command} --target '{target}' \"$@\"\n")
}

/// A path on Windows holds no quote. `chcp` has the rest of the file read as UTF-8.
fn batch_file(program: &str, command: &str, target: &str) -> String {
    let [program, target] = [program, target].map(|word| word.replace('%', "%%"));
    let encoding = if program.is_ascii() && target.is_ascii() { "" } else { "@chcp 65001 >nul\r\n" };
    format!("{encoding}@\"{program}\" {command} --target \"{target}\" %*\r\n")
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
    let program = std::env::current_exe().map_err(failed)?;
    let (program, target) = (text(&program)?, text(&target)?);
    let usual_prefix = format!("{}-", cpu.abi.as_ref().map_or(&cpu.name, |abi| &abi.triple));
    fs::create_dir_all(folder).map_err(failed)?;
    let mut outputs = Outputs::default();
    for (name, command) in COMMANDS.map(|command| (command, command)).into_iter().chain([("gcc", "cc")]) {
        let path = folder.join(format!("{}{name}", prefix.as_ref().unwrap_or(&usual_prefix)));
        outputs.add_executable(&path, shell_script(program, command, target))?;
        // The script still serves there, under MSYS and Git's shell.
        if cfg!(windows) {
            outputs.add(&path.with_added_extension("cmd"), batch_file(program, command, target))?;
        }
    }
    outputs.commit()
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_stay_text_in_a_batch_file() {
        assert_eq!(
            super::batch_file(r"C:\50% & more\isacc.exe", "cc", r"D:\é.cpu"),
            "@chcp 65001 >nul\r\n@\"C:\\50%% & more\\isacc.exe\" cc --target \"D:\\é.cpu\" %*\r\n"
        );
    }
}
