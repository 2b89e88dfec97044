//! Lays a program out on a board, when no script does.
//!
//! Each piece of code and each constant goes into the first gap that has room for it, so they flow around
//! whatever the board reserves. What start-up code or the program walks from end to end is placed as one block.

use std::collections::BTreeMap;

use cranelift_entity::EntitySet;
use isacc_cpu::{Board, Cpu, Region};
use isacc_object::SectionKind;
use isacc_source::{Diagnostic, Diagnostics};
use rustc_hash::FxHashMap;

use crate::layout::{Address, Area, Layout, Output, align, belongs_to, merged_kind, priority};
use crate::resolve::{COMMON, PieceId, Place, Resolved};
use crate::space::Space;
use crate::{DataSource, Options, StartUp, report, usage};

/// The families of input sections that are gathered under one name. Any other name keeps a section of its own.
const FAMILIES: [(&str, &str); 12] = [
    (".text", ".text"),
    (".rodata", ".rodata"),
    (".srodata", ".rodata"),
    (".init_array", ".init_array"),
    (".fini_array", ".fini_array"),
    (".data", ".data"),
    (".sdata", ".data"),
    (".tdata", ".tdata"),
    (".tbss", ".tbss"),
    (".bss", ".bss"),
    (".sbss", ".bss"),
    (COMMON, ".bss"),
];

fn output_name(name: &str) -> &str {
    FAMILIES.iter().find(|(family, _)| belongs_to(name, family)).map_or(name, |(_, output)| output)
}

pub fn start_up(cpu: &Cpu, board: &Board) -> StartUp {
    let regions = || board.regions.iter().filter(|region| region.range.memory == cpu.data);
    let data = if regions().any(|region| region.writable && !region.blank) {
        DataSource::Image
    } else if regions().any(|region| !region.blank) {
        DataSource::Copy
    } else {
        DataSource::Stores
    };
    StartUp { data, clears_bss: regions().any(|region| region.writable && region.blank) }
}

/// The pieces that share an output section.
struct Group<'a> {
    name: &'a str,
    kind: SectionKind,
    pieces: Vec<PieceId>,
}

/// What something asks of the memory that it goes in.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Code,
    Constants,
    /// Writable, and filled by the image.
    Preloaded,
    Writable,
}

impl Need {
    fn is_met_by(self, cpu: &Cpu, region: &Region) -> bool {
        let memory = if self == Need::Code { cpu.code } else { cpu.data };
        region.range.memory == memory
            && (region.writable || matches!(self, Need::Code | Need::Constants))
            && (!region.blank || self == Need::Writable)
    }
}

pub fn lay_out(resolved: &Resolved, options: &Options) -> Result<Layout, Diagnostics> {
    let (cpu, board) = (resolved.cpu, options.board);
    let mut groups = group(resolved, options);
    let compiled = cpu.abi.is_some() && groups.iter().any(|group| group.name == ".init");
    let mut placer = Placer { resolved, board, layout: Layout::default(), residents: BTreeMap::new() };
    placer.layout.areas = board.regions.iter().map(|region| area(cpu, region)).collect();

    let mut take = |test: &dyn Fn(&Group) -> bool| groups.extract_if(.., |group| test(group)).collect::<Vec<_>>();
    let mut code = take(&|group| group.kind == SectionKind::Code);
    put_entry_first(resolved, options, &mut code);
    let by_hand = code.first().and_then(|group| group.pieces.first()).filter(|_| !compiled);
    let opened = opened(cpu, board, by_hand.map_or(0, |&first| resolved.pieces[first].size));
    placer.layout.free = free_space(cpu, &Options { board: &opened, ..options.clone() }, compiled);
    for group in code {
        placer.place(group, Need::Code)?;
    }
    placer.check_reset()?;
    for group in take(&|group| group.kind == SectionKind::ReadOnly) {
        placer.place(group, Need::Constants)?;
    }
    let mut data = take(&|group| group.kind == SectionKind::Data);
    // The two parts of a thread's image meet, as the last section with contents and the first without.
    data.sort_by_key(|group| group.name == ".tdata");
    if let Some(linux) = cpu.linux.as_ref().filter(|_| board.is_process) {
        // Variables get pages of their own, at the same place in a page, which keeps the file short.
        placer.layout.free.gaps.iter_mut().for_each(|gap| gap.start = gap.start.saturating_add(linux.page));
    }
    if start_up(cpu, board).data == DataSource::Copy {
        placer.copied_block(data)?;
    } else {
        placer.block(data, Need::Preloaded)?;
    }
    let uninitialized = take(&|group| group.kind == SectionKind::Zeroed && belongs_to(group.name, ".noinit"));
    placer.block(take(&|group| group.kind == SectionKind::Zeroed), Need::Writable)?;
    placer.block(uninitialized, Need::Writable)?;
    for group in groups {
        placer.append(&group, 0);
    }
    placer.finish()
}

fn area(cpu: &Cpu, region: &Region) -> Area {
    let kind = if region.writable { "RAM" } else { "ROM" };
    let memory = &cpu.memories[region.range.memory].name;
    Area { name: if cpu.code == cpu.data { kind.into() } else { format!("{kind} in {memory}") }, range: region.range }
}

/// The board without what it reserves within `length` units after the reset address. Assembly that
/// starts by itself has to lie there, and leaves its own room.
fn opened(cpu: &Cpu, board: &Board, length: u64) -> Board {
    let (mut board, end) = (board.clone(), board.reset.saturating_add(length));
    for range in board.reserved.iter_mut().filter(|range| range.memory == cpu.code && range.start > board.reset) {
        let covered = end.saturating_sub(range.start).min(range.size);
        (range.start, range.size) = (range.start + covered, range.size - covered);
    }
    board.reserved.retain(|range| range.size > 0);
    board
}

/// The gaps in the order in which they are filled: from the reset address on, and ROM before RAM.
fn free_space(cpu: &Cpu, options: &Options, compiled: bool) -> Space {
    let mut space = Space::of_board(cpu, options);
    let reset = options.board.reset;
    space.remove(cpu.code, reset..reset);
    if compiled {
        // Nothing may have the address of a null pointer, nor end where the pointer after it wraps to one.
        for memory in [cpu.code, cpu.data].into_iter().filter(|&memory| memory != cpu.code || reset != 0) {
            space.remove(memory, 0..1);
        }
        let last = isacc_bits::mask_u64(cpu.data_memory().address);
        if (cpu.data, last) != (cpu.code, reset) {
            space.remove(cpu.data, last..last.saturating_add(1));
        }
    }
    space.gaps.sort_by_key(|gap| {
        let is_code = gap.memory() == cpu.code;
        (!(is_code && gap.start == reset), gap.region.writable, is_code && gap.start < reset, gap.start)
    });
    space
}

fn group<'a>(resolved: &Resolved<'a>, options: &Options) -> Vec<Group<'a>> {
    // A section without flags is not loaded, but one that holds a label was meant to be.
    let mut labelled = EntitySet::new();
    for definition in resolved.definitions().filter(|definition| report::is_listed(definition.symbol)) {
        if let Place::In(piece, _) = definition.place {
            labelled.insert(piece);
        }
    }
    let used = usage::used(resolved, options, |id| match &resolved.pieces[id] {
        piece if piece.kind == SectionKind::Unloaded => labelled.contains(id),
        piece => !matches!(output_name(piece.name), ".text" | ".rodata" | ".data" | ".bss" | ".eh_frame"),
    });
    let (cpu, mut groups, mut indices) = (resolved.cpu, Vec::<Group>::new(), FxHashMap::default());
    for (id, piece) in &resolved.pieces {
        let name = output_name(piece.name);
        let kind = match piece.kind {
            SectionKind::Unloaded if used.contains(id) => SectionKind::Code,
            SectionKind::Unloaded => SectionKind::Unloaded,
            _ if !used.contains(id) => continue,
            kind if matches!(name, ".init_array" | ".fini_array") && kind.memory(cpu) == cpu.data => {
                SectionKind::ReadOnly
            }
            kind => kind,
        };
        // The parts of a user's own section stay together whatever their flags, as far as they share a memory.
        let is_family = FAMILIES.iter().any(|(_, output)| name == *output) || kind == SectionKind::Unloaded;
        let index = *indices.entry((name, kind.memory(cpu), is_family.then_some(kind))).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Group { name, kind, pieces: Vec::new() });
        }
        groups[index].kind = merged_kind([groups[index].kind, kind].into_iter()).unwrap_or(kind);
        groups[index].pieces.push(id);
    }
    for group in groups.iter_mut().filter(|group| matches!(group.name, ".init_array" | ".fini_array")) {
        group.pieces.sort_by_key(|&id| priority(resolved.pieces[id].name));
    }
    groups.sort_by_key(|group| FAMILIES.iter().position(|(_, output)| group.name == *output).unwrap_or(FAMILIES.len()));
    groups
}

/// `.init` goes at the reset address, and each `.init.NAME` as near to it as there is room.
/// Without it, the piece that holds the entry does.
fn put_entry_first(resolved: &Resolved, options: &Options, code: &mut [Group]) {
    let entry = resolved.definition(options.entry_name()).map(|definition| definition.place);
    let is_entry = |piece: &PieceId| matches!(entry, Some(Place::In(holder, _)) if holder == *piece);
    code.sort_by_cached_key(|group| {
        (group.name != ".init", !group.name.starts_with(".init."), !group.pieces.iter().any(is_entry))
    });
    if let Some(first) = code.first_mut() {
        first.pieces.sort_by_key(|piece| !is_entry(piece));
    }
}

struct Placer<'a> {
    resolved: &'a Resolved<'a>,
    board: &'a Board,
    layout: Layout,
    /// The pieces in each gap, for saying what is large when they do not fit.
    residents: BTreeMap<usize, Vec<PieceId>>,
}

impl Placer<'_> {
    fn alignment(&self, pieces: &[PieceId]) -> u64 {
        pieces.iter().map(|&id| self.resolved.pieces[id].alignment).max().unwrap_or(1)
    }

    /// Where pieces end, when they are laid one after another.
    fn end(&self, start: u64, pieces: &[PieceId]) -> u64 {
        let pieces = pieces.iter().map(|&id| &self.resolved.pieces[id]);
        pieces.fold(start, |end, piece| align(end, piece.alignment).saturating_add(piece.size))
    }

    /// Gives the gap and the address. What fits nowhere overflows a gap, so that the shortfall adds up.
    fn allocate(&mut self, pieces: &[PieceId], size: u64, need: Need) -> Result<(usize, u64), Diagnostic> {
        let alignment = self.alignment(pieces);
        let gaps = &mut self.layout.free.gaps;
        let suitable = || (0..gaps.len()).filter(|&index| need.is_met_by(self.resolved.cpu, &gaps[index].region));
        let fits = |&index: &usize| align(gaps[index].start, alignment).saturating_add(size) <= gaps[index].end;
        let roomiest = || suitable().max_by_key(|&index| (gaps[index].start > gaps[index].end, gaps[index].room()));
        let Some(index) = suitable().find(fits).or_else(roomiest) else {
            return if size == 0 { Ok((usize::MAX, 0)) } else { Err(self.nowhere(pieces, need)) };
        };
        let address = align(gaps[index].start, alignment);
        if size > 0 {
            gaps[index].start = address.saturating_add(size);
            self.residents.entry(index).or_default().extend(pieces);
        }
        Ok((index, address))
    }

    fn nowhere(&self, pieces: &[PieceId], need: Need) -> Diagnostic {
        let lack = match need {
            Need::Code => "no free ROM or RAM for code",
            Need::Constants => "no data memory that an image fills, for constants",
            Need::Preloaded => "no data memory that an image fills, for the first values of variables",
            Need::Writable => "no free RAM for variables",
        };
        let error = Diagnostic::unplaced(format!("board `{}` has {lack}", self.board.name));
        report::name_largest(self.resolved, pieces, error)
    }

    /// Adds a section that holds a group at this address, and gives its end.
    fn append(&mut self, group: &Group, address: u64) -> u64 {
        let mut output = Output::new(self.resolved.cpu, group.name, group.kind, address);
        let mut end = address;
        for &id in &group.pieces {
            let value = align(end, self.resolved.pieces[id].alignment);
            self.layout.addresses[id] = Some(Address { value, section: Some(self.layout.outputs.len()) });
            end = value.saturating_add(self.resolved.pieces[id].size);
        }
        output.section.size = end - address;
        // A section that starts part way through a gap is only as aligned as its address.
        output.section.alignment = self.alignment(&group.pieces).min(1 << address.trailing_zeros().min(u32::BITS));
        output.pieces.clone_from(&group.pieces);
        self.layout.outputs.push(output);
        end
    }

    fn place(&mut self, group: Group, need: Need) -> Result<(), Diagnostic> {
        if !matches!(group.name, ".text" | ".rodata") {
            return self.block(vec![group], need);
        }
        let mut parts = BTreeMap::new();
        for id in group.pieces {
            let (gap, address) = self.allocate(&[id], self.resolved.pieces[id].size, need)?;
            // An empty piece takes no room, but what follows it in the section lies after its padding.
            if let Some(free) = self.layout.free.gaps.get_mut(gap).filter(|free| free.start < address) {
                free.start = address;
                self.residents.entry(gap).or_default().push(id);
            }
            parts.entry(gap).or_insert((address, Vec::new())).1.push(id);
        }
        for (index, (address, pieces)) in parts.into_values().enumerate() {
            let name = if index == 0 { group.name.into() } else { format!("{}.{}", group.name, index + 1) };
            self.append(&Group { name: &name, kind: group.kind, pieces }, address);
        }
        Ok(())
    }

    /// All the pieces of some groups, and their size when they start at an aligned address.
    fn measure(&self, groups: &[Group]) -> (Vec<PieceId>, u64) {
        let size =
            groups.iter().fold(0, |end, group| self.end(align(end, self.alignment(&group.pieces)), &group.pieces));
        (groups.iter().flat_map(|group| &group.pieces).copied().collect(), size)
    }

    fn block(&mut self, groups: Vec<Group>, need: Need) -> Result<(), Diagnostic> {
        let (pieces, size) = self.measure(&groups);
        let (_, mut address) = self.allocate(&pieces, size, need)?;
        for group in &groups {
            address = self.append(group, align(address, self.alignment(&group.pieces)));
        }
        Ok(())
    }

    fn copied_block(&mut self, groups: Vec<Group>) -> Result<(), Diagnostic> {
        let (pieces, size) = self.measure(&groups);
        let (_, load_address) = self.allocate(&pieces, size, Need::Constants)?;
        let first = self.layout.outputs.len();
        self.block(groups, Need::Writable)?;
        let outputs = &mut self.layout.outputs[first..];
        let shift = outputs.first().map_or(0, |output| load_address.wrapping_sub(output.section.address));
        for output in outputs {
            output.section.load_address = output.section.address.wrapping_add(shift);
        }
        Ok(())
    }

    fn check_reset(&self) -> Result<(), Diagnostic> {
        let is_init = |output: &&Output| output.section.name == ".init" && output.takes_room();
        match self.layout.outputs.iter().find(is_init) {
            Some(init) if init.section.address != self.board.reset => {
                let size = report::units(self.resolved.cpu, init.section.memory, init.section.size);
                let (name, reset) = (&self.board.name, self.board.reset);
                let message =
                    format!("board `{name}` has no room at its reset address, {reset:#x}, for the {size} of `.init`");
                Err(Diagnostic::unplaced(message))
            }
            _ => Ok(()),
        }
    }

    fn finish(self) -> Result<Layout, Diagnostics> {
        let cpu = self.resolved.cpu;
        let mut errors = Diagnostics::default();
        for (&index, pieces) in &self.residents {
            let gap = &self.layout.free.gaps[index];
            if gap.start > gap.end {
                let Area { name, range } = area(cpu, &gap.region);
                let [excess, size] =
                    [gap.start - gap.end, range.size].map(|count| report::units(cpu, range.memory, count));
                let board = &self.board.name;
                let message =
                    format!("the program does not fit board `{board}`: it overflows the {size} of {name} by {excess}");
                errors.push(report::name_largest(self.resolved, pieces, Diagnostic::unplaced(message)));
            }
        }
        if errors.has_errors() { Err(errors) } else { Ok(self.layout) }
    }
}
