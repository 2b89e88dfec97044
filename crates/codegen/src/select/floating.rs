//! Makes constants and addresses in registers, and chooses where.
//!
//! Each is made outside the loops around its use and then shared. That is greedy, and the
//! allocator takes it back: it remakes such a value rather than spill anything for it.

use std::sync::Arc;

use isacc_asm::Argument;
use isacc_cpu::Formula;
use isacc_ir::{Block, TemplatePiece};
use itertools::Itertools;
use smallvec::smallvec;

use super::Selector;
use crate::assembly::{Assembly, AssemblyOperand};
use crate::graph::{Node, Operation, Reference};
use crate::machine::{Home, Instruction, Kind, Operand, Register, Role, Stage, Value};
use crate::pattern::{Goal, PatternId};
use crate::plan::Recipe;
use crate::registers::RegisterSet;

/// A formula of a reference's address, or a constant one, as the assembler takes it.
fn argument(formula: &Formula, reference: Option<&Reference>) -> Argument {
    match (formula, reference) {
        (Formula::Constant(_), _) | (_, None) => Argument::Number(formula.at(0, 0).unwrap_or(0) as i64),
        (_, Some(reference)) => {
            let formula = Some(Arc::new(formula.clone()));
            Argument::Reference(isacc_asm::Reference {
                symbol: reference.name.clone(),
                addend: reference.addend,
                formula,
            })
        }
    }
}

impl Selector<'_> {
    /// The block before the outermost loop that it pays to leave.
    fn hoisted(&self) -> Option<Block> {
        let (loops, frequencies) = (&self.flow.loops, &self.frequencies.blocks);
        let before = loops.around(self.source).filter_map(|id| self.flow.dominators.parent[loops.all[id].header]);
        before.filter(|&block| 1.5 * frequencies[block] < frequencies[self.source]).last()
    }

    /// Whether a node floats and is no dearer to make where it is wanted than to copy there.
    pub(super) fn is_made_in_place(&self, node: Node) -> bool {
        if !self.graph.floats(node) || matches!(self.graph.nodes[node].operation, Operation::Register(_)) {
            return false;
        }
        let is_cheap = self.cover.making_cost(node).is_none_or(|cost| 2 * cost <= 3 * self.planner.copy_cost());
        let is_repeated = self.cover.uses[node] > 1 || self.planner.goal() == Goal::Speed && self.hoisted().is_some();
        self.is_private || is_cheap || !is_repeated
    }

    /// A register with a floating node's value, which must not be overwritten.
    pub(super) fn shared(&mut self, node: Node) -> Register {
        if let Operation::Register(register) = self.graph.nodes[node].operation {
            return register;
        }
        let mut made = self.instances.get(&node).into_iter().flatten().rev().take(8);
        let found =
            made.find(|&&(block, _)| self.flow.dominators.dominates(block, self.source)).filter(|_| !self.is_private);
        if let Some(&(_, register)) = found {
            return register;
        }
        let register = self.fresh_for(node);
        if self.is_private {
            self.make(node, register);
            return register;
        }
        let hoisted = self.hoisted();
        let start = self.function.blocks[self.block].instructions.len();
        self.make(node, register);
        let mut code = self.function.blocks[self.block].instructions.split_off(start);
        let snippet = self.function.snippet(&code, register, self.cover.making_cost(node).unwrap_or(0));
        self.function.virtuals[register].home = Home::Remade(Arc::new(snippet));
        code.iter_mut().for_each(|instruction| instruction.serves = Some(register));
        match hoisted.and_then(|block| self.tails[block]) {
            Some(tail) => {
                // With the span of its use, it would draw that line's breakpoint out of the loop.
                let span = self.function.blocks[tail].instructions.last().map_or(self.span, |end| end.span);
                code.iter_mut().for_each(|instruction| instruction.span = span);
                self.function.blocks[tail].insert_before_end(code)
            }
            None => self.function.blocks[self.block].instructions.extend(code),
        }
        if hoisted.is_some() || !self.is_conditional {
            self.instances.entry(node).or_default().push((hoisted.unwrap_or(self.source), register));
        }
        register
    }

    pub(super) fn make(&mut self, node: Node, destination: Register) {
        let was_private = std::mem::replace(&mut self.is_private, true);
        match &self.graph.nodes[node].operation {
            Operation::Constant(value) => self.follow(self.planner.recipe(*value), None, destination),
            Operation::Reference(reference) => self.make_address(reference, destination),
            Operation::Apply(_) => {
                // The stack pointer may have instructions of its own.
                let special = destination.physical().and_then(|register| self.cover.best(node, Some(register)));
                let general = self.cover.matches[node].as_ref().map(|found| found.cost + self.planner.copy_cost());
                match special.filter(|special| general.is_none_or(|general| special.cost <= general)) {
                    Some(found) => self.emit(&found, Some(destination)),
                    None => self.compute(node, Some(destination)),
                };
            }
            _ => {
                let operands = smallvec![Operand { register: destination, role: Role::Define }];
                self.push(Instruction { operands, ..Instruction::new(Kind::Nothing, self.span) });
            }
        }
        self.is_private = was_private;
    }

    pub(super) fn make_address(&mut self, reference: &Reference, destination: Register) {
        self.follow(self.reaches.recipe(reference.reach), Some(reference), destination);
    }

    fn follow(&mut self, recipe: Option<Arc<Recipe>>, reference: Option<&Reference>, destination: Register) {
        match recipe.as_deref() {
            None => self.fail("put this constant or address in a register"),
            Some(Recipe::Register(register)) => self.copy(destination, (*register).into()),
            Some(Recipe::Step { pattern, inputs, argument: formula, .. }) => {
                let value = formula.as_ref().map(|formula| Value::Direct(argument(formula, reference)));
                self.step(*pattern, inputs, value, reference, destination);
            }
            Some(Recipe::Pool { pattern, argument: formula, value, .. }) => {
                let value = Value::Pooled(argument(value, reference), Arc::new(formula.clone()));
                self.step(*pattern, &[], Some(value), reference, destination);
            }
            Some(Recipe::Lines { lines, .. }) => {
                reference.into_iter().for_each(|reference| self.given_lines(lines, reference, destination))
            }
        }
    }

    /// Assembly in which `{d}` is the result, `{t}` a spare register and `{symbol}` the address.
    fn given_lines(&mut self, lines: &[String], reference: &Reference, destination: Register) {
        let (name, any) = (&reference.name, self.planner.target.registers.allocatable);
        let symbol = if reference.addend == 0 { name.to_string() } else { format!("{name}{:+}", reference.addend) };
        let mut pieces = vec![TemplatePiece::Text(lines.join("\n"))];
        let result = if self.function.constrain(destination, any) { destination } else { self.general() };
        let mut registers = vec![result];
        if lines.iter().any(|line| line.contains("{t}")) {
            registers.push(self.function.fresh(any, Stage::Pinned));
        }
        for (mark, filling) in [
            ("{d}", TemplatePiece::Operand { index: 0, modifier: None }),
            ("{t}", TemplatePiece::Operand { index: 1, modifier: None }),
            ("{symbol}", TemplatePiece::Text(symbol)),
        ] {
            let split = |piece: TemplatePiece| match piece {
                TemplatePiece::Text(text) => Itertools::intersperse(
                    text.split(mark).map(|part| TemplatePiece::Text(part.into())),
                    filling.clone(),
                )
                .collect(),
                other => vec![other],
            };
            pieces = pieces.into_iter().flat_map(split).collect();
        }
        let operands = vec![AssemblyOperand::Output { register: None, early: false }; registers.len()];
        let kind = Kind::Assembly(Box::new(Assembly {
            template: pieces,
            operands,
            clobbers: RegisterSet::EMPTY,
            is_address: true,
        }));
        let operands = registers.into_iter().map(|register| Operand { register, role: Role::Define }).collect();
        self.push(Instruction { operands, ..Instruction::new(kind, self.span) });
        self.copy(destination, result);
    }

    /// The steps of a recipe work in the destination itself wherever their patterns let them.
    fn step(
        &mut self,
        id: PatternId,
        inputs: &[Option<Arc<Recipe>>],
        value: Option<Value>,
        reference: Option<&Reference>,
        destination: Register,
    ) {
        let pattern = self.planner.pattern(id);
        let is_stack =
            destination.physical().is_some_and(|register| self.planner.target.registers.stack.contains(&register));
        let usable = |selector: &mut Self, register: Register, allowed: RegisterSet| {
            if selector.function.constrain(register, allowed) { register } else { selector.temporary(allowed) }
        };
        let result = usize::from(pattern.results[0]);
        let allowed = pattern.operands[result].allowed;
        let work =
            if is_stack && !inputs.is_empty() { self.temporary(allowed) } else { usable(self, destination, allowed) };
        let mut instruction =
            Instruction { values: value.into_iter().collect(), ..Instruction::new(Kind::Pattern(id), self.span) };
        for (index, operand) in pattern.operands.iter().enumerate() {
            let may_share = index == 0 && !operand.late && !operand.written && !pattern.operands[result].read;
            let register = match inputs.get(index) {
                _ if index == result => work,
                Some(None) if !operand.written => instruction.operands[0].register,
                Some(_) if may_share => usable(self, work, operand.allowed),
                _ => self.temporary(operand.allowed),
            };
            match inputs.get(index) {
                Some(None) => self.copy(register, instruction.operands[0].register),
                Some(recipe) => self.follow(recipe.clone(), reference, register),
                None => {}
            }
            let role = match (operand.read, operand.written) {
                (true, true) => Role::Modify,
                (false, _) => Role::Define,
                (true, false) if operand.late && register != work => Role::Late,
                (true, false) => Role::Use,
            };
            instruction.operands.push(Operand { register, role });
        }
        self.push(instruction);
        self.copy(destination, work);
    }
}
