// Exact decimal numbers, through which floats are converted both ways with no float arithmetic.

// The number 0.DIGITS times ten to the power of point. It has room for any f64, or the midpoint of two.
type decimal = struct {
	count: int,
	point: int,
	// Digits that were not zero fell off the end.
	inexact: bool,
	digits: [800]u8,
};

// The layout of an IEEE float.
type format = struct { fraction_bits: u32, exponent_bits: u32 };

def SINGLE = format { fraction_bits = 23, exponent_bits = 8 };
def DOUBLE = format { fraction_bits = 52, exponent_bits = 11 };

// The power of two of the lowest bit of a subnormal.
fn least_power(f: format) int = 2 - (1 << f.exponent_bits - 1): int - f.fraction_bits: int;

// Any position has a digit; most are zero.
fn digit(d: *decimal, position: int) u8 = if (0 <= position && position < d.count) d.digits[position] else 0;

fn push(d: *decimal, value: u8) void = {
	if (d.count < len(d.digits): int) {
		d.digits[d.count] = value;
		d.count += 1;
	} else if (value != 0) {
		d.inexact = true;
	};
};

fn drop_zeros(d: *decimal) void = for (d.count > 0 && d.digits[d.count - 1] == 0) d.count -= 1;

// Ten times this many bits still fit a u32.
def LONGEST_STEP = 27;

fn halve(d: *decimal, bits: u32) void = {
	const count = d.count;
	let rest = 0u32;
	d.count = 0;
	// Each digit is read before its place is written.
	for (let i = 0; i < count || rest != 0; i += 1) {
		rest = rest * 10 + (if (i < count) d.digits[i] else 0u8);
		if (d.count == 0 && rest >> bits == 0) d.point -= 1 else push(d, (rest >> bits): u8);
		rest &= (1 << bits) - 1;
	};
};

fn double(d: *decimal, bits: u32) void = {
	let carry = 0u32;
	for (let i = d.count - 1; i >= 0; i -= 1) {
		carry += d.digits[i]: u32 << bits;
		d.digits[i] = (carry % 10): u8;
		carry /= 10;
	};
	for (carry != 0; carry /= 10) {
		const last = digit(d, d.count - 1), kept = d.count: size - 1;
		d.digits[1..kept + 1] = d.digits[..kept];
		d.digits[0] = (carry % 10): u8;
		push(d, last);
		d.point += 1;
	};
};

// Multiplies by a power of two.
fn scale(d: *decimal, power: int) void = {
	for (power != 0) {
		const magnitude = if (power < 0) -power else power;
		const step = if (magnitude < LONGEST_STEP) magnitude else LONGEST_STEP;
		if (power < 0) halve(d, step: u32) else double(d, step: u32);
		power += if (power < 0) step else -step;
		drop_zeros(d);
	};
};

// Sets a decimal to whole times a power of two.
fn assign(d: *decimal, whole: u64, power: int) void = {
	d.count = 0;
	d.inexact = false;
	const text = u64tos(whole);
	for (let letter .. *(&text: *[]u8)) push(d, letter - '0');
	d.point = d.count;
	drop_zeros(d);
	scale(d, power);
};

// Whether the nearest number with only so many digits is the one above. A tie goes to the even one.
fn rounds_up(d: *decimal, kept: int) bool = {
	const is_tie = digit(d, kept) == 5 && d.count == kept + 1 && !d.inexact;
	return if (is_tie) digit(d, kept - 1) & 1 == 1 else digit(d, kept) >= 5;
};

// Keeps so many digits, and adds one to the last if up.
fn shorten(d: *decimal, kept: int, up: bool) void = {
	if (kept >= d.count) return;
	d.count = if (kept < 0) 0 else kept;
	if (!up) return drop_zeros(d);
	for (d.count > 0 && d.digits[d.count - 1] == 9) d.count -= 1;
	if (d.count == 0) {
		push(d, 0);
		d.point += 1;
	};
	d.digits[d.count - 1] += 1;
};

// The first digits as an integer, with the first of them in the place that point gives.
fn leading(d: *decimal, point: int, count: int) u64 = {
	let whole = 0u64;
	for (let i = 0; i < count; i += 1) whole = whole * 10 + digit(d, i - (point - d.point));
	return whole;
};
