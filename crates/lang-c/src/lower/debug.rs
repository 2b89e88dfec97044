//! The names and types of a unit's functions and variables, for a debugger.

use std::sync::Arc;

use isacc_bits::Endian;
use isacc_ir::debug::{self, Scalar, TypeId};
use isacc_ir::{Operation, SymbolId, Value};
use isacc_preprocess::{Name, Names};
use isacc_source::{FileId, Span};
use rustc_hash::FxHashMap;

use super::Unit;
use super::builder::Builder;
use super::place::Place;
use crate::tree::{Body, Definition, EntityId, Storage, Tree};
use crate::types::{Field, Kind, Length, Qualifiers, Rank, RecordId, Type, Types};

/// The variables of a function that live in its frame, each with its block. Their positions number them.
fn automatic<'a>(tree: &'a Tree, body: &'a Body) -> impl Iterator<Item = (EntityId, Span)> + 'a {
    let is_parameter = |id| body.parameters.iter().any(|parameter| parameter.0 == id);
    let others =
        body.variables.iter().filter(move |(id, _)| tree[*id].storage == Storage::Automatic && !is_parameter(*id));
    let block = |&(id, scope): &(EntityId, Span)| (id, if scope == body.scope { Span::NONE } else { scope });
    body.parameters.iter().map(|&(id, _)| (id, Span::NONE)).chain(others.map(block))
}

impl Builder<'_, '_> {
    /// Gives a variable the memory at an address. To be seen, it needs a slot: for a copy, or else for the address.
    pub fn locate(&mut self, id: EntityId, address: Value) {
        let entity = &self.tree[id];
        if !self.unit.options.keeps_variables {
            self.locals.insert(id, address);
        } else if self.types.is_variable_array(entity.of) {
            let holder = self.temporary(Type::VOID_POINTER);
            self.store(holder, address);
            self.holders.insert(id, holder.address);
            self.locals.insert(id, address);
        } else {
            let copy = self.variable(id);
            self.copy(copy, Place::new(address, entity.of, self.types.alignment(entity.of.plain())));
        }
    }

    /// Asks that each variable stay in its slot.
    pub fn keep_variables(&mut self) {
        for (index, (id, _)) in (0..).zip(automatic(self.tree, self.body)) {
            if let Some(&address) = self.holders.get(&id).or(self.locals.get(&id))
                && let Operation::Slot(slot) = self.function.values[address].operation
            {
                self.function.kept.push((slot, index));
            }
        }
    }
}

impl Unit<'_> {
    pub fn describe(&mut self, file: FileId) {
        let (tree, names) = (self.tree, self.names);
        let mut converter = Converter::new(self.types, names);
        let bodies = tree.entities.values().filter_map(|entity| match &entity.definition {
            Definition::Function(body) => Some(body),
            _ => None,
        });
        let scopes: FxHashMap<EntityId, Span> = bodies.flat_map(|body| body.variables.iter().copied()).collect();
        let mut described: Vec<(SymbolId, EntityId, TypeId, Vec<debug::Local>)> = Vec::new();
        for (id, entity) in tree.entities.iter().filter(|(_, entity)| entity.name.is_some()) {
            let Some(symbol) = self.symbols[id] else { continue };
            let locals = match &entity.definition {
                Definition::Declared | Definition::Alias(_) => continue,
                Definition::Function(body) => converter.locals(tree, body),
                Definition::Tentative | Definition::Initialized(_) => Vec::new(),
            };
            described.push((symbol, id, converter.convert(entity.of), locals));
        }
        let unit = Arc::new(debug::Unit { file, types: converter.finish(tree) });
        for (symbol, id, of, locals) in described {
            let entity = &tree[id];
            self.module.symbols[symbol].debug = Some(Arc::new(debug::Entity {
                unit: unit.clone(),
                name: entity.name.map_or("", |name| names.text(name)).into(),
                of,
                is_external: entity.storage == Storage::External,
                scope: scopes.get(&id).copied().unwrap_or_default(),
                extent: if let Definition::Function(body) = &entity.definition {
                    entity.span.to(body.end)
                } else {
                    Span::NONE
                },
                locals,
            }));
        }
    }
}

struct Converter<'a> {
    types: &'a Types,
    names: &'a Names,
    converted: debug::Types,
    known: FxHashMap<Type, TypeId>,
    /// Members are filled in later, because records can point to one another without end.
    unfilled: Vec<(RecordId, TypeId)>,
}

impl<'a> Converter<'a> {
    fn new(types: &'a Types, names: &'a Names) -> Converter<'a> {
        Converter { types, names, converted: debug::Types::new(), known: FxHashMap::default(), unfilled: Vec::new() }
    }

    fn text(&self, name: Name) -> String {
        self.names.text(name).into()
    }

    fn locals(&mut self, tree: &Tree, body: &Body) -> Vec<debug::Local> {
        let local = |(index, (id, scope)): (usize, (EntityId, Span))| debug::Local {
            name: tree[id].name.map(|name| self.text(name)).unwrap_or_default(),
            of: self.convert(tree[id].of),
            span: tree[id].span,
            scope,
            is_parameter: index < body.parameters.len(),
            is_indirect: self.types.is_variable_array(tree[id].of),
        };
        automatic(tree, body).enumerate().map(local).collect()
    }

    fn convert(&mut self, of: Type) -> TypeId {
        if let Some(&known) = self.known.get(&of) {
            return known;
        }
        let converted = match self.types.element(of) {
            Some((element, length)) => {
                let length = if let Length::Fixed(length) = length { Some(length) } else { None };
                debug::Type::Array { element: self.convert(element), length }
            }
            None if of.is(Qualifiers::CONST) => {
                debug::Type::Constant(self.convert(of.plain().qualified(of.qualifiers.without(Qualifiers::CONST))))
            }
            None if of.is(Qualifiers::VOLATILE) => debug::Type::Volatile(self.convert(of.plain())),
            None if of != of.plain() => return self.convert(of.plain()),
            None => self.unqualified(of),
        };
        let id = self.converted.push(converted);
        if let (Kind::Record(record), true) = (self.types.kind(of), of == of.plain()) {
            self.unfilled.push((record, id));
        }
        *self.known.entry(of).or_insert(id)
    }

    fn unqualified(&mut self, of: Type) -> debug::Type {
        let (types, size) = (self.types, self.types.size(of));
        let scalar = |kind| debug::Type::Scalar { name: types.show(of, self.names), kind, size: size.unwrap_or(0) };
        match types.kind(of) {
            Kind::Void | Kind::Array(..) => debug::Type::Void,
            Kind::Integer(integer) => scalar(match integer.rank {
                Rank::Bool => Scalar::Boolean,
                Rank::PlainChar | Rank::Char => Scalar::Character { is_signed: integer.signed },
                _ => Scalar::Integer { is_signed: integer.signed },
            }),
            Kind::Float(_) => scalar(Scalar::Float),
            Kind::Enum(id) => debug::Type::Enumeration {
                name: types.enums[id].tag.map(|tag| self.text(tag)),
                underlying: self.convert(types.enums[id].underlying.unwrap_or(Type::UNSIGNED)),
                values: types.enums[id].values.iter().map(|&(name, value)| (self.text(name), value)).collect(),
            },
            Kind::Pointer(target) => debug::Type::Pointer { target: self.convert(target), size: size.unwrap_or(0) },
            Kind::Function(_) => types.prototype(of).map_or(debug::Type::Void, |prototype| debug::Type::Function {
                result: self.convert(prototype.result),
                parameters: prototype.parameters.iter().map(|&parameter| self.convert(parameter)).collect(),
                is_variadic: prototype.variadic,
            }),
            Kind::Record(id) => {
                let (name, is_union) = (types.records[id].tag.map(|tag| self.text(tag)), types.records[id].is_union);
                debug::Type::Record { name, is_union, size, members: Vec::new() }
            }
        }
    }

    fn member(&mut self, field: Field) -> debug::Member {
        let within = field.bits.map_or(0, |bits| match self.types.layout.endian {
            Endian::Little => bits.shift,
            Endian::Big => bits.container - bits.shift - bits.width,
        });
        debug::Member {
            name: field.name.map(|name| self.text(name)),
            of: self.convert(field.of),
            position: field.offset.saturating_mul(self.types.layout.unit.into()).saturating_add(within.into()),
            width: field.bits.map(|bits| bits.width),
        }
    }

    /// Adds the types that only an expression typed into the debugger may want.
    fn finish(mut self, tree: &Tree) -> debug::Types {
        for &(name, of) in &tree.typedefs {
            let named = debug::Type::Named { name: self.text(name), of: self.convert(of) };
            self.converted.push(named);
        }
        self.types.enumerations().for_each(|of| _ = self.convert(of));
        while let Some((record, id)) = self.unfilled.pop() {
            let types = self.types;
            let all = types.records[record].fields.iter().map(|&field| self.member(types.fields[field])).collect();
            if let debug::Type::Record { members, .. } = &mut self.converted[id] {
                *members = all;
            }
        }
        self.converted
    }
}
