//! Objects and programs in one form, so that each listing is written once. An object's sections all lie at address zero.

use isacc_cpu::Cpu;
use isacc_object::elf::{self, File};
use isacc_object::{Binding, Location, Object, Program, Section, SectionId, SectionKind, Symbol, SymbolKind};

/// The hexadecimal digits in which listings print an address.
pub fn digits(cpu: &Cpu) -> usize {
    if elf::is_wide(cpu) { 16 } else { 8 }
}

pub struct View<'a> {
    pub sections: Vec<SectionView<'a>>,
    pub symbols: Vec<SymbolView<'a>>,
}

pub struct SectionView<'a> {
    pub name: &'a str,
    pub kind: SectionKind,
    pub address: u64,
    pub load_address: u64,
    pub alignment: u64,
    pub size: u64,
    pub bytes: &'a [u8],
    pub has_relocations: bool,
}

pub struct SymbolView<'a> {
    pub name: &'a str,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub home: Home,
    pub value: u64,
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Undefined,
    Absolute,
    Common { alignment: u64 },
    Section(usize),
}

impl View<'_> {
    pub fn new<'a>(cpu: &Cpu, file: &'a File) -> View<'a> {
        let mut view = match file {
            File::Object(object) => View::of_object(object),
            File::Program(program) => View::of_program(program),
        };
        view.symbols.iter_mut().for_each(|symbol| symbol.value &= u64::MAX >> (u64::BITS as usize - 4 * digits(cpu)));
        view
    }

    fn of_object(object: &Object) -> View<'_> {
        let sections =
            object.sections.values().map(|Section { name, kind, alignment, size, bytes, relocations, .. }| {
                SectionView {
                    name,
                    kind: *kind,
                    address: 0,
                    load_address: 0,
                    alignment: *alignment,
                    size: *size,
                    bytes,
                    has_relocations: !relocations.is_empty(),
                }
            });
        let symbols = object.symbols.values().map(|&Symbol { ref name, binding, kind, location, size }| {
            let (home, value) = match location {
                Location::Undefined => (Home::Undefined, 0),
                Location::Absolute(value) => (Home::Absolute, value as u64),
                Location::Common { alignment } => (Home::Common { alignment }, size),
                Location::In(section, offset) => (Home::Section(SectionId::as_u32(section) as usize), offset),
            };
            SymbolView { name, binding, kind, home, value, size }
        });
        View { sections: sections.collect(), symbols: symbols.collect() }
    }

    fn of_program(program: &Program) -> View<'_> {
        let sections = program.sections.iter().map(|section| SectionView {
            name: &section.name,
            kind: section.kind,
            address: section.address,
            load_address: section.load_address,
            alignment: section.alignment,
            size: section.size,
            bytes: &section.bytes,
            has_relocations: false,
        });
        let symbols = program.symbols.iter().map(|symbol| SymbolView {
            name: &symbol.name,
            binding: symbol.binding,
            kind: symbol.kind,
            home: symbol.section.map_or(Home::Absolute, Home::Section),
            value: symbol.address,
            size: symbol.size,
        });
        View { sections: sections.collect(), symbols: symbols.collect() }
    }
}
