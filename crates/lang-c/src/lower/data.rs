//! Constant data: initializers and strings as address units, with addresses for the linker.

use std::collections::BTreeMap;

use isacc_bits::{Width, mask, signed};
use isacc_ir::{self as ir, Data, DataAddress, DataLayout, SymbolId};
use isacc_source::{Diagnostic, Span};

use super::Unit;
use crate::constant::{Base, Constant, Evaluator};
use crate::tree::{Expression, Form, Item, StringId};
use crate::types::Type;

/// The units of constant data in one file. A short initializer can ask for many.
const MOST_INITIALIZED: usize = 1 << 27;

struct Image<'a> {
    layout: &'a DataLayout,
    units: Vec<u32>,
    addresses: BTreeMap<u64, DataAddress>,
}

impl Image<'_> {
    /// Sets the bits `chosen` of the integer of `size` units at `offset`.
    fn write(&mut self, offset: u64, size: u64, bits: u128, chosen: u128) {
        let (start, size) = (offset as usize, size as usize);
        if bits != 0 && self.units.len() < start + size {
            self.units.resize(start + size, 0);
        }
        let parts = self.layout.split(bits, size).zip(self.layout.split(chosen, size));
        for (old, (bits, chosen)) in self.units.iter_mut().skip(start).zip(parts) {
            *old = *old & !chosen | bits & chosen;
        }
    }

    fn write_string(&mut self, offset: u64, size: u64, elements: &[u32], width: Width) {
        let stride = u64::from(width / self.layout.unit);
        for (index, &element) in (0..size / stride).zip(elements) {
            self.write(offset + index * stride, stride, element.into(), u128::MAX);
        }
    }

    fn clear(&mut self, offset: u64, size: u64) {
        self.units.iter_mut().skip(offset as usize).take(size as usize).for_each(|unit| *unit = 0);
        self.addresses.extract_if(offset..offset + size, |_, _| true).for_each(drop);
    }

    fn finish(mut self, size: u64) -> Data {
        self.units.truncate(self.units.iter().rposition(|&unit| unit != 0).map_or(0, |last| last + 1));
        Data { size, units: self.units, addresses: self.addresses.into_values().collect(), read_only: true }
    }
}

impl<'a> Unit<'a> {
    fn blank(&self) -> Image<'a> {
        Image { layout: &self.types.layout, units: Vec::new(), addresses: BTreeMap::new() }
    }

    fn element_width(&self, literal: Type) -> Width {
        self.types.element(literal).map_or(self.types.layout.unit, |(element, _)| self.types.width(element))
    }

    pub(super) fn string(&mut self, string: StringId, literal: Type) -> SymbolId {
        let (elements, width) = (&self.tree[string][..], self.element_width(literal));
        if let Some(&symbol) = self.strings.get(&(elements, width)) {
            return symbol;
        }
        let (mut image, size) = (self.blank(), self.types.size(literal).unwrap_or(0));
        image.write_string(0, size, elements, width);
        let symbol = self.hidden_symbol(
            "str",
            ir::Definition::Data(image.finish(size)),
            self.types.alignment(literal),
            Span::NONE,
        );
        self.strings.insert((elements, width), symbol);
        symbol
    }

    pub(super) fn constant(&self, value: Expression) -> Option<Constant> {
        Evaluator { tree: self.tree, types: self.types, reads_constants: true }.value(value)
    }

    pub(super) fn base(&mut self, base: Base) -> Option<SymbolId> {
        match base {
            Base::Entity(entity) => Some(self.symbol(entity)),
            Base::String(string, literal) => Some(self.string(string, literal)),
            Base::Label(label) => self.labels.get(&label).copied(),
        }
    }

    /// Read-only data from constant items, reaching to the end of the last.
    pub(super) fn image<'i>(&mut self, items: impl Iterator<Item = &'i Item>) -> Data {
        let (mut image, mut extent, mut span) = (self.blank(), 0, Span::NONE);
        for &Item { offset, size, bits, value } in items {
            if offset < extent && bits.is_none() {
                image.clear(offset, size);
            }
            extent = extent.max(offset + size);
            let Some(value) = value else { continue };
            let node = self.tree[value];
            if self.initialized > MOST_INITIALIZED {
                break;
            }
            span = node.span;
            if let Form::String(string) = node.form {
                image.write_string(offset, size, &self.tree[string], self.element_width(node.of));
                continue;
            }
            let constant =
                self.constant(value).map(|constant| (constant.base.map(|base| self.base(base)), constant.bits));
            match (constant, bits) {
                (Some((None, number)), None) => image.write(offset, size, number, u128::MAX),
                (Some((None, number)), Some(bits)) => {
                    image.write(offset, size, number << bits.shift, mask(bits.width) << bits.shift)
                }
                (Some((Some(Some(symbol)), addend)), None) => {
                    let width = self.types.width(node.of);
                    image
                        .addresses
                        .insert(offset, DataAddress { offset, width, symbol, addend: signed(addend, width) as i64 });
                }
                _ => self
                    .diagnostics
                    .push(Diagnostic::error(node.span, "this value is not known before the program runs")),
            }
        }
        let data = image.finish(extent);
        self.initialized += data.units.len();
        if self.initialized > MOST_INITIALIZED && !data.units.is_empty() {
            let message = format!("the initialized data of a file may take at most {MOST_INITIALIZED} units");
            self.diagnostics.push(Diagnostic::error(span, message));
        }
        data
    }
}
