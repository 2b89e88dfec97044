//! Random instances of instructions, and random values for them to work on.
//!
//! Operands are drawn as bits and read back by the decoder's rules, which works alike for every type of operand.

use std::sync::Arc;

use fastrand::Rng;
use isacc_bits::{mask, signed};
use isacc_cpu::{Cpu, Instruction, OperandKind, Piece, Rule, RuleId};

use super::model::{DATA, DATA_SIZE, START};

/// Draws of one choice of forms, some of which name no register or break a condition.
const ATTEMPTS: usize = 50;

/// An instruction at [`START`].
pub struct Instance {
    pub id: RuleId,
    pub bytes: Vec<u8>,
    pub text: String,
}

pub fn instances(cpu: &Cpu, draws: usize) -> Vec<Instance> {
    let (mut random, mut all) = (Rng::with_seed(draws as u64), Vec::new());
    for id in cpu.instructions() {
        let count = if cpu.rules[id].operands.is_empty() { draws / 4 } else { draws };
        let drawn = (0..count * ATTEMPTS).filter_map(|_| instance(cpu, id, &mut random));
        let before = all.len();
        all.extend(drawn.take(count));
        assert!(
            all.len() > before,
            "`{}` has no instance",
            cpu.print_syntax(&cpu.rules[id].syntax, &cpu.rules[id].operands)
        );
    }
    all
}

fn instance(cpu: &Cpu, id: RuleId, random: &mut Rng) -> Option<Instance> {
    let choices = cpu.choose(id, &mut |count| random.usize(..count));
    let unprefixed = cpu.flatten_unprefixed(id, &choices).filter(|_| random.bool());
    let rule = unprefixed.unwrap_or_else(|| cpu.flatten(id, &choices));
    let (instruction, units) = (0..ATTEMPTS).find_map(|_| {
        let instruction = with_operands(cpu, &rule, random)?;
        cpu.encode(&instruction, START).ok().map(|units| (instruction, units))
    })?;
    Some(Instance { id, bytes: units.iter().map(|&unit| unit as u8).collect(), text: text(cpu, &instruction, START) })
}

fn with_operands(cpu: &Cpu, rule: &Arc<Rule>, random: &mut Rng) -> Option<Instruction> {
    let repeated = random.usize(..);
    let registers = Vec::from_iter(rule.operands.values().map(|operand| match operand.kind {
        OperandKind::Register(file) => {
            let members = &cpu.files[file].members;
            members[if random.u8(..4) == 0 { repeated } else { random.usize(..) } % members.len()].number
        }
        _ => random.u32(..),
    }));
    let fields = Vec::from_iter(rule.encoding.fields.iter().map(|field| integer(random, field.size.width)));
    let mut units = Vec::new();
    for word in &rule.encoding.words {
        let bits = word.iter().fold(0, |bits: u128, piece| {
            let own = match *piece {
                Piece::Fixed { value, .. } => value,
                Piece::Register { operand, low, .. } => u128::from(registers[operand.as_u32() as usize]) >> low,
                Piece::Field { field, low, .. } => u128::from(fields[field]) >> low,
                _ => 0,
            };
            bits << piece.width() | own & mask(piece.width())
        });
        units.extend(cpu.split_units(cpu.code, bits, word.iter().map(|piece| piece.width()).sum()));
    }
    let mut arguments = cpu.arguments(rule, &units, START.into())?;
    // Few random addresses would be ones that can be reached when the instruction is run.
    for ((id, operand), argument) in rule.operands.iter().zip(&mut arguments) {
        let near = [START - 64, START + 64, DATA + DATA_SIZE / 2][random.usize(..3)];
        let odds = if operand.kind == OperandKind::Address { 2 } else { 8 };
        if random.u8(..odds) == 0 && cpu.fits(rule, id, near.into(), START).is_ok() {
            *argument = near.into();
        }
    }
    Some(Instruction { rule: rule.clone(), arguments })
}

/// An instruction as text that means the same at any address.
pub fn text(cpu: &Cpu, instruction: &Instruction, address: u64) -> String {
    cpu.print(instruction, |id, value| {
        let distance = signed((value - i128::from(address)) as u128, cpu.code_memory().address);
        (instruction.rule.operands[id].kind == OperandKind::Address).then(|| format!(".{distance:+}"))
    })
}

/// Leans toward small numbers and those beside a power of two.
fn integer(random: &mut Rng, width: u32) -> u64 {
    let edge = |random: &mut Rng, power: u32| (1u64 << power).wrapping_add(random.i64(-1..=1) as u64);
    let value = match random.u8(..8) {
        0 => random.i64(-2..=2) as u64,
        1 => random.u64(..70),
        2 => {
            let power = random.u32(..width);
            edge(random, power)
        }
        3 => {
            let power = [7, 15, 31, width - 1][random.usize(..4)];
            edge(random, power)
        }
        4 => (random.i64(..) >> random.u32(..64)) as u64,
        _ => random.u64(..),
    };
    value & mask(width) as u64
}

fn float(random: &mut Rng) -> f64 {
    let size = match random.u8(..8) {
        0 => [0.0, f64::INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE, 1e-40, 3e38][random.usize(..7)],
        1 => 2f64.powi([23, 24, 31, 32, 52, 53, 63, 64][random.usize(..8)]) - f64::from(random.u8(..3)) / 2.0,
        2 | 3 => f64::from(random.u8(..12)) / 2.0,
        _ => random.f64() * 2f64.powi(random.i32(-10..40)),
    };
    if random.bool() { size } else { -size }
}

/// The contents of a register or a word of memory: an integer, a double, or one or two singles.
pub fn value(random: &mut Rng, width: u32) -> u64 {
    let single = |random: &mut Rng| u64::from((float(random) as f32).to_bits());
    let bits = match random.u8(..8) {
        _ if width < 32 => integer(random, width),
        0 | 1 if width == 64 => float(random).to_bits(),
        0..=2 => single(random) << 32 | single(random),
        3 => !0 << 32 | single(random),
        _ => integer(random, width),
    };
    bits & mask(width) as u64
}
