//! Which symbols and slots a definition mentions, and which symbols assembly text does.

use std::borrow::Cow;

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
        let texts = self.assembly_texts();
        let words = texts.iter().flat_map(|text| {
            let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            parts.chain(text.split(|letter| !is_in_name(letter)))
        });
        let words: FxHashSet<&str> = words.collect();
        self.symbols.keys().filter(|&id| words.contains(self.symbols[id].name.as_str())).collect()
    }

    /// The words of this module's assembly that stand where a symbol could: not mnemonics, nor words after `%`.
    pub(crate) fn assembly_operands(&self) -> FxHashSet<String> {
        let texts = self.assembly_texts();
        texts.iter().flat_map(|text| text.split(['\n', ';'])).flat_map(operands).map(String::from).collect()
    }

    /// An operand of inline assembly reads as a digit, which names nothing.
    fn assembly_texts(&self) -> Vec<Cow<'_, str>> {
        let instructions = self.functions().flat_map(|(_, function)| function.values.values());
        let inline = instructions.filter_map(|instruction| {
            let Operation::Assembly(assembly) = &instruction.operation else { return None };
            let pieces = assembly.template.iter();
            Some(pieces.map(|piece| if let TemplatePiece::Text(text) = piece { text } else { " 0 " }).collect())
        });
        inline.chain(self.assembly.iter().map(|assembly| Cow::from(&assembly.text))).collect()
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.')
}

fn operands(mut statement: &str) -> Vec<&str> {
    let (mut words, mut awaits_mnemonic) = (Vec::new(), true);
    while let Some(start) = statement.find(is_in_name) {
        let (before, rest) = statement.split_at(start);
        let (word, after) = rest.split_at(rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len()));
        let is_mnemonic = awaits_mnemonic && before.trim().is_empty() && !after.trim_start().starts_with([':', '=']);
        words.extend((!is_mnemonic && !before.ends_with('%')).then_some(word));
        let after_label = after.trim_start().strip_prefix(':').filter(|_| awaits_mnemonic);
        (awaits_mnemonic, statement) = (after_label.is_some(), after_label.unwrap_or(after));
    }
    words
}
