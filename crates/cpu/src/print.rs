//! Instructions and their syntax as text.

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::{Cpu, Instruction, Operand, OperandId, OperandKind, Signedness, Size, SyntaxPiece};

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let letter = match self.signedness {
            Signedness::Signed => 's',
            Signedness::Unsigned => 'u',
            Signedness::Either => 'i',
        };
        write!(f, "{letter}{}", self.width)
    }
}

fn spell(syntax: &[SyntaxPiece], mut operand: impl FnMut(OperandId) -> String) -> String {
    let mut text = String::new();
    for piece in syntax {
        match piece {
            SyntaxPiece::Text(literal) => text += literal,
            SyntaxPiece::Operand(id) => text += &operand(*id),
        }
    }
    text.trim().to_owned()
}

impl Cpu {
    /// An instruction as assembly. `operand_text` may spell any operand, given its value; otherwise
    /// a register has its first name, an address is in hexadecimal and a number is in decimal.
    pub fn print(
        &self,
        instruction: &Instruction,
        mut operand_text: impl FnMut(OperandId, i128) -> Option<String>,
    ) -> String {
        spell(&instruction.rule.syntax, |id| {
            let value = instruction.arguments[id.index()];
            let operand = &instruction.rule.operands[id];
            operand_text(id, value).unwrap_or_else(|| match operand.kind {
                OperandKind::Sized(Size { width: 32, .. }) if operand.is_float => {
                    format!("{:?}", f32::from_bits(value as u32))
                }
                _ if operand.is_float => format!("{:?}", f64::from_bits(value as u64)),
                _ if operand.table.is_some() && value > 255 => format!("{value:#x}"),
                OperandKind::Register(file) if let Some(member) = self.files[file].numbered(value as u32) => {
                    member.names[0].clone()
                }
                OperandKind::List(list) if let Some(text) = list.print(self, value) => text,
                OperandKind::Address if value >= 0 => format!("{value:#x}"),
                _ => value.to_string(),
            })
        })
    }

    /// A syntax as the description spells it, such as `add {d: gpr}, {i: s12}`.
    pub fn print_syntax(&self, syntax: &[SyntaxPiece], operands: &PrimaryMap<OperandId, Operand>) -> String {
        spell(syntax, |id| match &operands[id] {
            Operand { name, table: Some(table), .. } => format!("{{{name}: {}}}", table.name),
            Operand { name, kind: OperandKind::Sized(size), is_float: true, .. } => {
                format!("{{{name}: f{}}}", size.width)
            }
            Operand { name, kind, .. } => format!("{{{name}: {}}}", self.print_kind(*kind)),
        })
    }

    pub fn print_kind(&self, kind: OperandKind) -> String {
        match kind {
            OperandKind::Register(file) => self.files[file].name.clone(),
            OperandKind::Sized(size) => size.to_string(),
            OperandKind::Address => "address".into(),
            OperandKind::Number => "number".into(),
            OperandKind::Constant => "constant".into(),
            OperandKind::Symbol => "symbol".into(),
            OperandKind::Form(form) => self.forms[form].name.clone(),
            OperandKind::List(list) => {
                format!("{} {}", if list.is_run { "run" } else { "list" }, self.files[list.file].name)
            }
        }
    }
}
