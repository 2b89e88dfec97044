//! The GNU dialect: labels, assignments, directives, macros and instructions.
//!
//! Comments are blanked first, so that a statement is a line and offsets are still those of the file.

mod comments;
mod conditions;
mod data;
mod directives;
mod macros;
mod markers;
mod sections;

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use isacc_cpu::Cpu;
use isacc_object::SectionId;
use isacc_source::{Diagnostic, File, Sources, Span};
use rustc_hash::FxHashMap;

use crate::Outcome;
use crate::cursor::{Cursor, Origin, Statements};
use crate::dialect::dialect_named;
use crate::model::expression::{Expression, Operand};
use crate::syntax::line::Line;
use crate::syntax::parse::{HEXADECIMAL, Parser};
use crate::unit::Unit;
pub use comments::blank;
use conditions::Conditions;
use macros::Macro;
use markers::Markers;

/// How deep macros, repetitions and included files may nest.
const DEEPEST: u32 = 200;
/// What they may expand to, in all.
const MOST_EXPANDED_LINES: u64 = 4_000_000;
const MOST_EXPANDED_BYTES: u64 = 128 << 20;

pub struct Reader<'a> {
    pub unit: Unit<'a>,
    pub markers: Markers,
    sources: &'a Sources,
    include_paths: &'a [PathBuf],
    /// The folder of the file being read.
    folder: PathBuf,
    macros: FxHashMap<String, Rc<Macro>>,
    /// What `.incbin` has read, since a large file is often taken in many small parts.
    binaries: RefCell<FxHashMap<PathBuf, Rc<Vec<u8>>>>,
    invocations: u64,
    previous_section: SectionId,
    /// The current and previous sections at each `.pushsection`.
    section_stack: Vec<(SectionId, SectionId)>,
    depth: u32,
    expanded_lines: u64,
    expanded_bytes: u64,
    leaving: Option<Leaving>,
}

/// What `.exitm` and `.end` leave.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leaving {
    Expansion,
    Everything,
}

impl<'a> Reader<'a> {
    pub fn new(cpu: &'a Cpu, sources: &'a Sources, include_paths: &'a [PathBuf]) -> Reader<'a> {
        let unit = Unit::new(cpu);
        Reader {
            previous_section: unit.current,
            unit,
            markers: Markers::default(),
            sources,
            include_paths,
            folder: PathBuf::new(),
            macros: FxHashMap::default(),
            binaries: RefCell::default(),
            invocations: 0,
            section_stack: Vec::new(),
            depth: 0,
            expanded_lines: 0,
            expanded_bytes: 0,
            leaving: None,
        }
    }

    pub fn file(&mut self, file: &File) {
        self.markers.scan(file);
        let folder = file.path.parent().map(PathBuf::from).unwrap_or_default();
        let outer = std::mem::replace(&mut self.folder, folder);
        self.text(&file.text, Origin::File(file.id));
        self.folder = outer;
    }

    pub fn choose_dialect(&mut self, name: &str, span: Span) -> Outcome {
        self.unit.choose_dialect(dialect_named(self.unit.cpu, name, span)?);
        Ok(())
    }

    pub fn text(&mut self, text: &str, origin: Origin) {
        match blank(self.unit.cpu, self.unit.grammar.dialect, text, origin) {
            Ok(blanked) => self.run(Statements(Cursor::new(&blanked, origin))),
            Err(error) => self.unit.report(error),
        }
        self.leaving.take_if(|_| self.depth == 0);
    }

    fn is_stopped(&self) -> bool {
        self.leaving.is_some() || self.unit.has_given_up()
    }

    fn run(&mut self, mut statements: Statements) {
        let mut conditions = Conditions::default();
        while let Some(cursor) = statements.next() {
            if let Err(error) = self.statement(cursor, &mut statements, &mut conditions) {
                self.unit.report(match cursor.origin {
                    Origin::Made(_) => error.note(format!("in the line `{}`", self.shown(cursor.rest().trim()))),
                    Origin::File(_) => error,
                });
            }
            if self.is_stopped() {
                return;
            }
        }
        if let Some(open) = conditions.innermost() {
            self.unit.report(Diagnostic::error(open, "this has no `.endif`"));
        }
    }

    fn binary(&self, path: &Path) -> std::io::Result<Rc<Vec<u8>>> {
        Ok(match self.binaries.borrow_mut().entry(path.to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Rc::new(self.sources.read_bytes(path)?)).clone(),
        })
    }

    /// The start of a line, for a message.
    fn shown(&self, line: &str) -> String {
        let mark = self.unit.grammar.dialect.and_then(|dialect| self.unit.cpu.dialects.all[dialect].hexadecimal);
        let mark = char::from(mark.unwrap_or(HEXADECIMAL)).to_string();
        line[..line.floor_char_boundary(200)].replace(char::from(HEXADECIMAL), &mark)
    }

    /// Reads text that a macro, a repetition or an inclusion brings in.
    fn nested(&mut self, text: &str, span: Span, read: impl FnOnce(&mut Self)) -> Outcome {
        self.charge(text, 1, span)?;
        self.depth += 1;
        self.unit.is_expanding = true;
        read(self);
        self.depth -= 1;
        self.unit.is_expanding = self.depth > 0;
        Ok(())
    }

    fn charge(&mut self, text: &str, copies: u64, span: Span) -> Outcome {
        self.expanded_lines += copies * text.bytes().filter(|&byte| byte == b'\n').count().max(1) as u64;
        self.expanded_bytes += copies * text.len() as u64;
        self.check_expansion(0, span)
    }

    /// Refuses at once a repetition that must pass a limit, since reading that far takes seconds.
    fn foresee(&mut self, body: &str, count: u64, span: Span) -> Outcome {
        if count > 1 && !body.to_ascii_lowercase().contains(".exitm") {
            let before = (self.expanded_lines, self.expanded_bytes);
            self.charge(body, count.min(MOST_EXPANDED_LINES + 1), span)?;
            (self.expanded_lines, self.expanded_bytes) = before;
        }
        Ok(())
    }

    fn check_expansion(&mut self, more_bytes: usize, span: Span) -> Outcome {
        let limit = if self.depth >= DEEPEST {
            format!("nest at most {DEEPEST} deep")
        } else if self.expanded_lines > MOST_EXPANDED_LINES
            || self.expanded_bytes + more_bytes as u64 > MOST_EXPANDED_BYTES
        {
            format!("expand to at most {MOST_EXPANDED_LINES} lines and {} MiB", MOST_EXPANDED_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(self.unit.give_up(Diagnostic::error(span, format!("macros, repetitions and included files may {limit}"))))
    }

    fn statement(&mut self, mut cursor: Cursor, following: &mut Statements, conditions: &mut Conditions) -> Outcome {
        // Most lines have been seen before, whole.
        let looked_up = (cursor.peek() != b'.' && conditions.is_active()).then_some(cursor.position);
        if looked_up.is_some()
            && let Some(known) = self.unit.encoding(cursor.rest())
        {
            let span = cursor.at(cursor.text.len()).span_from(cursor.position);
            self.unit.mark_line(span);
            return self.unit.encoded(known, span);
        }
        while let Some((label, span)) = label(&mut cursor) {
            if conditions.is_active() {
                let name = match label.parse() {
                    Ok(number) => self.unit.symbols.next_numeric(number),
                    Err(_) => self.unit.symbols.named(label),
                };
                self.unit.label(name, span)?;
            }
        }
        if cursor.at_end() {
            return Ok(());
        }
        let line = cursor;
        let span = line.at(line.text.len()).span_from(line.position);
        let (name, name_span) = (cursor.name().unwrap_or(""), cursor.span_from(line.position));
        let lower = lower_case(name);
        if self.conditional(&lower, cursor, span, conditions)? || !conditions.is_active() {
            return Ok(());
        }
        self.unit.mark_line(span);
        if !name.is_empty() && cursor.peek() == b'=' && (name == "." || !self.unit.grammar.may_assign(name)) {
            cursor.position += if cursor.ahead(1) == b'=' { 2 } else { 1 };
            self.assignment(name, &mut cursor, name_span)?;
        } else if let Some(found) = self.macros.get(&*lower).cloned() {
            return self.invoke(&found, cursor, span);
        } else if let Some(directive) = directives::find(&lower) {
            self.directive(directive, &mut cursor, following, span)?;
        } else if name.starts_with('.') && self.is_ignored(line.rest()) {
            return Ok(());
        } else if name.starts_with('.') && self.unit.grammar.spellings(name).is_empty() {
            let error = Diagnostic::error(name_span, format!("unknown directive `{name}`"));
            return Err(error.suggest(&lower, directives::names()));
        } else if looked_up == Some(line.position) {
            return self.unit.new_instruction(Line::plain(line), span);
        } else {
            return self.unit.instruction(Line::plain(line), span);
        }
        cursor.expect_end()
    }

    /// Whether a statement starts with the words of a directive that the description passes over.
    fn is_ignored(&self, statement: &str) -> bool {
        self.unit.cpu.syntax.ignored.iter().any(|ignored| {
            let mut words = statement.split_ascii_whitespace();
            ignored
                .split_ascii_whitespace()
                .all(|wanted| words.next().is_some_and(|word| word.eq_ignore_ascii_case(wanted)))
        })
    }

    fn assignment(&mut self, name: &str, cursor: &mut Cursor, span: Span) -> Outcome {
        let operand = self.operand(cursor)?;
        if name == "." {
            return self.unit.origin(operand, 0);
        }
        let value = self.pinned(operand.value);
        self.unit.symbols.assign(name, value, span)
    }

    /// The same value for later use: a number, if it is one by now.
    fn pinned(&mut self, value: Expression) -> Expression {
        let here = self.unit.here();
        match self.unit.scope(here).number(&value) {
            Ok(number) => Expression::Number(number),
            Err(_) => self.unit.pinned(value, here),
        }
    }

    fn operand(&mut self, cursor: &mut Cursor) -> Outcome<Operand> {
        let (start, Unit { cpu, symbols, .. }) = (cursor.start(), &mut self.unit);
        let value =
            Parser { cpu, symbols, splices: &[], registers: None, leading_zero_is_octal: true }.expression(cursor)?;
        Ok(Operand { value, span: cursor.span_from(start) })
    }

    /// A value that is needed at once.
    fn constant(&mut self, cursor: &mut Cursor) -> Outcome<i128> {
        let operand = self.operand(cursor)?;
        self.unit.known(&operand, self.unit.here()).map_err(|error| {
            error.note("it is needed at once: it cannot use later symbols, or distances across what layout may resize")
        })
    }

    fn count(&mut self, cursor: &mut Cursor) -> Outcome<u64> {
        let start = cursor.start();
        let value = self.constant(cursor)?;
        u64::try_from(value).map_err(|_| cursor.error(start, format!("{value} is negative")))
    }

    /// What follows a comma, unless the comma or the value is left out.
    fn optional<T>(
        &mut self,
        cursor: &mut Cursor,
        read: impl FnOnce(&mut Self, &mut Cursor) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        if cursor.eat(",") && !cursor.at_end() && cursor.peek() != b',' {
            read(self, cursor).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Reads items with commas between them; there may be none.
    fn list(&mut self, cursor: &mut Cursor, mut read: impl FnMut(&mut Self, &mut Cursor) -> Outcome) -> Outcome {
        let mut more = !cursor.at_end();
        while more {
            read(self, cursor)?;
            more = cursor.eat(",");
        }
        Ok(())
    }
}

/// Reads `name:` or `1:`.
pub fn label<'a>(cursor: &mut Cursor<'a>) -> Option<(&'a str, Span)> {
    let mut ahead = *cursor;
    let start = ahead.start();
    let name = ahead.name().unwrap_or_else(|| ahead.take_while(|byte| byte.is_ascii_digit()));
    let span = ahead.span_from(start);
    (!name.is_empty() && ahead.eat(":")).then(|| {
        *cursor = ahead;
        (name, span)
    })
}

fn lower_case(word: &str) -> std::borrow::Cow<'_, str> {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) { word.to_ascii_lowercase().into() } else { word.into() }
}
