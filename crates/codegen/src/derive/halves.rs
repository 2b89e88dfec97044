//! Recognizes the 32-bit operations of a CPU with 64-bit words.
//!
//! A term is tested as if the word were half as wide, with garbage in the upper half of each register.

use isacc_bits::{Binary, Resize, Width, mask};

use super::compose::Run;
use super::recognize::{Found, Recognizer};
use super::sample::Trial;
use super::term::{Kind, Term, Terms};
use crate::operator::{HALF, Operator};
use crate::pattern::{Immediate, Tree};

/// How most of the instructions that add halves extend the sum.
pub fn usual_extension(terms: &Terms, runs: &[Run], word: Width) -> Option<Resize> {
    let extension = |&(_, value): &(_, Term)| match terms.kind(value) {
        Kind::Resize(resize, inner) if terms.width(value) == word && terms.width(inner) == HALF => {
            matches!(terms.kind(inner), Kind::Binary(Binary::Add, ..)).then_some(resize)
        }
        _ => None,
    };
    let found: Vec<Resize> = runs.iter().flat_map(|run| &run.outcome.writes).filter_map(extension).collect();
    let count = |wanted: &Resize| found.iter().filter(|&found| found == wanted).count();
    [Resize::SignExtend, Resize::ZeroExtend]
        .into_iter()
        .max_by_key(count)
        .filter(|usual| word == 2 * HALF && count(usual) > 0)
}

/// The tree with each of its operations on halves, if all of them exist so.
fn halved(tree: &Found) -> Option<Found> {
    match tree {
        Tree::Node(Operator::Load(_), _) => Some(tree.clone()),
        Tree::Node(operator, children) => {
            Some(Tree::Node(operator.halved()?, children.iter().map(halved).collect::<Option<_>>()?))
        }
        Tree::Immediate(immediate) => Some(Tree::Immediate(Immediate { width: HALF, ..*immediate })),
        Tree::Constant(value) => Some(Tree::Constant(value & mask(HALF) as u64)),
        Tree::Register(_) => Some(tree.clone()),
    }
}

/// Whether the low half of a tree's value depends only on the low halves of its operands.
fn keeps_to_low_bits(tree: &Found) -> bool {
    tree.parts().into_iter().all(|part| match part {
        Tree::Node(Operator::Binary(Binary::ShiftLeft), sides) => {
            matches!(sides[1], Tree::Constant(count) if count < HALF.into())
        }
        Tree::Node(operator, _) => *operator == Operator::ADD,
        _ => true,
    })
}

impl Recognizer<'_> {
    fn narrowed(&self) -> Option<Self> {
        (self.half.is_some() && self.word == self.cpu.word).then_some(Recognizer { word: HALF, ..*self })
    }

    fn is_extended_half(&self, term: Term) -> bool {
        let Some(extension) = self.half else { return false };
        if matches!(self.terms.kind(term), Kind::Resize(resize, inner) if resize == extension && self.terms.width(inner) == HALF)
        {
            return true;
        }
        let trial = Trial::new(self.terms, term, self.terms.atoms(term), self.immediates, HALF).noisy(true);
        trial.confirms(self.word, |sample| Some(extension.apply(trial.at(sample)? & mask(HALF), HALF, self.word)))
    }

    pub(super) fn half_values(&self, term: Term, width: Width) -> Vec<Found> {
        let Some(narrow) =
            self.narrowed().filter(|_| width == HALF || width == self.word && self.is_extended_half(term))
        else {
            return Vec::new();
        };
        let inner = match self.terms.kind(term) {
            Kind::Resize(_, inner) if self.terms.width(inner) == HALF => inner,
            _ => term,
        };
        let mut found = narrow.whole_values(inner, HALF);
        if let Kind::Resize(Resize::Truncate, whole) = self.terms.kind(inner)
            && found.is_empty()
        {
            found.extend(self.by_parts(whole).into_iter().filter(keeps_to_low_bits));
        }
        found.iter().filter_map(halved).filter(|tree| tree.operator().and_then(Operator::whole).is_some()).collect()
    }

    pub(super) fn half_tests(&self, term: Term) -> Vec<Found> {
        self.narrowed().iter().flat_map(|narrow| narrow.whole_tests(term)).filter_map(|tree| halved(&tree)).collect()
    }
}
