//! Prints a module: its layout, then each symbol in order.

use std::fmt::{self, Display, Formatter};

use isacc_bits::Endian;

use super::names::{quoted, symbol_name};
use super::{FunctionText, LINKAGES, flag, layout_widths, list, word_for};
use crate::{Data, DataLayout, Definition, Module, Symbol, SymbolId};

/// A shorter run of zeros is printed like any other units.
const ZERO_RUN: usize = 8;

/// The line that says how a layout differs from [`DataLayout::ILP32`], if it does.
fn layout_line(layout: &DataLayout) -> Option<String> {
    let (mut ours, mut usual) = (layout.clone(), DataLayout::ILP32);
    let widths = layout_widths(&mut ours).into_iter().zip(layout_widths(&mut usual));
    let widths = widths.map(|((name, ours), (_, usual))| flag(ours != usual, &format!("{name} {ours}")));
    let mut words: String = widths.collect();
    words += &flag(layout.largest_alignment != usual.largest_alignment, &format!("align {}", layout.largest_alignment));
    words += &flag(layout.va_list_size != usual.va_list_size, &format!("va_list {}", layout.va_list_size));
    words += &flag(layout.endian == Endian::Big, "big_endian");
    words += &flag(!layout.char_is_signed, "unsigned_char");
    words += &flag(!layout.wchar_is_signed, "unsigned_wchar");
    (!words.is_empty()).then(|| format!("layout{words}"))
}

fn symbol_attributes(symbol: &Symbol) -> String {
    let section = symbol.section.as_ref().map_or(String::new(), |name| format!(" section {}", quoted(name)));
    let flags = flag(symbol.used, "used") + &flag(symbol.thread_local, "thread_local");
    flag(symbol.alignment != 1, &format!("align {}", symbol.alignment)) + &section + &flags
}

/// Adds the items for `length` units, of which `units` are the first.
fn unit_items(units: &[u32], length: u64, items: &mut Vec<String>) {
    let mut rest = &units[..units.iter().rposition(|&unit| unit != 0).map_or(0, |last| last + 1)];
    let trailing = length.saturating_sub(rest.len() as u64);
    while !rest.is_empty() {
        let run;
        (run, rest) =
            rest.split_at(rest.windows(ZERO_RUN).position(|next| next == [0; ZERO_RUN]).unwrap_or(rest.len()));
        let printable = run.iter().filter(|&&unit| matches!(unit, 0x0a | 0x20..0x7f)).count();
        match run.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<u8>, _>>() {
            Ok(bytes) if 4 * printable > 3 * run.len() => items.push(quoted(bytes)),
            _ => items.extend(run.iter().map(u32::to_string)),
        }
        let zeros = rest.iter().take_while(|&&unit| unit == 0).count();
        items.extend((zeros > 0).then(|| format!("zero {zeros}")));
        rest = &rest[zeros..];
    }
    items.extend((trailing > 0).then(|| format!("zero {trailing}")));
}

impl Module {
    fn data_items(&self, data: &Data) -> String {
        let between = |start: u64, end: u64, items: &mut Vec<String>| {
            let clamp = |offset: u64| offset.min(data.units.len() as u64) as usize;
            unit_items(data.units.get(clamp(start)..clamp(end)).unwrap_or(&[]), end.saturating_sub(start), items);
        };
        let (mut items, mut offset) = (Vec::new(), 0);
        for address in &data.addresses {
            between(offset, address.offset, &mut items);
            let addend = flag(address.addend != 0, &format!("{:+}", address.addend));
            items.push(format!("i{} {}{addend}", address.width, symbol_name(Some(self), address.symbol)));
            offset = address.offset + u64::from(address.width.div_ceil(self.layout.unit));
        }
        between(offset, data.size, &mut items);
        list(items)
    }

    /// The text of one symbol's definition, without a final line break.
    pub fn symbol_text(&self, id: SymbolId) -> String {
        let symbol = &self.symbols[id];
        let (name, attributes) = (symbol_name(Some(self), id), symbol_attributes(symbol));
        let kind = if symbol.is_code { "function" } else { "data" };
        let text = match &symbol.definition {
            Definition::Declared => format!("declare {kind} {name}{attributes}"),
            Definition::Function(function) => FunctionText::new(function, Some(self)).whole(&name, &attributes),
            Definition::Data(data) => {
                let kind = if data.read_only { "constant" } else { "data" };
                format!("{kind} {name}{attributes} = [{}]", self.data_items(data))
            }
            Definition::Alias(target) => {
                format!("alias {kind} {name}{attributes} = {}", symbol_name(Some(self), *target))
            }
            Definition::Label(owner) => format!("label {name}{attributes} = {}", symbol_name(Some(self), *owner)),
        };
        format!("{} {text}", word_for(&LINKAGES, symbol.linkage)).trim_start().to_owned()
    }
}

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let assembly = self.assembly.iter().map(|assembly| format!("assembly {}", quoted(&assembly.text)));
        let symbols = self.symbols.keys().map(|id| self.symbol_text(id));
        let mut after_function = None;
        for text in layout_line(&self.layout).into_iter().chain(assembly).chain(symbols) {
            let is_function = text.ends_with('}');
            if after_function.replace(is_function).is_some_and(|after| after || is_function) {
                writeln!(out)?;
            }
            writeln!(out, "{text}")?;
        }
        Ok(())
    }
}
