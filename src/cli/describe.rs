//! `isacc targets`, `isacc new` and `isacc check`.

use std::path::Path;

use super::files;
use super::session::{Failure, Outcome, Session};

pub fn targets(session: &mut Session, name: Option<&str>) -> Outcome {
    let Some(name) = name else {
        return files::print(String::from_iter(isacc::built_in_targets().map(|name| format!("{name}\n"))));
    };
    let path = isacc::built_in_description(name)
        .ok_or_else(|| Failure::input(format!("there is no built-in target `{name}`; `isacc targets` lists them")))?;
    files::print(&session.load(&path)?.text)
}

const STARTER: &str = include_str!("../../examples/cpus/starter.cpu");

pub fn new(name: &Path) -> Outcome {
    let has_extension = name.extension().is_some_and(|extension| extension == "cpu");
    let path = if has_extension { name.to_owned() } else { name.with_added_extension("cpu") };
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    if !stem.starts_with(char::is_alphanumeric)
        || name.is_dir() && name.to_string_lossy().ends_with(std::path::is_separator)
    {
        return Err(Failure::usage("a CPU's name starts with a letter or a digit"));
    }
    if path.symlink_metadata().is_ok() {
        return Err(Failure::input(format!("`{}` already exists", path.display())));
    }
    // The file keeps the name as typed; inside it, the CPU needs an identifier.
    let prefix = if stem.starts_with(|first: char| first.is_ascii_digit()) { "cpu" } else { "" };
    let identifier = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    files::write(&path, STARTER.replacen("cpu starter", &format!("cpu {prefix}{identifier}"), 1))?;
    files::print(format!(
        "Wrote {0}. Try `isacc run --target {0} hello.c` and `isacc check --target {0}`.\n",
        path.display()
    ))
}

pub fn check(session: &mut Session, target: Option<&str>) -> Outcome {
    let report = session.toolchain(target)?.check(&mut session.diagnostics);
    files::print(report)?;
    if session.diagnostics.has_errors() { Err(Failure::Reported) } else { Ok(()) }
}
