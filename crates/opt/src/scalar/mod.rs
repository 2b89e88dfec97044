//! Passes over the values and branches of one function.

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
