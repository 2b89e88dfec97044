//! Arithmetic on integers of any width, as lists of words.
//!
//! The bits of the top word above the integer's width are garbage. An operation that would see
//! them extends first, and the extension vanishes where the bits are known to be right already.

use isacc_bits::{Binary, Comparison, Unary, Width, mask, signed};
use isacc_ir::{Extension, Type};
use itertools::Itertools;
use smallvec::smallvec;

use super::{Builder, Integer, Node, Operation, Words};
use crate::operator::{Chain, Operator};
use crate::pattern::Tree;

/// libgcc's names for integer widths. On a word that is no power of two, each stands for the next whole number of words.
const MODES: [(Width, &str); 7] =
    [(8, "qi"), (16, "hi"), (24, "psi"), (32, "si"), (48, "pdi"), (64, "di"), (128, "ti")];

impl Builder<'_> {
    pub fn integer(&mut self, value: u128, width: Width) -> Integer {
        if self.is_signed_half(width) {
            return self.signed_integer(signed(value, width), width);
        }
        let count = self.target.words(width);
        let word = |index: usize| self.number((value >> (index as Width * self.word)) as i128);
        Integer { words: (0..count).map(word).collect(), width }
    }

    /// A constant whose spare bits repeat its sign, as suits an immediate that is added.
    pub fn signed_integer(&mut self, value: i128, width: Width) -> Integer {
        let count = self.target.words(width);
        let word = |index: usize| self.number(value >> (index as Width * self.word));
        Integer { words: (0..count).map(word).collect(), width }
    }

    pub fn value_of(&self, integer: &Integer) -> Option<u128> {
        let join =
            |high: u128, &word: &Node| Some(high.unbounded_shl(self.word) | u128::from(self.graph.constant(word)?));
        Some(integer.words.iter().rev().try_fold(0, join)? & mask(integer.width))
    }

    /// The bits of the top word that belong to the integer.
    pub fn top_bits(&self, integer: &Integer) -> Width {
        (integer.width - 1) % self.word + 1
    }

    /// The integer extended to the whole of its words.
    pub fn filled(&mut self, integer: &Integer, is_signed: bool) -> Integer {
        let (mut words, bits) = (integer.words.clone(), self.top_bits(integer));
        let top = words.len() - 1;
        words[top] = match integer.width {
            1 if is_signed => self.unary(Unary::Negate, words[top]),
            _ => self.extend(words[top], bits, is_signed),
        };
        Integer { width: words.len() as Width * self.word, words }
    }

    pub fn resize(&mut self, integer: &Integer, width: Width, is_signed: bool) -> Integer {
        let count = self.target.words(width);
        if width <= integer.width {
            return Integer { words: integer.words[..count].into(), width };
        }
        let mut words = self.filled(integer, is_signed).words;
        if words.len() < count {
            let above = self.above(words[words.len() - 1], is_signed);
            words.resize(count, above);
        }
        Integer { words, width }
    }

    /// The word that continues an integer whose top word is full.
    pub(super) fn above(&mut self, top: Node, is_signed: bool) -> Node {
        if is_signed { self.with(Binary::ShiftRightSigned, top, (self.word - 1).into()) } else { self.number(0) }
    }

    pub fn wide_unary(&mut self, operation: Unary, value: &Integer) -> Integer {
        let width = value.width;
        if let Some(half) = self.on_halves(Operator::Unary(operation), &value.words, width) {
            return Integer::word(half, width);
        }
        let spare = value.words.len() as Width * self.word - width;
        match operation {
            Unary::Not if width == 1 => Integer::word(self.with(Binary::Xor, value.words[0], 1), 1),
            Unary::Not => {
                Integer { words: value.words.iter().map(|&word| self.unary(operation, word)).collect(), width }
            }
            Unary::Negate if value.words.len() == 1 => Integer::word(self.unary(operation, value.words[0]), width),
            Unary::Negate => {
                let zero = self.integer(0, width);
                self.wide(Binary::Subtract, &zero, value)
            }
            Unary::SwapBytes => self.swap_bytes(value),
            _ if value.words.len() > 1 => self.arithmetic_call(Operator::Unary(operation), std::slice::from_ref(value)),
            _ => {
                let operand = match operation {
                    Unary::TrailingZeros if spare > 0 => self.with(Binary::Or, value.words[0], 1 << width),
                    _ => self.extend(value.words[0], width, false),
                };
                let count = self.unary(operation, operand);
                let excess = if operation == Unary::LeadingZeros { spare } else { 0 };
                Integer::word(self.with(Binary::Add, count, -i128::from(excess)), width)
            }
        }
    }

    pub fn wide(&mut self, operation: Binary, left: &Integer, right: &Integer) -> Integer {
        let (width, is_single) = (left.width, left.words.len() == 1);
        if let Some(half) = self.on_halves(Operator::Binary(operation), &[left.words[0], right.words[0]], width) {
            return Integer::word(half, width);
        }
        let words = match operation {
            Binary::And | Binary::Or | Binary::Xor => {
                left.words.iter().zip(&right.words).map(|(&left, &right)| self.binary(operation, left, right)).collect()
            }
            Binary::Add | Binary::Subtract | Binary::Multiply if is_single => {
                let right = self.value_of(right).map_or(right.words[0], |value| self.number(signed(value, width)));
                smallvec![self.binary(operation, left.words[0], right)]
            }
            Binary::Add | Binary::Subtract => self.carrying(operation, &left.words, &right.words),
            Binary::Multiply if self.planner.inline(Operator::Binary(Binary::MultiplyHighUnsigned)).is_some() => {
                self.product(&left.words, &right.words)
            }
            Binary::MultiplyHighSigned | Binary::MultiplyHighUnsigned => {
                return self.high_product(operation, left, right);
            }
            Binary::RotateLeft => return self.rotate(left, right),
            _ if operation.is_shift() => return self.shift(operation, left, right),
            _ if is_single => {
                let [left, right] = [left, right].map(|side| self.extend(side.words[0], width, is_signed(operation)));
                smallvec![self.binary(operation, left, right)]
            }
            _ => return self.arithmetic_call(Operator::Binary(operation), &[left.clone(), right.clone()]),
        };
        Integer { words, width }
    }

    /// The most words, up to `limit`, for which a chain takes its operands in registers.
    pub(super) fn longest_chain(&self, chain: Chain, limit: usize) -> usize {
        let exists = |&count: &usize| {
            let mut patterns = self.planner.general_patterns(Operator::Chain(chain, count as u8));
            patterns.any(|(_, pattern)| pattern.tree.children().iter().all(|leaf| matches!(leaf, Tree::Register(_))))
        };
        (2..=limit.min(8)).rev().find(exists).unwrap_or(1)
    }

    pub(super) fn chain(&mut self, chain: Chain, count: usize, operands: &[Node]) -> Words {
        let whole = self.pure(Operation::Apply(Operator::Chain(chain, count as u8)), operands);
        (0..count).map(|index| self.pure(Operation::Result(index as u8), &[whole])).collect()
    }

    /// Adds or subtracts in the longest pieces that the CPU can, and compares to find the carries between them.
    pub(super) fn carrying(&mut self, operation: Binary, left: &[Node], right: &[Node]) -> Words {
        let is_zero = |builder: &Self, word: Node| builder.graph.constant(word) == Some(0);
        let (mut result, mut start) = (Words::new(), 0);
        while start < left.len()
            && (is_zero(self, right[start]) || operation == Binary::Add && is_zero(self, left[start]))
        {
            result.push(if is_zero(self, right[start]) { left[start] } else { right[start] });
            start += 1;
        }
        let chain = if operation == Binary::Add { Chain::Add } else { Chain::Subtract };
        let mut carry = None;
        while start < left.len() {
            let end = start + self.longest_chain(chain, left.len() - start);
            let mut carries = Vec::new();
            let mut sum = Words::from(&left[start..end]);
            let incoming = carry.map(|carry| {
                self.resize(&Integer::word(carry, self.word), sum.len() as Width * self.word, false).words
            });
            for addend in [Some(right[start..end].into()), incoming].into_iter().flatten() {
                let addend: Words = addend;
                if addend.iter().all(|&word| is_zero(self, word)) {
                    continue;
                }
                let next = match sum.len() {
                    1 => smallvec![self.binary(operation, sum[0], addend[0])],
                    count => self.chain(chain, count, &[&sum[..], &addend].concat()),
                };
                if end < left.len() {
                    let (smaller, larger) = if operation == Binary::Add { (&next, &addend) } else { (&sum, &addend) };
                    carries.push(self.words_compared(Comparison::LessUnsigned, smaller, larger));
                }
                sum = next;
            }
            carry = carries.into_iter().reduce(|first, second| self.binary(Binary::Or, first, second));
            result.extend(sum);
            start = end;
        }
        result
    }

    /// Long multiplication, cut to the operands' length.
    fn product(&mut self, left: &[Node], right: &[Node]) -> Words {
        let count = left.len();
        if count == 2 && [left, right].iter().all(|side| self.above(side[0], true) == side[1]) {
            return [Binary::Multiply, Binary::MultiplyHighSigned]
                .into_iter()
                .map(|part| self.binary(part, left[0], right[0]))
                .collect();
        }
        let zero = self.number(0);
        let mut total: Words = smallvec![zero; count];
        // A row's low and high halves at even places do not overlap, nor do those at odd places.
        for (row, parity) in (0..count).cartesian_product(0..2) {
            let mut partial: Words = smallvec![zero; count];
            for column in (parity..count - row).step_by(2) {
                partial[row + column] = self.binary(Binary::Multiply, left[column], right[row]);
                if row + column + 1 < count {
                    partial[row + column + 1] = self.binary(Binary::MultiplyHighUnsigned, left[column], right[row]);
                }
            }
            total = self.carrying(Binary::Add, &total, &partial);
        }
        total
    }

    fn high_product(&mut self, operation: Binary, left: &Integer, right: &Integer) -> Integer {
        let width = left.width;
        if width == self.word && self.planner.inline(Operator::Binary(operation)).is_some() {
            return Integer::word(self.binary(operation, left.words[0], right.words[0]), width);
        }
        let [left, right] = [left, right].map(|side| self.resize(side, 2 * width, is_signed(operation)));
        let whole = self.wide(Binary::Multiply, &left, &right);
        let high = self.shift_by(Binary::ShiftRightUnsigned, &whole, width);
        self.resize(&high, width, false)
    }

    /// Calls the runtime's version of an operation, at the first width for which there is one.
    pub(super) fn arithmetic_call(&mut self, operator: Operator, operands: &[Integer]) -> Integer {
        let (width, word, int) = (operands[0].width, self.word, self.target.layout.int);
        let whole = |bits: Width| bits.next_multiple_of(word).min(self.target.widest_helper());
        let modes = MODES.into_iter().rev().map(|(bits, name)| (whole(bits), name));
        let Some((bits, mode)) = modes.filter(|&(bits, _)| bits >= width).min_by_key(|mode| mode.0) else {
            let word =
                self.fail(format!("the runtime has no `{}` for {width} bits on a {word}-bit CPU", operator.name()));
            return Integer { words: smallvec![word; operands[0].words.len()], width };
        };
        let (stem, is_signed) = match operator {
            Operator::Binary(operation) => (helper_stem(operation), is_signed(operation)),
            Operator::Unary(operation) => (operation.name(), false),
            _ => (helper_stem(Binary::Multiply), false),
        };
        let mut arguments = operands.iter().map(|operand| self.resize(operand, bits, is_signed)).collect_vec();
        let spare = self.integer((bits - width).into(), width);
        match operator {
            Operator::Binary(operation) if operation.is_shift() => arguments[1] = self.resize(&operands[1], int, false),
            Operator::Unary(Unary::TrailingZeros) if bits > width => {
                let stop = self.integer(1 << width, bits);
                arguments[0] = self.wide(Binary::Or, &arguments[0], &stop);
            }
            _ => {}
        }
        let name = format!("__{stem}{mode}{}", operands.len() + 1);
        let result = self.runtime_call(
            &name,
            &arguments,
            (Type::Int(if operands.len() == 1 { int } else { bits }), Extension::Zero),
        );
        let result = self.resize(&result, width, false);
        if operator == Operator::Unary(Unary::LeadingZeros) {
            self.wide(Binary::Subtract, &result, &spare)
        } else {
            result
        }
    }
}

pub(super) fn is_signed(operation: Binary) -> bool {
    matches!(
        operation,
        Binary::DivideSigned | Binary::RemainderSigned | Binary::ShiftRightSigned | Binary::MultiplyHighSigned
    )
}

fn helper_stem(operation: Binary) -> &'static str {
    match operation {
        Binary::DivideSigned => "div",
        Binary::RemainderSigned => "mod",
        Binary::RemainderUnsigned => "umod",
        Binary::ShiftLeft => "ashl",
        other => other.name(),
    }
}
