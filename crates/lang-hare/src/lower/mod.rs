//! From the typed tree to IR.
//!
//! Lowering starts at the symbols that are wanted and follows their references. A body in a trusted
//! unit is checked only when it is reached, so what nothing uses costs no more than its parse.

mod abort;
mod builder;
mod call;
mod control;
mod data;
mod expression;
mod function;
mod heap;
mod slice;
mod tables;

use std::collections::VecDeque;
use std::rc::Rc;

use isacc_ir::{self as ir, Linkage, Module, Symbol, SymbolId};
use isacc_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use crate::check::Checker;
use crate::tree::{Definition, Global, GlobalId, Role, Tree};
use crate::{Options, Unit};

/// The module so far.
struct Output<'a> {
    sources: &'a Sources,
    units: &'a [Unit],
    module: Module,
    /// The globals that define each symbol; only one of them is exported.
    definers: FxHashMap<String, Vec<GlobalId>>,
    symbols: FxHashMap<GlobalId, SymbolId>,
    /// The symbols that no Hare module defines.
    foreign: FxHashMap<String, SymbolId>,
    /// The symbols for the start and the end of a table, and where those lie.
    bounds: FxHashMap<String, (SymbolId, u64)>,
    waiting: VecDeque<(GlobalId, SymbolId)>,
    /// Each literal has bytes of its own, which all the copies of a constant share.
    texts: FxHashMap<*const u8, (Rc<str>, SymbolId)>,
    images: FxHashMap<data::ImageKey, SymbolId>,
    paths: FxHashMap<FileId, SymbolId>,
    abort_stubs: FxHashMap<FileId, SymbolId>,
    /// The units of all constants so far, without the zeros that end each.
    initialized: usize,
    errors: Vec<Diagnostic>,
}

pub fn program(mut checker: Checker, sources: &Sources, units: &[Unit], options: &Options) -> Option<Module> {
    let mut output = Output {
        sources,
        units,
        module: Module::new(options.layout.clone()),
        definers: FxHashMap::default(),
        symbols: FxHashMap::default(),
        foreign: FxHashMap::default(),
        bounds: FxHashMap::default(),
        waiting: VecDeque::new(),
        texts: FxHashMap::default(),
        images: FxHashMap::default(),
        paths: FxHashMap::default(),
        abort_stubs: FxHashMap::default(),
        initialized: 0,
        errors: Vec::new(),
    };
    output.find_definers(&checker.tree);
    for (id, global) in &checker.tree.globals {
        let is_wanted = options.wanted.contains(&global.symbol);
        if is_defined(global) && (global.exported && is_wanted || output.is_used_by_assembly(global)) {
            output.symbol(&checker.tree, id);
        }
    }
    output.list_functions(&mut checker.tree, options);
    while let Some((global, symbol)) = output.waiting.pop_front() {
        checker.define(global).ok()?;
        output.define(&checker.tree, global, symbol);
    }
    output.errors.into_iter().for_each(|error| _ = checker.report(error));
    // Joining gives private symbols that have one name different ones.
    Module::link(options.layout.clone(), [output.module]).ok()
}

fn is_defined(global: &Global) -> bool {
    !matches!(global.definition, Definition::Elsewhere)
}

impl Output<'_> {
    fn find_definers(&mut self, tree: &Tree) {
        for (id, global) in tree.globals.iter().filter(|(_, global)| is_defined(global) && global.role == Role::Plain) {
            let definers = self.definers.entry(global.symbol.clone()).or_default();
            if let Some(&first) = definers.iter().find(|&&other| global.exported && tree.globals[other].exported) {
                let error = Diagnostic::error(global.span, format!("the symbol `{}` is defined twice", global.symbol));
                self.errors.push(error.note_at(tree.globals[first].span, "the first definition is here"));
            }
            definers.push(id);
        }
    }

    fn is_used_by_assembly(&self, global: &Global) -> bool {
        global.role == Role::Plain && self.units[global.unit].assembly_uses.contains(&global.symbol)
    }

    fn symbol(&mut self, tree: &Tree, id: GlobalId) -> SymbolId {
        let global = &tree.globals[id];
        if let Some(&symbol) = self.symbols.get(&id) {
            return symbol;
        }
        let symbol = if is_defined(global) {
            let is_shared = global.exported || self.is_used_by_assembly(global);
            let linkage = if is_shared { Linkage::External } else { Linkage::Internal };
            let symbol =
                self.module.symbols.push(Symbol { linkage, ..Symbol::declared(&global.symbol, false, global.span) });
            self.waiting.push_back((id, symbol));
            symbol
        } else {
            self.named(tree, &global.symbol, Some(global.unit), tree.types.prototype(global.of).is_some(), global.span)
        };
        self.symbols.insert(id, symbol);
        symbol
    }

    /// What a symbol's name means to a unit: its own definition, an exported one, or something that is not Hare.
    fn named(&mut self, tree: &Tree, name: &str, unit: Option<usize>, is_code: bool, span: Span) -> SymbolId {
        let visible = self.definers.get(name).into_iter().flatten().copied();
        let visible = visible.filter(|&id| tree.globals[id].exported || Some(tree.globals[id].unit) == unit);
        match (visible.min_by_key(|&id| tree.globals[id].exported), self.foreign.get(name)) {
            (Some(definer), _) => self.symbol(tree, definer),
            (None, Some(&symbol)) => symbol,
            (None, None) => {
                let symbol = self.module.symbols.push(Symbol::declared(name, is_code, span));
                *self.foreign.entry(name.into()).or_insert(symbol)
            }
        }
    }

    fn define(&mut self, tree: &Tree, id: GlobalId, symbol: SymbolId) {
        let global = &tree.globals[id];
        let (definition, alignment) = match &global.definition {
            Definition::Function(parameters, body) => {
                (ir::Definition::Function(Box::new(function::lower(self, tree, global, parameters, body))), 1)
            }
            Definition::Data(value) => (ir::Definition::Data(self.image(tree, value)), tree.types.alignment(value.of)),
            Definition::Elsewhere | Definition::Unchecked => return,
        };
        let symbol = &mut self.module.symbols[symbol];
        symbol.is_code = matches!(definition, ir::Definition::Function(_));
        (symbol.definition, symbol.alignment) = (definition, alignment);
    }

    /// A symbol that only this module knows, and that objects leave out.
    fn hidden_symbol(&mut self, stem: &str, definition: ir::Definition, alignment: u64, span: Span) -> SymbolId {
        let is_code = matches!(definition, ir::Definition::Function(_));
        let declared = Symbol::declared(format!(".L{stem}.{}", self.module.symbols.len()), is_code, span);
        self.module.symbols.push(Symbol { linkage: Linkage::Internal, definition, alignment, ..declared })
    }
}
