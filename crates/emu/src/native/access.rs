//! Loads and stores in machine code. Like the interpreter's `Window`, they reach only the main bank.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Type, Value};
use isacc_bits::Endian;

use super::emit::{Emitter, TRUSTED};
use super::frame::Frame;
use crate::micro::{Kind, Micro};

const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap().with_endianness(Endianness::Little);

fn form(kind: Kind) -> Option<(u16, Endian)> {
    Some(match kind {
        Kind::Load1 | Kind::Store1 => (1, Endian::Little),
        Kind::Load2Little | Kind::Store2Little => (2, Endian::Little),
        Kind::Load4Little | Kind::Store4Little => (4, Endian::Little),
        Kind::Load8Little | Kind::Store8Little => (8, Endian::Little),
        Kind::Load2Big | Kind::Store2Big => (2, Endian::Big),
        Kind::Load4Big | Kind::Store4Big => (4, Endian::Big),
        Kind::Load8Big | Kind::Store8Big => (8, Endian::Big),
        _ => return None,
    })
}

impl Emitter<'_> {
    /// Writes the micro-operation if it is an access that has always hit the main bank.
    pub fn access(&mut self, micro: &Micro, index: usize) -> bool {
        let Some((size, endian)) = form(micro.kind).filter(|_| !self.plan.strays.contains(&(index as u32))) else {
            return false;
        };
        let (Some(last), Some(ty)) = (self.plan.shape.length.checked_sub(size.into()), Type::int_with_byte_size(size))
        else {
            return false;
        };
        let offset = self.checked_offset(micro, last, index);
        let place = self.builder.ins().iadd(self.bytes, offset);
        if micro.kind.is_store() {
            self.stop_if_marked(ty, offset, index);
            let value = self.read(micro.result);
            let value = self.reduced(value, ty);
            let value = self.ordered(value, endian);
            self.builder.ins().store(UNALIGNED, value, place, 0);
        } else {
            let value = self.builder.ins().load(ty, UNALIGNED, place, 0);
            let value = self.ordered(value, endian);
            let value = self.widened(value);
            self.write(micro.result, value);
        }
        true
    }

    fn ordered(&mut self, value: Value, endian: Endian) -> Value {
        if endian == Endian::Big { self.builder.ins().bswap(value) } else { value }
    }

    /// The offset of an access in the bank's bytes, which is at most `last`.
    fn checked_offset(&mut self, micro: &Micro, last: u64, index: usize) -> Value {
        let (shape, mut offset) = (self.plan.shape, self.sum(micro));
        if micro.small != 0 {
            let is_misaligned = self.builder.ins().band_imm_u(offset, i64::from(micro.small));
            self.stop_if(is_misaligned, index);
        }
        if shape.start != 0 {
            offset = self.builder.ins().iadd_imm_s(offset, shape.start.wrapping_neg() as i64);
        }
        if shape.scale != 0 {
            offset = self.builder.ins().ishl_imm_u(offset, i64::from(shape.scale));
        }
        let is_outside = self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, offset, last as i64);
        self.stop_if(is_outside, index);
        offset
    }

    fn stop_if_marked(&mut self, ty: Type, offset: Value, index: usize) {
        let [marks, last] = [offset_of!(Frame, marks), offset_of!(Frame, last_mark)]
            .map(|field| self.builder.ins().load(I64, TRUSTED, self.frame, field as i32));
        let offset = self.builder.ins().umin(offset, last);
        let place = self.builder.ins().iadd(marks, offset);
        let is_marked = self.builder.ins().load(ty, UNALIGNED, place, 0);
        self.stop_if(is_marked, index);
    }
}
