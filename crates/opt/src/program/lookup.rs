//! Replaces a dense switch that only chooses among constants by loads from tables.

use isacc_bits::{Binary, Comparison, Resize, Width, mask, signed};
use isacc_ir::{
    Access, Block, Data, DataAddress, DataLayout, Definition, Function, Likelihood, Module, Operands, Operation,
    SymbolId, Terminator, Type, Value,
};

use super::library::add_constant;
use crate::analysis::flow::Flow;
use crate::analysis::node::Inspect;
use crate::edit::builder::{Build, Builder};
use crate::edit::edges::{align_phis, phis, set_entries};

const FEWEST_CASES: usize = 5;
const ENTRIES_PER_CASE: usize = 4;
const MOST_TABLES: usize = 3;

/// Where a case ends up, with the constants that it brings: a block's phis, or `None` for a return.
type Outcome = (Option<Block>, Operands);

struct Lookup {
    block: Block,
    lowest: i128,
    join: Option<Block>,
    rows: Vec<Operands>,
}

pub fn run(module: &mut Module) {
    let find = |(id, function): (SymbolId, &Function)| {
        let lookups: Vec<Lookup> =
            function.blocks.keys().filter_map(|block| Lookup::at(module, function, block)).collect();
        (!lookups.is_empty()).then_some((id, lookups))
    };
    for (id, lookups) in module.functions().filter_map(find).collect::<Vec<_>>() {
        let Definition::Function(mut function) =
            std::mem::replace(&mut module.symbols[id].definition, Definition::Declared)
        else {
            continue;
        };
        lookups.iter().for_each(|lookup| lookup.install(module, &mut function));
        let flow = Flow::new(&function);
        align_phis(&mut function, &flow);
        module.symbols[id].definition = Definition::Function(function);
    }
}

fn outcome(module: &Module, function: &Function, switch: Block, target: Block) -> Option<Outcome> {
    let arriving =
        |from, join| (Some(join), function.phis(join).filter_map(|phi| function.incoming(phi, from)).collect());
    let (join, values): Outcome = match &function.blocks[target].terminator {
        _ if !function.blocks[target].instructions.is_empty() => arriving(switch, target),
        &Terminator::Jump(join) => arriving(target, join),
        Terminator::Return(values) => (None, values.clone()),
        _ => return None,
    };
    let is_constant = |&value: &Value| match *function.operation(value) {
        Operation::Symbol(id) => !module.symbols[id].thread_local,
        ref other => matches!(other, Operation::Constant(_)),
    };
    ((1..=MOST_TABLES).contains(&values.len()) && values.iter().all(is_constant)).then_some((join, values))
}

impl Lookup {
    fn at(module: &Module, function: &Function, block: Block) -> Option<Lookup> {
        let Terminator::Switch { value, cases, otherwise } = &function.blocks[block].terminator else { return None };
        let keys = || cases.iter().map(|&(case, _)| signed(case, function.width(*value)));
        let (lowest, join) = (keys().min()?, outcome(module, function, block, cases[0].1)?.0);
        let span = keys().max()?.abs_diff(lowest);
        if cases.len() < FEWEST_CASES || span >= (ENTRIES_PER_CASE * cases.len()) as u128 {
            return None;
        }
        let row = |target| {
            outcome(module, function, block, target).filter(|outcome| outcome.0 == join).map(|outcome| outcome.1)
        };
        let mut rows = vec![row(*otherwise); span as usize + 1];
        keys().zip(cases).for_each(|(key, &(_, target))| rows[(key - lowest) as usize] = row(target));
        Some(Lookup { block, lowest, join, rows: rows.into_iter().collect::<Option<_>>()? })
    }

    fn install(&self, module: &mut Module, function: &mut Function) {
        let Terminator::Switch { value, otherwise, .. } = function.blocks[self.block].terminator else { return };
        let (index, condition) = Builder::append(function, self.block, |builder| {
            let index = builder.apply(Binary::Add, value, self.lowest.wrapping_neg() as u128);
            (index, builder.compare_with(Comparison::LessOrEqualUnsigned, index, self.rows.len() as u128 - 1))
        });
        let then = function.add_block();
        function.blocks[then].span = function.blocks[self.block].span;
        function.blocks[self.block].terminator =
            Terminator::Branch { condition, then, otherwise, likelihood: Likelihood::Unknown };
        let values: Operands = Builder::append(function, then, |builder| {
            (0..self.rows[0].len()).map(|column| self.load(module, builder, index, column)).collect()
        });
        for (phi, &value) in self.join.map(|join| phis(function, join)).unwrap_or_default().into_iter().zip(&values) {
            let entries: Vec<_> = function.entries(phi).chain([(then, value)]).collect();
            set_entries(function, phi, entries);
        }
        function.blocks[then].terminator = self.join.map_or(Terminator::Return(values), Terminator::Jump);
    }

    fn load(&self, module: &mut Module, builder: &mut Builder, index: Value, column: usize) -> Value {
        let layout = module.layout.clone();
        let entries: Vec<Value> = self.rows.iter().map(|row| row[column]).collect();
        let (extension, element) = smallest_element(builder.function, &entries, &layout);
        let (size, alignment) = (layout.size_of(element), layout.alignment_of(element));
        let mut data = Data { size: size * entries.len() as u64, read_only: true, ..Data::default() };
        for &entry in &entries {
            let (offset, bits) = (data.units.len() as u64, builder.bits(entry).unwrap_or(0) & mask(element.width()));
            data.addresses.extend(builder.as_symbol(entry).map(|symbol| DataAddress {
                offset,
                width: element.width(),
                symbol,
                addend: 0,
            }));
            data.units.extend(layout.split(bits, size as usize));
        }
        let table =
            builder.function.floating(Operation::Symbol(add_constant(module, data, alignment)), layout.pointer_type());
        let index = builder.resize_unsigned(index, layout.pointer);
        let offset = builder.apply(Binary::Multiply, index, size);
        let address = builder.binary(Binary::Add, table, offset);
        let loaded = builder.emit(Operation::Load(Access::aligned(alignment)), &[address], element);
        builder.resize(extension, loaded, builder.width(entries[0]))
    }
}

fn smallest_element(function: &Function, entries: &[Value], layout: &DataLayout) -> (Resize, Type) {
    let (whole, width) = (function.type_of(entries[0]), function.width(entries[0]));
    let options = [layout.unit, layout.short]
        .into_iter()
        .flat_map(|narrow| [(Resize::ZeroExtend, narrow), (Resize::SignExtend, narrow)]);
    let holds_all = |&(extension, narrow): &(Resize, Width)| {
        let holds = |&entry: &Value| {
            function.bits(entry).is_some_and(|bits| extension.apply(bits & mask(narrow), narrow, width) == bits)
        };
        whole == Type::Int(width) && narrow < width && entries.iter().all(holds)
    };
    options
        .into_iter()
        .find(holds_all)
        .map_or((Resize::ZeroExtend, whole), |(extension, narrow)| (extension, Type::Int(narrow)))
}
