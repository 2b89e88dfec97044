//! Expressions, with the operators and precedence of C.

use isacc_source::{Diagnostic, Span};

use super::Name;
use super::scanner::{Scanner, number};

/// Bounds the depth of an expression, which is parsed and evaluated by recursion.
const MOST_TERMS: usize = 400;

/// Each operator stands before those that it starts with.
const OPERATORS: [(&str, Operator, u8); 18] = [
    ("||", Operator::Either, 1),
    ("&&", Operator::Both, 2),
    ("|", Operator::Or, 3),
    ("^", Operator::Xor, 4),
    ("&", Operator::And, 5),
    ("==", Operator::Equal, 6),
    ("!=", Operator::NotEqual, 6),
    ("<<", Operator::ShiftLeft, 8),
    (">>", Operator::ShiftRight, 8),
    ("<=", Operator::AtMost, 7),
    (">=", Operator::AtLeast, 7),
    ("<", Operator::Less, 7),
    (">", Operator::Greater, 7),
    ("+", Operator::Add, 9),
    ("-", Operator::Subtract, 9),
    ("*", Operator::Multiply, 10),
    ("/", Operator::Divide, 10),
    ("%", Operator::Remainder, 10),
];

const QUERIES: [(&str, Query); 7] = [
    ("ADDR", Query::Address),
    ("LOADADDR", Query::LoadAddress),
    ("SIZEOF", Query::Size),
    ("ALIGNOF", Query::Alignment),
    ("ORIGIN", Query::Origin),
    ("LENGTH", Query::Length),
    ("DEFINED", Query::Defined),
];

const PAGE: u64 = 0x1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Both,
    Either,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Larger,
    Smaller,
    Align,
}

/// What a function asks about the section, region or symbol that it names.
#[derive(Clone, Copy, Debug)]
pub enum Query {
    Address,
    LoadAddress,
    Size,
    Alignment,
    Origin,
    Length,
    Defined,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Number(u64),
    /// The location counter.
    Dot(Span),
    Symbol(Name),
    Query(Query, Name),
    HeaderSize,
    Absolute(Box<Expression>),
    CeilingLogarithm(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>, Span),
    Choice(Box<[Expression; 3]>),
    Assert(Box<Expression>, Name),
}

impl Expression {
    pub fn binary(operator: Operator, left: Expression, right: Expression, span: Span) -> Expression {
        Expression::Binary(operator, Box::new([left, right]), span)
    }
}

/// Reads `=` or one of `+=` and its like, and gives the operator before the sign.
pub fn assignment_sign(scanner: &mut Scanner) -> Option<Option<Operator>> {
    scanner.attempt(|scanner| {
        let compound = OPERATORS.iter().find(|(text, ..)| !text.ends_with('=') && scanner.eat(text));
        scanner.eat("=").then_some(compound.map(|known| known.1))
    })
}

pub struct ExpressionParser<'a, 'b> {
    scanner: &'b mut Scanner<'a>,
    read_symbols: &'b mut Vec<String>,
    terms: usize,
}

type Parsed = Result<Expression, Diagnostic>;

impl<'a, 'b> ExpressionParser<'a, 'b> {
    pub fn new(scanner: &'b mut Scanner<'a>, read_symbols: &'b mut Vec<String>) -> Self {
        ExpressionParser { scanner, read_symbols, terms: 0 }
    }

    pub fn expression(&mut self) -> Parsed {
        let condition = self.binary(0)?;
        if !self.scanner.eat("?") {
            return Ok(condition);
        }
        let chosen = self.before(":")?;
        Ok(Expression::Choice(Box::new([condition, chosen, self.expression()?])))
    }

    pub fn before(&mut self, sign: &str) -> Parsed {
        let expression = self.expression()?;
        self.scanner.expect(sign).map(|()| expression)
    }

    fn binary(&mut self, above: u8) -> Parsed {
        let mut left = self.term()?;
        loop {
            let (rest, span) = (self.scanner.rest(), self.scanner.span());
            match OPERATORS.iter().find(|(text, ..)| rest.starts_with(text) && !rest.starts_with("/DISCARD/")) {
                Some(&(text, operator, precedence)) if precedence > above => {
                    self.scanner.eat(text);
                    left = Expression::binary(operator, left, self.binary(precedence)?, span);
                }
                _ => return Ok(left),
            }
        }
    }

    pub fn term(&mut self) -> Parsed {
        let span = self.scanner.span();
        self.terms += 1;
        if self.terms > MOST_TERMS {
            return Err(Diagnostic::error(span, format!("an expression may have at most {MOST_TERMS} terms")));
        }
        let prefixes = [
            ("-", Operator::Subtract, 0),
            ("+", Operator::Add, 0),
            ("~", Operator::Xor, !0),
            ("!", Operator::Equal, 0),
        ];
        if let Some((_, operator, left)) = prefixes.into_iter().find(|(sign, ..)| self.scanner.eat(sign)) {
            return Ok(Expression::binary(operator, Expression::Number(left), self.term()?, span));
        }
        if self.scanner.eat("(") {
            return self.before(")");
        }
        if let Some(call) = self.call(span)? {
            return Ok(call);
        }
        let name = self.scanner.symbol().ok_or_else(|| self.scanner.expected("an expression"))?;
        Ok(match name.text.as_str() {
            "." => Expression::Dot(span),
            "SIZEOF_HEADERS" => Expression::HeaderSize,
            text if text.starts_with(|c: char| c.is_ascii_digit()) => {
                let invalid = || Diagnostic::error(span, format!("`{text}` is not a number of at most 64 bits"));
                Expression::Number(number(text).ok_or_else(invalid)?)
            }
            _ => {
                self.read_symbols.push(name.text.clone());
                Expression::Symbol(name)
            }
        })
    }

    fn name_before(&mut self, sign: &str) -> Result<Name, Diagnostic> {
        let name = self.scanner.name("a name")?;
        self.scanner.expect(sign).map(|()| name)
    }

    fn call(&mut self, span: Span) -> Result<Option<Expression>, Diagnostic> {
        let pairs = [("MAX", Operator::Larger), ("MIN", Operator::Smaller)];
        Ok(Some(if let Some(&(_, query)) = QUERIES.iter().find(|(name, _)| self.scanner.call(name)) {
            Expression::Query(query, self.name_before(")")?)
        } else if let Some((_, operator)) = pairs.into_iter().find(|(name, _)| self.scanner.call(name)) {
            Expression::binary(operator, self.before(",")?, self.before(")")?, span)
        } else if ["ALIGN", "BLOCK", "NEXT"].iter().any(|name| self.scanner.call(name)) {
            let first = self.expression()?;
            let (value, alignment) =
                if self.scanner.eat(",") { (first, self.expression()?) } else { (Expression::Dot(span), first) };
            self.scanner.expect(")")?;
            Expression::binary(Operator::Align, value, alignment, span)
        } else if self.scanner.call("ABSOLUTE") {
            Expression::Absolute(Box::new(self.before(")")?))
        } else if self.scanner.call("LOG2CEIL") {
            Expression::CeilingLogarithm(Box::new(self.before(")")?))
        } else if self.scanner.call("ASSERT") {
            Expression::Assert(Box::new(self.before(",")?), self.name_before(")")?)
        } else if self.scanner.call("SEGMENT_START") {
            self.name_before(",")?;
            self.before(")")?
        } else if self.scanner.call("CONSTANT") {
            if !self.scanner.keyword("MAXPAGESIZE") && !self.scanner.keyword("COMMONPAGESIZE") {
                return Err(self.scanner.expected("`MAXPAGESIZE` or `COMMONPAGESIZE`"));
            }
            self.scanner.expect(")")?;
            Expression::Number(PAGE)
        } else {
            return Ok(None);
        }))
    }
}
