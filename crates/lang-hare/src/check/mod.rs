//! From syntax to the typed tree.
//!
//! Declarations may come in any order, so each is resolved when it is first needed. Expressions are
//! checked from the top down with a *hint*, the type that their context would like, which shapes
//! literals and branches; the context then converts what it was given.

mod access;
mod aggregate;
mod binding;
mod call;
mod control;
mod convert;
mod declare;
mod entity;
mod expression;
mod loops;
mod memory;
mod names;
mod operator;
mod resolve;
mod switch;
mod tagged;
mod written;

use cranelift_entity::PrimaryMap;
use isacc_source::{Diagnostic, Diagnostics, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::{Form, GlobalId, LabelId, LocalId, Node, Reason, Tree, node};
use crate::types::{NamedId, Type, Types};
use crate::{Options, Unit, constant, syntax};
use control::Frame;
use entity::{Entity, EntityId, Meaning};
use names::{FileScope, UnitScope};

/// A mistake that is among the diagnostics already.
#[derive(Clone, Copy)]
pub struct Reported;

pub type Checked<T = Node> = Result<T, Reported>;

/// How deep the checker may be in expressions and in the declarations that they need, taken together.
const DEEPEST_WORK: usize = 5 * crate::DEEPEST_NESTING;
const MOST_ERRORS: usize = 50;

pub struct Checker<'a> {
    pub tree: Tree,
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    units: Vec<UnitScope<'a>>,
    files: Vec<FileScope<'a>>,
    entities: PrimaryMap<EntityId, Entity<'a>>,
    named_entities: PrimaryMap<NamedId, EntityId>,
    global_entities: FxHashMap<GlobalId, EntityId>,
    default_values: Vec<Node>,
    /// While a module's types are being resolved, those whose validity has to wait for the others.
    unvalidated: Option<Vec<(Type, Span)>>,
    valid: FxHashSet<Type>,
    context: Context<'a>,
    depth: usize,
    /// Locals and labels are numbered across the program.
    numbered: u32,
}

/// Where in the program the checker is.
#[derive(Default)]
struct Context<'a> {
    file: usize,
    /// The enum whose values are in scope.
    enumeration: Option<EntityId>,
    function: Option<GlobalId>,
    locals: Vec<(&'a str, Checked<Meaning>)>,
    frames: Vec<Frame<'a>>,
}

/// Checks every unit that is not trusted. `files` has each unit's defines, then its files.
pub fn program<'a>(
    units: &'a [Unit],
    mut files: &'a [syntax::File<'a>],
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
) -> Option<Checker<'a>> {
    let mut checker = Checker {
        tree: Tree { types: Types::new(options.layout.clone()), globals: PrimaryMap::new(), exits: PrimaryMap::new() },
        options,
        diagnostics,
        units: Vec::new(),
        files: Vec::new(),
        entities: PrimaryMap::new(),
        named_entities: PrimaryMap::new(),
        global_entities: FxHashMap::default(),
        default_values: Vec::new(),
        unvalidated: None,
        valid: FxHashSet::default(),
        context: Context::default(),
        depth: 0,
        numbered: 0,
    };
    for unit in units {
        let defines = files.split_off(..unit.defines.len())?;
        checker.unit(unit, defines, files.split_off(..unit.files.len())?).ok()?;
    }
    Some(checker)
}

impl<'a> Checker<'a> {
    fn types(&self) -> &Types {
        &self.tree.types
    }

    fn show(&self, of: Type) -> String {
        self.types().show(of)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        if !self.has_given_up() {
            self.diagnostics.push(diagnostic);
        }
        if self.diagnostics.0.len() == MOST_ERRORS {
            self.diagnostics.push(Diagnostic::unplaced(format!("stopped after {MOST_ERRORS} errors")));
        }
        Reported
    }

    fn has_given_up(&self) -> bool {
        self.diagnostics.0.len() > MOST_ERRORS
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::error(span, message)))
    }

    /// Fails with "`rule`, not `the type`".
    fn refuse<T>(&mut self, span: Span, rule: &str, of: Type) -> Checked<T> {
        self.fail(span, format!("{rule}, not {}", self.show(of)))
    }

    fn deeper<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.has_given_up() {
            return Err(Reported);
        }
        if self.depth == DEEPEST_WORK {
            return self.fail(
                span,
                format!("expressions and declarations depend on each other more than {DEEPEST_WORK} deep"),
            );
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Works at the top level of a file.
    fn in_file<T>(&mut self, file: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, Context { file, ..Context::default() });
        let result = work(self);
        self.context = outer;
        result
    }

    /// Forgets the names that `work` binds.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.context.locals.len();
        let result = work(self);
        self.context.locals.truncate(count);
        result
    }

    fn new_local(&mut self) -> LocalId {
        self.numbered += 1;
        LocalId(self.numbered)
    }

    fn new_label(&mut self) -> LabelId {
        LabelId(self.new_local().0)
    }

    fn evaluate(&mut self, expression: &Node) -> Checked {
        constant::evaluate(self.types(), expression).map_err(|error| self.report(error))
    }

    /// Works out at once an operation whose operands are literals, unless that fails.
    fn folded(&self, form: Form, of: Type, span: Span) -> Node {
        let is_literal = |operand: &Node| matches!(operand.form, Form::Integer(_) | Form::Float(_));
        let folds = match &form {
            Form::Unary(_, operand) | Form::Convert(operand) => is_literal(operand),
            Form::Binary(_, left, right) => is_literal(left) && is_literal(right),
            _ => false,
        };
        let whole = node(form, of, span);
        if folds && self.types().flexible(of).is_none() {
            constant::evaluate(self.types(), &whole).unwrap_or(whole)
        } else {
            whole
        }
    }
}

fn nothing(span: Span) -> Node {
    node(Form::Nothing, Type::VOID, span)
}

fn size_literal(value: u64, span: Span) -> Node {
    node(Form::Integer(value.into()), Type::SIZE, span)
}

/// What stands where control cannot arrive in a correct program.
fn unreachable(span: Span) -> Node {
    node(Form::Abort(Reason::Unreachable), Type::NEVER, span)
}

/// Does `steps`, then gives `last`.
fn sequence(steps: impl IntoIterator<Item = Node>, last: Node, span: Span) -> Node {
    let of = last.of;
    node(Form::Sequence(steps.into_iter().chain([last]).collect()), of, span)
}

/// Does `action`, which does not come back, if `condition` is false.
fn unless(condition: Node, action: Node) -> Node {
    let span = action.span;
    node(Form::Choose(vec![(condition, nothing(span))], action), Type::VOID, span)
}
