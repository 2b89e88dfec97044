//! What a name means: a local, a declaration of this module, an import, or the value of an enum.

use std::borrow::Cow;

use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::entity::{EntityId, Meaning};
use super::{Checked, Checker};
use crate::syntax::{Import, Imported, Path};
use crate::tree::node;
use crate::types::{Kind, Type};

pub struct UnitScope<'a> {
    pub namespace: &'a str,
    pub names: FxHashMap<Cow<'a, str>, EntityId>,
    pub exports: FxHashMap<&'a str, EntityId>,
}

#[derive(Default)]
pub struct FileScope<'a> {
    pub unit: usize,
    /// Each name that stands for a unit here.
    modules: Vec<(&'a [&'a str], usize)>,
    members: FxHashMap<&'a str, EntityId>,
    /// The units imported with `*`.
    opened: Vec<usize>,
}

impl<'a> Checker<'a> {
    /// Makes the scope of a file of the newest unit.
    pub(super) fn add_file(&mut self, imports: &'a [Import<'a>]) -> usize {
        let mut scope = FileScope { unit: self.units.len() - 1, ..FileScope::default() };
        for Import { module, brings } in imports {
            let namespace = module.to_string();
            let Some(unit) = self.units.iter().position(|unit| unit.namespace == namespace) else {
                self.report(Diagnostic::error(module.span, format!("there is no module `{module}`")));
                continue;
            };
            match brings {
                Imported::Module(name) => {
                    scope.modules.extend([(std::slice::from_ref(name), unit), (&module.parts, unit)])
                }
                Imported::Everything => scope.opened.push(unit),
                Imported::Members(names) => {
                    let found = names
                        .iter()
                        .filter_map(|name| Some((name.text, self.export(unit, name.text, name.span).ok()?)));
                    scope.members.extend(found);
                }
            }
        }
        self.files.push(scope);
        self.files.len() - 1
    }

    fn export(&mut self, unit: usize, name: &str, span: Span) -> Checked<EntityId> {
        let UnitScope { namespace, names, exports } = &self.units[unit];
        let error = match (exports.get(name), names.get(name)) {
            (Some(&entity), _) => return Ok(entity),
            (_, Some(&private)) => Diagnostic::error(span, format!("`{namespace}` does not export `{name}`"))
                .note_at(self.entities[private].span(), "it is declared here"),
            _ => {
                Diagnostic::error(span, format!("`{namespace}` has no `{name}`")).suggest(name, exports.keys().copied())
            }
        };
        Err(self.report(error))
    }

    /// A name without a module, at the top level of the current file.
    fn unqualified(&self, name: &str) -> Option<EntityId> {
        let file = &self.files[self.context.file];
        let sibling = self.context.enumeration.and_then(|entity| self.entities[entity].values.get(name));
        sibling
            .or_else(|| file.members.get(name))
            .or_else(|| self.units[file.unit].names.get(name))
            .or_else(|| file.opened.iter().rev().find_map(|&unit| self.units[unit].exports.get(name)))
            .copied()
    }

    pub(super) fn look_up(&mut self, path: &Path) -> Checked<Meaning> {
        if let [name] = path.parts[..]
            && let Some((_, meaning)) = self.context.locals.iter().rfind(|(local, _)| *local == name)
        {
            return meaning.clone();
        }
        match self.find(path)? {
            (entity, None) => self.meaning(entity, path.span),
            (entity, Some(value)) => self.enum_value(entity, value, path.span),
        }
    }

    /// The declaration that a path starts with, and the name that is left over.
    fn find<'p>(&mut self, path: &Path<'p>) -> Checked<(EntityId, Option<&'p str>)> {
        let (parts, last, file) = (&path.parts[..], path.last(), &self.files[self.context.file]);
        let whole = if parts.len() == 1 { Cow::from(last) } else { path.to_string().into() };
        let module = |prefix: usize| {
            let prefix = &parts[..parts.len().checked_sub(prefix).filter(|&length| length > 0)?];
            let is_own = self.units[file.unit].namespace.split("::").eq(prefix.iter().copied());
            file.modules
                .iter()
                .rfind(|(name, _)| *name == prefix)
                .map(|&(_, unit)| unit)
                .or(is_own.then_some(file.unit))
        };
        let inside = |unit: usize, name: &str| {
            let scope = &self.units[unit];
            if unit == file.unit { scope.names.get(name) } else { scope.exports.get(name) }.copied()
        };
        if let Some(entity) = module(1).and_then(|unit| inside(unit, last)).or_else(|| self.unqualified(&whole)) {
            return Ok((entity, None));
        }
        let owner = match parts {
            [owner, _] => self.unqualified(owner).filter(|&entity| self.entities[entity].is_type()),
            _ => module(2).and_then(|unit| inside(unit, parts[parts.len() - 2])),
        };
        match (owner, module(1), module(2)) {
            (Some(entity), ..) => Ok((entity, Some(last))),
            (_, Some(unit), _) => Ok((self.export(unit, last, path.span)?, None)),
            (.., Some(unit)) => Ok((self.export(unit, parts[parts.len() - 2], path.span)?, Some(last))),
            _ if parts.len() > 1 => {
                let error = Diagnostic::error(path.span, format!("`{path}` is not declared"));
                Err(self.report(error.note(format!("this file imports no module `{}`", parts[0]))))
            }
            _ => {
                let declared =
                    self.units[file.unit].names.keys().map(|name| &**name).chain(file.members.keys().copied());
                let known = self.context.locals.iter().map(|&(name, _)| name).chain(declared);
                Err(self.report(Diagnostic::error(path.span, format!("`{path}` is not declared")).suggest(last, known)))
            }
        }
    }

    fn enum_value(&mut self, owner: EntityId, name: &str, span: Span) -> Checked<Meaning> {
        let Meaning::Type(of) = self.meaning(owner, span)? else {
            return self.fail(span, "only a module or an enum can come before `::`");
        };
        self.complete(of, span)?;
        let &Kind::Enum(named, _) = self.types().underlying(of) else {
            return self.refuse(span, "only a module or an enum can come before `::`", of);
        };
        let values = &self.entities[self.named_entities[named]].values;
        let Some(&value) = values.get(name) else {
            let error = Diagnostic::error(span, format!("{} has no value `{name}`", self.show(of)));
            return Err(self.report(error.suggest(name, values.keys().copied())));
        };
        Ok(Meaning::Constant(node(self.constant(value, span)?.form.clone(), of, span)))
    }

    /// The numbers that an enum names; `None` for another type.
    pub(super) fn enum_values(&mut self, of: Type, span: Span) -> Checked<Option<Vec<(&'a str, i128)>>> {
        let &Kind::Enum(named, _) = self.types().underlying(of) else { return Ok(None) };
        let mut values = Vec::from_iter(self.entities[self.named_entities[named]].values.clone());
        values.sort_by_key(|&(_, entity)| entity);
        let numbers =
            values.into_iter().map(|(name, value)| Ok((name, self.constant(value, span)?.as_integer().unwrap_or(0))));
        numbers.collect::<Checked<_>>().map(Some)
    }
}
