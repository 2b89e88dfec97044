//! Duplicating blocks, for threading, rotation and unrolling.
//!
//! A pass copies blocks and points edges at the copies, and need not think about values: each
//! use wants whichever copy of its operand ran last, which is a variable for [`Ssa`] to resolve.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Block, Function, Operation, Value};
use rustc_hash::FxHashMap;

use super::edges::align_phis_with;
use super::ssa::Ssa;
use crate::analysis::node::Inspect;
use crate::context::Context;

#[derive(Default)]
pub struct Duplicator {
    origins: FxHashMap<Block, Block>,
    family_of: SecondaryMap<Value, Option<u32>>,
    /// An instruction and all its copies.
    families: Vec<Vec<Value>>,
}

/// Assembly may define a label, and only one block can have a label's address.
pub fn can_copy(function: &Function, block: Block) -> bool {
    let is_assembly = |&value: &Value| matches!(function.operation(value), Operation::Assembly(_));
    function.can_redirect(block) && !function.blocks[block].instructions.iter().any(is_assembly)
}

#[derive(Clone, Copy)]
enum Use {
    Operand(Block, Value, usize),
    Entry(Block, Value, usize),
    Terminator(Block, usize),
}

impl Duplicator {
    /// A copy that nothing leads to yet. Any predecessor of the original, or copy of one, may lead to it.
    pub fn copy_block(&mut self, function: &mut Function, block: Block) -> Block {
        let mut data = function.blocks[block].clone();
        let mut local = FxHashMap::default();
        let localize = |operands: &mut [Value], local: &FxHashMap<Value, Value>| {
            operands.iter_mut().for_each(|operand| *operand = local.get(operand).copied().unwrap_or(*operand));
        };
        for value in &mut data.instructions {
            let copy = function.values.push(function.values[*value].clone());
            localize(&mut function.values[copy].operands, &local);
            local.insert(*value, copy);
            let family = *self.family_of[*value].get_or_insert_with(|| {
                self.families.push(vec![*value]);
                self.families.len() as u32 - 1
            });
            self.family_of[copy] = Some(family);
            self.families[family as usize].push(copy);
            *value = copy;
        }
        localize(data.terminator.operands_mut(), &local);
        let copy = function.blocks.push(data);
        self.origins.insert(copy, self.origin(block));
        copy
    }

    /// Copies several blocks, with the edges among them.
    pub fn copy_region(&mut self, function: &mut Function, blocks: &[Block]) -> FxHashMap<Block, Block> {
        let copies: FxHashMap<Block, Block> =
            blocks.iter().map(|&block| (block, self.copy_block(function, block))).collect();
        for &copy in copies.values() {
            for target in function.blocks[copy].terminator.successors_mut() {
                *target = copies.get(target).copied().unwrap_or(*target);
            }
        }
        copies
    }

    fn origin(&self, block: Block) -> Block {
        self.origins.get(&block).copied().unwrap_or(block)
    }

    /// Restores SSA form. Returns whether anything was copied.
    pub fn finish(self, function: &mut Function, context: &Context) -> bool {
        if self.origins.is_empty() {
            return false;
        }
        let flow = context.flow(function);
        align_phis_with(function, &flow, |block| self.origin(block));
        let homes = flow.homes(function);
        let mut uses = vec![Vec::new(); self.families.len()];
        for &block in flow.order() {
            let mut note = |operand: Value, place: Block, what: Use| {
                if let Some(family) = self.family_of[operand].filter(|_| homes[operand] != Some(place)) {
                    uses[family as usize].push(what);
                }
            };
            for &value in &function.blocks[block].instructions {
                for (index, &operand) in function.operands(value).iter().enumerate() {
                    match function.operation(value) {
                        Operation::Phi(sources) => {
                            note(operand, sources[index], Use::Entry(sources[index], value, index))
                        }
                        _ => note(operand, block, Use::Operand(block, value, index)),
                    }
                }
            }
            for (index, &operand) in function.blocks[block].terminator.operands().iter().enumerate() {
                note(operand, block, Use::Terminator(block, index));
            }
        }
        let mut ssa = Ssa::new(&flow);
        for (family, uses) in self.families.iter().zip(uses).filter(|(_, uses)| !uses.is_empty()) {
            ssa.define(function.type_of(family[0]), family.iter().filter_map(|&value| Some((homes[value]?, value))));
            for what in uses {
                match what {
                    Use::Operand(block, user, index) => {
                        function.values[user].operands[index] = ssa.at_start(function, block)
                    }
                    Use::Entry(from, phi, index) => function.values[phi].operands[index] = ssa.at_end(function, from),
                    Use::Terminator(block, index) => {
                        function.blocks[block].terminator.operands_mut()[index] = ssa.at_start(function, block);
                    }
                }
            }
        }
        ssa.finish(function);
        true
    }
}
