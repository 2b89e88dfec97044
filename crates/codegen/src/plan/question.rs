//! The form in which an operation is put to the planner.

use isacc_bits::{Binary, Width, mask};

use crate::operator::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub operator: Operator,
    pub constants: [Option<u64>; 2],
}

/// An operation that needs no instruction, or the canonical order of its operands.
pub enum Simplified {
    Constant(u64),
    /// The operand with this index.
    Operand(usize),
    Question {
        question: Question,
        swapped: bool,
    },
}

/// The planner and the graph builder both start here, so that they ask the same questions.
pub fn simplify(mut operator: Operator, mut constants: [Option<u64>; 2], word: Width) -> Simplified {
    let is_unary = matches!(operator, Operator::Unary(_));
    if let [Some(left), right] = constants
        && (is_unary || right.is_some())
        && let Some(value) = operator.apply(&[left, right.unwrap_or(0)], word)
    {
        return Simplified::Constant(value);
    }
    let is_comparison = matches!(operator, Operator::Compare(_) | Operator::Test(_));
    let swapped = constants[0].is_some() && constants[1].is_none() && (operator.is_commutative() || is_comparison);
    if swapped {
        constants.reverse();
        if let Operator::Compare(comparison) | Operator::Test(comparison) = &mut operator {
            *comparison = comparison.swapped();
        }
    }
    let (variable, ones) = (Simplified::Operand(swapped.into()), mask(word) as u64);
    match (operator, constants) {
        (Operator::Binary(operation), [_, Some(right)]) if operation.identity(word) == Some(right.into()) => variable,
        (Operator::Binary(Binary::And | Binary::Multiply | Binary::MultiplyHighUnsigned), [_, Some(0)]) => {
            Simplified::Constant(0)
        }
        (Operator::Binary(Binary::Or), [_, Some(right)]) if right == ones => Simplified::Constant(ones),
        (Operator::Binary(operation), [Some(0), _]) if operation.is_shift() => Simplified::Constant(0),
        // The result of a shift this long is not specified.
        (Operator::Binary(operation), [_, Some(count)]) if operation.is_shift() && count >= word.into() => {
            Simplified::Constant(0)
        }
        (Operator::SignExtend, [_, Some(bits)]) if bits >= word.into() => variable,
        _ => Simplified::Question { question: Question { operator, constants }, swapped },
    }
}
