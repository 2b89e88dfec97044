//! Splits code into instructions and data, and names its addresses.

use std::collections::BTreeMap;
use std::ops::Bound;

use isacc_cpu::{Cpu, Decoder, Elf, Instruction, OperandId, OperandKind};
use isacc_object::{Binding, Program, SymbolKind};

/// A symbol that names an address.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub address: u64,
    pub name: &'a str,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub size: u64,
}

pub struct Labels<'a> {
    /// In order of address; at one address, the best name is last.
    sorted: Vec<Label<'a>>,
    /// The addresses at which marks say that data (`true`) or instructions start.
    marks: BTreeMap<u64, bool>,
}

impl<'a> Labels<'a> {
    pub fn new(labels: impl Iterator<Item = Label<'a>>) -> Labels<'a> {
        let is_shown = |label: &Label| {
            !matches!(label.kind, SymbolKind::Section | SymbolKind::File) && !label.name.starts_with(".L")
        };
        let (marks, mut labels): (Vec<Label>, _) = labels.filter(is_shown).partition(|label| Elf::is_mark(label.name));
        labels.sort_by_key(|label| (label.address, label.kind != SymbolKind::Unknown, label.binding != Binding::Local));
        let marks = marks.iter().map(|mark| (mark.address, mark.name.starts_with(Elf::DATA_MARK))).collect();
        Labels { sorted: labels, marks }
    }

    fn is_data(&self, address: u64) -> bool {
        let is_within = |label: &Label| label.kind == SymbolKind::Data && address - label.address < label.size;
        self.before(address).is_some_and(is_within)
            || self.marks.range(..=address).next_back().is_some_and(|mark| *mark.1)
    }

    /// The next address at which a label or a mark is.
    fn next_boundary(&self, address: u64) -> u64 {
        let mark = self.marks.range((Bound::Excluded(address), Bound::Unbounded)).next();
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
        let start = self.sorted.partition_point(|label| label.address < address);
        &self.sorted[start..self.sorted.partition_point(|label| label.address <= address)]
    }

    /// The nearest label at or before an address.
    pub fn before(&self, address: u64) -> Option<&Label<'a>> {
        self.sorted[..self.sorted.partition_point(|label| label.address <= address)].last()
    }

    pub fn next_address(&self, address: u64) -> u64 {
        self.sorted
            .get(self.sorted.partition_point(|label| label.address <= address))
            .map_or(u64::MAX, |label| label.address)
    }

    fn describe(&self, address: u64) -> Option<String> {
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
    pub decoder: Decoder<'a>,
    /// How far to move on from something that is no instruction.
    stride: usize,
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

pub fn is_relative(instruction: &Instruction, operand: OperandId) -> bool {
    instruction.rule.encoding.fields.iter().any(|field| field.operand == operand && field.formula.uses_pc())
}

/// The operand that is an address, as a label.
pub fn target(instruction: &Instruction, labels: &Labels) -> Option<String> {
    let mut operands = instruction.rule.operands.iter().zip(&instruction.arguments);
    let (_, &address) =
        operands.find(|((id, operand), _)| operand.kind == OperandKind::Address || is_relative(instruction, *id))?;
    labels.describe(address as u64)
}
