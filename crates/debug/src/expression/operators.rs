//! C's operators and conversions.

use std::cmp::Ordering;

use isacc_ir::debug::{Scalar, Type, TypeId};

use super::{Evaluator, Site, Value};
use crate::Outcome;

const NEEDS_INTEGERS: &str = "This operator needs integers.";

fn holds(operator: &str, order: Option<Ordering>) -> Option<bool> {
    let test = match operator {
        "!=" => return Some(order != Some(Ordering::Equal)),
        "==" => Ordering::is_eq,
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return None,
    };
    Some(order.is_some_and(test))
}

impl Evaluator<'_, '_> {
    pub(super) fn truth(&mut self, holds: bool) -> Value {
        Value { of: self.types.basic(&["int"]), site: Site::Known(holds.into()) }
    }

    pub(super) fn converted(&mut self, value: Value, to: TypeId) -> Outcome<Value> {
        match self.types.scalar(to) {
            Some(Scalar::Float) => self.float(value).map(|number| self.known_float(to, number)),
            Some(Scalar::Boolean) => self.is_true(value).map(|holds| self.known(to, holds.into())),
            Some(_) => self.number(value).map(|number| self.known(to, number)),
            None => Err(format!("A value cannot be converted to {}.", self.types.name(to))),
        }
    }

    fn promoted(&mut self, of: TypeId) -> TypeId {
        let (int, width) = (self.types.basic(&["int"]), self.types.width(of));
        match self.types.is_float(of) {
            true => of,
            false if width < self.types.width(int) => int,
            false => self.types.integer(width, self.types.is_signed(of)),
        }
    }

    pub(super) fn dereferenced(&mut self, pointer: Value) -> Outcome<Value> {
        let pointer = self.decayed(pointer)?;
        let of = self.types.target(pointer.of).unwrap_or_else(|| self.types.basic(&["int"]));
        Ok(Value { of, site: Site::Memory(self.bits(pointer)? as u64) })
    }

    /// As in GDB, `.` and `->` both look through a pointer.
    pub(super) fn member(&mut self, record: Value, name: &str) -> Outcome<Value> {
        let record = self.decayed(record)?;
        let record = if self.types.target(record.of).is_some() { self.dereferenced(record)? } else { record };
        self.find_member(record, name, 0)
            .ok_or_else(|| format!("{} has no member named {name}.", self.types.name(record.of)))
    }

    pub(super) fn unary(&mut self, operator: &str, operand: Value) -> Outcome<Value> {
        let of = self.promoted(operand.of);
        match operator {
            "*" => self.dereferenced(operand),
            "&" => self.address_of(operand),
            "!" => self.is_true(operand).map(|holds| self.truth(!holds)),
            "+" => self.converted(operand, of),
            "-" if self.types.is_float(of) => self.float(operand).map(|number| self.known_float(of, -number)),
            _ if self.types.is_float(of) => Err(NEEDS_INTEGERS.into()),
            "-" => self.number(operand).map(|number| self.known(of, number.wrapping_neg())),
            _ => self.number(operand).map(|number| self.known(of, !number)),
        }
    }

    /// `value@count` is the array that starts with a value.
    fn repeated(&mut self, first: Value, count: Value) -> Outcome<Value> {
        self.address_of(first)?;
        let length = u64::try_from(self.number(count)?).map_err(|_| "The count after @ is negative.")?;
        Ok(Value { of: self.types.intern(Type::Array { element: first.of, length: Some(length) }), ..first })
    }

    pub(super) fn binary(&mut self, operator: &str, left: Value, right: Value) -> Outcome<Value> {
        if operator == "@" {
            return self.repeated(left, right);
        }
        let (left, right) = (self.decayed(left)?, self.decayed(right)?);
        let strides = [left, right]
            .map(|side| self.types.target(side.of).map(|target| i128::from(self.types.size(target).max(1))));
        match (operator, strides) {
            ("+", [None, Some(_)]) => self.binary(operator, right, left),
            ("+" | "-", [Some(stride), None]) => {
                let distance = self.number(right)?.wrapping_mul(if operator == "+" { stride } else { -stride });
                self.number(left).map(|start| self.known(left.of, start.wrapping_add(distance)))
            }
            ("-", [Some(stride), Some(_)]) => {
                let of = self.types.integer(self.types.width(left.of), true);
                let distance = self.number(left)?.wrapping_sub(self.number(right)?);
                Ok(self.known(of, distance / stride))
            }
            _ => self.arithmetic(operator, left, right),
        }
    }

    fn arithmetic(&mut self, operator: &str, left: Value, right: Value) -> Outcome<Value> {
        let [first, second] = [left, right].map(|side| self.promoted(side.of));
        let is_shift = matches!(operator, "<<" | ">>");
        let rank = |of| (self.types.is_float(of), self.types.width(of), !self.types.is_signed(of));
        let of = if is_shift || rank(first) >= rank(second) { first } else { second };
        let (left, right) = (self.converted(left, of)?, self.converted(right, of)?);
        if self.types.is_float(of) {
            let operands = (self.float(left)?, self.float(right)?);
            self.on_floats(operator, of, operands)
        } else {
            let operands = (self.number(left)?, self.number(right)?);
            self.on_integers(operator, of, operands)
        }
    }

    fn on_floats(&mut self, operator: &str, of: TypeId, (left, right): (f64, f64)) -> Outcome<Value> {
        let result = match operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "/" => left / right,
            _ => return Ok(self.truth(holds(operator, left.partial_cmp(&right)).ok_or(NEEDS_INTEGERS)?)),
        };
        Ok(self.known_float(of, result))
    }

    fn on_integers(&mut self, operator: &str, of: TypeId, (left, right): (i128, i128)) -> Outcome<Value> {
        let count = u32::try_from(right).unwrap_or(u32::MAX);
        let result = match operator {
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" | "%" if right == 0 => self.is_dead.then_some(0).ok_or("Division by zero")?,
            "/" => left.wrapping_div(right),
            "%" => left.wrapping_rem(right),
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "<<" => left.unbounded_shl(count),
            ">>" => left.unbounded_shr(count),
            _ => return Ok(self.truth(holds(operator, Some(left.cmp(&right))) == Some(true))),
        };
        Ok(self.known(of, result))
    }
}
