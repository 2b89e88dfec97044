//! Expressions, in three contexts: for their value, for their effects, and as a branch.

use isacc_bits::{Comparison, FloatComparison, FloatConversion};
use isacc_ir::{self as ir, Block, BuildBlocks, Likelihood, Operation, Terminator, Value};

use super::builder::Builder;
use crate::tree::{BinaryOperation, Expression, Form, UnaryOperation};

impl Builder<'_, '_> {
    /// The value of a scalar.
    pub fn value(&mut self, expression: Expression) -> Value {
        let outer = std::mem::replace(&mut self.span, self.tree[expression].span);
        let value = self.compute(expression);
        self.span = outer;
        value
    }

    fn compute(&mut self, expression: Expression) -> Value {
        let node = &self.tree[expression];
        let of = self.types.lowered(node.of);
        match node.form {
            Form::Constant(bits) => self.function.constant(of, bits),
            Form::Read(place) => {
                let place = self.place(place);
                self.load(place)
            }
            Form::Address(place) => self.address(place),
            Form::LabelAddress(label) => {
                let address = self
                    .function
                    .floating(Operation::Symbol(self.unit.labels[&label]), self.types.layout.code_pointer_type());
                self.resize(address, of, false)
            }
            Form::Convert(inner) => {
                let value = self.value(inner);
                self.convert(value, self.tree[inner].of, node.of)
            }
            Form::Unary(operation, inner) => {
                let operation = match operation {
                    UnaryOperation::Integer(operation) => Operation::Unary(operation),
                    UnaryOperation::Float(operation) => Operation::FloatUnary(operation),
                    UnaryOperation::Reinterpret => Operation::FloatConvert(FloatConversion::Reinterpret),
                };
                let value = self.value(inner);
                self.emit(operation, &[value], of)
            }
            Form::Binary(BinaryOperation::Integer(operation), left, right) => {
                self.binary(Operation::Binary(operation), left, right, of)
            }
            Form::Binary(BinaryOperation::Float(operation), left, right) => {
                self.binary(Operation::FloatBinary(operation), left, right, of)
            }
            Form::Binary(..) | Form::Not(_) => {
                let truth = self.truth(expression, true);
                self.resize(truth, of, false)
            }
            Form::And(..) | Form::Or(..) => {
                self.merge(expression, of, |builder, holds| builder.function.constant(of, holds.into()))
            }
            Form::Conditional(condition, then, otherwise) => {
                self.merge(condition, of, |builder, holds| builder.value(if holds { then } else { otherwise }))
            }
            Form::Comma(first, last) => {
                self.effect(first);
                self.value(last)
            }
            Form::Expect(inner, _) => self.value(inner),
            Form::Assign(target, value) => {
                let (value, place) = (self.value(value), self.place(target));
                self.store(place, value);
                self.stored(place, value)
            }
            Form::Update { target, operand, result, yields_old } => self.update(target, operand, result, yields_old),
            Form::Old => self.update.expect("only the result of an update mentions its old value").0,
            Form::Operand => self.update.expect("only the result of an update mentions its operand").1,
            Form::Call(..) => self.call(expression, None),
            Form::Intrinsic(intrinsic, arguments) => self.intrinsic(intrinsic, &self.tree[arguments], node.of),
            Form::Sequence(statements, Some(last)) => self.sequence(statements, |builder| builder.value(last)),
            Form::Entity(_)
            | Form::String(_)
            | Form::Literal(_)
            | Form::Dereference(_)
            | Form::Member(..)
            | Form::Sequence(_, None) => {
                unreachable!("the checker reads every place that is used as a scalar")
            }
        }
    }

    fn binary(&mut self, operation: Operation, left: Expression, right: Expression, of: ir::Type) -> Value {
        let operands = [self.value(left), self.value(right)];
        self.emit(operation, &operands, of)
    }

    fn update(&mut self, target: Expression, operand: Expression, result: Expression, yields_old: bool) -> Value {
        let (operand, place) = (self.value(operand), self.place(target));
        self.critical(place.is_atomic(), |builder| {
            let old = builder.load_unordered(place);
            builder.update = Some((old, operand));
            let new = builder.value(result);
            builder.store_unordered(place, new);
            if yields_old { old } else { builder.stored(place, new) }
        })
    }

    /// Evaluates an expression of any type, and drops its value.
    pub fn effect(&mut self, expression: Expression) {
        let node = &self.tree[expression];
        if !node.has_effect {
            return;
        }
        self.span = node.span;
        match node.form {
            Form::Convert(inner) => self.effect(inner),
            Form::Comma(first, last) => {
                self.effect(first);
                self.effect(last);
            }
            Form::Conditional(condition, then, otherwise) => {
                self.choose(condition, |builder, holds| builder.effect(if holds { then } else { otherwise }));
            }
            Form::Sequence(statements, last) => {
                self.sequence(statements, |builder| last.into_iter().for_each(|last| builder.effect(last)))
            }
            Form::Assign(target, value) if self.types.is_scalar(node.of) => {
                let (value, place) = (self.value(value), self.place(target));
                self.store(place, value);
            }
            Form::Intrinsic(..) => _ = self.value(expression),
            Form::Call(..) if node.of.is_void() => _ = self.value(expression),
            Form::Read(place) if node.of.is_void() => _ = self.address(place),
            form if form.is_place() || !self.types.is_scalar(node.of) => _ = self.address(expression),
            _ => _ = self.value(expression),
        }
    }

    /// Whether a scalar is other than zero, or without `holds`, whether it is zero.
    fn truth(&mut self, expression: Expression, holds: bool) -> Value {
        let node = &self.tree[expression];
        let oriented =
            |comparison: Comparison| Operation::Compare(if holds { comparison } else { comparison.inverted() });
        match node.form {
            Form::Not(inner) => self.truth(inner, !holds),
            Form::Binary(BinaryOperation::Compare(comparison), left, right) => {
                self.binary(oriented(comparison), left, right, ir::Type::BOOL)
            }
            Form::Binary(BinaryOperation::FloatCompare(comparison), left, right) if holds => {
                self.binary(Operation::FloatCompare(comparison), left, right, ir::Type::BOOL)
            }
            _ => {
                let operands = [self.value(expression), self.function.constant(self.types.lowered(node.of), 0)];
                let on_floats =
                    Operation::FloatCompare(if holds { FloatComparison::NotEqual } else { FloatComparison::Equal });
                self.emit(
                    if self.types.is_float(node.of) { on_floats } else { oriented(Comparison::NotEqual) },
                    &operands,
                    ir::Type::BOOL,
                )
            }
        }
    }

    /// Goes to `then` or `otherwise`; lowering goes on in `next`.
    pub fn branch(&mut self, condition: Expression, [then, otherwise]: [Block; 2], likely: Option<bool>, next: Block) {
        let node = &self.tree[condition];
        let keeps_truth = |inner: Expression| {
            let from = self.tree[inner].of;
            !self.types.is_float(from)
                && !self.types.is_float(node.of)
                && self.types.width(from) <= self.types.width(node.of)
        };
        match node.form {
            Form::Constant(bits) if !self.types.is_float(node.of) => {
                self.end_block(Terminator::Jump(if bits != 0 { then } else { otherwise }), next)
            }
            Form::Not(inner) => self.branch(inner, [otherwise, then], likely.map(|likely| !likely), next),
            Form::Expect(inner, likely) => self.branch(inner, [then, otherwise], Some(likely), next),
            Form::Convert(inner) if keeps_truth(inner) => self.branch(inner, [then, otherwise], likely, next),
            Form::And(left, right) | Form::Or(left, right) => {
                let (middle, is_and) = (self.function.add_block(), matches!(node.form, Form::And(..)));
                let targets = if is_and { [middle, otherwise] } else { [then, middle] };
                self.branch(left, targets, likely.filter(|&likely| likely == is_and), middle);
                self.branch(right, [then, otherwise], likely, next);
            }
            Form::Comma(first, last) => {
                self.effect(first);
                self.branch(last, [then, otherwise], likely, next);
            }
            _ => {
                self.span = node.span;
                let likelihood =
                    likely.map_or(
                        Likelihood::Unknown,
                        |likely| if likely { Likelihood::Likely } else { Likelihood::Unlikely },
                    );
                let condition = self.truth(condition, true);
                self.end_block(Terminator::Branch { condition, then, otherwise, likelihood }, next);
            }
        }
    }

    /// Lowers `arm` for a condition that holds and for one that does not, and joins the two.
    /// Gives what each made, with the block in which it ended.
    pub fn choose<T>(&mut self, condition: Expression, mut arm: impl FnMut(&mut Self, bool) -> T) -> [(T, Block); 2] {
        let [then, otherwise, join] = [(); 3].map(|()| self.function.add_block());
        self.branch(condition, [then, otherwise], None, then);
        [(true, otherwise), (false, join)].map(|(holds, next)| {
            let outcome = (arm(self, holds), self.block);
            self.end_block(Terminator::Jump(join), next);
            outcome
        })
    }

    fn merge(&mut self, condition: Expression, of: ir::Type, arm: impl FnMut(&mut Self, bool) -> Value) -> Value {
        let [(first, first_block), (second, second_block)] = self.choose(condition, arm);
        self.emit(Operation::Phi(vec![first_block, second_block]), &[first, second], of)
    }
}
