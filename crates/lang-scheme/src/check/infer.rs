//! Hindley-Milner type inference. Only bindings of values are polymorphic, because each type at
//! which one is used gets a copy of its own, and a copy of an effect would show.

use isacc_source::{Diagnostic, Diagnostics, Span};

use super::show::show;
use crate::builtin::Simple;
use crate::tree::*;
use crate::types::{DataId, GENERIC, Head, Level, Mismatch, Substitution, TypeId, Types};
use crate::{captives, counted, too_complex};

struct Inference<'a> {
    types: &'a mut Types,
    declarations: &'a Declarations,
    variables: &'a mut Variables,
    level: Level,
    errors: Vec<Diagnostic>,
}

/// `sets` lists the top-level steps that need one another, each set after those that it uses.
pub fn infer(program: &mut Program, sets: &[Vec<usize>], diagnostics: &mut Diagnostics) {
    let Program { types, declarations, variables, steps } = program;
    let mut inference = Inference { types, declarations, variables, level: 0, errors: Vec::new() };
    let mut waiting = Vec::from_iter(steps.iter_mut().map(Some));
    for set in sets {
        let (mut bindings, mut span) = (Vec::new(), Span::NONE);
        for step in set.iter().filter_map(|&position| waiting[position].take()) {
            span = step.expressions()[0].span;
            match step {
                Step::Bind(binding) => bindings.push(binding),
                other => inference.step(other),
            }
        }
        inference.bindings(bindings);
        if inference.types.is_exhausted() {
            inference.errors = vec![too_complex(span)];
            break;
        }
    }
    inference.errors.sort_by_key(|error| error.span);
    diagnostics.append(Diagnostics(inference.errors));
}

impl Inference<'_> {
    fn fresh(&mut self) -> TypeId {
        self.types.variable(self.level)
    }

    fn plain(&mut self, head: Head, origin: Span) -> TypeId {
        self.types.apply(head, Vec::new(), origin)
    }

    fn report(&mut self, error: Diagnostic) {
        if self.errors.len() < crate::MOST_ERRORS {
            self.errors.push(error);
        }
    }

    /// Requires that the thing at `span`, whose type is `found`, has the type `expected`.
    fn require(&mut self, expected: TypeId, found: TypeId, span: Span) {
        let Err(mismatch) = self.types.unify(expected, found) else { return };
        let (wanted_part, found_part) =
            if let Mismatch::Heads(wanted, found) = mismatch { (wanted, found) } else { (expected, found) };
        let [expected, found, wanted_name, found_name] =
            show(self.types, self.declarations, [expected, found, wanted_part, found_part]);
        let error = Diagnostic::error(span, format!("expected `{expected}`, but this has type `{found}`"));
        self.report(match mismatch {
            Mismatch::Infinite => error.note("a type cannot contain itself; only a `data` type can be recursive"),
            Mismatch::Heads(..) => error
                .note_at(self.types.origin(wanted_part), format!("`{wanted_name}` is expected because of this"))
                .note_at(self.types.origin(found_part), format!("`{found_name}` comes from here")),
        });
    }

    fn expect(&mut self, expected: TypeId, expression: &mut Expression) {
        let found = self.expression(expression);
        self.require(expected, found, expression.span);
    }

    fn step(&mut self, step: &mut Step) {
        match step {
            Step::Run(expression) => _ = self.expression(expression),
            Step::Bind(binding) => self.bindings(vec![binding]),
            Step::Lambdas(bindings) => {
                let sets = captives::recursive_sets(bindings);
                let mut waiting = Vec::from_iter(bindings.iter_mut().map(Some));
                for set in sets {
                    self.bindings(set.into_iter().filter_map(|index| waiting[index].take()).collect());
                }
            }
        }
    }

    /// Infers bindings that may mention one another.
    fn bindings(&mut self, mut bindings: Vec<&mut Binding>) {
        self.level += 1;
        for Binding { variable, value } in bindings.iter().map(|binding| &**binding) {
            // A recursive call is checked against the parameters, so that a mistake shows at the call.
            self.variables[*variable].type_id = match value.lambda() {
                Some(lambda) => self.function_type(lambda, self.variables[*variable].span),
                None => self.fresh(),
            };
        }
        for binding in &mut bindings {
            let type_id = self.variables[binding.variable].type_id;
            match &mut binding.value.kind {
                Kind::Lambda(lambda) => binding.value.type_id = self.lambda(lambda, type_id),
                _ => self.expect(type_id, &mut binding.value),
            }
        }
        self.level -= 1;
        let level = if bindings.iter().all(|binding| binding.value.is_value()) { GENERIC } else { self.level };
        for binding in bindings {
            let variable = &mut self.variables[binding.variable];
            variable.is_generic = self.types.move_variables(variable.type_id, self.level, level) && level == GENERIC;
        }
    }

    fn function_type(&mut self, lambda: &Lambda, origin: Span) -> TypeId {
        let parts = (0..=lambda.parameters.len()).map(|_| self.fresh()).collect();
        self.types.apply(Head::Function, parts, origin)
    }

    fn lambda(&mut self, lambda: &mut Lambda, type_id: TypeId) -> TypeId {
        let (parameters, result) = self.types.signature(type_id);
        lambda.parameters.iter().zip(parameters).for_each(|(&id, parameter)| self.variables[id].type_id = parameter);
        self.expect(result, &mut lambda.body);
        type_id
    }

    fn expression(&mut self, expression: &mut Expression) -> TypeId {
        let span = expression.span;
        expression.type_id = match &mut expression.kind {
            Kind::Literal(literal) => self.literal(literal, span),
            Kind::Variable(id) => match self.variables[*id] {
                Variable { type_id, is_generic: false, .. } => type_id,
                Variable { type_id, .. } => self.types.instantiate(type_id, self.level, &mut Substitution::default()),
            },
            Kind::Primitive(primitive) => self.primitive(*primitive, span),
            Kind::Lambda(lambda) => {
                let type_id = self.function_type(lambda, span);
                self.lambda(lambda, type_id)
            }
            Kind::Call(parts) => self.call(parts, span),
            Kind::If(parts) => {
                let ([condition, then, otherwise], boolean) =
                    (&mut **parts, self.plain(Head::Data(DataId::BOOL), span));
                self.expect(boolean, condition);
                let result = self.expression(then);
                self.expect(result, otherwise);
                result
            }
            Kind::Logic { operands, .. } => {
                let boolean = self.plain(Head::Data(DataId::BOOL), span);
                operands.iter_mut().for_each(|operand| self.expect(boolean, operand));
                boolean
            }
            Kind::Sequence(steps, last) => {
                steps.iter_mut().for_each(|step| self.step(step));
                self.expression(last)
            }
            Kind::Case(case) => {
                let (subject, result) = (self.expression(&mut case.subject), self.fresh());
                for arm in &mut case.arms {
                    self.pattern(&arm.pattern, subject, &arm.variables);
                    self.expect(result, &mut arm.body);
                }
                result
            }
        };
        expression.type_id
    }

    fn literal(&mut self, literal: &Literal, span: Span) -> TypeId {
        self.plain(if let Literal::Integer(_) = literal { Head::Int } else { Head::String }, span)
    }

    /// The types of a constructor's fields, and of what it makes.
    fn constructor(&mut self, id: ConstructorId, span: Span) -> (Vec<TypeId>, TypeId) {
        let mut copies = Substitution::default();
        let [fields, arguments] =
            [&self.declarations.constructor(id).fields, &self.declarations.data[id.data].parameters]
                .map(|list| list.iter().map(|&part| self.types.instantiate(part, self.level, &mut copies)).collect());
        (fields, self.types.apply(Head::Data(id.data), arguments, span))
    }

    fn primitive(&mut self, primitive: Primitive, span: Span) -> TypeId {
        let parts = match primitive {
            Primitive::Extern(id) => return self.declarations.externs[id].type_id,
            Primitive::Constructor(id) => match self.constructor(id, span) {
                (fields, made) if fields.is_empty() => return made,
                (fields, made) => [fields, vec![made]].concat(),
            },
            Primitive::Builtin(builtin) => {
                let (first, second) = (self.fresh(), self.fresh());
                let part = |simple: &Simple| match simple {
                    Simple::Int => self.plain(Head::Int, span),
                    Simple::String => self.plain(Head::String, span),
                    Simple::Bool => self.plain(Head::Data(DataId::BOOL), span),
                    Simple::Unit => self.plain(Head::Data(DataId::UNIT), span),
                    Simple::Pair => self.types.apply(Head::Data(DataId::PAIR), vec![first, second], span),
                    Simple::A => first,
                    Simple::B => second,
                };
                builtin.signature().iter().map(part).collect()
            }
        };
        self.types.apply(Head::Function, parts, span)
    }

    fn call(&mut self, parts: &mut [Expression], span: Span) -> TypeId {
        let (callee, count) = (self.expression(&mut parts[0]), parts.len() - 1);
        let needed = (0..=count).map(|_| self.fresh()).collect();
        let needed = self.types.apply(Head::Function, needed, span);
        if self.types.unify(needed, callee).is_err() {
            self.report(self.wrong_call(&parts[0], count, span));
        }
        let (parameters, result) = self.types.signature(needed);
        parameters.into_iter().zip(&mut parts[1..]).for_each(|(parameter, argument)| self.expect(parameter, argument));
        result
    }

    fn wrong_call(&self, callee: &Expression, count: usize, span: Span) -> Diagnostic {
        let name = match callee.kind {
            Kind::Variable(id) => format!("`{}`", self.variables[id].name),
            Kind::Primitive(primitive) => format!("`{}`", primitive.name(self.declarations)),
            _ => "this".into(),
        };
        let (type_id, [shown]) = (callee.type_id, show(self.types, self.declarations, [callee.type_id]));
        let error = if self.types.head(type_id) == Some(Head::Function) {
            let takes = counted(self.types.arguments(type_id).len() - 1, "argument");
            Diagnostic::error(span, format!("{name} takes {takes}, but is given {count}"))
        } else {
            Diagnostic::error(callee.span, format!("expected a function, but {name} has type `{shown}`"))
        };
        error.note_at(self.types.origin(type_id), format!("`{shown}` comes from here"))
    }

    fn pattern(&mut self, pattern: &Pattern, expected: TypeId, variables: &[VariableId]) {
        match &pattern.kind {
            PatternKind::Any(None) => {}
            PatternKind::Any(Some(index)) => self.variables[variables[*index]].type_id = expected,
            PatternKind::Test(test, patterns) => {
                let (fields, found) = match test {
                    Test::Literal(literal) => (Vec::new(), self.literal(literal, pattern.span)),
                    Test::Constructor(id) => self.constructor(*id, pattern.span),
                };
                self.require(expected, found, pattern.span);
                patterns.iter().zip(fields).for_each(|(pattern, field)| self.pattern(pattern, field, variables));
            }
        }
    }
}
