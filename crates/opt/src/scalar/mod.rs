//! Passes over one function that need neither loops nor alias analysis.

pub mod control;
pub mod correlate;
pub mod dead_code;
pub mod duplicate_tails;
pub mod flatten;
pub mod narrow;
pub mod propagate;
pub mod range_checks;
pub mod share;
pub mod short_circuit;
pub mod simplify;
pub mod sink;
pub mod tail_calls;
pub mod thread;
pub mod widen;
