//! A group of functions that jump to one another, as one function of the IR.
//!
//! If several of them are called, its last parameter says which. The others are as many as any of those needs.

use cranelift_entity::SecondaryMap;
use isacc_bits::wrap;
use isacc_ir::{self as ir, Signature, SymbolId, Terminator, Value};
use rustc_hash::FxHashMap;

use super::Unit;
use super::ends::PROGRAM;
use super::statement::Body;
use super::writer::{Writer, words};
use crate::flow::*;

pub struct Group {
    pub symbol: SymbolId,
    signature: Signature,
    /// The members that are called, and not only jumped to.
    called: Vec<FunctionId>,
}

impl Group {
    pub(super) fn declare(
        unit: &mut Unit,
        members: &[FunctionId],
        is_called: &SecondaryMap<FunctionId, bool>,
    ) -> Group {
        let mut called = Vec::from_iter(members.iter().copied().filter(|&member| is_called[member]));
        called.extend(called.is_empty().then_some(members[0]));
        let (functions, first) = (&unit.flow.functions, &unit.flow.functions[called[0]]);
        let most = called.iter().map(|&member| functions[member].parameters().len()).max().unwrap_or(0);
        let signature = match first.entry_of.map(|type_id| unit.closure_convention(type_id)) {
            Some(convention) => unit.signature(&convention),
            None => words(unit.word, most + usize::from(called.len() > 1), first.results.len()),
        };
        let symbol = match called[0] {
            Flow::MAIN => unit.external(PROGRAM, true, first.span),
            _ => unit.internal(&first.name, true, first.span),
        };
        Group { symbol, signature, called }
    }
}

impl Writer<'_, '_> {
    pub fn call_known(&mut self, callee: FunctionId, mut arguments: Vec<Value>) -> Vec<Value> {
        let Group { symbol, signature, called } = self.unit.group_of(callee);
        let (symbol, signature) = (*symbol, signature.clone());
        if let Ok(index) = called.binary_search(&callee)
            && called.len() > 1
        {
            arguments
                .resize(signature.parameters.len() - 1, self.function.floating(ir::Operation::Undefined, self.word));
            arguments.push(self.number(index));
        }
        let callee = self.symbol(symbol);
        self.call(callee, signature, &arguments)
    }
}

struct Lowering<'u, 'a> {
    writer: Writer<'u, 'a>,
    /// Where each member starts. If the group leaves holes, the last phi there is the address to fill.
    starts: FxHashMap<FunctionId, ir::Block>,
    /// The first such address, which is in the frame.
    result: Option<Value>,
}

pub(super) fn lower(unit: &mut Unit, index: usize, members: &[FunctionId]) -> ir::Function {
    let (flow, Group { signature, called, .. }) = (unit.flow, &unit.groups[index]);
    let (signature, called) = (signature.clone(), called.clone());
    let mut writer = Writer::new(unit, signature, flow.functions[called[0]].span);
    let mut blocks = members.iter().flat_map(|&member| flow.functions[member].blocks.values());
    let result =
        blocks.any(|block| matches!(block.transfer, Transfer::Tail { hole: Some(_), .. })).then(|| writer.slot(1));
    let mut start = |&member: &FunctionId| {
        (member, writer.join(flow.functions[member].parameters().len() + usize::from(result.is_some())))
    };
    let mut lowering = Lowering { starts: members.iter().map(&mut start).collect(), writer, result };
    lowering.prologue(&called);
    members.iter().for_each(|&member| lowering.member(member));
    lowering.writer.function
}

impl Lowering<'_, '_> {
    fn prologue(&mut self, called: &[FunctionId]) {
        let writer = &mut self.writer;
        let mut blocks = vec![writer.block];
        if called.len() > 1 {
            blocks = called.iter().map(|_| writer.function.add_block()).collect();
            let value = writer.parameter(writer.function.signature.parameters.len() - 1, writer.word);
            writer.end(Terminator::Switch {
                value,
                cases: (1..).zip(blocks[1..].iter().copied()).collect(),
                otherwise: blocks[0],
            });
        }
        for (member, block) in called.iter().zip(blocks) {
            let function = &writer.unit.flow.functions[*member];
            writer.block = block;
            let mut values = match function.entry_of {
                Some(type_id) => writer.entry_parameters(type_id),
                None => (0..function.parameters().len()).map(|index| writer.parameter(index, writer.word)).collect(),
            };
            values.extend(self.result);
            writer.jump(self.starts[member], &values);
        }
    }

    fn member(&mut self, id: FunctionId) {
        let function = &self.writer.unit.flow.functions[id];
        let mut blocks = SecondaryMap::with_default(self.starts[&id]);
        for (block, data) in function.blocks.iter().skip(1) {
            blocks[block] = self.writer.join(data.parameters.len());
        }
        let hole = self.result.and(self.writer.function.phis(self.starts[&id]).last());
        let mut body = Body { id, function, values: SecondaryMap::new(), has_checked_stack: false };
        let mut is_checked = SecondaryMap::with_default(true);
        is_checked[Function::START] = false;
        for (block, data) in &function.blocks {
            body.bind(&data.parameters, self.writer.enter(blocks[block]));
            body.has_checked_stack = is_checked[block];
            data.statements.iter().for_each(|statement| self.writer.statement(statement, &mut body));
            data.successors().into_iter().for_each(|successor| is_checked[successor] &= body.has_checked_stack);
            self.writer.span = data.span;
            let operands = self.writer.operands(&data.operands, &body);
            match data.transfer {
                Transfer::Jump(target) => self.writer.jump(blocks[target], &operands),
                Transfer::Switch(ref cases, otherwise) => {
                    let case =
                        |&(number, target): &(i128, BlockId)| (wrap(number, self.writer.word.width()), blocks[target]);
                    self.writer.switch(operands[0], cases.iter().map(case).collect(), blocks[otherwise]);
                }
                Transfer::Return => self.leave(function, operands, hole),
                Transfer::Tail { callee: Callee::Known(callee), hole: field } => {
                    self.tail(callee, operands, hole, field)
                }
                Transfer::Tail { .. } => unreachable!("a tail call that is left is known"),
                Transfer::Exit => self.writer.exit(operands[0]),
            }
        }
    }

    fn tail(&mut self, callee: FunctionId, mut operands: Vec<Value>, mut hole: Option<Value>, field: Option<usize>) {
        if let Some((filled, field)) = hole.zip(field)
            && let Some(object) = operands.pop()
        {
            self.writer.store(filled, 0, object);
            hole = Some(self.writer.step(object, field));
        }
        operands.extend(hole);
        self.writer.jump(self.starts[&callee], &operands);
    }

    fn leave(&mut self, function: &Function, mut values: Vec<Value>, hole: Option<Value>) {
        if let Some((hole, result)) = hole.zip(self.result) {
            self.writer.store(hole, 0, values[0]);
            values[0] = self.writer.load(result, 0);
        }
        match function.entry_of {
            Some(type_id) => self.writer.return_from_entry(type_id, &values),
            None => self.writer.end(Terminator::Return(values.into())),
        }
    }
}
