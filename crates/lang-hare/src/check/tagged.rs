//! Looking inside tagged unions and nullable pointers: `is`, `as`, `match`, `?` and `!`.

use isacc_source::{Diagnostic, Span};

use super::{Checked, Checker, sequence, unless, unreachable};
use crate::syntax::{self, Case, Expression, Label, Pattern, Storage};
use crate::tree::{Binary, Form, Node, Reason, Unary, node};
use crate::types::{Kind, Type};

/// A value seen as one of the types that it may hold.
pub struct Narrowed {
    /// Whether it does hold that.
    pub test: Node,
    pub value: Node,
}

type MatchCase<'a> = Case<'a, (Option<Pattern<'a>>, syntax::Type<'a>)>;

fn both(first: Node, second: Node) -> Node {
    let span = first.span;
    node(Form::Binary(Binary::Both, first, second), Type::BOOL, span)
}

fn holds(union: &Node, members: &[Type]) -> Node {
    node(Form::Holds(union.clone(), members.to_vec()), Type::BOOL, union.span)
}

fn null_test(pointer: &Node, operator: Binary) -> Node {
    node(
        Form::Binary(operator, pointer.clone(), node(Form::Integer(0), pointer.of, pointer.span)),
        Type::BOOL,
        pointer.span,
    )
}

impl<'a> Checker<'a> {
    fn payload(&self, union: &Node, member: Type) -> Node {
        node(Form::Part(union.clone(), self.types().payload_offset(member)), member, union.span)
    }

    /// The value of a tagged union that is known to hold one of `members`.
    pub(super) fn restrict(&mut self, union: &Node, members: &[Type]) -> Node {
        match members {
            [] => unreachable(union.span),
            &[only] => self.payload(union, only),
            _ => node(Form::Regroup(union.clone()), self.tree.types.union_of(members.iter().copied()), union.span),
        }
    }

    /// Goes down through nested unions to the one that has `to`, or has its members. Gives the test,
    /// and the place at which the value then lies, which may be of a wider type.
    fn descend(&self, union: &Node, to: Type) -> Option<(Node, Node)> {
        let types = self.types();
        let member = types.member_for(union.of, to);
        if member != Some(to) && types.is_subset(to, union.of) {
            return Some((holds(union, types.members(to)?), union.clone()));
        }
        let member = member?;
        let (test, payload) = (holds(union, &[member]), self.payload(union, member));
        if types.members(member).is_none() || types.bare(member) == types.bare(to) {
            return Some((test, payload));
        }
        self.descend(&payload, to).map(|(inner, place)| (both(test, inner), place))
    }

    pub(super) fn narrow(&mut self, union: Node, to: Type) -> Option<Narrowed> {
        let (test, place) = self.descend(&union, to)?;
        let value = if self.types().members(place.of).is_some() && place.of != to {
            node(Form::Regroup(place), to, union.span)
        } else {
            self.cast_to(place, to)?
        };
        Some(Narrowed { test, value })
    }

    /// For `is`, `as` and the cases of a `match`. `value` can be evaluated again and again.
    fn case_of(&mut self, value: &Node, to: Type, span: Span) -> Checked<Narrowed> {
        let types = self.types();
        let narrowed = match (types.pointee(value.of), types.pointee(to)) {
            (None, _) => self.narrow(value.clone(), to),
            (Some((_, true)), _) if to == Type::NULL => {
                Some(Narrowed { test: null_test(value, Binary::Equal), value: node(Form::Integer(0), to, span) })
            }
            (Some((target, true)), Some((wanted, _))) if types.bare(target) == types.bare(wanted) => {
                Some(Narrowed { test: null_test(value, Binary::NotEqual), value: self.coerce(value.clone(), to) })
            }
            (Some((target, nullable)), wanted) if types.members(target).is_some() => {
                let union = node(Form::Dereference(value.clone()), target, value.span);
                // A member that takes no memory cannot be pointed to, and is matched as itself.
                let member = wanted.map(|(member, _)| member).or((types.size(to) == Some(0)).then_some(to));
                member.and_then(|member| self.descend(&union, member)).map(|(test, place)| Narrowed {
                    test: if nullable { both(null_test(value, Binary::NotEqual), test) } else { test },
                    value: node(if wanted.is_some() { Form::Address(place) } else { Form::Nothing }, to, span),
                })
            }
            _ => None,
        };
        narrowed
            .map_or_else(|| self.fail(span, format!("{} can never hold {}", self.show(value.of), self.show(to))), Ok)
    }

    /// Checks the operand of `keyword`, and names it so that it is evaluated once.
    fn subject(&mut self, value: &'a Expression<'a>, keyword: &str) -> Checked<(Option<Node>, Node)> {
        let value = self.settled(value, None)?;
        let is_open = match *self.types().underlying(value.of) {
            Kind::Pointer { target, nullable } => {
                nullable || keyword == "match" && self.types().members(target).is_some()
            }
            ref other => matches!(other, Kind::Tagged(_)),
        };
        if !is_open {
            return self.refuse(
                value.span,
                &format!("`{keyword}` takes a tagged union or a nullable pointer"),
                value.of,
            );
        }
        Ok(self.refer(value))
    }

    /// `as` if it asserts, and otherwise `is`.
    pub(super) fn type_assertion(
        &mut self,
        value: &'a Expression<'a>,
        to: &'a syntax::Type<'a>,
        asserts: bool,
        span: Span,
    ) -> Checked {
        let ((refer, value), of) = (self.subject(value, if asserts { "as" } else { "is" })?, self.written_type(to)?);
        if self.types().members(of).is_some() && self.types().bare(of) == self.types().bare(value.of) {
            return self.fail(span, format!("this is always {}", self.show(of)));
        }
        let Narrowed { test, value } = self.case_of(&value, of, to.span)?;
        if !asserts {
            return Ok(sequence(refer, test, span));
        }
        let check = unless(test, node(Form::Abort(Reason::TypeAssertion), Type::NEVER, span));
        Ok(sequence(refer.into_iter().chain([check]), value, span))
    }

    pub(super) fn match_cases(
        &mut self,
        label: Label<'a>,
        value: &'a Expression<'a>,
        cases: &'a [MatchCase<'a>],
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let (refer, value) = self.subject(value, "match")?;
        let arms = cases.iter().filter_map(|case| {
            let (pattern, written) = case.test.as_ref()?;
            Some(self.scoped(|checker| {
                let of = checker.written_type(written)?;
                let narrowed = checker.case_of(&value, of, written.span)?;
                let bindings = pattern.as_ref().map(|pattern| {
                    checker.storable(&narrowed.value)?;
                    checker.bind(Storage::Automatic, pattern, narrowed.value)
                });
                let bindings = bindings.transpose()?.into_iter().flatten();
                Ok((narrowed.test, sequence(bindings, checker.block(label, &case.body, hint, case.span)?, case.span)))
            }))
        });
        let (arms, default) = (Vec::from_iter(arms), self.default_case(label, cases, hint)?);
        let (conditions, mut values): (Vec<_>, Vec<_>) = arms.into_iter().collect::<Checked<_>>()?;
        values.push(default.unwrap_or_else(|| unreachable(span)));
        Ok(sequence(refer, self.choose(conditions, values, hint, span)?, span))
    }

    pub(super) fn propagate(
        &mut self,
        value: &'a Expression<'a>,
        aborts: bool,
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let value = self.settled(value, hint.filter(|&hint| hint != Type::VOID))?;
        let members = self.types().members(value.of).into_iter().flat_map(|members| members.iter());
        let (errors, results): (Vec<Type>, Vec<Type>) = members.partition(|&&member| self.types().is_error(member));
        if errors.is_empty() {
            let rule =
                format!("`{}` takes a tagged union with an error among its members", if aborts { '!' } else { '?' });
            return self.refuse(span, &rule, value.of);
        }
        let (refer, value) = self.refer(value);
        let failure = if aborts {
            node(Form::Abort(Reason::Error), Type::NEVER, span)
        } else {
            self.pass_on(&value, &errors, span)?
        };
        let is_fine = match results.len() <= errors.len() {
            true => holds(&value, &results),
            false => node(Form::Unary(Unary::Not, holds(&value, &errors)), Type::BOOL, span),
        };
        let result = self.restrict(&value, &results);
        Ok(sequence(refer.into_iter().chain([unless(is_fine, failure)]), result, span))
    }

    /// Returns the error that a tagged union holds.
    fn pass_on(&mut self, union: &Node, errors: &[Type], span: Span) -> Checked {
        let result = self.result_type(span)?;
        let error = self.restrict(union, errors);
        let lost = errors.iter().find(|&&error| !self.types().is_assignable(result, error));
        if let Some(&lost) = lost.filter(|_| !self.types().is_assignable(result, error.of)) {
            let error = Diagnostic::error(
                span,
                format!("`?` may return {}, but this function gives {}", self.show(lost), self.show(result)),
            );
            return Err(
                self.report(error.note("add the error to the function's result, or handle it with `match` or `!`"))
            );
        }
        let error = self.convert_members(error, result)?;
        self.return_with(error, span)
    }

    /// Like [`Checker::convert`], and also for a tagged union whose members each convert in their own way.
    pub(super) fn convert_members(&mut self, value: Node, to: Type) -> Checked {
        let members = self.types().members(value.of).filter(|_| !self.types().is_assignable(to, value.of)).cloned();
        let Some(members) = members else { return self.convert(value, to) };
        let (span, (refer, union)) = (value.span, self.refer(value));
        let arms = members
            .iter()
            .map(|&member| Ok((holds(&union, &[member]), self.convert(self.payload(&union, member), to)?)));
        let choice = Form::Choose(arms.collect::<Checked<_>>()?, unreachable(span));
        Ok(sequence(refer, node(choice, to, span), span))
    }
}
