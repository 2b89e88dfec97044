//! The micro-operations that only compute, as Cranelift instructions.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use isacc_bits::{Binary, Comparison, mask_u64};

use super::emit::Emitter;
use crate::function::{Function, Operation, comparison_table};
use crate::micro::{Kind, Micro};
use crate::slots::{NARROW, Slot};

/// The type whose values are just the bits of a mask.
fn type_of(kept: u64) -> Option<Type> {
    [I8, I16, I32, I64].into_iter().find(|ty| mask_u64(ty.bits()) == kept)
}

impl Emitter<'_> {
    pub fn reduced(&mut self, value: Value, ty: Type) -> Value {
        if ty == I64 { value } else { self.builder.ins().ireduce(ty, value) }
    }

    pub fn widened(&mut self, value: Value) -> Value {
        if self.builder.func.dfg.value_type(value) == I64 { value } else { self.builder.ins().uextend(I64, value) }
    }

    fn masked(&mut self, value: Value, kept: u64) -> Value {
        let Some(ty) = type_of(kept) else { return self.builder.ins().band_imm_u(value, kept as i64) };
        let value = self.reduced(value, ty);
        self.widened(value)
    }

    /// An operand as a type of its own, which saves the host an extension.
    fn narrow(&mut self, slot: Slot, ty: Type) -> Value {
        match self.plan.slots.as_constant(slot) {
            Some(number) => self.builder.ins().iconst(ty, (number & mask_u64(ty.bits())) as i64),
            None => {
                let value = self.read(slot);
                self.reduced(value, ty)
            }
        }
    }

    /// An operand whose sign bit is `shift` places below the top, extended by that bit.
    fn signed(&mut self, slot: Slot, shift: u8) -> Value {
        let value = self.read(slot);
        match type_of(u64::MAX >> shift) {
            Some(I64) => value,
            Some(ty) => {
                let value = self.reduced(value, ty);
                self.builder.ins().sextend(I64, value)
            }
            None => {
                let value = self.builder.ins().ishl_imm_u(value, i64::from(shift));
                self.builder.ins().sshr_imm_u(value, i64::from(shift))
            }
        }
    }

    /// An operation on both operands whose result is cut by the micro-operation's mask.
    fn modular(&mut self, micro: &Micro, operation: impl FnOnce(&mut Self, Value, Value) -> Value) -> Value {
        let ty = if micro.detail.0 == mask_u64(I32.bits()) { I32 } else { I64 };
        let [left, right] = [micro.left, micro.right].map(|slot| self.narrow(slot, ty));
        let result = operation(self, left, right);
        if ty == I32 { self.widened(result) } else { self.masked(result, micro.detail.0) }
    }

    pub fn sum(&mut self, micro: &Micro) -> Value {
        self.modular(micro, |emitter, left, right| emitter.builder.ins().iadd(left, right))
    }

    fn compare(&mut self, condition: IntCC, micro: &Micro) -> Value {
        let sides = [micro.left, micro.right];
        let [left, right] = match type_of(u64::MAX >> micro.small) {
            _ if condition == condition.unsigned() => sides.map(|slot| self.read(slot)),
            Some(ty) => sides.map(|slot| self.narrow(slot, ty)),
            None => sides.map(|slot| self.signed(slot, micro.small)),
        };
        self.builder.ins().icmp(condition, left, right)
    }

    /// What is not zero when a conditional branch is taken.
    pub fn condition(&mut self, micro: &Micro) -> Option<Value> {
        let condition = match micro.kind {
            Kind::BranchEqual => IntCC::Equal,
            Kind::BranchNotEqual => IntCC::NotEqual,
            Kind::BranchBelow => IntCC::UnsignedLessThan,
            Kind::BranchBelowOrEqual => IntCC::UnsignedLessThanOrEqual,
            Kind::BranchLess => IntCC::SignedLessThan,
            Kind::BranchLessOrEqual => IntCC::SignedLessThanOrEqual,
            Kind::BranchOnLowBits => {
                // The host cuts a count to six bits, so eight copies of the set make it look at only three.
                let (sets, count) = (self.constant(u64::from_le_bytes([micro.small; 8])), self.read(micro.left));
                let shifted = self.builder.ins().ushr(sets, count);
                return Some(self.builder.ins().band_imm_u(shifted, 1));
            }
            _ => return None,
        };
        Some(self.compare(condition, micro))
    }

    /// The byte of the micro-operation's table that the low three bits of `index` choose.
    fn entry(&mut self, micro: &Micro, index: Value) -> Value {
        let (table, count) = (self.constant(micro.detail.0), self.builder.ins().ishl_imm_u(index, 3));
        let shifted = self.builder.ins().ushr(table, count);
        self.masked(shifted, u8::MAX.into())
    }

    fn by_order(&mut self, micro: &Micro) -> Value {
        let parts = [
            (Comparison::Equal, IntCC::Equal),
            (Comparison::LessUnsigned, IntCC::UnsignedLessThan),
            (Comparison::LessSigned, IntCC::SignedLessThan),
        ];
        for (comparison, condition) in parts {
            for (comparison, condition) in [(comparison, condition), (comparison.swapped(), condition.swap_args())] {
                if comparison_table(comparison) == micro.detail.0.to_le_bytes() {
                    let holds = self.compare(condition, micro);
                    return self.widened(holds);
                }
            }
        }
        let mut index = self.constant(0);
        for (_, condition) in parts.into_iter().rev() {
            let (holds, doubled) = (self.compare(condition, micro), self.builder.ins().iadd(index, index));
            let holds = self.widened(holds);
            index = self.builder.ins().iadd(doubled, holds);
        }
        self.entry(micro, index)
    }

    /// A logical shift, which gives zero for a count past the host's width.
    fn shift(&mut self, micro: &Micro) -> Value {
        let [value, count] = [micro.left, micro.right].map(|slot| self.read(slot));
        let shifted = if micro.kind == Kind::ShiftLeft {
            let shifted = self.builder.ins().ishl(value, count);
            self.masked(shifted, micro.detail.0)
        } else {
            self.builder.ins().ushr(value, count)
        };
        if self.plan.slots.as_constant(micro.right).is_some_and(|count| count < NARROW.into()) {
            return shifted;
        }
        let zero = self.constant(0);
        let is_within = self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, count, i64::from(NARROW));
        self.builder.ins().select(is_within, shifted, zero)
    }

    fn shift_signed(&mut self, micro: &Micro) -> Value {
        let (value, most) = (self.signed(micro.left, micro.small), u64::from(NARROW) - 1);
        let count = match self.plan.slots.as_constant(micro.right) {
            Some(count) => self.constant(count.min(most)),
            None => {
                let (count, most) = (self.read(micro.right), self.constant(most));
                self.builder.ins().umin(count, most)
            }
        };
        let shifted = self.builder.ins().sshr(value, count);
        self.masked(shifted, u64::MAX >> micro.small)
    }

    /// Dividing by zero gives zero, and must not reach the host, where it traps.
    fn divide(&mut self, [left, right]: [Value; 2], operation: impl FnOnce(&mut Self, Value, Value) -> Value) -> Value {
        let [zero, one] = [0, 1].map(|number| self.constant(number));
        let divisor = self.builder.ins().select(right, right, one);
        let result = operation(self, left, divisor);
        self.builder.ins().select(right, result, zero)
    }

    /// Signed division narrower than the host's, which therefore cannot overflow there.
    fn divide_signed(&mut self, micro: &Micro) -> Option<Value> {
        let Function { operation, from, to } = self.plan.code.calls[micro.detail.0 as usize].function;
        let Operation::Binary(binary @ (Binary::DivideSigned | Binary::RemainderSigned)) = operation else {
            return None;
        };
        let shift = NARROW.checked_sub(from).filter(|&shift| shift > 0)? as u8;
        let sides = [micro.left, micro.right].map(|slot| self.signed(slot, shift));
        let result = self.divide(sides, |emitter, left, right| match binary {
            Binary::DivideSigned => emitter.builder.ins().sdiv(left, right),
            _ => emitter.builder.ins().srem(left, right),
        });
        Some(self.masked(result, mask_u64(to)))
    }

    fn result(&mut self, micro: &Micro) -> Option<Value> {
        let sides = |emitter: &mut Self| [micro.left, micro.right].map(|slot| emitter.read(slot));
        Some(match micro.kind {
            Kind::Move => self.read(micro.left),
            Kind::Add => self.sum(micro),
            Kind::Subtract => self.modular(micro, |emitter, left, right| emitter.builder.ins().isub(left, right)),
            Kind::Multiply => self.modular(micro, |emitter, left, right| emitter.builder.ins().imul(left, right)),
            Kind::Divide | Kind::Remainder => {
                let sides = sides(self);
                self.divide(sides, |emitter, left, right| match micro.kind {
                    Kind::Divide => emitter.builder.ins().udiv(left, right),
                    _ => emitter.builder.ins().urem(left, right),
                })
            }
            Kind::And if let Some(kept) = self.plan.slots.as_constant(micro.right) => {
                let value = self.read(micro.left);
                self.masked(value, kept)
            }
            Kind::And | Kind::Or | Kind::Xor => {
                let [left, right] = sides(self);
                match micro.kind {
                    Kind::And => self.builder.ins().band(left, right),
                    Kind::Or => self.builder.ins().bor(left, right),
                    _ => self.builder.ins().bxor(left, right),
                }
            }
            Kind::ShiftLeft | Kind::ShiftRight => self.shift(micro),
            Kind::ShiftRightSigned => self.shift_signed(micro),
            Kind::SignExtend => {
                let value = self.signed(micro.left, micro.small);
                self.masked(value, micro.detail.0)
            }
            Kind::Select => {
                let ([then, otherwise], condition) = (sides(self), self.read(micro.detail.0 as Slot));
                self.builder.ins().select(condition, then, otherwise)
            }
            Kind::ByOrder => self.by_order(micro),
            Kind::ByLowBits => {
                let index = self.read(micro.left);
                self.entry(micro, index)
            }
            Kind::Call => self.divide_signed(micro)?,
            _ => return None,
        })
    }

    /// Writes the micro-operation if it is one that only computes or charges.
    pub fn compute(&mut self, micro: &Micro) -> bool {
        let cycles = match micro.kind {
            Kind::Charge => self.read(micro.left),
            Kind::ChargeByLowBits => {
                let [left, right] = [micro.left, micro.right].map(|slot| self.read(slot));
                let index = self.builder.ins().iadd(left, right);
                self.entry(micro, index)
            }
            _ => return self.result(micro).map(|value| self.write(micro.result, value)).is_some(),
        };
        self.charge(cycles);
        true
    }
}
