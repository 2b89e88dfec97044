//! The map: how full each memory is, and where each section and symbol went.

use std::fmt::{self, Write};

use isacc_object::{PlacedSymbol, Program, SectionKind};
use isacc_source::printable;

use crate::layout::{Layout, Output};
use crate::resolve::Resolved;

pub fn write(resolved: &Resolved, layout: &Layout, program: &Program) -> String {
    let cpu = resolved.cpu;
    let digits = cpu.code_memory().address.max(cpu.data_memory().address).div_ceil(4) as usize;
    let mut map = Map { resolved, layout, width: digits + 2, text: String::new() };
    // Writing to a string cannot fail.
    let _ = map.memory().and_then(|()| map.members()).and_then(|()| map.sections(program)).and_then(|()| map.dropped());
    map.text
}

struct Map<'a> {
    resolved: &'a Resolved<'a>,
    layout: &'a Layout,
    /// Of an address.
    width: usize,
    text: String,
}

impl Map<'_> {
    fn memory(&mut self) -> fmt::Result {
        let width = self.width;
        writeln!(self.text, "Memory (origin, length, used)\n")?;
        for area in &self.layout.areas {
            let range = area.range.addresses();
            let outputs = self.layout.outputs.iter().filter(|output| output.takes_room());
            let parts = outputs.filter(|output| output.section.memory == area.range.memory).flat_map(|output| {
                let copy = Some(output.load_addresses()).filter(|load| load.start != output.section.address);
                [output.addresses()].into_iter().chain(copy)
            });
            let used: u64 = parts.map(|part| part.end.min(range.end).saturating_sub(part.start.max(range.start))).sum();
            let percent = u128::from(used) * 100 / u128::from(area.range.size.max(1));
            writeln!(
                self.text,
                "{:#0width$x} {:10} {used:10} {percent:3}%  {}",
                range.start, area.range.size, area.name
            )?;
        }
        Ok(())
    }

    fn members(&mut self) -> fmt::Result {
        let members = self.resolved.objects.values().filter_map(|chosen| Some((&chosen.object.name, chosen.reason?)));
        self.list("Members of archives", members.map(|(name, reason)| format!("{name}, for {reason}")))
    }

    fn sections(&mut self, program: &Program) -> fmt::Result {
        let width = self.width;
        let mut symbols = vec![Vec::new(); program.sections.len() + 1];
        for symbol in program.symbols.iter().filter(|symbol| !isacc_cpu::Elf::is_mark(&symbol.name)) {
            symbols[symbol.section.unwrap_or(program.sections.len())].push(symbol);
        }
        symbols.iter_mut().for_each(|list| list.sort_by_key(|symbol| symbol.address));
        writeln!(self.text, "\nSections (address, size)")?;
        for (output, symbols) in self.layout.outputs.iter().filter(|output| output.section.size > 0).zip(&symbols) {
            self.section(output, symbols)?;
        }
        let absolute = symbols[program.sections.len()].iter();
        self.list("Absolute symbols", absolute.map(|symbol| format!("{:#0width$x} {}", symbol.address, symbol.name)))
    }

    fn section(&mut self, output: &Output, symbols: &[&PlacedSymbol]) -> fmt::Result {
        let (width, cpu, section) = (self.width, self.resolved.cpu, &output.section);
        write!(self.text, "\n{:#0width$x} {:10}  {}", section.address, section.size, printable(&section.name))?;
        if section.kind == SectionKind::Unloaded {
            write!(self.text, ", not loaded")?;
        } else if cpu.code != cpu.data {
            write!(self.text, ", in {}", cpu.memories[section.memory].name)?;
        }
        if section.load_address != section.address && section.kind != SectionKind::Zeroed {
            write!(self.text, ", loaded at {:#0width$x}", section.load_address)?;
        }
        let pieces = output.pieces.iter().filter(|&&id| self.resolved.pieces[id].size > 0).filter_map(|&id| {
            let (piece, object) = (&self.resolved.pieces[id], self.resolved.object_name(id));
            Some((self.layout.addresses[id]?.value, format!("{:10}    {} of {object}", piece.size, piece.name)))
        });
        let symbols = symbols.iter().map(|symbol| (symbol.address, format!("{:10}      {}", "", symbol.name)));
        let mut lines: Vec<_> = pieces.chain(symbols).collect();
        lines.sort_by_key(|line| line.0);
        lines.iter().try_for_each(|(address, line)| write!(self.text, "\n{address:#0width$x} {}", printable(line)))?;
        writeln!(self.text)
    }

    fn dropped(&mut self) -> fmt::Result {
        let (resolved, layout) = (self.resolved, self.layout);
        let dropped = resolved.pieces.iter().filter(|&(id, piece)| layout.addresses[id].is_none() && piece.size > 0);
        let describe =
            dropped.map(|(id, piece)| format!("{:10}  {} of {}", piece.size, piece.name, resolved.object_name(id)));
        self.list("Dropped (size)", describe)
    }

    fn list(&mut self, title: &str, lines: impl Iterator<Item = String>) -> fmt::Result {
        for (index, line) in lines.enumerate() {
            if index == 0 {
                writeln!(self.text, "\n{title}\n")?;
            }
            writeln!(self.text, "{}", printable(&line))?;
        }
        Ok(())
    }
}
