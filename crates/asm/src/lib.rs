//! The assembler and disassembler, for any described CPU.

mod item;

use std::path::PathBuf;
use std::sync::Arc;

use isacc_cpu::Cpu;
use isacc_object::{Object, Program};
use isacc_source::{Diagnostic, Diagnostics, File, Sources, Span};

pub use item::{Argument, Item, Name, Reference};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where `.include` and `.incbin` look, after the folder of the file that holds them.
    pub include_paths: Vec<PathBuf>,
    /// Symbols that have a value before the first line.
    pub definitions: Vec<(String, i64)>,
    /// By default `gnu`, or the description's dialect for a file named `.asm`.
    pub dialect: Option<String>,
}

/// Assembles the files, one after another, into one object.
pub fn assemble(_: &Cpu, _: &Sources, _: &[Arc<File>], _: &Options, diagnostics: &mut Diagnostics) -> Option<Object> {
    diagnostics.push(Diagnostic::error(Span::NONE, "this build has no assembler"));
    None
}

/// Assembles what a compiler chose.
pub fn assemble_items(cpu: &Cpu, sources: &Sources, _: &[Item], diagnostics: &mut Diagnostics) -> Option<Object> {
    assemble(cpu, sources, &[], &Options::default(), diagnostics)
}

/// The items as text that assembles to the same program.
pub fn print_items(_: &Cpu, items: &[Item]) -> String {
    format!("{items:#?}")
}

/// The code of an object with its relocations, as `objdump -dr` shows it.
pub fn disassemble_object(_: &Cpu, object: &Object) -> String {
    format!("{object:#?}")
}

/// The code of a program, as `objdump -d` shows it.
pub fn disassemble_program(_: &Cpu, program: &Program) -> String {
    format!("{program:#?}")
}
