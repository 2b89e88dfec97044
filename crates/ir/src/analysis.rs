//! The shape of control flow: order, predecessors, dominators and loops.
//!
//! These work on any graph of [`Block`]s, so the back end uses them on its own forms too.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{Block, Function};

pub type Blocks = SmallVec<[Block; 4]>;

/// The blocks that can be reached from [`Function::ENTRY`], and the distinct edges between them.
#[derive(Clone, Debug)]
pub struct Graph {
    /// Reverse postorder: a block comes before those it dominates.
    pub order: Vec<Block>,
    pub successors: SecondaryMap<Block, Blocks>,
    pub predecessors: SecondaryMap<Block, Blocks>,
    rank: SecondaryMap<Block, u32>,
    count: usize,
}

const UNREACHED: u32 = u32::MAX;

/// A map with its first `count` entries in place. That is much quicker than letting it grow.
pub fn filled<Key: EntityRef, Entry: Clone + Default>(count: usize) -> SecondaryMap<Key, Entry> {
    let mut map = SecondaryMap::new();
    map.resize(count);
    map
}

impl Graph {
    pub fn of(function: &Function) -> Graph {
        Graph::new(function.blocks.len(), |block| function.blocks[block].terminator.successors())
    }

    /// All blocks are among the first `count`.
    pub fn new<Targets: IntoIterator<Item = Block>>(count: usize, targets: impl Fn(Block) -> Targets) -> Graph {
        let mut successors: SecondaryMap<Block, Blocks> = filled(count);
        let mut listed_by: SecondaryMap<Block, Option<Block>> = filled(count);
        let mut visited: SecondaryMap<Block, bool> = filled(count);
        let (mut order, mut stack) = (Vec::with_capacity(count), Vec::with_capacity(2 * count));
        stack.push((Function::ENTRY, false));
        while let Some((block, finished)) = stack.pop() {
            if finished {
                order.push(block);
            } else if !std::mem::replace(&mut visited[block], true) {
                let is_new = |&target: &Block| listed_by[target].replace(block) != Some(block);
                successors[block] = targets(block).into_iter().filter(is_new).collect();
                stack.push((block, true));
                stack.extend(successors[block].iter().map(|&target| (target, false)));
            }
        }
        order.reverse();
        let mut predecessors: SecondaryMap<Block, Blocks> = filled(count);
        let mut rank = SecondaryMap::with_default(UNREACHED);
        rank.resize(count);
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position as u32;
            for &target in &successors[block] {
                predecessors[target].push(block);
            }
        }
        Graph { order, successors, predecessors, rank, count }
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// A map with an entry for each block.
    pub fn table<Entry: Clone + Default>(&self) -> SecondaryMap<Block, Entry> {
        filled(self.count)
    }

    /// The position of a block in [`Graph::order`].
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }
}

/// The dominator tree, by the iterative method of Cooper, Harvey and Kennedy.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// The immediate dominator; `None` for the entry.
    pub parent: SecondaryMap<Block, Option<Block>>,
    /// In reverse postorder.
    pub children: SecondaryMap<Block, Blocks>,
    /// Each block's position in a preorder walk of the tree, and the size of its subtree.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Dominators {
        let parent = immediate_dominators(graph);
        let mut children: SecondaryMap<Block, Blocks> = graph.table();
        let mut subtree: SecondaryMap<Block, (u32, u32)> = graph.table();
        for &block in graph.order.iter().rev() {
            subtree[block].1 += 1;
            if let Some(above) = parent[block] {
                subtree[above].1 += subtree[block].1;
                children[above].push(block);
            }
        }
        for &block in &graph.order {
            children[block].reverse();
            let mut next = subtree[block].0 + 1;
            for &child in &children[block] {
                subtree[child].0 = next;
                next += subtree[child].1;
            }
        }
        Dominators { parent, children, subtree }
    }

    /// Whether every path to the reachable block `below` passes `above`. A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, size) = self.subtree[above];
        (start..start + size).contains(&self.subtree[below].0)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self.parent[first].unwrap_or(Function::ENTRY);
        }
        first
    }
}

fn immediate_dominators(graph: &Graph) -> SecondaryMap<Block, Option<Block>> {
    let mut parent: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &graph.order[1..] {
            let meet = |mut first: Block, mut second: Block| {
                while first != second {
                    let later = if graph.rank(first) > graph.rank(second) { &mut first } else { &mut second };
                    *later = parent[*later].unwrap_or(Function::ENTRY);
                }
                first
            };
            let placed = |&from: &Block| from == Function::ENTRY || parent[from].is_some();
            // Latest first, so that a chain of tests with one exit is climbed only once.
            let found = graph.predecessors[block].iter().rev().copied().filter(placed).reduce(meet);
            changed |= std::mem::replace(&mut parent[block], found) != found;
        }
    }
    parent
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

/// A natural loop. Cycles with several entries are not loops.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    /// The blocks that jump back to the header.
    pub latches: Blocks,
    /// Those of inner loops too, in reverse postorder.
    pub blocks: Vec<Block>,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub struct Loops {
    /// Inner loops come before those around them.
    pub all: PrimaryMap<LoopId, Loop>,
    pub innermost: SecondaryMap<Block, Option<LoopId>>,
}

impl Loops {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in graph.order.iter().rev() {
            let latches: Blocks =
                graph.predecessors[header].iter().copied().filter(|&from| dominators.dominates(header, from)).collect();
            if !latches.is_empty() {
                loops.discover(graph, header, latches);
            }
        }
        for id in (0..loops.all.len()).rev().map(LoopId::new) {
            loops.all[id].depth = loops.all[id].parent.map_or(1, |parent| loops.all[parent].depth + 1);
        }
        for &block in &graph.order {
            let mut around = loops.innermost[block];
            while let Some(id) = around {
                loops.all[id].blocks.push(block);
                around = loops.all[id].parent;
            }
        }
        loops
    }

    /// Walks back from the latches, adopting the inner loops that it meets.
    fn discover(&mut self, graph: &Graph, header: Block, latches: Blocks) {
        let mut pending = latches.to_vec();
        let id = self.all.push(Loop { header, latches, blocks: Vec::new(), parent: None, depth: 0 });
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(&graph.predecessors[block]);
                }
                Some(inner) if inner != id => {
                    self.all[inner].parent = Some(id);
                    pending.extend(&graph.predecessors[self.all[inner].header]);
                }
                Some(_) => {}
            }
        }
    }

    /// The loops that hold a block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self.all[id].depth)
    }
}
