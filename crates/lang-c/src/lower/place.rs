//! Memory: finding objects, and loading and storing them.
//!
//! A struct or union that is used as a value is handled as the place that holds it.

use isacc_bits::{Binary, mask};
use isacc_ir::{self as ir, Access, Operation, Value};
use isacc_preprocess::Name;

use super::builder::Builder;
use crate::tree::{BinaryOperation, EntityId, Expression, Flag, Form, Intrinsic, Storage};
use crate::types::{BitField, Qualifiers, Type};

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub of: Type,
    pub alignment: u64,
    pub bits: Option<BitField>,
    /// The machine register that is the object; the address then means nothing.
    pub register: Option<Name>,
}

impl Place {
    pub fn new(address: Value, of: Type, alignment: u64) -> Place {
        Place { address, of, alignment, bits: None, register: None }
    }

    pub fn is_atomic(&self) -> bool {
        self.of.is(Qualifiers::ATOMIC)
    }

    pub fn access(&self) -> Access {
        Access { volatile: self.of.is(Qualifiers::VOLATILE) || self.is_atomic(), ..Access::aligned(self.alignment) }
    }
}

pub fn alignment_at(alignment: u64, offset: u64) -> u64 {
    1 << (alignment | offset).trailing_zeros()
}

impl Builder<'_, '_> {
    pub fn variable(&mut self, id: EntityId) -> Place {
        let entity = &self.tree[id];
        let alignment = entity.alignment(self.types);
        // A local register variable that is never set is how firmware reads a register.
        let is_register =
            entity.storage == Storage::Machine || (entity.attributes.has(Flag::Register) && !entity.usage.written);
        let register = entity.attributes.assembly_name.filter(|_| is_register && self.types.is_scalar(entity.of));
        let address = if register.is_some() {
            self.size(0)
        } else if entity.storage != Storage::Automatic {
            let layout = &self.types.layout;
            let of = if self.types.is_function(entity.of) { layout.code_pointer_type() } else { layout.pointer_type() };
            self.function.floating(Operation::Symbol(self.unit.symbol(id)), of)
        } else if let Some(&known) = self.locals.get(&id) {
            known
        } else {
            let slot = self.slot(entity.of, alignment);
            *self.locals.entry(id).or_insert(slot)
        };
        Place { register, ..Place::new(address, entity.of, alignment) }
    }

    pub fn temporary(&mut self, of: Type) -> Place {
        let alignment = self.types.alignment(of);
        Place::new(self.slot(of, alignment), of, alignment)
    }

    pub fn place(&mut self, expression: Expression) -> Place {
        let node = &self.tree[expression];
        let bits = match node.form {
            Form::Entity(entity) => return self.variable(entity),
            Form::Member(_, field) => self.types.fields[field].bits,
            _ => None,
        };
        Place { bits, ..Place::new(self.address(expression), node.of, self.alignment(expression)) }
    }

    /// What is known of the address of a place; less than its type says inside a packed struct.
    pub fn alignment(&self, expression: Expression) -> u64 {
        let node = &self.tree[expression];
        let natural = self.types.alignment(node.of);
        match node.form {
            Form::Entity(entity) => self.tree[entity].alignment(self.types),
            Form::Member(record, field) => alignment_at(self.alignment(record), self.types.fields[field].offset),
            Form::Read(inner) | Form::Assign(inner, _) | Form::Comma(_, inner) => self.alignment(inner).min(natural),
            Form::Intrinsic(..) => natural.min(self.types.alignment(Type::VOID_POINTER)),
            Form::Dereference(mut pointer) => loop {
                match self.tree[pointer].form {
                    Form::Binary(BinaryOperation::Integer(_), start, _) => pointer = start,
                    Form::Address(array) => break self.alignment(array).min(natural),
                    _ => break natural,
                }
            },
            _ => natural,
        }
    }

    pub fn address(&mut self, expression: Expression) -> Value {
        let node = &self.tree[expression];
        match node.form {
            Form::Entity(entity) => self.variable(entity).address,
            Form::String(string) => {
                self.function.floating(Operation::Symbol(self.unit.string(string, node.of)), self.pointer_type())
            }
            Form::Literal(entity) => self.initialize(entity).address,
            Form::Dereference(pointer) => self.value(pointer),
            Form::Member(record, field) => {
                let start = self.address(record);
                self.apply(Binary::Add, start, self.types.fields[field].offset.into())
            }
            Form::Read(place) if self.tree[place].of.qualifiers.without(Qualifiers::CONST) == Qualifiers::NONE => {
                self.address(place)
            }
            Form::Assign(target, value) => self.assign_aggregate(target, value).address,
            Form::Comma(first, last) => {
                self.effect(first);
                self.address(last)
            }
            Form::Intrinsic(Intrinsic::VariadicArgument, _) => self.value(expression),
            _ => {
                let place = self.temporary(node.of);
                self.evaluate_into(place, expression);
                place.address
            }
        }
    }

    pub fn assign_aggregate(&mut self, target: Expression, value: Expression) -> Place {
        let (source, destination) = (self.place(value), self.place(target));
        self.copy(destination, source);
        destination
    }

    /// Computes an aggregate into memory that nothing else can reach meanwhile.
    pub fn evaluate_into(&mut self, destination: Place, expression: Expression) {
        match self.tree[expression].form {
            Form::Call(..) => _ = self.call(expression, Some(destination.address)),
            Form::Conditional(condition, then, otherwise) => {
                self.choose(condition, |builder, taken| {
                    builder.evaluate_into(destination, if taken { then } else { otherwise })
                });
            }
            Form::Sequence(statements, Some(last)) => {
                self.sequence(statements, |builder| builder.evaluate_into(destination, last))
            }
            form => {
                let source = self.place(if let Form::Read(place) = form { place } else { expression });
                self.copy(destination, source);
            }
        }
    }

    pub fn copy(&mut self, destination: Place, source: Place) {
        self.copy_units(destination, source, self.types.size(destination.of).unwrap_or(0));
    }

    pub fn copy_units(&mut self, destination: Place, source: Place, size: u64) {
        if size == 0 {
            return;
        }
        let volatile = destination.access().volatile || source.access().volatile;
        let access = Access { volatile, ..Access::aligned(destination.alignment.min(source.alignment)) };
        let operands = [destination.address, source.address, self.size(size)];
        self.critical(destination.is_atomic() || source.is_atomic(), |builder| {
            builder.perform(Operation::Copy(access), &operands)
        });
    }

    /// Keeps interrupts out while `inside` runs, if that is needed.
    pub fn critical<T>(&mut self, is_needed: bool, inside: impl FnOnce(&mut Self) -> T) -> T {
        if !is_needed {
            return inside(self);
        }
        self.perform(Operation::EnterCritical, &[]);
        let result = inside(self);
        self.perform(Operation::LeaveCritical, &[]);
        result
    }

    /// Keeps the optimizer from moving memory accesses past this point.
    pub fn fence(&mut self) {
        let (template, outputs, inputs, clobbers) = Default::default();
        let barrier = ir::Assembly { template, outputs, inputs, clobbers, clobbers_memory: true, volatile: true };
        self.perform(Operation::Assembly(Box::new(barrier)), &[]);
    }

    /// Runs one load or store. If it is atomic, it is indivisible and stays in order.
    fn ordered<T>(&mut self, place: Place, access: impl FnOnce(&mut Self) -> T) -> T {
        let is_single = || {
            self.types.width(place.of) <= self.types.layout.word
                && place.alignment >= self.types.alignment(place.of.plain())
        };
        if !place.is_atomic() || !is_single() {
            return self.critical(place.is_atomic(), access);
        }
        self.fence();
        let result = access(self);
        self.fence();
        result
    }

    pub fn load(&mut self, place: Place) -> Value {
        self.ordered(place, |builder| builder.load_unordered(place))
    }

    pub fn store(&mut self, place: Place, value: Value) {
        self.ordered(place, |builder| builder.store_unordered(place, value));
    }

    fn register_name(&self, register: Name) -> String {
        self.unit.names.text(register).trim_start_matches('%').into()
    }

    pub fn load_unordered(&mut self, place: Place) -> Value {
        let of = self.types.lowered(place.of);
        match (place.register, place.bits) {
            (Some(register), _) => self.emit(Operation::ReadRegister(self.register_name(register).into()), &[], of),
            (None, None) => self.emit(Operation::Load(place.access()), &[place.address], of),
            (None, Some(bits)) => {
                let container =
                    self.emit(Operation::Load(place.access()), &[place.address], ir::Type::Int(bits.container));
                self.extract(container, bits, place.of)
            }
        }
    }

    /// The value of a bit-field that lies in `container`.
    fn extract(&mut self, container: Value, bits: BitField, of: Type) -> Value {
        let (above, signed) = (bits.container - bits.shift - bits.width, self.types.is_signed(of));
        let field = if signed {
            let raised = self.apply(Binary::ShiftLeft, container, above.into());
            self.apply(Binary::ShiftRightSigned, raised, (above + bits.shift).into())
        } else {
            let lowered = self.apply(Binary::ShiftRightUnsigned, container, bits.shift.into());
            if above == 0 { lowered } else { self.apply(Binary::And, lowered, mask(bits.width)) }
        };
        self.resize(field, self.types.lowered(of), signed)
    }

    /// What a place holds once this value has been stored in it.
    pub fn stored(&mut self, place: Place, value: Value) -> Value {
        let container = self.function.type_of(value).width();
        place.bits.map_or(value, |bits| self.extract(value, BitField { container, shift: 0, ..bits }, place.of))
    }

    pub fn store_unordered(&mut self, place: Place, mut value: Value) {
        if let Some(register) = place.register {
            self.perform(Operation::WriteRegister(self.register_name(register).into()), &[value]);
            return;
        }
        if let Some(BitField { container, shift, width }) = place.bits {
            let of = ir::Type::Int(container);
            value = self.resize(value, of, false);
            if width < container {
                let field = self.apply(Binary::And, value, mask(width));
                let field = self.apply(Binary::ShiftLeft, field, shift.into());
                let old = self.emit(Operation::Load(place.access()), &[place.address], of);
                let others = self.apply(Binary::And, old, !(mask(width) << shift));
                value = self.emit(Operation::Binary(Binary::Or), &[others, field], of);
            }
        }
        self.perform(Operation::Store(place.access()), &[place.address, value]);
    }
}
