//! Tags, and `struct` and `union` specifiers.

use isacc_ir::{MOST_SCALARS, Returned};
use rustc_hash::FxHashSet;

use super::declarator::Naming;
use super::placement::Declared;
use super::specifier::Specifiers;
use super::{Parser, Word};
use crate::check::Checked;
use crate::tree::{Attributes, Flag};
use crate::types::{Enum, Kind, Length, Member, Packing, Qualifiers, Record, Type};
use crate::warnings::Warning;

impl Parser<'_, '_> {
    /// Reads up to the brace, and gives the type that the tag names or now declares.
    pub(super) fn tagged_type(&mut self, attributes: &mut Attributes) -> Checked<Type> {
        let word = self.word();
        self.advance();
        self.more_attributes(attributes)?;
        let is_anonymous = self.at(Word::OpenBrace) || (word == Word::Enum && self.at(Word::Colon));
        let tag = if is_anonymous { None } else { Some(self.identifier()?) };
        let fixed = if word == Word::Enum { self.underlying_type()? } else { None };
        let defines = self.at(Word::OpenBrace);
        let is_local = defines || self.at(Word::Semicolon);
        let check = &mut *self.check;
        if let Some((name, span)) = tag
            && let Some(known) = if is_local { check.tags.find_here(name) } else { check.tags.find(name) }
        {
            let (known_word, is_defined, underlying) = match check.types.kind(known) {
                Kind::Enum(id) => {
                    (Word::Enum, !check.types.enums[id].values.is_empty(), check.types.enums[id].underlying)
                }
                _ => {
                    let is = |test: fn(&Record) -> bool| check.types.record(known).is_some_and(test);
                    (
                        if is(|record| record.is_union) { Word::Union } else { Word::Struct },
                        is(|record| record.is_defined),
                        None,
                    )
                }
            };
            if known_word != word || (fixed.is_some() && fixed != underlying) {
                return check.fail(span, format!("this tag already names `{}`", check.show(known)));
            }
            if !(defines && is_defined) {
                return Ok(known);
            }
            check.error(span, format!("`{}` is defined twice", check.show(known)));
        }
        let tag = tag.map(|(name, _)| name);
        let of = if word == Word::Enum {
            let id = check.types.enums.push(Enum { tag, underlying: fixed, values: Vec::new() });
            check.types.intern(Kind::Enum(id))
        } else {
            check.types.add_record(tag, word == Word::Union)
        };
        tag.inspect(|&tag| check.tags.bind(tag, of));
        Ok(of)
    }

    pub(super) fn record_specifier(&mut self) -> Checked<Type> {
        let (start, mut attributes) = (self.span(), Attributes::default());
        let of = self.tagged_type(&mut attributes)?;
        let (Kind::Record(id), true) = (self.check.types.kind(of), self.eat(Word::OpenBrace)) else { return Ok(of) };
        self.check.types.records[id].is_defined = true;
        let mut members = Vec::new();
        while !self.at(Word::CloseBrace) && !self.at(Word::End) {
            self.recovering(|parser| parser.member_declaration(&mut members));
        }
        let limit = self.pragmas.packing;
        self.expect(Word::CloseBrace)?;
        self.more_attributes(&mut attributes)?;
        self.check_members(&members, self.check.types.records[id].is_union);
        self.check.types.records[id].returned =
            self.returned(&members, attributes.has(Flag::Results), self.check.types.records[id].is_union);
        let packing = Packing {
            packed: attributes.has(Flag::Packed),
            alignment: attributes.alignment,
            limit,
            counts_unnamed: self.check.options.unnamed_bit_fields_align,
        };
        self.check.types.lay_out(id, &members, &packing).map_err(|problem| self.check.error(start, problem))?;
        self.limit_nesting(self.check.types.depth(of)).map(|()| of)
    }

    /// Checks the `results` and `status` attributes.
    fn returned(&mut self, members: &[Member], is_results: bool, is_union: bool) -> Returned {
        for (index, member) in members.iter().enumerate() {
            let types = &self.check.types;
            let fits_word = types
                .size(member.of)
                .is_some_and(|size| size * u64::from(types.layout.unit) <= types.layout.word.into());
            if member.is_status && !(is_results && fits_word && index + 1 == members.len()) {
                self.check.error(
                    member.span,
                    "a status must fit a register, and be the last member of a struct with the attribute `results`",
                );
            } else if is_results
                && (is_union || index >= MOST_SCALARS || member.width.is_some() || !types.is_scalar(member.of))
            {
                self.check.error(
                    member.span,
                    format!("`results` is for a struct of at most {MOST_SCALARS} numbers and pointers"),
                );
            }
        }
        match members.last().filter(|_| is_results) {
            None => Returned::Whole,
            Some(last) if last.is_status => Returned::WithStatus,
            Some(_) => Returned::Apart,
        }
    }

    fn check_members(&mut self, members: &[Member], is_union: bool) {
        let mut seen = FxHashSet::default();
        for (index, member) in members.iter().enumerate() {
            let is_flexible = matches!(self.check.types.element(member.of), Some((_, Length::Unknown)));
            if is_flexible && (is_union || index == 0 || index + 1 < members.len()) {
                self.check
                    .error(member.span, "a flexible array must be the last member of a struct, and not its only one");
            }
            for name in self.check.types.names_declared(member.name, member.of) {
                if !seen.insert(name) {
                    self.check.error(member.span, format!("there are two members named `{}`", self.check.text(name)));
                }
            }
        }
    }

    fn member_declaration(&mut self, members: &mut Vec<Member>) -> Checked<()> {
        while self.eat(Word::Extension) {}
        match self.word() {
            Word::Semicolon => return self.expect(Word::Semicolon).map(drop),
            Word::StaticAssert => return self.static_assertion(),
            _ if !self.starts_type(0) && !self.at_unknown_type() => return self.expected("the type of a member"),
            _ => {}
        }
        let is_typedef = self.at(Word::Identifier);
        let specifiers = self.specifiers()?;
        if specifiers.class.is_some() {
            return self.check.fail(specifiers.span, "a member cannot have a storage class");
        }
        if self.eat(Word::Semicolon) {
            let Specifiers { of, attributes, span, .. } = specifiers;
            match self.check.types.record(of) {
                Some(record) if record.tag.is_none() && !is_typedef => {
                    members.push(Member { alignment: attributes.alignment, ..Member::unnamed(of, span) });
                }
                _ => self.check.warn(Warning::Constraint, span, "this declares no member"),
            }
            return Ok(());
        }
        loop {
            members.push(self.member(&specifiers)?);
            if !self.eat(Word::Comma) {
                break;
            }
        }
        if self.at(Word::CloseBrace) {
            self.check.warn(Warning::Constraint, self.span(), "the last member lacks its `;`");
            return Ok(());
        }
        self.expect(Word::Semicolon).map(drop)
    }

    fn member(&mut self, specifiers: &Specifiers) -> Checked<Member> {
        let mut declarator =
            self.declarator(specifiers, if self.at(Word::Colon) { Naming::Abstract } else { Naming::Named })?;
        let (name, of, span) = (declarator.name, declarator.of, declarator.span);
        let width = self.eat(Word::Colon).then(|| self.constant("the width of a bit-field")).transpose()?;
        self.more_attributes(&mut declarator.attributes)?;
        self.check_placement(specifiers, if width.is_some() { Declared::BitField } else { Declared::Member }, of, span);
        let types = &self.check.types;
        let widest = if of.plain() == Type::BOOL { 1 } else { types.width(of) };
        let problem = match width {
            _ if types.is_variably_modified(of) => "the array length of a member must be constant".into(),
            _ if !types.is_complete(of) && types.element(of).is_none() => {
                format!("a member cannot have the type `{}` here", self.check.show(of))
            }
            Some(_) if !types.is_integer(of) || of.is(Qualifiers::ATOMIC) => {
                format!("a bit-field cannot have the type `{}`", self.check.show(of))
            }
            Some(width) if !(i128::from(name.is_some())..=widest.into()).contains(&width) => {
                format!("a bit-field of type `{}` has from 1 to {widest} bits", self.check.show(of))
            }
            _ => {
                let (alignment, packed) = (declarator.attributes.alignment, declarator.attributes.has(Flag::Packed));
                let is_status = declarator.attributes.has(Flag::Status);
                return Ok(Member {
                    name,
                    of,
                    width: width.map(|width| width as u32),
                    alignment,
                    packed,
                    is_status,
                    span,
                });
            }
        };
        self.check.fail(span, problem)
    }
}
