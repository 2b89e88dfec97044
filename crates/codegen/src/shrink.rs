//! Puts the prologue off until a path needs a frame, so that a quick way out of a function has none.
//!
//! The blocks that nothing needing a frame leads to are *early*. They get virtual registers of their
//! own, which keep out of the registers that must be saved, and hand their values over at each
//! *gate*: a new block on an edge into the rest. Should allocation give an early block a need for the
//! frame after all, the prologue goes at the entry as usual.

use cranelift_entity::SecondaryMap;
use isacc_ir::Block;
use isacc_source::Span;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::allocate::Liveness;
use crate::machine::{BlockData, Function, Instruction, Kind, ROOMY, Register, Virtual};
use crate::registers::RegisterSet;

/// The most instructions that are copied, so that early blocks need not share their way out.
const MOST_COPIED: usize = 24;

/// Each gate holds a prologue.
const MOST_GATES: usize = 3;

/// It is not worth it unless this share of calls leaves early.
const LEAST_SHARE: f32 = 0.1;

type Blocks = SecondaryMap<Block, bool>;

pub struct Shrunk {
    pub early: Blocks,
    pub gates: Vec<Block>,
}

fn needs_frame(block: &BlockData, stack: RegisterSet) -> bool {
    block.instructions.iter().any(|instruction| {
        !instruction.clobbers.is_empty() && !matches!(instruction.kind, Kind::TailCall(_))
            || matches!(instruction.kind, Kind::Assembly(ref assembly) if !assembly.is_address)
            || matches!(instruction.kind, Kind::Indirect(..))
            || instruction.physical(|_| true).meets(stack)
    })
}

/// The starts, and all that they lead to.
fn reached<'a>(starts: &[Block], next: impl Fn(Block) -> &'a [Block]) -> Blocks {
    let (mut seen, mut pending) = (Blocks::new(), starts.to_vec());
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut seen[block], true) {
            pending.extend(next(block));
        }
    }
    seen
}

/// Sets the early blocks apart, before allocation. `kept` are the registers that must be saved if they are used.
pub fn prepare(function: &mut Function, stack: RegisterSet, kept: RegisterSet) -> Option<Shrunk> {
    if needs_frame(&function.blocks[Function::ENTRY], stack) || !function.labels.is_empty() || function.has_landing {
        return None;
    }
    let graph = function.graph();
    let needy = graph.order.iter().copied().filter(|&block| needs_frame(&function.blocks[block], stack)).collect_vec();
    let (after, before) =
        (reached(&needy, |block| &graph.successors[block]), reached(&needy, |block| &graph.predecessors[block]));
    let early = graph.order.iter().copied().filter(|&block| !after[block]).collect_vec();
    let edges = early
        .iter()
        .flat_map(|&from| graph.successors[from].iter().map(move |&to| (from, to)))
        .filter(|&(_, to)| after[to]);
    let (gated, leaving): (Vec<_>, Vec<_>) = edges.partition(|&(_, to)| before[to]);
    let shared = reached(&leaving.iter().map(|edge| edge.1).collect_vec(), |block| &graph.successors[block]);
    let shared = graph.order.iter().copied().filter(|&block| shared[block]).collect_vec();
    let copied: usize = shared.iter().map(|&block| function.blocks[block].instructions.len()).sum();
    let returns = |block: &Block| {
        function.blocks[*block]
            .instructions
            .last()
            .is_some_and(|last| matches!(last.kind, Kind::Return | Kind::TailCall(_)))
    };
    let ways_out = early.iter().copied().filter(returns).chain(leaving.iter().map(|edge| edge.0));
    let share: f32 = ways_out.map(|block| function.blocks[block].frequency).sum();
    if !(1..=MOST_GATES).contains(&gated.len()) || copied > MOST_COPIED || share < LEAST_SHARE {
        return None;
    }
    let early = [copy_blocks(function, &shared, &early), early].concat();
    let liveness = Liveness::new(function, &function.graph());
    let twins = rename(function, &early, kept);
    let gates = gated.into_iter().map(|(from, to)| gate(function, from, to, &twins, &liveness)).collect();
    Some(Shrunk { early: reached(&early, |_| &[]), gates })
}

/// Copies blocks, and makes `users` and the copies go to the copies.
fn copy_blocks(function: &mut Function, blocks: &[Block], users: &[Block]) -> Vec<Block> {
    let copies = blocks.iter().map(|&block| function.blocks.push(function.blocks[block].clone())).collect_vec();
    for &user in users.iter().chain(&copies) {
        for successor in &mut function.blocks[user].successors {
            *successor = blocks.iter().position(|block| block == successor).map_or(*successor, |index| copies[index]);
        }
    }
    copies
}

/// Gives each virtual register a twin, which the blocks use instead.
fn rename(function: &mut Function, blocks: &[Block], kept: RegisterSet) -> FxHashMap<Register, Register> {
    let mut twins = FxHashMap::default();
    for &block in blocks {
        for instruction in &mut function.blocks[block].instructions {
            let registers =
                instruction.operands.iter_mut().map(|operand| &mut operand.register).chain(&mut instruction.serves);
            for register in registers.filter(|register| register.is_virtual()) {
                *register = *twins.entry(*register).or_insert_with(|| {
                    let own = function.virtuals[*register].clone();
                    let class = Some(own.class - kept).filter(|class| class.len() >= ROOMY).unwrap_or(own.class);
                    function.virtuals.push(Virtual { class, is_early: true, ..own })
                });
            }
        }
    }
    twins
}

fn gate(
    function: &mut Function,
    from: Block,
    to: Block,
    twins: &FxHashMap<Register, Register>,
    liveness: &Liveness,
) -> Block {
    let live = twins.iter().filter(|&(&own, _)| liveness.intervals[own].covers(liveness.starts[to])).sorted();
    let copies = live.map(|(&own, &twin)| Instruction::copy(own, twin, Span::NONE));
    let instructions = copies.chain([Instruction::new(Kind::Jump, Span::NONE)]).collect();
    let frequency = function.blocks[from].frequency.min(function.blocks[to].frequency);
    let gate =
        function.blocks.push(BlockData { instructions, successors: [to].into_iter().collect(), frequency, taken: 0.0 });
    function.blocks[from]
        .successors
        .iter_mut()
        .filter(|successor| **successor == to)
        .for_each(|successor| *successor = gate);
    gate
}

impl Shrunk {
    /// Whether the early blocks still need no frame, now that they have registers.
    pub fn holds(&self, function: &Function, stack: RegisterSet, saved: RegisterSet) -> bool {
        let early = function.blocks.iter().filter(|&(block, _)| self.early[block]);
        early
            .flat_map(|(_, block)| &block.instructions)
            .all(|instruction| !instruction.physical(|_| true).meets(stack | saved))
    }
}
