//! Finds the values of a loop that are linear in one of its induction variables.

use isacc_bits::{Binary, Resize, Unary, Width, mask, signed};
use isacc_ir::{Block, Function, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Shape;
use super::counting::Induction;
use crate::analysis::flow::Homes;
use crate::analysis::interval::{Interval, WIDEST_TRACKED};
use crate::analysis::node::{Inspect, Node};
use crate::analysis::ranges::Ranges;
use crate::edit::builder::{Build, Builder};

const MOST_TERMS: usize = 4;

/// `scale * multiplier * resize(variable) + terms`. Values of one family differ by a constant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Family {
    /// An index among the loop's induction variables.
    pub variable: usize,
    resize: Option<Resize>,
    pub width: Width,
    scale: u128,
    /// An invariant value.
    multiplier: Option<Value>,
    /// Invariant values with their factors, in order.
    terms: SmallVec<[(Value, u128); 2]>,
}

#[derive(Clone)]
pub struct Linear {
    pub family: Family,
    pub constant: u128,
}

impl Family {
    pub fn is_plain(&self) -> bool {
        self.resize.is_none() && self.multiplier.is_none() && self.scale == 1 && self.terms.is_empty()
    }

    /// The value for a given value of the variable.
    pub fn at(&self, builder: &mut Builder, variable: Value) -> Value {
        let resized = builder.resize(self.resize.unwrap_or(Resize::Truncate), variable, self.width);
        let scaled = self.scaled(builder, resized);
        self.terms.iter().fold(scaled, |sum, &(term, factor)| {
            let scaled = builder.apply(Binary::Multiply, term, factor);
            builder.binary(Binary::Add, sum, scaled)
        })
    }

    pub fn step(&self, builder: &mut Builder, step: Value) -> Value {
        let resized = builder.resize(Resize::SignExtend, step, self.width);
        self.scaled(builder, resized)
    }

    fn scaled(&self, builder: &mut Builder, value: Value) -> Value {
        let product = self.multiplier.map_or(value, |multiplier| builder.binary(Binary::Multiply, value, multiplier));
        builder.apply(Binary::Multiply, product, self.scale)
    }
}

impl Linear {
    fn times(&self, factor: u128) -> Linear {
        let mut product = self.clone();
        let parts = product
            .family
            .terms
            .iter_mut()
            .map(|term| &mut term.1)
            .chain([&mut product.family.scale, &mut product.constant]);
        parts.for_each(|part| *part = part.wrapping_mul(factor) & mask(self.family.width));
        product
    }

    fn plus(&self, other: &Linear) -> Option<Linear> {
        let (mut sum, all) = (self.clone(), mask(self.family.width));
        sum.constant = sum.constant.wrapping_add(other.constant) & all;
        sum.family.scale = sum.family.scale.wrapping_add(other.family.scale) & all;
        sum.family.terms.extend(other.family.terms.iter().copied());
        sum.family.terms.sort_unstable();
        let kind = |family: &Family| (family.variable, family.resize, family.multiplier);
        let is_alike = kind(&self.family) == kind(&other.family);
        (is_alike && sum.family.terms.len() <= MOST_TERMS && sum.family.scale != 0).then_some(sum)
    }

    fn times_invariant(&self, multiplier: Value) -> Option<Linear> {
        let terms = [(multiplier, self.constant)].into_iter().filter(|term| term.1 != 0).collect();
        let family = Family { multiplier: Some(multiplier), terms, ..self.family };
        (self.family.multiplier.is_none() && self.family.terms.is_empty()).then_some(Linear { family, constant: 0 })
    }

    /// An invariant value, as something that can be added to this one.
    fn invariant(&self, function: &Function, value: Value) -> Linear {
        let (term, constant) = match function.bits(value) {
            Some(bits) => (None, bits),
            None => {
                let (base, constant) = function.as_sum(value);
                (Some(base), constant)
            }
        };
        Linear {
            family: Family { scale: 0, terms: term.map(|term| (term, 1)).into_iter().collect(), ..self.family },
            constant,
        }
    }
}

pub struct Linears<'a> {
    pub function: &'a Function,
    pub shape: &'a Shape<'a>,
    pub homes: &'a Homes,
    pub ranges: &'a Ranges<'a>,
    pub variables: &'a [Induction],
}

impl Linears<'_> {
    pub fn find(&self) -> FxHashMap<Value, Linear> {
        let mut found = FxHashMap::default();
        for (variable, induction) in self.variables.iter().enumerate() {
            let family = Family {
                variable,
                resize: None,
                width: self.function.width(induction.phi),
                scale: 1,
                multiplier: None,
                terms: SmallVec::new(),
            };
            found.insert(induction.phi, Linear { family, constant: 0 });
        }
        for block in self.shape.own_blocks() {
            for &value in &self.function.blocks[block].instructions {
                if let Some(linear) = self.derive(&found, block, value).filter(|linear| linear.family.scale != 0) {
                    found.insert(value, linear);
                }
            }
        }
        found
    }

    fn derive(&self, found: &FxHashMap<Value, Linear>, block: Block, value: Value) -> Option<Linear> {
        let function = self.function;
        let is_invariant = |operand: Value| self.shape.is_invariant(self.homes, operand);
        match function.node(value) {
            Node::Binary(binary @ (Binary::Add | Binary::Subtract), left, right) => {
                let like = found.get(&left).or(found.get(&right))?;
                let side = |operand: Value| {
                    found
                        .get(&operand)
                        .cloned()
                        .or_else(|| is_invariant(operand).then(|| like.invariant(function, operand)))
                };
                side(left)?.plus(&side(right)?.times(if binary == Binary::Add { 1 } else { u128::MAX }))
            }
            Node::Binary(Binary::Multiply, left, right) => {
                let (varying, factor) = [(left, right), (right, left)].into_iter().find(|pair| is_invariant(pair.1))?;
                let linear = found.get(&varying)?;
                function.bits(factor).map(|bits| linear.times(bits)).or_else(|| linear.times_invariant(factor))
            }
            Node::Binary(Binary::ShiftLeft, left, right) => Some(found.get(&left)?.times(Binary::ShiftLeft.apply(
                1,
                function.bits(right)?,
                function.width(value),
            )?)),
            Node::Unary(Unary::Negate, input) => Some(found.get(&input)?.times(u128::MAX)),
            Node::Resize(resize, input) => self.resize(found.get(&input)?, resize, function.width(value), block),
            _ => None,
        }
    }

    /// An extension is linear only if neither the variable nor the extended value wraps.
    fn resize(&self, linear: &Linear, resize: Resize, width: Width, block: Block) -> Option<Linear> {
        let Linear { family, constant } = linear;
        if family.resize.is_some()
            || family.multiplier.is_some()
            || !family.terms.is_empty()
            || family.width > WIDEST_TRACKED
        {
            return None;
        }
        let (scale, constant) = (signed(family.scale, family.width), signed(*constant, family.width));
        if resize != Resize::Truncate {
            let (variable, is_signed) = (self.variables[family.variable], resize == Resize::SignExtend);
            let (lowest, highest) = Interval::full(family.width).bounds(is_signed);
            let stays = |place: Block, scale: i128, constant: i128| {
                let (low, high) = self.ranges.at(self.function, variable.phi, place).bounds(is_signed);
                [low, high].iter().all(|end| {
                    end.checked_mul(scale)
                        .is_some_and(|scaled| (lowest - constant..=highest - constant).contains(&scaled))
                })
            };
            (stays(self.shape.latch, 1, variable.stride(self.function)?) && stays(block, scale, constant))
                .then_some(())?;
        }
        let family = Family { resize: Some(resize), width, scale: scale as u128 & mask(width), ..family.clone() };
        Some(Linear { family, constant: constant as u128 & mask(width) })
    }
}
