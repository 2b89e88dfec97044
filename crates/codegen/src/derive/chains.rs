//! Carry chains: an instruction that leaves a carry, followed by ones that take it in.

use isacc_bits::{Binary, Resize, mask};
use itertools::Itertools;
use smallvec::SmallVec;

use super::Deriver;
use super::compose::{Aim, Run};
use super::recognize::Found;
use super::sample::Trial;
use super::sequence::Sequence;
use super::term::{Kind, Location, Term};
use crate::operator::{Chain, Operator};
use crate::pattern::{Immediate, Tree};
use crate::registers::RegisterSet;

/// The most words in one chain. All of them are in registers at once.
const LONGEST: usize = 4;

/// How many of the cheapest links of each kind are tried.
const MOST_LINKS: usize = 6;

/// One word's worth of a chain.
#[derive(Clone)]
struct Link {
    chain: Chain,
    sequence: Sequence,
    result: Location,
    /// The left operand, then the right one if the chain has any.
    operands: SmallVec<[Found; 2]>,
}

impl Deriver<'_> {
    pub fn chains(&mut self, runs: &[Run]) {
        let (mut firsts, mut nexts) = (Vec::new(), Vec::new());
        for run in runs.iter().filter(|run| run.outcome.jump.is_none() && run.outcome.loads.is_empty()) {
            if self.is_large && self.is_odd(run) {
                continue;
            }
            for &(location, value) in &run.outcome.writes {
                if self.terms.width(value) != self.cpu.word || self.written_carriers(&run.outcome).is_empty() {
                    continue;
                }
                firsts.extend(self.links(run, location, RegisterSet::EMPTY));
                for carry in self.open(run, Aim::Write(location)).unwrap_or_default().iter() {
                    nexts.extend(self.links(run, location, carry.into()));
                }
            }
        }
        for chain in [Chain::Add, Chain::Subtract, Chain::Halve] {
            let cheapest = |links: &[Link]| {
                let mut links = links.iter().filter(|link| link.chain == chain).cloned().collect_vec();
                links.sort_by_key(|link| self.effort(&link.sequence));
                let (plain, immediate): (Vec<_>, Vec<_>) =
                    links.into_iter().partition(|link| link.sequence.immediates.is_empty());
                plain.into_iter().take(MOST_LINKS).chain(immediate.into_iter().take(MOST_LINKS)).collect_vec()
            };
            for (first, next) in cheapest(&firsts).into_iter().cartesian_product(cheapest(&nexts)) {
                let mut links = vec![&first, &next];
                while links.len() <= LONGEST && self.chain(&links) {
                    links.push(&next);
                }
            }
        }
    }

    /// The closed forms of a run that add, subtract or halve, give or take the carry left `open`.
    fn links(&mut self, run: &Run, location: Location, open: RegisterSet) -> Vec<Link> {
        let mut links = Vec::new();
        for closed in self.close(run, Aim::Write(location), open) {
            for (run, result) in self.exported(closed, location) {
                let value =
                    run.outcome.value(result).filter(|_| self.is_harmless(&run.outcome, &[], RegisterSet::EMPTY));
                if let Some(value) = value.filter(|_| self.open(&run, Aim::Write(result)) == Some(open)) {
                    links.extend(self.link(run.sequence, result, value));
                }
            }
        }
        links
    }

    fn link(&self, sequence: Sequence, result: Location, value: Term) -> Option<Link> {
        let mut atoms = self.terms.atoms(value);
        atoms.retain(|atom| self.carrier(*atom).is_none());
        atoms.sort_by_key(|&atom| matches!(self.terms.kind(atom), Kind::Argument(_)));
        let probe =
            |atom: Term| atoms.iter().position(|&known| known == atom).map_or(0, |index| [44, 7, 0][index.min(2)]);
        let low_bits = self.terms.evaluate(value, &probe)? & mask(self.cpu.word - 1);
        let negative = 7u128.wrapping_sub(44) & mask(self.cpu.word - 1);
        let chain = match (atoms.len(), low_bits) {
            (1, 22) => Chain::Halve,
            (2, 51) => Chain::Add,
            (2, 36 | 37) => Chain::Subtract,
            (2, _) if low_bits == negative || low_bits == negative - 1 => {
                atoms.reverse();
                Chain::Subtract
            }
            _ => return None,
        };
        let leaf = |&atom: &Term| match self.terms.kind(atom) {
            Kind::Input(location) => Some(Tree::Register(location)),
            Kind::Argument(index) => Some(Tree::Immediate(Immediate::plain(index, self.cpu.word))),
            _ => None,
        };
        Some(Link { chain, sequence, result, operands: atoms.iter().map(leaf).collect::<Option<_>>()? })
    }

    /// Adds the pattern that these links make, if they do compute the wide operation.
    fn chain(&mut self, links: &[&Link]) -> bool {
        let (chain, word) = (links[0].chain, self.cpu.word);
        let (mut sequence, mut words) = (Sequence::default(), Vec::new());
        for link in links {
            let shift = |operand: &Found| match operand {
                Tree::Register(location) => Tree::Register(sequence.shifted(*location)),
                Tree::Immediate(immediate) => Tree::Immediate(Immediate {
                    index: immediate.index + sequence.immediates.len() as u8,
                    ..*immediate
                }),
                other => other.clone(),
            };
            words.push((sequence.shifted(link.result), link.operands.iter().map(shift).collect_vec()));
            sequence = sequence.before(&link.sequence);
        }
        if chain == Chain::Halve {
            words.reverse();
        }
        let width = word * links.len() as u32;
        // A long chain must leave registers for reloading its operands, for a frame pointer and for far jumps.
        let spare = if links.len() > 2 { 4 * self.registers.stack.len() } else { 1 };
        let fits = width <= 128 && sequence.holes.len() + spare <= self.registers.allocatable.len();
        let Some(run) = fits.then(|| self.run(sequence)).flatten() else { return false };
        let mut whole = self.terms.constant(0, width);
        for &(result, _) in words.iter().rev() {
            let Some(part) = run.outcome.value(result) else { return false };
            let part = self.terms.resize(Resize::ZeroExtend, part, width);
            whole = self.terms.with(Binary::ShiftLeft, whole, word.into());
            whole = self.terms.binary(Binary::Or, whole, part);
        }
        let sides =
            (0..words[0].1.len()).map(|side| words.iter().map(|(_, operands)| operands[side].clone()).collect_vec());
        let sides = sides.collect_vec();
        if !self.is_harmless(&run.outcome, &[], RegisterSet::EMPTY) || !self.computes(&run, whole, chain, &sides) {
            return false;
        }
        let results = words.iter().map(|&(result, _)| result).collect_vec();
        self.add(&run, Tree::Node(Operator::Chain(chain, links.len() as u8), sides.concat()), &results, None);
        true
    }

    fn computes(&self, run: &Run, whole: Term, chain: Chain, sides: &[Vec<Found>]) -> bool {
        let (atoms, word, width) = (self.terms.atoms(whole), self.cpu.word, self.terms.width(whole));
        let position = |leaf: &Found| {
            atoms.iter().position(|&atom| match (self.terms.kind(atom), leaf) {
                (Kind::Input(location), Tree::Register(wanted)) => location == *wanted,
                (Kind::Argument(index), Tree::Immediate(immediate)) => index == immediate.index,
                _ => false,
            })
        };
        let side = |sample: &[u128], side: &[Found]| {
            side.iter().rev().try_fold(0u128, |high, leaf| Some(high << word | sample[position(leaf)?] & mask(word)))
        };
        let expected = |sample: &[u128]| match chain {
            Chain::Add => Binary::Add.apply(side(sample, &sides[0])?, side(sample, &sides[1])?, width),
            Chain::Subtract => Binary::Subtract.apply(side(sample, &sides[0])?, side(sample, &sides[1])?, width),
            Chain::Halve => Some(side(sample, &sides[0])? >> 1),
        };
        atoms.len() == sides.concat().len()
            && Trial::new(&self.terms, whole, atoms.clone(), &run.sequence.immediates, word).confirms(width, expected)
    }
}
