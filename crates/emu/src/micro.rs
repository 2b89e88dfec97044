//! Micro-operations: the form in which hot code is kept and interpreted.

use std::ops::Range;

use crate::Counts;
use crate::float::FloatCall;
use crate::function::Function;
use crate::memory::Access;
use crate::slots::Slot;

#[derive(Clone, Copy, Debug)]
pub struct Micro {
    pub kind: Kind,
    /// How far the sign bit is below the top; for an access, the address bits that must be zero.
    pub small: u8,
    /// For a store, what is stored.
    pub result: Slot,
    pub left: Slot,
    pub right: Slot,
    pub detail: Detail,
}

impl Micro {
    /// The slots that it reads, and perhaps others. The high half of a wide value is not among them.
    pub fn reads(&self) -> [Slot; 3] {
        let third = if matches!(self.kind, Kind::Select | Kind::Float) { self.detail.0 as Slot } else { self.result };
        [self.left, self.right, third]
    }
}

/// The mask of a result or an address, a table, an [`Edge`], or an index.
#[derive(Clone, Copy, Debug)]
pub struct Detail(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Kind {
    Move,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    SignExtend,
    /// The detail is the slot of the condition.
    Select,
    ByOrder,
    ByLowBits,
    /// Any other function; the detail indexes [`Code::calls`].
    Call,
    /// The detail is the slot of the third operand, and above it an index of [`Code::floats`].
    Float,
    Charge,
    /// Charges by the low bits of a sum.
    ChargeByLowBits,
    SkipUnless,
    /// Accesses are at a sum. This one and `Store` take any memory and size, from their site.
    Load,
    Load1,
    Load2Little,
    Load4Little,
    Load8Little,
    Load2Big,
    Load4Big,
    Load8Big,
    Store,
    Store1,
    Store2Little,
    Store4Little,
    Store8Little,
    Store2Big,
    Store4Big,
    Store8Big,
    Jump,
    JumpIndirect,
    BranchEqual,
    BranchNotEqual,
    BranchBelow,
    BranchBelowOrEqual,
    BranchLess,
    BranchLessOrEqual,
    /// `small` has a bit for each value of the low three.
    BranchOnLowBits,
}

impl Kind {
    pub fn is_store(self) -> bool {
        (Kind::Store..=Kind::Store8Big).contains(&self)
    }
}

/// A trace's address, and its micro-operations.
#[derive(Clone, Copy)]
pub struct Span {
    pub address: u64,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn micros(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A way out of a trace: what it took to get there, and the micro-operation that comes next.
#[derive(Clone, Copy)]
pub struct Edge {
    pub instructions: u16,
    pub cycles: u16,
    pub link: u32,
}

impl Edge {
    pub const UNLINKED: u32 = u32::MAX - 1;
    /// Gives a group up to the evaluator. It is never linked.
    pub const RETREAT: Edge = Edge { instructions: 0, cycles: 0, link: u32::MAX };

    pub fn unlinked(taken: Counts) -> Edge {
        Edge { instructions: taken.instructions as u16, cycles: taken.cycles as u16, link: Edge::UNLINKED }
    }

    pub fn detail(self) -> Detail {
        Detail(u64::from(self.link) | u64::from(self.instructions) << 32 | u64::from(self.cycles) << 48)
    }

    #[inline]
    pub fn of(Detail(bits): Detail) -> Edge {
        Edge { link: bits as u32, instructions: (bits >> 32) as u16, cycles: (bits >> 48) as u16 }
    }
}

/// What is needed only when a trace is left at a micro-operation.
#[derive(Clone, Copy, Default)]
pub struct Site {
    /// Where the program goes on.
    pub address: u64,
    /// What a retreat must still be charged.
    pub taken: Counts,
    pub access: Option<Access>,
}

pub struct Call {
    pub function: Function,
    /// A wide value continues in the next slot.
    pub is_wide: [bool; 2],
}

const RECENT_COUNT: usize = 1 << 11;

/// All translated traces.
#[derive(Default)]
pub struct Code {
    pub micros: Vec<Micro>,
    /// One for each micro-operation.
    pub sites: Vec<Site>,
    /// At the start of each trace, how often it was interpreted, or [`Code::NATIVE`].
    pub heat: Vec<u64>,
    pub traces: Vec<Span>,
    pub calls: Vec<Call>,
    pub floats: Vec<FloatCall>,
    /// Addresses and the starts of their traces, by a hash of the address, for indirect jumps.
    recent: Vec<(u64, u32)>,
}

impl Code {
    pub const NATIVE: u64 = u64::MAX;

    pub fn push(&mut self, micro: Micro, site: Site) {
        self.micros.push(micro);
        self.sites.push(site);
        self.heat.push(0);
    }

    /// The slots that a guarded micro-operation may change.
    pub fn writes(&self, micro: &Micro) -> [Option<Slot>; 2] {
        let gatherer = (micro.kind == Kind::Float).then(|| self.float(micro).gatherer as Slot);
        [(!micro.kind.is_store() && micro.kind != Kind::JumpIndirect).then_some(micro.result), gatherer]
    }

    #[inline]
    pub fn float(&self, micro: &Micro) -> &FloatCall {
        &self.floats[(micro.detail.0 >> Slot::BITS) as usize]
    }

    pub fn link(&mut self, edge: usize, start: u32) {
        let detail = &mut self.micros[edge].detail;
        *detail = Edge { link: start, ..Edge::of(*detail) }.detail();
    }

    #[inline]
    fn hash(address: u64) -> usize {
        (address ^ address >> RECENT_COUNT.ilog2()) as usize % RECENT_COUNT
    }

    pub fn remember(&mut self, address: u64, start: u32) {
        self.recent.resize(RECENT_COUNT, (0, Edge::UNLINKED));
        self.recent[Code::hash(address)] = (address, start);
    }

    #[inline]
    pub fn recall(&self, address: u64) -> u32 {
        self.recent.get(Code::hash(address)).filter(|known| known.0 == address).map_or(Edge::UNLINKED, |known| known.1)
    }
}
