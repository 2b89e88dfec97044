//! The bodies of functions. Each waits in a queue until the one that made its closure is finished.

use std::rc::Rc;

use isacc_source::Span;

use super::{Converted, Converter, Destination, Words};
use crate::flow::*;
use crate::tree::*;
use crate::types::TypeId;

/// A function whose body is still to be converted.
pub(super) struct Job<'a> {
    function: FunctionId,
    name: String,
    type_id: TypeId,
    span: Span,
    work: Work<'a>,
}

pub(super) enum Work<'a> {
    Lifted(&'a Lambda, Rc<[VariableId]>),
    Closed { lambda: &'a Lambda, own: Option<VariableId>, kind: KindId, boxes: Vec<Option<KindId>> },
    Primitive(Primitive),
    Entry { worker: FunctionId, has_captives: bool },
}

impl<'a> Converter<'a, '_> {
    pub(super) fn schedule(&mut self, name: &str, type_id: TypeId, span: Span, work: Work<'a>) -> FunctionId {
        let function = self.flow.functions.push(Function::default());
        self.jobs.push_back(Job { function, name: name.into(), type_id, span, work });
        function
    }

    /// Takes the closure as the first parameter, and binds its captives.
    fn open(
        &mut self,
        lambda: &Lambda,
        own: Option<VariableId>,
        kind: KindId,
        boxes: &[Option<KindId>],
    ) -> Converted<()> {
        let (closure, span) = (self.add_parameters(Function::START, &[Class::Closure]), self.function.span);
        let fields = self.unpack(kind, closure[0], span);
        for ((&captive, &field), boxed) in lambda.captives.iter().zip(&fields[1..]).zip(boxes) {
            let classes = self.classes(self.variables[captive].type_id, span)?;
            let words = match (boxed, field) {
                _ if Some(captive) == own => closure.clone(),
                (Some(kind), _) => self.unpack(*kind, field, span),
                // The closure does not count a sibling, but whoever takes it out must.
                (None, Atom::Local(local)) if classes == [Class::Closure] => {
                    self.function.locals[local].class = Class::Closure;
                    vec![field]
                }
                _ => vec![field; classes.len()],
            };
            self.values.insert(captive, words);
        }
        Ok(())
    }

    fn body(&mut self, lambda: &'a Lambda) -> Converted<()> {
        lambda.parameters.iter().try_for_each(|&parameter| self.receive(Function::START, parameter))?;
        self.send(&lambda.body, Destination::Return)
    }

    fn arguments(&mut self, parameters: &[TypeId], span: Span) -> Converted<Vec<Words>> {
        let argument = |&parameter: &TypeId| {
            let classes = self.classes(parameter, span)?;
            Ok(self.add_parameters(Function::START, &classes))
        };
        parameters.iter().map(argument).collect()
    }

    pub(super) fn run(&mut self, Job { function, name, type_id, span, work }: Job<'a>) -> Converted<()> {
        let (parameters, result) = self.layouts.types.signature(type_id);
        let results = self.classes(result, span)?;
        self.begin(&name, span, results.clone());
        match work {
            Work::Lifted(lambda, extras) => {
                extras.iter().try_for_each(|&extra| self.receive(Function::START, extra))?;
                self.body(lambda)?;
            }
            Work::Closed { lambda, own, kind, boxes } => {
                self.open(lambda, own, kind, &boxes)?;
                self.body(lambda)?;
            }
            Work::Primitive(primitive) => {
                let arguments = self.arguments(&parameters, span)?;
                let words = self.primitive(primitive, arguments, result, span)?;
                self.end(Transfer::Return, words, span);
            }
            Work::Entry { worker, has_captives } => {
                self.function.entry_of = Some(type_id);
                let mut operands = self.add_parameters(Function::START, &[Class::Closure]);
                operands.truncate(has_captives.into());
                operands.extend(self.arguments(&parameters, span)?.concat());
                let words = self.emit(Operation::Call(Callee::Known(worker)), operands, &results, span);
                self.end(Transfer::Return, words, span);
            }
        }
        self.finish(function);
        Ok(())
    }
}
