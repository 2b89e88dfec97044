//! Comparisons of integers of any width, as conditions and as values.

use isacc_bits::{Binary, Comparison};

use super::{Builder, Integer, Node, Words};
use crate::operator::Operator;

impl Builder<'_> {
    /// A condition.
    pub fn tested(&mut self, comparison: Comparison, left: &Integer, right: &Integer) -> Node {
        if let Some(half) = self.on_halves(Operator::Test(comparison), &[left.words[0], right.words[0]], left.width) {
            return half;
        }
        let (comparison, [left, right]) = self.comparable(comparison, [left, right]);
        self.words_tested(comparison, &left, &right)
    }

    /// A word that is 0 or 1.
    pub fn compared(&mut self, comparison: Comparison, left: &Integer, right: &Integer) -> Node {
        if let Some(half) = self.on_halves(Operator::Compare(comparison), &[left.words[0], right.words[0]], left.width)
        {
            return half;
        }
        let (comparison, [left, right]) = self.comparable(comparison, [left, right]);
        self.words_compared(comparison, &left, &right)
    }

    /// Extends both sides alike. Sign extension keeps the unsigned order too, so it serves when it is free.
    fn comparable(&mut self, comparison: Comparison, sides: [&Integer; 2]) -> (Comparison, [Words; 2]) {
        let bits = self.top_bits(sides[0]);
        let missing = |is_signed: bool| {
            let lacks =
                |side: &&&Integer| self.value_of(side).is_none() && !self.is_extended(side.top(), bits, is_signed);
            sides.iter().filter(lacks).count()
        };
        let is_signed =
            comparison.is_signed() || missing(true) < missing(false) + usize::from(self.is_signed_half(bits));
        let words = sides.map(|side| self.filled(side, is_signed).words);
        // Where both sides are small the two orders agree, and the CPU may be better at one of them.
        let are_small = words.iter().all(|side| side.len() == 1 && self.is_extended(side[0], self.word - 1, false));
        let price =
            |&comparison: &Comparison| self.planner.price(Operator::Test(comparison), self.graph.constant(words[1][0]));
        let choices = [comparison, comparison.signed(), comparison.unsigned()];
        (choices[..if are_small { 3 } else { 1 }].iter().copied().min_by_key(price).unwrap_or(comparison), words)
    }

    /// The words in which two values differ, combined into one.
    fn difference(&mut self, left: &[Node], right: &[Node]) -> Node {
        let zero = self.number(0);
        left.iter().zip(right).fold(zero, |all, (&left, &right)| {
            let differs = self.binary(Binary::Xor, left, right);
            self.binary(Binary::Or, all, differs)
        })
    }

    fn words_tested(&mut self, comparison: Comparison, left: &[Node], right: &[Node]) -> Node {
        let top = left.len() - 1;
        if top == 0 {
            return self.test(comparison, left[0], right[0]);
        }
        if comparison.is_equality() && right.iter().all(|&word| self.graph.constant(word) == Some(0)) {
            let any = self.difference(left, right);
            return self.test(comparison, any, right[0]);
        }
        let below = self.words_tested(comparison.unsigned(), &left[..top], &right[..top]);
        if let Some(holds) = self.graph.constant(below).filter(|_| !comparison.is_equality()) {
            return self.test(with_equality(comparison, holds != 0), left[top], right[top]);
        }
        let above = match comparison {
            Comparison::Equal | Comparison::NotEqual => self.number((comparison == Comparison::NotEqual).into()),
            _ => self.test(comparison, left[top], right[top]),
        };
        let same = self.test(Comparison::Equal, left[top], right[top]);
        self.choose(Operator::Decide, same, below, above)
    }

    pub(super) fn words_compared(&mut self, comparison: Comparison, left: &[Node], right: &[Node]) -> Node {
        let top = left.len() - 1;
        if top == 0 {
            return self.compute(Operator::Compare(comparison), &[left[0], right[0]]);
        }
        let (zero, one) = (self.number(0), self.number(1));
        if !self.planner.is_native(Operator::Compare(Comparison::LessUnsigned)) {
            let condition = self.words_tested(comparison, left, right);
            return self.choose(Operator::Select, condition, one, zero);
        }
        if comparison.is_equality() {
            let any = self.difference(left, right);
            return self.compute(Operator::Compare(comparison), &[any, zero]);
        }
        let below = self.words_compared(comparison.unsigned(), &left[..top], &right[..top]);
        let settled = self.graph.constant(below);
        let above =
            self.compute(Operator::Compare(with_equality(comparison, settled == Some(1))), &[left[top], right[top]]);
        if settled.is_some() {
            return above;
        }
        let same = self.compute(Operator::Compare(Comparison::Equal), &[left[top], right[top]]);
        let tied = self.binary(Binary::And, same, below);
        self.binary(Binary::Or, above, tied)
    }
}

/// The same order, made to hold or to fail for equal values.
fn with_equality(comparison: Comparison, holds: bool) -> Comparison {
    if comparison.apply(0, 0, 1) == holds { comparison } else { comparison.inverted().swapped() }
}
