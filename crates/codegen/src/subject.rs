//! The function that is being compiled.

use isacc_asm::Name;
use isacc_ir::{Function, Module, Symbol, SymbolId};
use isacc_source::Diagnostic;

/// A function, and where it stands.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub module: &'a Module,
    pub id: SymbolId,
    pub function: &'a Function,
}

impl<'a> Subject<'a> {
    pub fn symbol(&self) -> &'a Symbol {
        &self.module.symbols[self.id]
    }

    /// An error about the whole function. `complaint` follows its name.
    pub fn error(&self, complaint: &str) -> Diagnostic {
        Diagnostic::error(self.symbol().span, format!("`{}` {complaint}", self.name()))
    }

    pub fn name(&self) -> &'a str {
        &self.symbol().name
    }

    /// A local label that no other function has.
    pub fn label(&self, kind: &str, number: usize) -> Name {
        format!(".L{kind}{}_{number}", self.id.as_u32()).into()
    }
}
