//! Reads a command line as GNU's tools do: a value may be joined to its flag or follow it, and
//! `@file` stands for the words in that file.

use std::path::Path;

use super::session::{Failure, Outcome, Session};

/// How many `@file`s one command may read, which also ends a file that names itself.
const RESPONSE_FILE_LIMIT: usize = 1000;
/// What they may hold together.
const RESPONSE_BYTE_LIMIT: usize = 16 << 20;

pub struct Words {
    /// Last first.
    rest: Vec<String>,
    /// The word being looked at.
    pub current: String,
}

impl Words {
    pub fn new(session: &Session, mut typed: Vec<String>) -> Outcome<Words> {
        let (mut rest, mut files_read, mut bytes_read) = (Vec::new(), 0, 0);
        while let Some(word) = typed.pop() {
            let Some(path) = word.strip_prefix('@').map(Path::new) else {
                rest.push(word);
                continue;
            };
            files_read += 1;
            if files_read > RESPONSE_FILE_LIMIT {
                return Err(Failure::usage(format!("more than the limit of {RESPONSE_FILE_LIMIT} `@` files are read")));
            }
            let file = session.load(path)?;
            bytes_read += file.text.len();
            if bytes_read > RESPONSE_BYTE_LIMIT {
                let limit = RESPONSE_BYTE_LIMIT >> 20;
                return Err(Failure::usage(format!("the `@` files hold more than the limit of {limit} MiB")));
            }
            typed.extend(split(&file.text));
        }
        Ok(Words { rest, current: String::new() })
    }

    /// Goes to the next word; false at the end.
    pub fn advance(&mut self) -> bool {
        self.rest.pop().map(|word| self.current = word).is_some()
    }

    /// Whether the current word is not a flag.
    pub fn is_operand(&self) -> bool {
        self.current == "-" || !self.current.starts_with('-')
    }

    /// The value of the current word, if it is one of `flags`: `-Ifolder`, `-I folder`,
    /// `--entry=name` or `--entry name`.
    pub fn value(&mut self, flags: &[&str]) -> Outcome<Option<String>> {
        for flag in flags {
            match self.current.strip_prefix(flag) {
                Some("") => {
                    return self.rest.pop().map(Some).ok_or_else(|| Failure::usage(format!("`{flag}` needs a value")));
                }
                Some(joined) if joined.starts_with('=') && flag.len() > 2 => return Ok(Some(joined[1..].into())),
                Some(joined) if !flag.starts_with("--") => return Ok(Some(joined.into())),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Has these words read next.
    pub fn insert<'a>(&mut self, words: impl DoubleEndedIterator<Item = &'a str>) {
        self.rest.extend(words.rev().map(String::from));
    }

    pub fn unknown(&self) -> Failure {
        Failure::usage(format!("unknown flag `{}`", self.current))
    }
}

/// A number in decimal, or in hexadecimal after `0x`.
pub fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
        .ok()
}

/// Splits at white space. Quotes keep it, and a backslash keeps the next character.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.get_or_insert_default().extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => (quote, _) = (Some(character), word.get_or_insert_default()),
            _ if quote.is_none() && character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_keep_spaces() {
        assert_eq!(
            super::split("-o 'a b'\n\t-DX=\\\"c\\ d\\\" \"\" \"it's\""),
            ["-o", "a b", "-DX=\"c d\"", "", "it's"]
        );
    }
}
