//! The table of lines.

use std::path::Path;

use gimli::write::{AttributeValue, FileId, LineProgram, LineString, UnitEntryId};
use gimli::{DwAt, Encoding, LineEncoding};
use isacc_source::{Position, Span};

use super::{Context, Stretch, Writer};

/// An offset in a section, and the source of the code from there on.
pub type Row = (u64, Span);

fn path_text(path: &Path) -> LineString {
    LineString::String(path.to_string_lossy().replace('\0', "").into())
}

pub fn program(encoding: Encoding, folder: &Path, file: &Path) -> LineProgram {
    LineProgram::new(encoding, LineEncoding::default(), path_text(folder), None, path_text(file), None)
}

impl Context<'_> {
    fn marks(&self, stretch: &Stretch) -> &[Row] {
        let all = &self.object.sections[stretch.section].lines;
        let index = |offset| all.partition_point(|row| row.0 < offset);
        &all[index(stretch.offsets.start)..index(stretch.offsets.end)]
    }

    /// Code that has no source, such as a prologue, counts as part of what is before it.
    pub(super) fn rows(&self, stretch: &Stretch) -> Vec<Row> {
        let heading = stretch.compiled.map(|symbol| (stretch.offsets.start, symbol.span));
        let mut rows = Vec::from_iter(heading.into_iter().chain(self.marks(stretch).iter().copied()));
        let last = rows.last().map(|row| row.0);
        rows.retain(|row| row.1 != Span::NONE);
        rows.dedup_by_key(|row| row.1);
        // A function with an empty body still needs a place to stop at, after its parameters are stored.
        if rows.len() == 1
            && let Some(((_, span), offset)) = heading.zip(last)
            && span != Span::NONE
        {
            rows.push((offset, span));
        }
        rows
    }
}

impl Writer<'_> {
    fn place(&mut self, span: Span) -> Option<(FileId, Position)> {
        let (file, program) = (self.context.sources.file(span.file)?, &mut self.unit.line_program);
        let add = || program.add_file(path_text(&file.path), program.default_directory(), None);
        Some((*self.files.entry(span.file).or_insert_with(add), file.position(span.start)))
    }

    pub(super) fn set_place(&mut self, entry: UnitEntryId, [file_name, line_name]: [DwAt; 2], span: Span) {
        if let Some((file, position)) = self.place(span) {
            self.set(entry, file_name, AttributeValue::FileIndex(Some(file)));
            self.set(entry, line_name, AttributeValue::Udata(position.line.into()));
        }
    }

    /// Parameters are stored under the span of the function's name, so the body starts with the second row.
    pub(super) fn lines(&mut self, stretch: &Stretch, rows: &[Row]) {
        if rows.is_empty() {
            return;
        }
        self.unit.line_program.begin_sequence(Some(stretch.address(stretch.offsets.start)));
        for (index, &(offset, span)) in rows.iter().enumerate() {
            let Some((file, position)) = self.place(span) else { continue };
            let row = self.unit.line_program.row();
            (row.address_offset, row.file) = (offset - stretch.offsets.start, file);
            (row.line, row.column) = (position.line.into(), position.column.into());
            row.prologue_end = index == 1 && stretch.compiled.is_some();
            self.unit.line_program.generate_row();
        }
        self.unit.line_program.end_sequence(stretch.offsets.end - stretch.offsets.start);
    }
}
