//! Function bodies, calls, and C's variadic arguments.

use isacc_source::Span;

use super::control::Purpose;
use super::entity::Meaning;
use super::{Checked, Checker, Reported};
use crate::syntax::{self, Expression};
use crate::tree::{Definition, Form, GlobalId, Node, node};
use crate::types::{Kind, Length, Type, Variadic};

impl<'a> Checker<'a> {
    pub(super) fn function_body(
        &mut self,
        global: GlobalId,
        written: &'a syntax::Prototype<'a>,
        body: &'a Expression<'a>,
    ) -> Checked<()> {
        let prototype = self.types().prototype(self.tree.globals[global].of).ok_or(Reported)?.clone();
        self.context.function = Some(global);
        let mut parameters = Vec::new();
        for (syntax::Parameter { name, .. }, &of) in written.parameters.iter().zip(&prototype.parameters) {
            if name.text != "_" && self.context.locals.iter().any(|(other, _)| *other == name.text) {
                return self.fail(name.span, format!("two parameters are named `{}`", name.text));
            }
            let local = self.new_local();
            parameters.push(local);
            self.context.locals.push((name.text, Ok(Meaning::Local(local, of))));
        }
        let result = prototype.result;
        let label = self.enter(Purpose::Function, None, Some(result));
        let value = self.expression(body, Some(result))?;
        if value.of == Type::VOID && !self.types().is_assignable(result, Type::VOID) {
            let end = Span { start: body.span.end - 1, ..body.span };
            return self.fail(end, format!("this function can reach its end without giving {}", self.show(result)));
        }
        let block = node(Form::Block(label, self.convert(value, result)?), result, body.span);
        self.tree.globals[global].definition = Definition::Function(parameters, block);
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        callee: &'a Expression<'a>,
        arguments: &'a [Expression<'a>],
        spreads: bool,
        span: Span,
    ) -> Checked {
        let function = self.object(callee, None)?;
        let Some(prototype) = self.types().prototype(function.of).cloned() else {
            return self.refuse(callee.span, "only a function can be called", function.of);
        };
        let named = prototype.parameters.len() - usize::from(prototype.variadic == Variadic::Hare);
        let (fixed, rest) = arguments.split_at(named.min(arguments.len()));
        if spreads && (prototype.variadic != Variadic::Hare || rest.len() != 1) {
            return self.fail(span, "`...` passes one slice as all the variadic arguments of a Hare function");
        }
        self.check_count(&prototype.defaults[..named], prototype.variadic, arguments.len(), span)?;
        let values = fixed.iter().zip(&prototype.parameters).map(|(argument, &of)| self.converted(argument, of));
        let mut values = values.collect::<Checked<Vec<_>>>()?;
        values.extend(
            prototype.defaults[fixed.len()..].iter().flatten().map(|&default| self.default_values[default].clone()),
        );
        match prototype.parameters.get(named) {
            Some(&slice) if spreads => values.push(self.converted(&rest[0], slice)?),
            Some(&slice) => values.push(self.gather(rest, slice, span)?),
            None => values.extend(rest.iter().map(|argument| self.c_argument(argument)).collect::<Checked<Vec<_>>>()?),
        }
        let pointer = self.tree.types.pointer_to(function.of);
        Ok(node(Form::Call(node(Form::Address(function), pointer, callee.span), values), prototype.result, span))
    }

    /// `defaults` has an entry for each parameter that is not variadic.
    fn check_count(&mut self, defaults: &[Option<usize>], variadic: Variadic, given: usize, span: Span) -> Checked<()> {
        let least = defaults.iter().filter(|default| default.is_none()).count();
        let most = if variadic == Variadic::No { defaults.len() } else { usize::MAX };
        let (bound, limit) = match () {
            () if (least..=most).contains(&given) => return Ok(()),
            () if least == most => ("", least),
            () if given < least => ("at least ", least),
            () => ("at most ", most),
        };
        let plural = if limit == 1 { "" } else { "s" };
        self.fail(span, format!("this function takes {bound}{limit} argument{plural}, not {given}"))
    }

    /// Hare's variadic arguments, as the slice that the callee sees.
    fn gather(&mut self, arguments: &'a [Expression<'a>], slice: Type, span: Span) -> Checked {
        let element = self.types().element(slice).ok_or(Reported)?;
        let items = arguments.iter().map(|argument| self.converted(argument, element)).collect::<Checked<_>>()?;
        let array = self.valid_type(Kind::Array(element, Length::Known(arguments.len() as u64)), span)?;
        Ok(self.coerce(node(Form::Array(items), array, span), slice))
    }

    /// The type in which C passes a variadic argument.
    fn promoted(&self, of: Type) -> Type {
        let (types, width) = (self.types(), self.types().lowered(of).width());
        match () {
            () if types.is_float(of) && width < types.target.double => Type::F64,
            () if (types.is_integer(of) || types.bare(of) == Type::BOOL) && width < types.target.int => Type::INT,
            () => of,
        }
    }

    fn c_argument(&mut self, argument: &'a Expression<'a>) -> Checked {
        let value = self.settled(argument, None)?;
        if value.of != Type::NULL {
            self.storable(&value)?;
        }
        Ok(self.coerce(value.clone(), self.promoted(value.of)))
    }

    pub(super) fn variadic_start(&mut self, span: Span) -> Checked {
        let prototype =
            self.context.function.and_then(|function| self.types().prototype(self.tree.globals[function].of));
        if prototype.is_none_or(|prototype| prototype.variadic != Variadic::C) {
            return self.fail(span, "`vastart` needs a function whose parameters end with a bare `...`");
        }
        Ok(node(Form::VariadicStart, Type::VALIST, span))
    }

    pub(super) fn variadic_argument(
        &mut self,
        list: &'a Expression<'a>,
        of: &'a syntax::Type<'a>,
        span: Span,
    ) -> Checked<Node> {
        let (list, of) = (self.object(list, None)?, self.written_type(of)?);
        if self.types().bare(list.of) != Type::VALIST {
            return self.refuse(list.span, "`vaarg` takes a `valist`", list.of);
        }
        let argument = node(Form::VariadicArgument(list), self.promoted(of), span);
        self.storable(&argument)?;
        Ok(self.coerce(argument, of))
    }
}
