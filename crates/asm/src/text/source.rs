//! A program as text that assembles to the same bytes.

use std::fmt::Write;

use isacc_bits::signed;
use isacc_cpu::{Cpu, Instruction};
use isacc_object::{Binding, PlacedSection, Program, SectionKind};
use isacc_source::Span;
use rustc_hash::FxHashSet;

use super::pieces::{Label, Labels, Piece, Splitter, is_relative, target};
use super::spell::{Speller, data_directive, preamble, write_units};
use crate::cursor::{Cursor, Origin};
use crate::model::fit::Verdict;
use crate::model::step::Step;
use crate::syntax::line::Line;
use crate::syntax::names::Names;
use crate::unit::Unit;

/// Says whether lines assemble to given units, by reading them as the assembler would.
pub struct Verifier<'a>(Unit<'a>);

impl<'a> Verifier<'a> {
    pub fn new(cpu: &'a Cpu) -> Verifier<'a> {
        Verifier(Unit::new(cpu))
    }

    /// Whether a line can become only one thing, wherever its labels lie.
    pub fn is_unambiguous(&mut self, text: &str, names: &Names) -> bool {
        let line = Line { cursor: Cursor::new(text, Origin::Made(Span::NONE)), splices: &[], names: Some(names) };
        self.0.select(line).is_ok_and(|candidates| candidates.len() == 1)
    }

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
        verifier: Verifier::new(cpu),
        written: FxHashSet::default(),
        text: preamble(cpu),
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
