//! Finds a file that a source names.

use std::io;
use std::path::Path;

use isacc_source::{Diagnostic, Span};

use crate::Outcome;

/// Reads the file from the first folder that has it.
pub fn search<'a, T>(
    folders: impl Iterator<Item = &'a Path>,
    name: &str,
    span: Span,
    read: impl Fn(&Path) -> io::Result<T>,
) -> Outcome<T> {
    for folder in folders {
        match read(&folder.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            outcome => {
                return outcome.map_err(|error| Diagnostic { span, ..Diagnostic::unreadable(name.as_ref(), &error) });
            }
        }
    }
    Err(Diagnostic::error(span, format!("cannot find `{name}`")))
}
