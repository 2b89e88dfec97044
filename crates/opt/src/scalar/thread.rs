//! Jump threading: an edge that decides a later branch gets its own copy of the way there.
//!
//! The search goes backward from each branch or switch along short paths, for as long as the
//! condition depends on a phi. Only switches are followed around a loop, and only once the
//! loop passes are done: that turns a state machine into direct jumps, and is no longer a loop.

use std::cell::Cell;

use isacc_bits::Resize;
use isacc_ir::{Block, Function, Level, Terminator, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::flow::{Flow, Homes};
use crate::analysis::interval::{Interval, WIDEST_TRACKED};
use crate::analysis::node::{Inspect, Node};
use crate::analysis::ranges::{Place, Ranges, transfer};
use crate::context::Context;
use crate::edit::duplicate::{Duplicator, can_copy};
use crate::edit::edges::{retarget, target_for};

/// The most instructions and blocks that are copied for one edge.
const LONGEST_COPY: usize = 8;
const LONGEST_COPY_AROUND_LOOP: usize = 20;
const LONGEST_PATH: usize = 5;
/// How many edges are tried for one branch, and how many operations deep its condition is evaluated.
const ATTEMPTS: usize = 128;
const DEPTH: u32 = 3;
/// A function may grow by this much, and by a quarter of its blocks.
const GROWTH: usize = 200;

/// Blocks from the branch backward.
type Path = SmallVec<[Block; LONGEST_PATH]>;

struct Thread {
    from: Block,
    path: Path,
    /// `None` where the copy still branches, but on a comparison instead of a phi of comparisons.
    target: Option<Block>,
}

struct Search<'a> {
    function: &'a Function,
    flow: &'a Flow,
    ranges: Ranges<'a>,
    homes: Homes,
    around_loops: bool,
    attempts: usize,
    threads: Vec<Thread>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    thread(function, context, false)
}

pub fn around_loops(function: &mut Function, context: &Context) -> bool {
    let switches_on_phi =
        |terminator: &Terminator| matches!(terminator, Terminator::Switch { value, .. } if function.is_phi(*value));
    context.level == Level::Speed
        && function.blocks.values().any(|block| switches_on_phi(&block.terminator))
        && thread(function, context, true)
}

fn thread(function: &mut Function, context: &Context, around_loops: bool) -> bool {
    let flow = context.flow(function);
    let is_candidate = |&block: &Block| match function.blocks[block].terminator {
        Terminator::Switch { .. } => true,
        Terminator::Branch { .. } => !around_loops,
        _ => false,
    };
    let candidates: Vec<Block> = flow.order().iter().copied().filter(is_candidate).collect();
    if flow.order().len() < 4 || candidates.is_empty() {
        return false;
    }
    let (ranges, homes) = (Ranges::new(function, &flow), flow.homes(function));
    let mut search = Search { function, flow: &flow, ranges, homes, around_loops, attempts: 0, threads: Vec::new() };
    let longest = match context.level {
        Level::Speed if around_loops => LONGEST_COPY_AROUND_LOOP,
        Level::Speed => LONGEST_COPY,
        _ => 0,
    };
    for block in candidates {
        search.attempts = ATTEMPTS;
        search.extend(&mut Path::new(), block, longest);
    }
    let threads = search.threads;
    copy_paths(function, context, threads, GROWTH + flow.order().len() / 4)
}

fn copy_paths(function: &mut Function, context: &Context, threads: Vec<Thread>, mut allowance: usize) -> bool {
    let mut duplicator = Duplicator::default();
    let mut copies = FxHashMap::default();
    for Thread { from, path, target } in threads {
        let (head, key) = (path[path.len() - 1], (path.clone(), target, target.is_none().then_some(from)));
        if !copies.contains_key(&key) {
            let size = path.iter().map(|&block| copied_size(function, block)).sum::<usize>() + path.len() - 1;
            let Some(left) = allowance.checked_sub(size) else { continue };
            allowance = left;
            let mut copy = duplicator.copy_block(function, path[0]);
            // An earlier thread may have moved this edge; the copy then keeps its branch, which is still right.
            if let Some(target) =
                target.filter(|&target| function.blocks[copy].terminator.successors().any(|to| to == target))
            {
                function.blocks[copy].terminator = Terminator::Jump(target);
            }
            for pair in path.windows(2) {
                let earlier = duplicator.copy_block(function, pair[1]);
                retarget(function, earlier, pair[0], copy);
                copy = earlier;
            }
            copies.insert(key.clone(), copy);
        }
        retarget(function, from, head, copies[&key]);
    }
    duplicator.finish(function, context)
}

/// The size of a block without its terminator.
fn copied_size(function: &Function, block: Block) -> usize {
    function.block_size(block) - function.terminator_size(block)
}

impl Search<'_> {
    /// Tries each edge into `head`, with `head` added to the path.
    fn extend(&mut self, path: &mut Path, head: Block, allowance: usize) {
        let function = self.function;
        let is_eligible = path.len() < LONGEST_PATH
            && function.blocks[head].instructions.len() <= 4 * LONGEST_COPY_AROUND_LOOP
            && !path.contains(&head)
            && (self.around_loops || !self.flow.starts_cycle(head))
            && (path.is_empty() || function.terminator_size(head) <= 1)
            && can_copy(function, head);
        let size = || copied_size(function, head) + if path.is_empty() { 0 } else { function.terminator_size(head) };
        let Some(allowance) = is_eligible.then(size).and_then(|size| allowance.checked_sub(size)) else { return };
        path.push(head);
        let sources = self.flow.predecessors(head);
        for &from in sources.iter().filter(|&&from| function.can_redirect(from)) {
            let Some(attempts) = self.attempts.checked_sub(1) else { break };
            self.attempts = attempts;
            let walk = Walk { search: self, path, from, met_phi: false.into(), met_comparison: false.into() };
            let target = walk.target().filter(|_| sources.len() > 1);
            let (met_phi, met_comparison) = (walk.met_phi.get(), walk.met_comparison.get());
            let sharpens = met_comparison && sources.len() > 1 && path.len() == 1 && copied_size(function, head) == 0;
            if (target.is_some() || sharpens) && !path.contains(&from) {
                self.threads.push(Thread { from, path: path.clone(), target });
            } else if met_phi {
                self.extend(path, from, allowance);
            }
        }
        path.pop();
    }
}

/// The evaluation of a condition along one path.
struct Walk<'a> {
    search: &'a Search<'a>,
    path: &'a [Block],
    from: Block,
    /// The condition depends on a phi from before the path.
    met_phi: Cell<bool>,
    /// It depends on a phi of the path that takes a comparison.
    met_comparison: Cell<bool>,
}

/// A value as it is at some point of the path.
#[derive(Clone, Copy)]
enum Origin {
    /// It was computed before the path.
    Before(Value),
    /// The block at this position computed it.
    Along(Value, usize),
}

impl Walk<'_> {
    fn entry(&self) -> Place {
        Place::edge(self.from, self.path[self.path.len() - 1])
    }

    /// Follows a value that is used at a position back through the phis of the path.
    fn origin(&self, mut value: Value, mut position: usize) -> Origin {
        let function = self.search.function;
        while let Some(index) =
            (position..self.path.len()).find(|&index| self.search.homes[value] == Some(self.path[index]))
        {
            let Some(operand) = function.incoming(value, self.path.get(index + 1).copied().unwrap_or(self.from)) else {
                return Origin::Along(value, index);
            };
            let truth =
                if let Node::Resize(Resize::ZeroExtend, truth) = function.node(operand) { truth } else { operand };
            self.met_comparison.update(|met| met || matches!(function.node(truth), Node::Compare(..)));
            (value, position) = (operand, index + 1);
        }
        self.met_phi.update(|met| met || function.is_phi(value));
        Origin::Before(value)
    }

    fn interval(&self, value: Value, position: usize, depth: u32) -> Interval {
        let (function, ranges) = (self.search.function, &self.search.ranges);
        match self.origin(value, position) {
            Origin::Before(value) if function.width(value) == 1 => ranges
                .truth(function, value, self.entry())
                .map_or(Interval::full(1), |holds| Interval::exactly(holds.into(), 1)),
            Origin::Before(value) => ranges.at(function, value, self.entry()),
            Origin::Along(value, position) => {
                if let Node::Compare(comparison, left, right) = function.node(value)
                    && let (Origin::Before(left), Origin::Before(right)) =
                        (self.origin(left, position), self.origin(right, position))
                {
                    let holds = ranges.decide(function, comparison, (left, right), self.entry());
                    return holds.map_or(Interval::full(1), |holds| Interval::exactly(holds.into(), 1));
                }
                let computed = (depth < DEPTH)
                    .then(|| transfer(function, value, |operand| self.interval(operand, position, depth + 1)));
                computed.flatten().unwrap_or(Interval::full(function.width(value)))
            }
        }
    }

    fn target(&self) -> Option<Block> {
        let terminator = &self.search.function.blocks[self.path[0]].terminator;
        let condition = terminator.operands()[0];
        let interval =
            (self.search.function.width(condition) <= WIDEST_TRACKED).then(|| self.interval(condition, 0, 0))?;
        target_for(terminator, interval.constant()?)
    }
}
