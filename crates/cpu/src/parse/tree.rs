//! Expressions and statements as written. One tree serves constants, formulas, bits and effects;
//! each gives it a meaning later, when the names in it are known.

use std::rc::Rc;

use isacc_source::Span;

use super::lexer::{Kind, Token};
use super::stream::Conditions;
use super::{Parser, Result, error, limit};
use crate::Trap;

pub type Term = Rc<Node>;

#[derive(Debug)]
pub struct Node {
    pub shape: Shape,
    pub children: Vec<Term>,
    pub span: Span,
    height: u32,
}

#[derive(Debug)]
pub enum Shape {
    /// With the bits that its digits spell.
    Number(i128, Option<u32>),
    Name(Rc<str>),
    Call(Rc<str>),
    Prefix(Prefix),
    Infix(Infix),
    /// `a ? b : c`
    Choice,
    /// `a[b]` or `a[b, c]`
    Index,
    /// `a[b:c]`
    Slice,
    /// `a.name`
    Part(Token),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prefix {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Infix {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    And,
    Xor,
    Or,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Both,
    Either,
}

/// The operators, from those that bind most loosely.
const LEVELS: [&[(&str, Infix)]; 9] = [
    &[("||", Infix::Either)],
    &[("&&", Infix::Both)],
    &[
        ("==", Infix::Equal),
        ("!=", Infix::NotEqual),
        ("<", Infix::Less),
        ("<=", Infix::LessOrEqual),
        (">", Infix::Greater),
        (">=", Infix::GreaterOrEqual),
    ],
    &[("|", Infix::Or)],
    &[("^", Infix::Xor)],
    &[("&", Infix::And)],
    &[("<<", Infix::ShiftLeft), (">>", Infix::ShiftRight)],
    &[("+", Infix::Add), ("-", Infix::Subtract)],
    &[("*", Infix::Multiply), ("/", Infix::Divide), ("%", Infix::Remainder)],
];

/// Their index in [`LEVELS`].
const COMPARISONS: usize = 2;

fn infix(symbol: &str) -> Option<(usize, Infix)> {
    let in_level = |(level, operators): (usize, &&[(&str, Infix)])| {
        operators.iter().find(|(text, _)| *text == symbol).map(|&(_, operator)| (level, operator))
    };
    LEVELS.iter().enumerate().find_map(in_level)
}

#[derive(Debug)]
pub enum Step {
    Assign(Term, Term),
    Let { name: Token, width: Option<Term>, value: Term },
    If { condition: Term, then: Vec<Step>, otherwise: Vec<Step> },
    Each { variable: Token, list: Term, body: Vec<Step> },
    Call(Term),
    Cycles(Term),
    Skip,
    Halt,
    Trap(Trap),
}

const TRAPS: [(&str, Trap); 5] = [
    ("illegal", Trap::Illegal),
    ("arithmetic", Trap::Arithmetic),
    ("memory", Trap::Memory),
    ("breakpoint", Trap::Breakpoint),
    ("system", Trap::System),
];

impl Node {
    pub fn name(&self) -> Option<&str> {
        if let Shape::Name(name) = &self.shape { Some(name) } else { None }
    }
}

impl Parser<'_> {
    fn node(&self, shape: Shape, children: Vec<Term>, start: Span) -> Result<Term> {
        let (span, height) = (self.since(start), children.iter().map(|child| child.height + 1).max().unwrap_or(0));
        if height > limit::NESTING {
            return error(span, format!("this is nested more than {} deep", limit::NESTING));
        }
        Ok(Rc::new(Node { shape, children, span, height }))
    }

    pub fn term(&mut self) -> Result<Term> {
        let start = self.peek().span;
        self.nested(start, |parser| {
            let first = parser.operation(0)?;
            if !parser.eat("?") {
                return Ok(first);
            }
            let then = parser.term()?;
            parser.expect(":")?;
            let otherwise = parser.term()?;
            parser.node(Shape::Choice, vec![first, then, otherwise], start)
        })
    }

    fn operation(&mut self, loosest: usize) -> Result<Term> {
        let start = self.peek().span;
        let (mut left, mut has_compared) = (self.prefixed()?, false);
        while self.peek().kind == Kind::Symbol
            && let Some((level, operator)) = infix(&self.peek().text).filter(|&(level, _)| level >= loosest)
        {
            if std::mem::replace(&mut has_compared, level == COMPARISONS) && has_compared {
                return error(self.peek().span, "comparisons do not chain; join them with `&&`, or add parentheses");
            }
            self.advance();
            let right = self.operation(level + 1)?;
            left = self.node(Shape::Infix(operator), vec![left, right], start)?;
        }
        Ok(left)
    }

    pub fn prefixed(&mut self) -> Result<Term> {
        let start = self.peek().span;
        let prefixes = [("-", Prefix::Negate), ("~", Prefix::Complement), ("!", Prefix::Not)];
        let Some(&(_, prefix)) = prefixes.iter().find(|(symbol, _)| self.eat(symbol)) else { return self.suffixed() };
        let value = self.nested(start, Self::prefixed)?;
        self.node(Shape::Prefix(prefix), vec![value], start)
    }

    fn suffixed(&mut self) -> Result<Term> {
        let start = self.peek().span;
        let mut term = self.primary()?;
        loop {
            term = if self.eat(".") {
                let part = self.name("the name of a part")?;
                self.node(Shape::Part(part), vec![term], start)?
            } else if self.eat("[") {
                let mut children = vec![term, self.term()?];
                let shape = if self.peek().is(":") { Shape::Slice } else { Shape::Index };
                if self.eat(":") || self.eat(",") {
                    children.push(self.term()?);
                }
                self.expect("]")?;
                self.node(shape, children, start)?
            } else {
                return Ok(term);
            };
        }
    }

    fn primary(&mut self) -> Result<Term> {
        let start = self.peek().span;
        match self.peek().kind {
            Kind::Number => {
                let (value, digits) = self.advance().number()?;
                self.node(Shape::Number(value, digits), Vec::new(), start)
            }
            Kind::Name if self.ahead(1).is("(") && !self.ahead(1).spaced => {
                let name = self.advance().text;
                let arguments = self.parenthesized(Self::term)?;
                self.node(Shape::Call(name), arguments, start)
            }
            Kind::Name => {
                let name = self.advance().text;
                self.node(Shape::Name(name), Vec::new(), start)
            }
            _ if self.peek().is("(") => {
                self.advance();
                let inside = self.term()?;
                self.expect(")")?;
                Ok(inside)
            }
            _ => self.expected("a value"),
        }
    }

    /// Statements in braces.
    pub fn steps(&mut self) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        self.block_of(Conditions::AreStatements, &mut |parser| parser.step().map(|step| steps.push(step)))?;
        Ok(steps)
    }

    fn step(&mut self) -> Result<Step> {
        let start = self.peek().span;
        Ok(if self.eat("let") {
            let name = self.name("a name")?;
            let width = self.eat(":").then(|| self.term()).transpose()?;
            self.expect("=")?;
            Step::Let { name, width, value: self.term()? }
        } else if self.eat("if") {
            let (condition, then) = (self.term()?, self.steps()?);
            let otherwise = match self.eat_continued("else") {
                true if self.peek().is("if") => vec![self.nested(start, Self::step)?],
                true => self.steps()?,
                false => Vec::new(),
            };
            Step::If { condition, then, otherwise }
        } else if self.eat("for") {
            let variable = self.name("a loop variable")?;
            self.expect("in")?;
            Step::Each { variable, list: self.term()?, body: self.steps()? }
        } else if self.eat("cycles") {
            self.expect("+=")?;
            Step::Cycles(self.term()?)
        } else if self.eat("skip") {
            Step::Skip
        } else if self.eat("halt") {
            Step::Halt
        } else if self.eat("trap") {
            Step::Trap(self.choice(&TRAPS)?)
        } else {
            self.assignment_or_call()?
        })
    }

    fn assignment_or_call(&mut self) -> Result<Step> {
        let place = self.suffixed()?;
        if self.eat("=") {
            return Ok(Step::Assign(place, self.term()?));
        }
        match ["+=", "-=", "&=", "|=", "^="]
            .iter()
            .find(|symbol| self.eat(symbol))
            .and_then(|symbol| infix(&symbol[..1]))
        {
            Some((_, operator)) => {
                let sides = vec![place.clone(), self.term()?];
                Ok(Step::Assign(place.clone(), self.node(Shape::Infix(operator), sides, place.span)?))
            }
            None if matches!(place.shape, Shape::Call(_)) => Ok(Step::Call(place)),
            None => self.expected("`=`"),
        }
    }
}
