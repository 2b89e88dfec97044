//! Puts compiled functions and data into sections, with their symbols.

use isacc_asm::{Argument, Item, Name, Reference};
use isacc_ir::{Data, Definition, Linkage, Module, Symbol, SymbolId};
use isacc_object::{Binding, SectionKind, SymbolKind};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::function::Compiled;
use crate::machine::labelled;
use crate::registers::RegisterSet;
use crate::snippet::Snippets;
use crate::target::Target;

/// Where the stubs for far branches go: near the reset address, where any branch can reach them.
const STUB_SECTION: &str = ".init.stubs";

struct Writer<'a> {
    target: &'a Target,
    module: &'a Module,
    items: Vec<Item>,
    section: Option<Name>,
    /// The section for constant data that holds addresses, which a loader may have to write.
    relocated: (&'static str, SectionKind),
}

pub fn items(
    snippets: &Snippets,
    module: &Module,
    mut compiled: FxHashMap<SymbolId, Compiled>,
    options: &Options,
) -> Vec<Item> {
    let relocated = if snippets.reaches.is_position_independent() {
        (".data.rel.ro", SectionKind::Data)
    } else {
        (".rodata", SectionKind::ReadOnly)
    };
    let mut writer = Writer { target: snippets.target(), module, items: Vec::new(), section: None, relocated };
    if !module.assembly.is_empty() {
        writer.enter(".text".into(), SectionKind::Code);
        writer.items.extend(
            module.assembly.iter().map(|assembly| Item::Text { text: assembly.text.clone(), span: assembly.span }),
        );
        writer.section = None;
    }
    let mut stubs = RegisterSet::EMPTY;
    for (id, symbol) in module.symbols.iter() {
        if let Some(function) = compiled.remove(&id) {
            stubs |= function.emitted.stubs;
            writer.function(symbol, function, options);
        }
    }
    for register in stubs.iter() {
        writer.enter(STUB_SECTION.into(), SectionKind::Code);
        writer.items.push(Item::Align(writer.target.code_alignment));
        writer.items.extend(crate::emit::stub(snippets, register).into_iter().flatten());
    }
    for symbol in module.symbols.values().filter(|symbol| symbol.linkage != Linkage::InlineOnly) {
        match &symbol.definition {
            Definition::Data(data) => writer.data(symbol, data, options),
            Definition::Alias(other) => {
                writer.declare(symbol);
                writer.items.push(Item::Alias {
                    name: symbol.name.as_str().into(),
                    target: module.symbols[*other].name.as_str().into(),
                });
            }
            Definition::Declared if symbol.linkage == Linkage::Weak => writer.declare(symbol),
            _ => {}
        }
    }
    writer.items
}

/// The user's section, or the usual one, or one for this symbol alone.
fn section_name(chosen: &Option<String>, usual: &str, symbol: &Symbol, is_separate: bool) -> Name {
    let own =
        || if is_separate { format!("{usual}.{}", symbol.name.trim_start_matches('.')) } else { usual.to_owned() };
    chosen.clone().unwrap_or_else(own).into()
}

impl Writer<'_> {
    fn enter(&mut self, name: Name, kind: SectionKind) {
        if self.section.replace(name.clone()).as_ref() != Some(&name) {
            self.items.push(Item::Section { name, kind });
        }
    }

    fn declare(&mut self, symbol: &Symbol) {
        let binding = match symbol.linkage {
            Linkage::Internal if symbol.name.starts_with(".L") => return,
            Linkage::Internal => Binding::Local,
            Linkage::Weak => Binding::Weak,
            _ => Binding::Global,
        };
        let kind = if symbol.is_code { SymbolKind::Function } else { SymbolKind::Data };
        self.items.push(Item::Declare { name: symbol.name.as_str().into(), binding, kind });
    }

    fn define(&mut self, symbol: &Symbol, alignment: u64, contents: impl IntoIterator<Item = Item>) {
        let name: Name = symbol.name.as_str().into();
        self.items.extend((alignment > 1).then_some(Item::Align(alignment)));
        self.declare(symbol);
        self.items.push(Item::Label(name.clone()));
        self.items.extend(contents);
        self.items.extend((!name.starts_with(".L")).then_some(Item::End(name)));
    }

    fn function(&mut self, symbol: &Symbol, compiled: Compiled, options: &Options) {
        let has_text = compiled.emitted.code.iter().any(|item| matches!(item, Item::Text { .. }));
        self.enter(section_name(&symbol.section, ".text", symbol, options.function_sections), SectionKind::Code);
        self.define(symbol, symbol.alignment.max(self.target.code_alignment), compiled.emitted.code);
        // Assembly may have left another section current.
        self.section.take_if(|_| has_text);
        let layout = &self.target.layout;
        for (name, entries) in compiled.emitted.tables {
            self.enter(section_name(&None, self.relocated.0, symbol, options.function_sections), self.relocated.1);
            self.items.extend([Item::Align(layout.alignment_of(layout.code_pointer_type())), Item::Label(name)]);
            let entry = |symbol| Item::Value { width: layout.code_pointer, value: labelled(symbol, None) };
            self.items.extend(entries.into_iter().map(entry));
        }
    }

    fn data(&mut self, symbol: &Symbol, data: &Data, options: &Options) {
        let is_threaded = symbol.thread_local && !self.target.abi.addresses.thread.is_empty();
        if symbol.linkage == Linkage::Common && !is_threaded {
            return self.items.push(Item::Common {
                name: symbol.name.as_str().into(),
                size: data.size,
                alignment: symbol.alignment,
            });
        }
        let is_zero = data.addresses.is_empty() && data.units.iter().all(|&unit| unit == 0);
        let may_be_blank =
            symbol.section.as_ref().is_none_or(|name| [".bss", ".noinit"].iter().any(|blank| name.starts_with(blank)));
        let (usual, kind) = match data.read_only {
            _ if is_threaded && is_zero => (".tbss", SectionKind::Zeroed),
            _ if is_threaded => (".tdata", SectionKind::Data),
            true if !data.addresses.is_empty() => self.relocated,
            true => (".rodata", SectionKind::ReadOnly),
            false if is_zero && may_be_blank => (".bss", SectionKind::Zeroed),
            false => (".data", SectionKind::Data),
        };
        self.enter(section_name(&symbol.section, usual, symbol, options.data_sections), kind);
        let units = if is_zero { &[][..] } else { &data.units };
        let plain = |start: u64, end: u64| {
            let written = units.get(start as usize..units.len().min(end as usize)).unwrap_or(&[]);
            let zeros = end - start - written.len() as u64;
            [(!written.is_empty()).then(|| Item::Units(written.to_vec())), (zeros > 0).then_some(Item::Zeros(zeros))]
                .into_iter()
                .flatten()
        };
        let (mut contents, mut position) = (Vec::new(), 0);
        for address in &data.addresses {
            contents.extend(plain(position, address.offset));
            let reference = Reference {
                symbol: self.module.symbols[address.symbol].name.as_str().into(),
                addend: address.addend,
                formula: None,
            };
            contents.push(Item::Value { width: address.width, value: Argument::Reference(reference) });
            position = address.offset + u64::from(address.width / self.target.layout.unit);
        }
        contents.extend(plain(position, data.size));
        self.define(symbol, symbol.alignment, contents);
    }
}
