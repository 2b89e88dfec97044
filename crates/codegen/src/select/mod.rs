//! Instruction selection: from a graph to patterns on virtual registers.

mod control;
mod floating;
mod frequency;
mod matching;
mod special;

use cranelift_entity::SecondaryMap;
use isacc_asm::Name;
use isacc_ir::Block;
use isacc_ir::analysis::filled;
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::flow::Flow;
use crate::graph::{Graph, Node, NodeData, Operation};
use crate::machine::{BlockData, Function, Instruction, Kind, Operand, ROOMY, Register, Role, Stage};
use crate::operator::Operator;
use crate::pattern::PatternId;
use crate::plan::{Planner, Reaches};
use crate::registers::RegisterSet;
use frequency::Frequencies;
use matching::{Cover, Match};

/// What a function's surroundings mean for its instructions.
pub struct Context<'a> {
    /// The registers that a function of this name is known to change.
    pub clobbers: &'a dyn Fn(&str) -> Option<RegisterSet>,
    /// Makes a local label from a number.
    pub label: &'a dyn Fn(usize) -> Name,
}

type Registers = SmallVec<[Register; 4]>;

struct Selector<'a> {
    reaches: &'a Reaches<'a>,
    planner: Planner<'a>,
    graph: &'a Graph,
    flow: &'a Flow,
    context: &'a Context<'a>,
    cover: Cover<'a>,
    frequencies: Frequencies,
    function: Function,
    /// The graph's block, and the machine block that is being filled for it.
    source: Block,
    block: Block,
    span: Span,
    /// The first and the last machine block of each block of the graph.
    heads: SecondaryMap<Block, Option<Block>>,
    tails: SecondaryMap<Block, Option<Block>>,
    registers: SecondaryMap<Node, Option<Register>>,
    results: FxHashMap<Node, Registers>,
    /// Nodes of this block that wait until something needs them.
    waiting: Vec<Node>,
    /// Where each floating node has been made.
    instances: FxHashMap<Node, Vec<(Block, Register)>>,
    /// What is made now does not reach the rest of the block: it is in one arm of a choice.
    is_conditional: bool,
    /// What is made now belongs to another floating node, and is remade with it.
    is_private: bool,
    /// For a phi whose edges cannot be split, the register in which its value arrives.
    arrivals: FxHashMap<Node, Register>,
    error: Option<Diagnostic>,
}

/// The result has one virtual register from the start, for which a snippet's graph may ask.
pub fn select(reaches: &Reaches, graph: &Graph, flow: &Flow, context: &Context) -> Result<Function, Diagnostic> {
    let mut selector = Selector {
        reaches,
        planner: reaches.planner,
        graph,
        flow,
        context,
        cover: Cover::new(reaches, graph, &flow.graph.order),
        frequencies: frequency::estimate(graph, flow),
        function: Function::default(),
        source: Function::ENTRY,
        block: Function::ENTRY,
        span: Span::NONE,
        heads: SecondaryMap::new(),
        tails: SecondaryMap::new(),
        registers: filled(graph.nodes.len()),
        results: FxHashMap::default(),
        waiting: Vec::new(),
        instances: FxHashMap::default(),
        is_conditional: false,
        is_private: false,
        arrivals: FxHashMap::default(),
        error: None,
    };
    selector.fresh(graph.is_about_float);
    for &block in &flow.graph.order {
        selector.heads[block] = Some(selector.new_block(selector.frequencies.blocks[block]));
    }
    for &block in &flow.graph.order {
        selector.source_block(block);
    }
    let head = |(name, block): &(Name, Block)| (name.clone(), selector.heads[*block].unwrap_or(Function::ENTRY));
    selector.function.labels = graph.labels.iter().map(head).collect();
    selector.error.map_or(Ok(selector.function), Err)
}

impl Selector<'_> {
    fn new_block(&mut self, frequency: f32) -> Block {
        self.function.blocks.push(BlockData { frequency, ..BlockData::default() })
    }

    fn fail(&mut self, what: &str) {
        let message = format!("`{}` has no way to {what}", self.planner.target.cpu.name);
        self.error.get_or_insert(Diagnostic::error(self.span, message));
    }

    fn push(&mut self, instruction: Instruction) {
        self.function.blocks[self.block].instructions.push(instruction);
    }

    fn copy(&mut self, to: Register, from: Register) {
        if to != from {
            self.push(Instruction::copy(to, from, self.span));
        }
    }

    fn general(&mut self) -> Register {
        self.fresh(false)
    }

    fn fresh(&mut self, is_float: bool) -> Register {
        let registers = &self.planner.target.registers;
        self.function.fresh(if is_float { registers.floats } else { registers.allocatable }, Stage::Region(0))
    }

    /// A new register of the kind that holds a node's value.
    fn fresh_for(&mut self, node: Node) -> Register {
        self.fresh(self.graph.nodes[node].is_float)
    }

    /// A new register of the same kind as another.
    fn fresh_like(&mut self, other: Register) -> Register {
        self.fresh(self.function.class(other).meets(self.planner.target.registers.floats))
    }

    /// A register for one operand of one instruction.
    fn temporary(&mut self, allowed: RegisterSet) -> Register {
        let class = allowed & self.planner.target.registers.usable();
        match allowed.first().filter(|_| class.is_empty()) {
            Some(special) => special.into(),
            None => self.function.fresh(class, if self.is_roomy(class) { Stage::Region(0) } else { Stage::Pinned }),
        }
    }

    fn is_roomy(&self, class: RegisterSet) -> bool {
        class.len() >= ROOMY || class == self.planner.target.registers.allocatable
    }

    fn source_block(&mut self, source: Block) {
        let data = &self.graph.blocks[source];
        (self.source, self.block) = (source, self.heads[source].unwrap_or(Function::ENTRY));
        let nodes: Vec<Node> = data.nodes.iter().copied().filter(|&node| self.cover.needed[node]).collect();
        for (position, &node) in nodes.iter().enumerate() {
            if self.may_wait(node, nodes.get(position + 1).copied()) {
                self.waiting.push(node);
            } else {
                self.node(node);
            }
        }
        self.finish_waiting();
        self.span = data.span;
        self.exit(&data.exit);
    }

    /// A loop variable is best stepped after its last use, so that the old and the new value can share
    /// a register. And a value that goes straight to a given register is best computed there.
    fn may_wait(&self, node: Node, next: Option<Node>) -> bool {
        let Some(found) =
            self.cover.matches[node].as_ref().filter(|found| self.planner.pattern(found.pattern).results.len() == 1)
        else {
            return false;
        };
        let is_written = |next: &NodeData| matches!(next.operation, Operation::Write(_)) && next.operands[0] == node;
        let steps = |&phi: &Node| {
            self.graph.nodes[phi].operation == Operation::Phi && self.graph.nodes[phi].operands.contains(&node)
        };
        let is_step = matches!(self.graph.operator(node), Some(Operator::Binary(_) | Operator::Half(_)))
            && found.inputs.iter().any(steps)
            && self.graph.nodes[node].operands.iter().all(|operand| steps(operand) || self.graph.floats(*operand));
        is_step
            || self.cover.uses[node] == 1
                && !self.graph.nodes[node].operation.has_effect()
                && next.is_some_and(|next| is_written(&self.graph.nodes[next]))
    }

    fn stop_waiting(&mut self, node: Node) -> bool {
        self.waiting.iter().position(|&waiting| waiting == node).map(|position| self.waiting.remove(position)).is_some()
    }

    fn finish_waiting(&mut self) {
        for node in std::mem::take(&mut self.waiting) {
            self.node(node);
        }
    }

    fn node(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        self.span = data.span;
        match &data.operation {
            Operation::Apply(operator) if operator.is_condition() => {}
            Operation::Apply(Operator::Select) if self.cover.matches[node].is_none() => self.diamond(node),
            Operation::Apply(_) | Operation::VolatileLoad(_) => match self.compute(node, None)[..] {
                [only] => self.registers[node] = Some(only),
                ref several => drop(self.results.insert(node, several.into())),
            },
            Operation::Result(index) => {
                self.registers[node] =
                    self.results.get(&data.operands[0]).and_then(|results| results.get(usize::from(*index)).copied())
            }
            Operation::Phi => {
                let (phi, arrival) = (self.register(node), self.arrival(node));
                self.copy(phi, arrival);
            }
            Operation::Read(register) => {
                let value = self.register(node);
                self.copy(value, (*register).into());
            }
            Operation::Write(register) => self.place(data.operands[0], *register),
            _ => self.special(node),
        }
    }

    /// The register that holds a node's value.
    fn register(&mut self, node: Node) -> Register {
        if self.graph.floats(node) {
            return self.shared(node);
        }
        if self.stop_waiting(node) {
            let span = self.span;
            self.node(node);
            self.span = span;
        }
        let register = self.registers[node].unwrap_or_else(|| self.fresh_for(node));
        *self.registers[node].insert(register)
    }

    /// A register among `allowed` that holds a node's value.
    fn input(&mut self, node: Node, allowed: RegisterSet) -> Register {
        let registers = &self.planner.target.registers;
        if let Some(constant) = self.graph.constant(node).and_then(|value| registers.holding(value, allowed)) {
            return constant.into();
        }
        if self.is_roomy(allowed & registers.usable()) || !self.is_made_in_place(node) {
            let register = self.register(node);
            if self.function.constrain(register, allowed) {
                return register;
            }
        }
        let temporary = self.temporary(allowed);
        self.place(node, temporary);
        temporary
    }

    /// Puts a node's value in a register.
    fn place(&mut self, node: Node, destination: Register) {
        if self.is_made_in_place(node) {
            self.make(node, destination);
        } else if self.cover.uses[node] == 1 && self.stop_waiting(node) {
            self.compute(node, Some(destination));
        } else {
            let value = self.register(node);
            self.copy(destination, value);
        }
    }

    /// Emits a node's pattern, and gives the registers of its results.
    fn compute(&mut self, node: Node, destination: Option<Register>) -> Registers {
        let Some(found) = self.cover.matches[node].clone() else {
            self.fail(&format!(
                "do `{}` on these operands",
                self.graph.operator(node).map(Operator::name).unwrap_or_default()
            ));
            return Registers::new();
        };
        self.emit(&found, destination)
    }

    fn emit(&mut self, found: &Match, destination: Option<Register>) -> Registers {
        let pattern = self.planner.pattern(found.pattern);
        let direct = destination.filter(|&destination| self.may_compute_in(found, destination));
        let instruction = self.applied(Kind::Pattern(found.pattern), found, direct);
        let results: Registers =
            pattern.results.iter().map(|&index| instruction.operands[usize::from(index)].register).collect();
        self.push(instruction);
        let widen = |result: Register| {
            let is_kept = result.is_virtual() && self.is_roomy(self.function.class(result));
            let to = destination.unwrap_or_else(|| if is_kept { result } else { self.fresh_like(result) });
            self.copy(to, result);
            to
        };
        results.into_iter().map(widen).collect()
    }

    fn may_compute_in(&mut self, found: &Match, destination: Register) -> bool {
        let pattern = self.planner.pattern(found.pattern);
        let result = usize::from(pattern.results[0]);
        let is_destination = |&input: &Node| self.graph.nodes[input].operation == Operation::Register(destination);
        let is_tied = pattern.operands[result].read;
        let is_in_place = is_tied && is_destination(&found.inputs[result]);
        let mut others = found.inputs.iter().zip(&pattern.operands).enumerate().filter(|&(index, _)| index != result);
        let spoils_input = others.any(|(_, (input, operand))| is_destination(input) && (operand.late || is_tied));
        // The stack pointer must be right after every instruction, for an interrupt may use it.
        let is_stack =
            destination.physical().is_some_and(|register| self.planner.target.registers.stack.contains(&register));
        !spoils_input
            && (!is_stack || !is_tied || is_in_place)
            && self.function.constrain(destination, pattern.operands[result].allowed)
    }

    /// An instruction for a match, after whatever brings its inputs into registers.
    fn applied(&mut self, kind: Kind, found: &Match, destination: Option<Register>) -> Instruction {
        let inputs =
            found.inputs.iter().enumerate().map(|(index, &node)| (index as u8, node)).collect::<SmallVec<[_; 4]>>();
        Instruction { values: found.values.clone(), ..self.with_operands(kind, found.pattern, &inputs, destination) }
    }

    /// `inputs` pairs operands with nodes. Those of a target that are not among them are left off.
    fn with_operands(
        &mut self,
        kind: Kind,
        id: PatternId,
        inputs: &[(u8, Node)],
        destination: Option<Register>,
    ) -> Instruction {
        let pattern = self.planner.pattern(id);
        let input = |index: usize| inputs.iter().find(|input| usize::from(input.0) == index).map(|input| input.1);
        let mut registers: SmallVec<[Option<Register>; 4]> = SmallVec::new();
        for (index, operand) in pattern.operands.iter().enumerate() {
            registers.push(input(index).filter(|_| !operand.written).map(|node| self.input(node, operand.allowed)));
        }
        let mut instruction = Instruction::new(kind, self.span);
        for (index, operand) in pattern.operands.iter().enumerate() {
            let (register, role) = match registers[index] {
                Some(register) => (register, if operand.late { Role::Late } else { Role::Use }),
                None if operand.written => {
                    let is_result = pattern.results.contains(&(index as u8));
                    let register = destination.filter(|_| is_result).unwrap_or_else(|| self.temporary(operand.allowed));
                    input(index).inspect(|&node| self.place(node, register));
                    (register, if input(index).is_some() { Role::Modify } else { Role::Define })
                }
                None => break,
            };
            instruction.operands.push(Operand { register, role });
        }
        instruction
    }
}
