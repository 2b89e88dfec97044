//! Remembers how lines of one shape are read, so that only the first is matched against the syntax.
//!
//! A line's shape is its text with each register, number and name replaced by its class. The matcher treats all
//! tokens of a class alike, except where it compares one with a word of the syntax, such as `sp` or the `1` of a short
//! shift. So each word that it has compared with a token becomes a keyword, and keywords stay in a shape as they are.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_cpu::{Cpu, RuleId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::line::{Line, Pattern};
use super::parse::{HEXADECIMAL, PLAIN_CALL, Splice};
use super::registers::{RegisterNames, register_word};
use crate::cursor::{Cursor, is_name_start, is_word};
use crate::model::symbols::Symbols;

/// Starts a class in a key. No text holds this byte.
const CLASS_MARK: u8 = 0xFF;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(u32);

impl Class {
    const NUMBER: Class = Class(0);
    /// A name that stands for a number.
    const CONSTANT: Class = Class(1);
    pub const SYMBOL: Class = Class(2);
    const SPLICED_NUMBER: Class = Class(3);
    const SPLICED: Class = Class(4);
    /// From here on, there is one for each set of files that a register's name is in.
    const REGISTERS: Class = Class(5);
}

pub struct Token {
    pub place: Range<usize>,
    pub class: Class,
}

/// Text that is looked up for nearly every line, and so is kept off the heap.
#[derive(Clone, Copy)]
pub struct Key {
    length: u8,
    bytes: [u8; 63],
}

impl Key {
    pub const EMPTY: Key = Key { length: 0, bytes: [0; 63] };

    /// `None` when it would be too long.
    #[inline]
    pub fn push(&mut self, more: &[u8]) -> Option<()> {
        self.bytes[self.length.into()..].get_mut(..more.len())?.copy_from_slice(more);
        self.length += more.len() as u8;
        Some(())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

/// A line, and the tokens that its shape leaves out.
pub struct Outline {
    start: usize,
    key: Key,
    pub tokens: SmallVec<[Token; 6]>,
}

/// A position in any line of a shape: so many bytes after so many tokens.
#[derive(Clone, Copy)]
pub struct Spot(u32, u32);

impl Outline {
    pub fn starts_token(&self, position: usize) -> bool {
        self.tokens.iter().any(|token| token.place.start == position)
    }

    fn end_of(&self, tokens: usize) -> usize {
        self.tokens[..tokens].last().map_or(self.start, |token| token.place.end)
    }

    pub fn spot(&self, position: usize) -> Spot {
        let tokens = self.tokens.partition_point(|token| token.place.end <= position);
        Spot(tokens as u32, (position - self.end_of(tokens)) as u32)
    }

    pub fn position(&self, Spot(tokens, bytes): Spot) -> usize {
        self.end_of(tokens as usize) + bytes as usize
    }
}

/// An operand that is no form, the syntax that follows it, and where it is read.
#[derive(Clone, Copy)]
pub struct Ingredient<'a> {
    pub declared: &'a isacc_cpu::Operand,
    pub next: Pattern<'a>,
    pub spot: Spot,
}

/// One way in which a spelling reads a shape.
#[derive(Clone)]
pub struct Recipe<'a> {
    pub choices: SmallVec<[RuleId; 8]>,
    pub ingredients: Vec<Ingredient<'a>>,
}

/// What the matcher finds out about a shape while it tries one spelling.
pub struct Notes<'a, 'b> {
    pub outline: &'b Outline,
    pub ingredients: Vec<Ingredient<'a>>,
    pub recipes: Vec<Recipe<'a>>,
    /// The words that were compared with a token, and whether more of the token could follow each.
    pub words: Vec<(&'a str, bool)>,
    /// Something else depended on more than a token's class.
    pub is_particular: bool,
}

impl<'b> Notes<'_, 'b> {
    pub fn new(outline: &'b Outline) -> Self {
        Notes { outline, ingredients: Vec::new(), recipes: Vec::new(), words: Vec::new(), is_particular: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ShapeId(u32);
entity_impl!(ShapeId);

/// In lower case.
struct Keywords {
    whole: FxHashSet<SmallVec<[u8; 16]>>,
    beginnings: Vec<SmallVec<[u8; 16]>>,
    /// For each first byte, a bit for each length that a token with it must have to be worth looking up.
    lengths: [u64; 256],
}

fn lower_case(word: &str) -> SmallVec<[u8; 16]> {
    let mut bytes = SmallVec::from_slice(word.as_bytes());
    bytes.make_ascii_lowercase();
    bytes
}

impl Keywords {
    fn has(&self, token: &str) -> bool {
        self.lengths[usize::from(token.as_bytes()[0].to_ascii_lowercase())] >> token.len().min(63) & 1 == 1 && {
            let token = lower_case(token);
            self.whole.contains(&token) || self.beginnings.iter().any(|beginning| token.starts_with(beginning))
        }
    }

    /// Says whether the word is new.
    fn add(&mut self, word: &str, is_beginning: bool) -> bool {
        let word = lower_case(word);
        self.lengths[usize::from(word[0])] |= if is_beginning { u64::MAX } else { 1 } << word.len().min(63);
        if !is_beginning {
            return self.whole.insert(word);
        }
        let is_new = !self.beginnings.contains(&word);
        self.beginnings.extend(is_new.then_some(word));
        is_new
    }
}

pub struct Shapes<'a> {
    keywords: Keywords,
    /// `None` for a register that is a keyword.
    registers: FxHashMap<&'a str, Option<Class>>,
    by_key: FxHashMap<Box<[u8]>, ShapeId>,
    /// The recipes of each spelling of the mnemonic, as far as they have been tried.
    recipes: PrimaryMap<ShapeId, Vec<Box<[Recipe<'a>]>>>,
}

/// A number that is sure to be read as one.
fn is_plain_number(word: &str) -> bool {
    match word.as_bytes() {
        [b'0', b'x', digits @ ..] => (1..=16).contains(&digits.len()) && digits.iter().all(u8::is_ascii_hexdigit),
        digits @ [b'1'..=b'9', ..] => digits.len() <= 19 && digits.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

impl<'a> Shapes<'a> {
    pub fn new(cpu: &'a Cpu, names: &RegisterNames<'a>) -> Shapes<'a> {
        let mut classes = FxHashMap::default();
        let mut class = |numbers: &[_]| {
            let (files, next) = (Vec::from_iter(numbers.iter().map(|&(file, _)| file)), classes.len() as u32);
            Class(Class::REGISTERS.0 + *classes.entry(files).or_insert(next))
        };
        let mut shapes = Shapes {
            keywords: Keywords { whole: FxHashSet::default(), beginnings: Vec::new(), lengths: [0; 256] },
            registers: names.all().map(|(name, numbers)| (name, Some(class(numbers)))).collect(),
            by_key: FxHashMap::default(),
            recipes: PrimaryMap::new(),
        };
        // Expressions have words of their own.
        let operators = cpu.syntax.operators.iter().map(|operator| &operator.name[..]).chain([PLAIN_CALL, "."]);
        let words = operators.flat_map(|name| name.split(|letter| !is_word(letter as u8)));
        shapes.add_keywords(words.filter(|word| !word.is_empty()).map(|word| (word, false)));
        shapes
    }

    fn add_keywords<'w>(&mut self, words: impl Iterator<Item = (&'w str, bool)>) {
        for (word, _) in words.filter(|&(word, is_beginning)| self.keywords.add(word, is_beginning)).collect::<Vec<_>>()
        {
            let is_near = |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
            let near = self.registers.iter_mut().filter(|(name, _)| is_near(name));
            near.for_each(|(name, class)| *class = class.filter(|_| !self.keywords.has(name)));
        }
    }

    pub fn is_keyword(&self, word: &str) -> bool {
        self.keywords.has(word)
    }

    /// Passes a token or a mark, and gives its class if it has one.
    fn classify(&self, cursor: &mut Cursor, splices: &[Splice], symbols: &Symbols) -> Option<Class> {
        let (start, first) = (cursor.position, cursor.ahead(0));
        if first.is_ascii_control() {
            cursor.position += 1;
            let is_number = Splice::find(splices, start)?.value.number().is_some();
            return Some(if is_number { Class::SPLICED_NUMBER } else { Class::SPLICED });
        }
        let (mut after, is_signed) = (*cursor, first.is_ascii_punctuation() && is_word(cursor.ahead(1)));
        if !is_word(first) && !is_signed {
            cursor.position += 1;
            return None;
        } else if first != b'.'
            && let Some(&class) = self.registers.get(register_word(&mut after))
        {
            *cursor = after;
            return class.filter(|_| cursor.take_while(is_word).is_empty() && cursor.ahead(0) != b'$');
        } else if !is_word(first) {
            cursor.position += 1;
            return None;
        }
        let word = cursor.take_while(|byte| is_word(byte) || byte == b'$');
        match is_name_start(first) {
            _ if self.keywords.has(word) => None,
            true if word.contains('$') => None,
            true => Some(if symbols.is_constant(word) { Class::CONSTANT } else { Class::SYMBOL }),
            false => is_plain_number(word).then_some(Class::NUMBER),
        }
    }

    /// `None` for a long line, one in the game's dialect, or one whose words could be part of something else.
    pub fn outline(&self, Line { mut cursor, splices, names }: Line, symbols: &Symbols) -> Option<Outline> {
        if names.is_some() {
            return None;
        }
        let (text, mut copied) = (cursor.text.as_bytes(), cursor.position);
        let mut outline = Outline { start: copied, key: Key::EMPTY, tokens: SmallVec::new() };
        cursor.word();
        while let Some(&byte) = text.get(cursor.position) {
            let start = cursor.position;
            match byte {
                b' ' | b'\t' | b',' => cursor.position += 1,
                b'"' | b'\'' | HEXADECIMAL => return None,
                _ if let Some(class) = self.classify(&mut cursor, splices, symbols) => {
                    outline.key.push(&text[std::mem::replace(&mut copied, cursor.position)..start])?;
                    let [low, middle, high, _] = class.0.to_le_bytes();
                    outline.key.push(&[CLASS_MARK, low, middle, high])?;
                    outline.tokens.push(Token { place: start..cursor.position, class });
                }
                _ => {}
            }
        }
        outline.key.push(&text[copied..])?;
        Some(outline)
    }

    pub fn shape(&mut self, outline: &Outline) -> ShapeId {
        self.by_key.get(outline.key.bytes()).copied().unwrap_or_else(|| {
            let shape = self.recipes.push(Vec::new());
            self.by_key.insert(outline.key.bytes().into(), shape);
            shape
        })
    }

    /// Those of the mnemonic's spelling with this index, if they are known.
    pub fn recipes(&self, shape: ShapeId, spelling: usize) -> Option<&[Recipe<'a>]> {
        self.recipes[shape].get(spelling).map(|recipes| &recipes[..])
    }

    /// Keeps what was found in `text`, unless one of its tokens turns out to be a keyword.
    pub fn learn(&mut self, shape: ShapeId, spelling: usize, text: &str, notes: Notes<'a, '_>) {
        self.add_keywords(notes.words.into_iter());
        let is_typical = notes.outline.tokens.iter().all(|token| !self.keywords.has(&text[token.place.clone()]));
        if is_typical && !notes.is_particular && self.recipes[shape].len() == spelling {
            self.recipes[shape].push(notes.recipes.into());
        }
    }
}
