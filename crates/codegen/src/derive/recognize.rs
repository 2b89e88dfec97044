//! Says which operation a term is, by testing it against each one on sample values.
//!
//! Testing does not care how the description spells a thing: `a + ~b + 1` is a subtraction, and
//! `n != v` after one is a signed comparison. Constants in a guess are fitted by probing the
//! term. A term that is no single operation is taken apart, and its parts are recognized.

use isacc_bits::{Binary, Comparison, Resize, Width, mask, signed};
use isacc_cpu::{Cpu, Signedness, Size};
use itertools::Itertools;

use super::sample::{Sample, Trial};
use super::term::{Kind, Location, Term, Terms};
use crate::operator::{Cell, Operator};
use crate::pattern::{Immediate, Tree};

pub type Found = Tree<Location>;

#[derive(Clone, Copy)]
pub struct Recognizer<'a> {
    pub cpu: &'a Cpu,
    pub terms: &'a Terms,
    pub immediates: &'a [Option<Size>],
    /// The CPU's word, or half of it.
    pub word: Width,
    /// How the CPU extends the results of operations on half a word, if it has any.
    pub half: Option<Resize>,
    pub is_boxed: bool,
}

/// An operand of a guess.
#[derive(Clone)]
struct Leaf {
    tree: Found,
    /// The atom that gives its value, unless it is a constant.
    atom: usize,
    /// The atom that is the start address.
    start: Option<usize>,
}

impl Leaf {
    fn constant(value: u128) -> Leaf {
        Leaf { tree: Tree::Constant(value as u64), atom: 0, start: None }
    }

    fn value(&self, sample: &[u128]) -> u64 {
        match &self.tree {
            Tree::Constant(value) => *value,
            Tree::Immediate(immediate) => {
                immediate.value(sample[self.atom] as i128, self.start.map_or(0, |start| sample[start] as i128)) as u64
            }
            _ => sample[self.atom] as u64,
        }
    }

    fn is_immediate(&self) -> bool {
        matches!(self.tree, Tree::Immediate(_))
    }
}

fn node(operator: Operator, children: &[&Leaf]) -> Found {
    Tree::Node(operator, children.iter().map(|leaf| leaf.tree.clone()).collect())
}

/// One term under test, in its low `width` bits.
struct Inquiry<'a> {
    trial: Trial<'a>,
    word: Width,
    width: Width,
    /// Only results that this divides need be right.
    alignment: u64,
    /// The readings of each atom but the start address.
    readings: Vec<Vec<Leaf>>,
}

impl Recognizer<'_> {
    /// The operations whose low `width` bits are those of the term.
    pub fn values(&self, term: Term, width: Width) -> Vec<Found> {
        let mut found = self.whole_values(term, width);
        found.extend(self.half_values(term, width));
        found.extend(self.float_values(term, false).into_iter().filter(|_| width == self.cpu.word));
        found
    }

    pub(super) fn whole_values(&self, term: Term, width: Width) -> Vec<Found> {
        let mut found = self.inquire(term, width, 1).map_or_else(Vec::new, |inquiry| inquiry.values());
        let is_compound =
            |tree: &Found| matches!(tree.operator(), Some(Operator::Nand | Operator::Nor | Operator::AndNot));
        if found.iter().all(is_compound) && width == self.word {
            found.extend(self.by_parts(term));
        }
        found
    }

    /// The conditions that a one-bit term is.
    pub fn tests(&self, term: Term) -> Vec<Found> {
        [self.whole_tests(term), self.half_tests(term), self.float_tests(term)].concat()
    }

    pub(super) fn whole_tests(&self, term: Term) -> Vec<Found> {
        // One that no sample decides the other way would pass for `x >= 0`, however rarely it fails.
        let inquiry = self.inquire(term, self.word, 1);
        let varies = |inquiry: &Inquiry| [0, 1].into_iter().all(|always| !inquiry.confirms(|_| Some(always)));
        inquiry.filter(varies).map_or_else(Vec::new, |inquiry| inquiry.tests())
    }

    /// The ways to read a term as an address, of which only multiples of `alignment` are asked for.
    pub fn addresses(&self, term: Term, alignment: u64) -> Vec<Found> {
        let width = self.terms.width(term);
        let found = self.inquire(term, width, alignment).map_or_else(Vec::new, |inquiry| inquiry.addresses());
        match self.terms.kind(term) {
            _ if !found.is_empty() || width > self.word => found,
            Kind::Resize(_, inner) if self.terms.width(inner) == self.word => self.by_parts(inner),
            _ => self.by_parts(term),
        }
    }

    pub(super) fn by_parts(&self, term: Term) -> Vec<Found> {
        let part = |term: Term| self.whole_values(term, self.word).into_iter().next();
        let mut found = Vec::new();
        match self.terms.kind(term) {
            _ if self.terms.width(term) != self.word => {}
            Kind::Unary(operation, inner) => {
                found.extend(part(inner).map(|inner| Tree::Node(Operator::Unary(operation), vec![inner])))
            }
            Kind::Binary(operation, left, right) if let Some((left, right)) = part(left).zip(part(right)) => {
                if operation.is_commutative() {
                    found.push(Tree::Node(Operator::Binary(operation), vec![right.clone(), left.clone()]));
                }
                found.insert(0, Tree::Node(Operator::Binary(operation), vec![left, right]));
            }
            Kind::Select(condition, then, otherwise)
                if let Some((then, otherwise)) = part(then).zip(part(otherwise)) =>
            {
                for test in self.tests(condition) {
                    let Some(opposite) = test.operator().and_then(Operator::opposite) else { continue };
                    let opposite = Tree::Node(opposite, test.children().to_vec());
                    found.push(Tree::Node(Operator::Select, vec![test, then.clone(), otherwise.clone()]));
                    found.push(Tree::Node(Operator::Select, vec![opposite, otherwise.clone(), then.clone()]));
                }
            }
            _ => {}
        }
        found
    }

    fn inquire(&self, term: Term, width: Width, alignment: u64) -> Option<Inquiry<'_>> {
        let (atoms, is_half) = (self.terms.low_atoms(term, width), self.word < self.cpu.word);
        let start = atoms.iter().position(|&atom| self.terms.kind(atom) == Kind::Start);
        if atoms.len() > 3 {
            return None;
        }
        let trial = Trial::new(self.terms, term, atoms.clone(), self.immediates, self.word).noisy(is_half);
        let mut readings = Vec::new();
        for (index, &atom) in atoms.iter().enumerate().filter(|&(index, _)| Some(index) != start) {
            let trees = match self.terms.kind(atom) {
                Kind::Argument(number) => immediates(&trial, index, Immediate::plain(number, width), start),
                Kind::Input(location) if self.terms.width(atom) <= self.cpu.word => vec![Tree::Register(location)],
                Kind::Load(..) if self.terms.width(atom) <= self.word => self.loads(atom, false),
                _ => return None,
            };
            readings.push(trees.into_iter().map(|tree| Leaf { tree, atom: index, start }).collect());
        }
        Some(Inquiry { trial, word: self.word, width, alignment, readings })
    }

    /// The readings of an atom that is a load.
    pub(super) fn loads(&self, atom: Term, float: bool) -> Vec<Found> {
        let Kind::Load(memory, address) = self.terms.kind(atom) else { return Vec::new() };
        let cell = Cell { float, ..Cell::plain(memory, self.terms.width(atom)) };
        let addresses = Recognizer { word: self.cpu.word, ..*self }.addresses(address, self.access_alignment(cell));
        addresses.into_iter().map(|address| Tree::Node(Operator::Load(cell), vec![address])).collect()
    }

    /// Hardware may ignore the low bits of an address, so only aligned ones are tried.
    pub fn access_alignment(&self, cell: Cell) -> u64 {
        let units = u64::from(cell.width / self.cpu.memories[cell.memory].unit);
        if units.is_power_of_two() { units } else { 1 }
    }
}

/// Guesses at how an immediate enters a term: as it is, negated, or as probing suggests.
fn immediates(trial: &Trial, atom: usize, plain: Immediate, start: Option<usize>) -> Vec<Found> {
    let probe = |value: u128| {
        let mut sample: Sample = trial.atoms.iter().map(|_| 0).collect();
        sample[atom] = value;
        trial.at(&sample)
    };
    let plain = Immediate { relative: start.is_some(), ..plain };
    let mut guesses = vec![plain, Immediate { scale: -1, ..plain }];
    if let Some((at_zero, at_one)) = probe(0).zip(probe(1)) {
        let scale = signed(at_one.wrapping_sub(at_zero), plain.width);
        if scale.unsigned_abs().is_power_of_two() {
            guesses.push(Immediate { scale, offset: signed(at_zero, plain.width), ..plain });
        }
    }
    let other_view = trial.size(atom).filter(|size| size.width < plain.width).map(|size| {
        let signedness = if size.signedness == Signedness::Signed { Signedness::Unsigned } else { Signedness::Signed };
        Size { signedness, ..size }
    });
    let viewed = guesses.iter().filter_map(|guess| Some(Immediate { view: Some(other_view?), ..*guess })).collect_vec();
    guesses.into_iter().chain(viewed).unique().map(Tree::Immediate).collect()
}

impl Inquiry<'_> {
    fn confirms(&self, guess: impl Fn(&[u128]) -> Option<u64>) -> bool {
        self.trial
            .confirms(self.width, |sample| guess(sample).filter(|value| value % self.alignment == 0).map(u128::from))
    }

    fn try_leaf(&self, leaf: &Leaf) -> Option<Found> {
        self.confirms(|sample| Some(leaf.value(sample))).then(|| leaf.tree.clone())
    }

    fn try_node(&self, operator: Operator, left: &Leaf, right: &Leaf) -> Option<Found> {
        let guess = |sample: &[u128]| operator.apply(&[left.value(sample), right.value(sample)], self.word);
        let children = if matches!(operator, Operator::Unary(_)) { &[left][..] } else { &[left, right] };
        self.confirms(guess).then(|| node(operator, children))
    }

    /// The term's value when one atom has this value and the others are zero.
    fn probe(&self, leaf: &Leaf, value: u128) -> u128 {
        let mut sample: Sample = self.trial.atoms.iter().map(|_| 0).collect();
        sample[leaf.atom] = value;
        self.trial.at(&sample).unwrap_or(0) & mask(self.word)
    }

    /// Every pair of readings of two atoms, in both orders.
    fn pairs(&self) -> impl Iterator<Item = (&Leaf, &Leaf)> {
        let pairs = self.readings[0].iter().cartesian_product(&self.readings[1]);
        pairs
            .filter(|(left, right)| !(left.is_immediate() && right.is_immediate()))
            .flat_map(|(left, right)| [(left, right), (right, left)])
    }

    fn values(&self) -> Vec<Found> {
        match &self.readings[..] {
            [] if self.trial.atoms.is_empty() => {
                self.trial.at(&[]).map(|value| Tree::Constant(value as u64)).into_iter().collect()
            }
            [leaves] => leaves.iter().flat_map(|leaf| self.of_one(leaf)).collect(),
            [_, _] => {
                let guesses = self.pairs().flat_map(|pair| Operator::binaries().map(move |operator| (operator, pair)));
                let found =
                    guesses.filter_map(|(operator, (left, right))| self.try_node(operator, left, right)).collect_vec();
                if found.is_empty() {
                    self.pairs().filter_map(|(left, right)| self.insertion(left, right)).collect()
                } else {
                    found
                }
            }
            _ => Vec::new(),
        }
    }

    fn of_one(&self, leaf: &Leaf) -> Vec<Found> {
        let itself = self.try_leaf(leaf);
        if itself.is_some() || leaf.is_immediate() {
            return itself.into_iter().collect();
        }
        let (at_zero, at_ones) = (Leaf::constant(self.probe(leaf, 0)), Leaf::constant(self.probe(leaf, u128::MAX)));
        if let Some(constant) = self.try_leaf(&at_zero) {
            return vec![constant];
        }
        let mut guesses = Operator::unaries().map(|operator| (operator, leaf.clone(), Leaf::constant(0))).collect_vec();
        let mut on_right =
            |operator: Operator, constant: &Leaf| guesses.push((operator, leaf.clone(), constant.clone()));
        [Binary::Add, Binary::Or, Binary::Xor]
            .into_iter()
            .for_each(|operation| on_right(Operator::Binary(operation), &at_zero));
        on_right(Operator::Binary(Binary::And), &at_ones);
        Comparison::ALL.iter().for_each(|&comparison| on_right(Operator::Compare(comparison), &Leaf::constant(0)));
        // Where the lowest or the highest bit lands tells the count of a shift.
        let (lowest, highest) =
            (self.probe(leaf, 1).trailing_zeros(), self.probe(leaf, 1 << (self.word - 1)).trailing_zeros());
        for (operation, count) in [
            (Binary::ShiftLeft, lowest),
            (Binary::RotateLeft, lowest),
            (Binary::ShiftRightUnsigned, (self.word - 1).wrapping_sub(highest)),
            (Binary::ShiftRightSigned, (self.word - 1).wrapping_sub(highest)),
        ] {
            on_right(Operator::Binary(operation), &Leaf::constant(count.into()));
        }
        let sign = (0..self.word).find(|&bit| self.probe(leaf, 1 << bit) >> (self.word - 1) == 1);
        on_right(Operator::SignExtend, &Leaf::constant(sign.map_or(0, |bit| bit + 1).into()));
        guesses.push((Operator::Binary(Binary::Subtract), at_zero, leaf.clone()));
        guesses.iter().filter_map(|(operator, left, right)| self.try_node(*operator, left, right)).collect()
    }

    /// A register, perhaps shifted, with some of its bits replaced by an immediate: a step in building a constant.
    fn insertion(&self, base: &Leaf, immediate: &Leaf) -> Option<Found> {
        if !immediate.is_immediate() {
            return None;
        }
        let kept = self.probe(base, u128::MAX);
        let shift = Some(self.probe(base, 1).trailing_zeros()).filter(|&shift| shift < self.word).unwrap_or(0);
        if !self.confirms(|sample| Some((base.value(sample) << shift) & kept as u64 | immediate.value(sample))) {
            return None;
        }
        let with = |operation, tree: Found, constant: u128| {
            Tree::Node(Operator::Binary(operation), vec![tree, Tree::Constant(constant as u64)])
        };
        let mut tree = base.tree.clone();
        if shift > 0 {
            tree = with(Binary::ShiftLeft, tree, shift.into());
        }
        if kept != mask(self.word) << shift & mask(self.word) {
            tree = with(Binary::And, tree, kept);
        }
        Some(Tree::Node(Operator::Binary(Binary::Or), vec![tree, immediate.tree.clone()]))
    }

    fn tests(&self) -> Vec<Found> {
        let zero = Leaf::constant(0);
        let mut found = Vec::new();
        let mut compare = |left: &Leaf, right: &Leaf, masked: &Leaf| {
            found.extend(Operator::tests().filter_map(|operator| self.try_node(operator, left, right)));
            for comparison in [Comparison::Equal, Comparison::NotEqual] {
                let both = |sample: &[u128]| u128::from(left.value(sample) & masked.value(sample)) & mask(self.word);
                if self.confirms(|sample| Some(comparison.apply(both(sample), 0, self.word).into())) {
                    let both = node(Operator::Binary(Binary::And), &[left, masked]);
                    found.push(Tree::Node(Operator::Test(comparison), vec![both, Tree::Constant(0)]));
                }
            }
        };
        match &self.readings[..] {
            [leaves] => {
                for leaf in leaves.iter().filter(|leaf| !leaf.is_immediate()) {
                    let matters = |&bit: &Width| self.probe(leaf, 1 << bit) != self.probe(leaf, 0);
                    compare(leaf, &zero, &Leaf::constant((0..self.word).filter(matters).map(|bit| 1 << bit).sum()));
                }
            }
            [_, _] => self.pairs().for_each(|(left, right)| compare(left, right, right)),
            _ => {}
        }
        found
    }

    fn addresses(&self) -> Vec<Found> {
        if self.width > self.word {
            return self.wide_addresses();
        }
        match &self.readings[..] {
            [leaves] => {
                let offset = |leaf: &Leaf| self.try_node(Operator::ADD, leaf, &Leaf::constant(self.probe(leaf, 0)));
                leaves
                    .iter()
                    .filter_map(|leaf| self.try_leaf(leaf).or_else(|| offset(leaf).filter(|_| !leaf.is_immediate())))
                    .collect()
            }
            [_, _] => {
                let sums = self.pairs().filter(|(left, _)| !left.is_immediate());
                sums.filter_map(|(left, right)| self.try_node(Operator::ADD, left, right)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Addresses of two words: an immediate, or two registers with or without one.
    fn wide_addresses(&self) -> Vec<Found> {
        let (offsets, words): (Vec<_>, Vec<_>) =
            self.readings.iter().partition(|leaves| leaves.iter().all(Leaf::is_immediate));
        let offsets = offsets.into_iter().flatten().collect_vec();
        let [first, second] = words[..] else {
            return offsets
                .iter()
                .filter(|_| self.readings.len() == 1)
                .filter_map(|leaf| self.try_leaf(leaf))
                .collect();
        };
        let mut found = Vec::new();
        for (low, high) in first.iter().zip(second).flat_map(|(first, second)| [(first, second), (second, first)]) {
            let joined = |sample: &[u128]| low.value(sample) | high.value(sample).unbounded_shl(self.word);
            let pair = node(Operator::Pair, &[low, high]);
            if offsets.is_empty() && self.confirms(|sample| Some(joined(sample))) {
                found.push(pair.clone());
            }
            for offset in &offsets {
                if self.confirms(|sample| Some(joined(sample).wrapping_add(offset.value(sample)))) {
                    found.push(Tree::Node(Operator::ADD, vec![pair.clone(), offset.tree.clone()]));
                }
            }
        }
        found
    }
}
