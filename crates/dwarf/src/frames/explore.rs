//! The walk over a function's edges.

use std::collections::{BTreeMap, VecDeque};

use isacc_bits::mask_u64;
use isacc_cpu::{Decoder, Instruction, RegisterId};

use super::probe::choice;
use super::world::{Values, Worlds, common};
use super::{Base, Code, Convention, Frames, Home, Origin, Rule, Stored};

/// The most instructions that are followed from a label.
const LONGEST_WALK: usize = 20_000;
/// The most units of a frame that are searched for a return address.
const LARGEST_SEARCH: i64 = 1 << 12;

/// The state before an instruction.
#[derive(Clone)]
struct Seen {
    next: u64,
    stack: Option<i64>,
    frame: Option<i64>,
    homes: Vec<(RegisterId, Home)>,
}

/// How much of a frame has been made. The greater is the fuller.
#[derive(Default, PartialEq, PartialOrd)]
struct Fullness {
    growth: i64,
    saves: usize,
    has_frame_pointer: bool,
}

struct Walk<'a> {
    convention: &'a Convention<'a>,
    decoder: &'a Decoder<'a>,
    code: &'a Code<'a>,
    origin: Option<Origin>,
    first: Worlds<'a>,
    seen: BTreeMap<u64, Seen>,
    /// What follows a call comes last, since the call may not return.
    pending: VecDeque<(u64, Worlds<'a>, bool)>,
    /// No call has been passed, and no block guessed at.
    is_sure: bool,
    /// The state with the fullest frame, of those that are sure.
    body: (Worlds<'a>, Fullness),
    /// The state after the computed jump with the fullest frame, with how far the stack has grown there.
    table: Option<(Worlds<'a>, i64)>,
    /// The frame varies in size, so only the frame pointer finds it.
    is_dynamic: bool,
    /// What the first return from `origin` added to the stack pointer.
    popped: Option<i64>,
    other_origin: Option<Origin>,
}

/// Also gives another origin, if the function returns through that and never through this one.
pub fn explore<'a>(
    convention: &'a Convention<'a>,
    decoder: &'a Decoder<'a>,
    code: &'a Code<'a>,
    origin: Option<Origin>,
) -> (Frames, Option<Origin>) {
    let abi = convention.abi;
    let mut tracked = Vec::from_iter(abi.preserved.iter().chain(&abi.link).copied());
    tracked.extend(if let Some(Origin::Register(register)) = origin { Some(register) } else { None });
    tracked.sort_unstable();
    tracked.dedup();
    let first = Worlds::new(convention, tracked.into_iter());
    let mut walk = Walk {
        convention,
        decoder,
        code,
        origin,
        seen: BTreeMap::new(),
        pending: VecDeque::from([(code.entry, first.clone(), true)]),
        is_sure: true,
        body: (first.clone(), Fullness::default()),
        first,
        table: None,
        is_dynamic: false,
        popped: None,
        other_origin: None,
    };
    walk.drain();
    // Tables and far branches lead to blocks that no edge shows.
    let mut address = code.entry;
    while code.is_whole && address < code.range.end {
        if !walk.seen.contains_key(&address) {
            let worlds = walk.table.as_ref().map_or(&walk.body.0, |table| &table.0).clone();
            walk.pending.push_back((address, worlds, false));
            walk.drain();
        }
        address = walk.seen.get(&address).map_or(0, |seen| seen.next).max(address + 1);
    }
    walk.finish()
}

impl<'a> Walk<'a> {
    fn drain(&mut self) {
        while let Some((mut address, mut worlds, is_sure)) = self.pending.pop_front() {
            self.is_sure &= is_sure;
            while let Some(next) = self.step(address, &mut worlds) {
                address = next;
            }
        }
    }

    fn decode(&self, address: u64) -> Option<(Instruction, u64)> {
        let units = (address..self.code.range.end).take(self.decoder.longest()).map_while(self.code.unit);
        let instruction = self.decoder.decode(&Vec::from_iter(units), address)?;
        let next = address.checked_add(self.convention.cpu.length(&instruction.rule))?;
        Some((instruction, next))
    }

    /// Records the state before an instruction that has not been seen, and gives it with the address after it.
    fn visit(&mut self, address: u64, worlds: &Worlds<'a>) -> Option<(Instruction, u64)> {
        let (stack, frame) = (worlds.offset(Base::Stack), worlds.offset(Base::Frame));
        if let Some(seen) = self.seen.get(&address) {
            self.is_dynamic |= seen.stack != stack && frame.is_some() && seen.frame == frame;
            return None;
        }
        if !self.code.range.contains(&address) || !self.code.is_whole && self.seen.len() >= LONGEST_WALK {
            return None;
        }
        let ((instruction, next), homes) = (self.decode(address)?, worlds.homes());
        let saves = homes.iter().filter(|home| matches!(home.1, Home::Stack(_))).count();
        let growth = stack.map_or(0, |offset| self.convention.growth(offset));
        let fullness = Fullness { growth, saves, has_frame_pointer: frame.is_some() };
        if self.is_sure && fullness > self.body.1 {
            self.body = (worlds.clone(), fullness);
        }
        // A pointer in several registers is unknown for a moment whenever it moves.
        self.is_dynamic |= stack.is_none() && frame.is_some() && self.convention.registers(Base::Stack).len() == 1;
        self.seen.insert(address, Seen { next, stack, frame, homes });
        Some((instruction, next))
    }

    /// Runs an instruction with its delay slots, and gives the address to go on from.
    fn step(&mut self, address: u64, worlds: &mut Worlds<'a>) -> Option<u64> {
        let (instruction, mut next) = self.visit(address, worlds)?;
        let before = worlds.clone();
        let jump = worlds.run(self.code, &instruction, address);
        let choice = choice(self.convention.cpu, &instruction, address, jump.is_some());
        if choice.is_none() && jump.is_none() {
            return Some(next);
        }
        let offset_before = before.offset(Base::Stack);
        if choice.is_some() {
            // The worlds may have gone different ways, and a branch changes nothing that matters here.
            *worlds = before;
        }
        for _ in 0..instruction.rule.delay {
            let (slot, after) = self.visit(next, worlds)?;
            worlds.run(self.code, &slot, next);
            next = after;
        }
        let Some(choice) = choice else { return self.jump(jump?, next, offset_before, worlds) };
        let skipped = choice.skips.then(|| self.decode(next)).flatten();
        for target in choice.targets.into_iter().chain(skipped.map(|skipped| skipped.1)) {
            self.pending.push_front((target, worlds.clone(), true));
        }
        choice.goes_on.then_some(next)
    }

    fn jump(&mut self, targets: Values, next: u64, offset_before: Option<i64>, worlds: &mut Worlds<'a>) -> Option<u64> {
        if let Some(offset) = self.as_call(next, offset_before, worlds) {
            self.is_dynamic |= offset_before.is_none() && worlds.offset(Base::Frame).is_some();
            worlds.call(next, offset);
            self.pending.push_back((next, worlds.clone(), false));
            return None;
        }
        let (target, offset) = (common(targets), worlds.offset(Base::Stack));
        if target.is_none() && self.origin.is_some_and(|origin| self.comes_from(targets, origin)) {
            self.popped = self.popped.or(offset);
        } else if target.is_none() {
            let found = offset.and_then(|popped| self.origins(popped).find(|&origin| self.comes_from(targets, origin)));
            self.other_origin = self.other_origin.or(found);
            let growth = offset.map_or(i64::MAX, |offset| self.convention.growth(offset));
            if found.is_none() && self.table.as_ref().is_none_or(|table| growth > table.1) {
                self.table = Some((worlds.clone(), growth));
            }
        }
        target
    }

    /// If the jump just made is a call, where the stack pointer will be after it, if that is elsewhere.
    fn as_call(&self, next: u64, offset_before: Option<i64>, worlds: &Worlds) -> Option<Option<i64>> {
        let (convention, offset) = (self.convention, worlds.offset(Base::Stack));
        let is_next = |values: Values| common(values) == Some(next);
        let size = self.address_on_stack(0).units as i64;
        let top = |offset: i64| {
            offset + convention.abi.stack.bias as i64 - if convention.abi.stack.grows_up { size } else { 0 }
        };
        let is_pushed = |offset| is_next(worlds.stored(self.address_on_stack(top(offset))));
        match convention.origin {
            Some(Origin::Stack(stored)) => {
                let has_pushed =
                    |offset: i64| is_next(worlds.stored(Stored { offset: offset + stored.offset, ..stored }));
                let is_call = offset.map_or(worlds.has_stored, has_pushed);
                is_call.then_some(offset_before)
            }
            Some(Origin::Hidden { .. }) => worlds.has_stored.then_some(None),
            _ if offset.is_some_and(is_pushed) => Some(offset.map(|offset| offset - convention.growth(size))),
            Some(Origin::Register(link)) if is_next(worlds.register(link)) => Some(None),
            _ => None,
        }
    }

    fn address_on_stack(&self, offset: i64) -> Stored {
        let cpu = self.convention.cpu;
        let units = self.convention.abi.types.code_pointer.div_ceil(cpu.data_memory().unit).into();
        Stored { memory: cpu.data, offset, units, is_reversed: false }
    }

    /// The places from which a return that adds this to the stack pointer may take its address.
    fn origins(&self, popped: i64) -> impl Iterator<Item = Origin> + use<'_, 'a> {
        let abi = self.convention.abi;
        let registers = self.convention.unknown.iter().filter(|register| !abi.arguments.contains(register));
        let freed = self.convention.growth(-popped).clamp(0, LARGEST_SEARCH);
        let start = abi.stack.bias as i64 - if abi.stack.grows_up { freed } else { 0 };
        let stacked = (start..start + freed).map(|offset| Origin::Stack(self.address_on_stack(offset)));
        registers.copied().map(Origin::Register).chain(stacked)
    }

    /// Some CPUs ignore the low bits of a target.
    fn comes_from(&self, targets: Values, origin: Origin) -> bool {
        let first = match origin {
            Origin::Register(register) => self.first.register(register),
            Origin::Stack(stored) => self.first.stored(stored),
            Origin::Hidden { stored, pointer, .. } => self.first.hidden(stored, pointer),
        };
        let significant = mask_u64(self.convention.cpu.code_memory().address) & !3;
        first.map(|value| value & significant) == targets.map(|value| value & significant)
    }

    fn finish(self) -> (Frames, Option<Origin>) {
        let mut rules: Vec<(u64, Rule)> = Vec::new();
        for (address, seen) in self.seen {
            let stack = seen.stack.map(|offset| (Base::Stack, offset));
            let frame = seen.frame.map(|offset| (Base::Frame, offset));
            let rule = Rule { base: if self.is_dynamic { frame.or(stack) } else { stack }, homes: seen.homes };
            if rules.last().is_none_or(|last| last.1 != rule) {
                rules.push((address, rule));
            }
        }
        let body = [Base::Stack, Base::Frame].map(|base| self.body.0.offset(base));
        let frames = Frames { rules, origin: self.origin, popped: self.popped.unwrap_or(self.convention.popped), body };
        (frames, self.other_origin.filter(|_| self.popped.is_none()))
    }
}
