//! Warnings about code that is valid but probably not what was meant.

use isacc_bits::{Binary, Width};
use isacc_source::Span;

use super::{Checker, Operator};
use crate::tree::{BinaryOperation, Definition, EntityId, Expression, Flag, Form, Node, Storage};
use crate::types::{Integer, Length, Qualifiers, Type};
use crate::warnings::Warning;

impl Checker<'_> {
    /// Warns about how something is written, unless a macro or a system header wrote it.
    fn warn_of_style(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        if !self.quiet {
            self.warn(warning, span, message);
        }
    }

    pub(super) fn lint_discarded(&mut self, value: Expression) {
        let Node { form, of, span, has_effect, .. } = self.tree[value];
        match form {
            _ if of.is_void() => {}
            Form::Comma(_, last) => self.lint_discarded(last),
            Form::Call(callee, _) => {
                let insists = |&function: &EntityId| self.tree[function].attributes.has(Flag::WarnUnusedResult);
                if let Some(function) = self.tree.callee(callee).filter(insists) {
                    self.warn(
                        Warning::UnusedResult,
                        span,
                        format!("the result of `{}` should be used", self.name_of(function)),
                    );
                }
            }
            Form::Binary(..) => self.warn_of_style(Warning::UnusedValue, span, "this value is computed but not used"),
            _ if !has_effect => self.warn_of_style(Warning::UnusedValue, span, "this expression has no effect"),
            _ => {}
        }
    }

    pub fn lint_tested_assignment(&mut self, condition: Expression) {
        if let Node { form: Form::Assign(..), parenthesized: false, span, .. } = self.tree[condition] {
            let message = "this condition assigns; write `==` to compare, or add parentheses";
            self.warn_of_style(Warning::Parentheses, span, message);
        }
    }

    pub(super) fn lint_tested_address(&mut self, value: Expression) {
        if let Form::Address(place) = self.tree[value].form
            && let Form::Entity(entity) = self.tree[place].form
            && !self.tree[entity].attributes.has(Flag::Weak)
        {
            let message = format!("the address of `{}` is never null", self.name_of(entity));
            self.warn_of_style(Warning::Address, self.span_of(value), message);
        }
    }

    /// `inner` is an operator that stands without parentheses in an operand of `outer`.
    pub fn lint_precedence(&mut self, outer: Operator, inner: Operator, operand: Span) {
        use Operator::*;
        let is_sum = matches!(inner, Add | Subtract);
        let misleads = match outer {
            ShiftLeft | ShiftRight => is_sum,
            BitAnd | BitXor | BitOr => {
                is_sum || inner.comparison().is_some() || (inner != outer && matches!(inner, BitAnd | BitXor))
            }
            Or => inner == And,
            _ => outer.comparison().is_some() && inner.comparison().is_some(),
        };
        if misleads {
            let message = format!("`{}` is applied before `{}`; add parentheses", inner.text(), outer.text());
            self.warn_of_style(Warning::Parentheses, operand, message);
        }
    }

    pub(super) fn lint_comparison(&mut self, operator: Operator, left: Expression, right: Expression, span: Span) {
        if operator.comparison().is_none() {
            return;
        }
        let is_truth = |value: Expression| {
            use BinaryOperation::*;
            self.type_of(value) == Type::BOOL
                || matches!(
                    self.tree[value].form,
                    Form::Not(_) | Form::And(..) | Form::Or(..) | Form::Binary(Compare(_) | FloatCompare(_), ..)
                )
        };
        let (left_is_truth, right_is_truth) = (is_truth(left), is_truth(right));
        if matches!(self.tree[left], Node { form: Form::Not(_), parenthesized: false, .. }) && !right_is_truth {
            self.warn_of_style(
                Warning::LogicalNotParentheses,
                span,
                "`!` applies only to the left side of this comparison",
            );
        }
        let common = self.common_type(left, right);
        let Some(common) = self.types.integer(common) else { return };
        for (value, other, is_truth) in [(left, right, left_is_truth), (right, left, right_is_truth)] {
            let own = self.types.arithmetic_integer(self.type_of(value));
            let may_be_negative = own.signed && !is_truth && self.known_integer(value).is_none_or(|value| value < 0);
            if !common.signed && may_be_negative {
                self.warn_of_style(Warning::SignCompare, span, "this compares a signed integer with an unsigned one");
            } else if let (None, Some(bound)) = (self.known_integer(value), self.known_integer(other)) {
                let tests_sign =
                    bound == 0 && value == left && matches!(operator, Operator::Less | Operator::GreaterOrEqual);
                if (tests_sign && !own.signed) || (common.holds(bound) && !own.holds(bound)) {
                    let message = format!("the range of `{}` decides this comparison", self.show(self.type_of(value)));
                    self.warn_of_style(Warning::TypeLimits, span, message);
                }
            }
        }
    }

    pub(super) fn lint_shift(&mut self, value: Expression, count: Expression) {
        let (of, span) = (self.type_of(value), self.span_of(count));
        let width = self.types.width(of);
        match self.known_integer(count) {
            Some(..0) => self.warn_if_run(Warning::ShiftCountNegative, span, "the shift count is negative"),
            Some(count) if count >= width.into() => {
                let message = format!("shifting by {count}, but `{}` has only {width} bits", self.show(of));
                self.warn_if_run(Warning::ShiftCountOverflow, span, message);
            }
            _ => {}
        }
    }

    pub(super) fn lint_constant_operands(
        &mut self,
        operation: BinaryOperation,
        left: Expression,
        right: Expression,
        span: Span,
    ) {
        let (BinaryOperation::Integer(operation), Some(second)) = (operation, self.known_integer(right)) else {
            return;
        };
        if operation.is_division() && second == 0 {
            return self.warn_if_run(Warning::DivisionByZero, span, "division by zero");
        }
        let Some(first) = self.known_integer(left) else { return };
        let exact = match operation {
            Binary::Add => first.checked_add(second),
            Binary::Subtract => first.checked_sub(second),
            Binary::Multiply => first.checked_mul(second),
            Binary::DivideSigned => first.checked_div(second),
            _ => return,
        };
        let integer = self.types.arithmetic_integer(self.type_of(left));
        if integer.signed && !exact.is_some_and(|exact| integer.holds(exact)) {
            let message = format!("this overflows `{}`, which has {} bits", integer.name(), integer.width);
            self.warn_if_run(Warning::Overflow, span, message);
        }
    }

    /// Warns of a constant that fits `width` bits neither as signed nor as unsigned.
    pub(super) fn lint_narrowed_constant(&mut self, value: Expression, to: Type, width: Width) {
        let (Some(number), Some(integer)) = (self.known_integer(value), self.types.integer(to)) else { return };
        let narrowed = Integer { width, ..integer };
        if to.plain() != Type::BOOL && !(Integer { signed: number < 0, ..narrowed }).holds(number) {
            let result = narrowed.value(isacc_bits::wrap(number, width));
            self.warn_if_run(
                Warning::Overflow,
                self.span_of(value),
                format!("{number} becomes {result} in {width} bits"),
            );
        }
    }

    /// Warns where an address loses bits: in a narrow integer, or between pointers to code and to data.
    pub(super) fn lint_narrowed_address(&mut self, value: Expression, to: Type) {
        let from = self.type_of(value);
        if self.types.is_pointer(from)
            && (1..self.types.width(from)).contains(&self.types.width(to))
            && to != Type::BOOL
            && self.tree.as_constant(value).is_none()
        {
            let message = format!("`{}` is too narrow for every `{}`", self.show(to), self.show(from));
            self.warn_if_run(Warning::PointerToIntCast, self.span_of(value), message);
        }
    }

    /// One past the end is let through, because its address may be taken, and so are the
    /// short arrays that stand for flexible members.
    pub(super) fn lint_index(&mut self, array: Expression, index: Expression) {
        if let (Some((_, Length::Fixed(length))), Some(number)) =
            (self.types.element(self.type_of(array)), self.known_integer(index))
            && !(0..=length.into()).contains(&number)
            && (length > 1 || !matches!(self.tree[array].form, Form::Member(..)))
        {
            self.warn_of_index(number, length, self.span_of(index));
        }
    }

    /// The case that [`Self::lint_index`] lets through, now that the element is known to be accessed.
    pub(super) fn lint_access(&mut self, place: Expression) {
        if let Form::Dereference(address) = self.tree[place].form
            && let Form::Binary(BinaryOperation::Integer(Binary::Add), start, offset) = self.tree[address].form
            && let Form::Address(array) = self.tree[start].form
            && let Some((_, Length::Fixed(length @ 2..))) = self.types.element(self.type_of(array))
            && self
                .tree
                .as_constant(offset)
                .is_some_and(|offset| Some(offset as u64) == self.types.size(self.type_of(array)))
        {
            self.warn_of_index(length.into(), length, self.span_of(place));
        }
    }

    fn warn_of_index(&mut self, index: i128, length: u64, span: Span) {
        self.warn_if_run(
            Warning::ArrayBounds,
            span,
            format!("index {index} is outside this array of {length} elements"),
        );
    }

    pub(super) fn lint_returned(&mut self, value: Expression) {
        if self.types.is_pointer(self.type_of(value))
            && let Some(entity) = self.tree.addressed(value).and_then(|place| self.tree.root(place))
            && self.tree[entity].storage == Storage::Automatic
        {
            let message = format!("`{}` no longer exists when the caller gets its address", self.name_of(entity));
            self.warn(Warning::ReturnLocalAddress, self.span_of(value), message);
        }
    }

    /// Warns about the variables of the scope that is about to close.
    pub fn lint_scope(&mut self, parameters: &[EntityId]) {
        let locals: smallvec::SmallVec<[EntityId; 8]> = self.locals_here().collect();
        let named = parameters.iter().filter(|&&parameter| self.tree[parameter].name.is_some()).count();
        for (position, entity) in locals.into_iter().enumerate() {
            // A statement that was given up may have held the missing use.
            if self.errors == 0 {
                self.lint_usage(entity, position < named);
            }
        }
    }

    /// Looks back over all the uses of something that no other file can see.
    pub(super) fn lint_usage(&mut self, id: EntityId, is_parameter: bool) {
        let entity = &self.tree[id];
        let (usage, span, is_automatic) = (entity.usage, entity.span, entity.storage == Storage::Automatic);
        let is_special = entity.attributes.assembly_name.is_some() || entity.of.is(Qualifiers::VOLATILE);
        if let Some((read, may_repeat)) = usage.early_read
            && is_automatic
            && !is_special
            && !(may_repeat && usage.written)
            && self.types.is_scalar(entity.of)
        {
            return self.warn(Warning::Uninitialized, read, format!("`{}` is read before it is set", self.name_of(id)));
        }
        let attributes = &entity.attributes;
        let is_exempt =
            [Flag::Unused, Flag::Used, Flag::Library, Flag::Inline].iter().any(|&flag| attributes.has(flag))
                || attributes.cleanup.is_some()
                || attributes.constructor.or(attributes.destructor).is_some()
                || (entity.storage == Storage::Internal && entity.of.is(Qualifiers::CONST));
        let (warning, problem) = match entity.definition {
            _ if is_exempt || entity.name.is_none() => return,
            _ if usage.named && !usage.read && is_automatic && !is_parameter => {
                (Warning::UnusedButSet, "is set but never read")
            }
            _ if usage.named => return,
            _ if is_parameter => (Warning::UnusedParameter, "is an unused parameter"),
            Definition::Function(_) => (Warning::UnusedFunction, "is defined but never used"),
            _ if self.types.is_function(entity.of) => {
                (Warning::UnusedFunction, "is declared `static` but never defined")
            }
            _ => (Warning::UnusedVariable, "is never used"),
        };
        self.warn(warning, span, format!("`{}` {problem}", self.name_of(id)));
    }
}
