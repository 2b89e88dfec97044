//! Listings: each source line beside the addresses and units that it became.

use std::fmt::Write;

use isacc_cpu::{Cpu, MemoryId};
use isacc_object::{Object, Program};
use isacc_source::{FileId, Sources, Span, printable};

use super::spell::hexadecimal;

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
    let memory = &cpu.memories[section.memory];
    let (digits, unit_digits) = (memory.address.div_ceil(4) as usize, memory.unit.div_ceil(4) as usize);
    let width = memory.bytes_per_unit();
    let row = ROW_DIGITS / unit_digits;
    let column = row * (unit_digits + 1);
    let stretches = stretches(sources, section.lines);
    let ends = stretches.iter().skip(1).map(|next| next.offset as usize).chain([section.bytes.len() / width]);
    let (mut text, mut shown) = (String::new(), None);
    for (stretch, end) in stretches.iter().zip(ends) {
        let own = section.bytes.get(stretch.offset as usize * width..end * width);
        let Some(own) = own.filter(|own| !own.is_empty()) else { continue };
        let mut source = String::new();
        if let Some((file, number)) = stretch.line.and_then(|(id, number)| Some((sources.file(id)?, number))) {
            if shown.replace(file.id) != Some(file.id) {
                let _ = writeln!(text, "{}:", printable(&file.path.to_string_lossy()));
            }
            source = format!("{number:5}  {}", printable(file.line(number)));
        }
        for (index, bytes) in own.chunks(row * width).enumerate().take(MOST_ROWS) {
            let units = Vec::from_iter(cpu.units_from_bytes(section.memory, bytes));
            let address = section.address + stretch.offset + (index * row) as u64;
            let line = format!(
                "{address:0digits$x}  {:column$}{}",
                hexadecimal(&units, memory.unit),
                std::mem::take(&mut source)
            );
            text.extend([line.trim_end(), "\n"]);
        }
        if let Some(more @ 1..) = (own.len() / width).checked_sub(MOST_ROWS * row) {
            let _ = writeln!(text, "{:digits$}  and {more} more", "");
        }
    }
    if text.is_empty() { text } else { format!("section {}\n{text}\n", printable(section.name)) }
}
