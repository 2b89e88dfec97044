//! What can be found out about a function without changing it.

pub mod alias;
pub mod facts;
pub mod flow;
pub mod interval;
pub mod known_bits;
pub mod node;
pub mod ranges;
pub mod slots;
pub mod writes;
