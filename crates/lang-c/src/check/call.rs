//! Function calls, and the declarations that calls make when there is none.

use isacc_preprocess::Name;
use isacc_source::{Diagnostic, Span};
use smallvec::SmallVec;

use super::{Binding, Checked, Checker, Declaration, Destination};
use crate::tree::{Attributes, Expression, Flag, Form, Storage};
use crate::types::{Prototype, Rank, Type};
use crate::warnings::Warning;

impl Checker<'_> {
    /// The function that a call names without a declaration in scope.
    pub fn implicit_function(&mut self, name: Name, span: Span) -> Checked<Expression> {
        if let Some(plain) = self.text(name).strip_prefix("__builtin_").map(str::to_owned) {
            return self.library_function(&plain, span);
        }
        let entity = match self.linked.get(&name) {
            Some(&entity) => entity,
            None => {
                let known = self.options.knows_library().then(|| self.library_type(name)).flatten();
                let vague = Prototype { result: Type::INT, parameters: Vec::new(), variadic: false, declared: false };
                let of = known.unwrap_or_else(|| self.types.function(vague));
                let entity = self.link(
                    &Declaration { name, span, of, class: None, attributes: Attributes::default() },
                    Storage::External,
                )?;
                self.tree[entity].attributes.set(Flag::Implicit, true);
                self.warn(
                    Warning::ImplicitFunction,
                    span,
                    format!("`{}` is called without a declaration", self.text(name)),
                );
                entity
            }
        };
        self.ordinary.bind(name, Binding::Entity(entity));
        Ok(self.entity(entity, span))
    }

    pub fn call(&mut self, callee: Expression, arguments: &[Expression], span: Span) -> Checked<Expression> {
        let pointer = self.value(callee)?;
        let target = self.types.target(self.type_of(pointer));
        let Some(prototype) = target.and_then(|target| self.types.prototype(target)).cloned() else {
            return self.wrong_type(callee, "only a function can be called");
        };
        let function = self.tree.callee(pointer);
        let (wanted, given) = (prototype.parameters.len(), arguments.len());
        if prototype.declared && (given < wanted || (given > wanted && !prototype.variadic)) {
            let subject = function.map_or("this function".into(), |function| format!("`{}`", self.name_of(function)));
            let (bound, plural) =
                (if prototype.variadic { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
            let error =
                Diagnostic::error(span, format!("{subject} takes {bound}{wanted} argument{plural}, not {given}"));
            let place = function.map(|function| self.tree[function].span);
            return Err(
                self.report(place.into_iter().fold(error, |error, place| error.note_at(place, "declared here")))
            );
        }
        if !prototype.result.is_void() && !self.types.is_complete(prototype.result) {
            return self.fail(span, format!("this call returns the incomplete type `{}`", self.show(prototype.result)));
        }
        let mut values = SmallVec::new();
        for (index, &argument) in arguments.iter().enumerate() {
            values.push(match prototype.parameters.get(index) {
                Some(&of) => self.coerce(argument, of, Destination::Argument(index))?,
                None => self.promoted_argument(argument)?,
            });
        }
        if let Some(function) = function {
            if let Some(format) = self.tree[function].attributes.format {
                self.lint_format(format, &values, prototype.variadic.then_some(wanted));
            }
            if let Some(expanded) = self.expand_library_call(function, &values, span) {
                return Ok(self.convert(expanded, prototype.result));
            }
        }
        let arguments = self.tree.arguments.push(values);
        Ok(self.add(Form::Call(pointer, arguments), prototype.result, span))
    }

    fn promoted_argument(&mut self, argument: Expression) -> Checked<Expression> {
        let value = self.value(argument)?;
        if self.type_of(value).is_void() {
            return self.wrong_type(value, "an argument must have a value");
        }
        // A wide bit-field, or a result in its width, is passed as the standard type that a format can name.
        let promoted = self.promoted_type(value);
        let odd = self.types.integer(promoted).filter(|integer| integer.rank == Rank::Field);
        let passed = odd.and_then(|integer| self.types.integer_at_least(integer.width, integer.signed));
        Ok(self.convert(value, passed.unwrap_or(self.types.promoted_argument(promoted))))
    }
}
