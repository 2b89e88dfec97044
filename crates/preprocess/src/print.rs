//! Preprocessed tokens as text, for `-E` and for the assembler.

use std::fmt::Write;
use std::sync::Arc;

use isacc_source::{File, Sources};

use crate::scan::{self, Dialect};
use crate::{Marker, MarkerKind, Names, Output, Token, TokenKind};

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Writes `# 12 "file.c"` lines, and keeps each token on its own line number.
    pub line_markers: bool,
    /// As in [`Options::assembly`](crate::Options::assembly).
    pub assembly: bool,
}

/// Up to this many lines are skipped with blank lines instead of a marker.
const LONGEST_GAP: u32 = 8;

/// Text that reads back as the same tokens.
pub fn print(output: &Output, sources: &Sources, names: &Names, style: Style) -> String {
    let mut printer = Printer { text: String::new(), style, place: None, line: 0, previous: "", joined: String::new() };
    let mut markers = output.markers.iter().filter(|_| style.line_markers).peekable();
    for (index, &token) in output.tokens.iter().enumerate() {
        while let Some(marker) = markers.next_if(|marker| marker.token == index) {
            printer.place = sources.file(marker.file).map(|file| (marker, file));
            printer.marker(marker, marker.line, marker.kind);
        }
        printer.token(token, names.text(token.spelling));
    }
    printer.text
}

struct Printer<'a> {
    text: String,
    style: Style,
    place: Option<(&'a Marker, Arc<File>)>,
    /// The line of the file that the line being written stands for.
    line: u32,
    /// The last token on that line; empty at its start.
    previous: &'a str,
    joined: String,
}

impl<'a> Printer<'a> {
    fn end_line(&mut self) {
        if !std::mem::take(&mut self.previous).is_empty() {
            self.text.push('\n');
            self.line += 1;
        }
    }

    fn marker(&mut self, marker: &Marker, line: u32, kind: MarkerKind) {
        self.end_line();
        let flag = match kind {
            MarkerKind::Line => "",
            MarkerKind::Enter => " 1",
            MarkerKind::Return => " 2",
        };
        let system = if marker.system { " 3" } else { "" };
        let _ = writeln!(self.text, "# {} {}{flag}{system}", i64::from(line) + marker.shift, marker.name);
        self.line = line;
    }

    fn start_line(&mut self, token: Token) {
        self.end_line();
        let Some((marker, file)) = self.place.as_ref().filter(|(_, file)| file.id == token.span.file) else { return };
        let line = file.line_number(token.span.start);
        match line.checked_sub(self.line) {
            Some(gap @ ..=LONGEST_GAP) => self.text.extend((0..gap).map(|_| '\n')),
            _ => self.marker(marker, line, MarkerKind::Line),
        }
        self.line = line;
    }

    fn token(&mut self, token: Token, spelling: &'a str) {
        match token.kind {
            TokenKind::End => return self.end_line(),
            TokenKind::Pragma => {
                self.start_line(token);
                let _ = writeln!(self.text, "#pragma {spelling}");
                return self.line += 1;
            }
            _ if token.starts_line || self.previous.is_empty() => self.start_line(token),
            _ => {}
        }
        if token.follows_space || self.would_join(spelling) {
            self.text.push(' ');
        }
        self.text += spelling;
        self.previous = spelling;
    }

    /// Whether `next` would be read as part of the previous token, or start a comment with it.
    fn would_join(&mut self, next: &str) -> bool {
        match (self.previous, next.as_bytes().first()) {
            ("" | "'", _) => false,
            ("/", Some(b'/' | b'*')) => true,
            (".", Some(b'.')) => !self.style.assembly,
            (previous, _) => {
                self.joined.clear();
                self.joined.extend([previous, next]);
                // The newest edition joins the most.
                let dialect = if self.style.assembly { Dialect::Assembly } else { Dialect::C23 };
                scan::token(&self.joined, dialect).1 > previous.len()
            }
        }
    }
}
