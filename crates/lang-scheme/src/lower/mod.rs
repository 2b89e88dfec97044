//! Functions of blocks to a module of IR. Every value is a word, and is cut down where it serves as an address.

mod destroy;
mod ends;
mod foreign;
mod group;
mod objects;
mod statement;
mod writer;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_ir::{self as ir, DataLayout, Definition, Linkage, Module, Symbol, SymbolId, Type};
use isacc_source::{File, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::calls::Calls;
use crate::flow::*;
use crate::layout::Layouts;
use crate::{Options, word_width};
use group::Group;
use objects::Header;

/// The module, and all that its functions share.
struct Unit<'a> {
    flow: &'a Flow,
    calls: &'a Calls,
    layouts: Layouts<'a>,
    file: &'a File,
    options: &'a Options,
    module: Module,
    word: Type,
    header: Header,
    groups: Vec<Group>,
    globals: PrimaryMap<GlobalId, SymbolId>,
    constants: FxHashMap<Constant, SymbolId>,
    texts: FxHashMap<String, SymbolId>,
    /// The symbols that are not internal, and the names of those that are.
    external: FxHashMap<String, SymbolId>,
    internal: FxHashSet<String>,
}

pub fn lower<'a>(
    flow: &'a Flow,
    calls: &'a Calls,
    layouts: Layouts<'a>,
    file: &'a File,
    options: &'a Options,
) -> Module {
    let word = Type::Int(word_width(&options.layout));
    let mut unit = Unit {
        flow,
        calls,
        layouts,
        file,
        options,
        module: Module::new(options.layout.clone()),
        word,
        header: Header::new(&options.layout, word),
        groups: Vec::new(),
        globals: PrimaryMap::new(),
        constants: FxHashMap::default(),
        texts: FxHashMap::default(),
        external: FxHashMap::default(),
        internal: FxHashSet::default(),
    };
    unit.define_variables();
    unit.define_groups();
    unit.define_destroy();
    unit.define_main();
    unit.module
}

impl Unit<'_> {
    fn layout(&self) -> &DataLayout {
        &self.options.layout
    }

    fn word_size(&self) -> u64 {
        self.layout().size_of(self.word)
    }

    fn external(&mut self, name: &str, is_code: bool, span: Span) -> SymbolId {
        let symbols = &mut self.module.symbols;
        *self.external.entry(name.into()).or_insert_with(|| symbols.push(Symbol::declared(name, is_code, span)))
    }

    /// A symbol with a name like `wanted` that any assembler takes, and that nothing else can mean.
    fn internal(&mut self, wanted: &str, is_code: bool, span: Span) -> SymbolId {
        let mut name = wanted.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "_");
        if !wanted.starts_with(|first: char| first.is_ascii_alphabetic()) {
            name.insert_str(0, "scheme_");
        }
        let is_extern = self.layouts.declarations.externs.values().any(|declared| declared.name == name);
        if is_extern || matches!(&*name, "main" | "memcpy" | "memset") || !self.internal.insert(name.clone()) {
            name = format!("{name}.{}", self.module.symbols.len());
            self.internal.insert(name.clone());
        }
        self.module.symbols.push(Symbol { linkage: Linkage::Internal, ..Symbol::declared(name, is_code, span) })
    }

    /// A symbol that is left out of objects.
    fn anonymous(&mut self) -> SymbolId {
        let name = format!(".Lconstant.{}", self.module.symbols.len());
        self.module.symbols.push(Symbol { linkage: Linkage::Internal, ..Symbol::declared(name, false, Span::NONE) })
    }

    fn define_data(&mut self, symbol: SymbolId, data: ir::Data, alignment: u64) {
        (self.module.symbols[symbol].definition, self.module.symbols[symbol].alignment) =
            (Definition::Data(data), alignment);
    }

    fn define_text(&mut self, symbol: SymbolId, bytes: &[u8]) {
        let (size, units) = (bytes.len() as u64 + 1, bytes.iter().map(|&byte| byte.into()).collect());
        self.define_data(symbol, ir::Data { size, units, addresses: Vec::new(), read_only: true }, 1);
    }

    /// A string as C has them.
    fn text(&mut self, text: &str) -> SymbolId {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let symbol = self.anonymous();
            self.define_text(symbol, text.as_bytes());
            self.texts.insert(text.into(), symbol);
            symbol
        })
    }

    fn define_variables(&mut self) {
        for (name, _) in self.flow.globals.values() {
            let (symbol, alignment) = (self.internal(name, false, Span::NONE), self.layout().alignment_of(self.word));
            self.define_data(symbol, ir::Data { size: self.word_size(), ..ir::Data::default() }, alignment);
            self.globals.push(symbol);
        }
        let [file, counts] = ["__closure_file", "__closure_counts"].map(|name| self.external(name, false, Span::NONE));
        self.define_text(file, self.file.path.to_string_lossy().as_bytes());
        let units = vec![self.options.heap_statistics.into()];
        self.define_data(counts, ir::Data { size: 1, units, addresses: Vec::new(), read_only: true }, 1);
    }

    fn define_groups(&mut self) {
        let mut is_called = SecondaryMap::<FunctionId, bool>::new();
        for statement in self.flow.functions.values().flat_map(Function::statements) {
            if let Operation::Call(Callee::Known(callee)) = statement.operation {
                is_called[callee] = true;
            }
        }
        self.groups = self.calls.groups.iter().map(|members| Group::declare(self, members, &is_called)).collect();
        for (index, members) in self.calls.groups.iter().enumerate() {
            let function = group::lower(self, index, members);
            self.module.symbols[self.groups[index].symbol].definition = Definition::Function(function.into());
        }
    }

    fn group_of(&self, function: FunctionId) -> &Group {
        &self.groups[self.calls.facts[function].group]
    }
}
