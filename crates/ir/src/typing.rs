//! The types that an operation asks of its operands. The verifier checks them, and the text
//! form leaves them out where they follow from the operation.

use crate::{DataLayout, Operation, Parameter, Space, Type};

impl Parameter {
    /// The type of the operand that passes it.
    pub fn operand_type(&self, layout: &DataLayout) -> Type {
        match self {
            Parameter::Scalar(scalar, _) => *scalar,
            Parameter::Aggregate(_) | Parameter::ResultAddress(_) => layout.pointer_type(),
        }
    }
}

impl Operation {
    pub(crate) fn compares(&self) -> bool {
        matches!(self, Operation::Compare(_) | Operation::FloatCompare(_))
    }

    /// The type that an operand must have, if only one will do. `subject` is the type of the
    /// result, or for a comparison that of what is compared.
    pub(crate) fn operand_type(&self, index: usize, subject: Type, layout: &DataLayout) -> Option<Type> {
        use Operation::*;
        let pointer = layout.pointer_type();
        match (self, index) {
            (Select, 0) => Some(Type::BOOL),
            (
                Phi(_) | Unary(_) | Binary(_) | Compare(_) | FloatUnary(_) | FloatBinary(_) | FloatCompare(_) | Select,
                _,
            ) => Some(subject),
            (Load(access) | Store(access) | Fill(access), 0) | (Copy(access), 0 | 1) => {
                (access.space == Space::default()).then_some(pointer)
            }
            (Fill(_), 1) => Some(Type::Int(layout.unit)),
            (LongJump, 1) => Some(Type::Int(layout.int)),
            (
                Copy(_) | Fill(_) | Allocate(_) | SetStackPointer | VariadicStart | VariadicArgument(_) | SetJump
                | LongJump,
                _,
            ) => Some(pointer),
            (Call(_), 0) => Some(layout.code_pointer_type()),
            (Call(call), _) => call.signature.parameters.get(index - 1).map(|parameter| parameter.operand_type(layout)),
            _ => None,
        }
    }

    /// The type of the result, if only one will do.
    pub(crate) fn result_type(&self, layout: &DataLayout) -> Option<Type> {
        use Operation::*;
        match self {
            Compare(_) | FloatCompare(_) => Some(Type::BOOL),
            Slot(_) | Allocate(_) | StackPointer => Some(layout.pointer_type()),
            SetJump => Some(Type::Int(layout.int)),
            VariadicArgument(parameter) => Some(parameter.operand_type(layout)),
            Call(call) => Some(if let [(only, _)] = call.signature.results[..] { only } else { Type::Void }),
            Store(_) | Copy(_) | Fill(_) | EnterCritical | LeaveCritical | Assembly(_) | SetStackPointer
            | WriteRegister(_) | VariadicStart | LongJump => Some(Type::Void),
            _ => None,
        }
    }

    /// The types that [`Operation::Result`] can read from this.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = Type> {
        let (results, outputs) = match self {
            Operation::Call(call) if call.signature.results.len() > 1 => (&call.signature.results[..], &[][..]),
            Operation::Assembly(assembly) => (&[][..], &assembly.outputs[..]),
            _ => Default::default(),
        };
        results.iter().map(|&(result, _)| result).chain(outputs.iter().map(|output| output.value))
    }

    pub(crate) fn operand_count(&self) -> usize {
        use Operation::*;
        match self {
            Constant(_) | Undefined | Parameter(_) | Symbol(_) | Slot(_) => 0,
            EnterCritical | LeaveCritical | StackPointer | ReadRegister(_) => 0,
            Unary(_) | Resize(_) | FloatUnary(_) | FloatConvert(_) | Load(_) | Result(_) | Allocate(_) => 1,
            SetStackPointer | WriteRegister(_) | VariadicStart | VariadicArgument(_) | SetJump => 1,
            Binary(_) | Compare(_) | FloatBinary(_) | FloatCompare(_) | Store(_) | LongJump => 2,
            Select | Copy(_) | Fill(_) => 3,
            Phi(blocks) => blocks.len(),
            Call(call) => 1 + call.signature.parameters.len(),
            Assembly(assembly) => assembly.inputs.len(),
        }
    }
}

impl DataLayout {
    /// The type of the address of a function or label, or of data.
    pub fn address_type(&self, is_code: bool) -> Type {
        if is_code { self.code_pointer_type() } else { self.pointer_type() }
    }
}
