//! The program as a tree, with every name resolved. Checking fills in its types, and specializing
//! makes another tree in which no type has a variable.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_source::Span;

use crate::builtin::Builtin;
use crate::types::{DataId, TypeId, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(u32);
entity_impl!(VariableId);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExternId(u32);
entity_impl!(ExternId);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstructorId {
    pub data: DataId,
    pub index: usize,
}

impl ConstructorId {
    pub const UNIT: ConstructorId = ConstructorId { data: DataId::UNIT, index: 0 };

    pub fn boolean(value: bool) -> ConstructorId {
        ConstructorId { data: DataId::BOOL, index: value.into() }
    }
}

pub struct Data {
    pub name: String,
    /// Generic type variables.
    pub parameters: Vec<TypeId>,
    pub constructors: Vec<Constructor>,
    pub is_recursive: bool,
}

pub struct Constructor {
    pub name: String,
    pub fields: Vec<TypeId>,
}

pub struct Extern {
    pub name: String,
    pub span: Span,
    pub type_id: TypeId,
    /// For each parameter and then the result, whether it is a `CInt`.
    pub is_c_int: Vec<bool>,
}

#[derive(Default)]
pub struct Declarations {
    pub data: PrimaryMap<DataId, Data>,
    pub externs: PrimaryMap<ExternId, Extern>,
}

impl Declarations {
    pub fn constructor(&self, id: ConstructorId) -> &Constructor {
        &self.data[id.data].constructors[id.index]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// Also a top-level value that no function mentions.
    Local,
    /// A top-level function.
    Function,
    /// A top-level value that a function mentions.
    Global,
}

#[derive(Clone)]
pub struct Variable {
    pub name: Rc<str>,
    pub span: Span,
    pub home: Home,
    pub type_id: TypeId,
    pub is_generic: bool,
    pub is_linear: bool,
    /// A global that some function might read before it is set.
    pub may_be_unset: bool,
}

pub type Variables = PrimaryMap<VariableId, Variable>;

pub struct Program {
    pub types: Types,
    pub declarations: Declarations,
    pub variables: Variables,
    /// Functions are bound here too, one to a step.
    pub steps: Vec<Step>,
}

pub struct Binding {
    pub variable: VariableId,
    pub value: Expression,
}

pub enum Step {
    Run(Expression),
    Bind(Binding),
    /// Adjacent lambdas of a `let`, which see one another.
    Lambdas(Vec<Binding>),
}

pub struct Expression {
    pub kind: Kind,
    pub type_id: TypeId,
    pub span: Span,
}

pub enum Kind {
    Literal(Literal),
    Variable(VariableId),
    Primitive(Primitive),
    Lambda(Box<Lambda>),
    /// The function, then the arguments.
    Call(Vec<Expression>),
    If(Box<[Expression; 3]>),
    /// `and` stops at the first operand that is false, and `or` at the first that is true.
    Logic {
        stops_at: bool,
        operands: Vec<Expression>,
    },
    Sequence(Vec<Step>, Box<Expression>),
    Case(Box<Case>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Literal {
    Integer(i128),
    Text(Rc<[u8]>),
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Literal::Integer(value) => write!(out, "{value}"),
            Literal::Text(bytes) => write!(out, "\"{}\"", bytes.escape_ascii()),
        }
    }
}

/// A name that stands for an operation. A constructor without fields is a value, and all others are functions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Primitive {
    Builtin(Builtin),
    Constructor(ConstructorId),
    Extern(ExternId),
}

impl Primitive {
    pub fn name(self, declarations: &Declarations) -> &str {
        match self {
            Primitive::Builtin(builtin) => builtin.name(),
            Primitive::Constructor(id) => &declarations.constructor(id).name,
            Primitive::Extern(id) => &declarations.externs[id].name,
        }
    }
}

pub struct Lambda {
    /// The name of its code.
    pub name: Rc<str>,
    pub parameters: Vec<VariableId>,
    /// The local variables that it takes from outside, in order of first use.
    pub captives: Vec<VariableId>,
    pub body: Expression,
}

pub struct Case {
    pub subject: Expression,
    pub arms: Vec<Arm>,
    /// Made once the patterns are known to have the subject's type.
    pub decision: Option<Rc<Decision>>,
}

pub struct Arm {
    pub pattern: Rc<Pattern>,
    pub variables: Vec<VariableId>,
    pub body: Expression,
}

pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

pub enum PatternKind {
    /// Matches anything, and may bind the arm's variable of this index.
    Any(Option<usize>),
    Test(Test, Vec<Pattern>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Test {
    Literal(Literal),
    Constructor(ConstructorId),
}

/// A part of the subject of a `case`. The whole is place 0.
pub type Place = usize;

/// A `case` as tests, each on one place.
pub enum Decision {
    /// An arm, and the place of each of its variables.
    Arm(usize, Vec<Place>),
    Test {
        place: Place,
        branches: Vec<Branch>,
        otherwise: Option<Box<Decision>>,
    },
}

pub struct Branch {
    pub test: Test,
    pub fields: Vec<Place>,
    pub next: Decision,
}

impl Step {
    pub fn bindings(&self) -> &[Binding] {
        match self {
            Step::Run(_) => &[],
            Step::Bind(binding) => std::slice::from_ref(binding),
            Step::Lambdas(bindings) => bindings,
        }
    }

    pub fn expressions(&self) -> Vec<&Expression> {
        match self {
            Step::Run(expression) => vec![expression],
            _ => self.bindings().iter().map(|binding| &binding.value).collect(),
        }
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        match self {
            Step::Run(value) | Step::Bind(Binding { value, .. }) => vec![value],
            Step::Lambdas(bindings) => bindings.iter_mut().map(|binding| &mut binding.value).collect(),
        }
    }
}

/// Both the shared and the mutable view of an expression's parts.
macro_rules! children {
    ($kind:expr, $iter:ident, $expressions:ident, $($borrow:tt)+) => {
        match $kind {
            Kind::Literal(_) | Kind::Variable(_) | Kind::Primitive(_) => Vec::new(),
            Kind::Lambda(lambda) => vec![$($borrow)+ lambda.body],
            Kind::Call(operands) | Kind::Logic { operands, .. } => operands.$iter().collect(),
            Kind::If(parts) => parts.$iter().collect(),
            Kind::Sequence(steps, last) => steps.$iter().flat_map(Step::$expressions).chain([$($borrow)+ **last]).collect(),
            Kind::Case(case) => {
                let bodies = case.arms.$iter().map(|arm| $($borrow)+ arm.body);
                std::iter::once($($borrow)+ case.subject).chain(bodies).collect()
            }
        }
    };
}

impl Expression {
    /// The expressions directly within, in the order of the text.
    pub fn children(&self) -> Vec<&Expression> {
        children!(&self.kind, iter, expressions, &)
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expression> {
        children!(&mut self.kind, iter_mut, expressions_mut, &mut)
    }

    /// Shows this expression, and then all within it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expression)) {
        visitor(self);
        self.children().into_iter().for_each(|child| child.visit(visitor));
    }

    pub fn variable(&self) -> Option<VariableId> {
        if let Kind::Variable(variable) = self.kind { Some(variable) } else { None }
    }

    pub fn lambda(&self) -> Option<&Lambda> {
        if let Kind::Lambda(lambda) = &self.kind { Some(lambda) } else { None }
    }

    /// Whether evaluating it has no effect, so that it may be done once for each type at which it is used.
    pub fn is_value(&self) -> bool {
        match &self.kind {
            Kind::Literal(_) | Kind::Variable(_) | Kind::Primitive(_) | Kind::Lambda(_) => true,
            Kind::Call(parts) => {
                matches!(parts[0].kind, Kind::Primitive(Primitive::Constructor(_)))
                    && parts[1..].iter().all(Expression::is_value)
            }
            Kind::Sequence(steps, last) => {
                steps.iter().flat_map(Step::expressions).all(Expression::is_value) && last.is_value()
            }
            _ => false,
        }
    }
}
