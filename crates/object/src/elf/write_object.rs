//! Writes relocatable objects.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use isacc_cpu::Cpu;
use isacc_source::Diagnostic;
use object::elf;
use object::write::elf::{Rel, SectionHeader};
use rustc_hash::FxHashMap;

use super::container::{Container, Home, unwritable};
use super::numbering::{Numbered, Numbering};
use crate::{Binding, Location, Object, Section, SectionKind, Symbol, SymbolId, SymbolKind, is_thread_local};

/// Without this section, GNU ld makes the program's stack executable.
const STACK_NOTE: &str = ".note.GNU-stack";

pub fn write_object(cpu: &Cpu, object: &Object) -> Result<Vec<u8>, Diagnostic> {
    write(cpu, object).map_err(|why| unwritable(&format!("`{}`", object.name), why))
}

fn write(cpu: &Cpu, object: &Object) -> Result<Vec<u8>, String> {
    let mut file = Container::new(cpu, 0);
    let mut numbering = Numbering::new(cpu);
    let mut numbers = Vec::new();
    for section in object.sections.values() {
        let header = file.header(&section.name, section.kind, section.size, section.alignment);
        let numbered = numbering.section(section)?;
        let in_place = cpu.elf.addends_in_place.then(|| with_addends(cpu, section, &numbered)).flatten();
        let sh_offset = file.append(in_place.as_ref().unwrap_or(&section.bytes));
        file.add_header(&section.name, SectionHeader { sh_offset, ..header });
        numbers.push((numbered, in_place.is_none()));
    }
    if cpu.linux.is_some() && object.sections.values().all(|section| section.name != STACK_NOTE) {
        let header = file.header(STACK_NOTE, SectionKind::Unloaded, 0, 1);
        file.add_table(STACK_NOTE, header, &[]);
    }
    file.add_notes(&numbering.unnamed)?;
    let (indices, labels) = add_symbols(&mut file, object, &numbers)?;
    let symbol_table = file.add_symbol_table();

    let mut labels = labels.into_iter();
    let relocated = object.sections.iter().zip(numbers).filter(|(_, (numbers, _))| !numbers.is_empty());
    for ((id, section), (numbers, is_explicit)) in relocated {
        let mut table = Vec::new();
        for (relocation, numbered) in section.relocations.iter().zip(numbers) {
            if !holds(&file, numbered.addend) {
                return Err(format!("the addend {} in `{}` needs more than 32 bits", numbered.addend, section.name));
            }
            let entry = Rel {
                r_offset: numbered.offset,
                r_sym: numbered.partner.and_then(|_| labels.next()).unwrap_or(indices[relocation.symbol]),
                r_type: elf::RelocationType(numbered.number),
                r_addend: numbered.addend,
            };
            file.encoder.relocation(&mut table, is_explicit, &entry);
        }
        let header = SectionHeader {
            sh_flags: elf::SHF_INFO_LINK,
            sh_link: symbol_table,
            sh_info: id.index() as u32 + 1,
            ..file.encoder.relocation_section_header(is_explicit)
        };
        file.add_table(&format!("{}{}", if is_explicit { ".rela" } else { ".rel" }, section.name), header, &table);
    }
    file.finish(elf::ET_REL, 0, &[])
}

/// Whether a number fits the file's class, signed or not.
fn holds(file: &Container, value: i64) -> bool {
    file.encoder.is_64() || (i32::MIN.into()..=u32::MAX.into()).contains(&value)
}

/// Gives the ELF index of each symbol, and in order those of the labels that are made for pairs.
fn add_symbols(
    file: &mut Container,
    object: &Object,
    numbers: &[(Vec<Numbered>, bool)],
) -> Result<(SecondaryMap<SymbolId, u32>, Vec<u32>), String> {
    let is_local = |symbol: &Symbol| symbol.binding == Binding::Local && symbol.location != Location::Undefined;
    let (mut indices, of_threads) = (SecondaryMap::new(), thread_locals(object));
    for (id, symbol) in object.symbols.iter().filter(|(_, symbol)| is_local(symbol)) {
        indices[id] = add_symbol(file, symbol, Binding::Local, of_threads.contains(id));
    }
    let mut labels = Vec::new();
    for (section, (numbers, _)) in numbers.iter().enumerate() {
        for offset in numbers.iter().filter_map(|numbered| numbered.partner) {
            let name = format!(".Lpair{}", labels.len());
            labels.push(file.add_symbol(&name, Binding::Local, SymbolKind::Unknown, Home::Section(section), offset, 0));
        }
    }
    for (id, symbol) in object.symbols.iter().filter(|(_, symbol)| !is_local(symbol)) {
        if matches!(symbol.location, Location::Absolute(value) if !holds(file, value)) {
            return Err(format!("the value of `{}` needs more than 32 bits", symbol.name));
        }
        let binding = if symbol.binding == Binding::Weak { Binding::Weak } else { Binding::Global };
        indices[id] = add_symbol(file, symbol, binding, of_threads.contains(id));
    }
    Ok((indices, labels))
}

/// A section's bytes with the addends in their fields; `None` if they have to be explicit after all.
fn with_addends(cpu: &Cpu, section: &Section, numbers: &[Numbered]) -> Option<Vec<u8>> {
    let (mut bytes, memory) = (section.bytes.clone(), section.kind.memory(cpu));
    let mut patches = FxHashMap::default();
    for numbered in numbers {
        let field = &mut bytes[numbered.offset as usize * cpu.memories[memory].bytes_per_unit()..];
        let patch = numbered.named?.patch.as_ref()?;
        let patch = patches.entry(numbered.number).or_insert_with(|| patch.for_addends());
        patch.apply_to_bytes(cpu, memory, field, numbered.addend.into(), 0).ok()?;
    }
    Some(bytes)
}

/// The symbols that lie in a thread's own sections, or are used as if they did.
fn thread_locals(object: &Object) -> EntitySet<SymbolId> {
    let relocations = object.sections.values().flat_map(|section| &section.relocations);
    let used = relocations.filter(|relocation| relocation.kind.is_thread_local()).map(|relocation| relocation.symbol);
    let is_within = |symbol: &Symbol| match symbol.location {
        Location::In(section, _) => is_thread_local(&object.sections[section].name),
        _ => false,
    };
    let defined = object.symbols.iter().filter(|(_, symbol)| is_within(symbol)).map(|(id, _)| id);
    let mut all = EntitySet::new();
    all.extend(used.chain(defined).filter(|&id| object.symbols[id].kind != SymbolKind::Section));
    all
}

fn add_symbol(file: &mut Container, symbol: &Symbol, binding: Binding, is_thread_local: bool) -> u32 {
    let (home, value) = match symbol.location {
        Location::Undefined => (Home::Special(elf::SHN_UNDEF), 0),
        Location::Absolute(value) => (Home::Special(elf::SHN_ABS), value as u64),
        Location::In(section, offset) => (Home::Section(section.index()), offset),
        Location::Common { alignment } => (Home::Special(elf::SHN_COMMON), alignment),
    };
    let index = file.add_symbol(&symbol.name, binding, symbol.kind, home, value, symbol.size);
    if is_thread_local {
        file.mark_thread_local();
    }
    index
}
