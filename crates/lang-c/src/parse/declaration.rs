//! Declarations, and the definitions of functions.

use isacc_ir::ModuleAssembly;
use rustc_hash::FxHashSet;

use super::declarator::{Declarator, Naming, Parameters};
use super::placement::Declared;
use super::specifier::Specifiers;
use super::{Parser, Word};
use crate::check::{Binding, Checked, Declaration, StorageClass, Subobject};
use crate::tree::{Definition, EntityId, Flag, Statement, Storage};
use crate::types::{Kind, Prototype, Type};
use crate::warnings::Warning;

impl Parser<'_, '_> {
    pub(super) fn external_declaration(&mut self) -> Checked<()> {
        while self.eat(Word::Extension) {}
        match self.word() {
            Word::Semicolon => {}
            Word::Asm => {
                let span = self.advance().span;
                self.eat(Word::Volatile);
                let text = self.parenthesized(Self::text)?;
                self.check.tree.assembly.push(ModuleAssembly { text, span });
            }
            Word::Identifier | Word::Star | Word::OpenParenthesis | Word::StaticAssert => {
                return self.declaration(&mut Vec::new());
            }
            word if word.is_specifier() => return self.declaration(&mut Vec::new()),
            _ => return self.expected("a declaration"),
        }
        self.expect(Word::Semicolon).map(drop)
    }

    pub(super) fn starts_declaration(&self) -> bool {
        let extensions = self.words[self.position..].iter().take_while(|&&word| word == Word::Extension).count();
        self.starts_type(extensions) || self.word_ahead(extensions) == Word::StaticAssert || self.at_unknown_type()
    }

    pub(super) fn static_assertion(&mut self) -> Checked<()> {
        let span = self.advance().span;
        let (value, message) = self.parenthesized(|parser| {
            Ok((parser.constant("a static assertion")?, parser.eat(Word::Comma).then(|| parser.text()).transpose()?))
        })?;
        if value == 0 {
            self.check.error(
                span,
                format!("static assertion failed{}", message.map_or(String::new(), |text| format!(": {text}"))),
            );
        }
        self.expect(Word::Semicolon).map(drop)
    }

    pub(super) fn declaration(&mut self, statements: &mut Vec<Statement>) -> Checked<()> {
        while self.eat(Word::Extension) {}
        if self.at(Word::StaticAssert) {
            return self.static_assertion();
        }
        let lengths = self.check.lengths.len();
        let specifiers = self.specifiers()?;
        let has_tag = matches!(self.check.types.kind(specifiers.of), Kind::Enum(_))
            || self.check.types.record(specifiers.of).is_some_and(|record| record.tag.is_some());
        if self.at(Word::Semicolon) && !specifiers.is_implicit && !has_tag {
            self.check.warn(Warning::Constraint, specifiers.span, "this declares nothing");
        }
        let (mut more, mut is_first) = (!self.at(Word::Semicolon), true);
        while more {
            let Declarator { name, span, of, attributes, parameters } = self.declarator(&specifiers, Naming::Named)?;
            let Some(name) = name else { return self.expected("a name") };
            let declared = match specifiers.class {
                Some(StorageClass::Typedef) => Declared::Typedef,
                _ if self.check.types.is_function(of) => Declared::Function,
                _ => Declared::Variable,
            };
            self.check_placement(&specifiers, declared, of, span);
            self.warn_of_implicit_int(&specifiers, span);
            statements.extend(self.check.lengths.drain(lengths..).map(Statement::Expression));
            // A `constexpr` object never changes, so one copy serves every call.
            let is_constant = declared == Declared::Variable && attributes.has(Flag::Constexpr);
            let class = if is_constant { Some(StorageClass::Static) } else { specifiers.class };
            let declaration = Declaration { name, span, of, class, attributes };
            if let Some(parameters) = parameters.filter(|_| is_first) {
                if self.at(Word::OpenBrace) || (!parameters.names.is_empty() && self.starts_type(0)) {
                    return self.function_definition(declaration, *parameters);
                }
                if let Some(&(name, span)) = parameters.names.first() {
                    self.check.warn(
                        Warning::Constraint,
                        span,
                        format!("the parameter `{}` has no type", self.check.text(name)),
                    );
                }
            }
            self.declared(declaration, &specifiers, statements)?;
            (more, is_first) = (self.eat(Word::Comma), false);
        }
        self.check.lengths.truncate(lengths);
        self.expect(Word::Semicolon).map(drop)
    }

    /// Declares one name, and reads its initializer.
    fn declared(
        &mut self,
        mut declaration: Declaration,
        specifiers: &Specifiers,
        statements: &mut Vec<Statement>,
    ) -> Checked<()> {
        let span = declaration.span;
        if declaration.class == Some(StorageClass::Typedef) {
            return self.check.declare_typedef(&declaration, statements);
        }
        let mut inferred_from = None;
        if specifiers.is_inferred {
            self.expect(Word::Assign)?;
            let value = self.assignment().and_then(|operand| self.check.value(operand))?;
            (declaration.of, inferred_from) =
                (self.check.type_of(value).qualified(declaration.of.qualifiers), Some(value));
        }
        let entity = self.check.declare(&declaration)?;
        let (storage, is_extern) = (self.check.tree[entity].storage, declaration.class == Some(StorageClass::Extern));
        if let Some(value) = inferred_from {
            let mut filling = Default::default();
            self.check.start_definition(entity, span)?;
            self.check.fill(Subobject { of: declaration.of, offset: 0, bits: None }, &mut filling, value)?;
            self.check.define_initialized(entity, declaration.of, filling.initializer)?;
        } else if self.eat(Word::Assign) {
            if (is_extern && !self.check.is_file_scope()) || storage == Storage::Machine {
                return self
                    .check
                    .fail(span, "this variable is defined elsewhere, and cannot have an initializer here");
            }
            if self.check.types.is_variable_array(declaration.of) && self.eat_empty_braces() {
                self.check.define_cleared_array(entity, statements)?;
            } else {
                self.initialize(entity, span)?;
            }
        } else if declaration.attributes.has(Flag::Constexpr) {
            return self.check.fail(span, "a `constexpr` declaration needs an initializer");
        } else if !is_extern && !self.check.types.is_function(declaration.of) {
            self.check.define_uninitialized(entity, statements)?;
        }
        if storage == Storage::Automatic && matches!(self.check.tree[entity].definition, Definition::Initialized(_)) {
            statements.push(Statement::Initialize(entity));
        }
        self.check.guard_variable(entity, statements)
    }

    fn eat_empty_braces(&mut self) -> bool {
        self.word_ahead(1) == Word::CloseBrace && self.eat(Word::OpenBrace) && self.eat(Word::CloseBrace)
    }

    fn function_definition(&mut self, mut declaration: Declaration, mut parameters: Parameters) -> Checked<()> {
        let span = declaration.span;
        if !self.check.is_file_scope() {
            return self.check.fail(span, "nested functions are not supported; is a `}` missing before this?");
        }
        let Some(prototype) =
            self.check.types.prototype(declaration.of).filter(|_| declaration.class != Some(StorageClass::Typedef))
        else {
            return self.check.fail(span, "a `typedef` cannot have a body");
        };
        let result = prototype.result;
        if !result.is_void() && !self.check.types.is_complete(result) {
            return self
                .check
                .fail(span, format!("this function returns the incomplete type `{}`", self.check.show(result)));
        }
        let mut passed = prototype.parameters.clone();
        if !parameters.declared {
            self.scoped(|parser| parser.old_parameters(&mut parameters))?;
            passed = self.old_parameter_types(&mut declaration, &parameters.entities)?;
        }
        let entity = self.check.declare(&declaration)?;
        self.check.start_definition(entity, span)?;
        let attributes = &mut self.check.tree[entity].attributes;
        let only_for_inlining =
            declaration.attributes.has(Flag::Inline) && declaration.class == Some(StorageClass::Extern);
        if attributes.has(Flag::GnuInline) || !attributes.has(Flag::Inline) {
            attributes.set(Flag::Emitted, !only_for_inlining);
        }
        self.check.start_function(entity, result);
        let outcome = self.scoped(|parser| parser.function_body(parameters, passed));
        self.check.function = None;
        outcome
    }

    /// The declarations between an old-style list of names and the body.
    fn old_parameters(&mut self, parameters: &mut Parameters) -> Checked<()> {
        while !self.at(Word::OpenBrace) {
            if !self.starts_type(0) {
                return self.expected("`{`");
            }
            let (specifiers, mut more) = (self.specifiers()?, true);
            while more {
                let declarator = self.declarator(&specifiers, Naming::Parameter)?;
                if !parameters.names.iter().any(|&(name, _)| Some(name) == declarator.name) {
                    return self.check.fail(declarator.span, "this is not in the list of parameters");
                }
                self.parameter(&specifiers, &declarator)?;
                more = self.eat(Word::Comma);
            }
            self.expect(Word::Semicolon)?;
        }
        let mut listed = FxHashSet::default();
        for &(name, span) in &parameters.names {
            if !listed.insert(name) {
                self.check.error(span, format!("there are two parameters named `{}`", self.check.text(name)));
            }
            parameters.entities.push(match self.check.ordinary.find_here(name) {
                Some(Binding::Entity(entity)) => entity,
                _ => {
                    let (of, attributes) = (Type::INT, Default::default());
                    self.parameter(
                        &Specifiers::implicit(span),
                        &Declarator { name: Some(name), span, of, attributes, parameters: None },
                    )?
                }
            });
        }
        parameters.lengths = std::mem::take(&mut self.check.lengths);
        parameters.keep_scope(self.check);
        Ok(())
    }

    /// The types in which the arguments of an old-style definition arrive: those of an earlier
    /// prototype, which the definition then takes on, or else the promoted ones.
    fn old_parameter_types(&mut self, declaration: &mut Declaration, entities: &[EntityId]) -> Checked<Vec<Type>> {
        let check = &mut *self.check;
        let own = entities.iter().map(|&entity| check.tree[entity].of.plain());
        let earlier = match check.ordinary.find(declaration.name) {
            Some(Binding::Entity(earlier)) => {
                check.types.prototype(check.tree[earlier].of).filter(|earlier| earlier.declared)
            }
            _ => None,
        };
        let Some(earlier) = earlier else { return Ok(own.map(|of| check.types.promoted_argument(of)).collect()) };
        let agrees = |(own, &given): (Type, &Type)| {
            check.types.compatible(own, given) || check.types.compatible(check.types.promoted_argument(own), given)
        };
        if earlier.parameters.len() != entities.len() || !own.zip(&earlier.parameters).all(agrees) {
            return check.fail(declaration.span, "the parameters of this definition do not match its prototype");
        }
        let result = check.types.prototype(declaration.of).map_or(Type::INT, |prototype| prototype.result);
        let (passed, prototype) = (earlier.parameters.clone(), Prototype { result, ..Prototype::clone(earlier) });
        declaration.of = check.types.function(prototype);
        Ok(passed)
    }

    fn function_body(&mut self, parameters: Parameters, passed: Vec<Type>) -> Checked<()> {
        for (tag, of) in parameters.tags {
            self.check.tags.bind(tag, of);
        }
        for (name, enumerator) in parameters.enumerators {
            self.check.ordinary.bind(name, enumerator);
        }
        for &entity in &parameters.entities {
            self.check.require_complete(entity)?;
            if self.check.tree[entity].attributes.has(Flag::UnspecifiedLength) {
                self.check
                    .error(self.check.tree[entity].span, "`[*]` is for prototypes; a definition needs the length");
            }
            match self.check.tree[entity].name {
                Some(name) => self.check.ordinary.bind(name, Binding::Entity(entity)),
                None if self.is_c23() => {}
                None => {
                    return self.check.fail(self.check.tree[entity].span, "a parameter of a definition needs a name");
                }
            }
        }
        let mut statements: Vec<_> = parameters.lengths.into_iter().map(Statement::Expression).collect();
        self.block_items(&mut statements, false)?;
        self.check.lint_scope(&parameters.entities);
        let parameters = parameters.entities.into_iter().zip(passed).collect();
        self.check.finish_function(parameters, statements, self.tokens[self.position - 1].span);
        Ok(())
    }
}
