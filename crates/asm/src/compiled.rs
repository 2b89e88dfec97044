//! Assembles a compiler's items. Their rules are given, so nothing is matched or relaxed
//! unless the description has shorter encodings, which a compiler does not see.

use isacc_cpu::{Arithmetic, Prefix};
use isacc_object::Binding;
use isacc_source::Span;

use crate::Outcome;
use crate::cursor::Origin;
use crate::gnu::Reader;
use crate::item::{Argument, Item};
use crate::model::expression::{Expression, Operand};
use crate::model::step::Step;
use crate::model::symbols::Symbols;

fn operand(symbols: &mut Symbols, argument: &Argument, span: Span) -> Operand {
    let value = match argument {
        Argument::Number(number) => Expression::Number((*number).into()),
        Argument::Reference(reference) => {
            let address = Expression::Symbol(symbols.named(&reference.symbol), reference.addend);
            reference.formula.as_ref().map(|formula| address.under(formula)).unwrap_or(address)
        }
    };
    Operand { value, span }
}

pub fn add(reader: &mut Reader, item: &Item) -> Outcome {
    let unit = &mut reader.unit;
    match item {
        Item::Section { name, kind } => {
            // Inline assembly may have left literals, which must stay within its reach.
            unit.flush_literals()?;
            unit.mark_line(Span::NONE);
            let section = unit.section(name, *kind);
            reader.switch_to(section);
        }
        Item::Align(alignment) => unit.align((*alignment).max(1), None, *alignment, Span::NONE)?,
        Item::Declare { name, binding, kind } => {
            let name = unit.symbols.named(name);
            let entry = &mut unit.symbols[name];
            // Inline assembly may have exported it already.
            entry.binding = entry.binding.filter(|_| *binding == Binding::Local).or(Some(*binding));
            entry.kind = *kind;
        }
        Item::Label(name) => {
            let name = unit.symbols.named(name);
            unit.label(name, Span::NONE)?;
        }
        Item::End(name) => {
            unit.flush_literals()?;
            unit.mark_line(Span::NONE);
            let name = unit.symbols.named(name);
            let size = Expression::binary(Arithmetic::Subtract, Expression::Here, Expression::Symbol(name, 0));
            unit.symbols[name].size = Some((unit.pinned(size, unit.here()), Span::NONE));
        }
        Item::Alias { name, target } => {
            let target = unit.symbols.named(target);
            unit.symbols.assign(name, Expression::Symbol(target, 0), Span::NONE)?;
        }
        Item::Common { name, size, alignment } => {
            let name = unit.symbols.named(name);
            unit.common(name, *size, (*alignment).max(1), Span::NONE)?;
        }
        Item::Instruction { rule, arguments, span } => {
            let operands = arguments.iter().map(|argument| operand(&mut unit.symbols, argument, *span)).collect();
            unit.mark_line(*span);
            let step = Step { rule: rule.clone(), operands };
            // A number where a label is usual may read as a distance.
            let is_absolute =
                step.operands().any(|(id, operand)| step.is_relative(id) && operand.value.number().is_some());
            if (unit.has_variants || rule.prefix != Prefix::None) && !is_absolute {
                unit.respell(&step, *span)
            } else {
                unit.step(step, *span)
            }?;
        }
        Item::Units(units) => unit.repeat(&units.iter().map(|&unit| unit.into()).collect::<Vec<_>>(), 1, Span::NONE)?,
        Item::Zeros(count) => unit.repeat(&[0], *count, Span::NONE)?,
        Item::Value { width, value } => {
            let value = operand(&mut unit.symbols, value, Span::NONE);
            unit.value(width.div_ceil(unit.unit_width()).into(), value)?;
        }
        Item::Variables { .. } => {}
        Item::Text { text, span } => reader.text(text, Origin::Made(*span)),
    }
    Ok(())
}
