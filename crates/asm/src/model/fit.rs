//! Whether the operands of chosen instructions fit, as far as is known before linking.

use isacc_cpu::{Arithmetic, Cpu, Field, Formula, Misfit, OperandId, OperandKind, Prefix};
use isacc_source::{Diagnostic, Span};

use super::expression::{Expression, Operand};
use super::step::{Candidate, Guard, Step};
use super::value::{Obstacle, Scope};

pub enum Verdict {
    Fits,
    /// Layout or linking will tell.
    Unknown,
    Misfit(Problem),
}

/// Kept as data, because most are only the reason to try the next spelling.
#[derive(Clone, Copy, Debug)]
pub enum Problem {
    /// The numbers of a relative misfit are distances from the instruction.
    Range(Misfit, Span),
    Obstacle(Obstacle, Span),
    Condition(Span),
    /// The register is of the right file, but needs the optional word's absence.
    Register(Span),
}

impl Problem {
    pub fn diagnostic(self) -> Diagnostic {
        match self {
            Problem::Range(misfit, span) if misfit.relative => {
                Diagnostic::error(span, format!("the distance {}", Misfit { relative: false, ..misfit }))
            }
            Problem::Range(misfit, span) => Diagnostic::error(span, misfit.to_string()),
            Problem::Obstacle(obstacle, span) => Diagnostic::error(span, obstacle.message()),
            Problem::Register(span) => {
                Diagnostic::error(span, "this register cannot be encoded together with the other operands")
            }
            Problem::Condition(span) => Diagnostic::error(span, "no form of this instruction takes these values"),
        }
    }
}

/// How much a formula changes when its operand and `pc` both grow by one, if that is always the same.
/// It need not be linear: that of `(target - pc) / 4` is 0.
fn slope(formula: &Formula) -> Option<i32> {
    match formula {
        Formula::Constant(_) => Some(0),
        Formula::Operand(_) | Formula::Pc => Some(1),
        Formula::Binary(operation, sides) => match (operation, slope(&sides[0])?, slope(&sides[1])?) {
            (Arithmetic::Add, left, right) => Some(left + right),
            (Arithmetic::Subtract, left, right) => Some(left - right),
            (_, left, right) => (left == 0 && right == 0).then_some(0),
        },
        _ => None,
    }
}

impl Step {
    /// The number to encode at `scope.offset()` for a value of an operand, if the bits will not
    /// depend on any unknown address.
    pub fn argument(&self, operand: OperandId, value: &Expression, scope: &Scope) -> Result<Option<i128>, Obstacle> {
        let known = if self.is_relative(operand) {
            // A remainder is left for the encoder to report, since it knows what would fit.
            scope.value(value).and_then(|whole| {
                let cancels = |field: &Field| match whole.base() {
                    Some(base) if slope(&field.formula) == Some(0) => base == scope.base(),
                    _ => matches!(scope.number(&value.under(&field.formula)), Ok(_) | Err(Obstacle::Arithmetic)),
                };
                self.fields(operand).all(cancels).then_some(whole.constant).ok_or(Obstacle::NotLinear)
            })
        } else {
            scope.number(value)
        };
        match known {
            Err(Obstacle::NotLinear) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn check(&self, cpu: &Cpu, operand: OperandId, argument: i128, pc: i128, span: Span) -> Result<(), Problem> {
        cpu.fits(&self.rule, operand, argument, pc as u64).map_err(|misfit| {
            if self.rule.prefix != Prefix::None && matches!(self.rule.operands[operand].kind, OperandKind::Register(_))
            {
                return Problem::Register(span);
            }
            let origin = if misfit.relative { pc } else { 0 };
            let [value, lowest, highest] =
                [misfit.value, misfit.lowest, misfit.highest].map(|at| at.wrapping_sub(origin));
            Problem::Range(Misfit { value, lowest, highest, ..misfit }, span)
        })
    }

    fn verdict(&self, cpu: &Cpu, scope: &Scope) -> Result<Verdict, Problem> {
        let mut verdict = Verdict::Fits;
        for (id, Operand { value, span }) in self.operands() {
            match self.argument(id, value, scope).map_err(|obstacle| Problem::Obstacle(obstacle, *span))? {
                Some(argument) => self.check(cpu, id, argument, scope.offset(), *span)?,
                None => verdict = Verdict::Unknown,
            }
        }
        Ok(verdict)
    }
}

impl Guard {
    /// `Ok(false)` when the value is not known.
    pub fn holds(&self, start: &Scope) -> Result<bool, Problem> {
        match start.after(self.offset).number(&self.operand.value) {
            Ok(0) if self.is_condition => Err(Problem::Condition(self.operand.span)),
            Ok(_) => Ok(true),
            Err(Obstacle::NotLinear) => Ok(false),
            Err(obstacle) => Err(Problem::Obstacle(obstacle, self.operand.span)),
        }
    }
}

impl Candidate {
    /// Whether the instructions fit, guards aside.
    pub fn verdict(&self, cpu: &Cpu, start: &Scope) -> Verdict {
        let (mut verdict, mut offset) = (Verdict::Fits, 0);
        for (index, step) in self.steps.iter().enumerate() {
            offset += index.checked_sub(1).map_or(0, |previous| cpu.length(&self.steps[previous].rule));
            match step.verdict(cpu, &start.after(offset)) {
                Ok(Verdict::Fits) => {}
                Ok(other) => verdict = other,
                Err(problem) => return Verdict::Misfit(problem),
            }
        }
        verdict
    }
}
