//! Stacks that run into data.

use std::ops::RangeInclusive;

use isacc_cpu::{Board, Cpu};
use isacc_emu::Machine;
use isacc_object::Program;

use crate::Atlas;
use crate::stack::Activation;

/// The values that the stack pointer can have before the stack meets a section, or the end of its RAM.
pub(crate) fn stack_room(cpu: &Cpu, board: &Board, program: &Program) -> Option<RangeInclusive<u64>> {
    let (stack, start) =
        (&cpu.abi.as_ref()?.stack, program.symbols.iter().find(|symbol| symbol.name == "__stack_start")?.address);
    let first_unit = if stack.grows_up { start } else { start.checked_sub(1)? };
    let ram = board.regions.iter().filter(|region| region.writable).map(|region| region.range);
    let sections =
        program.loaded().filter(|section| section.memory == cpu.data).map(|section| (section.address, section.size));
    let reserved =
        board.reserved.iter().filter(|range| range.memory == cpu.data).map(|range| (range.start, range.size));
    let taken = sections.chain(reserved).map(|(start, size)| start..start.saturating_add(size));
    let ram = Vec::from_iter(
        ram.filter(|range| range.memory == cpu.data).map(|range| range.start..range.start.saturating_add(range.size)),
    );
    let mut own = ram.iter().find(|range| range.contains(&first_unit))?.clone();
    for _ in &ram {
        own.start = ram.iter().find(|range| range.end == own.start).map_or(own.start, |range| range.start);
        own.end = ram.iter().find(|range| range.start == own.end).map_or(own.end, |range| range.end);
    }
    // A script may have put the stack in a section of its own.
    let (low, high) = if stack.grows_up {
        (
            start,
            taken
                .map(|range| if range.start > start { range.start } else { range.end })
                .filter(|&edge| edge > start)
                .fold(own.end, u64::min),
        )
    } else {
        (
            taken
                .map(|range| if range.end < start { range.end } else { range.start })
                .filter(|&edge| edge < start)
                .fold(own.start, u64::max),
            start,
        )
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
