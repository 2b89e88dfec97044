use ascii;
use strings;

// Any number with a larger exponent than this is zero or too large, whatever its digits.
def FARTHEST = 1 << 28;

// Reads digits, a point and an exponent, from start on.
fn read_decimal(d: *decimal, text: []u8, start: size) (void | invalid) = {
	let has_point = false, has_digit = false, i = start;
	for (i < len(text) && (ascii::isdigit(text[i]: rune) || text[i] == '.' && !has_point); i += 1) {
		if (text[i] == '.') {
			has_point = true;
			continue;
		};
		has_digit = true;
		if (d.count > 0 || text[i] != '0') push(d, text[i] - '0') else d.point -= 1;
		if (!has_point) d.point += 1;
	};
	drop_zeros(d);
	if (!has_digit || i < len(text) && text[i] | 0x20 != 'e') return i: invalid;
	if (i == len(text)) return;
	match (parse_signed(strings::fromutf8_unsafe(text[i + 1..]), base::DEC, FARTHEST)) {
	case let exponent: i64 => d.point += exponent: int;
	case overflow => d.point = if (text[i + 1] == '-') -FARTHEST else FARTHEST;
	case let at: invalid => return (i + 1 + at): invalid;
	};
};

// The bits of the nearest float.
fn nearest(d: *decimal, f: format) (u64 | overflow) = {
	if (d.count == 0 || d.point < -400) return 0u64;
	if (d.point > 400) return overflow;
	// Bring it between a half and one. Three bits never take it past a whole digit.
	let power = 0;
	for (d.point != 0 || d.digits[0] < 5) {
		const step = if (d.point == 0) 1 else -3 * d.point;
		scale(d, step);
		power -= step;
	};
	let lowest = power - 1 - f.fraction_bits: int;
	if (lowest < least_power(f)) lowest = least_power(f);
	scale(d, power - lowest);
	const whole = leading(d, d.point, d.point) + (if (rounds_up(d, d.point)) 1u64 else 0u64);
	// The leading bit, and any carry from rounding, add to the exponent.
	const exponent = (lowest - least_power(f)): u64 + (whole >> f.fraction_bits);
	if (exponent >= (1u64 << f.exponent_bits) - 1) return overflow;
	return exponent << f.fraction_bits | whole & (1u64 << f.fraction_bits) - 1;
};

fn parse_float(s: str, b: base, f: format) (u64 | invalid | overflow) = {
	assert(radix(b) == 10, "this library reads floats only in decimal");
	const text = strings::toutf8(s), start = sign_length(text), body = strings::fromutf8_unsafe(text[start..]);
	const sign: u64 = if (start > 0 && text[0] == '-') 1u64 << f.fraction_bits + f.exponent_bits else 0;
	const infinity = (1u64 << f.exponent_bits) - 1 << f.fraction_bits;
	if (ascii::strcasecmp(s, "nan") == 0) return infinity | 1u64 << f.fraction_bits - 1;
	if (ascii::strcasecmp(body, "infinity") == 0) return sign | infinity;
	static let d = decimal { ... };
	d = decimal { ... };
	read_decimal(&d, text, start)?;
	return sign | nearest(&d, f)?;
};

// These return the float nearest to a decimal number, or "Infinity" or "NaN" in either case.
export fn stof64(s: str, b: base = base::DEC) (f64 | invalid | overflow) = *(&parse_float(s, b, DOUBLE)?: *f64);
export fn stof32(s: str, b: base = base::DEC) (f32 | invalid | overflow) =
	*(&(parse_float(s, b, SINGLE)?: u32): *f32);
