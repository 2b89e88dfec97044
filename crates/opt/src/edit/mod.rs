//! The tools with which passes change a function.

pub mod builder;
pub mod copy;
pub mod duplicate;
pub mod edges;
pub mod ssa;
