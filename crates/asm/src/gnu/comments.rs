//! Turns comments into blanks, statement separators into line breaks, and a dialect's marks into
//! what the reader knows, keeping every offset.

use isacc_cpu::{Cpu, Dialect, DialectId};

use crate::Outcome;
use crate::cursor::{Origin, endless_comment, is_name, is_name_start};
use crate::dialect::DIRECTIVE;
use crate::syntax::parse::HEXADECIMAL;

/// What is looked for in one dialect.
struct Marks<'a> {
    comments: &'a [String],
    dialect: Option<&'a Dialect>,
    is_special: [bool; 256],
}

impl<'a> Marks<'a> {
    fn new(cpu: &'a Cpu, dialect: Option<DialectId>, may_change: bool) -> Marks<'a> {
        let dialect = dialect.map(|id| &cpu.dialects.all[id]);
        let comments = dialect.and_then(|dialect| dialect.comments.as_deref()).unwrap_or(&cpu.syntax.comments);
        let replaced = dialect.iter().flat_map(|dialect| dialect.replacements.iter().map(|(text, _)| text));
        let labels = dialect.iter().flat_map(|dialect| &dialect.label_marks);
        let texts = comments.iter().chain(&cpu.syntax.separator).chain(replaced).chain(labels);
        let directive = DIRECTIVE.bytes().next().filter(|_| may_change);
        let single = dialect.and_then(|dialect| dialect.hexadecimal).into_iter().chain(directive);
        let mut is_special = [false; 256];
        for byte in texts.filter_map(|text| text.bytes().next()).chain(single).chain(*b"\"'/#") {
            is_special[usize::from(byte)] = true;
        }
        Marks { comments, dialect, is_special }
    }

    /// What stands for the start of `rest`, if that is one of the dialect's marks.
    fn translated(&self, before: &str, rest: &str, is_first: impl Fn() -> bool) -> Option<String> {
        let dialect = self.dialect.filter(|_| !before.bytes().last().is_some_and(is_name))?;
        let ends_word = |text: &str| !rest[text.len()..].bytes().next().is_some_and(is_name) || text.ends_with(':');
        if let Some((text, meaning)) =
            dialect.replacements.iter().find(|(text, _)| rest.starts_with(text) && ends_word(text))
        {
            return Some(" ".repeat(text.len() - meaning.len()) + meaning);
        }
        let labelled = |mark: &String| {
            let after = rest.strip_prefix(mark).filter(|after| after.bytes().next().is_some_and(is_name_start))?;
            let name = &after[..after.bytes().take_while(|&byte| is_name(byte)).count()];
            Some(" ".repeat(mark.len() - 1) + &if is_first() { format!("{name}:") } else { format!(" {name}") })
        };
        let number = || (rest.bytes().next() == dialect.hexadecimal).then(|| char::from(HEXADECIMAL).to_string());
        dialect.label_marks.iter().find_map(labelled).or_else(number)
    }
}

pub fn blank(cpu: &Cpu, dialect: Option<DialectId>, text: &str, origin: Origin) -> Outcome<String> {
    let mut marks = Marks::new(cpu, dialect, !cpu.dialects.all.is_empty() && text.contains(DIRECTIVE));
    let (mut blanked, mut position) = (String::with_capacity(text.len()), 0);
    while let Some(plain) = text.as_bytes()[position..].iter().position(|&byte| marks.is_special[usize::from(byte)]) {
        let start = position + plain;
        let (before, rest) = text.split_at(start);
        let starts_with = |mark: &String| !mark.is_empty() && rest.starts_with(mark);
        let follows = |text: &str| text.trim_end_matches([' ', '\t']).bytes().last().is_none_or(|byte| byte == b'\n');
        let (length, replacement) = if let Some(inside) = rest.strip_prefix("/*") {
            (inside.find("*/").ok_or_else(|| endless_comment(text, origin, start))? + 4, ' ')
        } else if marks.comments.iter().any(starts_with) || rest.starts_with('#') && follows(before) {
            (rest.find('\n').unwrap_or(rest.len()), ' ')
        } else if let Some(separator) = cpu.syntax.separator.iter().find(|mark| starts_with(mark)) {
            (separator.len(), '\n')
        } else {
            blanked += &text[blanked.len()..start];
            if let Some(translated) = marks.translated(before, rest, || follows(&blanked)) {
                blanked += &translated;
                position = blanked.len();
                continue;
            }
            if let Some(after) = rest.strip_prefix(DIRECTIVE).filter(|after| after.starts_with([' ', '\t'])) {
                let name = after.trim_start().split(|letter: char| !is_name(letter as u8)).next();
                marks = Marks::new(cpu, name.and_then(|name| cpu.dialects.named(name)), true);
            }
            position = text.ceil_char_boundary(start + literal_length(rest.as_bytes()));
            continue;
        };
        blanked += &text[blanked.len()..start];
        // A comment that spans lines ends the statement before it.
        let blank = |byte| if byte == b'\n' { '\n' } else { replacement };
        blanked.extend(rest.bytes().take(length).map(blank));
        position = start + length;
    }
    blanked += &text[blanked.len()..];
    Ok(blanked)
}

/// The length of a string or a character, in which nothing starts a comment; otherwise 1.
fn literal_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', b'\\', _, ..] | [b'\'', _, b'\'', ..] => 3,
        [b'\'', _, ..] => 2,
        [b'"', ..] => {
            let mut length = 1;
            loop {
                match bytes[length..] {
                    [] | [b'\n', ..] => return length,
                    [b'"', ..] => return length + 1,
                    [b'\\', _, ..] => length += 2,
                    _ => length += 1,
                }
            }
        }
        _ => 1,
    }
}
