//! Mistakes that leave a description usable, and that take more than one item to see.
//!
//! Forms can make far more flat rules than could be looked at, so the checks work on a sample
//! that is complete for small instructions and the same on every run.

mod overlap;
mod rivals;
mod syntax;

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use isacc_bits::mask;
use isacc_source::{Diagnostic, Diagnostics};
use rustc_hash::FxBuildHasher;

use crate::{Abi, Cpu, ExpressionKind, OperandKind, Piece, Place, Role, Rule, RuleId, Statement};

pub use rivals::Rivals;

/// The most flat rules of one instruction, and of all together, that are looked at.
const MOST_OF_ONE: usize = 256;
const MOST_OF_ALL: usize = 20_000;
/// The fewest registers in which any operation can be compiled.
const FEWEST_REGISTERS: usize = 3;

/// Finds overlapping encodings, bits placed twice, syntax that cannot be reached and doubtful conventions.
pub fn lint(cpu: &Cpu) -> Diagnostics {
    let share = (MOST_OF_ALL / cpu.instructions().count().max(1)).clamp(1, MOST_OF_ONE);
    let samples: Vec<Sample> = cpu.instructions().map(|rule| Sample::new(cpu, rule, share)).collect();
    let mut found = overlap::check(cpu, &samples);
    found.extend(syntax::check(cpu, &samples));
    let alternatives = cpu.forms.values().flat_map(|form| form.alternatives.iter().copied());
    found.extend(alternatives.chain(cpu.instructions()).filter_map(|rule| placed_twice(&cpu.rules[rule])));
    found.extend(cpu.instructions().filter_map(|rule| unused_register(&cpu.rules[rule])));
    found.extend(cpu.abi.iter().flat_map(|abi| conventions(cpu, abi)));
    // A loop makes many rules at one place, and the first mistake there says enough.
    found.sort_by_key(|diagnostic| diagnostic.span);
    found.dedup_by(|later, earlier| {
        later.span == earlier.span && cpu.abi.as_ref().is_none_or(|abi| abi.span != later.span)
    });
    Diagnostics(found)
}

/// Some flat rules of an instruction.
struct Sample {
    rule: RuleId,
    flats: Vec<Arc<Rule>>,
}

impl Sample {
    fn new(cpu: &Cpu, rule: RuleId, most: usize) -> Sample {
        let mut choices: Vec<_> = cpu.choices(rule).take(most + 1).collect();
        if choices.len() > most {
            let mut draws = 0..;
            let mut draw = |count: usize| scramble((rule, draws.next())) as usize % count;
            choices = (0..most).map(|_| cpu.choose(rule, &mut draw)).collect();
            choices.sort();
            choices.dedup();
        }
        Sample { rule, flats: choices.iter().map(|choices| cpu.flatten(rule, choices)).collect() }
    }
}

/// Bits that look random and depend only on the key.
fn scramble(key: impl Hash) -> u64 {
    let mixed = FxBuildHasher.hash_one(key).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

fn placed_twice(rule: &Rule) -> Option<Diagnostic> {
    let mut placed = vec![0u128; rule.operands.len()];
    rule.encoding.words.iter().flatten().find_map(|&piece| {
        let (operand, bits) = match piece {
            Piece::Register { operand, low, width } => (operand, mask(width) << low),
            Piece::Field { field, low, width } => (rule.encoding.fields[field].operand, mask(width) << low),
            Piece::Part { operand, part } => (operand, 1 << part),
            Piece::Fixed { .. } | Piece::Ignored { .. } => return None,
        };
        let seen = &mut placed[operand.as_u32() as usize];
        let twice = std::mem::replace(seen, *seen | bits) & bits;
        let what = if matches!(piece, Piece::Part { .. }) {
            "a part".into()
        } else {
            format!("bit {}", twice.trailing_zeros())
        };
        (twice != 0).then(|| {
            Diagnostic::warning(rule.span, format!("{what} of `{}` is placed twice", rule.operands[operand].name))
                .note("if this is another instruction with one operand repeated, make it a `pseudo`")
        })
    })
}

fn assigns(statements: &[Statement], place: &Place) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::Assign(assigned, _) => assigned == place,
        Statement::If { then, otherwise, .. } => assigns(then, place) || assigns(otherwise, place),
        _ => false,
    })
}

fn unused_register(rule: &Rule) -> Option<Diagnostic> {
    let effect = rule.effect.as_ref().filter(|effect| !effect.statements.is_empty())?;
    let mut registers = rule.operands.iter().filter(|(_, operand)| matches!(operand.kind, OperandKind::Register(_)));
    let (_, unused) = registers.find(|&(id, _)| {
        let uses = [ExpressionKind::Read(Place::Operand(id)), ExpressionKind::Argument(id)];
        !assigns(&effect.statements, &Place::Operand(id)) && !effect.any(&mut |part| uses.contains(&part.kind))
    })?;
    Some(Diagnostic::warning(rule.span, format!("the effect neither reads nor writes register `{}`", unused.name)))
}

fn conventions(cpu: &Cpu, abi: &Abi) -> Vec<Diagnostic> {
    let (mut doubts, name) = (Vec::new(), |register| &cpu.registers[register].name);
    for &register in &abi.preserved {
        if abi.arguments.contains(&register) {
            doubts.push(format!("`{}` carries an argument, yet a function must preserve it", name(register)));
        } else if abi.reserved.contains(&register) {
            doubts.push(format!("`{}` is both preserved and reserved", name(register)));
        } else if cpu.interrupts.as_ref().is_some_and(|interrupts| interrupts.destroys.contains(&register)) {
            doubts.push(format!("`{}` is preserved, but an interrupt destroys it", name(register)));
        }
    }
    if let Some(frame) = abi.frame.filter(|frame| !abi.preserved.contains(frame) && !abi.reserved.contains(frame)) {
        doubts.push(format!("the frame pointer `{}` is not preserved across calls", name(frame)));
    }
    let address = u128::BITS - (cpu.data_memory().size - 1).leading_zeros();
    let stack = abi.stack.pointer.iter().map(|&register| cpu.registers[register].width).sum();
    for (what, width) in [("the stack pointer", stack), ("a pointer", abi.types.pointer)] {
        if width < address {
            doubts.push(format!("{what} has {width} bits, but data memory needs {address}"));
        }
    }
    let usable = cpu.files[abi.file].members.iter().map(|member| member.register).filter(|register| {
        let is_taken = abi.reserved.contains(register) || abi.stack.pointer.contains(register);
        let is_fixed = abi.fixed.iter().any(|(fixed, _)| fixed == register);
        matches!(cpu.registers[*register].role, Role::Plain | Role::InMemory(_)) && !is_taken && !is_fixed
    });
    if usable.count() < FEWEST_REGISTERS {
        doubts.push(format!("fewer than {FEWEST_REGISTERS} registers are left for values; keep more in memory with `registers … at ADDRESS`"));
    }
    doubts.into_iter().map(|doubt| Diagnostic::warning(abi.span, doubt)).collect()
}
