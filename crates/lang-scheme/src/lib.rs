//! The front end for the closure language, a small typed Scheme. `docs/closures.md` is its manual.
//!
//! It knows the CPU only by its [`DataLayout`]. The code that it makes calls `runtime/closures/`, and needs
//! [`isacc_ir`]'s ordinary calls and nothing more. Like the C front end, it recurses on the nesting of the
//! source, and so wants a large stack.

mod builtin;
mod captives;
mod check;
mod convert;
mod flow;
mod graph;
mod layout;
mod lower;
mod parse;
mod print;
mod read;
mod specialize;
mod tree;
mod types;

use isacc_bits::Width;
use isacc_ir::{DataLayout, Level, Module};
use isacc_source::{Diagnostic, Diagnostics, File, Span};

/// One mistake can cause others, so the list stops early.
const MOST_ERRORS: usize = 20;

pub struct Options {
    pub layout: DataLayout,
    pub level: Level,
    /// The program counts its blocks, checks that none is freed twice, and reports as it exits.
    pub heap_statistics: bool,
}

/// The bits of an `Int`, and of every other word: enough for a register and for any address.
fn word_width(layout: &DataLayout) -> Width {
    layout.word.max(layout.pointer).max(layout.code_pointer)
}

/// Compiles a whole program to a module that defines `main`.
pub fn compile(file: &File, options: &Options, diagnostics: &mut Diagnostics) -> Option<Module> {
    let program = checked(file, &options.layout, diagnostics)?;
    translate(program, file, options).map_err(|error| diagnostics.push(error)).ok()
}

/// The text of a program after closure conversion.
pub fn print_closures(file: &File, layout: &DataLayout, diagnostics: &mut Diagnostics) -> Option<String> {
    checked(file, layout, diagnostics).map(|program| print::closures(&program))
}

fn checked(file: &File, layout: &DataLayout, diagnostics: &mut Diagnostics) -> Option<tree::Program> {
    let forms = read::read(file).map_err(|error| diagnostics.push(error)).ok()?;
    let parsed = parse::parse(&forms, types::Types::new(file.text.len()), word_width(layout));
    let (mut program, mut said) = (parsed.map_err(|errors| diagnostics.append(errors)).ok()?, Diagnostics::default());
    captives::find(&mut program);
    check::check(&mut program, &mut said);
    let is_sound = !said.has_errors();
    diagnostics.append(said);
    is_sound.then_some(program)
}

fn translate(program: tree::Program, file: &File, options: &Options) -> Result<Module, Diagnostic> {
    let mut program = specialize::specialize(program)?;
    captives::find(&mut program);
    let mut layouts = layout::Layouts::new(program.types, &program.declarations);
    let mut flow = convert::convert(&program.steps, &program.variables, &mut layouts, Span::new(file.id, 0, 0))?;
    if options.level == Level::Speed {
        flow::inline::run(&mut flow);
    }
    let calls = flow::calls::analyze(&mut flow);
    flow::borrow::infer(&mut flow, &calls);
    flow::count::insert(&mut flow);
    Ok(lower::lower(&flow, &calls, layouts, file, options))
}

fn too_complex(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the types here grow too large").note(format!(
        "a polymorphic function is copied for each type at which it is used, and types may nest {} deep",
        types::DEEPEST_TYPE
    ))
}

/// `1 field`, `2 fields`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
