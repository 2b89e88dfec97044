//! Recognizes operations on floats, by testing as for integers but with samples that tell floats apart.

use isacc_bits::{FloatBinary, FloatConversion, FloatUnary, Width, mask};
use itertools::Itertools;

use super::recognize::{Found, Recognizer};
use super::term::{Kind, Term};
use crate::float::{FloatOperator, Relations, encoded};
use crate::operator::Operator;
use crate::pattern::Tree;

const WIDTHS: [Width; 2] = [32, 64];

/// Halves tell rounding from truncation, and the large ones tell the integer types apart.
const FLOATS: [f64; 17] = [
    1.5,
    -2.75,
    0.1,
    7.9,
    0.0,
    -0.0,
    2.5,
    16_777_217.0,
    2_147_483_520.0,
    -2e9,
    3e9,
    1e10,
    -9e18,
    1e19,
    1e-40,
    f64::INFINITY,
    f64::NAN,
];

const INTEGERS: [u64; 9] =
    [0x1234_5678_9abc_def1, 123_456_789, 0, 1, u64::MAX, 0x8000_0001, (1 << 53) + 1, 1 << 63, 0xfedc_ba98_7654_3213];

/// What stands in the bits of a register that an operation must not depend on.
const GARBAGE: u64 = 0x6c07_8965_5d58_8b65;

impl Recognizer<'_> {
    /// The operations on floats that a term is. `is_float` says that it goes to a register for floats.
    pub fn float_values(&self, term: Term, is_float: bool) -> Vec<Found> {
        let word = self.cpu.word;
        if !is_float && !self.reads_floats(term) {
            return Vec::new();
        }
        let fits = |operator: &FloatOperator| {
            operator.gives_float() == is_float && operator.result_width(word) <= self.terms.width(term)
        };
        let computed = operators(word).filter(fits).flat_map(|operator| self.try_float(term, operator));
        computed
            .chain(WIDTHS.into_iter().filter(|_| is_float).flat_map(|width| self.moved_float(term, width)))
            .collect()
    }

    pub(super) fn float_tests(&self, term: Term) -> Vec<Found> {
        let tests = WIDTHS.into_iter().cartesian_product(Relations::all()).filter(|_| self.reads_floats(term));
        tests.flat_map(|(width, relations)| self.try_float(term, FloatOperator::Test(relations, width))).collect()
    }

    pub fn reads_floats(&self, term: Term) -> bool {
        self.terms.atoms(term).iter().any(|&atom| matches!(self.terms.kind(atom), Kind::FloatInput(_)))
    }

    /// The float register or the load whose low bits the term has, unchanged.
    pub fn unchanged_float(&self, term: Term, width: Width) -> Option<Term> {
        let &[atom] = &self.terms.low_atoms(term, width)[..] else { return None };
        let is_kept = |bits: u64| {
            let actual = self.terms.evaluate(term, &|_| self.held(bits, width, true).into());
            actual.is_some_and(|actual| (actual ^ u128::from(bits)) & mask(width) == 0)
        };
        let is_whole = match self.terms.kind(atom) {
            Kind::Load(..) => self.terms.width(atom) == width,
            kind => matches!(kind, Kind::FloatInput(_)),
        };
        (is_whole && INTEGERS.into_iter().all(is_kept)).then_some(atom)
    }

    /// A load, or a copy of a whole register.
    fn moved_float(&self, term: Term, width: Width) -> Vec<Found> {
        let Some(atom) = self.unchanged_float(term, width).filter(|_| width <= self.terms.width(term)) else {
            return Vec::new();
        };
        match self.terms.kind(atom) {
            Kind::FloatInput(location) if width == self.terms.width(term) => vec![Tree::Register(location)],
            Kind::Load(..)
                if self.terms.evaluate(term, &|_| 0).is_some_and(|zero| self.is_well_boxed(zero, width, term)) =>
            {
                self.loads(atom, true)
            }
            _ => Vec::new(),
        }
    }

    /// A register that holds so many bits of a value.
    fn held(&self, bits: u64, width: Width, is_float: bool) -> u64 {
        let above = if is_float && self.is_boxed { u64::MAX } else { GARBAGE.rotate_left(bits as u32 % 61) };
        bits & mask(width) as u64 | above.unbounded_shl(width)
    }

    fn is_well_boxed(&self, actual: u128, width: Width, term: Term) -> bool {
        !self.is_boxed || actual | mask(width) == mask(self.terms.width(term))
    }

    fn try_float(&self, term: Term, operator: FloatOperator) -> Vec<Found> {
        let word = self.cpu.word;
        let atoms = self.terms.low_atoms(term, operator.result_width(word));
        let suits = |&atom: &Term| match self.terms.kind(atom) {
            Kind::FloatInput(_) => operator.takes_floats() && operator.operand_width(word) <= self.terms.width(atom),
            Kind::Load(..) => operator.takes_floats() && operator.operand_width(word) == self.terms.width(atom),
            Kind::Input(_) => !operator.takes_floats() && operator.operand_width(word) <= self.terms.width(atom),
            _ => false,
        };
        if atoms.len() != arity(operator, word) || !atoms.iter().all(suits) {
            return Vec::new();
        }
        let readings = |atom: Term| match self.terms.kind(atom) {
            Kind::Input(location) | Kind::FloatInput(location) => vec![Tree::Register(location)],
            _ => self.loads(atom, true),
        };
        let orders =
            atoms.iter().copied().permutations(atoms.len()).filter(|order| self.computes(term, operator, order));
        let operands = orders.flat_map(|order| order.into_iter().map(readings).multi_cartesian_product());
        operands.map(|operands| Tree::Node(Operator::Float(operator), operands)).collect()
    }

    fn computes(&self, term: Term, operator: FloatOperator, atoms: &[Term]) -> bool {
        let (word, takes_floats) = (self.cpu.word, operator.takes_floats());
        let width = operator.operand_width(word);
        let floats = FLOATS.into_iter().map(|value| encoded(value, width)).filter(|_| takes_floats);
        let values = floats.chain(INTEGERS).map(|bits| self.held(bits, width, takes_floats));
        let seconds = values.clone().take(if atoms.len() > 1 { usize::MAX } else { 1 });
        values.cartesian_product(seconds).all(|(first, second)| {
            let Some(expected) = operator.apply(&[first, second][..atoms.len()], word) else { return true };
            let actual = self.terms.evaluate(term, &|atom| if atom == atoms[0] { first } else { second }.into());
            actual.is_some_and(|actual| {
                operator.agrees(actual as u64, expected, word)
                    && (!operator.gives_float() || self.is_well_boxed(actual, operator.result_width(word), term))
            })
        })
    }
}

fn arity(operator: FloatOperator, word: Width) -> usize {
    match operator {
        FloatOperator::Binary(..) | FloatOperator::Compare(..) | FloatOperator::Test(..) => 2,
        FloatOperator::FromBits(width) => width.div_ceil(word) as usize,
        _ => 1,
    }
}

/// Every operator that gives a value.
fn operators(word: Width) -> impl Iterator<Item = FloatOperator> {
    WIDTHS.into_iter().flat_map(move |width| {
        let unary = [FloatUnary::Negate, FloatUnary::Absolute, FloatUnary::SquareRoot]
            .map(|operation| FloatOperator::Unary(operation, width));
        let binary = FloatBinary::ALL.iter().map(move |&operation| FloatOperator::Binary(operation, width));
        let conversions = WIDTHS.into_iter().filter(move |&integer| integer <= word).flat_map(move |integer| {
            [
                FloatOperator::Convert(FloatConversion::FromSigned, integer, width),
                FloatOperator::Convert(FloatConversion::FromUnsigned, integer, width),
                FloatOperator::Convert(FloatConversion::ToSigned, width, integer),
                FloatOperator::Convert(FloatConversion::ToUnsigned, width, integer),
            ]
        });
        let words = (0..width.div_ceil(word)).map(move |index| FloatOperator::ToBits(width, index as u8));
        let others =
            [FloatOperator::FromBits(width), FloatOperator::Convert(FloatConversion::Resize, 96 - width, width)];
        let comparisons = Relations::all().map(move |relations| FloatOperator::Compare(relations, width));
        unary
            .into_iter()
            .chain(binary)
            .chain(conversions)
            .chain(words)
            .chain(others)
            .chain(comparisons)
            .filter(move |&operator| arity(operator, word) <= 2)
    })
}
