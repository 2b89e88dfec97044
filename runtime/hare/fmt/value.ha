// Formatted output. docs/hare.md lists the modifiers of a format string.
use encoding::utf8;
use io;
use strconv;
use strings;
use types;

export type formattable = (...types::numeric | uintptr | str | rune | bool | nullable *opaque | void);
export type field = (...formattable | *mods);

// What stands before an integer that is not negative.
export type neg = enum { NONE, SPACE, PLUS };

export type alignment = enum { RIGHT, CENTER, LEFT };

// How one value is written.
export type mods = struct {
	alignment: alignment,
	pad: rune,
	neg: neg,
	width: size,
	prec: size,
	base: strconv::base,
	ffmt: strconv::ffmt,
	fflags: strconv::fflags,
};

fn put(h: io::handle, text: str) (size | io::error) = io::writeall(h, strings::toutf8(text));

// Writes a rune until written bytes have become wanted, and returns how many they then are.
fn fill(h: io::handle, filler: rune, written: size, wanted: size) (size | io::error) = {
	for (written < wanted) written += io::writeall(h, utf8::encoderune(filler))?;
	return written;
};

// Whether an integer is negative, and its magnitude.
fn magnitude(value: formattable) (bool, u64) = {
	const wide: i64 = match (value) {
	case let n: int => yield n;
	case let n: i8 => yield n;
	case let n: i16 => yield n;
	case let n: i32 => yield n;
	case let n: i64 => yield n;
	case let n: u8 => yield n: i64;
	case let n: u16 => yield n: i64;
	case let n: u32 => yield n: i64;
	case let n: uint => yield n: i64;
	case let n: size => return (false, n);
	case => return (false, value as u64);
	};
	return (wide < 0, (if (wide < 0) -wide else wide): u64);
};

fn put_integer(h: io::handle, value: formattable, m: *mods) (size | io::error) = {
	const (negative, number) = magnitude(value);
	const sign = put(h, if (negative) "-" else ["", " ", "+"][m.neg])?;
	const length = len(strconv::u64tos(number, m.base));
	const total = fill(h, '0', sign + length, m.prec)?;
	// Writing may itself have converted a number, so the digits are not kept from before.
	put(h, strconv::u64tos(number, m.base))?;
	return total;
};

// At most so many runes, or all for zero.
fn clipped(text: str, runes: size) str = {
	const bytes = strings::toutf8(text);
	for (let i = 0z, seen = 0z; runes > 0 && i < len(bytes); i += 1) {
		if (bytes[i] & 0xC0 != 0x80) seen += 1;
		if (seen > runes) return strings::fromutf8_unsafe(bytes[..i]);
	};
	return text;
};

fn put_bare(h: io::handle, value: formattable, m: *mods) (size | io::error) = put(h, match (value) {
case let text: str => yield clipped(text, m.prec);
case let r: rune => yield strings::fromutf8_unsafe(utf8::encoderune(r));
case let truth: bool => yield if (truth) "true" else "false";
case void => yield "void";
case let address: uintptr => yield strconv::uptrtos(address, m.base);
case let pointer: nullable *opaque =>
	if (pointer == null) yield "(null)";
	return put(h, "0x")? + put(h, strconv::uptrtos(pointer: uintptr, strconv::base::HEX_LOWER))?;
case let float: types::floating =>
	return strconv::fftosf(h, float, m.ffmt, if (m.prec > 0) m.prec: uint else void, m.fflags);
case => return put_integer(h, value, m);
});

fn put_padded(h: io::handle, value: formattable, m: *mods) (size | io::error) = {
	let before = 0z;
	if (m.width > 0 && m.alignment != alignment::LEFT) {
		const length = put_bare(io::empty, value, m)?, spare = if (length < m.width) m.width - length else 0z;
		before = fill(h, m.pad, 0, if (m.alignment == alignment::CENTER) spare - spare / 2 else spare)?;
	};
	return fill(h, m.pad, before + put_bare(h, value, m)?, m.width);
};

// Writes values with spaces between them.
export fn fprint(h: io::handle, args: formattable...) (size | io::error) = {
	let total = 0z, plain = mods { ... };
	for (let i = 0z; i < len(args); i += 1) {
		if (i > 0) total += put(h, " ")?;
		total += put_bare(h, args[i], &plain)?;
	};
	return total;
};
