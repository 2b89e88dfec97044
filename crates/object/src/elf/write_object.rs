//! Writes relocatable objects, with explicit addends.

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_cpu::Cpu;
use isacc_source::Diagnostic;
use object::elf;
use object::write::elf::{Rel, SectionHeader};

use super::container::{Container, Home, unwritable};
use super::numbering::Numbering;
use crate::{Binding, Location, Object, Symbol, SymbolKind};

pub fn write_object(cpu: &Cpu, object: &Object) -> Result<Vec<u8>, Diagnostic> {
    write(cpu, object).map_err(|why| unwritable(&format!("`{}`", object.name), why))
}

fn write(cpu: &Cpu, object: &Object) -> Result<Vec<u8>, String> {
    let mut file = Container::new(cpu, 0);
    let mut numbering = Numbering::new(cpu);
    let mut numbers = Vec::new();
    for section in object.sections.values() {
        let header = file.header(&section.name, section.kind, section.size, section.alignment);
        let sh_offset = file.append(&section.bytes);
        file.add_header(&section.name, SectionHeader { sh_offset, ..header });
        numbers.push(numbering.section(section)?);
    }
    file.add_notes(&numbering.unnamed);

    let is_local = |symbol: &Symbol| symbol.binding == Binding::Local && symbol.location != Location::Undefined;
    let mut indices = SecondaryMap::new();
    for (id, symbol) in object.symbols.iter().filter(|(_, symbol)| is_local(symbol)) {
        indices[id] = add_symbol(&mut file, symbol, Binding::Local);
    }
    let mut labels = Vec::new();
    for (section, numbers) in numbers.iter().enumerate() {
        for offset in numbers.iter().filter_map(|numbered| numbered.partner) {
            let name = format!(".Lpair{}", labels.len());
            labels.push(file.add_symbol(&name, Binding::Local, SymbolKind::Unknown, Home::Section(section), offset, 0));
        }
    }
    for (id, symbol) in object.symbols.iter().filter(|(_, symbol)| !is_local(symbol)) {
        let binding = if symbol.binding == Binding::Weak { Binding::Weak } else { Binding::Global };
        indices[id] = add_symbol(&mut file, symbol, binding);
    }
    let symbol_table = file.add_symbol_table();

    let mut labels = labels.into_iter();
    for ((id, section), numbers) in object.sections.iter().zip(&numbers).filter(|(_, numbers)| !numbers.is_empty()) {
        let mut table = Vec::new();
        for (relocation, numbered) in section.relocations.iter().zip(numbers) {
            if !file.encoder.is_64() && !(i32::MIN.into()..=u32::MAX.into()).contains(&numbered.addend) {
                return Err(format!("the addend {} in `{}` needs more than 32 bits", numbered.addend, section.name));
            }
            let entry = Rel {
                r_offset: relocation.offset,
                r_sym: numbered.partner.and_then(|_| labels.next()).unwrap_or(indices[relocation.symbol]),
                r_type: elf::RelocationType(numbered.number),
                r_addend: numbered.addend,
            };
            file.encoder.relocation(&mut table, true, &entry);
        }
        let header = SectionHeader {
            sh_flags: elf::SHF_INFO_LINK,
            sh_link: symbol_table,
            sh_info: id.index() as u32 + 1,
            ..file.encoder.relocation_section_header(true)
        };
        file.add_table(&format!(".rela{}", section.name), header, &table);
    }
    file.finish(elf::ET_REL, 0, &[])
}

fn add_symbol(file: &mut Container, symbol: &Symbol, binding: Binding) -> u32 {
    let (home, value) = match symbol.location {
        Location::Undefined => (Home::Special(elf::SHN_UNDEF), 0),
        Location::Absolute(value) => (Home::Special(elf::SHN_ABS), value as u64),
        Location::In(section, offset) => (Home::Section(section.index()), offset),
        Location::Common { alignment } => (Home::Special(elf::SHN_COMMON), alignment),
    };
    file.add_symbol(&symbol.name, binding, symbol.kind, home, value, symbol.size)
}
