//! The assembler and disassembler, for any described CPU.
//!
//! A reader (`gnu`, `game`, or `compiled` for a compiler's items) fills in a `unit`, which makes the object. The unit
//! reads each instruction with `syntax`, and both work on the values and sections of `model`. `text` and `explain`
//! go the other way.

mod compiled;
mod cursor;
mod dialect;
mod explain;
mod game;
mod gnu;
mod include;
mod item;
mod model;
mod syntax;
mod text;
mod unit;

use std::path::PathBuf;
use std::sync::Arc;

use isacc_cpu::Cpu;
use isacc_object::Object;
use isacc_source::{Diagnostic, Diagnostics, File, Sources, Span};

pub use dialect::{dialect_brackets, dialect_named, is_game_dialect};
pub use explain::explain;
pub use game::{export_spec, import_spec, program_for_game};
use gnu::Reader;
pub use item::{Argument, Item, Name, Reference};
use model::expression::Expression;
pub use text::disassemble::{disassemble_object, disassemble_program};
pub use text::listing::{object_listing, program_listing};
pub use text::print::print_items;
pub use text::source::program_as_source;

type Outcome<T = ()> = Result<T, Diagnostic>;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where `.include` and `.incbin` look, after the folder of the file that holds them.
    pub include_paths: Vec<PathBuf>,
    /// Symbols that have a value before the first line.
    pub definitions: Vec<(String, i64)>,
    /// By default `gnu`, or the description's dialect for a file named `.asm`.
    pub dialect: Option<String>,
}

/// Assembles the files, one after another, into one object.
pub fn assemble(
    cpu: &Cpu,
    sources: &Sources,
    files: &[Arc<File>],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Object> {
    let mut reader = Reader::new(cpu, sources, &options.include_paths);
    for (name, value) in &options.definitions {
        if let Err(error) = reader.unit.symbols.assign(name, Expression::Number((*value).into()), Span::NONE) {
            reader.unit.report(error);
        }
    }
    for file in files {
        let is_native = file.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("asm"));
        match options.dialect.as_deref().unwrap_or(if is_native { &cpu.syntax.dialect } else { dialect::OWN }) {
            name if is_game_dialect(name) => game::read(&mut reader.unit, sources, &options.include_paths, file),
            name => match reader.choose_dialect(name, Span::NONE) {
                Ok(()) => reader.file(file),
                Err(error) => reader.unit.report(error.note("a source may also be in `turing-complete`")),
            },
        }
    }
    let name = files.first().map(|file| file.path.display().to_string());
    finish(reader, sources, name.unwrap_or_default(), diagnostics)
}

/// Assembles what a compiler chose. The object has no name yet.
pub fn assemble_items(cpu: &Cpu, sources: &Sources, items: &[Item], diagnostics: &mut Diagnostics) -> Option<Object> {
    let mut reader = Reader::new(cpu, sources, &[]);
    for item in items {
        if let Err(error) = compiled::add(&mut reader, item) {
            reader.unit.report(error);
        }
    }
    finish(reader, sources, String::new(), diagnostics)
}

fn finish(mut reader: Reader, sources: &Sources, name: String, diagnostics: &mut Diagnostics) -> Option<Object> {
    let mut object = reader.unit.finish(name);
    let restore = |span: &mut Span| *span = reader.markers.original(sources, *span).unwrap_or(*span);
    for diagnostic in &mut reader.unit.diagnostics.0 {
        restore(&mut diagnostic.span);
        diagnostic.notes.iter_mut().for_each(|note| restore(&mut note.span));
    }
    for section in object.iter_mut().flat_map(|object| object.sections.values_mut()) {
        section.relocations.iter_mut().for_each(|relocation| restore(&mut relocation.span));
        section.lines.iter_mut().for_each(|(_, span)| restore(span));
    }
    diagnostics.append(reader.unit.diagnostics);
    object
}
