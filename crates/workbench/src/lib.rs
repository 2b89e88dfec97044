//! Tools for the designer of a CPU. Each works from the description alone.

mod advise;
mod compare;
mod doc;
mod facts;
mod notation;
mod opcodes;
mod testgen;

pub use advise::{Candidate, Measure, Usage, advice};
pub use compare::compare_trace;
pub use doc::manual;
pub use testgen::{TestOptions, Tests, generate_tests};
