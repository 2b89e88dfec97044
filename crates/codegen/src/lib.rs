//! A compiler back end derived from a CPU description.
//!
//! Once for each CPU, [`derive`](mod@derive) finds out what its instructions do and [`plan`] how
//! to make up for the ones it lacks. Then each function is lowered to a [`graph`] of word
//! operations, covered with patterns by [`select`], given registers by [`allocate`] and a
//! [`frame`], and written out by [`emit`]. [`function`] has that pipeline in one place.

mod allocate;
mod assembly;
mod back_end;
mod calls;
mod convention;
mod costs;
mod derive;
mod emit;
mod float;
mod flow;
mod frame;
mod frame_plan;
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
mod serial;
mod shrink;
mod snippet;
mod start;
mod subject;
mod target;
mod verify;

pub use back_end::BackEnd;
pub use generate::{generate, is_helper};
pub use options::{Extents, Library, Options};
pub use report::{Report, check};
pub use start::start_up;
