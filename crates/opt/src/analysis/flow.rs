//! The control-flow graph of a function, with dominators and loops computed on demand.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use isacc_ir::analysis::{Dominators, Graph, Loops, filled};
use isacc_ir::{Block, Function, Operation, Value};

/// The block of each instruction; `None` for values that float.
pub type Homes = SecondaryMap<Value, Option<Block>>;

pub struct Flow {
    pub graph: Graph,
    dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
    /// The targets of every terminator in order, by which a stale `Flow` is recognized.
    edges: Vec<(Block, Block)>,
}

fn edges<'a>(function: &'a Function, graph: &'a Graph) -> impl Iterator<Item = (Block, Block)> + 'a {
    graph.order.iter().flat_map(|&from| function.blocks[from].terminator.successors().map(move |to| (from, to)))
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let graph = Graph::of(function);
        let edges = edges(function, &graph).collect();
        Flow { graph, dominators: OnceCell::new(), loops: OnceCell::new(), edges }
    }

    pub fn describes(&self, function: &Function) -> bool {
        self.graph.order.iter().all(|&block| function.blocks.is_valid(block))
            && edges(function, &self.graph).eq(self.edges.iter().copied())
    }

    pub fn order(&self) -> &[Block] {
        &self.graph.order
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.graph.predecessors[block]
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        &self.graph.successors[block]
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.graph))
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators().dominates(above, below)
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.graph, self.dominators()))
    }

    /// Whether an edge closes a cycle, be it a natural loop or not.
    pub fn retreats(&self, from: Block, to: Block) -> bool {
        self.graph.rank(from) >= self.graph.rank(to)
    }

    pub fn starts_cycle(&self, block: Block) -> bool {
        self.predecessors(block).iter().any(|&from| self.retreats(from, block))
    }

    pub fn has_cycle(&self) -> bool {
        self.edges.iter().any(|&(from, to)| self.retreats(from, to))
    }

    /// The dominator tree in preorder. Only a retreating edge leads to an earlier block.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.order().len());
        let mut pending = vec![Function::ENTRY];
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.extend(self.dominators().children[block].iter().rev());
        }
        order
    }

    /// Every instruction that can run, with its block; definitions come before all uses but phis.
    pub fn instructions<'a>(&'a self, function: &'a Function) -> impl DoubleEndedIterator<Item = (Block, Value)> + 'a {
        let of = |&block: &Block| function.blocks[block].instructions.iter().map(move |&value| (block, value));
        self.order().iter().flat_map(of)
    }

    pub fn homes(&self, function: &Function) -> Homes {
        let mut homes = filled(function.values.len());
        self.instructions(function).for_each(|(block, value)| homes[value] = Some(block));
        homes
    }

    /// Visits every operand of every instruction and terminator that can run.
    pub fn each_use(&self, function: &Function, mut visit: impl FnMut(Value)) {
        for &block in self.order() {
            let data = &function.blocks[block];
            for &value in &data.instructions {
                function.values[value].operands.iter().copied().for_each(&mut visit);
            }
            data.terminator.operands().iter().copied().for_each(&mut visit);
        }
    }

    /// How often each value is the address of a load or store.
    pub fn address_counts(&self, function: &Function) -> SecondaryMap<Value, u32> {
        let mut counts = filled(function.values.len());
        for instruction in self.instructions(function).map(|(_, value)| &function.values[value]) {
            if let Operation::Load(_) | Operation::Store(_) = instruction.operation {
                counts[instruction.operands[0]] += 1;
            }
        }
        counts
    }

    /// How often each value is used in any other way.
    pub fn uses_beyond_addressing(&self, function: &Function) -> SecondaryMap<Value, u32> {
        let mut counts = self.use_counts(function);
        self.address_counts(function).iter().for_each(|(value, count)| counts[value] -= count);
        counts
    }

    pub fn use_counts(&self, function: &Function) -> SecondaryMap<Value, u32> {
        let mut counts = filled(function.values.len());
        self.each_use(function, |operand| counts[operand] += 1);
        counts
    }
}
