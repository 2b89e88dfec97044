//! Names for addresses in code.

use isacc_cpu::Cpu;
use isacc_object::{Binding, Program, SectionKind, SymbolKind};

/// In order of address.
#[derive(Default)]
pub struct Symbols(Vec<Named>);

pub struct Named {
    pub start: u64,
    /// That of its section, for a label that has no size or claims more than that.
    pub end: u64,
    pub name: String,
    pub is_sized: bool,
}

impl Symbols {
    /// A label within a function of known size is left out, so that the function is named.
    pub fn of(cpu: &Cpu, program: &Program) -> Symbols {
        let mut candidates = Vec::new();
        for symbol in
            program.symbols.iter().filter(|one| matches!(one.kind, SymbolKind::Function | SymbolKind::Unknown))
        {
            if let Some(section) = symbol.section.and_then(|index| program.sections.get(index))
                && section.memory == cpu.code
                && section.kind != SectionKind::Unloaded
                && !symbol.name.starts_with(".L")
                && !isacc_cpu::Elf::is_mark(&symbol.name)
            {
                candidates.push((symbol, section.address.saturating_add(section.size)));
            }
        }
        candidates.sort_by_key(|(symbol, _)| (symbol.address, symbol.size == 0, symbol.binding == Binding::Local));
        let (mut symbols, mut free) = (Vec::new(), 0);
        for (symbol, section_end) in candidates {
            let start = symbol.address;
            if start >= free {
                let is_sized = symbol.size > 0;
                let end = if is_sized { start.saturating_add(symbol.size).min(section_end) } else { section_end };
                free = start.saturating_add(1).max(if is_sized { end } else { 0 });
                symbols.push(Named { start, end, name: symbol.name.clone(), is_sized });
            }
        }
        Symbols(symbols)
    }

    /// The function that holds an address, or else the label before it.
    pub fn find(&self, address: u64) -> Option<&Named> {
        self.0[..self.0.partition_point(|named| named.start <= address)].last().filter(|named| address < named.end)
    }

    /// Such as `main+0x1c`.
    pub fn name(&self, address: u64) -> Option<String> {
        self.find(address).map(|named| match address - named.start {
            0 => named.name.clone(),
            offset => format!("{}+{offset:#x}", named.name),
        })
    }
}
