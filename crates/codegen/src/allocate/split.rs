//! Moves the values that found no register to their homes, and cuts them into pieces that may.
//!
//! A value gets a piece for each loop that uses it, loaded before the loop and stored after it.
//! Elsewhere it gets a piece for each run of nearby uses. A piece that fails in its turn is cut
//! again, around inner loops and at last into single uses. All the pieces share one home.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use isacc_ir::Block;
use isacc_ir::analysis::LoopId;
use isacc_source::{Diagnostic, Span};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::liveness::{Interval, Liveness, Position};
use super::reload;
use crate::flow::Flow;
use crate::machine::{Function, Home, Instruction, Register, Snippet, Stage, Virtual};
use crate::registers::RegisterSet;
use crate::target::Target;

/// Uses further apart than this many instructions get pieces of their own.
const NEARBY: usize = 16;

/// A load or a store between a register and a slot.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub is_store: bool,
    pub is_float: bool,
    /// From the top of the stack.
    pub distance: u64,
}

/// Where spilled values go.
pub struct Spills<'a> {
    pub target: &'a Target,
    /// Gives the code for a transfer, with the register as its first virtual one.
    pub code: &'a dyn Fn(Transfer) -> Result<Arc<Snippet>, Diagnostic>,
    /// The distance from the top of the stack at which the next slot would start.
    pub end: u64,
}

/// The piece that stands for a value throughout a loop.
#[derive(Clone, Copy)]
struct Region {
    piece: Register,
    is_modified: bool,
}

/// The piece that holds a value at this point of a block.
struct Local {
    piece: Register,
    last_use: usize,
    /// The instructions that stored it last, which go if it changes again first.
    store: Range<usize>,
}

struct Splitter<'a, 'b> {
    function: &'a mut Function,
    flow: &'a Flow,
    liveness: &'a Liveness,
    spills: &'a mut Spills<'b>,
    is_spilled: SecondaryMap<Register, bool>,
    regions: FxHashMap<(Register, LoopId), Region>,
    /// The values whose pieces each block must load at its end, and store at its start.
    entries: SecondaryMap<Block, Vec<(Register, Region)>>,
    exits: SecondaryMap<Block, Vec<Register>>,
    locals: FxHashMap<Register, Local>,
    code: Vec<Instruction>,
    cancelled: Vec<Range<usize>>,
    /// The registers that every reload needs, and those that hold something before the instruction in hand.
    needed: RegisterSet,
    held: RegisterSet,
}

pub fn split(
    function: &mut Function,
    flow: &Flow,
    liveness: &Liveness,
    failed: &[Register],
    spills: &mut Spills,
) -> Result<(), Diagnostic> {
    let (regions, entries, exits, locals) = Default::default();
    // Two slots are tried, since one may lie just where the stack pointer points.
    let reload_at = |distance| (spills.code)(Transfer { is_store: false, is_float: false, distance });
    let needed = reload::needed_by(&*reload_at(0)?) | reload::needed_by(&*reload_at(spills.target.word_size())?);
    let mut splitter = Splitter {
        function,
        flow,
        liveness,
        spills,
        is_spilled: SecondaryMap::new(),
        regions,
        entries,
        exits,
        locals,
        code: Vec::new(),
        cancelled: Vec::new(),
        needed,
        held: RegisterSet::EMPTY,
    };
    failed.iter().for_each(|&register| splitter.is_spilled[register] = true);
    splitter.give_homes(failed);
    splitter.find_regions();
    flow.graph.order.iter().try_for_each(|&block| splitter.rewrite(block))
}

impl Splitter<'_, '_> {
    /// Values that are never live together share a slot, unless `longjmp` could bring one back to life.
    fn give_homes(&mut self, failed: &[Register]) {
        let target = self.spills.target;
        let mut slots: Vec<(Range<u64>, Interval)> = Vec::new();
        for &register in failed.iter().rev() {
            if !matches!(self.function.virtuals[register].home, Home::Unassigned) {
                continue;
            }
            let interval = &self.liveness.intervals[register];
            let size = if self.is_float(register) { target.float_size() } else { target.word_size() };
            let suits =
                |(place, taken): &(Range<u64>, Interval)| place.end - place.start == size && !taken.meets(interval);
            let shared = slots.iter().take(64).position(suits).filter(|_| !self.function.has_landing);
            let index = shared.unwrap_or_else(|| {
                let start = self.spills.end.next_multiple_of(target.word_alignment().max(1 << size.trailing_zeros()));
                self.spills.end = start + size;
                slots.push((start..self.spills.end, Interval::default()));
                slots.len() - 1
            });
            slots[index].1.absorb(interval);
            self.function.virtuals[register].home = Home::Slot(slots[index].0.start);
        }
    }

    fn is_float(&self, register: Register) -> bool {
        self.function.class(register).meets(self.spills.target.registers.floats)
    }

    fn is_live_into(&self, register: Register, block: Block) -> bool {
        self.liveness.intervals[register].covers(self.liveness.starts[block])
    }

    /// The outermost loop around a block that a value enters and has not been split around yet.
    fn region_loop(&self, register: Register, block: Block) -> Option<LoopId> {
        let (Stage::Region(depth), loops) = (self.function.virtuals[register].stage, &self.flow.loops) else {
            return None;
        };
        loops
            .around(block)
            .filter(|&id| loops.all[id].depth > depth && self.is_live_into(register, loops.all[id].header))
            .last()
    }

    fn find_regions(&mut self) {
        let mut wanted = Vec::new();
        for &block in self.flow.graph.order.iter().filter(|&&block| self.flow.loops.innermost[block].is_some()) {
            for instruction in &self.function.blocks[block].instructions {
                let operands = instruction
                    .operands
                    .iter()
                    .filter(|operand| operand.register.is_virtual() && self.is_spilled[operand.register]);
                let operands = operands.filter(|operand| instruction.serves != Some(operand.register));
                wanted.extend(operands.filter_map(|operand| {
                    Some((operand.register, self.region_loop(operand.register, block)?, operand.role.writes()))
                }));
            }
        }
        // Sorted so, the last of each group says whether any of it writes.
        wanted.sort_unstable();
        let mut borders: FxHashMap<LoopId, Option<[Vec<Block>; 2]>> = FxHashMap::default();
        for group in wanted.chunk_by(|first, second| (first.0, first.1) == (second.0, second.1)) {
            let (register, id, is_modified) = group[group.len() - 1];
            let Some([entries, exits]) = borders.entry(id).or_insert_with(|| border(self.flow, id)) else { continue };
            let region =
                Region { piece: self.piece(register, Stage::Region(self.flow.loops.all[id].depth)), is_modified };
            self.regions.insert((register, id), region);
            entries.iter().for_each(|&block| self.entries[block].push((register, region)));
            for &block in exits.iter().filter(|_| is_modified) {
                if self.is_live_into(register, block) {
                    self.exits[block].push(region.piece);
                }
            }
        }
    }

    fn piece(&mut self, register: Register, stage: Stage) -> Register {
        let whole = self.function.virtuals[register].clone();
        self.function.virtuals.push(Virtual { stage, ..whole })
    }

    /// Loads, remakes or stores `register`, which stands for `value`.
    fn transfer(&mut self, value: Register, register: Register, is_store: bool, span: Span) -> Result<(), Diagnostic> {
        let snippet = match self.function.virtuals[value].home.clone() {
            Home::Remade(snippet) if !is_store => snippet,
            Home::Slot(distance) => (self.spills.code)(Transfer { is_store, is_float: self.is_float(value), distance })
                .map_err(|error| Diagnostic { span, ..error })?,
            _ => return Ok(()),
        };
        let start = self.code.len();
        self.function.instantiate(&snippet, register, (register == value).then_some(value), span, &mut self.code);
        if !is_store && self.held.meets(self.needed) {
            reload::hoist(
                self.spills.target,
                self.function,
                &mut self.code,
                start,
                self.held,
                reload::needed_by(&snippet),
            );
        }
        Ok(())
    }

    fn is_gone(&self, register: Register) -> bool {
        register.is_virtual() && self.is_spilled[register]
    }

    fn rewrite(&mut self, block: Block) -> Result<(), Diagnostic> {
        let instructions = std::mem::take(&mut self.function.blocks[block].instructions);
        let last = instructions.len() - 1;
        let mut held = if self.needed.is_empty() { Vec::new() } else { reload::held(self.function, &instructions) };
        for piece in std::mem::take(&mut self.exits[block]) {
            self.transfer(piece, piece, true, instructions[0].span)?;
        }
        for (index, mut instruction) in instructions.into_iter().enumerate() {
            self.held = held.pop().unwrap_or_default();
            if index == last {
                self.enter_regions(block, instruction.span)?;
            }
            if instruction.serves.is_some_and(|served| self.is_gone(served))
                || instruction.copied().is_some_and(|(to, from)| to == from)
            {
                continue;
            }
            for operand in instruction.operands.iter_mut().filter(|operand| self.is_gone(operand.register)) {
                let region =
                    self.region_loop(operand.register, block).and_then(|id| self.regions.get(&(operand.register, id)));
                operand.register = region.map_or(operand.register, |region| region.piece);
            }
            self.instruction(
                instruction,
                index,
                self.liveness.starts[block] + 2 * index as Position + 2,
                index == last,
            )?;
        }
        self.locals.clear();
        let mut kept = vec![true; self.code.len()];
        self.cancelled.drain(..).for_each(|range| kept[range].fill(false));
        self.function.blocks[block].instructions =
            self.code.drain(..).zip(kept).filter_map(|(instruction, kept)| kept.then_some(instruction)).collect();
        Ok(())
    }

    fn enter_regions(&mut self, block: Block, span: Span) -> Result<(), Diagnostic> {
        for (register, region) in std::mem::take(&mut self.entries[block]) {
            let is_remade = matches!(self.function.virtuals[register].home, Home::Remade(_));
            match self.locals.get(&register).filter(|_| !is_remade) {
                None => self.transfer(region.piece, region.piece, false, span)?,
                Some(local) => {
                    if region.is_modified && self.function.blocks[block].successors.len() == 1 {
                        self.cancelled.push(local.store.clone());
                    }
                    self.function.virtuals[local.piece].stage = Stage::Local;
                    self.code.push(Instruction::copy(region.piece, local.piece, span));
                }
            }
        }
        Ok(())
    }

    /// `after` is the position that follows the instruction.
    fn instruction(
        &mut self,
        mut instruction: Instruction,
        index: usize,
        after: Position,
        is_last: bool,
    ) -> Result<(), Diagnostic> {
        let span = instruction.span;
        self.locals.retain(|_, local| index - local.last_use <= NEARBY);
        match instruction.copied().map(|(to, from)| (to, from, self.is_gone(to), self.is_gone(from))) {
            Some((to, from, false, true))
                if !self.locals.contains_key(&from) && !(self.function.class(to) - self.needed).is_empty() =>
            {
                return self.transfer(from, to, false, span);
            }
            // An argument register is not stored from directly, for the store may need the others.
            Some((to, from, true, false)) if !self.has_use_soon(to) && self.function.class(from).len() > 1 => {
                self.cancelled.extend(self.locals.remove(&to).map(|local| local.store));
                return self.transfer(to, from, true, span);
            }
            _ => {}
        }
        let mut written = Vec::new();
        let spilled = instruction
            .operands
            .iter()
            .map(|operand| operand.register)
            .filter(|&register| self.is_gone(register))
            .unique()
            .collect_vec();
        for &register in &spilled {
            let roles = || {
                instruction.operands.iter().filter(|operand| operand.register == register).map(|operand| operand.role)
            };
            let (reads, writes) = (roles().any(|role| role.reads()), roles().any(|role| role.writes()));
            let piece = self.local(register, reads, writes, index, span)?;
            written.extend(writes.then_some((register, piece)));
            instruction
                .operands
                .iter_mut()
                .filter(|operand| operand.register == register)
                .for_each(|operand| operand.register = piece);
        }
        let is_barrier = !instruction.clobbers.is_empty();
        self.code.push(instruction);
        for (register, piece) in written {
            let start = self.code.len();
            if !is_last && self.liveness.intervals[register].covers(after) {
                self.transfer(piece, piece, true, span)?;
            }
            self.locals.entry(register).and_modify(|local| local.store = start..self.code.len());
        }
        self.locals.retain(|&register, _| !is_barrier && self.function.virtuals[register].stage != Stage::Local);
        Ok(())
    }

    /// Whether a value is worth keeping in a register for a while after it is written.
    fn has_use_soon(&self, register: Register) -> bool {
        matches!(self.function.virtuals[register].stage, Stage::Region(_))
    }

    /// The piece through which one instruction reaches a value.
    fn local(
        &mut self,
        register: Register,
        reads: bool,
        writes: bool,
        index: usize,
        span: Span,
    ) -> Result<Register, Diagnostic> {
        if let Some(local) = self.locals.get_mut(&register) {
            if writes {
                self.cancelled.push(std::mem::take(&mut local.store));
            }
            if reads {
                local.last_use = index;
                self.function.virtuals[local.piece].stage = Stage::Local;
                return Ok(local.piece);
            }
        }
        let piece = self.piece(register, Stage::Pinned);
        if reads {
            self.transfer(piece, piece, false, span)?;
        }
        self.locals.insert(register, Local { piece, last_use: index, store: 0..0 });
        Ok(piece)
    }
}

/// The blocks that enter a loop and those that it leaves to, if code can go in each for that loop alone.
fn border(flow: &Flow, id: LoopId) -> Option<[Vec<Block>; 2]> {
    let (loops, graph) = (&flow.loops, &flow.graph);
    let (inside, header) = (|block: &Block| loops.contains(id, *block), loops.all[id].header);
    let entries = graph.predecessors[header].iter().copied().filter(|block| !inside(block)).collect_vec();
    let exits = loops.all[id]
        .blocks
        .iter()
        .flat_map(|&block| &graph.successors[block])
        .copied()
        .filter(|block| !inside(block))
        .unique()
        .collect_vec();
    let is_plain = entries.iter().all(|&block| loops.innermost[block] == loops.all[id].parent)
        && exits.iter().all(|&block| graph.predecessors[block].iter().all(inside));
    is_plain.then_some([entries, exits])
}
