use encoding::utf8;
use io;
use strconv;
use strings;

// A format string, partway through.
type reader = struct {
	rest: []u8,
	args: []field,
	// How many arguments have been taken in order, and whether any was taken by number.
	taken: size,
	numbered: bool,
};

fn peek(r: *reader) u8 = {
	assert(len(r.rest) > 0, "Invalid format string (a brace is not closed)");
	return r.rest[0];
};

fn take(r: *reader) u8 = {
	defer r.rest = r.rest[1..];
	return peek(r);
};

fn sees_digit(r: *reader) bool = peek(r) - '0' < 10;

fn number(r: *reader) size = {
	let value = 0z;
	for (sees_digit(r)) value = value * 10 + (take(r) - '0');
	return value;
};

fn argument(r: *reader) field = {
	let index = r.taken;
	if (sees_digit(r)) {
		index = number(r);
		r.numbered = true;
	} else {
		r.taken += 1;
	};
	assert(index < len(r.args), "Not enough parameters given");
	return r.args[index];
};

fn float_flag(letter: u8) strconv::fflags = {
	// In the order of their bits.
	const letters = strings::toutf8("s.UES2");
	for (let bit = 0z; bit < len(letters); bit += 1) {
		if (letters[bit] == letter) return (1u << bit: uint): strconv::fflags;
	};
	abort("Invalid format string (unknown flag after 'F')");
};

fn modifier(r: *reader, m: *mods) void = if (sees_digit(r) && peek(r) != '0') {
	m.width = number(r);
} else switch (take(r)) {
case '.' => m.prec = number(r);
case '-' => m.alignment = alignment::LEFT;
case '=' => m.alignment = alignment::CENTER;
case '+' => m.neg = neg::PLUS;
case ' ' => m.neg = neg::SPACE;
case 'b' => m.base = strconv::base::BIN;
case 'o' => m.base = strconv::base::OCT;
case 'x' => m.base = strconv::base::HEX_LOWER;
case 'X' => m.base = strconv::base::HEX_UPPER;
case 'e' => m.ffmt = strconv::ffmt::E;
case 'f' => m.ffmt = strconv::ffmt::F;
case 'g' => m.ffmt = strconv::ffmt::G;
case 'F' => m.fflags |= float_flag(take(r));
case '_' =>
	let runes = utf8::decode(r.rest);
	m.pad = utf8::next(&runes) as rune;
	r.rest = utf8::remaining(&runes);
case => abort("Invalid format string (unknown modifier)");
};

// Writes the value for what follows an opening brace.
fn put_field(h: io::handle, r: *reader) (size | io::error) = {
	const value = argument(r) as formattable;
	let m = mods { pad = ' ', ... };
	if (peek(r) == '%') {
		take(r);
		m = *(argument(r) as *mods);
	} else if (peek(r) == ':') {
		take(r);
		for (peek(r) != '}') modifier(r, &m);
	};
	assert(take(r) == '}', "Invalid format string (expected '}')");
	return put_padded(h, value, &m);
};

// Writes a format string, with a value for each pair of braces.
export fn fprintf(h: io::handle, fmt: str, args: field...) (size | io::error) = {
	let r = reader { rest = strings::toutf8(fmt), args = args, ... }, total = 0z;
	for (true) {
		let plain = 0z;
		for (plain < len(r.rest) && r.rest[plain] != '{' && r.rest[plain] != '}') plain += 1;
		total += io::writeall(h, r.rest[..plain])?;
		r.rest = r.rest[plain..];
		if (len(r.rest) == 0) break;
		const brace = take(&r);
		if (peek(&r) == brace) {
			total += io::writeall(h, [take(&r)])?;
		} else {
			assert(brace == '{', "Invalid format string (a '}' stands alone)");
			total += put_field(h, &r)?;
		};
	};
	assert(r.numbered || r.taken == len(args), "Too many parameters given");
	return total;
};
