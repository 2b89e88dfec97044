//! Types as they are written, and the rules for which of them are valid.
//!
//! A type is *complete* when the aliases that it holds by value are resolved, so that it has a
//! layout. What lies behind its pointers may wait, and so may the rules that look there.

use std::rc::Rc;

use isacc_bits::mask;
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::entity::Meaning;
use super::{Checked, Checker};
use crate::syntax::{self, Path, TypeForm};
use crate::types::{Kind, Length, Prototype, Record, Type, Variadic};

impl<'a> Checker<'a> {
    /// Gives a complete type.
    pub(super) fn written_type(&mut self, written: &'a syntax::Type<'a>) -> Checked<Type> {
        let of = self.build_type(written)?;
        self.complete(of, written.span).map(|()| of)
    }

    pub(super) fn named_type(&mut self, path: &Path) -> Checked<Type> {
        match self.look_up(path)? {
            Meaning::Type(of) => Ok(of),
            _ => self.fail(path.span, format!("`{path}` is not a type")),
        }
    }

    pub(super) fn complete(&mut self, of: Type, span: Span) -> Checked<()> {
        // Outside the resolving of a unit's types, every alias is resolved.
        if self.unvalidated.is_none() {
            return Ok(());
        }
        match self.types().kind(of).clone() {
            Kind::Alias(named) => self.resolved(self.named_entities[named], span).map(drop),
            Kind::Error(part) | Kind::Array(part, _) => self.complete(part, span),
            Kind::Record(record) => record.fields.iter().try_for_each(|&(_, field)| self.complete(field, span)),
            Kind::Tuple(parts) | Kind::Tagged(parts) => parts.iter().try_for_each(|&part| self.complete(part, span)),
            _ => Ok(()),
        }
    }

    fn build_type(&mut self, written: &'a syntax::Type<'a>) -> Checked<Type> {
        let kind = match &*written.form {
            TypeForm::Builtin(builtin) => return Ok(*builtin),
            TypeForm::Named(path) => return self.named_type(path),
            TypeForm::Function(prototype) => return self.function_type(prototype, written.span),
            TypeForm::Error(inner) => Kind::Error(self.inner_type(inner)?),
            TypeForm::Pointer { target, nullable } => {
                Kind::Pointer { target: self.inner_type(target)?, nullable: *nullable }
            }
            TypeForm::Slice(element) => Kind::Slice(self.inner_type(element)?),
            TypeForm::Array(element, length) => Kind::Array(self.inner_type(element)?, self.array_length(length)?),
            TypeForm::Tuple(parts) => {
                Kind::Tuple(parts.iter().map(|part| self.inner_type(part)).collect::<Checked<_>>()?)
            }
            TypeForm::Tagged(members) => self.tagged_kind(members, written.span)?,
            TypeForm::Record { fields, is_union, is_packed } => {
                let fields = fields.iter().map(|(name, of)| Ok((name.map(Rc::from), self.inner_type(of)?)));
                let fields = fields.collect::<Checked<_>>()?;
                Kind::Record(Rc::new(Record { fields, is_union: *is_union, is_packed: *is_packed }))
            }
        };
        self.valid_type(kind, written.span)
    }

    fn inner_type(&mut self, written: &'a syntax::Type<'a>) -> Checked<Type> {
        self.deeper(written.span, |checker| checker.build_type(written))
    }

    pub(super) fn valid_type(&mut self, kind: Kind, span: Span) -> Checked<Type> {
        let of = self.tree.types.intern(kind);
        match &mut self.unvalidated {
            Some(waiting) => waiting.push((of, span)),
            None => self.validate(of, span)?,
        }
        Ok(of)
    }

    fn array_length(&mut self, length: &'a syntax::Length<'a>) -> Checked<Length> {
        let given = match length {
            syntax::Length::Given(given) => self.index(given)?,
            syntax::Length::Inferred => return Ok(Length::Inferred),
            syntax::Length::Unbounded => return Ok(Length::Unbounded),
        };
        match self.evaluate(&given)?.as_integer().and_then(|count| u64::try_from(count).ok()) {
            Some(count) => Ok(Length::Known(count)),
            None => self.fail(given.span, "the length of an array cannot be negative"),
        }
    }

    fn tagged_kind(&mut self, written: &'a [(syntax::Type<'a>, bool)], span: Span) -> Checked<Kind> {
        let mut members = Vec::new();
        for (member, spreads) in written {
            let of = if *spreads { self.written_type(member)? } else { self.inner_type(member)? };
            members.push(if *spreads { self.types().bare(of) } else { of });
        }
        let union = self.tree.types.union_of(members);
        match self.types().kind(union) {
            tagged @ Kind::Tagged(_) => Ok(tagged.clone()),
            _ => self.fail(span, "a tagged union needs two different members"),
        }
    }

    pub(super) fn function_type(&mut self, written: &'a syntax::Prototype<'a>, span: Span) -> Checked<Type> {
        let (mut parameters, mut defaults) = (Vec::new(), Vec::new());
        for (index, parameter) in written.parameters.iter().enumerate() {
            let of = self.inner_type(&parameter.of)?;
            let is_variadic = written.variadic == Variadic::Hare && index + 1 == written.parameters.len();
            parameters.push(if is_variadic { self.valid_type(Kind::Slice(of), parameter.of.span)? } else { of });
            defaults.push(match &parameter.default {
                Some(value) if is_variadic => return self.fail(value.span, "a variadic parameter has no default"),
                Some(value) => {
                    self.complete(of, value.span)?;
                    let value = self.converted(value, of).and_then(|value| self.evaluate(&value))?;
                    self.default_values.push(value);
                    Some(self.default_values.len() - 1)
                }
                None if !is_variadic && matches!(defaults.last(), Some(Some(_))) => {
                    return self
                        .fail(parameter.name.span, "a parameter without a default cannot follow one that has one");
                }
                None => None,
            });
        }
        let prototype =
            Prototype { parameters, defaults, variadic: written.variadic, result: self.inner_type(&written.result)? };
        self.valid_type(Kind::Function(Rc::new(prototype)), span)
    }

    /// Whether a `[_]` in it waits for an initializer.
    pub(super) fn is_inferred(&self, of: Type) -> bool {
        match *self.types().kind(of) {
            Kind::Array(_, length) => length == Length::Inferred,
            Kind::Pointer { target, .. } => self.is_inferred(target),
            _ => false,
        }
    }

    pub(super) fn validate(&mut self, of: Type, span: Span) -> Checked<()> {
        if self.valid.contains(&of) {
            return Ok(());
        }
        let is_too_large = u128::from(self.types().units(of)) > mask(self.types().target.pointer.min(63));
        match self
            .mistake_in(of)
            .or_else(|| is_too_large.then(|| format!("{} is too large for this CPU", self.show(of))))
        {
            Some(mistake) => self.fail(span, mistake),
            None => Ok(_ = self.valid.insert(of)),
        }
    }

    fn mistake_in(&self, of: Type) -> Option<String> {
        let types = self.types();
        let has_no_size = |part: &Type| types.size(*part).is_none() || *part == Type::NULL;
        let sized = |what: &str, parts: &[Type]| {
            parts
                .iter()
                .find(|part| has_no_size(part))
                .map(|&part| format!("{what} cannot be {}, which has no size", self.show(part)))
        };
        match types.kind(of) {
            &Kind::Error(inner) => matches!(types.underlying(inner), Kind::Done | Kind::Never)
                .then(|| format!("{} cannot be an error", self.show(inner))),
            &Kind::Pointer { target: part, .. } | &Kind::Slice(part)
                if types.size(part) == Some(0) || matches!(part, Type::NEVER | Type::NULL) =>
            {
                Some(format!("nothing can point to {}, which takes no memory", self.show(part)))
            }
            &Kind::Slice(element) if types.bare(element) == Type::OPAQUE => None,
            &Kind::Slice(element) | &Kind::Array(element, _) => sized("an element", &[element]),
            Kind::Tuple(parts) => sized("a part of a tuple", parts),
            Kind::Function(prototype) if prototype.result == Type::NEVER => sized("a parameter", &prototype.parameters),
            Kind::Function(prototype) => {
                sized("a parameter", &prototype.parameters).or_else(|| sized("a result", &[prototype.result]))
            }
            Kind::Tagged(members) => sized("a member of a tagged union", members).or_else(|| {
                let mut tags = FxHashMap::default();
                let (one, other) =
                    members.iter().find_map(|&member| Some((tags.insert(types.tag(member), member)?, member)))?;
                Some(format!("{} and {} happen to have the same tag; rename one", self.show(one), self.show(other)))
            }),
            Kind::Record(record) => record.fields.iter().enumerate().find_map(|(index, (name, field))| {
                let is_record = matches!(types.underlying(*field), Kind::Record(_));
                let may_be_open = record.is_union || index + 1 == record.fields.len();
                match &types.layout(of).repeated {
                    Some(name) => Some(format!("two fields are named `{name}`")),
                    _ if name.is_none() && !is_record => {
                        Some(format!("{} is no struct or union to embed", self.show(*field)))
                    }
                    _ if may_be_open && (is_record || types.length(*field) == Some(Length::Unbounded)) => None,
                    _ => sized("this field", &[*field]),
                }
            }),
            _ => None,
        }
    }
}
