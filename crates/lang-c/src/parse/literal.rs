//! Numbers, characters and strings: from spelling to value and type.

use std::borrow::Cow;

use isacc_bits::{Width, mask};
use isacc_source::Span;

use super::{Parser, Word};
use crate::check::Checked;
use crate::tree::Expression;
use crate::types::{Rank, Type};
use crate::warnings::Warning;

/// Splits off the digits that start `text`.
fn digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.find(|next: char| !next.is_digit(radix)).unwrap_or(text.len()))
}

/// The type that the spelling of a number gives it.
enum Spelt {
    As(Type),
    /// The narrowest `_BitInt` that holds it.
    Precise {
        signed: bool,
    },
}

/// Takes out the `'` that C23 allows between the digits of a number.
fn without_separators(text: &str) -> Result<Cow<'_, str>, &'static str> {
    if !text.contains('\'') {
        return Ok(text.into());
    }
    let radix = if text.contains(['x', 'X']) { 16 } else { 10 };
    let is_digit = |next: char| next.is_digit(radix);
    let is_between_digits = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    if text.match_indices('\'').all(is_between_digits) {
        Ok(text.replace('\'', "").into())
    } else {
        Err("a `'` in a number must stand between two digits")
    }
}

fn infinity(width: Width) -> u128 {
    if width == 32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits().into() }
}

/// The bits of a hexadecimal float, given without `0x` or a suffix, rounded to nearest.
fn hexadecimal_float(text: &str, width: Width) -> Option<u128> {
    let (significand, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let (mut bits, mut exponent) = (0u128, i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        // Digits beyond any precision matter only as a sticky bit.
        if bits >> 100 == 0 {
            bits = bits << 4 | digit
        } else {
            (bits, exponent) = (bits | u128::from(digit != 0), exponent + 4)
        }
    }
    if bits == 0 {
        return (!whole.is_empty() || !fraction.is_empty()).then_some(0);
    }
    let (precision, lowest) = if width == 32 { (24, -149) } else { (53, -1074) };
    let last_place = (exponent + i64::from(bits.ilog2()) + 1 - precision).max(lowest);
    let rounded = match last_place - exponent {
        ..=0 => bits << (exponent - last_place),
        120.. => 0,
        dropped => (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped,
    };
    // The leading one carries into the exponent field, which also handles subnormals.
    Some((rounded + (((last_place - lowest) as u128) << (precision - 1))).min(infinity(width)))
}

/// Appends a character as UTF-8, UTF-16 or UTF-32, whichever suits the width.
fn encode(character: char, width: Width, elements: &mut Vec<u32>) {
    match width {
        ..16 => elements.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        16..21 => elements.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&half| u32::from(half))),
        _ => elements.push(character.into()),
    }
}

/// The text between the quotes of a literal, and its prefix.
fn unquoted(spelling: &str) -> (&str, &str) {
    let (prefix, quoted) = spelling.split_at(spelling.find(['"', '\'']).unwrap_or(0));
    (quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or(""), prefix)
}

enum Flaw {
    Invalid(&'static str),
    Doubtful(&'static str),
}

/// Appends the elements of a literal's text. `encoding` is 8 for plain strings, whose elements
/// hold UTF-8 however wide they are.
fn decode(mut text: &str, encoding: Width, width: Width, elements: &mut Vec<u32>) -> Option<Flaw> {
    let mut flaw = None;
    loop {
        let mut characters = text.chars();
        let (character, escaped) = match characters.next() {
            None => return flaw,
            Some('\\') => (characters.next().unwrap_or('\\'), true),
            Some(plain) => (plain, false),
        };
        let (rest, mut used) = (characters.as_str(), 0);
        match character {
            _ if !escaped => encode(character, encoding, elements),
            '0'..='7' | 'x' => {
                let (number, radix) = if character == 'x' {
                    (digits(rest, 16).0, 16)
                } else {
                    (digits(&text[1..text.floor_char_boundary(4)], 8).0, 8)
                };
                if number.is_empty() {
                    return Some(Flaw::Invalid("`\\x` needs a hexadecimal digit"));
                }
                let value = u128::from_str_radix(number, radix).unwrap_or(u128::MAX);
                flaw = flaw
                    .or((value > mask(width)).then_some(Flaw::Doubtful("this escape does not fit the character type")));
                elements.push((value & mask(width)) as u32);
                used = number.len() - usize::from(radix == 8);
            }
            'u' | 'U' => {
                used = if character == 'u' { 4 } else { 8 };
                let code = digits(rest, 16).0.get(..used).and_then(|number| u32::from_str_radix(number, 16).ok());
                let Some(named) = code.and_then(char::from_u32) else {
                    return Some(Flaw::Invalid("this escape names no character"));
                };
                encode(named, encoding, elements);
            }
            _ => match "abtnvfreE".find(character) {
                Some(index) => elements.push([7, 8, 9, 10, 11, 12, 13, 27, 27][index]),
                None => {
                    flaw =
                        flaw.or((!"\\'\"?".contains(character)).then_some(Flaw::Doubtful("unknown escape sequence")));
                    encode(character, encoding, elements);
                }
            },
        }
        text = &rest[used..];
    }
}

impl Parser<'_, '_> {
    pub(super) fn number(&mut self) -> Checked<Expression> {
        let token = self.advance();
        let number = without_separators(self.check.text(token.spelling)).and_then(|text| self.spelt_number(&text));
        let (bits, of) = number.map_err(|problem| self.check.error(token.span, problem))?;
        let of = match of {
            Spelt::As(of) => of,
            Spelt::Precise { signed } => {
                let width = bits.checked_ilog2().unwrap_or(0) + 1 + u32::from(signed);
                self.check.types.intern_integer(Rank::Precise, signed, width)
            }
        };
        if self.check.types.is_float(of) && bits == infinity(self.check.types.width(of)) {
            let message = format!("this number is too large for `{}`, and becomes infinite", self.check.show(of));
            self.check.warn(Warning::Overflow, token.span, message);
        }
        Ok(self.check.constant(of, bits, token.span))
    }

    fn spelt_number(&self, text: &str) -> Result<(u128, Spelt), &'static str> {
        let (radix, body) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            [b'0', ..] => (8, text),
            _ => (10, text),
        };
        let (number, suffix) = digits(body, radix.max(10));
        if ["i", "j", "iF", "if", "iL"].iter().any(|imaginary| suffix.ends_with(imaginary)) {
            Err("complex numbers are not supported")
        } else if suffix.starts_with(['.', 'e', 'E', 'p', 'P']) && radix != 2 {
            self.floating(body, radix == 16).ok_or("this is not a valid floating-point number")
        } else {
            self.integral(number, radix, suffix)
        }
    }

    fn floating(&self, text: &str, is_hexadecimal: bool) -> Option<(u128, Spelt)> {
        let suffixed = |letters: [char; 2], of| text.strip_suffix(letters).map(|text| (text, of));
        let (text, of) = suffixed(['f', 'F'], Type::FLOAT)
            .or(suffixed(['l', 'L'], Type::LONG_DOUBLE))
            .unwrap_or((text, Type::DOUBLE));
        let bits = match self.check.types.width(of) {
            width if is_hexadecimal => hexadecimal_float(text, width)?,
            32 => text.parse::<f32>().ok()?.to_bits().into(),
            _ => text.parse::<f64>().ok()?.to_bits().into(),
        };
        Some((bits, Spelt::As(of)))
    }

    fn integral(&self, number: &str, radix: u32, suffix: &str) -> Result<(u128, Spelt), &'static str> {
        const TOO_LARGE: &str = "this number is too large for any integer type";
        let value = u128::from_str_radix(number, radix).map_err(|error| match error.kind() {
            std::num::IntErrorKind::PosOverflow => TOO_LARGE,
            _ => "this number lacks digits, or has one that its base does not allow",
        })?;
        let unsigned = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
        let shortest = match unsigned.unwrap_or(suffix) {
            "" => 0,
            "l" | "L" => 1,
            "ll" | "LL" => 2,
            "wb" | "WB" if unsigned.is_some() || value >> 127 == 0 => {
                return Ok((value, Spelt::Precise { signed: unsigned.is_none() }));
            }
            _ => return Err("this number has an invalid suffix"),
        };
        let lengths = [Type::INT, Type::LONG, Type::LONG_LONG].into_iter().skip(shortest);
        let candidates = lengths.flat_map(|of| [true, false].map(|signed| (of, signed)));
        let is_allowed = |&(of, signed): &(Type, bool)| {
            if unsigned.is_some() { !signed } else { signed || radix != 10 || of == Type::LONG_LONG }
        };
        let mut types = candidates.filter(is_allowed).map(|(of, signed)| of.with_sign(signed));
        Ok((
            value,
            Spelt::As(types.find(|&of| value <= self.check.types.arithmetic_integer(of).highest()).ok_or(TOO_LARGE)?),
        ))
    }

    /// The type of the elements of a literal that starts with this letter, and their encoding.
    fn element_type(&mut self, prefix: Option<char>) -> (Type, Width) {
        let types = &mut self.check.types;
        let at_least = |width| (types.integer_at_least(width, false).unwrap_or(Type::UNSIGNED), width);
        match prefix {
            Some('u') => at_least(16),
            Some('U') => at_least(32),
            Some(_) => (types.integer_of_width(types.layout.wchar, types.layout.wchar_is_signed), types.layout.wchar),
            None => (Type::CHAR, 8),
        }
    }

    fn prefix(&self, position: usize) -> Option<char> {
        let prefix = unquoted(self.check.text(self.tokens[position].spelling)).1;
        prefix.chars().next().filter(|_| prefix != "u8")
    }

    fn elements(&mut self, (of, encoding): (Type, Width), elements: &mut Vec<u32>) -> Checked<Span> {
        let token = self.advance();
        match decode(unquoted(self.check.text(token.spelling)).0, encoding, self.check.types.width(of), elements) {
            Some(Flaw::Invalid(problem)) => return self.check.fail(token.span, problem),
            Some(Flaw::Doubtful(problem)) => self.check.warn(Warning::Constraint, token.span, problem),
            None => {}
        }
        Ok(token.span)
    }

    pub(super) fn character(&mut self) -> Checked<Expression> {
        let (prefix, mut elements) = (self.prefix(self.position), Vec::new());
        let is_utf8 = self.check.text(self.token().spelling).starts_with("u8");
        let (of, encoding) = if is_utf8 { (Type::SIGNED_CHAR.with_sign(false), 8) } else { self.element_type(prefix) };
        let is_plain = prefix.is_none() && !is_utf8;
        let span = self.elements((of, encoding), &mut elements)?;
        match elements[..] {
            [] => self.check.fail(span, "a character constant cannot be empty"),
            [only] => {
                let value = self.check.constant(of, only.into(), span);
                Ok(if is_plain { self.check.convert(value, Type::INT) } else { value })
            }
            _ if !is_plain => self.check.fail(span, "this character constant does not fit its type"),
            _ => {
                self.check.warn(Warning::Multichar, span, "this constant holds several characters");
                let bits =
                    elements.iter().fold(0, |bits, &next| bits << self.check.types.layout.unit | u128::from(next));
                Ok(self.check.constant(Type::INT, bits, span))
            }
        }
    }

    /// Adjacent string literals, joined: their elements without a terminator, and the elements' type.
    pub(super) fn strings(&mut self) -> Checked<(Vec<u32>, Type)> {
        let count = self.words[self.position..].iter().take_while(|&&word| word == Word::String).count();
        if count == 0 {
            return self.expected("a string");
        }
        let mut prefixes = (self.position..self.position + count).filter_map(|position| self.prefix(position));
        let prefix = prefixes.next();
        if prefixes.any(|other| Some(other) != prefix) {
            return self.check.fail(self.span(), "these strings have different prefixes, and cannot be joined");
        }
        let (element, mut elements) = (self.element_type(prefix), Vec::new());
        for _ in 0..count {
            self.elements(element, &mut elements)?;
        }
        Ok((elements, element.0))
    }

    /// A string that the compiler itself reads.
    pub(super) fn text(&mut self) -> Checked<String> {
        let start = self.span();
        let (elements, of) = self.strings()?;
        let bytes: Option<Vec<u8>> = elements.into_iter().map(|element| u8::try_from(element).ok()).collect();
        let text = bytes.filter(|_| of == Type::CHAR).and_then(|bytes| String::from_utf8(bytes).ok());
        text.ok_or_else(|| self.check.error(self.since(start), "this must be a plain string of UTF-8 text"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hexadecimal_floats_round_to_nearest_even() {
        for (text, value) in [
            ("1.8p1", 3.0),
            (".1p4", 1.0),
            ("1p-1074", f64::from_bits(1)),
            ("1p-1075", 0.0),
            ("1.0000000000000000000000000000000001p-1075", f64::from_bits(1)),
            ("1.00000000000008p0", 1.0),
            ("1.00000000000018p0", 1.0 + 2.0 * f64::EPSILON),
            ("1.fffffffffffffp1023", f64::MAX),
            ("1.fffffffffffff8p1023", f64::INFINITY),
        ] {
            assert_eq!(hexadecimal_float(text, 64), Some(value.to_bits().into()), "{text}");
        }
        assert_eq!(hexadecimal_float("1p-126", 32), Some(f32::MIN_POSITIVE.to_bits().into()));
    }
}
