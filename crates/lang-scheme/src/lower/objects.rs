//! The header before each object, as `runtime/closures/object.h` declares it, and the objects that the program holds.

use cranelift_entity::EntityRef;
use isacc_bits::{Binary, Endian};
use isacc_ir::{self as ir, Access, DataAddress, DataLayout, Type, Value};

use super::Unit;
use super::writer::Writer;
use crate::flow::*;

/// A constant has one count that is never released, and is shared even beside that; or else its
/// second count is that of its one owner.
const CONSTANT_COUNT: u128 = 2;

#[derive(Clone, Copy)]
pub struct Header {
    count: Type,
    kind: Type,
    kind_offset: u64,
    pub words: usize,
}

impl Header {
    pub fn new(layout: &DataLayout, word: Type) -> Header {
        let (count, kind) =
            (Type::Int(if word.width() >= 64 { word.width() / 2 } else { word.width() }), Type::Int(layout.short));
        let kind_offset = layout.size_of(count).next_multiple_of(layout.alignment_of(kind));
        let words = (kind_offset + 2 * layout.size_of(kind)).div_ceil(layout.size_of(word)) as usize;
        Header { count, kind, kind_offset, words }
    }
}

impl Unit<'_> {
    fn put(&self, units: &mut [u32], offset: u64, type_of: Type, value: u128) {
        let size = self.layout().size_of(type_of) as usize;
        self.layout().store(&mut units[offset as usize..][..size], value);
    }

    fn define_constant(&mut self, constant: &Constant) -> ir::SymbolId {
        let start = self.header.words as u64 * self.word_size();
        let (mut units, mut addresses) = (vec![0; (start + self.word_size()) as usize], Vec::new());
        let kind = match *constant {
            Constant::Text(ref bytes) => {
                self.put(&mut units, start, self.word, bytes.len() as u128);
                units.extend(bytes.iter().map(|&byte| u32::from(byte)).chain([0]));
                ObjectKind::LITERAL
            }
            Constant::Empty(kind, code) => {
                let (width, endian) = (self.layout().code_pointer, self.layout().endian);
                let spare = self.word_size() - self.layout().size_of(Type::Int(width));
                let offset = start + if endian == Endian::Big { spare } else { 0 };
                addresses.extend(code.map(|code| DataAddress {
                    offset,
                    width,
                    symbol: self.group_of(code).symbol,
                    addend: 0,
                }));
                kind
            }
        };
        self.put(&mut units, 0, self.header.count, CONSTANT_COUNT);
        self.put(&mut units, self.header.kind_offset, self.header.kind, kind.index() as u128);
        let (symbol, alignment) = (self.anonymous(), self.layout().alignment_of(self.word));
        self.define_data(symbol, ir::Data { size: units.len() as u64, units, addresses, read_only: true }, alignment);
        symbol
    }
}

impl Writer<'_, '_> {
    pub fn constant(&mut self, constant: &Constant, local: LocalData) -> Value {
        let shared = self.unit.constants.get(constant).copied().filter(|_| !local.is_owned);
        let symbol = shared.unwrap_or_else(|| self.unit.define_constant(constant));
        if !local.is_owned {
            self.unit.constants.insert(constant.clone(), symbol);
        }
        // The count of one that never escapes is never touched, so it can be in ROM.
        if let ir::Definition::Data(data) = &mut self.unit.module.symbols[symbol].definition {
            data.read_only &= !local.escapes;
        }
        let address = self.address_of(symbol);
        self.step(address, self.unit.header.words)
    }

    fn kind_address(&mut self, object: Value) -> (Value, Access) {
        let Header { kind, kind_offset, words, .. } = self.unit.header;
        let distance = self.number(i128::from(kind_offset) - words as i128 * i128::from(self.unit.word_size()));
        let address = self.emit(ir::Operation::Binary(Binary::Add), &[object, distance], self.word);
        let alignment = self.unit.layout().alignment_of(kind).min(self.unit.layout().alignment_of(self.word));
        (self.pointer(address), Access::aligned(alignment))
    }

    pub fn kind_of(&mut self, object: Value) -> Value {
        let (address, access) = self.kind_address(object);
        let kind = self.emit(ir::Operation::Load(access), &[address], self.unit.header.kind);
        self.widen(kind)
    }

    pub fn set_kind(&mut self, object: Value, kind: KindId) {
        let (address, access) = self.kind_address(object);
        let kind = self.function.constant(self.unit.header.kind, kind.index() as u128);
        self.emit(ir::Operation::Store(access), &[address, kind], Type::Void);
    }

    /// Room for an object in the frame. Nothing reads its count.
    pub fn in_frame(&mut self, kind: KindId) -> Value {
        let header = self.unit.header.words;
        let slot = self.slot(header + self.unit.flow.kinds[kind].fields.len());
        let object = self.step(slot, header);
        self.set_kind(object, kind);
        object
    }
}
