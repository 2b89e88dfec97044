//! The unit being assembled. Every reader, of text or of a compiler's items, fills it in the same way.
//!
//! A line of an instruction goes through [`select`], unless [`encodings`] or [`templates`] has met its like. Then
//! [`layout`] sizes whatever depends on addresses, and [`finish`] turns what is left into bits and relocations.

mod encodings;
mod finish;
mod instructions;
mod layout;
mod padding;
mod patches;
mod select;
mod templates;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_bits::{WIDEST, Width};
use isacc_cpu::{Cpu, DialectId, Rivals, Rule, RuleId, Signedness, Size, Units};
use isacc_object::{Binding, SectionId, SectionKind, SymbolKind};
use isacc_source::{Diagnostic, Diagnostics, Severity, Span};
use rustc_hash::FxHashMap;

use crate::Outcome;
use crate::item::Name;
use crate::model::expression::{Expression, NameId, Operand};
use crate::model::section::{Draft, Fixup, Gap, GapKind};
use crate::model::symbols::{Definition, Place, Symbols};
use crate::model::value::Scope;
use crate::syntax::grammar::Grammar;
use encodings::Encodings;
pub use layout::leb;
use templates::Templates;

/// The bytes that all sections may hold together, zeroed ones aside.
const MOST_BYTES: u64 = 1 << 29;
/// The units of any section, which keeps sums of sizes from overflowing.
const LONGEST_SECTION: u64 = 1 << 48;
const MOST_ERRORS: usize = 50;
/// The values and sizes that expanded text may leave for later. Each takes far more room than its line.
const MOST_WAITING: u64 = 500_000;

pub struct Unit<'a> {
    pub cpu: &'a Cpu,
    pub grammar: Grammar<'a>,
    encodings: Encodings,
    /// Made for the first instruction.
    rivals: Option<Rivals<'a>>,
    templates: Templates,
    pub symbols: Symbols,
    sections: PrimaryMap<SectionId, Draft>,
    pub current: SectionId,
    pub diagnostics: Diagnostics,
    pub has_variants: bool,
    /// Whether each of the description's options is on, and what `.option push` has kept.
    pub options: Vec<bool>,
    pub kept_options: Vec<Vec<bool>>,
    /// A macro, a repetition or an included file is being read.
    pub is_expanding: bool,
    waiting: u64,
    errors: usize,
    section_names: FxHashMap<Name, SectionId>,
    /// The literals that wait for a pool, each with the section that uses it.
    literals: Vec<(SectionId, NameId, Operand)>,
    /// Rules without forms, to spare the description's lock.
    flat: SecondaryMap<RuleId, Option<Arc<Rule>>>,
    /// The instructions that pad code, shortest first; empty until they are needed.
    fillers: Vec<Vec<u64>>,
    total_bytes: u64,
}

impl<'a> Unit<'a> {
    pub fn new(cpu: &'a Cpu) -> Unit<'a> {
        let mut unit = Unit {
            cpu,
            grammar: Grammar::new(cpu, None),
            encodings: Encodings::default(),
            rivals: None,
            templates: Templates::default(),
            symbols: Symbols::default(),
            sections: PrimaryMap::new(),
            current: SectionId::from_u32(0),
            diagnostics: Diagnostics::default(),
            options: cpu.syntax.options.iter().map(|&(_, is_on)| is_on).collect(),
            kept_options: Vec::new(),
            has_variants: cpu.rules.values().any(|rule| rule.is_variant),
            is_expanding: false,
            waiting: 0,
            errors: 0,
            section_names: FxHashMap::default(),
            literals: Vec::new(),
            flat: SecondaryMap::new(),
            fillers: Vec::new(),
            total_bytes: 0,
        };
        unit.current = unit.section(".text", SectionKind::Code);
        unit
    }

    pub fn choose_dialect(&mut self, dialect: Option<DialectId>) {
        if dialect != self.grammar.dialect {
            self.grammar = Grammar::new(self.cpu, dialect);
            self.forget_lines();
        }
    }

    /// Forgets what lines became, when the same text may now mean something else.
    pub fn forget_lines(&mut self) {
        (self.encodings, self.templates) = Default::default();
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.has_given_up() || self.diagnostics.0.last() == Some(&diagnostic) {
            return;
        }
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.diagnostics.push(diagnostic);
        if self.has_given_up() {
            self.diagnostics.push(Diagnostic::unplaced(format!("stopping after {MOST_ERRORS} errors")));
        }
    }

    /// Reports that a limit was passed, after which nothing more is read.
    pub fn give_up(&mut self, diagnostic: Diagnostic) -> Diagnostic {
        self.report(diagnostic.clone());
        self.errors = MOST_ERRORS;
        diagnostic
    }

    fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn has_given_up(&self) -> bool {
        self.errors >= MOST_ERRORS
    }

    fn flat_rule(&mut self, rule: RuleId, choices: &[RuleId]) -> Arc<Rule> {
        match choices {
            [] => self.flat[rule].get_or_insert_with(|| self.cpu.flatten(rule, &[])).clone(),
            _ => self.cpu.flatten(rule, choices),
        }
    }

    /// The section of this name, which has this kind if it is new.
    pub fn section(&mut self, name: &str, kind: SectionKind) -> SectionId {
        if let Some(&known) = self.section_names.get(name) {
            return known;
        }
        let id = self.sections.push(Draft {
            name: name.into(),
            kind,
            memory: kind.memory(self.cpu),
            alignment: 1,
            natural_alignment: None,
            size: 0,
            bytes: Vec::new(),
            gaps: Vec::new(),
            shifts: Vec::new(),
            fixups: Vec::new(),
            lines: Vec::new(),
            code: Vec::new(),
        });
        self.section_names.insert(self.sections[id].name.clone(), id);
        id
    }

    pub fn draft(&mut self) -> &mut Draft {
        &mut self.sections[self.current]
    }

    /// The bits at each address of the current section.
    pub fn unit_width(&self) -> Width {
        self.cpu.memories[self.sections[self.current].memory].unit
    }

    pub fn here(&self) -> Place {
        let section = &self.sections[self.current];
        Place { section: self.current, offset: section.size, gaps: section.gaps.len() as u32 }
    }

    pub fn scope(&self, here: Place) -> Scope<'_> {
        Scope::new(&self.symbols, &self.sections, here)
    }

    pub fn label(&mut self, name: NameId, span: Span) -> Outcome {
        self.symbols.define(name, Definition::Label(self.here()), span)
    }

    /// The same value without `Here`, for use anywhere.
    pub fn pinned(&mut self, value: Expression, here: Place) -> Expression {
        if !value.uses_here() {
            return value;
        }
        let label = self.symbols.unlisted(".", true);
        self.symbols[label].definition = Definition::Label(here);
        value.moved(&Expression::Symbol(label, 0))
    }

    /// Says that what is added next comes from this source.
    pub fn mark_line(&mut self, span: Span) {
        let here = self.here();
        let lines = &mut self.draft().lines;
        lines.pop_if(|last| last.0 == here);
        if lines.last().map_or(Span::NONE, |last| last.1) != span {
            lines.push((here, span));
        }
    }

    /// Accounts for more units in a section, and gives their bytes.
    fn claim(&mut self, section: SectionId, count: u64, span: Span) -> Outcome<usize> {
        let section = &self.sections[section];
        let width =
            if section.kind == SectionKind::Zeroed { 0 } else { self.cpu.memories[section.memory].bytes_per_unit() };
        let bytes = count.saturating_mul(width as u64);
        self.total_bytes = self.total_bytes.saturating_add(bytes);
        if self.total_bytes > MOST_BYTES || section.size.saturating_add(count) > LONGEST_SECTION {
            let message =
                format!("an object may hold at most {} MiB, and a zeroed section 2^48 units", MOST_BYTES >> 20);
            return Err(self.give_up(Diagnostic::error(span, message)));
        }
        Ok(bytes as usize)
    }

    /// Adds `count` copies of some units, which fit the memory.
    pub fn repeat(&mut self, units: &[u64], count: u64, span: Span) -> Outcome {
        let length = count.saturating_mul(units.len() as u64);
        let bytes = self.claim(self.current, length, span)?;
        let section = &mut self.sections[self.current];
        section.size += length;
        if section.kind == SectionKind::Zeroed {
            return if units.iter().all(|&unit| unit == 0) { Ok(()) } else { Err(self.only_zeros(span)) };
        }
        let start = section.bytes.len();
        self.cpu.units_to_bytes(section.memory, units, &mut section.bytes);
        while section.bytes.len() < start + bytes {
            let written = section.bytes.len() - start;
            section.bytes.extend_from_within(start..start + written.min(bytes - written));
        }
        section.bytes.truncate(start + bytes);
        Ok(())
    }

    /// Adds each byte of a string as an integer of `length` units.
    pub fn bytes(&mut self, bytes: &[u8], length: u64, span: Span) -> Outcome {
        let (memory, width) = (self.draft().memory, length as Width * self.unit_width());
        if width == 8 && length == 1 {
            return self.repeat(&Vec::from_iter(bytes.iter().map(|&byte| byte.into())), 1, span);
        }
        let mut units = Vec::with_capacity(bytes.len());
        for &byte in bytes {
            units.extend(self.cpu.split_units(memory, fitted(byte.into(), width, span)?, width));
        }
        self.repeat(&units, 1, span)
    }

    fn only_zeros(&self, span: Span) -> Diagnostic {
        Diagnostic::error(span, format!("section `{}` can hold only zeros", self.sections[self.current].name))
    }

    fn count_waiting(&mut self, span: Span) -> Outcome {
        self.waiting += u64::from(self.is_expanding);
        if self.waiting > MOST_WAITING {
            let message =
                format!("macros, repetitions and included files may use addresses at most {MOST_WAITING} times");
            return Err(self.give_up(Diagnostic::error(span, message)));
        }
        Ok(())
    }

    fn defer(&mut self, fixup: Fixup, length: u64, span: Span) -> Outcome {
        if self.draft().kind == SectionKind::Zeroed {
            return Err(self.only_zeros(span));
        }
        self.count_waiting(span)?;
        let here = self.here();
        self.draft().fixups.push((here, fixup));
        self.repeat(&[0], length, span)
    }

    /// Adds an integer of this many units.
    pub fn value(&mut self, length: u64, operand: Operand) -> Outcome {
        let (width, span) = ((length as Width).saturating_mul(self.unit_width()), operand.span);
        match operand.value {
            Expression::Number(value) if width <= WIDEST => {
                let units: Units = self
                    .cpu
                    .split_units(self.sections[self.current].memory, fitted(value, width, span)?, width)
                    .collect();
                self.repeat(&units, 1, span)
            }
            _ if width <= 64 => self.defer(Fixup::Data(width, operand), length, span),
            _ => Err(Diagnostic::error(span, format!("a number may have at most {WIDEST} bits, and an address 64"))),
        }
    }

    pub fn gap(&mut self, kind: GapKind, span: Span) -> Outcome {
        let is_zeros = match kind {
            GapKind::Align { fill, .. } => fill.unwrap_or(0) == 0,
            GapKind::Origin { fill, .. } | GapKind::Space { fill, .. } => fill == 0,
            GapKind::Leb { .. } | GapKind::Choice { .. } => false,
        };
        if !is_zeros && self.draft().kind == SectionKind::Zeroed {
            return Err(self.only_zeros(span));
        }
        self.count_waiting(span)?;
        let place = self.here();
        self.draft().gaps.push(Gap { place, kind, span });
        Ok(())
    }

    /// Adds something that is instructions and not data.
    fn as_code(&mut self, add: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let start = self.here();
        add(self)?;
        if self.cpu.elf.code_mark.is_some() {
            let (end, code) = (self.here(), &mut self.draft().code);
            let joined = code.pop_if(|last| last.1 == start);
            code.push((joined.map_or(start, |last| last.0), end));
        }
        Ok(())
    }

    /// Writes the literals that belong in a pool here, each as a word.
    pub fn flush_literals(&mut self) -> Outcome {
        let length = u64::from(self.cpu.word.div_ceil(self.unit_width()));
        let alignment = 1 << length.trailing_zeros();
        let takes_all = !self.cpu.syntax.has_pool_per_section && self.draft().kind != SectionKind::Zeroed;
        let pool = Vec::from_iter(self.literals.extract_if(.., |literal| takes_all || literal.0 == self.current));
        for (_, label, operand) in pool {
            let memory = &self.cpu.memories[self.sections[self.current].memory];
            let most = if memory.aligned || self.cpu.syntax.aligns_literals { alignment } else { 0 };
            self.align(alignment, Some(0), most, operand.span)?;
            self.label(label, operand.span)?;
            self.value(length, operand)?;
        }
        Ok(())
    }

    /// Zeroed storage: for a local symbol in `.bss`, and otherwise for the linker to merge and place.
    pub fn common(&mut self, name: NameId, size: u64, alignment: u64, span: Span) -> Outcome {
        let entry = &mut self.symbols[name];
        entry.kind = SymbolKind::Data;
        if let Definition::Common { size: known_size, alignment: known_alignment } = &mut entry.definition {
            (*known_size, *known_alignment) = (size.max(*known_size), alignment.max(*known_alignment));
            return Ok(());
        }
        if entry.binding != Some(Binding::Local) {
            return self.symbols.define(name, Definition::Common { size, alignment }, span);
        }
        entry.size = Some((Expression::Number(size.into()), span));
        let zeroed = self.section(".bss", SectionKind::Zeroed);
        let previous = std::mem::replace(&mut self.current, zeroed);
        let outcome = self.align(alignment, None, alignment, span).and_then(|()| self.label(name, span));
        let outcome = outcome.and_then(|()| self.repeat(&[0], size, span));
        self.current = previous;
        outcome
    }
}

/// The bits of a number that fits a width, signed or not.
pub fn fitted(value: i128, width: Width, span: Span) -> Outcome<u128> {
    if width > 64 || (Size { signedness: Signedness::Either, width }).range().contains(&value) {
        Ok(isacc_bits::wrap(value, width))
    } else {
        Err(Diagnostic::error(span, format!("{value} does not fit in {width} bits")))
    }
}
