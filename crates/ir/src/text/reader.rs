//! Splits the text form into words, and reads the small phrases that occur everywhere.

use isacc_bits::{WIDEST, mask};
use isacc_source::{Diagnostic, File, Span};

use crate::{Extension, Parameter, Returned, Shape, Signature, Type};

pub(super) type Result<T> = std::result::Result<T, Diagnostic>;

pub(super) fn is_name_character(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// A name, number, string, mark or line break. The end of the file is an empty one.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl Word<'_> {
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }

    /// The bytes of a string, which may follow an `@`.
    pub fn bytes(self) -> Option<Vec<u8>> {
        let mut rest = self.text.trim_start_matches('@').strip_prefix('"')?.strip_suffix('"')?.as_bytes();
        let mut bytes = Vec::new();
        loop {
            let (byte, length) = match *rest {
                [] => return Some(bytes),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', escaped @ (b'"' | b'\\'), ..] => (escaped, 2),
                [b'\\', ..] => (u8::from_str_radix(str::from_utf8(rest.get(1..3)?).ok()?, 16).ok()?, 3),
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }

    pub fn symbol_name(self) -> Result<String> {
        let name = self.text.strip_prefix('@').filter(|name| !name.is_empty());
        let name = name.and_then(|name| {
            if name.starts_with('"') { String::from_utf8(self.bytes()?).ok() } else { Some(name.into()) }
        });
        name.ok_or_else(|| self.expected("a symbol, such as `@main`"))
    }

    /// The bits of a constant. A float in hexadecimal is its bits.
    pub fn constant(self, value: Type) -> Result<u128> {
        let digits = self.text.strip_prefix('-').unwrap_or(self.text);
        let (negative, limit) = (digits != self.text, mask(value.width()));
        let magnitude = match (digits.strip_prefix("0x"), value) {
            (Some(hexadecimal), _) => u128::from_str_radix(hexadecimal, 16).ok(),
            (None, Type::Float(32)) => return self.float(|number: f32| number.to_bits().into()),
            (None, Type::Float(_)) => return self.float(|number: f64| number.to_bits().into()),
            (None, _) => digits.parse().ok(),
        };
        let magnitude = magnitude.filter(|&magnitude| magnitude <= if negative { limit / 2 + 1 } else { limit });
        let magnitude = magnitude.ok_or_else(|| self.expected(&format!("a constant that fits `{value}`")))?;
        Ok(if negative { magnitude.wrapping_neg() & limit } else { magnitude })
    }

    fn float<Float: std::str::FromStr>(self, bits: impl Fn(Float) -> u128) -> Result<u128> {
        self.text.parse().map(bits).map_err(|_| self.expected("a float"))
    }

    pub fn expected(self, what: &str) -> Diagnostic {
        match self.text {
            "" | "\n" => self.error(format!("expected {what} before the end of the line")),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }
}

fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut end = 1;
    match bytes {
        [] => 0,
        [b'-', b'>', ..] => 2,
        [b'"', ..] | [b'@', b'"', ..] => {
            end += usize::from(bytes[0] == b'@');
            while !matches!(bytes.get(end), None | Some(b'"' | b'\n')) {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            text.ceil_char_boundary(end + 1)
        }
        &[first, ..] if is_name_character(first) || b"@%+-".contains(&first) => {
            let is_exponent = |at: usize| matches!(first, b'0'..=b'9' | b'-') && bytes[at - 1..=at] == *b"e-";
            while end < bytes.len() && (is_name_character(bytes[end]) || is_exponent(end)) {
                end += 1;
            }
            end
        }
        _ => text.ceil_char_boundary(1),
    }
}

/// A position in a file. A copy reads ahead without moving the original.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    file: &'a File,
    pub peek: Word<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a File) -> Reader<'a> {
        let mut reader = Reader { file, peek: Word { text: "", span: Span::new(file.id, 0, 0) } };
        reader.next();
        reader
    }

    pub fn next(&mut self) -> Word<'a> {
        let mut rest = self.file.text[self.peek.span.end as usize..].trim_start_matches([' ', '\t']);
        if rest.starts_with(';') {
            rest = rest.trim_start_matches(|character| character != '\n');
        }
        let (start, length) = (self.file.text.len() - rest.len(), word_length(rest));
        std::mem::replace(
            &mut self.peek,
            Word { text: &rest[..length], span: Span::new(self.file.id, start, start + length) },
        )
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.peek.text == text;
        if found {
            self.next();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.peek.expected(&format!("`{text}`"))) }
    }

    pub fn choice<Choice: Copy>(&mut self, table: &[(Choice, &str)]) -> Option<Choice> {
        table.iter().find(|(_, word)| self.accept(word)).map(|&(choice, _)| choice)
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek.text, "" | "\n")
    }

    pub fn skip_blank_lines(&mut self) {
        while self.accept("\n") {}
    }

    pub fn end_line(&mut self) -> Result<()> {
        if !self.at_line_end() {
            return Err(self.peek.expected("the end of the line"));
        }
        self.skip_blank_lines();
        Ok(())
    }

    pub fn number<Number: std::str::FromStr>(&mut self) -> Result<Number> {
        let word = self.next();
        word.text.parse().map_err(|_| word.expected("a number in range"))
    }

    /// The number after `label`, if that comes next.
    pub fn labelled<Number: std::str::FromStr>(&mut self, label: &str) -> Result<Option<Number>> {
        self.accept(label).then(|| self.number()).transpose()
    }

    pub fn at_string(&self) -> bool {
        self.peek.text.starts_with('"')
    }

    pub fn string(&mut self) -> Result<String> {
        let word = self.next();
        word.bytes().and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(|| word.expected("a string"))
    }

    /// One or more items with commas between.
    pub fn series<Item>(&mut self, mut item: impl FnMut(&mut Self) -> Result<Item>) -> Result<Vec<Item>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn list<Item>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Result<Item>,
    ) -> Result<Vec<Item>> {
        self.expect(open)?;
        let items = if self.peek.text == close { Vec::new() } else { self.series(item)? };
        self.expect(close).map(|()| items)
    }

    pub fn optional_type(&mut self) -> Option<Type> {
        let found = match self.peek.text {
            "f32" => Type::Float(32),
            "f64" => Type::Float(64),
            text => Type::Int(text.strip_prefix('i')?.parse().ok().filter(|width| (1..=WIDEST).contains(width))?),
        };
        self.next();
        Some(found)
    }

    pub fn value_type(&mut self) -> Result<Type> {
        self.optional_type().ok_or_else(|| self.peek.expected("a type, such as `i32`"))
    }

    fn scalar(&mut self) -> Result<(Type, Extension)> {
        Ok((self.value_type()?, if self.accept("signed") { Extension::Sign } else { Extension::Zero }))
    }

    pub fn size_and_alignment(&mut self) -> Result<(u64, u64)> {
        self.expect("size")?;
        Ok((self.number()?, self.labelled("align")?.unwrap_or(1)))
    }

    fn shape(&mut self) -> Result<Shape> {
        self.expect("[")?;
        let (size, alignment) = self.size_and_alignment()?;
        let returned = match (self.accept("apart"), self.accept("status")) {
            (_, true) => Returned::WithStatus,
            (true, false) => Returned::Apart,
            (false, false) => Returned::Whole,
        };
        let mut scalars = Vec::new();
        while self.accept(",") {
            let scalar = self.value_type()?;
            self.expect("at")?;
            scalars.push((self.number()?, scalar));
        }
        self.expect("]").map(|()| Shape { size, alignment, scalars, returned })
    }

    pub fn parameter(&mut self) -> Result<Parameter> {
        if self.accept("aggregate") {
            self.shape().map(Parameter::Aggregate)
        } else if self.accept("result") {
            self.shape().map(Parameter::ResultAddress)
        } else {
            self.scalar().map(|(scalar, extension)| Parameter::Scalar(scalar, extension))
        }
    }

    /// A signature, with what `item` reads after each parameter.
    pub fn signature<Item>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<Item>,
    ) -> Result<(Signature, Vec<Item>)> {
        let (mut signature, mut items) = (Signature::default(), Vec::new());
        self.list(["(", ")"], |reader| {
            if reader.accept("...") {
                signature.named = Some(items.len());
            } else {
                signature.parameters.push(reader.parameter()?);
                items.push(item(reader)?);
            }
            Ok(())
        })?;
        if self.accept("->") {
            signature.results = self.series(Self::scalar)?;
        }
        Ok((signature, items))
    }
}
