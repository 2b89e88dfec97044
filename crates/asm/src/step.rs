//! Instructions that have been chosen, and the test of whether their operands fit.

use std::sync::Arc;

use isacc_cpu::{Arithmetic, Cpu, Field, Formula, Misfit, OperandId, OperandKind, Prefix, Rule};
use isacc_source::{Diagnostic, Span};
use smallvec::SmallVec;

use crate::expression::Expression;
use crate::symbols::NameId;
use crate::value::{Obstacle, Scope};

/// A register's number, or a value.
#[derive(Clone, Debug)]
pub struct Operand {
    pub value: Expression,
    pub span: Span,
}

/// A flat rule with its operands.
#[derive(Clone, Debug)]
pub struct Step {
    pub rule: Arc<Rule>,
    pub operands: SmallVec<[Operand; 4]>,
}

/// A demand of a pseudo-instruction that could not be judged when its line was read.
#[derive(Clone, Debug)]
pub struct Guard {
    /// It must be known without linking.
    pub operand: Operand,
    /// It must also not be zero.
    pub is_condition: bool,
    /// How far into the candidate its `Here` lies.
    pub offset: u64,
}

/// One of the things that a line may become.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub steps: SmallVec<[Step; 1]>,
    pub guards: Vec<Guard>,
    /// The literal-pool words that it needs, with their labels.
    pub literals: Vec<(NameId, Operand)>,
    pub length: u64,
}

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
    pub fn fields(&self, operand: OperandId) -> impl Iterator<Item = &Field> {
        self.rule.encoding.fields.iter().filter(move |field| field.operand == operand)
    }

    pub fn is_relative(&self, operand: OperandId) -> bool {
        self.fields(operand).any(|field| field.formula.uses_pc())
    }

    pub fn operands(&self) -> impl Iterator<Item = (OperandId, &Operand)> {
        self.rule.operands.keys().zip(&self.operands)
    }

    /// The fields that wait for layout or linking, each with the bits that are placed.
    fn open_fields(&self) -> impl Iterator<Item = (&Field, u128)> {
        let encoding = &self.rule.encoding;
        self.operands().flat_map(move |(id, operand)| {
            let is_open = move |field: &Field| operand.value.number().is_none() || field.formula.uses_pc();
            let own =
                encoding.fields.iter().enumerate().filter(move |(_, field)| field.operand == id && is_open(field));
            own.map(|(index, field)| (field, encoding.placed_bits(index)))
        })
    }

    /// The arguments, if the bits are the same wherever anything is placed.
    pub fn constant_arguments(&self) -> Option<SmallVec<[i128; 4]>> {
        let is_fixed = !self.rule.encoding.fields.iter().any(|field| field.formula.uses_pc());
        is_fixed.then(|| self.operands.iter().map(|operand| operand.value.number()).collect())?
    }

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
    pub fn append(&mut self, other: Candidate) {
        let offset = self.length;
        self.guards.extend(other.guards.into_iter().map(|guard| Guard { offset: guard.offset + offset, ..guard }));
        self.steps.extend(other.steps);
        self.literals.extend(other.literals);
        self.length += other.length;
    }

    /// Whether a later candidate for the same line, whose known operands fit, would take no more values than this.
    pub fn reaches_as_far(&self, later: &Candidate) -> bool {
        let ([own], [other], []) = (&self.steps[..], &later.steps[..], &self.guards[..]) else { return false };
        // The lengths of the two, which relative formulas hold, make no difference worth a longer encoding.
        let reach = |(field, _): (&Field, u128)| {
            field.formula.rewrite(&mut |part| match part {
                Formula::Operand(_) => Some(Formula::VARIABLE),
                Formula::Binary(Arithmetic::Add, sides) if sides[0] == Formula::Pc => Some(Formula::Pc),
                _ => None,
            })
        };
        let bits = |(field, placed): (&Field, u128)| (field.size, placed);
        own.open_fields().map(bits).eq(other.open_fields().map(bits))
            && own.open_fields().map(reach).eq(other.open_fields().map(reach))
    }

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
