//! Code as text for reading, in the manner of `objdump`.

use std::fmt::Write;

use isacc_cpu::{Cpu, DialectId};
use isacc_object::{Location, Object, Program, SectionKind};

use super::pieces::{Label, Labels, Piece, Splitter, target};
use super::spell::{data_directive, displaced, hexadecimal};

/// A section of code, with a remark for each relocation.
struct Shown<'a> {
    dialect: Option<DialectId>,
    name: &'a str,
    address: u64,
    bytes: &'a [u8],
    remarks: Vec<(u64, String)>,
}

fn show(cpu: &Cpu, splitter: &Splitter, section: Shown, labels: &Labels, text: &mut String) {
    let units: Vec<u64> = cpu.units_from_bytes(cpu.code, section.bytes).collect();
    let memory = cpu.code_memory();
    let digits = memory.address.div_ceil(4) as usize;
    let column = splitter.decoder.longest().min(8) * (memory.unit.div_ceil(4) as usize + 1);
    let mut remarks = section.remarks.iter().peekable();
    let _ = writeln!(text, "\nDisassembly of section {}:", section.name);
    for Piece { address, units, instruction } in splitter.split(&units, section.address, labels) {
        let first = (address == section.address).then_some(section.name);
        if let Some(name) = labels.at(address).last().map(|label| label.name).or(first) {
            let _ = writeln!(text, "\n{address:0digits$x} <{name}>:");
        }
        let is_within = |remark: &&(u64, String)| remark.0 < address.saturating_add(units.len() as u64);
        let line = match instruction {
            Some(instruction) => {
                let name = target(&instruction, labels).filter(|_| !remarks.peek().is_some_and(is_within));
                cpu.print_in(section.dialect, &instruction) + &name.map(|name| format!(" <{name}>")).unwrap_or_default()
            }
            None => data_directive(cpu, units),
        };
        let _ = writeln!(text, "{address:digits$x}:\t{:column$}\t{line}", hexadecimal(units, memory.unit));
        while let Some((offset, remark)) = remarks.next_if(is_within) {
            let _ = writeln!(text, "\t\t\t{offset:x}: {remark}");
        }
    }
}

/// The code of an object with its relocations, as `objdump -dr` shows it.
pub fn disassemble_object(cpu: &Cpu, object: &Object, dialect: Option<DialectId>) -> String {
    let mut labels = vec![Vec::new(); object.sections.len()];
    for symbol in object.symbols.values() {
        if let Location::In(section, address) = symbol.location {
            let label =
                Label { address, name: &symbol.name, binding: symbol.binding, kind: symbol.kind, size: symbol.size };
            labels[section.as_u32() as usize].push(label);
        }
    }
    let (splitter, mut text) = (Splitter::new(cpu), String::new());
    for (section, labels) in object.sections.values().zip(labels) {
        if section.kind == SectionKind::Code && section.size > 0 {
            let named = section.relocations.iter().zip(isacc_object::elf::relocation_names(cpu, section));
            let mut remarks: Vec<_> = named
                .map(|(relocation, name)| {
                    let target = displaced(&object.symbols[relocation.symbol].name, relocation.addend.into());
                    (relocation.offset, format!("{name}\t{target}"))
                })
                .collect();
            remarks.sort_by_key(|remark| remark.0);
            let shown = Shown { dialect, name: &section.name, address: 0, bytes: &section.bytes, remarks };
            show(cpu, &splitter, shown, &Labels::new(labels.into_iter()), &mut text);
        }
    }
    text
}

/// The code of a program, as `objdump -d` shows it.
pub fn disassemble_program(cpu: &Cpu, program: &Program, dialect: Option<DialectId>) -> String {
    let labels = Labels::of_program(program, |section| program.sections[section].memory == cpu.code);
    let (splitter, mut text) = (Splitter::new(cpu), String::new());
    for section in program.loaded().filter(|section| section.kind == SectionKind::Code) {
        let shown = Shown {
            dialect,
            name: &section.name,
            address: section.address,
            bytes: &section.bytes,
            remarks: Vec::new(),
        };
        show(cpu, &splitter, shown, &labels, &mut text);
    }
    text
}
