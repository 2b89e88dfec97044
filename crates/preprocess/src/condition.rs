//! The expressions of `#if`, in 64 bits, by precedence climbing.

use isacc_source::{Diagnostic, Span};

use crate::lexer::Item;
use crate::{NESTING_LIMIT, Name, Names, Options, Preprocessor, Result, TokenKind};

impl Preprocessor<'_> {
    /// Reads and evaluates the rest of the line. Also gives `X` if that is just `!defined X`.
    pub(crate) fn condition(&mut self, directive: Item) -> Result<(bool, Option<Name>)> {
        let mut line: Vec<Item> = Vec::new();
        loop {
            let wants_header = matches!(line[..], [.., name, open]
                if open.is(self.words.open) && self.text(name).starts_with("__has_include"));
            let header = wants_header.then(|| self.file.lexer.header_name(self.names)).flatten();
            let Some(item) = header.or_else(|| self.next_in_line()) else { break };
            line.push(item);
        }
        let undefined = match line[..] {
            [not, defined, name] | [not, defined, _, name, _] if defined.is(self.words.defined) => {
                (self.text(not) == "!" && (line.len() == 3 || line[2].is(self.words.open)))
                    .then_some(name.token.spelling)
            }
            _ => None,
        };
        let end = line.last().unwrap_or(&directive).token.span;
        let items = self.isolate(line, Self::expand_condition)?;
        let mut parser =
            Parser { items: &items, names: self.names, options: self.options, end, depth: 0, unknown: Vec::new() };
        let value = parser.expression(COMMA, true)?;
        if !parser.items.is_empty() {
            return Err(parser.expected("an operator"));
        }
        for name in parser.unknown.into_iter().filter(|_| self.options.warn_undefined) {
            let message = format!("`{}` is not a macro, so it counts as 0", self.text(name));
            if !self.file.lexer.system {
                self.report(Diagnostic::warning(name.token.span, message));
            }
        }
        Ok((value.bits != 0, undefined))
    }

    fn expand_condition(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        loop {
            match self.next_expanded() {
                item if item.is_end() => return Ok(items),
                item if item.is(self.words.defined) => items.push(self.defined(item.token.span)?),
                item => items.push(item),
            }
        }
    }

    fn defined(&mut self, span: Span) -> Result<Item> {
        let first = self.next_unexpanded();
        let parenthesized = first.is(self.words.open);
        let name = if parenthesized { self.next_unexpanded().token } else { first.token };
        if name.kind != TokenKind::Identifier || parenthesized && !self.next_unexpanded().is(self.words.close) {
            return Err(Diagnostic::error(span, "`defined` needs a macro name, alone or in parentheses"));
        }
        let answer = if self.macros[name.spelling].is_some() { "1" } else { "0" };
        Ok(Item::spelt(TokenKind::Number, answer, span, self.names))
    }
}

#[derive(Clone, Copy)]
struct Number {
    bits: u64,
    unsigned: bool,
}

impl Number {
    fn truth(holds: bool) -> Number {
        Number { bits: holds.into(), unsigned: false }
    }

    fn exact(self) -> i128 {
        if self.unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

const COMMA: u8 = 1;
const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "," => COMMA,
        "?" => CONDITIONAL,
        "||" => 3,
        "&&" => 4,
        "|" => 5,
        "^" => 6,
        "&" => 7,
        "==" | "!=" => 8,
        "<" | ">" | "<=" | ">=" => 9,
        "<<" | ">>" => 10,
        "+" | "-" => 11,
        "*" | "/" | "%" => 12,
        _ => return None,
    })
}

/// `None` for a division by zero.
fn apply(operator: &str, left: Number, right: Number) -> Option<Number> {
    if let "<<" | ">>" = operator {
        let count = right.exact().unsigned_abs().min(64) as u32;
        let leftward = (operator == "<<") == (right.exact() >= 0);
        let bits = if leftward { left.bits.unbounded_shl(count) } else { (left.exact() >> count) as u64 };
        return Some(Number { bits, ..left });
    }
    let unsigned = left.unsigned || right.unsigned;
    let (first, second) = (Number { unsigned, ..left }.exact(), Number { unsigned, ..right }.exact());
    let number = |value: i128| Number { bits: value as u64, unsigned };
    Some(match operator {
        "||" => Number::truth(first != 0 || second != 0),
        "&&" => Number::truth(first != 0 && second != 0),
        "==" => Number::truth(first == second),
        "!=" => Number::truth(first != second),
        "<" => Number::truth(first < second),
        ">" => Number::truth(first > second),
        "<=" => Number::truth(first <= second),
        ">=" => Number::truth(first >= second),
        "|" => number(first | second),
        "^" => number(first ^ second),
        "&" => number(first & second),
        "+" => number(first + second),
        "-" => number(first - second),
        "*" => number(first.wrapping_mul(second)),
        "/" => number(first.checked_div(second)?),
        "%" => number(first.checked_rem(second)?),
        _ => right,
    })
}

struct Parser<'a> {
    items: &'a [Item],
    names: &'a Names,
    options: &'a Options,
    end: Span,
    depth: usize,
    /// The identifiers that were evaluated as 0.
    unknown: Vec<Item>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.items.first().map_or("", |item| item.text(self.names))
    }

    fn span(&self) -> Span {
        self.items.first().map_or(self.end, |item| item.token.span)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let found = if self.items.is_empty() { "the end of the line".into() } else { format!("`{}`", self.peek()) };
        Diagnostic::error(self.span(), format!("expected {what} in the condition, found {found}"))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.peek() != text {
            return Err(self.expected(&format!("`{text}`")));
        }
        self.items = &self.items[1..];
        Ok(())
    }

    /// `live` is false where the value is not used, and a division by zero is harmless.
    fn expression(&mut self, weakest: u8, live: bool) -> Result<Number> {
        self.depth += 1;
        if self.depth > NESTING_LIMIT {
            let message = format!("the condition nests deeper than the limit of {NESTING_LIMIT}");
            return Err(Diagnostic::error(self.span(), message));
        }
        let mut left = self.operand(live)?;
        while let Some(strength) = precedence(self.peek()).filter(|&strength| strength >= weakest) {
            let (operator, span, holds) = (self.peek(), self.span(), left.bits != 0);
            self.expect(operator)?;
            if operator == "?" {
                let then = self.expression(COMMA, live && holds)?;
                self.expect(":")?;
                let otherwise = self.expression(CONDITIONAL, live && !holds)?;
                let bits = if holds { then.bits } else { otherwise.bits };
                left = Number { bits, unsigned: then.unsigned || otherwise.unsigned };
                continue;
            }
            let decided = operator == if holds { "||" } else { "&&" };
            let right = self.expression(strength + 1, live && !decided)?;
            let unused = (!live).then_some(Number { bits: 0, unsigned: left.unsigned || right.unsigned });
            left =
                apply(operator, left, right).or(unused).ok_or_else(|| Diagnostic::error(span, "division by zero"))?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, live: bool) -> Result<Number> {
        let text = self.peek();
        let starts_operand = |item: &&Item| {
            matches!(item.token.kind, TokenKind::Number | TokenKind::Character | TokenKind::Identifier)
                || matches!(text, "(" | "+" | "-" | "~" | "!")
        };
        let &item = self.items.first().filter(starts_operand).ok_or_else(|| self.expected("a value"))?;
        self.expect(text)?;
        let error = |complaint: &str| Diagnostic::error(item.token.span, format!("`{text}` {complaint}"));
        match (item.token.kind, text) {
            (TokenKind::Number, _) => integer(text).ok_or_else(|| error("is not an integer of at most 64 bits")),
            (TokenKind::Character, _) => character(text, self.options).ok_or_else(|| error("is not a valid character")),
            (TokenKind::Identifier, "true" | "false") if self.options.c23 => Ok(Number::truth(text == "true")),
            (TokenKind::Identifier, _) if self.peek() == "(" => {
                Err(error("is not a macro, so it cannot be called here"))
            }
            (TokenKind::Identifier, _) => {
                self.unknown.extend(live.then_some(item));
                Ok(Number::truth(false))
            }
            (_, "(") => self.expression(COMMA, live).and_then(|value| self.expect(")").map(|()| value)),
            (_, operator) => self.expression(UNARY, live).map(|value| match operator {
                "-" => Number { bits: value.bits.wrapping_neg(), ..value },
                "~" => Number { bits: !value.bits, ..value },
                "!" => Number::truth(value.bits == 0),
                _ => value,
            }),
        }
    }
}

fn integer(text: &str) -> Option<Number> {
    let (number, suffix) = text.split_at(text.trim_end_matches(['u', 'U', 'l', 'L']).len());
    let length = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U'])).unwrap_or(suffix);
    let (radix, digits) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &number[2..]),
        [b'0', b'b' | b'B', ..] => (2, &number[2..]),
        [b'0', ..] => (8, number),
        _ => (10, number),
    };
    let bits = u64::from_str_radix(&digits.replace('\'', ""), radix).ok()?;
    let unsigned = length != suffix || i64::try_from(bits).is_err();
    matches!(length, "" | "l" | "L" | "ll" | "LL").then_some(Number { bits, unsigned })
}

fn character(text: &str, options: &Options) -> Option<Number> {
    let (prefix, mut rest) = text.strip_suffix('\'')?.split_once('\'')?;
    let mut codes: Vec<u64> = Vec::new();
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match first {
            '\\' => codes.push(escape(&mut rest)?),
            _ if prefix.is_empty() => codes.extend(first.encode_utf8(&mut [0; 4]).bytes().map(u64::from)),
            _ => codes.push(first.into()),
        }
    }
    let (&last, spare) = (codes.last()?, 64 - options.char_width);
    let bits = match codes[..] {
        _ if !prefix.is_empty() => last,
        [_] if options.char_is_signed => ((last << spare) as i64 >> spare) as u64,
        _ => codes.iter().fold(0, |bits, code| bits << options.char_width | code << spare >> spare),
    };
    Some(Number { bits, unsigned: matches!(prefix, "u" | "U") })
}

/// Reads what follows a backslash.
fn escape(rest: &mut &str) -> Option<u64> {
    let first = rest.chars().next()?;
    let (radix, skipped, most) = match first {
        '0'..='7' => (8, 0, 3),
        'x' => (16, 1, usize::MAX),
        'u' => (16, 1, 4),
        'U' => (16, 1, 8),
        _ => {
            *rest = &rest[first.len_utf8()..];
            return Some(
                "abtnvfr".find(first).map_or(if first == 'e' { 27 } else { first.into() }, |at| at as u64 + 7),
            );
        }
    };
    let count = rest[skipped..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    let digits;
    (digits, *rest) = rest[skipped..].split_at(count);
    u64::from_str_radix(digits, radix).ok()
}
