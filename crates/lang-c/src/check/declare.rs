//! Declarations: linkage, redeclaration, and the definition of objects.

use isacc_preprocess::Name;
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Binding, Checked, Checker, Reported};
use crate::tree::{Attributes, Definition, EntityId, Exit, Flag, Form, Initializer, Intrinsic, Statement, Storage};
use crate::types::{Kind, Length, Member, Packing, Rank, Type};
use crate::warnings::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageClass {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy)]
pub struct Declaration {
    pub name: Name,
    pub span: Span,
    pub of: Type,
    pub class: Option<StorageClass>,
    pub attributes: Attributes,
}

impl Checker<'_> {
    pub(super) fn declare_builtin_types(&mut self) {
        let layout = self.types.layout.clone();
        let cells = layout.va_list_size.div_ceil(layout.size_of(layout.pointer_type()));
        if cells > 1 {
            // An array of one record, so that it is passed by reference as such targets expect.
            let record = self.types.add_record(Some(self.names.intern("__va_list_tag")), false);
            let of = self.types.array(Type::VOID_POINTER, Length::Fixed(cells));
            if let Kind::Record(id) = self.types.kind(record)
                && self.types.lay_out(id, &[Member::unnamed(of, Span::NONE)], &Packing::default()).is_ok()
            {
                self.variadic_list = self.types.array(record, Length::Fixed(1));
            }
        }
        let [wide, unsigned_wide] = [true, false].map(|signed| self.types.intern_integer(Rank::Precise, signed, 128));
        for (name, of) in
            [("__builtin_va_list", self.variadic_list), ("__int128_t", wide), ("__uint128_t", unsigned_wide)]
        {
            self.ordinary.bind(self.names.intern(name), Binding::Typedef(of));
        }
    }

    fn conflict(&mut self, name: Name, span: Span, problem: &str, earlier: Option<Binding>) -> Reported {
        let error = Diagnostic::error(span, format!("`{}` {problem}", self.text(name)));
        self.report(match earlier {
            Some(Binding::Entity(entity)) => {
                let how = if self.tree[entity].attributes.has(Flag::Implicit) {
                    "this call declared it"
                } else {
                    "declared here"
                };
                error.note_at(self.tree[entity].span, format!("{how} as `{}`", self.show(self.tree[entity].of)))
            }
            Some(Binding::Typedef(of)) => error.note(format!("it names the type `{}`", self.show(of))),
            _ => error,
        })
    }

    /// Gives a name a meaning that cannot be declared twice in one scope.
    pub fn bind_new(&mut self, name: Name, binding: Binding, span: Span) {
        if let Some(earlier) = self.ordinary.find_here(name) {
            self.conflict(name, span, "is already declared in this scope", Some(earlier));
        }
        self.ordinary.bind(name, binding);
    }

    pub fn declare_typedef(&mut self, declaration: &Declaration, statements: &mut Vec<Statement>) -> Checked<()> {
        let &Declaration { name, span, of, attributes, .. } = declaration;
        let of = attributes.alignment.map_or(of, |alignment| of.aligned(alignment));
        if self.types.is_variably_modified(of) {
            self.require_block(declaration, true)?;
            statements.push(self.enter_guard(Exit::Nothing, span));
        }
        if self.options.describes && self.is_file_scope() {
            self.tree.typedefs.push((name, of));
        }
        match self.ordinary.find_here(name) {
            Some(Binding::Typedef(earlier))
                if self.types.compatible(earlier, of) && !self.types.is_variably_modified(of) =>
            {
                self.ordinary.bind(name, Binding::Typedef(of))
            }
            _ => self.bind_new(name, Binding::Typedef(of), span),
        }
        Ok(())
    }

    /// Refuses a variably modified type where its lengths could not be computed.
    fn require_block(&mut self, declaration: &Declaration, is_local: bool) -> Checked<()> {
        if is_local && !self.is_file_scope() {
            return Ok(());
        }
        let problem = "has an array length that is not constant, which only a local variable may have";
        Err(self.conflict(declaration.name, declaration.span, problem, None))
    }

    fn storage(&mut self, declaration: &Declaration) -> Checked<Storage> {
        let &Declaration { name, span, of, class, attributes } = declaration;
        let is_function = self.types.is_function(of);
        let problem = match (class, self.is_file_scope()) {
            (Some(StorageClass::Static), true) => return Ok(Storage::Internal),
            (Some(StorageClass::Extern), _) | (None, _) if is_function || class.is_some() => {
                return Ok(self.linked.get(&name).map_or(Storage::External, |&earlier| self.tree[earlier].storage));
            }
            (None, true) => return Ok(Storage::External),
            _ if is_function => "is a function, and cannot have this storage class here",
            (Some(StorageClass::Static), false) => return Ok(Storage::Unlinked),
            (_, false) => return Ok(Storage::Automatic),
            (Some(StorageClass::Register), true) if attributes.assembly_name.is_some() && self.types.is_scalar(of) => {
                return Ok(Storage::Machine);
            }
            (_, true) => "is outside any function, so it cannot be `auto` or `register`",
        };
        Err(self.conflict(name, span, problem, None))
    }

    /// Declares a function or an object.
    pub fn declare(&mut self, declaration: &Declaration) -> Checked<EntityId> {
        let &Declaration { name, span, of, class, mut attributes } = declaration;
        let storage = self.storage(declaration)?;
        if self.types.is_variably_modified(of) {
            let is_static_pointer = storage == Storage::Unlinked && !self.types.is_variable_array(of);
            self.require_block(declaration, storage == Storage::Automatic || is_static_pointer)?;
        }
        attributes.set(Flag::Register, class == Some(StorageClass::Register));
        let (is_inline, is_extern) = (attributes.has(Flag::Inline), class == Some(StorageClass::Extern));
        if !self.options.has_gnu_inline() && !attributes.has(Flag::GnuInline) {
            attributes.set(Flag::Emitted, self.is_file_scope() && (!is_inline || is_extern));
        } else if is_inline {
            attributes.set(Flag::GnuInline, true);
        }
        let entity = if matches!(storage, Storage::Automatic | Storage::Unlinked) {
            let entity = self.add_entity(Some(name), of, storage, span);
            self.bind_new(name, Binding::Entity(entity), span);
            entity
        } else {
            let entity = self.link(declaration, storage)?;
            if !matches!(self.ordinary.find_here(name), Some(Binding::Entity(earlier)) if earlier == entity) {
                self.bind_new(name, Binding::Entity(entity), span);
            }
            entity
        };
        self.tree[entity].attributes = self.tree[entity].attributes.merged(&attributes);
        if attributes.alias.is_some() {
            self.start_definition(entity, span)?;
            self.tree[entity].definition = Definition::Alias(entity);
        }
        Ok(entity)
    }

    /// Finds or makes the one entity that all declarations of a name with linkage share.
    pub(super) fn link(&mut self, declaration: &Declaration, storage: Storage) -> Checked<EntityId> {
        let &Declaration { name, span, of, .. } = declaration;
        let Some(&entity) = self.linked.get(&name) else {
            let entity = self.add_entity(Some(name), of, storage, span);
            self.linked.insert(name, entity);
            self.adopt_library_facts(entity);
            return Ok(entity);
        };
        let earlier = &self.tree[entity];
        let returns_nothing = self.types.prototype(of).is_some_and(|prototype| prototype.result.is_void());
        let problem = if earlier.storage != storage {
            "is `static` in one declaration and not in another".into()
        } else if earlier.attributes.has(Flag::ThreadLocal) != declaration.attributes.has(Flag::ThreadLocal) {
            "is `_Thread_local` in one declaration and not in another".into()
        } else if self.types.compatible(earlier.of, of) && self.suits_old_definition(entity, of) {
            self.tree[entity].of = self.types.composite(earlier.of, of);
            return Ok(entity);
        } else if self.is_guessed(entity)
            && (returns_nothing || self.library_type(name).is_some())
            && self.types.is_function(of)
        {
            self.warn(
                Warning::Constraint,
                span,
                format!("`{}` was taken to have another type before this", self.text(name)),
            );
            self.tree[entity].of = of;
            return Ok(entity);
        } else {
            format!("is declared again with the conflicting type `{}`", self.show(of))
        };
        Err(self.conflict(name, span, &problem, Some(Binding::Entity(entity))))
    }

    /// The type of an old-style definition says nothing of its parameters, but a later prototype must match them.
    fn suits_old_definition(&self, id: EntityId, of: Type) -> bool {
        let entity = &self.tree[id];
        let (Definition::Function(body), Some(later)) = (&entity.definition, self.types.prototype(of)) else {
            return true;
        };
        let agrees = |(&(_, passed), &given): (&(EntityId, Type), &Type)| self.types.compatible(passed, given);
        !later.declared
            || (body.parameters.len() == later.parameters.len()
                && body.parameters.iter().zip(&later.parameters).all(agrees))
    }

    fn is_guessed(&self, entity: EntityId) -> bool {
        self.tree[entity].attributes.has(Flag::Implicit) && matches!(self.tree[entity].definition, Definition::Declared)
    }

    /// Checks that this is the first definition, and records its place.
    pub fn start_definition(&mut self, id: EntityId, span: Span) -> Checked<()> {
        let entity = &self.tree[id];
        let only_for_inlining = entity.attributes.has(Flag::GnuInline) && !entity.attributes.has(Flag::Emitted);
        match (&entity.definition, entity.name) {
            (Definition::Declared, _) if entity.storage != Storage::Automatic => self.tree.definitions.push(id),
            (Definition::Declared | Definition::Tentative, _) | (_, None) => {}
            (Definition::Function(_), _) if only_for_inlining => {}
            (_, Some(name)) => return Err(self.conflict(name, span, "is defined twice", Some(Binding::Entity(id)))),
        }
        self.tree[id].span = span;
        Ok(())
    }

    pub fn require_complete(&mut self, entity: EntityId) -> Checked<()> {
        let (of, span) = (self.tree[entity].of, self.tree[entity].span);
        if self.types.is_complete(of) {
            return Ok(());
        }
        self.fail(span, format!("`{}` has the incomplete type `{}`", self.name_of(entity), self.show(of)))
    }

    /// Defines an object that has no initializer.
    pub fn define_uninitialized(&mut self, entity: EntityId, statements: &mut Vec<Statement>) -> Checked<()> {
        let (of, span, storage) = (self.tree[entity].of, self.tree[entity].span, self.tree[entity].storage);
        if !self.is_file_scope() {
            self.require_complete(entity)?;
        }
        if storage == Storage::Automatic && self.types.is_variable_array(of) {
            let pointer = self.intrinsic(Intrinsic::StackPointer, &[], Type::VOID_POINTER, span);
            let (save, saved) = self.temporary(pointer);
            let release = self.intrinsic(Intrinsic::SetStackPointer, &[saved], Type::VOID, span);
            let size = self.size_of(of, span)?;
            let address = self.allocate(size, self.tree[entity].alignment(&self.types), span);
            let guard = self.enter_guard(Exit::Release(release), span);
            statements.extend([Statement::Expression(save), Statement::Locate(entity, address), guard]);
        } else if !matches!(storage, Storage::Automatic | Storage::Machine)
            && matches!(self.tree[entity].definition, Definition::Declared)
        {
            self.start_definition(entity, span)?;
            self.tree[entity].definition = Definition::Tentative;
        }
        Ok(())
    }

    /// `= {}`, the one initializer that an array of variable size may have.
    pub fn define_cleared_array(&mut self, entity: EntityId, statements: &mut Vec<Statement>) -> Checked<()> {
        self.define_uninitialized(entity, statements)?;
        let (of, span) = (self.tree[entity].of, self.tree[entity].span);
        let array = self.add(Form::Entity(entity), of, span);
        let operands = [self.decayed(array)?, self.constant(Type::CHAR, 0, span), self.size_of(of, span)?];
        statements.push(Statement::Expression(self.intrinsic(Intrinsic::Fill, &operands, Type::VOID_POINTER, span)));
        Ok(())
    }

    /// Gives an object its initializer, and the type that this completed.
    pub fn define_initialized(&mut self, entity: EntityId, of: Type, mut initializer: Initializer) -> Checked<()> {
        (self.tree[entity].of, self.tree[entity].usage.written) = (of, true);
        if self.tree[entity].storage != Storage::Automatic {
            self.require_constant_items(&mut initializer)?;
        } else if initializer.extent > self.types.size(of).unwrap_or(0) {
            return self
                .fail(self.tree[entity].span, "only a static object can have its flexible array member initialized");
        }
        self.tree[entity].definition = Definition::Initialized(initializer);
        Ok(())
    }

    /// Enters the guard that a local variable needs once it is defined, if any.
    pub fn guard_variable(&mut self, entity: EntityId, statements: &mut Vec<Statement>) -> Checked<()> {
        let (of, span) = (self.tree[entity].of, self.tree[entity].span);
        if let Some(cleanup) = self.tree[entity].attributes.cleanup {
            if self.tree[entity].storage != Storage::Automatic {
                return self.fail(span, "only an automatic variable can have a `cleanup` function");
            }
            let (callee, place) = (self.entity(cleanup, span), self.add(Form::Entity(entity), of, span));
            let address = self.address(place, span)?;
            let call = self.call(callee, &[address], span)?;
            statements.push(self.enter_guard(Exit::Evaluate(call), span));
        } else if self.types.is_variably_modified(of) && !self.types.is_variable_array(of) {
            statements.push(self.enter_guard(Exit::Nothing, span));
        }
        Ok(())
    }

    /// Settles what only the end of the file decides.
    pub fn finish_file(&mut self) {
        for name in std::mem::take(&mut self.weak_names) {
            if let Some(&entity) = self.linked.get(&name) {
                self.tree[entity].attributes.set(Flag::Weak, true);
            }
        }
        let symbol = |id: EntityId| Some((self.tree[id].attributes.assembly_name.or(self.tree[id].name)?, id));
        let is_linked = |&id: &EntityId| self.tree[id].storage != Storage::Unlinked;
        let symbols: FxHashMap<Name, EntityId> =
            self.tree.definitions.iter().copied().filter(is_linked).filter_map(symbol).collect();
        for entity in self.tree.definitions.clone() {
            match (&self.tree[entity].definition, self.types.element(self.tree[entity].of)) {
                (Definition::Alias(_), _) => self.resolve_alias(entity, &symbols),
                (Definition::Tentative, Some((element, Length::Unknown))) => {
                    self.warn(Warning::Constraint, self.tree[entity].span, "this array is taken to have one element");
                    self.tree[entity].of = self.types.array(element, Length::Fixed(1));
                }
                (Definition::Tentative, _) => _ = self.require_complete(entity),
                _ => {}
            }
        }
        for entity in self.tree.entities.keys() {
            if self.tree[entity].storage == Storage::Internal && self.errors == 0 {
                self.require_body(entity);
                self.lint_usage(entity, false);
            }
        }
    }

    /// Only a warning, because assembly in the same file may define the function.
    fn require_body(&mut self, id: EntityId) {
        let entity = &self.tree[id];
        if entity.usage.named && matches!(entity.definition, Definition::Declared) {
            let problem = format!("`{}` is `static` and used, but never defined", self.name_of(id));
            self.warn(Warning::Constraint, entity.span, problem);
        }
    }

    /// Follows a chain of aliases to a real definition.
    fn resolve_alias(&mut self, alias: EntityId, symbols: &FxHashMap<Name, EntityId>) {
        const LONGEST_CHAIN: usize = 100;
        let step = |&from: &EntityId| symbols.get(&self.tree[from].attributes.alias?).copied();
        let mut chain = std::iter::successors(Some(alias), step).take(LONGEST_CHAIN);
        let is_function = |entity: EntityId| self.types.is_function(self.tree[entity].of);
        match chain.find(|&entity| self.tree[entity].attributes.alias.is_none()) {
            Some(target) if is_function(target) == is_function(alias) => {
                self.tree[target].usage.named = true;
                self.tree[alias].definition = Definition::Alias(target);
            }
            _ => {
                _ = self
                    .error(self.tree[alias].span, "an alias must name something of its own kind that this file defines")
            }
        }
    }
}
