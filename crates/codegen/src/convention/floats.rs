//! Which arguments and results travel in registers for floats, and in which.

use isacc_cpu::{FloatAbi, FloatAggregates, FloatVariadic};
use isacc_ir::{Parameter, Shape, Signature, Type};
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use crate::registers::Physical;
use crate::target::Target;

/// The most floats in a homogeneous aggregate.
const MOST_MEMBERS: usize = 4;

/// The offset and type of each part of a value that takes a register of its own.
pub type Parts = SmallVec<[(u64, Type); 4]>;

/// A part with its register.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u64,
    pub value: Type,
    pub register: Physical,
    /// It is in the upper half of that register.
    pub is_upper: bool,
}

pub type Pieces = SmallVec<[Piece; 4]>;

/// The registers that are left of two lists.
#[derive(Clone, Copy, Debug, Default)]
pub struct Supply {
    /// The index of the first general register.
    pub next_general: usize,
    /// A bit for each half of a float register that is taken.
    pub floats_taken: u64,
}

impl Supply {
    /// The index of the first float register beyond all that are taken.
    pub fn next_float(self) -> usize {
        (64 - self.floats_taken.leading_zeros() as usize).div_ceil(2)
    }
}

pub fn is_float(value: Type) -> bool {
    matches!(value, Type::Float(_))
}

impl Target {
    /// The rules for floats, unless a function is one to which they do not apply.
    pub(super) fn float_abi(&self, signature: &Signature) -> Option<&FloatAbi> {
        self.abi.floats.as_ref().filter(|floats| signature.named.is_none() || floats.variadic != FloatVariadic::None)
    }

    /// The parts of a value, if any of them is for a float register.
    pub fn float_parts(&self, floats: &FloatAbi, parameter: &Parameter) -> Option<Parts> {
        let parts = match (parameter, floats.aggregates) {
            (Parameter::Scalar(value, _), _) => smallvec![(0, *value)],
            (_, FloatAggregates::None) => return None,
            (Parameter::Aggregate(shape) | Parameter::ResultAddress(shape), FloatAggregates::Words) => {
                self.by_words(shape)?
            }
            (Parameter::Aggregate(shape) | Parameter::ResultAddress(shape), FloatAggregates::Homogeneous) => {
                self.homogeneous(shape)?
            }
            (Parameter::Aggregate(shape) | Parameter::ResultAddress(shape), FloatAggregates::Flattened) => {
                self.flattened(shape)?
            }
        };
        let fits = |&(_, value): &(u64, Type)| {
            if is_float(value) { self.has_floats(value.width()) } else { value.width() <= self.layout.word }
        };
        (parts.iter().any(|part| is_float(part.1)) && parts.iter().all(fits)).then_some(parts)
    }

    /// Whether an aggregate must go in memory, however small, because a member is out of line.
    pub(super) fn is_misaligned(&self, shape: &Shape) -> bool {
        self.abi.floats.as_ref().is_some_and(|floats| floats.aggregates == FloatAggregates::Words)
            && shape.scalars.iter().any(|&(offset, value)| !offset.is_multiple_of(self.layout.alignment_of(value)))
    }

    fn by_words(&self, shape: &Shape) -> Option<Parts> {
        let stride = self.word_size();
        let part = |start: u64| {
            let overlaps = |&&(offset, value): &&(u64, Type)| {
                offset < start + stride && start < offset + self.layout.size_of(value)
            };
            let mut inside = shape.scalars.iter().filter(overlaps).peekable();
            let width = stride.min(shape.size - start) as u32 * self.layout.unit;
            inside.peek()?;
            Some((start, if inside.all(|scalar| is_float(scalar.1)) { Type::Float(width) } else { Type::Int(width) }))
        };
        let is_small = self.shape_words(shape) <= self.abi.aggregate_words.into() && !self.is_misaligned(shape);
        is_small.then(|| (0..shape.size).step_by(stride as usize).filter_map(part).collect())
    }

    fn homogeneous(&self, shape: &Shape) -> Option<Parts> {
        let value = shape.scalars.iter().map(|scalar| scalar.1).all_equal_value().ok()?;
        let parts: Parts = shape.scalars.iter().copied().unique().sorted_by_key(|part| part.0).collect();
        (parts.len() <= MOST_MEMBERS && parts.len() as u64 * self.layout.size_of(value) == shape.size).then_some(parts)
    }

    fn flattened(&self, shape: &Shape) -> Option<Parts> {
        match shape.scalars[..] {
            [_] => {}
            [(first, value), (second, _)] if first + self.layout.size_of(value) <= second => {}
            _ => return None,
        }
        Some(shape.scalars[..].into())
    }

    /// Gives every part a register, or else none. The floats get the lowest run of registers that is free.
    pub(super) fn take(
        &self,
        supply: &mut Supply,
        parts: &Parts,
        general: &[Physical],
        floats: &[Physical],
    ) -> Option<Pieces> {
        let is_packed = self.abi.floats.as_ref().is_some_and(|floats| floats.is_packed);
        let widths = || parts.iter().filter(|part| is_float(part.1)).map(|part| part.1.width());
        let step = if is_packed && widths().all(|width| width < self.registers.float_width) { 1 } else { 2 };
        let (length, mut next_general) = (widths().count() * step, supply.next_general);
        let run = |start: usize| ((1u64 << length) - 1) << start;
        let start = (0..=(2 * floats.len()).checked_sub(length)?)
            .step_by(step)
            .find(|&start| supply.floats_taken & run(start) == 0)?;
        let mut halves = (start..).step_by(step);
        let piece = |&(offset, value): &(u64, Type)| {
            let half = if is_float(value) { halves.next() } else { None };
            next_general += usize::from(half.is_none());
            let register = *half.map_or_else(|| general.get(next_general - 1), |half| floats.get(half / 2))?;
            Some(Piece { offset, value, register, is_upper: half.is_some_and(|half| half % 2 == 1) })
        };
        let pieces = parts.iter().map(piece).collect::<Option<_>>()?;
        *supply = Supply { next_general, floats_taken: supply.floats_taken | run(start) };
        Some(pieces)
    }
}
