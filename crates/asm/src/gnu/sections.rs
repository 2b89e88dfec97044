//! Directives that choose a section, or move within one.

use isacc_object::{SectionId, SectionKind};
use isacc_source::{Diagnostic, Span};

use super::Reader;
use crate::Outcome;
use crate::cursor::Cursor;

const GREATEST_EXPONENT: u64 = 32;

/// The kind that a section has when no flags say.
fn kind_by_name(name: &str) -> SectionKind {
    match name.strip_prefix('.').and_then(|name| name.split('.').next()) {
        Some("text" | "init" | "fini") => SectionKind::Code,
        Some("rodata" | "srodata") => SectionKind::ReadOnly,
        Some("data" | "sdata" | "tdata" | "init_array" | "fini_array" | "preinit_array") => SectionKind::Data,
        Some("bss" | "sbss" | "tbss" | "noinit") => SectionKind::Zeroed,
        _ => SectionKind::Unloaded,
    }
}

impl Reader<'_> {
    pub fn switch_to(&mut self, section: SectionId) {
        self.previous_section = std::mem::replace(&mut self.unit.current, section);
    }

    pub(super) fn standard_section(&mut self, name: &str, cursor: &mut Cursor) -> Outcome {
        let start = cursor.start();
        if !cursor.at_end() && self.constant(cursor)? != 0 {
            return Err(
                cursor.error(start, format!("subsections are not supported; use a section such as `{name}.later`"))
            );
        }
        let section = self.unit.section(name, kind_by_name(name));
        self.switch_to(section);
        Ok(())
    }

    pub(super) fn section(&mut self, cursor: &mut Cursor) -> Outcome {
        let name = match cursor.peek() {
            b'"' => cursor.expect_name()?,
            0 | b',' => return Err(cursor.expected("a section's name")),
            _ => cursor.take_while(|byte| byte != b',' && !byte.is_ascii_whitespace()),
        };
        let flags = self.optional(cursor, |_, cursor| cursor.text_string())?.unwrap_or_default();
        // The type may be followed by the size of an entry and by a group, which change nothing here.
        let details = if cursor.eat(",") { cursor.take_rest() } else { "" };
        let kind = match kind_by_name(name) {
            named if !flags.contains('a') => named,
            _ if details.trim_start_matches(['@', '%', '"']).starts_with("nobits") => SectionKind::Zeroed,
            _ if flags.contains('x') => SectionKind::Code,
            SectionKind::Zeroed if details.is_empty() => SectionKind::Zeroed,
            _ if flags.contains('w') => SectionKind::Data,
            _ => SectionKind::ReadOnly,
        };
        let section = self.unit.section(name, kind);
        self.switch_to(section);
        Ok(())
    }

    pub(super) fn push_section(&mut self, cursor: &mut Cursor) -> Outcome {
        self.section_stack.push((self.unit.current, self.previous_section));
        self.section(cursor)
    }

    pub(super) fn pop_section(&mut self, span: Span) -> Outcome {
        let popped = self.section_stack.pop().ok_or_else(|| Diagnostic::error(span, "this has no `.pushsection`"));
        (self.unit.current, self.previous_section) = popped?;
        Ok(())
    }

    pub(super) fn alignment(&mut self, is_exponent: bool, cursor: &mut Cursor) -> Outcome<u64> {
        let start = cursor.start();
        match self.count(cursor)? {
            exponent @ ..=GREATEST_EXPONENT if is_exponent => Ok(1 << exponent),
            0 => Ok(1),
            units if !is_exponent && units.is_power_of_two() && units <= 1 << GREATEST_EXPONENT => Ok(units),
            _ if is_exponent => {
                Err(cursor.error(start, format!("this is an exponent of 2, and may be at most {GREATEST_EXPONENT}")))
            }
            _ => Err(cursor.error(start, format!("an alignment is a power of two, at most 2^{GREATEST_EXPONENT}"))),
        }
    }

    pub(super) fn align(&mut self, is_exponent: bool, cursor: &mut Cursor, span: Span) -> Outcome {
        let alignment = self.alignment(is_exponent, cursor)?;
        let fill = self.optional(cursor, Self::fill_unit)?;
        let most = self.optional(cursor, Self::count)?.filter(|&most| most > 0);
        self.unit.align(alignment, fill, most.unwrap_or(alignment), span)
    }
}
