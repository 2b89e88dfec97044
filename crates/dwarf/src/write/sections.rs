//! DWARF's bytes as sections of an object.

use std::sync::Arc;

use gimli::RunTimeEndian;
use gimli::write::{EndianVec, RelocateWriter, RelocationTarget, Sections};
use isacc_cpu::{Cpu, Formula, Patch, Piece, RelocationKind};
use isacc_object::{
    Binding, Location, Object, Relocation, Section, SectionId, SectionKind, Symbol, SymbolId, SymbolKind,
};
use isacc_source::Span;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Bytes {
    bytes: EndianVec<RunTimeEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl Bytes {
    pub fn new(cpu: &Cpu) -> Bytes {
        Bytes { bytes: EndianVec::new(crate::byte_order(cpu)), relocations: Vec::new() }
    }
}

impl RelocateWriter for Bytes {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

/// The symbols for the starts of sections. Unlike a function's own, another object cannot replace them.
pub struct Starts(FxHashMap<SectionId, SymbolId>);

impl Starts {
    pub fn of(object: &Object) -> Starts {
        let start = |(id, symbol): (SymbolId, &Symbol)| match (symbol.kind, symbol.location) {
            (SymbolKind::Section, Location::In(section, _)) => Some((section, id)),
            _ => None,
        };
        Starts(object.symbols.iter().filter_map(start).collect())
    }

    pub fn symbol(&mut self, object: &mut Object, section: SectionId) -> SymbolId {
        *self.0.entry(section).or_insert_with(|| {
            let (name, location) = (object.sections[section].name.clone(), Location::In(section, 0));
            object.symbols.push(Symbol { name, binding: Binding::Local, kind: SymbolKind::Section, location, size: 0 })
        })
    }
}

/// An integer of some bytes, each in a unit of its own.
fn patch(cpu: &Cpu, size: u8) -> Patch {
    let mut patch = Patch::of_data(u32::from(size) * u8::BITS, &Formula::VARIABLE);
    let spare = cpu.code_memory().unit - u8::BITS;
    if spare > 0 {
        let low = |index| cpu.endian.significance(index, size.into()) as u32 * u8::BITS;
        let word =
            |index| vec![Piece::Ignored { width: spare }, Piece::Field { field: 0, low: low(index), width: u8::BITS }];
        patch.0.words = (0..size.into()).map(word).collect();
    }
    patch
}

pub fn add(cpu: &Cpu, object: &mut Object, written: &Sections<Bytes>) {
    let mut added = Vec::new();
    let Ok(()) = written.for_each(|id, Bytes { bytes: contents, .. }| -> Result<(), std::convert::Infallible> {
        let (units, mut bytes) = (Vec::from_iter(contents.slice().iter().map(|&byte| byte.into())), Vec::new());
        cpu.units_to_bytes(cpu.code, &units, &mut bytes);
        let (name, kind, size) = (id.name().into(), SectionKind::Unloaded, units.len() as u64);
        let section = Section { name, kind, alignment: 1, size, bytes, relocations: Vec::new(), lines: Vec::new() };
        added.extend((size > 0).then(|| (id, object.sections.push(section))));
        Ok(())
    });
    let (mut starts, mut patches) = (Starts::of(object), FxHashMap::default());
    for &(id, section) in &added {
        for relocation in written.get(id).iter().flat_map(|bytes| &bytes.relocations) {
            let symbol = match relocation.target {
                RelocationTarget::Symbol(index) => SymbolId::from_u32(index as u32),
                RelocationTarget::Section(target) => match added.iter().find(|entry| entry.0 == target) {
                    Some(entry) => starts.symbol(object, entry.1),
                    None => continue,
                },
            };
            let patch = patches.entry(relocation.size).or_insert_with(|| Arc::new(patch(cpu, relocation.size))).clone();
            let (offset, addend) = (relocation.offset as u64, relocation.addend);
            let kind = RelocationKind::Address;
            let relocation = Relocation { offset, symbol, kind, addend, patch, paired: false, span: Span::NONE };
            object.sections[section].relocations.push(relocation);
        }
        object.sections[section].relocations.sort_by_key(|relocation| relocation.offset);
    }
}
