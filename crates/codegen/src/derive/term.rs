//! Terms: values in terms of the state in which a run of instructions began.
//!
//! Equal terms are one term. Only the simplest identities are applied here, because terms are
//! identified by evaluating them, not by their form.

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::{
    Binary, Comparison, FloatBinary, FloatComparison, FloatConversion, FloatUnary, Resize, Unary, WIDEST, Width, mask,
    sign_bit,
};
use isacc_cpu::MemoryId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::registers::Physical;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);
entity_impl!(Term, "term");

/// A register, or a hole for which one is still to be chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    Hole(u8),
    Fixed(Physical),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(u128),
    Input(Location),
    /// The same for a register that holds floats.
    FloatInput(Location),
    /// An immediate, in 128 bits.
    Argument(u8),
    /// The address of a hole that is a register in memory, in 128 bits.
    AddressOf(u8),
    /// The address of the first instruction.
    Start,
    Load(MemoryId, Term),
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Compare(Comparison, Term, Term),
    Resize(Resize, Term),
    Select(Term, Term, Term),
    FloatUnary(FloatUnary, Term),
    FloatBinary(FloatBinary, Term, Term),
    FloatCompare(FloatComparison, Term, Term),
    FloatConvert(FloatConversion, Term),
    /// Anything that a pattern must not depend on.
    Unknown,
}

impl Kind {
    fn is_atom(self) -> bool {
        matches!(
            self,
            Kind::Input(_)
                | Kind::FloatInput(_)
                | Kind::Argument(_)
                | Kind::AddressOf(_)
                | Kind::Start
                | Kind::Load(..)
        )
    }
}

pub type Atoms = SmallVec<[Term; 4]>;

/// The bits of each term that a walk has followed. Terms are small, so a list is quicker than a table.
type Seen = SmallVec<[(Term, u128); 16]>;

#[derive(Default)]
pub struct Terms {
    nodes: PrimaryMap<Term, (Kind, Width)>,
    known: FxHashMap<(Kind, Width), Term>,
}

impl Terms {
    pub fn make(&mut self, kind: Kind, width: Width) -> Term {
        *self.known.entry((kind, width)).or_insert_with(|| self.nodes.push((kind, width)))
    }

    pub fn kind(&self, term: Term) -> Kind {
        self.nodes[term].0
    }

    pub fn width(&self, term: Term) -> Width {
        self.nodes[term].1
    }

    pub fn constant(&mut self, value: u128, width: Width) -> Term {
        self.make(Kind::Constant(value & mask(width)), width)
    }

    pub fn as_constant(&self, term: Term) -> Option<u128> {
        if let Kind::Constant(value) = self.kind(term) { Some(value) } else { None }
    }

    pub fn unary(&mut self, operation: Unary, value: Term) -> Term {
        let width = self.width(value);
        match self.kind(value) {
            Kind::Constant(value) => self.constant(operation.apply(value, width), width),
            Kind::Unary(Unary::Not, inner) if operation == Unary::Not => inner,
            _ => self.make(Kind::Unary(operation, value), width),
        }
    }

    pub fn binary(&mut self, operation: Binary, left: Term, right: Term) -> Term {
        let width = self.width(left);
        match (self.as_constant(left), self.as_constant(right)) {
            (Some(left), Some(right)) => match operation.apply(left, right, width) {
                Some(value) => self.constant(value, width),
                None => self.make(Kind::Unknown, width),
            },
            (Some(_), None) if operation.is_commutative() => self.binary(operation, right, left),
            (Some(0), None) if operation.is_shift() => left,
            (None, Some(value)) if operation.identity(width) == Some(value) => left,
            (None, Some(0)) if matches!(operation, Binary::And | Binary::Multiply) => right,
            (None, Some(value)) if operation == Binary::Or && value == mask(width) => right,
            _ if left == right && matches!(operation, Binary::And | Binary::Or) => left,
            _ if left == right && matches!(operation, Binary::Subtract | Binary::Xor) => self.constant(0, width),
            _ => self.make(Kind::Binary(operation, left, right), width),
        }
    }

    pub fn with(&mut self, operation: Binary, left: Term, constant: u128) -> Term {
        let right = self.constant(constant, self.width(left));
        self.binary(operation, left, right)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Term, right: Term) -> Term {
        match (self.as_constant(left), self.as_constant(right)) {
            (Some(first), Some(second)) => self.constant(comparison.apply(first, second, self.width(left)).into(), 1),
            _ if left == right => self.constant(comparison.apply(0, 0, 1).into(), 1),
            _ => self.make(Kind::Compare(comparison, left, right), 1),
        }
    }

    /// Cuts a term to `width`, or widens it by `extension`.
    pub fn resize(&mut self, extension: Resize, value: Term, width: Width) -> Term {
        let from = self.width(value);
        let resize = if width < from { Resize::Truncate } else { extension };
        match self.kind(value) {
            _ if from == width => value,
            Kind::Constant(value) => self.constant(resize.apply(value, from, width), width),
            Kind::Resize(earlier, inner) if width < from => self.resize(earlier, inner, width),
            _ => self.make(Kind::Resize(resize, value), width),
        }
    }

    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.as_constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => self.make(Kind::Select(condition, then, otherwise), self.width(then)),
        }
    }

    /// The inputs, immediates, loads and start address on which a term depends, in order of appearance.
    pub fn atoms(&self, term: Term) -> Atoms {
        self.low_atoms(term, WIDEST)
    }

    /// Those on which so many of its low bits depend.
    pub fn low_atoms(&self, term: Term, width: Width) -> Atoms {
        let mut atoms = Atoms::new();
        self.walk(term, mask(width), &mut Seen::new(), &mut |term, kind| {
            if kind.is_atom() && !atoms.contains(&term) {
                atoms.push(term);
            }
        });
        atoms
    }

    /// The same, together with those of the addresses of its loads.
    pub fn deep_atoms(&self, terms: impl IntoIterator<Item = Term>) -> Atoms {
        let mut atoms = Atoms::new();
        for atom in terms.into_iter().flat_map(|term| self.atoms(term)) {
            let inner =
                if let Kind::Load(_, address) = self.kind(atom) { self.deep_atoms([address]) } else { Atoms::new() };
            for atom in inner.into_iter().chain([atom]) {
                if !atoms.contains(&atom) {
                    atoms.push(atom);
                }
            }
        }
        atoms
    }

    pub fn compares(&self, term: Term) -> bool {
        let mut found = false;
        self.walk(term, u128::MAX, &mut Seen::new(), &mut |_, kind| found |= matches!(kind, Kind::Compare(..)));
        found
    }

    /// The constants that a term compares something with.
    pub fn thresholds(&self, term: Term) -> Vec<u128> {
        let mut found = Vec::new();
        self.walk(term, u128::MAX, &mut Seen::new(), &mut |_, kind| {
            if let Kind::Compare(_, left, right) = kind {
                found.extend([left, right].into_iter().filter_map(|side| self.as_constant(side)));
            }
        });
        found
    }

    /// Visits the parts that can affect the `demanded` bits. Following masks and shifts shows that
    /// a register written in two halves no longer depends on what it held.
    fn walk(&self, term: Term, demanded: u128, seen: &mut Seen, visit: &mut impl FnMut(Term, Kind)) {
        let (kind, width) = self.nodes[term];
        let demanded = demanded & mask(width);
        match seen.iter_mut().find(|entry| entry.0 == term) {
            _ if demanded == 0 => return,
            Some((_, covered)) if demanded & !*covered == 0 => return,
            Some((_, covered)) => *covered |= demanded,
            None => seen.push((term, demanded)),
        }
        visit(term, kind);
        let mut descend = |child: Term, demanded: u128| self.walk(child, demanded, seen, visit);
        match kind {
            Kind::Binary(operation, left, right) => {
                let constant = self.as_constant(right);
                let count = constant.map(|count| count.min(128) as u32);
                let passed = match (operation, count) {
                    (Binary::And, _) => demanded & constant.unwrap_or(u128::MAX),
                    (Binary::Or | Binary::Xor, _) => demanded,
                    (Binary::ShiftLeft, Some(count)) => demanded.unbounded_shr(count),
                    (Binary::ShiftRightUnsigned, Some(count)) => demanded.unbounded_shl(count),
                    _ => u128::MAX,
                };
                descend(left, passed);
                descend(right, passed);
            }
            Kind::Resize(Resize::SignExtend, inner) => descend(inner, demanded | sign_bit(self.width(inner))),
            Kind::Resize(_, inner) | Kind::Unary(Unary::Not, inner) => descend(inner, demanded),
            Kind::Unary(_, inner) | Kind::FloatUnary(_, inner) | Kind::FloatConvert(_, inner) => {
                descend(inner, u128::MAX)
            }
            Kind::Compare(_, left, right) | Kind::FloatBinary(_, left, right) | Kind::FloatCompare(_, left, right) => {
                [left, right].into_iter().for_each(|side| descend(side, u128::MAX))
            }
            Kind::Select(condition, then, otherwise) => {
                [(condition, 1), (then, demanded), (otherwise, demanded)]
                    .into_iter()
                    .for_each(|(part, bits)| descend(part, bits));
            }
            _ => {}
        }
    }

    /// The value of a term, given those of its atoms. `None` where it is unknown.
    pub fn evaluate(&self, term: Term, atom: &impl Fn(Term) -> u128) -> Option<u128> {
        let (kind, width) = self.nodes[term];
        let value = |term: Term| self.evaluate(term, atom);
        Some(match kind {
            Kind::Constant(value) => value,
            Kind::Input(_)
            | Kind::FloatInput(_)
            | Kind::Argument(_)
            | Kind::AddressOf(_)
            | Kind::Start
            | Kind::Load(..) => atom(term) & mask(width),
            Kind::Unary(operation, inner) => operation.apply(value(inner)?, width),
            Kind::Binary(operation, left, right) => operation.apply(value(left)?, value(right)?, width)?,
            Kind::Compare(comparison, left, right) => {
                comparison.apply(value(left)?, value(right)?, self.width(left)).into()
            }
            Kind::Resize(resize, inner) => resize.apply(value(inner)?, self.width(inner), width),
            Kind::Select(condition, then, otherwise) => value(if value(condition)? != 0 { then } else { otherwise })?,
            Kind::FloatUnary(operation, inner) => operation.apply(value(inner)?, width),
            Kind::FloatBinary(operation, left, right) => operation.apply(value(left)?, value(right)?, width),
            Kind::FloatCompare(comparison, left, right) => {
                comparison.apply(value(left)?, value(right)?, self.width(left)).into()
            }
            Kind::FloatConvert(conversion, inner) => conversion.apply(value(inner)?, self.width(inner), width),
            Kind::Unknown => return None,
        })
    }

    /// A term in which registers have other values. Addresses of loads are left as they are.
    pub fn substituted(&mut self, term: Term, values: &[(Location, Term)]) -> Term {
        let (kind, width) = self.nodes[term];
        let mut inner = |term: Term| self.substituted(term, values);
        let kind = match kind {
            Kind::Input(location) => {
                return values.iter().find(|entry| entry.0 == location).map_or(term, |entry| entry.1);
            }
            Kind::Unary(operation, value) => Kind::Unary(operation, inner(value)),
            Kind::Binary(operation, left, right) => Kind::Binary(operation, inner(left), inner(right)),
            Kind::Compare(comparison, left, right) => Kind::Compare(comparison, inner(left), inner(right)),
            Kind::Resize(resize, value) => Kind::Resize(resize, inner(value)),
            Kind::Select(condition, then, otherwise) => Kind::Select(inner(condition), inner(then), inner(otherwise)),
            _ => return term,
        };
        self.make(kind, width)
    }
}
