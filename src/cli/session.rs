//! What every command has: the files read so far, and things to tell the user.

use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use isacc::{Cache, Diagnostic, Diagnostics, File, Sources, Toolchain};
use isacc_source::{Severity, Span};

/// How many of each are printed at a time. Nobody reads more, and a generated file can cause millions.
const MOST_ERRORS: usize = 100;
const MOST_WARNINGS: usize = 1000;

/// The exit status when the program never ran. A program's own is unlikely to be this.
pub const CANNOT_START: u8 = 125;

/// Why a command did not finish.
pub enum Failure {
    /// The session's diagnostics say why.
    Reported,
    /// A mistake in the input.
    Input(Diagnostics),
    /// A mistake in the command line.
    Usage(String),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// A mistake in the input that has no place in a file.
    pub fn input(message: impl Into<String>) -> Failure {
        Diagnostic::unplaced(message).into()
    }

    pub fn usage(message: impl Into<String>) -> Failure {
        Failure::Usage(message.into())
    }
}

impl<Errors: Into<Diagnostics>> From<Errors> for Failure {
    fn from(errors: Errors) -> Failure {
        Failure::Input(errors.into())
    }
}

/// Writes to standard error. If that is closed there is nobody to tell.
pub fn tell(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn tell_times(times: &[(&str, Duration)]) {
    let total = ("total", times.iter().map(|&(_, time)| time).sum());
    for (stage, time) in times.iter().chain([&total]) {
        tell(&format!("{stage:<12}{:9.2} ms\n", time.as_secs_f64() * 1e3));
    }
}

pub struct Session<'a> {
    pub sources: &'a Sources,
    pub diagnostics: Diagnostics,
}

impl<'a> Session<'a> {
    pub fn new(sources: &'a Sources) -> Session<'a> {
        Session { sources, diagnostics: Diagnostics::default() }
    }

    /// Takes a step of the library, which fails by giving `None` or by reporting an error.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Outcome<T> {
        let mut said = Diagnostics::default();
        let result = step(&mut said).filter(|_| !said.has_errors());
        self.diagnostics.append(said);
        result.ok_or(Failure::Reported)
    }

    /// Loads the target that was named, or else that of `ISACC_TARGET`, or else the host's.
    /// The process ends with it, so freeing its many parts would only take time.
    pub fn toolchain(&mut self, target: Option<&str>) -> Outcome<ManuallyDrop<Toolchain<'a>>> {
        let from_environment = std::env::var("ISACC_TARGET").ok();
        let host = isacc::built_in_targets().find(|&name| name == std::env::consts::ARCH);
        let target =
            target.or(from_environment.as_deref()).filter(|name| !name.is_empty()).or(host).ok_or_else(|| {
                let known = Vec::from_iter(isacc::built_in_targets()).join(", ");
                Failure::usage(format!("choose a CPU with --target: the path of a .cpu file, or one of {known}"))
            })?;
        let sources = self.sources;
        let toolchain = self.attempt(|diagnostics| Toolchain::new(sources, target, diagnostics))?;
        Ok(ManuallyDrop::new(toolchain.with_cache(Cache::usual())))
    }

    pub fn load(&self, path: &Path) -> Outcome<Arc<File>> {
        Ok(self.sources.load(path).map_err(|cause| Diagnostic::unreadable(path, &cause))?)
    }

    pub fn warn(&mut self, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(Span::NONE, message));
    }

    /// Prints the diagnostics so far.
    pub fn flush(&mut self) {
        let colour =
            std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let (mut errors, mut warnings, mut hidden) = (0, 0, 0);
        for diagnostic in std::mem::take(&mut self.diagnostics).0 {
            let (count, most) = match diagnostic.severity {
                Severity::Error => (&mut errors, MOST_ERRORS),
                _ => (&mut warnings, MOST_WARNINGS),
            };
            *count += 1;
            if *count > most {
                hidden += 1;
                continue;
            }
            let speaker = if diagnostic.span == Span::NONE { "isacc: " } else { "" };
            tell(&format!("{speaker}{}", diagnostic.render(self.sources, colour)));
        }
        if hidden > 0 {
            tell(&format!(
                "isacc: {hidden} more, past the limit of {MOST_ERRORS} errors and {MOST_WARNINGS} warnings\n"
            ));
        }
    }

    /// Prints all there is to say, and gives the exit status.
    pub fn finish(&mut self, outcome: Outcome) -> u8 {
        let (status, errors) = match outcome {
            Ok(()) => (0, Diagnostics::default()),
            Err(Failure::Reported) => (1, Diagnostics::default()),
            Err(Failure::Input(errors)) => (1, errors),
            Err(Failure::Usage(message)) => (2, Diagnostic::unplaced(message).into()),
        };
        self.diagnostics.append(errors);
        self.flush();
        status
    }
}
