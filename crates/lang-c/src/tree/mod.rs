//! The typed tree: a checked translation unit, with every implicit operation written out.
//!
//! Reads, conversions and the scaling of pointer arithmetic are nodes of their own, operators are
//! already those of the IR, and arithmetic on constants is folded. `break`, `continue` and `case`
//! refer to labels. Lowering therefore makes no decision about the language.

mod attributes;

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::{Binary, Comparison, FloatBinary, FloatComparison, FloatUnary, Unary};
use isacc_ir::{self as ir, ModuleAssembly};
use isacc_preprocess::Name;
use isacc_source::Span;
use smallvec::{SmallVec, smallvec};

pub use attributes::{Attributes, Flag, Format};

use crate::types::{BitField, FieldId, LengthId, Type, Types};

macro_rules! arenas {
    ($($(#[$outer:meta])* $field:ident: $id:ident => $item:ty,)*) => {
        #[derive(Default)]
        pub struct Tree {
            $($(#[$outer])* pub $field: PrimaryMap<$id, $item>,)*
            pub assembly: Vec<ModuleAssembly>,
            /// The functions and objects that have a definition, in the order of their definitions.
            pub definitions: Vec<EntityId>,
            /// The hidden variable that holds each length of a variable array.
            pub lengths: PrimaryMap<LengthId, EntityId>,
            /// Those outside any function.
            pub typedefs: Vec<(Name, Type)>,
        }
        $(
            #[derive(Clone, Copy, PartialEq, Eq, Hash)]
            pub struct $id(u32);
            entity_impl!($id, "");

            impl Index<$id> for Tree {
                type Output = $item;
                fn index(&self, id: $id) -> &$item {
                    &self.$field[id]
                }
            }

            impl IndexMut<$id> for Tree {
                fn index_mut(&mut self, id: $id) -> &mut $item {
                    &mut self.$field[id]
                }
            }
        )*
    };
}

arenas! {
    nodes: Expression => Node,
    entities: EntityId => Entity,
    labels: LabelId => Label,
    guards: GuardId => Guard,
    /// The elements of each string literal, with the terminator.
    strings: StringId => Vec<u32>,
    arguments: Arguments => SmallVec<[Expression; 4]>,
    /// The statements of each statement expression.
    sequences: SequenceId => Vec<Statement>,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub form: Form,
    pub of: Type,
    pub span: Span,
    /// The length of the longest path to a leaf, which bounds every recursion over expressions.
    pub height: u32,
    pub has_effect: bool,
    pub parenthesized: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperation {
    Integer(Unary),
    Float(FloatUnary),
    /// The bits of a float, or the float of some bits.
    Reinterpret,
}

/// Both operands have one IR type. A comparison gives 0 or 1 in the type of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperation {
    Integer(Binary),
    Float(FloatBinary),
    Compare(Comparison),
    FloatCompare(FloatComparison),
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// The bits of a scalar.
    Constant(u128),

    Entity(EntityId),
    String(StringId),
    /// An automatic compound literal, which is initialized each time it is evaluated.
    Literal(EntityId),
    Dereference(Expression),
    Member(Expression, FieldId),

    Read(Expression),
    Address(Expression),
    LabelAddress(LabelId),
    /// Between scalars, or to `void`.
    Convert(Expression),
    Unary(UnaryOperation, Expression),
    Binary(BinaryOperation, Expression, Expression),
    Not(Expression),
    And(Expression, Expression),
    Or(Expression, Expression),
    Conditional(Expression, Expression, Expression),
    Comma(Expression, Expression),
    /// A value, and whether it is likely to be other than zero.
    Expect(Expression, bool),
    Assign(Expression, Expression),
    /// Evaluates `operand`, then replaces `target` with `result`, as one step if it is atomic.
    Update {
        target: Expression,
        operand: Expression,
        result: Expression,
        yields_old: bool,
    },
    /// Within the result of an update: the old value of its target.
    Old,
    /// Within the result of an update: the value of its operand.
    Operand,
    Call(Expression, Arguments),
    Intrinsic(Intrinsic, Arguments),
    /// A statement expression, and the last expression inside it.
    Sequence(SequenceId, Option<Expression>),
}

/// A built-in function that is more than arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Allocate,
    Copy,
    Fill,
    StackPointer,
    SetStackPointer,
    SetJump,
    LongJump,
    VariadicStart,
    VariadicArgument,
    Unreachable,
    Fence,
    /// `(address, expected, desired)`. Gives the old value.
    CompareAndSwap,
}

impl Form {
    /// Whether this designates an object or a function, as opposed to computing a value.
    pub fn is_place(self) -> bool {
        matches!(self, Form::Entity(_) | Form::String(_) | Form::Literal(_) | Form::Dereference(_) | Form::Member(..))
    }
}

impl Tree {
    pub fn operands(&self, form: Form) -> SmallVec<[Expression; 4]> {
        use Form::*;
        match form {
            Constant(_) | Entity(_) | String(_) | LabelAddress(_) | Old | Operand | Sequence(_, None) => {
                SmallVec::new()
            }
            Dereference(only)
            | Member(only, _)
            | Read(only)
            | Address(only)
            | Convert(only)
            | Unary(_, only)
            | Not(only)
            | Expect(only, _)
            | Sequence(_, Some(only)) => smallvec![only],
            Binary(_, left, right) | And(left, right) | Or(left, right) | Comma(left, right) | Assign(left, right) => {
                smallvec![left, right]
            }
            Conditional(first, second, third) | Update { target: first, operand: second, result: third, .. } => {
                smallvec![first, second, third]
            }
            Call(callee, arguments) => self[arguments].iter().copied().chain([callee]).collect(),
            Intrinsic(_, arguments) => self[arguments].clone(),
            Literal(entity) => self[entity].items().iter().filter_map(|item| item.value).collect(),
        }
    }

    pub fn as_constant(&self, expression: Expression) -> Option<u128> {
        if let Form::Constant(bits) = self[expression].form { Some(bits) } else { None }
    }

    /// The place whose address this is, under any conversions.
    pub fn addressed(&self, expression: Expression) -> Option<Expression> {
        match self[expression].form {
            Form::Address(place) => Some(place),
            Form::Convert(inner) => self.addressed(inner),
            _ => None,
        }
    }

    /// The variable of which a place is the whole or a member.
    pub fn root(&self, place: Expression) -> Option<EntityId> {
        match self[place].form {
            Form::Entity(entity) | Form::Literal(entity) => Some(entity),
            Form::Member(base, _) => self.root(base),
            _ => None,
        }
    }

    /// The function that a callee names directly.
    pub fn callee(&self, callee: Expression) -> Option<EntityId> {
        if let Form::Address(function) = self[callee].form { self.root(function) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Automatic,
    /// A `static` in a block, or a compound literal outside functions.
    Unlinked,
    Internal,
    External,
    /// A global register variable.
    Machine,
}

/// A function or an object, with all that its declarations have said.
#[derive(Debug)]
pub struct Entity {
    pub name: Option<Name>,
    pub of: Type,
    pub span: Span,
    pub storage: Storage,
    pub attributes: Attributes,
    pub definition: Definition,
    pub usage: Usage,
}

impl Entity {
    pub fn alignment(&self, types: &Types) -> u64 {
        types.alignment(self.of).max(self.attributes.alignment.unwrap_or(1))
    }

    pub fn items(&self) -> &[Item] {
        if let Definition::Initialized(initializer) = &self.definition { &initializer.items } else { &[] }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub named: bool,
    pub read: bool,
    pub written: bool,
    pub addressed: bool,
    /// A read that came before every write in the text, and whether a loop might bring one first.
    pub early_read: Option<(Span, bool)>,
}

#[derive(Debug)]
pub enum Definition {
    Declared,
    /// An object without an initializer.
    Tentative,
    Initialized(Initializer),
    Function(Box<Body>),
    Alias(EntityId),
}

/// An initializer with its braces and designators resolved. What no item covers is zero.
#[derive(Debug, Default)]
pub struct Initializer {
    pub items: Vec<Item>,
    /// Some item may replace an earlier one.
    pub overlaps: bool,
    /// Where the last unit ends; past the type's size if a flexible array member is filled.
    pub extent: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub offset: u64,
    pub size: u64,
    pub bits: Option<BitField>,
    /// A scalar, a record, or a string for an array. `None` clears what earlier items set.
    pub value: Option<Expression>,
}

#[derive(Debug)]
pub struct Body {
    /// Each parameter, with the type in which it arrives.
    pub parameters: Vec<(EntityId, Type)>,
    pub statements: Vec<Statement>,
    /// The labels whose address is taken.
    pub addressed_labels: Vec<LabelId>,
    pub end: Span,
    /// For a debugger: the outermost block, and each variable with the block that declares it.
    pub scope: Span,
    pub variables: Vec<(EntityId, Span)>,
    /// As pragmas have left them at the end.
    pub warnings: crate::Warnings,
}

#[derive(Debug, Default)]
pub struct Label {
    pub name: Option<Name>,
    /// Of the definition, or else of the first use.
    pub span: Span,
    pub is_defined: bool,
    pub is_used: bool,
    /// The innermost guard in force at the label.
    pub guard: Option<GuardId>,
}

/// A stretch of a function that no jump may enter. Guards form a tree.
#[derive(Debug)]
pub struct Guard {
    pub parent: Option<GuardId>,
    pub exit: Exit,
    pub span: Span,
}

/// What happens when control leaves a guard.
#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Nothing,
    Evaluate(Expression),
    /// Sets the stack pointer back. A return need not.
    Release(Expression),
}

#[derive(Debug)]
pub enum Statement {
    Expression(Expression),
    Initialize(EntityId),
    /// Gives an array of variable size the memory at this address.
    Locate(EntityId, Expression),
    /// Holds until the end of the block.
    Enter(GuardId),
    Block(Vec<Statement>),
    /// The branches of an `else if` chain, then the last `else`.
    If(Vec<(Expression, Vec<Statement>)>, Vec<Statement>),
    Loop(Box<Loop>),
    /// Jumps to one of the labels in the statements that follow.
    Switch {
        value: Expression,
        cases: Vec<Case>,
        otherwise: LabelId,
    },
    Label(LabelId),
    Jump(LabelId, Span),
    ComputedJump(Expression),
    Return(Option<Expression>, Span),
    Assembly(Box<Assembly>),
}

#[derive(Debug)]
pub struct Loop {
    pub condition: Option<Expression>,
    pub tests_first: bool,
    pub body: Vec<Statement>,
    pub step: Option<Expression>,
    /// Where `continue` goes.
    pub next: LabelId,
    /// Where `break` goes.
    pub exit: LabelId,
}

/// The bits of the first and last value of a `case`.
#[derive(Debug)]
pub struct Case {
    pub first: u128,
    pub last: u128,
    pub label: LabelId,
}

#[derive(Debug)]
pub struct Assembly {
    pub operation: ir::Assembly,
    pub outputs: Vec<Expression>,
    pub inputs: Vec<AssemblyInput>,
    pub span: Span,
}

#[derive(Debug)]
pub enum AssemblyInput {
    Value(Expression),
    /// The value that the output with this index has beforehand.
    Output(usize),
}
