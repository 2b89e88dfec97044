//! From the text of a description to the checked model, in one pass.
//!
//! Names are declared before they are used, so each item is read, checked and added to the model
//! before the next is looked at. A mistake in an instruction is reported and passed over; one in
//! a declaration ends the pass, because all that follows would be blamed for it.

mod abi;
mod bits;
mod board;
mod debugger;
mod dialect;
mod effect;
mod float;
mod float_abi;
mod form;
mod formula;
mod layout;
mod lexer;
mod linux;
mod list;
mod masks;
mod names;
mod registers;
mod rule;
mod state;
mod stream;
mod table;
mod toolchain;
mod tree;
mod value;
mod width;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_bits::Endian;
use isacc_source::{Diagnostic, Diagnostics, File, Sources, Span};
use rustc_hash::FxHashMap;

use self::lexer::{Kind, Token};
use self::names::{Meaning, View};
use self::stream::{Conditions, Stream, check_distinct};
use crate::{Cpu, Elf, FormId, MemoryId, NamedPath, RegisterFileId, Syntax};

/// Bounds far above what a real CPU needs, so that no description can exhaust time, memory or the stack.
mod limit {
    /// Of blocks, expressions and calls together.
    pub const NESTING: u32 = 160;
    pub const INCLUDES: usize = 16;
    /// In a loop over numbers.
    pub const ROWS: u64 = 1 << 16;
    /// In one turn of a loop.
    pub const TOKENS: usize = 1 << 20;
    /// Also the parameters of a definition, the parts of a form and the words of an instruction.
    pub const OPERANDS: usize = 64;
    /// In one file.
    pub const REGISTERS: usize = 1024;
    pub const LOCALS: usize = 1024;
    pub const CYCLES: u32 = 1_000_000;
    /// Terms in one rule, once its functions and forms are expanded.
    pub const RULE_WORK: usize = 50_000;
    /// Tokens and terms in the whole description, once expanded.
    pub const WORK: usize = 5_000_000;
    /// How many steps of listing a table count as one token.
    pub const STEPS_IN_A_TOKEN: usize = 16;
    pub const ERRORS: usize = 20;
}

type Result<T> = std::result::Result<T, Diagnostic>;

fn error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(span, message))
}

/// Reads and checks a description. `built_in` finds the description that `include NAME` names.
pub fn parse(
    sources: &Sources,
    file: &Arc<File>,
    built_in: &dyn Fn(&str) -> Option<Arc<File>>,
    diagnostics: &mut Diagnostics,
) -> Option<Cpu> {
    let mut parser = Parser::new(sources, built_in);
    let result = parser.read(file, Vec::new()).and_then(|()| parser.finish(Span::new(file.id, 0, 0)));
    parser.errors.extend(result.err());
    let namesake = file.path.file_stem().and_then(|name| built_in(name.to_str()?));
    parser.cpu.is_built_in = namesake.is_some_and(|namesake| Arc::ptr_eq(&namesake, file));
    let is_sound = parser.errors.is_empty();
    diagnostics.append(Diagnostics(parser.errors));
    is_sound.then_some(parser.cpu)
}

const ITEMS: &[&str] = &[
    "instruction",
    "variant",
    "pseudo",
    "also",
    "dialect",
    "in",
    "cpu",
    "memory",
    "registers",
    "register",
    "flags",
    "cycles",
    "const",
    "format",
    "function",
    "form",
    "table",
    "float",
    "include",
    "remove",
    "syntax",
    "operator",
    "option",
    "elf",
    "relocation",
    "abi",
    "library",
    "debugger",
    "linux",
    "interrupts",
    "board",
];

struct Parser<'a> {
    sources: &'a Sources,
    built_in: &'a dyn Fn(&str) -> Option<Arc<File>>,
    stream: Stream,
    /// The files being read, outermost first.
    includes: Vec<Include>,
    errors: Vec<Diagnostic>,
    /// The `///` comment before the entry that is being read.
    documentation: String,
    /// Those of the loops that are being run.
    loop_variables: Vec<Rc<str>>,
    depth: u32,
    work: usize,
    rule_work: usize,

    cpu: Cpu,
    names: FxHashMap<Rc<str>, (Meaning, Span)>,
    views: SecondaryMap<RegisterFileId, Option<View>>,
    /// The files whose names stand for different parts of their registers.
    mixed: Vec<RegisterFileId>,
    shapes: PrimaryMap<FormId, rule::FormShape>,
    /// Which of `code` and `data` a memory has said that it holds.
    claims: Vec<&'static str>,
    default_cycles: u32,
    /// That of the `in` block which is being read.
    dialect: Option<crate::DialectId>,
    /// What an `also` would spell again.
    last_spelt: Option<crate::Spelling>,
    abi: Option<abi::Draft>,
}

struct Include {
    path: PathBuf,
    /// The values that are still waiting to replace a constant.
    values: Vec<(Token, i128)>,
}

fn blank_cpu() -> Cpu {
    let syntax = Syntax {
        comments: vec![";".into(), "//".into()],
        separator: None,
        optional: None,
        align_is_exponent: false,
        word: 0,
        leading_zero_is_octal: true,
        pads_sections: false,
        aligns_literals: false,
        has_pool_per_section: false,
        fill: Vec::new(),
        ignored: Vec::new(),
        preamble: Vec::new(),
        dialect: "gnu".into(),
        operators: Vec::new(),
        options: Vec::new(),
    };
    Cpu {
        name: String::new(),
        documentation: String::new(),
        span: Span::NONE,
        word: 0,
        endian: Endian::Little,
        misprediction: 0,
        memories: PrimaryMap::new(),
        code: MemoryId::from_u32(0),
        data: MemoryId::from_u32(0),
        registers: PrimaryMap::new(),
        files: PrimaryMap::new(),
        rules: PrimaryMap::new(),
        forms: PrimaryMap::new(),
        pseudos: PrimaryMap::new(),
        spellings: Vec::new(),
        floats: Default::default(),
        syntax,
        dialects: Default::default(),
        elf: Elf::default(),
        abi: None,
        interrupts: None,
        boards: Vec::new(),
        library: Default::default(),
        debugger: Default::default(),
        linux: None,
        is_built_in: false,
        flattened: Default::default(),
        equivalences: Default::default(),
    }
}

impl<'a> Parser<'a> {
    fn new(sources: &'a Sources, built_in: &'a dyn Fn(&str) -> Option<Arc<File>>) -> Parser<'a> {
        let names = [("pc", Meaning::Pc), ("next", Meaning::Next), ("undefined", Meaning::Undefined)];
        Parser {
            sources,
            built_in,
            stream: Stream::default(),
            includes: Vec::new(),
            errors: Vec::new(),
            documentation: String::new(),
            loop_variables: Vec::new(),
            depth: 0,
            work: 0,
            rule_work: 0,
            cpu: blank_cpu(),
            names: names.into_iter().map(|(name, meaning)| (name.into(), (meaning, Span::NONE))).collect(),
            views: SecondaryMap::new(),
            mixed: Vec::new(),
            shapes: PrimaryMap::new(),
            claims: Vec::new(),
            default_cycles: 1,
            dialect: None,
            last_spelt: None,
            abi: None,
        }
    }

    fn spend(&mut self, work: usize, span: Span) -> Result<()> {
        self.work += work;
        match self.work {
            ..=limit::WORK => Ok(()),
            _ => error(span, format!("the description grows past {} tokens as it is expanded", limit::WORK)),
        }
    }

    fn spend_on_rule(&mut self, work: usize, span: Span) -> Result<()> {
        self.rule_work += work;
        match self.rule_work {
            ..=limit::RULE_WORK => self.spend(work, span),
            _ => error(
                span,
                format!("this grows past {} terms as its functions and forms are expanded", limit::RULE_WORK),
            ),
        }
    }

    fn read(&mut self, file: &File, values: Vec<(Token, i128)>) -> Result<()> {
        self.includes.push(Include { path: file.path.clone(), values });
        let cycles = std::mem::replace(&mut self.default_cycles, 1);
        self.replay(lexer::lex(file)?, Conditions::ChooseEntries, &mut Self::item)?;
        self.default_cycles = cycles;
        match self.includes.pop().and_then(|include| include.values.into_iter().next()) {
            Some((name, _)) => error(name.span, format!("the included description has no constant `{}`", name.text)),
            None => Ok(()),
        }
    }

    fn item(&mut self) -> Result<()> {
        let first = self.peek().clone();
        self.rule_work = 0;
        let unknown = |_| {
            let problem = format!("expected an item such as `instruction` or `registers`, found {}", first.describe());
            Diagnostic::error(first.span, problem).suggest(&first.text, ITEMS.iter().copied())
        };
        let word = self.keyword(ITEMS).map_err(unknown)?;
        if ["instruction", "variant", "pseudo", "also", "in"].contains(&word) {
            return self.spelling(word);
        } else if self.dialect.is_some() {
            return error(first.span, format!("`{word}` holds in every dialect, so it cannot stand in one"));
        }
        // An `also` reaches neither into an included file nor past a declaration.
        self.last_spelt = None;
        self.declaration(word, first.span)?;
        self.last_spelt = None;
        Ok(())
    }

    fn spelling(&mut self, word: &str) -> Result<()> {
        match word {
            "instruction" => self.recovering(|parser| parser.instruction(false)),
            "variant" => self.recovering(|parser| parser.instruction(true)),
            "pseudo" => self.recovering(Self::pseudo),
            "also" => self.recovering(Self::further_lines),
            _ => self.in_dialect(&mut Self::item),
        }
    }

    fn declaration(&mut self, word: &str, span: Span) -> Result<()> {
        match word {
            "dialect" => self.dialect(),
            "cpu" => self.cpu_block(),
            "memory" => self.memory(),
            "registers" => self.file(),
            "register" => self.single_register(),
            "flags" => self.flags(),
            "cycles" => self.cycles().map(|cycles| self.default_cycles = cycles),
            "const" => self.list(Self::constant_item).map(drop),
            "format" => self.definition(true),
            "function" => self.definition(false),
            "form" => self.form(),
            "table" => self.table(),
            "float" => self.settings(|_| false, Self::float_behaviour),
            "include" => self.include(),
            "remove" => self.list(Self::remove).map(drop),
            "syntax" => self.settings(|word| word == "ignore", Self::syntax_setting),
            "library" => self.block(Self::library_setting),
            "debugger" => self.settings(|word| word == "dwarf", Self::debugger_setting),
            "linux" => self.linux_block(span),
            "operator" => self.operator(),
            "option" => self.list(Self::option).map(drop),
            "elf" => self.settings(|_| false, Self::elf_setting),
            "relocation" => self.relocation(),
            "abi" => self.abi_block(span),
            "interrupts" => self.interrupts(span),
            _ => self.board(),
        }
    }

    /// Reads an item that declares no name, and goes on to the next if it is wrong.
    fn recovering(&mut self, item: fn(&mut Self) -> Result<()>) -> Result<()> {
        self.require_machine(self.peek().span)?;
        let start = self.stream.position;
        let Err(problem) = item(self).and_then(|()| self.end_of_entry()) else { return Ok(()) };
        if self.work > limit::WORK || self.errors.len() + 1 >= limit::ERRORS {
            return Err(problem);
        }
        // Every turn of a loop, and every call of a function, would repeat the same mistake.
        if self.errors.iter().all(|earlier| earlier.span != problem.span) {
            self.errors.push(problem);
        }
        self.stream.position = start;
        self.skip_entry();
        Ok(())
    }

    fn binding(&mut self) -> Result<(Token, i128)> {
        let name = self.name("the name of a constant")?;
        self.expect("=")?;
        Ok((name, self.constant()?))
    }

    fn constant_item(&mut self) -> Result<()> {
        let (name, mut value) = self.binding()?;
        for include in self.includes.iter_mut().rev() {
            include.values.extract_if(.., |(given, _)| given.text == name.text).for_each(|(_, given)| value = given);
        }
        self.declare(&name, Meaning::Constant(value))
    }

    fn path(&mut self) -> Result<NamedPath> {
        let (start, name) = (self.peek().span, self.string()?);
        let folder = self.includes.last().and_then(|include| include.path.parent()).unwrap_or(Path::new(""));
        Ok(NamedPath { path: folder.join(name), span: self.since(start) })
    }

    fn include(&mut self) -> Result<()> {
        let start = self.peek().span;
        let file = if self.peek().kind == Kind::Quote {
            let path = self.path()?.path;
            self.sources
                .load(&path)
                .map_err(|cause| Diagnostic { span: self.since(start), ..Diagnostic::unreadable(&path, &cause) })?
        } else {
            let name = self.name("a file name in quotes, or the name of a built-in CPU")?.text;
            (self.built_in)(&name).ok_or_else(|| {
                Diagnostic::error(start, format!("there is no built-in CPU `{name}`"))
                    .note("the name of a file goes in quotes")
            })?
        };
        if self.includes.len() >= limit::INCLUDES || self.includes.iter().any(|include| include.path == file.path) {
            let problem =
                format!("this file includes itself, or includes are nested more than {} deep", limit::INCLUDES);
            return error(self.since(start), problem);
        }
        let values = if self.peek().is("(") { self.parenthesized(Self::binding)? } else { Vec::new() };
        check_distinct(values.iter().map(|(name, _)| name))?;
        self.read(&file, values)
    }

    fn finish(&mut self, start: Span) -> Result<()> {
        self.require_machine(if self.cpu.word == 0 { start } else { self.cpu.span })?;
        self.cpu.abi = self.abi.take().map(|draft| self.finish_abi(draft)).transpose()?;
        self.finish_boards();
        self.finish_dialects();
        let cpu = &mut self.cpu;
        if cpu.syntax.word == 0 {
            cpu.syntax.word = cpu.word;
        }
        if let Some(separator) = &cpu.syntax.separator {
            cpu.syntax.comments.retain(|comment| comment != separator);
        }
        if cpu.elf.name.is_empty() {
            let address = cpu.code_memory().address.max(cpu.data_memory().address);
            cpu.elf.name = format!("elf{}-{}", if address > 32 { 64 } else { 32 }, cpu.name);
        }
        Ok(())
    }
}
