//! The optimizer of isacc: rewrites a module of IR into one that is faster or smaller.
//!
//! It knows a CPU only by its [`Costs`] and data layout. `pipeline.rs` lists the passes in order.

mod analysis;
mod context;
mod edit;
mod loops;
mod lower;
mod memory;
mod pipeline;
mod program;
mod scalar;

use isacc_ir::{Costs, Function, Level, Module, SymbolId};

pub use program::library::simplify_library_calls;

/// Is shown a function after a pass changed it, with the name of that pass. It may be called from
/// several threads, and the module's own copies of the functions being worked on are empty.
pub type Observer = Box<dyn Fn(&str, &Module, SymbolId, &Function) + Send + Sync>;

pub struct Options {
    pub level: Level,
    pub costs: Costs,
    /// Runs the verifier after every pass, and panics with the name of one that breaks a rule.
    pub verify: bool,
    pub dump: Option<Observer>,
    /// Whether undefined functions with the names of the C library's do what the standard says.
    pub builtins: bool,
}

impl Options {
    pub fn new(level: Level, costs: Costs) -> Options {
        Options { level, costs, verify: false, dump: None, builtins: false }
    }
}

/// Optimizes a module. At every level the result has no `Switch`, no unreachable block, and no
/// multiplication or division by a constant that the costs make cheaper in another way.
///
/// An internal symbol that is not `used` may change its signature or be removed, so routines that
/// the back end may call must be `used` or external.
pub fn optimize(module: &mut Module, options: &Options) {
    pipeline::run(module, options);
}
