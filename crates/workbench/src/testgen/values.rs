//! Operands that tend to show faults.

use fastrand::Rng;
use isacc_bits::{Width, mask, sign_bit, signed, wrap};
use isacc_cpu::{Cpu, OperandId, OperandKind, Rule, Signedness};

/// A sample with no pattern in its bits.
pub const MIXED_BITS: u128 = 0x9E37_79B9_7F4A_7C15;

const FLOATS: [f64; 12] = [0.0, -0.0, 1.0, -1.0, 0.1, 2.5, -3.5, 1e-40, 3e38, 4_294_967_296.0, f64::INFINITY, f64::NAN];

/// The same on hosts of any width, unlike `Rng::usize`.
pub fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> Option<&'a T> {
    (!items.is_empty()).then(|| &items[random.u32(..items.len() as u32) as usize])
}

pub fn shuffle<T>(random: &mut Rng, items: &mut [T]) {
    (1..items.len()).for_each(|last| items.swap(last, random.u32(..=last as u32) as usize));
}

/// An edge or a random value. Some are near one of `others`, since equal operands are an edge too.
pub fn integer(random: &mut Rng, width: Width, others: &[u128]) -> u128 {
    let (bit, near) = (1u128 << random.u32(..width), random.i128(-1..=1) as u128);
    let value = match (random.u8(..16), pick(random, others)) {
        (0..3, Some(&other)) => [other, other, other.wrapping_add(near), other.wrapping_neg()][random.u8(..4) as usize],
        (0..5, _) => random.i128(-2..=3) as u128,
        (5..7, _) => sign_bit(width).wrapping_add(near),
        (7, _) => bit.wrapping_add(near),
        (8, _) => u128::from(random.u32(..=width + 1)),
        (9, _) => (1u128 << (8 * random.u32(1..=4) - 1)).wrapping_add(near),
        _ => random.u128(..),
    };
    value & mask(width)
}

/// The bits of a float, of either format that fits.
pub fn float(random: &mut Rng, width: Width) -> u128 {
    let ordinary = (random.f64() - 0.5) * f64::from(1 << random.u32(..24));
    let value = if random.bool() { ordinary } else { pick(random, &FLOATS).copied().unwrap_or(ordinary) };
    if width >= 64 && random.bool() {
        value.to_bits().into()
    } else {
        u128::from((value as f32).to_bits()) & mask(width)
    }
}

/// Whether an operand can be given this number, and the effect would then see the same one.
pub fn takes(cpu: &Cpu, rule: &Rule, operand: OperandId, value: i128, pc: u64) -> bool {
    let mut fields = rule.encoding.fields.iter().filter(|field| field.operand == operand);
    let comes_back_unsigned = fields.any(|field| {
        field.size.signedness == Signedness::Either && field.formula.at(value, pc.into()).is_some_and(|bits| bits < 0)
    });
    !comes_back_unsigned && cpu.takes(rule, operand, value, pc)
}

/// The plainest number that an operand takes.
pub fn plain_number(cpu: &Cpu, rule: &Rule, operand: OperandId, pc: u64) -> Option<i128> {
    let first = if rule.operands[operand].kind == OperandKind::Address { pc.into() } else { 0 };
    let tabled = rule.operands[operand].table.iter().filter_map(|table| table.value(0));
    [first, 0, 1, 2, 4, 8].into_iter().chain(tabled).find(|&value| takes(cpu, rule, operand, value, pc))
}

/// An edge or a random value for an operand that is not a register. It is drawn as the bits of its field.
pub fn number(random: &mut Rng, cpu: &Cpu, rule: &Rule, operand: OperandId, pc: u64, others: &[u128]) -> Option<i128> {
    let mut fields = rule.encoding.fields.iter().enumerate();
    let Some((index, field)) = fields.find(|(_, field)| field.operand == operand) else {
        return plain_number(cpu, rule, operand, pc);
    };
    let (width, placed) = (field.size.width.max(1), rule.encoding.placed_bits(index));
    let mut draw = || {
        let bits = integer(random, width, others) & placed;
        let result = if field.size.signedness == Signedness::Signed { signed(bits, width) } else { bits as i128 };
        let value = match &rule.operands[operand].table {
            Some(table) => table.value(random.u128(..) & mask(table.width()))?,
            None => field.formula.solve(result, pc.into())?,
        };
        let is_address = rule.operands[operand].kind == OperandKind::Address;
        Some(if is_address { wrap(value, cpu.code_memory().address) as i128 } else { value })
    };
    let drawn = (0..16).find_map(|_| draw().filter(|&value| takes(cpu, rule, operand, value, pc)));
    drawn.or_else(|| plain_number(cpu, rule, operand, pc))
}
