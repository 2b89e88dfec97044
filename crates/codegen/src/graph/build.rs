//! Makes nodes: folds them, shares them, and replaces those that the CPU has no pattern for.

use isacc_asm::Name;
use isacc_bits::{Binary, Comparison, Resize, Unary, Width, mask};
use isacc_ir::{Block, Function};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::known::Known;
use super::{Graph, Integer, Node, NodeData, Operation, Reference, Words};
use crate::float::FloatOperator;
use crate::flow::Flow;
use crate::frame_plan::FramePlan;
use crate::operator::Operator;
use crate::plan::{Interpreter, Method, Planner, Reaches, Simplified, simplify};
use crate::registers::Physical;
use crate::target::Target;

/// Rules replace operations with cheaper ones, so this depth is never reached by sound ones.
const DEEPEST_REPLACEMENT: u32 = 512;

pub struct Builder<'a> {
    pub reaches: &'a Reaches<'a>,
    pub planner: Planner<'a>,
    pub target: &'a Target,
    pub word: Width,
    pub graph: Graph,
    pub plan: FramePlan,
    pub block: Block,
    pub span: Span,
    /// The function being built, which must not become a call to itself.
    pub(super) name: &'a str,
    flow: &'a Flow,
    shared: FxHashMap<(Operation, Words), Node>,
    depth: u32,
    error: Option<Diagnostic>,
}

impl Interpreter for Builder<'_> {
    type Value = Node;

    fn constant(&mut self, value: u64) -> Node {
        self.number(value.into())
    }

    fn apply(&mut self, operator: Operator, operands: &[Node]) -> Node {
        match *operands {
            [condition, then, otherwise] => self.choose(operator, condition, then, otherwise),
            _ => self.compute(operator, operands),
        }
    }
}

impl<'a> Builder<'a> {
    pub fn new(reaches: &'a Reaches<'a>, flow: &'a Flow, name: &'a str, plan: FramePlan) -> Builder<'a> {
        let (planner, target) = (reaches.planner, reaches.planner.target);
        let mut graph = Graph::default();
        graph.frame.small_end = plan.outgoing;
        let (block, span, shared) = (Function::ENTRY, Span::NONE, FxHashMap::default());
        Builder {
            reaches,
            planner,
            target,
            word: target.cpu.word,
            graph,
            plan,
            block,
            span,
            name,
            flow,
            shared,
            depth: 0,
            error: None,
        }
    }

    pub fn finish(self) -> Result<Graph, Diagnostic> {
        self.error.map_or(Ok(self.graph), Err)
    }

    /// Records why the function cannot be compiled, and gives a node with which to carry on.
    pub fn fail(&mut self, message: impl Into<String>) -> Node {
        self.error.get_or_insert_with(|| Diagnostic::error(self.span, message));
        self.undefined()
    }

    fn create(&mut self, operation: Operation, operands: &[Node], block: Option<Block>) -> Node {
        let known = match operation {
            Operation::Constant(value) => Known::constant(value, self.word),
            Operation::VolatileLoad(cell) => Known::of(Operator::Load(cell), &[], None, self.word),
            Operation::Apply(operator) => self.known_result(operator, operands),
            _ => Known::nothing(self.word),
        };
        let floats = self.target.registers.floats;
        let is_float = match operation {
            Operation::Apply(Operator::Select) => self.is_float(operands[1]),
            Operation::Apply(operator) => operator.gives_float(),
            Operation::VolatileLoad(cell) => cell.float,
            Operation::Read(register) => floats.contains(register),
            Operation::Register(register) => {
                register.physical().map_or(self.graph.is_about_float, |register| floats.contains(register))
            }
            _ => false,
        };
        let node = self.graph.nodes.push(NodeData {
            operation,
            operands: operands.into(),
            block,
            span: self.span,
            is_float,
            known,
        });
        if let Some(block) = block {
            self.graph.blocks[block].nodes.push(node);
        }
        node
    }

    fn known_result(&self, operator: Operator, operands: &[Node]) -> Known {
        let known: SmallVec<[Known; 3]> = operands.iter().map(|&operand| self.graph.nodes[operand].known).collect();
        let constant = operands.get(1).and_then(|&right| self.graph.constant(right));
        match operator.whole() {
            Some(whole) => Known::of_half(whole, &known, constant, self.target.half == Some(Resize::SignExtend)),
            None => Known::of(operator, &known, constant, self.word),
        }
    }

    /// Appends a node that is never shared.
    pub fn append(&mut self, operation: Operation, operands: &[Node]) -> Node {
        self.create(operation, operands, Some(self.block))
    }

    pub fn phi(&mut self, block: Block, is_float: bool) -> Node {
        let phi = self.create(Operation::Phi, &[], Some(block));
        self.graph.nodes[phi].is_float = is_float;
        phi
    }

    /// A node whose value depends on its operands alone. The caller vouches that it can be selected.
    pub fn pure(&mut self, operation: Operation, operands: &[Node]) -> Node {
        let key = (operation, Words::from(operands));
        if let Some(&known) = self.shared.get(&key)
            && self.graph.nodes[known].block.is_none_or(|block| self.flow.dominators.dominates(block, self.block))
        {
            return known;
        }
        let may_float = match key.0 {
            Operation::Apply(Operator::Binary(operation)) => !operation.is_division(),
            Operation::Apply(operator) => {
                matches!(
                    operator,
                    Operator::Unary(_)
                        | Operator::Nand
                        | Operator::Nor
                        | Operator::Pair
                        | Operator::Float(FloatOperator::FromBits(_))
                )
            }
            _ => operands.is_empty(),
        };
        let floats = may_float && operands.iter().all(|&operand| self.graph.floats(operand));
        let node = self.create(key.0.clone(), operands, (!floats).then_some(self.block));
        self.shared.insert(key, node);
        node
    }

    pub fn number(&mut self, value: i128) -> Node {
        self.pure(Operation::Constant((value as u128 & mask(self.word)) as u64), &[])
    }

    pub fn undefined(&mut self) -> Node {
        self.pure(Operation::Undefined, &[])
    }

    pub fn reference(&mut self, reference: Reference) -> Node {
        self.pure(Operation::Reference(Box::new(reference)), &[])
    }

    pub fn register(&mut self, register: Physical) -> Node {
        self.pure(Operation::Register(register.into()), &[])
    }

    pub fn write(&mut self, register: Physical, value: Node) {
        self.append(Operation::Write(register.into()), &[value]);
    }

    pub fn helper(&mut self, name: &str) -> Name {
        if name == self.name {
            self.fail(format!("`{name}` cannot use the operation that it implements, which this CPU lacks"));
        }
        let known = self.graph.helpers.iter().find(|known| ***known == *name).cloned();
        known.unwrap_or_else(|| {
            self.graph.helpers.push(name.into());
            name.into()
        })
    }

    pub fn binary(&mut self, operation: Binary, left: Node, right: Node) -> Node {
        self.compute(Operator::Binary(operation), &[left, right])
    }

    pub fn with(&mut self, operation: Binary, left: Node, constant: i128) -> Node {
        let right = self.number(constant);
        self.binary(operation, left, right)
    }

    pub fn unary(&mut self, operation: Unary, value: Node) -> Node {
        self.compute(Operator::Unary(operation), &[value])
    }

    pub fn test(&mut self, comparison: Comparison, left: Node, right: Node) -> Node {
        self.compute(Operator::Test(comparison), &[left, right])
    }

    /// A [`Operator::Select`] or a [`Operator::Decide`].
    pub fn choose(&mut self, operator: Operator, condition: Node, then: Node, otherwise: Node) -> Node {
        let is_undefined = |node: Node| self.graph.nodes[node].operation == Operation::Undefined;
        match self.graph.constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise || is_undefined(otherwise) => then,
            None if operator == Operator::Decide
                && [then, otherwise].map(|side| self.graph.constant(side)) == [Some(1), Some(0)] =>
            {
                condition
            }
            None => self.append(Operation::Apply(operator), &[condition, then, otherwise]),
        }
    }

    pub fn is_extended(&self, value: Node, bits: Width, is_signed: bool) -> bool {
        let known = self.graph.nodes[value].known;
        if is_signed { known.signed_bits <= bits } else { u128::from(known.possible) <= mask(bits) }
    }

    /// Records that a word is already extended from its low bits.
    pub fn assume_extended(&mut self, value: Node, bits: Width, is_signed: bool) {
        self.learn(value, Known::extended(bits.min(self.word), is_signed, self.word));
    }

    fn learn(&mut self, value: Node, known: Known) {
        let node = &mut self.graph.nodes[value];
        if node.block.is_some() {
            node.known = node.known.and(known, self.word);
        }
    }

    /// Extends the low bits of a word over the rest of it. The optimizer never saw this
    /// operation, so it is moved out of loops here.
    pub fn extend(&mut self, value: Node, bits: Width, is_signed: bool) -> Node {
        if bits >= self.word || self.is_extended(value, bits, is_signed) {
            return value;
        }
        let (here, loops) = (self.block, &self.flow.loops);
        let defined = self.graph.nodes[value].block.unwrap_or(here);
        let outermost = loops.around(here).take_while(|&around| !loops.contains(around, defined)).last();
        let operator = if is_signed { Operator::SignExtend } else { Operator::Binary(Binary::And) };
        let operand = if is_signed { bits.into() } else { mask(bits) as u64 };
        // A call may not be added to a finished block, whose exit may have values in registers.
        let is_cheap =
            self.planner.price(operator, Some(operand)).is_some_and(|cost| cost < 4 * self.planner.copy_cost());
        self.block = outermost
            .filter(|_| is_cheap)
            .and_then(|id| self.flow.dominators.parent[loops.all[id].header])
            .unwrap_or(here);
        let operand = self.number(operand.into());
        let extended = self.compute(operator, &[value, operand]);
        self.block = here;
        extended
    }

    /// An operation with one or two operands, done in whichever way the planner finds cheapest.
    pub fn compute(&mut self, operator: Operator, operands: &[Node]) -> Node {
        let constants = [0, 1].map(|index| operands.get(index).and_then(|&operand| self.graph.constant(operand)));
        let (question, swapped) = match simplify(operator, constants, self.word) {
            Simplified::Constant(value) => return self.number(value.into()),
            Simplified::Operand(index) => return operands[index],
            Simplified::Question { question, swapped } => (question, swapped),
        };
        let (operator, mut operands) = (question.operator, Words::from(operands));
        if swapped {
            operands.reverse();
        }
        if let Some(folded) = self.fold(operator, &operands) {
            return folded;
        }
        // The runtime's own arithmetic stays clear of calls where it can, or helpers could call each other in a circle.
        let is_helper = self.name.starts_with("__") && (self.name.ends_with("i3") || self.name.ends_with("i2"));
        let answer = is_helper
            .then(|| self.planner.answer(question, false))
            .flatten()
            .or_else(|| self.planner.answer(question, true));
        let known = self.known_result(operator, &operands);
        let result = match answer.map(|answer| answer.method) {
            Some(Method::Native(_)) if operator.is_condition() => self.append(Operation::Apply(operator), &operands),
            Some(Method::Native(_)) => self.pure(Operation::Apply(operator), &operands),
            Some(Method::Rule(rule)) if self.depth < DEEPEST_REPLACEMENT => {
                self.depth += 1;
                let result = rule.replacement.interpret(self, &operands, self.word);
                self.depth -= 1;
                result
            }
            Some(Method::Call) => {
                let operands: Vec<_> = operands.iter().map(|&operand| Integer::word(operand, self.word)).collect();
                self.arithmetic_call(operator, &operands).words[0]
            }
            _ => self.fail(format!("`{}` has no way to do `{}`", self.target.cpu.name, operator.name())),
        };
        self.learn(result, known);
        result
    }

    /// Results that follow from what is known about the operands.
    fn fold(&mut self, operator: Operator, operands: &[Node]) -> Option<Node> {
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        let (possible, constant) = (self.graph.nodes[left].known.possible, self.graph.constant(right));
        let inner = self.graph.operator(left).map(|inner| (inner, self.graph.nodes[left].operands[0]));
        let value = match (operator, constant) {
            (Operator::Unary(Unary::Not | Unary::Negate), _) => {
                return inner.filter(|inner| inner.0 == operator).map(|inner| inner.1);
            }
            (Operator::Binary(Binary::And | Binary::Or), _) if left == right => return Some(left),
            (Operator::Binary(Binary::Subtract | Binary::Xor), _) if left == right => 0,
            (Operator::Binary(Binary::And), Some(kept)) if possible & !kept == 0 => return Some(left),
            (Operator::SignExtend, Some(bits)) if self.is_extended(left, bits as Width, true) => return Some(left),
            (Operator::Compare(comparison) | Operator::Test(comparison), _) if left == right => {
                comparison.apply(0, 0, 1).into()
            }
            (Operator::Compare(comparison) | Operator::Test(comparison), Some(limit)) => {
                self.settled(comparison, possible, limit)?.into()
            }
            (Operator::Binary(_), _) if self.known_result(operator, operands).possible == 0 => 0,
            _ => return None,
        };
        Some(self.number(value))
    }

    /// The outcome of comparing with `limit`, if it is the same for every value within `possible`.
    fn settled(&self, comparison: Comparison, possible: u64, limit: u64) -> Option<bool> {
        if comparison.is_equality() {
            return (limit & !possible != 0).then_some(comparison == Comparison::NotEqual);
        }
        let sign = if comparison.is_signed() { possible & 1 << (self.word - 1) } else { 0 };
        let [lowest, highest] =
            [sign, possible & !sign].map(|end| comparison.apply(end.into(), limit.into(), self.word));
        (lowest == highest).then_some(lowest)
    }
}
