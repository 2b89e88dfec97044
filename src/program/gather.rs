//! Finds what a program can reach, and brings in the files of the runtime that define it.
//!
//! The walk goes in waves: it stops at undefined names, their files are parsed all at once, and
//! it goes on from their definitions. So a file is parsed only if something live needs it.

use isacc_ir::{Definition, Level, Linkage, Linker, Module, Symbol, SymbolId};
use isacc_source::Diagnostics;
use rustc_hash::FxHashSet;

use super::outside::{Outside, is_defined};
use super::printf;
use super::runtime::Runtime;
use crate::toolchain::reported;
use crate::{Options, embedded};

/// Where the back end's `_start` goes on to.
const START: &str = "__start";

/// Whether generated code may call a function by this name, and as the ABI says, where the IR does not.
fn is_helper(symbol: &Symbol) -> bool {
    let is_library_detail =
        |file: &str| !file.starts_with("runtime/arithmetic/") && !file.starts_with("runtime/float/");
    let is_private =
        symbol.name.starts_with("__") && embedded::runtime_file(&symbol.name, true).is_some_and(is_library_detail);
    symbol.is_code && (symbol.name == START || isacc_codegen::is_helper(&symbol.name) && !is_private)
}

pub(super) struct Gathering<'a> {
    runtime: &'a Runtime<'a>,
    linker: Linker,
    parsed: FxHashSet<&'static str>,
    reached: FxHashSet<SymbolId>,
    /// Those that were reached and have no definition so far.
    undefined: Vec<SymbolId>,
    /// Names that are defined elsewhere, which the runtime must not define again.
    is_taken: &'a dyn Fn(&str) -> bool,
}

impl<'a> Gathering<'a> {
    pub(super) fn new(runtime: &'a Runtime<'a>, is_taken: &'a dyn Fn(&str) -> bool) -> Gathering<'a> {
        let linker = Linker::new(runtime.back_end.layout().clone());
        Gathering {
            runtime,
            linker,
            parsed: FxHashSet::default(),
            reached: FxHashSet::default(),
            undefined: Vec::new(),
            is_taken,
        }
    }

    fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.linker.module().symbols[id]
    }

    /// The file to parse for a name that nothing defines yet.
    fn file_for(&self, name: &str) -> Option<&'static str> {
        let is_open = !(self.is_taken)(name) && self.linker.find(name).is_none_or(|id| !is_defined(self.symbol(id)));
        self.runtime.file_for(name).filter(|file| is_open && !self.parsed.contains(file))
    }

    /// Reaches names, which need not have been mentioned yet.
    pub(super) fn require(&mut self, names: &[String], diagnostics: &mut Diagnostics) -> Option<()> {
        self.parse(names.iter().filter_map(|name| self.file_for(name)).collect(), diagnostics)?;
        self.reach(names.iter().filter_map(|name| self.linker.find(name)).collect(), diagnostics)
    }

    fn reach(&mut self, mut pending: Vec<SymbolId>, diagnostics: &mut Diagnostics) -> Option<()> {
        loop {
            // A file that was parsed for one name may define others that were reached before.
            let symbols = &self.linker.module().symbols;
            for id in self.undefined.extract_if(.., |&mut id| is_defined(&symbols[id])) {
                pending.extend(symbols[id].definition.mentioned_symbols());
            }
            while let Some(id) = pending.pop() {
                if self.reached.insert(id) {
                    self.undefined.extend((!is_defined(&symbols[id])).then_some(id));
                    pending.extend(symbols[id].definition.mentioned_symbols());
                }
            }
            let needed = self.undefined.iter().map(|&id| &symbols[id]).filter(|symbol| symbol.linkage != Linkage::Weak);
            let files: Vec<&str> = needed.filter_map(|symbol| self.file_for(&symbol.name)).collect();
            if files.is_empty() {
                return Some(());
            }
            self.parse(files, diagnostics)?;
        }
    }

    fn parse(&mut self, mut files: Vec<&'static str>, diagnostics: &mut Diagnostics) -> Option<()> {
        files.sort_unstable();
        files.retain(|file| self.parsed.insert(file));
        self.add_fallbacks(self.runtime.compile(&files, diagnostics)?);
        Some(())
    }

    /// Adds the definitions whose names are still free.
    fn add_fallbacks(&mut self, modules: Vec<Module>) {
        for mut module in modules {
            let exported = module.symbols.values_mut().filter(|symbol| symbol.linkage != Linkage::Internal);
            exported
                .filter(|symbol| (self.is_taken)(&symbol.name))
                .for_each(|symbol| symbol.definition = Definition::Declared);
            self.linker.add_library(module);
        }
    }

    /// The module of what was reached. Definitions become internal unless they `stay`.
    pub(super) fn finish(self, stays: impl Fn(&Symbol) -> bool, diagnostics: &mut Diagnostics) -> Option<Module> {
        let mut module = reported(self.linker.finish(), diagnostics)?;
        for (id, symbol) in module.symbols.iter_mut() {
            if !self.reached.contains(&id) {
                (symbol.definition, symbol.used) = (Definition::Declared, false);
            } else if is_defined(symbol) && symbol.linkage != Linkage::Internal && !stays(symbol) {
                symbol.linkage = Linkage::Internal;
                symbol.used |= is_helper(symbol);
            }
        }
        Some(module)
    }
}

/// The user's modules as one, asking for no more of the library than they have to.
fn own_code(
    runtime: &Runtime,
    outside: &Outside,
    mut modules: Vec<Module>,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let symbols = modules.iter_mut().flat_map(|module| module.symbols.values_mut());
    symbols.for_each(|symbol| symbol.used |= outside.words.contains(&symbol.name));
    let mut module = reported(Module::link(runtime.back_end.layout().clone(), modules), diagnostics)?;
    let Options { level, compile, link, .. } = runtime.options;
    let is_standard = !compile.no_builtins && !compile.freestanding && !link.no_library;
    if is_standard
        && *level != Level::None
        && !["printf", "puts", "putchar", "strlen"].iter().any(|name| outside.defines(name))
    {
        isacc_opt::simplify_library_calls(&mut module);
    }
    if !link.no_library {
        printf::choose_smallest(&mut module, outside);
    }
    Some(module)
}

/// The whole program as IR, and whether it needs the back end's start-up code.
pub(super) fn program(
    runtime: &Runtime,
    outside: &Outside,
    modules: Vec<Module>,
    diagnostics: &mut Diagnostics,
) -> Option<(Module, bool)> {
    let is_taken = |name: &str| outside.defines(name);
    let mut gathering = Gathering::new(runtime, &is_taken);
    gathering.linker.add(own_code(runtime, outside, modules, diagnostics)?);
    gathering.add_fallbacks(runtime.compile_board(outside.link.board, diagnostics)?);
    let is_compiled = |name: &str| gathering.linker.find(name).is_some_and(|id| is_defined(gathering.symbol(id)));
    let starts = outside.needs_start_up(is_compiled);
    let is_named = |symbol: &Symbol| outside.mentions(&symbol.name) || symbol.section.is_some();
    let is_root = |symbol: &Symbol| {
        let is_exported = symbol.linkage != Linkage::Internal && is_defined(symbol);
        symbol.used || is_exported && (is_named(symbol) || is_helper(symbol))
    };
    let roots =
        gathering.linker.module().symbols.iter().filter(|(_, symbol)| is_root(symbol)).map(|(id, _)| id).collect();
    gathering.reach(roots, diagnostics)?;

    let mut names = Vec::from_iter(outside.words.iter().cloned().chain(starts.then(|| START.into())));
    let mut asked = FxHashSet::default();
    // What the runtime needs may be in an archive, whose member then needs more of the runtime.
    loop {
        gathering.require(&names, diagnostics)?;
        let reached = gathering.linker.module().symbols.iter().filter(|(id, _)| gathering.reached.contains(id));
        let shared = reached.map(|(_, symbol)| symbol).filter(|symbol| symbol.linkage != Linkage::Internal);
        let strong = shared.filter(|symbol| is_defined(symbol) || symbol.linkage != Linkage::Weak);
        names = outside.wanted(strong.map(|symbol| (symbol.name.as_str(), is_defined(symbol))));
        names.retain(|name| asked.insert(name.clone()));
        if names.is_empty() {
            return Some((gathering.finish(is_named, diagnostics)?, starts));
        }
    }
}
