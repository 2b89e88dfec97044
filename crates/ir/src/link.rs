//! Joins modules into one, resolving names as an object linker would.
//!
//! Modules are added one at a time, each at a cost of its own size, so a caller can look at
//! what is still undefined and add just the library modules that define it.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_source::{Diagnostic, Diagnostics};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{DataLayout, Definition, Linkage, Module, Symbol, SymbolId};

/// Of two symbols with one name, the stronger is kept.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    #[default]
    WeakDeclaration,
    Declaration,
    InlineOnly,
    WeakLibrary,
    Library,
    Weak,
    Common,
    Strong,
}

impl Strength {
    fn of(symbol: &Symbol, from_library: bool) -> Strength {
        match (&symbol.definition, symbol.linkage) {
            (Definition::Declared, Linkage::Weak) => Strength::WeakDeclaration,
            (Definition::Declared, _) => Strength::Declaration,
            (_, Linkage::InlineOnly) => Strength::InlineOnly,
            (_, Linkage::Weak) if from_library => Strength::WeakLibrary,
            _ if from_library => Strength::Library,
            (_, Linkage::Weak) => Strength::Weak,
            (_, Linkage::Common) => Strength::Common,
            (_, Linkage::External | Linkage::Internal) => Strength::Strong,
        }
    }
}

/// A program that is being put together.
pub struct Linker {
    module: Module,
    /// The symbols that are not internal.
    names: FxHashMap<String, SymbolId>,
    strengths: SecondaryMap<SymbolId, Strength>,
    /// The symbols that are an operand in the assembly of their own modules.
    spelt: FxHashSet<SymbolId>,
    /// For each word, the number of modules in whose assembly it is an operand.
    spellers: FxHashMap<String, usize>,
    errors: Diagnostics,
}

impl Linker {
    /// Every module that is added must have this layout.
    pub fn new(layout: DataLayout) -> Linker {
        let (names, strengths, spelt, spellers, errors) = Default::default();
        Linker { module: Module::new(layout), names, strengths, spelt, spellers, errors }
    }

    /// The program so far. Its symbols keep their ids, but internal ones may share a name.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The symbol of this name that is not internal.
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.names.get(name).copied()
    }

    pub fn add(&mut self, module: Module) {
        self.merge(module, false);
    }

    /// Adds a module whose definitions give way to those of any other, even weak ones.
    pub fn add_library(&mut self, module: Module) {
        self.merge(module, true);
    }

    fn merge(&mut self, mut module: Module, from_library: bool) {
        let operands = module.assembly_operands();
        let spelt = Vec::from_iter(module.symbols.keys().filter(|&id| operands.contains(&module.symbols[id].name)));
        operands.into_iter().for_each(|word| *self.spellers.entry(word).or_default() += 1);
        detach_aliases(&mut module);
        let ids: PrimaryMap<SymbolId, SymbolId> = module.symbols.values().map(|symbol| self.place(symbol)).collect();
        self.spelt.extend(spelt.into_iter().map(|id| ids[id]));
        for (id, mut symbol) in module.symbols {
            symbol.definition.remap_symbols(|mentioned| ids[mentioned]);
            self.resolve(ids[id], symbol, from_library);
        }
        self.module.assembly.append(&mut module.assembly);
    }

    fn place(&mut self, symbol: &Symbol) -> SymbolId {
        let shared = symbol.linkage != Linkage::Internal;
        self.find(&symbol.name).filter(|_| shared).unwrap_or_else(|| {
            let unresolved = Symbol::declared(&symbol.name, symbol.is_code, symbol.span);
            let id = self.module.symbols.push(Symbol { linkage: Linkage::Weak, ..unresolved });
            if shared {
                self.names.insert(symbol.name.clone(), id);
            }
            id
        })
    }

    fn resolve(&mut self, id: SymbolId, mut symbol: Symbol, from_library: bool) {
        let kept = &mut self.module.symbols[id];
        let (old, new) = (self.strengths[id], Strength::of(&symbol, from_library));
        let size = |symbol: &Symbol| if let Definition::Data(data) = &symbol.definition { data.size } else { 0 };
        if (old, new) == (Strength::Strong, Strength::Strong) {
            let error = Diagnostic::error(symbol.span, format!("`{}` is defined twice", symbol.name));
            self.errors.push(error.note_at(kept.span, "the first definition is here"));
        } else if new > old || (old, new) == (Strength::Common, Strength::Common) && size(&symbol) > size(kept) {
            std::mem::swap(kept, &mut symbol);
            self.strengths[id] = new;
        }
        kept.used |= symbol.used;
        // Code in the other module has counted on the alignment that it saw.
        kept.alignment = kept.alignment.max(symbol.alignment);
    }

    /// The whole program, with every name made unique; or each name that has two meanings.
    pub fn finish(mut self) -> Result<Module, Diagnostics> {
        self.drop_orphan_labels();
        self.name_internal_symbols();
        if self.errors.has_errors() { Err(self.errors) } else { Ok(self.module) }
    }

    /// Assembly cannot follow a change of name, since only the assembler can tell its symbols from its registers.
    fn name_internal_symbols(&mut self) {
        let symbols = &mut self.module.symbols;
        let mut internal = Vec::from_iter(symbols.keys().filter(|&id| symbols[id].linkage == Linkage::Internal));
        internal.sort_by_key(|&id| (!self.spelt.contains(&id), !symbols[id].used));
        for id in internal {
            let is_spelt = self.spelt.contains(&id);
            let is_taken = |name: &str| {
                self.names.contains_key(name) || self.spellers.get(name).is_some_and(|&count| count > is_spelt.into())
            };
            if is_spelt && is_taken(&symbols[id].name) {
                let other = self.names.get(&symbols[id].name).map(|&other| &symbols[other]);
                self.errors.push(ambiguous(&symbols[id], other));
            }
            let name = &mut symbols[id].name;
            while !is_spelt && is_taken(name) {
                *name = format!("{name}.{}", id.as_u32());
            }
            self.names.insert(name.clone(), id);
        }
    }

    /// The labels of a function that lost to another have nothing left to stand for.
    fn drop_orphan_labels(&mut self) {
        let placed: FxHashSet<SymbolId> =
            self.module.functions().flat_map(|(_, function)| &function.labels).map(|&(label, _)| label).collect();
        for (id, symbol) in self.module.symbols.iter_mut() {
            if matches!(symbol.definition, Definition::Label(_)) && !placed.contains(&id) {
                symbol.definition = Definition::Declared;
            }
        }
    }
}

fn ambiguous(symbol: &Symbol, other: Option<&Symbol>) -> Diagnostic {
    let message = format!("assembly names the static `{}`, but another file uses that name too", symbol.name);
    let mut error = Diagnostic::error(symbol.span, message);
    if let Some(other) = other {
        error = error.note_at(other.span, "the other is here");
    }
    error.note("rename one, give it to the `asm` as an operand, or compile its file separately with `-c`")
}

/// An alias names a body, and must keep it when the body's own weak name is taken by another
/// module. So that body moves to an internal symbol, of which the weak name is an alias too.
fn detach_aliases(module: &mut Module) {
    let mut moved: FxHashMap<SymbolId, SymbolId> = FxHashMap::default();
    for id in module.symbols.keys().collect::<Vec<_>>() {
        let Definition::Alias(target) = module.symbols[id].definition else { continue };
        if module.symbols[target].linkage != Linkage::Weak {
            continue;
        }
        let body = *moved.entry(target).or_insert_with(|| {
            let body = module.symbols.next_key();
            let definition = std::mem::replace(&mut module.symbols[target].definition, Definition::Alias(body));
            module.symbols.push(Symbol { linkage: Linkage::Internal, definition, ..module.symbols[target].clone() })
        });
        module.symbols[id].definition = Definition::Alias(body);
    }
    for symbol in module.symbols.values_mut() {
        if let Definition::Label(owner) = &mut symbol.definition {
            *owner = moved.get(owner).copied().unwrap_or(*owner);
        }
    }
}

impl Module {
    /// Joins whole modules of one layout. See [`Linker`].
    pub fn link(layout: DataLayout, modules: impl IntoIterator<Item = Module>) -> Result<Module, Diagnostics> {
        let mut linker = Linker::new(layout);
        modules.into_iter().for_each(|module| linker.add(module));
        linker.finish()
    }
}
