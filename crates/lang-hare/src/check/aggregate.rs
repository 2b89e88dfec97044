//! Array, tuple and struct literals.

use std::rc::Rc;

use isacc_source::Span;
use rustc_hash::FxHashSet;

use super::{Checked, Checker};
use crate::syntax::{self, Expression, FieldValue, Name, Path, RecordLiteral, Rest};
use crate::tree::{Form, Node, node};
use crate::types::{Field, Kind, Length, Record, Type};

type NamedValue<'a> = (Name<'a>, &'a Option<syntax::Type<'a>>, &'a Expression<'a>);

impl<'a> Checker<'a> {
    pub(super) fn array(
        &mut self,
        items: &'a [Expression<'a>],
        expands: bool,
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let hint = self.hinted(hint, &|kind| matches!(kind, Kind::Array(..) | Kind::Slice(_)));
        let (mut element, mut values) = (hint.and_then(|hint| self.types().element(hint)), Vec::new());
        let is_decided = element.is_some();
        for item in items {
            let value = self.expression(item, element.filter(|&of| self.types().flexible(of).is_none()))?;
            element = match element {
                Some(of) if !is_decided && self.types().flexible(of).is_some() => {
                    self.tree.types.promote(of, value.of).or(element)
                }
                known => known.or(Some(value.of)),
            };
            values.push(value);
        }
        let Some(element) = element.map(|element| self.types().default_of(element)) else {
            return self.fail(span, "an empty array needs a type to be written here");
        };
        self.complete(element, span)?;
        let values = values.into_iter().map(|value| self.convert(value, element)).collect::<Checked<Vec<_>>>()?;
        let count = values.len() as u64;
        let length = match hint.and_then(|hint| self.types().length(hint)) {
            _ if !expands => Length::Known(count),
            Some(Length::Known(room)) if count <= room + 1 => Length::Known(room),
            _ => Length::Expanding(count),
        };
        Ok(node(Form::Array(values), self.valid_type(Kind::Array(element, length), span)?, span))
    }

    pub(super) fn tuple(&mut self, parts: &'a [Expression<'a>], hint: Option<Type>, span: Span) -> Checked {
        let only = self.hinted(hint, &|kind| matches!(kind, Kind::Tuple(types) if types.len() == parts.len()));
        let hints = only.map_or(Vec::new(), |tuple| self.types().parts(tuple));
        let values =
            parts.iter().enumerate().map(|(index, part)| self.expression(part, hints.get(index).map(|hint| hint.1)));
        let values = values.collect::<Checked<Vec<_>>>()?;
        let types = self.types();
        let takes_values = |&tuple: &Type| {
            matches!(types.underlying(tuple), Kind::Tuple(parts)
                if parts.len() == values.len() && parts.iter().zip(&values).all(|(&to, value)| types.is_assignable(to, value.of)))
        };
        let mut candidates =
            hint.and_then(|hint| types.members(hint)).into_iter().flat_map(|members| members.iter().copied());
        let own = Kind::Tuple(values.iter().map(|value| types.default_of(value.of)).collect());
        let exact = candidates.clone().find(|&candidate| *types.kind(candidate) == own);
        let of = match exact.or(only.filter(takes_values)).or_else(|| candidates.find(takes_values)) {
            Some(tuple) => types.bare(tuple),
            None => self.valid_type(own, span)?,
        };
        Ok(self.assemble(of, values, span))
    }

    /// A tuple or struct from a value for each of its parts.
    fn assemble(&mut self, of: Type, values: Vec<Node>, span: Span) -> Node {
        let parts = self.types().parts(of).into_iter().zip(values);
        let parts = parts.map(|((offset, of), value)| (offset, self.coerce(value, of))).collect();
        node(Form::Record { parts, zeroed: false }, of, span)
    }

    pub(super) fn record(&mut self, literal: &'a RecordLiteral<'a>, span: Span) -> Checked {
        let Some(path) = &literal.name else { return self.unnamed_record(&literal.fields, span) };
        let of = self.named_type(path)?;
        self.complete(of, path.span)?;
        if !matches!(self.types().underlying(of), Kind::Record(_)) {
            return self.refuse(path.span, "expected a struct or a union", of);
        }
        let (mut given, mut parts, mut rest) = (FxHashSet::default(), Vec::new(), literal.rest);
        for (name, written, value) in self.flatten(of, &literal.fields, &mut rest)? {
            let field = self.find_field(of, name)?;
            if !given.insert(name.text) {
                return self.fail(name.span, format!("`{}` is given twice", name.text));
            }
            let stated = written.as_ref().map_or(Ok(field.of), |written| self.written_type(written))?;
            let value = self.converted(value, stated)?;
            parts.push((field.offset, self.convert(value, field.of)?));
        }
        let fields = self.types().layout(of).fields.clone();
        for field in fields.iter().filter(|field| !field.in_union && !given.contains(&*field.name)) {
            self.check_omitted(field, rest, span)?;
        }
        let zeroed = rest == Rest::Default || rest == Rest::None && fields.iter().any(|field| field.in_union);
        let literal = node(Form::Record { parts, zeroed }, of, span);
        self.storable(&literal).map(|()| literal)
    }

    fn check_omitted(&mut self, Field { name, of, .. }: &Field, rest: Rest, span: Span) -> Checked<()> {
        match rest {
            Rest::None => self.fail(span, format!("`{name}` has no value; give it one, or end with `...`")),
            Rest::Default if !self.has_default(*of, span)? => {
                self.fail(span, format!("`{name}` needs a value, because {} has no default", self.show(*of)))
            }
            Rest::Default | Rest::Undefined => Ok(()),
        }
    }

    /// The fields of a literal, with those of the literals embedded in it, whose `...` counts for the whole.
    fn flatten(&mut self, of: Type, fields: &'a [FieldValue<'a>], rest: &mut Rest) -> Checked<Vec<NamedValue<'a>>> {
        let mut values = Vec::new();
        for field in fields {
            match field {
                FieldValue::Named(name, written, value) => values.push((*name, written, value)),
                FieldValue::Embedded(embedded) => {
                    let syntax::Form::Record(literal) = &*embedded.form else { continue };
                    let inner = literal.name.as_ref().map_or(Ok(of), |path| self.embedded_type(of, path))?;
                    if *rest == Rest::None {
                        *rest = literal.rest;
                    }
                    values.extend(self.flatten(inner, &literal.fields, rest)?);
                }
            }
        }
        Ok(values)
    }

    /// The type that `path` names, which `outer` must embed at some depth.
    fn embedded_type(&mut self, outer: Type, path: &Path) -> Checked<Type> {
        let (wanted, types) = (self.named_type(path)?, self.types());
        let (mut pending, mut seen) = (vec![outer], FxHashSet::default());
        while let Some(of) = pending.pop() {
            let Kind::Record(record) = types.underlying(of) else { continue };
            for &(_, inner) in record.fields.iter().filter(|(name, inner)| name.is_none() && seen.insert(*inner)) {
                if types.bare(inner) == types.bare(wanted) {
                    return Ok(inner);
                }
                pending.push(inner);
            }
        }
        self.fail(path.span, format!("{} does not embed `{path}`", self.show(outer)))
    }

    fn unnamed_record(&mut self, written: &'a [FieldValue<'a>], span: Span) -> Checked {
        let (mut fields, mut values) = (Vec::new(), Vec::new());
        for field in written {
            let (name, value) = match field {
                FieldValue::Named(name, None, _) => {
                    return self.fail(name.span, "a field of a new struct needs its type");
                }
                FieldValue::Named(name, Some(of), value) => {
                    (Some(Rc::from(name.text)), self.written_type(of).and_then(|of| self.initializer(Some(of), value))?)
                }
                FieldValue::Embedded(value) => (None, self.expression(value, None)?),
            };
            fields.push((name, value.of));
            values.push(value);
        }
        let of = self.valid_type(Kind::Record(Rc::new(Record { fields, is_union: false, is_packed: false })), span)?;
        Ok(self.assemble(of, values, span))
    }

    /// Whether all bits zero are a value of the type.
    fn has_default(&mut self, of: Type, span: Span) -> Checked<bool> {
        let (mut pending, mut seen) = (vec![of], FxHashSet::default());
        while let Some(of) = pending.pop() {
            let is_fine = match *self.types().underlying(of) {
                _ if !seen.insert(of) => true,
                Kind::Pointer { nullable, .. } => nullable,
                Kind::Tagged(_) | Kind::VariadicList => false,
                Kind::Enum(..) => self.enum_values(of, span)?.into_iter().flatten().any(|(_, value)| value == 0),
                Kind::Array(element, length) => {
                    pending.push(element);
                    length != Length::Unbounded
                }
                Kind::Record(ref record) if record.is_union => true,
                _ => {
                    pending.extend(self.types().parts(of).into_iter().map(|(_, part)| part));
                    true
                }
            };
            if !is_fine {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
