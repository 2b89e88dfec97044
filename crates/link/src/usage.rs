//! Finds the pieces that a program uses, by following relocations from its roots.

use cranelift_entity::EntitySet;
use isacc_object::SectionKind;
use rustc_hash::FxHashSet;

use crate::Options;
use crate::boundaries::bounded_section;
use crate::resolve::{PieceId, Place, Resolved};

/// `kept` says which pieces the layout wants for their own sake. A piece that is not loaded, such as debugging
/// information, is no root: its references keep nothing.
pub fn used(resolved: &Resolved, options: &Options, kept: impl Fn(PieceId) -> bool) -> EntitySet<PieceId> {
    let undefined = resolved.globals.values().filter(|global| global.definition.is_none());
    let bounded: FxHashSet<&str> = undefined.filter_map(|global| bounded_section(&global.name)).collect();
    let roots = resolved.pieces.iter().filter(|&(id, piece)| {
        kept(id) || bounded.contains(piece.name) || !options.drops_unused && piece.kind != SectionKind::Unloaded
    });
    let read_by_script = options.script.into_iter().flat_map(|script| &script.read_symbols);
    let named = options.roots().chain(read_by_script.map(String::as_str));
    let holder = |place: Option<Place>| match place? {
        Place::In(piece, _) => Some(piece),
        Place::Absolute(_) => None,
    };
    let mut pending: Vec<PieceId> = roots.map(|(id, _)| id).collect();
    pending.extend(named.filter_map(|name| holder(resolved.definition(name).map(|definition| definition.place))));
    pending.extend(resolved.table);
    let mut used = EntitySet::with_capacity(resolved.pieces.len());
    while let Some(id) = pending.pop() {
        if used.insert(id) {
            let piece = &resolved.pieces[id];
            let targets = piece.relocations.iter().map(|relocation| resolved.target(piece, relocation));
            pending.extend(targets.filter_map(|target| holder(resolved.place(target))));
        }
    }
    used
}
