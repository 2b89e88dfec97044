//! A position in one statement. There is no token stream, because an instruction's syntax
//! is whatever text its description gives.

use isacc_source::{Diagnostic, FileId, Span};

/// Where text came from.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// Offsets in the text are offsets in this file.
    File(FileId),
    /// The text was made for this place, by a macro or a compiler.
    Made(Span),
}

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    /// Ends with the statement, and may start long before it.
    pub text: &'a str,
    pub position: usize,
    pub origin: Origin,
}

/// Whether a byte can be part of a mnemonic, number or symbol.
pub fn is_word(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

pub fn is_name_start(byte: u8) -> bool {
    is_word(byte) && !byte.is_ascii_digit()
}

pub fn is_name(byte: u8) -> bool {
    is_word(byte) || byte == b'$'
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, origin: Origin) -> Cursor<'a> {
        Cursor { text, position: 0, origin }
    }

    pub fn at(self, position: usize) -> Cursor<'a> {
        Cursor { position, ..self }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// The byte this far ahead, or 0 past the end.
    pub fn ahead(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.position + distance).copied().unwrap_or(0)
    }

    /// Skips blanks, and gives the byte after them.
    pub fn peek(&mut self) -> u8 {
        while self.ahead(0).is_ascii_whitespace() {
            self.position += 1;
        }
        self.ahead(0)
    }

    /// Skips blanks, and gives the position after them.
    pub fn start(&mut self) -> usize {
        self.peek();
        self.position
    }

    pub fn at_end(&mut self) -> bool {
        self.start() == self.text.len()
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        self.peek();
        let found = self.rest().starts_with(expected);
        self.position += if found { expected.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, expected: &str) -> Result<(), Diagnostic> {
        if self.eat(expected) { Ok(()) } else { Err(self.expected(&format!("`{expected}`"))) }
    }

    pub fn expect_end(&mut self) -> Result<(), Diagnostic> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// `test` must treat all bytes outside ASCII alike.
    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !test(byte)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take_while(|_| true).trim()
    }

    pub fn word(&mut self) -> &'a str {
        self.peek();
        self.take_while(is_word)
    }

    /// A symbol's name, which may be in quotes.
    pub fn name(&mut self) -> Option<&'a str> {
        match self.peek() {
            b'"' => {
                let (name, _) = self.rest()[1..].split_once('"').filter(|(name, _)| !name.is_empty())?;
                self.position += name.len() + 2;
                Some(name)
            }
            first if is_name_start(first) => Some(self.take_while(is_name)),
            _ => None,
        }
    }

    pub fn expect_name(&mut self) -> Result<&'a str, Diagnostic> {
        self.name().ok_or_else(|| self.expected("a name"))
    }

    /// The bytes of a literal that opens with the next byte and closes with the same one.
    pub fn quoted(&mut self) -> Result<Vec<u8>, Diagnostic> {
        let (quote, start) = (self.peek(), self.position);
        self.position += 1;
        let mut bytes = Vec::new();
        loop {
            let plain = self.take_while(|byte| byte != quote && byte != b'\\');
            if plain.contains(char::REPLACEMENT_CHARACTER) {
                return Err(self.error(start, "this string is not valid UTF-8; write its bytes as `\\x` escapes"));
            }
            bytes.extend(plain.bytes());
            match self.ahead(0) {
                0 => return Err(self.error(start, "this string has no closing quote")),
                b'\\' => bytes.push(self.escape()?),
                _ => {
                    self.position += 1;
                    return Ok(bytes);
                }
            }
        }
    }

    pub fn string(&mut self) -> Result<Vec<u8>, Diagnostic> {
        if self.peek() == b'"' { self.quoted() } else { Err(self.expected("a string")) }
    }

    pub fn text_string(&mut self) -> Result<String, Diagnostic> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// Reads a backslash and what it escapes.
    pub fn escape(&mut self) -> Result<u8, Diagnostic> {
        let start = self.position;
        self.position += 1;
        let (radix, most, prefix) = match self.ahead(0) {
            b'0'..=b'7' => (8, 3, 0),
            b'x' | b'X' => (16, 2, 1),
            letter => {
                self.position += self.rest().chars().next().map_or(0, char::len_utf8);
                return match letter {
                    b'a' => Ok(7),
                    b'b' => Ok(8),
                    b't' => Ok(b'\t'),
                    b'n' => Ok(b'\n'),
                    b'v' => Ok(11),
                    b'f' => Ok(12),
                    b'r' => Ok(b'\r'),
                    b'e' => Ok(27),
                    _ if letter.is_ascii_punctuation() => Ok(letter),
                    _ => Err(self.error(start, "unknown escape")),
                };
            }
        };
        self.position += prefix;
        let length = self.rest().chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let value = u8::from_str_radix(&self.rest()[..length], radix);
        self.position += length;
        value.map_err(|_| self.error(start, "this escape is not a byte"))
    }

    /// From `start` to here, without trailing blanks.
    pub fn span_from(&self, start: usize) -> Span {
        match self.origin {
            Origin::File(file) => {
                Span::new(file, start, start + self.text[start..self.position].trim_ascii_end().len())
            }
            Origin::Made(span) => span,
        }
    }

    pub fn error(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span_from(start), message)
    }

    /// Complains of the token that comes next.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let mut cursor = *self;
        let start = cursor.start();
        cursor.position += usize::from(cursor.ahead(0) == b'%' && is_word(cursor.ahead(1)));
        if cursor.word().is_empty() && !cursor.at_end() {
            cursor.position += 1;
        }
        match &cursor.text[start..cursor.position] {
            "" => cursor.error(start, format!("expected {what}, but the line ends")),
            found => {
                cursor.error(start, format!("expected {what}, found `{}`", found.replace(char::is_control, "\u{fffd}")))
            }
        }
    }
}

/// The statements of a text, one to a line.
#[derive(Clone, Copy)]
pub struct Statements<'a>(pub Cursor<'a>);

impl<'a> Iterator for Statements<'a> {
    type Item = Cursor<'a>;

    fn next(&mut self) -> Option<Cursor<'a>> {
        let all = self.0;
        if all.position == all.text.len() {
            return None;
        }
        let end = memchr::memchr(b'\n', all.rest().as_bytes()).map_or(all.text.len(), |length| all.position + length);
        self.0.position = (end + 1).min(all.text.len());
        Some(Cursor { text: &all.text[..end], ..all })
    }
}

/// Complains of the `/*` at `start`.
pub fn endless_comment(text: &str, origin: Origin, start: usize) -> Diagnostic {
    Cursor::new(text, origin).at(start + 2).error(start, "this comment has no end")
}
