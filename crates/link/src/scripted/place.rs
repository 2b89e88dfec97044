//! Runs a script's statements to give addresses, and checks the result.

use std::ops::Range;

use isacc_cpu::{MemoryId, Region};
use isacc_object::{SectionKind, Segment};
use isacc_source::{Diagnostic, Diagnostics, Span};

use super::evaluate::{Area, Evaluator};
use super::select::{Planned, Step, plan};
use crate::layout::{self, Address, Filling, Layout, Output, align};
use crate::resolve::{PieceId, Resolved};
use crate::script::{Assignment, Fill, Name, OutputRule, Script, Statement};
use crate::space::Space;
use crate::{Options, report};

/// Each pass settles at least one more link of any chain of forward references.
const MOST_PASSES: usize = 64;

pub fn lay_out(resolved: &Resolved, options: &Options, script: &Script) -> Result<Layout, Diagnostics> {
    let steps = plan(resolved, options, script)?;
    let mut layout = Layout::default();
    for step in &steps {
        if let Step::Output(planned) = step {
            let pieces = planned.pieces.concat();
            layout.outputs.push(Output { pieces, ..Output::new(resolved.cpu, &planned.rule.name, planned.kind, 0) });
        }
    }
    let mut placer = Placer::settle(resolved, script, &steps, layout)?;
    for index in 0..script.regions.len() {
        let error = placer.check_region(index);
        placer.state.errors.0.extend(error);
    }
    if !placer.state.errors.has_errors() {
        placer.check_addresses();
    }
    placer.gather_segments(&steps);
    placer.describe_memory(options);
    placer.finish()
}

/// Runs a script that only assigns symbols, on a board's layout.
pub fn assign(resolved: &Resolved, script: &Script, layout: Layout) -> Result<Layout, Diagnostics> {
    let steps: Vec<Step> = script.statements.iter().map(Step::Statement).collect();
    Placer::settle(resolved, script, &steps, layout)?.finish()
}

/// The regions that a section runs in and is loaded in.
#[derive(Clone, Copy, Default)]
struct Regions {
    own: Option<usize>,
    /// The same, where the script says so. Sections in a row that name one region share a load region too.
    named: Option<usize>,
    load: Option<usize>,
}

struct Placer<'a> {
    state: Evaluator<'a>,
    /// For each section so far.
    regions: Vec<Regions>,
    spans: Vec<Span>,
    /// The section whose load address the next one follows, for each region and then for none.
    last_placed: Vec<Option<usize>>,
    /// The section that a symbol between sections is listed under.
    previous: Option<usize>,
}

impl<'a> Placer<'a> {
    fn settle(
        resolved: &'a Resolved,
        script: &'a Script,
        steps: &'a [Step],
        layout: Layout,
    ) -> Result<Placer<'a>, Diagnostic> {
        let state = Evaluator::new(resolved, script, layout);
        let mut placer =
            Placer { state, regions: Vec::new(), spans: Vec::new(), last_placed: Vec::new(), previous: None };
        let mut before = Vec::new();
        for pass in 0..MOST_PASSES {
            placer.pass(steps);
            let after = placer.decisions();
            if pass > 0 && after == before {
                return Ok(placer);
            }
            before = after;
        }
        Err(Diagnostic::unplaced(format!(
            "the addresses of the linker script do not settle in {MOST_PASSES} passes: something depends on itself"
        )))
    }

    fn decisions(&self) -> Vec<u64> {
        let layout = &self.state.layout;
        let sections = layout.outputs.iter().map(|output| &output.section);
        let addresses = layout.symbols.values().chain(layout.addresses.values().flatten()).map(|address| address.value);
        let areas = self.state.areas.iter().flat_map(|area| [area.origin, area.length]);
        sections
            .flat_map(|section| [section.address, section.load_address, section.size])
            .chain(addresses)
            .chain(areas)
            .collect()
    }

    fn pass(&mut self, steps: &'a [Step]) {
        let state = &mut self.state;
        state.errors.0.clear();
        state.assigned.clear();
        state.dot = 0;
        for (index, region) in state.script.regions.iter().enumerate() {
            let (origin, length) = (state.number(&region.origin), state.number(&region.length));
            state.areas[index] = Area { origin, length, next: origin };
        }
        (self.regions, self.spans, self.previous) = (Vec::new(), Vec::new(), None);
        self.last_placed = vec![None; state.areas.len() + 1];
        for step in steps {
            match step {
                Step::Statement(Statement::Assign(assignment)) => self.assignment(assignment),
                Step::Statement(Statement::Check(check)) => _ = self.state.number(check),
                Step::Statement(_) => {}
                Step::Output(planned) => self.output(planned),
            }
        }
    }

    fn assignment(&mut self, assignment: &'a Assignment) {
        let state = &mut self.state;
        if let Some(name) = assignment.symbol.as_deref().filter(|_| assignment.provided) {
            let wanted = state.resolved.global(name).is_some_and(|global| global.definition.is_none());
            if !wanted || state.assigned.contains_key(name) {
                return;
            }
        }
        state.read_dot = false;
        let mut address = state.address(&assignment.value);
        match &assignment.symbol {
            Some(name) => {
                if state.read_dot && state.current.is_none() {
                    address.section = address.section.or(self.previous);
                }
                state.assigned.insert(name, address);
                state.layout.hidden.extend(assignment.hidden.then(|| name.clone()));
                state.layout.symbols.insert(name.clone(), address);
            }
            None if state.current.is_some() && address.value < state.dot => {
                let message =
                    format!("`.` cannot move back within a section, from {:#x} to {:#x}", state.dot, address.value);
                state.error(assignment.span, message);
            }
            None => state.dot = address.value,
        }
    }

    fn choose_regions(&mut self, rule: &OutputRule, kind: SectionKind) -> Regions {
        let named = [&rule.region, &rule.load_region].map(|name| self.state.region(name.as_ref()?));
        if kind == SectionKind::Unloaded && named[0].is_none() {
            return Regions::default();
        }
        let suitable = || self.state.script.regions.iter().position(|region| admits(&region.attributes, kind));
        let own = if rule.address.is_some() { named[0] } else { named[0].or(named[1]).or_else(suitable) };
        let follows =
            |before: &&Regions| rule.address.is_none() && rule.load_address.is_none() && before.named == named[0];
        Regions { own, named: named[0], load: named[1].or_else(|| self.regions.last().filter(follows)?.load) }
    }

    fn output(&mut self, planned: &'a Planned) {
        let (rule, index, resolved) = (&*planned.rule, self.regions.len(), self.state.resolved);
        let regions = self.choose_regions(rule, planned.kind);
        self.regions.push(regions);
        self.spans.push(rule.span);
        let state = &mut self.state;
        let [address, requested, forced] =
            [&rule.address, &rule.alignment, &rule.piece_alignment].map(|value| Some(state.number(value.as_ref()?)));
        let requested = requested.unwrap_or(1).max(1);
        let pieces = planned.pieces.iter().flatten().map(|&id| forced.unwrap_or(resolved.pieces[id].alignment));
        let alignment = pieces.fold(requested, u64::max);
        let floating = planned.kind == SectionKind::Unloaded && regions.own.is_none();
        let next = if floating { 0 } else { regions.own.map_or(state.dot, |region| state.areas[region].next) };
        let start = address.map_or(align(next, alignment), |address| align(address, requested));

        let section = &mut state.layout.outputs[index].section;
        (section.address, section.alignment) = (start, alignment);
        let outer_dot = std::mem::replace(&mut state.dot, start);
        self.body(index, planned, forced);
        let size = self.state.dot - start;
        self.state.layout.outputs[index].section.size = size;
        let load_address = self.load_address(index, rule, requested, start.wrapping_sub(next));
        let state = &mut self.state;
        state.layout.outputs[index].section.load_address = load_address;

        if floating || size == 0 {
            state.dot = outer_dot;
            return;
        }
        if let Some(region) = regions.own {
            state.areas[region].next = state.dot;
        }
        if planned.kind != SectionKind::Unloaded {
            self.previous = Some(index);
            if regions.load.is_none() {
                self.last_placed[regions.own.unwrap_or(state.areas.len())] = Some(index);
            }
            if let Some(region) =
                regions.load.filter(|_| planned.kind != SectionKind::Zeroed && rule.load_address.is_none())
            {
                state.areas[region].next = load_address.saturating_add(size);
            }
        }
    }

    /// `padding` is how far alignment moved the section's address.
    fn load_address(&mut self, index: usize, rule: &OutputRule, requested: u64, padding: u64) -> u64 {
        let (regions, state) = (self.regions[index], &mut self.state);
        if let Some(expression) = &rule.load_address {
            return state.number(expression);
        }
        let section = &state.layout.outputs[index].section;
        let last =
            self.last_placed[regions.own.unwrap_or(state.areas.len())].map(|last| &state.layout.outputs[last].section);
        match (regions.load, last) {
            (Some(region), _) if rule.pads_load_address => state.areas[region].next.wrapping_add(padding),
            (Some(region), _) => {
                align(state.areas[region].next, if regions.own == regions.load { section.alignment } else { requested })
            }
            (None, Some(last)) if section.kind != SectionKind::Unloaded && section.address >= last.address => {
                section.address.wrapping_add(last.load_address.wrapping_sub(last.address))
            }
            (None, _) => section.address,
        }
    }

    fn body(&mut self, index: usize, planned: &'a Planned, forced_alignment: Option<u64>) {
        self.state.current = Some(index);
        self.state.layout.outputs[index].fillings.clear();
        let mut pattern = planned.rule.fill.as_ref().map_or(Vec::new(), |fill| self.pattern(fill));
        for (position, pieces) in planned.pieces.iter().enumerate() {
            let before = self.state.dot;
            match planned.rule.body.get(position) {
                Some(Statement::Assign(assignment)) => {
                    self.assignment(assignment);
                    self.fill(index, before, &pattern);
                }
                Some(Statement::Check(check)) => _ = self.state.number(check),
                Some(Statement::Fill(fill)) => pattern = self.pattern(fill),
                Some(Statement::Data(width, value)) => {
                    let (cpu, memory) = (self.state.resolved.cpu, self.state.layout.outputs[index].section.memory);
                    let width = width.next_multiple_of(cpu.memories[memory].unit);
                    let value = u128::from(self.state.number(value)) & isacc_bits::mask(width);
                    let (units, mut bytes) = (cpu.split_units(memory, value, width).collect::<Vec<_>>(), Vec::new());
                    cpu.units_to_bytes(memory, &units, &mut bytes);
                    self.state.dot = before.saturating_add(units.len() as u64);
                    self.fill(index, before, &bytes);
                }
                _ => pieces.iter().for_each(|&id| self.piece(index, id, forced_alignment, &pattern)),
            }
        }
        self.state.current = None;
    }

    fn piece(&mut self, index: usize, id: PieceId, forced_alignment: Option<u64>, pattern: &[u8]) {
        let (piece, before) = (&self.state.resolved.pieces[id], self.state.dot);
        self.state.dot = align(before, forced_alignment.unwrap_or(piece.alignment));
        self.fill(index, before, pattern);
        self.state.layout.addresses[id] = Some(Address { value: self.state.dot, section: Some(index) });
        self.state.dot = self.state.dot.saturating_add(piece.size);
    }

    fn pattern(&mut self, fill: &Fill) -> Vec<u8> {
        match fill {
            Fill::Bytes(bytes) => bytes.clone(),
            Fill::Value(value) => (self.state.number(value) as u32).to_be_bytes().into(),
        }
    }

    /// Fills from an address up to the location counter.
    fn fill(&mut self, index: usize, from: u64, pattern: &[u8]) {
        if from < self.state.dot && !pattern.is_empty() {
            let filling = Filling { addresses: from..self.state.dot, pattern: pattern.into() };
            self.state.layout.outputs[index].fillings.push(filling);
        }
    }

    /// The sections in a region, each with the addresses that it takes there.
    fn residents(&self, region: usize) -> impl Iterator<Item = (&Output, Range<u64>)> {
        let outputs = self.state.layout.outputs.iter().zip(&self.regions).filter(|(output, _)| output.takes_room());
        outputs.filter_map(move |(output, regions)| match regions {
            _ if regions.own == Some(region) => Some((output, output.addresses())),
            _ if regions.load == Some(region) && output.section.kind != SectionKind::Zeroed => {
                Some((output, output.load_addresses()))
            }
            _ => None,
        })
    }

    fn check_region(&self, index: usize) -> Option<Diagnostic> {
        let (resolved, area) = (self.state.resolved, self.state.areas[index]);
        let Name { text: name, span } = &self.state.script.regions[index].name;
        if let Some((output, range)) = self.residents(index).find(|(_, range)| range.start < area.origin) {
            let message = format!("`{}` starts at {:#x}, below the region `{name}`", output.section.name, range.start);
            return Some(Diagnostic::error(*span, message));
        }
        let end = area.origin.saturating_add(area.length);
        let (first, _) = self.residents(index).find(|(_, range)| range.end > end)?;
        let excess = self.residents(index).map(|(_, range)| range.end).max()? - end;
        let excess = report::units(resolved.cpu, first.section.memory, excess);
        let message = format!("`{}` does not fit: the region `{name}` overflows by {excess}", first.section.name);
        let pieces: Vec<PieceId> = self.residents(index).flat_map(|(output, _)| &output.pieces).copied().collect();
        Some(report::name_largest(resolved, &pieces, Diagnostic::error(*span, message)))
    }

    fn check_addresses(&mut self) {
        let state = &mut self.state;
        for (what, range) in
            [("at", Output::addresses as fn(&Output) -> Range<u64>), ("loaded at", Output::load_addresses)]
        {
            let mut outputs: Vec<_> = state.layout.outputs.iter().zip(&self.spans).collect();
            outputs.retain(|(output, _)| {
                output.takes_room() && !range(output).is_empty() || output.addresses().end == u64::MAX
            });
            outputs.sort_by_key(|(output, _)| (output.section.memory, range(output).start));
            let describe = |output: &Output| {
                format!("`{}`, {what} {:#x} to {:#x}", output.section.name, range(output).start, range(output).end)
            };
            let limit =
                |output: &Output| state.resolved.cpu.memories[output.section.memory].size.min(u128::from(u64::MAX) - 1);
            let beyond = outputs.iter().find(|(output, _)| u128::from(range(output).end) > limit(output));
            let beyond = beyond.map(|(output, span)| {
                Diagnostic::error(**span, format!("{}, lies past the end of memory", describe(output)))
            });
            let overlap = outputs.array_windows().find_map(|[(first, _), (second, span)]| {
                let overlaps = first.section.memory == second.section.memory && range(second).start < range(first).end;
                overlaps
                    .then(|| Diagnostic::error(**span, format!("{}, overlaps {}", describe(second), describe(first))))
            });
            if let Some(error) = beyond.or(overlap) {
                return state.errors.push(error);
            }
        }
    }

    /// A section that names no segment goes where the one before it went.
    fn gather_segments(&mut self, steps: &[Step]) {
        let state = &mut self.state;
        let script = state.script;
        for rule in &script.segments {
            let (kind, flags) =
                (state.number(&rule.kind) as u32, rule.flags.as_ref().map(|flags| state.number(flags) as u32));
            state.layout.segments.push(Segment { kind, flags, sections: Vec::new() });
        }
        let lists = steps.iter().filter_map(|step| match step {
            Step::Output(planned) => Some(&planned.rule.segments[..]),
            Step::Statement(_) => None,
        });
        let Some(mut names) = lists.clone().find(|names| !names.is_empty()) else {
            return state.layout.segments.clear();
        };
        for (index, own) in lists.enumerate() {
            names = if own.is_empty() { names } else { own };
            for name in names.iter().filter(|name| name.text != "NONE") {
                match script.segments.iter().position(|rule| rule.name == name.text) {
                    Some(segment) if state.layout.outputs[index].takes_room() => {
                        state.layout.segments[segment].sections.push(index)
                    }
                    None if !own.is_empty() => state.error(name.span, format!("`PHDRS` has no `{}`", name.text)),
                    _ => {}
                }
            }
        }
        for segment in &mut state.layout.segments {
            segment.sections.sort_by_key(|&index| state.layout.outputs[index].section.address);
        }
    }

    /// The stack and heap go in a region that holds variables or is marked writable, or else in the board's RAM.
    fn describe_memory(&mut self, options: &Options) {
        let cpu = self.state.resolved.cpu;
        let (mut areas, mut ram) = (Vec::new(), Vec::new());
        for (index, (region, area)) in self.state.script.regions.iter().zip(&self.state.areas).enumerate() {
            let memory: MemoryId = self.residents(index).next().map_or(cpu.data, |(output, _)| output.section.memory);
            let range = isacc_cpu::Range { memory, start: area.origin, size: area.length };
            areas.push(layout::Area { name: region.name.text.clone(), range });
            let holds_bss = self.residents(index).any(|(output, _)| output.section.kind == SectionKind::Zeroed);
            if holds_bss || region.attributes.split('!').next().is_some_and(|wanted| wanted.contains('w')) {
                ram.push(Region { range, writable: true, blank: true });
            }
        }
        let layout = &mut self.state.layout;
        layout.areas = areas;
        layout.free = if ram.is_empty() { Space::of_board(cpu, options) } else { Space::new(ram) };
        for output in layout.outputs.iter().filter(|output| output.takes_room()) {
            layout.free.remove_below(output.section.memory, output.addresses().end);
            layout.free.remove_below(output.section.memory, output.load_addresses().end);
        }
    }

    fn finish(self) -> Result<Layout, Diagnostics> {
        if self.state.errors.has_errors() { Err(self.state.errors) } else { Ok(self.state.layout) }
    }
}

/// Whether a region's attributes ask for sections of this kind.
fn admits(attributes: &str, kind: SectionKind) -> bool {
    let letters = match kind {
        SectionKind::Code => "rxail",
        SectionKind::ReadOnly => "rail",
        SectionKind::Data => "wail",
        SectionKind::Zeroed => "wa",
        SectionKind::Unloaded => "",
    };
    let (wanted, refused) = attributes.split_once('!').unwrap_or((attributes, ""));
    wanted.contains(|letter| letters.contains(letter)) && !refused.contains(|letter| letters.contains(letter))
}
