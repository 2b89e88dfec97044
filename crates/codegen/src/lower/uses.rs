//! How each value is used, which decides the form in which it is best kept.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, Resize};
use isacc_ir::{Function, Operation as Source, Terminator, Value};

use crate::flow::Flow;
use crate::operator::{HALF, Operator};
use crate::plan::Planner;

#[derive(Clone, Copy, Default)]
pub struct Uses {
    /// Other than as the condition of a branch or a select.
    pub as_value: bool,
    pub signed: u32,
    pub unsigned: u32,
    /// A phi takes it, so it is in a register of its own anyway.
    pub by_phi: bool,
}

/// Whether an instruction wants its operands extended, and if by their sign.
fn wanted_extension(planner: Planner, function: &Function, instruction: &isacc_ir::Instruction) -> Option<bool> {
    let is_half = instruction.operands.first().is_some_and(|&first| function.type_of(first).width() == HALF);
    match instruction.operation {
        Source::Binary(operation) if is_half && planner.has(Operator::Half(operation)) => None,
        Source::Compare(comparison) if is_half && planner.has(Operator::HalfTest(comparison)) => None,
        // Sign extension keeps every order.
        Source::Compare(_) if is_half && planner.target.half == Some(Resize::SignExtend) => Some(true),
        Source::Compare(comparison) => Some(comparison.is_signed()),
        Source::Resize(Resize::SignExtend)
        | Source::Binary(Binary::ShiftRightSigned | Binary::DivideSigned | Binary::RemainderSigned) => Some(true),
        Source::Resize(Resize::ZeroExtend)
        | Source::Binary(Binary::ShiftRightUnsigned | Binary::DivideUnsigned | Binary::RemainderUnsigned) => {
            Some(false)
        }
        _ => None,
    }
}

pub fn uses(planner: Planner, function: &Function, flow: &Flow) -> SecondaryMap<Value, Uses> {
    let mut uses: SecondaryMap<Value, Uses> = SecondaryMap::new();
    for block in flow.graph.order.iter().map(|&block| &function.blocks[block]) {
        for instruction in block.instructions.iter().map(|&value| &function.values[value]) {
            let is_signed = wanted_extension(planner, function, instruction);
            for (index, &operand) in instruction.operands.iter().enumerate() {
                let is_equality =
                    matches!(instruction.operation, Source::Compare(comparison) if comparison.is_equality());
                uses[operand].by_phi |= matches!(instruction.operation, Source::Phi(_));
                uses[operand].as_value |= (&instruction.operation, index) != (&Source::Select, 0);
                uses[operand].signed += 2 * u32::from(is_signed == Some(true));
                uses[operand].unsigned += u32::from(is_signed == Some(false)) * if is_equality { 1 } else { 2 };
            }
        }
        if !matches!(block.terminator, Terminator::Branch { .. }) {
            block.terminator.operands().iter().for_each(|&operand| uses[operand].as_value = true);
        }
    }
    uses
}
