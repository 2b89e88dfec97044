// Between numbers and text. A `const str` that one of these returns is overwritten by the next call.
use strings;
use types;

export type base = enum uint {
	DEFAULT = 0,
	BIN = 2,
	OCT = 8,
	DEC = 10,
	HEX_UPPER = 16,
	HEX = 16,
	HEX_LOWER = 17,
};

// The text is no number. This is the offset at which that shows.
export type invalid = !size;

// The number does not fit its type.
export type overflow = !void;

export type error = !(invalid | overflow);

export fn strerror(err: error) str = if (err is overflow) "The number is too large" else "That is not a number";

fn radix(b: base) u32 = switch (b) {
case base::DEFAULT => yield 10;
case base::HEX_LOWER => yield 16;
case => yield b: u32;
};

fn spell(magnitude: u64, negative: bool, b: base) str = {
	static let text: [65]u8 = [0...];
	const digits = strings::toutf8(if (b == base::HEX_LOWER) "0123456789abcdef" else "0123456789ABCDEF");
	const divisor = radix(b);
	let start = len(text);
	// Most numbers fit 32 bits, in which small CPUs divide far faster.
	for (magnitude >> 32 != 0; magnitude /= divisor) {
		start -= 1;
		text[start] = digits[(magnitude % divisor): size];
	};
	for (let rest = magnitude: u32; rest != 0 || start == len(text); rest /= divisor) {
		start -= 1;
		text[start] = digits[(rest % divisor): size];
	};
	if (negative) {
		start -= 1;
		text[start] = '-';
	};
	return strings::fromutf8_unsafe(text[start..]);
};

export fn u64tos(u: u64, b: base = base::DEC) const str = spell(u, false, b);
export fn u32tos(u: u32, b: base = base::DEC) const str = u64tos(u, b);
export fn u16tos(u: u16, b: base = base::DEC) const str = u64tos(u, b);
export fn u8tos(u: u8, b: base = base::DEC) const str = u64tos(u, b);
export fn utos(u: uint, b: base = base::DEC) const str = u64tos(u, b);
export fn ztos(u: size, b: base = base::DEC) const str = u64tos(u, b);
export fn uptrtos(uptr: uintptr, b: base = base::DEC) const str = u64tos(uptr: u64, b);

export fn i64tos(i: i64, b: base = base::DEC) const str = spell((if (i < 0) -i else i): u64, i < 0, b);
export fn i32tos(i: i32, b: base = base::DEC) const str = i64tos(i, b);
export fn i16tos(i: i16, b: base = base::DEC) const str = i64tos(i, b);
export fn i8tos(i: i8, b: base = base::DEC) const str = i64tos(i, b);
export fn itos(i: int, b: base = base::DEC) const str = i64tos(i, b);

// The length of the sign that a number starts with.
fn sign_length(text: []u8) size = if (len(text) > 0 && (text[0] == '+' || text[0] == '-')) 1 else 0;

// Returns the bits of a number from -lowest to highest.
fn parse(s: str, b: base, lowest: u64, highest: u64) (u64 | invalid | overflow) = {
	const text = strings::toutf8(s), start = sign_length(text), multiplier = radix(b);
	if (start == len(text)) return start: invalid;
	const negative = text[0] == '-', largest_head = types::U64_MAX / multiplier;
	let magnitude = 0u64;
	for (let i = start; i < len(text); i += 1) {
		const letter = text[i] | 0x20;
		const digit: u32 = if (text[i] - '0' < 10) text[i] - '0' else if (letter >= 'a') letter - 'a' + 10 else 99;
		if (digit >= multiplier) return i: invalid;
		if (magnitude > largest_head || magnitude * multiplier > ~(digit: u64)) return overflow;
		magnitude = magnitude * multiplier + digit;
	};
	if (magnitude > (if (negative) lowest else highest)) return overflow;
	return if (negative) -magnitude else magnitude;
};

fn parse_signed(s: str, b: base, highest: i64) (i64 | invalid | overflow) =
	parse(s, b, highest: u64 + 1, highest: u64)?: i64;

export fn stou64(s: str, base: base = base::DEC) (u64 | invalid | overflow) =
	parse(s, base, 0, types::U64_MAX)?: u64;
export fn stou32(s: str, base: base = base::DEC) (u32 | invalid | overflow) =
	parse(s, base, 0, types::U32_MAX)?: u32;
export fn stou16(s: str, base: base = base::DEC) (u16 | invalid | overflow) =
	parse(s, base, 0, types::U16_MAX)?: u16;
export fn stou8(s: str, base: base = base::DEC) (u8 | invalid | overflow) =
	parse(s, base, 0, types::U8_MAX)?: u8;
export fn stou(s: str, base: base = base::DEC) (uint | invalid | overflow) =
	parse(s, base, 0, types::UINT_MAX)?: uint;
export fn stoz(s: str, base: base = base::DEC) (size | invalid | overflow) =
	parse(s, base, 0, types::SIZE_MAX)?: size;

export fn stoi64(s: str, base: base = base::DEC) (i64 | invalid | overflow) =
	parse_signed(s, base, types::I64_MAX)?: i64;
export fn stoi32(s: str, base: base = base::DEC) (i32 | invalid | overflow) =
	parse_signed(s, base, types::I32_MAX)?: i32;
export fn stoi16(s: str, base: base = base::DEC) (i16 | invalid | overflow) =
	parse_signed(s, base, types::I16_MAX)?: i16;
export fn stoi8(s: str, base: base = base::DEC) (i8 | invalid | overflow) =
	parse_signed(s, base, types::I8_MAX)?: i8;
export fn stoi(s: str, base: base = base::DEC) (int | invalid | overflow) =
	parse_signed(s, base, types::INT_MAX)?: int;
