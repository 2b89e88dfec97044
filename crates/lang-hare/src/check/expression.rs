//! Hands each form of expression to its checker, and checks the simplest itself.

use isacc_source::Span;

use super::control::Target;
use super::entity::Meaning;
use super::{Checked, Checker, nothing, sequence, size_literal, unless};
use crate::syntax::{self, Expression, Path};
use crate::tree::{Form, Reason, node};
use crate::types::{Flexible, Kind, Type};

impl<'a> Checker<'a> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>, hint: Option<Type>) -> Checked {
        self.deeper(expression.span, |checker| checker.dispatch(&expression.form, hint, expression.span))
    }

    fn dispatch(&mut self, form: &'a syntax::Form<'a>, hint: Option<Type>, span: Span) -> Checked {
        use syntax::Form::*;
        match form {
            &Integer(value, of) => {
                self.literal(Form::Integer(value.into()), Flexible::Integer(value.into(), value.into()), of, span)
            }
            &Float(value, of) => self.literal(Form::Float(value), Flexible::Float, of, span),
            &Rune(rune) => self.literal(Form::Integer(rune as i128), Flexible::Rune(rune as i128), None, span),
            Text(text) => Ok(node(Form::Text(text[..].into()), Type::STR, span)),
            &Bool(truth) => Ok(node(Form::Integer(truth.into()), Type::BOOL, span)),
            &Only(of) => Ok(node(if of == Type::NULL { Form::Integer(0) } else { Form::Nothing }, of, span)),
            Name(path) => self.name(path),
            Array { items, expands } => self.array(items, *expands, hint, span),
            Tuple(parts) => self.tuple(parts, hint, span),
            Record(literal) => self.record(literal, span),

            Unary(operator, operand) => self.unary(*operator, operand, span),
            Address(operand) => self.address(operand, hint, span),
            Dereference(pointer) => self.settled(pointer, None).and_then(|pointer| self.dereference(pointer, span)),
            Binary(operator, left, right) => self.binary(*operator, left, right, span),
            Assign(operator, target, value) => self.assign(*operator, target, value, span),
            Discard(value) => Ok(sequence([self.settled(value, None)?], nothing(span), span)),
            Cast(value, to) => self.cast(value, to, span),
            As(value, to) => self.type_assertion(value, to, true, span),
            Is(value, to) => self.type_assertion(value, to, false, span),
            Propagate { value, aborts } => self.propagate(value, *aborts, hint, span),

            Call { callee, arguments, spreads } => self.call(callee, arguments, *spreads, span),
            Field(object, name) => self.field(object, *name, span),
            TupleField(object, index) => self.tuple_field(object, *index, span),
            Index(object, index) => self.element(object, index, span),
            Slice(object, low, high) => self.slice(object, low, high, span),

            Length(object) => self.length(object, span),
            Size(of) => self.measure(of, false, span),
            Alignment(of) => self.measure(of, true, span),
            Offset(field) => match self.expression(field, None)?.form {
                Form::Part(_, offset) => Ok(size_literal(offset, span)),
                _ => self.fail(field.span, "`offset` takes a field of a struct or tuple"),
            },
            Assert { condition, message, is_static } => self.assertion(condition, message, *is_static, span),
            Allocate(items) => self.allocate(items, hint, span),
            Free(value) => self.free(value, span),
            Insert { target, items, appends, is_static } => self.insert(target, items, *appends, *is_static, span),
            Delete { target, is_static } => self.delete(target, *is_static, span),
            VariadicStart => self.variadic_start(span),
            VariadicArgument(list, of) => self.variadic_argument(list, of, span),
            VariadicEnd(list) => Ok(sequence([self.converted(list, Type::VALIST)?], nothing(span), span)),

            Block(label, statements) => self.block(*label, statements, hint, span),
            If(condition, then, otherwise) => self.conditional(condition, then, otherwise, hint, span),
            For(looping) => self.scoped(|checker| checker.for_loop(looping, hint, span)),
            Switch(label, value, cases) => self.switch(*label, value, cases, hint, span),
            Match(label, value, cases) => self.match_cases(*label, value, cases, hint, span),
            Break(label, value) => self.leave(Target::Loop, *label, value, span),
            Continue(label) => self.continue_loop(*label, span),
            Yield(label, value) => self.leave(Target::Block, *label, value, span),
            Return(value) => self.leave(Target::Function, None, value, span),
        }
    }

    fn literal(&mut self, form: Form, flexible: Flexible, suffix: Option<Type>, span: Span) -> Checked {
        let literal = node(form, self.tree.types.intern(Kind::Flexible(flexible)), span);
        Ok(suffix.map_or(literal.clone(), |of| self.settle(&literal, of)))
    }

    fn name(&mut self, path: &Path) -> Checked {
        let (form, of) = match self.look_up(path)? {
            Meaning::Constant(value) => (value.form.clone(), value.of),
            Meaning::Global(global) => (Form::Global(global), self.tree.globals[global].of),
            Meaning::Local(local, of) => (Form::Local(local), of),
            Meaning::Type(of) => {
                self.complete(of, path.span)?;
                if !matches!(self.types().underlying(of), Kind::Void | Kind::Done | Kind::NoMemory) {
                    return self.fail(path.span, format!("`{path}` is a type, not a value"));
                }
                (Form::Nothing, of)
            }
        };
        Ok(node(form, of, path.span))
    }

    fn measure(&mut self, written: &'a syntax::Type<'a>, wants_alignment: bool, span: Span) -> Checked {
        let of = self.written_type(written)?;
        let (types, is_aggregate) =
            (self.types(), matches!(self.types().underlying(of), Kind::Array(..) | Kind::Record(_)));
        match types.size(of) {
            size if wants_alignment && (size.is_some() || is_aggregate) => Ok(size_literal(types.alignment(of), span)),
            Some(size) => Ok(size_literal(size, span)),
            None => self.fail(written.span, format!("{} has no size", self.show(of))),
        }
    }

    fn assertion(
        &mut self,
        condition: &'a Option<Expression<'a>>,
        message: &'a Option<Expression<'a>>,
        is_static: bool,
        span: Span,
    ) -> Checked {
        let condition = condition.as_ref().map(|condition| self.converted(condition, Type::BOOL)).transpose()?;
        let message = message.as_ref().map(|message| self.converted(message, Type::STR)).transpose()?;
        if !is_static {
            let abort = node(message.map_or(Form::Abort(Reason::Assertion), Form::AbortWith), Type::NEVER, span);
            return Ok(condition.map_or(abort.clone(), |condition| unless(condition, abort)));
        }
        let message = message.map(|message| self.evaluate(&message)).transpose()?;
        let holds =
            condition.map(|condition| self.evaluate(&condition)).transpose()?.and_then(|truth| truth.as_integer());
        match message.as_ref().map(|message| &message.form) {
            _ if holds == Some(1) => Ok(nothing(span)),
            Some(Form::Text(text)) => self.fail(span, format!("static assertion failed: {text}")),
            _ => self.fail(span, "static assertion failed"),
        }
    }
}
