//! One unit: its declarations are entered, then its types resolved, then all the rest checked.

use std::borrow::Cow;

use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::entity::{Entity, EntityId, Meaning, Part, State};
use super::names::UnitScope;
use super::{Checked, Checker, Reported};
use crate::Unit;
use crate::syntax::{Declaration, Declared, File};
use crate::tree::{Definition, Global, GlobalId, Role};
use crate::types::{Kind, Named, Type, Variadic};

impl<'a> Checker<'a> {
    pub(super) fn unit(&mut self, unit: &'a Unit, defines: &'a [File<'a>], files: &'a [File<'a>]) -> Checked<()> {
        let scope =
            UnitScope { namespace: &unit.namespace, names: FxHashMap::default(), exports: FxHashMap::default() };
        self.units.push(scope);
        let (first_entity, first_file) = (self.entities.len(), self.files.len());
        for (index, file) in defines.iter().chain(files).enumerate() {
            let scope = self.add_file(&file.imports);
            for declaration in &file.declarations {
                self.declare(declaration, scope, first_file + defines.len(), index < defines.len());
            }
        }
        self.no_errors()?;

        let entities = Vec::from_iter(self.entities.keys().skip(first_entity));
        self.unvalidated = Some(Vec::new());
        if self.types().target.code_pointer != self.types().target.pointer {
            self.mark_function_aliases(&entities)?;
        }
        for &entity in &entities {
            if let Part::Type(of) = self.entities[entity].part {
                _ = self.complete(of, self.entities[entity].span());
            }
        }
        let written = self.unvalidated.take();
        self.no_errors()?;
        written.into_iter().flatten().for_each(|(of, span)| _ = self.validate(of, span));
        self.no_errors()?;

        if !unit.is_trusted {
            entities.into_iter().for_each(|entity| _ = self.check_entity(entity));
            for (index, file) in (first_file + defines.len()..).zip(files) {
                self.in_file(index, |checker| {
                    file.assertions.iter().for_each(|test| _ = checker.expression(test, None))
                });
            }
        }
        self.no_errors()
    }

    fn no_errors(&self) -> Checked<()> {
        if self.diagnostics.has_errors() { Err(Reported) } else { Ok(()) }
    }

    fn add_entity(&mut self, declaration: &'a Declaration<'a>, file: usize, part: Part) -> EntityId {
        self.entities.push(Entity { declaration, file, state: State::Waiting, part, values: FxHashMap::default() })
    }

    fn declared_twice(&mut self, name: &str, span: Span, first: Span) {
        let error = Diagnostic::error(span, format!("`{name}` is declared twice"));
        self.report(error.note_at(first, "the first declaration is here"));
    }

    /// Files before `first_own` hold the unit's defines.
    fn declare(&mut self, declaration: &'a Declaration<'a>, file: usize, first_own: usize, is_define: bool) {
        let (unit, path, id) = (self.units.len() - 1, &declaration.name, self.entities.next_key());
        let name = if path.parts.len() == 1 { Cow::from(path.last()) } else { path.to_string().into() };
        let earlier = self.units[unit].names.get(&name).copied();
        let define = earlier.filter(|&earlier| self.entities[earlier].file < first_own);
        let part = self.part_for(declaration, id, define.filter(|_| !is_define));
        self.add_entity(declaration, file, part);
        if let Declared::Enum(_, values) = &declaration.form {
            for (index, (name, _)) in values.iter().enumerate() {
                let value = self.add_entity(declaration, file, Part::Value(id, index));
                if self.entities[id].values.insert(name.text, value).is_some() {
                    let first = values.iter().find(|(first, _)| first.text == name.text);
                    self.declared_twice(name.text, name.span, first.map_or(name.span, |(first, _)| first.span));
                }
            }
        }
        if matches!(declaration.form, Declared::Function(role, ..) if role != Role::Plain) {
            return;
        }
        if let Some(earlier) = earlier.filter(|_| define.is_none() || !matches!(part, Part::Constant(_))) {
            self.declared_twice(&name, path.span, self.entities[earlier].span());
        }
        let scope = &mut self.units[unit];
        scope.names.insert(name, id);
        scope.exports.extend(declaration.exported.then_some((path.last(), id)));
    }

    fn part_for(&mut self, declaration: &Declaration, id: EntityId, define: Option<EntityId>) -> Part {
        let (unit, path, exported) = (self.units.len() - 1, &declaration.name, declaration.exported);
        let name = || match self.units[unit].namespace {
            namespace if namespace.is_empty() || path.parts.len() > 1 => path.to_string(),
            namespace => format!("{namespace}::{}", path.last()),
        };
        let (role, is_defined) = match &declaration.form {
            Declared::Constant(..) => return Part::Constant(define),
            Declared::Variable(_, value) => (Role::Plain, value.is_some()),
            Declared::Function(role, _, body) => (*role, body.is_some()),
            form => {
                let named = Named { name: name(), exported, target: None, is_function: false };
                let named = self.tree.types.named.push(named);
                self.named_entities.push(id);
                let kind = if let Declared::Enum(storage, _) = form {
                    Kind::Enum(named, *storage)
                } else {
                    Kind::Alias(named)
                };
                return Part::Type(self.tree.types.intern(kind));
            }
        };
        let name = name();
        let main = self.options.main.as_ref().filter(|_| name == "main" && role == Role::Plain);
        let dotted = || name.replace("::", ".") + ["", ".init", ".fini", ".test"][role as usize];
        let global = self.tree.globals.push(Global {
            symbol: declaration.symbol.as_ref().or(main).cloned().unwrap_or_else(dotted),
            name,
            unit,
            exported,
            role,
            of: Type::VOID,
            definition: if is_defined { Definition::Unchecked } else { Definition::Elsewhere },
            span: path.span,
        });
        self.global_entities.insert(global, id);
        Part::Global(global)
    }

    fn check_entity(&mut self, entity: EntityId) -> Checked<()> {
        let (declaration, span) = (self.entities[entity].declaration, self.entities[entity].span());
        let meaning = self.meaning(entity, span)?;
        let of = match &meaning {
            Meaning::Type(of) => match *self.types().kind(*of) {
                Kind::Alias(named) => self.types().named[named].target.unwrap_or(*of),
                _ => *of,
            },
            Meaning::Constant(value) => value.of,
            Meaning::Global(global) => self.tree.globals[*global].of,
            Meaning::Local(_, of) => *of,
        };
        if let Some(private) = declaration.exported.then(|| self.types().private_part(of)).flatten() {
            return self.fail(
                span,
                format!("`{}` is exported, but its type uses {}, which is not", declaration.name, self.show(private)),
            );
        }
        let is_in_root = self.units[self.files[self.entities[entity].file].unit].namespace.is_empty();
        let Meaning::Global(global) = meaning else {
            let is_main = is_in_root && self.options.main.is_some() && declaration.name.parts[..] == ["main"];
            return if is_main { self.fail(span, "`main` must be a function") } else { Ok(()) };
        };
        self.check_entry_point(global, is_in_root)?;
        self.define(global)
    }

    /// `main`, `@init`, `@fini` and `@test` functions are called with nothing, and give nothing.
    fn check_entry_point(&mut self, global: GlobalId, is_in_root: bool) -> Checked<()> {
        let Global { symbol, role, of, exported, definition, span, .. } = &self.tree.globals[global];
        let (is_main, has_body) =
            (is_in_root && Some(symbol) == self.options.main.as_ref(), !matches!(definition, Definition::Elsewhere));
        let is_plain = self.types().prototype(*of).is_some_and(|prototype| {
            let ends_well = prototype.result == Type::VOID || is_main && prototype.result == Type::NEVER;
            prototype.parameters.is_empty() && prototype.variadic == Variadic::No && ends_well
        });
        let mistake = match role {
            Role::Plain if is_main && !is_plain => "`main` must be declared as `fn main() void`",
            Role::Plain if is_main && has_body && !exported => "`main` must be exported",
            Role::Plain => return Ok(()),
            _ if !is_plain || !has_body || *exported => {
                "an `@init`, `@fini` or `@test` function is `fn NAME() void`, has a body, and is not exported"
            }
            _ => return Ok(()),
        };
        self.fail(*span, mistake)
    }
}
