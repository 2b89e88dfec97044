//! Writes executables. Sections that lie close together share a segment, and each segment's place in the file
//! matches its place in a page, so that an operating system can map it.

use isacc_cpu::Cpu;
use isacc_source::Diagnostic;
use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};

use super::container::{Container, Home, encoder, unwritable};
use crate::{Binding, PlacedSection, Program, SectionKind, Segment, is_thread_local};

const PAGE: u64 = 0x1000;

/// A segment holds the gaps between its sections, which a script can make as wide as it likes.
const LARGEST_SEGMENT: u64 = 1 << 30;

/// The bytes that the headers of a file with this many segments take.
pub fn header_size(cpu: &Cpu, segments: usize) -> u64 {
    encoder(cpu).file_header_size() + segments as u64 * encoder(cpu).program_header_size()
}

pub fn write_program(cpu: &Cpu, program: &Program) -> Result<Vec<u8>, Diagnostic> {
    write(cpu, program).map_err(|why| unwritable("the program", why))
}

fn write(cpu: &Cpu, program: &Program) -> Result<Vec<u8>, String> {
    let mut segments = if program.segments.is_empty() { group(program) } else { program.segments.clone() };
    if cpu.linux.is_some() {
        add_process_segments(program, &mut segments);
    }
    let mut file = Container::new(cpu, segments.len());
    let mut offsets = vec![None; program.sections.len()];
    for segment in segments.iter().filter(|segment| segment.kind == elf::PT_LOAD.0) {
        append_segment(&mut file, cpu, program, segment, &mut offsets)?;
    }
    for (section, offset) in program.sections.iter().zip(&mut offsets) {
        let sh_offset = *offset.get_or_insert_with(|| file.append(&section.bytes));
        let header = file.header(&section.name, section.kind, section.size, section.alignment);
        file.add_header(&section.name, SectionHeader { sh_addr: section.address, sh_offset, ..header });
    }
    file.add_notes(&[])?;
    let (locals, globals): (Vec<_>, Vec<_>) =
        program.symbols.iter().partition(|symbol| symbol.binding == Binding::Local);
    for symbol in locals.into_iter().chain(globals) {
        let home = symbol.section.map_or(Home::Special(elf::SHN_ABS), Home::Section);
        file.add_symbol(&symbol.name, symbol.binding, symbol.kind, home, symbol.address, symbol.size);
    }
    if !program.symbols.is_empty() {
        file.add_symbol_table();
    }
    let mut headers: Vec<_> = segments.iter().map(|segment| segment_header(cpu, program, segment, &offsets)).collect();
    if let Some(first) = headers.iter_mut().find(|header| header.p_type == elf::PT_LOAD && cpu.linux.is_some()) {
        include_headers(first);
    }
    file.finish(elf::ET_EXEC, program.entry, &headers)
}

/// Adds the image of a thread's variables, and asks for a stack that cannot be executed.
fn add_process_segments(program: &Program, segments: &mut Vec<Segment>) {
    let mut image =
        Vec::from_iter((0..program.sections.len()).filter(|&at| is_thread_local(&program.sections[at].name)));
    image.sort_by_key(|&index| program.sections[index].address);
    let threads =
        (!image.is_empty()).then_some(Segment { kind: elf::PT_TLS.0, flags: Some(elf::PF_R.0), sections: image });
    let stack = Segment { kind: elf::PT_GNU_STACK.0, flags: Some((elf::PF_R | elf::PF_W).0), sections: Vec::new() };
    for wanted in threads.into_iter().chain([stack]) {
        if segments.iter().all(|segment| segment.kind != wanted.kind) {
            segments.push(wanted);
        }
    }
}

/// A segment that starts in the file's first page is stretched back over the headers, which `AT_PHDR` points to.
fn include_headers(first: &mut ProgramHeader) {
    let before = first.p_offset;
    if before < PAGE && first.p_paddr == first.p_vaddr && first.p_vaddr >= before && first.p_filesz > 0 {
        (first.p_offset, first.p_vaddr, first.p_paddr) = (0, first.p_vaddr - before, first.p_paddr - before);
        (first.p_filesz, first.p_memsz) = (first.p_filesz + before, first.p_memsz.saturating_add(before));
    }
}

fn is_writable(section: &PlacedSection) -> bool {
    matches!(section.kind, SectionKind::Data | SectionKind::Zeroed)
}

fn group(program: &Program) -> Vec<Segment> {
    let mut order: Vec<usize> = (0..program.sections.len()).collect();
    order.retain(|&index| program.sections[index].kind != SectionKind::Unloaded && program.sections[index].size > 0);
    order.sort_by_key(|&index| (program.sections[index].memory, program.sections[index].address));
    let adjoin = |&before: &usize, &after: &usize| {
        let (before, after) = (&program.sections[before], &program.sections[after]);
        let last = before.address.saturating_add(before.size - 1);
        let shift = |section: &PlacedSection| section.load_address.wrapping_sub(section.address);
        before.memory == after.memory
            && shift(before) == shift(after)
            && (before.kind != SectionKind::Zeroed || after.kind == SectionKind::Zeroed)
            && last < after.address
            && after.address - last <= PAGE
            && (is_writable(before) == is_writable(after) || last / PAGE == after.address / PAGE)
    };
    order.chunk_by(adjoin).map(|run| Segment { kind: elf::PT_LOAD.0, flags: None, sections: run.to_vec() }).collect()
}

/// The bytes from the start of one section to a place in another.
fn distance(cpu: &Cpu, first: &PlacedSection, section: &PlacedSection, offset: u64) -> u64 {
    let units = section.address.saturating_sub(first.address).saturating_add(offset);
    units.saturating_mul(cpu.memories[first.memory].bytes_per_unit() as u64)
}

fn append_segment(
    file: &mut Container,
    cpu: &Cpu,
    program: &Program,
    segment: &Segment,
    offsets: &mut [Option<u64>],
) -> Result<(), String> {
    let Some(first) = segment.sections.first().map(|&index| &program.sections[index]) else { return Ok(()) };
    let length = file.bytes.len() as u64;
    let start = length + first.address.wrapping_sub(length) % alignment(cpu, first);
    file.bytes.resize(start as usize, 0);
    for &index in &segment.sections {
        let section = &program.sections[index];
        if section.kind == SectionKind::Zeroed {
            offsets[index] = Some(file.bytes.len() as u64);
            continue;
        }
        let offset = distance(cpu, first, section, 0);
        if offset > LARGEST_SEGMENT || start + offset < file.bytes.len() as u64 || section.memory != first.memory {
            return Err(format!("`{}` and `{}` cannot share a segment", first.name, section.name));
        }
        file.bytes.resize((start + offset) as usize, 0);
        file.bytes.extend_from_slice(&section.bytes);
        offsets[index] = Some(start + offset);
    }
    Ok(())
}

/// Pages mean nothing where an address is not a byte's.
fn alignment(cpu: &Cpu, section: &PlacedSection) -> u64 {
    if cpu.memories[section.memory].unit == 8 { cpu.linux.as_ref().map_or(PAGE, |linux| linux.page) } else { 1 }
}

fn segment_header(cpu: &Cpu, program: &Program, segment: &Segment, offsets: &[Option<u64>]) -> ProgramHeader {
    let mut header = ProgramHeader {
        p_type: elf::ProgramType(segment.kind),
        p_flags: elf::PF_R,
        p_offset: 0,
        p_vaddr: 0,
        p_paddr: 0,
        p_filesz: 0,
        p_memsz: 0,
        p_align: 1,
    };
    if let Some(&index) = segment.sections.first() {
        let first = &program.sections[index];
        header.p_offset = offsets[index].unwrap_or(0);
        (header.p_vaddr, header.p_paddr) = (first.address, first.load_address);
        header.p_align = if header.p_type == elf::PT_LOAD { alignment(cpu, first) } else { first.alignment };
        for section in segment.sections.iter().map(|&index| &program.sections[index]) {
            header.p_memsz = header.p_memsz.max(distance(cpu, first, section, section.size));
            if section.kind != SectionKind::Zeroed {
                header.p_filesz = header.p_memsz;
            }
            if section.kind == SectionKind::Code {
                header.p_flags |= elf::PF_X;
            } else if is_writable(section) {
                header.p_flags |= elf::PF_W;
            }
        }
    }
    ProgramHeader { p_flags: segment.flags.map_or(header.p_flags, elf::ProgramFlags), ..header }
}
