//! The preprocessor's `# 12 "file"` lines, which send places back to the file that the user wrote.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use isacc_source::{File, FileId, Sources, Span};

use crate::cursor::{Cursor, Origin};

struct Marker {
    /// The line after the marker, and the number that it had.
    line: u32,
    original_line: u32,
    path: PathBuf,
}

#[derive(Default)]
pub struct Markers(BTreeMap<FileId, Vec<Marker>>);

impl Markers {
    pub fn scan(&mut self, file: &File) {
        let marker = |(text, line): (&str, u32)| {
            let mut cursor = Cursor::new(text.strip_prefix('#')?, Origin::Made(Span::NONE));
            cursor.eat("line");
            let original_line = cursor.word().parse().ok()?;
            Some(Marker { line, original_line, path: cursor.text_string().ok()?.into() })
        };
        if !file.text.starts_with('#') && !file.text.contains("\n#") {
            return;
        }
        let markers: Vec<Marker> = file.text.lines().zip(2..).filter_map(marker).collect();
        if !markers.is_empty() {
            self.0.insert(file.id, markers);
        }
    }

    /// The place in the original file, if there is one and it can still be read.
    pub fn original(&self, sources: &Sources, span: Span) -> Option<Span> {
        let (markers, file) = (self.0.get(&span.file)?, sources.file(span.file)?);
        let line = file.line_number(span.start);
        let marker = markers[..markers.partition_point(|marker| marker.line <= line)].last()?;
        let original = sources.load(&marker.path).ok()?;
        let original_line = marker.original_line.checked_add(line - marker.line)?;
        let (expanded, written) = (file.line(line), original.line(original_line));
        let start = offset(&original, written)?;
        // Macros move columns, so look for the same text in the line, or else take all of it.
        let marked = file.text.get(span.start as usize..span.end as usize)?;
        let earlier = expanded.get(..span.start as usize - offset(&file, expanded)?)?.matches(marked).count();
        let (column, length) = match written.match_indices(marked).nth(earlier) {
            Some((column, _)) if !marked.is_empty() => (column, marked.len()),
            _ => (written.len() - written.trim_start().len(), written.trim().len()),
        };
        Some(Span::new(original.id, start + column, start + column + length))
    }
}

/// Where a line that the file gave out starts.
fn offset(file: &Arc<File>, line: &str) -> Option<usize> {
    line.as_ptr().addr().checked_sub(file.text.as_ptr().addr()).filter(|_| !line.is_empty())
}
