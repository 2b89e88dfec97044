//! `enum` specifiers.

use isacc_preprocess::Name;
use isacc_source::Span;

use super::{Parser, Word};
use crate::check::{Binding, Checked};
use crate::tree::{Attributes, Flag};
use crate::types::{Kind, Type};
use crate::warnings::Warning;

impl Parser<'_, '_> {
    pub(super) fn enum_specifier(&mut self) -> Checked<Type> {
        let (start, mut attributes) = (self.span(), Attributes::default());
        let of = self.tagged_type(&mut attributes)?;
        let (Kind::Enum(id), true) = (self.check.types.kind(of), self.eat(Word::OpenBrace)) else { return Ok(of) };
        let mut values: Vec<(Name, i128)> = Vec::new();
        while values.is_empty() || (self.eat(Word::Comma) && !self.at(Word::CloseBrace)) {
            let (name, span) = self.identifier()?;
            self.attributes()?;
            let next = values.last().map_or(0, |(_, last)| last.saturating_add(1));
            let (int, is_counted) = (self.check.types.arithmetic_integer(Type::INT), !self.eat(Word::Assign));
            let value = if is_counted { next } else { self.constant("the value of an enumerator")? };
            let fits_int = int.holds(value);
            if is_counted && !fits_int && int.holds(value - 1) {
                self.check.warn(Warning::Constraint, span, "this enumerator counts past the largest `int`");
            }
            let of = if fits_int { Type::INT } else { self.holder(value, value, self.check.types.layout.int, span)? };
            self.check.bind_new(name, Binding::Enumerator(value, of), span);
            values.push((name, value));
        }
        self.expect(Word::CloseBrace)?;
        self.more_attributes(&mut attributes)?;
        let (lowest, highest) =
            values.iter().fold((0, 0), |(lowest, highest), &(_, value)| (value.min(lowest), value.max(highest)));
        let is_short = attributes.has(Flag::Packed) || self.check.options.short_enums;
        let narrowest = attributes.mode.unwrap_or(if is_short { 1 } else { self.check.types.layout.int });
        let underlying = self.holder(lowest, highest, narrowest, start)?;
        let int = self.check.types.arithmetic_integer(Type::INT);
        for &(name, value) in values.iter().filter(|(_, value)| !int.holds(*value)) {
            self.check.ordinary.bind(name, Binding::Enumerator(value, underlying));
        }
        let enumeration = &mut self.check.types.enums[id];
        (enumeration.underlying, enumeration.values) = (Some(underlying), values);
        Ok(of)
    }

    /// The narrowest standard type for a range of values; unsigned if none is negative.
    fn holder(&mut self, lowest: i128, highest: i128, narrowest: u32, span: Span) -> Checked<Type> {
        let signed = lowest < 0;
        let width = 128 - highest.max(!lowest).leading_zeros() + u32::from(signed);
        let found = self.check.types.integer_at_least(width.max(narrowest), signed);
        found.ok_or_else(|| self.check.error(span, "no integer type holds the values of this `enum`"))
    }
}
