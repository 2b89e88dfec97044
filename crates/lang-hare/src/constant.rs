//! Evaluation at compile time.
//!
//! The result is an expression in normal form: literals, aggregates of them, and the address or a
//! slice of a *static place*. That is a global or a literal, with parts and elements picked from it.

use isacc_bits::{sign_bit, wrap};
use isacc_ir::Operation;
use isacc_source::Diagnostic;

use crate::operation::{self, float_bits, shift_width};
use crate::tree::{Binary, Form, LocalId, Node, Reason, Unary, node};
use crate::types::{Length, Type, Types};

/// A constant is written out, so a few that each use the last twice would fill memory.
const MOST_STEPS: usize = 1 << 22;

type Evaluated<T = Node> = Result<T, Diagnostic>;

pub fn evaluate(types: &Types, expression: &Node) -> Evaluated {
    Evaluator { types, locals: Vec::new(), steps: 0 }.value(expression)
}

/// The value for which all bits are zero.
pub fn zero(types: &Types, of: Type) -> Form {
    match () {
        () if types.is_float(of) => Form::Float(0.0),
        () if types.is_scalar(of) => Form::Integer(0),
        () if types.bare(of) == Type::STR => Form::Text("".into()),
        () => Form::Record { parts: Vec::new(), zeroed: true },
    }
}

/// The bounds of a slice in normal form.
pub fn bounds(low: &Option<Node>, high: &Option<Node>) -> (u64, u64) {
    let number = |bound: &Option<Node>| bound.as_ref().and_then(|bound| bound.as_integer()).unwrap_or(0) as u64;
    (number(low), number(high))
}

fn unknown<T>(expression: &Node) -> Evaluated<T> {
    Err(Diagnostic::error(expression.span, "this is not known at compile time"))
}

struct Evaluator<'a> {
    types: &'a Types,
    /// What the checker's own [`Form::Refer`]s stand for.
    locals: Vec<(LocalId, Node)>,
    steps: usize,
}

impl Evaluator<'_> {
    fn value(&mut self, expression: &Node) -> Evaluated {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Err(Diagnostic::error(expression.span, format!("a constant may have at most {MOST_STEPS} parts")));
        }
        let form = match &expression.form {
            Form::Nothing | Form::Integer(_) | Form::Float(_) | Form::Text(_) => return Ok(expression.clone()),
            Form::Array(items) => Form::Array(items.iter().map(|item| self.value(item)).collect::<Evaluated<_>>()?),
            Form::Record { parts, zeroed } => {
                let parts = parts.iter().map(|(offset, part)| Ok((*offset, self.value(part)?)));
                Form::Record { parts: parts.collect::<Evaluated<_>>()?, zeroed: *zeroed }
            }
            Form::Wrap(member) => Form::Wrap(self.value(member)?),
            Form::Local(local) => {
                let found = self.locals.iter().rfind(|(known, _)| known == local);
                return found.map_or_else(|| unknown(expression), |(_, value)| Ok(value.clone()));
            }
            Form::Part(whole, offset) => self.value(whole).and_then(|whole| self.part(&whole, *offset, expression))?,
            Form::Element(object, index) => {
                let (object, index) = (self.value(object)?, self.number(index)?);
                self.element(&object, index, expression)?
            }
            Form::Address(place) => Form::Address(self.place(place)?),
            Form::Slice { object, low, high } => self.slice(object, low, high, expression)?,
            Form::Length(object) => Form::Integer(match &self.value(object)?.form {
                Form::Text(text) => text.len() as i128,
                Form::Slice { low, high, .. } => i128::from(bounds(low, high).1 - bounds(low, high).0),
                Form::Record { .. } => 0,
                _ => return unknown(expression),
            }),
            Form::Unary(operator, operand) => match (operator, &self.value(operand)?.form) {
                (Unary::Negate, Form::Float(value)) => Form::Float(-value),
                (Unary::Negate, Form::Integer(value)) => Form::Integer(self.types.wrapped(-value, expression.of)),
                (_, Form::Integer(value)) => Form::Integer(self.types.wrapped(!value, expression.of)),
                _ => return unknown(expression),
            },
            Form::Binary(operator, left, right) => self.binary(*operator, left, right, expression)?,
            Form::Convert(operand) => self.value(operand).and_then(|operand| self.convert(&operand, expression))?,
            Form::Regroup(operand) => self.value(operand)?.form.clone(),
            Form::Holds(union, members) => match &self.value(union)?.form {
                Form::Wrap(member) => Form::Integer(members.contains(&member.of).into()),
                _ => return unknown(expression),
            },
            Form::Refer(local, value) => {
                let value = self.value(value)?;
                self.locals.push((*local, value));
                Form::Nothing
            }
            Form::Sequence(steps) => return steps.iter().try_fold(expression.clone(), |_, step| self.value(step)),
            Form::Choose(arms, otherwise) => {
                for (condition, value) in arms {
                    if self.number(condition)? != 0 {
                        return self.value(value);
                    }
                }
                return self.value(otherwise);
            }
            Form::Abort(Reason::TypeAssertion | Reason::Error) => {
                return Err(Diagnostic::error(expression.span, "the constant holds another type than this asserts"));
            }
            _ => return unknown(expression),
        };
        Ok(node(form, expression.of, expression.span))
    }

    fn number(&mut self, expression: &Node) -> Evaluated<i128> {
        self.value(expression)?.as_integer().map_or_else(|| unknown(expression), Ok)
    }

    fn bits(&self, value: &Node) -> Option<u128> {
        let width = self.types.lowered(value.of).width();
        match value.form {
            Form::Integer(integer) => Some(wrap(integer, width)),
            Form::Float(float) => Some(float_bits(float, width)),
            _ => None,
        }
    }

    fn literal(&self, bits: u128, of: Type) -> Form {
        match self.types.lowered(of) {
            isacc_ir::Type::Float(32) => Form::Float(f32::from_bits(bits as u32).into()),
            isacc_ir::Type::Float(_) => Form::Float(f64::from_bits(bits as u64)),
            _ => Form::Integer(self.types.wrapped(bits as i128, of)),
        }
    }

    fn binary(&mut self, operator: Binary, left: &Node, right: &Node, whole: &Node) -> Evaluated<Form> {
        let left = self.value(left)?;
        if let (Binary::Both, Some(0)) | (Binary::Either, Some(1)) = (operator, left.as_integer()) {
            return Ok(left.form.clone());
        }
        let right = self.value(right)?;
        if let (Form::Text(left), Form::Text(right)) = (&left.form, &right.form) {
            return Ok(Form::Integer(((left == right) == (operator == Binary::Equal)).into()));
        }
        let Some((one, other)) = self.bits(&left).zip(self.bits(&right)) else { return unknown(whole) };
        let width = self.types.lowered(left.of).width();
        let bits = match operation::binary(self.types, operator, left.of) {
            Operation::Binary(shift) if shift.is_shift() => {
                shift.apply(one, other % u128::from(shift_width(width)), width)
            }
            Operation::Binary(operation) => {
                if operation.is_division() && right.as_integer() == Some(-1) && one == sign_bit(width) {
                    return Err(Diagnostic::error(whole.span, "this division overflows"));
                }
                operation.apply(one, other, width)
            }
            Operation::Compare(comparison) => Some(comparison.apply(one, other, width).into()),
            Operation::FloatBinary(operation) => Some(operation.apply(one, other, width)),
            Operation::FloatCompare(comparison) => Some(comparison.apply(one, other, width).into()),
            _ => return unknown(whole),
        };
        Ok(self.literal(bits.ok_or_else(|| Diagnostic::error(whole.span, "division by zero"))?, whole.of))
    }

    fn convert(&self, operand: &Node, whole: &Node) -> Evaluated<Form> {
        let (types, from, to) = (self.types, self.types.lowered(operand.of), self.types.lowered(whole.of));
        let Some(bits) = self.bits(operand) else {
            let is_lost = matches!(operand.form, Form::Address(_)) && types.pointee(whole.of).is_none();
            return if is_lost { unknown(whole) } else { Ok(operand.form.clone()) };
        };
        let bits = match operation::conversion(from, to, types.is_signed(operand.of), types.is_signed(whole.of)) {
            Some(Operation::FloatConvert(conversion)) => conversion.apply(bits, from.width(), to.width()),
            _ => operand.as_integer().map_or(bits, |integer| integer as u128),
        };
        Ok(self.literal(bits, whole.of))
    }

    /// What lies at `offset` in a constant, and has the type of `wanted`.
    fn part(&self, whole: &Node, offset: u64, wanted: &Node) -> Evaluated<Form> {
        let (types, size) = (self.types, self.types.units(wanted.of));
        let (parts, zeroed) = match &whole.form {
            _ if size == 0 => return Ok(Form::Nothing),
            _ if offset == 0 && types.bare(whole.of) == types.bare(wanted.of) => return Ok(whole.form.clone()),
            Form::Record { parts, zeroed } => (&parts[..], *zeroed),
            Form::Wrap(member) => (&[(types.payload_offset(member.of), member.clone())][..], false),
            Form::Slice { object, low: Some(low), .. } if offset == 0 && types.pointee(wanted.of).is_some() => {
                let first = Form::Element(object.clone(), low.clone());
                return Ok(Form::Address(node(first, types.element(object.of).unwrap_or(object.of), whole.span)));
            }
            _ => return unknown(wanted),
        };
        match parts.iter().rfind(|(start, part)| *start < offset + size && offset < start + types.units(part.of)) {
            Some((start, part)) if *start <= offset && offset + size <= start + types.units(part.of) => {
                self.part(part, offset - start, wanted)
            }
            None if zeroed => Ok(zero(types, wanted.of)),
            _ => unknown(wanted),
        }
    }

    fn element(&mut self, object: &Node, index: i128, wanted: &Node) -> Evaluated<Form> {
        if let Some((array, start, count)) = self.sliced(object) {
            check_index(index, count, wanted)?;
            let array = self.value(&array)?;
            return self.element(&array, i128::from(start) + index, wanted);
        }
        let count = match (&object.form, self.types.length(object.of)) {
            (Form::Slice { .. }, _) => return unknown(wanted),
            (_, Some(Length::Known(count))) => count,
            _ => 0,
        };
        check_index(index, count, wanted)?;
        match &object.form {
            Form::Array(items) => Ok(items[(index as usize).min(items.len() - 1)].form.clone()),
            Form::Record { .. } => Ok(zero(self.types, wanted.of)),
            _ => unknown(wanted),
        }
    }

    fn place(&mut self, place: &Node) -> Evaluated {
        let form = match &place.form {
            Form::Global(_) => return Ok(place.clone()),
            Form::Part(whole, offset) => Form::Part(self.place(whole)?, *offset),
            Form::Element(object, index) => {
                let ((array, start, count), index) = (self.window(object)?, self.number(index)?);
                check_index(index, count, place)?;
                Form::Element(array, node(Form::Integer(i128::from(start) + index), Type::SIZE, place.span))
            }
            _ => return self.value(place),
        };
        Ok(node(form, place.of, place.span))
    }

    /// The static array that an array or a slice lies in, its first index there, and its length.
    fn window(&mut self, object: &Node) -> Evaluated<(Node, u64, u64)> {
        match self.types.length(object.of) {
            Some(Length::Known(count)) => Ok((self.place(object)?, 0, count)),
            Some(_) => Ok((self.place(object)?, 0, u64::MAX)),
            None => self.value(object).and_then(|slice| self.sliced(&slice).map_or_else(|| unknown(object), Ok)),
        }
    }

    /// The same for a slice in normal form, unless a cast has made its elements other than those of its array.
    fn sliced(&self, slice: &Node) -> Option<(Node, u64, u64)> {
        let Form::Slice { object, low, high } = &slice.form else { return None };
        let element = |of| self.types.element(of).map(|element| self.types.bare(element));
        let (low, high) = bounds(low, high);
        (element(slice.of) == element(object.of)).then(|| (object.clone(), low, high - low))
    }

    fn slice(&mut self, object: &Node, low: &Option<Node>, high: &Option<Node>, whole: &Node) -> Evaluated<Form> {
        let (array, start, count) = self.window(object)?;
        let low = low.as_ref().map_or(Ok(0), |low| self.number(low))?;
        let high = high.as_ref().map_or(Ok(count.into()), |high| self.number(high))?;
        in_bounds(high, count, whole).and(in_bounds(low, high as u64, whole))?;
        let bound = |index| Some(node(Form::Integer(i128::from(start) + index), Type::SIZE, whole.span));
        Ok(Form::Slice { object: array, low: bound(low), high: bound(high) })
    }
}

fn check_index(index: i128, count: u64, whole: &Node) -> Evaluated<()> {
    in_bounds(index, count, whole).and(in_bounds(index + 1, count, whole))
}

pub fn in_bounds(position: i128, last: u64, whole: &Node) -> Evaluated<()> {
    let is_inside = (0..=i128::from(last)).contains(&position);
    if is_inside { Ok(()) } else { Err(Diagnostic::error(whole.span, "this is out of bounds")) }
}
