//! Objects and programs in memory. Addresses, offsets and sizes count address units; in
//! `bytes`, each unit is padded to whole bytes, in the CPU's order.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_cpu::{Cpu, MemoryId, Patch, RelocationKind};
use isacc_source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SectionId(u32);
entity_impl!(SectionId, "section");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

#[derive(Clone, Debug, Default)]
pub struct Object {
    /// For messages: a path, or `archive(member)`.
    pub name: String,
    pub sections: PrimaryMap<SectionId, Section>,
    pub symbols: PrimaryMap<SymbolId, Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    /// In code memory. The next three are in data memory.
    Code,
    ReadOnly,
    Data,
    /// Has a size but no bytes.
    Zeroed,
    /// Not loaded, unless a linker script places it in a section that is. Its units are those of code.
    Unloaded,
}

impl SectionKind {
    /// The memory whose units a section of this kind counts.
    pub fn memory(self, cpu: &Cpu) -> MemoryId {
        match self {
            SectionKind::Code | SectionKind::Unloaded => cpu.code,
            SectionKind::ReadOnly | SectionKind::Data | SectionKind::Zeroed => cpu.data,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    pub alignment: u64,
    pub size: u64,
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The source of what lies from each offset on, in order; known when the object was made in this run.
    pub lines: Vec<(u64, Span)>,
}

/// Whether a section of this name is part of the image from which each thread gets its own variables.
pub fn is_thread_local(name: &str) -> bool {
    matches!(name.strip_prefix('.').and_then(|name| name.split('.').next()), Some("tdata" | "tbss"))
}

impl Section {
    /// Whether all that a relocation patches lies within this section's bytes.
    pub fn holds(&self, cpu: &Cpu, relocation: &Relocation) -> bool {
        let memory = self.kind.memory(cpu);
        let units = (self.bytes.len() / cpu.memories[memory].bytes_per_unit()) as u64;
        relocation.offset.checked_add(relocation.patch.length(cpu, memory)).is_some_and(|end| end <= units)
    }
}

#[derive(Clone, Debug)]
pub struct Relocation {
    /// Where the patch starts, which is also its `pc`.
    pub offset: u64,
    pub symbol: SymbolId,
    pub kind: RelocationKind,
    pub addend: i64,
    pub patch: Arc<Patch>,
    /// The symbol marks another relocation of this section, whose value and `pc` are used.
    pub paired: bool,
    /// The source of the reference, when the object was made in this run.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Unknown,
    Function,
    Data,
    /// The start of a section.
    Section,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Undefined,
    Absolute(i64),
    In(SectionId, u64),
    Common { alignment: u64 },
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub location: Location,
    pub size: u64,
}

/// A linked program.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub entry: u64,
    pub sections: Vec<PlacedSection>,
    pub symbols: Vec<PlacedSymbol>,
    /// What a linker script's `PHDRS` asked for. Without it, segments follow from the sections.
    pub segments: Vec<Segment>,
}

impl Program {
    /// The sections that take room in memory.
    pub fn loaded(&self) -> impl Iterator<Item = &PlacedSection> {
        self.sections.iter().filter(|section| section.kind != SectionKind::Unloaded && section.size > 0)
    }
}

/// An ELF program header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub kind: u32,
    /// `None` to take them from the sections.
    pub flags: Option<u32>,
    /// Indices into [`Program::sections`], in order of address.
    pub sections: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct PlacedSection {
    pub name: String,
    pub kind: SectionKind,
    pub memory: MemoryId,
    /// Where the program expects it.
    pub address: u64,
    /// Where the image holds it.
    pub load_address: u64,
    pub alignment: u64,
    pub size: u64,
    pub bytes: Vec<u8>,
    /// As [`Section::lines`], with offsets from `address`.
    pub lines: Vec<(u64, Span)>,
}

#[derive(Clone, Debug)]
pub struct PlacedSymbol {
    pub name: String,
    pub binding: Binding,
    pub kind: SymbolKind,
    /// An index into [`Program::sections`]; `None` for an absolute symbol.
    pub section: Option<usize>,
    pub address: u64,
    pub size: u64,
}
