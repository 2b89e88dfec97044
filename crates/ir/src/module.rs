//! Modules: the functions and data of one source file, or of a whole program.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use isacc_bits::Width;
use isacc_source::Span;

use crate::debug::Entity;
use crate::{DataLayout, Function, Operation, SymbolId, TemplatePiece};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Every use is in this module. A name that starts with `.L` is left out of objects.
    Internal,
    External,
    /// Another definition may replace this one. Undefined, its address may be zero.
    Weak,
    /// Zeroed data that the linker merges with others of its name.
    Common,
    /// A body to inline; the real definition is elsewhere and this one is never emitted.
    InlineOnly,
}

#[derive(Clone, Debug)]
pub enum Definition {
    /// Defined elsewhere, or removed because nothing uses it.
    Declared,
    Function(Box<Function>),
    Data(Data),
    /// Another name for a symbol that this module defines.
    Alias(SymbolId),
    /// An entry in the `labels` of this function.
    Label(SymbolId),
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// The name in objects; unique within the module.
    pub name: String,
    pub linkage: Linkage,
    pub definition: Definition,
    /// A function or a label, as opposed to data.
    pub is_code: bool,
    pub debug: Option<Arc<Entity>>,
    /// In units; 1 where nothing is known or asked for.
    pub alignment: u64,
    pub section: Option<String>,
    /// Kept under its name and calling convention even when no use is seen.
    pub used: bool,
    /// Each thread has a copy of its own. Where there are no threads, it is ordinary data.
    pub thread_local: bool,
    pub span: Span,
}

impl Symbol {
    /// An external symbol that is not defined yet.
    pub fn declared(name: impl Into<String>, is_code: bool, span: Span) -> Symbol {
        Symbol {
            name: name.into(),
            linkage: Linkage::External,
            definition: Definition::Declared,
            is_code,
            debug: None,
            alignment: 1,
            section: None,
            used: false,
            thread_local: false,
            span,
        }
    }

    /// Whether linking cannot put another definition in the place of this one.
    pub fn is_final(&self) -> bool {
        matches!(self.linkage, Linkage::Internal | Linkage::External)
    }

    pub fn function(&self) -> Option<&Function> {
        match &self.definition {
            Definition::Function(function) => Some(function),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    pub size: u64,
    /// The first address units in memory order; the rest are zero, as are those under an address.
    pub units: Vec<u32>,
    /// In order of offset.
    pub addresses: Vec<DataAddress>,
    pub read_only: bool,
}

/// The address of a symbol, stored in data.
#[derive(Clone, Debug, PartialEq)]
pub struct DataAddress {
    pub offset: u64,
    pub width: Width,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// Assembly text outside any function.
#[derive(Clone, Debug, PartialEq)]
pub struct ModuleAssembly {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub layout: DataLayout,
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    pub assembly: Vec<ModuleAssembly>,
}

impl Module {
    pub fn new(layout: DataLayout) -> Module {
        Module { layout, symbols: PrimaryMap::new(), assembly: Vec::new() }
    }

    pub fn functions(&self) -> impl Iterator<Item = (SymbolId, &Function)> {
        self.symbols.iter().filter_map(|(id, symbol)| Some((id, symbol.function()?)))
    }

    /// Puts text before and after each piece of assembly that is not empty.
    pub fn surround_assembly(&mut self, [before, after]: &[String; 2]) {
        self.assembly.iter_mut().for_each(|outer| outer.text = format!("{before}{}{after}", outer.text));
        for symbol in self.symbols.values_mut() {
            let Definition::Function(function) = &mut symbol.definition else { continue };
            for instruction in function.values.values_mut() {
                if let Operation::Assembly(inline) = &mut instruction.operation
                    && !inline.template.is_empty()
                {
                    inline.template.insert(0, TemplatePiece::Text(before.clone()));
                    inline.template.push(TemplatePiece::Text(after.clone()));
                }
            }
        }
    }

    /// Finds a symbol by a walk over all of them.
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.symbols.iter().find(|(_, symbol)| symbol.name == name).map(|(id, _)| id)
    }

    /// The definition at the end of a chain of aliases; `None` if there is none.
    pub fn resolve_alias(&self, mut id: SymbolId) -> Option<SymbolId> {
        for _ in 0..self.symbols.len() {
            match self.symbols.get(id)?.definition {
                Definition::Alias(target) => id = target,
                Definition::Declared => return None,
                _ => return Some(id),
            }
        }
        None
    }
}
