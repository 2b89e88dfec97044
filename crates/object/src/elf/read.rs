//! Reads objects and executables, ours and other toolchains'. Everything that later stages index by is checked here.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_cpu::{Cpu, Patch, RelocationKind};
use isacc_source::{Diagnostic, Span};
use object::read::elf::{FileHeader, ProgramHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{Endianness, SectionIndex, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::{File, notes};
use crate::{
    Binding, Location, Object, PlacedSection, PlacedSymbol, Program, Relocation, Section, SectionId, SectionKind,
    Symbol, SymbolId, SymbolKind,
};

/// Why a file cannot be used, as the end of a sentence about it.
struct Fault(String);

impl From<object::Error> for Fault {
    fn from(error: object::Error) -> Fault {
        damaged(error.to_string().to_lowercase())
    }
}

fn damaged(how: impl AsRef<str>) -> Fault {
    Fault(format!("it is damaged ({})", how.as_ref()))
}

fn unusable(name: &str, why: &str) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot use `{name}`: {why}"))
}

pub fn read(cpu: &Cpu, name: &str, bytes: &[u8]) -> Result<File, Diagnostic> {
    read_either_class(cpu, name, bytes, true)
}

/// Reads a file for a listing: relocations that the description does not know are left out.
pub fn inspect(cpu: &Cpu, name: &str, bytes: &[u8]) -> Result<File, Diagnostic> {
    read_either_class(cpu, name, bytes, false)
}

pub fn read_object(cpu: &Cpu, name: &str, bytes: &[u8]) -> Result<Object, Diagnostic> {
    match read(cpu, name, bytes)? {
        File::Object(object) => Ok(object),
        File::Program(_) => Err(unusable(name, "it is a linked program, and an object is needed")),
    }
}

pub fn read_program(cpu: &Cpu, name: &str, bytes: &[u8]) -> Result<Program, Diagnostic> {
    match read(cpu, name, bytes)? {
        File::Program(program) => Ok(program),
        File::Object(_) => Err(unusable(name, "it is an object, and has to be linked first")),
    }
}

fn is_wide(bytes: &[u8]) -> bool {
    bytes.get(elf::ELFMAG.len()) == Some(&elf::ELFCLASS64.0)
}

fn read_either_class(cpu: &Cpu, name: &str, bytes: &[u8], strict: bool) -> Result<File, Diagnostic> {
    let file = if !super::is_elf(bytes) {
        Err(Fault("it is not an ELF file".into()))
    } else if is_wide(bytes) {
        Reader::<elf::FileHeader64<Endianness>>::new(bytes).and_then(|reader| reader.file(cpu, name, strict))
    } else {
        Reader::<elf::FileHeader32<Endianness>>::new(bytes).and_then(|reader| reader.file(cpu, name, strict))
    };
    file.map_err(|Fault(why)| unusable(name, &why))
}

/// The symbols that an archive's index lists for this member, whatever its CPU. A member need not be an object.
pub fn defined_names(name: &str, bytes: &[u8]) -> Result<Vec<String>, Diagnostic> {
    let names = if !super::is_elf(bytes) {
        Ok(Vec::new())
    } else if is_wide(bytes) {
        Reader::<elf::FileHeader64<Endianness>>::new(bytes).and_then(|reader| reader.defined_names())
    } else {
        Reader::<elf::FileHeader32<Endianness>>::new(bytes).and_then(|reader| reader.defined_names())
    };
    names.map_err(|Fault(why)| unusable(name, &why))
}

/// Where each section lies in the file, in order; nothing, if the file is damaged.
pub fn section_offsets(bytes: &[u8]) -> Vec<(String, u64)> {
    let offsets = if is_wide(bytes) {
        Reader::<elf::FileHeader64<Endianness>>::new(bytes).and_then(|reader| reader.section_offsets())
    } else {
        Reader::<elf::FileHeader32<Endianness>>::new(bytes).and_then(|reader| reader.section_offsets())
    };
    offsets.unwrap_or_default()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What a relocation number stands for; `None` for a hint.
type Meanings = FxHashMap<u32, Option<(Arc<Patch>, RelocationKind, bool)>>;

/// A relocation as the file has it.
struct Entry {
    offset: u64,
    number: u32,
    symbol: usize,
    /// `None` where it is kept in place.
    addend: Option<i64>,
}

/// The section that each ELF index became, if any.
type Kept = Vec<Option<SectionId>>;

struct Reader<'a, Elf: FileHeader> {
    bytes: &'a [u8],
    header: &'a Elf,
    endian: Endianness,
    sections: SectionTable<'a, Elf>,
    symbols: SymbolTable<'a, Elf>,
}

impl<'a, Elf: FileHeader<Endian = Endianness>> Reader<'a, Elf> {
    fn new(bytes: &'a [u8]) -> Result<Self, Fault> {
        let header = Elf::parse(bytes)?;
        let endian = header.endian()?;
        let sections = header.sections(endian, bytes)?;
        Ok(Reader { bytes, header, endian, sections, symbols: sections.symbols(endian, bytes, elf::SHT_SYMTAB)? })
    }

    fn defined_names(&self) -> Result<Vec<String>, Fault> {
        let defined = self.symbols.iter().filter(|symbol| !symbol.is_local() && !symbol.is_undefined(self.endian));
        defined.map(|symbol| Ok(text(self.symbols.symbol_name(self.endian, symbol)?))).collect()
    }

    fn section_offsets(&self) -> Result<Vec<(String, u64)>, Fault> {
        let headers = self.sections.enumerate().filter(|(index, _)| index.0 > 0);
        headers.map(|(index, header)| Ok((self.section_name(index)?, header.sh_offset(self.endian).into()))).collect()
    }

    fn file(&self, cpu: &Cpu, name: &str, strict: bool) -> Result<File, Fault> {
        self.check_machine(cpu)?;
        let meanings = self.meanings(cpu)?;
        match self.header.e_type(self.endian) {
            elf::ET_REL => Ok(File::Object(self.object(cpu, name, &meanings, strict)?)),
            elf::ET_EXEC => Ok(File::Program(self.program(cpu)?)),
            elf::ET_DYN if !strict => Ok(File::Program(self.program(cpu)?)),
            elf::ET_DYN => Err(Fault("it is a shared or position-independent file; link it statically".into())),
            _ => Err(Fault("it is neither an object nor a program".into())),
        }
    }

    fn check_machine(&self, cpu: &Cpu) -> Result<(), Fault> {
        let describe = |machine: u16, wide: bool, endian: Endianness| {
            let order = if endian == Endianness::Big { "big" } else { "little" };
            format!("{}-bit {order}-endian ELF for machine {machine}", if wide { 64 } else { 32 })
        };
        let found = describe(self.header.e_machine(self.endian).0, is_wide(self.bytes), self.endian);
        let expected = describe(cpu.elf.machine, super::is_wide(cpu), super::endianness(cpu));
        if found == expected { Ok(()) } else { Err(Fault(format!("it is {found}, and `{}` has {expected}", cpu.name))) }
    }

    fn meanings(&self, cpu: &Cpu) -> Result<Meanings, Fault> {
        let mut meanings = Meanings::from_iter([(0, None)]);
        for named in &cpu.elf.relocations {
            let meaning = |patch| (Arc::new(patch), named.kind, named.paired.is_some());
            meanings.insert(named.number, named.patch.clone().map(meaning));
        }
        if let Some((_, section)) = self.sections.section_by_name(self.endian, notes::SECTION.as_bytes()) {
            for unnamed in notes::read(cpu, section.data(self.endian, self.bytes)?).map_err(Fault)? {
                meanings
                    .insert(unnamed.number, Some((Arc::new(unnamed.patch), RelocationKind::Address, unnamed.paired)));
            }
        }
        Ok(meanings)
    }

    fn section_name(&self, index: SectionIndex) -> Result<String, Fault> {
        Ok(text(self.sections.section_name(self.endian, self.sections.section(index)?)?))
    }

    /// `None` for a table about other sections, or one that is meant for another tool.
    fn section(&self, cpu: &Cpu, index: SectionIndex, header: &Elf::SectionHeader) -> Result<Option<Section>, Fault> {
        let (flags, section_type) = (header.sh_flags(self.endian), header.sh_type(self.endian));
        let has = |flag: elf::SectionFlags| flags.0 & flag.0 != 0;
        let kind = match section_type {
            _ if has(elf::SHF_EXCLUDE) || has(elf::SHF_COMPRESSED) => return Ok(None),
            elf::SHT_PROGBITS if !has(elf::SHF_ALLOC) => SectionKind::Unloaded,
            _ if !has(elf::SHF_ALLOC) => return Ok(None),
            elf::SHT_NOBITS => SectionKind::Zeroed,
            _ if has(elf::SHF_EXECINSTR) => SectionKind::Code,
            _ if has(elf::SHF_WRITE) => SectionKind::Data,
            _ => SectionKind::ReadOnly,
        };
        let mut name = self.section_name(index)?;
        if has(elf::SHF_TLS) && !crate::is_thread_local(&name) {
            name = format!("{}.{name}", if kind == SectionKind::Zeroed { ".tbss" } else { ".tdata" });
        }
        let unit = cpu.memories[kind.memory(cpu)].bytes_per_unit() as u64;
        let size: u64 = header.sh_size(self.endian).into();
        let alignment = header.sh_addralign(self.endian).into().max(1);
        if !size.is_multiple_of(unit) || alignment > u32::MAX.into() {
            return Err(damaged(format!("`{name}` has an impossible size or alignment")));
        }
        let bytes = header.data(self.endian, self.bytes)?.to_vec();
        Ok(Some(Section {
            name,
            kind,
            alignment,
            size: size / unit,
            bytes,
            relocations: Vec::new(),
            lines: Vec::new(),
        }))
    }

    /// Sections and symbols, which objects and programs have in common. A symbol's index is one less than in ELF.
    fn contents(&self, cpu: &Cpu, skips: impl Fn(&str) -> bool) -> Result<(Object, Kept), Fault> {
        let mut object = Object::default();
        let mut kept = vec![None; self.sections.len()];
        let mut copied = 0;
        for (index, header) in self.sections.enumerate() {
            if let Some(section) = self.section(cpu, index, header)?.filter(|section| !skips(&section.name)) {
                copied += section.bytes.len();
                if copied > self.bytes.len() {
                    return Err(damaged("its sections overlap"));
                }
                kept[index.0] = Some(object.sections.push(section));
            }
        }
        for (index, symbol) in self.symbols.enumerate().filter(|(index, _)| index.0 > 0) {
            object.symbols.push(self.symbol(index, symbol, &kept)?);
        }
        Ok((object, kept))
    }

    fn symbol(&self, index: SymbolIndex, symbol: &Elf::Sym, kept: &Kept) -> Result<Symbol, Fault> {
        let mut name = text(self.symbols.symbol_name(self.endian, symbol)?);
        let value: u64 = symbol.st_value(self.endian).into();
        let mut binding = match symbol.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        };
        let kind = match symbol.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT | elf::STT_COMMON | elf::STT_TLS => SymbolKind::Data,
            elf::STT_SECTION => SymbolKind::Section,
            elf::STT_FILE => SymbolKind::File,
            _ => SymbolKind::Unknown,
        };
        let location = match self.symbols.symbol_section(self.endian, symbol, index)? {
            Some(section) => {
                // Every object that needs a group brings a copy of it, and any one of them will do.
                let flags = self.sections.section(section)?.sh_flags(self.endian);
                if flags.0 & elf::SHF_GROUP.0 != 0 && binding == Binding::Global {
                    binding = Binding::Weak;
                }
                if kind == SymbolKind::Section {
                    name = self.section_name(section)?;
                }
                kept[section.0].map_or(Location::Undefined, |section| Location::In(section, value))
            }
            None if symbol.is_absolute(self.endian) => Location::Absolute(value as i64),
            None if symbol.is_common(self.endian) => Location::Common { alignment: value.max(1) },
            None => Location::Undefined,
        };
        Ok(Symbol { name, binding, kind, location, size: symbol.st_size(self.endian).into() })
    }

    /// Nothing, unless the section is a table of relocations.
    fn entries(&self, header: &Elf::SectionHeader) -> Result<Vec<Entry>, Fault> {
        let endian = self.endian;
        let explicit =
            header.rela(endian, self.bytes)?.into_iter().flat_map(|(entries, _)| entries).map(|entry| Entry {
                offset: entry.r_offset(endian).into(),
                number: entry.r_type(endian, false).0,
                symbol: entry.r_sym(endian, false) as usize,
                addend: Some(entry.r_addend(endian).into()),
            });
        let in_place =
            header.rel(endian, self.bytes)?.into_iter().flat_map(|(entries, _)| entries).map(|entry| Entry {
                offset: entry.r_offset(endian).into(),
                number: entry.r_type(endian).0,
                symbol: entry.r_sym(endian) as usize,
                addend: None,
            });
        Ok(explicit.chain(in_place).collect())
    }

    /// Other toolchains' debugging and unwinding tables use relocations that no program needs. They are
    /// left out, all together, rather than half relocated.
    fn has_foreign_tables(&self, meanings: &Meanings) -> Result<bool, Fault> {
        for header in self.sections.iter() {
            if [elf::SHT_REL, elf::SHT_RELA].contains(&header.sh_type(self.endian))
                && is_table(&self.section_name(header.info_link(self.endian))?)
                && self.entries(header)?.iter().any(|entry| !meanings.contains_key(&entry.number))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn object(&self, cpu: &Cpu, name: &str, meanings: &Meanings, strict: bool) -> Result<Object, Fault> {
        let skips_tables = strict && self.has_foreign_tables(meanings)?;
        let (mut object, kept) = self.contents(cpu, |name| skips_tables && is_table(name))?;
        object.name = name.into();
        // No arithmetic of a narrower CPU would wrap a 32-bit value back to the negative number that it was.
        if strict && super::width(cpu) < 32 {
            for symbol in object.symbols.values_mut() {
                if let Location::Absolute(value) = &mut symbol.location {
                    *value = (*value as i32).into();
                }
            }
        }
        self.add_relocations(cpu, &mut object, &kept, meanings, strict)?;
        Ok(object)
    }

    fn add_relocations(
        &self,
        cpu: &Cpu,
        object: &mut Object,
        kept: &Kept,
        meanings: &Meanings,
        strict: bool,
    ) -> Result<(), Fault> {
        // ELF's symbol 0, for a relocation that has only an addend.
        let mut zero = None;
        for header in self.sections.iter() {
            let Some(&Some(id)) = kept.get(header.info_link(self.endian).0) else { continue };
            let entries = self.entries(header)?;
            if !entries.is_empty() && !object.sections[id].relocations.is_empty() {
                return Err(damaged("a section has two tables of relocations"));
            }
            for Entry { offset, number, symbol, addend } in entries {
                let (patch, kind, paired) = match meanings.get(&number) {
                    Some(Some(meaning)) => meaning.clone(),
                    None if strict => {
                        let (section, cpu) = (&object.sections[id].name, &cpu.name);
                        let missing = format!("the description of `{cpu}` has no `relocation` with that number");
                        return Err(Fault(format!("`{section}`+{offset:#x} has relocation {number}, and {missing}")));
                    }
                    _ => continue,
                };
                let symbol = match symbol {
                    0 => *zero.get_or_insert_with(|| object.symbols.push(zero_symbol())),
                    index if index < self.symbols.len() => SymbolId::new(index - 1),
                    _ => return Err(damaged("a relocation names no symbol")),
                };
                let mut relocation = Relocation { offset, symbol, kind, addend: 0, patch, paired, span: Span::NONE };
                let section = &mut object.sections[id];
                if !section.holds(cpu, &relocation) {
                    return Err(damaged(format!("a relocation lies outside `{}`", section.name)));
                }
                let memory = section.kind.memory(cpu);
                let field = &section.bytes[offset as usize * cpu.memories[memory].bytes_per_unit()..];
                relocation.addend = addend.unwrap_or_else(|| relocation.patch.addend_in(cpu, memory, field));
                section.relocations.push(relocation);
            }
        }
        Ok(())
    }

    /// How far from its address a section is loaded. The segments are in the order of the file.
    fn load_shift(&self, segments: &[&Elf::ProgramHeader], address: u64, offset: u64) -> Option<u64> {
        let before = &segments[..segments.partition_point(|segment| segment.p_offset(self.endian).into() <= offset)];
        // A segment that has no bytes can start at the same offset as its neighbour.
        before.iter().rev().take(2).find_map(|segment| {
            let start: u64 = segment.p_vaddr(self.endian).into();
            let inside = address.checked_sub(start)? < segment.p_memsz(self.endian).into();
            inside.then(|| segment.p_paddr(self.endian).into().wrapping_sub(start))
        })
    }

    fn program(&self, cpu: &Cpu) -> Result<Program, Fault> {
        let (contents, kept) = self.contents(cpu, |_| false)?;
        let segments = self.header.program_headers(self.endian, self.bytes)?;
        let mut segments: Vec<_> =
            segments.iter().filter(|segment| segment.p_type(self.endian) == elf::PT_LOAD).collect();
        segments.sort_by_key(|segment| segment.p_offset(self.endian).into());
        let headers = self.sections.iter().zip(&kept).filter_map(|(header, kept)| kept.map(|_| header));
        let mut program = Program { entry: self.header.e_entry(self.endian).into(), ..Program::default() };
        for ((_, section), header) in contents.sections.into_iter().zip(headers) {
            let (address, offset): (u64, u64) =
                (header.sh_addr(self.endian).into(), header.sh_offset(self.endian).into());
            let shift = self.load_shift(&segments, address, offset);
            let Section { name, kind, alignment, size, bytes, lines, .. } = section;
            let load_address = address.wrapping_add(shift.filter(|_| kind != SectionKind::Unloaded).unwrap_or(0));
            let memory = kind.memory(cpu);
            program.sections.push(PlacedSection {
                name,
                kind,
                memory,
                address,
                load_address,
                alignment,
                size,
                bytes,
                lines,
            });
        }
        if program.loaded().any(|section| section.address.max(section.load_address).checked_add(section.size).is_none())
        {
            return Err(damaged("a section runs past the end of memory"));
        }
        if program.sections.is_empty() && !segments.is_empty() {
            return Err(Fault("its section headers have been removed".into()));
        }
        for (_, Symbol { name, binding, kind, location, size }) in contents.symbols {
            let (section, address) = match location {
                _ if kind == SymbolKind::Section => continue,
                Location::In(section, address) => (Some(section.index()), address),
                Location::Absolute(address) => (None, address as u64),
                Location::Undefined | Location::Common { .. } => continue,
            };
            program.symbols.push(PlacedSymbol { name, binding, kind, section, address, size });
        }
        Ok(program)
    }
}

fn is_table(section: &str) -> bool {
    section.starts_with(".debug") || section == ".eh_frame"
}

fn zero_symbol() -> Symbol {
    let location = Location::Absolute(0);
    Symbol { name: String::new(), binding: Binding::Local, kind: SymbolKind::Unknown, location, size: 0 }
}
