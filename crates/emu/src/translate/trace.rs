//! A trace: one path through the program as straight-line code with exits.

use isacc_bits::FloatFunction;
use isacc_cpu::RegisterId;

use super::graph::{Graph, Value};
use crate::Counts;
use crate::memory::Access;

/// A bit for each flag.
pub type FlagSet = u64;

pub struct Trace {
    pub graph: Graph,
    /// The last group always leaves.
    pub groups: Vec<Group>,
    /// The most that one pass can take.
    pub longest: Counts,
}

/// An instruction with its delay slots. Its parts happen in the order of the fields, so that it
/// can be given up during `attempts` and run again by the evaluator.
#[derive(Default)]
pub struct Group {
    pub address: u64,
    /// What the trace has taken before this group, apart from `charges`.
    pub before: Counts,
    pub attempts: Vec<Attempt>,
    /// Cycles that depend on data.
    pub charges: Vec<Value>,
    pub writes: Vec<(RegisterId, Value)>,
    pub exits: Vec<Exit>,
    pub flags_read: FlagSet,
}

/// Something that may turn out to need the evaluator. It happens only if `condition` is 1.
pub struct Attempt {
    pub condition: Value,
    pub action: Action,
}

pub enum Action {
    Load {
        access: Access,
        address: Value,
        result: Value,
    },
    Store {
        access: Access,
        address: Value,
        value: Value,
    },
    /// Also gathers its exceptions, which doing it again leaves as they are.
    Float {
        function: FloatFunction,
        operands: [Value; 3],
        result: Value,
    },
    /// Always needs the evaluator.
    Retreat,
}

pub struct Exit {
    pub condition: Value,
    pub target: Value,
    /// What the trace has taken by then, apart from `charges`.
    pub taken: Counts,
}
