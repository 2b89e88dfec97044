//! Directives that write data. A "byte" is one address unit of the current section.

use isacc_bits::{Endian, Width};
use isacc_cpu::Units;
use isacc_source::{Diagnostic, Span};

use super::Reader;
use crate::Outcome;
use crate::cursor::Cursor;
use crate::model::expression::{Expression, Operand};
use crate::model::section::GapKind;
use crate::syntax::parse::{float, number};
use crate::unit::{fitted, leb};

impl Reader<'_> {
    pub(super) fn integer(&mut self, length: u64, cursor: &mut Cursor) -> Outcome {
        // Expressions have 64 bits, but a lone number may have more.
        let (start, mut ahead) = (cursor.start(), *cursor);
        let width = length as Width * self.unit.unit_width();
        if width > 64
            && cursor.peek().is_ascii_digit()
            && let Some(value) = number(ahead.word(), true)
            && matches!(ahead.peek(), 0 | b',')
        {
            *cursor = ahead;
            if value.unbounded_shr(width) != 0 {
                return Err(cursor.error(start, format!("{value} does not fit in {width} bits")));
            }
            let (value, span) = (Expression::Number(value as i128), cursor.span_from(start));
            return self.unit.value(length, Operand { value, span });
        }
        let operand = self.operand(cursor)?;
        self.unit.value(length, operand)
    }

    pub(super) fn float(&mut self, width: Width, cursor: &mut Cursor) -> Outcome {
        let start = cursor.start();
        let _ = ["0f", "0d", "0r"].iter().any(|prefix| cursor.eat(prefix));
        let bits = float(cursor, width).ok_or_else(|| cursor.error(start, "expected a floating-point number"))?;
        let value = Expression::Number(bits.into());
        let length = width.div_ceil(self.unit.unit_width());
        self.unit.value(length.into(), Operand { value, span: cursor.span_from(start) })
    }

    pub(super) fn leb(&mut self, is_signed: bool, cursor: &mut Cursor) -> Outcome {
        let value = self.operand(cursor)?;
        let span = value.span;
        if self.unit.unit_width() < 8 {
            return Err(Diagnostic::error(span, "this encoding needs address units of at least 8 bits"));
        }
        match value.value.number() {
            Some(number) => self.unit.repeat(&leb(number, is_signed, 0), 1, span),
            None => self.unit.gap(GapKind::Leb { value, is_signed }, span),
        }
    }

    /// Each byte of the string becomes an integer of `length` units. Adjacent strings are joined.
    pub(super) fn string(&mut self, length: u64, is_terminated: bool, cursor: &mut Cursor) -> Outcome {
        let (start, mut bytes) = (cursor.start(), cursor.string()?);
        while cursor.peek() == b'"' {
            bytes.extend(cursor.string()?);
        }
        bytes.extend(is_terminated.then_some(0));
        self.unit.bytes(&bytes, length, cursor.span_from(start))
    }

    pub(super) fn include_bytes(&mut self, cursor: &mut Cursor, span: Span) -> Outcome {
        let bytes = self.search(cursor, |reader, path| reader.binary(path))?;
        let (skip, count) = (self.optional(cursor, Self::count)?, self.optional(cursor, Self::count)?);
        let rest = bytes.get(skip.unwrap_or(0) as usize..);
        let part = rest.and_then(|rest| count.map_or(Some(rest), |count| rest.get(..count as usize)));
        let part = part.ok_or_else(|| Diagnostic::error(span, format!("the file has only {} bytes", bytes.len())))?;
        // The file is an image of the memory, as `objcopy` writes one.
        let (cpu, memory) = (self.unit.cpu, self.unit.draft().memory);
        let (width, bits) = (cpu.memories[memory].bytes_per_unit(), cpu.memories[memory].unit);
        if part.len() % width != 0 {
            let message = format!("{} bytes are not a whole number of {width}-byte units", part.len());
            return Err(Diagnostic::error(span, message));
        }
        let (top, spare) = (if cpu.endian == Endian::Big { 0 } else { width - 1 }, bits % 8);
        if spare != 0
            && let Some(index) = part.chunks(width).position(|unit| unit[top] >> spare != 0)
        {
            return Err(Diagnostic::error(span, format!("unit {index} of this does not fit in {bits} bits")));
        }
        part.chunks(4096 * width)
            .try_for_each(|chunk| self.unit.repeat(&cpu.units_from_bytes(memory, chunk).collect::<Vec<_>>(), 1, span))
    }

    pub(super) fn fill_unit(&mut self, cursor: &mut Cursor) -> Outcome<u64> {
        let (start, value) = (cursor.start(), self.constant(cursor)?);
        Ok(fitted(value, self.unit.unit_width(), cursor.span_from(start))? as u64)
    }

    pub(super) fn space(&mut self, cursor: &mut Cursor, span: Span) -> Outcome {
        let (count, fill) = (self.operand(cursor)?, self.optional(cursor, Self::fill_unit)?.unwrap_or(0));
        match self.unit.known(&count, self.unit.here()).ok().and_then(|count| u64::try_from(count).ok()) {
            Some(count) => self.unit.repeat(&[fill], count, span),
            None => self.unit.gap(GapKind::Space { count, fill }, span),
        }
    }

    pub(super) fn fill(&mut self, cursor: &mut Cursor, span: Span) -> Outcome {
        let count = self.count(cursor)?;
        let length = self.optional(cursor, Self::count)?.unwrap_or(1);
        let value = self.optional(cursor, Self::constant)?.unwrap_or(0);
        let units: Units = match length.saturating_mul(self.unit.unit_width().into()) {
            0 => return Ok(()),
            width @ ..=64 => self
                .unit
                .cpu
                .split_units(self.unit.draft().memory, fitted(value, width as Width, span)?, width as Width)
                .collect(),
            _ => return Err(Diagnostic::error(span, "each repetition may have at most 64 bits")),
        };
        self.unit.repeat(&units, count, span)
    }
}
