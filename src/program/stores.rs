//! First values for a data memory that no image can fill, as on many CPUs that split code from data.
//!
//! All data becomes zeroed, and a function that the runtime calls at reset stores the rest. This
//! is done after optimization, which has by then used the constants and dropped what is dead.

use isacc_bits::Binary;
use isacc_ir::{
    Access, Data, DataLayout, Definition, Function, Linkage, Module, Operation, Signature, SymbolId, Terminator, Type,
    Value,
};
use isacc_source::Span;

pub(super) fn replace_data(module: &mut Module) {
    let Some(id) = module.find("__store_data") else { return };
    let mut function = Function::new(Signature::default());
    function.blocks[Function::ENTRY].terminator = Terminator::Return(Default::default());
    // A section that the user named is theirs to place.
    for (id, symbol) in module.symbols.iter_mut().filter(|(_, symbol)| symbol.section.is_none()) {
        if let Definition::Data(data) = &mut symbol.definition {
            let contents = std::mem::replace(data, Data { size: data.size, ..Data::default() });
            let mut writer =
                Writer { function: &mut function, layout: &module.layout, id, alignment: symbol.alignment };
            writer.contents(&contents);
        }
    }
    let symbol = &mut module.symbols[id];
    (symbol.definition, symbol.linkage, symbol.used) =
        (Definition::Function(Box::new(function)), Linkage::Internal, true);
}

struct Writer<'a> {
    function: &'a mut Function,
    layout: &'a DataLayout,
    id: SymbolId,
    alignment: u64,
}

impl Writer<'_> {
    fn contents(&mut self, data: &Data) {
        let unit = self.layout.unit;
        let per_word = (self.layout.word / unit).max(1);
        let step = if per_word.is_power_of_two() && self.alignment >= per_word.into() { per_word as usize } else { 1 };
        for (index, units) in
            data.units.chunks(step).enumerate().filter(|(_, units)| units.iter().any(|&unit| unit != 0))
        {
            let shift = |position| self.layout.endian.significance(position, units.len()) as u32 * unit;
            let bits = units.iter().enumerate().map(|(position, &bits)| u128::from(bits) << shift(position)).sum();
            let value = self.function.constant(Type::Int(units.len() as u32 * unit), bits);
            self.store((index * step) as u64, value);
        }
        for address in &data.addresses {
            let value = self.address(address.symbol, address.addend, Type::Int(address.width));
            self.store(address.offset, value);
        }
    }

    fn address(&mut self, symbol: SymbolId, offset: i64, result: Type) -> Value {
        let operands =
            [self.function.floating(Operation::Symbol(symbol), result), self.function.integer(result, offset.into())];
        match offset {
            0 => operands[0],
            _ => self.function.append(Function::ENTRY, Operation::Binary(Binary::Add), &operands, result, Span::NONE),
        }
    }

    fn store(&mut self, offset: u64, value: Value) {
        let address = self.address(self.id, offset as i64, self.layout.pointer_type());
        let access = Access::aligned(1 << (offset | self.alignment).trailing_zeros());
        self.function.append(Function::ENTRY, Operation::Store(access), &[address, value], Type::Void, Span::NONE);
    }
}
