//! The syntax that a description gives the assembler: its registers, and the spellings of each mnemonic.

use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use isacc_cpu::{Cpu, DialectId, OperandId, OperandKind, RegisterFileId, RuleId, Spelling, SyntaxPiece, Vocabulary};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cursor::{Cursor, is_word};
use crate::game::Names;
use crate::instructions::Encodings;
use crate::mnemonic::{Start, can_start};
use crate::parse::Splice;
use crate::shapes::Shapes;
use crate::step::Operand;
use crate::templates::Templates;

const MOST_MNEMONICS: usize = 100_000;

/// The files that have a register of some name, with its number in each.
pub type Numbers = Rc<[(RegisterFileId, u32)]>;

pub struct RegisterNames<'a>(FxHashMap<&'a str, Numbers>);

impl<'a> RegisterNames<'a> {
    pub fn new(cpu: &'a Cpu) -> RegisterNames<'a> {
        let mut names = FxHashMap::<_, Vec<_>>::default();
        for (id, file) in &cpu.files {
            for member in &file.members {
                member.names.iter().for_each(|name| names.entry(&name[..]).or_default().push((id, member.number)));
            }
        }
        RegisterNames(names.into_iter().map(|(name, numbers)| (name, numbers.into())).collect())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn all(&self) -> impl Iterator<Item = (&'a str, &Numbers)> {
        self.0.iter().map(|(&name, numbers)| (name, numbers))
    }

    pub fn numbers(&self, name: &str) -> Option<&Numbers> {
        self.0.get(name)
    }

    pub fn number(&self, name: &str, file: RegisterFileId) -> Option<u32> {
        self.0.get(name)?.iter().find(|entry| entry.0 == file).map(|entry| entry.1)
    }
}

/// The text of an instruction or a form's alternative, with its operands.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    pub syntax: &'a [SyntaxPiece],
    pub operands: &'a PrimaryMap<OperandId, isacc_cpu::Operand>,
}

impl<'a> Pattern<'a> {
    pub fn of(cpu: &'a Cpu, spelling: Spelling) -> Pattern<'a> {
        match spelling {
            Spelling::Instruction(id) => Pattern { syntax: &cpu.rules[id].syntax, operands: &cpu.rules[id].operands },
            Spelling::Pseudo(id) => Pattern { syntax: &cpu.pseudos[id].syntax, operands: &cpu.pseudos[id].operands },
        }
    }
}

pub struct Grammar<'a> {
    cpu: &'a Cpu,
    pub dialect: Option<DialectId>,
    /// It holds further spellings, which [`original`](crate::dialect::original) undoes.
    pub vocabulary: Vocabulary,
    pub registers: RegisterNames<'a>,
    /// For each spelling, the letters that it must start with.
    starts: Vec<Start>,
    by_mnemonic: FxHashMap<Box<str>, Rc<[Spelling]>>,
    pub encodings: Encodings,
    pub shapes: Shapes<'a>,
    pub templates: Templates,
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
            encodings: Encodings::default(),
            templates: Templates::default(),
        }
    }

    /// Forgets what lines became, when the same text may now mean something else.
    pub fn forget(&mut self) {
        (self.encodings, self.templates) = Default::default();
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

/// A line to be matched.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub cursor: Cursor<'a>,
    pub splices: &'a [Splice],
    /// Present for a line in the game's dialect, which has its own names and no expressions.
    pub names: Option<&'a Names>,
}

impl<'a> Line<'a> {
    pub fn plain(cursor: Cursor<'a>) -> Line<'a> {
        Line { cursor, splices: &[], names: None }
    }
}

/// One way to read a line.
#[derive(Clone, Default)]
pub struct Reading {
    /// The alternative of each form, in preorder.
    pub choices: SmallVec<[RuleId; 8]>,
    /// The operands that are not forms, in the order of the syntax.
    pub operands: SmallVec<[Operand; 4]>,
    /// Where each expression starts.
    pub expressions: SmallVec<[usize; 2]>,
}
