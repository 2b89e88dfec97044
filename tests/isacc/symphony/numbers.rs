//! The library's arithmetic, against Rust's.

use super::rig::{INVALID, OK, OVERFLOW, Property, Rig};

fn unary(rig: &mut Rig, reference: fn(u32) -> u32) {
    let a = rig.word();
    rig.check(&[a], &[reference(a)]);
}

fn binary(rig: &mut Rig, reference: fn(u32, u32) -> u32) {
    let [a, b] = rig.words();
    rig.check(&[a, b], &[reference(a, b)]);
}

fn product(rig: &mut Rig, reference: fn(u32, u32) -> u64) {
    let [a, b] = rig.words();
    rig.check(&[a, b], &[reference(a, b) as u32, (reference(a, b) >> 32) as u32]);
}

pub const MULTIPLY: &[Property] = &[
    ("low", |rig| binary(rig, u32::wrapping_mul)),
    ("unsigned", |rig| product(rig, |a, b| u64::from(a) * u64::from(b))),
    ("signed", |rig| product(rig, |a, b| (i64::from(a as i32) * i64::from(b as i32)) as u64)),
];

pub const DIVIDE: &[Property] = &[
    ("unsigned", |rig| match rig.words() {
        [a, 0] => rig.check_fallible(&[a, 0], &[0, a], INVALID),
        [a, b] => rig.check_fallible(&[a, b], &[a / b, a % b], OK),
    }),
    ("signed", |rig| {
        let [a, b] = rig.words();
        for (a, b) in [(a, b), (a, 0), (a, u32::MAX), (1 << 31, b), (1 << 31, u32::MAX)] {
            let (dividend, divisor) = (a as i32, b as i32);
            match dividend.checked_div(divisor) {
                Some(quotient) => rig.check_fallible(&[a, b], &[quotient as u32, (dividend % divisor) as u32], OK),
                None if b == 0 => rig.check_fallible(&[a, b], &[0, a], INVALID),
                None => rig.check_fallible(&[a, b], &[a, 0], OVERFLOW),
            }
        }
    }),
    ("wide", |rig| {
        let arguments @ [low, high, divisor] = rig.words();
        let (dividend, divisor) = (u64::from(high) << 32 | u64::from(low), u64::from(divisor));
        match dividend.checked_div(divisor) {
            Some(quotient) => {
                let results = [quotient, quotient >> 32, dividend % divisor].map(|part| part as u32);
                rig.check_fallible(&arguments, &results, OK)
            }
            None => rig.check_fallible(&arguments, &arguments, INVALID),
        }
    }),
];

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

pub const MATH: &[Property] = &[
    ("absolute", |rig| unary(rig, |a| (a as i32).unsigned_abs())),
    ("maximum", |rig| binary(rig, |a, b| (a as i32).max(b as i32) as u32)),
    ("minimum", |rig| binary(rig, |a, b| (a as i32).min(b as i32) as u32)),
    ("maximum_unsigned", |rig| binary(rig, u32::max)),
    ("minimum_unsigned", |rig| binary(rig, u32::min)),
    ("gcd", |rig| binary(rig, gcd)),
    ("power", |rig| binary(rig, u32::wrapping_pow)),
    ("square_root", |rig| unary(rig, u32::isqrt)),
    ("clamp", |rig| {
        let [number, a, b] = rig.words().map(|word| word as i32);
        let (lowest, highest) = (a.min(b), a.max(b));
        rig.check(&[number, lowest, highest].map(|word| word as u32), &[number.clamp(lowest, highest) as u32]);
    }),
    ("log2", |rig| match rig.word() {
        0 => rig.check_fallible(&[0], &[u32::MAX], INVALID),
        a => rig.check_fallible(&[a], &[a.ilog2()], OK),
    }),
];

pub const BITS: &[Property] = &[
    ("count", |rig| unary(rig, u32::count_ones)),
    ("leading_zeros", |rig| unary(rig, u32::leading_zeros)),
    ("trailing_zeros", |rig| unary(rig, u32::trailing_zeros)),
    ("reverse", |rig| unary(rig, u32::reverse_bits)),
    ("swap_bytes", |rig| unary(rig, u32::swap_bytes)),
    ("rotate_left", |rig| binary(rig, u32::rotate_left)),
    ("rotate_right", |rig| binary(rig, u32::rotate_right)),
    ("extract", |rig| {
        let (word, lowest, width) = (rig.word(), rig.random.u32(..32), rig.random.u32(1..=32));
        rig.check(&[word, lowest, width], &[(u64::from(word >> lowest) % (1 << width)) as u32]);
    }),
    ("sign_extend", |rig| {
        let (word, width) = (rig.word(), rig.random.u32(1..=32));
        let field = i64::from(word) % (1 << width);
        rig.check(&[word, width], &[(field - (field >> (width - 1) << width)) as u32]);
    }),
];

/// Seeds the library's generator, and gives what it should then produce.
fn seeded(rig: &mut Rig) -> impl Iterator<Item = u32> + use<> {
    let seed = rig.word();
    rig.call_other("seed", &[seed]);
    let step = |&state: &u32| {
        let state = state ^ state << 13;
        let state = state ^ state >> 17;
        Some(state ^ state << 5)
    };
    std::iter::successors(Some(if seed == 0 { 0xACE1 } else { seed }), step).skip(1)
}

fn sequence(rig: &mut Rig) {
    for expected in seeded(rig).take(4) {
        assert_eq!(rig.call_other("next", &[]).results[0], expected);
    }
}

pub const RANDOM: &[Property] = &[
    ("seed", sequence),
    ("next", sequence),
    ("below", |rig| match (seeded(rig), rig.word()) {
        (_, 0) => rig.check_fallible(&[0], &[0], INVALID),
        (words, limit) => {
            let draws = words.map(|word| (u64::from(word) % u64::from(limit).next_power_of_two()) as u32);
            draws.filter(|&draw| draw < limit).take(4).for_each(|draw| rig.check_fallible(&[limit], &[draw], OK))
        }
    }),
];
