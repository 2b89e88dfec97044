//! What a pass knows beyond the function that it works on.

use std::cell::RefCell;
use std::rc::Rc;

use isacc_bits::{Binary, Width, signed};
use isacc_ir::{Costs, Data, DataLayout, Definition, Function, Level, Module, SymbolId, Value};

use crate::Options;
use crate::analysis::alias::Aliases;
use crate::analysis::facts::Facts;
use crate::analysis::flow::Flow;
use crate::analysis::node::{Inspect, Node};

pub struct Context<'a> {
    pub module: &'a Module,
    pub layout: &'a DataLayout,
    pub facts: &'a Facts,
    pub costs: &'a Costs,
    pub level: Level,
    /// The function being worked on.
    pub symbol: SymbolId,
    flow: RefCell<Option<Rc<Flow>>>,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module, facts: &'a Facts, options: &'a Options, symbol: SymbolId) -> Context<'a> {
        let Options { costs, level, .. } = options;
        Context { module, layout: &module.layout, facts, costs, level: *level, symbol, flow: RefCell::new(None) }
    }

    /// The current control flow. The last answer is reused if no edge has changed since, so
    /// passes need not say what they preserve.
    pub fn flow(&self, function: &Function) -> Rc<Flow> {
        let mut cached = self.flow.borrow_mut();
        cached.take_if(|flow| !flow.describes(function));
        cached.get_or_insert_with(|| Rc::new(Flow::new(function))).clone()
    }

    pub fn for_size(&self) -> bool {
        self.level == Level::Size
    }

    pub fn aliases(&self, function: &Function, flow: &Flow) -> Aliases<'a> {
        Aliases::new(function, flow, self.module, self.facts)
    }

    pub fn constant_data(&self, symbol: SymbolId) -> Option<&'a Data> {
        match &self.module.symbols[symbol].definition {
            Definition::Data(data) if self.facts.constant[symbol] => Some(data),
            _ => None,
        }
    }

    /// Whether a value is a base plus an offset that an access adds for free.
    pub fn is_free_address(&self, function: &Function, value: Value) -> bool {
        let offset = function.with_constant(value, Binary::Add).map(|(_, bits)| signed(bits, function.width(value)));
        offset.and_then(|offset| i64::try_from(offset).ok()).is_some_and(|offset| self.costs.offsets.contains(&offset))
    }

    /// The registers that an integer takes.
    pub fn words(&self, width: Width) -> u32 {
        width.div_ceil(self.layout.word)
    }

    /// An estimate for a binary operation; `constant` is its right operand, if that is known.
    pub fn binary_cost(&self, binary: Binary, width: Width, constant: Option<u128>) -> u32 {
        use Binary::*;
        let (costs, words) = (self.costs, self.words(width));
        // Beyond a word, multiplication and division are calls, whose size does not grow.
        let products = if self.for_size() { 2 * words - 1 } else { words * words };
        match binary {
            And | Or | Xor => costs.add * words,
            Add | Subtract => costs.add * (2 * words - 1),
            Multiply => costs.multiply * products + costs.add * 2 * (words - 1),
            MultiplyHighSigned | MultiplyHighUnsigned => costs.multiply_high.unwrap_or(4 * costs.multiply) * products,
            DivideSigned | DivideUnsigned | RemainderSigned | RemainderUnsigned => match words {
                1 => costs.divide,
                _ if self.for_size() => costs.call + costs.add * words,
                _ => costs.call + (costs.divide + 16 * costs.add) * products,
            },
            ShiftLeft | ShiftRightUnsigned | ShiftRightSigned | RotateLeft => {
                let word = u128::from(self.layout.word);
                let count = constant.map_or(word / 2, |count| count % word) as usize;
                let (forth, back) = match binary {
                    ShiftLeft => (&costs.shift_left, &costs.shift_right),
                    _ => (&costs.shift_right, &costs.shift_left),
                };
                let by = |table: &[u32], count: usize| table.get(count).copied().unwrap_or(costs.add);
                let between_words = by(back, word as usize - count) + costs.add;
                if count == 0 {
                    costs.add * (words - 1)
                } else {
                    by(forth, count) * words + between_words * (words - 1)
                }
            }
        }
    }

    /// An estimate for an instruction without effects.
    pub fn cost(&self, function: &Function, value: Value) -> u32 {
        let (costs, width) = (self.costs, function.width(value));
        let by_branch = costs.branch + 2 * costs.add;
        match function.node(value) {
            Node::Binary(binary, _, right) => self.binary_cost(binary, width, function.bits(right)),
            Node::Compare(_, left, _) => costs.condition_value.unwrap_or(by_branch) * self.words(function.width(left)),
            Node::Select(..) => costs.select.unwrap_or(by_branch) * self.words(width),
            Node::Resize(_, input) if function.width(input) == 1 || function.width(input) > width => 0,
            // The inverse of a comparison is another comparison.
            Node::Unary(..) if width == 1 => 0,
            Node::Unary(..) | Node::Resize(..) => costs.add * self.words(width),
            Node::Constant(_) => 0,
            Node::Other => costs.call + costs.multiply,
        }
    }
}
