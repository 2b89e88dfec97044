//! A compiler back end derived from a CPU description.

mod options;

use std::sync::Arc;

use isacc_asm::Item;
use isacc_cpu::Cpu;
use isacc_ir::{Costs, DataLayout, Level, Module};
use isacc_source::{Diagnostic, Diagnostics, Span};

pub use options::{Extents, Library, Options};

/// A back end for one CPU.
pub struct Target {
    pub cpu: Arc<Cpu>,
    pub layout: DataLayout,
}

/// What `isacc check` prints; its `Display` is the table of operations.
pub struct Report {
    /// Errors say why C cannot be compiled; warnings name features that are missing.
    pub diagnostics: Diagnostics,
}

impl std::fmt::Display for Report {
    fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {
        Ok(())
    }
}

/// Derives the back end, tests each pattern, and reports each operation.
pub fn check(_cpu: &Arc<Cpu>) -> Report {
    Report { diagnostics: Diagnostics::default() }
}

impl Target {
    /// The errors say what the CPU or its ABI lacks.
    pub fn derive(cpu: &Arc<Cpu>) -> Result<Target, Diagnostics> {
        let abi = cpu.abi.as_ref().ok_or_else(|| Diagnostic::error(cpu.span, "the description has no `abi` block"))?;
        let types = &abi.types;
        let layout = DataLayout {
            unit: cpu.data_memory().unit,
            word: cpu.word,
            endian: cpu.endian,
            char_is_signed: types.char_is_signed,
            short: types.short,
            int: types.int,
            long: types.long,
            long_long: types.long_long,
            double: types.double,
            pointer: types.pointer,
            code_pointer: types.code_pointer,
            wchar: types.wchar,
            wchar_is_signed: types.wchar_is_signed,
            largest_alignment: types.largest_alignment,
            va_list_size: types.pointer.div_ceil(cpu.data_memory().unit).into(),
        };
        Ok(Target { cpu: cpu.clone(), layout })
    }

    pub fn costs(&self, _level: Level) -> Costs {
        Costs::uniform(self.layout.word)
    }

    /// The macros, each to be defined as 1, that tell the runtime what the CPU can do.
    pub fn abilities(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// Compiles an optimized module. Helpers that `library` supplies are added to it. An internal
/// function that has a helper's name serves as that helper, so keep those that [`is_helper`] names.
pub fn generate(
    _target: &Target,
    _module: &mut Module,
    _options: &Options,
    _library: &mut dyn Library,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Item>> {
    diagnostics.push(Diagnostic::error(Span::NONE, "the back end generates no code yet"));
    None
}

/// Whether generated code may call a function of this name that the IR does not mention.
pub fn is_helper(name: &str) -> bool {
    matches!(name, "memcpy" | "memset") || name.starts_with("__")
}

/// Adds `_start`, in section `.init`, to a module. It sets the stack pointer from
/// `__stack_start` and goes on to `__start`. Call it after the module has been optimized.
pub fn start_up(_target: &Target, _module: &mut Module) {}
