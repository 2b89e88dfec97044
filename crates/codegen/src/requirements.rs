//! What a CPU must have for C to run on it at all, and what to tell the designer who lacks it.

use isacc_bits::{Binary, Comparison, Unary, mask};
use isacc_cpu::{Abi, Board, Cpu, FloatVariadic, Variadic};
use isacc_source::{Diagnostic, Diagnostics};

use crate::derive::Linkage;
use crate::frame;
use crate::machine::ROOMY;
use crate::operator::Operator;
use crate::plan::Planner;
use crate::registers::{IN_MEMORY, RegisterSet, Registers};
use crate::snippet::Snippets;
use crate::target::Target;

/// Refuses the shapes of machine that derivation cannot even start on.
pub fn check_shape(cpu: &Cpu, abi: &Abi, registers: &Registers) -> Result<(), Diagnostic> {
    let (word, unit) = (cpu.word, cpu.data_memory().unit);
    let width = |register| registers.width(register);
    let problem = if !(8..=64).contains(&word) || !(8..=32).contains(&unit) || !word.is_multiple_of(unit) {
        format!("C needs a word of 8 to 64 bits made of whole units of 8 to 32; here they have {word} and {unit}")
    } else if registers.allocatable.len() < 2 || registers.allocatable.iter().any(|register| width(register) != word) {
        format!("the compiler needs two registers of {word} bits besides the stack pointer")
    } else if abi.types.pointer.max(abi.types.code_pointer) > 2 * word {
        "an address may be at most two words wide".into()
    } else if registers.stack.len() != abi.types.pointer.div_ceil(word) as usize
        || registers.stack.iter().any(|&part| width(part) != word)
    {
        format!(
            "the stack pointer needs one register of {word} bits for each word of a pointer; name a pair as `stack high:low`, and calls may still use a stack of their own"
        )
    } else if matches!(abi.variadic, Variadic::Offsets | Variadic::Tops)
        && (word, unit, abi.stack.grows_up) != (64, 8, false)
    {
        "this kind of `variadic` needs 64-bit words, 8-bit units and a stack that grows down".into()
    } else if matches!(abi.variadic, Variadic::Stack | Variadic::Registers)
        && abi.floats.as_ref().is_some_and(|floats| floats.variadic == FloatVariadic::All)
    {
        "`variadic all` needs a `va_list` that can find float registers: `variadic offsets` or `tops`".into()
    } else if abi.floats.is_some() && (registers.floats.len() < ROOMY || !registers.float_width.is_multiple_of(unit)) {
        format!("`floats` needs a file of its own with at least {ROOMY} registers, each a whole number of units")
    } else if registers.results.is_empty() {
        "`results` must name a register".into()
    } else {
        return Ok(());
    };
    let error = Diagnostic::error(abi.span, problem);
    Err(if registers.are_few() { error.note(IN_MEMORY) } else { error })
}

/// One error for each thing that every C program needs and the CPU cannot do.
pub fn missing(snippets: &Snippets) -> Diagnostics {
    let mut errors = lacking_operations(snippets.planner());
    errors.extend(stack_conflicts(snippets.target()));
    if errors.is_empty() {
        errors.extend(frame::rehearse(snippets).err());
    }
    let registers = &snippets.target().registers;
    if registers.are_few()
        && let Some(last) = errors.pop()
    {
        errors.push(last.note(IN_MEMORY));
    }
    Diagnostics(errors)
}

fn lacking_operations(planner: Planner) -> Vec<Diagnostic> {
    let target = planner.target;
    let registers = &target.registers;
    let can = |operator: Operator| planner.inline(operator).is_some();
    let all = mask(target.cpu.word) as u64;
    let constants = [0, 1, all, all / 3, all / 2 + 1, all / 7 * 5].map(|value| planner.recipe(value));
    let copies_all = |class: RegisterSet| {
        class.iter().all(|to| {
            let copies = planner.copies().filter(|(_, copy)| copy.operands[1].allowed.contains(to));
            copies.fold(class - to, |rest, (_, copy)| rest - copy.operands[0].allowed).is_empty()
        })
    };
    let can_copy = |from: RegisterSet, to: RegisterSet| {
        planner.copies().any(|(_, copy)| copy.operands[0].allowed.meets(from) && copy.operands[1].allowed.meets(to))
    };
    let mut float_cells =
        [32, 64].into_iter().filter(|&width| target.has_floats(width)).map(|width| target.float_cell(width));
    let accesses = |operator: fn(_) -> Operator| planner.cells(operator, target.cpu.data).next().is_some();
    let returns = match target.linkage {
        Some(Linkage::Register(link)) => planner.return_through(link).or(planner.indirect(Operator::Jump)).is_some(),
        other => other.is_some(),
    };
    let needs = [
        (
            copies_all(registers.allocatable),
            "copy one register to another",
            "a move, or an `add` or `or` with zero, between any two of the ABI's registers",
        ),
        (
            registers.stack.len() == 1
                || registers.stack.iter().all(|&part| {
                    can_copy(part.into(), registers.allocatable) && can_copy(registers.allocatable, part.into())
                }),
            "move a word of the stack pointer to and from a register",
            "such moves, or two other registers as the ABI's `stack`",
        ),
        (
            constants.iter().all(Option::is_some),
            "put every constant in a register",
            "an instruction that loads an immediate, and an `add` or a left shift to extend it",
        ),
        (
            can(Operator::ADD) && can(Operator::Binary(Binary::Subtract)),
            "add and subtract",
            "an `add` with a `not`, or a `sub`",
        ),
        (
            can(Operator::Unary(Unary::Not))
                && [Binary::And, Binary::Or, Binary::Xor].into_iter().all(|operation| can(Operator::Binary(operation))),
            "combine bits",
            "any one of `and`, `or`, `nand` and `nor`",
        ),
        (
            Comparison::ALL.iter().all(|&comparison| can(Operator::Test(comparison))),
            "branch on a comparison",
            "a branch on zero, on the sign or on a carry; if flags are kept in a general register, list it as `reserved`",
        ),
        (
            planner.patterns(Operator::Jump).next().is_some(),
            "jump",
            "an instruction that sets `pc` to an address or to a register",
        ),
        (accesses(Operator::Load), "load through a pointer", "a load whose address is in a register"),
        (accesses(Operator::Store), "store through a pointer", "a store whose address is in a register"),
        (
            registers.floats.is_empty() || copies_all(registers.floats),
            "copy one float register to another",
            "a move that takes any two of them",
        ),
        (
            float_cells.all(|cell| planner.has(Operator::Load(cell)) && planner.has(Operator::Store(cell))),
            "load and store floats",
            "a load and a store, through a register, of each width that `floats` holds",
        ),
        (
            returns,
            "call a function and return",
            "a call and a return that share a stack, or a jump to a register and a `link` register in the ABI",
        ),
    ];
    let lacking = needs.into_iter().filter(|(present, ..)| !present).map(|(_, ability, remedy)| {
        Diagnostic::error(target.abi.span, format!("`{}` has no way to {ability}", target.cpu.name))
            .note(format!("it needs {remedy}"))
    });
    lacking.collect()
}

fn stack_conflicts(target: &Target) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    if target.abi.variadic == Variadic::Registers
        && (target.abi.stack.grows_up || matches!(target.linkage, Some(Linkage::Stack(_))))
    {
        let message =
            "`variadic registers` needs a stack that grows down and calls that push nothing; use `variadic stack`";
        diagnostics.push(Diagnostic::error(target.abi.span, message));
    }
    let pushed = target.pushed_by_call();
    if target.cpu.data_memory().aligned && pushed.is_power_of_two() && pushed > target.abi.stack.alignment {
        let error = Diagnostic::error(
            target.abi.span,
            format!("a call pushes {pushed} units, which this memory takes only when aligned"),
        );
        diagnostics.push(error.note(format!("it needs `align {pushed}` after `stack`")));
    }
    diagnostics
}

/// A warning if calls would store their return addresses over a board's program, data or devices.
pub fn room_for_returns(target: &Target, board: &Board) -> Option<Diagnostic> {
    let slot = target.first_return_slot?;
    let is_reserved = board.reserved.iter().any(|range| range.contains(target.cpu.data, slot));

    let message =
        format!("calls keep their return addresses from {slot:#x}, which board `{}` does not reserve", board.name);
    let remedy = "give the register that counts them a value at reset, and have the board `reserve` their memory";
    (!is_reserved).then(|| Diagnostic::warning(target.abi.span, message).note(remedy))
}
