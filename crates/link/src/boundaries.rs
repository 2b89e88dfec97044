//! The symbols that tell a program where its own parts are. They are read off the finished layout, so start-up
//! code works under a script that has never heard of them. Any other definition of the same name wins.

use std::ops::Range;

use isacc_cpu::Cpu;
use isacc_object::SectionKind;
use isacc_source::{Diagnostic, Diagnostics};

use crate::layout::{Address, Layout, Output, align, belongs_to};
use crate::resolve::Resolved;
use crate::{Options, report};

/// These are defined only where something refers to them.
const RARE_NAMES: [&str; 5] =
    ["_GLOBAL_OFFSET_TABLE_", "__thread_start", "__thread_data_end", "__thread_end", "__thread_pointer"];

const NAMES: [&str; 13] = [
    "__data_start",
    "__data_end",
    "__data_load",
    "__bss_start",
    "__bss_end",
    "__init_array_start",
    "__init_array_end",
    "__fini_array_start",
    "__fini_array_end",
    "__heap_start",
    "__heap_end",
    "__stack_start",
    "_end",
];

/// The section that `__start_NAME` or `__stop_NAME` is a boundary of.
pub fn bounded_section(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("__start_").or(symbol.strip_prefix("__stop_"))
}

pub fn is_boundary(name: &str) -> bool {
    NAMES.contains(&name) || RARE_NAMES.contains(&name) || bounded_section(name).is_some()
}

pub fn define(resolved: &Resolved, options: &Options, layout: &mut Layout) -> Result<(), Diagnostics> {
    let outputs = &layout.outputs;
    let variables = |output: &Output| matches!(output.section.kind, SectionKind::Data | SectionKind::Zeroed);
    let in_data = |output: &Output| output.section.memory == resolved.cpu.data;
    let end =
        extent(outputs, variables).or_else(|| extent(outputs, in_data)).map_or(Address::default(), |last| last.end);
    let values = usual_values(resolved, options, layout, end)?;
    let mut symbols: Vec<(String, Address)> = NAMES.map(String::from).into_iter().zip(values).collect();
    if options.script.is_some_and(|script| script.has_sections) {
        symbols.retain(|(name, _)| resolved.global(name).is_some());
    }
    let image = extent(outputs, Output::is_thread_local).unwrap_or(end..end);
    let filled = extent(outputs, |output| output.is_thread_local() && output.section.kind != SectionKind::Zeroed);
    layout.thread_pointer = thread_pointer(resolved.cpu, outputs).unwrap_or(image.start.value);
    let rare = [
        resolved.table.and_then(|piece| layout.addresses[piece]).unwrap_or(end),
        image.start,
        filled.map_or(image.start, |filled| filled.end),
        image.end,
        Address { value: layout.thread_pointer, ..image.start },
    ];
    let rare = RARE_NAMES.into_iter().zip(rare).filter(|(name, _)| resolved.global(name).is_some());
    symbols.extend(rare.map(|(name, address)| (name.into(), address)));
    for (index, output) in outputs.iter().enumerate() {
        for (prefix, value) in [("__start_", output.addresses().start), ("__stop_", output.addresses().end)] {
            let name = format!("{prefix}{}", output.section.name);
            if resolved.global(&name).is_some() {
                symbols.push((name, Address { value, section: Some(index) }));
            }
        }
    }
    for (name, address) in symbols.into_iter().filter(|(name, _)| resolved.definition(name).is_none()) {
        layout.symbols.entry(name).or_insert(address);
    }
    Ok(())
}

/// The values of [`NAMES`]. Whatever is empty lies at `end`, the end of all variables.
fn usual_values(
    resolved: &Resolved,
    options: &Options,
    layout: &Layout,
    end: Address,
) -> Result<[Address; NAMES.len()], Diagnostic> {
    let outputs = &layout.outputs;
    let copied = |output: &Output| {
        output.section.kind == SectionKind::Data && output.section.load_address != output.section.address
    };
    let cleared = |output: &Output| {
        let mut pieces = output.pieces.iter().map(|&id| &resolved.pieces[id]);
        output.section.kind == SectionKind::Zeroed
            && pieces.any(|piece| piece.kind == SectionKind::Zeroed && !belongs_to(piece.name, ".noinit"))
    };
    let or_empty = |range: Option<Range<Address>>| range.unwrap_or(end..end);
    let named = |name: &str| extent(outputs, |output| output.section.name == name);
    let data = or_empty(extent(outputs, copied).or_else(|| named(".data")));
    let holder = data.start.section.filter(|_| data.start != data.end);
    let load = holder.map_or(data.start.value, |index| outputs[index].section.load_address);
    let bss = or_empty(extent(outputs, cleared));
    let [init, fini] = [".init_array", ".fini_array"].map(|name| or_empty(named(name)));
    let (stack, heap) = stack_and_heap(resolved, options, layout).unwrap_or((end.value, end.value..end.value));
    let stack = match options.board.stack {
        Some(fixed) => fixed,
        None if heap.is_empty() && is_ours_to_define(resolved, "__stack_start") => {
            return Err(no_stack(resolved, layout));
        }
        None => stack,
    };
    let [load, heap_start, heap_end, stack] =
        [load, heap.start, heap.end, stack].map(|value| Address { value, section: None });
    Ok([
        data.start, data.end, load, bss.start, bss.end, init.start, init.end, fini.start, fini.end, heap_start,
        heap_end, stack, end,
    ])
}

fn is_ours_to_define(resolved: &Resolved, name: &str) -> bool {
    resolved.global(name).is_some_and(|global| global.definition.is_none() && !global.assigned)
}

fn no_stack(resolved: &Resolved, layout: &Layout) -> Diagnostic {
    let outputs =
        layout.outputs.iter().filter(|output| output.takes_room() && output.section.memory == resolved.cpu.data);
    let pieces: Vec<_> = outputs.flat_map(|output| &output.pieces).copied().collect();
    report::name_largest(resolved, &pieces, Diagnostic::unplaced("the program leaves no RAM for its stack"))
}

/// From the lowest of some sections to the end of the highest.
fn extent(outputs: &[Output], test: impl Fn(&Output) -> bool) -> Option<Range<Address>> {
    let chosen = || outputs.iter().enumerate().filter(|(_, output)| output.takes_room() && test(output));
    let (first, lowest) = chosen().min_by_key(|(_, output)| output.section.address)?;
    let (last, highest) = chosen().max_by_key(|(_, output)| output.addresses().end)?;
    let start = Address { value: lowest.section.address, section: Some(first) };
    Some(start..Address { value: highest.addresses().end, section: Some(last) })
}

/// The heap has the largest gap in RAM. It shares that with the stack, unless the board puts the stack elsewhere.
fn stack_and_heap(resolved: &Resolved, options: &Options, layout: &Layout) -> Option<(u64, Range<u64>)> {
    let cpu = resolved.cpu;
    let grows_up = cpu.abi.as_ref().is_some_and(|abi| abi.stack.grows_up);
    let alignment = cpu.abi.as_ref().map_or(1, |abi| abi.stack.alignment.max(abi.types.largest_alignment).max(1));
    let (up, down) = (|address| align(address, alignment), |address: u64| address - address % alignment);
    let ram = layout.free.gaps.iter().filter(|gap| gap.memory() == cpu.data && gap.region.writable);
    let gap = ram.max_by_key(|gap| gap.room())?;
    // The end of the address space is no address.
    let end = down(gap.end.min(isacc_bits::mask_u64(cpu.data_memory().address)));
    let start = up(gap.start).min(end);
    let own = if grows_up { start } else { end };
    let stack =
        layout.symbol(resolved, "__stack_start").map(|given| given.value).or(options.board.stack).unwrap_or(own);
    let heap = match stack {
        _ if !(start..=end).contains(&stack) => start..end,
        _ if grows_up => stack..end,
        _ => start..stack,
    };
    Some((stack, heap))
}

/// What the thread register would hold, if a thread used the image where it lies.
fn thread_pointer(cpu: &Cpu, outputs: &[Output]) -> Option<u64> {
    let image = || outputs.iter().filter(|output| output.takes_room() && output.is_thread_local());
    let alignment = image().map(|output| output.section.alignment).max()?;
    match cpu.linux.as_ref()?.thread.as_ref()?.gap {
        Some(gap) => image()
            .map(|output| output.section.address)
            .min()
            .map(|start| (start - start % alignment).wrapping_sub(align(gap, alignment))),
        None => image().map(|output| align(output.addresses().end, alignment)).max(),
    }
}
