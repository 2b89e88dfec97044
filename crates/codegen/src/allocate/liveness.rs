//! Where each register is live, as ranges of positions.
//!
//! Instructions are numbered through the blocks in order. Instruction `n` reads at position `2n`
//! and writes at `2n + 1`. A physical register is never live from one block to the next.

use cranelift_entity::SecondaryMap;
use isacc_ir::Block;
use isacc_ir::analysis::{Graph, filled};
use smallvec::SmallVec;

use crate::machine::{Function, Register, Role};
use crate::registers::RegisterSet;

pub type Position = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment {
    pub start: Position,
    pub end: Position,
}

/// Disjoint segments, in order.
#[derive(Clone, Debug, Default)]
pub struct Interval(pub SmallVec<[Segment; 2]>);

impl Interval {
    pub fn covers(&self, position: Position) -> bool {
        self.0
            .get(self.0.partition_point(|segment| segment.end <= position))
            .is_some_and(|segment| segment.start <= position)
    }

    pub fn meets(&self, other: &Interval) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (&self.0, &other.0) } else { (&other.0, &self.0) };
        few.iter().any(|own| {
            many.get(many.partition_point(|segment| segment.end <= own.start))
                .is_some_and(|segment| segment.start < own.end)
        })
    }

    pub fn absorb(&mut self, other: &Interval) {
        // From the back, so that each stretch of this one moves once, however long it is.
        let mut end = self.0.len();
        self.0.extend_from_slice(&other.0);
        for (index, &segment) in other.0.iter().enumerate().rev() {
            let start = self.0[..end].partition_point(|own| *own <= segment);
            self.0.copy_within(start..end, start + index + 1);
            (self.0[start + index], end) = (segment, start);
        }
    }

    pub fn length(&self) -> u32 {
        self.0.iter().map(|segment| segment.end - segment.start).sum()
    }

    /// Adds a segment before all the others, while they are kept in reverse.
    fn prepend(&mut self, start: Position, end: Position) {
        match self.0.last_mut() {
            Some(first) if first.start <= end => first.start = first.start.min(start),
            _ => self.0.push(Segment { start, end }),
        }
    }
}

/// Positions are summarized in runs of this many, so that a long interval is quick to ask about.
const RUN: usize = 64;

pub struct Liveness {
    pub intervals: SecondaryMap<Register, Interval>,
    pub starts: SecondaryMap<Block, Position>,
    /// The physical registers that are live or clobbered at each position.
    taken: Vec<RegisterSet>,
    taken_in_run: Vec<RegisterSet>,
}

impl Liveness {
    pub fn new(function: &Function, graph: &Graph) -> Liveness {
        let (mut starts, mut total) = (graph.table(), 0);
        for &block in &graph.order {
            starts[block] = total;
            total += 2 * function.blocks[block].instructions.len() as Position;
        }
        let (intervals, taken) = (filled(function.virtuals.len()), vec![RegisterSet::EMPTY; total as usize]);
        let mut liveness = Liveness { intervals, starts, taken, taken_in_run: Vec::new() };
        let live_out = live_out(function, graph);
        for &block in graph.order.iter().rev() {
            liveness.scan(function, block, &live_out[block]);
        }
        liveness.intervals.values_mut().for_each(|interval| interval.0.reverse());
        liveness.taken_in_run = liveness.taken.chunks(RUN).map(union).collect();
        liveness
    }

    fn scan(&mut self, function: &Function, block: Block, live_out: &[Register]) {
        let (start, instructions) = (self.starts[block], &function.blocks[block].instructions);
        live_out
            .iter()
            .for_each(|&register| self.intervals[register].prepend(start, start + 2 * instructions.len() as Position));
        let mut live = RegisterSet::EMPTY;
        for (index, instruction) in instructions.iter().enumerate().rev() {
            let writing = start + 2 * index as Position + 1;
            self.taken[writing as usize] =
                live | instruction.written() | instruction.physical(|role| role == Role::Late);
            live = (live - instruction.physical(Role::writes)) | instruction.physical(Role::reads);
            self.taken[writing as usize - 1] = live;
            let virtuals = || instruction.operands.iter().filter(|operand| operand.register.is_virtual());
            for operand in virtuals().filter(|operand| operand.role.writes()) {
                match self.intervals[operand.register].0.last_mut() {
                    Some(first) if first.start <= writing => first.start = writing,
                    _ => self.intervals[operand.register].0.push(Segment { start: writing, end: writing + 1 }),
                }
            }
            for operand in virtuals().filter(|operand| operand.role.reads()) {
                let (interval, end) =
                    (&mut self.intervals[operand.register], writing + Position::from(operand.role == Role::Late));
                interval.prepend(start, end);
                interval.0.last_mut().into_iter().for_each(|first| first.end = first.end.max(end));
            }
        }
    }

    /// The physical registers that are in use at some point of an interval.
    pub fn taken_during(&self, interval: &Interval) -> RegisterSet {
        interval.0.iter().fold(RegisterSet::EMPTY, |all, segment| {
            let (start, end) = (segment.start as usize, segment.end as usize);
            let (first, last) = (start.div_ceil(RUN), end / RUN);
            if first >= last {
                return all | union(&self.taken[start..end]);
            }
            all | union(&self.taken[start..first * RUN])
                | union(&self.taken_in_run[first..last])
                | union(&self.taken[last * RUN..end])
        })
    }
}

fn union(sets: &[RegisterSet]) -> RegisterSet {
    sets.iter().fold(RegisterSet::EMPTY, |all, &set| all | set)
}

/// Walks back from each use that its block does not provide for, as far as the definitions.
fn live_out(function: &Function, graph: &Graph) -> SecondaryMap<Block, Vec<Register>> {
    let mut defined_in: SecondaryMap<Register, Option<Block>> = filled(function.virtuals.len());
    // For each register, the blocks that define it and then those that need it from outside.
    let mut events: Vec<(Register, bool, Block)> = Vec::new();
    for &block in &graph.order {
        for instruction in &function.blocks[block].instructions {
            let virtuals = || instruction.operands.iter().filter(|operand| operand.register.is_virtual());
            let exposed =
                virtuals().filter(|operand| operand.role.reads() && defined_in[operand.register] != Some(block));
            events.extend(exposed.map(|operand| (operand.register, true, block)));
            let defined = virtuals()
                .filter(|operand| operand.role.writes() && defined_in[operand.register].replace(block) != Some(block));
            events.extend(defined.map(|operand| (operand.register, false, block)));
        }
    }
    events.sort_unstable();
    let mut live_out: SecondaryMap<Block, Vec<Register>> = graph.table();
    let mut defines: SecondaryMap<Block, Option<Register>> = graph.table();
    let mut pending = Vec::new();
    for (register, is_use, block) in events {
        if is_use {
            pending.push(block)
        } else {
            defines[block] = Some(register)
        }
        while let Some(block) = pending.pop() {
            for &before in &graph.predecessors[block] {
                if live_out[before].last() != Some(&register) {
                    live_out[before].push(register);
                    pending.extend((defines[before] != Some(register)).then_some(before));
                }
            }
        }
    }
    live_out
}
