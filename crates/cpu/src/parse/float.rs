//! Float operations in effects, and the `float` block that says how the CPU does them.

use isacc_bits::{Exceptions, FloatConversion, FloatOperation, NanChoice, Rounding, WIDEST, Width};

use super::names::{Scope, check_count};
use super::tree::Term;
use super::width::{common_width, pair};
use super::{Parser, Result, error};
use crate::{Expression, ExpressionKind, Place, Role};

impl Parser<'_> {
    pub fn float(&mut self, operation: FloatOperation, call: &Term, scope: &Scope) -> Result<Expression> {
        let count = operation.operand_count();
        let needed = count + usize::from(matches!(operation, FloatOperation::Convert(_)));
        check_count(call, needed..=needed + usize::from(operation.usual_mode().is_some()))?;
        let values: Vec<_> =
            call.children[..count].iter().map(|term| self.value(term, scope)).collect::<Result<_>>()?;
        let from = match (&values[..], common_width(&values)?) {
            (_, Some(width)) => width,
            ([left, right], _) => pair([left.clone(), right.clone()], self.cpu.word)?[0].width,
            _ => values[0].own_width(self.cpu.word)?,
        };
        let mut parts: Vec<_> = values.into_iter().map(|value| value.fit(from)).collect::<Result<_>>()?;
        let to = match operation {
            FloatOperation::Convert(_) => self.number_of(&call.children[1], scope, "a width", 2..=WIDEST)?,
            FloatOperation::Compare(_) => 1,
            _ => from,
        };
        let floats: &[Width] = match operation {
            FloatOperation::Convert(FloatConversion::FromSigned | FloatConversion::FromUnsigned) => &[to],
            FloatOperation::Convert(FloatConversion::Resize) => &[to, from],
            _ => &[from],
        };
        if let Some(width) = floats.iter().find(|width| ![32, 64].contains(*width)) {
            return error(call.span, format!("a float has 32 or 64 bits, not {width}"));
        }
        parts.push(match call.children.get(needed) {
            Some(mode) => self.rounding_mode(mode, scope)?,
            None => Expression::constant(operation.usual_mode().unwrap_or(0), Rounding::WIDTH),
        });
        Ok(Expression::float(operation, parts, to))
    }

    fn rounding_mode(&mut self, term: &Term, scope: &Scope) -> Result<Expression> {
        let mode = self.value(term, scope)?.fit(Rounding::WIDTH)?;
        match mode.as_constant() {
            Some(number) if number != Rounding::CURRENT && Rounding::numbered(number).is_none() => {
                error(term.span, format!("there is no rounding mode {number}"))
            }
            _ => Ok(mode),
        }
    }

    pub fn float_behaviour(&mut self) -> Result<()> {
        match self.keyword(&["nan", "tiny", "rounding", "exceptions"])? {
            "nan" => {
                self.cpu.floats.rules.nan = self.choice(&[
                    ("default", NanChoice::Default),
                    ("first", NanChoice::First),
                    ("signaling_first", NanChoice::SignalingFirst),
                ])?;
                self.cpu.floats.rules.default_nan_is_negative = self.eat("negative");
            }
            "tiny" => {
                self.cpu.floats.rules.tiny_before_rounding =
                    self.choice(&[("before_rounding", true), ("after_rounding", false)])?;
            }
            "rounding" => self.rounding()?,
            _ => self.exceptions()?,
        }
        Ok(())
    }

    fn rounding(&mut self) -> Result<()> {
        self.require_machine(self.peek().span)?;
        let term = self.term()?;
        let mode = self.rounding_mode(&term, &Scope::default())?;
        let is_beyond_registers = &mut |part: &Expression| {
            part.as_float().is_some() || matches!(part.kind, ExpressionKind::Read(Place::Memory(..)))
        };
        if mode.any(is_beyond_registers) {
            return error(term.span, "the rounding mode may read only registers, and use no float operation");
        }
        self.cpu.floats.rounding = Some(mode);
        Ok(())
    }

    fn exceptions(&mut self) -> Result<()> {
        let (span, register) = (self.peek().span, self.register()?);
        let (role, width) = (self.cpu.registers[register].role, self.cpu.registers[register].width);
        if role != Role::Plain || width == 1 {
            return error(span, "exceptions are gathered in a plain register of several bits");
        }
        let mut masks = [0; Exceptions::NAMES.len()];
        self.settings(
            |_| false,
            |parser| {
                let index =
                    parser.choice(&std::array::from_fn::<_, 5, _>(|index| (Exceptions::NAMES[index], index)))?;
                masks[index] = 1 << parser.number("the bit", 0..=width - 1)?;
                Ok(())
            },
        )?;
        self.cpu.floats.exceptions = Some((register, masks));
        Ok(())
    }
}
