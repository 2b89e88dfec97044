//! The table of directives, and those that concern symbols, files and messages.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use isacc_bits::Width;
use isacc_object::{Binding, SymbolKind};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Leaving, Reader};
use crate::cursor::{Cursor, Statements, is_name_start};
use crate::dialect::DIRECTIVE;
use crate::model::expression::Expression;
use crate::{Outcome, include};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    /// Integers of this many address units.
    Units(u64),
    /// Integers of at least this many bits.
    Bits(Width),
    Word,
    Float(Width),
    Leb {
        is_signed: bool,
    },
    Text {
        width: Width,
        is_terminated: bool,
    },
    Space,
    Fill,
    IncludeBytes,
    Pool,
    /// `None` leaves it to the description whether the operand is an exponent.
    Align {
        is_exponent: Option<bool>,
    },
    Origin,
    Standard(&'static str),
    Section,
    PushSection,
    PopSection,
    Previous,
    Bind(Binding),
    Type,
    Size,
    Common {
        is_local: bool,
    },
    Set {
        is_once: bool,
    },
    Macro,
    Purge,
    Repeat,
    Iterate {
        by_character: bool,
    },
    Closer,
    ExitMacro,
    End,
    Include,
    Dialect,
    Message {
        is_error: bool,
    },
    /// `.option`.
    Switch,
    Location,
    /// For debuggers, dynamic linkers and listings, or for choices that a description makes.
    Ignored,
}

const TABLE: &[(&str, Directive)] = {
    use Directive::*;
    &[
        (".byte .dc.b", Units(1)),
        (".short .value .hword .half .dc.w", Bits(16)),
        (".long .int .dc.l .inst", Bits(32)),
        (".quad .dword .xword", Bits(64)),
        (".octa", Bits(128)),
        (".word", Word),
        (".float .single", Float(32)),
        (".double", Float(64)),
        (".uleb128", Leb { is_signed: false }),
        (".sleb128", Leb { is_signed: true }),
        (".ascii", Text { width: 1, is_terminated: false }),
        (".asciz .string .string8", Text { width: 1, is_terminated: true }),
        (".string16", Text { width: 16, is_terminated: true }),
        (".string32", Text { width: 32, is_terminated: true }),
        (".space .skip .zero", Space),
        (".fill", Fill),
        (".incbin", IncludeBytes),
        (".ltorg .pool", Pool),
        (".align", Align { is_exponent: None }),
        (".balign", Align { is_exponent: Some(false) }),
        (".p2align", Align { is_exponent: Some(true) }),
        (".org", Origin),
        (".text", Standard(".text")),
        (".data", Standard(".data")),
        (".rodata", Standard(".rodata")),
        (".bss", Standard(".bss")),
        (".section", Section),
        (".pushsection", PushSection),
        (".popsection", PopSection),
        (".previous", Previous),
        (".global .globl", Bind(Binding::Global)),
        (".weak", Bind(Binding::Weak)),
        (".local", Bind(Binding::Local)),
        (".type", Type),
        (".size", Size),
        (".comm .common", Common { is_local: false }),
        (".lcomm", Common { is_local: true }),
        (".set .equ", Set { is_once: false }),
        (".equiv", Set { is_once: true }),
        (".macro", Macro),
        (".purgem", Purge),
        (".rept", Repeat),
        (".irp", Iterate { by_character: false }),
        (".irpc", Iterate { by_character: true }),
        (".endm .endr", Closer),
        (".exitm", ExitMacro),
        (".end", End),
        (".option", Switch),
        (".loc", Location),
        (".include", Include),
        (DIRECTIVE, Dialect),
        (".error .err", Message { is_error: true }),
        (".warning .print", Message { is_error: false }),
        (".file .ident .attribute .gnu_attribute .extern .hidden .protected .internal", Ignored),
        (".addrsig .addrsig_sym .func .endfunc .list .nolist .title .sbttl .psize .eject", Ignored),
    ]
};

fn entries() -> impl Iterator<Item = (&'static str, Directive)> {
    TABLE.iter().flat_map(|&(names, directive)| names.split(' ').map(move |name| (name, directive)))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    entries().map(|(name, _)| name)
}

pub fn find(name: &str) -> Option<Directive> {
    static BY_NAME: LazyLock<FxHashMap<&str, Directive>> = LazyLock::new(|| entries().collect());
    let word = name.strip_prefix('.')?;
    let units = || word.strip_suffix("byte")?.parse().ok().filter(|count| (1..=128).contains(count));
    let unwinding = word.starts_with("cfi_").then_some(Directive::Ignored);
    BY_NAME.get(name).copied().or_else(|| units().map(Directive::Units)).or(unwinding)
}

impl Reader<'_> {
    pub(super) fn directive(
        &mut self,
        directive: Directive,
        cursor: &mut Cursor,
        following: &mut Statements,
        span: Span,
    ) -> Outcome {
        let (syntax, unit_width) = (&self.unit.cpu.syntax, self.unit.unit_width());
        let units = |width: Width| u64::from(width.div_ceil(unit_width));
        match directive {
            Directive::Units(length) => self.list(cursor, |reader, cursor| reader.integer(length, cursor)),
            Directive::Bits(width) => self.list(cursor, |reader, cursor| reader.integer(units(width), cursor)),
            Directive::Word => self.list(cursor, |reader, cursor| reader.integer(units(syntax.word), cursor)),
            Directive::Float(width) => self.list(cursor, |reader, cursor| reader.float(width, cursor)),
            Directive::Leb { is_signed } => self.list(cursor, |reader, cursor| reader.leb(is_signed, cursor)),
            Directive::Text { width, is_terminated } => {
                self.list(cursor, |reader, cursor| reader.string(units(width), is_terminated, cursor))
            }
            Directive::Space => self.space(cursor, span),
            Directive::Fill => self.fill(cursor, span),
            Directive::IncludeBytes => self.include_bytes(cursor, span),
            Directive::Pool => self.unit.flush_literals(),
            Directive::Align { is_exponent } => {
                self.align(is_exponent.unwrap_or(syntax.align_is_exponent), cursor, span)
            }
            Directive::Origin => {
                let (target, fill) = (self.operand(cursor)?, self.optional(cursor, Self::fill_unit)?);
                self.unit.origin(target, fill.unwrap_or(0))
            }
            Directive::Standard(name) => self.standard_section(name, cursor),
            Directive::Section => self.section(cursor),
            Directive::PushSection => self.push_section(cursor),
            Directive::PopSection => self.pop_section(span),
            Directive::Previous => {
                self.switch_to(self.previous_section);
                Ok(())
            }
            Directive::Bind(binding) => self.list(cursor, |reader, cursor| reader.bind(binding, cursor)),
            Directive::Type => self.symbol_type(cursor),
            Directive::Size => self.symbol_size(cursor),
            Directive::Common { is_local } => self.common(is_local, cursor, span),
            Directive::Set { is_once } => self.set(is_once, cursor),
            Directive::Macro => self.define_macro(cursor, following, span),
            Directive::Purge => {
                let purged = self.macros.remove(&cursor.expect_name()?.to_ascii_lowercase());
                purged.map(drop).ok_or_else(|| Diagnostic::error(span, "there is no such macro"))
            }
            Directive::Repeat => self.repeat(cursor, following, span),
            Directive::Iterate { by_character } => self.iterate(by_character, cursor, following, span),
            Directive::Closer => Err(Diagnostic::error(span, "this closes nothing")),
            Directive::ExitMacro if self.depth == 0 => Err(Diagnostic::error(span, "this is not in a macro")),
            Directive::ExitMacro | Directive::End => {
                self.leaving = Some(if directive == Directive::End { Leaving::Everything } else { Leaving::Expansion });
                Ok(())
            }
            Directive::Include => {
                let file = self.search(cursor, |reader, path| reader.sources.load(path))?;
                self.nested(&file.text, span, |reader| reader.file(&file))
            }
            Directive::Dialect => self.choose_dialect(cursor.expect_name()?, span),
            Directive::Message { is_error } => {
                let message =
                    if cursor.at_end() { "the source stops here".to_owned() } else { cursor.text_string()? };
                self.unit.report(if is_error {
                    Diagnostic::error(span, message)
                } else {
                    Diagnostic::warning(span, message)
                });
                Ok(())
            }
            // No table of lines is kept, so each view of one that debugging data names is the first.
            Directive::Location => {
                match cursor.take_rest().split_whitespace().skip_while(|&word| word != "view").nth(1) {
                    Some(name) if is_name_start(name.as_bytes()[0]) => {
                        self.unit.symbols.assign(name, Expression::Number(0), span)
                    }
                    _ => Ok(()),
                }
            }
            Directive::Switch => self.option(cursor, span),
            Directive::Ignored => {
                cursor.take_rest();
                Ok(())
            }
        }
    }

    /// Reads a file's name, and then the file: beside the current one, as named, or in an include folder.
    pub(super) fn search<T>(&self, cursor: &mut Cursor, read: impl Fn(&Self, &Path) -> io::Result<T>) -> Outcome<T> {
        let (start, name) = (cursor.start(), cursor.text_string()?);
        let folders = [&self.folder, Path::new("")].into_iter().chain(self.include_paths.iter().map(PathBuf::as_path));
        include::search(folders, &name, cursor.span_from(start), |path| read(self, path))
    }

    fn bind(&mut self, binding: Binding, cursor: &mut Cursor) -> Outcome {
        let name = self.unit.symbols.named(cursor.expect_name()?);
        let old = &mut self.unit.symbols[name].binding;
        if (*old, binding) != (Some(Binding::Weak), Binding::Global) {
            *old = Some(binding);
        }
        Ok(())
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Outcome {
        let name = self.unit.symbols.named(cursor.expect_name()?);
        cursor.eat(",");
        let before = *cursor;
        self.unit.symbols[name].kind = match cursor.take_rest().trim_matches(['@', '%', '#', '"']) {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "STT_OBJECT" | "common" | "STT_COMMON" | "tls_object" | "STT_TLS" => SymbolKind::Data,
            "notype" | "STT_NOTYPE" => SymbolKind::Unknown,
            _ => return Err(before.expected("`function`, `object` or `notype`")),
        };
        Ok(())
    }

    fn symbol_size(&mut self, cursor: &mut Cursor) -> Outcome {
        let name = self.unit.symbols.named(cursor.expect_name()?);
        cursor.expect(",")?;
        let size = self.operand(cursor)?;
        self.unit.symbols[name].size = Some((self.pinned(size.value), size.span));
        Ok(())
    }

    /// Options that the description lacks are another assembler's, and are passed over.
    fn option(&mut self, cursor: &mut Cursor, span: Span) -> Outcome {
        let unit = &mut self.unit;
        let before = unit.options.clone();
        match cursor.take_rest() {
            "push" => unit.kept_options.push(unit.options.clone()),
            "pop" => {
                let unmatched = || Diagnostic::error(span, "no `.option push` comes before this");
                unit.options = unit.kept_options.pop().ok_or_else(unmatched)?;
            }
            word => {
                for ((name, _), is_on) in unit.cpu.syntax.options.iter().zip(&mut unit.options) {
                    *is_on = word == name || *is_on && word.strip_prefix("no") != Some(name);
                }
            }
        }
        if unit.options != before {
            unit.forget_lines();
        }
        Ok(())
    }

    fn common(&mut self, is_local: bool, cursor: &mut Cursor, span: Span) -> Outcome {
        let name = self.unit.symbols.named(cursor.expect_name()?);
        cursor.expect(",")?;
        let size = self.count(cursor)?;
        let alignment = self.optional(cursor, |reader, cursor| reader.alignment(false, cursor))?;
        if is_local {
            self.unit.symbols[name].binding = Some(Binding::Local);
        }
        // Unless told, enough for any value that fits, up to two words.
        let words = 2 * self.unit.cpu.word.div_ceil(self.unit.cpu.data_memory().unit);
        self.unit.common(name, size, alignment.unwrap_or(1 << size.clamp(1, words.into()).ilog2()), span)
    }

    fn set(&mut self, is_once: bool, cursor: &mut Cursor) -> Outcome {
        let (start, name) = (cursor.start(), cursor.expect_name()?);
        let span = cursor.span_from(start);
        if is_once && self.unit.symbols.find(name).is_some_and(|name| self.unit.symbols[name].is_defined()) {
            return Err(Diagnostic::error(span, format!("`{name}` is already defined")));
        }
        cursor.expect(",")?;
        self.assignment(name, cursor, span)
    }
}
