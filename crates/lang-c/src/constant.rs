//! Constant expressions: the folding of single operations, and the evaluation of whole trees
//! to a number, or to an address plus a number.

use isacc_bits::{Binary, Comparison, mask, sign_bit};
use isacc_ir as ir;

use crate::tree::{
    BinaryOperation, Definition, EntityId, Expression, Flag, Form, LabelId, Storage, StringId, Tree, UnaryOperation,
};
use crate::types::{Qualifiers, Type, Types};

/// Something whose address the linker knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Entity(EntityId),
    /// With the type of the literal.
    String(StringId, Type),
    Label(LabelId),
}

#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub base: Option<Base>,
    pub bits: u128,
}

impl Constant {
    fn number(bits: u128) -> Constant {
        Constant { base: None, bits }
    }

    pub fn as_number(self) -> Option<u128> {
        self.base.is_none().then_some(self.bits)
    }
}

pub struct Evaluator<'a> {
    pub tree: &'a Tree,
    pub types: &'a Types,
    /// Whether `const` variables and strings may be read, as GCC allows in initializers.
    pub reads_constants: bool,
}

impl Evaluator<'_> {
    pub fn value(&self, expression: Expression) -> Option<Constant> {
        let node = &self.tree[expression];
        match node.form {
            Form::Address(place) => self.address(place),
            Form::LabelAddress(label) => Some(Constant { base: Some(Base::Label(label)), bits: 0 }),
            Form::Read(place) if self.reads_constants || self.is_constexpr(place) => self.read(place),
            Form::Entity(_) | Form::Member(..) if self.is_constexpr(expression) => self.read(expression),
            Form::Expect(inner, _) => self.value(inner),
            Form::Conditional(condition, then, otherwise) => {
                self.value(if self.truth(condition)? { then } else { otherwise })
            }
            Form::Not(inner) => Some(Constant::number((!self.truth(inner)?).into())),
            Form::And(left, right) => Some(Constant::number((self.truth(left)? && self.truth(right)?).into())),
            Form::Or(left, right) => Some(Constant::number((self.truth(left)? || self.truth(right)?).into())),
            Form::Convert(inner) => self.converted(self.value(inner)?, self.tree[inner].of, node.of),
            Form::Unary(operation, inner) => {
                Some(Constant::number(self.unary(operation, self.value(inner)?.as_number()?, node.of)))
            }
            Form::Binary(operation, left, right) => {
                self.binary(operation, self.value(left)?, self.value(right)?, self.tree[left].of)
            }
            Form::Constant(bits) => Some(Constant::number(bits)),
            _ => None,
        }
    }

    /// The value of a new node if its operands are numbers, found without descending further.
    pub fn fold(&self, form: Form, of: Type) -> Option<u128> {
        let number = |operand| self.tree.as_constant(operand).map(Constant::number);
        let truth = |operand| self.tree.as_constant(operand).and_then(|_| self.truth(operand));
        match form {
            Form::Convert(inner) => self.converted(number(inner)?, self.tree[inner].of, of)?.as_number(),
            Form::Unary(operation, inner) => Some(self.unary(operation, number(inner)?.bits, of)),
            Form::Binary(operation, left, right) => {
                self.binary(operation, number(left)?, number(right)?, self.tree[left].of)?.as_number()
            }
            Form::Not(inner) => Some((!truth(inner)?).into()),
            Form::And(left, right) => Some((truth(left)? && truth(right)?).into()),
            Form::Or(left, right) => Some((truth(left)? || truth(right)?).into()),
            Form::Conditional(condition, then, otherwise) => {
                Some(number(if truth(condition)? { then } else { otherwise })?.bits)
            }
            Form::Expect(inner, _) => Some(number(inner)?.bits),
            _ => None,
        }
    }

    pub fn truth(&self, expression: Expression) -> Option<bool> {
        let (value, of) = (self.value(expression)?, self.tree[expression].of);
        let significant = if self.types.is_float(of) { !sign_bit(self.types.width(of)) } else { u128::MAX };
        value.base.map_or(Some(value.bits & significant != 0), |base| self.is_never_null(base).then_some(true))
    }

    fn is_constexpr(&self, place: Expression) -> bool {
        self.tree.root(place).is_some_and(|entity| self.tree[entity].attributes.has(Flag::Constexpr))
    }

    fn is_never_null(&self, base: Base) -> bool {
        !matches!(base, Base::Entity(entity) if self.tree[entity].attributes.has(Flag::Weak))
    }

    fn converted(&self, value: Constant, from: Type, to: Type) -> Option<Constant> {
        let (source, result) = (self.types.width(from), self.types.width(to));
        let bits = match self.types.conversion(from, to) {
            _ if to.is_void() => return None,
            None => value.bits,
            Some(ir::Operation::Resize(resize)) if value.base.is_none() => resize.apply(value.bits, source, result),
            Some(ir::Operation::FloatConvert(conversion)) => conversion.apply(value.as_number()?, source, result),
            // The linker reports an address that a narrower kind of pointer cannot hold.
            _ if result > source || self.types.is_pointer(to) => {
                isacc_bits::signed(value.bits, source) as u128 & mask(result)
            }
            _ => return None,
        };
        Some(Constant { bits, ..value })
    }

    fn unary(&self, operation: UnaryOperation, bits: u128, of: Type) -> u128 {
        match operation {
            UnaryOperation::Integer(operation) => operation.apply(bits, self.types.width(of)),
            UnaryOperation::Float(operation) => operation.apply(bits, self.types.width(of)),
            UnaryOperation::Reinterpret => bits,
        }
    }

    fn binary(&self, operation: BinaryOperation, left: Constant, right: Constant, of: Type) -> Option<Constant> {
        use BinaryOperation::*;
        let width = self.types.width(of);
        let base = match (operation, left.base, right.base) {
            (_, None, None) => None,
            (Integer(Binary::Add | Binary::Subtract), base, None) | (Integer(Binary::Add), None, base) => base,
            (Integer(Binary::Subtract) | Compare(_), first, second) if first == second => None,
            (Compare(comparison), Some(base), None) if comparison.is_equality() && right.bits == 0 => {
                return self.is_never_null(base).then(|| Constant::number((comparison == Comparison::NotEqual).into()));
            }
            _ => return None,
        };
        let bits = match operation {
            Integer(operation) => operation.apply(left.bits, right.bits, width)?,
            Float(operation) => operation.apply(left.bits, right.bits, width),
            Compare(comparison) => comparison.apply(left.bits, right.bits, width).into(),
            FloatCompare(comparison) => comparison.apply(left.bits, right.bits, width).into(),
        };
        Some(Constant { base, bits })
    }

    fn address(&self, place: Expression) -> Option<Constant> {
        let node = &self.tree[place];
        let base = match node.form {
            Form::Entity(entity) if self.tree[entity].storage != Storage::Automatic => Base::Entity(entity),
            Form::String(string) => Base::String(string, node.of),
            Form::Dereference(pointer) => return self.value(pointer),
            Form::Member(record, field) => {
                let start = self.address(record)?;
                let bits = (start.bits + u128::from(self.types.fields[field].offset)) & mask(self.types.layout.pointer);
                return Some(Constant { bits, ..start });
            }
            _ => return None,
        };
        Some(Constant { base: Some(base), bits: 0 })
    }

    /// The checker has resolved what the value itself reads, so a chain of constants never deepens the recursion.
    fn read(&self, place: Expression) -> Option<Constant> {
        let of = self.tree[place].of;
        let (base, offset) = match self.tree[place].form {
            Form::Entity(entity) | Form::Literal(entity) => (Base::Entity(entity), 0),
            Form::Member(_, field) if self.types.fields[field].bits.is_some() => return None,
            _ => self.address(place).and_then(|address| Some((address.base?, address.bits as u64)))?,
        };
        match base {
            Base::String(string, literal) => {
                let element = self.types.element(literal)?.0;
                let size =
                    self.types.size(element).filter(|&size| element.plain() == of.plain() && offset % size == 0)?;
                Some(Constant::number((*self.tree[string].get((offset / size) as usize)?).into()))
            }
            Base::Entity(entity) => {
                let value =
                    self.initial_value(entity, offset).filter(|&value| self.tree[value].of.plain() == of.plain())?;
                if self.reads_constants {
                    Evaluator { reads_constants: false, ..*self }.value(value)
                } else {
                    self.tree.as_constant(value).map(Constant::number)
                }
            }
            Base::Label(_) => None,
        }
    }

    /// What the initializer of a `const` object puts at an offset, if nothing can change or replace it.
    fn initial_value(&self, id: EntityId, offset: u64) -> Option<Expression> {
        let entity = &self.tree[id];
        let is_fixed = entity.of.is(Qualifiers::CONST)
            && !entity.of.is(Qualifiers::VOLATILE)
            && !entity.attributes.has(Flag::Weak);
        let Definition::Initialized(initializer) = &entity.definition else { return None };
        let items = if is_fixed && !initializer.overlaps { &initializer.items } else { return None };
        let item = items[items.binary_search_by_key(&offset, |item| item.offset).ok()?];
        item.value.filter(|_| item.bits.is_none())
    }
}
