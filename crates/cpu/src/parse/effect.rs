//! Statements as effects: the places that can be assigned, locals, and calls, which are inlined.

use isacc_bits::{Binary, Resize, WIDEST, Width, mask};
use isacc_source::Diagnostic;

use super::names::{self, Meaning, Rest, Scope, View, bind, check_count, in_call};
use super::tree::{Shape, Step, Term};
use super::value::concatenate;
use super::width::{Value, bits, resizing};
use super::{Parser, Result, error, limit};
use crate::{Effect, Expression, ExpressionKind, OperandKind, Place, Role, Statement, Store};

/// What the left side of an assignment names.
#[derive(Clone)]
pub enum Target {
    Whole(Place, Width),
    Part(Box<Target>, View),
    /// The high part, then the low one.
    Joined(Box<[Target; 2]>),
}

impl Target {
    fn viewed(self, view: Option<View>) -> Target {
        view.into_iter().fold(self, |whole, view| Target::Part(Box::new(whole), view))
    }

    pub fn width(&self) -> Width {
        match self {
            Target::Whole(_, width) | Target::Part(_, View { width, .. }) => *width,
            Target::Joined(parts) => parts[0].width() + parts[1].width(),
        }
    }

    pub fn read(&self) -> Expression {
        match self {
            Target::Whole(place, width) => Expression::read(place.clone(), *width),
            Target::Part(whole, view) => whole.read().slice(view.low, view.width),
            Target::Joined(parts) => concatenate(parts[0].read(), parts[1].read()),
        }
    }

    fn write(&self, value: Expression, effect: &mut Effect) {
        match self {
            Target::Whole(place, _) => effect.statements.push(Statement::Assign(place.clone(), value)),
            Target::Part(whole, view) => {
                let extension = if view.rest == Rest::Sign { Resize::SignExtend } else { Resize::ZeroExtend };
                let mut value = value.resize(extension, whole.width()).with(Binary::ShiftLeft, view.low.into());
                if view.rest == Rest::Keep {
                    let kept = whole.read().with(Binary::And, !(mask(view.width) << view.low));
                    value = Expression::binary(Binary::Or, kept, value);
                }
                whole.write(value, effect);
            }
            Target::Joined(parts) => {
                let ([high, low], value) = (&**parts, hold(value, effect));
                high.write(value.clone().slice(low.width(), high.width()), effect);
                low.write(value.slice(0, low.width()), effect);
            }
        }
    }

    /// How to assign to a form's alternative that stands for this.
    pub fn store(&self, effect: &mut Effect) -> Store {
        let (value, before) = (effect.locals.push(self.width()), effect.statements.len());
        self.write(Expression::read(Place::Local(value), self.width()), effect);
        Store { value, statements: effect.statements.split_off(before) }
    }
}

/// Copies a value to a new local, and reads that.
fn hold(value: Expression, effect: &mut Effect) -> Expression {
    let (local, width) = (Place::Local(effect.locals.push(value.width)), value.width);
    effect.statements.push(Statement::Assign(local.clone(), value));
    Expression::read(local, width)
}

impl Parser<'_> {
    pub fn target(&mut self, term: &Term, scope: &Scope) -> Result<Target> {
        self.expand(term, scope, &mut |parser, term, scope| match &term.shape {
            Shape::Name(name) => parser.named_target(name, term, scope),
            Shape::Index | Shape::Slice => {
                if let Some(element) = parser.element(term, scope)? {
                    return Ok(element);
                }
                let whole = parser.target(&term.children[0], scope)?;
                let (low, width) = parser.bit_range(term, scope, whole.width())?;
                Ok(whole.viewed(Some(View { low, width, rest: Rest::Keep })))
            }
            Shape::Call(name) if &**name == "concat" => {
                check_count(term, 2..=limit::OPERANDS)?;
                let first = parser.target(&term.children[0], scope)?;
                term.children[1..].iter().try_fold(first, |high, part| match parser.target(part, scope)? {
                    low if high.width() + low.width() > WIDEST => {
                        error(term.span, format!("this has more than {WIDEST} bits"))
                    }
                    low => Ok(Target::Joined(Box::new([high, low]))),
                })
            }
            _ => error(term.span, "this cannot be assigned to"),
        })
    }

    fn named_target(&mut self, name: &str, term: &Term, scope: &Scope) -> Result<Target> {
        Ok(match self.look_up(name, term.span, scope)? {
            Meaning::Pc => Target::Whole(Place::Pc, self.cpu.code_memory().address),
            Meaning::Local(local, width) => Target::Whole(Place::Local(local), width),
            Meaning::Register(register, view) => {
                if let Role::InMemory(_) = self.cpu.registers[register].role {
                    return error(term.span, format!("`{name}` is a cell of memory that only `abi` may name"));
                }
                Target::Whole(Place::Register(register), self.cpu.registers[register].width).viewed(view)
            }
            Meaning::Operand(operand, OperandKind::Register(file)) => {
                Target::Whole(Place::Operand(operand), self.file_width(file)).viewed(self.views[file])
            }
            Meaning::Operand(operand, OperandKind::Form(form)) => {
                let width = self.form_width(form, term.span)?;
                let dialects = &self.cpu.dialects;
                let all = dialects.vocabulary.alternatives[form].iter();
                let mut alternatives =
                    all.filter(|rule| !dialects.respellings.contains_key(rule)).map(|&rule| &self.cpu.rules[rule]);
                if let Some(rule) =
                    alternatives.find(|rule| rule.effect.as_ref().is_none_or(|effect| effect.store.is_none()))
                {
                    let problem = Diagnostic::error(term.span, format!("`{name}` cannot be assigned to"));
                    return Err(problem.note_at(rule.span, "the value of this alternative is not a place"));
                }
                Target::Whole(Place::Operand(operand), width)
            }
            other => return other.is_not(name, term.span, "something that can be assigned to"),
        })
    }

    /// `MEMORY[address]` or `FILE[number]`; `None` when the brackets take bits of a value.
    pub fn element(&mut self, term: &Term, scope: &Scope) -> Result<Option<Target>> {
        let (index, width) = (&term.children[1], term.children.get(2));
        Ok(Some(match self.meaning(&term.children[0], scope)? {
            Some(Meaning::Memory(_)) if matches!(term.shape, Shape::Slice) => {
                return error(term.span, "memory is written `[address]` or `[address, bits]`");
            }
            Some(Meaning::Memory(memory)) => {
                let crate::Memory { unit, address, .. } = self.cpu.memories[memory];
                let count = width.map_or(Ok(unit), |width| self.number_of(width, scope, "a width", 1..=WIDEST))?;
                if !count.is_multiple_of(unit) {
                    return error(
                        term.span,
                        format!("an access of {} is not a whole number of {unit}-bit units", bits(count)),
                    );
                }
                Target::Whole(Place::Memory(memory, Box::new(self.value(index, scope)?.coerce(address)?)), count)
            }
            Some(Meaning::File(_)) if width.is_some() => return error(term.span, "a register file takes one number"),
            Some(Meaning::File(file)) => {
                self.check_nameable(file, term.span)?;
                let number = self.value(index, scope)?;
                let width = number.width().unwrap_or(number.least_width().max(self.cpu.word));
                let number = number.fit(width)?;
                let member = |number: u128| self.cpu.files[file].numbered(number.try_into().ok()?);
                let (place, view) = match number.as_constant() {
                    None => {
                        self.check_uniform(file, term.span)?;
                        (Place::Element(file, Box::new(number)), self.views[file])
                    }
                    Some(number) if let Some(one) = member(number) => {
                        (Place::Register(one.register), self.view_of(one))
                    }
                    Some(number) => return error(index.span, format!("this file has no register {number}")),
                };
                Target::Whole(place, self.file_width(file)).viewed(view)
            }
            _ => return Ok(None),
        }))
    }

    /// Appends statements to an effect, and gives the scope after the last.
    pub fn run(&mut self, steps: &[Step], scope: &Scope, effect: &mut Effect) -> Result<Scope> {
        let mut scope = scope.clone();
        for step in steps {
            match step {
                Step::Assign(place, value) => self.assign(place, value, &scope, effect)?,
                Step::Let { name, width, value } => {
                    if effect.locals.len() >= limit::LOCALS {
                        return error(name.span, format!("an effect may have at most {} local values", limit::LOCALS));
                    }
                    let value = self.unmarked_value(value, &scope)?;
                    let value = match width {
                        Some(width) => value.fit(self.number_of(width, &scope, "a width", 1..=WIDEST)?)?,
                        None => value.settle(self.cpu.word)?,
                    };
                    scope = scope.with(&name.text, Meaning::Local(effect.locals.next_key(), value.width));
                    hold(value, effect);
                }
                Step::If { condition, then, otherwise } => {
                    self.nested(condition.span, |parser| parser.branch(condition, [then, otherwise], &scope, effect))?;
                }
                Step::Each { variable, list, body } => {
                    self.nested(list.span, |parser| parser.each_member((variable, list, body), &scope, effect))?;
                }
                Step::Call(call) => self.nested(call.span, |parser| parser.call(call, &scope, effect))?,
                Step::Cycles(value) => {
                    effect.statements.push(Statement::Cycles(self.value(value, &scope)?.settle(self.cpu.word)?));
                }
                Step::Skip => effect.statements.push(Statement::Skip),
                Step::Halt => effect.statements.push(Statement::Halt),
                Step::Trap(trap) => effect.statements.push(Statement::Trap(*trap)),
            }
        }
        Ok(scope)
    }

    fn assign(&mut self, place: &Term, value: &Term, scope: &Scope, effect: &mut Effect) -> Result<()> {
        let (target, value) = (self.target(place, scope)?, self.unmarked_value(value, scope)?);
        let value = match (&target, target.width(), value.width()) {
            (Target::Whole(Place::Pc, _), width, _) => value.coerce(width)?,
            (_, width, Some(given)) if given != width => {
                let problem = format!("this has {}, but it is assigned to a place of {}", bits(given), bits(width));
                return Err(Diagnostic::error(value.span, problem).note(resizing(given, width)));
            }
            (_, width, _) => value.fit(width)?,
        };
        target.write(value, effect);
        Ok(())
    }

    /// A branch that a constant condition rules out is not checked, so it may be meant for another width.
    fn branch(&mut self, condition: &Term, arms: [&[Step]; 2], scope: &Scope, effect: &mut Effect) -> Result<()> {
        let condition = self.value(condition, scope)?.fit(1)?;
        let mut arm = |steps: &[Step], ruled_out_by: u128| {
            let before = effect.statements.len();
            if condition.as_constant() != Some(ruled_out_by) {
                self.spend_on_rule(steps.len(), isacc_source::Span::NONE)?;
                self.run(steps, scope, effect)?;
            }
            Ok::<_, Diagnostic>(effect.statements.split_off(before))
        };
        let (then, otherwise) = (arm(arms[0], 0)?, arm(arms[1], 1)?);
        Statement::push_if(&mut effect.statements, condition, then, otherwise);
        Ok(())
    }

    /// An argument that the function assigns to stays a place. The others are evaluated first, so
    /// that `d = a + b; c = carry(a, b)` is right even when `d` and `a` are one register.
    fn call(&mut self, call: &Term, scope: &Scope, effect: &mut Effect) -> Result<()> {
        let Shape::Call(name) = &call.shape else { return error(call.span, "expected a call") };
        let meaning = self.find(name, scope).ok_or_else(|| self.unknown("function", name, call.span, scope, &[]))?;
        let Meaning::Definition(definition) = &meaning else { return meaning.is_not(name, call.span, "a function") };
        let names::Body::Effect(steps, assigned) = &definition.body else {
            return meaning.is_not(name, call.span, "one that has an effect");
        };
        self.spend_on_rule(steps.len() + 1, call.span)?;
        let mut inner = bind(definition, call, scope)?;
        for ((parameter, argument), &assigned) in definition.parameters.iter().zip(&call.children).zip(assigned) {
            let has_no_value = matches!(
                self.meaning(argument, scope)?,
                Some(Meaning::Memory(_) | Meaning::File(_) | Meaning::Operand(_, OperandKind::List(_)))
            );
            if !assigned && !has_no_value {
                inner = inner.with(&parameter.text, Meaning::Value(self.evaluated(argument, scope, effect)?));
            }
        }
        self.run(steps, &inner, effect).map(drop).map_err(|problem| in_call(problem, call))
    }

    fn evaluated(&mut self, argument: &Term, scope: &Scope, effect: &mut Effect) -> Result<Value> {
        let mut value = self.value(argument, scope)?;
        if value.size() > limit::NESTING as usize {
            return error(argument.span, "this argument is too large; give it a width with `let`");
        }
        value.each_expression(&mut |expression| {
            if !matches!(expression.kind, ExpressionKind::Constant(_) | ExpressionKind::Argument(_)) {
                *expression = hold(expression.clone(), effect);
            }
        });
        Ok(value)
    }
}
