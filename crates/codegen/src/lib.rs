//! A compiler back end derived from a CPU description.
//!
//! Once for each CPU, [`derive`](mod@derive) finds out what its instructions do and [`plan`] how
//! to make up for the ones it lacks. Then each function is lowered to a [`graph`] of word
//! operations, covered with patterns by [`select`], given registers by [`allocate`] and a
//! [`frame`], and written out by [`emit`]. [`function`] has that pipeline in one place.

mod allocate;
mod calls;
mod convention;
mod derive;
mod emit;
mod float;
mod frame;
mod function;
mod generate;
mod graph;
mod lower;
mod machine;
mod memo;
mod operator;
mod options;
mod pattern;
mod plan;
mod registers;
mod report;
mod requirements;
mod saved;
mod sections;
mod select;
mod shrink;
mod snippet;
mod start;
mod target;
mod verify;

pub use generate::{generate, is_helper};
pub use options::{Extents, Library, Options};
pub use report::{Report, check};
pub use start::start_up;
pub use target::Target;
