//! Reads the game's dialect. Everything goes into one section, in the order in which it is written.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use isacc_bits::{Width, mask};
use isacc_object::{Binding, SectionKind};
use isacc_source::{Diagnostic, File, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Outcome;
use crate::cursor::{Cursor, Origin, endless_comment};
use crate::include::search;
use crate::model::expression::{Expression, NameId, Operand};
use crate::syntax::line::Line;
use crate::syntax::names::{Constant, Names, is_name_part, is_number_start, name, number, signed_number};
use crate::unit::Unit;

const DEEPEST: usize = 64;
/// A file is read again each time it is included.
const MOST_INCLUSIONS: u32 = 100_000;
const MOST_INCLUDED_BYTES: usize = 64 << 20;

struct Reader<'a, 'b> {
    unit: &'b mut Unit<'a>,
    sources: &'b Sources,
    include_paths: &'b [PathBuf],
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    /// Every label so far, and those of the last file that had each prefix.
    labels: Vec<NameId>,
    copies: FxHashMap<String, Range<usize>>,
    /// The labels of finished files that are not public.
    private: FxHashSet<NameId>,
    inclusions: u32,
    included_bytes: usize,
}

/// What a file has declared so far.
#[derive(Default)]
struct Declared {
    names: Names,
    private: Vec<NameId>,
}

pub fn read(unit: &mut Unit, sources: &Sources, include_paths: &[PathBuf], file: &File) {
    unit.current = unit.section(".text", SectionKind::Code);
    let (open, labels, copies, private) = Default::default();
    Reader { unit, sources, include_paths, open, labels, copies, private, inclusions: 0, included_bytes: 0 }
        .file(file, String::new());
}

impl Reader<'_, '_> {
    fn file(&mut self, file: &File, prefix: String) -> Names {
        let mut declared = Declared { names: Names { prefix, ..Names::default() }, ..Declared::default() };
        let origin = Origin::File(file.id);
        self.open.push(file.path.clone());
        match lines(&file.text) {
            Ok((text, ends)) => {
                let mut position = 0;
                for end in ends.into_iter().chain([text.len()]) {
                    let cursor = Cursor { text: &text[..end], position: std::mem::replace(&mut position, end), origin };
                    match self.line(cursor, &mut declared) {
                        _ if self.unit.has_given_up() => break,
                        Ok(()) => {}
                        Err(error) => self.unit.report(error),
                    }
                }
            }
            Err(start) => self.unit.report(endless_comment(&file.text, origin, start)),
        }
        self.open.pop();
        self.check_uses(&declared.names);
        self.private.extend(declared.private);
        declared.names
    }

    /// Any other label that is not defined is left for the linker, since C may define it.
    fn check_uses(&mut self, names: &Names) {
        for (label, span) in names.uses.take() {
            let entry = &self.unit.symbols[label];
            let name = &entry.name[names.prefix.len()..];
            let message = match entry.is_defined() {
                true if self.private.contains(&label) => {
                    format!("`{name}` is private to its file; write `pub` before it")
                }
                false if names.constants.contains_key(name) => {
                    format!("constant `{name}` is used before it is declared")
                }
                false if !names.prefix.is_empty() => {
                    format!("`{name}` is not defined in this file or in those that it includes")
                }
                _ => continue,
            };
            self.unit.report(Diagnostic::error(span, message));
        }
    }

    /// Labels and data may share a line, and be followed by one other statement.
    fn line(&mut self, mut cursor: Cursor, declared: &mut Declared) -> Outcome {
        while !cursor.at_end() {
            let (before, start) = (cursor, cursor.position);
            let rest = cursor.at(cursor.text.len()).span_from(start);
            self.unit.mark_line(rest);
            let mut word = name(&mut cursor);
            let is_public = word == Some("pub") && cursor.ahead(0) != b':';
            if is_public {
                word = name(&mut cursor);
            }
            match (word, cursor.ahead(0)) {
                (Some(word), b':') => {
                    self.label(word, is_public, cursor.span_from(start), declared)?;
                    cursor.position += 1;
                }
                (Some("const"), _) => self.constant(is_public, &mut cursor, &mut declared.names)?,
                _ if is_public => return Err(Diagnostic::error(rest, "only a label or a `const` can be `pub`")),
                (Some("include"), _) => self.include(&mut cursor, &mut declared.names)?,
                (Some(word), _) if let Some(Ok(width)) = word.strip_prefix('U').map(str::parse) => {
                    self.integer(width, &mut cursor, start)?
                }
                (None, b'"' | b'\'' | b'`') => {
                    let bytes = cursor.quoted()?;
                    self.unit.bytes(&bytes, 1, cursor.span_from(start))?;
                }
                (None, b'@') => {
                    cursor.position += 1;
                    let value = Expression::Number(number(&mut cursor)?.into());
                    self.unit.mark_line(Span::NONE);
                    self.unit.origin(Operand { value, span: cursor.span_from(start) }, 0)?;
                }
                _ => {
                    return self
                        .unit
                        .instruction(Line { cursor: before, splices: &[], names: Some(&declared.names) }, rest);
                }
            }
        }
        Ok(())
    }

    fn label(&mut self, name: &str, is_public: bool, span: Span, declared: &mut Declared) -> Outcome {
        let label = declared.names.label(name, &mut self.unit.symbols);
        self.labels.push(label);
        if is_public {
            self.unit.symbols[label].binding = Some(Binding::Global);
        } else {
            declared.private.push(label);
        }
        self.unit.label(label, span)
    }

    fn constant(&mut self, is_public: bool, cursor: &mut Cursor, names: &mut Names) -> Outcome {
        let (start, declared) = (cursor.start(), name(cursor).ok_or_else(|| cursor.expected("a name"))?);
        if names.constants.contains_key(declared) || self.unit.grammar.registers.contains(declared) {
            return Err(cursor.error(start, format!("`{declared}` is already declared")));
        }
        cursor.expect("=")?;
        let before = *cursor;
        let value = match name(cursor) {
            Some(known) if let Some((value, _)) = names.constants.get(known) => value.clone(),
            Some(register) if self.unit.grammar.registers.contains(register) => Constant::Register(register.to_owned()),
            None if is_number_start(cursor.peek()) => Constant::Number(signed_number(cursor)?),
            _ => return Err(before.expected("a number, a register or an earlier constant")),
        };
        names.constants.insert(declared.to_owned(), (value, is_public));
        cursor.expect_end()
    }

    fn integer(&mut self, width: Width, cursor: &mut Cursor, start: usize) -> Outcome {
        let unit_width = self.unit.unit_width();
        if width == 0 || width > 64 || !width.is_multiple_of(unit_width) {
            return Err(cursor.error(start, format!("a width must be a multiple of {unit_width}, and at most 64")));
        }
        let (value, span) = (u128::from(number(cursor)?), cursor.span_from(start));
        if value > mask(width) {
            self.unit.report(Diagnostic::warning(span, format!("only the low {width} bits of this are kept")));
        }
        let value = Expression::Number((value & mask(width)) as i128);
        self.unit.value((width / unit_width).into(), Operand { value, span })
    }

    fn include(&mut self, cursor: &mut Cursor, names: &mut Names) -> Outcome {
        let start = cursor.start();
        let path = cursor.take_while(|byte| is_name_part(byte) || matches!(byte, b'/' | b'\\')).replace('\\', "/");
        let span = cursor.span_from(start);
        let alias = match *cursor {
            _ if path.is_empty() => return Err(cursor.expected("a path, without quotes")),
            _ if cursor.at_end() => path.rsplit('/').next().unwrap_or(&path),
            before => (name(cursor) == Some("as"))
                .then(|| name(cursor))
                .flatten()
                .ok_or_else(|| before.expected("`as` and a name"))?,
        };
        cursor.expect_end()?;
        let file = self.find(&format!("{path}.asm"), span)?;
        (self.inclusions, self.included_bytes) = (self.inclusions + 1, self.included_bytes + file.text.len());
        if self.open.contains(&file.path) {
            return Err(Diagnostic::error(span, format!("`{path}.asm` includes itself")));
        }
        if self.open.len() > DEEPEST || self.inclusions > MOST_INCLUSIONS || self.included_bytes > MOST_INCLUDED_BYTES {
            let mebibytes = MOST_INCLUDED_BYTES >> 20;
            let message =
                format!("includes may nest {DEEPEST} deep, number {MOST_INCLUSIONS} and bring in {mebibytes} MiB");
            return Err(self.unit.give_up(Diagnostic::error(span, message)));
        }
        // When a file comes in twice under one name, the later copy takes the names of its labels.
        let (prefix, first) = (format!("{}{alias}.", names.prefix), self.labels.len());
        self.labels[self.copies.remove(&prefix).unwrap_or(0..0)]
            .iter()
            .for_each(|&label| self.unit.symbols.retire(label));
        let inner = self.file(&file, prefix);
        self.copies.insert(inner.prefix, first..self.labels.len());
        let public = inner.constants.into_iter().filter(|(_, (_, is_public))| *is_public);
        names.constants.extend(public.map(|(name, constant)| (format!("{alias}.{name}"), constant)));
        Ok(())
    }

    fn find(&self, name: &str, span: Span) -> Outcome<Arc<File>> {
        let beside = self.open.last().and_then(|path| path.parent());
        let folders = beside.into_iter().chain(self.include_paths.iter().map(PathBuf::as_path));
        search(folders, name, span, |path| self.sources.load(path))
    }
}

/// The text with its comments blanked, and where each line ends. Strings and block comments may
/// hold line breaks. Fails with the offset of a comment that has no end.
fn lines(text: &str) -> Result<(String, Vec<usize>), usize> {
    let (mut blanked, mut ends) = (String::with_capacity(text.len()), Vec::new());
    let mut cursor = Cursor::new(text, Origin::Made(Span::NONE));
    loop {
        blanked += cursor.take_while(|byte| !b"\n;/\"'`".contains(&byte));
        let (start, rest) = (cursor.position, cursor.rest());
        let comment = match rest.as_bytes() {
            [] => return Ok((blanked, ends)),
            [b'/', b'*', ..] => rest[2..].find("*/").ok_or(start)? + 4,
            [b';', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [first, ..] => {
                ends.extend((*first == b'\n').then_some(start));
                // A faulty string is reported when its line is read.
                if matches!(first, b'\n' | b'/') || cursor.quoted().is_err() {
                    cursor.position = cursor.position.max(start + 1);
                }
                blanked += &text[start..cursor.position];
                0
            }
        };
        blanked.extend(std::iter::repeat_n(' ', comment));
        cursor.position += comment;
    }
}
