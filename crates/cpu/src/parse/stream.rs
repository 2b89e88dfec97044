//! Reading tokens: the small words of the grammar, blocks, and the `for` and `if` that any block may hold.
//!
//! A loop is run by copying its body's tokens with the variables replaced and parsing the copy.
//! That is why a variable can stand for an operator, a type or part of a string.

use std::rc::Rc;

use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use super::{Parser, Result, error, limit};

#[derive(Default)]
pub struct Stream {
    /// The last is of kind `End`.
    tokens: Vec<Token>,
    pub position: usize,
}

/// A string, as its text and what was read from its holes.
pub enum Segment<T> {
    Text(String),
    Hole(T),
}

/// What an `if` at the start of an entry is.
#[derive(Clone, Copy, PartialEq)]
pub enum Conditions {
    ChooseEntries,
    AreStatements,
}

type Entry<'a, 'b> = &'b mut dyn FnMut(&mut Parser<'a>) -> Result<()>;

impl<'a> Parser<'a> {
    pub fn peek(&self) -> &Token {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> &Token {
        &self.stream.tokens[(self.stream.position + distance).min(self.stream.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token {
        let token = self.peek().clone();
        self.stream.position += usize::from(token.kind != Kind::End);
        token
    }

    /// The span from `start` to the last token that was read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.stream.tokens[self.stream.position.saturating_sub(1)].span)
    }

    /// The tokens that were read since a position, on one line and without outer braces.
    pub fn text_since(&self, position: usize) -> String {
        let mut tokens = &self.stream.tokens[position..self.stream.position];
        if let [first, inside @ .., _] = tokens
            && first.is("{")
        {
            tokens = inside;
        }
        let (mut text, mut is_broken) = (String::new(), false);
        for token in tokens.iter().filter(|token| token.kind != Kind::Documentation) {
            let after_break = std::mem::replace(&mut is_broken, token.kind == Kind::Break);
            if !is_broken {
                let is_between = after_break && !token.is("}") && !token.is("else");
                let gap = if is_between { "; " } else { " " };
                text += if (token.spaced || after_break) && !text.is_empty() { gap } else { "" };
                text += &token.text;
            }
        }
        text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        self.stream.position += usize::from(found);
        found
    }

    pub fn eat_kind(&mut self, kind: Kind) -> bool {
        let found = self.peek().kind == kind;
        self.stream.position += usize::from(found);
        found
    }

    /// Whether this word comes next, perhaps on the following line. Only for words that start no entry.
    pub fn continues_with(&mut self, text: &str) -> bool {
        self.stream.position += usize::from(&*self.peek().text == "\n" && self.ahead(1).is(text));
        self.peek().is(text)
    }

    pub fn eat_continued(&mut self, text: &str) -> bool {
        self.continues_with(text) && self.eat(text)
    }

    pub fn expect_continued(&mut self, text: &str) -> Result<()> {
        self.continues_with(text);
        self.expect(text)
    }

    pub fn at_end_of_entry(&self) -> bool {
        matches!(self.peek().kind, Kind::Break | Kind::End) || self.peek().is("}")
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        error(self.peek().span, format!("expected {what}, found {}", self.peek().describe()))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn name(&mut self, what: &str) -> Result<Token> {
        if self.peek().kind == Kind::Name { Ok(self.advance()) } else { self.expected(what) }
    }

    /// One of a few words, and what it stands for.
    pub fn choice<T: Copy>(&mut self, options: &[(&str, T)]) -> Result<T> {
        match options.iter().find(|(word, _)| self.eat(word)) {
            Some(&(_, value)) => Ok(value),
            None => Err(self.none_of(options.iter().map(|&(word, _)| word))),
        }
    }

    pub fn keyword(&mut self, words: &[&'static str]) -> Result<&'static str> {
        words.iter().copied().find(|word| self.eat(word)).ok_or_else(|| self.none_of(words.iter().copied()))
    }

    fn none_of<'w>(&self, words: impl Iterator<Item = &'w str> + Clone) -> Diagnostic {
        let mut quoted: Vec<String> = words.clone().map(|word| format!("`{word}`")).collect();
        let last = quoted.pop().unwrap_or_default();
        let list = if quoted.is_empty() { last } else { format!("{} or {last}", quoted.join(", ")) };
        let found = self.peek();
        Diagnostic::error(found.span, format!("expected {list}, found {}", found.describe()))
            .suggest(&found.text, words)
    }

    /// One or more, with commas between.
    pub fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(",") {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// A list in parentheses, which may be empty.
    pub fn parenthesized<T>(&mut self, element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let elements = if self.peek().is(")") { Vec::new() } else { self.list(element)? };
        self.expect(")")?;
        Ok(elements)
    }

    pub fn template<T>(&mut self, mut hole: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<Segment<T>>> {
        if !self.eat_kind(Kind::Quote) {
            return self.expected("a string");
        }
        let mut segments = Vec::new();
        loop {
            let token = self.advance();
            match (token.kind, segments.last_mut()) {
                (Kind::Text, Some(Segment::Text(text))) => *text += &token.text,
                (Kind::Text, _) => segments.push(Segment::Text(token.text.to_string())),
                (Kind::Hole, _) => {
                    segments.push(Segment::Hole(hole(self)?));
                    if !self.eat_kind(Kind::EndHole) {
                        return self.expected("`}`");
                    }
                }
                _ => return Ok(segments),
            }
        }
    }

    /// A string whose holes are constants.
    pub fn string(&mut self) -> Result<String> {
        let text = |segment| match segment {
            Segment::Text(text) => text,
            Segment::Hole(number) => format!("{number}"),
        };
        Ok(self.template(Self::constant)?.into_iter().map(text).collect())
    }

    /// Guards against input that nests deeply enough to overflow the stack.
    pub fn nested<T>(&mut self, span: Span, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limit::NESTING {
            return error(span, format!("this is nested more than {} deep", limit::NESTING));
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    /// Parses the entries that some tokens hold, and then goes on where it was.
    pub fn replay(&mut self, tokens: Vec<Token>, conditions: Conditions, entry: Entry<'a, '_>) -> Result<()> {
        let span = tokens[0].span;
        self.spend(tokens.len(), span)?;
        let outer = std::mem::replace(&mut self.stream, Stream { tokens, position: 0 });
        let result = self.nested(span, |parser| parser.entries(conditions, entry));
        self.stream = outer;
        result
    }

    /// Entries in braces.
    pub fn block(&mut self, mut entry: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.block_of(Conditions::ChooseEntries, &mut entry)
    }

    /// Entries in braces that each start with a word. A second one would silently undo the first, so it is
    /// refused unless its word `adds` to what has been said.
    pub fn settings(
        &mut self,
        adds: impl Fn(&str) -> bool,
        mut entry: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut given = Vec::new();
        self.block(|parser| {
            given.extend(Some(parser.peek()).filter(|word| !adds(&word.text)).cloned());
            check_distinct(&given).and_then(|()| entry(parser))
        })
    }

    /// Takes a word if it comes next, and refuses one that is among those `given` before.
    pub fn eat_once(&mut self, text: &str, given: &mut Vec<Token>) -> Result<bool> {
        let found = self.peek().is(text);
        given.extend(found.then(|| self.advance()));
        check_distinct(&*given).map(|()| found)
    }

    pub fn block_of(&mut self, conditions: Conditions, entry: Entry<'a, '_>) -> Result<()> {
        self.expect_continued("{")?;
        self.nested(self.peek().span, |parser| parser.entries(conditions, entry))?;
        self.expect("}")
    }

    fn entries(&mut self, conditions: Conditions, entry: Entry<'a, '_>) -> Result<()> {
        loop {
            let mut lines = Vec::new();
            while matches!(self.peek().kind, Kind::Break | Kind::Documentation) {
                let token = self.advance();
                lines.extend((token.kind == Kind::Documentation).then_some(token.text));
            }
            self.documentation = lines.join("\n");
            if self.at_end_of_entry() {
                return Ok(());
            } else if !(conditions == Conditions::AreStatements && self.loops_over_operand()) && self.eat("for") {
                self.repeat(conditions, entry)?;
            } else if conditions == Conditions::ChooseEntries && self.eat("if") {
                self.choose(entry)?;
            } else {
                entry(self)?;
            }
            self.end_of_entry()?;
        }
    }

    /// Whether `for NAME in NAME {` comes next, which is a statement and not a repetition.
    fn loops_over_operand(&self) -> bool {
        self.ahead(2).is("in") && self.ahead(3).kind == Kind::Name && self.ahead(4).is("{")
    }

    pub fn end_of_entry(&self) -> Result<()> {
        if self.at_end_of_entry() { Ok(()) } else { self.expected("the end of the line") }
    }

    /// Moves past the rest of the entry that starts here, including any lines that continue it.
    pub fn skip_entry(&mut self) {
        let mut depth = 0;
        while depth > 0
            || ["{", "=", "where", "when", "delay"].iter().any(|word| self.continues_with(word))
            || !self.at_end_of_entry()
        {
            let token = self.advance();
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            if token.kind == Kind::End {
                break;
            }
        }
    }

    /// The tokens between a pair of braces, unparsed.
    fn body(&mut self) -> Result<Vec<Token>> {
        self.expect_continued("{")?;
        let (mut tokens, mut depth) = (Vec::new(), 1);
        loop {
            let token = self.advance();
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            if depth == 0 || token.kind == Kind::End {
                tokens.push(Token { kind: Kind::End, ..token });
                return Ok(tokens);
            }
            tokens.push(token);
        }
    }

    fn choose(&mut self, entry: Entry<'a, '_>) -> Result<()> {
        let (mut chosen, mut condition) = (None, Some(self.constant()?));
        loop {
            let body = self.body()?;
            chosen = chosen.or((condition != Some(0)).then_some(body));
            if condition.is_none() || !self.eat_continued("else") {
                return chosen.map_or(Ok(()), |body| self.replay(body, Conditions::ChooseEntries, entry));
            }
            condition = self.eat("if").then(|| self.constant()).transpose()?;
        }
    }

    fn repeat(&mut self, conditions: Conditions, entry: Entry<'a, '_>) -> Result<()> {
        let variables = self.list(|parser| parser.name("a loop variable"))?;
        check_distinct(&variables)?;
        self.expect("in")?;
        let rows = if self.eat("[") { self.rows(&variables)? } else { self.counted_rows(&variables)? };
        let body = self.body()?;
        let outer = self.loop_variables.len();
        self.loop_variables.extend(variables.iter().map(|variable| variable.text.clone()));
        let outcome =
            rows.iter().try_for_each(|row| self.replay(substitute(&body, &variables, row)?, conditions, entry));
        self.loop_variables.truncate(outer);
        outcome
    }

    fn counted_rows(&mut self, variables: &[Token]) -> Result<Vec<Row>> {
        let start = self.peek().span;
        let first = self.number("the first value", 0..=u64::MAX)?;
        self.expect("..")?;
        let last = self.number("the last value", first..=first.saturating_add(limit::ROWS - 1))?;
        let span = self.since(start);
        if let Some(second) = variables.get(1) {
            return error(second.span, "a loop over numbers has one variable");
        }
        let token = |number: u64| Token { kind: Kind::Number, text: number.to_string().into(), span, spaced: true };
        Ok((first..=last).map(|number| vec![vec![token(number)]]).collect())
    }

    fn rows(&mut self, variables: &[Token]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        while !self.eat("]") {
            let (start, mut row) = (self.peek().span, Vec::new());
            while !self.peek().is(",") && !self.peek().is("]") {
                row.push(self.cell()?);
            }
            if row.len() != variables.len() {
                let problem = format!(
                    "each row needs a value for each of the {} variables, but this has {}",
                    variables.len(),
                    row.len()
                );
                return Err(Diagnostic::error(self.since(start), problem)
                    .note("commas separate rows, and a value of several tokens goes between backquotes"));
            }
            rows.push(row);
            self.eat(",");
        }
        Ok(rows)
    }

    fn cell(&mut self) -> Result<Vec<Token>> {
        let first = self.advance();
        let mut tokens = if first.is("`") { Vec::new() } else { vec![first.clone()] };
        let mut depth = i32::from(opens(&first));
        loop {
            let is_whole = if first.is("`") { self.eat("`") } else { first.kind != Kind::Quote || depth == 0 };
            if is_whole && depth == 0 && first.kind != Kind::End {
                return Ok(tokens);
            }
            let token = self.advance();
            depth += i32::from(opens(&token)) - i32::from(closes(&token));
            if is_whole || depth < 0 || token.kind == Kind::End {
                return error(
                    first.span,
                    "a value of several tokens goes between a pair of backquotes, with its brackets matched",
                );
            }
            tokens.push(token);
        }
    }
}

pub fn check_distinct<'t>(names: impl IntoIterator<Item = &'t Token>) -> Result<()> {
    let mut seen = FxHashMap::default();
    names.into_iter().try_for_each(|name| match seen.insert(&name.text, name.span) {
        None => Ok(()),
        Some(first) => {
            Err(Diagnostic::error(name.span, format!("`{}` is given twice", name.text))
                .note_at(first, "the first is here"))
        }
    })
}

fn opens(token: &Token) -> bool {
    token.kind == Kind::Quote || ["(", "[", "{"].iter().any(|bracket| token.is(bracket))
}

fn closes(token: &Token) -> bool {
    token.kind == Kind::EndQuote || [")", "]", "}"].iter().any(|bracket| token.is(bracket))
}

/// The tokens of each variable, for one turn of a loop.
type Row = Vec<Vec<Token>>;

fn substitute(body: &[Token], variables: &[Token], row: &Row) -> Result<Vec<Token>> {
    let cell =
        |token: &Token| variables.iter().position(|variable| token.is(&variable.text)).map(|index| &row[index][..]);
    let (mut tokens, mut rest) = (Vec::with_capacity(body.len()), body);
    let mut holes = 0;
    while let [token, after @ ..] = rest {
        rest = after;
        let is_part = tokens.last().is_some_and(|last: &Token| last.is("."));
        match (token.kind, after) {
            (Kind::Hole, [name, end, after @ ..])
                if end.kind == Kind::EndHole
                    && let Some(cell) = cell(name) =>
            {
                rest = after;
                match cell {
                    [quote, inside @ .., _] if quote.kind == Kind::Quote => tokens.extend_from_slice(inside),
                    _ => tokens.push(Token { kind: Kind::Text, text: spell(cell), ..token.clone() }),
                }
            }
            (Kind::Symbol, [name, end, after @ ..])
                if (holes > 0 || is_part)
                    && token.is("{")
                    && end.is("}")
                    && let Some(cell) = cell(name) =>
            {
                rest = after;
                tokens.extend(in_place_of(token, cell));
            }
            (Kind::Documentation, _) if token.text.contains('{') => {
                let mut text = token.text.to_string();
                for (variable, cell) in variables.iter().zip(row) {
                    let is_named = text.split('{').skip(1).any(|after| after.starts_with(&*variable.text));
                    if is_named && text.len() <= limit::TOKENS {
                        text = text.replacen(&format!("{{{}}}", variable.text), &spell(cell), 4);
                    }
                }
                tokens.push(Token { text: text.into(), ..token.clone() });
            }
            // A part's name belongs to its form, so a variable stands for it only between braces.
            (Kind::Name, _) if !is_part && let Some(cell) = cell(token) => tokens.extend(in_place_of(token, cell)),
            _ => {
                holes += i32::from(token.kind == Kind::Hole) - i32::from(token.kind == Kind::EndHole);
                tokens.push(token.clone());
            }
        }
        if tokens.len() > limit::TOKENS {
            return error(token.span, format!("the body of this loop grows past {} tokens", limit::TOKENS));
        }
    }
    Ok(tokens)
}

fn in_place_of(token: &Token, cell: &[Token]) -> impl Iterator<Item = Token> {
    let spaced = |index: usize, own: &Token| if index == 0 { token.spaced } else { own.spaced };
    cell.iter().enumerate().map(move |(index, own)| Token { spaced: spaced(index, own), ..own.clone() })
}

fn spell(cell: &[Token]) -> Rc<str> {
    let mut text = String::new();
    for token in cell.iter().filter(|token| !matches!(token.kind, Kind::Quote | Kind::EndQuote)) {
        text.extend((token.spaced && !text.is_empty()).then_some(' '));
        text += &token.text;
    }
    text.into()
}
