//! Uses what the C standard says about library functions that a module only declares.

use isacc_ir::{
    Call, Data, Definition, Extension, Function, Linkage, Module, Operation, Parameter, Signature, Symbol, SymbolId,
    Type, Value,
};
use isacc_source::Span;

use crate::analysis::facts::{Effects, Facts, Footprint};
use crate::analysis::flow::Flow;
use crate::analysis::node::Inspect;
use crate::edit::builder::{Build, Outcome, rewrite};

const READ_ONLY: [&str; 12] = [
    "strlen", "strnlen", "strcmp", "strncmp", "strchr", "strrchr", "strstr", "strspn", "strcspn", "strpbrk", "memcmp",
    "memchr",
];

fn is_library(symbol: &Symbol) -> bool {
    symbol.is_code && symbol.linkage == Linkage::External && matches!(symbol.definition, Definition::Declared)
}

pub fn summarize(module: &Module, facts: &mut Facts) {
    for (id, _) in
        module.symbols.iter().filter(|(_, symbol)| is_library(symbol) && READ_ONLY.contains(&symbol.name.as_str()))
    {
        facts.effects[id] =
            Effects { reads: Footprint::SHARED, writes: Footprint::NOTHING, removable: true, may_return: true };
    }
}

/// The characters before the first zero, if an address is that of a constant string.
fn string<'m>(module: &'m Module, function: &Function, address: Value) -> Option<&'m [u32]> {
    let (base, offset) = function.base_and_offset(address);
    let symbol = &module.symbols[function.as_symbol(base)?];
    let Definition::Data(data) = &symbol.definition else { return None };
    let rest = data.units.get(usize::try_from(offset).ok()?..)?;
    let length =
        rest.iter().position(|&unit| unit == 0).or((data.size > data.units.len() as u64).then_some(rest.len()))?;
    (data.read_only && data.addresses.is_empty() && symbol.is_final()).then(|| &rest[..length])
}

fn spells(text: &[u32], word: &str) -> bool {
    text.iter().copied().eq(word.chars().map(u32::from))
}

/// The calls of a module to library functions, with their names and whether their result is used.
fn library_calls(module: &Module) -> impl Iterator<Item = (SymbolId, Value, &str, bool)> {
    module.functions().flat_map(move |(id, function)| {
        let flow = Flow::new(function);
        let uses = flow.use_counts(function);
        let named = flow.instructions(function).filter_map(|(_, call)| {
            let callee = Some(&module.symbols[function.callee(call)?]).filter(|callee| is_library(callee))?;
            Some((id, call, callee.name.as_str(), uses[call] > 0))
        });
        named.collect::<Vec<_>>()
    })
}

enum Shortcut {
    Length(usize),
    Nothing,
    /// Another function, with the call's last argument or with one of its own.
    Pass(&'static str),
    Character(u32),
    Line(Vec<u32>),
}

fn shortcut(module: &Module, function: &Function, call: Value, name: &str, is_used: bool) -> Option<Shortcut> {
    let arguments = &function.operands(call)[1..];
    let text =
        string(module, function, *arguments.first().filter(|_| name == "strlen" || name == "printf" && !is_used)?)?;
    let is_plain = !text.contains(&u32::from('%'));
    let second = arguments.get(1).filter(|_| arguments.len() == 2).map(|&argument| function.type_of(argument));
    Some(match text {
        _ if name == "strlen" => {
            Some(Shortcut::Length(text.len())).filter(|_| matches!(function.type_of(call), Type::Int(_)))?
        }
        [] => Shortcut::Nothing,
        &[only] if is_plain => Shortcut::Character(only),
        [line @ .., last] if is_plain && *last == u32::from('\n') => Shortcut::Line(line.to_vec()),
        _ if spells(text, "%s\n") && second == Some(module.layout.pointer_type()) => Shortcut::Pass("puts"),
        _ if spells(text, "%c") && second == Some(Type::Int(module.layout.int)) => Shortcut::Pass("putchar"),
        _ => return None,
    })
}

/// Replaces calls by cheaper ones: `printf` of plain text by `puts` or `putchar`, and `strlen` of a
/// constant by its length. The module should hold all of the program that is not the C library.
pub fn simplify_library_calls(module: &mut Module) {
    let plan = |(id, call, name, is_used): (SymbolId, Value, &str, bool)| {
        Some((id, call, shortcut(module, module.symbols[id].function()?, call, name, is_used)?))
    };
    let plans: Vec<_> = library_calls(module).filter_map(plan).collect();
    // A program with its own `puts` or `putchar` may well build them on `printf`.
    let mut library = |name: &str| match module.find(name) {
        Some(id) => is_library(&module.symbols[id]).then_some(id),
        None => Some(module.symbols.push(Symbol::declared(name, true, Span::NONE))),
    };
    let outputs = (!plans.is_empty()).then(|| library("puts").zip(library("putchar"))).flatten();
    for plans in plans.chunk_by(|first, second| first.0 == second.0) {
        let Definition::Function(mut function) =
            std::mem::replace(&mut module.symbols[plans[0].0].definition, Definition::Declared)
        else {
            continue;
        };
        let (order, mut pending) = (Flow::new(&function).graph.order, plans.iter().peekable());
        rewrite(&mut function, &order, |builder, _, value| {
            let Some((.., shortcut)) = pending.next_if(|plan| plan.1 == value) else { return Outcome::Keep };
            let (int, pointer) = (Type::Int(module.layout.int), module.layout.pointer_type());
            let (callee, argument) = match (shortcut, outputs) {
                (&Shortcut::Length(length), _) => {
                    return Outcome::Replace(builder.constant(builder.width(value), length as u128));
                }
                (Shortcut::Nothing, _) => return Outcome::Remove,
                (_, None) => return Outcome::Keep,
                (&Shortcut::Pass(name), Some((puts, putchar))) => {
                    (if name == "puts" { puts } else { putchar }, builder.operands(value)[2])
                }
                (&Shortcut::Character(unit), Some((_, putchar))) => {
                    (putchar, builder.function.constant(int, unit.into()))
                }
                (Shortcut::Line(text), Some((puts, _))) => {
                    (puts, builder.function.floating(Operation::Symbol(add_string(module, text)), pointer))
                }
            };
            let extension =
                if Some(callee) == outputs.map(|(puts, _)| puts) { Extension::Zero } else { Extension::Sign };
            let parameters = vec![Parameter::Scalar(builder.function.type_of(argument), extension)];
            let signature = Signature { parameters, results: vec![(int, Extension::Sign)], named: None };
            let callee = builder.function.floating(Operation::Symbol(callee), module.layout.code_pointer_type());
            builder.emit(Operation::Call(Box::new(Call { signature, tail: false })), &[callee, argument], int);
            Outcome::Remove
        });
        module.symbols[plans[0].0].definition = Definition::Function(function);
    }
}

fn add_string(module: &mut Module, text: &[u32]) -> SymbolId {
    let data = Data { size: text.len() as u64 + 1, units: text.to_vec(), addresses: Vec::new(), read_only: true };
    add_constant(module, data, 1)
}

pub fn add_constant(module: &mut Module, data: Data, alignment: u64) -> SymbolId {
    let declared = Symbol::declared(format!(".Lconstant.{}", module.symbols.len()), false, Span::NONE);
    module.symbols.push(Symbol {
        linkage: Linkage::Internal,
        definition: Definition::Data(data),
        alignment,
        ..declared
    })
}
