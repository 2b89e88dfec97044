//! Inline assembly, as it passes through the graph and machine code.

use isacc_ir::TemplatePiece;

use crate::registers::{Physical, RegisterSet};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    pub template: Vec<TemplatePiece>,
    /// Outputs come first. Each input but an immediate takes the next operand of the node.
    pub operands: Vec<AssemblyOperand>,
    pub clobbers: RegisterSet,
    /// It is the ABI's way to make an address, and so does nothing else.
    pub is_address: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AssemblyOperand {
    Output { register: Option<Physical>, early: bool },
    Input(Option<Physical>),
    Tied(usize),
    Memory,
    Immediate(String),
}

impl Assembly {
    /// Lines from the description, which have no operands.
    pub fn text(lines: String) -> Box<Assembly> {
        let template = vec![TemplatePiece::Text(lines)];
        Box::new(Assembly { template, operands: Vec::new(), clobbers: RegisterSet::EMPTY, is_address: false })
    }
}
