//! Declaration specifiers: the part of a declaration that all its declarators share.

use isacc_bits::WIDEST;
use isacc_source::Span;

use super::{Parser, Word};
use crate::check::{Binding, Checked, StorageClass};
use crate::tree::{Attributes, Flag};
use crate::types::{Kind, Qualifiers, Rank, Type};
use crate::warnings::Warning;

pub struct Specifiers {
    pub of: Type,
    pub class: Option<StorageClass>,
    pub attributes: Attributes,
    /// `__auto_type`, or `auto` without a type: the initializer gives the type.
    pub is_inferred: bool,
    /// No type was named, so it is `int`.
    pub is_implicit: bool,
    /// The strictest `_Alignas`, and `inline` or `_Noreturn`. `attributes` cannot tell them from GNU's.
    pub align_as: Option<u64>,
    pub function_word: Option<&'static str>,
    pub span: Span,
}

impl Specifiers {
    /// Those of a declaration that writes none.
    pub fn implicit(span: Span) -> Specifiers {
        Specifiers {
            of: Type::INT,
            class: None,
            attributes: Attributes::default(),
            is_inferred: false,
            is_implicit: true,
            align_as: None,
            function_word: None,
            span,
        }
    }
}

/// The type specifiers that have been read.
#[derive(Default)]
struct Spelling {
    base: Option<Type>,
    /// The base is a keyword, to which a sign or a length may be added.
    is_open: bool,
    signed: Option<bool>,
    shorts: u32,
    longs: u32,
    is_muddled: bool,
    /// C23's `auto`, which stands for the type if no other is given.
    has_auto: bool,
}

impl Spelling {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.signed.is_none() && self.shorts + self.longs == 0
    }

    fn set(&mut self, base: Type, is_open: bool) {
        self.is_muddled |= self.base.replace(base).is_some();
        self.is_open = is_open;
    }
}

pub fn qualifier(word: Word) -> Option<Qualifiers> {
    Some(match word {
        Word::Const => Qualifiers::CONST,
        Word::Volatile => Qualifiers::VOLATILE,
        Word::Restrict => Qualifiers::RESTRICT,
        Word::Atomic => Qualifiers::ATOMIC,
        _ => return None,
    })
}

fn storage_class(word: Word) -> Option<StorageClass> {
    Some(match word {
        Word::Typedef => StorageClass::Typedef,
        Word::Extern => StorageClass::Extern,
        Word::Static => StorageClass::Static,
        Word::Auto => StorageClass::Auto,
        Word::Register => StorageClass::Register,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    fn typedef_ahead(&self, distance: usize) -> Option<Type> {
        if self.word_ahead(distance) != Word::Identifier {
            return None;
        }
        match self.check.ordinary.find(self.tokens[self.position + distance].spelling) {
            Some(Binding::Typedef(of)) => Some(of),
            _ => None,
        }
    }

    pub(super) fn starts_type(&self, distance: usize) -> bool {
        self.word_ahead(distance).is_specifier() || self.typedef_ahead(distance).is_some()
    }

    /// Whether an undeclared name stands where only a type could.
    pub(super) fn at_unknown_type(&self) -> bool {
        self.at(Word::Identifier)
            && matches!(self.word_ahead(1), Word::Identifier | Word::Star)
            && self.check.ordinary.find(self.token().spelling).is_none()
    }

    pub(super) fn specifiers(&mut self) -> Checked<Specifiers> {
        let mut specifiers = Specifiers::implicit(self.span());
        let (mut spelling, mut qualifiers) = (Spelling::default(), Qualifiers::NONE);
        loop {
            if self.type_specifier(&mut spelling)? {
                continue;
            }
            match self.word() {
                Word::Attribute => self.more_attributes(&mut specifiers.attributes)?,
                Word::AlignAs => {
                    self.advance();
                    let by_type =
                        |parser: &mut Self| parser.type_name().map(|of| Some(parser.check.types.alignment(of)));
                    let alignment = self.parenthesized(if self.starts_type(1) { by_type } else { Self::alignment })?;
                    specifiers.attributes.alignment = specifiers.attributes.alignment.max(alignment);
                    specifiers.align_as = specifiers.align_as.max(alignment);
                }
                Word::Auto if self.is_c23() && !spelling.has_auto => spelling.has_auto = self.eat(Word::Auto),
                word if word.is_specifier() || word == Word::Extension => {
                    qualifiers = qualifiers.with(qualifier(word).unwrap_or_default());
                    self.plain_specifier(&mut specifiers);
                }
                Word::Identifier
                    if spelling.is_empty()
                        && !specifiers.is_inferred
                        && !spelling.has_auto
                        && self.at_unknown_type() =>
                {
                    let (name, span) = self.identifier()?;
                    self.check.undeclared(name, span, "is not the name of a type");
                    spelling.set(Type::INT, false);
                }
                _ => break,
            }
        }
        specifiers.span = self.since(specifiers.span);
        if spelling.has_auto && spelling.is_empty() {
            specifiers.is_inferred = true;
        } else if spelling.has_auto {
            self.add_class(&mut specifiers.class, StorageClass::Auto, specifiers.span);
        }
        if specifiers.attributes.has(Flag::Constexpr) {
            qualifiers = qualifiers.with(Qualifiers::CONST);
        }
        specifiers.is_implicit = spelling.is_empty() && !specifiers.is_inferred;
        let Some(of) = self.spelt_type(&spelling) else {
            return self
                .check
                .fail(specifiers.span, "these words do not make a type; is a `;` missing before one of them?");
        };
        specifiers.of = self.qualify(of, qualifiers, specifiers.span)?;
        Ok(specifiers)
    }

    /// Reads a specifier that is one keyword, and no part of the type's name.
    fn plain_specifier(&mut self, specifiers: &mut Specifiers) {
        let (word, span) = (self.word(), self.advance().span);
        let flag = match word {
            Word::Inline => Flag::Inline,
            Word::NoReturn => Flag::NoReturn,
            Word::ThreadLocal => Flag::ThreadLocal,
            Word::Constexpr => Flag::Constexpr,
            _ => {
                specifiers.is_inferred |= word == Word::AutoType;
                storage_class(word).inspect(|&class| self.add_class(&mut specifiers.class, class, span));
                return;
            }
        };
        specifiers.attributes.set(flag, true);
        if matches!(word, Word::Inline | Word::NoReturn) {
            specifiers.function_word = Some(word.spelling());
        }
    }

    fn add_class(&mut self, chosen: &mut Option<StorageClass>, class: StorageClass, span: Span) {
        match chosen {
            Some(_) => _ = self.check.error(span, "a declaration may have only one storage class"),
            None => *chosen = Some(class),
        }
    }

    pub(super) fn warn_of_implicit_int(&mut self, specifiers: &Specifiers, span: Span) {
        if specifiers.is_implicit && self.check.options.standard.year >= 1999 {
            self.check.warn(Warning::ImplicitInt, span, "no type is given, so it is `int`");
        }
    }

    pub(super) fn qualify(&mut self, of: Type, qualifiers: Qualifiers, span: Span) -> Checked<Type> {
        let types = &self.check.types;
        let is_array = types.element(of).is_some();
        if qualifiers.contains(Qualifiers::RESTRICT) && !types.is_pointer(of) && !is_array {
            return self.check.fail(span, "only a pointer can be `restrict`");
        }
        if qualifiers.contains(Qualifiers::RESTRICT)
            && matches!(types.kind(of), Kind::Pointer(target) if types.is_function(target))
        {
            return self.check.fail(span, "a pointer to a function cannot be `restrict`");
        }
        if qualifiers.contains(Qualifiers::ATOMIC) && (is_array || types.is_function(of)) {
            return self.check.fail(span, "an array or a function cannot be `_Atomic`");
        }
        Ok(if types.is_function(of) { of } else { of.qualified(qualifiers) })
    }

    /// Reads one type specifier, if there is one.
    fn type_specifier(&mut self, spelling: &mut Spelling) -> Checked<bool> {
        match self.word() {
            Word::Void => spelling.set(Type::VOID, false),
            Word::Bool => spelling.set(Type::BOOL, false),
            Word::Char => spelling.set(Type::CHAR, true),
            Word::Int => spelling.set(Type::INT, true),
            Word::Float => spelling.set(Type::FLOAT, false),
            Word::Double => spelling.set(Type::DOUBLE, true),
            Word::Int128 => spelling.set(self.check.types.intern_integer(Rank::Precise, true, 128), true),
            Word::Short => spelling.shorts += 1,
            Word::Long => spelling.longs += 1,
            word @ (Word::Signed | Word::Unsigned) => {
                spelling.is_muddled |= spelling.signed.replace(word == Word::Signed).is_some()
            }
            Word::Complex => return self.check.fail(self.span(), "`_Complex` is not supported"),
            Word::Identifier => match self.typedef_ahead(0).filter(|_| spelling.is_empty()) {
                Some(of) => spelling.set(of, false),
                None => return Ok(false),
            },
            word => {
                let read = match word {
                    Word::Struct | Word::Union => Self::record_specifier,
                    Word::Enum => Self::enum_specifier,
                    Word::Typeof => Self::typeof_specifier,
                    Word::TypeofUnqualified => |parser: &mut Self| parser.typeof_specifier().map(Type::plain),
                    Word::BitInt => Self::precise_specifier,
                    Word::Atomic if self.word_ahead(1) == Word::OpenParenthesis => Self::atomic_specifier,
                    _ => return Ok(false),
                };
                spelling.set(self.nested(read)?, word == Word::BitInt);
                return Ok(true);
            }
        }
        self.advance();
        Ok(true)
    }

    fn spelt_type(&mut self, spelling: &Spelling) -> Option<Type> {
        let signed = spelling.signed.unwrap_or(true);
        let base = spelling.base.unwrap_or(Type::INT);
        Some(match (base, spelling.shorts, spelling.longs, spelling.signed) {
            _ if spelling.is_muddled => return None,
            (_, 0, 0, None) => base,
            _ if spelling.base.is_some() && !spelling.is_open => return None,
            (Type::INT, 1, 0, _) => Type::SHORT.with_sign(signed),
            (Type::INT, 0, longs @ 0..=2, _) => {
                [Type::INT, Type::LONG, Type::LONG_LONG][longs as usize].with_sign(signed)
            }
            (Type::CHAR, 0, 0, _) => Type::SIGNED_CHAR.with_sign(signed),
            (Type::DOUBLE, 0, 1, None) => Type::LONG_DOUBLE,
            (_, 0, 0, _) => {
                let width = self.check.types.integer(base)?.width;
                self.check.types.intern_integer(Rank::Precise, signed, width)
            }
            _ => return None,
        })
    }

    fn precise_specifier(&mut self) -> Checked<Type> {
        let start = self.advance().span;
        match u32::try_from(self.parenthesized(|parser| parser.constant("the width of a `_BitInt`"))?) {
            Ok(width @ 1..=WIDEST) => Ok(self.check.types.intern_integer(Rank::Precise, true, width)),
            _ => self.check.fail(self.since(start), format!("a `_BitInt` has from 1 to {WIDEST} bits")),
        }
    }

    fn atomic_specifier(&mut self) -> Checked<Type> {
        let start = self.advance().span;
        let of = self.parenthesized(Self::type_name)?;
        if of.qualifiers != Qualifiers::NONE {
            return self.check.fail(self.since(start), "the type in `_Atomic(...)` cannot have qualifiers");
        }
        self.qualify(of, Qualifiers::ATOMIC, self.since(start))
    }

    fn typeof_specifier(&mut self) -> Checked<Type> {
        self.advance();
        if self.starts_type(1) {
            return self.parenthesized(Self::type_name);
        }
        let operand = self.unevaluated(true, |parser| parser.parenthesized(Self::expression))?;
        let of = self.check.type_of(operand);
        if self.check.types.is_variably_modified(of) && self.check.tree[operand].has_effect {
            self.check.lengths.push(operand);
        }
        Ok(of)
    }
}
