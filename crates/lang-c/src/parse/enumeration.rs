//! `enum` specifiers.

use isacc_preprocess::Name;
use isacc_source::Span;

use super::specifier::Specifiers;
use super::{Parser, Word};
use crate::check::{Binding, Checked};
use crate::tree::{Attributes, Flag};
use crate::types::{Kind, Rank, Type};
use crate::warnings::Warning;

impl Parser<'_, '_> {
    /// The `: type` that fixes the representation, if there is one.
    pub(super) fn underlying_type(&mut self) -> Checked<Option<Type>> {
        if !self.starts_type(1) || !self.eat(Word::Colon) {
            return Ok(None);
        }
        let Specifiers { of, class, span, .. } = self.specifiers()?;
        match self.check.types.kind(of) {
            Kind::Integer(integer) if integer.rank > Rank::Bool && class.is_none() => Ok(Some(of.plain())),
            _ => self.check.fail(span, format!("an `enum` cannot be based on `{}`", self.check.show(of))),
        }
    }

    pub(super) fn enum_specifier(&mut self) -> Checked<Type> {
        let (start, mut attributes) = (self.span(), Attributes::default());
        let of = self.tagged_type(&mut attributes)?;
        let (Kind::Enum(id), true) = (self.check.types.kind(of), self.eat(Word::OpenBrace)) else { return Ok(of) };
        let fixed = self.check.types.enums[id].underlying.map(|_| of);
        let mut values: Vec<(Name, i128)> = Vec::new();
        while values.is_empty() || (self.eat(Word::Comma) && !self.at(Word::CloseBrace)) {
            let next = values.last().map_or(0, |(_, last)| last.saturating_add(1));
            values.push(self.enumerator(next, fixed)?);
        }
        self.expect(Word::CloseBrace)?;
        self.more_attributes(&mut attributes)?;
        if fixed.is_none() {
            self.check.types.enums[id].underlying = Some(self.choose_underlying(&values, &attributes, start)?);
        }
        self.check.types.enums[id].values = values;
        Ok(of)
    }

    /// `next` is the value if none is written, and `fixed` the enumeration if its representation is given.
    fn enumerator(&mut self, next: i128, fixed: Option<Type>) -> Checked<(Name, i128)> {
        let (name, span) = self.identifier()?;
        self.attributes()?;
        let (usual, is_counted) = (fixed.unwrap_or(Type::INT), !self.eat(Word::Assign));
        let value = if is_counted { next } else { self.constant("the value of an enumerator")? };
        let range = self.check.types.arithmetic_integer(usual);
        let of = if range.holds(value) {
            usual
        } else if fixed.is_some() {
            self.check.error(span, format!("{value} does not fit `{}`", range.name()));
            usual
        } else {
            if is_counted && range.holds(value - 1) {
                self.check.warn(Warning::Constraint, span, "this enumerator counts past the largest `int`");
            }
            self.holder(value, value, range.width, span)?
        };
        self.check.bind_new(name, Binding::Enumerator(value, of), span);
        Ok((name, value))
    }

    /// The type that holds all the values. Those that do not fit an `int` take it on.
    fn choose_underlying(&mut self, values: &[(Name, i128)], attributes: &Attributes, span: Span) -> Checked<Type> {
        let int = self.check.types.arithmetic_integer(Type::INT);
        let (lowest, highest) =
            values.iter().fold((0, 0), |(lowest, highest), &(_, value)| (value.min(lowest), value.max(highest)));
        let is_short = attributes.has(Flag::Packed) || self.check.options.short_enums;
        let narrowest = attributes.mode.unwrap_or(if is_short { 1 } else { int.width });
        let underlying = self.holder(lowest, highest, narrowest, span)?;
        for &(name, value) in values.iter().filter(|(_, value)| !int.holds(*value)) {
            self.check.ordinary.bind(name, Binding::Enumerator(value, underlying));
        }
        Ok(underlying)
    }

    /// The narrowest standard type for a range of values; unsigned if none is negative.
    fn holder(&mut self, lowest: i128, highest: i128, narrowest: u32, span: Span) -> Checked<Type> {
        let signed = lowest < 0;
        let width = 128 - highest.max(!lowest).leading_zeros() + u32::from(signed);
        let found = self.check.types.integer_at_least(width.max(narrowest), signed);
        found.ok_or_else(|| self.check.error(span, "no integer type holds the values of this `enum`"))
    }
}
