//! The syntax of one dialect of a description: the spellings of each mnemonic.

use std::collections::BTreeSet;
use std::rc::Rc;

use isacc_cpu::{Cpu, DialectId, OperandKind, Spelling, SyntaxPiece, Vocabulary};
use rustc_hash::FxHashMap;

use super::line::Pattern;
use super::mnemonic::{Start, can_start};
use super::registers::RegisterNames;
use super::shapes::Shapes;
use crate::cursor::is_word;

const MOST_MNEMONICS: usize = 100_000;

pub struct Grammar<'a> {
    pub cpu: &'a Cpu,
    pub dialect: Option<DialectId>,
    /// It holds further spellings, which [`original`](super::respelling::original) undoes.
    pub vocabulary: Vocabulary,
    pub registers: RegisterNames<'a>,
    /// For each spelling, the letters that it must start with.
    starts: Vec<Start>,
    by_mnemonic: FxHashMap<Box<str>, Rc<[Spelling]>>,
    pub shapes: Shapes<'a>,
}

impl<'a> Grammar<'a> {
    pub fn new(cpu: &'a Cpu, dialect: Option<DialectId>) -> Grammar<'a> {
        let (vocabulary, registers) = (cpu.dialects.vocabulary(dialect), RegisterNames::new(cpu));
        Grammar {
            cpu,
            dialect,
            starts: vocabulary.spellings.iter().map(|&spelling| Start::of(Pattern::of(cpu, spelling))).collect(),
            vocabulary,
            shapes: Shapes::new(cpu, &registers),
            registers,
            by_mnemonic: FxHashMap::default(),
        }
    }

    /// The spellings that a line with this first word may have, in the description's order.
    pub fn spellings(&mut self, mnemonic: &str) -> Rc<[Spelling]> {
        if let Some(known) = self.by_mnemonic.get(mnemonic) {
            return known.clone();
        }
        let could_be = |&spelling: &Spelling| can_start(self.cpu, &self.vocabulary, spelling, mnemonic);
        let (word, all) = (Start::of_word(mnemonic.as_bytes()), self.vocabulary.spellings.iter().zip(&self.starts));
        let likely = all.filter(|(_, start)| start.begins(word)).map(|(&spelling, _)| spelling);
        let found: Rc<[Spelling]> = likely.filter(could_be).collect();
        self.by_mnemonic.insert(mnemonic.into(), found.clone());
        found
    }

    /// Whether `word = …` may be an instruction, as in a syntax that is written like algebra.
    pub fn may_assign(&mut self, word: &str) -> bool {
        // The sign in `load r1, =4` starts a later operand.
        let assigns = |piece: &SyntaxPiece| match piece {
            SyntaxPiece::Text(text) => text.split_once('=').is_some_and(|(head, _)| !head.contains(',')),
            SyntaxPiece::Operand(_) => false,
        };
        let rules = self.cpu.rules.values().flat_map(|rule| &rule.syntax);
        let pseudos = self.cpu.pseudos.values().flat_map(|pseudo| &pseudo.syntax);
        !self.spellings(word).is_empty() && rules.chain(pseudos).any(assigns)
    }

    /// Every first word, with the forms that are glued into it spelt out.
    pub fn mnemonics(&self) -> BTreeSet<String> {
        let mut words = BTreeSet::new();
        for &spelling in &self.vocabulary.spellings {
            let (complete, open) = self.words(Pattern::of(self.cpu, spelling));
            words.extend(complete.into_iter().chain(open));
        }
        words
    }

    /// The first words of a pattern: those that end within it, and those that reach its end.
    fn words(&self, pattern: Pattern) -> (Vec<String>, Vec<String>) {
        let (mut complete, mut open) = (Vec::new(), vec![String::new()]);
        for piece in pattern.syntax {
            let (mut ends, mut middles) = (Vec::new(), Vec::new());
            match piece {
                SyntaxPiece::Text(text) => {
                    let word = &text[..text.bytes().take_while(|&byte| is_word(byte)).count()];
                    if word == text { &mut middles } else { &mut ends }.push(word.to_owned());
                }
                SyntaxPiece::Operand(id) if let OperandKind::Form(form) = pattern.operands[*id].kind => {
                    for &alternative in &self.vocabulary.alternatives[form] {
                        let words = self.words(Pattern::of(self.cpu, Spelling::Instruction(alternative)));
                        ends.extend(words.0);
                        middles.extend(words.1);
                    }
                }
                SyntaxPiece::Operand(_) => ends.push(String::new()),
            }
            let join = |tails: &[String]| -> Vec<String> {
                let joined = open.iter().flat_map(|head| tails.iter().map(move |tail| format!("{head}{tail}")));
                joined.take(MOST_MNEMONICS).collect()
            };
            complete.extend(join(&ends));
            open = join(&middles);
            if open.is_empty() {
                break;
            }
        }
        (complete, open)
    }
}
