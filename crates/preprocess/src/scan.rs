//! Where a token ends. These functions see text in which lines are already spliced.

use std::borrow::Cow;
use std::fmt::Write;

use crate::TokenKind;

/// The languages whose tokens differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Assembly,
    /// Also the editions before it.
    C17,
    C23,
}

/// The kind and length of the token that starts `text`, which does not start with white space.
pub(crate) fn token(text: &str, dialect: Dialect) -> (TokenKind, usize) {
    let assembly = dialect == Dialect::Assembly;
    match *text.as_bytes() {
        [] => (TokenKind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number(text, dialect)),
        [b'"' | b'\'', ..] => literal(text, 0, assembly),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] if !assembly => literal(text, 1, assembly),
        [b'u', b'8', b'"', ..] if !assembly => literal(text, 2, assembly),
        [b'u', b'8', b'\'', ..] if dialect == Dialect::C23 => literal(text, 2, assembly),
        _ => match (letters(text, assembly), punctuator(text.as_bytes(), assembly)) {
            (0, 0) => (TokenKind::Other, text.ceil_char_boundary(1)),
            (0, length) => (TokenKind::Punctuator, length),
            (length, _) => (TokenKind::Identifier, length),
        },
    }
}

/// The length of the letters and digits that start `text`.
fn letters(text: &str, assembly: bool) -> usize {
    let mut end = 0;
    while let Some(&byte) = text.as_bytes().get(end) {
        end += match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => 1,
            b'$' if !assembly => 1,
            b'\\' | 0x80.. => match extended_letter(&text[end..]) {
                Some((_, length)) => length,
                None => break,
            },
            _ => break,
        };
    }
    end
}

/// A letter outside ASCII, written as itself or as `\u`, and its length.
fn extended_letter(text: &str) -> Option<(char, usize)> {
    let escape = |length: usize| {
        let digits = text.get(2..length).filter(|digits| !digits.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, length))
    };
    let (letter, length) = match text.as_bytes() {
        [b'\\', b'u', ..] => escape(6)?,
        [b'\\', b'U', ..] => escape(10)?,
        _ => text.chars().next().map(|letter| (letter, letter.len_utf8()))?,
    };
    let allowed = letter.is_alphanumeric() || matches!(letter, '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{10000}'..);
    (allowed && !letter.is_ascii()).then_some((letter, length))
}

/// The one spelling of an identifier, whichever of its letters were written as `\u`.
pub(crate) fn canonical_identifier(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte == b'\\') {
        return text.into();
    }
    let (mut canonical, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let (letter, length) = extended_letter(rest).unwrap_or((first, first.len_utf8()));
        canonical.push(letter);
        rest = &rest[length..];
    }
    canonical.into()
}

fn number(text: &str, dialect: Dialect) -> usize {
    let bytes = text.as_bytes();
    let mut end = 1;
    loop {
        end += letters(&text[end..], dialect == Dialect::Assembly);
        match (bytes[end - 1], bytes.get(end)) {
            (_, Some(b'.')) | (b'e' | b'E' | b'p' | b'P', Some(b'+' | b'-')) => end += 1,
            (_, Some(b'\''))
                if dialect == Dialect::C23 && bytes.get(end + 1).is_some_and(u8::is_ascii_alphanumeric) =>
            {
                end += 1
            }
            _ => return end,
        }
    }
}

/// The longest character constant in assembly, where `'a` needs no closing quote.
const LONGEST_ASSEMBLY_CHARACTER: usize = 6;

/// A string or character constant. One that is not closed takes the rest of its line.
pub(crate) fn literal(text: &str, prefix: usize, assembly: bool) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    let quote = bytes[prefix];
    let may_stand_alone = assembly && quote == b'\'';
    let mut end = prefix + 1;
    loop {
        match bytes[end..] {
            _ if may_stand_alone && end >= LONGEST_ASSEMBLY_CHARACTER => return (TokenKind::Other, 1),
            [] | [b'\n', ..] => return (TokenKind::Other, if may_stand_alone { 1 } else { end }),
            [b'"', ..] if quote == b'"' => return (TokenKind::String, end + 1),
            [b'\'', ..] if quote == b'\'' => return (TokenKind::Character, end + 1),
            [b'\\', escaped, ..] if escaped != b'\n' => end += 2,
            _ => end += 1,
        }
    }
}

fn punctuator(bytes: &[u8], assembly: bool) -> usize {
    match bytes {
        [b'%', b':', b'%', b':', ..] if !assembly => 4,
        [b'<', b':' | b'%', ..] | [b':' | b'%', b'>', ..] | [b'%', b':', ..] if !assembly => 2,
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [b'-', b'>', ..] => 2,
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#'), second, ..] if first == second => 2,
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', ..] => 2,
        [b'@' | b'`' | b'\\' | b'$', ..] => 0,
        [first, ..] => first.is_ascii_punctuation().into(),
        [] => 0,
    }
}

/// Each digraph, and what it stands for.
pub(crate) const DIGRAPHS: [(&str, &str); 6] =
    [("<:", "["), (":>", "]"), ("<%", "{"), ("%>", "}"), ("%:", "#"), ("%:%:", "##")];

/// `text` as a C string literal.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_ascii_control() => drop(write!(quoted, "\\{:03o}", character as u32)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// The inside of a string literal with `\"` and `\\` undone, as `_Pragma` wants it.
pub(crate) fn unquote(literal: &str) -> Option<String> {
    let mut characters = literal.split_once('"')?.1.strip_suffix('"')?.chars().peekable();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        text.push(characters.next_if(|next| character == '\\' && matches!(next, '"' | '\\')).unwrap_or(character));
    }
    Some(text)
}
