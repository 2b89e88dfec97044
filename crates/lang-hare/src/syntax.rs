//! A source file as it was written. Names borrow from its text.

use std::fmt;

use isacc_source::Span;

use crate::tree::{Binary, Role, Unary};
use crate::types::{self, Variadic};

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// `a::b::c`; never empty.
#[derive(Clone)]
pub struct Path<'a> {
    pub parts: Vec<&'a str>,
    pub span: Span,
}

impl<'a> Path<'a> {
    pub fn last(&self) -> &'a str {
        self.parts[self.parts.len() - 1]
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.parts.join("::"))
    }
}

pub struct File<'a> {
    pub imports: Vec<Import<'a>>,
    pub declarations: Vec<Declaration<'a>>,
    pub assertions: Vec<Expression<'a>>,
}

pub struct Import<'a> {
    pub module: Path<'a>,
    pub brings: Imported<'a>,
}

pub enum Imported<'a> {
    /// The module, under this name.
    Module(&'a str),
    Members(Vec<Name<'a>>),
    Everything,
}

pub struct Declaration<'a> {
    pub name: Path<'a>,
    pub exported: bool,
    pub symbol: Option<String>,
    pub form: Declared<'a>,
}

pub enum Declared<'a> {
    Alias(Type<'a>),
    Enum(types::Type, Vec<(Name<'a>, Option<Expression<'a>>)>),
    Constant(Option<Type<'a>>, Expression<'a>),
    Variable(Option<Type<'a>>, Option<Expression<'a>>),
    Function(Role, Prototype<'a>, Option<Expression<'a>>),
}

pub struct Prototype<'a> {
    pub parameters: Vec<Parameter<'a>>,
    pub variadic: Variadic,
    pub result: Type<'a>,
}

pub struct Parameter<'a> {
    pub name: Name<'a>,
    pub of: Type<'a>,
    pub default: Option<Expression<'a>>,
}

pub struct Type<'a> {
    pub form: Box<TypeForm<'a>>,
    pub span: Span,
}

pub enum TypeForm<'a> {
    Builtin(types::Type),
    Named(Path<'a>),
    Error(Type<'a>),
    Pointer {
        target: Type<'a>,
        nullable: bool,
    },
    Slice(Type<'a>),
    Array(Type<'a>, Length<'a>),
    Tuple(Vec<Type<'a>>),
    /// Each member, and whether it has `...` before it.
    Tagged(Vec<(Type<'a>, bool)>),
    /// An embedded record has no name.
    Record {
        fields: Vec<(Option<&'a str>, Type<'a>)>,
        is_union: bool,
        is_packed: bool,
    },
    Function(Prototype<'a>),
}

pub enum Length<'a> {
    Given(Expression<'a>),
    Inferred,
    Unbounded,
}

pub struct Expression<'a> {
    pub form: Box<Form<'a>>,
    pub span: Span,
}

pub type Label<'a> = Option<Name<'a>>;

pub enum Form<'a> {
    Integer(u64, Option<types::Type>),
    Float(f64, Option<types::Type>),
    Rune(char),
    Text(String),
    Bool(bool),
    /// `void`, `done`, `nomem`, `null` or `@undefined`: the only value of its type.
    Only(types::Type),
    Name(Path<'a>),
    Array {
        items: Vec<Expression<'a>>,
        expands: bool,
    },
    Tuple(Vec<Expression<'a>>),
    Record(RecordLiteral<'a>),

    Unary(Unary, Expression<'a>),
    Address(Expression<'a>),
    Dereference(Expression<'a>),
    Binary(Binary, Expression<'a>, Expression<'a>),
    Assign(Option<Binary>, Expression<'a>, Expression<'a>),
    /// `_ = value`
    Discard(Expression<'a>),
    Cast(Expression<'a>, Type<'a>),
    As(Expression<'a>, Type<'a>),
    Is(Expression<'a>, Type<'a>),
    /// `?`, or `!` if it aborts.
    Propagate {
        value: Expression<'a>,
        aborts: bool,
    },

    Call {
        callee: Expression<'a>,
        arguments: Vec<Expression<'a>>,
        spreads: bool,
    },
    Field(Expression<'a>, Name<'a>),
    TupleField(Expression<'a>, u64),
    Index(Expression<'a>, Expression<'a>),
    Slice(Expression<'a>, Option<Expression<'a>>, Option<Expression<'a>>),

    Length(Expression<'a>),
    Size(Type<'a>),
    Alignment(Type<'a>),
    Offset(Expression<'a>),
    /// Without a condition it is `abort`.
    Assert {
        condition: Option<Expression<'a>>,
        message: Option<Expression<'a>>,
        is_static: bool,
    },
    Allocate(Items<'a>),
    Free(Expression<'a>),
    Insert {
        target: Expression<'a>,
        items: Items<'a>,
        appends: bool,
        is_static: bool,
    },
    Delete {
        target: Expression<'a>,
        is_static: bool,
    },
    VariadicStart,
    VariadicArgument(Expression<'a>, Type<'a>),
    VariadicEnd(Expression<'a>),

    Block(Label<'a>, Vec<Statement<'a>>),
    If(Expression<'a>, Expression<'a>, Option<Expression<'a>>),
    For(Box<Loop<'a>>),
    Switch(Label<'a>, Expression<'a>, Vec<Case<'a, Vec<Expression<'a>>>>),
    Match(Label<'a>, Expression<'a>, Vec<Case<'a, (Option<Pattern<'a>>, Type<'a>)>>),
    Break(Label<'a>, Option<Expression<'a>>),
    Continue(Label<'a>),
    Yield(Label<'a>, Option<Expression<'a>>),
    Return(Option<Expression<'a>>),
}

pub struct RecordLiteral<'a> {
    pub name: Option<Path<'a>>,
    pub fields: Vec<FieldValue<'a>>,
    pub rest: Rest,
}

pub enum FieldValue<'a> {
    Named(Name<'a>, Option<Type<'a>>, Expression<'a>),
    Embedded(Expression<'a>),
}

/// What the fields that a literal does not name hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    None,
    Default,
    Undefined,
}

/// What `alloc`, `append` and `insert` take: `value`, `value...` or `value, count`.
pub struct Items<'a> {
    pub value: Expression<'a>,
    pub spreads: bool,
    pub count: Option<Expression<'a>>,
}

pub struct Case<'a, Test> {
    /// `None` for the default case.
    pub test: Option<Test>,
    pub body: Vec<Statement<'a>>,
    pub span: Span,
}

pub enum Statement<'a> {
    Bindings(Storage, Vec<Binding<'a>>),
    Defer(Expression<'a>),
    Expression(Expression<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Automatic,
    Static,
    Constant,
}

pub struct Binding<'a> {
    pub pattern: Pattern<'a>,
    pub of: Option<Type<'a>>,
    pub value: Expression<'a>,
}

/// A name may be `_`.
pub enum Pattern<'a> {
    One(Name<'a>),
    Tuple(Vec<Name<'a>>, Span),
}

pub struct Loop<'a> {
    pub label: Label<'a>,
    pub header: Header<'a>,
    pub body: Expression<'a>,
    pub otherwise: Option<Expression<'a>>,
}

pub enum Header<'a> {
    Counted {
        bindings: Vec<Binding<'a>>,
        condition: Expression<'a>,
        afterthought: Option<Expression<'a>>,
    },
    /// `..`, or `&..` if by address.
    Each {
        binding: Binding<'a>,
        by_address: bool,
    },
    /// `=>`
    Iterate(Binding<'a>),
}
