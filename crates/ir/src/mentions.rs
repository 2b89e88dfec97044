//! Which symbols and slots a definition mentions, and which symbols assembly text does.

use rustc_hash::FxHashSet;

use crate::analysis::Graph;
use crate::{Definition, Function, Module, Operation, SlotId, SymbolId, TemplatePiece};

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
    pub(crate) fn mentioned_slots(&self) -> Vec<SlotId> {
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

impl Module {
    /// The symbols whose names are words of this module's assembly, in a function or outside any.
    pub fn named_in_assembly(&self) -> Vec<SymbolId> {
        let instructions = self.functions().flat_map(|(_, function)| function.values.values());
        let pieces = instructions.flat_map(|instruction| match &instruction.operation {
            Operation::Assembly(assembly) => assembly.template.as_slice(),
            _ => &[],
        });
        let inline = pieces.filter_map(|piece| if let TemplatePiece::Text(text) = piece { Some(text) } else { None });
        let texts = inline.chain(self.assembly.iter().map(|assembly| &assembly.text));
        let words: FxHashSet<&str> =
            texts.flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')).collect();
        self.symbols.keys().filter(|&id| words.contains(self.symbols[id].name.as_str())).collect()
    }
}
