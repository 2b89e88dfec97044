//! Branches, loops, and the ways out of blocks, on which deferred expressions run.

use isacc_ir::{self as ir, Block, BuildBlocks, Likelihood, Terminator};

use super::builder::{Builder, Place, Scope};
use crate::tree::{Binary, Form, LabelId, Node, Unary};

fn aborts(node: &Node) -> bool {
    matches!(node.form, Form::Abort(_) | Form::AbortWith(_))
}

impl Builder<'_, '_> {
    pub fn block(&mut self, label: LabelId, body: &Node, result: Option<Place>) {
        let (depth, end) = (self.scopes.len(), self.function.add_block());
        self.scopes.push(Scope::Block { label, result, end });
        self.leave_block(label, body);
        self.scopes.truncate(depth);
        self.block = end;
    }

    pub fn defer(&mut self, action: &Node) {
        self.scopes.push(Scope::Deferred { action: action.clone(), ways_out: Vec::new() });
    }

    pub fn leave_block(&mut self, label: LabelId, value: &Node) {
        let found = self.scopes.iter().enumerate().rev().find_map(|(depth, scope)| match *scope {
            Scope::Block { label: own, result, end } if own == label => Some((depth, result, end)),
            _ => None,
        });
        let Some((depth, result, end)) = found else { unreachable!("a jump is inside its block") };
        self.put(value, result);
        for index in (depth..self.scopes.len()).rev() {
            let Scope::Deferred { action, ways_out } = &mut self.scopes[index] else { continue };
            if let Some(&(_, known)) = ways_out.iter().find(|(to, _)| *to == label) {
                return self.leave(Terminator::Jump(known));
            }
            let (action, start) = (action.clone(), self.function.add_block());
            ways_out.push((label, start));
            self.fall_into(start);
            self.put(&action, None);
        }
        self.leave(Terminator::Jump(end));
    }

    /// Goes to one of two blocks, and goes on in `then`.
    fn test(&mut self, condition: &Node, then: Block, otherwise: Block, likelihood: Likelihood) {
        self.at(condition, |builder| match &condition.form {
            Form::Unary(Unary::Not, operand) => {
                let opposite = match likelihood {
                    Likelihood::Likely => Likelihood::Unlikely,
                    Likelihood::Unlikely => Likelihood::Likely,
                    Likelihood::Unknown => Likelihood::Unknown,
                };
                builder.test(operand, otherwise, then, opposite);
            }
            Form::Binary(operator @ (Binary::Both | Binary::Either), left, right) => {
                let second = builder.function.add_block();
                let (if_true, if_false) = if *operator == Binary::Both { (second, otherwise) } else { (then, second) };
                builder.test(left, if_true, if_false, Likelihood::Unknown);
                builder.block = second;
                builder.test(right, then, otherwise, likelihood);
            }
            Form::Sequence(steps) => {
                let last = builder.all_but_last(steps);
                builder.test(last, then, otherwise, likelihood);
            }
            _ => {
                let value = builder.value(condition);
                builder.branch(value, then, otherwise, likelihood);
            }
        });
        self.block = then;
    }

    /// `&&` or `||` as a value.
    pub fn truth(&mut self, condition: &Node, to: Option<Place>) {
        let [then, otherwise, end] = [(); 3].map(|()| self.function.add_block());
        self.test(condition, then, otherwise, Likelihood::Unknown);
        for (truth, next) in [(1, otherwise), (0, end)] {
            let truth = self.function.constant(ir::Type::BOOL, truth);
            to.inspect(|&to| self.store(to, truth));
            self.end_block(Terminator::Jump(end), next);
        }
    }

    pub fn choose(&mut self, arms: &[(Node, Node)], otherwise: &Node, to: Option<Place>) {
        let end = self.function.add_block();
        let likelihood = if arms.len() == 1 && aborts(otherwise) { Likelihood::Likely } else { Likelihood::Unknown };
        for (condition, value) in arms {
            let (then, next) = (self.function.add_block(), self.function.add_block());
            self.test(condition, then, next, likelihood);
            self.put(value, to);
            self.end_block(Terminator::Jump(end), next);
        }
        self.put(otherwise, to);
        self.fall_into(end);
    }

    pub fn switch(&mut self, subject: &Node, arms: &[(Vec<i128>, Node)], default: &Node, to: Option<Place>) {
        let (value, width) = (self.value(subject), self.types.lowered(subject.of).width());
        let [otherwise, end] = [(); 2].map(|()| self.function.add_block());
        let starts = Vec::from_iter(arms.iter().map(|_| self.function.add_block()));
        let cases = arms.iter().zip(&starts).flat_map(|((numbers, _), &start)| {
            numbers.iter().map(move |&number| (isacc_bits::wrap(number, width), start))
        });
        self.end_block(Terminator::Switch { value, cases: cases.collect(), otherwise }, otherwise);
        for (body, start) in arms.iter().map(|(_, body)| body).zip(starts).chain([(default, otherwise)]) {
            self.block = start;
            self.put(body, to);
            self.fall_into(end);
        }
    }

    pub fn forever(&mut self, body: &Node) {
        let start = self.function.add_block();
        self.fall_into(start);
        self.put(body, None);
        self.leave(Terminator::Jump(start));
    }
}
