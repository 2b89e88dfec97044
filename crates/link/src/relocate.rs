//! Builds the program from its layout: copies the pieces, applies their relocations, and lists the symbols.

use std::collections::BTreeMap;
use std::ops::Range;

use isacc_cpu::{Cpu, MemoryId, Misfit, Patch, RelocationKind};
use isacc_object::{Binding, PlacedSection, PlacedSymbol, Program, Relocation, SectionKind, SymbolKind};
use isacc_source::{Diagnostic, Diagnostics};
use rustc_hash::FxHashMap;

use crate::layout::{Address, Layout, Output};
use crate::resolve::{GlobalId, Piece, PieceId, Place, Resolved, Target};
use crate::table::Table;
use crate::{Failure, Options, report};

/// Alignments and scripts can ask for any amount of padding.
const MOST_BYTES: u64 = 1 << 30;

/// Of each kind of error. More would only bury the first.
const MOST_ERRORS: usize = 20;
const MOST_REFERRERS: usize = 4;

pub fn build(
    resolved: &Resolved,
    table: &Table,
    options: &Options,
    layout: &Layout,
    diagnostics: &mut Diagnostics,
) -> Result<Program, Failure> {
    let mut relocator = Relocator {
        resolved,
        table,
        layout,
        undefined: BTreeMap::new(),
        errors: Diagnostics::default(),
        out_of_reach: Diagnostics::default(),
        far_targets: Vec::new(),
    };
    let total = layout.outputs.iter().map(|output| relocator.size_in_bytes(output)).fold(0, u64::saturating_add);
    if total > MOST_BYTES {
        diagnostics.push(Diagnostic::unplaced(format!("the program would have {total} bytes; the limit is 1 GiB")));
        return Err(Failure::Reported);
    }
    let sections = layout.outputs.iter().map(|output| relocator.section(output)).collect();
    relocator.report_undefined();
    let entry = entry(resolved, options, layout).unwrap_or_else(|error| {
        relocator.errors.push(error);
        0
    });
    if relocator.errors.has_errors() {
        diagnostics.append(relocator.errors);
        return Err(Failure::Reported);
    }
    if relocator.out_of_reach.has_errors() {
        let [code, data] = [resolved.cpu.code, resolved.cpu.data].map(|memory| relocator.extent(memory));
        return Err(Failure::OutOfReach { code, data, errors: relocator.out_of_reach });
    }
    let mut program =
        Program { entry, sections, symbols: symbols(resolved, layout), segments: layout.segments.clone() };
    drop_empty_sections(&mut program);
    Ok(program)
}

fn entry(resolved: &Resolved, options: &Options, layout: &Layout) -> Result<u64, Diagnostic> {
    let is_code = |output: &&Output| output.section.kind == SectionKind::Code && output.takes_room();
    match (layout.symbol(resolved, options.entry_name()), options.named_entry()) {
        (Some(address), _) => Ok(address.value),
        (None, Some(name)) => crate::script::number(name).ok_or_else(|| {
            let error = Diagnostic::unplaced(format!("the entry symbol `{name}` is not defined"));
            error.suggest(name, resolved.definitions().map(|definition| definition.symbol.name.as_str()))
        }),
        (None, None) => {
            Ok(layout.outputs.iter().find(is_code).map_or(options.board.reset, |code| code.section.address))
        }
    }
}

fn symbols(resolved: &Resolved, layout: &Layout) -> Vec<PlacedSymbol> {
    let from_objects = resolved.definitions().filter_map(|definition| {
        let symbol = definition.symbol;
        let replaced = symbol.binding != Binding::Local && layout.symbols.contains_key(&symbol.name);
        // Disassemblers need the marks that tell data from instructions.
        let is_mark = resolved.cpu.elf.code_mark.is_some() && isacc_cpu::Elf::is_mark(&symbol.name);
        let Address { value, section } =
            layout.address(definition.place).filter(|_| (is_mark || report::is_listed(symbol)) && !replaced)?;
        let (name, binding, kind, size) = (symbol.name.clone(), symbol.binding, symbol.kind, symbol.size);
        Some(PlacedSymbol { name, binding, kind, section, address: value, size })
    });
    let own = layout.symbols.iter().map(|(name, address)| PlacedSymbol {
        name: name.clone(),
        binding: if layout.hidden.contains(name) { Binding::Local } else { Binding::Global },
        kind: SymbolKind::Unknown,
        section: address.section,
        address: address.value,
        size: 0,
    });
    from_objects.chain(own).collect()
}

/// A symbol in an empty section keeps its address, and counts as part of the section before.
fn drop_empty_sections(program: &mut Program) {
    let mut last = None;
    let holders: Vec<Option<usize>> = program
        .sections
        .iter()
        .enumerate()
        .map(|(index, section)| {
            last = if section.size > 0 { Some(index) } else { last };
            last
        })
        .collect();
    for symbol in &mut program.symbols {
        symbol.section = symbol.section.and_then(|index| holders[index]);
    }
    program.retain_sections(|section| section.size > 0);
}

/// The value to write. Each half of a difference changes what its field holds already.
fn accumulated(cpu: &Cpu, memory: MemoryId, kind: RelocationKind, patch: &Patch, field: &[u8], value: i128) -> i128 {
    let (RelocationKind::Added | RelocationKind::Subtracted, [only]) = (kind, &patch.0.fields[..]) else {
        return value;
    };
    let held = i128::from(patch.addend_in(cpu, memory, field));
    let sum = if kind == RelocationKind::Added { held + value } else { held - value };
    isacc_bits::signed(sum as u128, only.size.width)
}

struct Relocator<'a> {
    resolved: &'a Resolved<'a>,
    table: &'a Table,
    layout: &'a Layout,
    undefined: BTreeMap<GlobalId, Vec<(PieceId, &'a Relocation)>>,
    errors: Diagnostics,
    out_of_reach: Diagnostics,
    /// The addresses that were out of reach, with their memories where those are known.
    far_targets: Vec<(Option<MemoryId>, u64)>,
}

impl<'a> Relocator<'a> {
    fn unit_bytes(&self, output: &Output) -> usize {
        self.resolved.cpu.memories[output.section.memory].bytes_per_unit()
    }

    fn size_in_bytes(&self, output: &Output) -> u64 {
        let stored = output.load_addresses();
        (stored.end - stored.start).saturating_mul(self.unit_bytes(output) as u64)
    }

    fn section(&mut self, output: &Output) -> PlacedSection {
        let mut bytes = vec![0; self.size_in_bytes(output) as usize];
        if bytes.is_empty() {
            return output.section.clone();
        }
        let unit_bytes = self.unit_bytes(output);
        let offset = |address: u64| (address - output.section.address) as usize * unit_bytes;
        for filling in &output.fillings {
            let room = &mut bytes[offset(filling.addresses.start)..offset(filling.addresses.end)];
            room.iter_mut().zip(filling.pattern.iter().cycle()).for_each(|(byte, &filler)| *byte = filler);
        }
        let mut lines = Vec::new();
        for &id in &output.pieces {
            let piece = &self.resolved.pieces[id];
            if let Some(address) = self.layout.addresses[id].filter(|_| self.resolved.table == Some(id)) {
                self.table.fill(self.resolved, self.layout, &mut bytes[offset(address.value)..]);
            }
            if let Some(address) = self.layout.addresses[id].filter(|_| !piece.bytes.is_empty()) {
                let contents = &mut bytes[offset(address.value)..][..piece.bytes.len()];
                contents.copy_from_slice(piece.bytes);
                self.relocate(output, id, address.value, contents);
                let start = address.value - output.section.address;
                lines.extend(piece.lines.iter().map(|&(offset, span)| (start + offset, span)));
            }
        }
        PlacedSection { bytes, lines, ..output.section.clone() }
    }

    fn relocate(&mut self, output: &Output, id: PieceId, start: u64, contents: &mut [u8]) {
        let (resolved, memory, unit_bytes) = (self.resolved, output.section.memory, self.unit_bytes(output));
        let piece = &resolved.pieces[id];
        let mut first_halves = FxHashMap::default();
        if piece.relocations.iter().any(|relocation| relocation.paired) {
            first_halves
                .extend(piece.relocations.iter().filter(|first| !first.paired).map(|first| (first.offset, first)));
        }
        for relocation in piece.relocations {
            let source =
                if relocation.paired { self.first_half(id, relocation, &first_halves) } else { Some(relocation) };
            let Some(source) = source else {
                self.error(id, relocation, "this is the second half of a pair, and its label marks no first half");
                continue;
            };
            let (pc, field) = (start + source.offset, &mut contents[relocation.offset as usize * unit_bytes..]);
            let target = match self.layout.target(resolved, resolved.target(piece, source)) {
                Some(target) => target,
                None if output.section.kind == SectionKind::Unloaded => {
                    // Zero may be the address of real code, so debuggers agree on others for what was dropped.
                    let nothing = if matches!(piece.name, ".debug_ranges" | ".debug_loc") { 1 } else { -1 };
                    _ = relocation.patch.apply_to_bytes(resolved.cpu, memory, field, nothing, start);
                    continue;
                }
                None if self.is_weak(piece, source) => Address::default(),
                None if relocation.paired => continue,
                None => {
                    self.missing(id, relocation);
                    continue;
                }
            };
            let Some(value) = self.value(id, source, target) else { continue };
            let value = accumulated(resolved.cpu, memory, source.kind, &relocation.patch, field, value);
            if let Err(misfit) = relocation.patch.apply_to_bytes(resolved.cpu, memory, field, value, pc) {
                self.misfit(id, source, target, value, &misfit);
            }
        }
    }

    /// What a relocation's formula is given; `None` after an error.
    fn value(&mut self, id: PieceId, relocation: &Relocation, address: Address) -> Option<i128> {
        let (resolved, piece) = (self.resolved, &self.resolved.pieces[id]);
        match self.table.value(resolved, self.layout, relocation.kind, resolved.target(piece, relocation), address) {
            Ok(base) => Some(base + i128::from(relocation.addend)),
            Err(problem) => {
                self.error(id, relocation, &format!("`{}` {problem}", self.symbol(piece, relocation).name));
                None
            }
        }
    }

    fn first_half(
        &self,
        id: PieceId,
        second: &Relocation,
        halves: &FxHashMap<u64, &'a Relocation>,
    ) -> Option<&'a Relocation> {
        match self.resolved.place(self.resolved.target(&self.resolved.pieces[id], second))? {
            Place::In(holder, offset) if holder == id => {
                halves.get(&offset.wrapping_add_signed(second.addend)).copied()
            }
            _ => None,
        }
    }

    fn symbol(&self, piece: &Piece, relocation: &Relocation) -> &'a isacc_object::Symbol {
        &self.resolved.objects[piece.object].object.symbols[relocation.symbol]
    }

    fn is_weak(&self, piece: &Piece, relocation: &Relocation) -> bool {
        self.symbol(piece, relocation).binding == Binding::Weak
    }

    fn missing(&mut self, id: PieceId, relocation: &'a Relocation) {
        let piece = &self.resolved.pieces[id];
        match self.resolved.target(piece, relocation) {
            Target::Global(global) if self.resolved.globals[global].definition.is_none() => {
                self.undefined.entry(global).or_default().push((id, relocation));
            }
            _ => {
                let name = &self.symbol(piece, relocation).name;
                self.error(id, relocation, &format!("`{name}` is in a section that was discarded"));
            }
        }
    }

    fn located(&self, id: PieceId, relocation: &Relocation, message: &str) -> Diagnostic {
        Diagnostic::error(
            relocation.span,
            format!("in {}: {message}", report::place(self.resolved, id, relocation.offset)),
        )
    }

    fn error(&mut self, id: PieceId, relocation: &Relocation, message: &str) {
        if self.errors.0.len() < MOST_ERRORS {
            self.errors.push(self.located(id, relocation, message));
        }
    }

    fn misfit(&mut self, id: PieceId, relocation: &Relocation, target: Address, value: i128, misfit: &Misfit) {
        let memory = target.section.map(|index| self.layout.outputs[index].section.memory);
        self.far_targets
            .extend([target.value, value.clamp(0, u64::MAX.into()) as u64].map(|address| (memory, address)));
        if self.out_of_reach.0.len() < MOST_ERRORS {
            let name = &self.symbol(&self.resolved.pieces[id], relocation).name;
            let message = format!("`{name}`, at {:#x}, is out of reach", target.value);
            self.out_of_reach.push(self.located(id, relocation, &message).note(misfit.to_string()));
        }
    }

    fn extent(&self, memory: MemoryId) -> Range<u64> {
        let sections =
            self.layout.outputs.iter().filter(|output| output.takes_room() && output.section.memory == memory);
        let targets = self.far_targets.iter().filter(|target| target.0.is_none_or(|known| known == memory));
        let ranges =
            sections.map(Output::addresses).chain(targets.map(|&(_, address)| address..address.saturating_add(1)));
        ranges.reduce(|all, range| all.start.min(range.start)..all.end.max(range.end)).unwrap_or(0..0)
    }

    fn report_undefined(&mut self) {
        let defined = || self.resolved.globals.values().filter(|global| global.definition.is_some());
        for (&global, references) in self.undefined.iter().take(MOST_ERRORS) {
            let name = &self.resolved.globals[global].name;
            let (piece, first) = references[0];
            let mut error = self.located(piece, first, &format!("undefined reference to `{name}`"));
            for &(piece, other) in references.iter().take(MOST_REFERRERS).skip(1) {
                error =
                    error.note_at(other.span, format!("also in {}", report::place(self.resolved, piece, other.offset)));
            }
            if references.len() > MOST_REFERRERS {
                error = error.note(format!("and in {} more places", references.len() - MOST_REFERRERS));
            }
            self.errors.push(error.suggest(name, defined().map(|global| &*global.name)));
        }
        if self.undefined.len() > MOST_ERRORS {
            let message = format!("{} more symbols are undefined", self.undefined.len() - MOST_ERRORS);
            self.errors.push(Diagnostic::unplaced(message));
        }
    }
}
