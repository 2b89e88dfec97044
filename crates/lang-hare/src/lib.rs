//! The Hare front end: Hare 0.26, from the modules of a program to one IR module.
//!
//! [`parse`] gives [`syntax`], [`check`] resolves declarations as they are asked for and builds the
//! typed [`tree`], and [`lower`] turns what can be reached of it into IR. All that is known of the
//! target is its [`DataLayout`]. Finding the modules and their files is the caller's job.

mod check;
mod constant;
mod lex;
mod lower;
mod operation;
mod parse;
mod syntax;
mod tree;
mod types;

use std::sync::Arc;

use isacc_ir::{DataLayout, Module};
use isacc_source::{Diagnostic, Diagnostics, File, Sources, Span};
use rustc_hash::FxHashSet;

/// How deep expressions and types may be, counting each operator of a chain.
const DEEPEST_NESTING: usize = 2000;

/// One Hare module.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// `a::b`; empty for the root of a program.
    pub namespace: String,
    pub files: Vec<Arc<File>>,
    /// Files of `def`s that take the place of the module's own, as `-D` asks.
    pub defines: Vec<Arc<File>>,
    /// Its `@test` functions go into the program.
    pub is_tested: bool,
    /// It was compiled without an error before, so only what the program uses of it is checked.
    pub is_trusted: bool,
    /// The symbols that its own assembly uses, which need not be exported.
    pub assembly_uses: FxHashSet<String>,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub layout: DataLayout,
    /// The symbol for the root's `main`; `None` if that is a name like any other.
    pub main: Option<String>,
    /// The symbols to define if they are exported, with all that they use.
    pub wanted: FxHashSet<String>,
}

/// The modules that a file imports, each as `a::b` and with its place. The rest of the file is not read.
pub fn imports(file: &File) -> Result<Vec<(String, Span)>, Diagnostic> {
    Ok(parse::imports(file)?.iter().map(|import| (import.module.to_string(), import.module.span)).collect())
}

/// Compiles a program; `None` if it has an error. Each unit comes after those that it imports.
///
/// The deepest nesting allowed needs a stack of 256 MiB.
pub fn compile(sources: &Sources, units: &[Unit], options: &Options, diagnostics: &mut Diagnostics) -> Option<Module> {
    let mut found = Diagnostics::default();
    let files = units.iter().flat_map(|unit| unit.defines.iter().chain(&unit.files));
    let files = Vec::from_iter(files.filter_map(|file| parse::file(file).map_err(|error| found.push(error)).ok()));
    let checker = if found.has_errors() { None } else { check::program(units, &files, options, &mut found) };
    let module = checker.and_then(|checker| lower::program(checker, sources, units, options));
    let module = module.filter(|_| !found.has_errors());
    diagnostics.append(found);
    module
}
