//! Blocks, the jumps out of them, and the joining of branches.

use isacc_source::{Diagnostic, Span};

use super::{Checked, Checker, nothing, sequence};
use crate::syntax::{Case, Expression, Label, Statement};
use crate::tree::{ExitId, Form, LabelId, LocalId, Node, node};
use crate::types::Type;

/// Something around the current expression that a jump may leave, or may not cross.
pub struct Frame<'a> {
    pub purpose: Purpose,
    name: Label<'a>,
    label: LabelId,
    hint: Option<Type>,
    exits: Vec<ExitId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Function,
    Block,
    /// `next` is the block that `continue` leaves; `over` the variable whose elements are visited.
    Loop {
        next: LabelId,
        over: Option<LocalId>,
    },
    Defer,
}

/// What a jump leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Function,
    Block,
    Loop,
}

impl Target {
    fn suits(self, frame: &Frame) -> bool {
        matches!(
            (self, frame.purpose),
            (Target::Function, Purpose::Function)
                | (Target::Block, Purpose::Block)
                | (Target::Loop, Purpose::Loop { .. })
        )
    }

    fn noun(self) -> &'static str {
        match self {
            Target::Function => "function",
            Target::Block => "block",
            Target::Loop => "loop",
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn enter(&mut self, purpose: Purpose, name: Label<'a>, hint: Option<Type>) -> LabelId {
        let label = self.new_label();
        self.context.frames.push(Frame { purpose, name, label, hint, exits: Vec::new() });
        label
    }

    /// Makes a block whose type is that of all the ways out of it. Gives `body` the block's frame.
    pub(super) fn framed(
        &mut self,
        purpose: Purpose,
        name: Label<'a>,
        hint: Option<Type>,
        span: Span,
        body: impl FnOnce(&mut Self) -> Checked,
    ) -> Checked {
        let label = self.enter(purpose, name, hint);
        let body = self.scoped(body);
        let exits = self.context.frames.pop().map_or(Vec::new(), |frame| frame.exits);
        let mut values = Vec::from_iter(exits.iter().map(|&exit| self.tree.exits[exit].clone()).chain([body?]));
        let of = self.join(&mut values, hint, span)?;
        exits.iter().zip(&values).for_each(|(&exit, value)| self.tree.exits[exit] = value.clone());
        Ok(node(Form::Block(label, values[exits.len()].clone()), of, span))
    }

    /// Converts the values of some branches to one type, which it gives.
    pub(super) fn join(&mut self, values: &mut [Node], hint: Option<Type>, span: Span) -> Checked<Type> {
        let (types, results) =
            (self.types(), Vec::from_iter(values.iter().map(|value| value.of).filter(|&of| of != Type::NEVER)));
        let is_uniform =
            results.iter().all(|&of| of == results[0] && types.flexible(of).is_none() && types.size(of).is_some());
        let hint =
            hint.filter(|&hint| types.size(hint).is_some() && results.iter().all(|&of| types.is_assignable(hint, of)));
        let Some(of) = hint.filter(|_| !is_uniform).or_else(|| self.tree.types.reduce(&results)) else {
            return self.fail(span, "one branch gives `null`, so another must give exactly one kind of pointer");
        };
        for value in values.iter_mut().filter(|value| value.of != Type::NEVER) {
            if hint.is_none() {
                *value = self.settle_by_default(value.clone());
            }
            if !matches!(value.of, Type::NULL | Type::UNDEFINED) && hint.is_none() {
                self.storable(value)?;
            }
            *value = self.convert_members(value.clone(), of)?;
        }
        Ok(of)
    }

    pub(super) fn block(
        &mut self,
        label: Label<'a>,
        statements: &'a [Statement<'a>],
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        self.framed(Purpose::Block, label, hint, span, |checker| {
            // Every statement is checked, so that one run shows all the mistakes.
            let steps = Vec::from_iter(statements.iter().map(|statement| checker.statement(statement)));
            let steps = steps.into_iter().collect::<Checked<Vec<_>>>()?.concat();
            let end = Span { start: span.end - 1, ..span };
            Ok(match steps.last() {
                Some(last) if last.of == Type::NEVER => node(Form::Sequence(steps), Type::NEVER, span),
                _ => sequence(steps, nothing(end), end),
            })
        })
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Checked<Vec<Node>> {
        match statement {
            Statement::Expression(expression) => Ok(vec![self.action(expression)?]),
            Statement::Bindings(storage, bindings) => {
                let steps = Vec::from_iter(bindings.iter().map(|binding| self.binding(*storage, binding)));
                Ok(steps.into_iter().collect::<Checked<Vec<_>>>()?.concat())
            }
            Statement::Defer(expression) => {
                self.enter(Purpose::Defer, None, None);
                let action = self.action(expression);
                self.context.frames.pop();
                Ok(vec![node(Form::Defer(action?), Type::VOID, expression.span)])
            }
        }
    }

    /// An expression whose value is not used.
    pub(super) fn action(&mut self, expression: &'a Expression<'a>) -> Checked {
        let action = self.settled(expression, None)?;
        if self.types().may_be_error(action.of) {
            let error = Diagnostic::error(
                expression.span,
                format!("this may give an error, as {}, and ignores it", self.show(action.of)),
            );
            return Err(self.report(error.note("pass it on with `?`, abort with `!`, or discard it with `_ =`")));
        }
        Ok(action)
    }

    /// The index of the frame that a jump leaves.
    fn frame_of(&mut self, target: Target, label: Label, span: Span) -> Checked<usize> {
        let frames = &self.context.frames;
        let found = frames.iter().rposition(|frame| match label {
            Some(label) => frame.name.is_some_and(|name| name.text == label.text),
            None => target.suits(frame),
        });
        let wanted = target.noun();
        let mistake = match (found, label) {
            (None, None) => format!("this is not inside a {wanted}"),
            (None, Some(label)) => format!("nothing around this has the label `:{}`", label.text),
            (Some(index), _) if !target.suits(&frames[index]) => format!("this label is not that of a {wanted}"),
            (Some(index), _) if frames[index..].iter().any(|frame| frame.purpose == Purpose::Defer) => {
                "a deferred expression cannot jump out of itself".into()
            }
            (Some(index), _) => return Ok(index),
        };
        self.fail(span, mistake)
    }

    /// `break`, `yield` or `return`.
    pub(super) fn leave(
        &mut self,
        target: Target,
        label: Label,
        value: &'a Option<Expression<'a>>,
        span: Span,
    ) -> Checked {
        let frame = self.frame_of(target, label, span)?;
        let value = value
            .as_ref()
            .map_or(Ok(nothing(span)), |value| self.expression(value, self.context.frames[frame].hint))?;
        if target == Target::Function { self.return_with(value, span) } else { Ok(self.exit(frame, value, span)) }
    }

    pub(super) fn return_with(&mut self, value: Node, span: Span) -> Checked {
        let frame = self.frame_of(Target::Function, None, span)?;
        let value = self.convert(value, self.context.frames[frame].hint.unwrap_or(Type::VOID))?;
        Ok(self.exit(frame, value, span))
    }

    pub(super) fn result_type(&mut self, span: Span) -> Checked<Type> {
        self.frame_of(Target::Function, None, span).map(|frame| self.context.frames[frame].hint.unwrap_or(Type::VOID))
    }

    pub(super) fn exit(&mut self, frame: usize, value: Node, span: Span) -> Node {
        let (exit, frame) = (self.tree.exits.push(value), &mut self.context.frames[frame]);
        frame.exits.push(exit);
        node(Form::Leave(frame.label, exit), Type::NEVER, span)
    }

    pub(super) fn continue_loop(&mut self, label: Label, span: Span) -> Checked {
        let frame = self.frame_of(Target::Loop, label, span)?;
        let Purpose::Loop { next, .. } = self.context.frames[frame].purpose else {
            unreachable!("the target is a loop")
        };
        Ok(node(Form::Leave(next, self.tree.exits.push(nothing(span))), Type::NEVER, span))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'a Expression<'a>,
        then: &'a Expression<'a>,
        otherwise: &'a Option<Expression<'a>>,
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let (condition, then) = (self.converted(condition, Type::BOOL), self.expression(then, hint));
        let otherwise = otherwise.as_ref().map_or(Ok(nothing(span)), |otherwise| self.expression(otherwise, hint));
        self.choose(vec![condition?], vec![then?, otherwise?], hint, span)
    }

    /// There is one more value than there are conditions.
    pub(super) fn choose(
        &mut self,
        conditions: Vec<Node>,
        mut values: Vec<Node>,
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let of = self.join(&mut values, hint, span)?;
        let otherwise = values[conditions.len()].clone();
        Ok(node(Form::Choose(conditions.into_iter().zip(values).collect(), otherwise), of, span))
    }

    /// The default case of a `switch` or `match`, if it has one.
    pub(super) fn default_case<Test>(
        &mut self,
        label: Label<'a>,
        cases: &'a [Case<'a, Test>],
        hint: Option<Type>,
    ) -> Checked<Option<Node>> {
        let mut defaults = cases.iter().filter(|case| case.test.is_none());
        match (defaults.next(), defaults.next()) {
            (_, Some(second)) => self.fail(second.span, "there is a default case already"),
            (default, None) => default.map(|case| self.block(label, &case.body, hint, case.span)).transpose(),
        }
    }
}
