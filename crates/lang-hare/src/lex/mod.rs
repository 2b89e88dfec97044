//! From text to tokens. Comments and annotations are dropped, and literals are decoded.

mod number;

use isacc_source::{Diagnostic, File, Span};

use crate::types::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Name,
    /// A keyword, an attribute or punctuation, which its text identifies.
    Fixed,
    /// With the type of its suffix.
    Integer(u64, Option<Type>),
    Float(f64, Option<Type>),
    Rune(char),
    /// Bytes, because a character may be split between adjacent literals.
    Text(Vec<u8>),
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        // No name or literal is spelt like a fixed token.
        self.text == text
    }
}

const ATTRIBUTES: [&str; 7] = ["@fini", "@init", "@packed", "@symbol", "@test", "@threadlocal", "@undefined"];

#[rustfmt::skip]
fn is_keyword(word: &str) -> bool {
    Type::named(word).is_some() || matches!(word,
        "_" | "abort" | "align" | "alloc" | "append" | "as" | "assert" | "break" | "case" | "const" | "continue"
        | "def" | "defer" | "delete" | "else" | "enum" | "export" | "false" | "fn" | "for" | "free" | "if" | "insert"
        | "is" | "len" | "let" | "match" | "null" | "nullable" | "offset" | "return" | "static" | "struct" | "switch"
        | "true" | "type" | "union" | "use" | "vaarg" | "vaend" | "vastart" | "yield")
}

fn punctuation_length(rest: &[u8]) -> Option<usize> {
    Some(match *rest {
        [b'.', b'.', b'.', ..] => 3,
        [first @ (b'&' | b'|' | b'^' | b'<' | b'>'), second, b'=', ..] if first == second => 3,
        [first @ (b'&' | b'|' | b'^' | b'<' | b'>' | b':' | b'.'), second, ..] if first == second => 2,
        [b'=', b'>', ..] => 2,
        [first, b'=', ..] if b"&|^<>=!+-*/%".contains(&first) => 2,
        [first, ..] if b"&|^<>=!+-*/%~?:.,;()[]{}".contains(&first) => 1,
        _ => return None,
    })
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

struct Lexer<'a> {
    file: &'a File,
    at: usize,
    /// After a dot, `0.1` is two tuple indices.
    follows_dot: bool,
}

/// All the tokens of a file; the last is [`Kind::End`].
pub fn tokens(file: &File) -> Result<Vec<Token<'_>>, Diagnostic> {
    tokens_until(file, |_, _| false)
}

/// The tokens up to the first one after the imports.
pub fn import_tokens(file: &File) -> Result<Vec<Token<'_>>, Diagnostic> {
    tokens_until(file, |before, token| before.last().is_none_or(|last| last.is(";")) && !token.is("use"))
}

fn tokens_until(file: &File, stops: impl Fn(&[Token], &Token) -> bool) -> Result<Vec<Token<'_>>, Diagnostic> {
    let (mut lexer, mut tokens) = (Lexer { file, at: 0, follows_dot: false }, Vec::new());
    loop {
        let token = lexer.token()?;
        if token.is("#[") {
            lexer.annotation()?;
        } else if token.kind == Kind::End || stops(&tokens, &token) {
            tokens.push(Token { kind: Kind::End, text: "", ..token });
            return Ok(tokens);
        } else {
            tokens.push(token);
        }
    }
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.at..]
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.file.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn error(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Span::new(self.file.id, start, self.at), message)
    }

    fn take_while(&mut self, takes: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !takes(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn token(&mut self) -> Result<Token<'a>, Diagnostic> {
        self.take_while(|byte| byte.is_ascii_whitespace());
        while self.rest().starts_with("//") {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
            self.take_while(|byte| byte.is_ascii_whitespace());
        }
        let start = self.at;
        let kind = self.kind(start)?;
        let text = &self.file.text[start..self.at];
        self.follows_dot = text == ".";
        Ok(Token { kind, text, span: Span::new(self.file.id, start, self.at) })
    }

    fn kind(&mut self, start: usize) -> Result<Kind, Diagnostic> {
        let Some(first) = self.rest().chars().next() else { return Ok(Kind::End) };
        match first {
            '0'..='9' => self.number(),
            'a'..='z' | 'A'..='Z' | '_' => {
                Ok(if is_keyword(self.take_while(is_name_byte)) { Kind::Fixed } else { Kind::Name })
            }
            '@' => {
                self.at += 1;
                self.take_while(is_name_byte);
                let word = &self.file.text[start..self.at];
                let unknown = || self.error(start, format!("there is no attribute `{word}`")).suggest(word, ATTRIBUTES);
                ATTRIBUTES.contains(&word).then_some(Kind::Fixed).ok_or_else(unknown)
            }
            '"' | '`' => self.quoted(first).map(Kind::Text),
            '\'' => {
                let bytes = self.quoted(first)?;
                let rune = std::str::from_utf8(&bytes).ok().and_then(|text| text.parse().ok());
                rune.map(Kind::Rune).ok_or_else(|| self.error(start, "a rune literal holds exactly one character"))
            }
            _ => {
                let is_annotation = self.rest().starts_with("#[");
                let length = if is_annotation { Some(2) } else { punctuation_length(self.rest().as_bytes()) };
                self.at += length.unwrap_or(first.len_utf8());
                let stray = || self.error(start, format!("unexpected character `{}`", first.escape_debug()));
                length.map(|_| Kind::Fixed).ok_or_else(stray)
            }
        }
    }

    fn character(&mut self, start: usize) -> Result<char, Diagnostic> {
        let character = self.rest().chars().next().ok_or_else(|| self.error(start, "this quote is never closed"))?;
        self.at += character.len_utf8();
        if character == char::REPLACEMENT_CHARACTER && self.file.lossy {
            return Err(self.error(start, "this literal is not valid UTF-8"));
        }
        Ok(character)
    }

    fn quoted(&mut self, quote: char) -> Result<Vec<u8>, Diagnostic> {
        let (start, mut bytes) = (self.at, Vec::new());
        self.at += 1;
        loop {
            match self.character(start)? {
                character if character == quote => return Ok(bytes),
                '\\' if quote != '`' => self.escape(&mut bytes)?,
                character => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) -> Result<(), Diagnostic> {
        let start = self.at - 1;
        let letter = self.character(start)?;
        if let Some(index) = "0abfnrtv\\'\"".find(letter) {
            bytes.push(b"\0\x07\x08\x0c\n\r\t\x0b\\'\""[index]);
            return Ok(());
        }
        let count = match letter {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => return Err(self.error(start, "unknown escape sequence")),
        };
        let digits = self.rest().get(..count).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let code = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let code = code.ok_or_else(|| self.error(start, format!("`\\{letter}` takes {count} hexadecimal digits")))?;
        self.at += count;
        if letter == 'x' {
            bytes.push(code as u8);
        } else {
            let character = char::from_u32(code).ok_or_else(|| self.error(start, "this is no Unicode character"))?;
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        Ok(())
    }

    /// Skips what follows `#[`: a name, perhaps balanced tokens in parentheses, and `]`.
    fn annotation(&mut self) -> Result<(), Diagnostic> {
        let malformed = |token: &Token| Diagnostic::error(token.span, "an annotation is `#[name]` or `#[name(...)]`");
        let mut token = loop {
            let name = self.token()?;
            if name.kind != Kind::Name {
                return Err(malformed(&name));
            }
            let next = self.token()?;
            if !next.is("::") {
                break next;
            }
        };
        let mut closers = Vec::new();
        if token.is("(") {
            loop {
                match token.text {
                    "(" => closers.push(")"),
                    "[" | "#[" => closers.push("]"),
                    "{" => closers.push("}"),
                    ")" | "]" | "}" | "" if closers.pop() != Some(token.text) => return Err(malformed(&token)),
                    _ => {}
                }
                token = self.token()?;
                if closers.is_empty() {
                    break;
                }
            }
        }
        if token.is("]") { Ok(()) } else { Err(malformed(&token)) }
    }
}
