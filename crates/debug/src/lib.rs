//! The debugger and the profiler, for any described CPU.
//!
//! An [`Atlas`] knows a program's symbols, lines and frames. A [`Debugger`] runs commands on a machine, which it
//! only ever steps, runs to a limit, and reads. It goes backwards by starting again and replaying the input.

mod atlas;
mod expression;
mod flame;
mod gdb;
mod overflow;
mod profile;
mod session;
mod stack;
mod timeline;

pub use atlas::Atlas;
pub use gdb::{Departure, serve};
pub use overflow::{guard_stack, is_overflow};
pub use profile::{Profile, Profiler};
pub use session::{Debugger, Flow, Setting, command_names};
pub use stack::backtrace;

/// What went wrong with a command, as it is told to the user.
pub type Outcome<T = ()> = Result<T, String>;

fn inaccessible(address: u64) -> String {
    format!("Cannot access memory at address {address:#x}")
}
