//! Expressions. Each is converted for its value, for a destination, or as a condition.

use isacc_source::Span;

use super::{Converted, Converter, Destination, Global, Words};
use crate::builtin::Builtin;
use crate::flow::*;
use crate::tree::*;

impl<'a> Converter<'a, '_> {
    pub(super) fn step(&mut self, step: &'a Step) -> Converted<()> {
        match step {
            Step::Run(expression) => _ = self.value(expression)?,
            Step::Lambdas(bindings) => self.lambdas(bindings)?,
            Step::Bind(Binding { variable, .. }) if self.variables[*variable].home == Home::Function => {}
            Step::Bind(Binding { variable, value }) => {
                let words = self.value(value)?;
                let Some(global) = self.globals.get(variable).cloned() else {
                    self.values.insert(*variable, words);
                    return Ok(());
                };
                let flag = global.is_set.map(|flag| (flag, Atom::Number(1)));
                for (word, atom) in global.words.into_iter().zip(words).chain(flag) {
                    self.emit(Operation::Store(word), vec![atom], &[], value.span);
                }
            }
        }
        Ok(())
    }

    fn load(&mut self, word: GlobalId, span: Span) -> Atom {
        self.emit(Operation::Load(word), Vec::new(), &[self.flow.globals[word].1], span)[0]
    }

    fn variable(&mut self, id: VariableId, span: Span) -> Converted<Words> {
        let variable = &self.variables[id];
        match variable.home {
            Home::Local => Ok(self.values[&id].clone()),
            Home::Function => Ok(vec![self.function_closure(id, span)]),
            Home::Global => {
                let Global { words, is_set, number } = self.globals[&id].clone();
                if let Some(flag) = is_set.map(|flag| self.load(flag, span)) {
                    let message = format!("`{}` is used before it has a value", variable.name);
                    self.emit(Operation::Require(message.into()), vec![flag], &[], span);
                }
                Ok(words.into_iter().map(|word| self.load(word, span)).chain(number.map(Atom::Number)).collect())
            }
        }
    }

    pub(super) fn literal(&mut self, literal: &Literal, span: Span) -> Atom {
        match literal {
            Literal::Integer(number) => Atom::Number(*number),
            Literal::Text(text) => self.constant(Constant::Text(text.clone()), Class::Object, span),
        }
    }

    pub(super) fn constant(&mut self, constant: Constant, class: Class, span: Span) -> Atom {
        self.emit(Operation::Constant(constant), Vec::new(), &[class], span)[0]
    }

    pub(super) fn value(&mut self, expression: &'a Expression) -> Converted<Words> {
        let Expression { type_id, span, .. } = *expression;
        let classes = self.classes(type_id, span)?;
        match &expression.kind {
            Kind::Literal(literal) => Ok(vec![self.literal(literal, span)]),
            Kind::Variable(id) => self.variable(*id, span),
            Kind::Primitive(Primitive::Constructor(id))
                if self.layouts.declarations.constructor(*id).fields.is_empty() =>
            {
                self.construct(*id, type_id, Vec::new(), span)
            }
            Kind::Primitive(primitive) => Ok(vec![self.primitive_closure(*primitive, type_id, span)]),
            Kind::Lambda(_) => self.make_closures(&[(None, expression)]),
            Kind::Call(parts) => match parts[0].kind {
                Kind::Primitive(primitive) => {
                    let arguments = parts[1..].iter().map(|argument| self.value(argument)).collect::<Converted<_>>()?;
                    self.primitive(primitive, arguments, type_id, span)
                }
                _ => {
                    let (callee, operands) = self.prepare_call(parts)?;
                    Ok(self.emit(Operation::Call(callee), operands, &classes, span))
                }
            },
            Kind::Sequence(steps, last) => {
                steps.iter().try_for_each(|step| self.step(step))?;
                self.value(last)
            }
            // One arm needs no join, so what it gives stays borrowed from the subject.
            Kind::Case(case) if case.arms.len() == 1 => {
                let arrivals = self.decide(case, span)?;
                self.enter_arm(&case.arms[0], &arrivals[0], span)?;
                self.value(&case.arms[0].body)
            }
            Kind::If(_) | Kind::Logic { .. } | Kind::Case(_) => {
                let join = self.new_block();
                self.send(expression, Destination::Join(join))?;
                self.block = join;
                Ok(self.add_parameters(join, &classes))
            }
        }
    }

    /// Evaluates the function and the arguments of a call.
    fn prepare_call(&mut self, parts: &'a [Expression]) -> Converted<(Callee, Words)> {
        let (callee, mut operands) = match parts[0].variable().and_then(|id| self.codes.get(&id)) {
            Some(code) => {
                (Callee::Known(code.function), code.extras.iter().flat_map(|id| &self.values[id]).copied().collect())
            }
            None => (Callee::Unknown(parts[0].type_id), self.value(&parts[0])?),
        };
        for argument in &parts[1..] {
            operands.extend(self.value(argument)?);
        }
        Ok((callee, operands))
    }

    /// Evaluates an expression, and ends every block that it leaves.
    pub(super) fn send(&mut self, expression: &'a Expression, destination: Destination) -> Converted<()> {
        let span = expression.span;
        match (&expression.kind, destination) {
            (Kind::Call(parts), Destination::Return) if !matches!(parts[0].kind, Kind::Primitive(_)) => {
                let (callee, operands) = self.prepare_call(parts)?;
                self.end(Transfer::Tail { callee, hole: None }, operands, span);
            }
            (Kind::Sequence(steps, last), _) => {
                steps.iter().try_for_each(|step| self.step(step))?;
                self.send(last, destination)?;
            }
            (Kind::If(parts), _) => {
                let targets = [self.new_block(), self.new_block()];
                self.branch(&parts[0], targets)?;
                for (block, part) in [(targets[1], &parts[1]), (targets[0], &parts[2])] {
                    self.block = block;
                    self.send(part, destination)?;
                }
            }
            (Kind::Logic { stops_at, operands }, _) => {
                let stopped = self.new_block();
                match self.shortcut(*stops_at, operands, stopped)? {
                    Some(last) => self.send(last, destination)?,
                    None => self.deliver(vec![Atom::Number((!stops_at).into())], destination, span),
                }
                self.block = stopped;
                self.deliver(vec![Atom::Number((*stops_at).into())], destination, span);
            }
            (Kind::Case(case), _) => {
                for (arm, arrivals) in case.arms.iter().zip(self.decide(case, span)?) {
                    self.enter_arm(arm, &arrivals, span)?;
                    self.send(&arm.body, destination)?;
                }
            }
            _ => {
                let words = self.value(expression)?;
                self.deliver(words, destination, span);
            }
        }
        Ok(())
    }

    /// Tests all but the last operand of an `and` or `or`, and gives that one.
    fn shortcut(
        &mut self,
        stops_at: bool,
        operands: &'a [Expression],
        stopped: BlockId,
    ) -> Converted<Option<&'a Expression>> {
        for operand in &operands[..operands.len().saturating_sub(1)] {
            let next = self.new_block();
            self.branch(operand, if stops_at { [next, stopped] } else { [stopped, next] })?;
            self.block = next;
        }
        Ok(operands.last())
    }

    /// Goes to the first of `targets` if a condition is false, and otherwise to the second.
    fn branch(&mut self, condition: &'a Expression, targets: [BlockId; 2]) -> Converted<()> {
        match &condition.kind {
            Kind::Logic { stops_at, operands } if !operands.is_empty() => {
                let last = self.shortcut(*stops_at, operands, targets[usize::from(*stops_at)])?;
                last.map_or(Ok(()), |last| self.branch(last, targets))
            }
            Kind::Call(parts) if matches!(parts[0].kind, Kind::Primitive(Primitive::Builtin(Builtin::Not))) => {
                self.branch(&parts[1], [targets[1], targets[0]])
            }
            _ => {
                let word = self.value(condition)?[0];
                for (block, target) in self.switch(word, &[0], condition.span).into_iter().zip(targets) {
                    self.block = block;
                    self.end(Transfer::Jump(target), Vec::new(), condition.span);
                }
                Ok(())
            }
        }
    }
}
