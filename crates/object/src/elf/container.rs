//! What objects and programs share when they are written: headers, sections, symbols and their names.

use isacc_cpu::Cpu;
use isacc_source::Diagnostic;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader, Sym};
use object::{Endian, Endianness, elf};

use super::notes::{self, Unnamed};
use crate::{Binding, SectionKind, SymbolKind, is_thread_local};

pub fn unwritable(what: &str, why: impl AsRef<str>) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot write {what} as ELF: {}", why.as_ref()))
}

pub fn encoder(cpu: &Cpu) -> Encoder<Endianness> {
    Encoder::new(super::endianness(cpu), super::is_wide(cpu), elf::Machine(cpu.elf.machine))
}

fn add_name(table: &mut Vec<u8>, name: &str) -> u32 {
    if name.is_empty() {
        return 0;
    }
    let offset = table.len() as u32;
    table.extend(name.bytes().chain([0]));
    offset
}

/// Where a symbol is, in ELF's terms.
pub enum Home {
    /// An index among the sections that were added, from 0.
    Section(usize),
    Special(elf::SymbolSection),
}

/// A file being written. Contents are appended as they come, and the headers are filled in last.
pub struct Container<'a> {
    cpu: &'a Cpu,
    pub encoder: Encoder<Endianness>,
    pub bytes: Vec<u8>,
    sections: Vec<SectionHeader>,
    section_names: Vec<u8>,
    symbols: Vec<Sym>,
    symbol_names: Vec<u8>,
}

impl<'a> Container<'a> {
    pub fn new(cpu: &'a Cpu, segments: usize) -> Container<'a> {
        Container {
            cpu,
            encoder: encoder(cpu),
            bytes: vec![0; super::header_size(cpu, segments) as usize],
            sections: Vec::new(),
            section_names: vec![0],
            symbols: Vec::new(),
            symbol_names: vec![0],
        }
    }

    /// Adds contents to the file and gives their offset.
    pub fn append(&mut self, contents: &[u8]) -> u64 {
        let offset = self.bytes.len().next_multiple_of(self.encoder.address_size() as usize);
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(contents);
        offset as u64
    }

    /// The header of a section of the model, as yet without address and offset.
    pub fn header(&self, name: &str, kind: SectionKind, size: u64, alignment: u64) -> SectionHeader {
        let sh_type = match kind {
            SectionKind::Zeroed => elf::SHT_NOBITS,
            _ if name.starts_with(".init_array") => elf::SHT_INIT_ARRAY,
            _ if name.starts_with(".fini_array") => elf::SHT_FINI_ARRAY,
            _ if name.starts_with(".preinit_array") => elf::SHT_PREINIT_ARRAY,
            _ => elf::SHT_PROGBITS,
        };
        let sh_flags = match kind {
            SectionKind::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            SectionKind::ReadOnly => elf::SHF_ALLOC,
            SectionKind::Data | SectionKind::Zeroed if is_thread_local(name) => {
                elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_TLS
            }
            SectionKind::Data | SectionKind::Zeroed => elf::SHF_ALLOC | elf::SHF_WRITE,
            SectionKind::Unloaded => elf::SectionFlags(0),
        };
        let sh_size = size.saturating_mul(self.cpu.memories[kind.memory(self.cpu)].bytes_per_unit() as u64);
        SectionHeader { sh_type, sh_flags, sh_size, sh_addralign: alignment, ..SectionHeader::default() }
    }

    /// Gives the section's ELF index.
    pub fn add_header(&mut self, name: &str, header: SectionHeader) -> u32 {
        self.sections.push(SectionHeader { sh_name: add_name(&mut self.section_names, name), ..header });
        self.sections.len() as u32
    }

    pub fn add_table(&mut self, name: &str, header: SectionHeader, contents: &[u8]) -> u32 {
        let sh_offset = self.append(contents);
        self.add_header(name, SectionHeader { sh_offset, sh_size: contents.len() as u64, ..header })
    }

    /// Adds what other toolchains, and what ours, must know about the file.
    pub fn add_notes(&mut self, relocations: &[Unnamed]) -> Result<(), String> {
        if let Some(attributes) = &self.cpu.elf.attributes {
            self.add_attributes(attributes);
        }
        if let Some(text) = notes::write(self.cpu, relocations)? {
            let header = SectionHeader { sh_type: elf::SHT_PROGBITS, sh_flags: elf::SHF_EXCLUDE, ..Default::default() };
            self.add_table(notes::SECTION, header, text.as_bytes());
        }
        Ok(())
    }

    /// Gives the symbol's ELF index. Local symbols have to be added first.
    pub fn add_symbol(
        &mut self,
        name: &str,
        binding: Binding,
        kind: SymbolKind,
        home: Home,
        value: u64,
        size: u64,
    ) -> u32 {
        let binding = match binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let (kind, name) = match kind {
            SymbolKind::Unknown => (elf::STT_NOTYPE, name),
            SymbolKind::Function => (elf::STT_FUNC, name),
            SymbolKind::Data => (elf::STT_OBJECT, name),
            SymbolKind::Section => (elf::STT_SECTION, ""),
            SymbolKind::File => (elf::STT_FILE, name),
        };
        let (section, st_shndx) = match home {
            Home::Section(index) => (Some(index as u32 + 1), elf::SHN_UNDEF),
            Home::Special(special) => (None, special),
        };
        self.symbols.push(Sym {
            section,
            st_name: add_name(&mut self.symbol_names, name),
            st_info: elf::SymbolInfo::new(binding, kind),
            st_other: elf::SymbolOther(0),
            st_shndx,
            st_value: value,
            st_size: size,
        });
        self.symbols.len() as u32
    }

    /// Says that the symbol which was added last is a thread's own.
    pub fn mark_thread_local(&mut self) {
        if let Some(symbol) = self.symbols.last_mut() {
            symbol.st_info = elf::SymbolInfo::new(symbol.st_info.st_bind(), elf::STT_TLS);
        }
    }

    /// Writes the symbols that were added, and gives the index of their table.
    pub fn add_symbol_table(&mut self) -> u32 {
        let (mut table, mut long_indices) = (Vec::new(), vec![0; 4]);
        self.encoder.null_symbol(&mut table);
        for symbol in &self.symbols {
            let index = self.encoder.symbol(&mut table, symbol).unwrap_or(0);
            long_indices.extend(self.encoder.endian().write_u32(index));
        }
        let locals = self.symbols.partition_point(|symbol| symbol.st_info.st_bind() == elf::STB_LOCAL) as u32;
        let names = std::mem::take(&mut self.symbol_names);
        let names = self.add_table(".strtab", self.encoder.strtab_section_header(), &names);
        let index = self.add_table(".symtab", self.encoder.symtab_section_header(names, locals + 1), &table);
        if long_indices.iter().any(|&byte| byte != 0) {
            self.add_table(".symtab_shndx", self.encoder.symtab_shndx_section_header(index), &long_indices);
        }
        index
    }

    pub fn finish(
        mut self,
        e_type: elf::FileType,
        e_entry: u64,
        segments: &[ProgramHeader],
    ) -> Result<Vec<u8>, String> {
        let shstrtab_index = self.add_header(".shstrtab", self.encoder.strtab_section_header());
        let names = std::mem::take(&mut self.section_names);
        let last = self.sections.len() - 1;
        (self.sections[last].sh_offset, self.sections[last].sh_size) = (self.append(&names), names.len() as u64);
        let highest = if self.encoder.is_64() { u64::MAX } else { u32::MAX.into() };
        if self.sections.iter().any(|section| section.sh_size.max(section.sh_offset).max(section.sh_addr) > highest) {
            return Err("a section is too large for 32-bit ELF".into());
        }
        let layout = FileHeaderLayout {
            e_phoff: if segments.is_empty() { 0 } else { self.encoder.file_header_size() },
            segment_num: segments.len() as u32,
            e_shoff: self.append(&[]),
            section_num: shstrtab_index + 1,
            shstrtab_index,
        };
        self.encoder.null_section_header(&mut self.bytes, &layout);
        for section in &self.sections {
            self.encoder.section_header(&mut self.bytes, section);
        }
        let (e_machine, e_flags) = (elf::Machine(self.cpu.elf.machine), elf::FileFlags(self.cpu.elf.flags));
        let header = FileHeader { e_type, e_machine, e_entry, e_flags, ..FileHeader::default() };
        let mut headers = Vec::new();
        self.encoder.file_header(&mut headers, &header, &layout).map_err(|error| error.to_string())?;
        for segment in segments {
            self.encoder.program_header(&mut headers, segment);
        }
        self.bytes[..headers.len()].copy_from_slice(&headers);
        Ok(self.bytes)
    }
}
