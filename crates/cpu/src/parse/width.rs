//! Width inference. A value made only of literals, number operands and extensions has no width
//! of its own; it stays a small tree until it meets a value or a place that has one.

use isacc_bits::{Binary, Resize, Unary, Width};
use isacc_source::{Diagnostic, Span};

use super::{Result, error};
use crate::{Expression, ExpressionKind, OperandId, Signedness, Size};

#[derive(Clone)]
pub struct Value {
    pub body: Body,
    /// It was written `signed(…)`.
    pub signed: bool,
    pub span: Span,
}

#[derive(Clone)]
pub enum Body {
    Fixed(Expression),
    /// With the bits that its digits spell.
    Number(i128, Option<Width>),
    /// `None` for a `number` operand.
    Argument(OperandId, Option<Size>),
    /// `pc`, `next` or an address operand, at the width of a code address.
    Address(Expression),
    Extended(Resize, Expression),
    Undefined,
    Unary(Unary, Box<Value>),
    Binary(Binary, Box<[Value; 2]>),
    Select(Expression, Box<[Value; 2]>),
}

pub fn bits(count: Width) -> String {
    if count == 1 { "1 bit".into() } else { format!("{count} bits") }
}

/// The advice for a value of `from` bits where `to` are needed.
pub fn resizing(from: Width, to: Width) -> String {
    match to {
        1 => "take one bit with `[0]`, or compare with `!= 0`".into(),
        _ if from > to => format!("cut it with `[{}:0]`", to - 1),
        _ => "widen it with `zext(…)` or `sext(…)`".into(),
    }
}

fn takes_count(operation: Binary) -> bool {
    operation.is_shift() || operation == Binary::RotateLeft
}

impl Value {
    pub fn new(body: Body, span: Span) -> Value {
        Value { body, signed: false, span }
    }

    pub fn fixed(expression: Expression, span: Span) -> Value {
        Value::new(Body::Fixed(expression), span)
    }

    pub fn as_number(&self) -> Option<i128> {
        if let Body::Number(value, _) = self.body { Some(value) } else { None }
    }

    pub fn width(&self) -> Option<Width> {
        if let Body::Fixed(expression) = &self.body { Some(expression.width) } else { None }
    }

    /// The parts that will share this value's width.
    fn parts(&self) -> &[Value] {
        match &self.body {
            Body::Unary(_, value) => std::slice::from_ref(value),
            Body::Binary(operation, sides) if takes_count(*operation) => &sides[..1],
            Body::Binary(_, sides) | Body::Select(_, sides) => &sides[..],
            _ => &[],
        }
    }

    fn find<T>(&self, test: &impl Fn(&Body) -> Option<T>) -> Option<T> {
        test(&self.body).or_else(|| self.parts().iter().find_map(|part| part.find(test)))
    }

    /// Visits the expressions inside, which are all that can depend on the machine's state.
    pub fn each_expression(&mut self, visit: &mut impl FnMut(&mut Expression)) {
        match &mut self.body {
            Body::Fixed(expression) | Body::Extended(_, expression) => visit(expression),
            Body::Unary(_, value) => value.each_expression(visit),
            Body::Binary(_, sides) => sides.iter_mut().for_each(|side| side.each_expression(visit)),
            Body::Select(condition, sides) => {
                visit(condition);
                sides.iter_mut().for_each(|side| side.each_expression(visit));
            }
            Body::Number(..) | Body::Argument(..) | Body::Address(_) | Body::Undefined => {}
        }
    }

    pub fn size(&self) -> usize {
        match &self.body {
            Body::Binary(_, sides) => sides[0].size() + sides[1].size() + 1,
            _ => self.parts().iter().map(Value::size).sum::<usize>() + 1,
        }
    }

    /// Whether a signed operand gives this value a sign that nothing else has overruled.
    pub fn has_signed_operand(&self) -> bool {
        let is_signed = |body: &Body| match body {
            Body::Argument(_, size) => size.is_none_or(|size| size.signedness == Signedness::Signed).then_some(()),
            _ => None,
        };
        self.find(&is_signed).is_some()
    }

    /// The fewest bits that this value can be given.
    pub fn least_width(&self) -> Width {
        match &self.body {
            Body::Fixed(expression) | Body::Extended(_, expression) => expression.width,
            Body::Number(value @ 0.., _) => (128 - value.leading_zeros()).max(1),
            Body::Number(value, _) => 129 - value.leading_ones(),
            Body::Argument(_, Some(size)) => size.width,
            _ => self.parts().iter().map(Value::least_width).max().unwrap_or(1),
        }
    }

    /// The width that this value has when nothing around it gives one.
    pub fn own_width(&self, word: Width) -> Result<Width> {
        let address = |body: &Body| if let Body::Address(address) = body { Some(address.width) } else { None };
        match &self.body {
            Body::Fixed(expression) => Ok(expression.width),
            Body::Number(_, Some(width @ 1..=128)) | Body::Argument(_, Some(Size { width, .. })) => Ok(*width),
            _ if let Some(width) = self.find(&address) => Ok(width.max(self.least_width())),
            _ if self.find(&|body| matches!(body, Body::Extended(..)).then_some(())).is_some() => {
                error(self.span, "nothing says how wide this is; give the width, as in `zext(x, 32)`")
            }
            _ => Ok(word.max(self.least_width())),
        }
    }

    pub fn settle(self, word: Width) -> Result<Expression> {
        let width = self.own_width(word)?;
        self.fit(width)
    }

    /// This value at whatever width it needs, then cut or zero-extended.
    pub fn coerce(self, width: Width) -> Result<Expression> {
        let own = self.width().unwrap_or(width.max(self.least_width()));
        Ok(self.fit(own)?.resize(Resize::ZeroExtend, width))
    }

    pub fn fit(self, width: Width) -> Result<Expression> {
        let least = self.least_width();
        let mismatch = || {
            let problem =
                format!("this has {}, but {} are needed", bits(least), bits(width)).replace("1 bit are", "1 bit is");
            Err(Diagnostic::error(self.span, problem).note(resizing(least, width)))
        };
        Ok(match self.body {
            Body::Fixed(expression) if least == width => expression,
            Body::Fixed(_) => return mismatch(),
            Body::Number(value, _) if least > width => {
                return error(self.span, format!("{value} does not fit in {}", bits(width)));
            }
            Body::Argument(..) | Body::Extended(..) if least > width => return mismatch(),
            Body::Argument(_, Some(size)) if self.signed && least < width && size.signedness != Signedness::Signed => {
                let problem = format!("this `{size}` is widened with zeros, in spite of `signed`");
                return Err(
                    Diagnostic::error(self.span, problem).note("say which is meant, with `sext(…)` or `zext(…)`")
                );
            }
            Body::Number(value, _) => Expression::constant(value as u128, width),
            // The assembler takes -1 and 255 for the same `i8`, so they must also do the same.
            Body::Argument(operand, Some(Size { signedness: Signedness::Either, width: own })) => {
                Expression { kind: ExpressionKind::Argument(operand), width: own }.resize(Resize::ZeroExtend, width)
            }
            Body::Argument(operand, _) => Expression { kind: ExpressionKind::Argument(operand), width },
            Body::Address(address) => address.resize(Resize::ZeroExtend, width),
            Body::Extended(extension, value) => value.resize(extension, width),
            Body::Undefined => Expression { kind: ExpressionKind::Undefined, width },
            Body::Unary(operation, value) => Expression::unary(operation, value.fit(width)?),
            Body::Binary(operation, sides) => {
                let [left, right] = *sides;
                let right = if takes_count(operation) { right.count(operation, width)? } else { right.fit(width)? };
                Expression::binary(operation, left.fit(width)?, right)
            }
            Body::Select(condition, sides) => {
                let [then, otherwise] = *sides;
                Expression::select(condition, then.fit(width)?, otherwise.fit(width)?)
            }
        })
    }

    /// This count of a shift or rotation at the width of what is shifted, with its meaning kept.
    pub fn count(self, operation: Binary, width: Width) -> Result<Expression> {
        let own = self.width().unwrap_or(width.max(self.least_width()));
        let count = self.fit(own)?;
        let reduced = match operation {
            _ if own <= width => count,
            Binary::RotateLeft if width.is_power_of_two() => count,
            Binary::RotateLeft => count.with(Binary::RemainderUnsigned, width.into()),
            _ => {
                let all = Expression::constant(width.into(), own);
                let is_short = Expression::compare(isacc_bits::Comparison::LessUnsigned, count.clone(), all.clone());
                Expression::select(is_short, count, all)
            }
        };
        Ok(reduced.resize(Resize::ZeroExtend, width))
    }

    /// Gives a combination its width at once, if one of its parts has one.
    pub fn combine(body: Body, span: Span) -> Result<Value> {
        let value = Value::new(body, span);
        match common_width(value.parts())? {
            Some(width) => Ok(Value::fixed(value.fit(width)?, span)),
            None => Ok(value),
        }
    }
}

/// The width of those values that have one, which must agree.
pub fn common_width(values: &[Value]) -> Result<Option<Width>> {
    if let [left, right] = values
        && let (Some(first), Some(second)) = (left.width(), right.width())
        && first != second
    {
        let (narrow, least, most) = if first < second { (left, first, second) } else { (right, second, first) };
        let problem = format!("the two sides have different widths: {first} and {}", bits(second));
        let advice =
            format!("this has {}; {}, or cut the other with `[{}:0]`", bits(least), resizing(least, most), least - 1);
        return Err(Diagnostic::error(left.span.to(right.span), problem).note_at(narrow.span, advice));
    }
    Ok(values.iter().find_map(Value::width))
}

/// Two values at one width, which is their own if either has any.
pub fn pair(sides: [Value; 2], word: Width) -> Result<[Expression; 2]> {
    let width = match (common_width(&sides)?, &sides) {
        (Some(width), _) => width,
        (None, [value, number] | [number, value]) if number.as_number().is_some() && value.as_number().is_none() => {
            value.own_width(word)?
        }
        (None, [left, right]) => left.own_width(word)?.max(right.own_width(word)?),
    };
    let [left, right] = sides;
    Ok([left.fit(width)?, right.fit(width)?])
}
