//! Instructions and their syntax as text.

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::{
    Branch, Cpu, DialectId, Instruction, Operand, OperandId, OperandKind, Signedness, Size, SyntaxPiece, Tree,
};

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
            operand_text(id, instruction.arguments[id.index()]).unwrap_or_else(|| self.print_operand(instruction, id))
        })
    }

    /// An instruction as a dialect spells it.
    pub fn print_in(&self, dialect: Option<DialectId>, instruction: &Instruction) -> String {
        let Some(tree) = dialect.and_then(|_| Tree::of_flat(self, &instruction.rule)) else {
            return self.print(instruction, |_, _| None);
        };
        let mut operand = |tree: &Tree, id| match tree.operands[id] {
            Branch::Leaf(leaf) => self.print_operand_in(dialect, instruction, leaf),
            _ => String::new(),
        };
        tree.spell(self, dialect, &mut operand).trim().to_owned()
    }

    /// One operand, with a dialect's own mark for a hexadecimal number.
    pub fn print_operand_in(&self, dialect: Option<DialectId>, instruction: &Instruction, id: OperandId) -> String {
        let text = self.print_operand(instruction, id);
        match (dialect.and_then(|dialect| self.dialects.all[dialect].hexadecimal), text.strip_prefix("0x")) {
            (Some(mark), Some(digits)) => format!("{}{}", char::from(mark), digits.to_uppercase()),
            _ => text,
        }
    }

    fn print_operand(&self, instruction: &Instruction, id: OperandId) -> String {
        let (operand, value) = (&instruction.rule.operands[id], instruction.arguments[id.index()]);
        match operand.kind {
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
        }
    }

    /// A syntax as the description spells it, such as `add {d: gpr}, {i: s12}`.
    pub fn print_syntax(&self, syntax: &[SyntaxPiece], operands: &PrimaryMap<OperandId, Operand>) -> String {
        spell(syntax, |id| self.print_declaration(&operands[id]))
    }

    /// An operand as a syntax declares it.
    pub fn print_declaration(&self, operand: &Operand) -> String {
        match operand {
            Operand { name, table: Some(table), .. } => format!("{{{name}: {}}}", table.name),
            Operand { name, kind: OperandKind::Sized(size), is_float: true, .. } => {
                format!("{{{name}: f{}}}", size.width)
            }
            Operand { name, kind, .. } => format!("{{{name}: {}}}", self.print_kind(*kind)),
        }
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
