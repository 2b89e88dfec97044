//! Checks the arguments of `printf` and `scanf` against a literal format.

use std::iter::Peekable;
use std::str::Chars;

use super::Checker;
use crate::tree::{Expression, Format};
use crate::types::{Rank, Type};
use crate::warnings::Warning;

/// One conversion, such as `%-*.3ld`.
struct Conversion {
    text: String,
    stars: usize,
    length: String,
    letter: Option<char>,
}

fn conversion(characters: &mut Peekable<Chars>, scans: bool) -> Conversion {
    let mut take = |set: &str| String::from_iter(std::iter::from_fn(|| characters.next_if(|&next| set.contains(next))));
    let (flags, length) = (take("-+ #'0123456789.*$"), take("hlLjztq"));
    let letter = characters.next();
    if scans && letter == Some('[') {
        characters.next_if_eq(&'^');
        characters.next();
        characters.find(|&next| next == ']');
    }
    Conversion {
        text: format!("%{flags}{length}{}", String::from_iter(letter)),
        stars: flags.matches('*').count(),
        length,
        letter,
    }
}

impl Checker<'_> {
    /// `first` is the index of the first argument to convert; a `va_list` cannot be checked.
    pub(super) fn lint_format(&mut self, format: Format, values: &[Expression], first: Option<usize>) {
        let (Some(&literal), Some(first)) = (values.get(format.index), first) else { return };
        let Some(units) = self.literal_text(literal).filter(|_| self.warnings.severity(Warning::Format).is_some())
        else {
            return;
        };
        let text: String = units.iter().map(|&unit| char::from_u32(unit).unwrap_or('?')).collect();
        let (mut characters, mut values) = (text.chars().peekable(), values[first..].iter().copied());
        while characters.any(|next| next == '%') {
            let conversion = conversion(&mut characters, format.scans);
            if conversion.text.contains('$') {
                return;
            }
            if conversion.letter == Some('%') || (format.scans && conversion.stars > 0) {
                continue;
            }
            let Some(wanted) = self.converted_type(&conversion, format.scans) else {
                return self.warn(
                    Warning::Format,
                    self.span_of(literal),
                    format!("`{}` is not a conversion", conversion.text),
                );
            };
            for wanted in std::iter::repeat_n(Type::INT, conversion.stars).chain([wanted]) {
                let expects = format!("`{}` expects `{}`", conversion.text, self.show(wanted));
                let Some(value) = values.next() else {
                    return self.warn(
                        Warning::Format,
                        self.span_of(literal),
                        format!("{expects}, but no argument is left"),
                    );
                };
                if !self.suits(self.type_of(value), wanted) {
                    self.warn(
                        Warning::Format,
                        self.span_of(value),
                        format!("{expects}, not `{}`", self.show(self.type_of(value))),
                    );
                }
            }
        }
        if let Some(extra) = values.next() {
            self.warn(Warning::Format, self.span_of(extra), "the format has no conversion for this argument");
        }
    }

    fn converted_type(&mut self, conversion: &Conversion, scans: bool) -> Option<Type> {
        let (letter, length) = (conversion.letter?, conversion.length.as_str());
        let signed = matches!(letter, 'd' | 'i' | 'n');
        let layout = &self.types.layout;
        let of = match (letter, length) {
            ('d' | 'i' | 'o' | 'u' | 'x' | 'X' | 'b' | 'n', _) => match length {
                "hh" => Type::SIGNED_CHAR.with_sign(signed),
                "h" => Type::SHORT.with_sign(signed),
                "" => Type::INT.with_sign(signed),
                "l" => Type::LONG.with_sign(signed),
                "ll" | "q" | "L" => Type::LONG_LONG.with_sign(signed),
                "j" => self.types.integer_of_width(layout.long_long, signed),
                "z" | "t" => self.types.integer_of_width(layout.pointer, signed),
                _ => return None,
            },
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', _) => match length {
                "" => Type::FLOAT,
                "l" => Type::DOUBLE,
                "L" => Type::LONG_DOUBLE,
                _ => return None,
            },
            ('c' | 's' | '[', "") => Type::CHAR,
            ('c' | 's' | '[', "l") => self.types.integer_of_width(layout.wchar, layout.wchar_is_signed),
            ('p', "") => Type::VOID_POINTER,
            _ => return None,
        };
        Some(if scans || matches!(letter, 's' | 'n') {
            self.types.pointer(of)
        } else {
            self.types.promoted_argument(of)
        })
    }

    /// Signs and qualifiers do not matter, and `%p` takes any pointer.
    fn suits(&self, given: Type, wanted: Type) -> bool {
        if let (Some(given), Some(wanted)) = (self.types.target(given), self.types.target(wanted)) {
            return wanted.is_void() || self.suits(given, wanted);
        }
        let rank = |of| {
            self.types
                .integer(of)
                .map(|integer| if integer.rank == Rank::PlainChar { Rank::Char } else { integer.rank })
        };
        given.plain() == wanted || (rank(given).is_some() && rank(given) == rank(wanted))
    }
}
