//! Errors and warnings, printed in the `FILE:LINE:COLUMN: error:` form that editors parse.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;
use std::path::Path;

use crate::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    Warning,
    Error,
}

/// A further place or remark that explains a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, span, message: message.into(), notes: Vec::new() }
    }

    /// An error that has no place in a file.
    pub fn unplaced(message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Span::NONE, message)
    }

    pub fn unreadable(path: &Path, cause: &io::Error) -> Diagnostic {
        Diagnostic::unplaced(format!("cannot read `{}`: {cause}", path.display()))
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    /// Adds a note that points at another place.
    pub fn note_at(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.notes.push(Note { span, message: message.into() });
        self
    }

    pub fn note(self, message: impl Into<String>) -> Diagnostic {
        self.note_at(Span::NONE, message)
    }

    /// Adds "did you mean" when one of `known` is close to the misspelt `name`.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        match closest(name, known) {
            Some(close) => self.note(format!("did you mean `{close}`?")),
            None => self,
        }
    }

    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let (label, code) = match self.severity {
            Severity::Error => ("error", 31),
            Severity::Warning => ("warning", 35),
        };
        let paint = |label: &str, code: u8| {
            if colour { format!("\x1b[1;{code}m{label}:\x1b[0m") } else { format!("{label}:") }
        };
        let mut text = entry(sources, self.span, &paint(label, code), &self.message);
        for note in &self.notes {
            text += &entry(sources, note.span, &paint("note", 36), &note.message);
        }
        if let Some(hidden) = invisible_in(sources, self.span).filter(|_| self.severity == Severity::Error) {
            let advice =
                format!("U+{:04X} here only looks like a space, or like nothing; retype it", u32::from(hidden));
            text += &entry(sources, Span::NONE, &paint("note", 36), &advice);
        }

        text
    }
}

/// How much of a long line is shown on each side of the place, in characters.
const CONTEXT: usize = 120;

/// How much of a long message is shown at each end, in bytes. Only a huge name makes one so long.
const MESSAGE_END: usize = 2000;
/// Comparing two names takes the product of their lengths.
const LONGEST_SUGGESTED: usize = 128;

/// Text that stays on its line and cannot steer a terminal: control characters other than tabs become U+FFFD.
pub fn printable(text: &str) -> String {
    text.replace(is_unprintable, "\u{fffd}")
}

fn is_unprintable(character: char) -> bool {
    character.is_control() && character != '\t'
}

/// The first marked character of the kind that comes with text pasted from a web page or a PDF.
fn invisible_in(sources: &Sources, span: Span) -> Option<char> {
    let file = sources.file(span.file)?;
    let marked = file.text.get(span.start as usize..span.end as usize)?.chars().take(2 * CONTEXT);
    let has_no_width = |character| matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    marked
        .filter(|character| !character.is_ascii())
        .find(|&character| character.is_whitespace() || has_no_width(character))
}

fn shortened(message: &str) -> Cow<'_, str> {
    if message.len() <= 2 * MESSAGE_END {
        return message.into();
    }
    let (head, tail) =
        (message.floor_char_boundary(MESSAGE_END), message.floor_char_boundary(message.len() - MESSAGE_END));
    format!("{} ... {}", &message[..head], &message[tail..]).into()
}

fn entry(sources: &Sources, span: Span, label: &str, message: &str) -> String {
    let message = shortened(message).replace(|character| is_unprintable(character) && character != '\n', "\u{fffd}");
    let Some(file) = sources.file(span.file) else {
        return format!("{label} {message}\n");
    };
    let position = file.position(span.start);
    let path = printable(&file.path.to_string_lossy());
    let mut text = format!("{path}:{}:{}: {label} {message}\n", position.line, position.column);
    let column = position.column as usize - 1;
    let skipped = column.saturating_sub(CONTEXT);
    let shown = String::from_iter(file.line(position.line).chars().skip(skipped).take(2 * CONTEXT));
    let shown = Vec::from_iter(printable(&shown).chars());
    let (before, after) = shown.split_at((column - skipped).min(shown.len()));
    // Tabs are repeated under themselves so that the caret lines up at any tab width.
    let indent: String = before.iter().map(|&c| if c == '\t' { c } else { ' ' }).collect();
    let marked = file.text.get(span.start as usize..span.end as usize).unwrap_or("");
    let underline = "~".repeat(marked.chars().take(after.len()).count().saturating_sub(1));
    let _ = writeln!(text, "{:5} | {}", position.line, String::from_iter(&shown));
    let _ = writeln!(text, "      | {indent}^{underline}");
    text
}

/// What a stage had to say, in the order it was found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub fn append(&mut self, mut other: Diagnostics) {
        self.0.append(&mut other.0);
    }

    pub fn error_count(&self) -> usize {
        self.0.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
    }

    pub fn has_errors(&self) -> bool {
        self.error_count() > 0
    }

    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        self.0.iter().map(|diagnostic| diagnostic.render(sources, colour)).collect()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Diagnostics {
        Diagnostics(vec![diagnostic])
    }
}

/// The known name nearest to a misspelt one, if any is near enough to have been meant.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let limit = name.len().div_ceil(3);
    known
        .into_iter()
        .filter(|candidate| name.len() <= LONGEST_SUGGESTED && candidate.len().abs_diff(name.len()) <= limit)
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|&(distance, _)| distance > 0 && distance <= limit && distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_on_windows_gives_the_same_place() {
        let sources = Sources::default();
        let file = sources.add("a.c", "\u{feff}one\r\n\té two\r\n");
        let start = file.text.find("two").unwrap();
        let error = Diagnostic::error(Span::new(file.id, start, start + 3), "bad").suggest("two", ["tow", "x"]);
        assert_eq!(
            error.render(&sources, false),
            "a.c:2:4: error: bad\n    2 | \té two\n      | \t  ^~~\nnote: did you mean `tow`?\n"
        );
    }
}
