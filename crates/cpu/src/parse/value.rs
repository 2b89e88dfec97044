//! Terms as the values of effects: names, operators and the built-in functions.

use isacc_bits::{Binary, Comparison, FloatOperation, Resize, Unary, WIDEST};
use isacc_source::{Diagnostic, Span};

use super::formula::{self, Use};
use super::names::{Meaning, Scope, check_count};
use super::tree::{Infix, Prefix, Shape, Term};
use super::width::{Body, Value, bits, pair};
use super::{Parser, Result, error, limit};
use crate::{Counter, Expression, ExpressionKind as Kind, Formula, OperandKind, Place, Signedness, Size};

const FUNCTIONS: [&str; 17] = [
    "signed",
    "zext",
    "sext",
    "concat",
    "carry",
    "overflow",
    "borrow",
    "underflow",
    "rotl",
    "rotr",
    "clz",
    "ctz",
    "popcount",
    "bswap",
    "reverse",
    "number",
    "counter",
];

fn folded(result: Formula, span: Span) -> Result<Value> {
    match result {
        Formula::Constant(number) => Ok(Value::new(Body::Number(number, None), span)),
        _ => error(span, "this has no value: it divides by zero or shifts by a negative count"),
    }
}

pub fn concatenate(high: Expression, low: Expression) -> Expression {
    let (shift, width) = (low.width, high.width + low.width);
    let high = high.resize(Resize::ZeroExtend, width).with(Binary::ShiftLeft, shift.into());
    Expression::binary(Binary::Or, high, low.resize(Resize::ZeroExtend, width))
}

impl Parser<'_> {
    pub fn value(&mut self, term: &Term, scope: &Scope) -> Result<Value> {
        let value = self.expand(term, scope, &mut |parser, term, scope| {
            let mut child = |index: usize| parser.unmarked_value(&term.children[index], scope);
            match &term.shape {
                Shape::Number(value, digits) => Ok(Value::new(Body::Number(*value, *digits), term.span)),
                Shape::Name(name) => parser.named_value(name, term, scope),
                Shape::Call(name) => parser.called_value(name, term, scope),
                Shape::Prefix(operator) => prefix(*operator, child(0)?, term.span),
                Shape::Infix(operator) => {
                    let sides = [parser.value(&term.children[0], scope)?, parser.value(&term.children[1], scope)?];
                    parser.infix(*operator, sides, term.span)
                }
                Shape::Choice => match child(0)?.fit(1)? {
                    condition if let Some(known) = condition.as_constant() => child(if known != 0 { 1 } else { 2 }),
                    condition => Value::combine(Body::Select(condition, Box::new([child(1)?, child(2)?])), term.span),
                },
                Shape::Index | Shape::Slice => parser.indexed_value(term, scope),
                Shape::Part(_) => error(term.span, "a part of a form can only stand among the bits"),
            }
        })?;
        // A function's result is best shown at the call, but an argument where it was written.
        Ok(if matches!(term.shape, Shape::Call(_)) { Value { span: term.span, ..value } } else { value })
    }

    /// A value in a place that would lose the mark of `signed(…)`.
    pub fn unmarked_value(&mut self, term: &Term, scope: &Scope) -> Result<Value> {
        if matches!(&term.shape, Shape::Call(name) if &**name == "signed" && self.find(name, scope).is_none()) {
            let problem = Diagnostic::error(term.span, "`signed` has no effect here");
            return Err(problem.note("it marks a side of `< <= > >= >> / %`; `sext` widens with the sign"));
        }
        self.value(term, scope)
    }

    fn named_value(&mut self, name: &str, term: &Term, scope: &Scope) -> Result<Value> {
        let address = |kind| Body::Address(Expression { kind, width: self.cpu.code_memory().address });
        let body = match self.look_up(name, term.span, scope)? {
            Meaning::Constant(value) => Body::Number(value, None),
            Meaning::Value(value) => return self.spend_on_rule(value.size(), term.span).map(|()| value),
            Meaning::Pc => address(Kind::Read(Place::Pc)),
            Meaning::Next => address(Kind::Next),
            Meaning::Undefined => Body::Undefined,
            Meaning::Operand(operand, OperandKind::Address) => address(Kind::Argument(operand)),
            Meaning::Operand(operand, OperandKind::Sized(size)) => Body::Argument(operand, Some(size)),
            Meaning::Operand(operand, OperandKind::Number) => Body::Argument(operand, None),
            Meaning::Operand(operand, OperandKind::Form(form)) => {
                Body::Fixed(Expression::read(Place::Operand(operand), self.form_width(form, term.span)?))
            }
            Meaning::Register(..) | Meaning::Operand(_, OperandKind::Register(_)) | Meaning::Local(..) => {
                Body::Fixed(self.target(term, scope)?.read())
            }
            other => return other.is_not(name, term.span, "a value"),
        };
        Ok(Value::new(body, term.span))
    }

    fn indexed_value(&mut self, term: &Term, scope: &Scope) -> Result<Value> {
        if let Some(target) = self.element(term, scope)? {
            return Ok(Value::fixed(target.read(), term.span));
        }
        let whole = self.value(&term.children[0], scope)?;
        if let (Shape::Index, [_, bit]) = (&term.shape, &term.children[..])
            && let bit = self.value(bit, scope)?
            && bit.as_number().is_none()
        {
            let shifted = Value::combine(Body::Binary(Binary::ShiftRightUnsigned, Box::new([whole, bit])), term.span)?;
            return Ok(Value::fixed(shifted.settle(self.cpu.word)?.slice(0, 1), term.span));
        }
        let (low, width) = self.bit_range(term, scope, whole.width().unwrap_or(WIDEST))?;
        let needed = whole.own_width(self.cpu.word)?.max(low + width);
        Ok(Value::fixed(whole.fit(needed)?.slice(low, width), term.span))
    }

    fn infix(&mut self, operator: Infix, sides: [Value; 2], span: Span) -> Result<Value> {
        if let [Some(left), Some(right)] = sides.each_ref().map(Value::as_number) {
            let result = formula::infix(operator, Formula::Constant(left), Formula::Constant(right), Use::Constant);
            return folded(result, span);
        }
        let deciding = if operator == Infix::ShiftRight { &sides[..1] } else { &sides[..] };
        let signed = deciding.iter().any(|side| side.signed)
            || deciding.iter().all(|side| side.width().is_none()) && deciding.iter().any(Value::has_signed_operand);
        let compare = |comparison: Comparison, sides| {
            let [left, right] = pair(sides, self.cpu.word)?;
            let comparison = if signed { comparison.signed() } else { comparison };
            Ok(Value::fixed(Expression::compare(comparison, left, right), span))
        };
        let operation = match operator {
            Infix::Multiply => Binary::Multiply,
            Infix::Divide if signed => Binary::DivideSigned,
            Infix::Divide => Binary::DivideUnsigned,
            Infix::Remainder if signed => Binary::RemainderSigned,
            Infix::Remainder => Binary::RemainderUnsigned,
            Infix::Add => Binary::Add,
            Infix::Subtract => Binary::Subtract,
            Infix::ShiftLeft => Binary::ShiftLeft,
            Infix::ShiftRight if signed => Binary::ShiftRightSigned,
            Infix::ShiftRight => Binary::ShiftRightUnsigned,
            Infix::And => Binary::And,
            Infix::Xor => Binary::Xor,
            Infix::Or => Binary::Or,
            Infix::Equal => return compare(Comparison::Equal, sides),
            Infix::NotEqual => return compare(Comparison::NotEqual, sides),
            Infix::Less => return compare(Comparison::LessUnsigned, sides),
            Infix::LessOrEqual => return compare(Comparison::LessOrEqualUnsigned, sides),
            Infix::Greater => return compare(Comparison::GreaterUnsigned, sides),
            Infix::GreaterOrEqual => return compare(Comparison::GreaterOrEqualUnsigned, sides),
            Infix::Both | Infix::Either => return logical(operator == Infix::Both, sides, span),
        };
        // A shift may copy a wide count to saturate it.
        if operation.is_shift()
            && let Body::Fixed(count) = &sides[1].body
        {
            self.spend_on_copy(count, span)?;
        }
        let is_marked = deciding.iter().any(|side| side.signed);
        Ok(Value { signed: is_marked, ..Value::combine(Body::Binary(operation, Box::new(sides)), span)? })
    }

    fn spend_on_copy(&mut self, expression: &Expression, span: Span) -> Result<()> {
        let mut nodes = 0;
        expression.any(&mut |_| {
            nodes += 1;
            false
        });
        self.spend_on_rule(nodes, span)
    }

    fn called_value(&mut self, name: &str, call: &Term, scope: &Scope) -> Result<Value> {
        let (span, word) = (call.span, self.cpu.word);
        let body = match name {
            _ if let Some(meaning @ Meaning::Definition(_)) = self.find(name, scope) => {
                return meaning.is_not(name, span, "one that has a value");
            }
            "signed" => {
                let [value] = self.arguments_of(call, scope)?;
                return Ok(Value { signed: true, ..value });
            }
            "zext" => self.extension(Resize::ZeroExtend, call, scope)?,
            "sext" => self.extension(Resize::SignExtend, call, scope)?,
            "concat" => Body::Fixed(self.concatenation(call, scope)?),
            "carry" | "overflow" | "borrow" | "underflow" => Body::Fixed(self.flag(name, call, scope)?),
            "rotl" | "rotr" => Body::Fixed(self.rotation(name == "rotr", call, scope)?),
            "clz" | "ctz" | "popcount" | "bswap" if let Some(operation) = Unary::named(name) => {
                let [value] = self.arguments_of(call, scope)?;
                let value = value.settle(word)?;
                if operation == Unary::SwapBytes && !value.width.is_multiple_of(8) {
                    return error(span, format!("`bswap` needs whole bytes, but this has {}", bits(value.width)));
                }
                Body::Fixed(Expression::unary(operation, value))
            }
            "number" => {
                check_count(call, 1..=1)?;
                let Some(Meaning::Operand(operand, OperandKind::Register(file))) =
                    self.meaning(&call.children[0], scope)?
                else {
                    return error(call.children[0].span, "`number` takes a register operand");
                };
                Body::Argument(
                    operand,
                    Some(Size { signedness: Signedness::Unsigned, width: self.cpu.files[file].bits.max(1) }),
                )
            }
            "count" => Body::Fixed(self.count_of_list(call, scope)?),
            "counter" => {
                check_count(call, 1..=1)?;
                let counter = match call.children[0].name() {
                    Some("cycles") => Counter::Cycles,
                    Some("instructions") => Counter::Instructions,
                    _ => return error(call.children[0].span, "expected `cycles` or `instructions`"),
                };
                Body::Fixed(Expression { kind: Kind::Counter(counter), width: 64 })
            }
            "reverse" => Body::Fixed(self.reversal(call, scope)?),
            _ if let Some(operation) = FloatOperation::named(name) => Body::Fixed(self.float(operation, call, scope)?),
            _ => return Err(self.unknown("function", name, span, scope, &FUNCTIONS)),
        };
        Ok(Value::new(body, span))
    }

    fn arguments_of<const COUNT: usize>(&mut self, call: &Term, scope: &Scope) -> Result<[Value; COUNT]> {
        check_count(call, COUNT..=COUNT)?;
        let values: Vec<Value> = call.children.iter().map(|term| self.value(term, scope)).collect::<Result<_>>()?;
        Ok(std::array::from_fn(|index| values[index].clone()))
    }

    fn extension(&mut self, extension: Resize, call: &Term, scope: &Scope) -> Result<Body> {
        check_count(call, 1..=2)?;
        let value = self.unmarked_value(&call.children[0], scope)?;
        let Some(width) = call.children.get(1) else {
            return Ok(Body::Extended(extension, value.settle(self.cpu.word)?));
        };
        let width = self.number_of(width, scope, "a width", 1..=WIDEST)?;
        if let Body::Number(_, None) = value.body {
            return Ok(Body::Fixed(value.fit(width)?));
        }
        let span = value.span;
        Ok(Body::Fixed(Value::new(Body::Extended(extension, value.settle(self.cpu.word)?), span).fit(width)?))
    }

    fn concatenation(&mut self, call: &Term, scope: &Scope) -> Result<Expression> {
        check_count(call, 2..=limit::OPERANDS)?;
        let part = |parser: &mut Self, term: &Term| match parser.value(term, scope)? {
            Value { body: Body::Number(_, None), span, .. } => {
                error(span, "a decimal number has no width; write its bits, as in `0b00`, or use `zext(0, 12)`")
            }
            value => value.settle(parser.cpu.word),
        };
        let first = part(self, &call.children[0])?;
        call.children[1..].iter().try_fold(first, |high, term| match part(self, term)? {
            low if high.width + low.width > WIDEST => error(call.span, format!("this has more than {WIDEST} bits")),
            low => Ok(concatenate(high, low)),
        })
    }

    /// The sum or difference is taken one bit wider, and that bit is the flag. A signed result is
    /// first moved up by half its range.
    fn flag(&mut self, name: &str, call: &Term, scope: &Scope) -> Result<Expression> {
        check_count(call, 2..=3)?;
        let sides = [self.value(&call.children[0], scope)?, self.value(&call.children[1], scope)?];
        let [left, right] = pair(sides, self.cpu.word)?;
        let incoming = call.children.get(2).map(|bit| self.value(bit, scope)?.fit(1)).transpose()?;
        let incoming = incoming.unwrap_or(Expression::constant(0, 1));
        let width = left.width;
        if width == WIDEST {
            return error(call.span, format!("`{name}` works on fewer than {WIDEST} bits"));
        }
        if name == "borrow" && incoming.as_constant() == Some(0) {
            return Ok(Expression::compare(Comparison::LessUnsigned, left, right));
        }
        let operation = if matches!(name, "carry" | "overflow") { Binary::Add } else { Binary::Subtract };
        let (extension, bias) = match name {
            "carry" | "borrow" => (Resize::ZeroExtend, 0),
            _ => (Resize::SignExtend, 1 << (width - 1)),
        };
        let result =
            Expression::binary(operation, left.resize(extension, width + 1), right.resize(extension, width + 1));
        let result = Expression::binary(operation, result, incoming.resize(Resize::ZeroExtend, width + 1));
        Ok(result.with(Binary::Add, bias).slice(width, 1))
    }

    fn rotation(&mut self, rightward: bool, call: &Term, scope: &Scope) -> Result<Expression> {
        let [value, count] = self.arguments_of(call, scope)?;
        let value = value.settle(self.cpu.word)?;
        let width = value.width;
        let mut count = count.count(Binary::RotateLeft, width)?;
        if rightward {
            let reduced =
                if width.is_power_of_two() { count } else { count.with(Binary::RemainderUnsigned, width.into()) };
            count = Expression::binary(Binary::Subtract, Expression::constant(width.into(), width), reduced);
        }
        Ok(Expression::binary(Binary::RotateLeft, value, count))
    }

    /// Reverses the bytes, then the halves, quarters and bits of each.
    fn reversal(&mut self, call: &Term, scope: &Scope) -> Result<Expression> {
        let [value] = self.arguments_of(call, scope)?;
        let value = value.settle(self.cpu.word)?;
        if !value.is_pure() {
            return error(call.span, "`reverse` would repeat this access or division; name it with `let` first");
        }
        let (width, padded) = (value.width, value.width.next_multiple_of(8));
        let mut value = Expression::unary(Unary::SwapBytes, value.resize(Resize::ZeroExtend, padded));
        for (distance, lower) in [(4, 0x0F), (2, 0x33), (1, 0x55)] {
            self.spend_on_copy(&value, call.span)?;
            let lower = u128::from_le_bytes([lower; 16]);
            let raised = value.clone().with(Binary::And, lower).with(Binary::ShiftLeft, distance);
            let lowered = value.with(Binary::ShiftRightUnsigned, distance).with(Binary::And, lower);
            value = Expression::binary(Binary::Or, raised, lowered);
        }
        Ok(value.slice(padded - width, width))
    }
}

fn prefix(operator: Prefix, value: Value, span: Span) -> Result<Value> {
    match operator {
        _ if let Some(number) = value.as_number() => folded(formula::prefix(operator, Formula::Constant(number)), span),
        Prefix::Negate => Value::combine(Body::Unary(Unary::Negate, Box::new(value)), span),
        Prefix::Complement => Value::combine(Body::Unary(Unary::Not, Box::new(value)), span),
        Prefix::Not => Ok(Value::fixed(Expression::unary(Unary::Not, value.fit(1)?), span)),
    }
}

/// `&&` or `||`, which is a plain bit operation unless the right side could be noticed.
fn logical(both: bool, [left, right]: [Value; 2], span: Span) -> Result<Value> {
    let (left, right) = (left.fit(1)?, right.fit(1)?);
    // A file may lack the register with a computed number, which is a trap.
    let is_unnoticed = right.is_pure() && !right.any(&mut |part| matches!(part.kind, Kind::Read(Place::Element(..))));
    let result = match both {
        _ if is_unnoticed => Expression::binary(if both { Binary::And } else { Binary::Or }, left, right),
        true => Expression::select(left, right, Expression::constant(0, 1)),
        false => Expression::select(left, Expression::constant(1, 1), right),
    };
    Ok(Value::fixed(result, span))
}
