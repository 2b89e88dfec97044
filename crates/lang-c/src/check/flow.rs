//! Function bodies: labels, the jumps to them, `switch` and `return`.

use isacc_preprocess::Name;
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Checked, Checker, Destination};
use crate::tree::{
    Body, Case, Definition, EntityId, Exit, Expression, Form, Guard, GuardId, Label, LabelId, Statement,
};
use crate::types::{Kind, Qualifiers, Type};
use crate::warnings::Warning;

/// The function whose body is being read.
pub struct Function {
    /// Those of the blocks that have ended, each with its block.
    pub variables: Vec<(EntityId, Span)>,
    pub entity: EntityId,
    pub breaks: Option<LabelId>,
    pub continues: Option<LabelId>,
    /// How many loops are open, counting their tests and steps.
    pub loops: u32,
    result: Type,
    labels: FxHashMap<Name, LabelId>,
    /// Those of `labels`, and the local ones, in order of appearance.
    named_labels: Vec<LabelId>,
    addressed_labels: Vec<LabelId>,
    jumps: Vec<(LabelId, Option<GuardId>, Span)>,
    switches: Vec<Switch>,
}

impl Function {
    /// Whether code further down might run before the present place.
    pub fn may_repeat(&self) -> bool {
        self.loops > 0 || !self.named_labels.is_empty()
    }
}

struct Switch {
    value: Expression,
    guard: Option<GuardId>,
    cases: Vec<(Case, Span)>,
    default: Option<LabelId>,
}

impl Checker<'_> {
    /// The function around a construct that needs one.
    pub fn body(&mut self, span: Span) -> Checked<&mut Function> {
        if self.function.is_none() {
            self.error(span, "this is only allowed inside a function");
        }
        self.function.as_mut().ok_or(super::Reported)
    }

    pub fn start_function(&mut self, entity: EntityId, result: Type) {
        self.function = Some(Function {
            entity,
            breaks: None,
            continues: None,
            loops: 0,
            result,
            labels: FxHashMap::default(),
            named_labels: Vec::new(),
            addressed_labels: Vec::new(),
            jumps: Vec::new(),
            switches: Vec::new(),
            variables: Vec::new(),
        });
    }

    pub fn finish_function(&mut self, parameters: Vec<(EntityId, Type)>, statements: Vec<Statement>, end: Span) {
        let Some(mut function) = self.function.take() else { return };
        let scope = self.tree[function.entity].span.to(end);
        let variables = [self.variables_here(scope), function.variables].concat();
        for label in function.named_labels {
            let Label { name: Some(name), span, is_defined, is_used, .. } = self.tree[label] else { continue };
            if !is_defined {
                self.error(span, format!("there is no label `{}` in this function", self.text(name)));
            } else if !is_used {
                self.warn(Warning::UnusedLabel, span, format!("the label `{}` is never used", self.text(name)));
            }
        }
        for (label, from, span) in function.jumps {
            self.check_jump(from, self.tree[label].guard, span);
        }
        function.addressed_labels.sort_unstable_by_key(|label| label.as_u32());
        function.addressed_labels.dedup();
        let body = Body {
            parameters,
            statements,
            addressed_labels: function.addressed_labels,
            end,
            scope,
            variables,
            warnings: self.warnings,
        };
        self.tree[function.entity].definition = Definition::Function(Box::new(body));
    }

    fn check_jump(&mut self, from: Option<GuardId>, to: Option<GuardId>, span: Span) {
        let mut around = std::iter::successors(from, |&guard| self.tree[guard].parent);
        if let Some(entered) = to.filter(|&to| !around.any(|guard| guard == to)) {
            let message = "cannot jump into a statement expression, or past a variable array or a `cleanup` variable";
            self.report(Diagnostic::error(span, message).note_at(self.tree[entered].span, "the jump passes this"));
        }
    }

    pub fn enter_guard(&mut self, exit: Exit, span: Span) -> Statement {
        let guard = self.tree.guards.push(Guard { parent: self.guard, exit, span });
        self.guard = Some(guard);
        Statement::Enter(guard)
    }

    /// A label without a name, for `break`, `continue` or `case`.
    pub fn hidden_label(&mut self) -> LabelId {
        self.tree.labels.push(Label { guard: self.guard, ..Label::default() })
    }

    fn new_label(&mut self, name: Name, span: Span) -> Checked<LabelId> {
        let label = self.tree.labels.push(Label { name: Some(name), span, ..Label::default() });
        self.body(span)?.named_labels.push(label);
        Ok(label)
    }

    pub fn declare_local_label(&mut self, name: Name, span: Span) -> Checked<()> {
        let label = self.new_label(name, span)?;
        self.local_labels.bind(name, label);
        Ok(())
    }

    fn label(&mut self, name: Name, span: Span) -> Checked<LabelId> {
        if let Some(label) = self.local_labels.find(name).or(self.body(span)?.labels.get(&name).copied()) {
            return Ok(label);
        }
        let label = self.new_label(name, span)?;
        self.body(span)?.labels.insert(name, label);
        Ok(label)
    }

    pub fn define_label(&mut self, name: Name, may_be_unused: bool, span: Span) -> Checked<Statement> {
        let label = self.label(name, span)?;
        if self.tree[label].is_defined {
            let error = Diagnostic::error(span, format!("the label `{}` is defined twice", self.text(name)));
            self.report(error.note_at(self.tree[label].span, "first defined here"));
        }
        let is_used = self.tree[label].is_used || may_be_unused;
        self.tree[label] = Label { name: Some(name), span, is_defined: true, is_used, guard: self.guard };
        Ok(Statement::Label(label))
    }

    pub fn goto(&mut self, name: Name, span: Span) -> Checked<Statement> {
        let (label, guard) = (self.label(name, span)?, self.guard);
        self.tree[label].is_used = true;
        self.body(span)?.jumps.push((label, guard, span));
        Ok(Statement::Jump(label, span))
    }

    pub fn label_address(&mut self, name: Name, span: Span) -> Checked<Expression> {
        let label = self.label(name, span)?;
        self.tree[label].is_used = true;
        if self.types.layout.code_pointer > self.types.layout.pointer {
            return self.fail(span, "on this target a `void *` is too narrow for the address of a label");
        }
        self.body(span)?.addressed_labels.push(label);
        Ok(self.add(Form::LabelAddress(label), Type::VOID_POINTER, span))
    }

    pub fn computed_goto(&mut self, target: Expression) -> Checked<Statement> {
        let pointer = self.types.pointer(Type::VOID.qualified(Qualifiers::CONST));
        Ok(Statement::ComputedJump(self.coerce(target, pointer, Destination::Argument(0))?))
    }

    pub fn return_statement(&mut self, operand: Option<Expression>, span: Span) -> Checked<Statement> {
        let result = self.body(span)?.result;
        let value = match operand {
            None if result.is_void() => None,
            None => {
                self.warn(
                    Warning::Constraint,
                    span,
                    format!("this `return` needs a value of type `{}`", self.show(result)),
                );
                None
            }
            Some(operand) if result.is_void() => {
                if !self.type_of(operand).is_void() {
                    self.warn(Warning::Constraint, span, "this `return` has a value, but the function returns `void`");
                }
                Some(self.cast(operand, result, span)?)
            }
            Some(operand) => Some(self.coerce(operand, result, Destination::Return)?),
        };
        value.inspect(|&value| self.lint_returned(value));
        Ok(Statement::Return(value, span))
    }

    pub fn start_switch(&mut self, value: Expression, span: Span) -> Checked<()> {
        let guard = self.guard;
        self.body(span)?.switches.push(Switch { value, guard, cases: Vec::new(), default: None });
        Ok(())
    }

    /// A `case` with its first and last value, or without them, `default`.
    pub fn case(&mut self, values: Option<(Expression, Expression)>, span: Span) -> Checked<Statement> {
        let Some(&Switch { value, guard, default, .. }) = self.body(span)?.switches.last() else {
            return self.fail(span, "this label is not inside a `switch`");
        };
        self.check_jump(guard, self.guard, span);
        let (label, of) = (self.hidden_label(), self.type_of(value));
        let mut bits = |bound| {
            self.require_constant(bound, "a `case` value")?;
            self.lint_narrowed_constant(bound, of, self.types.width(of));
            let converted = self.convert(bound, of);
            Ok(self.evaluator(false).value(converted).map_or(0, |constant| constant.bits))
        };
        let case = match values {
            Some((first, last)) if first == last => {
                bits(first).map(|first| Some(Case { first, last: first, label }))?
            }
            Some((first, last)) => Some(Case { first: bits(first)?, last: bits(last)?, label }),
            None if default.is_some() => return self.fail(span, "this `switch` already has a `default`"),
            None => None,
        };
        if let Some(switch) = self.body(span)?.switches.last_mut() {
            match case {
                Some(case) => switch.cases.push((case, span)),
                None => switch.default = Some(label),
            }
        }
        Ok(Statement::Label(label))
    }

    /// The jump of a `switch`, whose operand had the type `declared` before promotion.
    pub fn finish_switch(&mut self, declared: Type, exit: LabelId, span: Span) -> Checked<Statement> {
        let Switch { value, mut cases, default, .. } = self.body(span)?.switches.pop().ok_or(super::Reported)?;
        let integer = self.types.arithmetic_integer(self.type_of(value));
        let order = |bits: u128| if integer.signed { bits ^ isacc_bits::sign_bit(integer.width) } else { bits };
        cases.retain(|(case, _)| order(case.first) <= order(case.last));
        cases.sort_by_key(|(case, _)| order(case.first));
        for pair in cases.windows(2).filter(|pair| order(pair[1].0.first) <= order(pair[0].0.last)) {
            let error =
                Diagnostic::error(pair[1].1, format!("there are two cases for {}", integer.value(pair[1].0.first)));
            self.report(error.note_at(pair[0].1, "the other is here"));
        }
        if let (Kind::Enum(id), None) = (self.types.kind(declared), default) {
            let is_missing = |&&(_, value): &&(Name, i128)| {
                let after = cases.partition_point(|(case, _)| integer.value(case.first) <= value);
                cases[..after].last().is_none_or(|(case, _)| integer.value(case.last) < value)
            };
            if let Some(&(name, _)) = self.types.enums[id].values.iter().find(is_missing) {
                self.warn(Warning::Switch, span, format!("this `switch` has no case for `{}`", self.text(name)));
            }
        }
        Ok(Statement::Switch {
            value,
            cases: cases.into_iter().map(|(case, _)| case).collect(),
            otherwise: default.unwrap_or(exit),
        })
    }
}
