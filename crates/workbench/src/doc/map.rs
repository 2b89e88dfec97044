//! The opcode map: who has each value of the bits that most instructions fix.

use std::cmp::Reverse;

use isacc_bits::Width;
use isacc_cpu::{Cpu, RuleId};
use itertools::Itertools;

use super::escape;
use crate::facts;
use crate::opcodes::{Cube, Opcodes};

const MOST_BITS: usize = 8;
const MOST_NAMES: usize = 8;

/// Bits that as many instructions fix belong to one field, so they are taken or left together. The highest is first.
fn opcode_bits(opcodes: &Opcodes) -> Vec<Width> {
    let demand = opcodes.demand();
    let most = demand.iter().copied().max().unwrap_or(0);
    let common = (0..opcodes.width).rev().filter(|&bit| most > 0 && 2 * demand[bit as usize] >= most);
    let mut bits = Vec::new();
    for (_, field) in &common.sorted_by_key(|&bit| Reverse(demand[bit as usize])).chunk_by(|&bit| demand[bit as usize])
    {
        let field = field.collect_vec();
        if !bits.is_empty() && bits.len() + field.len() > MOST_BITS {
            break;
        }
        bits.extend(field.into_iter().take(MOST_BITS));
    }
    bits.into_iter().sorted().rev().collect()
}

#[derive(PartialEq)]
struct Slot {
    owners: Vec<RuleId>,
    has_room: bool,
}

pub fn opcode_map(cpu: &Cpu) -> String {
    let opcodes = Opcodes::new(cpu, false);
    let bits = opcode_bits(&opcodes);
    let slot = |code: u32| {
        let cube = bits
            .iter()
            .rev()
            .zip(0..)
            .fold(Cube::default(), |cube, (&bit, place)| cube.with(bit, (code >> place & 1).into()));
        let owners = opcodes.claims.iter().filter(|claim| claim.1.meets(cube)).map(|claim| claim.0);
        Slot {
            owners: owners.unique_by(|&rule| facts::name(cpu, rule)).collect(),
            has_room: !opcodes.free(cube).is_empty(),
        }
    };
    let slots = (0..1 << bits.len()).map(|code| (code, slot(code))).collect_vec();
    let cell = |run: &[(u32, Slot)]| {
        let Slot { owners, has_room } = &run[0].1;
        let codes = [run[0].0, run[run.len() - 1].0]
            .into_iter()
            .dedup()
            .map(|code| format!("{code:00$X}", bits.len().div_ceil(4)))
            .join("–");
        let link = |&rule: &RuleId| format!(r##"<a href="#{rule}">{}</a>"##, escape(&facts::name(cpu, rule)));
        let mut names = owners.iter().take(MOST_NAMES).map(link).join(" ");
        if owners.len() > MOST_NAMES {
            names += &format!(" and {} more", owners.len() - MOST_NAMES);
        }
        let (class, remark) = match (owners.is_empty(), has_room) {
            (true, _) => ("free", "free"),
            (_, true) => ("partly", " <i>has room</i>"),
            _ => ("taken", ""),
        };
        format!(r#"<li class="entry {class}"><b>{codes}</b>{names}{remark}</li>"#)
    };
    let span = |run: &[Width]| [run[0], run[run.len() - 1]].into_iter().dedup().join(":");
    let (fields, free) = (
        bits.chunk_by(|high, low| *high == low + 1).map(span).join(", "),
        slots.iter().filter(|slot| slot.1.owners.is_empty()).count(),
    );
    let cells = slots.chunk_by(|a, b| a.1 == b.1).map(cell).join("");
    let (width, total) = (opcodes.width, slots.len());
    format!(
        r#"<p>Bits {fields} of an instruction's first {width}, in hexadecimal. {free} of {total} values are free.</p><ul class="map">{cells}</ul>"#
    )
}
