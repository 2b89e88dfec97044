//! Resolves one declaration, at the moment when something first needs it.

use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::entity::{Entity, EntityId, Meaning, Part, State};
use super::{Checked, Checker, Reported};
use crate::syntax::{self, Declared, Expression, TypeForm};
use crate::tree::{Definition, Form, GlobalId, Node, node};
use crate::types::{Flexible, Kind, Type};

impl<'a> Checker<'a> {
    /// A type's name means the type at once, whether or not it is complete, so that it can point to itself.
    pub(super) fn meaning(&mut self, entity: EntityId, used_at: Span) -> Checked<Meaning> {
        match self.entities[entity].part {
            Part::Type(of) => Ok(Meaning::Type(of)),
            _ => self.resolved(entity, used_at),
        }
    }

    pub(super) fn constant(&mut self, entity: EntityId, used_at: Span) -> Checked {
        if let Meaning::Constant(value) = self.meaning(entity, used_at)? { Ok(value) } else { Err(Reported) }
    }

    pub(super) fn resolved(&mut self, entity: EntityId, used_at: Span) -> Checked<Meaning> {
        let name = &self.entities[entity].declaration.name;
        match (&self.entities[entity].state, self.entities[entity].part) {
            (State::Resolved(meaning), _) => return meaning.clone(),
            // `def X = X;` demands a value from `-D`.
            (State::Resolving, Part::Constant(Some(define))) => return self.resolved(define, used_at),
            (State::Resolving, Part::Type(_)) => return self.fail(used_at, format!("`{name}` contains itself")),
            (State::Resolving, _) => return self.fail(used_at, format!("the value of `{name}` depends on itself")),
            (State::Waiting, _) => self.entities[entity].state = State::Resolving,
        }
        let file = self.entities[entity].file;
        let meaning = self.deeper(used_at, |checker| checker.in_file(file, |checker| checker.resolve(entity)));
        self.entities[entity].state = State::Resolved(meaning.clone());
        meaning
    }

    fn resolve(&mut self, entity: EntityId) -> Checked<Meaning> {
        match (&self.entities[entity].declaration.form, self.entities[entity].part) {
            (Declared::Alias(written), Part::Type(alias)) => {
                let target = self.written_type(written)?;
                if target == Type::NEVER {
                    return self.fail(written.span, "`never` cannot have an alias");
                } else if let Kind::Alias(named) = *self.types().kind(alias) {
                    self.tree.types.named[named].target = Some(target);
                }
                Ok(Meaning::Type(alias))
            }
            (Declared::Constant(of, value), Part::Constant(define)) => {
                let own = self.constant_value(of, value)?;
                define.map_or(Ok(own.clone()), |define| self.overridden(&own, define)).map(Meaning::Constant)
            }
            (Declared::Enum(storage, values), Part::Value(owner, index)) => {
                self.enumerator(owner, *storage, &values[..=index]).map(Meaning::Constant)
            }
            (Declared::Function(_, prototype, _), Part::Global(global)) => {
                self.tree.globals[global].of = self.function_type(prototype, self.entities[entity].span())?;
                Ok(Meaning::Global(global))
            }
            (Declared::Variable(written, value), Part::Global(global)) => {
                let declared = written.as_ref().map(|written| self.written_type(written)).transpose()?;
                // With a type of its own, a variable's value may hold its address, so that waits.
                self.tree.globals[global].of = match (declared, value) {
                    (declared, Some(value)) if declared.is_none_or(|of| self.is_inferred(of)) => {
                        self.define_variable(global, declared, value)?
                    }
                    _ => declared.unwrap_or(Type::VOID),
                };
                Ok(Meaning::Global(global))
            }
            (_, Part::Type(of)) => Ok(Meaning::Type(of)),
            _ => Err(Reported),
        }
    }

    /// Finds the aliases of function types without resolving any. The width of a pointer depends on
    /// that, and `size` may ask for it while the pointer's target cannot yet be resolved.
    pub(super) fn mark_function_aliases(&mut self, entities: &[EntityId]) -> Checked<()> {
        let (mut functions, mut synonyms) = (Vec::new(), FxHashMap::<Type, Vec<Type>>::default());
        for &entity in entities {
            let Entity { declaration, part, file, .. } = self.entities[entity];
            let (Declared::Alias(written), Part::Type(alias)) = (&declaration.form, part) else { continue };
            let mut form = &*written.form;
            while let TypeForm::Error(inner) = form {
                form = &*inner.form;
            }
            match form {
                TypeForm::Function(_) => functions.push(alias),
                TypeForm::Named(path) => match self.in_file(file, |checker| checker.named_type(path))? {
                    other if self.types().is_function(other) => functions.push(alias),
                    other => synonyms.entry(other).or_default().push(alias),
                },
                _ => {}
            }
        }
        while let Some(alias) = functions.pop() {
            functions.extend(synonyms.remove(&alias).into_iter().flatten());
            if let Kind::Alias(named) = *self.types().kind(alias) {
                self.tree.types.named[named].is_function = true;
            }
        }
        Ok(())
    }

    /// The value of a `def`. A flexible one stays so, and goes wherever its value fits.
    pub(super) fn constant_value(&mut self, of: &'a Option<syntax::Type<'a>>, value: &'a Expression<'a>) -> Checked {
        let value = match of {
            Some(written) => self.written_type(written).and_then(|of| self.initializer(Some(of), value))?,
            None => self.expression(value, None)?,
        };
        let value = self.evaluate(&value)?;
        let Some((Flexible::Integer(..), number)) = self.types().flexible(value.of).zip(value.as_integer()) else {
            return if value.of == Type::NULL { Ok(value) } else { self.storable(&value).map(|()| value) };
        };
        let of = self.tree.types.intern(Kind::Flexible(Flexible::Integer(number, number)));
        Ok(node(value.form.clone(), of, value.span))
    }

    /// The value that `-D` gives, in a type that suits the `def` too.
    fn overridden(&mut self, own: &Node, define: EntityId) -> Checked {
        let given = self.constant(define, own.span)?;
        let of = match (self.types().flexible(own.of), self.types().flexible(given.of)) {
            (Some(one), Some(other)) if std::mem::discriminant(&one) != std::mem::discriminant(&other) => None,
            (None, None) => (self.types().bare(own.of) == self.types().bare(given.of)).then_some(own.of),
            _ => self.tree.types.promote(own.of, given.of),
        };
        match of {
            Some(of) if self.types().flexible(of).is_some() => Ok(node(given.form.clone(), of, given.span)),
            Some(of) => self.convert(given, of).and_then(|value| self.evaluate(&value)),
            None => {
                self.fail(own.span, format!("this is {}, but `-D` gives {}", self.show(own.of), self.show(given.of)))
            }
        }
    }

    /// The last of `values`, counted on from the nearest that has a number written.
    fn enumerator(
        &mut self,
        owner: EntityId,
        storage: Type,
        values: &'a [(syntax::Name<'a>, Option<Expression<'a>>)],
    ) -> Checked {
        let (Part::Type(of), Some((name, written))) = (self.entities[owner].part, values.last()) else {
            return Err(Reported);
        };
        self.context.enumeration = Some(owner);
        let number = match (written, values.iter().rposition(|(_, value)| value.is_some())) {
            (Some(written), _) => {
                self.converted(written, storage).and_then(|value| self.evaluate(&value))?.as_integer()
            }
            (None, Some(base)) => {
                let base_value = self.constant(self.entities[owner].values[values[base].0.text], name.span)?;
                base_value.as_integer().map(|number| number + (values.len() - 1 - base) as i128)
            }
            (None, None) => Some(values.len() as i128 - 1),
        };
        match number.filter(|&number| self.types().wrapped(number, storage) == number) {
            Some(number) => Ok(node(Form::Integer(number), of, name.span)),
            None => self.fail(name.span, format!("`{}` has no value that fits {}", name.text, self.show(storage))),
        }
    }

    fn define_variable(
        &mut self,
        global: GlobalId,
        declared: Option<Type>,
        value: &'a Expression<'a>,
    ) -> Checked<Type> {
        let value = self.initializer(declared, value).and_then(|value| self.evaluate(&value))?;
        let of = value.of;
        self.tree.globals[global].definition = Definition::Data(value);
        Ok(of)
    }

    /// Checks the type and the body or value of a global, unless that has been done.
    pub fn define(&mut self, global: GlobalId) -> Checked<()> {
        let Some(&entity) = self.global_entities.get(&global) else { return Ok(()) };
        self.resolved(entity, self.entities[entity].span())?;
        let (declaration, of) = (self.entities[entity].declaration, self.tree.globals[global].of);
        if !matches!(self.tree.globals[global].definition, Definition::Unchecked) {
            return Ok(());
        }
        self.in_file(self.entities[entity].file, |checker| match &declaration.form {
            Declared::Function(_, prototype, Some(body)) => checker.function_body(global, prototype, body),
            Declared::Variable(_, Some(value)) => checker.define_variable(global, Some(of), value).map(drop),
            _ => Ok(()),
        })
    }
}
