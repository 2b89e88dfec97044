//! Stacks that run into data.

use std::ops::{Range, RangeInclusive};

use isacc_cpu::{Board, Cpu};
use isacc_emu::Machine;
use isacc_object::Program;

use crate::Atlas;
use crate::stack::Activation;

/// The RAM in data memory that holds an address, with the regions that adjoin it.
fn ram_around(cpu: &Cpu, board: &Board, address: u64) -> Option<Range<u64>> {
    let regions = board.regions.iter().filter(|region| region.writable && region.range.memory == cpu.data);
    let ram = Vec::from_iter(regions.map(|region| region.range.addresses()));
    let mut whole = ram.iter().find(|range| range.contains(&address))?.clone();
    for _ in &ram {
        whole.start = ram.iter().find(|range| range.end == whole.start).map_or(whole.start, |range| range.start);
        whole.end = ram.iter().find(|range| range.start == whole.end).map_or(whole.end, |range| range.end);
    }
    Some(whole)
}

/// The values that the stack pointer can have before the stack meets a section, or the end of its RAM.
pub(crate) fn stack_room(cpu: &Cpu, board: &Board, program: &Program) -> Option<RangeInclusive<u64>> {
    let stack = &cpu.abi.as_ref()?.stack;
    let start = program.symbols.iter().find(|symbol| symbol.name == "__stack_start")?.address;
    let ram = ram_around(cpu, board, if stack.grows_up { start } else { start.checked_sub(1)? })?;
    let sections =
        program.loaded().map(|section| (section.memory, section.address..section.address.saturating_add(section.size)));
    let reserved = board.reserved.iter().map(|range| (range.memory, range.addresses()));
    let taken = sections.chain(reserved).filter(|&(memory, _)| memory == cpu.data);
    // Both edges count, since a script may have put the stack in a section of its own.
    let edges = taken.flat_map(|(_, range)| [range.start, range.end]);
    let (low, high) = if stack.grows_up {
        (start, edges.filter(|&edge| edge > start).fold(ram.end, u64::min))
    } else {
        (edges.filter(|&edge| edge < start).fold(ram.start, u64::max), start)
    };
    Some(low.saturating_sub(stack.bias)..=high.checked_sub(stack.bias)?)
}

/// Has the machine stop when the stack runs into data, if the program says where its stack starts.
pub fn guard_stack(cpu: &Cpu, machine: &mut Machine, program: &Program) {
    if let Some(room) = stack_room(cpu, machine.board(), program) {
        machine.guard_stack(room);
    }
}

/// After the guard has stopped the machine: whether a function grew its frame, and did not switch to another stack.
pub fn is_overflow(atlas: &Atlas, machine: &Machine) -> bool {
    atlas.symbols.find(machine.pc()).is_some_and(|function| function.is_sized)
        && Activation::innermost(machine).address(atlas, machine).is_some()
}
