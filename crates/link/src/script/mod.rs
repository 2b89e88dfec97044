//! Linker scripts, in GNU ld's language and with its placement.
//!
//! [`select`] gives each piece to the first pattern that matches it and finds homes for the rest. [`place`] then
//! runs the statements in order, again and again until every address has settled, because a script may use a
//! value before the statement that decides it.

mod evaluate;
mod expression;
mod parse;
mod pattern;
mod place;
mod scanner;
mod select;

use std::path::{Path, PathBuf};

use isacc_bits::Width;
use isacc_source::{Diagnostic, File, Sources, Span};

use expression::Expression;
use pattern::Selector;
pub use pattern::matches as matches_wildcards;
pub(crate) use place::{assign, lay_out};
pub(crate) use scanner::number;

/// Any number of script files, read as one.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Where `INCLUDE` looks after the current directory. `SEARCH_DIR` adds to these.
    pub directories: Vec<PathBuf>,
    /// The files that it names. The caller reads these and passes them as inputs.
    pub inputs: Vec<ScriptInput>,
    /// The name in `OUTPUT_FORMAT`.
    pub format: Option<(String, Span)>,
    pub(crate) entry: Option<String>,
    pub(crate) required: Vec<String>,
    /// The symbols in its expressions.
    pub(crate) read_symbols: Vec<String>,
    /// Otherwise the board decides the layout.
    pub(crate) has_sections: bool,
    regions: Vec<Region>,
    /// Each further name of a region, with its own.
    aliases: Vec<(String, String)>,
    segments: Vec<SegmentRule>,
    statements: Vec<Statement>,
}

/// A path, or `-lNAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScriptInput {
    /// From `INPUT` or `GROUP`.
    Listed(String),
    /// From `STARTUP`: it goes before every other input.
    First(String),
    /// A pattern without wildcards. The file is linked once, even if it is also given elsewhere.
    Selected(String),
}

impl Script {
    /// Adds the commands of a file.
    pub fn read(&mut self, sources: &Sources, file: &File) -> Result<(), Diagnostic> {
        parse::parse(self, sources, file)
    }

    /// Adds the commands of the file that `-T` names.
    pub fn load(&mut self, sources: &Sources, path: &Path) -> Result<(), Diagnostic> {
        let file = self.find(sources, path, Span::NONE)?;
        self.read(sources, &file)
    }

    /// The name in `ENTRY`.
    pub fn entry(&self) -> Option<&str> {
        self.entry.as_deref()
    }

    /// Every symbol that it reads, requires or assigns to.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        let used = self.read_symbols.iter().chain(&self.required).map(String::as_str);
        used.chain(self.assigned_symbols(false)).chain(self.assigned_symbols(true))
    }

    fn find(&self, sources: &Sources, path: &Path, span: Span) -> Result<std::sync::Arc<File>, Diagnostic> {
        let elsewhere = || self.directories.iter().find_map(|directory| sources.load(&directory.join(path)).ok());
        sources.load(path).or_else(|error| {
            elsewhere().ok_or_else(|| {
                Diagnostic::error(span, format!("cannot read the linker script `{}`: {error}", path.display()))
            })
        })
    }

    fn output_rules(&self) -> impl Iterator<Item = &OutputRule> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Output(rule) => Some(&**rule),
            _ => None,
        })
    }

    /// The names that it assigns to, either plainly or under `PROVIDE`.
    pub(crate) fn assigned_symbols(&self, provided: bool) -> impl Iterator<Item = &str> {
        let all = self.statements.iter().chain(self.output_rules().flat_map(|rule| &rule.body));
        all.filter_map(move |statement| match statement {
            Statement::Assign(assignment) if assignment.provided == provided => assignment.symbol.as_deref(),
            _ => None,
        })
    }
}

/// A name as written.
#[derive(Clone, Debug)]
struct Name {
    text: String,
    span: Span,
}

#[derive(Clone, Debug)]
struct Region {
    name: Name,
    /// Letters such as `rx`; those after a `!` are what a section must not be.
    attributes: String,
    origin: Expression,
    length: Expression,
}

#[derive(Clone, Debug)]
struct SegmentRule {
    name: String,
    kind: Expression,
    flags: Option<Expression>,
}

/// Output sections stand only at the top, and the last three only within them.
#[derive(Clone, Debug)]
enum Statement {
    Assign(Assignment),
    /// An `ASSERT`.
    Check(Expression),
    Output(Box<OutputRule>),
    Inputs(Selector),
    Data(Width, Expression),
    Fill(Fill),
}

#[derive(Clone, Debug)]
struct Assignment {
    /// `None` for the location counter.
    symbol: Option<String>,
    value: Expression,
    provided: bool,
    hidden: bool,
    span: Span,
}

#[derive(Clone, Debug)]
enum Fill {
    /// A hexadecimal number stands for as many bytes as it has digits for.
    Bytes(Vec<u8>),
    /// Anything else stands for four, the most significant first.
    Value(Expression),
}

#[derive(Clone, Debug, Default)]
struct OutputRule {
    name: String,
    span: Span,
    address: Option<Expression>,
    /// What `(NOLOAD)` and its like make of the section.
    kind: Option<isacc_object::SectionKind>,
    load_address: Option<Expression>,
    alignment: Option<Expression>,
    /// `ALIGN_WITH_INPUT`: the load address is padded as much as the address is.
    pads_load_address: bool,
    piece_alignment: Option<Expression>,
    body: Vec<Statement>,
    region: Option<Name>,
    load_region: Option<Name>,
    segments: Vec<Name>,
    fill: Option<Fill>,
}
