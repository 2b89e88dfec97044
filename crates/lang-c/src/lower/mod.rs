//! From the typed tree to IR.
//!
//! Lowering starts at the definitions that other files can see, and follows their references,
//! so what nothing uses costs nothing. Every local variable is a slot, for the optimizer to promote.

mod builder;
mod call;
mod data;
mod debug;
mod expression;
mod initializer;
mod outside;
mod place;
mod statement;

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use isacc_ir::{self as ir, Data, DataAddress, Linkage, Module, Symbol, SymbolId};
use isacc_preprocess::{Name, Names};
use isacc_source::{Diagnostic, Diagnostics, FileId, Span};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::tree::{Attributes, Definition, EntityId, Flag, LabelId, Storage, Tree};
use crate::types::{Qualifiers, Types};

pub fn lower(
    file: FileId,
    tree: &Tree,
    types: &Types,
    names: &Names,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Module {
    let mut unit = Unit {
        tree,
        types,
        names,
        options,
        diagnostics,
        module: Module { assembly: tree.assembly.clone(), ..Module::new(types.layout.clone()) },
        symbols: SecondaryMap::new(),
        owners: FxHashMap::default(),
        strings: FxHashMap::default(),
        labels: FxHashMap::default(),
        waiting: VecDeque::new(),
        initialized: 0,
    };
    unit.find_owners();
    for &entity in &tree.definitions {
        let attributes = &tree[entity].attributes;
        if !matches!(unit.linkage(entity), Linkage::Internal | Linkage::InlineOnly) || attributes.has(Flag::Used) {
            unit.symbol(entity);
        }
        for (section, priority) in [(".init_array", attributes.constructor), (".fini_array", attributes.destructor)] {
            priority.inspect(|&priority| unit.list_function(entity, section, priority));
        }
    }
    while let Some((entity, symbol)) = unit.waiting.pop_front() {
        unit.module.symbols[symbol].definition = unit.definition(entity, symbol);
    }
    if options.describes {
        unit.describe(file);
    }
    unit.module
}

struct Unit<'a> {
    tree: &'a Tree,
    types: &'a Types,
    names: &'a Names,
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    module: Module,
    symbols: SecondaryMap<EntityId, Option<SymbolId>>,
    /// The entity that stands for each name of a symbol. Several may have one name, through
    /// `asm` labels and `__builtin_` calls; the one with a definition wins.
    owners: FxHashMap<Name, EntityId>,
    /// By elements and their width.
    strings: FxHashMap<(&'a [u32], u32), SymbolId>,
    labels: FxHashMap<LabelId, SymbolId>,
    /// Symbols whose definition has yet to be lowered.
    waiting: VecDeque<(EntityId, SymbolId)>,
    /// The units of all constant data so far, without the zeros that end each.
    initialized: usize,
}

impl Unit<'_> {
    fn symbol_name(&self, id: EntityId) -> Option<Name> {
        let entity = &self.tree[id];
        entity.attributes.assembly_name.or(entity.name.filter(|_| entity.storage != Storage::Unlinked))
    }

    fn find_owners(&mut self) {
        for &entity in &self.tree.definitions {
            if let Some(name) = self.symbol_name(entity)
                && self.owners.insert(name, entity).is_some()
            {
                let message = format!("the symbol `{}` is defined twice", self.names.text(name));
                self.diagnostics.push(Diagnostic::error(self.tree[entity].span, message));
            }
        }
    }

    fn linkage(&self, id: EntityId) -> Linkage {
        let entity = &self.tree[id];
        let attributes = &entity.attributes;
        let may_merge = self.options.common && !attributes.has(Flag::NoCommon) && attributes.section.is_none();
        match entity.definition {
            // A `static` function without a body is left to the linker, as in GCC.
            Definition::Declared if !attributes.has(Flag::Weak) => Linkage::External,
            _ if entity.storage != Storage::External => Linkage::Internal,
            _ if attributes.has(Flag::Weak) => Linkage::Weak,
            Definition::Function(_) if !attributes.has(Flag::Emitted) => Linkage::InlineOnly,
            Definition::Tentative if may_merge && !entity.of.is(Qualifiers::CONST) => Linkage::Common,
            _ => Linkage::External,
        }
    }

    fn symbol(&mut self, id: EntityId) -> SymbolId {
        if let Some(symbol) = self.symbols[id] {
            return symbol;
        }
        let name = self.symbol_name(id);
        let owner = name.map_or(id, |name| *self.owners.entry(name).or_insert(id));
        let symbol = if owner == id { self.add_symbol(id, name) } else { self.symbol(owner) };
        *self.symbols[id].insert(symbol)
    }

    fn add_symbol(&mut self, id: EntityId, name: Option<Name>) -> SymbolId {
        let entity = &self.tree[id];
        let text = |name| self.names.text(name).to_owned();
        let numbered = || format!("{}.{}", entity.name.map_or(".Lliteral".into(), text), self.module.symbols.len());
        let symbol = self.module.symbols.push(Symbol {
            linkage: self.linkage(id),
            alignment: entity.alignment(self.types),
            section: entity.attributes.section.map(text),
            used: entity.attributes.has(Flag::Used),
            thread_local: entity.attributes.has(Flag::ThreadLocal),
            ..Symbol::declared(name.map_or_else(numbered, text), self.types.is_function(entity.of), entity.span)
        });
        self.check_shared(id, symbol);
        self.waiting.push_back((id, symbol));
        symbol
    }

    /// A symbol that only this module knows, and whose name starts with `.L`.
    fn hidden_symbol(&mut self, stem: &str, definition: ir::Definition, alignment: u64, span: Span) -> SymbolId {
        let is_code = !matches!(definition, ir::Definition::Data(_));
        let name = format!(".L{stem}.{}", self.module.symbols.len());
        self.module.symbols.push(Symbol {
            linkage: Linkage::Internal,
            definition,
            alignment,
            ..Symbol::declared(name, is_code, span)
        })
    }

    fn definition(&mut self, id: EntityId, symbol: SymbolId) -> ir::Definition {
        let entity = &self.tree[id];
        match &entity.definition {
            Definition::Declared => ir::Definition::Declared,
            Definition::Alias(target) => ir::Definition::Alias(self.symbol(*target)),
            Definition::Function(body) => {
                for &label in &body.addressed_labels {
                    let address = self.hidden_symbol("label", ir::Definition::Label(symbol), 1, self.tree[label].span);
                    self.labels.insert(label, address);
                }
                ir::Definition::Function(Box::new(builder::function(self, id, body)))
            }
            Definition::Tentative | Definition::Initialized(_) => {
                let extent = entity.items().iter().map(|item| item.offset + item.size).max();
                let size = self.types.size(entity.of).max(extent).unwrap_or(0);
                let read_only = entity.of.is(Qualifiers::CONST) && !entity.of.is(Qualifiers::VOLATILE);
                ir::Definition::Data(Data { size, read_only, ..self.image(entity.items().iter()) })
            }
        }
    }

    /// Puts the address of a constructor or destructor where the start-up code looks for it.
    fn list_function(&mut self, function: EntityId, section: &str, priority: u16) {
        let (layout, span) = (&self.types.layout, self.tree[function].span);
        let address = DataAddress { offset: 0, width: layout.code_pointer, symbol: self.symbol(function), addend: 0 };
        let data =
            Data { size: layout.size_of(layout.code_pointer_type()), addresses: vec![address], ..Data::default() };
        let entry = self.hidden_symbol(
            "entry",
            ir::Definition::Data(data),
            layout.alignment_of(layout.code_pointer_type()),
            span,
        );
        let section =
            if priority == Attributes::LAST_PRIORITY { section.into() } else { format!("{section}.{priority:05}") };
        (self.module.symbols[entry].section, self.module.symbols[entry].used) = (Some(section), true);
    }
}
