//! Which symbols and slots a definition mentions.

use crate::analysis::Graph;
use crate::{Definition, Function, Operation, SlotId, SymbolId};

impl Function {
    /// What `pick` finds among the operands of reachable blocks, in order and each once.
    fn mentioned<Id: Ord>(&self, pick: impl Fn(&Operation) -> Option<Id>) -> Vec<Id> {
        let mut found = Vec::new();
        for block in Graph::of(self).order {
            let block = &self.blocks[block];
            let operands = block.instructions.iter().flat_map(|&value| &self.values[value].operands);
            let operands = operands.chain(block.terminator.operands());
            found.extend(operands.filter_map(|&operand| pick(&self.values[operand].operation)));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The slots that take space in the frame.
    pub fn mentioned_slots(&self) -> Vec<SlotId> {
        self.mentioned(|operation| if let Operation::Slot(slot) = operation { Some(*slot) } else { None })
    }
}

impl Definition {
    /// The symbols that must exist if this does. One may be listed several times.
    pub fn mentioned_symbols(&self) -> Vec<SymbolId> {
        match self {
            Definition::Declared => Vec::new(),
            Definition::Function(function) => {
                let mut symbols =
                    function.mentioned(
                        |operation| if let Operation::Symbol(symbol) = operation { Some(*symbol) } else { None },
                    );
                symbols.extend(function.labels.iter().map(|&(label, _)| label));
                symbols
            }
            Definition::Data(data) => data.addresses.iter().map(|address| address.symbol).collect(),
            Definition::Alias(symbol) | Definition::Label(symbol) => vec![*symbol],
        }
    }

    /// Replaces every symbol in the definition. Distinct symbols must stay distinct.
    pub fn remap_symbols(&mut self, remap: impl Fn(SymbolId) -> SymbolId) {
        match self {
            Definition::Declared => {}
            Definition::Function(function) => function.remap_symbols(remap),
            Definition::Data(data) => {
                data.addresses.iter_mut().for_each(|address| address.symbol = remap(address.symbol))
            }
            Definition::Alias(symbol) | Definition::Label(symbol) => *symbol = remap(*symbol),
        }
    }
}
