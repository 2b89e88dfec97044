//! Conversions: those that assignment makes unasked, and casts.

use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Checked, Checker};
use crate::constant::zero;
use crate::syntax::{self, Expression};
use crate::tree::{Form, Node, node};
use crate::types::{Kind, Length, Type};

impl<'a> Checker<'a> {
    /// Checks an expression where a `to` is needed.
    pub(super) fn converted(&mut self, expression: &'a Expression<'a>, to: Type) -> Checked {
        let value = self.expression(expression, Some(to))?;
        self.convert(value, to)
    }

    /// Checks an expression whose type nothing else decides.
    pub(super) fn settled(&mut self, expression: &'a Expression<'a>, hint: Option<Type>) -> Checked {
        let value = self.expression(expression, hint)?;
        Ok(self.settle_by_default(value))
    }

    pub(super) fn settle_by_default(&self, value: Node) -> Node {
        self.settle(&value, self.types().default_of(value.of))
    }

    /// Gives a flexible expression a real type, in which all its operations are then done.
    pub(super) fn settle(&self, value: &Node, to: Type) -> Node {
        let form = match &value.form {
            _ if self.types().flexible(value.of).is_none() => return value.clone(),
            Form::Integer(number) => Form::Integer(self.types().wrapped(*number, to)),
            Form::Float(number) if self.types().lowered(to).width() == 32 => Form::Float((*number as f32).into()),
            Form::Unary(operator, operand) => Form::Unary(*operator, self.settle(operand, to)),
            Form::Binary(operator, left, right) => {
                Form::Binary(*operator, self.settle(left, to), self.settle(right, to))
            }
            other => other.clone(),
        };
        self.folded(form, to, value.span)
    }

    pub(super) fn convert(&mut self, value: Node, to: Type) -> Checked {
        if self.types().is_assignable(to, value.of) {
            return Ok(self.coerce(value, to));
        }
        let types = self.types();
        let error = Diagnostic::error(value.span, format!("expected {}, found {}", self.show(to), self.show(value.of)));
        let takers = types
            .members(to)
            .map(|members| members.iter().filter(|&&member| types.is_assignable(member, value.of)).count());
        let error = match () {
            () if takers > Some(1) => error.note("more than one member could hold it; choose one with a cast"),
            () if types.may_be_error(value.of) && !types.is_error(value.of) => {
                error.note("handle its errors with `?`, `!` or `match`")
            }
            () => error,
        };
        Err(self.report(error))
    }

    /// The conversion itself, for types that are assignable or castable.
    pub(super) fn coerce(&mut self, value: Node, to: Type) -> Node {
        let (types, from, span) = (self.types(), value.of, value.span);
        let form = match () {
            () if from == to => return value,
            () if from == Type::UNDEFINED => Form::Nothing,
            () if from == Type::NEVER => Form::Convert(value),
            () if types.members(to).is_some() && types.bare(to) != types.bare(from) => match types.member_for(to, from)
            {
                // A union's own members beat a member that would merely take them.
                Some(member) if member == from || !types.is_subset(from, to) => Form::Wrap(self.coerce(value, member)),
                _ => Form::Regroup(value),
            },
            () if types.flexible(from).is_some() => return self.settle(&value, to),
            () if types.is_slice(to) && !types.is_slice(from) => return self.whole_slice(value, to),
            () if types.is_slice(from) && !types.is_slice(to) => Form::Part(value, 0),
            () if !types.is_scalar(to)
                && matches!(
                    value.form,
                    Form::Array(_) | Form::Record { .. } | Form::Text(_) | Form::Wrap(_) | Form::Nothing
                ) =>
            {
                value.form.clone()
            }
            () => Form::Convert(value),
        };
        self.folded(form, to, span)
    }

    /// A slice of all of an array, or of the array that a pointer points to.
    fn whole_slice(&self, value: Node, to: Type) -> Node {
        let span = value.span;
        let form = match (self.types().pointee(value.of), &value.form) {
            (Some((array, _)), _) => {
                Form::Slice { object: node(Form::Dereference(value), array, span), low: None, high: None }
            }
            (None, Form::Array(items)) if items.is_empty() => zero(self.types(), to),
            _ => Form::Slice { object: value, low: None, high: None },
        };
        node(form, to, span)
    }

    /// `declared` with its `[_]` filled in from the type of its value.
    pub(super) fn with_lengths(&mut self, declared: Type, value: Type) -> Type {
        let kind = match (self.types().kind(declared), self.types().underlying(value)) {
            (&Kind::Array(element, Length::Inferred), &Kind::Array(_, length)) => Kind::Array(element, length),
            (&Kind::Pointer { target, nullable }, &Kind::Pointer { target: source, .. }) => {
                Kind::Pointer { target: self.with_lengths(target, source), nullable }
            }
            _ => return declared,
        };
        self.tree.types.intern(kind)
    }

    /// The first value of a variable, in the variable's type.
    pub(super) fn initializer(&mut self, declared: Option<Type>, value: &'a Expression<'a>) -> Checked {
        let value = self.expression(value, declared)?;
        let of = declared.map(|declared| self.with_lengths(declared, value.of));
        let value = self.convert(value.clone(), of.unwrap_or(self.types().default_of(value.of)))?;
        self.storable(&value).map(|()| value)
    }

    /// Refuses a value that no variable could hold.
    pub(super) fn storable(&mut self, value: &Node) -> Checked<()> {
        let mistake = match (value.of, self.types().length(value.of)) {
            (Type::NULL | Type::UNDEFINED, _) => format!("{} needs a type to be written here", self.show(value.of)),
            (_, Some(Length::Expanding(_))) => "an array with `...` needs a length to be written here".into(),
            (of, _) if self.types().size(of).is_none() => {
                format!("{} has no size, so it cannot be a value", self.show(of))
            }
            _ => return Ok(()),
        };
        self.fail(value.span, mistake)
    }

    pub(super) fn cast(&mut self, value: &'a Expression<'a>, to: &'a syntax::Type<'a>, span: Span) -> Checked {
        let to = self.written_type(to)?;
        let value = self.expression(value, Some(to))?;
        let to = self.with_lengths(to, value.of);
        let Some(cast) = self.cast_to(value.clone(), to) else {
            return self.fail(span, format!("cannot cast {} to {}", self.show(value.of), self.show(to)));
        };
        // The result is a value, never the place that it came from.
        let form = if cast.is_place() { Form::Convert(cast) } else { cast.form.clone() };
        let cast = node(form, to, span);
        self.storable(&cast).map(|()| cast)
    }

    pub(super) fn cast_to(&mut self, value: Node, to: Type) -> Option<Node> {
        let (types, from) = (self.types(), value.of);
        if from == Type::NEVER {
            None
        } else if types.is_assignable(to, from) {
            Some(self.coerce(value, to))
        } else if types.members(from).is_some() {
            self.narrow(value, to).map(|narrowed| narrowed.value)
        } else {
            let value = self.settle_by_default(value);
            self.types().is_castable(to, value.of).then(|| self.coerce(value, to))
        }
    }

    /// The type in a hint that suits `fits`: the hint itself, or the one such member of it.
    pub(super) fn hinted(&self, hint: Option<Type>, fits: &dyn Fn(&Kind) -> bool) -> Option<Type> {
        self.suitable(hint?, fits, &mut FxHashMap::default())
    }

    /// Inner unions may be shared, so `known` remembers the answer for each.
    fn suitable(
        &self,
        hint: Type,
        fits: &dyn Fn(&Kind) -> bool,
        known: &mut FxHashMap<Type, Option<Type>>,
    ) -> Option<Type> {
        let types = self.types();
        let Some(members) = types.members(hint) else { return fits(types.underlying(hint)).then_some(hint) };
        if let Some(&found) = known.get(&hint) {
            return found;
        }
        let mut fitting = Vec::from_iter(members.iter().filter_map(|&member| {
            let found = self.suitable(member, fits, known)?;
            Some((types.is_error(member) || found != member, found))
        }));
        fitting.sort_unstable();
        let found = match fitting[..] {
            [(_, only)] | [(false, only), (true, _), ..] => Some(only),
            _ => None,
        };
        known.insert(hint, found);
        found
    }
}
