//! The values that a trace computes, shared and simplified as they are made.
//!
//! A value is a number with no width of its own, so zero extension costs nothing. Widths belong
//! to operations.
//!
//! Condition logic collapses into *tables*. Whatever depends only on how two values are ordered,
//! or only on the low three bits of one value, has at most eight outcomes, and an operation on such
//! a table is another table. A word of packed flags is then one operation, and so is a branch on it.

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::{Binary, Comparison, Resize, Unary, Width, mask_u64};
use isacc_cpu::RegisterId;
use rustc_hash::FxHashMap;

use crate::function::{Function, Operation, Table, comparison_table};
use crate::slots::NARROW;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "value");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u64),
    /// What the register held when the trace began.
    Entry(RegisterId),
    /// The result of a load or a float operation.
    Loaded,
    Select([Value; 3]),
    Table(Selector, Table),
    /// A function of one operand names it twice.
    Apply(Function, [Value; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// Indexed by [`order`](crate::function::order).
    Order([Value; 2], Width),
    LowBits(Value),
}

#[derive(Default)]
pub struct Graph {
    /// Each node, with the bits that can be set in it.
    nodes: PrimaryMap<Value, (Node, u128)>,
    known: FxHashMap<Node, Value>,
}

impl Graph {
    pub fn node(&self, value: Value) -> Node {
        self.nodes[value].0
    }

    /// The bits that can be set in a value, which is also a bound on it.
    pub fn possible(&self, value: Value) -> u128 {
        self.nodes[value].1
    }

    pub fn is_wide(&self, value: Value) -> bool {
        matches!(self.node(value), Node::Apply(function, _) if function.to > NARROW)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Node::Constant(number) = self.node(value) { Some(number) } else { None }
    }

    fn intern(&mut self, node: Node, possible: u128) -> Value {
        *self.known.entry(node).or_insert_with(|| self.nodes.push((node, possible)))
    }

    pub fn constant(&mut self, number: u64) -> Value {
        self.intern(Node::Constant(number), number.into())
    }

    pub fn entry(&mut self, register: RegisterId, width: Width) -> Value {
        self.intern(Node::Entry(register), isacc_bits::mask(width))
    }

    pub fn loaded(&mut self, width: Width) -> Value {
        self.nodes.push((Node::Loaded, isacc_bits::mask(width)))
    }

    fn table(&mut self, selector: Selector, table: Table) -> Value {
        if table == [table[0]; 8] {
            return self.constant(table[0].into());
        }
        self.intern(Node::Table(selector, table), table.iter().fold(0, |bits, &entry| bits | u128::from(entry)))
    }

    /// Computes now, if the operands are constants or tables with one selector.
    fn tabulate<const N: usize>(&mut self, operands: [Value; N], compute: impl Fn([u128; N]) -> u128) -> Option<Value> {
        let mut shared = None;
        let mut columns = [[0; 8]; N];
        for (column, operand) in columns.iter_mut().zip(operands) {
            *column = match self.node(operand) {
                Node::Constant(number) => [number; 8],
                Node::Table(selector, table) if *shared.get_or_insert(selector) == selector => table.map(u64::from),
                _ => return None,
            };
        }
        let outcome = |index: usize| compute(columns.each_ref().map(|column| column[index].into()));
        let Some(selector) = shared else {
            return Some(self.constant(outcome(0).try_into().ok()?));
        };
        let mut table = Table::default();
        for (index, entry) in table.iter_mut().enumerate() {
            *entry = outcome(index).try_into().ok()?;
        }
        Some(self.table(selector, table))
    }

    /// `None` for a choice between wide values.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let operands = [condition, then, otherwise];
        match self.as_constant(condition) {
            Some(0) => Some(otherwise),
            Some(_) => Some(then),
            None if then == otherwise => Some(then),
            None if self.is_wide(then) || self.is_wide(otherwise) => None,
            None => self
                .tabulate(operands, |[condition, then, otherwise]| if condition != 0 { then } else { otherwise })
                .or_else(|| Some(self.intern(Node::Select(operands), self.possible(then) | self.possible(otherwise)))),
        }
    }

    pub fn binary(&mut self, operation: Binary, left: Value, right: Value, width: Width) -> Value {
        self.apply(Function::binary(operation, width), [left, right])
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value, width: Width) -> Value {
        self.apply(Function { operation: Operation::Compare(comparison), from: width, to: 1 }, [left, right])
    }

    pub fn not(&mut self, value: Value, width: Width) -> Value {
        let ones = self.constant(mask_u64(width));
        self.binary(Binary::Xor, value, ones, width)
    }

    pub fn apply(&mut self, function: Function, operands: [Value; 2]) -> Value {
        self.tabulate(operands, |[left, right]| function.apply(left, right))
            .or_else(|| self.simplify(function, operands))
            .unwrap_or_else(|| self.intern(Node::Apply(function, operands), self.possible_result(function, operands)))
    }

    fn simplify(&mut self, function: Function, [left, right]: [Value; 2]) -> Option<Value> {
        let Function { operation, from, to } = function;
        Some(match operation {
            Operation::Resize(Resize::ZeroExtend) => left,
            Operation::Resize(Resize::SignExtend) if self.possible(left) >> (from - 1) == 0 => left,
            Operation::Resize(Resize::Truncate) if to <= NARROW && !self.is_wide(left) => {
                let kept = self.constant(mask_u64(to));
                self.binary(Binary::And, left, kept, NARROW)
            }
            _ if from > NARROW => return None,
            Operation::Unary(Unary::Not) => self.not(left, from),
            Operation::Unary(Unary::Negate) => {
                let zero = self.constant(0);
                self.binary(Binary::Subtract, zero, left, from)
            }
            Operation::Binary(binary) if binary.is_commutative() && self.as_constant(left).is_some() => {
                self.binary(binary, right, left, from)
            }
            Operation::Binary(binary) => self.simplify_binary(binary, left, self.as_constant(right)?, from)?,
            Operation::Compare(comparison) => self.ordered(comparison, left, right, from),
            _ => return None,
        })
    }

    fn simplify_binary(&mut self, operation: Binary, left: Value, right: u64, width: Width) -> Option<Value> {
        let possible = self.possible(left) as u64;
        Some(match operation {
            _ if operation.identity(width) == Some(right.into()) => left,
            Binary::And if possible & !right == 0 => left,
            Binary::And if possible & right == 0 => self.constant(0),
            Binary::And if right < 8 => {
                self.table(Selector::LowBits(left), std::array::from_fn(|index| index as u8 & right as u8))
            }
            Binary::Subtract => {
                let negated = self.constant(right.wrapping_neg() & mask_u64(width));
                self.binary(Binary::Add, left, negated, width)
            }
            _ => return None,
        })
    }

    fn ordered(&mut self, comparison: Comparison, left: Value, right: Value, width: Width) -> Value {
        let against = self.as_constant(right).map(u128::from);
        match (self.node(left), against) {
            _ if left == right => self.constant(comparison.apply(0, 0, width).into()),
            // A zero flag then shares its selector with the other flags of the subtraction.
            (Node::Apply(Function { operation: Operation::Binary(Binary::Subtract), from, .. }, sides), Some(0))
                if comparison.is_equality() =>
            {
                self.compare(comparison, sides[0], sides[1], from)
            }
            (_, Some(bound)) if !comparison.is_signed() && self.possible(left) < bound => {
                self.constant(comparison.apply(0, bound, width).into())
            }
            _ => self.table(Selector::Order([left, right], width), comparison_table(comparison)),
        }
    }

    fn possible_result(&self, function: Function, [left, right]: [Value; 2]) -> u128 {
        let (first, second) = (self.possible(left), self.possible(right));
        match function.operation {
            Operation::Binary(Binary::And) => first & second,
            Operation::Binary(Binary::Or | Binary::Xor) => first | second,
            Operation::Binary(Binary::ShiftLeft | Binary::ShiftRightUnsigned) if self.as_constant(right).is_some() => {
                function.apply(first, second)
            }
            _ => isacc_bits::mask(function.to),
        }
    }
}
