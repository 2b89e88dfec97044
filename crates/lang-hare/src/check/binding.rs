//! Local variables and constants.

use isacc_source::Span;

use super::entity::Meaning;
use super::{Checked, Checker, Reported};
use crate::syntax::{Binding, Name, Pattern, Storage};
use crate::tree::{Definition, Form, Global, Node, Role, node};
use crate::types::{Kind, Type};

impl<'a> Checker<'a> {
    /// Gives the steps that make the variables.
    pub(super) fn binding(&mut self, storage: Storage, binding: &'a Binding<'a>) -> Checked<Vec<Node>> {
        let value = match storage {
            Storage::Constant => self.constant_value(&binding.of, &binding.value),
            _ => self.declared_type(binding).and_then(|declared| self.initializer(declared, &binding.value)),
        };
        let steps = value.and_then(|value| self.bind(storage, &binding.pattern, value));
        if steps.is_err() {
            // Later uses then fail without a word of their own.
            let names = match &binding.pattern {
                Pattern::One(name) => std::slice::from_ref(name),
                Pattern::Tuple(names, _) => names,
            };
            self.context.locals.extend(names.iter().map(|name| (name.text, Err(Reported))));
        }
        steps
    }

    pub(super) fn declared_type(&mut self, binding: &'a Binding<'a>) -> Checked<Option<Type>> {
        binding.of.as_ref().map(|written| self.written_type(written)).transpose()
    }

    pub(super) fn bind(&mut self, storage: Storage, pattern: &Pattern<'a>, value: Node) -> Checked<Vec<Node>> {
        let value = if storage == Storage::Static { self.evaluate(&value)? } else { value };
        let (names, span) = match pattern {
            Pattern::One(name) => return Ok(Vec::from_iter(self.bind_name(storage, *name, value))),
            Pattern::Tuple(names, span) => (names, *span),
        };
        if !matches!(self.types().underlying(value.of), Kind::Tuple(parts) if parts.len() == names.len()) {
            return self.refuse(span, &format!("this unpacks a tuple of {}", names.len()), value.of);
        } else if names.iter().all(|name| name.text == "_") {
            return self.fail(span, "this binds no name; discard a value with `_ = value`");
        }
        let (refer, tuple) = if storage == Storage::Static { (None, value) } else { self.refer(value) };
        let mut steps = Vec::from_iter(refer);
        for (&name, (offset, of)) in names.iter().zip(self.types().parts(tuple.of)) {
            let part = node(Form::Part(tuple.clone(), offset), of, name.span);
            let part = if storage == Storage::Static { self.evaluate(&part)? } else { part };
            steps.extend(self.bind_name(storage, name, part));
        }
        Ok(steps)
    }

    fn bind_name(&mut self, storage: Storage, name: Name<'a>, value: Node) -> Option<Node> {
        let (meaning, step) = match storage {
            Storage::Constant => (Meaning::Constant(value), None),
            Storage::Automatic if name.text == "_" => return Some(value),
            Storage::Automatic => {
                let (local, of) = (self.new_local(), value.of);
                (Meaning::Local(local, of), Some(node(Form::Bind(local, value), Type::VOID, name.span)))
            }
            Storage::Static => {
                let owner = self.context.function.map_or("static", |function| &self.tree.globals[function].symbol);
                let global = self.tree.globals.push(Global {
                    symbol: format!("{owner}.{}", name.text),
                    name: name.text.into(),
                    unit: self.files[self.context.file].unit,
                    exported: false,
                    role: Role::Plain,
                    of: value.of,
                    definition: Definition::Data(value),
                    span: name.span,
                });
                (Meaning::Global(global), None)
            }
        };
        self.context.locals.push((name.text, Ok(meaning)));
        step
    }

    /// A variable that the programmer did not write, and the step that makes it.
    pub(super) fn hidden_variable(&mut self, value: Node, span: Span) -> (Node, Node) {
        let (local, of) = (self.new_local(), value.of);
        (node(Form::Bind(local, value), Type::VOID, span), node(Form::Local(local), of, span))
    }
}
