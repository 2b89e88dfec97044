//! `nm`: lists symbols.

use std::fmt::Write;

use isacc_object::{Binding, SectionKind, SymbolKind};

use super::flags::{Argument, OPERAND};
use super::view::{Home, SymbolView, View, digits};
use super::{Run, Tool, has, values};
use crate::cli::session::{Failure, Outcome};

pub const TOOL: Tool = Tool {
    name: "nm",
    operands: "[FILE...]",
    flags: &[
        ("A|o|print-file-name", "Start each line with the file's name"),
        ("g|extern-only", "List only global symbols"),
        ("u|undefined-only", "List only undefined symbols"),
        ("U|defined-only", "List only defined symbols"),
        ("n|v|numeric-sort", "Sort by address"),
        ("size-sort", "Sort by size, and list only symbols that have one"),
        ("p|no-sort", "Keep the file's order"),
        ("r|reverse-sort", "Reverse the order"),
        ("S|print-size", "Print sizes too"),
        ("t|radix=d|o|x", "Print numbers in this radix"),
        ("P|portability", "Print in the POSIX format"),
        ("j|just-symbols", "Print only names"),
        ("B|C|demangle|no-demangle", "Ignored"),
    ],
    run,
};

fn run(run: &mut Run, arguments: &[Argument]) -> Outcome {
    let toolchain = run.toolchain()?;
    let (cpu, flag) = (toolchain.cpu(), |name| has(arguments, name));
    let radix = values(arguments, "t").next_back().unwrap_or("x");
    if !matches!(radix, "d" | "o" | "x") {
        return Err(Failure::usage(format!("the radix is `d`, `o` or `x`, not `{radix}`")));
    }
    let width = if flag("P") { 0 } else { digits(cpu) };
    let number = |value: u64| match radix {
        "d" => format!("{value:0width$}"),
        "o" => format!("{value:0width$o}"),
        _ => format!("{value:0width$x}"),
    };
    let has_headings = values(arguments, OPERAND).count() > 1;
    let mut last_archive = String::new();
    run.list_files(cpu, arguments, |listed| {
        let view = View::new(cpu, &listed.file);
        let (mut text, prefix) = match listed.archive {
            Some(archive) if flag("A") => (String::new(), format!("{archive}:{}:", listed.name)),
            None if flag("A") => (String::new(), format!("{}:", listed.name)),
            archive if archive.is_some() || has_headings => (format!("\n{}:\n", listed.name), String::new()),
            _ => Default::default(),
        };
        if let Some(archive) = listed.archive.filter(|&archive| has_headings && archive != last_archive) {
            text.insert_str(0, &format!("\n{archive}:\n"));
            archive.clone_into(&mut last_archive);
        }
        for symbol in chosen(&view, arguments) {
            let (name, letter) = (symbol.name, letter(&view, symbol));
            let size = if symbol.size > 0 && (flag("S") || flag("P")) { number(symbol.size) } else { String::new() };
            let value = number(if flag("size-sort") && !flag("S") { symbol.size } else { symbol.value });
            let _ = match symbol.home {
                _ if flag("j") => writeln!(text, "{name}"),
                Home::Undefined if flag("P") => writeln!(text, "{prefix}{name} {letter}         "),
                _ if flag("P") => writeln!(text, "{prefix}{name} {letter} {value} {size}"),
                Home::Undefined => writeln!(text, "{prefix}{:width$} {letter} {name}", ""),
                _ if size.is_empty() => writeln!(text, "{prefix}{value} {letter} {name}"),
                _ => writeln!(text, "{prefix}{value} {size} {letter} {name}"),
            };
        }
        text
    })
}

fn chosen<'a>(view: &'a View, arguments: &[Argument]) -> Vec<&'a SymbolView<'a>> {
    let [only_global, only_undefined, only_defined, by_size] =
        ["g", "u", "U", "size-sort"].map(|name| has(arguments, name));
    let hidden = |symbol: &SymbolView| {
        matches!(symbol.kind, SymbolKind::Section | SymbolKind::File)
            || symbol.binding == Binding::Local
                && (only_global
                    || symbol.name.is_empty()
                    || symbol.name.starts_with(".L")
                    || symbol.name.starts_with('$'))
            || if symbol.home == Home::Undefined { only_defined } else { only_undefined }
            || by_size && symbol.size == 0
    };
    let mut symbols: Vec<_> = view.symbols.iter().filter(|symbol| !hidden(symbol)).collect();
    if has(arguments, "p") {
        return symbols;
    }
    symbols.sort_by_key(|symbol| symbol.name);
    if by_size {
        symbols.sort_by_key(|symbol| symbol.size);
    } else if has(arguments, "n") {
        symbols.sort_by_key(|symbol| (symbol.home != Home::Undefined, symbol.value));
    }
    if has(arguments, "r") {
        symbols.reverse();
    }
    symbols
}

fn letter(view: &View, symbol: &SymbolView) -> char {
    let weak = if symbol.kind == SymbolKind::Data { 'V' } else { 'W' };
    let letter = match symbol.home {
        Home::Undefined if symbol.binding == Binding::Weak => return weak.to_ascii_lowercase(),
        Home::Undefined => return 'U',
        Home::Common { .. } => 'C',
        _ if symbol.binding == Binding::Weak => weak,
        Home::Absolute => 'A',
        Home::Section(index) => match view.sections[index].kind {
            SectionKind::Code => 'T',
            SectionKind::ReadOnly => 'R',
            SectionKind::Data => 'D',
            SectionKind::Zeroed => 'B',
            SectionKind::Unloaded => 'N',
        },
    };
    if symbol.binding == Binding::Local { letter.to_ascii_lowercase() } else { letter }
}
