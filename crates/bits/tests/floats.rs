//! Float arithmetic in whole numbers, against the host's and against what rounding means.

use fastrand::Rng;
use isacc_bits::{
    Exceptions, FloatBinary, FloatConversion, FloatFunction, FloatOperation, FloatRules, FloatUnary, NanChoice,
    Rounding, Width, mask,
};

const DRAWS: usize = 20_000;

fn function(name: &str, from: Width, to: Width, rounding: Rounding) -> FloatFunction {
    FloatFunction { operation: FloatOperation::named(name).unwrap(), from, to, rounding, rules: FloatRules::default() }
}

/// Leans toward extreme exponents, those near 1, and short fractions.
fn draw(random: &mut Rng, width: Width) -> u128 {
    let fraction = if width == 32 { 23 } else { 52 };
    let top = mask(width - 1 - fraction);
    let exponent = [random.u128(..3), top - random.u128(..3), top / 2 + random.u128(..70) - 5, random.u128(..=top)];
    let digits = [0, mask(fraction), random.u128(..) << random.u32(..fraction), random.u128(..)];
    u128::from(random.bool()) << (width - 1)
        | exponent[random.usize(..4)] << fraction
        | digits[random.usize(..4)] & mask(fraction)
}

fn double(bits: u128) -> f64 {
    f64::from_bits(bits as u64)
}

fn canonical(value: f64) -> u128 {
    if value.is_nan() { 0x7FF8 << 48 } else { value.to_bits().into() }
}

#[test]
fn rounding_to_nearest_agrees_with_the_host() {
    let mut random = Rng::with_seed(1);
    for width in [32, 64].into_iter().cycle().take(DRAWS) {
        let operands @ [left, right, _] = [(); 3].map(|()| draw(&mut random, width));
        let check = |name: &str, to: Width, expected: u128| {
            let mode = FloatOperation::named(name).unwrap().usual_mode().and_then(Rounding::numbered);
            let function = function(name, width, to, mode.unwrap_or(Rounding::Nearest));
            let (result, raised) = function.apply(operands);
            assert_eq!(result, expected, "{name} of {operands:x?}");
            if let Some(quick) = function.apply_quickly(left as u64, right as u64) {
                assert_eq!((quick.into(), raised | Exceptions::INEXACT), (result, Exceptions::INEXACT));
            }
        };
        FloatBinary::ALL.iter().for_each(|binary| check(binary.name(), width, binary.apply(left, right, width)));
        FloatUnary::ALL.iter().for_each(|unary| check(unary.name(), width, unary.apply(left, width)));
        for conversion in FloatConversion::ALL.iter().filter(|&&one| one != FloatConversion::Reinterpret) {
            [32, 64].into_iter().for_each(|to| check(conversion.name(), to, conversion.apply(left, width, to)));
        }
        if width == 64 {
            let [a, b, c] = operands.map(double);
            check("fma", 64, canonical(a.mul_add(b, c)));
        }
    }
}

#[test]
fn directed_modes_give_the_two_neighbours_of_an_inexact_result() {
    let mut random = Rng::with_seed(2);
    for name in ["fadd", "fmul", "fdiv", "fsqrt", "fma"].into_iter().cycle().take(DRAWS) {
        let operands = [(); 3].map(|()| draw(&mut random, 64));
        let in_mode = |rounding| function(name, 64, 64, rounding).apply(operands);
        let [down, up, inward] =
            [Rounding::Down, Rounding::Up, Rounding::TowardZero].map(|mode| double(in_mode(mode).0));
        let (nearest, raised) = in_mode(Rounding::Nearest);
        if !double(nearest).is_nan() {
            let is_inexact = raised | Exceptions::INEXACT == raised;
            assert_eq!(up, if is_inexact { down.next_up() } else { down }, "{name} of {operands:x?}");
            assert!([down, up].contains(&double(nearest)) && inward.abs() == down.abs().min(up.abs()));
        }
    }
}

#[test]
fn whole_numbers_agree_with_the_host_in_each_mode() {
    let mut random = Rng::with_seed(3);
    let modes: [fn(f64) -> f64; 5] = [f64::round_ties_even, f64::trunc, f64::floor, f64::ceil, f64::round];
    for (number, on_host) in (0..).zip(modes).cycle().take(DRAWS) {
        let (bits, rounding) = (draw(&mut random, 64), Rounding::numbered(number).unwrap());
        let whole = on_host(double(bits));
        assert_eq!(function("fround", 64, 64, rounding).apply([bits; 3]).0, canonical(whole));
        assert_eq!(function("ftosi", 64, 32, rounding).apply([bits; 3]).0, u128::from(whole as i32 as u32));
    }
}

#[test]
fn the_rules_choose_the_nan_and_the_underflow() {
    let (quiet, signaling) = (0x7FC0_0001, 0xFF80_0002);
    for (nan, expected) in
        [(NanChoice::Default, 0x7FC0_0000), (NanChoice::First, quiet), (NanChoice::SignalingFirst, 0xFFC0_0002)]
    {
        let rules = FloatRules { nan, ..FloatRules::default() };
        let sum = FloatFunction { rules, ..function("fadd", 32, 32, Rounding::Nearest) };
        assert_eq!(sum.apply([quiet, signaling, 0]), (expected, Exceptions::INVALID));
    }
    // Just below the least normal single, to which it rounds.
    let almost = f64::from(f32::MIN_POSITIVE).next_down().to_bits().into();
    for (tiny_before_rounding, raised) in [(false, Exceptions::NONE), (true, Exceptions::UNDERFLOW)] {
        let rules = FloatRules { tiny_before_rounding, ..FloatRules::default() };
        let narrowing = FloatFunction { rules, ..function("fresize", 64, 32, Rounding::Nearest) };
        assert_eq!(narrowing.apply([almost; 3]), (0x0080_0000, raised | Exceptions::INEXACT));
    }
}
