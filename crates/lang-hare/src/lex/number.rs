//! Integer and floating literals.

use isacc_source::Diagnostic;

use super::{Kind, Lexer, is_name_byte};
use crate::types::Type;

fn suffix_type(suffix: &str) -> Option<Type> {
    match suffix {
        "i" => Some(Type::INT),
        "u" => Some(Type::UINT),
        "z" => Some(Type::SIZE),
        _ => Type::named(suffix).filter(|_| suffix.ends_with(|last: char| last.is_ascii_digit())),
    }
}

/// The float nearest to hexadecimal digits times a power of two.
fn hexadecimal_float(digits: &str, mut exponent: i64) -> f64 {
    let mut mantissa = 0u64;
    for digit in digits.chars().filter_map(|digit| digit.to_digit(16)) {
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | u64::from(digit);
        } else {
            // Digits that do not fit only decide which way a tie goes.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // A subnormal result is rounded here, so that it is rounded only once.
    let dropped = (-1074 - exponent).clamp(0, 100);
    let mut kept = u128::from(mantissa) >> dropped;
    if dropped > 0 && kept >> f64::MANTISSA_DIGITS == 0 {
        let rest = u128::from(mantissa) - (kept << dropped);
        kept += u128::from(rest + (kept & 1) > 1 << (dropped - 1));
        (mantissa, exponent) = (kept as u64, -1074);
    }
    let exponent = exponent.clamp(-2000, 2000) as i32;
    mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

impl Lexer<'_> {
    /// Digits, with single separators between them.
    fn digits(&mut self, radix: u32) -> String {
        let is_digit = |byte: u8| char::from(byte).is_digit(radix);
        let mut digits = self.take_while(is_digit).to_owned();
        while !digits.is_empty() && self.byte(0) == b'_' && is_digit(self.byte(1)) {
            self.at += 1;
            digits += self.take_while(is_digit);
        }
        digits
    }

    /// Whether the exponent has a minus sign, and its value.
    fn exponent(&mut self, letter: u8) -> Option<(bool, i64)> {
        let sign = self.byte(1);
        let length = if matches!(sign, b'+' | b'-') { 2 } else { 1 };
        if self.byte(0).to_ascii_lowercase() != letter || !self.byte(length).is_ascii_digit() {
            return None;
        }
        self.at += length;
        let magnitude = i64::from(self.take_while(|byte| byte.is_ascii_digit()).parse().unwrap_or(i32::MAX));
        Some(if sign == b'-' { (true, -magnitude) } else { (false, magnitude) })
    }

    /// Letters that are no suffix start the next token, as in `5else`.
    fn suffix(&mut self) -> Option<Type> {
        let start = self.at;
        let suffix = suffix_type(self.take_while(is_name_byte));
        if suffix.is_none() {
            self.at = start;
        }
        suffix
    }

    pub(super) fn number(&mut self) -> Result<Kind, Diagnostic> {
        let start = self.at;
        let radix = match [self.byte(0), self.byte(1)] {
            [b'0', b'x'] => 16,
            [b'0', b'o'] => 8,
            [b'0', b'b'] => 2,
            _ => 10,
        };
        self.at += if radix == 10 { 0 } else { 2 };
        let whole = self.digits(radix);
        if whole.is_empty() {
            return Err(self.error(start, "this number has no digits"));
        } else if radix == 10 && whole.len() > 1 && whole.starts_with('0') {
            return Err(self.error(start, "a decimal number does not start with 0; octal is written `0o17`"));
        }
        let mut fraction = String::new();
        if radix >= 10 && !self.follows_dot && self.byte(0) == b'.' && char::from(self.byte(1)).is_digit(radix) {
            self.at += 1;
            fraction = self.digits(radix);
        }
        let exponent = (radix >= 10).then(|| self.exponent(if radix == 16 { b'p' } else { b'e' })).flatten();
        let suffix = self.suffix();
        let (is_negative, power) = exponent.unwrap_or_default();
        let has_float_suffix = matches!(suffix, Some(Type::F32 | Type::F64));
        if !has_float_suffix && fraction.is_empty() && !is_negative && (radix != 16 || exponent.is_none()) {
            let scaled =
                |value: u64| if value == 0 { Some(0) } else { value.checked_mul(10u64.checked_pow(power as u32)?) };
            let value = u64::from_str_radix(&whole, radix).ok().and_then(scaled);
            let value = value.ok_or_else(|| self.error(start, "this integer needs more than 64 bits"))?;
            return Ok(Kind::Integer(value, suffix));
        }
        let value = match radix {
            _ if suffix.is_some() && !has_float_suffix => None,
            10 => format!("{whole}.{fraction}e{power}").parse().ok(),
            16 => exponent.map(|_| hexadecimal_float(&(whole + &fraction), power - 4 * fraction.len() as i64)),
            _ => None,
        };
        value.map(|value| Kind::Float(value, suffix)).ok_or_else(|| self.error(start, "malformed floating literal"))
    }
}
