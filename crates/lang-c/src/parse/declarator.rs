//! Declarators. They are read as a list of derivations, from the name outward, which is then
//! applied to the specifiers' type in reverse.

use isacc_preprocess::Name;
use isacc_source::Span;
use smallvec::SmallVec;

use super::placement::Declared;
use super::specifier::{Specifiers, qualifier};
use super::{Parser, Word};
use crate::check::{Binding, Checked, Checker, StorageClass};
use crate::tree::{Attributes, EntityId, Expression, Flag, Storage};
use crate::types::{Length, Prototype, Qualifiers, Type};

/// Of a type written out in full. A few `typedef`s can make one that would take for ever to compare.
const MOST_TYPE_PARTS: u32 = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Named,
    Abstract,
    /// With or without a name.
    Parameter,
}

pub struct Declarator {
    pub name: Option<Name>,
    /// Of the name, or of the place where it would stand.
    pub span: Span,
    pub of: Type,
    /// With those of the specifiers.
    pub attributes: Attributes,
    /// Present if the name is followed directly by a parameter list.
    pub parameters: Option<Box<Parameters>>,
}

#[derive(Default)]
pub struct Parameters {
    pub entities: Vec<EntityId>,
    /// An old-style list, which has only names.
    pub names: Vec<(Name, Span)>,
    /// What a definition computes on entry, for variable arrays.
    pub lengths: Vec<Expression>,
    /// The tags and enumerators that the list declared, which a definition's body can see.
    pub tags: Vec<(Name, Type)>,
    pub enumerators: Vec<(Name, Binding)>,
    variadic: bool,
    pub declared: bool,
}

impl Parameters {
    pub fn keep_scope(&mut self, check: &Checker) {
        self.tags = check.tags.here().collect();
        self.enumerators =
            check.ordinary.here().filter(|(_, binding)| matches!(binding, Binding::Enumerator(..))).collect();
    }
}

enum Derivation {
    Pointer(Qualifiers),
    /// The qualifiers are for the pointer that an array parameter becomes.
    Array(Length, Qualifiers),
    Function(Box<Parameters>),
}

type Derivations = SmallVec<[Derivation; 3]>;

impl Parser<'_, '_> {
    pub(super) fn type_name(&mut self) -> Checked<Type> {
        if !self.starts_type(0) {
            return self.expected("a type");
        }
        let specifiers = self.specifiers()?;
        if specifiers.class.is_some() || specifiers.is_inferred {
            return self.check.fail(specifiers.span, "only a type may stand here");
        }
        self.warn_of_implicit_int(&specifiers, specifiers.span);
        let declarator = self.declarator(&specifiers, Naming::Abstract)?;
        self.check_placement(&specifiers, Declared::TypeName, declarator.of, specifiers.span);
        Ok(declarator.attributes.alignment.map_or(declarator.of, |alignment| declarator.of.aligned(alignment)))
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers, naming: Naming) -> Checked<Declarator> {
        let mut declarator = Declarator {
            name: None,
            span: self.span(),
            of: specifiers.of,
            attributes: specifiers.attributes,
            parameters: None,
        };
        let mut derivations = Derivations::new();
        self.derivations(naming, &mut declarator, &mut derivations)?;
        if naming == Naming::Named && self.eat(Word::Asm) {
            declarator.attributes.assembly_name = Some(self.parenthesized(Self::quoted_name)?);
        }
        self.more_attributes(&mut declarator.attributes)?;
        let (mut of, span, mut decayed) = (specifiers.of, declarator.span, Qualifiers::NONE);
        for derivation in derivations.into_iter().rev() {
            (declarator.parameters, decayed) = (None, Qualifiers::NONE);
            of = match derivation {
                Derivation::Pointer(qualifiers) => {
                    let pointer = self.check.types.pointer(of);
                    self.qualify(pointer, qualifiers, span)?
                }
                Derivation::Array(length, qualifiers) => {
                    decayed = qualifiers;
                    self.array_of(of, length, span)?
                }
                Derivation::Function(parameters) => {
                    self.function_returning(of, declarator.parameters.insert(parameters), span)?
                }
            };
            self.limit_nesting(self.check.types.depth(of))?;
            if self.check.types.parts(of) > MOST_TYPE_PARTS {
                return Err(self.stop(&format!("written out, this type passes the limit of {MOST_TYPE_PARTS} parts")));
            }
        }
        if naming == Naming::Parameter {
            let element = self.check.types.element(of).map(|(element, _)| element);
            declarator.attributes.set(Flag::ArrayParameter, element.is_some());
            if let Some(target) = element.or(self.check.types.is_function(of).then_some(of)) {
                of = self.check.types.pointer(target).qualified(decayed);
            }
        }
        declarator.of = declarator.attributes.mode.map_or(Ok(of), |width| self.resized(of, width, span))?;
        Ok(declarator)
    }

    fn resized(&mut self, of: Type, width: u32, span: Span) -> Checked<Type> {
        let types = &mut self.check.types;
        let resized = match types.integer(of) {
            Some(integer) => Some(types.integer_of_width(width, integer.signed)),
            None if types.is_float(of) => {
                [Type::FLOAT, Type::DOUBLE].into_iter().find(|&float| types.width(float) == width)
            }
            None => (types.width(of) == width).then_some(of),
        };
        Ok(resized.ok_or_else(|| self.check.error(span, "this type cannot have that `mode`"))?.qualified(of.qualifiers))
    }

    pub(super) fn array_of(&mut self, element: Type, length: Length, span: Span) -> Checked<Type> {
        if !self.check.types.is_complete(element) {
            return self.check.fail(
                span,
                format!("an array cannot have elements of the incomplete type `{}`", self.check.show(element)),
            );
        }
        let types = &mut self.check.types;
        let array = types.array(element, length);
        if types.size(element).is_some_and(|size| size % types.alignment(element) != 0) {
            return self.check.fail(span, "the size of an array's elements must be a multiple of their alignment");
        }
        if types.size(array) > Some(types.largest_size()) {
            return self.check.fail(span, "this array is too large for the target's address space");
        }
        Ok(array)
    }

    fn function_returning(&mut self, result: Type, parameters: &Parameters, span: Span) -> Checked<Type> {
        if self.check.types.is_function(result) || self.check.types.element(result).is_some() {
            return self.check.fail(span, "a function cannot return an array or a function");
        }
        let &Parameters { variadic, declared, .. } = parameters;
        let parameters = parameters.entities.iter().map(|&parameter| self.check.tree[parameter].of.plain()).collect();
        Ok(self.check.types.function(Prototype { result: result.plain(), parameters, variadic, declared }))
    }

    fn qualifiers(&mut self, attributes: &mut Attributes) -> Checked<Qualifiers> {
        let mut qualifiers = Qualifiers::NONE;
        loop {
            self.more_attributes(attributes)?;
            let Some(next) = qualifier(self.word()) else { return Ok(qualifiers) };
            qualifiers = qualifiers.with(next);
            self.advance();
        }
    }

    /// Whether the `(` here groups a declarator, as opposed to starting parameters.
    fn at_group(&self, naming: Naming) -> bool {
        let mut distance = 1;
        while self.word_ahead(distance) == Word::Attribute
            && let Some(close) = self.closing_parenthesis(self.position + distance + 1)
        {
            distance = close + 1 - self.position;
        }
        naming == Naming::Named || !(self.starts_type(distance) || self.word_ahead(distance) == Word::CloseParenthesis)
    }

    fn derivations(
        &mut self,
        naming: Naming,
        declarator: &mut Declarator,
        derivations: &mut Derivations,
    ) -> Checked<()> {
        let mut pointers = SmallVec::<[Qualifiers; 4]>::new();
        self.more_attributes(&mut declarator.attributes)?;
        while self.eat(Word::Star) {
            pointers.push(self.qualifiers(&mut declarator.attributes)?);
        }
        if self.at(Word::OpenParenthesis) && self.at_group(naming) {
            self.parenthesized(|parser| parser.derivations(naming, declarator, derivations))?;
        } else if naming == Naming::Named || (naming == Naming::Parameter && self.at(Word::Identifier)) {
            let (name, span) = self.identifier()?;
            (declarator.name, declarator.span) = (Some(name), span);
            declarator.attributes.set(Flag::Library, self.check.quiet);
        }
        loop {
            while self.at_bracketed_attributes() {
                self.bracketed_attributes(&mut declarator.attributes)?;
            }
            derivations.push(match self.word() {
                Word::OpenBracket => {
                    let decays = naming == Naming::Parameter && derivations.is_empty();
                    self.nested(|parser| parser.array_derivation(naming, decays, &mut declarator.attributes))?
                }
                Word::OpenParenthesis => {
                    Derivation::Function(self.scoped(|parser| parser.parenthesized(Self::parameters))?)
                }
                _ => break,
            });
        }
        derivations.extend(pointers.into_iter().rev().map(Derivation::Pointer));
        Ok(())
    }

    /// `decays` says that this is the array which becomes a parameter's pointer.
    fn array_derivation(&mut self, naming: Naming, decays: bool, attributes: &mut Attributes) -> Checked<Derivation> {
        let start = self.advance().span;
        let mut is_static = self.eat(Word::Static);
        let qualifiers = self.qualifiers(&mut Attributes::default())?;
        is_static |= self.eat(Word::Static);
        let is_unspecified = self.word_ahead(1) == Word::CloseBracket && self.eat(Word::Star);
        if (is_unspecified && naming != Naming::Parameter) || (!decays && (is_static || qualifiers != Qualifiers::NONE))
        {
            return self.check.fail(self.since(start), "only an array parameter may have this in its brackets");
        }
        attributes.set(Flag::UnspecifiedLength, is_unspecified);
        let length = if is_unspecified {
            self.check.variable_length(None, start)
        } else if self.at(Word::CloseBracket) {
            Length::Unknown
        } else {
            let count = self.assignment()?;
            let count = self.check.integer_value(count, "the length of an array")?;
            match self.check.constant_integer(count) {
                Some(..0) => {
                    return self.check.fail(self.check.span_of(count), "the length of an array cannot be negative");
                }
                Some(length) => Length::Fixed(u64::try_from(length).unwrap_or(u64::MAX)),
                None => self.check.variable_length(Some(count), start),
            }
        };
        self.expect(Word::CloseBracket).map(|_| Derivation::Array(length, qualifiers))
    }

    fn parameters(&mut self) -> Checked<Box<Parameters>> {
        let (mut parameters, lengths) = (Box::<Parameters>::default(), self.check.lengths.len());
        let has_types = !self.at(Word::CloseParenthesis)
            && (!self.at(Word::Identifier) || self.starts_type(0) || self.at_unknown_type());
        parameters.declared = has_types || self.is_c23();
        let mut more = !self.at(Word::CloseParenthesis);
        while more {
            if !parameters.declared {
                parameters.names.push(self.identifier()?);
            } else if (!parameters.entities.is_empty() || self.is_c23()) && self.eat(Word::Ellipsis) {
                parameters.variadic = true;
                break;
            } else {
                if !self.starts_type(0) && !self.at_unknown_type() {
                    return self.expected("the type of a parameter");
                }
                let specifiers = self.specifiers()?;
                let declarator = self.declarator(&specifiers, Naming::Parameter)?;
                if declarator.of == Type::VOID
                    && declarator.name.is_none()
                    && specifiers.class.is_none()
                    && parameters.entities.is_empty()
                    && self.at(Word::CloseParenthesis)
                {
                    break;
                }
                parameters.entities.push(self.parameter(&specifiers, &declarator)?);
            }
            more = self.eat(Word::Comma);
        }
        parameters.lengths = self.check.lengths.split_off(lengths);
        parameters.keep_scope(self.check);
        Ok(parameters)
    }

    pub(super) fn parameter(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Checked<EntityId> {
        let &Declarator { name, span, of, mut attributes, .. } = declarator;
        if of.is_void() {
            return self.check.fail(specifiers.span, "a parameter cannot have the type `void`");
        }
        if specifiers.class.is_some_and(|class| class != StorageClass::Register) {
            return self.check.fail(specifiers.span, "the only storage class of a parameter is `register`");
        }
        self.check_placement(specifiers, Declared::Parameter, of, span);
        self.warn_of_implicit_int(specifiers, span);
        attributes.set(Flag::Register, specifiers.class.is_some());
        let entity = self.check.add_entity(name, of, Storage::Automatic, span);
        (self.check.tree[entity].attributes, self.check.tree[entity].usage.written) = (attributes, true);
        name.inspect(|&name| self.check.bind_new(name, Binding::Entity(entity), span));
        Ok(entity)
    }
}
