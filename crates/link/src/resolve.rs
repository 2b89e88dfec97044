//! Chooses the objects of a link, and the definition of each global name.
//!
//! An archive is searched where it stands, in the order of its index, as GNU ld does, which decides where its
//! members are placed. All archives are searched again at the end, so their order never makes a link fail.

use std::borrow::Cow;
use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use isacc_cpu::Cpu;
use isacc_object::{Archive, Binding, Location, Object, Relocation, SectionKind, Symbol, SymbolId};
use isacc_source::{Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashMap;

use crate::{Input, Options};

/// The name that scripts give to the room of common symbols.
pub const COMMON: &str = "COMMON";

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PieceId(u32);
entity_impl!(PieceId, "piece");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(u32);
entity_impl!(ObjectId, "object");

/// What is placed as a whole: a section of an object, or the room of a common symbol.
pub struct Piece<'a> {
    pub object: ObjectId,
    pub name: &'a str,
    pub kind: SectionKind,
    pub alignment: u64,
    pub size: u64,
    pub bytes: &'a [u8],
    pub relocations: &'a [Relocation],
    pub lines: &'a [(u64, Span)],
}

impl<'a> Piece<'a> {
    /// Room for which no object has bytes.
    pub fn blank(object: ObjectId, name: &'a str, kind: SectionKind, size: u64, alignment: u64) -> Piece<'a> {
        Piece { object, name, kind, alignment: alignment.max(1), size, bytes: &[], relocations: &[], lines: &[] }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    In(PieceId, u64),
    Absolute(i64),
}

/// What an object means by one of its symbols.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Local(Place),
    Global(GlobalId),
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub object: ObjectId,
    pub symbol: &'a Symbol,
    pub place: Place,
}

pub struct Global<'a> {
    pub name: Cow<'a, str>,
    pub definition: Option<Definition<'a>>,
    /// A reference that is not weak asks for it.
    pub needed: bool,
    /// The script gives it a value.
    pub assigned: bool,
}

pub struct Chosen<'a> {
    pub object: &'a Object,
    pub targets: PrimaryMap<SymbolId, Target>,
    /// For a member of an archive, the symbol that it was taken for.
    pub reason: Option<&'a str>,
}

pub struct Resolved<'a> {
    pub cpu: &'a Cpu,
    pub objects: PrimaryMap<ObjectId, Chosen<'a>>,
    pub pieces: PrimaryMap<PieceId, Piece<'a>>,
    pub globals: PrimaryMap<GlobalId, Global<'a>>,
    /// The global offset table, if anything refers to one.
    pub table: Option<PieceId>,
    names: FxHashMap<Cow<'a, str>, GlobalId>,
    wrapped: &'a [String],
    /// The needed symbols, in the order in which they became so.
    needs: Vec<GlobalId>,
}

/// How far the search of one archive has come.
struct Search<'a> {
    archive: &'a Archive,
    /// Each name with its member.
    index: Vec<(&'a str, usize)>,
    positions: FxHashMap<&'a str, usize>,
    taken: Vec<bool>,
    needs_seen: usize,
}

impl<'a> Search<'a> {
    fn new(archive: &'a Archive) -> Search<'a> {
        let members = archive.members.iter().enumerate();
        let index: Vec<_> =
            members.flat_map(|(at, member)| member.defines().iter().map(move |name| (&**name, at))).collect();
        let positions = index.iter().enumerate().rev().map(|(position, &(name, _))| (name, position)).collect();
        Search { archive, index, positions, taken: vec![false; archive.members.len()], needs_seen: 0 }
    }
}

/// The stronger of two definitions wins, or else the first. Of common symbols, the larger is the stronger.
fn strength(symbol: &Symbol) -> (u8, u64) {
    match (symbol.location, symbol.binding) {
        (Location::Common { .. }, _) => (1, symbol.size),
        (_, Binding::Weak) => (0, 0),
        _ => (2, 0),
    }
}

impl<'a> Resolved<'a> {
    pub fn new(cpu: &'a Cpu, inputs: &[Input<'a>], options: &'a Options, errors: &mut Diagnostics) -> Resolved<'a> {
        let mut resolved = Resolved {
            cpu,
            objects: PrimaryMap::new(),
            pieces: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            table: None,
            names: FxHashMap::default(),
            wrapped: &options.wrapped,
            needs: Vec::new(),
        };
        for name in options.roots() {
            resolved.refer(name.into(), true);
        }
        if let Some(script) = options.script {
            for name in &script.read_symbols {
                resolved.refer(name.into(), false);
            }
            for name in script.assigned_symbols(false) {
                let id = resolved.refer(name.into(), false);
                resolved.globals[id].assigned = true;
            }
        }
        let mut searches = Vec::new();
        for &input in inputs {
            match input {
                Input::Object(object) => resolved.add(object, None, errors),
                Input::Archive(archive) => resolved.search(searches.push_mut(Search::new(archive)), errors),
                Input::WholeArchive(archive) => {
                    (0..archive.members.len()).for_each(|member| resolved.add_member(archive, member, None, errors));
                }
            }
        }
        while let Some(search) = searches.iter_mut().find(|search| search.needs_seen < resolved.needs.len()) {
            resolved.search(search, errors);
        }
        // `PROVIDE` yields to archives, so it counts only now.
        for name in options.script.into_iter().flat_map(|script| script.assigned_symbols(true)) {
            if let Some(&id) = resolved.names.get(name) {
                resolved.globals[id].assigned |= resolved.globals[id].definition.is_none();
            }
        }
        resolved
    }

    pub fn global(&self, name: &str) -> Option<&Global<'a>> {
        self.names.get(name).map(|&id| &self.globals[id])
    }

    pub fn definition(&self, name: &str) -> Option<Definition<'a>> {
        self.global(name)?.definition
    }

    /// Where an object puts what a symbol stands for.
    pub fn place(&self, target: Target) -> Option<Place> {
        match target {
            Target::Local(place) => Some(place),
            Target::Global(id) => self.globals[id].definition.map(|definition| definition.place),
        }
    }

    pub fn target(&self, piece: &Piece, relocation: &Relocation) -> Target {
        self.objects[piece.object].targets[relocation.symbol]
    }

    pub fn object_name(&self, piece: PieceId) -> &'a str {
        &self.objects[self.pieces[piece].object].object.name
    }

    /// The definitions that count: each object's local ones, and then the global ones.
    pub fn definitions(&self) -> impl Iterator<Item = Definition<'a>> {
        let locals = self.objects.iter().flat_map(|(object, chosen)| {
            chosen.object.symbols.values().zip(chosen.targets.values()).filter_map(
                move |(symbol, target)| match *target {
                    Target::Local(place) => Some(Definition { object, symbol, place }),
                    Target::Global(_) => None,
                },
            )
        });
        locals.chain(self.globals.values().filter_map(|global| global.definition))
    }

    fn refer(&mut self, name: Cow<'a, str>, needed: bool) -> GlobalId {
        let new = |name: &Cow<'a, str>| Global { name: name.clone(), definition: None, needed: false, assigned: false };
        let id = *self.names.entry(name).or_insert_with_key(|name| self.globals.push(new(name)));
        if needed && !std::mem::replace(&mut self.globals[id].needed, true) {
            self.needs.push(id);
        }
        id
    }

    fn search(&mut self, search: &mut Search<'a>, errors: &mut Diagnostics) {
        let (mut candidates, mut cursor) = (BTreeSet::new(), 0);
        loop {
            let new = self.needs[search.needs_seen..].iter();
            candidates.extend(new.filter_map(|&id| search.positions.get(&*self.globals[id].name).copied()));
            search.needs_seen = self.needs.len();
            let Some(&next) = candidates.range(cursor..).next().or(candidates.first()) else { return };
            candidates.remove(&next);
            cursor = next;
            let (name, member) = search.index[next];
            let open = self.global(name).is_some_and(|global| global.definition.is_none() && !global.assigned);
            if open && !std::mem::replace(&mut search.taken[member], true) {
                self.add_member(search.archive, member, Some(name), errors);
            }
        }
    }

    fn add_member(&mut self, archive: &'a Archive, member: usize, reason: Option<&'a str>, errors: &mut Diagnostics) {
        match archive.object(self.cpu, member) {
            Ok(object) => self.add(object, reason, errors),
            Err(error) => errors.push(error),
        }
    }

    fn add(&mut self, object: &'a Object, reason: Option<&'a str>, errors: &mut Diagnostics) {
        let id = self.objects.push(Chosen { object, targets: PrimaryMap::new(), reason });
        let first = self.pieces.len();
        for section in object.sections.values() {
            self.pieces.push(Piece {
                object: id,
                name: &section.name,
                kind: section.kind,
                alignment: section.alignment.max(1),
                size: section.size,
                bytes: &section.bytes,
                relocations: &section.relocations,
                lines: &section.lines,
            });
        }
        for symbol in object.symbols.values() {
            let place = match symbol.location {
                Location::Undefined => None,
                Location::Absolute(value) => Some(Place::Absolute(value)),
                Location::In(section, offset) => Some(Place::In(PieceId::new(first + section.index()), offset)),
                Location::Common { alignment } => Some(Place::In(self.add_common(id, symbol.size, alignment), 0)),
            };
            let target = match place {
                None => Target::Global(self.refer(self.redirect(&symbol.name), symbol.binding != Binding::Weak)),
                Some(place) if symbol.binding == Binding::Local => Target::Local(place),
                Some(place) => Target::Global(self.define(Definition { object: id, symbol, place }, errors)),
            };
            self.objects[id].targets.push(target);
        }
    }

    fn add_common(&mut self, object: ObjectId, size: u64, alignment: u64) -> PieceId {
        self.pieces.push(Piece::blank(object, COMMON, SectionKind::Zeroed, size, alignment))
    }

    fn redirect(&self, name: &'a str) -> Cow<'a, str> {
        let is_wrapped = |name: &str| self.wrapped.iter().any(|wrapped| wrapped == name);
        match name.strip_prefix("__real_") {
            Some(real) if is_wrapped(real) => real.into(),
            _ if is_wrapped(name) => format!("__wrap_{name}").into(),
            _ => name.into(),
        }
    }

    fn define(&mut self, new: Definition<'a>, errors: &mut Diagnostics) -> GlobalId {
        let id = self.refer(new.symbol.name.as_str().into(), false);
        let Some(old) = self.globals[id].definition else {
            self.globals[id].definition = Some(new);
            return id;
        };
        let (winner, loser) = if strength(new.symbol) > strength(old.symbol) { (new, old) } else { (old, new) };
        self.globals[id].definition = Some(winner);
        match (loser.symbol.location, loser.place, winner.place) {
            (Location::Common { .. }, Place::In(room, _), place) => {
                self.pieces[room].size = 0;
                let alignment = std::mem::replace(&mut self.pieces[room].alignment, 1);
                if let (Location::Common { .. }, Place::In(kept, _)) = (winner.symbol.location, place) {
                    self.pieces[kept].alignment = self.pieces[kept].alignment.max(alignment);
                }
            }
            (_, Place::Absolute(first), Place::Absolute(second)) if first == second => {}
            _ if loser.symbol.binding == Binding::Weak => {}
            _ => {
                let [first, second] = [old, new].map(|definition| &self.objects[definition.object].object.name);
                let message = format!("multiple definition of `{}`: in `{first}` and in `{second}`", new.symbol.name);
                errors.push(Diagnostic::unplaced(message));
            }
        }
        id
    }
}
