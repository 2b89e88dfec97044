//! Gives registers to intervals, the longest first. One that finds none free may evict others
//! that are used less densely; what still finds none is handed back to be split.

use std::collections::{BTreeMap, BinaryHeap};

use cranelift_entity::SecondaryMap;
use isacc_ir::Block;
use isacc_ir::analysis::filled;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Request;
use super::liveness::{Liveness, Position};
use crate::machine::{Function, Home, Register, Stage};
use crate::registers::{Physical, RegisterSet};

/// What is at stake for one virtual register.
#[derive(Clone, Default)]
struct Stake {
    /// How many loads and stores spilling it would add.
    weight: f32,
    density: f32,
    allowed: RegisterSet,
    /// The registers that it is copied from or to, and how often.
    partners: SmallVec<[(Register, f32); 2]>,
}

pub struct Assignment {
    pub registers: SecondaryMap<Register, Option<Physical>>,
    pub failed: Vec<Register>,
}

struct Assigner<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    request: &'a Request<'a>,
    stakes: SecondaryMap<Register, Stake>,
    /// For each physical register, the start and owner of each segment, by its end.
    occupants: Vec<BTreeMap<Position, (Position, Register)>>,
    /// Preserved registers that are not being saved yet.
    untouched: RegisterSet,
    result: Assignment,
}

/// Saving and restoring a register is a store and a load. A little less, for others may share it.
const SAVING: f32 = 1.9;

pub fn assign(function: &Function, order: &[Block], liveness: &Liveness, request: &Request) -> Assignment {
    let untouched =
        function.instructions().fold(request.costly, |untouched, instruction| untouched - instruction.written());
    let result = Assignment { registers: filled(function.virtuals.len()), failed: Vec::new() };
    let occupants = vec![BTreeMap::new(); request.available.iter().last().map_or(0, |last| last.index() + 1)];
    let mut assigner = Assigner {
        function,
        liveness,
        request,
        stakes: stakes(function, order, liveness, request),
        occupants,
        untouched,
        result,
    };
    let entry = |register: Register| (liveness.intervals[register].length(), std::cmp::Reverse(register));
    let mut queue: BinaryHeap<_> = function.virtuals.keys().map(entry).filter(|&(length, _)| length > 0).collect();
    while let Some((_, std::cmp::Reverse(register))) = queue.pop() {
        let chosen =
            assigner.free(register).map(|physical| (physical, SmallVec::new())).or_else(|| assigner.eviction(register));
        let Some((physical, victims)) = chosen else {
            assigner.result.failed.push(register);
            continue;
        };
        for victim in victims {
            assigner.release(victim, physical);
            queue.push(entry(victim));
        }
        assigner.occupy(register, physical);
    }
    assigner.result
}

fn stakes(
    function: &Function,
    order: &[Block],
    liveness: &Liveness,
    request: &Request,
) -> SecondaryMap<Register, Stake> {
    let mut stakes: SecondaryMap<Register, Stake> = filled(function.virtuals.len());
    for block in order.iter().map(|&block| &function.blocks[block]) {
        let frequency = if request.counts_size { 1.0 } else { block.frequency };
        let mut served = None;
        for instruction in
            block.instructions.iter().filter(|instruction| instruction.copied().is_none_or(|(to, from)| to != from))
        {
            // What only serves a register would go if it were spilled.
            if let Some(register) = instruction.serves.filter(|_| served != instruction.serves) {
                stakes[register].weight -= frequency;
            }
            served = instruction.serves;
            for operand in instruction
                .operands
                .iter()
                .filter(|operand| operand.register.is_virtual() && Some(operand.register) != served)
            {
                stakes[operand.register].weight +=
                    frequency * (u8::from(operand.role.reads()) + u8::from(operand.role.writes())) as f32;
            }
            for (one, other) in instruction
                .copied()
                .into_iter()
                .flat_map(|(to, from)| [(to, from), (from, to)])
                .filter(|(one, _)| one.is_virtual())
            {
                stakes[one].partners.push((other, frequency));
            }
        }
    }
    for (register, data) in function.virtuals.iter() {
        let (stake, interval) = (&mut stakes[register], &liveness.intervals[register]);
        if let Home::Remade(snippet) = &data.home {
            stake.weight *= 0.9 * snippet.cost as f32 / request.reload_cost as f32;
        }
        stake.allowed = (data.class & request.available) - liveness.taken_during(interval);
        // Among the pinned, the one with fewer choices goes first.
        stake.density = if data.stage == Stage::Pinned {
            1e30 / (stake.allowed.len() + 1) as f32
        } else {
            stake.weight / (interval.length() + 48) as f32
        };
    }
    stakes
}

impl Assigner<'_> {
    fn conflicts(&self, register: Register, physical: Physical) -> impl Iterator<Item = Register> + '_ {
        let occupants = &self.occupants[physical.index()];
        self.liveness.intervals[register].0.iter().flat_map(move |segment| {
            occupants
                .range(segment.start + 1..)
                .map(|(_, occupant)| occupant)
                .take_while(|occupant| occupant.0 < segment.end)
                .map(|occupant| occupant.1)
        })
    }

    fn location(&self, register: Register) -> Option<Physical> {
        register.physical().or_else(|| self.result.registers[register])
    }

    /// The registers that would save a copy, the best first. A partner without a register passes on its own wishes.
    fn hints(&self, register: Register) -> impl Iterator<Item = Physical> {
        let mut scores: SmallVec<[(Physical, f32); 4]> = SmallVec::new();
        let mut add = |physical: Physical, score: f32| match scores.iter_mut().find(|known| known.0 == physical) {
            Some(known) => known.1 += score,
            None => scores.push((physical, score)),
        };
        for &(partner, frequency) in &self.stakes[register].partners {
            match self.location(partner) {
                Some(physical) => add(physical, frequency),
                None => {
                    let only = self.stakes[partner].allowed.iter().exactly_one().ok();
                    let wishes =
                        self.stakes[partner].partners.iter().take(8).filter_map(|&(further, _)| self.location(further));
                    only.into_iter().chain(wishes).for_each(|physical| add(physical, frequency / 4.0));
                }
            }
        }
        scores.sort_by(|first, second| second.1.total_cmp(&first.1));
        scores.into_iter().map(|(physical, _)| physical)
    }

    fn free(&self, register: Register) -> Option<Physical> {
        let stake = &self.stakes[register];
        let first_free = |among: RegisterSet| {
            let mut candidates = self.hints(register).chain(self.request.order.iter().copied());
            candidates.find(|&physical| among.contains(physical) && self.conflicts(register, physical).next().is_none())
        };
        let is_worth_saving = stake.weight >= SAVING
            || !matches!(self.function.virtuals[register].stage, Stage::Region(_))
            || self.is_brief(register);
        first_free(stake.allowed - self.untouched)
            .or_else(|| first_free(stake.allowed & self.untouched).filter(|_| is_worth_saving))
    }

    /// Spilling a value that is used at once would free nothing.
    fn is_brief(&self, register: Register) -> bool {
        self.liveness.intervals[register].length() <= 2
    }

    fn eviction(&self, register: Register) -> Option<(Physical, SmallVec<[Register; 4]>)> {
        let stake = &self.stakes[register];
        let options = (stake.allowed - self.untouched).iter().filter_map(|physical| {
            let (mut victims, mut weight) = (SmallVec::<[Register; 4]>::new(), 0.0);
            for victim in self.conflicts(register, physical) {
                if self.stakes[victim].density >= stake.density || victims.len() > 16 {
                    return None;
                }
                if !victims.contains(&victim) {
                    victims.push(victim);
                    weight += self.stakes[victim].density;
                }
            }
            Some((weight, physical, victims))
        });
        options.min_by(|first, second| first.0.total_cmp(&second.0)).map(|(_, physical, victims)| (physical, victims))
    }

    fn occupy(&mut self, register: Register, physical: Physical) {
        let segments = self.liveness.intervals[register].0.iter();
        self.occupants[physical.index()].extend(segments.map(|segment| (segment.end, (segment.start, register))));
        self.result.registers[register] = Some(physical);
        self.untouched = self.untouched - physical;
    }

    fn release(&mut self, register: Register, physical: Physical) {
        for segment in &self.liveness.intervals[register].0 {
            self.occupants[physical.index()].remove(&segment.end);
        }
        self.result.registers[register] = None;
    }
}
