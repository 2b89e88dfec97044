//! Where the variables that are kept for a debugger ended up.

use isacc_asm::Item;
use isacc_ir::SlotId;

use super::Lowering;
use crate::graph::{Base, Operation};

impl Lowering<'_> {
    /// A slot that is aligned at run time has no fixed place, and is left out.
    pub(super) fn variables(&self) -> Option<Item> {
        let offset = |&(slot, variable): &(SlotId, u32)| {
            let address = self.slots[slot].as_ref()?;
            let Base::Words(words) = &address.base else { return None };
            let is_fixed = matches!(self.builder.graph.nodes[words[0]].operation, Operation::Register(_));
            is_fixed.then_some((variable, address.offset))
        };
        (!self.function.kept.is_empty()).then(|| Item::Variables {
            function: self.subject.name().into(),
            is_dynamic: self.builder.plan.is_dynamic,
            offsets: self.function.kept.iter().filter_map(offset).collect(),
        })
    }
}
