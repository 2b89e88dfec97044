//! A view of integer instructions that patterns can match on, and small questions about a function.

use isacc_bits::{Binary, Comparison, Resize, Unary, Width, signed};
use isacc_ir::{Block, Function, Operands, Operation, SymbolId, Terminator, Value};
use smallvec::smallvec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u128),
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    Compare(Comparison, Value, Value),
    Resize(Resize, Value),
    Select(Value, Value, Value),
    Other,
}

impl Node {
    pub fn operation(self) -> Option<(Operation, Operands)> {
        Some(match self {
            Node::Unary(unary, operand) => (Operation::Unary(unary), smallvec![operand]),
            Node::Binary(binary, left, right) => (Operation::Binary(binary), smallvec![left, right]),
            Node::Compare(comparison, left, right) => (Operation::Compare(comparison), smallvec![left, right]),
            Node::Resize(resize, operand) => (Operation::Resize(resize), smallvec![operand]),
            Node::Select(condition, yes, no) => (Operation::Select, smallvec![condition, yes, no]),
            Node::Constant(_) | Node::Other => return None,
        })
    }
}

/// How many additions of constants are looked through. Simplified code has one.
const OFFSET_DEPTH: usize = 16;

pub trait Inspect {
    fn function(&self) -> &Function;

    fn node(&self, value: Value) -> Node {
        let instruction = &self.function().values[value];
        match (&instruction.operation, instruction.operands.as_slice()) {
            (&Operation::Constant(bits), _) => Node::Constant(bits),
            (&Operation::Unary(unary), &[operand]) => Node::Unary(unary, operand),
            (&Operation::Binary(binary), &[left, right]) => Node::Binary(binary, left, right),
            (&Operation::Compare(comparison), &[left, right]) => Node::Compare(comparison, left, right),
            (&Operation::Resize(resize), &[operand]) => Node::Resize(resize, operand),
            (Operation::Select, &[condition, yes, no]) => Node::Select(condition, yes, no),
            _ => Node::Other,
        }
    }

    fn operation(&self, value: Value) -> &Operation {
        &self.function().values[value].operation
    }

    fn operands(&self, value: Value) -> &[Value] {
        &self.function().values[value].operands
    }

    fn width(&self, value: Value) -> Width {
        self.function().type_of(value).width()
    }

    /// The bits of a constant.
    fn bits(&self, value: Value) -> Option<u128> {
        self.function().as_constant(value)
    }

    fn is_phi(&self, value: Value) -> bool {
        matches!(self.operation(value), Operation::Phi(_))
    }

    fn is_undefined(&self, value: Value) -> bool {
        matches!(self.operation(value), Operation::Undefined)
    }

    /// Matches `binary` with a constant on the right.
    fn with_constant(&self, value: Value, binary: Binary) -> Option<(Value, u128)> {
        match self.node(value) {
            Node::Binary(found, left, right) if found == binary => Some((left, self.bits(right)?)),
            _ => None,
        }
    }

    /// A value as another plus a constant, which may be zero.
    fn as_sum(&self, value: Value) -> (Value, u128) {
        self.with_constant(value, Binary::Add).unwrap_or((value, 0))
    }

    /// Splits an address into a base and a constant.
    fn base_and_offset(&self, address: Value) -> (Value, i64) {
        let (mut base, mut offset) = (address, 0u128);
        for _ in 0..OFFSET_DEPTH {
            let Some((inner, constant)) = self.with_constant(base, Binary::Add) else { break };
            (base, offset) = (inner, offset.wrapping_add(constant));
        }
        (base, signed(offset, self.width(address)) as i64)
    }

    fn as_symbol(&self, value: Value) -> Option<SymbolId> {
        match *self.operation(value) {
            Operation::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The symbol that a direct call names.
    fn callee(&self, value: Value) -> Option<SymbolId> {
        match self.operation(value) {
            Operation::Call(_) => self.as_symbol(self.operands(value)[0]),
            _ => None,
        }
    }

    /// The predecessors and operands of a phi; nothing for other values.
    fn entries(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        let blocks = match self.operation(phi) {
            Operation::Phi(blocks) => blocks.as_slice(),
            _ => &[],
        };
        blocks.iter().copied().zip(self.operands(phi).iter().copied())
    }

    /// Whether running the instruction where the program would not have is harmless.
    fn can_speculate(&self, value: Value) -> bool {
        match self.node(value) {
            Node::Binary(binary, _, divisor) if binary.is_division() => {
                self.bits(divisor).is_some_and(|bits| !matches!(signed(bits, self.width(value)), 0 | -1))
            }
            _ => self.operation(value).is_pure(),
        }
    }

    /// The condition and the two targets of a block that ends in a branch.
    fn branch(&self, block: Block) -> Option<(Value, Block, Block)> {
        match self.function().blocks[block].terminator {
            Terminator::Branch { condition, then, otherwise, .. } if then != otherwise => {
                Some((condition, then, otherwise))
            }
            _ => None,
        }
    }

    /// Whether the edges that leave a block may be pointed elsewhere.
    fn can_redirect(&self, from: Block) -> bool {
        !matches!(self.function().blocks[from].terminator, Terminator::Indirect { .. })
    }

    /// Whether the program promises never to get to a block.
    fn is_dead_end(&self, block: Block) -> bool {
        let data = &self.function().blocks[block];
        data.terminator == Terminator::Unreachable && data.instructions.is_empty()
    }

    /// Whether any instruction in any block is of some kind.
    fn holds(&self, is_wanted: impl Fn(&Operation) -> bool) -> bool {
        let mut instructions = self.function().blocks.values().flat_map(|block| &block.instructions);
        instructions.any(|&value| is_wanted(self.operation(value)))
    }

    /// Roughly the number of machine instructions in a block.
    fn block_size(&self, block: Block) -> usize {
        let size = |&value: &Value| match self.operation(value) {
            Operation::Phi(_) | Operation::Result(_) | Operation::Compare(_) | Operation::Resize(_) => 0,
            Operation::Call(_) => self.operands(value).len() + 1,
            Operation::Copy(_) | Operation::Fill(_) | Operation::Assembly(_) => 4,
            _ => 1,
        };
        self.function().blocks[block].instructions.iter().map(size).sum::<usize>() + self.terminator_size(block)
    }

    fn terminator_size(&self, block: Block) -> usize {
        match &self.function().blocks[block].terminator {
            Terminator::Jump(_) | Terminator::Unreachable | Terminator::Return(_) => 0,
            Terminator::Branch { .. } | Terminator::Indirect { .. } => 1,
            Terminator::Switch { cases, .. } => 2 + cases.len(),
            Terminator::Table { .. } => 4,
        }
    }
}

impl Inspect for Function {
    fn function(&self) -> &Function {
        self
    }
}
