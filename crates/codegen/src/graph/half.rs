//! 32-bit integers on a CPU with 64-bit words that has instructions for them.

use isacc_bits::{Binary, Resize, Width, mask};

use super::{Builder, Node, Operation, Words};
use crate::operator::{HALF, Operator};
use crate::plan::{Simplified, simplify};

impl Builder<'_> {
    /// Whether integers of a width are halves whose natural form repeats the sign above them.
    pub fn is_signed_half(&self, width: Width) -> bool {
        width == HALF && self.target.half == Some(Resize::SignExtend)
    }

    /// An operation on integers of a width, if the CPU has it for halves.
    pub(super) fn on_halves(&mut self, operator: Operator, operands: &[Node], width: Width) -> Option<Node> {
        if width != HALF || self.target.half.is_none() {
            return None;
        }
        let constant = |index: usize| Some(self.graph.constant(*operands.get(index)?)? & mask(HALF) as u64);
        let (question, swapped) = match simplify(operator, [constant(0), constant(1)], HALF) {
            Simplified::Constant(value) => return Some(self.integer(value.into(), HALF).words[0]),
            Simplified::Operand(index) => return Some(operands[index]),
            Simplified::Question { question, swapped } => (question, swapped),
        };
        let halved = question.operator.halved()?;
        if !self.planner.has(halved) {
            return self.made_of_halves(operator, operands);
        }
        let mut operands = Words::from(operands);
        if swapped {
            operands.reverse();
        }
        Some(if halved.is_condition() {
            self.append(Operation::Apply(halved), &operands)
        } else {
            self.pure(Operation::Apply(halved), &operands)
        })
    }

    fn made_of_halves(&mut self, operator: Operator, operands: &[Node]) -> Option<Node> {
        let division = match operator {
            Operator::Compare(comparison) => {
                let condition = self.on_halves(Operator::Test(comparison), operands, HALF)?;
                let (one, zero) = (self.number(1), self.number(0));
                return Some(self.choose(Operator::Select, condition, one, zero));
            }
            Operator::Binary(Binary::RemainderSigned) => Binary::DivideSigned,
            Operator::Binary(Binary::RemainderUnsigned) => Binary::DivideUnsigned,
            _ => return None,
        };
        let quotient = self.on_halves(Operator::Binary(division), operands, HALF)?;
        let product = self.on_halves(Operator::Binary(Binary::Multiply), &[quotient, operands[1]], HALF)?;
        self.on_halves(Operator::Binary(Binary::Subtract), &[operands[0], product], HALF)
    }
}
