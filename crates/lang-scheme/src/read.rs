//! Text to nested lists.

use isacc_source::{Diagnostic, File, Span};

/// Every later stage recurses on the nesting of brackets.
const DEEPEST_NESTING: usize = 4000;

pub struct Datum<'a> {
    pub form: Form<'a>,
    pub span: Span,
}

pub enum Form<'a> {
    List(Vec<Datum<'a>>),
    Name(&'a str),
    Integer(i128),
    Boolean(bool),
    Text(Vec<u8>),
}

impl<'a> Datum<'a> {
    pub fn name(&self) -> Option<&'a str> {
        if let Form::Name(name) = self.form { Some(name) } else { None }
    }

    pub fn list(&self) -> Option<&[Datum<'a>]> {
        if let Form::List(items) = &self.form { Some(items) } else { None }
    }

    /// The first item of a list, if that is a name, and the others.
    pub fn headed(&self) -> Option<(&'a str, &[Datum<'a>])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.name()?, rest))
    }
}

pub fn read(file: &File) -> Result<Vec<Datum<'_>>, Diagnostic> {
    let mut reader = Reader { file, at: 0 };
    let (mut items, mut open) = (Vec::new(), Vec::new());
    loop {
        let (start, next) = (reader.skip_blanks(), reader.next());
        let form = match next {
            None => break,
            Some('(' | '[') if open.len() == DEEPEST_NESTING => {
                return Err(reader.error(start, format!("brackets nest more than {DEEPEST_NESTING} deep")));
            }
            Some(bracket @ ('(' | '[')) => {
                open.push((bracket, reader.since(start), std::mem::take(&mut items)));
                continue;
            }
            Some(closing @ (')' | ']')) => {
                let (bracket, span, outer) =
                    open.pop().ok_or_else(|| reader.error(start, format!("this `{closing}` closes nothing")))?;
                if (bracket == '(') != (closing == ')') {
                    let error = Diagnostic::error(span, format!("this `{bracket}` is closed by a `{closing}`"));
                    return Err(error.note_at(reader.since(start), "it is closed here"));
                }
                let form = Form::List(std::mem::replace(&mut items, outer));
                items.push(Datum { form, span: span.to(reader.since(start)) });
                continue;
            }
            Some('"') => Form::Text(reader.text(start)?),
            Some(_) => reader.word(start)?,
        };
        items.push(Datum { form, span: reader.since(start) });
    }
    match open.last() {
        Some((bracket, span, _)) => Err(Diagnostic::error(*span, format!("this `{bracket}` is never closed"))),
        None => Ok(items),
    }
}

struct Reader<'a> {
    file: &'a File,
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.at..]
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|character| self.at += character.len_utf8())
    }

    fn take(&mut self, most: usize, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length: usize =
            rest.chars().take(most).take_while(|&character| wanted(character)).map(char::len_utf8).sum();
        self.at += length;
        &rest[..length]
    }

    fn since(&self, start: usize) -> Span {
        Span::new(self.file.id, start, self.at)
    }

    fn error(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.since(start), message)
    }

    /// Gives the place of what follows.
    fn skip_blanks(&mut self) -> usize {
        loop {
            self.take(usize::MAX, char::is_whitespace);
            if !self.rest().starts_with(';') {
                return self.at;
            }
            self.take(usize::MAX, |character| character != '\n');
        }
    }

    fn word(&mut self, start: usize) -> Result<Form<'a>, Diagnostic> {
        self.take(usize::MAX, |character| !character.is_whitespace() && !"()[]\";".contains(character));
        let word = &self.file.text[start..self.at];
        let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
        match word {
            "#t" | "#f" => Ok(Form::Boolean(word == "#t")),
            _ if !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit()) => {
                word.parse().map(Form::Integer).map_err(|_| self.error(start, "this number is too large"))
            }
            _ if word.starts_with(['\'', '`', ',']) => Err(self.error(start, "this language has no quotation")),
            _ if word.starts_with('#') => Err(self.error(start, "only `#t` and `#f` start with `#`")),
            _ if word
                .contains(|character: char| character.is_control() || character == char::REPLACEMENT_CHARACTER) =>
            {
                Err(self.error(start, "this name holds something that is not text"))
            }
            _ => Ok(Form::Name(word)),
        }
    }

    fn text(&mut self, start: usize) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = Vec::new();
        loop {
            let at = self.at;
            match self.next() {
                None => {
                    return Err(Diagnostic::error(Span::new(self.file.id, start, start + 1), "this string never ends"));
                }
                Some('"') => return Ok(bytes),
                Some('\\') => bytes.extend(self.escape().ok_or_else(|| self.error(at, "this is no escape of C's"))?),
                Some(char::REPLACEMENT_CHARACTER) if self.file.lossy => {
                    return Err(self.error(at, "this string is not valid UTF-8; write other bytes as `\\xNN`"));
                }
                Some(_) => bytes.extend(&self.file.text.as_bytes()[at..self.at]),
            }
        }
    }

    fn number(&mut self, radix: u32, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
        let found = self.take(*digits.end(), |character| character.is_digit(radix));
        u32::from_str_radix(found, radix).ok().filter(|_| digits.contains(&found.len()))
    }

    fn escape(&mut self) -> Option<Vec<u8>> {
        if self.rest().starts_with(|character: char| character.is_digit(8)) {
            return Some(vec![self.number(8, 1..=3)?.try_into().ok()?]);
        }
        Some(match self.next()? {
            'x' => vec![self.number(16, 1..=2)?.try_into().ok()?],
            'u' => char::from_u32(self.number(16, 4..=4)?)?.to_string().into(),
            'U' => char::from_u32(self.number(16, 8..=8)?)?.to_string().into(),
            '\n' => Vec::new(),
            letter => vec![b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"?"["abefnrtv\\'\"?".find(letter)?]],
        })
    }
}
