//! Nested lists to a tree, resolving names on the way.

mod declaration;
mod expression;

use std::rc::Rc;

use isacc_bits::Width;
use isacc_source::{Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashMap;

use crate::builtin::Builtin;
use crate::read::Datum;
use crate::tree::*;
use crate::types::{Head, TypeId, Types};

type Parsed<T> = Result<T, Diagnostic>;

const KEYWORDS: [&str; 10] = ["let", "lambda", "if", "begin", "and", "or", "case", "define", "data", "extern"];

#[derive(Clone, Copy)]
enum Meaning {
    Local(VariableId),
    /// With the place from which on its value exists.
    TopLevel(VariableId, u32),
    Primitive(Primitive),
}

struct Parser<'a> {
    program: Program,
    /// The bits of an `Int`.
    width: Width,
    /// The meanings of each name, the innermost last.
    names: FxHashMap<&'a str, Vec<Meaning>>,
    /// The local names in scope, in order of binding.
    bound: Vec<&'a str>,
    /// Where each top-level name, and each type, was defined.
    defined: FxHashMap<&'a str, Span>,
    type_names: FxHashMap<&'a str, (Head, Span)>,
    /// How many lambdas are around the place being parsed, and how many were numbered.
    lambda_depth: usize,
    lambda_count: usize,
    errors: Diagnostics,
}

pub fn parse(forms: &[Datum], types: Types, width: Width) -> Result<Program, Diagnostics> {
    let program =
        Program { types, declarations: Declarations::default(), variables: Variables::new(), steps: Vec::new() };
    let names = Builtin::all().map(|builtin| (builtin.name(), vec![Meaning::Primitive(Primitive::Builtin(builtin))]));
    let mut parser = Parser {
        program,
        width,
        names: names.collect(),
        bound: Vec::new(),
        defined: FxHashMap::default(),
        type_names: FxHashMap::default(),
        lambda_depth: 0,
        lambda_count: 0,
        errors: Diagnostics::default(),
    };
    parser.declare_types(forms);
    let announced = Vec::from_iter(forms.iter().map(|form| parser.attempt(|parser| parser.announce(form))));
    if !parser.errors.has_errors() {
        for top in announced.into_iter().flatten().flatten() {
            let step = parser.attempt(|parser| parser.step(top));
            parser.program.steps.extend(step);
        }
    }
    if parser.errors.has_errors() { Err(parser.errors) } else { Ok(parser.program) }
}

/// A top-level form whose name is known, and whose body is still to be parsed.
enum Announced<'d, 'a> {
    Function { variable: VariableId, parameters: &'d [Datum<'a>], body: &'d [Datum<'a>], span: Span },
    Value(VariableId, &'d Datum<'a>),
    Expression(&'d Datum<'a>),
}

fn malformed(span: Span, shape: &str) -> Diagnostic {
    Diagnostic::error(span, format!("expected `{shape}`"))
}

fn expect_name<'a>(datum: &Datum<'a>) -> Parsed<&'a str> {
    datum.name().ok_or_else(|| Diagnostic::error(datum.span, "expected a name"))
}

fn defined_twice(name: &str, span: Span, first: Span) -> Diagnostic {
    Diagnostic::error(span, format!("`{name}` is defined twice")).note_at(first, "the first definition is here")
}

impl<'a> Parser<'a> {
    /// Parses one top-level form, so that a mistake in it does not hide those in others.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        if self.errors.0.len() >= crate::MOST_ERRORS {
            return None;
        }
        let outcome = parse(self);
        self.leave(0);
        self.lambda_depth = 0;
        outcome.map_err(|error| self.errors.push(error)).ok()
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        self.names.get(name)?.last().copied()
    }

    /// Gives a top-level name its meaning. It may hide a built-in one.
    fn define(&mut self, datum: &Datum<'a>, meaning: Meaning) -> Parsed<()> {
        let name = expect_name(datum)?;
        if KEYWORDS.contains(&name) {
            return Err(Diagnostic::error(datum.span, format!("`{name}` is a keyword, and cannot be defined")));
        }
        if let Some(first) = self.defined.insert(name, datum.span) {
            return Err(defined_twice(name, datum.span, first));
        }
        self.names.insert(name, vec![meaning]);
        Ok(())
    }

    fn variable(&mut self, datum: &Datum<'a>, home: Home) -> Parsed<VariableId> {
        Ok(self.program.variables.push(Variable {
            name: Rc::from(expect_name(datum)?),
            span: datum.span,
            home,
            type_id: TypeId::default(),
            is_generic: false,
            is_linear: false,
            may_be_unset: false,
        }))
    }

    /// Binds `name` or `(linear name)`. It must differ from the variables made since `first`.
    fn bind(&mut self, datum: &Datum<'a>, first: VariableId) -> Parsed<VariableId> {
        let (datum, is_linear) = match datum.headed() {
            Some(("linear", [name])) => (name, true),
            _ => (datum, false),
        };
        let (name, variable) = (expect_name(datum)?, self.variable(datum, Home::Local)?);
        self.program.variables[variable].is_linear = is_linear;
        match self.meaning(name) {
            _ if name == "_" => return Ok(variable),
            Some(Meaning::Local(other)) if other >= first => {
                return Err(defined_twice(name, datum.span, self.program.variables[other].span));
            }
            _ => self.names.entry(name).or_default().push(Meaning::Local(variable)),
        }
        self.bound.push(name);
        Ok(variable)
    }

    /// Forgets all but the first `count` local names.
    fn leave(&mut self, count: usize) {
        for name in self.bound.drain(count..) {
            self.names.get_mut(name).and_then(Vec::pop);
        }
    }

    fn announce<'d>(&mut self, form: &'d Datum<'a>) -> Parsed<Option<Announced<'d, 'a>>> {
        let wrong = || malformed(form.span, "(define (NAME PARAMETER ...) BODY ...)` or `(define NAME VALUE)");
        let (target, body) = match form.headed() {
            Some(("data", _)) => return Ok(None),
            Some(("extern", parts)) => return self.declare_extern(parts, form.span).map(|()| None),
            Some(("define", parts)) => parts.split_first().ok_or_else(wrong)?,
            _ => return Ok(Some(Announced::Expression(form))),
        };
        let (name, parameters, body) = match (target.list(), body) {
            (Some([name, parameters @ ..]), [_, ..]) => (name, parameters, body),
            (None, [value]) => match value.headed() {
                Some(("lambda", [parameters, body @ ..])) if !body.is_empty() && parameters.list().is_some() => {
                    (target, parameters.list().unwrap_or_default(), body)
                }
                _ => {
                    let variable = self.variable(target, Home::Local)?;
                    self.define(target, Meaning::TopLevel(variable, form.span.end))?;
                    return Ok(Some(Announced::Value(variable, value)));
                }
            },
            _ => return Err(wrong()),
        };
        let variable = self.variable(name, Home::Function)?;
        self.define(name, Meaning::TopLevel(variable, 0))?;
        Ok(Some(Announced::Function { variable, parameters, body, span: form.span }))
    }

    fn step(&mut self, announced: Announced<'_, 'a>) -> Parsed<Step> {
        Ok(match announced {
            Announced::Function { variable, parameters, body, span } => {
                let name = self.program.variables[variable].name.clone();
                Step::Bind(Binding { variable, value: untyped(self.lambda(name, parameters, body)?, span) })
            }
            Announced::Value(variable, value) => Step::Bind(Binding { variable, value: self.expression(value)? }),
            Announced::Expression(value) => Step::Run(self.expression(value)?),
        })
    }
}

fn untyped(kind: Kind, span: Span) -> Expression {
    Expression { kind, type_id: TypeId::default(), span }
}
