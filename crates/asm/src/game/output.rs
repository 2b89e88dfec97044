//! A linked program as one file in the game's dialect.
//!
//! Instructions are decoded from the final bytes, so only what every copy of a CPU's `spec.isa`
//! spells alike is used: no pseudo-instructions, and labels only as the targets of jumps.

use std::collections::BTreeMap;
use std::fmt::Write;

use cranelift_entity::EntityRef;
use isacc_cpu::{Cpu, Instruction, OperandId, OperandKind};
use isacc_object::{PlacedSection, Program, SectionKind, SymbolKind};
use isacc_source::{Diagnostic, Sources};
use rustc_hash::FxHashSet;

use crate::syntax::names::{Names, plain_name};
use crate::text::listing::stretches;
use crate::text::pieces::{Labels, Piece, Splitter};
use crate::text::source::Verifier;
use crate::text::spell::{Speller, escaped, is_text};

/// A run of zeros this long is skipped with `@`.
const LONG_RUN: usize = 32;

/// One file that the game's assembler turns into the program's image. Source lines appear as
/// comments when the program was built in this run.
pub fn program_for_game(cpu: &Cpu, sources: &Sources, program: &Program) -> Result<String, Diagnostic> {
    let mut sections: Vec<&PlacedSection> = program.loaded().filter(|section| !section.bytes.is_empty()).collect();
    sections.sort_by_key(|section| section.load_address);
    if let Some(section) = sections.iter().find(|section| section.memory != cpu.code) {
        let message = format!("the game's assembler fills one memory, but `{}` is in another", section.name);
        return Err(Diagnostic::unplaced(message));
    }
    if cpu.code_memory().unit != 8 {
        return Err(Diagnostic::unplaced("the game's assembler counts bytes, so code memory needs `unit 8`"));
    }
    let labels = Labels::of_program(program, |section| program.sections[section].memory == cpu.code);
    let splitter = Splitter::new(cpu);
    let units: Vec<Vec<u64>> =
        sections.iter().map(|section| cpu.units_from_bytes(cpu.code, &section.bytes).collect()).collect();
    let pieces: Vec<Vec<Piece>> =
        sections.iter().zip(&units).map(|(section, units)| split(&splitter, section, units, &labels)).collect();
    let mut writer = Writer {
        cpu,
        sources,
        labels: &labels,
        targets: name_targets(cpu, &pieces, &labels),
        verifier: Verifier::new(cpu),
        names: Names::default(),
        address: 0,
        text: format!("; For the CPU `{}`. Written by isacc.\n", cpu.name),
    };
    sections.iter().zip(&pieces).for_each(|(section, pieces)| writer.section(section, pieces));
    Ok(writer.text)
}

/// Splits a section into instructions, and runs of data that end only at labels.
fn split<'a>(
    splitter: &'a Splitter,
    section: &PlacedSection,
    mut units: &'a [u64],
    labels: &'a Labels,
) -> Vec<Piece<'a>> {
    let mut address = section.load_address;
    if section.kind == SectionKind::Code && section.address == address {
        let mut pieces: Vec<Piece> = splitter.split(units, address, labels).collect();
        let start = address;
        pieces.dedup_by(|next, run| {
            let is_filler = |piece: &Piece| piece.instruction.is_none() || piece.units.iter().all(|&unit| unit == 0);
            let joins = is_filler(run) && is_filler(next) && labels.at(next.address).is_empty();
            if joins {
                let length = run.units.len() + next.units.len();
                (run.units, run.instruction) = (&units[(run.address - start) as usize..][..length], None);
            }
            joins
        });
        return pieces;
    }
    let next = || {
        let length = (labels.next_address(address) - address).min(units.len() as u64);
        let piece = Piece { address, units: units.split_off(..length as usize)?, instruction: None };
        address += length;
        (length > 0).then_some(piece)
    };
    std::iter::from_fn(next).collect()
}

fn address_operands(instruction: &Instruction) -> impl Iterator<Item = u64> {
    let operands = instruction.rule.operands.values().zip(&instruction.arguments);
    operands.filter(|(operand, _)| operand.kind == OperandKind::Address).map(|(_, &address)| address as u64)
}

/// A name that the dialect accepts, for each piece that has a symbol or that an instruction aims at.
fn name_targets(cpu: &Cpu, pieces: &[Vec<Piece>], labels: &Labels) -> BTreeMap<u64, String> {
    let pieces = || pieces.iter().flatten();
    let aimed_at: FxHashSet<u64> =
        pieces().filter_map(|piece| piece.instruction.as_ref()).flat_map(address_operands).collect();
    let (speller, mut taken, mut names) = (Speller::new(cpu), FxHashSet::default(), BTreeMap::new());
    for address in pieces().map(|piece| piece.address) {
        let wanted = match labels.at(address).last() {
            Some(label) => label.name.to_owned(),
            None if aimed_at.contains(&address) => {
                format!("{}_{address:x}", labels.before(address).map_or("at", |label| label.name))
            }
            None => continue,
        };
        // The game takes a name with a dot for one of an included file.
        let mut name = plain_name(&wanted);
        let is_width = name.starts_with('U') && name[1..].starts_with(|next: char| next.is_ascii_digit());
        let is_keyword = is_width || ["const", "pub", "include"].contains(&&name[..]) || speller.is_reserved(&name);
        if is_keyword || !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            name.insert(0, '_');
        }
        while !taken.insert(name.clone()) {
            let _ = write!(name, "_{address:x}");
        }
        names.insert(address, name);
    }
    names
}

struct Writer<'a> {
    cpu: &'a Cpu,
    sources: &'a Sources,
    labels: &'a Labels<'a>,
    targets: BTreeMap<u64, String>,
    verifier: Verifier<'a>,
    names: Names,
    /// Where the text has got to.
    address: u64,
    text: String,
}

impl Writer<'_> {
    fn section(&mut self, section: &PlacedSection, pieces: &[Piece]) {
        let _ = writeln!(self.text, "\n; section {}", one_line(&section.name));
        let mut stretches = stretches(self.sources, &section.lines).into_iter().peekable();
        for piece in pieces {
            self.move_to(piece.address);
            if let Some(name) = self.targets.get(&piece.address) {
                let gap = if self.labels.at(piece.address).is_empty() { "" } else { "\n" };
                let _ = writeln!(self.text, "{gap}{name}:");
            }
            let reached =
                std::iter::from_fn(|| stretches.next_if(|next| section.load_address + next.offset <= piece.address));
            if let Some((id, number)) = reached.last().and_then(|stretch| stretch.line)
                && let Some(file) = self.sources.file(id)
            {
                let name = file.path.file_name().unwrap_or_default().to_string_lossy();
                let _ =
                    writeln!(self.text, "    ; {}:{number}: {}", one_line(&name), one_line(file.line(number).trim()));
            }
            match self.instruction(piece) {
                Some(line) => self.text.extend(["    ", &line, "\n"]),
                None => self.data(piece),
            }
            self.address = piece.address + piece.units.len() as u64;
        }
    }

    fn move_to(&mut self, address: u64) {
        if std::mem::replace(&mut self.address, address) < address {
            let _ = writeln!(self.text, "@{address:#x}");
        }
    }

    fn instruction(&mut self, piece: &Piece) -> Option<String> {
        let (instruction, numeric) = (piece.instruction.as_ref()?, self.verifier.spell(piece, Some(&self.names))?);
        let label = |id: OperandId, address: i128| {
            let is_address = instruction.rule.operands[id].kind == OperandKind::Address;
            self.targets.get(&(address as u64)).filter(|_| is_address).cloned()
        };
        if instruction.rule.operands.keys().any(|id| label(id, instruction.arguments[id.index()]).is_some()) {
            // With several spellings to choose from, a label might not give the one that is here.
            let labelled = self.cpu.print(instruction, label);
            if self.verifier.is_unambiguous(&labelled, &self.names) {
                return Some(labelled);
            }
        }
        let values = instruction.rule.operands.values().zip(&instruction.arguments);
        let mut values = values.filter(|(operand, _)| !matches!(operand.kind, OperandKind::Register(_)));
        let named = values.find_map(|(_, &value)| {
            self.labels.at(value as u64).last().filter(|label| label.kind != SymbolKind::Unknown && value > 0)
        });
        Some(named.map_or(numeric.clone(), |label| format!("{numeric:27} ; = {}", one_line(label.name))))
    }

    fn data(&mut self, piece: &Piece) {
        let mut rest = piece.units;
        while !rest.is_empty() {
            let zeros = rest.iter().take_while(|&&unit| unit == 0).count();
            let is_text = is_text(&rest[..rest.len().min(64)]);
            let length = if zeros >= LONG_RUN { zeros } else { rest.len().min(if is_text { 64 } else { 16 }) };
            let row = rest.split_off(..length).unwrap_or_default();
            if zeros >= LONG_RUN {
                self.move_to(self.address + length as u64);
                continue;
            }
            self.address += length as u64;
            self.text += "   ";
            if is_text {
                let _ = write!(self.text, " \"{}\"", escaped(row.iter().map(|&unit| unit as u8)));
            } else {
                for word in row.chunks(4) {
                    let (value, digits) = (self.cpu.join_units(self.cpu.code, word), 2 * word.len());
                    let _ = write!(self.text, " U{} 0x{value:0digits$x}", 8 * word.len());
                }
            }
            self.text += "\n";
        }
    }
}

/// Text that is safe in a line comment.
pub fn one_line(text: &str) -> String {
    text.chars().take(200).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
