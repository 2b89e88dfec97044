//! The loop that runs micro-operations, from trace to trace, until its budget is spent or it needs help.

use std::hint::cold_path;

use crate::Counts;
use crate::function::order;
use crate::memory::{Bank, Memories};
use crate::micro::{Call, Code, Edge, Kind, Micro, Site};
use crate::slots::{NARROW, Slots};

/// How translated code was left.
pub struct Departure {
    pub address: u64,
    pub taken: Counts,
    pub reason: Reason,
}

pub enum Reason {
    /// By the micro-operation with this index, which may now be linked.
    Edge(usize),
    Indirect,
    /// The evaluator must run the instruction at the address.
    Retreat,
}

/// Runs from the micro-operation `start`, and on through other traces for as long as no more than `budget` is
/// taken and they have no machine code.
pub fn interpret(code: &mut Code, slots: &mut Slots, memories: &mut Memories, start: u32, budget: Counts) -> Departure {
    let budget = [budget.instructions, budget.cycles].map(|count| count.min(1 << 62) as i64);
    let [mut instructions, mut cycles] = budget;
    let mut heats = std::mem::take(&mut code.heat);
    let (micros, values) = (&code.micros[..], &mut *slots.values);
    let (main, others) = memories.split_main();
    let mut window = main.window();
    let mut next = start as usize;

    let (address, reason) = loop {
        let Micro { kind, small, result, left, right, detail } = &micros[next];
        next += 1;
        macro_rules! slot {
            ($slot:expr) => {
                values[usize::from(*$slot)]
            };
        }
        macro_rules! signed {
            ($slot:expr) => {
                (slot!($slot) << *small) as i64
            };
        }
        macro_rules! retreat {
            () => {{
                cold_path();
                break (code.sites[next - 1].address, Reason::Retreat);
            }};
        }
        macro_rules! follow {
            ($link:expr, $otherwise:expr) => {{
                let edge = Edge::of(*detail);
                instructions -= i64::from(edge.instructions);
                cycles -= i64::from(edge.cycles);
                match heats.get_mut($link as usize) {
                    Some(heat) if instructions | cycles >= 0 && *heat != Code::NATIVE => *heat += 1,
                    _ => {
                        cold_path();
                        break $otherwise;
                    }
                }
                next = $link as usize;
            }};
        }
        macro_rules! branch {
            ($condition:expr) => {
                if $condition {
                    let link = Edge::of(*detail).link;
                    let reason = || if link == Edge::RETREAT.link { Reason::Retreat } else { Reason::Edge(next - 1) };
                    follow!(link, (code.sites[next - 1].address, reason()))
                }
            };
        }
        macro_rules! address {
            () => {
                slot!(left).wrapping_add(slot!(right)) & detail.0
            };
        }
        macro_rules! load {
            ($decode:expr) => {{
                let address = address!();
                slot!(result) = match window.read(address) {
                    Some(bytes) if address as u8 & *small == 0 => $decode(bytes).into(),
                    _ if let Some(value) = load(&code.sites[next - 1], others, address) => value,
                    _ => retreat!(),
                }
            }};
        }
        macro_rules! store {
            ($type:ty, $encode:ident) => {{
                let (address, value) = (address!(), slot!(result) as $type);
                let is_stored = address as u8 & *small == 0 && window.write(address, value.$encode());
                if !is_stored && !store(&code.sites[next - 1], others, address, value.into()) {
                    retreat!()
                }
            }};
        }
        let count = |count: u64| count.min(NARROW.into()) as u32;
        let entry = |index: usize| u64::from((detail.0 >> (8 * (index & 7))) as u8);
        match kind {
            Kind::Move => slot!(result) = slot!(left),
            Kind::Add => slot!(result) = slot!(left).wrapping_add(slot!(right)) & detail.0,
            Kind::Subtract => slot!(result) = slot!(left).wrapping_sub(slot!(right)) & detail.0,
            Kind::Multiply => slot!(result) = slot!(left).wrapping_mul(slot!(right)) & detail.0,
            Kind::Divide => slot!(result) = slot!(left).checked_div(slot!(right)).unwrap_or(0),
            Kind::Remainder => slot!(result) = slot!(left).checked_rem(slot!(right)).unwrap_or(0),
            Kind::And => slot!(result) = slot!(left) & slot!(right),
            Kind::Or => slot!(result) = slot!(left) | slot!(right),
            Kind::Xor => slot!(result) = slot!(left) ^ slot!(right),
            Kind::ShiftLeft => slot!(result) = slot!(left).unbounded_shl(count(slot!(right))) & detail.0,
            Kind::ShiftRight => slot!(result) = slot!(left).unbounded_shr(count(slot!(right))),
            Kind::ShiftRightSigned => {
                slot!(result) = (signed!(left) >> slot!(right).min(63)) as u64 >> *small;
            }
            Kind::SignExtend => slot!(result) = (signed!(left) >> *small) as u64 & detail.0,
            Kind::Select => slot!(result) = if slot!(&(detail.0 as u16)) != 0 { slot!(left) } else { slot!(right) },
            Kind::ByOrder => slot!(result) = entry(order(slot!(left), slot!(right), *small)),
            Kind::ByLowBits => slot!(result) = entry(slot!(left) as usize),
            Kind::Call => call(&code.calls[detail.0 as usize], values, &micros[next - 1]),
            Kind::Float => float(code, values, &micros[next - 1]),
            Kind::Charge => cycles -= slot!(left) as i64,
            Kind::ChargeByLowBits => cycles -= entry(slot!(left).wrapping_add(slot!(right)) as usize) as i64,
            Kind::SkipUnless => next += usize::from(slot!(left) == 0),
            Kind::Load | Kind::Store => {
                let is_done = access(code, next - 1, values, std::slice::from_mut(main))
                    || access(code, next - 1, values, others);
                window = main.window();
                if !is_done {
                    retreat!()
                }
            }
            Kind::Load1 => load!(u8::from_le_bytes),
            Kind::Load2Little => load!(u16::from_le_bytes),
            Kind::Load4Little => load!(u32::from_le_bytes),
            Kind::Load8Little => load!(u64::from_le_bytes),
            Kind::Load2Big => load!(u16::from_be_bytes),
            Kind::Load4Big => load!(u32::from_be_bytes),
            Kind::Load8Big => load!(u64::from_be_bytes),
            Kind::Store1 => store!(u8, to_le_bytes),
            Kind::Store2Little => store!(u16, to_le_bytes),
            Kind::Store4Little => store!(u32, to_le_bytes),
            Kind::Store8Little => store!(u64, to_le_bytes),
            Kind::Store2Big => store!(u16, to_be_bytes),
            Kind::Store4Big => store!(u32, to_be_bytes),
            Kind::Store8Big => store!(u64, to_be_bytes),
            Kind::Jump => branch!(true),
            Kind::JumpIndirect => {
                let link = code.recall(slot!(left));
                follow!(link, (slot!(left), Reason::Indirect))
            }
            Kind::BranchEqual => branch!(slot!(left) == slot!(right)),
            Kind::BranchNotEqual => branch!(slot!(left) != slot!(right)),
            Kind::BranchBelow => branch!(slot!(left) < slot!(right)),
            Kind::BranchBelowOrEqual => branch!(slot!(left) <= slot!(right)),
            Kind::BranchLess => branch!(signed!(left) < signed!(right)),
            Kind::BranchLessOrEqual => branch!(signed!(left) <= signed!(right)),
            Kind::BranchOnLowBits => branch!(*small >> (slot!(left) & 7) & 1 != 0),
        }
    };
    code.heat = heats;
    let mut taken = Counts { instructions: (budget[0] - instructions) as u64, cycles: (budget[1] - cycles) as u64 };
    taken += code.sites[next - 1].taken;
    Departure { address, taken, reason }
}

/// Runs one call, float operation or access by itself. Gives whether that needed no evaluator.
pub fn perform(code: &Code, index: usize, values: &mut [u64], memories: &mut Memories) -> bool {
    let micro = &code.micros[index];
    match micro.kind {
        Kind::Call => call(&code.calls[micro.detail.0 as usize], values, micro),
        Kind::Float => float(code, values, micro),
        _ => return access(code, index, values, memories.banks()),
    }
    true
}

fn access(code: &Code, index: usize, values: &mut [u64], banks: &mut [Bank]) -> bool {
    let (micro, site) = (&code.micros[index], &code.sites[index]);
    let address = values[usize::from(micro.left)].wrapping_add(values[usize::from(micro.right)]) & micro.detail.0;
    let result = &mut values[usize::from(micro.result)];
    if micro.kind.is_store() {
        return store(site, banks, address, *result);
    }
    load(site, banks, address).map(|value| *result = value).is_some()
}

#[inline]
fn float(code: &Code, values: &mut [u64], micro: &Micro) {
    let operands = micro.reads().map(|slot| values[usize::from(slot)]);
    values[usize::from(micro.result)] = code.float(micro).run(operands, values);
}

#[cold]
#[inline(never)]
fn load(site: &Site, banks: &[Bank], address: u64) -> Option<u64> {
    let access = site.access?;
    banks.iter().find_map(|bank| bank.load(access, address))
}

#[cold]
#[inline(never)]
fn store(site: &Site, banks: &mut [Bank], address: u64, value: u64) -> bool {
    site.access.is_some_and(|access| banks.iter_mut().any(|bank| bank.store(access, address, value)))
}

#[inline(never)]
fn call(call: &Call, values: &mut [u64], micro: &Micro) {
    let operand = |slot: u16, is_wide: bool| {
        let high = if is_wide { values[usize::from(slot) + 1] } else { 0 };
        u128::from(high) << NARROW | u128::from(values[usize::from(slot)])
    };
    let result = call.function.apply(operand(micro.left, call.is_wide[0]), operand(micro.right, call.is_wide[1]));
    values[usize::from(micro.result)] = result as u64;
    if call.function.to > NARROW {
        values[usize::from(micro.result) + 1] = (result >> NARROW) as u64;
    }
}
