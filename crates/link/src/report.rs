//! Words for the parts of a program, in messages and in the map.

use std::cmp::Reverse;

use cranelift_entity::EntitySet;
use isacc_cpu::{Cpu, MemoryId};
use isacc_object::{SectionKind, Symbol, SymbolKind};
use isacc_source::Diagnostic;

use crate::resolve::{PieceId, Place, Resolved};

const LARGEST_NAMED: usize = 5;

pub fn units(cpu: &Cpu, memory: MemoryId, count: u64) -> String {
    let unit = if cpu.memories[memory].unit == 8 { "byte" } else { "word" };
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

/// Whether a symbol is one that its author would know. Assemblers make up those that start with `.L` or `$`.
pub fn is_listed(symbol: &Symbol) -> bool {
    let made_up = symbol.name.is_empty() || symbol.name.starts_with(".L") || symbol.name.starts_with('$');
    !made_up && !matches!(symbol.kind, SymbolKind::Section | SymbolKind::File)
}

/// Names a place by the function or variable that it is in, and its object.
pub fn place(resolved: &Resolved, piece: PieceId, offset: u64) -> String {
    let chosen = &resolved.objects[resolved.pieces[piece].object];
    let symbols = chosen.object.symbols.values().zip(chosen.targets.values());
    let before = symbols.filter(|(symbol, _)| is_listed(symbol)).filter_map(|(symbol, &target)| {
        match resolved.place(target)? {
            Place::In(holder, start) if holder == piece && start <= offset => {
                Some((offset - start < symbol.size, start, &symbol.name))
            }
            _ => None,
        }
    });
    let (section, object) = (resolved.pieces[piece].name, &chosen.object.name);
    match before.max() {
        Some((_, _, name)) => format!("`{name}` ({object}, {section}+{offset:#x})"),
        None => format!("{object}, {section}+{offset:#x}"),
    }
}

/// Adds notes on the largest functions and variables in some pieces.
pub fn name_largest(resolved: &Resolved, pieces: &[PieceId], mut error: Diagnostic) -> Diagnostic {
    let mut unnamed = EntitySet::new();
    unnamed.extend(pieces.iter().copied());
    let all = unnamed.clone();
    let mut parts = Vec::new();
    for definition in resolved.definitions().filter(|definition| definition.symbol.size > 0) {
        if let Place::In(piece, _) = definition.place
            && all.contains(piece)
        {
            unnamed.remove(piece);
            parts.push((Reverse(definition.symbol.size), definition.symbol.name.as_str(), piece));
        }
    }
    parts.extend(unnamed.iter().map(|id| (Reverse(resolved.pieces[id].size), resolved.pieces[id].name, id)));
    parts.retain(|(size, ..)| size.0 > 0);
    parts.sort_unstable();
    for (label, is_code) in [("functions", true), ("data", false)] {
        let chosen = parts.iter().filter(|part| (resolved.pieces[part.2].kind == SectionKind::Code) == is_code);
        let describe = |&(Reverse(size), name, piece): &(Reverse<u64>, &str, PieceId)| {
            format!("`{name}` ({})", units(resolved.cpu, resolved.pieces[piece].kind.memory(resolved.cpu), size))
        };
        let names: Vec<String> = chosen.take(LARGEST_NAMED).map(describe).collect();
        if !names.is_empty() {
            error = error.note(format!("the largest {label}: {}", names.join(", ")));
        }
    }
    error
}
