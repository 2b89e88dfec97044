//! Where everything goes: what a board or a script decides, and all that the later steps need to know of either.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use isacc_cpu::Cpu;
use isacc_object::{PlacedSection, SectionKind, Segment};

use crate::resolve::{PieceId, Place, Resolved, Target};
use crate::space::Space;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub value: u64,
    /// An index into [`Layout::outputs`]; `None` for a plain number.
    pub section: Option<usize>,
}

/// Bytes that a script puts between pieces.
#[derive(Clone, Debug)]
pub struct Filling {
    pub addresses: Range<u64>,
    /// Repeated as often as there is room.
    pub pattern: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// As yet without bytes.
    pub section: PlacedSection,
    pub pieces: Vec<PieceId>,
    pub fillings: Vec<Filling>,
}

impl Output {
    pub fn new(cpu: &Cpu, name: &str, kind: SectionKind, address: u64) -> Output {
        let (name, memory, bytes) = (name.into(), kind.memory(cpu), Vec::new());
        let section = PlacedSection {
            name,
            kind,
            memory,
            address,
            load_address: address,
            alignment: 1,
            size: 0,
            bytes,
            lines: Vec::new(),
        };
        Output { section, pieces: Vec::new(), fillings: Vec::new() }
    }

    pub fn addresses(&self) -> Range<u64> {
        self.section.address..self.section.address.saturating_add(self.section.size)
    }

    /// Where the image holds it; nowhere, if it has no bytes.
    pub fn load_addresses(&self) -> Range<u64> {
        let size = if self.section.kind == SectionKind::Zeroed { 0 } else { self.section.size };
        self.section.load_address..self.section.load_address.saturating_add(size)
    }

    pub fn is_thread_local(&self) -> bool {
        isacc_object::is_thread_local(&self.section.name)
    }

    pub fn takes_room(&self) -> bool {
        self.section.kind != SectionKind::Unloaded && self.section.size > 0
    }
}

/// A named range of addresses, for the map.
#[derive(Clone, Debug)]
pub struct Area {
    pub name: String,
    pub range: isacc_cpu::Range,
}

#[derive(Clone, Default)]
pub struct Layout {
    pub outputs: Vec<Output>,
    /// `None` for a piece that was dropped.
    pub addresses: SecondaryMap<PieceId, Option<Address>>,
    /// What the linker or the script defines. These win over the objects' definitions.
    pub symbols: BTreeMap<String, Address>,
    /// Those of them that the program lists as local.
    pub hidden: BTreeSet<String>,
    pub segments: Vec<Segment>,
    pub areas: Vec<Area>,
    /// The address from which the distances of thread-local variables are counted.
    pub thread_pointer: u64,
    /// The memory that is left, for the stack and the heap.
    pub free: Space,
}

impl Layout {
    pub fn address(&self, place: Place) -> Option<Address> {
        match place {
            Place::In(piece, offset) => {
                self.addresses[piece].map(|start| Address { value: start.value.wrapping_add(offset), ..start })
            }
            Place::Absolute(value) => Some(Address { value: value as u64, section: None }),
        }
    }

    pub fn symbol(&self, resolved: &Resolved, name: &str) -> Option<Address> {
        self.symbols.get(name).copied().or_else(|| self.address(resolved.definition(name)?.place))
    }

    pub fn target(&self, resolved: &Resolved, target: Target) -> Option<Address> {
        match target {
            Target::Local(place) => self.address(place),
            Target::Global(id) => match &resolved.globals[id] {
                global if global.assigned || global.definition.is_none() => self.symbols.get(&*global.name).copied(),
                global => self.address(global.definition?.place),
            },
        }
    }
}

/// Saturates, so that an absurd size ends as a program that does not fit.
pub fn align(address: u64, alignment: u64) -> u64 {
    address.checked_next_multiple_of(alignment.max(1)).unwrap_or(u64::MAX)
}

/// The kind of a section that holds pieces of these kinds.
pub fn merged_kind(kinds: impl Iterator<Item = SectionKind>) -> Option<SectionKind> {
    use SectionKind::*;
    kinds.reduce(|first, second| match (first, second) {
        (Unloaded, Zeroed) | (Zeroed, Unloaded) => Data,
        (Unloaded, other) | (other, Unloaded) => other,
        (Code, _) | (_, Code) => Code,
        _ if first == second => first,
        _ => Data,
    })
}

/// Whether a section is `family` itself, or a part of it such as `.text.main`.
pub fn belongs_to(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The number in a name such as `.init_array.101`. A section without one comes last.
pub fn priority(name: &str) -> u64 {
    name.rsplit_once('.').and_then(|(_, number)| number.parse().ok()).unwrap_or(u64::MAX)
}
