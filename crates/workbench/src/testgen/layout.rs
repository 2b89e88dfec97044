//! Where a test program and its scratch data lie on a board.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use isacc_cpu::{Board, Cpu, MemoryId};
use isacc_emu::{Port, PortKind};
use isacc_source::{Diagnostic, Diagnostics};

/// Enough for an instruction that stores a whole file of sixteen registers.
const WINDOW_WORDS: u64 = 24;
const LONGEST_PROGRAM: u64 = 1 << 24;

pub struct Layout {
    pub reset: u64,
    /// All the code but the jump at `reset`.
    pub body: Range<u64>,
    /// The RAM that tests may use in each memory. It lies low, where short addresses reach it.
    pub windows: SecondaryMap<MemoryId, Range<u64>>,
    pub output: Option<Port>,
    pub exit: Option<Port>,
}

/// What is left of a range without the obstacles, in order.
fn stretches(whole: Range<u64>, obstacles: &[Range<u64>]) -> Vec<Range<u64>> {
    obstacles.iter().filter(|obstacle| !obstacle.is_empty()).fold(vec![whole], |free, obstacle| {
        let split =
            |part: Range<u64>| [part.start..part.end.min(obstacle.start), part.start.max(obstacle.end)..part.end];
        free.into_iter().flat_map(split).filter(|part| !part.is_empty()).collect()
    })
}

impl Layout {
    /// `head` is the length of the jump at the reset address, and code starts at a multiple of `alignment`.
    pub fn new(cpu: &Cpu, board: &Board, head: u64, alignment: u64) -> Result<Layout, Diagnostics> {
        let mut taken = isacc_emu::device_ranges(cpu, board)?;
        taken.extend(&board.reserved);
        taken.push(isacc_cpu::Range { memory: cpu.code, start: board.reset, size: head });
        let obstacles = |memory| {
            Vec::from_iter(taken.iter().filter(|range| range.memory == memory).map(|&range| range.addresses()))
        };
        let regions = |memory| board.regions.iter().filter(move |region| region.range.memory == memory);
        let mut windows = SecondaryMap::new();
        for (id, memory) in &cpu.memories {
            let word = u64::from(cpu.word.div_ceil(memory.unit));
            let place = |region: &isacc_cpu::Region| {
                let share = if id == cpu.code { region.range.size / 16 } else { region.range.size };
                let size = (share / word).clamp(1, WINDOW_WORDS) * word;
                stretches(region.range.addresses(), &obstacles(id)).into_iter().find_map(|free| {
                    let start = free.start.checked_next_multiple_of(2 * word)?;
                    (start.checked_add(size)? <= free.end).then_some(start..start + size)
                })
            };
            let places = regions(id).filter(|region| region.writable).filter_map(place);
            windows[id] = places.min_by_key(|window| window.start).unwrap_or_default();
        }
        let home = regions(cpu.code).map(|region| region.range.addresses()).find(|range| range.contains(&board.reset));
        let obstacles = [obstacles(cpu.code), vec![windows[cpu.code].clone()]].concat();
        let after_reset = board.reset..home.map_or(0, |home| home.end).min(board.reset.saturating_add(LONGEST_PROGRAM));
        let longest = stretches(after_reset, &obstacles).into_iter().filter(|free| !free.is_empty());
        let body = longest.max_by_key(|free| free.end - free.start).ok_or_else(|| {
            Diagnostic::error(board.span, format!("board `{}` has no memory at its reset address", board.name))
        })?;
        let start = board.reset + (body.start - board.reset).next_multiple_of(alignment);
        let ports = isacc_emu::ports(cpu, board)?;
        let port = |kind| ports.iter().copied().find(|port| port.kind == kind);
        let (output, exit) = (port(PortKind::Output), port(PortKind::Exit));
        Ok(Layout { reset: board.reset, body: start..body.end, windows, output, exit })
    }
}
