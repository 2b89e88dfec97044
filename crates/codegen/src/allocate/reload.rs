//! Finds the place for a reload on a CPU that reaches its stack only through particular registers.
//!
//! An instruction's own address may be waiting in just those, so the reload goes before that was put there.

use crate::machine::{Function, Instruction, Kind, Role, Snippet};
use crate::operator::Operator;
use crate::registers::RegisterSet;
use crate::target::Target;

/// The registers without which a snippet cannot run.
pub fn needed_by(snippet: &Snippet) -> RegisterSet {
    snippet.classes[1..].iter().filter(|class| class.len() == 1).fold(RegisterSet::EMPTY, |all, &class| all | class)
}

/// The registers that an instruction's operands have no choice but to be.
fn fixed(function: &Function, instruction: &Instruction, wanted: fn(Role) -> bool) -> RegisterSet {
    let operands = instruction.operands.iter().filter(|operand| wanted(operand.role));
    let classes = operands.map(|operand| function.class(operand.register)).filter(|class| class.len() == 1);
    classes.fold(RegisterSet::EMPTY, |all, class| all | class)
}

fn held_before(function: &Function, instruction: &Instruction, after: RegisterSet) -> RegisterSet {
    (after - fixed(function, instruction, Role::writes)) | fixed(function, instruction, Role::reads)
}

/// The fixed registers that hold something before each instruction of a block, the last first.
pub fn held(function: &Function, instructions: &[Instruction]) -> Vec<RegisterSet> {
    let step = |held: &mut RegisterSet, instruction| {
        *held = held_before(function, instruction, *held);
        Some(*held)
    };
    instructions.iter().rev().scan(RegisterSet::EMPTY, step).collect()
}

/// Moves the reload that is all of `code` from `start` back to where nothing is `held` in the registers that it needs.
pub fn hoist(
    target: &Target,
    function: &Function,
    code: &mut [Instruction],
    start: usize,
    mut held: RegisterSet,
    needed: RegisterSet,
) {
    let (earlier, reload) = code.split_at(start);
    let operands = || reload.iter().flat_map(|instruction| &instruction.operands);
    let bases = target.registers.stack_set() | target.registers.frame.iter().copied().collect::<RegisterSet>();
    let can_pass = |instruction: &Instruction| {
        let is_plain = match instruction.kind {
            Kind::Pattern(id) => !matches!(
                target.patterns[id].tree.operator(),
                Some(Operator::Store(_) | Operator::Push | Operator::Pop)
            ),
            _ => matches!(instruction.kind, Kind::Copy | Kind::Nothing),
        };
        let is_written = |register| operands().any(|own| own.role.writes() && own.register == register);
        is_plain
            && instruction.clobbers.is_empty()
            && !instruction.written().meets(bases)
            && !instruction.operands.iter().any(|operand| is_written(operand.register))
    };
    let mut place = start;
    while held.meets(needed) {
        let Some(instruction) = earlier[..place].last().filter(|instruction| can_pass(instruction)) else { return };
        (held, place) = (held_before(function, instruction, held), place - 1);
    }
    code[place..].rotate_left(start - place);
}
