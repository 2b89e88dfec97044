//! What names stand for: the description's own, and those of a rule, a function or a `let`.
//!
//! The argument of a format, or of a function that has a value, is bound unevaluated along with
//! the caller's scope. The same definition then works in bits, formulas and effects.

use std::rc::Rc;
use std::sync::Arc;

use isacc_bits::Width;
use isacc_source::{Diagnostic, Span};

use super::bits::Bits;
use super::lexer::Token;
use super::stream::check_distinct;
use super::tree::{Shape, Step, Term};
use super::width::Value;
use super::{Parser, Result, error, limit};
use crate::{FormId, LocalId, MemoryId, OperandId, OperandKind, RegisterFileId, RegisterId, Table};

#[derive(Clone)]
pub enum Meaning {
    Constant(i128),
    Memory(MemoryId),
    File(RegisterFileId),
    Register(RegisterId, Option<View>),
    Form(FormId),
    /// With whether its values are floats.
    Table(Arc<Table>, bool),
    Option(usize),
    Definition(Rc<Definition>),
    Operand(OperandId, OperandKind),
    Local(LocalId, Width),
    /// A formula named by `where`.
    Field(usize),
    Argument(Term, Scope),
    /// An argument that was evaluated before the call.
    Value(Value),
    Pc,
    Next,
    Undefined,
}

/// The part of a register that a name such as `eax` stands for.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub low: Width,
    pub width: Width,
    pub rest: Rest,
}

/// What a write to part of a register does to its other bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Keep,
    Zero,
    Sign,
}

pub struct Definition {
    pub parameters: Vec<Token>,
    pub body: Body,
}

pub enum Body {
    Format(Bits),
    Value(Term),
    /// With whether each parameter is assigned to.
    Effect(Vec<Step>, Vec<bool>),
}

/// The names that hide the description's own, innermost first.
#[derive(Clone, Default)]
pub struct Scope(Option<Rc<(Rc<str>, Meaning, Scope)>>);

impl Scope {
    pub fn with(&self, name: &Rc<str>, meaning: Meaning) -> Scope {
        Scope(Some(Rc::new((name.clone(), meaning, self.clone()))))
    }

    fn entries(&self) -> impl Iterator<Item = &(Rc<str>, Meaning, Scope)> {
        std::iter::successors(self.0.as_deref(), |(_, _, outer)| outer.0.as_deref())
    }
}

impl Meaning {
    pub fn describe(&self) -> &'static str {
        match self {
            Meaning::Constant(_) => "a constant",
            Meaning::Memory(_) => "a memory",
            Meaning::File(_) => "a register file",
            Meaning::Register(..) => "a register",
            Meaning::Form(_) => "a form",
            Meaning::Table(..) => "a table",
            Meaning::Option(_) => "an option for pseudo-instructions",
            Meaning::Definition(definition) if matches!(definition.body, Body::Format(_)) => "a format",
            Meaning::Definition(_) => "a function",
            Meaning::Operand(_, OperandKind::Register(_)) => "a register operand",
            Meaning::Operand(_, OperandKind::Form(_)) => "a form operand",
            Meaning::Operand(_, OperandKind::List(_)) => "a list of registers",
            Meaning::Operand(..) => "a number operand",
            Meaning::Field(_) => "a named formula",
            Meaning::Local(..) | Meaning::Argument(..) | Meaning::Value(_) => "a local value",
            Meaning::Pc | Meaning::Next => "an address",
            Meaning::Undefined => "an unknown value",
        }
    }

    pub fn is_not<T>(&self, name: &str, span: Span, wanted: &str) -> Result<T> {
        error(span, format!("`{name}` is {}, not {wanted}", self.describe()))
    }
}

/// Says where a format or function was used, when the mistake is not in the use itself.
pub fn in_call(problem: Diagnostic, call: &Term) -> Diagnostic {
    if call.span.holds(problem.span) || problem.notes.len() >= 4 {
        problem
    } else {
        problem.note_at(call.span, "in this call")
    }
}

impl Parser<'_> {
    pub fn declare(&mut self, name: &Token, meaning: Meaning) -> Result<()> {
        match self.names.insert(name.text.clone(), (meaning, name.span)) {
            None => Ok(()),
            Some((_, Span::NONE)) => error(name.span, format!("the name `{}` is built in", name.text)),
            Some((earlier, span)) => {
                let problem = format!("`{}` is already {}", name.text, earlier.describe());
                Err(Diagnostic::error(name.span, problem).note_at(span, "it is declared here"))
            }
        }
    }

    pub fn find(&self, name: &str, scope: &Scope) -> Option<Meaning> {
        self.meaning_of(name, scope).cloned()
    }

    fn meaning_of<'s>(&'s self, name: &str, scope: &'s Scope) -> Option<&'s Meaning> {
        let is_it = |known: &str| known.as_bytes().first() == name.as_bytes().first() && known == name;
        let local = scope.entries().find(|entry| is_it(&entry.0)).map(|entry| &entry.1);
        local.or_else(|| self.names.get(name).map(|entry| &entry.0))
    }

    pub fn look_up(&self, name: &str, span: Span, scope: &Scope) -> Result<Meaning> {
        self.find(name, scope).ok_or_else(|| self.unknown("name", name, span, scope, &[]))
    }

    pub fn unknown(&self, what: &str, name: &str, span: Span, scope: &Scope, built_in: &[&str]) -> Diagnostic {
        let known = scope.entries().map(|entry| &*entry.0).chain(self.names.keys().map(|name| &**name));
        Diagnostic::error(span, format!("unknown {what} `{name}`")).suggest(name, known.chain(built_in.iter().copied()))
    }

    /// Looks through parameters and calls of functions that have a value, and hands on what is left.
    pub fn expand<T>(
        &mut self,
        term: &Term,
        scope: &Scope,
        then: &mut dyn FnMut(&mut Self, &Term, &Scope) -> Result<T>,
    ) -> Result<T> {
        self.spend_on_rule(1, term.span)?;
        let meaning = match &term.shape {
            Shape::Call(name) | Shape::Name(name) => self.meaning_of(name, scope),
            _ => None,
        };
        match meaning {
            Some(Meaning::Argument(argument, outer)) if term.name().is_some() => {
                let (argument, outer) = (argument.clone(), outer.clone());
                self.nested(term.span, |parser| parser.expand(&argument, &outer, then))
            }
            Some(Meaning::Definition(definition)) if let Body::Value(body) = &definition.body => {
                let (body, inner) = (body.clone(), bind(definition, term, scope)?);
                self.nested(term.span, |parser| {
                    parser.expand(&body, &inner, then).map_err(|problem| in_call(problem, term))
                })
            }
            _ => self.nested(term.span, |parser| then(parser, term, scope)),
        }
    }

    /// What a term stands for, if it comes down to a name.
    pub fn meaning(&mut self, term: &Term, scope: &Scope) -> Result<Option<Meaning>> {
        self.expand(term, scope, &mut |parser, term, scope| {
            term.name().map(|name| parser.look_up(name, term.span, scope)).transpose()
        })
    }

    /// A `format` or a `function`.
    pub fn definition(&mut self, is_format: bool) -> Result<()> {
        let name = self.name("a name")?;
        let parameter = |parser: &mut Self| parser.name("the name of a parameter");
        let parameters = if self.peek().is("(") { self.parenthesized(parameter)? } else { Vec::new() };
        if let Some(extra) = parameters.get(limit::OPERANDS) {
            return error(extra.span, format!("there may be at most {} parameters", limit::OPERANDS));
        }
        check_distinct(&parameters)?;
        let body = if is_format {
            self.expect_continued("=")?;
            Body::Format(self.bits()?)
        } else if self.eat_continued("=") {
            Body::Value(self.term()?)
        } else {
            let steps = self.steps()?;
            let assigned = parameters.iter().map(|parameter| self.assigns(&steps, &parameter.text)).collect();
            Body::Effect(steps, assigned)
        };
        self.declare(&name, Meaning::Definition(Rc::new(Definition { parameters, body })))
    }

    fn assigns(&self, steps: &[Step], name: &str) -> bool {
        steps.iter().any(|step| match step {
            Step::Assign(place, _) => self.is_written_by(place, name),
            Step::If { then, otherwise, .. } => self.assigns(then, name) || self.assigns(otherwise, name),
            Step::Each { body, .. } => self.assigns(body, name),
            Step::Call(call)
                if let Shape::Call(function) = &call.shape
                    && let Some((Meaning::Definition(definition), _)) = self.names.get(function)
                    && let Body::Effect(_, assigned) = &definition.body =>
            {
                call.children.iter().zip(assigned).any(|(place, &assigned)| assigned && self.is_written_by(place, name))
            }
            _ => false,
        })
    }

    fn is_written_by(&self, place: &Term, name: &str) -> bool {
        match &place.shape {
            Shape::Index | Shape::Slice => self.is_written_by(&place.children[0], name),
            Shape::Call(function) if &**function == "concat" => {
                place.children.iter().any(|part| self.is_written_by(part, name))
            }
            _ => place.name() == Some(name),
        }
    }
}

pub fn check_count(call: &Term, counts: std::ops::RangeInclusive<usize>) -> Result<()> {
    let (given, (least, most)) = (call.children.len(), (*counts.start(), *counts.end()));
    let wanted = match (least, most) {
        _ if counts.contains(&given) => return Ok(()),
        (1, 1) => "1 argument".into(),
        _ if least == most => format!("{least} arguments"),
        _ => format!("{least} to {most} arguments"),
    };
    error(call.span, format!("this takes {wanted}, not {given}"))
}

/// The scope of a definition's body, for one call.
pub fn bind(definition: &Definition, call: &Term, caller: &Scope) -> Result<Scope> {
    check_count(call, definition.parameters.len()..=definition.parameters.len())?;
    let pairs = definition.parameters.iter().zip(&call.children);
    Ok(pairs.fold(Scope::default(), |scope, (parameter, argument)| {
        scope.with(&parameter.text, Meaning::Argument(argument.clone(), caller.clone()))
    }))
}
