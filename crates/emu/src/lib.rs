//! The emulator: runs a described CPU on a described board.
//!
//! One instruction at a time, a [`Machine`] runs effects with the description's own evaluator. Code
//! that runs often is translated into traces of micro-operations, which do only the common
//! things and hand anything else back to the evaluator. The hottest traces become the host's
//! machine code. All three give the same results and counts.

mod counts;
mod devices;
mod fetch;
mod float;
mod function;
mod host;
mod interpret;
mod keys;
mod linux;
mod machine;
mod memory;
mod micro;
mod native;
mod screen;
mod slots;
mod state;
mod stop;
mod symbols;
mod translate;

pub use counts::Counts;
pub use devices::{Port, PortKind, check_board, device_ranges, ports};
pub use host::{Buffers, Host, Stream};
pub use keys::{Key, KeyEvent, Script, Typing};
pub use machine::Machine;
pub use screen::{Cell, Colour, Picture, Screen};
pub use state::Change;
pub use stop::{BadAccess, Fault, Stop};
pub use symbols::{Named, Symbols};
