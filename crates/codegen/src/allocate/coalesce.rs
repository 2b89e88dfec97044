//! Merges the two ends of a copy where they are never live together, the busiest copies first.

use cranelift_entity::SecondaryMap;
use isacc_ir::Block;
use itertools::Itertools;

use super::liveness::Liveness;
use crate::machine::{Function, Home, ROOMY, Register, Stage};

pub fn coalesce(function: &mut Function, order: &[Block], liveness: &mut Liveness) {
    // A constant stays apart, so that it can still be remade.
    let is_ordinary = |register: Register| {
        register.is_virtual()
            && function.virtuals[register].stage != Stage::Pinned
            && matches!(function.virtuals[register].home, Home::Unassigned)
    };
    let blocks = order.iter().map(|&block| &function.blocks[block]);
    let copies = blocks.flat_map(|block| {
        block.instructions.iter().filter_map(|instruction| Some((block.frequency, instruction.copied()?)))
    });
    let copies = copies
        .filter(|&(_, (to, from))| is_ordinary(to) && is_ordinary(from))
        .filter(|&(_, (to, from))| function.virtuals[to].is_early == function.virtuals[from].is_early)
        .sorted_by(|first, second| second.0.total_cmp(&first.0));
    let mut merged_into: SecondaryMap<Register, Option<Register>> = SecondaryMap::new();
    let leader = |merged_into: &SecondaryMap<_, _>, register| {
        std::iter::successors(Some(register), |&register| merged_into[register]).last().unwrap_or(register)
    };
    for (_, (to, from)) in copies {
        let mut ends = [to, from].map(|end| leader(&merged_into, end));
        ends.sort_by_key(|&end| liveness.intervals[end].0.len());
        let ([small, large], classes) = (ends, ends.map(|end| function.class(end)));
        let has_room = classes[0] == classes[1] || (classes[0] & classes[1]).len() >= ROOMY;
        if small != large && has_room && !liveness.intervals[small].meets(&liveness.intervals[large]) {
            let absorbed = std::mem::take(&mut liveness.intervals[small]);
            liveness.intervals[large].absorb(&absorbed);
            function.virtuals[large].class = classes[0] & classes[1];
            merged_into[small] = Some(large);
        }
    }
    let instructions = function.blocks.values_mut().flat_map(|block| &mut block.instructions);
    for operand in
        instructions.flat_map(|instruction| &mut instruction.operands).filter(|operand| operand.register.is_virtual())
    {
        operand.register = leader(&merged_into, operand.register);
    }
}
