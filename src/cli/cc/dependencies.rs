//! The rules for make that `-M` and its kin write.

use std::path::{Path, PathBuf};

use isacc::Header;

use crate::cli::session::{Failure, Outcome};
use crate::cli::words::Words;

#[derive(Default)]
pub struct Dependencies {
    pub wanted: bool,
    pub skips_system: bool,
    /// Adds an empty rule for each header, so that deleting one does not stop make.
    pub phony: bool,
    pub file: Option<PathBuf>,
    /// As make must see them.
    targets: Vec<String>,
}

/// A name as one word of a Makefile.
fn escaped(name: &Path) -> Outcome<String> {
    let mut text = String::new();
    for character in name.to_string_lossy().chars() {
        match character {
            // Make would run what follows a `;` as a command.
            '\n' | ';' | '|' => {
                return Err(Failure::input(format!("make cannot name {name:?}, which holds {character:?}")));
            }
            // On Windows a colon can only follow a drive, where make expects it.
            ':' if cfg!(windows) => {}
            ' ' | '\t' | '#' | ':' => text += &"\\".repeat(1 + text.len() - text.trim_end_matches('\\').len()),
            '$' => text.push('$'),
            _ => {}
        }
        text.push(character);
    }
    Ok(text)
}

impl Dependencies {
    /// Takes the current word, if it is one of the flags that have a value.
    pub fn take_flag(&mut self, words: &mut Words) -> Outcome<bool> {
        if let Some(path) = words.value(&["-MF"])? {
            self.file = Some(path.into());
        } else if let Some(target) = words.value(&["-MT"])? {
            self.targets.push(target);
        } else if let Some(target) = words.value(&["-MQ"])? {
            self.targets.push(escaped(target.as_ref())?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The headers inside isacc are left out, because make could not find them.
    pub fn rule(&self, product: &Path, source: &Path, headers: &[Header]) -> Outcome<String> {
        let listed =
            headers.iter().filter(|header| !(isacc::is_built_in(&header.path) || header.system && self.skips_system));
        let headers = listed.map(|header| escaped(&header.path)).collect::<Outcome<Vec<_>>>()?;
        let target = if self.targets.is_empty() { escaped(product)? } else { self.targets.join(" ") };
        let mut text = format!("{target}: {}", escaped(source)?);
        text.extend(headers.iter().map(|header| format!(" \\\n {header}")));
        text.extend(headers.iter().filter(|_| self.phony).map(|header| format!("\n{header}:")));
        Ok(text + "\n")
    }
}
