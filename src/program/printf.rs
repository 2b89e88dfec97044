//! Gives a program the smallest `printf` that prints all its formats.
//!
//! The full one brings in floats and `long long` division, which may be most of a small CPU's
//! memory. Each level has a formatter of its own, so the whole program gets the same one.

use isacc_ir::{Definition, Function, Instruction, Linkage, Module, Operation, Symbol, SymbolId, Type};

use super::outside::Outside;

/// The functions that have smaller variants, each with the index of its format.
const FAMILY: [(&str, usize); 4] = [("printf", 0), ("fprintf", 1), ("sprintf", 1), ("snprintf", 2)];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Int,
    Long,
    Everything,
}

fn format_index(symbol: &Symbol) -> Option<usize> {
    FAMILY.iter().find(|(name, _)| *name == symbol.name && symbol.linkage != Linkage::Internal).map(|&(_, index)| index)
}

pub(super) fn choose_smallest(module: &mut Module, outside: &Outside) {
    let is_shared = |name: &str| outside.mentions(name) || outside.mentions(&format!("v{name}"));
    let suffix = match need_of_module(module) {
        _ if FAMILY.iter().any(|(name, _)| is_shared(name)) => return,
        Need::Int => "int",
        Need::Long => "long",
        Need::Everything => return,
    };
    for symbol in module.symbols.values_mut().filter(|symbol| format_index(symbol).is_some()) {
        symbol.name = format!("__{}_{suffix}", symbol.name);
    }
}

fn need_of_module(module: &Module) -> Need {
    let is_family = |id: SymbolId| format_index(&module.symbols[id]).is_some();
    let need_of = |(id, symbol): (SymbolId, &Symbol)| match &symbol.definition {
        // The `va_list` forms have only the full formatter.
        Definition::Declared if FAMILY.iter().any(|(name, _)| symbol.name.strip_prefix('v') == Some(name)) => {
            Need::Everything
        }
        Definition::Declared => Need::Int,
        _ if is_family(id) => Need::Everything,
        Definition::Function(function) => need_of_function(module, function),
        other if other.mentioned_symbols().into_iter().any(is_family) => Need::Everything,
        _ => Need::Int,
    };
    module.symbols.iter().map(need_of).max().unwrap_or(Need::Int)
}

fn need_of_function(module: &Module, function: &Function) -> Need {
    let symbol = |value| match function.values[value].operation {
        Operation::Symbol(id) => Some(&module.symbols[id]),
        _ => None,
    };
    let format_of = |&value: &_| symbol(value).and_then(format_index);
    let need_of = |Instruction { operation, operands, .. }: &Instruction| {
        let is_call = matches!(operation, Operation::Call(_));
        let (callee, others) = operands.split_at(is_call.into());
        let is_float = |&value: &_| matches!(function.type_of(value), Type::Float(_));
        match callee.first().and_then(format_of) {
            _ if others.iter().any(|value| format_of(value).is_some()) => Need::Everything,
            None => Need::Int,
            Some(_) if others.iter().any(is_float) => Need::Everything,
            Some(index) => match others.get(index).and_then(|&format| symbol(format)) {
                Some(Symbol { definition: Definition::Data(text), linkage: Linkage::Internal, .. })
                    if text.read_only =>
                {
                    need_of_format(&text.units)
                }
                _ => Need::Long,
            },
        }
    };
    let mut returned = function.blocks.values().flat_map(|block| block.terminator.operands());
    let escapes = returned.any(|value| format_of(value).is_some());
    function.values.values().map(need_of).fold(if escapes { Need::Everything } else { Need::Int }, Need::max)
}

fn need_of_format(units: &[u32]) -> Need {
    let text: String = units.iter().map(|&unit| char::from_u32(unit).unwrap_or('?')).collect();
    let is_modifier = |character: char| character.is_ascii_digit() || "-+ #.*".contains(character);
    let mut conversions = text.split('%').skip(1).map(|rest| rest.trim_start_matches(is_modifier));
    if conversions.any(|rest| rest.starts_with(['l', 'j'])) { Need::Long } else { Need::Int }
}
