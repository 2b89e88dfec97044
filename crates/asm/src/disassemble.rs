//! Code as text: for reading, in the manner of `objdump`, and for assembling again.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Bound;

use isacc_bits::signed;
use isacc_cpu::{Cpu, Decoder, DialectId, Elf, Instruction, OperandId, OperandKind};
use isacc_object::{Binding, Location, Object, PlacedSection, Program, SectionKind, SymbolKind};
use isacc_source::Span;
use rustc_hash::FxHashSet;

use crate::cursor::{Cursor, Origin};
use crate::game::Names;
use crate::grammar::Line;
use crate::spell::{Speller, displaced, integer_directive, write_units};
use crate::step::{Step, Verdict};
use crate::unit::Unit;

/// A symbol that names an address.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub address: u64,
    pub name: &'a str,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub size: u64,
}

/// Labels in order of address; at one address, the best name is last.
/// With them, the addresses at which marks say that data (`true`) or instructions start.
pub struct Labels<'a>(Vec<Label<'a>>, BTreeMap<u64, bool>);

impl<'a> Labels<'a> {
    fn new(labels: impl Iterator<Item = Label<'a>>) -> Labels<'a> {
        let is_shown = |label: &Label| {
            !matches!(label.kind, SymbolKind::Section | SymbolKind::File) && !label.name.starts_with(".L")
        };
        let (marks, mut labels): (Vec<Label>, _) = labels.filter(is_shown).partition(|label| Elf::is_mark(label.name));
        labels.sort_by_key(|label| (label.address, label.kind != SymbolKind::Unknown, label.binding != Binding::Local));
        Labels(labels, marks.iter().map(|mark| (mark.address, mark.name.starts_with(Elf::DATA_MARK))).collect())
    }

    fn is_data(&self, address: u64) -> bool {
        let is_within = |label: &Label| label.kind == SymbolKind::Data && address - label.address < label.size;
        self.before(address).is_some_and(is_within) || self.1.range(..=address).next_back().is_some_and(|mark| *mark.1)
    }

    /// The next address at which a label or a mark is.
    fn next_boundary(&self, address: u64) -> u64 {
        let mark = self.1.range((Bound::Excluded(address), Bound::Unbounded)).next();
        self.next_address(address).min(mark.map_or(u64::MAX, |mark| *mark.0))
    }

    /// The symbols of those sections of a program that pass the test.
    pub fn of_program(program: &'a Program, test: impl Fn(usize) -> bool) -> Labels<'a> {
        Labels::new(program.symbols.iter().filter(|symbol| symbol.section.is_some_and(&test)).map(|symbol| Label {
            address: symbol.address,
            name: &symbol.name,
            binding: symbol.binding,
            kind: symbol.kind,
            size: symbol.size,
        }))
    }

    pub fn at(&self, address: u64) -> &[Label<'a>] {
        let start = self.0.partition_point(|label| label.address < address);
        &self.0[start..self.0.partition_point(|label| label.address <= address)]
    }

    /// The nearest label at or before an address.
    pub fn before(&self, address: u64) -> Option<&Label<'a>> {
        self.0[..self.0.partition_point(|label| label.address <= address)].last()
    }

    pub fn next_address(&self, address: u64) -> u64 {
        self.0.get(self.0.partition_point(|label| label.address <= address)).map_or(u64::MAX, |label| label.address)
    }

    pub fn describe(&self, address: u64) -> Option<String> {
        self.before(address).map(|label| match address - label.address {
            0 => label.name.to_owned(),
            offset => format!("{}+{offset:#x}", label.name),
        })
    }
}

/// An instruction, or a few units of data.
pub struct Piece<'a> {
    pub address: u64,
    pub units: &'a [u64],
    pub instruction: Option<Instruction>,
}

pub struct Splitter<'a> {
    cpu: &'a Cpu,
    decoder: Decoder<'a>,
    /// How far to move on from something that is no instruction.
    pub stride: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(cpu: &'a Cpu) -> Splitter<'a> {
        let length = |rule| {
            let choices = cpu.choose(rule, &mut |_| 0);
            cpu.length(&cpu.flatten_unprefixed(rule, &choices).unwrap_or_else(|| cpu.flatten(rule, &choices)))
        };
        let shortest = cpu.instructions().map(length).min();
        Splitter { cpu, decoder: Decoder::new(cpu), stride: shortest.unwrap_or(1).max(1) as usize }
    }

    /// Splits code. No piece crosses a label, and what a symbol calls data is not decoded.
    pub fn split<'b>(
        &'b self,
        mut units: &'b [u64],
        mut address: u64,
        labels: &'b Labels,
    ) -> impl Iterator<Item = Piece<'b>> {
        std::iter::from_fn(move || {
            let room = &units[..units.len().min((labels.next_boundary(address) - address).max(1) as usize)];
            let instruction = self.decoder.decode(room, address).filter(|_| !labels.is_data(address));
            let length = instruction.as_ref().map_or(self.stride, |found| self.cpu.length(&found.rule) as usize);
            let piece = Piece { address, units: units.split_off(..length.min(room.len()))?, instruction };
            address = address.wrapping_add(piece.units.len() as u64);
            (!piece.units.is_empty()).then_some(piece)
        })
    }
}

/// Units in hexadecimal, in the order of their addresses.
pub fn hexadecimal(units: &[u64], width: u32) -> String {
    let digits = width.div_ceil(4) as usize;
    units.iter().map(|unit| format!("{unit:0digits$x}")).collect::<Vec<_>>().join(" ")
}

fn data_directive(cpu: &Cpu, units: &[u64]) -> String {
    if units.len() as u32 * cpu.code_memory().unit <= 64 {
        format!("{} {:#x}", integer_directive(units.len() as u64), cpu.join_units(cpu.code, units))
    } else {
        format!(".byte {}", units.iter().map(|unit| format!("{unit:#x}")).collect::<Vec<_>>().join(", "))
    }
}

fn is_relative(instruction: &Instruction, operand: OperandId) -> bool {
    instruction.rule.encoding.fields.iter().any(|field| field.operand == operand && field.formula.uses_pc())
}

/// The operand that is an address, as a label.
pub fn target(instruction: &Instruction, labels: &Labels) -> Option<String> {
    let mut operands = instruction.rule.operands.iter().zip(&instruction.arguments);
    let (_, &address) =
        operands.find(|((id, operand), _)| operand.kind == OperandKind::Address || is_relative(instruction, *id))?;
    labels.describe(address as u64)
}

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

/// Says whether lines assemble to given units, by reading them as the assembler would.
pub struct Verifier<'a>(pub Unit<'a>);

impl Verifier<'_> {
    /// The instruction as a line that gives its units. A distance needs no relocation and no
    /// relaxation, so it is tried before an address.
    pub fn spell(&mut self, piece: &Piece, names: Option<&Names>) -> Option<String> {
        let (cpu, instruction) = (self.0.cpu, piece.instruction.as_ref()?);
        let distance = |id, value: i128| {
            let distance = signed(value.wrapping_sub(piece.address.into()) as u128, cpu.code_memory().address);
            is_relative(instruction, id).then(|| format!(".{distance:+}"))
        };
        let texts = [(cpu.print(instruction, distance), true), (cpu.print(instruction, |_, _| None), false)];
        let gives = |(text, anywhere): &(String, bool)| {
            let cursor = Cursor::new(text, Origin::Made(Span::NONE));
            self.gives(Line { cursor, splices: &[], names }, piece, *anywhere)
        };
        texts.into_iter().find(gives).map(|(text, _)| text)
    }

    /// With `anywhere`, the bits must also not depend on the address.
    fn gives(&mut self, line: Line, piece: &Piece, anywhere: bool) -> bool {
        let Ok(candidates) = self.0.select(line) else { return false };
        let (unit, here) = (&self.0, self.0.here());
        let [candidate] = &candidates[..] else { return false };
        let encode = |step: &Step| {
            let values = step.operands.iter().map(|operand| unit.scope(here).value(&operand.value).ok());
            let placed = values.map(|value| {
                value.map(|value| value.constant + if value.terms.is_empty() { 0 } else { piece.address.into() })
            });
            let instruction = Instruction { rule: step.rule.clone(), arguments: placed.collect::<Option<_>>()? };
            unit.cpu.encode(&instruction, piece.address).ok()
        };
        matches!(&candidate.steps[..], [step] if encode(step).is_some_and(|units| units[..] == *piece.units))
            && candidate.guards.is_empty()
            && candidate.literals.is_empty()
            && (!anywhere || matches!(candidate.verdict(unit.cpu, &unit.scope(here)), Verdict::Fits))
    }
}

/// A program as text that assembles to the same bytes, when each section is given its address
/// again. Bits that their own text would not give back are written as data.
pub fn program_as_source(cpu: &Cpu, program: &Program) -> String {
    let mut writer = SourceWriter {
        cpu,
        speller: Speller::new(cpu),
        verifier: Verifier(Unit::new(cpu)),
        written: FxHashSet::default(),
        text: crate::spell::preamble(cpu),
    };
    let splitter = Splitter::new(cpu);
    for (index, section) in program.sections.iter().enumerate().filter(|(_, section)| section.size > 0) {
        writer.section(&splitter, section, &Labels::of_program(program, |other| other == index));
    }
    writer.text
}

struct SourceWriter<'a> {
    cpu: &'a Cpu,
    speller: Speller,
    verifier: Verifier<'a>,
    /// Local symbols of different objects may share a name.
    written: FxHashSet<&'a str>,
    text: String,
}

impl<'a> SourceWriter<'a> {
    fn section(&mut self, splitter: &Splitter, section: &PlacedSection, labels: &Labels<'a>) {
        let _ = writeln!(
            self.text,
            "\t{}\t/* at {:#x} */",
            self.speller.section(&section.name, section.kind),
            section.address
        );
        let units: Vec<u64> = self.cpu.units_from_bytes(section.memory, &section.bytes).collect();
        if section.kind == SectionKind::Code {
            for piece in splitter.split(&units, section.address, labels) {
                self.labels(labels.at(piece.address));
                let line = self.line(&piece, labels);
                self.text.extend(["\t", &line, "\n"]);
            }
            return;
        }
        let mut offset = 0;
        while offset < section.size {
            let address = section.address.wrapping_add(offset);
            let length = (labels.next_address(address) - address).clamp(1, section.size - offset);
            self.labels(labels.at(address));
            match units.get(offset as usize..(offset + length) as usize) {
                Some(units) => write_units(units, &mut self.text),
                None => self.text += &format!("\t.zero {length}\n"),
            }
            offset += length;
        }
    }

    fn labels(&mut self, labels: &[Label<'a>]) {
        for label in labels.iter().filter(|label| !label.name.is_empty() && self.written.insert(label.name)) {
            let name = self.speller.name(label.name);
            if label.binding != Binding::Local {
                self.text.extend(["\t.globl ", &name, "\n"]);
            }
            self.text.extend([&name, ":\n"]);
        }
    }

    fn line(&mut self, piece: &Piece, labels: &Labels) -> String {
        let Some(instruction) = &piece.instruction else { return data_directive(self.cpu, piece.units) };
        let remark = |text: String| format!("\t/* {} */", text.replace("*/", "* /"));
        match self.verifier.spell(piece, None) {
            Some(text) => text + &target(instruction, labels).map(remark).unwrap_or_default(),
            None => data_directive(self.cpu, piece.units) + &remark(self.cpu.print(instruction, |_, _| None)),
        }
    }
}
