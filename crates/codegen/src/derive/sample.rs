//! Test values for the atoms of a term: edges, near-equal pairs, small numbers and random ones.

use std::cell::RefCell;

use isacc_bits::{Width, mask, sign_bit, signed, wrap};
use isacc_cpu::{Signedness, Size};
use smallvec::SmallVec;

use super::term::{Atoms, Kind, Term, Terms};

/// A value for each atom.
pub type Sample = SmallVec<[u128; 4]>;

const RANDOM: usize = 12;
const SMALL: usize = 12;
const NEAR: usize = 18;
const MIXED: usize = 48;
const EDGES: usize = 9;

/// A guess must be tested on this many samples, so that it does not hold vacuously.
const FEWEST: usize = 8;

/// A term with its value on each sample, worked out when first needed: most guesses fail at once.
pub struct Trial<'a> {
    terms: &'a Terms,
    term: Term,
    pub atoms: Atoms,
    /// The range of each atom that is an immediate.
    sizes: SmallVec<[Option<Size>; 4]>,
    word: Width,
    /// Registers have garbage above `word`.
    is_noisy: bool,
    thresholds: Vec<u128>,
    count: usize,
    results: RefCell<Vec<(Sample, Option<u128>)>>,
}

impl<'a> Trial<'a> {
    pub fn new(terms: &'a Terms, term: Term, atoms: Atoms, immediates: &[Option<Size>], word: Width) -> Trial<'a> {
        let size =
            |&atom: &Term| if let Kind::Argument(index) = terms.kind(atom) { immediates[index as usize] } else { None };
        let thresholds = terms.thresholds(term);
        let grid = EDGES.pow(atoms.len().min(2) as u32);
        let mixed = if atoms.len() > 2 { 4 * MIXED } else { MIXED * thresholds.len().min(1) };
        let (count, results) = (RANDOM + SMALL + NEAR + grid + mixed, RefCell::default());
        Trial {
            terms,
            term,
            sizes: atoms.iter().map(size).collect(),
            atoms,
            word,
            is_noisy: false,
            thresholds,
            count,
            results,
        }
    }

    /// Each sample is then tried three times: with garbage above the word, with zeros there, and as it is for the whole register.
    pub fn noisy(mut self, is_noisy: bool) -> Trial<'a> {
        self.count *= if is_noisy { 3 } else { 1 };
        Trial { is_noisy, ..self }
    }

    pub fn size(&self, atom: usize) -> Option<Size> {
        self.sizes[atom]
    }

    pub fn at(&self, sample: &[u128]) -> Option<u128> {
        let atom = |term: Term| self.atoms.iter().position(|&atom| atom == term).map_or(0, |index| sample[index]);
        self.terms.evaluate(self.term, &atom)
    }

    /// Whether the low `width` bits of the term equal the guess wherever that has a value.
    pub fn confirms(&self, width: Width, guess: impl Fn(&[u128]) -> Option<u128>) -> bool {
        let mut tested = 0;
        let mut results = self.results.borrow_mut();
        let agrees = (0..self.count).all(|index| {
            if index == results.len() {
                let sample = if self.is_noisy { self.with_noise(index) } else { self.sample(index, self.word) };
                let actual = self.at(&sample);
                results.push((sample, actual));
            }
            let (sample, actual) = &results[index];
            let Some(expected) = guess(sample) else { return true };
            tested += 1;
            actual.is_some_and(|actual| (actual ^ expected) & mask(width) == 0)
        });
        agrees && tested >= FEWEST
    }

    fn with_noise(&self, index: usize) -> Sample {
        if index % 3 == 2 {
            return self.sample(index / 3, 2 * self.word);
        }
        let (mut sample, mut random) = (self.sample(index / 3, self.word), fastrand::Rng::with_seed(index as u64));
        for atom in (0..sample.len()).filter(|&atom| matches!(self.terms.kind(self.atoms[atom]), Kind::Input(_))) {
            let above = if index.is_multiple_of(3) { random.u128(..) << self.word } else { 0 };
            sample[atom] = self.confine(atom, sample[atom] & mask(self.word) | above);
        }
        sample
    }

    fn sample(&self, index: usize, word: Width) -> Sample {
        let mut random = fastrand::Rng::with_seed(index as u64);
        let count = self.atoms.len();
        let mut sample: Sample = (0..count).map(|atom| self.confine(atom, random.u128(..))).collect();
        if index < RANDOM || count == 0 {
            // Some are aligned, for addresses.
            sample.iter_mut().filter(|_| index % 3 == 2).for_each(|value| *value &= !15);
        } else if index < RANDOM + SMALL {
            let atom = index % count;
            sample[atom] = self.confine(atom, random.u32(..word).into());
        } else if index < RANDOM + SMALL + NEAR {
            // The follower is a register where there is one, since an immediate cannot reach every value.
            let follower = self.sizes.iter().position(Option::is_none).unwrap_or(0);
            let leader = sample[(follower + 1) % count];
            let leader = if index.is_multiple_of(2) { leader } else { leader.wrapping_neg() };
            sample[follower] = self.confine(follower, leader.wrapping_add((index % 3) as u128).wrapping_sub(1));
        } else {
            let mut position = index - (RANDOM + SMALL + NEAR);
            let in_grid = position < EDGES.pow(count.min(2) as u32);
            for atom in 0..count {
                if in_grid && atom < 2 {
                    sample[atom] = self.edge(atom, position % EDGES, word);
                    position /= EDGES;
                } else if let (0, Some(&threshold)) = (random.u8(..3), random.choice(&self.thresholds)) {
                    sample[atom] = self.confine(atom, threshold.wrapping_add(random.u128(..3)).wrapping_sub(1));
                } else if random.u8(..4) > 0 {
                    sample[atom] = self.edge(atom, random.usize(..EDGES), word);
                }
            }
        }
        sample
    }

    fn edge(&self, atom: usize, which: usize, word: Width) -> u128 {
        let width = self.sizes[atom].map_or(word.min(self.terms.width(self.atoms[atom])), |size| size.width);
        let top = sign_bit(width);
        self.confine(
            atom,
            [0, 1, u128::MAX, top, top - 1, top + 1, u128::MAX - 15, (word - 1).into(), (word / 2).into()][which],
        )
    }

    /// Brings a value into the atom's range. An immediate is held in 128 bits.
    fn confine(&self, atom: usize, value: u128) -> u128 {
        match self.sizes[atom] {
            Some(Size { signedness: Signedness::Signed, width }) => wrap(signed(value, width), 128),
            Some(Size { width, .. }) => value & mask(width),
            None => value & mask(self.terms.width(self.atoms[atom])),
        }
    }
}
