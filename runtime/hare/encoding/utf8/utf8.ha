// Between runes and UTF-8.

// The input ends inside a rune.
export type more = void;

export type invalid = !void;

export fn strerror(err: invalid) str = "Invalid UTF-8";

export fn runesz(r: rune) size = {
	const code = r: u32;
	return if (code < 0x80) 1 else if (code < 0x800) 2 else if (code < 0x10000) 3 else 4;
};

// Returns the length of the rune that starts with this byte.
export fn utf8sz(c: u8) (size | invalid) = {
	if (c < 0x80) return 1z;
	if (c < 0xC2 || c > 0xF4) return invalid;
	return if (c < 0xE0) 2z else if (c < 0xF0) 3z else 4z;
};

// The result is overwritten by the next call.
export fn encoderune(r: rune) []u8 = {
	static let bytes: [4]u8 = [0...];
	static const marks: [4]u8 = [0, 0xC0, 0xE0, 0xF0];
	const length = runesz(r);
	let code = r: u32;
	for (let i = length - 1; i > 0; i -= 1) {
		bytes[i] = 0x80 | code: u8 & 0x3F;
		code >>= 6;
	};
	bytes[0] = marks[length - 1] | code: u8;
	return bytes[..length];
};

export type decoder = struct { offs: size, src: []u8 };

export fn decode(src: []u8) decoder = decoder { offs = 0, src = src };

fn continues(byte: u8) bool = byte & 0xC0 == 0x80;

export fn next(d: *decoder) (rune | done | more | invalid) = {
	if (d.offs == len(d.src)) return done;
	const first = d.src[d.offs], length = utf8sz(first)?;
	let code: u32 = if (length == 1) first else first & 0x7F >> length: u8;
	for (let i = d.offs + 1; i < d.offs + length; i += 1) {
		if (i == len(d.src)) return more;
		if (!continues(d.src[i])) return invalid;
		code = code << 6 | d.src[i] & 0x3F;
	};
	if (runesz(code: rune) != length || code > 0x10FFFF || code >> 11 == 0xD800 >> 11) return invalid;
	d.offs += length;
	return code: rune;
};

export fn prev(d: *decoder) (rune | done | more | invalid) = {
	if (d.offs == 0) return done;
	let start = d.offs - 1;
	for (continues(d.src[start]); start -= 1) {
		if (d.offs - start == 4) return invalid;
		if (start == 0) return more;
	};
	let forward = decode(d.src[start..d.offs]);
	const found = next(&forward)?;
	if (!(found is rune) || start + forward.offs != d.offs) return invalid;
	d.offs = start;
	return found;
};

export fn remaining(d: *decoder) []u8 = d.src[d.offs..];
export fn slice(begin: *decoder, end: *decoder) []u8 = begin.src[begin.offs..end.offs];
export fn position(d: *decoder) size = d.offs;

export fn validate(src: []u8) (void | invalid) = {
	let d = decode(src);
	for (let found => next(&d)?) {
		if (found is more) return invalid;
	};
};
