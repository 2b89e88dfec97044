//! The integer operations of translated code, whose meaning the translator and both ways of running it share.

use isacc_bits::{Binary, Comparison, Resize, Unary, Width};

/// The outcomes of something that has at most eight.
pub type Table = [u8; 8];

/// Classifies two values whose sign bits are `shift` places below the top.
#[inline]
pub fn order(left: u64, right: u64, shift: u8) -> usize {
    let less = ((left << shift) as i64) < (right << shift) as i64;
    usize::from(left == right) | usize::from(left < right) << 1 | usize::from(less) << 2
}

/// The outcome of a comparison for each [`order`]. Every impossible index counts as equal.
pub fn comparison_table(comparison: Comparison) -> Table {
    let examples = [(1, 0), (0, 0), (0, 3), (0, 0), (3, 0), (0, 0), (0, 1), (0, 0)];
    examples.map(|(left, right)| comparison.apply(left, right, 2).into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Unary(Unary),
    Binary(Binary),
    Compare(Comparison),
    Resize(Resize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub operation: Operation,
    pub from: Width,
    pub to: Width,
}

impl Function {
    pub fn binary(operation: Binary, width: Width) -> Function {
        Function { operation: Operation::Binary(operation), from: width, to: width }
    }

    /// Division by zero gives zero: a trace leaves before it would use that.
    pub fn apply(self, left: u128, right: u128) -> u128 {
        let Function { operation, from, to } = self;
        match operation {
            Operation::Unary(unary) => unary.apply(left, from),
            Operation::Binary(binary) => binary.apply(left, right, from).unwrap_or(0),
            Operation::Compare(comparison) => comparison.apply(left, right, from).into(),
            Operation::Resize(resize) => resize.apply(left, from, to),
        }
    }
}
