//! Listings: each source line beside the addresses and units that it became.

use std::fmt::Write;

use isacc_cpu::{Cpu, MemoryId};
use isacc_object::{Object, Program};
use isacc_source::{FileId, Sources, Span};

use crate::disassemble::hexadecimal;

/// The hexadecimal digits in a row, and the rows for one line, beyond which its units are only counted.
const ROW_DIGITS: usize = 16;
const MOST_ROWS: usize = 64;

/// The units of a section that came from one line of source, or from none.
pub struct Stretch {
    pub offset: u64,
    pub line: Option<(FileId, u32)>,
}

pub fn stretches(sources: &Sources, lines: &[(u64, Span)]) -> Vec<Stretch> {
    let line = |span: Span| Some((span.file, sources.file(span.file)?.line_number(span.start)));
    let mut stretches = vec![Stretch { offset: 0, line: None }];
    for &(offset, span) in lines {
        stretches.pop_if(|last| last.offset == offset);
        if stretches.last().is_none_or(|last| last.line != line(span)) {
            stretches.push(Stretch { offset, line: line(span) });
        }
    }
    stretches
}

struct Listed<'a> {
    name: &'a str,
    memory: MemoryId,
    address: u64,
    bytes: &'a [u8],
    lines: &'a [(u64, Span)],
}

/// A listing of an object. Fields that the linker fills show as zeros.
pub fn object_listing(cpu: &Cpu, sources: &Sources, object: &Object) -> String {
    let listed = object.sections.values().map(|section| Listed {
        name: &section.name,
        memory: section.kind.memory(cpu),
        address: 0,
        bytes: &section.bytes,
        lines: &section.lines,
    });
    listed.map(|section| list(cpu, sources, section)).collect()
}

/// A listing of a program that was built in this run, with its final addresses and bits.
pub fn program_listing(cpu: &Cpu, sources: &Sources, program: &Program) -> String {
    let listed = program.loaded().map(|section| Listed {
        name: &section.name,
        memory: section.memory,
        address: section.address,
        bytes: &section.bytes,
        lines: &section.lines,
    });
    listed.map(|section| list(cpu, sources, section)).collect()
}

fn list(cpu: &Cpu, sources: &Sources, section: Listed) -> String {
    let units: Vec<u64> = cpu.units_from_bytes(section.memory, section.bytes).collect();
    let memory = &cpu.memories[section.memory];
    let (digits, unit_digits) = (memory.address.div_ceil(4) as usize, memory.unit.div_ceil(4) as usize);
    let row = ROW_DIGITS / unit_digits;
    let column = row * (unit_digits + 1);
    let stretches = stretches(sources, section.lines);
    let ends = stretches.iter().skip(1).map(|next| next.offset as usize).chain([units.len()]);
    let (mut text, mut shown) = (String::new(), None);
    for (stretch, end) in stretches.iter().zip(ends) {
        let Some(own) = units.get(stretch.offset as usize..end).filter(|own| !own.is_empty()) else { continue };
        let mut source = String::new();
        if let Some((file, number)) = stretch.line.and_then(|(id, number)| Some((sources.file(id)?, number))) {
            if shown.replace(file.id) != Some(file.id) {
                let _ = writeln!(text, "{}:", file.path.display());
            }
            source = format!("{number:5}  {}", file.line(number));
        }
        for (index, units) in own.chunks(row).enumerate().take(MOST_ROWS) {
            let address = section.address + stretch.offset + (index * row) as u64;
            let line = format!(
                "{address:0digits$x}  {:column$}{}",
                hexadecimal(units, memory.unit),
                std::mem::take(&mut source)
            );
            text.extend([line.trim_end(), "\n"]);
        }
        if let Some(more @ 1..) = own.len().checked_sub(MOST_ROWS * row) {
            let _ = writeln!(text, "{:digits$}  and {more} more", "");
        }
    }
    if text.is_empty() { text } else { format!("section {}\n{text}\n", section.name) }
}
