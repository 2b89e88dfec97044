//! Algebraic simplification and value numbering, in one walk of the dominator tree.
//!
//! Every instruction is offered to the rules, whose operands are already simplified. What a rule
//! builds passes through the rules again, and is shared with any equal value that dominates it.
//! Rules never add work: one that rebuilds an operand first checks that nothing else uses it.
//!
//! The canonical form has constants on the right and outermost, additions for subtractions of
//! constants, and shifts for multiplications by powers of two.

mod arithmetic;
mod bitwise;
mod compare;
mod convert;
mod memory;

use cranelift_entity::SecondaryMap;
use isacc_bits::Unary;
use isacc_ir::analysis::filled;
use isacc_ir::{Block, Function, Likelihood, Operands, Operation, Terminator, Type, Value};
use isacc_source::Span;
use rustc_hash::FxHashMap;

use crate::analysis::facts::Footprint;
use crate::analysis::flow::{Flow, Homes};
use crate::analysis::known_bits::Known;
use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Build, Outcome, Replacements, fold};

/// How deep rules may call on rules.
const DEPTH: u32 = 12;

struct Simplifier<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    flow: &'a Flow,
    block: Block,
    span: Span,
    kept: Vec<Value>,
    depth: u32,
    changed: bool,
    known: SecondaryMap<Value, Known>,
    /// Never less than the truth for old values; zero for new ones.
    uses: SecondaryMap<Value, u32>,
    uses_as_address: SecondaryMap<Value, u32>,
    /// Set once a value has been visited.
    homes: Homes,
    /// Only the latest of equal values is kept: in preorder, a block that has stopped dominating never does again.
    nodes: FxHashMap<(Node, Type), Value>,
    others: FxHashMap<(Operation, Operands, Type), Value>,
    replacements: Replacements,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let size = function.values.len();
    let mut simplifier = Simplifier {
        uses: flow.use_counts(function),
        uses_as_address: flow.address_counts(function),
        function,
        context,
        flow: &flow,
        block: Function::ENTRY,
        span: Span::NONE,
        kept: Vec::new(),
        depth: 0,
        changed: false,
        known: filled(size),
        homes: filled(size),
        nodes: FxHashMap::with_capacity_and_hasher(size / 2, Default::default()),
        others: FxHashMap::default(),
        replacements: Replacements::default(),
    };
    flow.preorder().into_iter().for_each(|block| simplifier.visit_block(block));
    let Simplifier { replacements, changed, .. } = simplifier;
    replacements.apply(function) | changed
}

impl Inspect for Simplifier<'_> {
    fn function(&self) -> &Function {
        self.function
    }
}

impl Build for Simplifier<'_> {
    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn make(&mut self, node: Node, result: Type) -> Value {
        self.improve(node, result).unwrap_or_else(|| {
            let (operation, operands) = node.operation().expect("only operations are built");
            let value = self.function.create(operation, &operands, result, self.span);
            self.keep_node(value, node).unwrap_or(value)
        })
    }
}

impl Simplifier<'_> {
    fn visit_block(&mut self, block: Block) {
        self.block = block;
        let mut instructions = std::mem::take(&mut self.function.blocks[block].instructions);
        for value in instructions.drain(..) {
            self.replacements.resolve_operands(self.function, value);
            self.span = self.function.values[value].span;
            match self.visit(value) {
                Outcome::Keep => {}
                Outcome::Remove => self.changed = true,
                Outcome::Replace(new) => {
                    self.uses[new] = self.uses[new].saturating_add(self.uses[value]);
                    self.uses_as_address[new] += self.uses_as_address[value];
                    self.replacements.insert(value, new);
                }
            }
        }
        self.function.blocks[block].instructions = std::mem::replace(&mut self.kept, instructions);
        self.visit_branch(block);
    }

    fn visit(&mut self, value: Value) -> Outcome {
        let (node, result) = (self.node(value), self.function.type_of(value));
        if node != Node::Other {
            return self
                .improve(node, result)
                .or_else(|| self.reuse_term(value))
                .or_else(|| self.keep_node(value, node))
                .into();
        }
        let outcome = match self.operation(value) {
            Operation::Phi(_) => self.phi(value).into(),
            Operation::Load(_) | Operation::Store(_) | Operation::Copy(_) | Operation::Fill(_) => self.access(value),
            Operation::Call(_) if self.is_pure_call(value) => self.number_other(value).into(),
            operation if operation.is_pure() => self.float(value).or_else(|| self.number_other(value)).into(),
            _ => Outcome::Keep,
        };
        if let Outcome::Keep = outcome {
            self.keep(value);
        }
        outcome
    }

    fn visit_branch(&mut self, block: Block) {
        let Terminator::Branch { condition, then, otherwise, likelihood } = self.function.blocks[block].terminator
        else {
            return;
        };
        let condition = self.replacements.resolve(condition);
        if let Node::Unary(Unary::Not, condition) = self.node(condition) {
            let likelihood = match likelihood {
                Likelihood::Unknown => Likelihood::Unknown,
                Likelihood::Likely => Likelihood::Unlikely,
                Likelihood::Unlikely => Likelihood::Likely,
            };
            let swapped = Terminator::Branch { condition, then: otherwise, otherwise: then, likelihood };
            self.function.blocks[block].terminator = swapped;
        }
    }

    fn keep(&mut self, value: Value) {
        self.homes[value] = Some(self.block);
        self.kept.push(value);
    }

    fn add_other(&mut self, operation: Operation, operands: &[Value], result: Type) -> Value {
        let value = self.function.create(operation, operands, result, self.span);
        self.keep(value);
        value
    }

    /// Keeps an instruction, unless its bits are all known: then it gives the constant.
    fn keep_node(&mut self, value: Value, node: Node) -> Option<Value> {
        let known = Known::of(self.function, value, |operand| self.known(operand));
        if let Some(bits) = known.constant(self.width(value)) {
            return Some(self.function.constant(self.function.type_of(value), bits));
        }
        self.known[value] = known;
        self.nodes.insert((ordered(node), self.function.type_of(value)), value);
        self.keep(value);
        None
    }

    /// A simpler or an existing value for a node.
    fn improve(&mut self, node: Node, result: Type) -> Option<Value> {
        if let Some(folded) = fold(self.function, node, result) {
            return Some(folded);
        }
        self.depth += 1;
        let simpler = match node {
            _ if self.depth > DEPTH => None,
            Node::Unary(unary, operand) => self.simplify_unary(unary, operand),
            Node::Binary(binary, left, right) => self.simplify_binary(binary, left, right),
            Node::Compare(comparison, left, right) => self.simplify_compare(comparison, left, right),
            Node::Resize(resize, operand) => self.simplify_resize(resize, operand, result.width()),
            Node::Select(condition, yes, no) => self.simplify_select(condition, yes, no),
            Node::Constant(_) | Node::Other => None,
        };
        self.depth -= 1;
        simpler.or_else(|| self.existing(node, result))
    }

    fn existing(&self, node: Node, result: Type) -> Option<Value> {
        self.nodes.get(&(ordered(node), result)).copied().filter(|&value| self.is_available(value))
    }

    fn is_available(&self, value: Value) -> bool {
        self.homes[value].is_some_and(|home| self.flow.dominates(home, self.block))
    }

    fn number_other(&mut self, value: Value) -> Option<Value> {
        let instruction = &self.function.values[value];
        let key = (instruction.operation.clone(), instruction.operands.clone(), instruction.result);
        let is_usable =
            |&old: &Value| if self.is_phi(old) { self.homes[old] == Some(self.block) } else { self.is_available(old) };
        self.others.get(&key).copied().filter(is_usable).or_else(|| {
            self.others.insert(key, value);
            None
        })
    }

    fn is_pure_call(&self, call: Value) -> bool {
        let effects = self.context.facts.effects_of(self.function, call);
        (effects.reads | effects.writes) == Footprint::NOTHING && self.function.type_of(call) != Type::Void
    }

    fn phi(&mut self, phi: Value) -> Option<Value> {
        let operands = self.operands(phi);
        let mut inputs = operands.iter().copied().filter(|&input| input != phi && !self.is_undefined(input));
        let Some(first) = inputs.next() else {
            return Some(self.function.floating(Operation::Undefined, self.function.type_of(phi)));
        };
        let comes_before =
            self.operation(first).floats() || self.is_available(first) && self.homes[first] != Some(self.block);
        if comes_before && inputs.all(|input| input == first) {
            return Some(first);
        }
        self.known[phi] = operands.iter().map(|&input| self.known(input)).reduce(Known::either).unwrap_or_default();
        self.number_other(phi)
    }

    fn known(&self, value: Value) -> Known {
        self.bits(value).map_or(self.known[value], |bits| Known::exactly(bits, self.width(value)))
    }

    fn possible(&self, value: Value) -> u128 {
        self.known(value).possible(self.width(value))
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.known(value).is_non_negative(self.width(value))
    }

    /// Whether a value dies once the instruction being simplified no longer needs it.
    fn is_spare(&self, value: Value) -> bool {
        self.uses[value] <= 1
    }
}

/// One spelling for nodes that differ only in the order of their operands.
fn ordered(node: Node) -> Node {
    match node {
        Node::Binary(binary, left, right) if binary.is_commutative() && right < left => {
            Node::Binary(binary, right, left)
        }
        Node::Compare(comparison, left, right) if right < left => Node::Compare(comparison.swapped(), right, left),
        _ => node,
    }
}
