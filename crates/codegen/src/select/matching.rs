//! Covers a graph with patterns at the least cost.
//!
//! Each node gets its cheapest pattern, given the costs of the nodes below it, which came
//! earlier. The nodes that the chosen patterns still read are then the ones to compute.

use cranelift_entity::SecondaryMap;
use isacc_asm::{Argument, Reference};
use isacc_bits::mask;
use isacc_ir::Block;
use isacc_ir::analysis::filled;
use smallvec::{SmallVec, smallvec};

use crate::graph::{Exit, Graph, Node, Operation, Words};
use crate::machine::{ROOMY, Value, same_argument};
use crate::operator::{HALF, Operator};
use crate::pattern::{Cost, Immediate, Operand, Pattern, PatternId, Source, Tree};
use crate::plan::{Planner, Reaches};
use crate::registers::Physical;

#[derive(Clone, Debug)]
pub struct Match {
    pub pattern: PatternId,
    /// The node for each operand that the pattern's tree reads.
    pub inputs: Words,
    pub values: SmallVec<[Value; 1]>,
    pub cost: Cost,
}

pub struct Cover<'a> {
    reaches: &'a Reaches<'a>,
    planner: Planner<'a>,
    graph: &'a Graph,
    pub uses: SecondaryMap<Node, u32>,
    /// How many effects come before each node. A load can move to a user with the same count.
    epochs: SecondaryMap<Node, u32>,
    /// The live node just before each one.
    previous: SecondaryMap<Node, Option<Node>>,
    pub matches: SecondaryMap<Node, Option<Match>>,
    pub needed: SecondaryMap<Node, bool>,
}

/// A pattern being laid over the graph.
struct Attempt<'a> {
    root: Node,
    pattern: &'a Pattern,
    destination: Option<Physical>,
    found: Match,
}

fn exit_operands(exit: &Exit) -> &[Node] {
    match exit {
        Exit::Branch { condition, .. } => std::slice::from_ref(condition),
        Exit::Indirect { address, .. } => address,
        _ => &[],
    }
}

impl<'a> Cover<'a> {
    pub fn new(reaches: &'a Reaches<'a>, graph: &'a Graph, order: &[Block]) -> Cover<'a> {
        let count = graph.nodes.len();
        let (uses, epochs, previous) = (filled(count), filled(count), filled(count));
        let (matches, needed) = (filled(count), filled(count));
        let mut cover = Cover { reaches, planner: reaches.planner, graph, uses, epochs, previous, matches, needed };
        let blocks = || order.iter().map(|&block| &graph.blocks[block]);
        let effects = blocks().flat_map(|block| &block.nodes).filter(|&&node| graph.nodes[node].operation.has_effect());
        let roots: Vec<Node> = effects.chain(blocks().flat_map(|block| exit_operands(&block.exit))).copied().collect();
        cover.count_uses(roots.clone());
        let (mut epoch, mut previous) = (0, None);
        for &node in blocks().flat_map(|block| &block.nodes) {
            if cover.uses[node] > 0 {
                (cover.epochs[node], cover.previous[node]) = (epoch, previous.replace(node));
                epoch += u32::from(graph.nodes[node].operation.has_effect());
            }
        }
        // Operands are made before their users, so this order meets them first.
        for node in graph.nodes.keys() {
            if cover.uses[node] > 0 {
                cover.matches[node] = cover.best(node, None);
            }
        }
        cover.mark_needed(roots);
        cover
    }

    fn count_uses(&mut self, mut pending: Vec<Node>) {
        while let Some(node) = pending.pop() {
            self.uses[node] += 1;
            if self.uses[node] == 1 {
                pending.extend(&self.graph.nodes[node].operands);
            }
        }
    }

    fn mark_needed(&mut self, mut pending: Vec<Node>) {
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut self.needed[node], true) {
                pending.extend(
                    self.matches[node].as_ref().map_or(&self.graph.nodes[node].operands, |found| &found.inputs),
                );
            }
        }
    }

    /// The cheapest pattern for a node, whose result goes to any register or to this one.
    pub fn best(&self, node: Node, destination: Option<Physical>) -> Option<Match> {
        let (operator, allocatable) = (self.graph.operator(node)?, self.planner.target.registers.usable());
        let operands = &self.graph.nodes[node].operands;
        let mut best: Option<Match> = None;
        let candidates = match operator {
            Operator::Select if self.graph.nodes[node].is_float => return None,
            Operator::Select => self.planner.selects(self.graph.operator(operands[0])?),
            _ => self.planner.starting_with(operator),
        };
        for &id in candidates {
            let pattern = self.planner.pattern(id);
            if pattern.steps.len() == 1 && !self.resembles(&pattern.tree, operands) {
                continue;
            }
            let cost = pattern.cost(self.planner.goal());
            let is_dearer_than_branching = operator == Operator::Select && cost > 5 * self.planner.copy_cost();
            if is_dearer_than_branching || best.as_ref().is_some_and(|best| best.cost <= cost) {
                break;
            }
            let results = destination.map_or(allocatable, Into::into);
            let is_usable = |(index, operand): (usize, &Operand)| {
                !operand.written
                    || operand.allowed.meets(if pattern.results.contains(&(index as u8)) {
                        results
                    } else {
                        allocatable
                    })
            };
            if !pattern.operands.iter().enumerate().all(is_usable) {
                continue;
            }
            // Only an accumulator's patterns care which operand comes first; others exist in both orders.
            let swapped = (operator.is_commutative() && pattern.steps.len() > 1)
                .then(|| operands.iter().rev().copied().collect());
            for operands in [Some(operands), swapped.as_ref()].into_iter().flatten() {
                let mut attempt = Attempt {
                    root: node,
                    pattern,
                    destination,
                    found: Match { pattern: id, inputs: smallvec![], values: smallvec![], cost },
                };
                if self.bind_all(&mut attempt, &pattern.tree, operands, false)
                    && best.as_ref().is_none_or(|best| attempt.found.cost < best.cost)
                {
                    best = Some(attempt.found);
                }
            }
        }
        best
    }

    /// A quick test of whether a tree's children could cover these nodes.
    fn resembles(&self, tree: &Tree, nodes: &[Node]) -> bool {
        tree.children().iter().zip(nodes).all(|(child, &node)| match (child, &self.graph.nodes[node].operation) {
            (Tree::Node(wanted, _), Operation::Apply(operator)) => wanted == operator,
            (Tree::Register(_), _) | (Tree::Immediate(_), Operation::Reference(_)) => true,
            (Tree::Immediate(_) | Tree::Constant(_), Operation::Constant(_)) => true,
            _ => false,
        })
    }

    /// `shared` says that the nodes are computed for someone else anyway.
    fn bind_all(&self, attempt: &mut Attempt, tree: &Tree, nodes: &[Node], shared: bool) -> bool {
        let is_access = matches!(tree.operator(), Some(Operator::Load(_) | Operator::Store(_)));
        let is_half = tree.operator().and_then(Operator::whole).is_some();
        tree.children().iter().zip(nodes).enumerate().all(|(index, (child, &node))| match child {
            Tree::Constant(value) if is_half => {
                self.graph.constant(node).is_some_and(|held| held & mask(HALF) as u64 == *value)
            }
            _ => self.bind(attempt, child, node, shared, is_access && index == 0),
        })
    }

    /// Binds the operands of a node within a pattern, the other way round if need be.
    fn bind_inner(&self, attempt: &mut Attempt, tree: &Tree, nodes: &[Node], shared: bool) -> bool {
        let (inputs, values, cost) = (attempt.found.inputs.len(), attempt.found.values.len(), attempt.found.cost);
        if self.resembles(tree, nodes) && self.bind_all(attempt, tree, nodes, shared) {
            return true;
        }
        let (&[left, right], Some(true)) = (nodes, tree.operator().map(Operator::is_commutative)) else { return false };
        attempt.found.inputs.truncate(inputs);
        attempt.found.values.truncate(values);
        attempt.found.cost = cost;
        self.resembles(tree, &[right, left]) && self.bind_all(attempt, tree, &[right, left], shared)
    }

    fn bind(&self, attempt: &mut Attempt, tree: &Tree, node: Node, shared: bool, is_address: bool) -> bool {
        match tree {
            Tree::Constant(value) => self.graph.constant(node) == Some(*value),
            Tree::Immediate(immediate) => {
                let Some(value) = self.immediate(attempt, immediate, node) else { return false };
                let values = &mut attempt.found.values;
                match values.get(usize::from(immediate.index)) {
                    Some(bound) => matches!(bound, Value::Direct(bound) if same_argument(bound, &value)),
                    None => (usize::from(immediate.index) == values.len())
                        .then(|| values.push(Value::Direct(value)))
                        .is_some(),
                }
            }
            Tree::Register(index) => match attempt.found.inputs.get(usize::from(*index)) {
                Some(&bound) => bound == node,
                None => {
                    attempt.found.inputs.push(node);
                    self.input_cost(attempt, *index, node, shared).map(|cost| attempt.found.cost += cost).is_some()
                }
            },
            Tree::Node(operator, _) => {
                let is_free = self.graph.floats(node)
                    || *operator == Operator::Pair
                    || operator.opposite().is_some()
                    || is_address && self.is_offset(node) && !self.is_finished_step(node, attempt.root);
                self.graph.nodes[node].operation == Operation::Apply(*operator)
                    && (is_free || self.is_private(node, attempt.root))
                    && self.bind_inner(attempt, tree, &self.graph.nodes[node].operands, shared || self.uses[node] > 1)
            }
        }
    }

    fn is_offset(&self, node: Node) -> bool {
        self.graph.operator(node) == Some(Operator::ADD)
            && self.graph.nodes[node].operands.iter().any(|&side| self.graph.floats(side))
    }

    /// Whether a node steps a phi in another block than `root`, so that the phi's old value is gone by then.
    fn is_finished_step(&self, node: Node, root: Node) -> bool {
        let data = &self.graph.nodes[node];
        let is_stepped = |&operand: &Node| self.graph.nodes[operand].operation == Operation::Phi;
        // A CPU that only subtracts has this sum nowhere but in an address.
        let stands_alone = self.uses[node] > 1 && self.matches[node].is_some();
        stands_alone && data.block != self.graph.nodes[root].block && data.operands.iter().any(is_stepped)
    }

    /// Whether a node could be computed as part of `root`, and then nowhere else.
    fn is_private(&self, node: Node, root: Node) -> bool {
        let data = &self.graph.nodes[node];
        let can_move = match data.operation {
            Operation::Apply(Operator::Load(_)) => self.epochs[node] == self.epochs[root],
            Operation::Apply(_) => true,
            _ => false,
        };
        can_move && self.uses[node] == 1 && data.block == self.graph.nodes[root].block
    }

    fn immediate(&self, attempt: &Attempt, immediate: &Immediate, node: Node) -> Option<Argument> {
        match &self.graph.nodes[node].operation {
            Operation::Constant(value) => {
                Some(Argument::Number(attempt.pattern.solve(&self.planner.target.cpu, immediate, *value)? as i64))
            }
            Operation::Reference(reference) => {
                let formula = Some(self.reaches.argument(attempt.found.pattern, immediate, reference.reach)?);
                Some(Argument::Reference(Reference {
                    symbol: reference.name.clone(),
                    addend: reference.addend,
                    formula,
                }))
            }
            _ => None,
        }
    }

    /// The cost of making a floating node in a register.
    pub fn making_cost(&self, node: Node) -> Option<Cost> {
        match &self.graph.nodes[node].operation {
            Operation::Constant(value) if u128::from(*value) > mask(self.planner.target.cpu.word) => None,
            Operation::Constant(value) => Some(self.planner.recipe(*value)?.cost()),
            Operation::Reference(reference) => Some(self.reaches.recipe(reference.reach)?.cost()),
            Operation::Apply(_) => Some(self.matches[node].as_ref()?.cost),
            _ => Some(0),
        }
    }

    /// What it costs to have a node in an operand's register; `None` if it cannot be there.
    fn input_cost(&self, attempt: &Attempt, index: u8, node: Node, shared: bool) -> Option<Cost> {
        let (operand, data) = (attempt.pattern.operands[usize::from(index)], &self.graph.nodes[node]);
        let (registers, copy) = (&self.planner.target.registers, self.planner.copy_cost());
        let held = match data.operation {
            Operation::Register(register) => register.physical().filter(|&register| operand.allowed.contains(register)),
            Operation::Constant(value) => registers.holding(value, operand.allowed),
            _ => None,
        };
        let is_in_place = held == attempt.destination && attempt.pattern.results.contains(&index);
        if held.is_some() && (!operand.written || is_in_place) {
            return Some(0);
        }
        if !operand.allowed.meets(registers.usable()) {
            return held.map(|_| 0);
        }
        let computed = match (&data.operation, self.graph.operator(node)) {
            (Operation::Register(register), _) => {
                return Some(if register.is_virtual() && !operand.written { 0 } else { copy });
            }
            _ if self.graph.floats(node) => return Some(self.planner.amortized(self.making_cost(node)?) + 1),
            (_, None | Some(Operator::Select)) => 0,
            _ => self.matches[node].as_ref()?.cost,
        };
        let is_private = self.is_private(node, attempt.root);
        let dies = self.uses[node] == 1
            && (data.block == self.graph.nodes[attempt.root].block || data.operation == Operation::Phi);
        // What was computed last may still be in the accumulator, if this is the operand that goes there.
        let is_imported = attempt.pattern.steps[0]
            .sources
            .iter()
            .any(|source| matches!(*source, Source::Operand(first) | Source::AddressOf(first) if first == index));
        let is_at_hand = is_imported && self.previous[attempt.root] == Some(node);
        let own = if is_private && !shared { computed } else { Cost::from(self.is_offset(node)) * 2 };
        // Among many registers, a value is seldom in the only one that an instruction takes.
        let is_copied = operand.written && !dies
            || operand.allowed.len() == 1
                && attempt.pattern.steps.len() == 1
                && registers.allocatable.len() > 2 * ROOMY;
        Some(own + Cost::from(!is_at_hand) + if is_copied { copy } else { 0 })
    }
}
