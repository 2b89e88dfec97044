//! The meaning of C: scopes, constraints, conversions and warnings.
//!
//! The parser calls the [`Checker`] for each construct as it is read, because C cannot be parsed
//! without knowing what names mean. The checker knows nothing of tokens, and builds the tree.

mod assembly;
mod atomic;
mod builtin;
mod call;
mod convert;
mod declare;
mod float;
mod flow;
mod format;
mod initializer;
mod library;
mod lint;
mod operator;
mod place;
mod scope;

use isacc_bits::{mask, wrap};
use isacc_preprocess::{Name, Names};
use isacc_source::{Diagnostic, Diagnostics, Severity, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub use assembly::{AssemblyOperand, AssemblyText};
pub use builtin::Builtin;
pub use convert::Destination;
pub use declare::{Declaration, StorageClass};
pub use flow::Function;
pub use initializer::{Cursor, Filling, Subobject};
pub use library::is_library_builtin;
pub use operator::Operator;
pub use scope::{Binding, Scoped};

use crate::Options;
use crate::constant::Evaluator;
use crate::tree::{
    Attributes, Definition, Entity, EntityId, Expression, Form, GuardId, LabelId, Node, Storage, Tree, Usage,
};
use crate::types::{Qualifiers, Type, Types};
use crate::warnings::{Warning, Warnings};

/// The greatest height of an expression; `a + b + ...` grows by one with each term.
const TALLEST_EXPRESSION: u32 = 50_000;

/// Shows that an error has been reported, and that the construct was given up.
#[derive(Debug)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

pub struct Checker<'a> {
    pub options: &'a Options,
    pub names: Names,
    pub types: Types,
    pub tree: Tree,
    pub warnings: Warnings,
    pub diagnostics: &'a mut Diagnostics,
    pub errors: usize,
    pub ordinary: Scoped<Binding>,
    pub tags: Scoped<Type>,
    /// Labels declared with `__label__`.
    pub local_labels: Scoped<LabelId>,
    /// The guard that was in force as each open scope began.
    scope_guards: Vec<Option<GuardId>>,
    pub guard: Option<GuardId>,
    pub function: Option<Function>,
    /// Assignments to the hidden lengths of variable arrays, until something takes them to run.
    pub lengths: Vec<Expression>,
    /// How many operands around this place never run.
    pub unevaluated: u32,
    /// The last token came from a macro or a system header.
    pub quiet: bool,
    /// The height of the tallest expression so far, for the statement expression around it.
    pub tallest: u32,
    /// The names in `#pragma weak`.
    pub weak_names: Vec<Name>,
    /// Everything with linkage, in or out of scope.
    linked: FxHashMap<Name, EntityId>,
    /// Library functions that were called as `__builtin_` names.
    library: FxHashMap<Name, EntityId>,
    undeclared: FxHashSet<Name>,
    variadic_list: Type,
}

impl<'a> Checker<'a> {
    pub fn new(options: &'a Options, names: Names, diagnostics: &'a mut Diagnostics) -> Checker<'a> {
        let mut checker = Checker {
            options,
            names,
            types: Types::new(options.layout.clone()),
            tree: Tree::default(),
            warnings: options.warnings,
            diagnostics,
            errors: 0,
            ordinary: Scoped::default(),
            tags: Scoped::default(),
            local_labels: Scoped::default(),
            scope_guards: Vec::new(),
            guard: None,
            function: None,
            lengths: Vec::new(),
            unevaluated: 0,
            quiet: false,
            tallest: 0,
            weak_names: Vec::new(),
            linked: FxHashMap::default(),
            library: FxHashMap::default(),
            undeclared: FxHashSet::default(),
            variadic_list: Type::VOID_POINTER,
        };
        checker.declare_builtin_types();
        checker
    }

    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.diagnostics.push(diagnostic);
        Reported
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(span, message))
    }

    pub fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.error(span, message))
    }

    pub fn warn(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        if let Some(diagnostic) = self.warnings.diagnostic(warning, span, &message.into()) {
            self.report(diagnostic);
        }
    }

    /// Warns about what happens when code runs, unless it never does.
    fn warn_if_run(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        if self.unevaluated == 0 {
            self.warn(warning, span, message);
        }
    }

    pub fn text(&self, name: Name) -> &str {
        self.names.text(name)
    }

    pub fn name_of(&self, entity: EntityId) -> &str {
        self.tree[entity].name.map_or("(unnamed)", |name| self.text(name))
    }

    pub fn show(&self, of: Type) -> String {
        self.types.show(of, &self.names)
    }

    /// Fails with a message that ends in the type of an expression.
    pub fn wrong_type<T>(&mut self, expression: Expression, wanted: &str) -> Checked<T> {
        self.fail(self.span_of(expression), format!("{wanted}, not `{}`", self.show(self.type_of(expression))))
    }

    pub fn type_of(&self, expression: Expression) -> Type {
        self.tree[expression].of
    }

    pub fn span_of(&self, expression: Expression) -> Span {
        self.tree[expression].span
    }

    pub fn evaluator(&self, reads_constants: bool) -> Evaluator<'_> {
        Evaluator { tree: &self.tree, types: &self.types, reads_constants }
    }

    /// Adds a node, or the constant to which it folds.
    pub fn add(&mut self, form: Form, of: Type, span: Span) -> Expression {
        let form = self.evaluator(false).fold(form, of).map_or(form, Form::Constant);
        let mut node = Node { form, of, span, height: 1, has_effect: false, parenthesized: false };
        match form {
            Form::Assign(..) | Form::Update { .. } | Form::Call(..) | Form::Intrinsic(..) => node.has_effect = true,
            Form::Sequence(..) => (node.has_effect, node.height) = (true, self.tallest + 1),
            Form::Read(place) => node.has_effect = self.type_of(place).is(Qualifiers::VOLATILE),
            _ => {}
        }
        for operand in self.tree.operands(form) {
            node.height = node.height.max(self.tree[operand].height + 1);
            node.has_effect |= self.tree[operand].has_effect;
        }
        if node.height > TALLEST_EXPRESSION {
            self.error(span, format!("an expression may be at most {TALLEST_EXPRESSION} operators deep"));
            (node.form, node.height) = (Form::Old, 1);
        }
        self.tallest = self.tallest.max(node.height);
        self.tree.nodes.push(node)
    }

    pub fn constant(&mut self, of: Type, bits: u128, span: Span) -> Expression {
        self.add(Form::Constant(bits & mask(self.types.width(of))), of, span)
    }

    pub fn integer(&mut self, of: Type, value: i128, span: Span) -> Expression {
        self.constant(of, wrap(value, self.types.width(of)), span)
    }

    /// The value of an integer that has been folded.
    pub fn known_integer(&self, expression: Expression) -> Option<i128> {
        Some(self.types.integer(self.type_of(expression))?.value(self.tree.as_constant(expression)?))
    }

    /// The value of an integer constant expression; the `offsetof` of old programs is one too.
    pub fn constant_integer(&self, expression: Expression) -> Option<i128> {
        let integer = self.types.integer(self.type_of(expression))?;
        Some(integer.value(self.evaluator(false).value(expression)?.as_number()?))
    }

    pub fn require_constant(&mut self, expression: Expression, what: &str) -> Checked<i128> {
        let found = self.constant_integer(expression);
        found.ok_or_else(|| self.error(self.span_of(expression), format!("{what} must be an integer constant")))
    }

    pub fn add_entity(&mut self, name: Option<Name>, of: Type, storage: Storage, span: Span) -> EntityId {
        let (attributes, usage) = (Attributes::default(), Usage::default());
        self.tree.entities.push(Entity { name, of, span, storage, attributes, definition: Definition::Declared, usage })
    }

    /// A hidden variable that holds a value: the assignment to it, and a read of it.
    pub fn temporary(&mut self, value: Expression) -> (Expression, Expression) {
        let Node { of, span, .. } = self.tree[value];
        if self.tree.as_constant(value).is_some() {
            return (value, value);
        }
        let entity = self.add_entity(None, of, Storage::Automatic, span);
        let place = self.add(Form::Entity(entity), of, span);
        (self.add(Form::Assign(place, value), of, span), self.add(Form::Read(place), of, span))
    }

    /// Evaluates `first` for its effects, if it has any, and then gives `value`.
    pub fn after(&mut self, first: Expression, value: Expression) -> Expression {
        let Node { of, span, .. } = self.tree[value];
        if self.tree[first].has_effect { self.add(Form::Comma(first, value), of, span) } else { value }
    }

    /// Computes the pending lengths from `mark` on before a value.
    pub fn after_lengths(&mut self, mark: usize, value: Expression) -> Expression {
        self.lengths.split_off(mark).into_iter().rev().fold(value, |value, length| self.after(length, value))
    }
}
