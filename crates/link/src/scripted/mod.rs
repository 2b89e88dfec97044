//! Lays a program out by a linker script, with GNU ld's placement.
//!
//! [`select`] gives each piece to the first pattern that matches it and finds homes for the rest. [`place`] then
//! runs the statements in order, again and again until every address has settled, because a script may use a
//! value before the statement that decides it.

mod evaluate;
mod place;
mod select;

pub use place::{assign, lay_out};
