//! The text form, which `docs/ir.md` describes. Printing what was parsed gives the same text.
//!
//! Values and blocks are numbered afresh in the order they are printed, and what cannot be
//! reached is left out, so the text does not depend on how a function came to be.

mod names;
mod parse_function;
mod parse_module;
mod print_function;
mod print_module;
mod reader;

use isacc_bits::{Binary, Comparison, FloatBinary, FloatComparison, FloatConversion, FloatUnary, Resize, Unary};

use crate::{DataLayout, Inlining, Likelihood, Linkage, Operation};

pub use parse_module::parse;
pub(crate) use print_function::FunctionText;

const LINKAGES: [(Linkage, &str); 4] = [
    (Linkage::Internal, "internal"),
    (Linkage::Weak, "weak"),
    (Linkage::Common, "common"),
    (Linkage::InlineOnly, "inline_only"),
];

const INLININGS: [(Inlining, &str); 3] =
    [(Inlining::Never, "noinline"), (Inlining::Wanted, "inline"), (Inlining::Always, "always_inline")];

const LIKELIHOODS: [(Likelihood, &str); 2] = [(Likelihood::Likely, "likely"), (Likelihood::Unlikely, "unlikely")];

/// The word for a choice after a space, or nothing for the default.
fn word_for<Choice: PartialEq>(table: &[(Choice, &str)], choice: Choice) -> String {
    table.iter().find(|(known, _)| *known == choice).map_or(String::new(), |(_, word)| format!(" {word}"))
}

fn flag(present: bool, word: &str) -> String {
    if present { format!(" {word}") } else { String::new() }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// The numeric fields of a layout that are widths.
fn layout_widths(layout: &mut DataLayout) -> [(&'static str, &mut u32); 10] {
    [
        ("unit", &mut layout.unit),
        ("word", &mut layout.word),
        ("short", &mut layout.short),
        ("int", &mut layout.int),
        ("long", &mut layout.long),
        ("long_long", &mut layout.long_long),
        ("double", &mut layout.double),
        ("pointer", &mut layout.pointer),
        ("code_pointer", &mut layout.code_pointer),
        ("wchar", &mut layout.wchar),
    ]
}

impl Operation {
    /// The word for the operation in the text form.
    pub fn name(&self) -> &'static str {
        match self {
            Operation::Constant(_) => "constant",
            Operation::Undefined => "undefined",
            Operation::Parameter(_) => "parameter",
            Operation::Symbol(_) => "symbol",
            Operation::Slot(_) => "slot",
            Operation::Phi(_) => "phi",
            Operation::Unary(operation) => operation.name(),
            Operation::Binary(operation) => operation.name(),
            Operation::Compare(operation) => operation.name(),
            Operation::Resize(operation) => operation.name(),
            Operation::FloatUnary(operation) => operation.name(),
            Operation::FloatBinary(operation) => operation.name(),
            Operation::FloatCompare(operation) => operation.name(),
            Operation::FloatConvert(operation) => operation.name(),
            Operation::Select => "select",
            Operation::Load(_) => "load",
            Operation::Store(_) => "store",
            Operation::Copy(_) => "copy",
            Operation::Fill(_) => "fill",
            Operation::EnterCritical => "enter_critical",
            Operation::LeaveCritical => "leave_critical",
            Operation::Call(_) => "call",
            Operation::Assembly(_) => "assembly",
            Operation::Result(_) => "result",
            Operation::Allocate(_) => "allocate",
            Operation::StackPointer => "stack_pointer",
            Operation::SetStackPointer => "set_stack_pointer",
            Operation::ReadRegister(_) => "read_register",
            Operation::WriteRegister(_) => "write_register",
            Operation::VariadicStart => "va_start",
            Operation::VariadicArgument(_) => "va_arg",
            Operation::SetJump => "setjump",
            Operation::LongJump => "longjump",
        }
    }

    /// The operation that a word is enough to say.
    fn named(name: &str) -> Option<Operation> {
        use Operation as O;
        let plain = [
            O::Select,
            O::EnterCritical,
            O::LeaveCritical,
            O::StackPointer,
            O::SetStackPointer,
            O::VariadicStart,
            O::SetJump,
            O::LongJump,
        ];
        None.or_else(|| Binary::named(name).map(O::Binary))
            .or_else(|| Unary::named(name).map(O::Unary))
            .or_else(|| Comparison::named(name).map(O::Compare))
            .or_else(|| Resize::named(name).map(O::Resize))
            .or_else(|| FloatUnary::named(name).map(O::FloatUnary))
            .or_else(|| FloatBinary::named(name).map(O::FloatBinary))
            .or_else(|| FloatComparison::named(name).map(O::FloatCompare))
            .or_else(|| FloatConversion::named(name).map(O::FloatConvert))
            .or_else(|| plain.into_iter().find(|operation| operation.name() == name))
    }
}
