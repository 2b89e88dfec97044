//! A section while it is being assembled: fixed content, interrupted by gaps whose sizes
//! layout decides.

use std::borrow::Cow;

use isacc_bits::Width;
use isacc_cpu::MemoryId;
use isacc_object::SectionKind;
use isacc_source::Span;

use super::expression::Operand;
use super::selection::Selection;
use super::step::Step;
use super::symbols::Place;
use crate::item::Name;

pub struct Draft {
    pub name: Name,
    pub kind: SectionKind,
    pub memory: MemoryId,
    pub alignment: u64,
    /// The alignment that its instructions need, which pads nothing.
    pub natural_alignment: Option<u64>,
    /// The units of fixed content.
    pub size: u64,
    /// Empty in a zeroed section.
    pub bytes: Vec<u8>,
    pub gaps: Vec<Gap>,
    /// The size of the first 0, 1, 2, ... gaps together. Empty before layout.
    pub shifts: Vec<u64>,
    pub fixups: Vec<(Place, Fixup)>,
    /// Where the content of each statement starts.
    pub lines: Vec<(Place, Span)>,
    /// Where each stretch of instructions starts and ends, if the description has marks for them.
    pub code: Vec<(Place, Place)>,
}

impl Draft {
    /// The offset of a place after layout.
    pub fn offset(&self, place: Place) -> u64 {
        place.offset + self.shifts[place.gaps as usize]
    }
}

pub struct Gap {
    pub place: Place,
    pub kind: GapKind,
    pub span: Span,
}

pub enum GapKind {
    /// Without a fill, code is padded with the description's instruction. More than `most` units are not added.
    Align {
        alignment: u64,
        fill: Option<u64>,
        most: u64,
    },
    Origin {
        target: Operand,
        fill: u64,
    },
    Space {
        count: Operand,
        fill: u64,
    },
    /// A number in groups of seven bits.
    Leb {
        value: Operand,
        is_signed: bool,
    },
    Choice {
        selection: Selection,
        chosen: usize,
    },
}

/// Content that has its room, but whose bits wait for layout.
pub enum Fixup {
    Instruction(Box<Step>),
    /// A candidate, and one of its steps.
    Selected(Selection, u32, u32),
    Data(Width, Operand),
}

impl Fixup {
    pub fn step(&self) -> Option<Cow<'_, Step>> {
        match self {
            Fixup::Instruction(step) => Some(Cow::Borrowed(step)),
            Fixup::Selected(selection, candidate, step) => Some(selection.step(*candidate as usize, *step as usize)),
            Fixup::Data(..) => None,
        }
    }
}
