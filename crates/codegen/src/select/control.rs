//! Branches, choices between values, and the copies that phis become.

use isacc_ir::Block;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Selector;
use crate::graph::{Exit, Node};
use crate::machine::{Function, Instruction, Kind, Register, Role};
use crate::operator::Operator;

impl Selector<'_> {
    pub(super) fn end(&mut self, instruction: Instruction, successors: &[Block]) {
        self.push(instruction);
        self.function.blocks[self.block].successors = successors.into();
    }

    fn jump(&mut self, to: Block) {
        self.end(Instruction::new(Kind::Jump, self.span), &[to]);
    }

    fn frequency(&self) -> f32 {
        self.function.blocks[self.block].frequency
    }

    fn head(&self, block: Block) -> Block {
        self.heads[block].unwrap_or(Function::ENTRY)
    }

    pub(super) fn exit(&mut self, exit: &Exit) {
        let (tail, mut edges) = (self.block, Vec::new());
        match *exit {
            Exit::Jump(to) => {
                self.moves(to);
                self.jump(self.head(to));
            }
            Exit::Branch { condition, then, otherwise, .. } => {
                let taken = self.frequencies.taken[self.source];
                let targets =
                    [(then, taken), (otherwise, 1.0 - taken)].map(|(to, share)| self.edge(to, share, &mut edges));
                self.branch(condition, targets, taken);
            }
            Exit::Indirect { ref address, ref targets, ref table } => {
                let distinct = &self.flow.graph.successors[self.source];
                let mut starts = FxHashMap::default();
                for &to in distinct {
                    let start = if table.is_some() {
                        self.edge(to, 1.0 / distinct.len() as f32, &mut edges)
                    } else {
                        self.head(to)
                    };
                    starts.insert(to, start);
                }
                distinct.iter().filter(|_| table.is_none()).for_each(|&to| self.moves(to));
                let jump = self.through(Operator::Jump, address, |id| Kind::Indirect(id, table.clone()));
                self.end(jump, &targets.iter().map(|to| starts[to]).collect_vec());
            }
            Exit::Return(results) => self.end(Instruction::new(Kind::Return, self.span).with(results, Role::Use), &[]),
            Exit::Gone => {}
            Exit::Unreachable => self.end(Instruction::new(Kind::Stop, self.span), &[]),
        }
        self.tails[self.source] = Some(tail);
        self.is_conditional = true;
        for (block, to) in edges {
            self.block = block;
            self.moves(to);
            self.jump(self.head(to));
        }
        self.is_conditional = false;
    }

    /// Where a branch goes to reach a block. An edge into a join gets a block of its own, for copies and reloads.
    fn edge(&mut self, to: Block, share: f32, edges: &mut Vec<(Block, Block)>) -> Block {
        if self.flow.graph.predecessors[to].len() == 1
            && self.graph.blocks[self.source].moves.iter().all(|step| step.0 != to)
        {
            return self.head(to);
        }
        let block = self.new_block(self.frequency() * share);
        edges.push((block, to));
        block
    }

    /// The register to which predecessors give a phi's value. A computed `goto` gives values to
    /// all its targets before it jumps, so it must not overwrite the phis themselves.
    pub(super) fn arrival(&mut self, phi: Node) -> Register {
        if !self.graph.labels.iter().any(|&(_, block)| self.graph.nodes[phi].block == Some(block)) {
            return self.register(phi);
        }
        let register = self.arrivals.get(&phi).copied().unwrap_or_else(|| self.fresh_for(phi));
        *self.arrivals.entry(phi).or_insert(register)
    }

    /// Gives the phis of a successor their values, all as if at once.
    fn moves(&mut self, to: Block) {
        let wanted =
            self.graph.blocks[self.source].moves.iter().filter(|step| step.0 == to && self.cover.needed[step.1]);
        let (made, copied): (Vec<_>, Vec<_>) =
            wanted.map(|&(_, phi, value)| (phi, value)).partition(|&(_, value)| self.graph.floats(value));
        let mut copies = copied
            .into_iter()
            .map(|(phi, value)| (self.arrival(phi), self.register(value)))
            .filter(|(to, from)| to != from)
            .collect_vec();
        let mut readers = copies.iter().map(|&(_, from)| from).counts();
        while let Some(&(blocked, _)) = copies.last() {
            if let Some(ready) = copies.iter().rposition(|(to, _)| readers.get(to).is_none_or(|&count| count == 0)) {
                let (to, from) = copies.remove(ready);
                readers.entry(from).and_modify(|count| *count -= 1);
                self.copy(to, from);
            } else {
                let saved = self.fresh_like(blocked);
                self.copy(saved, blocked);
                readers.remove(&blocked);
                copies.iter_mut().filter(|copy| copy.1 == blocked).for_each(|copy| copy.1 = saved);
            }
        }
        for (phi, value) in made {
            let arrival = self.arrival(phi);
            self.place(value, arrival);
        }
    }

    /// Ends the block so that it goes to the first target if the condition holds.
    fn branch(&mut self, condition: Node, targets: [Block; 2], taken: f32) {
        if let Some(holds) = self.graph.constant(condition) {
            return self.jump(targets[usize::from(holds == 0)]);
        }
        if self.graph.operator(condition) != Some(Operator::Decide) {
            let Some(found) = self.cover.matches[condition].clone() else {
                self.fail("branch on this condition");
                return self.jump(targets[0]);
            };
            let instruction = self.applied(Kind::Branch(found.pattern), &found, None);
            self.function.blocks[self.block].taken = taken;
            return self.end(instruction, &targets);
        }
        let (parts, frequency) = (&self.graph.nodes[condition].operands, self.frequency());
        let known = [parts[1], parts[2]].map(|part| self.graph.constant(part).map(|holds| usize::from(holds == 0)));
        let inner = known.map(|known| known.map_or_else(|| self.new_block(frequency / 2.0), |which| targets[which]));
        self.branch(parts[0], inner, if known == [Some(1), Some(0)] { 1.0 - taken } else { 0.5 });
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        for side in (0..2).filter(|&side| known[side].is_none()) {
            self.block = inner[side];
            self.branch(parts[side + 1], targets, taken);
        }
        self.is_conditional = was_conditional;
    }

    /// Chooses between two values by branching.
    pub(super) fn diamond(&mut self, node: Node) {
        self.finish_waiting();
        let (parts, frequency, result) = (&self.graph.nodes[node].operands, self.frequency(), self.register(node));
        // Setting one constant beforehand saves the jump around it.
        let is_preset = self.graph.floats(parts[1]) && self.graph.floats(parts[2]);
        if is_preset {
            self.place(parts[2], result);
        }
        let (arms, join) = ([0; 2].map(|_| self.new_block(frequency / 2.0)), self.new_block(frequency));
        self.branch(parts[0], arms, 0.5);
        self.is_conditional = true;
        for (side, arm) in arms.into_iter().enumerate() {
            self.block = arm;
            if side == 0 || !is_preset {
                self.place(parts[side + 1], result);
            }
            self.jump(join);
        }
        (self.block, self.is_conditional) = (join, false);
    }
}
