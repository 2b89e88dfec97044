//! Reads the text of a script. What counts as a word depends on where it stands (`*` and `/` are parts of file
//! names, and operators elsewhere), so there are no tokens: the parser says what it is looking for.

use isacc_source::{Diagnostic, File, Span};

use super::Name;

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    file: &'a File,
    position: usize,
}

/// A number with GNU ld's prefixes, and `K` or `M` after it.
pub fn number(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (text, scale) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
        (Some(rest), _) => (rest, 1 << 10),
        (_, Some(rest)) => (rest, 1 << 20),
        _ => (&*text, 1),
    };
    let suffixed = [('h', 16), ('o', 8), ('b', 2), ('d', 10)].into_iter();
    let (digits, radix) = (text.strip_prefix("0x").map(|digits| (digits, 16)))
        .or_else(|| suffixed.into_iter().find_map(|(letter, radix)| Some((text.strip_suffix(letter)?, radix))))
        .unwrap_or((text, if text.starts_with('0') { 8 } else { 10 }));
    u64::from_str_radix(digits, radix)
        .ok()
        .filter(|_| text.starts_with(|c: char| c.is_ascii_digit()))?
        .checked_mul(scale)
}

fn in_symbol(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

fn in_pattern(c: char) -> bool {
    !c.is_whitespace() && !matches!(c, '(' | ')' | '{' | '}' | ';' | ',' | '=' | '"')
}

impl<'a> Scanner<'a> {
    pub fn new(file: &'a File) -> Scanner<'a> {
        Scanner { file, position: 0 }
    }

    /// The text after any spaces and comments. It starts with `/*` only if that comment never ends.
    pub fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.file.text[self.position..].trim_start();
            self.position = self.file.text.len() - rest.len();
            self.position += match rest.strip_prefix("/*").and_then(|comment| comment.find("*/")) {
                Some(length) => length + "/**/".len(),
                None if rest.starts_with('#') => rest.find('\n').unwrap_or(rest.len()),
                None => return rest,
            };
        }
    }

    /// The place of what comes next.
    pub fn span(&mut self) -> Span {
        let rest = self.rest();
        let word = rest.find(|c| !in_symbol(c)).unwrap_or(rest.len());
        Span::new(self.file.id, self.position, self.position + word.max(rest.chars().next().map_or(0, char::len_utf8)))
    }

    pub fn expected(&mut self, what: &str) -> Diagnostic {
        let span = self.span();
        let message = match self.rest() {
            "" => format!("expected {what}, and the script ends"),
            rest if rest.starts_with("/*") => "this comment never ends".into(),
            _ => format!("expected {what}, not `{}`", &self.file.text[span.start as usize..span.end as usize]),
        };
        Diagnostic::error(span, message)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Runs a step, and goes back if it finds nothing.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.rest();
        let mut copy = *self;
        step(&mut copy).inspect(|_| *self = copy)
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.rest().strip_prefix(keyword).is_some_and(|rest| !rest.starts_with(in_symbol)) && self.eat(keyword)
    }

    /// A keyword and the `(` after it.
    pub fn call(&mut self, keyword: &str) -> bool {
        self.attempt(|scanner| (scanner.keyword(keyword) && scanner.eat("(")).then_some(())).is_some()
    }

    /// Text in quotes, or else a run of the accepted characters.
    fn word(&mut self, accepts: impl Fn(char) -> bool) -> Option<Name> {
        let rest = self.rest();
        let (text, length) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"').map(|end| (&quoted[..end], end + 2))?,
            None if rest.starts_with("/*") => return None,
            None => {
                rest.split(|c| !accepts(c)).next().filter(|word| !word.is_empty()).map(|word| (word, word.len()))?
            }
        };
        self.position += length;
        Some(Name { text: text.into(), span: Span::new(self.file.id, self.position - length, self.position) })
    }

    /// A symbol, a keyword or a number.
    pub fn symbol(&mut self) -> Option<Name> {
        self.word(in_symbol)
    }

    /// A path, or a pattern for files or sections.
    pub fn pattern(&mut self, what: &str) -> Result<Name, Diagnostic> {
        self.word(in_pattern).ok_or_else(|| self.expected(what))
    }

    /// The name of an output section, a region or a segment.
    pub fn name(&mut self, what: &str) -> Result<Name, Diagnostic> {
        self.word(|c| in_pattern(c) && !matches!(c, ':' | '>')).ok_or_else(|| self.expected(what))
    }
}
