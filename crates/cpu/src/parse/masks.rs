//! Refuses a field whose `&` drops bits that the effect uses.
//!
//! The compiler reads an effect with the operand as it was written, and the emulator with the
//! operand as it was decoded. They agree only if the effect cannot tell the two apart.

use isacc_bits::{Binary, Resize, Unary, WIDEST, mask, sign_bit};
use isacc_source::Diagnostic;

use super::{Parser, Result};
use crate::{
    Arithmetic, Effect, Expression, ExpressionKind, Field, Formula, OperandId, OperandKind, Rule, Signedness, Size,
    Statement,
};

const ALL: u128 = u128::MAX;

impl Parser<'_> {
    pub fn check_masks(&self, rule: &Rule) -> Result<()> {
        let Some(effect) = &rule.effect else { return Ok(()) };
        for field in &rule.encoding.fields {
            let (kept, operand) = (kept_bits(&field.formula, ALL), &rule.operands[field.operand]);
            if kept == ALL {
                continue;
            }
            let (name, lost) = (&operand.name, self.needed_bits(operand.kind, effect, field.operand) & !kept);
            let problem = match operand.kind {
                _ if lost != 0 => {
                    format!("the `&` drops bit {} of `{name}`, which the effect uses", lost.trailing_zeros())
                }
                // A variant may only be a spelling of bits that another instruction decodes.
                OperandKind::Sized(size) if !rule.is_variant && !stays_in_range(field, size) => {
                    format!("after the `&`, `{name}` can decode as a number that is no `{size}`")
                }
                _ => continue,
            };
            let advice = "leave out the `&`, so that the range is checked, or use only the kept bits in the effect";
            return Err(Diagnostic::error(rule.span, problem).note(advice));
        }
        Ok(())
    }

    /// The bits of an operand that can vary and that the effect depends on.
    fn needed_bits(&self, kind: OperandKind, effect: &Effect, operand: OperandId) -> u128 {
        let stored = effect.store.iter().flat_map(|store| &store.statements);
        let value = effect.value.as_ref().map_or(0, |value| used_by(value, ALL, operand));
        let used = value | used_in(effect.statements.iter().chain(stored), operand);
        match kind {
            OperandKind::Sized(Size { signedness: Signedness::Signed, width }) if used >> width != 0 => {
                used & mask(width) | sign_bit(width)
            }
            OperandKind::Sized(size) => used & mask(size.width),
            OperandKind::Address => used & mask(self.cpu.code_memory().address),
            _ => used,
        }
    }
}

/// The bits of the operand that are sure to come back, if these of the formula's result do.
fn kept_bits(formula: &Formula, kept: u128) -> u128 {
    let Formula::Binary(operation, sides) = formula else { return kept };
    let (inner, other) = if sides[0].has_operand() { (&sides[0], &sides[1]) } else { (&sides[1], &sides[0]) };
    let constant = if let Formula::Constant(value) = *other { Some(value as u128) } else { None };
    let exponent = constant.filter(|value| value.is_power_of_two()).map(u128::trailing_zeros);
    let shifted_down = |count: u32| (kept as i128).unbounded_shr(count) as u128;
    let kept = match (operation, constant, exponent) {
        (Arithmetic::And, Some(bits), _) => kept & bits,
        _ if kept == ALL => ALL,
        (Arithmetic::Xor, ..) => kept,
        // A lost bit may have carried into any above it.
        (Arithmetic::Add | Arithmetic::Subtract, ..) => mask(kept.trailing_ones()),
        (Arithmetic::DivideExactly, _, Some(count)) => kept << count | mask(count),
        (Arithmetic::Multiply, _, Some(count)) => shifted_down(count),
        (Arithmetic::ShiftLeft, Some(count), _) => shifted_down(count.min(WIDEST.into()) as u32),
        _ => 0,
    };
    kept_bits(inner, kept)
}

/// Whether the numbers at which a mask wraps come back as ones that the decoder accepts.
fn stays_in_range(field: &Field, size: Size) -> bool {
    let range = size.range();
    let edges = [*range.start(), -1, 0, *range.end()].into_iter().filter(|value| range.contains(value));
    let results = edges.filter_map(|value| field.formula.at(value, 0));
    let mut encoded = results.filter(|result| field.size.range().contains(result));
    encoded.all(|result| field.formula.solve(result, 0).is_some_and(|decoded| range.contains(&decoded)))
}

fn used_in<'a>(statements: impl Iterator<Item = &'a Statement>, operand: OperandId) -> u128 {
    let whole = |value: &Expression| used_by(value, ALL, operand);
    let used = statements.map(|statement| match statement {
        Statement::Assign(place, value) => place.index().map_or(0, whole) | whole(value),
        Statement::If { condition, then, otherwise } => {
            whole(condition) | used_in(then.iter(), operand) | used_in(otherwise.iter(), operand)
        }
        Statement::Cycles(value) => whole(value),
        Statement::Skip | Statement::Halt | Statement::Trap(_) => 0,
    });
    used.fold(0, |all, bits| all | bits)
}

/// The bits of an operand on which the `wanted` bits of a value may depend.
fn used_by(value: &Expression, wanted: u128, operand: OperandId) -> u128 {
    let wanted = wanted & mask(value.width);
    let of_children = match &value.kind {
        ExpressionKind::Argument(own) if *own == operand => return wanted,
        ExpressionKind::Resize(Resize::SignExtend, inner) if wanted >> inner.width != 0 => {
            wanted | sign_bit(inner.width)
        }
        ExpressionKind::Resize(..) | ExpressionKind::Unary(Unary::Not, _) => wanted,
        ExpressionKind::Binary(operation, sides) => match (operation, sides[1].as_constant()) {
            (Binary::And, bits) => wanted & bits.or(sides[0].as_constant()).unwrap_or(ALL),
            (Binary::Or | Binary::Xor, _) => wanted,
            (Binary::Add | Binary::Subtract | Binary::Multiply, _) => mask(WIDEST - wanted.leading_zeros()),
            (Binary::ShiftLeft, Some(count @ ..128)) => wanted >> count,
            (Binary::ShiftRightUnsigned, Some(count @ ..128)) => wanted << count,
            _ => ALL,
        },
        _ => ALL,
    };
    value.children().iter().fold(0, |all, child| all | used_by(child, of_children, operand))
}
