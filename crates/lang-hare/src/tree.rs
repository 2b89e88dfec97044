//! The checked program: typed expressions with every conversion spelt out.
//!
//! `match`, `?`, `as`, loops and compound assignments are gone, built from the few forms here.
//! A constant is an expression too, in the normal form that [`constant`](crate::constant) gives.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_source::Span;

use crate::types::{Type, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LocalId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LabelId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExitId(u32);
entity_impl!(ExitId);

pub struct Tree {
    pub types: Types,
    pub globals: PrimaryMap<GlobalId, Global>,
    /// The value with which each [`Form::Leave`] leaves. It is kept apart because it is converted
    /// afterwards, once all the ways out of its block are known.
    pub exits: PrimaryMap<ExitId, Node>,
}

/// A function, or a variable with static storage.
pub struct Global {
    pub symbol: String,
    /// As it is written from outside its module.
    pub name: String,
    pub unit: usize,
    pub exported: bool,
    pub role: Role,
    pub of: Type,
    pub definition: Definition,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Init,
    Fini,
    Test,
}

pub enum Definition {
    /// Another module, or another language, has it.
    Elsewhere,
    /// There is one, which has not been checked yet.
    Unchecked,
    Function(Vec<LocalId>, Node),
    Data(Node),
}

pub type Node = Rc<Expression>;

pub struct Expression {
    pub form: Form,
    pub of: Type,
    pub span: Span,
}

#[derive(Clone)]
pub enum Form {
    /// A value of no size, or one that is left undefined.
    Nothing,
    /// Also a `bool`, a rune, or a pointer made from a number. It is in its type's range.
    Integer(i128),
    Float(f64),
    Text(Rc<str>),
    /// Elements past the last item repeat it.
    Array(Vec<Node>),
    /// Any aggregate, from its parts by offset.
    Record {
        parts: Vec<(u64, Node)>,
        zeroed: bool,
    },
    /// A tagged union that holds this member.
    Wrap(Node),

    Local(LocalId),
    Global(GlobalId),
    Dereference(Node),
    /// What lies at an offset in an aggregate.
    Part(Node, u64),
    /// Of an array or a slice.
    Element(Node, Node),

    Address(Node),
    Slice {
        object: Node,
        low: Option<Node>,
        high: Option<Node>,
    },
    /// Of a slice or a string.
    Length(Node),
    Unary(Unary, Node),
    /// Both operands have one type.
    Binary(Binary, Node, Node),
    /// Between scalars, between aggregates that are laid out alike, or from `never`.
    Convert(Node),
    /// Between tagged unions that both have the member that is held.
    Regroup(Node),
    /// Whether a tagged union holds one of these members.
    Holds(Node, Vec<Type>),
    /// Through a pointer to the function.
    Call(Node, Vec<Node>),

    /// Makes a variable with this first value.
    Bind(LocalId, Node),
    /// Makes another name for the place of a value.
    Refer(LocalId, Node),
    Assign(Node, Node),
    /// Sets all the elements of a slice, from another or from an expanding array.
    AssignElements(Node, Node),

    /// Has the value of the last.
    Sequence(Vec<Node>),
    /// Bounds [`Form::Defer`], and is what [`Form::Leave`] leaves.
    Block(LabelId, Node),
    Defer(Node),
    Leave(LabelId, ExitId),
    /// The value after the first condition that holds, or else the last.
    Choose(Vec<(Node, Node)>, Node),
    Switch {
        value: Node,
        cases: Vec<(Vec<i128>, Node)>,
        otherwise: Node,
    },
    Forever(Node),
    Abort(Reason),
    AbortWith(Node),

    /// Like the next two, gives a tagged union of its result and `nomem`.
    Allocate(Node),
    /// `items` is a slice, or an expanding array that fills the capacity.
    AllocateSlice {
        items: Node,
        capacity: Option<Node>,
    },
    /// `items` is a slice, an expanding array with a count, or an array of one. Without an index, it appends.
    Insert {
        slice: Node,
        index: Option<Node>,
        items: Node,
        count: Option<Node>,
        is_static: bool,
    },
    /// `range` is the index of one element, or a range's bounds.
    Delete {
        slice: Node,
        range: Range,
        is_static: bool,
    },
    Free(Node),
    VariadicStart,
    VariadicArgument(Node),
}

#[derive(Clone)]
pub enum Range {
    One(Node),
    Between(Option<Node>, Option<Node>),
}

/// Why a program aborts, numbered as `rt::abort_fixed` expects.
#[derive(Clone, Copy)]
pub enum Reason {
    Bounds = 0,
    TypeAssertion = 1,
    Unreachable = 2,
    Capacity = 3,
    Assertion = 4,
    Error = 5,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Complement,
    Not,
}

macro_rules! binary_operators {
    ($($strength:literal: $($name:ident $text:literal),*;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Binary { $($($name,)*)* }

        impl Binary {
            pub fn spelt(text: &str) -> Option<Binary> {
                match text { $($($text => Some(Binary::$name),)*)* _ => None }
            }

            pub fn text(self) -> &'static str {
                match self { $($(Binary::$name => $text,)*)* }
            }

            /// Higher binds tighter.
            pub fn strength(self) -> u8 {
                match self { $($(Binary::$name)|* => $strength,)* }
            }
        }
    };
}

binary_operators! {
    0: Either "||";
    1: Differ "^^";
    2: Both "&&";
    3: Equal "==", NotEqual "!=";
    4: Less "<", LessOrEqual "<=", Greater ">", GreaterOrEqual ">=";
    5: Or "|";
    6: Xor "^";
    7: And "&";
    8: ShiftLeft "<<", ShiftRight ">>";
    9: Add "+", Subtract "-";
    10: Multiply "*", Divide "/", Remainder "%";
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        (Binary::Equal.strength()..=Binary::Less.strength()).contains(&self.strength())
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Binary::ShiftLeft | Binary::ShiftRight)
    }
}

pub fn node(form: Form, of: Type, span: Span) -> Node {
    Rc::new(Expression { form, of, span })
}

impl Expression {
    pub fn as_integer(&self) -> Option<i128> {
        if let Form::Integer(value) = self.form { Some(value) } else { None }
    }

    /// Whether it names memory.
    pub fn is_place(&self) -> bool {
        matches!(
            self.form,
            Form::Local(_) | Form::Global(_) | Form::Dereference(_) | Form::Part(..) | Form::Element(..)
        )
    }

    /// Whether it is certain to change no memory and to leave no block.
    pub fn is_inert(&self) -> bool {
        use Form::*;
        match &self.form {
            Nothing | Integer(_) | Float(_) | Text(_) | Local(_) | Global(_) => true,
            Array(items) => items.iter().all(|item| item.is_inert()),
            Record { parts, .. } => parts.iter().all(|(_, part)| part.is_inert()),
            Wrap(operand)
            | Dereference(operand)
            | Part(operand, _)
            | Address(operand)
            | Length(operand)
            | Unary(_, operand)
            | Convert(operand)
            | Regroup(operand) => operand.is_inert(),
            Element(left, right) | Binary(_, left, right) => left.is_inert() && right.is_inert(),
            Slice { object, low, high } => [object].into_iter().chain(low).chain(high).all(|part| part.is_inert()),
            _ => false,
        }
    }

    /// Whether it is a constant that owns no memory outside itself, so that copies may share one image.
    pub fn is_plain_data(&self) -> bool {
        match &self.form {
            Form::Nothing | Form::Integer(_) | Form::Float(_) | Form::Text(_) => true,
            Form::Array(items) => items.iter().all(|item| item.is_plain_data()),
            Form::Record { parts, .. } => parts.iter().all(|(_, part)| part.is_plain_data()),
            Form::Wrap(member) => member.is_plain_data(),
            Form::Address(place) => matches!(place.form, Form::Global(_)),
            _ => false,
        }
    }

    /// Whether it is a constant for which all bits zero will do.
    pub fn is_zero(&self) -> bool {
        match &self.form {
            Form::Nothing | Form::Integer(0) => true,
            Form::Float(value) => value.to_bits() == 0,
            Form::Text(text) => text.is_empty(),
            Form::Array(items) => items.iter().all(|item| item.is_zero()),
            Form::Record { parts, .. } => parts.iter().all(|(_, part)| part.is_zero()),
            _ => false,
        }
    }
}
