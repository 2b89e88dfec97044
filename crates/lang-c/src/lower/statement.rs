//! Statements. Every way out of a guard, by a jump or at the end of its block, runs its exit.

use isacc_bits::{Binary, Comparison, mask};
use isacc_ir::{self as ir, BuildBlocks, Likelihood, Operands, Operation, Terminator};

use super::builder::Builder;
use super::place::Place;
use crate::tree::{Assembly, AssemblyInput, Case, Exit, Expression, GuardId, LabelId, Loop, SequenceId, Statement};

/// A longer `case` range is one comparison instead of a case for each value.
const LONGEST_LISTED_RANGE: u128 = 16;

impl Builder<'_, '_> {
    pub fn scope(&mut self, statements: &[Statement]) {
        self.scope_then(statements, |_| ());
    }

    /// A statement expression, whose last expression `last` lowers.
    pub fn sequence<T>(&mut self, statements: SequenceId, last: impl FnOnce(&mut Self) -> T) -> T {
        self.scope_then(&self.tree[statements], last)
    }

    fn scope_then<T>(&mut self, statements: &[Statement], last: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.guard;
        statements.iter().for_each(|statement| self.statement(statement));
        let result = last(self);
        self.unwind(outer, true);
        self.guard = outer;
        result
    }

    /// Runs the exits from the current guard out to `target`.
    fn unwind(&mut self, target: Option<GuardId>, releases_stack: bool) {
        let mut current = self.guard;
        while let Some(guard) = current.filter(|_| current != target && !self.is_too_large()) {
            match self.tree[guard].exit {
                Exit::Evaluate(expression) => self.effect(expression),
                Exit::Release(expression) if releases_stack => self.effect(expression),
                _ => {}
            }
            current = self.tree[guard].parent;
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Expression(expression) => self.effect(expression),
            Statement::Initialize(entity) => {
                self.span = self.tree[entity].span;
                self.initialize(entity);
            }
            Statement::Locate(entity, address) => {
                let address = self.value(address);
                self.locate(entity, address);
            }
            Statement::Enter(guard) => self.guard = Some(guard),
            Statement::Block(ref statements) => self.scope(statements),
            Statement::If(ref branches, ref last) => self.if_chain(branches, last),
            Statement::Loop(ref repeated) => self.repeat(repeated),
            Statement::Switch { value, ref cases, otherwise } => self.switch(value, cases, otherwise),
            Statement::Label(label) => {
                let block = self.label(label);
                self.fall_into(block);
            }
            Statement::Jump(label, span) => {
                self.unwind(self.tree[label].guard, true);
                self.span = span;
                let block = self.label(label);
                self.leave(Terminator::Jump(block));
            }
            Statement::ComputedJump(target) => {
                let address = self.value(target);
                let address = self.resize(address, self.types.layout.code_pointer_type(), false);
                self.computed_jumps.push((self.block, address));
                self.leave(Terminator::Unreachable);
            }
            Statement::Return(value, span) => {
                let value = value.and_then(|value| self.result(value));
                self.unwind(None, false);
                self.span = span;
                self.return_from(value);
            }
            Statement::Assembly(ref assembly) => self.assembly(assembly),
        }
    }

    fn result(&mut self, value: Expression) -> Option<ir::Value> {
        if self.types.is_aggregate(self.result) {
            let address = self.function.floating(Operation::Parameter(0), self.pointer_type());
            self.evaluate_into(Place::new(address, self.result, self.types.alignment(self.result)), value);
        } else if self.result.is_void() {
            self.effect(value);
        }
        self.types.is_scalar(self.result).then(|| self.value(value))
    }

    fn if_chain(&mut self, branches: &[(Expression, Vec<Statement>)], last: &[Statement]) {
        let join = self.function.add_block();
        for (index, (condition, body)) in branches.iter().enumerate() {
            let then = self.function.add_block();
            let otherwise =
                if index + 1 == branches.len() && last.is_empty() { join } else { self.function.add_block() };
            self.branch(*condition, [then, otherwise], None, then);
            self.scope(body);
            self.end_block(Terminator::Jump(join), otherwise);
        }
        if !last.is_empty() {
            self.scope(last);
            self.fall_into(join);
        }
    }

    fn repeat(&mut self, repeated: &Loop) {
        let (head, next, exit) = (self.function.add_block(), self.label(repeated.next), self.label(repeated.exit));
        self.fall_into(head);
        if let Some(condition) = repeated.condition.filter(|_| repeated.tests_first) {
            let body = self.function.add_block();
            self.branch(condition, [body, exit], None, body);
        }
        self.scope(&repeated.body);
        self.fall_into(next);
        repeated.step.inspect(|&step| self.effect(step));
        match repeated.condition.filter(|_| !repeated.tests_first) {
            Some(condition) => self.branch(condition, [head, exit], None, exit),
            None => self.end_block(Terminator::Jump(head), exit),
        }
    }

    fn switch(&mut self, operand: Expression, all: &[Case], otherwise: LabelId) {
        self.span = self.tree[operand].span;
        let value = self.value(operand);
        let (of, mut cases) = (self.function.type_of(value), Vec::with_capacity(all.len()));
        for &Case { first, last, label } in all {
            let (then, length) = (self.label(label), last.wrapping_sub(first) & mask(of.width()));
            if length < LONGEST_LISTED_RANGE {
                cases.extend((0..=length).map(|step| (first.wrapping_add(step) & mask(of.width()), then)));
                continue;
            }
            let operands = [self.apply(Binary::Subtract, value, first), self.function.constant(of, length)];
            let condition = self.emit(Operation::Compare(Comparison::LessOrEqualUnsigned), &operands, ir::Type::BOOL);
            let otherwise = self.function.add_block();
            self.end_block(
                Terminator::Branch { condition, then, otherwise, likelihood: Likelihood::Unknown },
                otherwise,
            );
        }
        let otherwise = self.label(otherwise);
        self.leave(Terminator::Switch { value, cases, otherwise });
    }

    fn assembly(&mut self, assembly: &Assembly) {
        let places: Vec<Place> = assembly.outputs.iter().map(|&output| self.place(output)).collect();
        let inputs: Operands = assembly
            .inputs
            .iter()
            .map(|input| match *input {
                AssemblyInput::Value(value) => self.value(value),
                AssemblyInput::Output(index) => self.load(places[index]),
            })
            .collect();
        self.span = assembly.span;
        let statement = self.perform(Operation::Assembly(Box::new(assembly.operation.clone())), &inputs);
        let outputs = (0..).zip(&assembly.operation.outputs);
        let values: Operands =
            outputs.map(|(index, output)| self.emit(Operation::Result(index), &[statement], output.value)).collect();
        for (place, value) in places.into_iter().zip(values) {
            self.store(place, value);
        }
    }
}
