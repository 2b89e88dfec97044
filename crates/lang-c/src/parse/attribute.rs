//! `__attribute__((...))` and `[[...]]`. An attribute is obeyed, or harmless and ignored, or refused
//! because ignoring it would change what the program means. An unknown one is a warning.

use isacc_preprocess::{Name, TokenKind};
use isacc_source::Span;

use super::{Parser, Word};
use crate::check::Checked;
use crate::tree::{Attributes, Flag, Form, Format};
use crate::warnings::Warning;

const FLAGS: &[(&str, Flag)] = &[
    ("always_inline", Flag::AlwaysInline),
    ("cold", Flag::Cold),
    ("deprecated", Flag::Deprecated),
    ("externally_visible", Flag::Used),
    ("gnu_inline", Flag::GnuInline),
    ("interrupt", Flag::Interrupt),
    ("interrupt_handler", Flag::Interrupt),
    ("isr", Flag::Interrupt),
    ("naked", Flag::Naked),
    ("nocommon", Flag::NoCommon),
    ("noinline", Flag::NoInline),
    ("noipa", Flag::NoInline),
    ("noreturn", Flag::NoReturn),
    ("packed", Flag::Packed),
    ("results", Flag::Results),
    ("retain", Flag::Used),
    ("signal", Flag::Interrupt),
    ("status", Flag::Status),
    ("unused", Flag::Unused),
    ("used", Flag::Used),
    ("warn_unused_result", Flag::WarnUnusedResult),
    ("weak", Flag::Weak),
];

const VALUED: &str = "alias aligned cleanup constructor destructor format mode section";

const HARMLESS: &str = "access alloc_align alloc_size artificial assume_aligned cdecl const designated_init error \
    fallthrough flatten format_arg gcc_struct hot leaf long_call malloc may_alias no_icf no_instrument_function \
    no_reorder no_sanitize no_sanitize_address no_stack_protector noclone nonnull nonstring noplt nothrow optimize \
    pure returns_nonnull sentinel short_call tls_model visibility warning";

const REFUSED: &str = "address_space ext_vector_type ifunc ms_abi ms_struct regparm returns_twice \
    scalar_storage_order transparent_union vector_size weakref";

/// The attributes of ISO C, each with the GNU attribute that it is treated as.
const STANDARD: &[(&str, &str)] = &[
    ("_Noreturn", "noreturn"),
    ("deprecated", "deprecated"),
    ("fallthrough", "fallthrough"),
    ("maybe_unused", "unused"),
    ("nodiscard", "warn_unused_result"),
    ("noreturn", "noreturn"),
    ("reproducible", "pure"),
    ("unsequenced", "const"),
];

/// The greatest alignment that may be asked for, in units.
const LARGEST_ALIGNMENT: i128 = 1 << 28;

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

pub fn is_known_attribute(name: &str) -> bool {
    FLAGS.iter().any(|(known, _)| *known == name) || lists(VALUED, name) || lists(HARMLESS, name)
}

pub fn is_standard_attribute(name: &str) -> bool {
    STANDARD.iter().any(|(known, _)| *known == name)
}

impl Parser<'_, '_> {
    pub(super) fn attributes(&mut self) -> Checked<Attributes> {
        let mut attributes = Attributes::default();
        self.more_attributes(&mut attributes).map(|()| attributes)
    }

    pub(super) fn more_attributes(&mut self, attributes: &mut Attributes) -> Checked<()> {
        while self.at(Word::Attribute) {
            if self.at_bracketed_attributes() {
                self.bracketed_attributes(attributes)?;
            } else {
                self.advance();
                self.parenthesized(|parser| parser.parenthesized(|parser| parser.attribute_list(attributes, false)))?;
            }
        }
        Ok(())
    }

    pub(super) fn at_bracketed_attributes(&self) -> bool {
        self.at(Word::Attribute) && self.word_ahead(1) == Word::OpenBracket
    }

    pub(super) fn bracketed_attributes(&mut self, attributes: &mut Attributes) -> Checked<()> {
        self.advance();
        self.advance();
        self.nested(|parser| parser.attribute_list(attributes, true))?;
        self.expect(Word::CloseBracket)?;
        self.expect(Word::CloseBracket).map(drop)
    }

    fn attribute_list(&mut self, attributes: &mut Attributes, is_bracketed: bool) -> Checked<()> {
        loop {
            if self.token().kind == TokenKind::Identifier {
                let (name, span) = if is_bracketed { self.bracketed_name()? } else { self.bare_name() };
                self.attribute(&name, span, attributes)?;
            }
            if !self.eat(Word::Comma) {
                return Ok(());
            }
        }
    }

    /// The GNU attribute that a name in `[[...]]` means. Any other keeps its brackets, and so is unknown.
    fn bracketed_name(&mut self) -> Checked<(String, Span)> {
        let (first, start) = self.bare_name();
        if !self.eat(Word::Colon) {
            let meaning = STANDARD.iter().find(|(known, _)| *known == first);
            return Ok((meaning.map_or_else(|| format!("[[{first}]]"), |&(_, name)| name.into()), start));
        }
        self.expect(Word::Colon)?;
        let (name, span) = self.bare_name();
        Ok((if first == "gnu" { name } else { format!("[[{first}::{name}]]") }, start.to(span)))
    }

    /// A name or a keyword, without the `__` that may surround it.
    fn bare_name(&mut self) -> (String, Span) {
        let token = self.advance();
        let text = self.check.text(token.spelling);
        (text.strip_prefix("__").and_then(|inner| inner.strip_suffix("__")).unwrap_or(text).to_owned(), token.span)
    }

    fn attribute(&mut self, name: &str, span: Span, attributes: &mut Attributes) -> Checked<()> {
        if self.at(Word::OpenParenthesis) && self.word_ahead(1) == Word::CloseParenthesis {
            self.position += 2;
        }
        let has_arguments = self.at(Word::OpenParenthesis);
        match name {
            "aligned" => {
                let alignment = if has_arguments {
                    self.parenthesized(Self::alignment)?
                } else {
                    Some(self.check.types.layout.largest_alignment)
                };
                attributes.alignment = attributes.alignment.max(alignment);
            }
            "alias" => attributes.alias = Some(self.parenthesized(Self::quoted_name)?),
            "section" => attributes.section = Some(self.parenthesized(Self::quoted_name)?),
            "mode" => attributes.mode = Some(self.parenthesized(Self::mode)?),
            "format" => attributes.format = self.parenthesized(Self::format)?,
            "constructor" => attributes.constructor = Some(self.priority(span)?),
            "destructor" => attributes.destructor = Some(self.priority(span)?),
            "cleanup" => {
                let function = self.parenthesized(Self::assignment)?;
                let Form::Entity(function) = self.check.tree[function].form else {
                    return self.check.fail(span, "`cleanup` needs the name of a function");
                };
                attributes.cleanup = Some(function);
            }
            _ => {
                if let Some(&(_, flag)) = FLAGS.iter().find(|(known, _)| *known == name) {
                    attributes.set(flag, true);
                } else if lists(REFUSED, name) {
                    self.check.error(span, format!("the attribute `{name}` is not supported"));
                } else if !lists(HARMLESS, name) {
                    self.check.warn(Warning::Attributes, span, format!("the unknown attribute `{name}` is ignored"));
                }
                if has_arguments {
                    let Some(close) = self.closing_parenthesis(self.position) else {
                        return self.check.fail(span, "this attribute is not closed");
                    };
                    self.position = close + 1;
                }
            }
        }
        Ok(())
    }

    fn priority(&mut self, attribute: Span) -> Checked<u16> {
        if !self.at(Word::OpenParenthesis) {
            return Ok(Attributes::LAST_PRIORITY);
        }
        let priority = self.parenthesized(|parser| parser.constant("a priority"))?;
        u16::try_from(priority).map_err(|_| self.check.error(attribute, "a priority must be from 0 to 65535"))
    }

    /// `None` for zero, which asks for nothing.
    pub(super) fn alignment(&mut self) -> Checked<Option<u64>> {
        let start = self.span();
        match self.constant("an alignment")? {
            0 => Ok(None),
            alignment @ 1..=LARGEST_ALIGNMENT if alignment.count_ones() == 1 => Ok(Some(alignment as u64)),
            _ => self
                .check
                .fail(self.since(start), format!("an alignment must be a power of two, at most {LARGEST_ALIGNMENT}")),
        }
    }

    pub(super) fn quoted_name(&mut self) -> Checked<Name> {
        let (start, text) = (self.span(), self.text()?);
        // Assembly has no way to write these, so `-S` would give another program than `-c`.
        if matches!(&*text, "" | ".") || text.contains(|next: char| next.is_control() || matches!(next, '"' | '\\')) {
            let problem = "a name cannot be empty or `.`, or hold a quote, a backslash or a control character";
            return self.check.fail(self.since(start), problem);
        }
        Ok(self.check.names.intern(&text))
    }

    fn mode(&mut self) -> Checked<isacc_bits::Width> {
        let (name, span) = self.bare_name();
        let layout = &self.check.types.layout;
        let width = match name.as_str() {
            "QI" | "byte" => layout.unit,
            "HI" => 2 * layout.unit,
            "SI" => 4 * layout.unit,
            "DI" => 8 * layout.unit,
            "TI" => 16 * layout.unit,
            "SF" => 32,
            "DF" => 64,
            "word" | "unwind_word" => layout.word,
            "pointer" => layout.pointer,
            _ => u32::MAX,
        };
        if width > isacc_bits::WIDEST {
            self.check.fail(span, format!("the mode `{name}` is not supported"))
        } else {
            Ok(width)
        }
    }

    fn format(&mut self) -> Checked<Option<Format>> {
        let (family, _) = self.bare_name();
        let mut number = || self.expect(Word::Comma).and_then(|_| self.constant("the position of an argument"));
        let (position, first) = (number()?, number()?);
        let is_checked = matches!(family.as_str(), "printf" | "scanf") && first != 0;
        Ok(usize::try_from(position.saturating_sub(1))
            .ok()
            .filter(|_| is_checked)
            .map(|index| Format { scans: family == "scanf", index }))
    }
}
