//! The C preprocessor, for C and for assembly.
//!
//! It is one pass that pulls tokens on demand: [`lexer`] reads a file, [`directive`] obeys the
//! lines that start with `#`, and [`expand`] replaces macros. They share one [`Preprocessor`].

mod condition;
mod definition;
mod directive;
mod expand;
mod file;
mod include;
mod lexer;
mod options;
mod pragma;
mod print;
mod scan;
mod substitute;
mod token;

use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use isacc_source::{Diagnostic, Diagnostics, File, Severity, Sources, Span};
use rustc_hash::FxHashMap;

pub use options::{Dependency, Marker, MarkerKind, Options, Output};
pub use print::{Style, print};
pub use scan::quote;
pub use token::{Name, Names, Token, TokenKind};

use definition::Macro;
use expand::Expansion;
use file::OpenFile;
use include::Headers;
use lexer::Item;

/// How many tokens macros and repeated includes may produce in one file, counting every copy.
const WORK_LIMIT: usize = 1 << 25;
/// From this length on, a token counts as many, because each copy of it is spelt out later.
const LONG_TOKEN: usize = 256;
/// How deeply macro arguments and `#if` expressions may nest.
const NESTING_LIMIT: usize = 512;
const ERROR_LIMIT: usize = 50;
const WARNING_LIMIT: usize = 1000;

/// Preprocesses `file`, after the prelude of `options`.
pub fn preprocess(
    sources: &Sources,
    file: &Arc<File>,
    options: &Options,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Output {
    let mut preprocessor = Preprocessor::new(sources, file, options, names, diagnostics);
    preprocessor.run();
    let end = Span::new(file.id, file.text.len(), file.text.len());
    let end = Token { starts_line: true, ..Item::new(TokenKind::End, preprocessor.words.empty, end).token };
    preprocessor.output.tokens.push(end);
    if options.list_macros {
        preprocessor.output.macros = preprocessor.list_macros();
    }
    preprocessor.output
}

type Result<T> = std::result::Result<T, Diagnostic>;

/// The spellings that are looked for at every turn.
struct Words {
    empty: Name,
    hash: Name,
    paste: Name,
    open: Name,
    close: Name,
    comma: Name,
    defined: Name,
    pragma: Name,
    variadic: Name,
    optional: Name,
}

struct Preprocessor<'a> {
    sources: &'a Sources,
    options: &'a Options,
    names: &'a mut Names,
    diagnostics: &'a mut Diagnostics,
    words: Words,
    output: Output,
    /// The file being read, and those that wait for it to end.
    file: OpenFile,
    includers: Vec<OpenFile>,
    headers: Headers,
    macros: SecondaryMap<Name, Option<Rc<Macro>>>,
    pushed_macros: FxHashMap<Name, Vec<Option<Rc<Macro>>>>,
    expansion: Expansion,
    work: usize,
    errors: usize,
    warnings: usize,
    /// Set by an error that there is no going on from. Every read then gives the end.
    stopped: bool,
}

impl<'a> Preprocessor<'a> {
    fn new(
        sources: &'a Sources,
        file: &Arc<File>,
        options: &'a Options,
        names: &'a mut Names,
        diagnostics: &'a mut Diagnostics,
    ) -> Preprocessor<'a> {
        let words = Words {
            empty: names.intern(""),
            hash: names.intern("#"),
            paste: names.intern("##"),
            open: names.intern("("),
            close: names.intern(")"),
            comma: names.intern(","),
            defined: names.intern("defined"),
            pragma: names.intern("_Pragma"),
            variadic: names.intern("__VA_ARGS__"),
            optional: names.intern("__VA_OPT__"),
        };
        Preprocessor {
            sources,
            options,
            macros: definition::built_in_macros(names),
            names,
            diagnostics,
            words,
            output: Output::default(),
            file: OpenFile::new(file.clone(), options),
            includers: Vec::new(),
            headers: Headers::default(),
            pushed_macros: FxHashMap::default(),
            expansion: Expansion::default(),
            work: 0,
            errors: 0,
            warnings: 0,
            stopped: false,
        }
    }

    fn run(&mut self) {
        self.mark(MarkerKind::Line);
        self.enter_prelude();
        loop {
            let Item { token, .. } = self.next_expanded();
            if self.expansion.is_active()
                && let length @ LONG_TOKEN.. = self.names.text(token.spelling).len()
            {
                self.charge(length / 2, token.span);
            }
            match token.kind {
                TokenKind::End if self.stopped || !self.leave_file() => return,
                TokenKind::End => {}
                TokenKind::Identifier if token.spelling == self.words.pragma => {
                    let outcome = self.pragma_operator(token);
                    self.recover(outcome);
                }
                TokenKind::Other | TokenKind::String | TokenKind::Character => {
                    let outcome = self.check_literal(token);
                    self.recover(outcome);
                    self.output.tokens.push(token);
                }
                _ => self.output.tokens.push(token),
            }
        }
    }

    /// Literals are checked only as they leave, because `#error` and unused macros may hold any text.
    fn check_literal(&self, token: Token) -> Result<()> {
        let text = self.names.text(token.spelling);
        if token.kind == TokenKind::Other {
            return match text.chars().find(|c| matches!(c, '"' | '\'')) {
                Some(quote) if !self.options.assembly => {
                    Err(Diagnostic::error(token.span, format!("missing terminating {quote} character")))
                }
                _ => Ok(()),
            };
        }
        if text.contains(char::REPLACEMENT_CHARACTER) && self.headers.any_lossy {
            let error = Diagnostic::error(token.span, "this literal holds bytes that are not UTF-8");
            return Err(error.note("save the file as UTF-8, or write the bytes as `\\x` escapes"));
        }
        Ok(())
    }

    fn text(&self, item: Item) -> &str {
        item.text(self.names)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.stopped {
            return;
        }
        match diagnostic.severity {
            Severity::Error if self.errors == ERROR_LIMIT => {
                return self.stop(Diagnostic::unplaced(format!("stopped after {ERROR_LIMIT} errors")));
            }
            Severity::Error => self.errors += 1,
            _ if self.warnings == WARNING_LIMIT => return,
            _ => self.warnings += 1,
        }
        self.diagnostics.push(diagnostic);
    }

    fn recover<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|diagnostic| self.report(diagnostic)).ok()
    }

    fn stop(&mut self, diagnostic: Diagnostic) {
        if !std::mem::replace(&mut self.stopped, true) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Counts tokens against [`WORK_LIMIT`].
    fn charge(&mut self, tokens: usize, span: Span) {
        self.work += tokens;
        if self.work > WORK_LIMIT {
            let message = format!("macros and repeated includes expand to more than the limit of {WORK_LIMIT} tokens");
            self.stop(Diagnostic::error(span, message));
        }
    }
}
