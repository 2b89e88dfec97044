//! Matches a line against the syntax of instructions and pseudo-instructions.
//!
//! The first word of the line narrows the spellings. Each is then walked as a grammar, trying
//! the alternatives of a form where the form stands, so their product is never built.

use isacc_bits::Width;
use isacc_cpu::{Cpu, List, OperandKind, RegisterFileId, Spelling, SyntaxPiece, Vocabulary};
use isacc_source::{Diagnostic, Span};
use smallvec::SmallVec;

use super::line::{Line, Pattern, Reading};
use super::parse::{Parser, Splice, float};
use super::registers::{Numbers, RegisterNames, register_word};
use super::shapes::{Ingredient, Notes, Outline, Recipe};
use crate::cursor::{Cursor, is_name_start, is_word};
use crate::model::expression::{Expression, Operand};
use crate::model::symbols::Symbols;

/// Bounds the search in a description whose forms can match one text in very many ways.
const MOST_STEPS: u32 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted<'a> {
    Text(&'a str),
    Operand(OperandKind),
    End,
}

/// How far any spelling got, and what would have taken it further.
#[derive(Default)]
pub struct Furthest<'a> {
    pub position: usize,
    pub wanted: SmallVec<[Wanted<'a>; 4]>,
    /// A mistake inside an expression.
    pub mistake: Option<Box<Diagnostic>>,
}

/// What many spellings and alternatives would otherwise read again, by the position at which it starts.
#[derive(Default)]
pub struct Seen {
    registers: ByPosition<(Numbers, usize, Span)>,
    values: ByPosition<(Operand, usize)>,
}

type ByPosition<Read> = SmallVec<[(usize, Option<Read>); 4]>;

pub type Readings = SmallVec<[Reading; 1]>;

/// A line is read quickly, and only if nothing matches, again with care.
#[expect(clippy::large_enum_variant, reason = "it lives on the stack, once for each line")]
pub enum Manner<'a> {
    Quick(Seen),
    Careful(Furthest<'a>),
}

/// The pieces that remain to be matched, and those that follow them in the enclosing patterns.
#[derive(Clone, Copy)]
struct Remainder<'a, 'b> {
    pattern: Pattern<'a>,
    outer: Option<&'b Remainder<'a, 'b>>,
}

impl Remainder<'_, '_> {
    fn may_go_on_with_word(&self) -> bool {
        match self.pattern.syntax.first() {
            Some(SyntaxPiece::Text(text)) => text.bytes().next().is_none_or(is_word),
            Some(SyntaxPiece::Operand(_)) => true,
            None => self.outer.is_some_and(Remainder::may_go_on_with_word),
        }
    }
}

pub struct Matcher<'a, 'b> {
    pub cpu: &'a Cpu,
    pub vocabulary: &'b Vocabulary,
    pub registers: &'b RegisterNames<'a>,
    pub symbols: &'b mut Symbols,
    pub line: Line<'b>,
    /// Allows registers in the other case, and a label with a register's name.
    pub lenient: bool,
    pub manner: &'b mut Manner<'a>,
    pub found: &'b mut Readings,
    /// Present while a line stands for its shape.
    pub notes: Option<Notes<'a, 'b>>,
    pub reading: Reading,
    pub steps: u32,
}

impl<'a> Matcher<'a, '_> {
    pub fn search(&mut self, spelling: Spelling) {
        let remainder = Remainder { pattern: Pattern::of(self.cpu, spelling), outer: None };
        self.walk(remainder, self.line.cursor.position);
    }

    /// Reads the line as another of its shape was read.
    pub fn follow(&mut self, recipe: &Recipe<'a>, outline: &Outline) -> Option<()> {
        self.reading = Reading { choices: SmallVec::from_slice(&recipe.choices), ..Reading::default() };
        for &Ingredient { declared, next, spot } in &recipe.ingredients {
            let (operand, _) = self.operand(declared, outline.position(spot), next)?;
            self.reading.operands.push(operand);
        }
        self.found.push(std::mem::take(&mut self.reading));
        Some(())
    }

    fn fail(&mut self, position: usize, wanted: Wanted<'a>) {
        let Manner::Careful(furthest) = self.manner else { return };
        let position = self.line.cursor.at(position).start();
        if position > furthest.position {
            *furthest = Furthest { position, ..Furthest::default() };
        }
        if position == furthest.position && !furthest.wanted.contains(&wanted) {
            furthest.wanted.push(wanted);
        }
    }

    fn ends_mnemonic(&self, position: usize) -> bool {
        let mut cursor = self.line.cursor;
        cursor.word();
        cursor.position == position
    }

    /// Whether a pattern's first letter or mark shows that it cannot match text that starts with this one.
    fn is_ruled_out(&self, pattern: Pattern, next: u8) -> bool {
        let (Manner::Quick(_), Some(SyntaxPiece::Text(text))) = (&self.manner, pattern.syntax.first()) else {
            return false;
        };
        text.bytes().next().is_some_and(|first| {
            let is_flexible = first.is_ascii_whitespace() || first == b'+' || Some(first) == self.cpu.syntax.optional;
            !first.eq_ignore_ascii_case(&next) && !is_flexible
        })
    }

    fn is_inside_word(&self, position: usize) -> bool {
        let bytes = self.line.cursor.text.as_bytes();
        position > self.line.cursor.position
            && is_word(bytes[position - 1])
            && bytes.get(position).is_some_and(|&byte| is_word(byte))
    }

    fn walk(&mut self, remainder: Remainder<'a, '_>, position: usize) {
        self.steps += 1;
        let Some((piece, syntax)) = remainder.pattern.syntax.split_first() else {
            return match remainder.outer {
                Some(outer) => self.walk(*outer, position),
                None if self.line.cursor.at(position).at_end() => self.accept(),
                None => self.fail(position, Wanted::End),
            };
        };
        let rest = Remainder { pattern: Pattern { syntax, ..remainder.pattern }, ..remainder };
        let declared = match piece {
            _ if self.steps > MOST_STEPS => return,
            SyntaxPiece::Text(text) => {
                return self.literal(text, position, &rest).into_iter().for_each(|end| self.walk(rest, end));
            }
            SyntaxPiece::Operand(id) => &remainder.pattern.operands[*id],
        };
        if let OperandKind::Form(form) = declared.kind {
            let mut cursor = self.line.cursor.at(position);
            let (next, is_token) = (cursor.peek(), self.starts_token(cursor.position));
            for &alternative in &self.vocabulary.alternatives[form] {
                let pattern = Pattern::of(self.cpu, Spelling::Instruction(alternative));
                if is_token || !self.is_ruled_out(pattern, next) {
                    self.reading.choices.push(alternative);
                    self.walk(Remainder { pattern, outer: Some(&rest) }, position);
                    self.reading.choices.pop();
                }
            }
            return;
        }
        let (expressions, operands) = (self.reading.expressions.len(), self.reading.operands.len());
        let Some((operand, end)) = self.operand(declared, position, rest.pattern) else {
            return self.fail(position, Wanted::Operand(declared.kind));
        };
        if let Some(notes) = &mut self.notes {
            notes.ingredients.truncate(operands);
            notes.ingredients.push(Ingredient { declared, next: rest.pattern, spot: notes.outline.spot(position) });
        }
        self.reading.operands.push(operand);
        self.walk(rest, end);
        self.reading.operands.pop();
        self.reading.expressions.truncate(expressions);
    }

    fn accept(&mut self) {
        if let Some(notes) = &mut self.notes {
            let ingredients = notes.ingredients[..self.reading.operands.len()].to_vec();
            notes.recipes.push(Recipe { choices: self.reading.choices.clone(), ingredients });
        }
        self.found.push(self.reading.clone());
    }

    fn starts_token(&self, position: usize) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.outline.starts_token(position))
    }

    /// Notes that what is read next depends on more than the classes of tokens.
    fn note_particular(&mut self) {
        self.notes.iter_mut().for_each(|notes| notes.is_particular = true);
    }

    /// Notes that the word at the start of `text`, which ends a piece of the syntax, is compared with a token.
    fn note_word(&mut self, text: &'a str, rest: &Remainder) {
        let length = 1 + text.bytes().skip(1).take_while(|&byte| is_word(byte)).count();
        let is_beginning = !is_word(text.as_bytes()[length - 1]) || length == text.len() && rest.may_go_on_with_word();
        self.notes.iter_mut().for_each(|notes| notes.words.push((&text[..length], is_beginning)));
    }

    fn operand(&mut self, declared: &isacc_cpu::Operand, position: usize, next: Pattern) -> Option<(Operand, usize)> {
        match declared.kind {
            OperandKind::Register(file) => self.register(file, position, next),
            OperandKind::List(list) => self.list(list, position, next),
            OperandKind::Sized(size) if declared.is_float => self.float(size.width, position),
            kind => self.value(kind, position),
        }
    }

    /// Blanks are free except within a word, and a blank in the syntax ends a word.
    fn literal(&mut self, text: &'a str, position: usize, rest: &Remainder) -> Option<usize> {
        let mut cursor = self.line.cursor.at(position);
        let mut after_word = position > self.line.cursor.position && is_word(cursor.text.as_bytes()[position - 1]);
        // Where the current word or mark starts, in the syntax and in the line.
        let mut token = (0, position);
        for (index, wanted) in text.bytes().enumerate() {
            if wanted.is_ascii_whitespace() {
                if self.is_inside_word(cursor.position) {
                    self.fail(token.1, Wanted::Text(text[token.0..index].trim()));
                    return None;
                }
                cursor.peek();
                after_word = false;
                continue;
            }
            if !(after_word && is_word(wanted)) {
                token = (index, cursor.start());
                if self.starts_token(token.1) {
                    self.note_word(&text[index..], rest);
                }
            }
            // `[base + offset]` also reads `[base - 4]`, leaving the sign to the offset.
            if (wanted, cursor.ahead(0)) == (b'+', b'-')
                && text[index + 1..].trim().is_empty()
                && starts_with_value(rest.pattern)
            {
                return Some(cursor.position);
            }
            if !cursor.ahead(0).eq_ignore_ascii_case(&wanted) {
                if self.cpu.syntax.optional == Some(wanted) {
                    after_word = false;
                    continue;
                }
                // A suffix that the mnemonic lacks is not what its operands lack.
                if after_word
                    && is_word(wanted)
                    && cursor.ahead(0).is_ascii_whitespace()
                    && self.ends_mnemonic(position)
                {
                    return None;
                }
                self.fail_word(text, token.0, token.1);
                return None;
            }
            cursor.position += 1;
            after_word = is_word(wanted);
        }
        Some(cursor.position)
    }

    /// Notes that the word or mark at `index` of a piece of the syntax is not at `position`.
    fn fail_word(&mut self, text: &'a str, index: usize, position: usize) {
        let (Manner::Careful(_), line) = (&self.manner, self.line.cursor) else { return };
        let length = text[index..].bytes().take_while(|&byte| is_word(byte)).count().max(1);
        // A sign that starts a register's name is part of that word, so matching it is no progress.
        let before = |text: &str, end: usize| text.as_bytes()[..end].last().copied().filter(u8::is_ascii_punctuation);
        let is_signed = before(text, index).is_some_and(|sign| before(line.text, position) == Some(sign))
            && self.registers.contains(register_word(&mut line.at(position - 1)));
        let sign = usize::from(is_signed);
        self.fail(position - sign, Wanted::Text(&text[index - sign..index + length]));
    }

    fn register(&mut self, file: RegisterFileId, position: usize, next: Pattern) -> Option<(Operand, usize)> {
        let mut cursor = self.line.cursor.at(position);
        let start = cursor.start();
        // Letters may be glued to a register, as in `r1h`.
        let is_glued =
            matches!(next.syntax.first(), Some(SyntaxPiece::Text(text)) if text.starts_with(char::is_alphabetic));
        if let (Manner::Quick(Seen { registers, .. }), false, None) = (&mut self.manner, is_glued, self.line.names) {
            let index = registers.iter().position(|seen| seen.0 == start).unwrap_or_else(|| {
                let numbers = self.registers.numbers(register_word(&mut cursor));
                registers.push((start, numbers.map(|all| (all.clone(), cursor.position, cursor.span_from(start)))));
                registers.len() - 1
            });
            let (numbers, end, span) = registers[index].1.as_ref()?;
            let &(_, number) = numbers.iter().find(|entry| entry.0 == file)?;
            return Some((Operand { value: Expression::Number(number.into()), span: *span }, *end));
        }
        if self.starts_token(start) {
            self.note_particular();
        }
        let number = if let Some(register) = self.line.names.and_then(|names| names.register(&mut cursor)) {
            self.registers.number(register, file)?
        } else {
            let word = register_word(&mut cursor);
            let shortest = if is_glued { 1 } else { word.len() };
            let (length, number) = (shortest..=word.len())
                .rev()
                .find_map(|length| Some((length, self.number(word.get(..length)?, file)?)))?;
            cursor.position = start + length;
            number
        };
        Some((Operand { value: Expression::Number(number.into()), span: cursor.span_from(start) }, cursor.position))
    }

    /// Registers and ranges of them in braces, as in `{r0, r4-r7}`.
    fn list(&mut self, list: List, position: usize, next: Pattern) -> Option<(Operand, usize)> {
        let mut cursor = self.line.cursor.at(position);
        let (start, mut numbers) = (cursor.start(), Vec::new());
        let mut more = cursor.eat("{");
        while more {
            self.note_particular();
            let mut member = |cursor: &mut Cursor| {
                let found = self.register(list.file, cursor.position, Pattern { syntax: &[], ..next });
                if found.is_none() {
                    self.fail(cursor.position, Wanted::Operand(OperandKind::Register(list.file)));
                }
                let (register, end) = found?;
                cursor.position = end;
                register.value.number().map(|number| number as u32)
            };
            let first = member(&mut cursor)?;
            let last = if cursor.eat("-") { member(&mut cursor).filter(|&last| last >= first)? } else { first };
            numbers.extend(first..=last);
            more = cursor.eat(",");
        }
        if numbers.is_empty() {
            return None;
        } else if !cursor.eat("}") {
            self.fail(cursor.position, Wanted::Text("}"));
            return None;
        }
        let Some(argument) = list.argument(self.cpu, numbers) else {
            self.fail(cursor.position, Wanted::Operand(OperandKind::List(list)));
            if let Manner::Careful(furthest) = self.manner {
                furthest.mistake = Some(Box::new(cursor.error(start, "these must be neighbouring registers")));
            }
            return None;
        };
        Some((Operand { value: Expression::Number(argument), span: cursor.span_from(start) }, cursor.position))
    }

    fn number(&self, name: &str, file: RegisterFileId) -> Option<u32> {
        let number = |name: &str| self.registers.number(name, file);
        match self.lenient && self.line.names.is_none() {
            true => number(name).or_else(|| number(&name.to_lowercase())).or_else(|| number(&name.to_uppercase())),
            false => number(name),
        }
    }

    fn float(&mut self, width: Width, position: usize) -> Option<(Operand, usize)> {
        let mut cursor = self.line.cursor.at(position);
        let start = cursor.start();
        // A float may be a word, such as `inf`.
        self.note_particular();
        let operand = match Splice::find(self.line.splices, start) {
            Some(operand) => {
                cursor.position += 1;
                operand.clone()
            }
            None => {
                Operand { value: Expression::Number(float(&mut cursor, width)?.into()), span: cursor.span_from(start) }
            }
        };
        self.reading.expressions.push(start);
        Some((operand, cursor.position))
    }

    fn value(&mut self, kind: OperandKind, position: usize) -> Option<(Operand, usize)> {
        let mut cursor = self.line.cursor.at(position);
        let (start, first) = (cursor.start(), cursor.ahead(0));
        let (operand, end) = match &*self.manner {
            Manner::Quick(Seen { values, .. }) if let Some((_, seen)) = values.iter().find(|seen| seen.0 == start) => {
                seen.clone()
            }
            _ => {
                let read = self.expression(kind, cursor);
                if let Manner::Quick(Seen { values, .. }) = self.manner {
                    values.push((start, read.clone()));
                }
                read
            }
        }?;
        // A constant's name may serve as a symbol when nothing else fits.
        if kind == OperandKind::Symbol && operand.value.number().is_some() && !(self.lenient && is_name_start(first)) {
            return None;
        }
        self.reading.expressions.push(start);
        Some((operand, end))
    }

    fn expression(&mut self, kind: OperandKind, mut cursor: Cursor) -> Option<(Operand, usize)> {
        let start = cursor.position;
        let takes_any_name = self.lenient && matches!(kind, OperandKind::Address | OperandKind::Symbol);
        let mut parser = Parser {
            cpu: self.cpu,
            symbols: self.symbols,
            splices: self.line.splices,
            registers: (!takes_any_name).then_some(self.registers),
            leading_zero_is_octal: self.cpu.syntax.leading_zero_is_octal,
        };
        let parsed = match self.line.names {
            Some(names) => names.value(&mut cursor, parser.symbols, parser.registers)?,
            None => parser.could_start(cursor).then(|| parser.expression(&mut cursor))?,
        };
        let value = match parsed {
            Ok(value) => value,
            Err(mistake) => {
                self.fail(start, Wanted::Operand(kind));
                if let Manner::Careful(furthest) = self.manner
                    && furthest.position == start
                {
                    furthest.mistake = Some(Box::new(mistake));
                }
                return None;
            }
        };
        let span = Splice::find(self.line.splices, start).map_or(cursor.span_from(start), |operand| operand.span);
        Some((Operand { value, span }, cursor.position))
    }
}

fn starts_with_value(pattern: Pattern) -> bool {
    matches!(pattern.syntax.first(), Some(SyntaxPiece::Operand(id))
        if !matches!(pattern.operands[*id].kind, OperandKind::Register(_) | OperandKind::Form(_)))
}
