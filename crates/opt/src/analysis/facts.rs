//! What is known about the symbols of a module: who can reach each variable, and what each call may do.

use std::ops::{BitOr, BitOrAssign};

use cranelift_entity::SecondaryMap;
use isacc_ir::{Function, SymbolId, Value};

use super::node::Inspect;

/// A set of parts of memory. One bit stands for all that pointers can reach, and the others
/// for the variables whose address never escapes, several to a bit when there are many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint(u64);

impl Footprint {
    pub const NOTHING: Footprint = Footprint(0);
    pub const SHARED: Footprint = Footprint(1);
    pub const EVERYTHING: Footprint = Footprint(u64::MAX);

    pub fn private(ordinal: usize) -> Footprint {
        Footprint(2 << (ordinal % (u64::BITS as usize - 1)))
    }

    pub fn meets(self, other: Footprint) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Footprint {
    type Output = Footprint;

    fn bitor(self, other: Footprint) -> Footprint {
        Footprint(self.0 | other.0)
    }
}

impl BitOrAssign for Footprint {
    fn bitor_assign(&mut self, other: Footprint) {
        self.0 |= other.0;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    pub reads: Footprint,
    pub writes: Footprint,
    /// The call certainly returns and changes nothing.
    pub removable: bool,
    pub may_return: bool,
}

impl Default for Effects {
    fn default() -> Effects {
        Effects { reads: Footprint::EVERYTHING, writes: Footprint::EVERYTHING, removable: false, may_return: true }
    }
}

/// What is known about the symbols of a module. The default assumes nothing.
#[derive(Default)]
pub struct Facts {
    /// Variables that no pointer from elsewhere can reach.
    pub private: SecondaryMap<SymbolId, Option<Footprint>>,
    /// Data that always holds its initializer.
    pub constant: SecondaryMap<SymbolId, bool>,
    /// Private variables that nothing reads.
    pub unread: SecondaryMap<SymbolId, bool>,
    pub effects: SecondaryMap<SymbolId, Effects>,
}

impl Facts {
    pub fn footprint(&self, symbol: SymbolId) -> Footprint {
        self.private[symbol].unwrap_or(Footprint::SHARED)
    }

    /// Nothing is assumed of an instruction that is not a direct call.
    pub fn effects_of(&self, function: &Function, call: Value) -> Effects {
        function.callee(call).map_or(Effects::default(), |callee| self.effects[callee])
    }
}
