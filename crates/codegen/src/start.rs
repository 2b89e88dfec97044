//! The first instructions of a program, which cannot be written in C.

use isacc_bits::Binary;
use isacc_cpu::{Board, Instruction, OperandKind};
use isacc_ir::{
    Assembly, Call, Definition, Extension, Function, Level, Module, Operation, Parameter, Signature, Symbol, SymbolId,
    TemplatePiece, Terminator, Type, Value,
};
use isacc_source::Span;

use crate::back_end::BackEnd;
use crate::operator::Operator;
use crate::pattern::Source;
use crate::plan::Planner;
use crate::target::Target;

const START: &str = "_start";
const SET_UP: &str = "__set_up_stack";

/// A board that reserves memory this near its reset address expects only a jump there.
const CRAMPED: u64 = 64;

/// Adds `_start`, in section `.init`, to a module. It sets the stack pointer from
/// `__stack_start` and goes on to `__start`. Call it after the module has been optimized.
/// A process has a stack already, which holds its arguments, and `__start` is given the address of that.
pub fn start_up(back_end: &BackEnd, module: &mut Module, is_process: bool) {
    let target = &back_end.target;
    let is_cramped = |board: &Board| {
        board
            .reserved
            .iter()
            .any(|range| range.memory == target.cpu.code && range.start.wrapping_sub(board.reset) < CRAMPED)
    };
    let body = set_up(target, module, is_process);
    let Some(text) = jump_text(back_end.planner(Level::Size)).filter(|_| target.cpu.boards.iter().any(is_cramped))
    else {
        return define(module, START, ".init", body);
    };
    let mut jump = Function::new(Signature::default());
    let template = vec![TemplatePiece::Text(text)];
    let assembly = Assembly {
        template,
        outputs: Vec::new(),
        inputs: Vec::new(),
        clobbers: Vec::new(),
        clobbers_memory: true,
        volatile: true,
    };
    append(&mut jump, Operation::Assembly(Box::new(assembly)), &[], Type::Void);
    define(module, START, ".init", jump);
    define(module, SET_UP, ".init.stack", body);
}

fn named(module: &mut Module, name: &str, is_code: bool) -> SymbolId {
    module.find(name).unwrap_or_else(|| module.symbols.push(Symbol::declared(name, is_code, Span::NONE)))
}

fn define(module: &mut Module, name: &str, section: &str, mut function: Function) {
    function.attributes.naked = true;
    let id = named(module, name, true);
    let symbol = &mut module.symbols[id];
    (symbol.definition, symbol.section, symbol.used) =
        (Definition::Function(Box::new(function)), Some(section.into()), true);
}

fn append(function: &mut Function, operation: Operation, operands: &[Value], result: Type) -> Value {
    function.append(Function::ENTRY, operation, operands, result, Span::NONE)
}

/// A single jump to the set-up code. That lies close by, however far the rest of the program reaches.
fn jump_text(planner: Planner) -> Option<String> {
    let target = planner.target;
    let jumps = planner.patterns(Operator::Jump).map(|(_, jump)| jump);
    let step = &jumps
        .filter(|jump| jump.steps.len() == 1 && jump.operands.is_empty() && jump.direct_target().is_some())
        .last()?
        .steps[0];
    let argument = |source: &Source| if let Source::Number(value) = source { *value } else { 0 };
    let instruction = Instruction { rule: step.rule.clone(), arguments: step.sources.iter().map(argument).collect() };
    let is_label = |id| step.rule.operands[id].kind == OperandKind::Address;
    step.rule.operands.keys().any(is_label).then(|| {
        target.cpu.print(&instruction, |id, _| match step.sources[id.as_u32() as usize] {
            Source::Fixed(register) => Some(target.name_of(register).into()),
            _ => is_label(id).then(|| SET_UP.into()),
        })
    })
}

fn set_up(target: &Target, module: &mut Module, is_process: bool) -> Function {
    let (mut function, pointer) = (Function::new(Signature::default()), target.layout.pointer_type());
    for &(register, value) in &target.abi.fixed {
        let is_general =
            target.registers.number(register).is_some_and(|register| target.registers.home.contains(register));
        if is_general && target.cpu.registers[register].reset != value {
            let value = function.constant(Type::Int(target.cpu.word), value);
            append(
                &mut function,
                Operation::WriteRegister(Box::new(target.cpu.registers[register].name.clone())),
                &[value],
                Type::Void,
            );
        }
    }
    let stack = is_process.then(|| append(&mut function, Operation::StackPointer, &[], pointer));
    if !is_process {
        let boundary = function.floating(Operation::Symbol(named(module, "__stack_start", false)), pointer);
        // Part of a word of three units is reached through the word that starts there, which must not leave memory.
        let overhangs = !target.word_size().is_power_of_two() && !target.abi.stack.grows_up;
        let spare = if overhangs { target.word_size().next_multiple_of(target.stack_alignment()) } else { 0 };
        let bias = function.integer(pointer, -i128::from(target.abi.stack.bias) - i128::from(spare));
        let top = append(&mut function, Operation::Binary(Binary::Add), &[boundary, bias], pointer);
        append(&mut function, Operation::SetStackPointer, &[top], Type::Void);
    }
    let parameters = Vec::from_iter(stack.map(|_| Parameter::Scalar(pointer, Extension::Zero)));
    // A call that pushes its return address is part of how the stack is aligned.
    let tail = target.pushed_by_call().is_multiple_of(target.stack_alignment());
    let callee =
        function.floating(Operation::Symbol(named(module, "__start", true)), target.layout.code_pointer_type());
    append(
        &mut function,
        Operation::Call(Box::new(Call { signature: Signature { parameters, ..Signature::default() }, tail })),
        &Vec::from_iter([callee].into_iter().chain(stack)),
        Type::Void,
    );
    function.blocks[Function::ENTRY].terminator = Terminator::Return(Default::default());
    function
}
