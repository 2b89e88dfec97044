//! Blocks, the jumps out of them, `if` and `switch`.

use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Checked, Checker, nothing, sequence};
use crate::syntax::{Case, Expression, Label, Statement};
use crate::tree::{Binary, ExitId, Form, LabelId, LocalId, Node, Reason, node};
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

    /// The frame that a jump leaves: a loop's, a block's or, for `None`, the function's.
    fn target(&mut self, is_loop: Option<bool>, label: Label, span: Span) -> Checked<usize> {
        let suits = |frame: &Frame| match frame.purpose {
            Purpose::Function => is_loop.is_none(),
            Purpose::Block => is_loop == Some(false),
            Purpose::Loop { .. } => is_loop == Some(true),
            Purpose::Defer => false,
        };
        let frames = &self.context.frames;
        let found = frames.iter().rposition(|frame| match label {
            Some(label) => frame.name.is_some_and(|name| name.text == label.text),
            None => suits(frame),
        });
        let wanted = is_loop.map_or("function", |is_loop| if is_loop { "loop" } else { "block" });
        let mistake = match (found, label) {
            (None, None) => format!("this is not inside a {wanted}"),
            (None, Some(label)) => format!("nothing around this has the label `:{}`", label.text),
            (Some(index), _) if !suits(&frames[index]) => format!("this label is not that of a {wanted}"),
            (Some(index), _) if frames[index..].iter().any(|frame| frame.purpose == Purpose::Defer) => {
                "a deferred expression cannot jump out of itself".into()
            }
            (Some(index), _) => return Ok(index),
        };
        self.fail(span, mistake)
    }

    /// `break`, `yield` or `return`, by `is_loop` as for [`Checker::target`].
    pub(super) fn leave(
        &mut self,
        is_loop: Option<bool>,
        label: Label,
        value: &'a Option<Expression<'a>>,
        span: Span,
    ) -> Checked {
        let frame = self.target(is_loop, label, span)?;
        let value = value
            .as_ref()
            .map_or(Ok(nothing(span)), |value| self.expression(value, self.context.frames[frame].hint))?;
        if is_loop.is_none() { self.return_with(value, span) } else { Ok(self.exit(frame, value, span)) }
    }

    pub(super) fn return_with(&mut self, value: Node, span: Span) -> Checked {
        let frame = self.target(None, None, span)?;
        let value = self.convert(value, self.context.frames[frame].hint.unwrap_or(Type::VOID))?;
        Ok(self.exit(frame, value, span))
    }

    pub(super) fn result_type(&mut self, span: Span) -> Checked<Type> {
        self.target(None, None, span).map(|frame| self.context.frames[frame].hint.unwrap_or(Type::VOID))
    }

    pub(super) fn exit(&mut self, frame: usize, value: Node, span: Span) -> Node {
        let (exit, frame) = (self.tree.exits.push(value), &mut self.context.frames[frame]);
        frame.exits.push(exit);
        node(Form::Leave(frame.label, exit), Type::NEVER, span)
    }

    pub(super) fn continue_loop(&mut self, label: Label, span: Span) -> Checked {
        let frame = self.target(Some(true), label, span)?;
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

    pub(super) fn switch(
        &mut self,
        label: Label<'a>,
        value: &'a Expression<'a>,
        cases: &'a [Case<'a, Vec<Expression<'a>>>],
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let value = self.settled(value, None)?;
        let (types, of) = (self.types(), value.of);
        let is_text = types.bare(of) == Type::STR;
        if !is_text && (!types.is_scalar(of) || types.is_float(of) || types.pointee(of).is_some() || of == Type::NULL) {
            return self.refuse(value.span, "`switch` takes an integer, a rune, a `bool`, an enum or a string", of);
        }
        let (mut seen, mut options, mut bodies) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (case, written) in cases.iter().filter_map(|case| Some((case, case.test.as_ref()?))) {
            let constants = written.iter().map(|option| self.option(option, of, &mut seen));
            options.push(constants.collect::<Checked<Vec<_>>>());
            bodies.push(self.block(label, &case.body, hint, case.span));
        }
        let (default, options) =
            (self.default_case(label, cases, hint)?, options.into_iter().collect::<Checked<Vec<_>>>()?);
        if default.is_none() {
            self.check_exhaustive(&value, &seen)?;
        }
        let default = default.unwrap_or_else(|| node(Form::Abort(Reason::Unreachable), Type::NEVER, span));
        let mut bodies = bodies.into_iter().chain([Ok(default)]).collect::<Checked<Vec<_>>>()?;
        if is_text {
            let (refer, value) = self.refer(value);
            let conditions = options.iter().map(|texts| any_of(&value, texts)).collect();
            return Ok(sequence(refer, self.choose(conditions, bodies, hint, span)?, span));
        }
        let (of, otherwise) = (self.join(&mut bodies, hint, span)?, bodies[options.len()].clone());
        let numbers = options.iter().map(|options| options.iter().filter_map(|option| option.as_integer()).collect());
        Ok(node(Form::Switch { value, cases: numbers.zip(bodies).collect(), otherwise }, of, span))
    }

    fn option(&mut self, written: &'a Expression<'a>, of: Type, seen: &mut FxHashMap<Key, Span>) -> Checked {
        let option = self.converted(written, of).and_then(|option| self.evaluate(&option))?;
        let key = match &option.form {
            Form::Integer(number) => Key::Number(*number),
            Form::Text(text) => Key::Text(text.clone()),
            _ => return self.fail(written.span, "a case needs a value"),
        };
        match seen.insert(key, written.span) {
            Some(first) => Err(self
                .report(Diagnostic::error(written.span, "this value has a case already").note_at(first, "it is here"))),
            None => Ok(option),
        }
    }

    fn check_exhaustive(&mut self, value: &Node, seen: &FxHashMap<Key, Span>) -> Checked<()> {
        let width = self.types().lowered(value.of).width();
        let missing = match self.enum_values(value.of, value.span)? {
            Some(values) => values
                .into_iter()
                .find(|&(_, number)| !seen.contains_key(&Key::Number(number)))
                .map(|(name, _)| format!("`{name}`")),
            None => (width == 0 || seen.len() as u128 != 1 << width).then(|| "some values".into()),
        };
        missing.map_or(Ok(()), |missing| {
            self.fail(value.span, format!("this `switch` has no case for {missing}, and no default `case =>`"))
        })
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Number(i128),
    Text(std::rc::Rc<str>),
}

/// Whether a string equals one of `texts`, of which there is at least one.
fn any_of(value: &Node, texts: &[Node]) -> Node {
    let (first, second) = texts.split_at(texts.len() / 2);
    let form = match texts {
        [text] => Form::Binary(Binary::Equal, value.clone(), text.clone()),
        _ => Form::Binary(Binary::Either, any_of(value, first), any_of(value, second)),
    };
    node(form, Type::BOOL, texts[0].span)
}
