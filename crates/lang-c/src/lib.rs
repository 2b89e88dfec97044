//! The C front end: C89 to C23 and the GNU extensions that firmware uses, from source to IR.
//!
//! The preprocessor's tokens go to [`parse`], which hands each construct to [`check`]. That
//! builds the typed [`tree`], and [`lower`] turns what is used of it into a module. All that is
//! known of the target is its [`DataLayout`](isacc_ir::DataLayout).

mod check;
mod constant;
mod lower;
mod options;
mod parse;
mod predefined;
mod tree;
mod types;
mod warnings;

use std::sync::Arc;

use isacc_ir::Module;
use isacc_preprocess::{Dependency, preprocess};
use isacc_source::{Diagnostics, File, Severity, Sources};

pub use options::{Options, Outside, Standard};
pub use predefined::predefined_macros;
pub use warnings::Warnings;

/// The stack, in bytes, that a thread needs to compile the most deeply nested input allowed.
pub const STACK_SIZE: usize = 256 << 20;

/// Compiles one translation unit; `None` if it has an error.
pub fn compile(
    sources: &Sources,
    file: &Arc<File>,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    compile_with_dependencies(sources, file, options, diagnostics).map(|(module, _)| module)
}

/// Like [`compile`], and also gives the files that were included.
pub fn compile_with_dependencies(
    sources: &Sources,
    file: &Arc<File>,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<(Module, Vec<Dependency>)> {
    let (mut names, mut found) = (parse::reserved_names(), Diagnostics::default());
    let output = preprocess(sources, file, &preprocessor_options(options), &mut names, &mut found);
    found.0.retain(|diagnostic| diagnostic.severity == Severity::Error || !options.warnings.is_silent());
    if options.warnings.are_errors() {
        found.0.iter_mut().for_each(|diagnostic| diagnostic.severity = Severity::Error);
    }
    let mut module = None;
    if !found.has_errors() {
        let mut checker = check::Checker::new(options, names, &mut found);
        parse::parse(output.tokens, &mut checker);
        let check::Checker { tree, types, names, errors, .. } = checker;
        module = (errors == 0).then(|| lower::lower(file.id, &tree, &types, &names, options, &mut found));
    }
    let module = module.filter(|_| !found.has_errors());
    diagnostics.append(found);
    Some((module?, output.dependencies))
}

/// The options with which [`compile`] preprocesses, for `-E` to give the same tokens.
pub fn preprocessor_options(options: &Options) -> isacc_preprocess::Options {
    isacc_preprocess::Options {
        prelude: predefined_macros(options) + &options.preprocess.prelude,
        has_builtin: |name| {
            let is_form = name.starts_with("__builtin_") && parse::is_reserved(name);
            is_form || check::Builtin::named(name).is_some() || check::is_library_builtin(name)
        },
        has_attribute: parse::is_known_attribute,
        has_standard_attribute: parse::is_standard_attribute,
        trigraphs: options.preprocess.trigraphs || !(options.standard.gnu || options.standard.is_c23()),
        c23: options.standard.is_c23(),
        char_width: options.layout.unit,
        char_is_signed: options.layout.char_is_signed,
        ..options.preprocess.clone()
    }
}
