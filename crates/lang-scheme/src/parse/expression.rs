//! Expressions and patterns.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use isacc_bits::{mask, sign_bit, signed, wrap};
use isacc_source::{Diagnostic, Span};

use super::{KEYWORDS, Meaning, Parsed, Parser, malformed, untyped};
use crate::counted;
use crate::read::{Datum, Form};
use crate::tree::*;

fn constructor(id: ConstructorId) -> Kind {
    Kind::Primitive(Primitive::Constructor(id))
}

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self, datum: &Datum<'a>) -> Parsed<Expression> {
        let kind = match &datum.form {
            Form::Integer(value) => Kind::Literal(self.integer(*value, datum.span)?),
            Form::Text(bytes) => Kind::Literal(Literal::Text(bytes[..].into())),
            Form::Boolean(value) => constructor(ConstructorId::boolean(*value)),
            Form::Name(name) => self.name(name, datum.span)?,
            Form::List(items) => match self.keyword(datum) {
                Some((keyword, parts)) => self.form(keyword, parts, datum.span)?,
                None => self.call(items, datum.span)?,
            },
        };
        Ok(untyped(kind, datum.span))
    }

    fn expressions(&mut self, items: &[Datum<'a>]) -> Parsed<Vec<Expression>> {
        items.iter().map(|item| self.expression(item)).collect()
    }

    /// The keyword that a list starts with, unless a variable hides it, and the rest of the list.
    fn keyword<'d>(&self, datum: &'d Datum<'a>) -> Option<(&'a str, &'d [Datum<'a>])> {
        datum.headed().filter(|(head, _)| KEYWORDS.contains(head) && self.meaning(head).is_none())
    }

    /// A number above the greatest `Int` is taken for its bits, as the constants of hashes are.
    fn integer(&self, value: i128, span: Span) -> Parsed<Literal> {
        let width = self.width;
        if value.unsigned_abs() > if value < 0 { sign_bit(width) } else { mask(width) } {
            return Err(Diagnostic::error(
                span,
                format!("{value} does not fit in an `Int`, which has {width} bits here"),
            ));
        }
        Ok(Literal::Integer(signed(wrap(value, width), width)))
    }

    fn unknown(&self, what: &str, name: &str, span: Span) -> Diagnostic {
        let in_scope = self.names.iter().filter(|(_, meanings)| !meanings.is_empty()).map(|(&name, _)| name);
        Diagnostic::error(span, format!("unknown {what} `{name}`")).suggest(name, in_scope.chain(KEYWORDS))
    }

    fn name(&mut self, name: &str, span: Span) -> Parsed<Kind> {
        match self.meaning(name) {
            Some(Meaning::Primitive(primitive)) => Ok(Kind::Primitive(primitive)),
            Some(Meaning::Local(id)) => Ok(Kind::Variable(id)),
            Some(Meaning::TopLevel(id, exists_from)) => {
                let variable = &mut self.program.variables[id];
                if self.lambda_depth == 0 && span.start < exists_from {
                    let error = Diagnostic::error(span, format!("`{name}` is used before it has a value"));
                    return Err(error.note_at(variable.span, "it is defined here, and values are computed in order"));
                }
                if self.lambda_depth > 0 && variable.home == Home::Local {
                    variable.home = Home::Global;
                }
                Ok(Kind::Variable(id))
            }
            None if KEYWORDS.contains(&name) => {
                Err(Diagnostic::error(span, format!("`{name}` is a keyword, and belongs at the start of a list")))
            }
            None => Err(self.unknown("name", name, span)),
        }
    }

    fn call(&mut self, items: &[Datum<'a>], span: Span) -> Parsed<Kind> {
        let parts = self.expressions(items)?;
        match parts[..] {
            [] => Err(Diagnostic::error(span, "an empty list is no expression").note("the value of `Unit` is `unit`")),
            [Expression { kind: Kind::Primitive(Primitive::Constructor(id)), .. }]
                if self.program.declarations.constructor(id).fields.is_empty() =>
            {
                Ok(constructor(id))
            }
            _ => Ok(Kind::Call(parts)),
        }
    }

    fn form(&mut self, keyword: &str, parts: &[Datum<'a>], span: Span) -> Parsed<Kind> {
        match (keyword, parts) {
            ("lambda", [Datum { form: Form::List(parameters), .. }, body @ ..]) if !body.is_empty() => {
                self.lambda_count += 1;
                self.lambda(format!("lambda{}", self.lambda_count - 1).into(), parameters, body)
            }
            ("let", [Datum { form: Form::List(bindings), .. }, body @ ..]) if !body.is_empty() => {
                let outer = self.bound.len();
                let steps = self.bindings(bindings)?;
                let body = self.body(body)?;
                self.leave(outer);
                Ok(Kind::Sequence(steps, body.into()))
            }
            ("if", [condition, then, otherwise]) => {
                Ok(Kind::If([self.expression(condition)?, self.expression(then)?, self.expression(otherwise)?].into()))
            }
            ("begin", _) => Ok(self.body(parts)?.kind),
            ("and" | "or", _) => Ok(Kind::Logic { stops_at: keyword == "or", operands: self.expressions(parts)? }),
            ("case", [subject, arms @ ..]) if !arms.is_empty() => {
                let subject = self.expression(subject)?;
                let arms = arms.iter().map(|arm| self.arm(arm)).collect::<Parsed<_>>()?;
                Ok(Kind::Case(Case { subject, arms, decision: None }.into()))
            }
            ("lambda", _) => Err(malformed(span, "(lambda (PARAMETER ...) BODY ...)")),
            ("let", _) => Err(malformed(span, "(let ([NAME VALUE] ...) BODY ...)")),
            ("if", _) => Err(malformed(span, "(if CONDITION THEN OTHERWISE)")),
            ("case", _) => Err(malformed(span, "(case VALUE [PATTERN BODY ...] ...)")),
            _ => Err(Diagnostic::error(span, format!("`{keyword}` belongs at the top level"))
                .note("within an expression, `let` binds names")),
        }
    }

    fn body(&mut self, items: &[Datum<'a>]) -> Parsed<Expression> {
        let mut steps = self.expressions(items)?;
        let last = steps.pop().unwrap_or_else(|| untyped(constructor(ConstructorId::UNIT), Span::NONE));
        if steps.is_empty() {
            return Ok(last);
        }
        let span = last.span;
        Ok(untyped(Kind::Sequence(steps.into_iter().map(Step::Run).collect(), last.into()), span))
    }

    pub(super) fn lambda(&mut self, name: Rc<str>, parameters: &[Datum<'a>], body: &[Datum<'a>]) -> Parsed<Kind> {
        let (outer, first) = (self.bound.len(), self.program.variables.next_key());
        let parameters = parameters.iter().map(|parameter| self.bind(parameter, first)).collect::<Parsed<_>>()?;
        self.lambda_depth += 1;
        let body = self.body(body)?;
        self.lambda_depth -= 1;
        self.leave(outer);
        Ok(Kind::Lambda(Lambda { name, parameters, captives: Vec::new(), body }.into()))
    }

    fn bindings(&mut self, written: &[Datum<'a>]) -> Parsed<Vec<Step>> {
        let mut pairs = Vec::new();
        for binding in written {
            let Some([name, value]) = binding.list() else { return Err(malformed(binding.span, "[NAME VALUE]")) };
            pairs.push((name, value, matches!(self.keyword(value), Some(("lambda", _)))));
        }
        let mut steps = Vec::new();
        for run in pairs.chunk_by(|first, second| first.2 && second.2) {
            if let [(name, value, false)] = run {
                let value = self.expression(value)?;
                steps
                    .push(Step::Bind(Binding { variable: self.bind(name, self.program.variables.next_key())?, value }));
                continue;
            }
            let first = self.program.variables.next_key();
            let variables: Vec<_> = run.iter().map(|(name, ..)| self.bind(name, first)).collect::<Parsed<_>>()?;
            let mut bindings = Vec::new();
            for (variable, (_, value, _)) in variables.into_iter().zip(run) {
                bindings.push(Binding { variable, value: self.expression(value)? });
            }
            // One of them may have been named `lambda`.
            if let Some(other) = bindings.iter().find(|binding| binding.value.lambda().is_none()) {
                return Err(Diagnostic::error(other.value.span, "a lambda cannot be named `lambda`"));
            }
            steps.push(Step::Lambdas(bindings));
        }
        Ok(steps)
    }

    fn arm(&mut self, datum: &Datum<'a>) -> Parsed<Arm> {
        let Some([pattern, body @ ..]) = datum.list().filter(|items| items.len() > 1) else {
            return Err(malformed(datum.span, "[PATTERN BODY ...]"));
        };
        let (outer, first) = (self.bound.len(), self.program.variables.next_key());
        let pattern = match pattern.name().and_then(|name| self.constructor_named(name)) {
            Some(id) => self.constructor_pattern(id, &[], pattern.span, first)?,
            None => self.pattern(pattern, first)?,
        };
        let variables = (first.index()..self.program.variables.len()).map(VariableId::new).collect();
        let body = self.body(body)?;
        self.leave(outer);
        Ok(Arm { pattern: pattern.into(), variables, body })
    }

    /// Patterns see through a variable that hides a constructor.
    fn constructor_named(&self, name: &str) -> Option<ConstructorId> {
        if let Meaning::Primitive(Primitive::Constructor(id)) = self.names.get(name)?.first()? {
            Some(*id)
        } else {
            None
        }
    }

    fn pattern(&mut self, datum: &Datum<'a>, first: VariableId) -> Parsed<Pattern> {
        let test = |test| PatternKind::Test(test, Vec::new());
        let kind = match &datum.form {
            Form::Integer(value) => test(Test::Literal(self.integer(*value, datum.span)?)),
            Form::Text(bytes) => test(Test::Literal(Literal::Text(bytes[..].into()))),
            Form::Boolean(value) => test(Test::Constructor(ConstructorId::boolean(*value))),
            Form::Name("_") => PatternKind::Any(None),
            Form::Name(name) => match self.constructor_named(name) {
                Some(id) if self.program.declarations.constructor(id).fields.is_empty() => test(Test::Constructor(id)),
                _ => PatternKind::Any(Some(self.bind(datum, first)?.index() - first.index())),
            },
            Form::List(items) => {
                let (name, fields) =
                    datum.headed().ok_or_else(|| malformed(datum.span, "(CONSTRUCTOR PATTERN ...)"))?;
                let id =
                    self.constructor_named(name).ok_or_else(|| self.unknown("constructor", name, items[0].span))?;
                return self.constructor_pattern(id, fields, datum.span, first);
            }
        };
        Ok(Pattern { kind, span: datum.span })
    }

    fn constructor_pattern(
        &mut self,
        id: ConstructorId,
        fields: &[Datum<'a>],
        span: Span,
        first: VariableId,
    ) -> Parsed<Pattern> {
        let Constructor { name, fields: declared } = self.program.declarations.constructor(id);
        if declared.len() != fields.len() {
            let has = counted(declared.len(), "field");
            return Err(Diagnostic::error(span, format!("`{name}` has {has}, but this pattern has {}", fields.len())));
        }
        let fields = fields.iter().map(|field| self.pattern(field, first)).collect::<Parsed<_>>()?;
        Ok(Pattern { kind: PatternKind::Test(Test::Constructor(id), fields), span })
    }
}
