//! Which symbols mention which: reachability, and the call graph.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Definition, Linkage, Module, Symbol, SymbolId};

use crate::analysis::node::Inspect;

/// Whether something that the module does not show may use a symbol.
pub fn is_exposed(symbol: &Symbol) -> bool {
    symbol.used || symbol.section.is_some() || !matches!(symbol.linkage, Linkage::Internal | Linkage::InlineOnly)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mention {
    Call,
    Address,
}

/// Visits each mention of a symbol in a definition.
pub fn each_mention(definition: &Definition, mut visit: impl FnMut(SymbolId, Mention)) {
    match definition {
        Definition::Declared => {}
        Definition::Alias(symbol) | Definition::Label(symbol) => visit(*symbol, Mention::Address),
        Definition::Data(data) => data.addresses.iter().for_each(|address| visit(address.symbol, Mention::Address)),
        Definition::Function(function) => {
            function.labels.iter().for_each(|&(label, _)| visit(label, Mention::Address));
            for block in function.blocks.values() {
                let lists = block
                    .instructions
                    .iter()
                    .map(|&value| (function.callee(value).is_some(), function.operands(value)));
                for (is_call, operands) in lists.chain([(false, block.terminator.operands())]) {
                    for (index, &operand) in operands.iter().enumerate() {
                        if let Some(symbol) = function.as_symbol(operand) {
                            visit(symbol, if is_call && index == 0 { Mention::Call } else { Mention::Address });
                        }
                    }
                }
            }
        }
    }
}

/// Removes the definitions that nothing exposed leads to.
pub fn remove_unreachable(module: &mut Module) {
    let mut pending: Vec<SymbolId> = module.symbols.keys().filter(|&id| is_exposed(&module.symbols[id])).collect();
    let mut reached: SecondaryMap<SymbolId, bool> = SecondaryMap::new();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id], true) {
            each_mention(&module.symbols[id].definition, |symbol, _| pending.push(symbol));
        }
    }
    module
        .symbols
        .iter_mut()
        .filter(|&(id, _)| !reached[id])
        .for_each(|(_, symbol)| symbol.definition = Definition::Declared);
}

#[derive(Clone, Default)]
pub struct Callee {
    pub calls: u32,
    pub address_taken: bool,
    /// It was seen to call itself, or to call back to one of its callers.
    pub recursive: bool,
    /// The functions that it calls have lower heights, except where that closes a cycle.
    pub height: usize,
}

pub struct CallGraph {
    pub functions: SecondaryMap<SymbolId, Callee>,
    /// The defined functions of each height.
    pub waves: Vec<Vec<SymbolId>>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let mut graph = CallGraph { functions: SecondaryMap::new(), waves: Vec::new() };
        let mut callees: SecondaryMap<SymbolId, Vec<SymbolId>> = SecondaryMap::new();
        for (id, symbol) in module.symbols.iter() {
            each_mention(&symbol.definition, |mentioned, mention| {
                graph.functions[mentioned].calls += u32::from(mention == Mention::Call);
                graph.functions[mentioned].address_taken |= mention == Mention::Address;
                if mention == Mention::Call && module.symbols[mentioned].function().is_some() {
                    callees[id].push(mentioned);
                }
            });
        }
        // Cycles are cut where the search entered them, so it starts from functions that cannot vanish.
        let mut roots: Vec<SymbolId> = module.functions().map(|(id, _)| id).collect();
        roots.sort_by_key(|&id| graph.sees_every_call(module, id));
        let (mut entered, mut finished) = (SecondaryMap::<_, bool>::new(), SecondaryMap::<_, bool>::new());
        let mut stack: Vec<(SymbolId, bool)> = roots.into_iter().rev().map(|id| (id, false)).collect();
        while let Some((id, is_done)) = stack.pop() {
            if is_done {
                graph.finish(id, &callees[id], &finished);
                finished[id] = true;
            } else if !std::mem::replace(&mut entered[id], true) {
                stack.push((id, true));
                stack.extend(callees[id].iter().map(|&callee| (callee, false)));
            }
        }
        graph
    }

    fn finish(&mut self, id: SymbolId, callees: &[SymbolId], finished: &SecondaryMap<SymbolId, bool>) {
        for &callee in callees {
            if finished[callee] {
                self.functions[id].height = self.functions[id].height.max(self.functions[callee].height + 1);
            } else {
                self.functions[id].recursive = true;
                self.functions[callee].recursive = true;
            }
        }
        let height = self.functions[id].height;
        self.waves.resize(self.waves.len().max(height + 1), Vec::new());
        self.waves[height].push(id);
    }

    pub fn sees_every_call(&self, module: &Module, id: SymbolId) -> bool {
        let symbol = &module.symbols[id];
        symbol.linkage == Linkage::Internal && !is_exposed(symbol) && !self.functions[id].address_taken
    }
}
