//! Joins objects into one that can be linked again. Their sections stay apart, so nothing has to be relocated,
//! and the final link can still drop each of them.

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_cpu::Cpu;
use isacc_object::{Binding, Location, Object, Relocation, Section, SectionId, Symbol, SymbolId, SymbolKind};
use isacc_source::Diagnostics;

use crate::resolve::{COMMON, Place, Resolved, Target};
use crate::{Input, Options};

pub fn link_partially(cpu: &Cpu, inputs: &[Input], options: &Options) -> Result<Object, Diagnostics> {
    let mut errors = Diagnostics::default();
    let resolved = Resolved::new(cpu, inputs, options, &mut errors);
    if errors.has_errors() {
        return Err(errors);
    }
    let real = || resolved.pieces.iter().filter(|(_, piece)| piece.name != COMMON);
    let mut sections = SecondaryMap::new();
    real().enumerate().for_each(|(index, (id, _))| sections[id] = Some(SectionId::new(index)));
    let moved = |symbol: &Symbol, place: Place| {
        let (location, size) = match place {
            Place::Absolute(value) => (Location::Absolute(value), symbol.size),
            Place::In(piece, offset) if let Some(section) = sections[piece] => {
                (Location::In(section, offset), symbol.size)
            }
            Place::In(room, _) => {
                (Location::Common { alignment: resolved.pieces[room].alignment }, resolved.pieces[room].size)
            }
        };
        Symbol { location, size, ..symbol.clone() }
    };

    let mut joined = Object::default();
    let mut globals = SecondaryMap::new();
    let mut symbols: Vec<Vec<SymbolId>> = Vec::new();
    for chosen in resolved.objects.values() {
        let add = |(symbol, &target): (&Symbol, &Target)| match target {
            Target::Local(place) => joined.symbols.push(moved(symbol, place)),
            Target::Global(id) => *Option::get_or_insert_with(&mut globals[id], || {
                let global = &resolved.globals[id];
                let binding = if global.needed { Binding::Global } else { Binding::Weak };
                let name = global.name.to_string();
                let undefined =
                    Symbol { name, binding, kind: SymbolKind::Unknown, location: Location::Undefined, size: 0 };
                joined.symbols.push(global.definition.map_or(undefined, |found| moved(found.symbol, found.place)))
            }),
        };
        symbols.push(chosen.object.symbols.values().zip(chosen.targets.values()).map(add).collect());
    }
    for (_, piece) in real() {
        let renumber =
            |old: &Relocation| Relocation { symbol: symbols[piece.object.index()][old.symbol.index()], ..old.clone() };
        joined.sections.push(Section {
            name: piece.name.into(),
            kind: piece.kind,
            alignment: piece.alignment,
            size: piece.size,
            bytes: piece.bytes.to_vec(),
            relocations: piece.relocations.iter().map(renumber).collect(),
            lines: piece.lines.to_vec(),
        });
    }
    Ok(joined)
}
