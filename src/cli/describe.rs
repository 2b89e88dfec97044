//! `isacc targets` and `isacc check`.

use super::files;
use super::session::{Failure, Outcome, Session};

pub fn targets(session: &mut Session, name: Option<&str>) -> Outcome {
    let Some(name) = name else {
        return files::print(String::from_iter(isacc::built_in_targets().map(|name| format!("{name}\n"))));
    };
    let path = isacc::built_in_description(name)
        .ok_or_else(|| Failure::input(format!("there is no built-in target `{name}`; `isacc targets` lists them")))?;
    files::print(&session.sources.load(&path).map_err(files::unreadable(&path))?.text)
}

pub fn check(session: &mut Session, target: Option<&str>) -> Outcome {
    let report = session.toolchain(target)?.check(&mut session.diagnostics);
    files::print(report)?;
    if session.diagnostics.has_errors() { Err(Failure::Reported) } else { Ok(()) }
}
