//! Adds DWARF 5 to an object. The assembler has by then settled every offset within a function, so the only
//! relocations are plain addresses, which any linker can apply.

mod frames;
mod lines;
mod scopes;
mod sections;
mod types;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gimli::write::{Address, AttributeValue, Dwarf, Expression, Range, RangeList, Sections, Unit, UnitEntryId};
use gimli::{self as dw, Encoding};
use isacc_asm::Item;
use isacc_cpu::Cpu;
use isacc_ir::debug::Entity;
use isacc_ir::{Module, Symbol};
use isacc_object::{Location, Object, SectionId, SectionKind, SymbolId, SymbolKind};
use isacc_source::{Diagnostic, File, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use crate::frames::Frames;

/// What an object was compiled from.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    pub module: &'a Module,
    pub items: &'a [Item],
}

impl<'a> Compiled<'a> {
    /// None for assembly.
    fn symbols(compiled: Option<Compiled<'a>>) -> impl Iterator<Item = &'a Symbol> + Clone {
        compiled.into_iter().flat_map(|compiled| compiled.module.symbols.values())
    }
}

/// A run of code that stays together: a function, or a section of assembly.
struct Stretch<'a> {
    section: SectionId,
    offsets: std::ops::Range<u64>,
    /// Its first address.
    base: SymbolId,
    compiled: Option<&'a Symbol>,
    frames: Option<Frames>,
}

impl Stretch<'_> {
    fn address(&self, offset: u64) -> Address {
        Address::Symbol { symbol: self.base.as_u32() as usize, addend: offset as i64 }
    }

    fn range(&self, offsets: &std::ops::Range<u64>) -> Range {
        Range::StartLength { begin: self.address(offsets.start), length: offsets.end - offsets.start }
    }
}

/// What all the units of an object share.
struct Context<'a> {
    cpu: &'a Cpu,
    sources: &'a Sources,
    object: &'a Object,
    defined: FxHashMap<&'a str, SymbolId>,
    /// By the span of their definition.
    functions: FxHashMap<Span, &'a Entity>,
    /// The variables of functions that have a symbol.
    statics: Vec<(&'a Symbol, &'a Entity)>,
    offsets: FxHashMap<&'a str, Offsets<'a>>,
}

/// Whether the frame is dynamic, and where each local lies in it.
type Offsets<'a> = (bool, &'a [(u32, i64)]);

/// One unit in the making.
struct Writer<'a> {
    context: &'a Context<'a>,
    unit: Unit,
    files: FxHashMap<FileId, gimli::write::FileId>,
    types: types::Written<'a>,
    /// The entries of the functions that were inlined, by the span of their definition.
    inlined: FxHashMap<Span, UnitEntryId>,
}

/// What one source file contributes.
#[derive(Default)]
struct Share<'a> {
    code: Vec<&'a Stretch<'a>>,
    variables: Vec<(&'a Symbol, &'a Entity)>,
    described: Option<&'a Arc<isacc_ir::debug::Unit>>,
}

/// Adds lines and frames to an object, and whatever its module says about variables. `folder` is the one that
/// relative paths start from. An object that has debugging information already is left alone.
pub fn describe(
    cpu: &Cpu,
    sources: &Sources,
    object: &mut Object,
    compiled: Option<Compiled>,
    folder: &Path,
) -> Result<(), Diagnostic> {
    let error =
        |cause: &dyn std::fmt::Display| Diagnostic::unplaced(format!("cannot write debugging information: {cause}"));
    if cpu.code_memory().unit < u8::BITS {
        return Err(error(&"a unit of code must have at least 8 bits"));
    }
    if object.sections.values().any(|section| section.name == ".debug_info") {
        return Ok(());
    }
    let address_size = if isacc_object::elf::is_wide(cpu) { 8 } else { 4 };
    let encoding = Encoding { format: dw::Format::Dwarf32, version: 5, address_size };
    let mut functions = functions(object, compiled);
    frames::analyze(cpu, object, &mut functions);
    let whole_sections = if compiled.is_none() { code_sections(object) } else { Vec::new() };
    let context = Context::new(cpu, sources, object, compiled);
    let mut dwarf = Dwarf::new();
    let code = if compiled.is_some() { &functions } else { &whole_sections };
    for (_, (file, share)) in shares(&context, code, compiled) {
        dwarf.units.add(Writer::new(&context, encoding, file, folder).write(&share, compiled.is_some()));
    }
    let mut written = Sections::new(sections::Bytes::new(cpu));
    dwarf.write(&mut written).map_err(|cause| error(&cause))?;
    frames::table(cpu, encoding, &functions)
        .write_debug_frame(&mut written.debug_frame)
        .map_err(|cause| error(&cause))?;
    sections::add(cpu, object, &written);
    Ok(())
}

fn functions<'a>(object: &mut Object, compiled: Option<Compiled<'a>>) -> Vec<Stretch<'a>> {
    let bodies = Compiled::symbols(compiled).filter(|symbol| symbol.function().is_some());
    let bodies: FxHashMap<&str, &Symbol> = bodies.map(|symbol| (symbol.name.as_str(), symbol)).collect();
    let mut found = BTreeMap::new();
    for symbol in object.symbols.values().filter(|symbol| symbol.kind == SymbolKind::Function && symbol.size > 0) {
        let body = bodies.get(symbol.name.as_str()).copied();
        if let Location::In(section, start) = symbol.location
            && body.is_some() == compiled.is_some()
        {
            let end = start.saturating_add(symbol.size).min(object.sections[section].size);
            found.insert((section, start), (end, body));
        }
    }
    let mut starts = sections::Starts::of(object);
    let stretch = |((section, start), (end, compiled))| Stretch {
        section,
        offsets: start..end,
        base: starts.symbol(object, section),
        compiled,
        frames: None,
    };
    found.into_iter().filter(|((_, start), (end, _))| start < end).map(stretch).collect()
}

fn code_sections(object: &mut Object) -> Vec<Stretch<'static>> {
    let code = object.sections.iter().filter(|(_, section)| section.kind == SectionKind::Code && section.size > 0);
    let code = Vec::from_iter(code.map(|(id, section)| (id, section.size)));
    let mut starts = sections::Starts::of(object);
    let stretch = |(section, size)| Stretch {
        section,
        offsets: 0..size,
        base: starts.symbol(object, section),
        compiled: None,
        frames: None,
    };
    code.into_iter().map(stretch).collect()
}

/// By path, since the numbers of files depend on the order in which threads read them.
fn shares<'a>(
    context: &Context,
    code: &'a [Stretch<'a>],
    compiled: Option<Compiled<'a>>,
) -> BTreeMap<PathBuf, (Arc<File>, Share<'a>)> {
    let mut shares = BTreeMap::new();
    let mut add = |file: FileId, entity: Option<&'a Entity>, change: &dyn Fn(&mut Share<'a>)| {
        if let Some(file) = context.sources.file(entity.map_or(file, |entity| entity.unit.file)) {
            let (_, share) = shares.entry(file.path.clone()).or_insert((file, Share::default()));
            share.described = share.described.or(entity.map(|entity| &entity.unit));
            change(share);
        }
    };
    for stretch in code {
        let first = || context.rows(stretch).first().map_or(Span::NONE, |row| row.1);
        let file =
            stretch.compiled.map(|symbol| symbol.span).filter(|&span| span != Span::NONE).unwrap_or_else(first).file;
        add(file, stretch.compiled.and_then(|symbol| symbol.debug.as_deref()), &|share| share.code.push(stretch));
    }
    for symbol in Compiled::symbols(compiled).filter(|symbol| !symbol.is_code) {
        if let Some(entity) = symbol.debug.as_deref().filter(|entity| entity.scope == Span::NONE) {
            add(symbol.span.file, Some(entity), &|share| share.variables.push((symbol, entity)));
        }
    }
    shares
}

impl<'a> Context<'a> {
    fn new(cpu: &'a Cpu, sources: &'a Sources, object: &'a Object, compiled: Option<Compiled<'a>>) -> Context<'a> {
        let described = Compiled::symbols(compiled).filter_map(|symbol| Some((symbol, symbol.debug.as_deref()?)));
        let defined = object.symbols.iter().filter(|(_, symbol)| symbol.location != Location::Undefined);
        let offsets = compiled.into_iter().flat_map(|compiled| compiled.items).filter_map(|item| match item {
            Item::Variables { function, is_dynamic, offsets } => Some((&**function, (*is_dynamic, &offsets[..]))),
            _ => None,
        });
        Context {
            cpu,
            sources,
            object,
            defined: defined.map(|(id, symbol)| (symbol.name.as_str(), id)).collect(),
            functions: described
                .clone()
                .filter(|(symbol, _)| symbol.is_code)
                .map(|(symbol, entity)| (symbol.span, entity))
                .collect(),
            statics: described.filter(|(_, entity)| entity.scope != Span::NONE).collect(),
            offsets: offsets.collect(),
        }
    }
}

fn text(text: &str) -> AttributeValue {
    AttributeValue::String(text.replace('\0', "").into())
}

impl<'a> Writer<'a> {
    fn new(context: &'a Context<'a>, encoding: Encoding, file: Arc<File>, folder: &Path) -> Writer<'a> {
        let mut unit = Unit::new(encoding, lines::program(encoding, folder, &file.path));
        let root = unit.get_mut(unit.root());
        root.set(dw::DW_AT_producer, text(concat!("isacc ", env!("CARGO_PKG_VERSION"))));
        root.set(dw::DW_AT_name, text(&file.path.to_string_lossy()));
        root.set(dw::DW_AT_comp_dir, text(&folder.to_string_lossy()));
        Writer { context, unit, files: FxHashMap::default(), types: Default::default(), inlined: FxHashMap::default() }
    }

    fn write(mut self, share: &Share<'a>, is_compiled: bool) -> Unit {
        let root = self.unit.root();
        let language = if is_compiled { dw::DW_LANG_C11 } else { dw::DW_LANG_Mips_Assembler };
        self.set(root, dw::DW_AT_language, AttributeValue::Language(language));
        if !share.code.is_empty() {
            self.set(root, dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.set_ranges(root, share.code.iter().map(|stretch| stretch.range(&stretch.offsets)).collect());
        }
        for &(symbol, entity) in &share.variables {
            self.global(root, symbol, entity);
        }
        for stretch in &share.code {
            let rows = self.context.rows(stretch);
            self.lines(stretch, &rows);
            stretch.compiled.inspect(|symbol| self.function(stretch, symbol, &rows));
        }
        self.finish_types(share.described);
        self.unit
    }

    fn set(&mut self, entry: UnitEntryId, name: dw::DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(name, value);
    }

    fn set_ranges(&mut self, entry: UnitEntryId, ranges: Vec<Range>) {
        if let [Range::StartLength { begin, length }] = ranges[..] {
            self.set(entry, dw::DW_AT_low_pc, AttributeValue::Address(begin));
            self.set(entry, dw::DW_AT_high_pc, AttributeValue::Udata(length));
        } else {
            let list = self.unit.ranges.add(RangeList(ranges));
            self.set(entry, dw::DW_AT_ranges, AttributeValue::RangeListRef(list));
        }
    }

    /// Adds an entry for something that the source declares.
    fn declare(&mut self, parent: UnitEntryId, tag: dw::DwTag, name: &str, span: Span) -> UnitEntryId {
        let entry = self.unit.add(parent, tag);
        self.set(entry, dw::DW_AT_name, text(name));
        self.set_place(entry, [dw::DW_AT_decl_file, dw::DW_AT_decl_line], span);
        entry
    }

    /// One that the optimizer has removed has no location.
    fn global(&mut self, parent: UnitEntryId, symbol: &Symbol, entity: &'a Entity) {
        let entry = self.declare(parent, dw::DW_TAG_variable, &entity.name, symbol.span);
        self.set_type(entry, &entity.unit, entity.of);
        if entity.is_external {
            self.set(entry, dw::DW_AT_external, AttributeValue::FlagPresent);
        }
        if let Some(id) = self.context.defined.get(symbol.name.as_str()).filter(|_| !symbol.thread_local) {
            let mut location = Expression::new();
            location.op_addr(Address::Symbol { symbol: id.as_u32() as usize, addend: 0 });
            self.set(entry, dw::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }
}
