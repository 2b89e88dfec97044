//! The grammar of expressions.

use isacc_ir::debug::{Type, TypeId};

use super::{Evaluator, Value};
use crate::Outcome;

/// This bounds every recursion.
const MOST_TOKENS: usize = 256;

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["@"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// `++` and `--` are in no rule, so they are refused and not taken for two signs.
const LONG_MARKS: [&str; 21] = [
    "<<=", ">>=", "->", "||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
    "++", "--",
];
const KEYWORDS: [&str; 12] =
    ["void", "_Bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "const", "volatile"];

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

fn token_length(text: &str, first: char) -> usize {
    let end = |continues: &dyn Fn(char, char) -> bool| {
        let mut pairs = text.chars().zip(text.char_indices().skip(1));
        pairs.find(|&(before, (_, letter))| !continues(before, letter)).map_or(text.len(), |(_, (at, _))| at)
    };
    match first {
        '0'..='9' => end(&|before, letter| {
            is_word(letter) || letter == '.' || before == 'e' && "+-".contains(letter) && !text.starts_with("0x")
        }),
        '\'' if text.starts_with("'\\''") => 4,
        '\'' => text[1..].find('\'').map_or(text.len(), |at| at + 2),
        _ if is_word(first) => end(&|_, letter| is_word(letter)),
        _ => LONG_MARKS.iter().find(|mark| text.starts_with(**mark)).map_or(first.len_utf8(), |mark| mark.len()),
    }
}

/// The tokens that are left, last first.
struct Tokens<'t>(Vec<&'t str>);

impl<'t> Tokens<'t> {
    fn of(text: &'t str) -> Outcome<Tokens<'t>> {
        let (mut rest, mut tokens) = (text.trim(), Vec::new());
        while let Some(first) = rest.chars().next() {
            let (token, after) = rest.split_at(token_length(rest, first));
            tokens.push(token);
            rest = after.trim_start();
        }
        tokens.reverse();
        (tokens.len() <= MOST_TOKENS)
            .then_some(Tokens(tokens))
            .ok_or_else(|| format!("An expression may have at most {MOST_TOKENS} tokens."))
    }

    fn ahead(&self, distance: usize) -> &'t str {
        self.0.iter().rev().nth(distance).copied().unwrap_or("")
    }

    fn next(&mut self) -> &'t str {
        self.0.pop().unwrap_or("")
    }

    fn take(&mut self, wanted: &[&str]) -> Option<&'t str> {
        self.0.pop_if(|token| wanted.contains(token))
    }

    fn mistake<T>(&self) -> Outcome<T> {
        Err(format!("A syntax error in expression, near `{}'.", Vec::from_iter(self.0.iter().rev().copied()).join(" ")))
    }

    fn expect(&mut self, wanted: &str) -> Outcome {
        if self.ahead(0) != wanted {
            return self.mistake();
        }
        self.next();
        Ok(())
    }
}

impl Evaluator<'_, '_> {
    pub fn evaluate(&mut self, text: &str) -> Outcome<Value> {
        let tokens = &mut Tokens::of(text)?;
        self.assignment(tokens).and_then(|value| tokens.expect("").map(|()| value))
    }

    /// The type that some text names, or else that of its value.
    pub fn type_of(&mut self, text: &str) -> Outcome<TypeId> {
        let tokens = &mut Tokens::of(text)?;
        let of = if self.starts_type(tokens.ahead(0)) {
            self.type_name(tokens)?
        } else {
            self.unless(true, tokens, Self::assignment)?.of
        };
        tokens.expect("").map(|()| of)
    }

    fn unless(
        &mut self,
        is_dead: bool,
        tokens: &mut Tokens,
        read: impl FnOnce(&mut Self, &mut Tokens) -> Outcome<Value>,
    ) -> Outcome<Value> {
        let was_dead = self.is_dead;
        self.is_dead |= is_dead;
        let value = read(self, tokens);
        self.is_dead = was_dead;
        value
    }

    fn assignment(&mut self, tokens: &mut Tokens) -> Outcome<Value> {
        let left = self.level(tokens, 0)?;
        if tokens.take(&["?"]).is_some() {
            let holds = self.is_true(left)?;
            let then = self.unless(!holds, tokens, Self::assignment)?;
            tokens.expect(":")?;
            return self.unless(holds, tokens, Self::assignment).map(|otherwise| if holds { then } else { otherwise });
        }
        let Some(operator) = tokens.ahead(0).strip_suffix('=') else { return Ok(left) };
        tokens.next();
        let right = self.assignment(tokens)?;
        let value = if operator.is_empty() { right } else { self.binary(operator, left, right)? };
        self.store(left, value)
    }

    fn level(&mut self, tokens: &mut Tokens, loosest: usize) -> Outcome<Value> {
        let mut left = self.prefixed(tokens)?;
        while let Some(level) = (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&tokens.ahead(0))) {
            let operator = tokens.next();
            let is_logical = matches!(operator, "||" | "&&");
            let is_decided = is_logical && self.is_true(left)? == (operator == "||");
            let right = self.unless(is_decided, tokens, |evaluator, tokens| evaluator.level(tokens, level + 1))?;
            left = match is_logical {
                true => self.is_true(if is_decided { left } else { right }).map(|holds| self.truth(holds))?,
                false => self.binary(operator, left, right)?,
            };
        }
        Ok(left)
    }

    fn starts_type(&self, word: &str) -> bool {
        KEYWORDS.contains(&word)
            || matches!(word, "struct" | "union" | "enum")
            || !word.is_empty() && self.types.find(None, word, 0).is_some() && self.find_variable(word).is_none()
    }

    fn type_name(&mut self, tokens: &mut Tokens) -> Outcome<TypeId> {
        let mut words = Vec::from_iter(std::iter::from_fn(|| tokens.take(&KEYWORDS)));
        words.retain(|word| !matches!(*word, "const" | "volatile"));
        let mut of = if words.is_empty() {
            let (keyword, name) = (tokens.take(&["struct", "union", "enum"]), tokens.next());
            self.types
                .find(keyword, name, self.first_type())
                .ok_or_else(|| format!("No {} named {name}.", keyword.unwrap_or("type")))?
        } else {
            self.types.basic(&words)
        };
        while let Some(mark) = tokens.take(&["*", "const", "volatile"]) {
            of = if mark == "*" { self.types.pointer(of) } else { of };
        }
        Ok(of)
    }

    fn type_in_parentheses(&mut self, tokens: &mut Tokens) -> Outcome<Option<TypeId>> {
        if tokens.ahead(0) != "(" || !self.starts_type(tokens.ahead(1)) {
            return Ok(None);
        }
        tokens.next();
        self.type_name(tokens).and_then(|of| tokens.expect(")").map(|()| Some(of)))
    }

    fn prefixed(&mut self, tokens: &mut Tokens) -> Outcome<Value> {
        if let Some(operator) = tokens.take(&["*", "&", "-", "+", "!", "~"]) {
            return self.prefixed(tokens).and_then(|operand| self.unary(operator, operand));
        }
        if tokens.take(&["sizeof"]).is_some() {
            let named = self.type_in_parentheses(tokens)?;
            let measured = named.map_or_else(|| self.unless(true, tokens, Self::prefixed).map(|value| value.of), Ok)?;
            let of = self.types.integer(self.atlas.cpu.data_memory().address, false);
            return Ok(self.known(of, self.types.size(measured).into()));
        }
        if let Some(to) = self.type_in_parentheses(tokens)? {
            return self.prefixed(tokens).and_then(|operand| self.converted(operand, to));
        }
        let mut value = self.primary(tokens)?;
        while let Some(mark) = tokens.take(&["[", ".", "->", "("]) {
            value = match mark {
                "[" => {
                    let index = self.assignment(tokens).and_then(|index| tokens.expect("]").map(|()| index))?;
                    if !matches!(self.types.plain(value.of), Type::Array { .. } | Type::Pointer { .. }) {
                        return Err(format!("A value of type {} has no elements.", self.types.name(value.of)));
                    }
                    self.binary("+", value, index).and_then(|pointer| self.dereferenced(pointer))?
                }
                "(" => return Err("The debugger cannot call functions.".into()),
                _ => self.member(value, tokens.next())?,
            };
        }
        Ok(value)
    }

    fn primary(&mut self, tokens: &mut Tokens) -> Outcome<Value> {
        match tokens.ahead(0).chars().next() {
            Some('(') => {
                tokens.next();
                self.assignment(tokens).and_then(|value| tokens.expect(")").map(|()| value))
            }
            Some('$') => self.dollar(&tokens.next()[1..]),
            Some('0'..='9') => self.literal(tokens.next()),
            Some('\'') => self.character(tokens.next()),
            Some(letter) if is_word(letter) => self.named(tokens.next()),
            _ => tokens.mistake(),
        }
    }

    fn literal(&mut self, token: &str) -> Outcome<Value> {
        let text = token.to_ascii_lowercase();
        let digits = text.trim_end_matches(['u', 'l']);
        let (radix, bare) = match digits.split_at_checked(2) {
            Some(("0x", bare)) => (16, bare),
            Some(("0b", bare)) => (2, bare),
            _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        };
        let Ok(number) = u64::from_str_radix(bare, radix) else {
            let number = digits.trim_end_matches('f').parse().ok().filter(|_| digits.contains(['.', 'e']));
            let of = self.types.basic(&["double"]);
            return number
                .map(|number| self.known_float(of, number))
                .ok_or_else(|| format!("Invalid number \"{token}\"."));
        };
        let (needed, suffix) = (u64::BITS - number.leading_zeros(), &text[digits.len()..]);
        let least = self.types.basic(&vec!["long"; suffix.matches('l').count()]);
        let unsigned = self.types.integer(needed.max(self.types.width(least)), false);
        let is_full = self.types.width(unsigned) == needed;
        let is_unsigned = suffix.contains('u') || is_full && (radix != 10 || needed == u64::BITS);
        let of =
            if is_unsigned { unsigned } else { self.types.integer((needed + 1).max(self.types.width(least)), true) };
        Ok(self.known(of, number.into()))
    }

    fn character(&mut self, token: &str) -> Outcome<Value> {
        let number = match token.as_bytes() {
            [_, plain, b'\''] => Some(*plain),
            [_, b'\\', escape, b'\''] => b"0abtnvfr'\"\\"
                .iter()
                .zip(b"\0\x07\x08\t\n\x0b\x0c\r'\"\\")
                .find(|pair| pair.0 == escape)
                .map(|pair| *pair.1),
            _ => None,
        };
        let of = self.types.basic(&["char"]);
        number.map(|number| self.known(of, number.into())).ok_or_else(|| format!("Invalid character constant {token}."))
    }
}
