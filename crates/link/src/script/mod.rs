//! Linker scripts in GNU ld's language, as they are read. [`scripted`](crate::scripted) runs them.

pub mod expression;
mod parse;
pub mod pattern;
mod scanner;

use std::path::{Path, PathBuf};

use isacc_bits::Width;
use isacc_source::{Diagnostic, File, Sources, Span};

use expression::Expression;
use pattern::Selector;
pub use pattern::matches as matches_wildcards;
pub use scanner::number;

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
    pub(crate) regions: Vec<Region>,
    /// Each further name of a region, with its own.
    pub(crate) aliases: Vec<(String, String)>,
    pub(crate) segments: Vec<SegmentRule>,
    pub(crate) statements: Vec<Statement>,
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

    pub(crate) fn output_rules(&self) -> impl Iterator<Item = &OutputRule> {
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
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Region {
    pub name: Name,
    /// Letters such as `rx`; those after a `!` are what a section must not be.
    pub attributes: String,
    pub origin: Expression,
    pub length: Expression,
}

#[derive(Clone, Debug)]
pub struct SegmentRule {
    pub name: String,
    pub kind: Expression,
    pub flags: Option<Expression>,
}

/// Output sections stand only at the top, and the last three only within them.
#[derive(Clone, Debug)]
pub enum Statement {
    Assign(Assignment),
    /// An `ASSERT`.
    Check(Expression),
    Output(Box<OutputRule>),
    Inputs(Selector),
    Data(Width, Expression),
    Fill(Fill),
}

#[derive(Clone, Debug)]
pub struct Assignment {
    /// `None` for the location counter.
    pub symbol: Option<String>,
    pub value: Expression,
    pub provided: bool,
    pub hidden: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Fill {
    /// A hexadecimal number stands for as many bytes as it has digits for.
    Bytes(Vec<u8>),
    /// Anything else stands for four, the most significant first.
    Value(Expression),
}

#[derive(Clone, Debug, Default)]
pub struct OutputRule {
    pub name: String,
    pub span: Span,
    pub address: Option<Expression>,
    /// What `(NOLOAD)` and its like make of the section.
    pub kind: Option<isacc_object::SectionKind>,
    pub load_address: Option<Expression>,
    pub alignment: Option<Expression>,
    /// `ALIGN_WITH_INPUT`: the load address is padded as much as the address is.
    pub pads_load_address: bool,
    pub piece_alignment: Option<Expression>,
    pub body: Vec<Statement>,
    pub region: Option<Name>,
    pub load_region: Option<Name>,
    pub segments: Vec<Name>,
    pub fill: Option<Fill>,
}
