//! Shifts, rotations and byte swaps of integers of any width.

use isacc_bits::{Binary, Comparison, Unary, Width};
use smallvec::smallvec;

use super::integer::is_signed;
use super::{Builder, Integer, Node, Words};
use crate::operator::{Chain, Operator};
use crate::pattern::{Cost, Goal};

impl Builder<'_> {
    pub(super) fn shift(&mut self, operation: Binary, value: &Integer, count: &Integer) -> Integer {
        if let Some(count) = self.value_of(count) {
            return self.shift_by(operation, value, count.min(value.width.into()) as Width);
        }
        let is_inline = self.planner.goal() == Goal::Speed && self.word.is_power_of_two() && self.has_barrel_shift();
        if value.words.len() > 2 || value.words.len() == 2 && !is_inline {
            return self.arithmetic_call(Operator::Binary(operation), &[value.clone(), count.clone()]);
        }
        let count = self.extend(count.words[0], count.width, false);
        let words = match self.shiftable(operation, value)[..] {
            [only] => smallvec![self.binary(operation, only, count)],
            [low, high, ..] => self.shift_pair(operation, low, high, count),
            [] => Words::new(),
        };
        Integer { words, width: value.width }
    }

    pub(super) fn has_barrel_shift(&self) -> bool {
        [Binary::ShiftLeft, Binary::ShiftRightUnsigned]
            .into_iter()
            .all(|operation| self.planner.inline(Operator::Binary(operation)).is_some())
    }

    /// A shift to the right brings the spare bits into view.
    fn shiftable(&mut self, operation: Binary, value: &Integer) -> Words {
        if operation == Binary::ShiftLeft {
            value.words.clone()
        } else {
            self.filled(value, is_signed(operation)).words
        }
    }

    fn shift_pair(&mut self, operation: Binary, low: Node, high: Node, count: Node) -> Words {
        let last = i128::from(self.word - 1);
        let within = self.with(Binary::And, count, last);
        let rest = self.with(Binary::Xor, within, last);
        // Bits leave the word `from` and enter the word `to`.
        let (from, to, toward, against) = match operation {
            Binary::ShiftLeft => (low, high, operation, Binary::ShiftRightUnsigned),
            _ => (high, low, Binary::ShiftRightUnsigned, Binary::ShiftLeft),
        };
        let left = self.binary(operation, from, within);
        let crossing = self.with(against, from, 1);
        let crossing = self.binary(against, crossing, rest);
        let entered = self.binary(toward, to, within);
        let entered = self.binary(Binary::Or, entered, crossing);
        let (emptied, limit) = (self.above(from, is_signed(operation)), self.number(last));
        let is_long = self.test(Comparison::GreaterUnsigned, count, limit);
        let to = self.choose(Operator::Select, is_long, left, entered);
        let from = self.choose(Operator::Select, is_long, emptied, left);
        if operation == Binary::ShiftLeft { smallvec![from, to] } else { smallvec![to, from] }
    }

    pub fn shift_by(&mut self, operation: Binary, value: &Integer, count: Width) -> Integer {
        let (length, width) = (value.words.len(), value.width);
        if count >= width {
            return self.integer(0, width);
        }
        let (whole, bits) = ((count / self.word) as usize, count % self.word);
        let source = self.shiftable(operation, value);
        let mut words;
        if operation == Binary::ShiftLeft {
            words = smallvec![self.number(0); whole];
            words.extend(self.within_words(operation, &source[..length - whole], bits));
        } else {
            words = self.within_words(operation, &source[whole..], bits);
            if whole > 0 {
                words.resize(length, self.above(source[length - 1], is_signed(operation)));
            }
        }
        Integer { words, width }
    }

    fn shift_price(&self, operation: Binary, count: Width) -> Cost {
        self.planner.price(Operator::Binary(operation), Some(count.into())).unwrap_or(1 << 20)
    }

    /// Shifts by less than a word: by joining neighbouring words, or a bit at a time through the carry.
    fn within_words(&mut self, operation: Binary, words: &[Node], bits: Width) -> Words {
        let (length, is_left) = (words.len(), operation == Binary::ShiftLeft);
        if bits == 0 {
            return words.into();
        }
        let (toward, against) = if is_left {
            (operation, Binary::ShiftRightUnsigned)
        } else {
            (Binary::ShiftRightUnsigned, Binary::ShiftLeft)
        };
        let chain = if is_left { Chain::Add } else { Chain::Halve };
        let join = self.shift_price(against, self.word - bits)
            + self.planner.price(Operator::Binary(Binary::Or), None).unwrap_or(0);
        let joining = length as Cost * self.shift_price(toward, bits) + (length as Cost - 1) * join;
        let stepping = self
            .planner
            .general_patterns(Operator::Chain(chain, length as u8))
            .next()
            .map(|(_, step)| bits * step.cost(self.planner.goal()));
        if length > 1
            && self.longest_chain(chain, length) == length
            && stepping.is_some_and(|stepping| stepping < joining)
        {
            let mut words = Words::from(words);
            for _ in 0..bits {
                words = self.chain(chain, length, &words.repeat(if is_left { 2 } else { 1 }));
            }
            if is_signed(operation) {
                words[length - 1] = self.extend(words[length - 1], self.word - bits, true);
            }
            return words;
        }
        let word = |index: usize| match if is_left {
            index.checked_sub(1)
        } else {
            Some(index + 1).filter(|&above| above < length)
        } {
            None => self.with(operation, words[index], bits.into()),
            Some(neighbour) => {
                let own = self.with(toward, words[index], bits.into());
                let crossing = self.with(against, words[neighbour], (self.target.cpu.word - bits).into());
                self.binary(Binary::Or, own, crossing)
            }
        };
        (0..length).map(word).collect()
    }

    pub(super) fn rotate(&mut self, value: &Integer, count: &Integer) -> Integer {
        let width = value.width;
        let (modulus, last) = (self.integer(width.into(), width), self.integer((width - 1).into(), width));
        let count = match self.value_of(count) {
            Some(count) if count.is_multiple_of(width.into()) => return value.clone(),
            Some(count) => self.integer(count % u128::from(width), width),
            None if width.is_power_of_two() => self.wide(Binary::And, count, &last),
            None => self.wide(Binary::RemainderUnsigned, count, &modulus),
        };
        if width == self.word {
            return Integer::word(self.binary(Binary::RotateLeft, value.words[0], count.words[0]), width);
        }
        let wrapped = match self.value_of(&count) {
            Some(_) => {
                let rest = self.wide(Binary::Subtract, &modulus, &count);
                self.wide(Binary::ShiftRightUnsigned, value, &rest)
            }
            None => {
                let (half, rest) =
                    (self.shift_by(Binary::ShiftRightUnsigned, value, 1), self.wide(Binary::Subtract, &last, &count));
                self.shift(Binary::ShiftRightUnsigned, &half, &rest)
            }
        };
        let moved = self.wide(Binary::ShiftLeft, value, &count);
        self.wide(Binary::Or, &moved, &wrapped)
    }

    pub(super) fn swap_bytes(&mut self, value: &Integer) -> Integer {
        let width = value.width;
        if width.is_multiple_of(self.word) && self.planner.is_native(Operator::Unary(Unary::SwapBytes)) {
            return Integer {
                words: value.words.iter().rev().map(|&word| self.unary(Unary::SwapBytes, word)).collect(),
                width,
            };
        }
        let mut swapped = self.integer(0, width);
        for from in (0..width).step_by(8) {
            let to = width - 8 - from;
            let operation = if to > from { Binary::ShiftLeft } else { Binary::ShiftRightUnsigned };
            let (moved, place) = (self.shift_by(operation, value, to.abs_diff(from)), self.integer(0xff << to, width));
            let byte = self.wide(Binary::And, &moved, &place);
            swapped = self.wide(Binary::Or, &swapped, &byte);
        }
        swapped
    }
}
