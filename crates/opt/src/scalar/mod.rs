//! Passes over one function that need no loops.

pub mod control;
pub mod dead_code;
pub mod promote;
pub mod propagate;
pub mod simplify;
pub mod split;
