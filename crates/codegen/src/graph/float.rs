//! Floats in registers of their own.
//!
//! A float is an [`Integer`] either way: the words of its bits, or one node that is a float. Whoever
//! needs one form asks for it, and a conversion that is undone again costs nothing.

use isacc_bits::{Binary, Comparison, FloatBinary, FloatComparison, FloatConversion, Width, mask, sign_bit};
use isacc_ir::{Access, Space};
use itertools::Itertools;

use super::{Address, Builder, Integer, Node, Operation};
use crate::float::{FloatOperator, Relations, encoded};
use crate::operator::Operator;

/// How one comparison is made by one instruction.
#[derive(Clone, Copy)]
struct Single {
    operator: FloatOperator,
    swaps: bool,
    inverts: bool,
}

impl Builder<'_> {
    pub fn is_float(&self, node: Node) -> bool {
        self.graph.nodes[node].is_float
    }

    /// The operation, if the CPU has it. The operands are in the form that it takes.
    pub fn float_operation(&mut self, operator: FloatOperator, operands: &[Node]) -> Option<Node> {
        self.planner
            .has(Operator::Float(operator))
            .then(|| self.pure(Operation::Apply(Operator::Float(operator)), operands))
    }

    /// A float in a register of its own, if the CPU has such for its width.
    pub fn floated(&mut self, value: &Integer) -> Integer {
        let width = value.width;
        if self.is_float(value.words[0]) || !self.target.has_floats(width) {
            return value.clone();
        }
        let source = |(index, &word): (usize, &Node)| {
            let is_word = self.graph.operator(word) == Some(Operator::Float(FloatOperator::ToBits(width, index as u8)));
            is_word.then(|| self.graph.nodes[word].operands[0])
        };
        let whole = value.words.iter().enumerate().map(source).all_equal_value().ok().flatten();
        match whole.or_else(|| self.float_operation(FloatOperator::FromBits(width), &value.words)) {
            Some(float) => Integer::word(float, width),
            None => self.through_memory(value, Self::load_float),
        }
    }

    /// The words of a value's bits.
    pub fn bits(&mut self, value: &Integer) -> Integer {
        let (node, width) = (value.words[0], value.width);
        if !self.is_float(node) {
            return value.clone();
        }
        if self.graph.operator(node) == Some(Operator::Float(FloatOperator::FromBits(width))) {
            return Integer { words: self.graph.nodes[node].operands.clone(), width };
        }
        let words = (0..self.target.words(width))
            .map(|index| self.float_operation(FloatOperator::ToBits(width, index as u8), &[node]));
        match words.collect() {
            Some(words) => Integer { words, width },
            None => self
                .through_memory(value, |builder, address, width, access| builder.load(address, width, access, false)),
        }
    }

    fn through_memory(&mut self, value: &Integer, load: fn(&mut Self, &Address, Width, Access) -> Integer) -> Integer {
        let size = self.target.float_size();
        let (address, access) = (self.temporary(size, size), Access::aligned(size));
        self.store(&address, value, access);
        load(self, &address, value.width, access)
    }

    /// CPUs that load integers from anywhere may still want floats aligned.
    pub(super) fn suits_float(&self, width: Width, access: Access) -> bool {
        self.target.has_floats(width)
            && access.space == Space::default()
            && u64::from(access.alignment) >= self.target.word_alignment().min((32 / self.target.layout.unit).into())
    }

    pub fn load_float(&mut self, address: &Address, width: Width, access: Access) -> Integer {
        if self.suits_float(width, access) {
            return Integer::word(self.load_cell(self.target.float_cell(width), address, access), width);
        }
        let bits = self.load(address, width, access, false);
        self.floated(&bits)
    }

    fn single(&self, relations: Relations, width: Width, as_value: bool) -> Option<Single> {
        let kinds: [fn(Relations, Width) -> FloatOperator; 2] = [FloatOperator::Test, FloatOperator::Compare];
        let ways = itertools::iproduct!(&kinds[usize::from(as_value)..], [false, true], [false, true]).map(
            |(kind, inverts, swaps)| {
                let relations = if inverts { relations.inverted() } else { relations };
                Single { operator: kind(if swaps { relations.swapped() } else { relations }, width), swaps, inverts }
            },
        );
        ways.into_iter().find(|single| self.planner.has(Operator::Float(single.operator)))
    }

    /// One comparison, or two of which both or either must hold.
    fn singles(&self, wanted: Relations, width: Width) -> Option<(Single, Option<(Single, bool)>)> {
        let pairs = || {
            Relations::all()
                .tuple_combinations()
                .filter(|(first, second)| [first.0 & second.0, first.0 | second.0].contains(&wanted.0))
                .find_map(|(first, second)| {
                    Some((
                        self.single(first, width, false)?,
                        Some((self.single(second, width, false)?, first.0 & second.0 == wanted.0)),
                    ))
                })
        };
        self.target
            .has_floats(width)
            .then(|| self.single(wanted, width, false).map(|only| (only, None)).or_else(pairs))?
    }

    pub fn can_compare(&self, relations: Relations, width: Width) -> bool {
        self.singles(relations, width).is_some()
    }

    fn single_tested(&mut self, Single { operator, swaps, inverts }: Single, [left, right]: [Node; 2]) -> Node {
        let (sides, zero, one) = (if swaps { [right, left] } else { [left, right] }, self.number(0), self.number(1));
        let result = self.append(Operation::Apply(Operator::Float(operator)), &sides);
        match operator {
            FloatOperator::Compare(..) => {
                self.test(if inverts { Comparison::Equal } else { Comparison::NotEqual }, result, zero)
            }
            _ if inverts => self.choose(Operator::Decide, result, zero, one),
            _ => result,
        }
    }

    /// A condition, if the CPU [can compare](Builder::can_compare) so.
    pub fn float_tested(&mut self, relations: Relations, width: Width, sides: [Node; 2]) -> Option<Node> {
        let (first, second) = self.singles(relations, width)?;
        let first = self.single_tested(first, sides);
        let Some((second, needs_both)) = second else { return Some(first) };
        let (second, settled) = (self.single_tested(second, sides), self.number((!needs_both).into()));
        Some(if needs_both {
            self.choose(Operator::Decide, first, second, settled)
        } else {
            self.choose(Operator::Decide, first, settled, second)
        })
    }

    /// The same as a word that is 0 or 1.
    pub fn float_compared(&mut self, relations: Relations, width: Width, [left, right]: [Node; 2]) -> Option<Node> {
        if let Some(Single { operator, swaps, inverts }) = self.single(relations, width, true) {
            let value = self.float_operation(operator, &if swaps { [right, left] } else { [left, right] })?;
            return Some(self.with(Binary::Xor, value, inverts.into()));
        }
        let (condition, one, zero) =
            (self.float_tested(relations, width, [left, right])?, self.number(1), self.number(0));
        Some(self.choose(Operator::Select, condition, one, zero))
    }

    fn float_number(&mut self, value: f64, width: Width) -> Node {
        let bits = self.integer(encoded(value, width).into(), width);
        self.floated(&bits).words[0]
    }

    fn float_with(&mut self, operation: FloatBinary, left: Node, right: f64, width: Width) -> Option<Node> {
        let right = self.float_number(right, width);
        self.float_operation(FloatOperator::Binary(operation, width), &[left, right])
    }

    /// The narrowest conversion that takes every value of an integer type: the integer's width, and whether it is signed.
    fn covering(
        &self,
        bits: Width,
        is_signed: bool,
        operator: impl Fn(Width, bool) -> FloatOperator,
    ) -> Option<(Width, bool)> {
        let covers =
            |&(width, signed): &(Width, bool)| if signed == is_signed { width >= bits } else { signed && width > bits };
        [32, 64]
            .into_iter()
            .cartesian_product([true, false])
            .filter(covers)
            .find(|&(width, signed)| self.planner.has(Operator::Float(operator(width, signed))))
    }

    /// An integer converted to a float by the CPU's instructions.
    pub fn integer_to_float(&mut self, value: &Integer, is_signed: bool, to: Width) -> Option<Node> {
        let operator = |from, signed| {
            FloatOperator::Convert(
                if signed { FloatConversion::FromSigned } else { FloatConversion::FromUnsigned },
                from,
                to,
            )
        };
        if let Some((from, signed)) = self.covering(value.width, is_signed, operator) {
            let operand = self.resize(value, from, is_signed);
            return self.float_operation(operator(from, signed), &operand.words);
        }
        if (value.width, self.word) == (64, 32) {
            return self.pair_to_float(value, is_signed, to);
        }
        let (word, zero) = (Some(value.words[0]).filter(|_| value.width == self.word && !is_signed)?, self.number(0));
        // A value with its top bit set is halved first. The bit that drops out still counts for rounding.
        let (half, odd) = (self.with(Binary::ShiftRightUnsigned, word, 1), self.with(Binary::And, word, 1));
        let half = self.binary(Binary::Or, half, odd);
        let [small, half] = [word, half].map(|word| self.float_operation(operator(value.width, true), &[word]));
        let large = self
            .float_operation(FloatOperator::Binary(FloatBinary::Add, to), &[half?, half?])
            .filter(|_| value.width >= to)?;
        let is_large = self.test(Comparison::LessSigned, word, zero);
        Some(self.choose(Operator::Select, is_large, large, small?))
    }

    /// Each word converts exactly to a double, so only their sum is rounded.
    fn pair_to_float(&mut self, value: &Integer, is_signed: bool, to: Width) -> Option<Node> {
        let &[mut low, high] = &value.words[..] else { return None };
        if to == 32 {
            // A second rounding follows. Where the first would not be exact, the bits that it drops become one sticky bit.
            let (dropped, limit) =
                (self.with(Binary::And, low, 0x7ff), self.number(if is_signed { 1 << 22 } else { 1 << 21 }));
            let (sticky, biased) = (
                self.with(Binary::Add, dropped, 0x7ff),
                self.with(Binary::Add, high, if is_signed { 1 << 21 } else { 0 }),
            );
            let joined = self.binary(Binary::Or, low, sticky);
            let (cut, is_exact) =
                (self.with(Binary::And, joined, !0x7ff), self.test(Comparison::LessUnsigned, biased, limit));
            low = self.choose(Operator::Select, is_exact, low, cut);
        }
        let low = self.integer_to_float(&Integer::word(low, 32), false, 64)?;
        let high = self.integer_to_float(&Integer::word(high, 32), is_signed, 64)?;
        let high = self.float_with(FloatBinary::Multiply, high, 2f64.powi(32), 64)?;
        let sum = self.float_operation(FloatOperator::Binary(FloatBinary::Add, 64), &[high, low])?;
        self.float_resized(sum, 64, to)
    }

    pub fn float_resized(&mut self, value: Node, from: Width, to: Width) -> Option<Node> {
        if from == to {
            Some(value)
        } else {
            self.float_operation(FloatOperator::Convert(FloatConversion::Resize, from, to), &[value])
        }
    }

    /// A float converted to an integer by the CPU's instructions.
    pub fn float_to_integer(&mut self, value: Node, from: Width, is_signed: bool, to: Width) -> Option<Integer> {
        let operator = |to, signed| {
            FloatOperator::Convert(
                if signed { FloatConversion::ToSigned } else { FloatConversion::ToUnsigned },
                from,
                to,
            )
        };
        if let Some((width, signed)) = self.covering(to, is_signed, operator) {
            return Some(Integer::word(self.float_operation(operator(width, signed), &[value])?, to));
        }
        if (to, self.word) == (64, 32) {
            let value = self.float_resized(value, from, 64)?;
            return self.double_to_pair(value, is_signed);
        }
        let limit = Some(sign_bit(to) as f64).filter(|_| to == self.word && !is_signed)?;
        let (excess, limit) =
            (self.float_with(FloatBinary::Subtract, value, limit, from)?, self.float_number(limit, from));
        let [small, large] = [value, excess].map(|value| self.float_operation(operator(to, true), &[value]));
        let large = self.with(Binary::Xor, large?, sign_bit(to) as i128);
        let is_small = self.float_tested(Relations::of(FloatComparison::Less), from, [value, limit])?;
        Some(Integer::word(self.choose(Operator::Select, is_small, small?, large), to))
    }

    fn double_to_pair(&mut self, value: Node, is_signed: bool) -> Option<Integer> {
        let bits = self.bits(&Integer::word(value, 64));
        let kept = self.integer(mask(63), 64);
        let magnitude = self.wide(Binary::And, &bits, &kept);
        let magnitude = if is_signed { self.floated(&magnitude).words[0] } else { value };
        let scaled = self.float_with(FloatBinary::Multiply, magnitude, 2f64.powi(-32), 64)?;
        let high = self.float_to_integer(scaled, 64, false, 32)?;
        let taken = self.integer_to_float(&high, false, 64)?;
        let taken = self.float_with(FloatBinary::Multiply, taken, 2f64.powi(32), 64)?;
        let rest = self.float_operation(FloatOperator::Binary(FloatBinary::Subtract, 64), &[magnitude, taken])?;
        let low = self.float_to_integer(rest, 64, false, 32)?;
        let whole = Integer { words: [low.words[0], high.words[0]][..].into(), width: 64 };
        let sign = self.above(bits.top(), is_signed);
        let sign = Integer { words: [sign, sign][..].into(), width: 64 };
        let flipped = self.wide(Binary::Xor, &whole, &sign);
        Some(self.wide(Binary::Subtract, &flipped, &sign))
    }
}
