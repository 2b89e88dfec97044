//! Patterns that select input sections, such as `KEEP(*crt0.o(SORT(.init.*) .vectors))`.

use isacc_source::{Diagnostic, Span};

use super::scanner::Scanner;

const SORTS: [(&str, Option<Order>); 5] = [
    ("SORT", Some(Order::Name)),
    ("SORT_BY_NAME", Some(Order::Name)),
    ("SORT_BY_ALIGNMENT", Some(Order::Alignment)),
    ("SORT_BY_INIT_PRIORITY", Some(Order::Priority)),
    ("SORT_NONE", None),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Name,
    Alignment,
    Priority,
}

#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub text: String,
    /// Patterns for files.
    pub excluded: Vec<String>,
    /// The most significant first.
    pub orders: Vec<Order>,
}

#[derive(Clone, Debug)]
pub struct Selector {
    pub file: Pattern,
    /// With none, it takes every section of the file.
    pub sections: Vec<Pattern>,
    pub keeps: bool,
    pub span: Span,
}

impl Selector {
    pub fn parse(scanner: &mut Scanner) -> Result<Selector, Diagnostic> {
        let keeps = scanner.call("KEEP");
        let span = scanner.span();
        let file = Pattern::parse(scanner, "a file pattern such as `*(.text)`, an assignment or `}`")?;
        let mut sections = Vec::new();
        if scanner.eat("(") {
            while !scanner.eat(")") {
                sections.push(Pattern::parse(scanner, "a section name or `)`")?);
                scanner.eat(",");
            }
        }
        if keeps {
            scanner.expect(")")?;
        }
        Ok(Selector { file, sections, keeps, span })
    }

    /// The orders that a section is to be sorted by, if it is selected.
    pub fn select(&self, file: &str, section: &str) -> Option<&[Order]> {
        let admits = |pattern: &Pattern| !pattern.excluded.iter().any(|excluded| file_matches(excluded, file));
        let orders = match self.sections.iter().find(|pattern| matches(&pattern.text, section) && admits(pattern)) {
            Some(pattern) => &pattern.orders[..],
            None if self.sections.is_empty() => &[],
            None => return None,
        };
        (file_matches(&self.file.text, file) && admits(&self.file)).then_some(orders)
    }

    /// The file, when it is named outright. It is then a mistake for it not to be an input.
    pub fn plain_file(&self) -> Option<&str> {
        Some(&*self.file.text).filter(|text| !text.contains(['*', '?', '[', ':']))
    }
}

impl Pattern {
    fn parse(scanner: &mut Scanner, what: &str) -> Result<Pattern, Diagnostic> {
        let (mut pattern, mut open) = (Pattern::default(), 0);
        loop {
            if let Some((_, order)) = SORTS.iter().find(|(name, _)| scanner.call(name)) {
                pattern.orders.extend(order);
                open += 1;
            } else if scanner.call("EXCLUDE_FILE") {
                while !scanner.eat(")") {
                    pattern.excluded.push(scanner.pattern("a file pattern or `)`")?.text);
                }
            } else {
                pattern.text = scanner.pattern(what)?.text;
                return (0..open).try_for_each(|_| scanner.expect(")")).map(|()| pattern);
            }
        }
    }
}

/// `name` is a path or `archive(member)`. A pattern may be `archive:member`, with either part left out.
pub fn file_matches(pattern: &str, name: &str) -> bool {
    if pattern == "*" {
        return true;
    }
    let member = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    match (pattern.split_once(':'), member) {
        (Some((outer, inner)), Some((archive, member))) => {
            matches(outer, archive) && (inner.is_empty() || matches(inner, member))
        }
        (Some((outer, inner)), None) => outer.is_empty() && matches(inner, name),
        (None, Some((archive, member))) => matches(pattern, member) || matches(pattern, archive),
        (None, None) => matches(pattern, name) || pattern.trim_start_matches("./") == name.trim_start_matches("./"),
    }
}

/// Shell wildcards. Only the last `*` is ever taken back, which is enough and keeps the time polynomial.
pub fn matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern.as_bytes(), name.as_bytes());
    let mut retry = None;
    loop {
        (pattern, name) = match (pattern, name) {
            ([], []) | ([b'*'], _) => return true,
            ([b'*', rest @ ..], _) => *retry.insert((rest, name)),
            (_, [first, others @ ..]) if let Some(rest) = match_one(pattern, *first) => (rest, others),
            _ => match retry {
                Some((rest, [_, others @ ..])) => *retry.insert((rest, others)),
                _ => return false,
            },
        };
    }
}

/// The rest of the pattern, if its first element matches the byte.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    match pattern {
        [b'[', rest @ ..] if let Some(end) = rest.iter().position(|&c| c == b']') => {
            let negated = matches!(rest[0], b'!' | b'^');
            let set = &rest[usize::from(negated)..end];
            let in_range = set.windows(3).any(|range| range[1] == b'-' && (range[0]..=range[2]).contains(&byte));
            // A `-` stands for itself only at either end.
            let is_listed =
                if byte == b'-' { set.starts_with(b"-") || set.ends_with(b"-") } else { set.contains(&byte) };
            ((in_range || is_listed) != negated).then_some(&rest[end + 1..])
        }
        [first, rest @ ..] if *first == b'?' || *first == byte => Some(rest),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_as_in_a_shell() {
        for (pattern, name, expected) in [
            (".text*", ".text", true),
            (".text.*", ".text", false),
            ("*a*b", "xaxbxb", true),
            ("*a*b", "xaxbx", false),
            ("?[a-c][!0-9]", "xbx", true),
            ("[!a-c]", "b", false),
            ("[a-c]", "-", false),
            ("[", "[", true),
            ("*libc.a:", "/lib/libc.a(puts.o)", true),
            ("*libc.a:g*", "/lib/libc.a(puts.o)", false),
            (":*.o", "/lib/libc.a(puts.o)", false),
            ("*puts.o", "/lib/libc.a(puts.o)", true),
        ] {
            assert_eq!(file_matches(pattern, name), expected, "{pattern} on {name}");
        }
    }
}
